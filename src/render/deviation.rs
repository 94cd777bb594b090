//! The heat map of how far a mesh is from its exact surfaces.
//!
//! A triangle's corners lie on its surface, so the gap between them is, to second order, the quadratic that takes the
//! values measured at the middles of the three sides.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::lanes::{Triple, saturate};
use super::stage::Body;
use crate::parallel;
use crate::scene::{MeshedPart, Scene};

/// From no deviation to the largest, in linear light: blue, cyan, green, yellow and red.
const RAMP: [[f32; 3]; 5] =
    [[0.04, 0.12, 0.7], [0.02, 0.55, 0.8], [0.1, 0.62, 0.08], [0.95, 0.75, 0.01], [0.8, 0.02, 0.01]];

pub struct Deviation {
    /// For each part and triangle, the signed distances at the middles of its sides, in the part's own units.
    pub gaps: Vec<Vec<[f32; 3]>>,
    /// In millimetres.
    pub largest: f64,
}

impl Deviation {
    pub fn new(scene: &Scene) -> Self {
        let gaps = scene.parts.iter().map(gaps).collect();
        // A model of planes alone has no deviation, and is all blue against its tolerance.
        let (measured, tolerance) = (scene.deviation.unwrap_or(0.0), scene.tolerance.unwrap_or(1.0));
        Self { gaps, largest: if measured > 1e-3 * tolerance { measured } else { tolerance } }
    }

    /// A triangle's gaps, as shares of the largest.
    pub fn shares(&self, body: &Body, triangle: usize) -> [f32; 3] {
        let factor = (body.placement.stretch() / self.largest) as f32;
        self.gaps[body.number].get(triangle).copied().unwrap_or_default().map(|gap| gap * factor)
    }
}

fn gaps(part: &MeshedPart) -> Vec<[f32; 3]> {
    let (Some(brep), mesh) = (&part.brep, &part.mesh) else { return Vec::new() };
    parallel::map_range(mesh.triangles.len(), mesh.triangles.len() as f64 * 0.3, |triangle| {
        // The cut face of a section is flat, and is not the body's.
        let Some(surface) = brep.faces.get(mesh.faces[triangle] as usize).map(|face| &face.surface) else {
            return [0.0; 3];
        };
        [0, 1, 2].map(|corner| {
            let [from, to] = mesh.side(3 * triangle as u32 + corner);
            let middle = mesh.positions[from].lerp(&mesh.positions[to], 0.5);
            let projected = || {
                let (foot, _) = surface.project_near(middle, part.parameters[from].lerp(&part.parameters[to], 0.5));
                (middle - surface.point(foot)).dot(&surface.normal(foot))
            };
            surface.signed_distance(middle).unwrap_or_else(projected) as f32
        })
    })
}

/// The colours for shares of the largest deviation.
#[inline(always)]
pub fn heat<S: Simd>(share: f32x8<S>) -> Triple<S> {
    let mut color = Triple::splat(share.simd, RAMP[0]);
    for (step, &next) in RAMP[1..].iter().enumerate() {
        color = color.towards(Triple::splat(share.simd, next), saturate(share * 4.0 - step as f32));
    }
    color
}
