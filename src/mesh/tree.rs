//! A bounding-volume tree over triangles, for finding the nearest one.
//!
//! The tree is complete and stored as a heap: node 1 is the root, and node `n` has the children `2n` and `2n + 1`.
//! So a search can start at the leaf where the last one ended and climb, which takes constant time for near points.

use rayon::prelude::*;

use super::{Distinct, gather};
use crate::geom::{Bounds, Vec3};

/// The most triangles in a leaf.
const LEAF: usize = 6;
/// Triangles that are worth a task of their own.
const CHUNK: usize = 4096;

/// Triangles and their positions, each ordered so that neighbours in the list are neighbours in space.
pub struct TriangleTree {
    positions: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    boxes: Vec<Bounds>,
}

/// A triangle of a tree, and how a point lies to it.
#[derive(Clone, Copy, Debug)]
pub struct Nearest {
    pub triangle: usize,
    pub distance_squared: f64,
    /// Whether the point lies over the triangle, rather than beyond an edge.
    pub over: bool,
}

/// A triangle's number and its centre, which 32 bits place well enough for sorting.
pub(super) type Item = (u32, [f32; 3]);

impl TriangleTree {
    /// There must be at least one triangle.
    pub fn new(positions: Vec<Vec3>, triangles: &[[u32; 3]]) -> Self {
        let corners = |triangle: &[u32; 3]| triangle.map(|vertex| positions[vertex as usize]);
        let origin = corners(&triangles[0])[0] * 3.0;
        let item = |(index, triangle)| {
            let [a, b, c] = corners(triangle);
            (index as u32, (a + b + c - origin).map(|x| x as f32).into())
        };
        let mut items: Vec<Item> = triangles.par_iter().enumerate().with_min_len(CHUNK).map(item).collect();
        let leaves = triangles.len().div_ceil(LEAF).next_power_of_two();
        sort(&mut items, 0..leaves, &|leaf| leaf * triangles.len() / leaves);
        let mut triangles: Vec<[u32; 3]> =
            items.into_par_iter().with_min_len(CHUNK).map(|(index, _)| triangles[index as usize]).collect();
        let used = Distinct::indices(triangles.as_flattened(), positions.len());
        let positions = gather(&positions, &gather(triangles.as_flattened(), &used.firsts));
        triangles.as_flattened_mut().copy_from_slice(&used.ids);
        drop(used);

        let mut tree = Self { positions, triangles, boxes: Vec::new() };
        let leaf_box = |node: usize| match node.checked_sub(leaves) {
            Some(leaf) => Bounds::of(tree.leaf(leaf, leaves).flat_map(|triangle| tree.corners(triangle))),
            None => Bounds::EMPTY,
        };
        tree.boxes = (0..2 * leaves).into_par_iter().with_min_len(CHUNK).map(leaf_box).collect();
        for node in (1..leaves).rev() {
            tree.boxes[node] = tree.boxes[2 * node].union(&tree.boxes[2 * node + 1]);
        }
        tree
    }

    pub fn bounds(&self) -> Bounds {
        self.boxes[1]
    }

    pub fn positions(&self) -> &[Vec3] {
        &self.positions
    }

    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    #[inline]
    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles[triangle].map(|vertex| self.positions[vertex as usize])
    }

    /// Searches for the triangle nearest to a point, from the triangle `hint` outwards. It stops early at one that
    /// is the nearest so far and is `enough`.
    pub fn nearest(&self, point: Vec3, hint: usize, enough: impl Fn(&Nearest) -> bool) -> Nearest {
        let measure = |triangle: usize| {
            let (distance_squared, over) = triangle_distance(point, &self.corners(triangle));
            Nearest { triangle, distance_squared, over }
        };
        let mut best = measure(hint);
        if enough(&best) {
            return best;
        }
        let leaves = self.boxes.len() / 2;
        let gap = |node: usize| (node, box_distance(point, &self.boxes[node]));
        let mut climbed = leaves + ((hint + 1) * leaves - 1) / self.triangles.len();
        let mut stack = smallvec::SmallVec::<[(usize, f64); 32]>::new();
        stack.push((climbed, 0.0));
        loop {
            while let Some((node, distance)) = stack.pop() {
                if distance >= best.distance_squared {
                    continue;
                }
                if node < leaves {
                    let (left, right) = (gap(2 * node), gap(2 * node + 1));
                    let (near, far) = if left.1 <= right.1 { (left, right) } else { (right, left) };
                    stack.push(far);
                    stack.push(near);
                    continue;
                }
                for triangle in self.leaf(node - leaves, leaves) {
                    if triangle == hint
                        || box_distance(point, &box_of(&self.corners(triangle))) >= best.distance_squared
                    {
                        continue;
                    }
                    let found = measure(triangle);
                    if found.distance_squared < best.distance_squared {
                        best = found;
                        if enough(&best) {
                            return best;
                        }
                    }
                }
            }
            if climbed == 1 {
                return best;
            }
            stack.push(gap(climbed ^ 1));
            climbed /= 2;
        }
    }

    #[inline]
    fn leaf(&self, leaf: usize, leaves: usize) -> std::ops::Range<usize> {
        let start = |leaf: usize| (leaf * self.triangles.len()) >> leaves.trailing_zeros();
        start(leaf)..start(leaf + 1)
    }
}

