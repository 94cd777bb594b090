//! Which triangles meet where, and how sharply: what line drawings are made from.

use super::{Buckets, Distinct, Mesh};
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
    pub fn edges(&self, crease: f64, exact: bool) -> Vec<Edge> {
        let welded = Distinct::positions(&self.positions);
        let sides = self.triangles.iter().zip(0u32..).flat_map(|(&triangle, number)| {
            let [a, b, c] = welded.triangle(triangle);
            // The lowest bit says which way the side runs.
            let filed = |from: u32, to: u32, corner| (from.min(to), (from.max(to) << 1 | u32::from(from > to), corner));
            [filed(a, b, 3 * number), filed(b, c, 3 * number + 1), filed(c, a, 3 * number + 2)]
        });
        let buckets = Buckets::new(welded.firsts.len(), sides);
        // The slack keeps an angle that equals the crease angle from flickering with rounding.
        let least_cosine = if exact && crease == 0.0 { 2.0 } else { libm::cos(crease) - 1e-6 };
        let mut edges = Vec::with_capacity(self.triangles.len() * 3 / 2);
        let mut sorted = Vec::new();
        for vertex in 0..welded.firsts.len() {
            sorted.clear();
            sorted.extend(buckets[vertex].iter().map(|&(key, side)| u64::from(key) << 32 | u64::from(side)));
            sorted.sort_unstable();
            for group in sorted.chunk_by(|a, b| a >> 33 == b >> 33).filter(|group| group[0] >> 33 != vertex as u64) {
                // Sorting put the sides that run one way first, so the two ends of the group are opposite if any are.
                for index in 0..group.len().div_ceil(2) {
                    let (first, second) = (group[index], group[group.len() - 1 - index]);
                    let sides = [first as u32, second as u32];
                    let joint = match () {
                        () if first == second => Joint::Open,
                        () if first >> 32 == second >> 32 => Joint::Flipped,
                        () if self.cosine_across(sides, exact) < least_cosine => Joint::Sharp,
                        () => Joint::Smooth,
                    };
                    edges.push(Edge { sides, joint });
                }
            }
        }
        edges
    }

    /// The cosine of the angle between the normals on two opposite sides.
    fn cosine_across(&self, sides: [u32; 2], exact: bool) -> f64 {
        let triangles = sides.map(|side| side as usize / 3);
        if !exact {
            let [first, second] = triangles.map(|t| self.corners(t)).map(|[a, b, c]| (b - a).cross(&(c - a)));
            let lengths = (first.norm_squared() * second.norm_squared()).sqrt();
            return if lengths > 0.0 { first.dot(&second) / lengths } else { 1.0 };
        }
        if self.faces[triangles[0]] == self.faces[triangles[1]] {
            return f64::INFINITY;
        }
        let normal = |vertex: usize| Vec3::from(self.normals[vertex].map(f64::from));
        let [first, second] = sides.map(|side| self.side(side)).map(|[a, b]| unit_or_zero(normal(a) + normal(b)));
        first.dot(&second)
    }
}
