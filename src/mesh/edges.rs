//! Which triangles meet where, and how sharply: what line drawings are made from.

use std::ops::Range;

use super::{Fans, Mesh};
use crate::geom::{Vec3, unit_or_zero};

/// How two triangles meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joint {
    Smooth,
    Sharp,
    /// The triangles run the same way along the edge, so one of them is flipped.
    Flipped,
    /// There is no second triangle.
    Open,
}

/// An edge, after joining equal positions. It names triangles' sides, which outlast any renumbering of vertices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    /// Side `3 t + i` runs from corner `i` of triangle `t` to its next. An open edge has the same side twice.
    pub sides: [u32; 2],
    pub joint: Joint,
}

impl Edge {
    #[inline]
    pub fn triangles(&self) -> [usize; 2] {
        self.sides.map(|side| side as usize / 3)
    }
}

impl Mesh {
    /// The vertices that a side runs from and to.
    #[inline]
    pub fn side(&self, side: u32) -> [usize; 2] {
        let (triangle, corner) = (&self.triangles[side as usize / 3], side as usize % 3);
        [triangle[corner] as usize, triangle[if corner == 2 { 0 } else { corner + 1 }] as usize]
    }

    /// Every edge once. It is sharp where normals differ by more than `crease` radians: the triangles' own or, if
    /// the faces are `exact`, the surfaces', which the mesh must still hold. An exact face is smooth inside,
    /// and at a crease of 0 all its borders are sharp.
    pub fn edges(&self, fans: &Fans, crease: f64, exact: bool) -> Vec<Edge> {
        // The slack keeps an angle that equals the crease angle from flickering with rounding.
        let least_cosine = if exact && crease == 0.0 { 2.0 } else { libm::cos(crease) - 1e-6 };
        let find = |positions: Range<usize>| {
            let mut edges = Vec::with_capacity(fans.around.span(positions.clone()).len() * 5 / 8);
            let mut sorted: Vec<u64> = Vec::new();
            for position in positions {
                // A side is filed under its lesser end, by its greater end and a bit for which way it runs.
                sorted.clear();
                for &corner in &fans.around[position] {
                    let [(before, from), (_, to)] = fans.neighbours(self, corner);
                    if to as usize > position {
                        sorted.push(u64::from(to) << 33 | u64::from(corner));
                    }
                    if from as usize > position {
                        sorted.push(u64::from(from) << 33 | 1 << 32 | u64::from(before));
                    }
                }
                sorted.sort_unstable();
                for group in sorted.chunk_by(|a, b| a >> 33 == b >> 33) {
                    // The sides that run one way come first. Of bodies that touch, each then pairs with its own.
                    let (firsts, seconds) = group.split_at(group.len().div_ceil(2));
                    for (index, &first) in firsts.iter().enumerate() {
                        let second = seconds.get(index).copied().unwrap_or(first);
                        let sides = [first as u32, second as u32];
                        let joint = match () {
                            () if first == second => Joint::Open,
                            () if first >> 32 == second >> 32 => Joint::Flipped,
                            () if self.cosine_across(fans, sides, exact) < least_cosine => Joint::Sharp,
                            () => Joint::Smooth,
                        };
                        edges.push(Edge { sides, joint });
                    }
                }
            }
            edges
        };
        let mut edges = Vec::with_capacity(self.triangles.len() * 3 / 2);
        fans.map_runs(find, |run| edges.extend(run));
        edges
    }

    /// The cosine of the angle between the normals on two opposite sides.
    #[inline]
    fn cosine_across(&self, fans: &Fans, sides: [u32; 2], exact: bool) -> f64 {
        let triangles = [sides[0] as usize / 3, sides[1] as usize / 3];
        if !exact {
            let (a, b) = (fans.facets[triangles[0]].normal, fans.facets[triangles[1]].normal);
            let cosine = a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
            return if cosine == 0.0 && (a == [0.0; 3] || b == [0.0; 3]) { 1.0 } else { cosine.into() };
        }
        if self.faces[triangles[0]] == self.faces[triangles[1]] {
            return f64::INFINITY;
        }
        let normal = |vertex: usize| Vec3::from(self.normals[vertex].map(f64::from));
        let [first, second] = sides.map(|side| self.side(side)).map(|[a, b]| unit_or_zero(normal(a) + normal(b)));
        first.dot(&second)
    }
}
