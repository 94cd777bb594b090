//! A tree of boxes whose eight children are tested against a ray at once.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};

use super::Float3;
use super::build::{Extent, Item, MAX_LEVELS, WIDTH, group};
use crate::parallel;

/// Marks a child that is a leaf.
const LEAF: u32 = 1 << 31;
/// Boxes are widened by this share of the largest coordinate. That is more than the rounding of the test of a box and
/// of that of a triangle together, so a ray meets the box of every triangle that it meets.
const SLACK: f32 = 8.0 * f32::EPSILON;

/// The children that a ray has yet to visit, each after the bits of its distance.
pub type Stack = [[u32; 2]; MAX_LEVELS * WIDTH];

#[repr(align(32))]
struct Node {
    /// The least and the greatest x of each child, then y and z.
    planes: [[f32; WIDTH]; 6],
    children: [u32; WIDTH],
}

pub struct Tree<Leaf> {
    nodes: Vec<Node>,
    leaves: Vec<Leaf>,
    pub extent: Extent,
    /// The largest coordinate.
    radius: f32,
}

/// A ray in a tree's own coordinates.
#[derive(Clone, Copy)]
pub struct Line {
    pub origin: Float3,
    pub direction: Float3,
    /// One over each coordinate of the direction, and finite.
    pub inverse: Float3,
    /// How far beside it boxes still count.
    pub girth: f32,
}

impl Line {
    #[inline(always)]
    pub fn new(origin: Float3, direction: Float3) -> Self {
        let inverse = |x: f32| 1.0 / if x.abs() > 1e-25 { x } else { 1e-25 };
        Self {
            origin,
            direction,
            girth: 0.0,
            inverse: Float3::new(inverse(direction.x), inverse(direction.y), inverse(direction.z)),
        }
    }
}

impl<Leaf: Send> Tree<Leaf> {
    /// `leaf` makes a leaf of up to `SIZE` items.
    pub fn new<const SIZE: usize>(mut items: Vec<Item>, leaf: impl Fn(&[Item]) -> Leaf + Sync + Send) -> Self {
        if items.is_empty() {
            return Self { nodes: Vec::new(), leaves: Vec::new(), extent: Extent::EMPTY, radius: 0.0 };
        }
        let root = group::<SIZE>(&mut items);
        let (mut nodes, mut ranges, mut branches) = (Vec::new(), Vec::new(), vec![&root]);
        while let Some(branch) = branches.get(nodes.len()) {
            let planes = std::array::from_fn(|plane| [[f32::INFINITY, f32::NEG_INFINITY][plane % 2]; WIDTH]);
            let mut node = Node { planes, children: [0; WIDTH] };
            for (lane, child) in branch.children.iter().enumerate() {
                for (plane, lanes) in node.planes.iter_mut().enumerate() {
                    lanes[lane] = [child.extent.min, child.extent.max][plane % 2][plane / 2];
                }
                node.children[lane] = if child.children.is_empty() {
                    ranges.push(child.items.clone());
                    (ranges.len() - 1) as u32 | LEAF
                } else {
                    branches.push(child);
                    (branches.len() - 1) as u32
                };
            }
            nodes.push(node);
        }
        let leaves =
            parallel::map_range(ranges.len(), items.len() as f64 * 0.02, |index| leaf(&items[ranges[index].clone()]));
        let radius = [root.extent.min, root.extent.max].as_flattened().iter().fold(0.0, |most, x| x.abs().max(most));
        Self { nodes, leaves, extent: root.extent, radius }
    }

    /// Calls `visit` for the leaves along a line, as far as `far`; if `ORDERED`, the nearest of each node first. It returns how
    /// far to look from then on, and 0 to stop. So does this.
    #[inline(always)]
    pub fn walk<'a, S: Simd, const ORDERED: bool>(
        &'a self,
        simd: S,
        line: &Line,
        mut far: f32,
        stack: &mut Stack,
        mut visit: impl FnMut(&'a Leaf, f32) -> f32,
    ) -> f32 {
        if self.nodes.is_empty() || far <= 0.0 {
            return far;
        }
        let slack = SLACK * (self.radius + super::largest(line.origin)) + line.girth;
        let slabs = [Slab::new(simd, line, 0, slack), Slab::new(simd, line, 1, slack), Slab::new(simd, line, 2, slack)];
        let (mut current, mut height) = (0, 0);
        loop {
            if current & LEAF != 0 {
                far = visit(&self.leaves[(current & !LEAF) as usize], far);
                if far <= 0.0 {
                    return far;
                }
            } else {
                let node = &self.nodes[current as usize];
                let [x, y, z] = [slabs[0].cross(node), slabs[1].cross(node), slabs[2].cross(node)];
                let enters = x.0.max(y.0).max(z.0.max(0.0));
                let inside = enters.simd_le(x.1.min(y.1).min(z.1.min(far)));
                let mut met = inside.to_bitmask() as u32;
                if met != 0 {
                    // Each distance gives up its sign, which for zero differs between processors, and its last bits.
                    let keys =
                        enters.bitcast::<u32x8<S>>() & 0x7fff_fff8 | u32x8::simd_from(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
                    let first = if ORDERED {
                        inside.select(keys, u32x8::splat(simd, u32::MAX)).reduce_min()
                    } else {
                        met.trailing_zeros()
                    };
                    let first = first as usize % WIDTH;
                    (current, met) = (node.children[first], met & !(1 << first));
                    // Three are stored however many there are, since the processor cannot guess that.
                    let (mut place, keys) = (height, *keys);
                    height += met.count_ones() as usize;
                    loop {
                        for _ in 0..3 {
                            let lane = met.trailing_zeros() as usize % WIDTH;
                            stack[place % stack.len()] = [if ORDERED { keys[lane] } else { 0 }, node.children[lane]];
                            (place, met) = (place + 1, met & met.wrapping_sub(1));
                        }
                        if met == 0 {
                            break;
                        }
                    }
                    continue;
                }
            }
            loop {
                if height == 0 {
                    return far;
                }
                height -= 1;
                let [key, child] = stack[height % stack.len()];
                if !ORDERED || f32::from_bits(key & !7) <= far {
                    current = child;
                    break;
                }
            }
        }
    }
}

/// A line's way along one axis.
struct Slab<S: Simd> {
    /// The planes at which it enters and leaves a box.
    planes: [usize; 2],
    origins: [f32x8<S>; 2],
    inverse: f32x8<S>,
}

impl<S: Simd> Slab<S> {
    #[inline(always)]
    fn new(simd: S, line: &Line, axis: usize, slack: f32) -> Self {
        let (origin, inverse) = (line.origin[axis], line.inverse[axis]);
        let (backwards, ahead) = (usize::from(inverse < 0.0), slack.copysign(inverse));
        Self {
            planes: [2 * axis + backwards, 2 * axis + 1 - backwards],
            origins: [f32x8::splat(simd, origin + ahead), f32x8::splat(simd, origin - ahead)],
            inverse: f32x8::splat(simd, inverse),
        }
    }

    #[inline(always)]
    fn cross(&self, node: &Node) -> (f32x8<S>, f32x8<S>) {
        let simd = self.inverse.simd;
        (
            (f32x8::simd_from(simd, node.planes[self.planes[0]]) - self.origins[0]) * self.inverse,
            (f32x8::simd_from(simd, node.planes[self.planes[1]]) - self.origins[1]) * self.inverse,
        )
    }
}
