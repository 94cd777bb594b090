//! A bounding-volume tree over boxes, for finding those within a region. It is laid out as a `TriangleTree` is.

use super::tree::{Item, sort};
use crate::geom::Bounds;

/// The most boxes in a leaf.
const LEAF: usize = 8;

/// How much of a box lies in a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    None,
    Part,
    Whole,
}

/// Numbered boxes, grouped by where they are.
pub struct BoxTree {
    items: Vec<(usize, Bounds)>,
    nodes: Vec<Bounds>,
}

impl BoxTree {
    pub fn new(boxes: &[Bounds]) -> Self {
        let origin = boxes.first().map(Bounds::centre).unwrap_or_default();
        let item = |(index, bounds): (u32, &Bounds)| (index, (bounds.centre() - origin).map(|x| x as f32).into());
        let mut order: Vec<Item> = (0..).zip(boxes).map(item).collect();
        let leaves = boxes.len().div_ceil(LEAF).next_power_of_two();
        let start_of = |leaf: usize| leaf * boxes.len() / leaves;
        sort(&mut order, 0..leaves, &start_of);
        let items: Vec<(usize, Bounds)> =
            order.iter().map(|&(index, _)| (index as usize, boxes[index as usize])).collect();
        let mut nodes = vec![Bounds::EMPTY; 2 * leaves];
        for node in (1..2 * leaves).rev() {
            nodes[node] = match node.checked_sub(leaves) {
                Some(leaf) => {
                    items[start_of(leaf)..start_of(leaf + 1)].iter().fold(Bounds::EMPTY, |all, item| all.union(&item.1))
                }
                None => nodes[2 * node].union(&nodes[2 * node + 1]),
            };
        }
        Self { items, nodes }
    }

    /// The numbers, in order, of the boxes that `test` does not rule out.
    pub fn select(&self, test: impl Fn(&Bounds) -> Overlap) -> Vec<usize> {
        let leaves = self.nodes.len() / 2;
        let (mut found, mut stack) = (Vec::new(), vec![(1, 0..leaves)]);
        while let Some((node, under)) = stack.pop() {
            let items = &self.items[under.start * self.items.len() / leaves..under.end * self.items.len() / leaves];
            let middle = under.start.midpoint(under.end);
            match test(&self.nodes[node]) {
                Overlap::None => {}
                Overlap::Whole => found.extend(items.iter().map(|item| item.0)),
                Overlap::Part if node < leaves => {
                    stack.extend([(2 * node, under.start..middle), (2 * node + 1, middle..under.end)])
                }
                Overlap::Part => {
                    found.extend(items.iter().filter(|item| test(&item.1) != Overlap::None).map(|item| item.0))
                }
            }
        }
        found.sort_unstable();
        found
    }
}
