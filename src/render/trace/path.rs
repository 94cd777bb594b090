//! The path tracer: each sample follows one ray from the eye, from surface to surface, and samples a light at each.

use super::eye::Eye;
use super::sampler::{Draw, Sampler};
use super::scatter::{Rough, Sharp};
use super::sources::{Scattering, Sources};
use super::surface::{Surface, WHITE};
use crate::render::layout::Viewport;
use crate::render::raster::MAX_LAYERS;
use crate::render::rays::{Caster, Float3, Hit, Ray, largest};
use crate::render::shader::Shader;
use crate::render::stage::Stage;

/// From this bounce on, a path goes on only by a chance that is its weight times `PERSISTENCE`.
const ROULETTE: u32 = 1;
const PERSISTENCE: f32 = 2.0;
/// From this one on, even a path among white surfaces may end.
const LONG: u32 = 12;
/// How many runs a pixel's samples are split into. Their means show how far off the pixel may be.
const RUNS: u32 = 4;
/// With the denoiser, light that comes by way of a rough surface adds at most this much to a pixel in one sample.
const FIREFLY: f32 = 0.25;
/// Where no sample meets the model, so many stand for all.
const PROBES: u32 = 16;

/// The mean of a pixel's samples. All but `cover` and `backdrop` are over those that meet the model.
#[derive(Clone, Copy, Default)]
pub struct Pixel {
    /// The share of samples that meet the model.
    pub cover: f32,
    /// The share of the background that is seen beside the model, less its shadow.
    pub backdrop: f32,
    pub light: Float3,
    /// The share of the background that is seen through the model.
    pub behind: Float3,
    /// The square of the likely error in the brightness of those two together.
    pub variance: f32,
    /// Of the first rough surface, which guide the denoiser.
    pub albedo: Float3,
    pub normal: Float3,
    pub point: Float3,
    /// Of the first surface, for depth cueing.
    pub nearness: f32,
}

pub struct PathTracer<'a> {
    stage: &'a Stage<'a>,
    eye: Eye,
    sources: Sources,
    /// What the floor's shadow fades out in.
    frame: Option<Viewport>,
    samples: u32,
    depth: u32,
    brightest: f32,
    /// The share of a pixel's width over which a sample blurs textures.
    blur: f32,
}

impl<'a> PathTracer<'a> {
    pub fn new(shader: &Shader<'a>, viewport: &Viewport) -> Self {
        let (stage, options) = (shader.stage, &shader.stage.renderer.options);
        let samples = options.samples();
        Self {
            stage,
            eye: Eye::new(&shader.camera, &stage.scenery().world),
            sources: Sources::new(stage, &shader.lighting, &shader.camera),
            frame: (!options.ground).then(|| viewport.clone()),
            samples,
            depth: options.depth(),
            brightest: if options.no_denoise { 1e18 } else { FIREFLY * samples.max(16) as f32 / options.gain() },
            blur: (samples as f32).sqrt().recip().max(0.5),
        }
    }

    pub fn pixel(&self, caster: &mut Caster, [column, row]: [usize; 2]) -> Pixel {
        let renderer = self.stage.renderer;
        let sampler = Sampler::new([column, row], self.samples, renderer.options.seed(), renderer.level);
        let (mut sum, mut runs, mut taken) = (Pixel::default(), [[0.0f32; 2]; RUNS as usize], 0);
        while taken < self.samples && (taken < PROBES.max(self.samples / 4) || sum.cover > 0.0) {
            let draw = sampler.draw(taken, 0);
            let place = [column as f64 + f64::from(draw.start[0]), row as f64 + f64::from(draw.start[1])];
            let ray = self.eye.ray(place);
            let floor = || {
                self.sources.floor.as_ref().map_or(1.0, |floor| floor.seen(&self.eye, &ray, place, self.frame.as_ref()))
            };
            match caster.nearest(&ray) {
                None => sum.backdrop += floor(),
                Some(hit) => {
                    let (light, behind) = self.follow(caster, (&sampler, taken, draw), ray, hit, &mut sum, floor);
                    let run = &mut runs[(taken * RUNS / self.samples) as usize];
                    *run = [run[0] + (light + behind).mean(), run[1] + 1.0];
                    (sum.cover, sum.light, sum.behind) = (sum.cover + 1.0, sum.light + light, sum.behind + behind);
                }
            }
            taken += 1;
        }
        let each = sum.cover.max(1.0).recip();
        let mean = (sum.light + sum.behind).mean() * each;
        let errors = runs.iter().filter(|run| run[1] > 0.0).map(|run| (run[0] / run[1] - mean).clamp(-1e6, 1e6));
        let (squares, count) = errors.fold((0.0, 0.0), |(sum, count), error| (sum + error * error, count + 1.0));
        Pixel {
            cover: sum.cover / taken as f32,
            backdrop: sum.backdrop / taken as f32,
            light: sum.light * each,
            behind: sum.behind * each,
            variance: if count > 1.0 { squares / (count * (count - 1.0)) } else { 1.0 },
            albedo: sum.albedo * each,
            normal: sum.normal * each,
            point: sum.point * each,
            nearness: sum.nearness * each,
        }
    }

