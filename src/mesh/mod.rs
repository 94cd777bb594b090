//! The triangle mesh and what is computed from it.

mod box_tree;
mod buckets;
mod cut;
mod edges;
mod measure;
mod normals;
mod order;
mod polygon;
mod scan;
mod tangents;
mod tree;
mod weld;

pub use box_tree::{BoxTree, Overlap};
pub use buckets::Buckets;
pub use cut::Cut;
pub use edges::{Edge, Joint};
pub use measure::{Moments, unpaired_edges};
pub use order::cache_order;
pub use polygon::fill_polygon;
pub use scan::scan_triangle;
pub use tree::{Nearest, TriangleTree, triangle_distance};
pub use weld::{Distinct, float_key};

use crate::geom::Vec3;

/// Triangles that share vertices. Two faces of an exact solid meet in equal positions, not in shared vertices.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    pub positions: Vec<Vec3>,
    /// One unit normal per position, or none at all.
    pub normals: Vec<[f32; 3]>,
    /// One texture coordinate per position, or none at all.
    pub uvs: Vec<[f32; 2]>,
    /// One sRGB colour per position, or none at all.
    pub colors: Vec<[u8; 3]>,
    /// Indices of positions, anticlockwise as seen from outside.
    pub triangles: Vec<[u32; 3]>,
    /// For each triangle, the face that it comes from. A mesh file has one face per material.
    pub faces: Vec<u32>,
}

impl Mesh {
    /// The positions of a triangle's corners.
    #[inline]
    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles[triangle].map(|vertex| self.positions[vertex as usize])
    }

    /// Replaces the vertices by copies of `sources`. The triangles are the caller's to renumber.
    pub fn gather_vertices(&mut self, sources: &[u32]) {
        self.positions = gather(&self.positions, sources);
        self.normals = gather(&self.normals, sources);
        self.uvs = gather(&self.uvs, sources);
        self.colors = gather(&self.colors, sources);
    }

    /// Drops the vertices that no triangle uses, which would count towards the bounds.
    pub fn drop_unused_vertices(&mut self) {
        let mut is_used = vec![false; self.positions.len()];
        self.triangles.as_flattened().iter().for_each(|&vertex| is_used[vertex as usize] = true);
        if is_used.contains(&false) {
            let used = Distinct::indices(self.triangles.as_flattened(), self.positions.len());
            self.gather_vertices(&gather(self.triangles.as_flattened(), &used.firsts));
            self.triangles.as_flattened_mut().copy_from_slice(&used.ids);
        }
    }
}

/// The values at `indices`; none where there are no values.
pub fn gather<T: Copy>(values: &[T], indices: &[u32]) -> Vec<T> {
    if values.is_empty() { Vec::new() } else { indices.iter().map(|&index| values[index as usize]).collect() }
}

/// The direction of a vector in 32 bits; +Z where it has none.
#[inline]
pub fn unit_normal(vector: Vec3) -> [f32; 3] {
    let length = vector.norm();
    if length > 0.0 && length.is_finite() {
        (vector * length.recip()).map(|x| x as f32 + 0.0).into()
    } else {
        [0.0, 0.0, 1.0]
    }
}

/// Whether a triangle names one corner twice. Dropping such triangles keeps a closed mesh closed.
#[inline]
pub fn is_collapsed<T: PartialEq>([a, b, c]: &[T; 3]) -> bool {
    a == b || b == c || c == a
}

/// A triangle's corners in the order that faces outwards, under a placement that `mirrors` or does not.
#[inline]
pub fn wound<T>([a, b, c]: [T; 3], mirrors: bool) -> [T; 3] {
    if mirrors { [a, c, b] } else { [a, b, c] }
}
