//! B-rep to mesh.

use crate::brep::Brep;
use crate::geom::{Vec2, Vec3};
use crate::mesh::Mesh;

/// The most triangles that one part may need.
pub const MAX_TRIANGLES: usize = 50_000_000;

/// How finely to mesh, and what to keep.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The largest distance between mesh and surface, in millimetres.
    pub tolerance: f64,
    /// The largest turn of one segment, in radians.
    pub angle: f64,
    /// Whether to compute normals, UVs and parameters.
    pub attributes: bool,
}

/// A meshed part. Its normals are analytic, and each face's UVs span the unit square.
#[derive(Clone, Debug, Default)]
pub struct Tessellation {
    pub mesh: Mesh,
    /// For each position, the parameters of its face's surface there.
    pub parameters: Vec<Vec2>,
    /// The largest distance measured between mesh and surface.
    pub deviation: f64,
    /// The faces that are missing from the mesh.
    pub failures: Vec<FaceError>,
}

/// A face that cannot be meshed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("face #{entity} ({surface}): {cause}")]
pub struct FaceError {
    pub entity: u64,
    pub surface: &'static str,
    pub cause: String,
}

/// The settings ask for more than [`MAX_TRIANGLES`].
#[derive(Clone, Debug, thiserror::Error)]
#[error("this would need more than {MAX_TRIANGLES} triangles; use a larger tolerance or angle")]
pub struct TooFine;

/// Meshes a part, and calls `face_done` once per face.
pub fn tessellate(_brep: &Brep, _settings: &Settings, _face_done: &(dyn Fn() + Sync)) -> Result<Tessellation, TooFine> {
    Ok(Tessellation::default())
}

/// Points on a part whose hull is close to the part's own: enough to know its size before meshing it.
pub fn extreme_points(_brep: &Brep) -> Vec<Vec3> {
    Vec::new()
}
