//! The triangle mesh and what is computed from it.

mod box_tree;
mod buckets;
mod cut;
mod edges;
mod fans;
mod manifold;
mod measure;
mod normals;
mod order;
mod polygon;
mod scan;
mod tangents;
mod tree;
mod used;
mod weld;

use std::hash::Hash;

pub(crate) use box_tree::{BoxTree, Overlap};
pub(crate) use buckets::Buckets;

pub use edges::{Edge, Joint};
pub(crate) use fans::Fans;
pub use measure::{Moments, unpaired_edges};
pub(crate) use order::cache_order;
pub(crate) use polygon::fill_polygon;
pub(crate) use scan::scan_triangle;
pub use tree::{Nearest, TriangleTree, triangle_distance};
pub(crate) use used::decode_triangles;
pub use used::keep_used;
pub use weld::{Distinct, float_key};

use crate::geom::Vec3;
use crate::parallel;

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
        let [a, b, c] = self.triangles[triangle];
        [self.positions[a as usize], self.positions[b as usize], self.positions[c as usize]]
    }

    /// Replaces the vertices by copies of `sources`. The triangles are the caller's to renumber.
    pub fn gather_vertices(&mut self, sources: &[u32]) {
        self.positions = gather(&self.positions, sources);
        self.normals = gather(&self.normals, sources);
        self.uvs = gather(&self.uvs, sources);
        self.colors = gather(&self.colors, sources);
    }

    /// Splits each vertex among those of its corners that differ in a key. Returns the first corner of each new vertex,
    /// and the old vertex that it copies.
    pub(crate) fn split_vertices<K: Hash + Eq>(&mut self, key: impl Fn(usize) -> K + Sync) -> [Vec<u32>; 2] {
        let corners = self.triangles.as_flattened();
        let Distinct { ids, firsts } = Distinct::by(corners.len(), |corner| (corners[corner], key(corner)));
        let sources = gather(corners, &firsts);
        self.triangles = into_triangles(ids);
        self.gather_vertices(&sources);
        [firsts, sources]
    }

    /// One mesh of several. It has normals if all have, and colours or texture coordinates if any has.
    pub(crate) fn joined(pieces: Vec<Self>) -> Self {
        let has_normals = pieces.iter().all(|piece| !piece.normals.is_empty());
        let has_uvs = pieces.iter().any(|piece| !piece.uvs.is_empty());
        let has_colors = pieces.iter().any(|piece| !piece.colors.is_empty());
        let mut pieces = pieces.into_iter().map(|mut piece| {
            let count = piece.positions.len();
            piece.normals.truncate(count * usize::from(has_normals));
            piece.uvs.resize(count * usize::from(has_uvs), [0.0; 2]);
            piece.colors.resize(count * usize::from(has_colors), [u8::MAX; 3]);
            piece
        });
        let mut mesh = pieces.next().unwrap_or_default();
        pieces.for_each(|piece| mesh.append(piece));
        mesh
    }

    /// Adds a mesh that has the same kinds of values at its vertices.
    pub(crate) fn append(&mut self, other: Self) {
        let first = self.positions.len() as u32;
        self.triangles.extend(other.triangles.iter().map(|corners| corners.map(|corner| corner + first)));
        self.faces.extend(other.faces);
        self.positions.extend(other.positions);
        self.normals.extend(other.normals);
        self.uvs.extend(other.uvs);
        self.colors.extend(other.colors);
    }
}

/// The values at `indices`; none where there are no values.
pub fn gather<T: Copy + Send + Sync>(values: &[T], indices: &[u32]) -> Vec<T> {
    let count = if values.is_empty() { 0 } else { indices.len() };
    parallel::map_many(count, |at| values[indices[at] as usize])
}

/// Corners as triangles, in the same memory.
pub fn into_triangles(corners: Vec<u32>) -> Vec<[u32; 3]> {
    bytemuck::allocation::cast_slice_box(corners.into_boxed_slice()).into_vec()
}

pub fn first_not_finite(positions: &[Vec3]) -> Option<usize> {
    parallel::position(positions, |point| !(point.x.is_finite() & point.y.is_finite() & point.z.is_finite()))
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
