//! What each site sees: the light that reaches it straight from the sources, and its form factors.
//!
//! Rays leave a site with the density of Lambert's cosine, so the share of them that meets another site is the form
//! factor to it. A ray that meets a patch goes to one of its corners, by their shares in the point. Rays
//! start by the same shares, so what a site receives is what its patches do, and no light is made or lost.

use std::f32::consts::FRAC_1_PI;

use super::patches::Patches;
use crate::mesh::Buckets;
use crate::render::raster::MAX_LAYERS;
use crate::render::rays::{Caster, Float3, Ray, Side};
use crate::render::stage::Stage;
use crate::render::trace::sampler::{Axes, Key, Lottery, Pair, cosine_weighted, draw};
use crate::render::trace::scatter::Sharp;
use crate::render::trace::sources::{Scattering, Sources};
use crate::render::trace::surface::{Surface, WHITE};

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

/// A corner's share in a point of its patch, drawn in proportion to that share: about the inverse of 3x² − 2x³.
fn home_share(number: f32) -> f32 {
    let root = (number.min(1.0 - number) / 3.0).sqrt();
    let share = root * (1.0 + root * (1.0 / 3.0 + root * 0.532));
    if number < 0.5 { share } else { 1.0 - share }
}

impl Gatherer<'_> {
    pub fn site(&self, caster: &mut Caster, number: usize) -> Site {
        let (stage, corner, front) = (self.stage, number / 2, number.is_multiple_of(2));
        let round: Vec<_> = self.round[corner].iter().map(|&patch| &self.patches.list[patch as usize]).collect();
        let total: f64 = round.iter().map(|patch| patch.area).sum();
        if total <= 0.0 || !front && !self.hollow[round[0].body as usize] {
            return Site::default();
        }
        let lottery = Lottery::new(round.iter().map(|patch| (patch.area / total) as f32));
        let sides: Vec<Side> = round.iter().map(|patch| Side::new(stage, patch.body, patch.triangle, front)).collect();
        let key = Key::new([corner, usize::from(front) << 6], self.rays, stage.renderer.options.seed());
        let (mut site, mut links) = (Site::default(), Vec::with_capacity(self.rays as usize));
        for (key, [start, onwards, light, fate]) in key.samples(self.rays, stage.renderer.level) {
            let (index, x) = lottery.pick(start[0]);
            let (patch, home) = (round[index], home_share(x));
            let own = patch.corners.iter().position(|&own| own as usize == corner).unwrap_or(0);
            let part = |step: usize, share: f32| Float3::from(patch.shares[(own + step) % 3]) * share;
            let shares = part(0, home) + (part(1, start[1]) + part(2, 1.0 - start[1])) * (1.0 - home);
            let surface = Surface::at(stage, &sides[index], shares.into(), TIE);
            let local = cosine_weighted(onwards);
            let ray = surface.bounce(Axes::round(surface.normal).global(local));
            let how = Scattering { density: local.z * FRAC_1_PI, from: surface.point, gone: 0.0 };
            let Some((found, link)) = self.follow(caster, ray, how, key, fate) else { continue };
            let [arrival] = self.sources.sample([surface.point], [light]);
            let sampled = arrival.map_or(Float3::zeros(), |arrival| {
                let cosine = surface.normal.dot(&arrival.direction).max(0.0) * FRAC_1_PI;
                arrival.reflected(stage, caster, &surface, WHITE * cosine, cosine)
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
        mut key: Key,
        mut fate: Pair,
    ) -> Option<(Float3, Option<u32>)> {
        let (mut light, mut weight) = (Float3::zeros(), WHITE);
        let mut next_fate = || {
            key = key.next();
            draw::<1>(self.stage.renderer.level, [key; _])[0][0]
        };
        for step in 1..=MAX_LAYERS as u32 {
            let hit = caster.nearest(&ray);
            light += weight.component_mul(&self.sources.passed(&ray, hit.map_or(f32::MAX, |hit| hit.distance), how));
            let Some(hit) = hit else {
                return Some((light + weight.component_mul(&self.sources.escaped([(&ray, how)])[0]), None));
            };
            if !hit.side.front && !self.hollow[hit.side.body as usize] {
                return None;
            }
            let surface = Surface::met(self.stage, &ray, &hit, 0.0);
            light += weight.component_mul(&self.sources.glow(&hit, &surface, how));
            let Some((kind, next, tint)) = surface.sharp(&ray, &hit, fate[0], [fate[1], 0.5]) else {
                let (corners, shares) = self.patches.locate(hit.side.body, hit.side.triangle, surface.shares);
                let corner = corners[usize::from(fate[1] >= shares[0]) + usize::from(fate[1] >= shares[0] + shares[1])];
                // A link has no tint, so a dim way is taken only so often.
                let is_kept = step == 1 || next_fate()[0] < weight.mean();
                return Some((light, is_kept.then_some(2 * corner + u32::from(!hit.side.front))));
            };
            how = if matches!(kind, Sharp::Passed) {
                Scattering { gone: how.gone + hit.distance, ..how }
            } else {
                Scattering::SHARP
            };
            (ray, weight, fate) = (next, weight.component_mul(&tint), next_fate());
        }
        Some((light, None))
    }
}
