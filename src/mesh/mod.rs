//! The triangle mesh and what is computed from it.

use crate::geom::Vec3;

/// Triangles that share vertices. Two faces of an exact solid meet in equal positions, not in shared vertices.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    pub positions: Vec<Vec3>,
    /// One unit normal per position, or none at all.
    pub normals: Vec<[f32; 3]>,
    /// One texture coordinate per position, or none at all.
    pub uvs: Vec<[f32; 2]>,
    /// Indices of positions, anticlockwise as seen from outside.
    pub triangles: Vec<[u32; 3]>,
    /// For each triangle, the face that it comes from. A mesh file has one face per material.
    pub faces: Vec<u32>,
}
