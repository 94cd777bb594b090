//! Placing instances for the formats that have none, and rounding for those that have 32-bit coordinates.
//!
//! Equal positions round alike, so rounding can only join vertices. A triangle that it collapses is dropped, which
//! keeps a closed mesh closed.

use std::borrow::Cow;

use rayon::prelude::*;

use super::WriteError;
use crate::geom::{Transform, Vec3, greater};
use crate::mesh::{Mesh, is_collapsed};
use crate::scene::{Instance, Scene};
use crate::tessellate::MAX_TRIANGLES;

/// Vertices or triangles that are worth a task of their own.
const CHUNK: usize = 16_384;

/// A mesh's positions in 32 bits, and the triangles that survive.
pub struct Rounded<'a> {
    pub positions: Vec<[f32; 3]>,
    pub triangles: Cow<'a, [[u32; 3]]>,
    pub faces: Cow<'a, [u32]>,
    /// The farthest that a position moved.
    pub error: f64,
}

impl<'a> Rounded<'a> {
    /// Places a mesh and rounds it. The triangles keep their order of corners, even under a mirror.
    pub fn new(mesh: &'a Mesh, placement: &Transform) -> Self {
        let mut positions = vec![[0.0f32; 3]; mesh.positions.len()];
        let round = |(rounded, exact): (&mut [[f32; 3]], &[Vec3])| {
            rounded.iter_mut().zip(exact).fold(0.0, |worst: f64, (rounded, &exact)| {
                let placed = placement.point(exact);
                // Adding 0 turns −0 into 0, for readers that compare bytes.
                let narrow = placed.map(|x| x as f32 + 0.0);
                *rounded = narrow.into();
                greater((narrow.map(f64::from) - placed).norm_squared(), worst)
            })
        };
        let chunks = positions.par_chunks_mut(CHUNK).zip(mesh.positions.par_chunks(CHUNK));
        let error = chunks.map(round).reduce(|| 0.0, f64::max).sqrt();

        let places = &positions[..];
        let survives =
            move |&[a, b, c]: &[u32; 3]| !is_collapsed(&[places[a as usize], places[b as usize], places[c as usize]]);
        if mesh.triangles.par_chunks(CHUNK).all(|chunk| chunk.iter().all(survives)) {
            return Self { positions, triangles: (&mesh.triangles).into(), faces: (&mesh.faces).into(), error };
        }
        let (triangles, faces): (Vec<_>, Vec<u32>) =
            mesh.triangles.iter().copied().zip(&mesh.faces).filter(|(triangle, _)| survives(triangle)).unzip();
        Self { positions, triangles: triangles.into(), faces: faces.into(), error }
    }

    /// Each instance of a scene, in the world's coordinates.
    pub fn instances(scene: &'a Scene) -> Result<Vec<Self>, WriteError> {
        check_flat_size(scene)?;
        let place = |instance: &Instance| Self::new(&scene.parts[instance.part].mesh, &instance.placement);
        let rounded: Vec<Self> = scene.instances.par_iter().map(place).collect();
        check_error(scene, rounded.iter().map(|instance| instance.error).fold(0.0, f64::max))?;
        Ok(rounded)
    }
}

/// Refuses a scene that is too large to write with a copy of its part for each instance.
pub fn check_flat_size(scene: &Scene) -> Result<(), WriteError> {
    let count = scene.triangle_count();
    if count > MAX_TRIANGLES { Err(WriteError::TooMany(count)) } else { Ok(()) }
}

/// Refuses a rounding error, in millimetres, that is over the scene's tolerance.
pub fn check_error(scene: &Scene, error: f64) -> Result<(), WriteError> {
    let tolerance = if error > 0.0 { scene.accuracy() } else { return Ok(()) };
    if error > tolerance { Err(WriteError::Rounding { error, tolerance }) } else { Ok(()) }
}
