//! Radiosity: the light on matte surfaces, solved once for all views.
//!
//! `patches` divides the triangles, and the light is unknown at each side of each corner, a *site*. `gather` finds the
//! form factors with rays. Sweeps then pass the light on from site to site, one bounce each, and the result is blended
//! across each patch. `bake` writes it into a scene.

mod bake;
mod gather;
mod patches;

use rayon::prelude::*;

pub use self::bake::Baking;
use self::gather::{Gatherer, Site};
use self::patches::Patches;
use super::RenderError;
use super::engine::MAX_PATCHES;
use super::lighting::Lighting;
use super::rays::{Caster, Float3, Hit};
use super::stage::Stage;
use super::trace::sources::Sources;
use super::trace::surface::Surface;
use crate::mesh::Buckets;
use crate::scene::Camera;

/// The patches that are added to a model's triangles, unless their number is given.
const ADDED_PATCHES: usize = 100_000;
/// The rays of all sites, unless their number is given, and the fewest and most that a site then gets.
const ALL_RAYS: usize = 24_000_000;
const RAYS: [usize; 2] = [32, 512];
/// The most rays of all patches together. Each may become a link of four bytes.
const MAX_RAYS: u64 = 1 << 30;
/// The sweeps end when one adds less than this share to the light on all surfaces.
const SETTLED: f64 = 5e-4;
/// How many times the progress of a solution is told.
pub const STEPS: usize = 200;

pub struct Solution {
    patches: Patches,
    /// The irradiance over π at each site.
    light: Vec<Float3>,
    pub sources: Sources,
}

fn patch_count(stage: &Stage) -> usize {
    let triangles = stage.triangle_count();
    let usual = (triangles + ADDED_PATCHES).min(MAX_PATCHES as usize);
    stage.renderer.options.patches.map_or(usual, |count| count as usize).max(triangles)
}

/// Refuses a stage that is too large to solve.
pub fn check(stage: &Stage) -> Result<(), RenderError> {
    let (patches, samples) = (patch_count(stage) as u64, u64::from(stage.renderer.options.samples.unwrap_or(0)));
    let cause = if patches > MAX_PATCHES.into() {
        format!(
            "radiosity takes {MAX_PATCHES} patches at most, and each of the {patches} triangles is one; give a larger --tolerance"
        )
    } else if patches * samples > MAX_RAYS {
        format!(
            "radiosity takes {MAX_RAYS} rays at most, not {samples} for each of {patches} patches; give fewer --samples or --patches"
        )
    } else {
        return Ok(());
    };
    Err(RenderError::Option(cause))
}

impl Solution {
    /// The studio stands as it would for `camera`. Calls `step` [`STEPS`] times.
    pub fn new(stage: &Stage, camera: &Camera, step: &(dyn Fn() + Sync)) -> Self {
        let sources = Sources::new(stage, &Lighting::new(stage, camera, 0.0), camera);
        let (patches, hollow) = (Patches::new(stage, patch_count(stage)), stage.hollow_bodies(camera));
        let pairs = (0..).zip(&patches.list).flat_map(|(number, patch)| patch.corners.map(|corner| (corner, number)));
        let (round, count) = (Buckets::new(patches.positions.len(), pairs), 2 * patches.positions.len());
        let usual = || 1 << (ALL_RAYS / count.max(1)).clamp(RAYS[0], RAYS[1]).ilog2();
        let rays = stage.renderer.options.samples.unwrap_or_else(usual);
        let gatherer = Gatherer { stage, patches: &patches, sources: &sources, round: &round, hollow: &hollow, rays };
        let share = |number: usize| {
            let mut caster = Caster::new(&stage.scenery().world);
            let sites = count * number / STEPS..count * (number + 1) / STEPS;
            let sites: Vec<Site> = sites.map(|site| gatherer.site(&mut caster, site)).collect();
            step();
            sites
        };
        let sites: Vec<Site> = (0..STEPS).into_par_iter().with_max_len(1).flat_map_iter(share).collect();
        let stand_ins = stand_ins(&patches, &sites);
        let light = sweep(&patches, &sites, &stand_ins, stage.renderer.options.depth());
        let light = smoothed(stage, &patches, &sites, light, rays);
        Self { light: stand_ins.iter().map(|&site| light[site as usize]).collect(), patches, sources }
    }