/// Orders the items of some leaves by halving them along their longest side, again and again.
pub(super) fn sort(items: &mut [Item], leaves: std::ops::Range<usize>, start_of: &(impl Fn(usize) -> usize + Sync)) {
    if leaves.len() == 1 {
        // With ties settled by number, the tree does not depend on how the standard library selects.
        return items.sort_unstable_by_key(|item| item.0);
    }
    let grow = |(min, max): ([f32; 3], [f32; 3]), (_, centre): &Item| {
        let lesser = |axis: usize| if centre[axis] < min[axis] { centre[axis] } else { min[axis] };
        let greater = |axis: usize| if centre[axis] > max[axis] { centre[axis] } else { max[axis] };
        (std::array::from_fn(lesser), std::array::from_fn(greater))
    };
    let (min, max) = items.iter().fold(([f32::MAX; 3], [f32::MIN; 3]), grow);
    let axis = (0..3).max_by(|&a, &b| (max[a] - min[a]).total_cmp(&(max[b] - min[b]))).unwrap_or(0);
    let middle = leaves.start + leaves.len() / 2;
    let (count, split) = (items.len(), start_of(middle) - start_of(leaves.start));
    // Floats that are not negative are ordered as their bits are.
    let least = min[axis];
    items.select_nth_unstable_by_key(split, |(index, centre)| {
        u64::from((centre[axis] - least).abs().to_bits()) << 32 | u64::from(*index)
    });
    let (left, right) = items.split_at_mut(split);
    let (mut left, mut right) =
        (|| sort(left, leaves.start..middle, start_of), || sort(right, middle..leaves.end, start_of));
    if count > CHUNK {
        rayon::join(left, right);
    } else {
        left();
        right();
    }
}

/// Positions are finite, so plain comparisons serve, which are faster than `min` and `max`.
#[inline]
fn box_of([a, b, c]: &[Vec3; 3]) -> Bounds {
    let (lesser, greater) = (|x: f64, y: f64| if x < y { x } else { y }, |x: f64, y: f64| if x > y { x } else { y });
    let extreme = |pick: fn(f64, f64) -> f64| Vec3::from([0, 1, 2].map(|axis| pick(pick(a[axis], b[axis]), c[axis])));
    Bounds { min: extreme(lesser), max: extreme(greater) }
}

/// The squared distance from a point to a box.
#[inline]
fn box_distance(point: Vec3, bounds: &Bounds) -> f64 {
    let gap = |axis: usize| {
        let (below, above) = (bounds.min[axis] - point[axis], point[axis] - bounds.max[axis]);
        let gap = if below > above { below } else { above };
        if gap > 0.0 { gap * gap } else { 0.0 }
    };
    gap(0) + gap(1) + gap(2)
}

/// The squared distance from a point to a triangle, which may have no area, and whether the point lies over it.
#[inline]
pub fn triangle_distance(point: Vec3, &[a, b, c]: &[Vec3; 3]) -> (f64, bool) {
    let sides = [(b - a, point - a), (c - b, point - b), (a - c, point - c)];
    let normal = sides[0].0.cross(&sides[1].0);
    let area = normal.norm_squared();
    // The normal of a sliver thinner than this is mostly rounding error, and its edges alone are near enough.
    let has_area = area > 1e-20 * sides[0].0.norm_squared() * sides[1].0.norm_squared();
    let (mut least, mut over) = (f64::INFINITY, true);
    for (side, offset) in sides {
        if !has_area || side.cross(&offset).dot(&normal) < 0.0 {
            let (along, length) = (offset.dot(&side), side.norm_squared());
            let foot = if along <= 0.0 {
                0.0
            } else if along >= length {
                1.0
            } else {
                along / length
            };
            let distance = (offset - side * foot).norm_squared();
            least = if distance < least { distance } else { least };
            over = false;
        }
    }
    let height = sides[0].1.dot(&normal);
    (if over { height * height / area } else { least }, over)
}
