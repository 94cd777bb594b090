//! What each site sees: the light that reaches it straight from the sources, and its form factors.
//!
//! Rays leave a site with the density of Lambert's cosine, so the share of them that meets another site is the form
//! factor to it. A ray that meets a patch goes to one of its corners, by their shares in the point.

use std::f32::consts::FRAC_1_PI;

use super::patches::Patches;
use crate::mesh::Buckets;
use crate::render::raster::MAX_LAYERS;
use crate::render::rays::{Caster, Float3, Ray};
use crate::render::stage::Stage;
use crate::render::trace::sampler::{Axes, Sampler, cosine_weighted, in_triangle, pick, running_sums};
use crate::render::trace::scatter::Sharp;
use crate::render::trace::sources::{Scattering, Sources};
use crate::render::trace::surface::{Side, Surface, WHITE};

/// Rays start within this share of the way from a site's corner to the far sides of its patches.
const SPREAD: f32 = 0.4;
/// Faces within this distance in space coincide.
const TIE: f32 = 2e-5;

/// One side of a corner that patches share. The front of corner n is site 2n, and its back is 2n + 1.
#[derive(Default)]
pub struct Site {
    /// The irradiance over π from the sources.
    pub direct: Float3,
    pub albedo: Float3,
    pub normal: Float3,
    /// How many of its rays start in the open, and not within a solid.
    pub rays: u32,
    /// The site that each of those meets, if any.
    pub links: Box<[u32]>,
}

pub struct Gatherer<'a> {
    pub stage: &'a Stage<'a>,
    pub patches: &'a Patches,
    pub sources: &'a Sources,
    /// The patches round each corner.
    pub round: &'a Buckets<u32>,
    /// For each body, whether its back faces can be lit and seen.
    pub hollow: &'a [bool],
    pub rays: u32,
}

impl Gatherer<'_> {
    pub fn site(&self, caster: &mut Caster, number: usize) -> Site {
        let (stage, corner, front) = (self.stage, number / 2, number.is_multiple_of(2));
        let round: Vec<_> = self.round[corner].iter().map(|&patch| &self.patches.list[patch as usize]).collect();
        let total: f64 = round.iter().map(|patch| patch.area).sum();
        if total <= 0.0 || !front && !self.hollow[round[0].body as usize] {
            return Site::default();
        }
        let sums = running_sums(round.iter().map(|patch| (patch.area / total) as f32));
        let sides: Vec<Side> = round.iter().map(|patch| Side::new(stage, patch.body, patch.triangle, front)).collect();
        let sampler = Sampler::new(
            [corner, usize::from(front) << 6],
            self.rays,
            stage.renderer.options.seed(),
            stage.renderer.level,
        );
        let (mut site, mut links) = (Site::default(), Vec::with_capacity(self.rays as usize));
        for sample in 0..self.rays {
            let draw = sampler.draw(sample, 0);
            let (index, x) = pick(&sums, draw.start[0]);
            let (patch, within) = (round[index], in_triangle([x, draw.start[1]]));
            let mut shares = Float3::zeros();
            for (own, share) in within.into_iter().enumerate() {
                let home = if patch.corners[own] as usize == corner { 1.0 - SPREAD } else { 0.0 };
                shares += Float3::from(patch.shares[own]) * (share * SPREAD + home);
            }
            let surface = Surface::at(stage, &sides[index], shares.into(), TIE);
            let local = cosine_weighted(draw.direction);
            let ray = surface.bounce(Axes::round(surface.normal).global(local));
            let how = Scattering { density: local.z * FRAC_1_PI, gone: 0.0 };
            let Some((found, link)) = self.follow(caster, ray, how, (&sampler, sample, draw.fate)) else { continue };
            let sampled = self.sources.direct(stage, caster, &surface, draw.light, |direction| {
                let cosine = surface.normal.dot(&direction).max(0.0) * FRAC_1_PI;
                (WHITE * cosine, cosine)
            });
            links.extend(link);
            site.direct += if (found + sampled).sum() < 1e20 { found + sampled } else { WHITE };
            (site.albedo, site.normal, site.rays) =
                (site.albedo + surface.color(), site.normal + surface.normal, site.rays + 1);
        }
        // A few rays that slip out from between two solids say little.
        if site.rays <= self.rays / 8 {
            return Site::default();
        }
        let each = (site.rays as f32).recip();
        Site {
            direct: site.direct * each,
            albedo: site.albedo * each,
            normal: site.normal * each,
            links: links.into(),
            ..site
        }
    }

    /// The light of the sources along a ray, through mirrors and glass, and the site that it ends at. `None` for a
    /// ray that starts within a solid.
    fn follow(
        &self,
        caster: &mut Caster,
        mut ray: Ray,
        mut how: Scattering,
        (sampler, sample, mut fate): (&Sampler, u32, [f32; 2]),
    ) -> Option<(Float3, Option<u32>)> {
        let (mut light, mut weight) = (Float3::zeros(), WHITE);
        for step in 1..=MAX_LAYERS as u32 {
            let hit = caster.nearest(&ray);
            light += weight.component_mul(&self.sources.passed(&ray, hit.map_or(f32::MAX, |hit| hit.distance), how));
            let Some(hit) = hit else {
                return Some((light + weight.component_mul(&self.sources.escaped(&ray, how)), None));
            };
            if !hit.front && !self.hollow[hit.body as usize] {
                return None;
            }
            let surface = Surface::met(self.stage, &ray, &hit, 0.0);
            light += weight.component_mul(&self.sources.glow(&ray, hit.distance, &surface, how));
            let Some((kind, next, tint)) = surface.sharp(&ray, &hit, fate[0], [fate[1], 0.5]) else {
                let (corners, shares) = self.patches.locate(hit.body, hit.triangle, surface.shares);
                let corner = corners[usize::from(fate[1] >= shares[0]) + usize::from(fate[1] >= shares[0] + shares[1])];
                // A link has no tint, so a dim way is taken only so often.
                let is_kept = step == 1 || sampler.draw(sample, step).fate[0] < weight.mean();
                return Some((light, is_kept.then_some(2 * corner + u32::from(!hit.front))));
            };
            how = if matches!(kind, Sharp::Passed) {
                Scattering { gone: how.gone + hit.distance, ..how }
            } else {
                Scattering::SHARP
            };
            (ray, weight, fate) = (next, weight.component_mul(&tint), sampler.draw(sample, step).fate);
        }
        Some((light, None))
    }
}
