//! Grouping boxes into a tree with eight children to a node, by the surface area heuristic over bins (Wald, 2007).

use std::ops::Range;

use rayon::prelude::*;

use crate::geom::{greater, lesser};

/// The most children of a node.
pub const WIDTH: usize = 8;
/// From this level on, groups are halved whatever their shape, which bounds the depth of a tree.
const FREE_LEVELS: usize = 20;
/// The most levels of a tree of 2³² boxes.
pub const MAX_LEVELS: usize = FREE_LEVELS + 12;
const BINS: usize = 16;
/// A group of so many boxes is worth a thread.
const SHARED: usize = 2048;

/// A box. The fourth coordinate is padding, which lets the compiler use one vector for a corner.
#[derive(Clone, Copy)]
pub struct Extent {
    pub min: [f32; 4],
    pub max: [f32; 4],
}

impl Extent {
    pub const EMPTY: Self = Self { min: [f32::INFINITY; 4], max: [f32::NEG_INFINITY; 4] };

    #[inline(always)]
    pub fn point([x, y, z]: [f32; 3]) -> Self {
        Self { min: [x, y, z, 0.0], max: [x, y, z, 0.0] }
    }

    pub fn of(points: impl IntoIterator<Item = [f32; 3]>) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, point| all.union(&Self::point(point)))
    }

    #[inline(always)]
    pub fn union(&self, other: &Self) -> Self {
        Self { min: by_axis(lesser, self.min, other.min), max: by_axis(greater, self.max, other.max) }
    }

    #[inline(always)]
    pub fn within(&self, other: &Self) -> Self {
        Self { min: by_axis(greater, self.min, other.min), max: by_axis(lesser, self.max, other.max) }
    }

    #[inline(always)]
    pub fn size(&self) -> [f32; 4] {
        std::array::from_fn(|axis| self.max[axis] - self.min[axis])
    }

    /// Half of the area of its sides.
    #[inline(always)]
    pub fn area(&self) -> f32 {
        let [x, y, z, _] = self.size();
        x * y + y * z + z * x
    }

    /// Twice its middle.
    #[inline(always)]
    fn centre(&self) -> [f32; 4] {
        std::array::from_fn(|axis| self.min[axis] + self.max[axis])
    }
}

#[inline(always)]
fn by_axis(pick: impl Fn(f32, f32) -> f32, a: [f32; 4], b: [f32; 4]) -> [f32; 4] {
    std::array::from_fn(|axis| pick(a[axis], b[axis]))
}

/// A numbered box.
#[derive(Clone, Copy)]
pub struct Item {
    pub extent: Extent,
    pub id: u32,
}

/// Items that lie together.
pub struct Group {
    pub extent: Extent,
    pub items: Range<usize>,
    /// None in a leaf.
    pub children: Vec<Group>,
}

/// Sorts items into groups whose leaves hold `LEAF` at most. The result does not depend on threads.
pub fn group<const LEAF: usize>(items: &mut [Item]) -> Group {
    let mut root = Group { extent: extent_of(items), items: 0..items.len(), children: Vec::new() };
    divide::<LEAF>(&mut root, items, 0);
    root
}

fn extent_of(items: &[Item]) -> Extent {
    items.iter().fold(Extent::EMPTY, |all, item| all.union(&item.extent))
}

fn divide<const LEAF: usize>(group: &mut Group, mut items: &mut [Item], level: usize) {
    let (start, count, free) = (group.items.start, items.len(), level < FREE_LEVELS);
    let mut children = Vec::with_capacity(WIDTH);
    children.push(Group { extent: group.extent, items: group.items.clone(), children: Vec::new() });
    while children.len() < WIDTH {
        let need = |child: &Group| if free { child.extent.area() } else { child.items.len() as f32 };
        let full = (0..children.len()).filter(|&index| children[index].items.len() > LEAF);
        let Some(index) = full.max_by(|&a, &b| need(&children[a]).total_cmp(&need(&children[b]))) else { break };
        let range = children[index].items.clone();
        let own = &mut items[range.start - start..range.end - start];
        let (middle, [first, second]) = free.then(|| split::<LEAF>(own)).flatten().unwrap_or_else(|| halve(own));
        (children[index].extent, children[index].items.end) = (first, range.start + middle);
        children
            .insert(index + 1, Group { extent: second, items: range.start + middle..range.end, children: Vec::new() });
    }
    let shares = children.iter_mut().filter_map(|child| {
        let own = items.split_off_mut(..child.items.len())?;
        (own.len() > LEAF).then_some((child, own))
    });
    let descend = |(child, own): (&mut Group, &mut [Item])| divide::<LEAF>(child, own, level + 1);
    if count < SHARED {
        shares.for_each(descend);
    } else {
        shares.collect::<Vec<_>>().into_par_iter().for_each(descend);
    }
    group.children = children;
}

fn halve(items: &[Item]) -> (usize, [Extent; 2]) {
    let (first, second) = items.split_at(items.len() / 2);
    (first.len(), [extent_of(first), extent_of(second)])
}

/// Parts items where rays will meet the fewest leaves, and returns the size of the first part and the box of each.
/// `None` where all have the same middle.
fn split<const LEAF: usize>(items: &mut [Item]) -> Option<(usize, [Extent; 2])> {
    let centres = items.iter().fold(Extent::EMPTY, |all, item| {
        let centre = item.extent.centre();
        all.union(&Extent { min: centre, max: centre })
    });
    let used = BINS.min(4 + items.len() / 4);
    let rates = centres.size().map(|size| if size > 1e-30 { used as f32 * 0.9999 / size } else { 0.0 });
    let bin = |item: &Item, axis: usize| {
        ((item.extent.centre()[axis] - centres.min[axis]) * rates[axis]) as u32 as usize % BINS
    };
    let mut bins = [[(Extent::EMPTY, 0usize); BINS]; 3];
    for item in &*items {
        for (axis, bins) in bins.iter_mut().enumerate() {
            let (extent, count) = &mut bins[bin(item, axis)];
            (*extent, *count) = (extent.union(&item.extent), *count + 1);
        }
    }
    let cost = |(extent, count): (Extent, usize)| extent.area() * count.div_ceil(LEAF) as f32;
    let join = |a: (Extent, usize), b: (Extent, usize)| (a.0.union(&b.0), a.1 + b.1);
    let (mut least, mut best) = (f32::INFINITY, None);
    for (axis, bins) in bins.iter().enumerate() {
        let mut after = *bins;
        for index in (1..used - 1).rev() {
            after[index] = join(after[index], after[index + 1]);
        }
        let mut before = bins[0];
        for index in 1..used {
            let sum = cost(before) + cost(after[index]);
            if before.1 > 0 && after[index].1 > 0 && sum < least {
                (least, best) = (sum, Some((axis, index, [before.0, after[index].0])));
            }
            before = join(before, bins[index]);
        }
    }
    let (axis, border, extents) = best?;
    let mut middle = 0;
    for index in 0..items.len() {
        let is_before = bin(&items[index], axis) < border;
        items.swap(middle, index);
        middle += usize::from(is_before);
    }
    Some((middle, extents))
}