    /// The irradiance over π where a ray meets a surface.
    pub fn light(&self, hit: &Hit, surface: &Surface) -> Float3 {
        let (corners, shares) = self.patches.locate(hit.side.body, hit.side.triangle, surface.shares);
        (0..3).map(|own| self.light[2 * corners[own] as usize + usize::from(!hit.side.front)] * shares[own]).sum()
    }
}

/// The pairs of sites that the sides of the patches join, each with its patch's body.
fn neighbours(patches: &Patches) -> impl Iterator<Item = (usize, usize, usize)> {
    patches.list.iter().flat_map(|patch| {
        let site = move |own: usize, back: usize| 2 * patch.corners[own % 3] as usize + back;
        (0..6).map(move |index| (site(index / 2, index % 2), site(index / 2 + 1, index % 2), patch.body as usize))
    })
}

/// For each site itself or, if it is buried in a solid, an open one beside it. Else its darkness would leak out.
fn stand_ins(patches: &Patches, sites: &[Site]) -> Vec<u32> {
    let mut stand_ins: Vec<u32> = (0..sites.len() as u32).collect();
    for (a, b, _) in neighbours(patches).chain(neighbours(patches)) {
        match [a, b].map(|site| sites[stand_ins[site] as usize].rays > 0) {
            [false, true] => stand_ins[a] = stand_ins[b],
            [true, false] => stand_ins[b] = stand_ins[a],
            _ => {}
        }
    }
    stand_ins
}

/// Jacobi's iteration. Each sweep gathers what the one before added.
fn sweep(patches: &Patches, sites: &[Site], stand_ins: &[u32], most: u32) -> Vec<Float3> {
    let mut areas = vec![0.0; patches.positions.len()];
    patches.list.iter().for_each(|patch| patch.corners.iter().for_each(|&corner| areas[corner as usize] += patch.area));
    let flux = |light: &[Float3]| -> f64 {
        light.iter().enumerate().map(|(site, own)| areas[site / 2] * f64::from(own.sum())).sum()
    };
    let mut light: Vec<Float3> = sites.iter().map(|site| site.direct).collect();
    let (mut added, mut leaving) = (light.clone(), Vec::new());
    for _ in 0..most {
        let reflected = |&site: &u32| sites[site as usize].albedo.component_mul(&added[site as usize]).push(0.0);
        stand_ins.par_iter().with_min_len(1 << 14).map(reflected).collect_into_vec(&mut leaving);
        let gathered = |site: &Site| {
            let sum: nalgebra::Vector4<f32> = site.links.iter().map(|&link| leaving[link as usize]).sum();
            sum.xyz() / site.rays.max(1) as f32
        };
        sites.par_iter().with_min_len(256).map(gathered).collect_into_vec(&mut added);
        light.iter_mut().zip(&added).for_each(|(light, added)| *light += added);
        if flux(&added) <= SETTLED * flux(&light) {
            break;
        }
    }
    light
}

/// Evens out the noise of the rays between sites that are close and face alike.
fn smoothed(stage: &Stage, patches: &Patches, sites: &[Site], mut light: Vec<Float3>, rays: u32) -> Vec<Float3> {
    let weights: Vec<f32> = neighbours(patches)
        .map(|(a, b, body)| {
            if sites[a].rays == 0 || sites[b].rays == 0 {
                return 0.0;
            }
            let offset = stage.bodies[body].placement.linear * (patches.positions[a / 2] - patches.positions[b / 2]);
            let near = (1.0 - offset.norm() / patches.length) as f32;
            near.max(0.0) * (1.0 - 16.0 * (sites[a].normal - sites[b].normal).norm_squared()).max(0.0)
        })
        .collect();
    // The fewer the rays, the more passes.
    for _ in 0..11u32.saturating_sub(rays.ilog2()) {
        let mut sums: Vec<(Float3, f32)> = light.iter().map(|&light| (light, 1.0)).collect();
        for ((a, b, _), &weight) in neighbours(patches).zip(&weights).filter(|(_, weight)| **weight > 0.0) {
            sums[a] = (sums[a].0 + light[b] * weight, sums[a].1 + weight);
            sums[b] = (sums[b].0 + light[a] * weight, sums[b].1 + weight);
        }
        light = sums.into_iter().map(|(sum, total)| sum / total).collect();
    }
    light
}