    /// The light along a ray that meets the model, and the share of the background that it sees through it. Adds what
    /// it first meets to `guides`. `floor` gives the shadow straight ahead.
    #[inline(always)]
    fn follow(
        &self,
        caster: &mut Caster,
        (sampler, sample, mut draw): (&Sampler, u32, Draw),
        mut ray: Ray,
        mut hit: Hit,
        guides: &mut Pixel,
        floor: impl Fn() -> f32,
    ) -> (Float3, Float3) {
        let (stage, sources) = (self.stage, &self.sources);
        let (mut light, mut behind, mut weight, mut how) = (Float3::zeros(), Float3::zeros(), WHITE, Scattering::SHARP);
        let (mut bounces, mut layers, mut gone) = (0, 0, 0.0);
        // Whether the background can still be seen, and the albedo, normal and point that guide the denoiser.
        let (mut sees_through, mut guide, mut scattered) = (true, [WHITE; 3], false);
        let limited = |light: Float3, scattered: bool| {
            let (peak, limit) = (largest(light), if scattered { self.brightest } else { 1e18 });
            if peak > limit { light * (limit / peak) } else { light }
        };
        loop {
            gone += hit.distance;
            let surface = Surface::met(stage, &ray, &hit, self.eye.width(gone) * self.blur);
            if bounces + layers == 0 {
                guides.nearness += self.eye.nearness(surface.point);
                guide = [WHITE, surface.normal, surface.point];
            }
            light += limited(
                weight.component_mul(&sources.glow(&ray, hit.distance, &surface, how)),
                scattered && bounces > 1,
            );
            let is_last = bounces > self.depth;
            match surface.sharp(&ray, &hit, draw.fate[0], draw.direction) {
                Some((Sharp::Passed, next, _)) if layers < MAX_LAYERS as u32 => {
                    (ray, how.gone, layers) = (next, how.gone + hit.distance, layers + 1);
                }
                Some((Sharp::Passed, ..)) => break,
                _ if is_last => break,
                Some((kind, next, tint)) => {
                    sees_through &= matches!(kind, Sharp::Refracted) && sources.sky.panorama.is_none();
                    (ray, how, weight, bounces) = (next, Scattering::SHARP, weight.component_mul(&tint), bounces + 1);
                }
                None => {
                    if !scattered {
                        guide = [weight.component_mul(&surface.color()), surface.normal, surface.point];
                    }
                    let rough = Rough::new(&surface, -ray.direction);
                    let direct = sources.direct(stage, caster, &surface, draw.light, |towards| rough.evaluate(towards));
                    light += limited(weight.component_mul(&direct), scattered);
                    let Some((direction, reflected, density)) = rough.sample(draw.direction) else { break };
                    weight.component_mul_assign(&reflected);
                    let chance = (largest(weight) * PERSISTENCE).min(if bounces < LONG { 1.0 } else { 0.9 });
                    if bounces >= ROULETTE && chance < 1.0 || chance <= 0.0 {
                        if draw.fate[1] >= chance {
                            break;
                        }
                        weight *= chance.recip();
                    }
                    (ray, how, bounces) = (surface.bounce(direction), Scattering { density, gone: 0.0 }, bounces + 1);
                    (sees_through, scattered) = (false, true);
                }
            }
            let next = caster.nearest(&ray);
            let mut found = Float3::zeros();
            if !sees_through {
                found = sources.passed(&ray, next.map_or(f32::MAX, |hit| hit.distance), how);
            }
            match next {
                Some(next) => hit = next,
                None if !sees_through => found += sources.escaped(&ray, how),
                None if bounces == 0 => behind = weight * floor(),
                None => behind = weight * sources.shade(ray.origin, ray.direction),
            }
            light += limited(weight.component_mul(&found), scattered && bounces > 1);
            if next.is_none() {
                break;
            }
            draw = sampler.draw(sample, bounces + layers);
        }
        (guides.albedo, guides.normal, guides.point) =
            (guides.albedo + guide[0], guides.normal + guide[1], guides.point + guide[2]);
        // One overflow must not spoil a pixel and, through the denoiser, its neighbours.
        (if light.sum() < 1e20 { light } else { WHITE }, behind)
    }
}
