//! The path tracer: each sample follows one ray from the eye, from surface to surface, and samples a light at each.
//!
//! Some hundred paths advance together as a *wave*, a bounce at a time, so that their surfaces can be worked out in
//! vector code and one path's waiting is filled with another's work.

use std::array::from_fn;

use fearless_simd::dispatch;

use super::eye::Eye;
use super::sampler::{Key, Pair, draw};
use super::scatter::{BATCH, Batch, Sharp};
use super::sources::{Arrival, Scattering, Sources};
use super::surface::{Surface, WHITE};
use crate::geom::Vec2;
use crate::render::engine::ToneMap;
use crate::render::lanes::{LANES, push_with};
use crate::render::layout::Viewport;
use crate::render::raster::MAX_LAYERS;
use crate::render::rays::{Caster, Float3, Hit, Ray, largest};
use crate::render::shader::Shader;
use crate::render::stage::Stage;

/// How many paths a wave has.
const WAVE: usize = u128::BITS as usize;
/// After its first bounce, a path goes on by a chance that is its weight times this. The first value gave the least
/// error for the time in a room and under a sun. The second is for the studio, whose soft light is quickly smooth.
const PERSISTENCE: [f32; 2] = [3.0, 1.8];
/// From this bounce on, even a path among white surfaces may end.
const LONG: u16 = 12;
/// How many runs a pixel's samples are split into. Their means show how far off the pixel may be.
const RUNS: usize = 4;
/// With the denoiser, light that comes by way of a rough surface adds at most this much to a pixel in one sample.
const FIREFLY: f32 = 0.25;
/// Otherwise, light is limited only so that its sums stay finite.
const UNLIMITED: f32 = 1e18;

/// The mean of a pixel's samples. All but `cover` and `backdrop` are over those that meet the model.
#[derive(Clone, Copy, Default)]
pub struct Pixel {
    /// The share of samples that meet the model.
    pub cover: f32,
    /// The share of the background that is seen beside the model, less its shadow.
    pub backdrop: f32,
    pub light: Float3,
    /// The light of the lamps that are in plain sight, which has no noise.
    pub glow: Float3,
    /// The share of the background that is seen through the model.
    pub behind: Float3,
    /// The square of the likely error in the brightness of `light` and `behind` together.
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
    /// The corners of what the floor's shadow fades out in.
    frame: Option<[Vec2; 2]>,
    samples: u32,
    depth: u16,
    brightest: f32,
    /// The most that a lamp shows in one sample. Much beyond white, its edges would be jagged.
    whitest: f32,
    /// The share of a pixel's width over which a sample blurs textures.
    blur: f32,
}

/// Enough for the denoiser. Paint in the studio's soft light needs the fewest, and a small picture can afford more.
fn usual_samples(stage: &Stage) -> u32 {
    let [width, height] = stage.renderer.options.size();
    let is_easy = stage.studio && stage.looks.iter().all(|look| look.metal == 0.0 && !look.is_traced());
    1 << (12_000_000 / (width * height)).clamp(if is_easy { 8 } else { 32 }, 64).ilog2()
}

impl<'a> PathTracer<'a> {
    pub fn new(shader: &Shader<'a>, viewport: &Viewport) -> Self {
        let (stage, options) = (shader.stage, &shader.stage.renderer.options);
        let samples = options.samples.unwrap_or_else(|| usual_samples(stage));
        Self {
            stage,
            eye: Eye::new(&shader.camera, &stage.scenery().world),
            sources: Sources::new(stage, &shader.lighting, &shader.camera),
            frame: (!options.ground).then(|| viewport.corners()),
            samples,
            depth: options.depth() as u16,
            brightest: if options.no_denoise { UNLIMITED } else { FIREFLY * samples.max(16) as f32 / options.gain() },
            whitest: match stage.tone.curve {
                _ if options.no_denoise => UNLIMITED,
                ToneMap::Clip => 1.0 / options.gain(),
                _ => 6.0 / options.gain(),
            },
            blur: (samples as f32).sqrt().recip().max(0.5),
        }
    }

    /// Samples some pixels of a row, from a column on.
    pub fn draw(&self, [left, row]: [usize; 2], pixels: &mut [Pixel]) {
        let renderer = self.stage.renderer;
        let mut wave = Wave::new(self, pixels.len());
        for (index, column) in (left..left + pixels.len()).enumerate() {
            if let Some(ray) = self.eye.aim(&mut wave.caster, [column, row]) {
                let seen = self.floor(&ray, [column as f64 + 0.5, row as f64 + 0.5]);
                wave.tallies[index].sums.backdrop = seen * self.samples as f32;
                continue;
            }
            let first = Key::new([column, row], self.samples, renderer.options.seed());
            for (sample, (key, [[x, y]])) in first.samples(self.samples, renderer.level).enumerate() {
                let place = [column as f64 + f64::from(x), row as f64 + f64::from(y)];
                wave.start(place, key.next(), index, sample * RUNS / self.samples as usize);
            }
        }
        wave.finish();
        pixels.iter_mut().zip(&wave.tallies).for_each(|(pixel, tally)| *pixel = tally.mean(self.samples));
    }

    /// The most that a source may give to a path that runs into it.
    #[inline(always)]
    fn limit(&self, path: &Path) -> f32 {
        if path.scattered && path.bounces > 1 { self.brightest } else { UNLIMITED }
    }

    /// The share of the background that the floor's shadow leaves along a camera's ray.
    fn floor(&self, ray: &Ray, place: [f64; 2]) -> f32 {
        self.sources.floor.as_ref().map_or(1.0, |floor| floor.seen(&self.eye, ray, place, self.frame))
    }
}

/// The sums of a pixel's samples.
#[derive(Clone, Default)]
struct Tally {
    sums: Pixel,
    /// For each run, three times its brightness, and how many of its samples meet the model.
    runs: [[f32; 2]; RUNS],
}

impl Tally {
    fn mean(&self, samples: u32) -> Pixel {
        let (sums, each) = (&self.sums, self.sums.cover.max(1.0).recip());
        let mean = (sums.light + sums.behind).mean() * each;
        let errors =
            self.runs.iter().filter(|run| run[1] > 0.0).map(|run| (run[0] / (3.0 * run[1]) - mean).clamp(-1e6, 1e6));
        let (squares, count) = errors.fold((0.0, 0.0), |(sum, count), error| (sum + error * error, count + 1.0));
        Pixel {
            cover: sums.cover / samples as f32,
            backdrop: sums.backdrop / samples as f32,
            light: sums.light * each,
            glow: sums.glow * each,
            behind: sums.behind * each,
            variance: if count > 1.0 { squares / (count * (count - 1.0)) } else { 1.0 },
            albedo: sums.albedo * each,
            normal: sums.normal * each,
            point: sums.point * each,
            nearness: sums.nearness * each,
        }
    }

    /// Adds a path's light, no brighter than a limit.
    #[inline(always)]
    fn add(&mut self, path: &Path, light: Float3, limit: f32) {
        let mut light = path.weight.component_mul(&light);
        let sum = light.sum();
        if !(0.0..=3.0 * limit).contains(&sum) {
            // One overflow must not spoil a pixel and, through the denoiser, its neighbours.
            light = if sum.is_finite() { light * (3.0 * limit / sum) } else { Float3::zeros() };
        }
        self.sums.light += light;
        self.runs[usize::from(path.run) % RUNS][0] += light.sum();
    }

    /// Adds what guides the denoiser, once for each path.
    #[inline(always)]
    fn guide(&mut self, albedo: Float3, normal: Float3, point: Float3) {
        let sums = &mut self.sums;
        (sums.albedo, sums.normal, sums.point) = (sums.albedo + albedo, sums.normal + normal, sums.point + point);
    }
}

#[derive(Clone, Copy, Default)]
struct Path {
    ray: Ray,
    weight: Float3,
    how: Scattering,
    key: Key,
    /// How far it has come from the eye.
    gone: f32,
    /// What the floor's shadow leaves of the background straight ahead, for a path that may pass through the model.
    floor: f32,
    pixel: u16,
    run: u16,
    bounces: u16,
    layers: u16,
    /// Whether it still sees the background, and whether it has met a rough surface.
    sees_through: bool,
    scattered: bool,
    /// Whether the denoiser has its guides from it.
    guided: bool,
}

impl Path {
    #[inline(always)]
    fn bounce(&mut self, ray: Ray, weight: Float3, how: Scattering) {
        (self.ray, self.weight, self.how, self.bounces) = (ray, weight, how, self.bounces + 1);
    }
}

/// Paths on their way. Each keeps its slot, whose number goes round three lists.
struct Wave<'a> {
    tracer: &'a PathTracer<'a>,
    caster: Caster<'a>,
    tallies: Vec<Tally>,
    paths: Vec<Path>,
    /// For each slot, what its ray last met.
    hits: Vec<Option<Hit>>,
    /// A bit for each slot that is in use.
    taken: u128,
    met: Vec<usize>,
    /// Those on rough surfaces, with their pairs for a light, for the way on, and for whether they go on.
    landed: Vec<(usize, Surface<'a>, [Pair; 3])>,
    leaving: Vec<usize>,
    batch: Batch,
    arrivals: Vec<Option<Arrival>>,
}

impl<'a> Wave<'a> {
    fn new(tracer: &'a PathTracer<'a>, pixels: usize) -> Self {
        let (taken, met, landed, leaving, arrivals) = Default::default();
        let (caster, tallies) = (Caster::new(&tracer.stage.scenery().world), vec![Tally::default(); pixels]);
        let (paths, hits) = (vec![Path::default(); WAVE], vec![None; WAVE]);
        Self { tracer, caster, tallies, paths, hits, taken, met, landed, leaving, batch: Batch::new(), arrivals }
    }

    /// Starts a path through a place in the pixel that the beam is aimed at.
    #[inline(always)]
    fn start(&mut self, place: [f64; 2], key: Key, pixel: usize, run: usize) {
        let (tracer, tally) = (self.tracer, &mut self.tallies[pixel]);
        let (ray, slot) = (tracer.eye.ray(place), self.taken.trailing_ones() as usize);
        self.hits[slot] = self.caster.nearest_in_beam(&ray);
        let Some(hit) = &self.hits[slot] else {
            tally.sums.backdrop += tracer.floor(&ray, place);
            return;
        };
        tally.sums.cover += 1.0;
        tally.runs[run][1] += 1.0;
        if tracer.stage.renderer.options.depth_cue {
            tally.sums.nearness += tracer.eye.nearness(ray.origin + ray.direction * hit.distance);
        }
        self.paths[slot] = Path {
            ray,
            weight: WHITE,
            how: Scattering::SHARP,
            key,
            gone: 0.0,
            floor: if tracer.stage.translucent { tracer.floor(&ray, place) } else { 1.0 },
            pixel: pixel as u16,
            run: run as u16,
            bounces: 0,
            layers: 0,
            sees_through: true,
            scattered: false,
            guided: false,
        };
        self.met.push(slot);
        self.taken |= 1 << slot;
        // Paths that live on stay for the next wave, which keeps the lanes full.
        while self.met.len() >= WAVE {
            self.advance();
        }
    }

    fn finish(&mut self) {
        while !self.met.is_empty() {
            self.advance();
        }
    }

    #[inline(never)]
    fn advance(&mut self) {
        let level = self.tracer.stage.renderer.level;
        dispatch!(level, _ => self.meet());
        dispatch!(level, _ => self.scatter());
        dispatch!(level, _ => self.cast());
    }

    /// Finds the surfaces that the paths have met, and what each does with its path.
    #[inline(always)]
    fn meet(&mut self) {
        let PathTracer { stage, eye, sources, depth, blur, whitest, .. } = self.tracer;
        for met in self.met.chunks(LANES) {
            let keys = from_fn(|lane| met.get(lane).map_or(Key::default(), |&slot| self.paths[slot].key));
            for (&slot, pairs) in met.iter().zip(&draw::<3>(stage.renderer.level, keys)) {
                let (path, Some(hit)) = (&mut self.paths[slot], &self.hits[slot]) else { continue };
                let tally = &mut self.tallies[usize::from(path.pixel)];
                (path.gone, path.key) = (path.gone + hit.distance, path.key.next());
                push_with(
                    &mut self.landed,
                    #[inline(always)]
                    || (slot, Surface::met(stage, &path.ray, hit, eye.width(path.gone) * blur), *pairs),
                );
                let surface = &self.landed[self.landed.len() - 1].1;
                if surface.look.emission != [0.0; 3] {
                    let light = sources.glow(hit, surface, path.how);
                    if path.bounces == 0 {
                        tally.sums.glow += light.inf(&Float3::repeat(*whitest));
                    } else {
                        tally.add(path, light, self.tracer.limit(path));
                    }
                }
                let sharp = surface.sharp(&path.ray, hit, pairs[2][0], pairs[1]);
                // What a clean mirror shows guides the denoiser. Of glass, the samples go too many ways for that.
                if !path.guided && (sharp.is_none() || surface.look.refracts) {
                    let albedo =
                        if surface.look.refracts { WHITE } else { path.weight.component_mul(&surface.color()) };
                    tally.guide(albedo, surface.normal, surface.point);
                    path.guided = true;
                }
                match sharp {
                    None if path.bounces <= *depth => continue,
                    Some((Sharp::Passed, ray, _)) if usize::from(path.layers) < MAX_LAYERS => {
                        (path.ray, path.how.gone, path.layers) = (ray, path.how.gone + hit.distance, path.layers + 1);
                        self.leaving.push(slot);
                    }
                    Some((kind @ (Sharp::Mirrored | Sharp::Refracted), ray, tint)) if path.bounces <= *depth => {
                        path.sees_through &= matches!(kind, Sharp::Refracted) && sources.sky.panorama.is_none();
                        path.bounce(ray, path.weight.component_mul(&tint), Scattering::SHARP);
                        self.leaving.push(slot);
                    }
                    _ => {}
                }
                self.landed.pop();
            }
        }
        self.met.clear();
    }

    /// Samples a light for each path on a rough surface, and draws its way on.
    #[inline(always)]
    fn scatter(&mut self) {
        let PathTracer { stage, sources, brightest, .. } = self.tracer;
        let persistence = PERSISTENCE[usize::from(stage.studio)];
        for landed in self.landed.chunks(BATCH) {
            self.arrivals.clear();
            for eight in landed.chunks(LANES) {
                let own = |lane: usize| &eight[lane.min(eight.len() - 1)];
                let (points, pairs) = (from_fn(|lane| own(lane).1.point), from_fn(|lane| own(lane).2[0]));
                self.arrivals.extend(sources.sample::<LANES>(points, pairs));
            }
            for (at, ((slot, surface, pairs), arrival)) in landed.iter().zip(&self.arrivals).enumerate() {
                let light = arrival.as_ref().map_or(surface.normal, |arrival| arrival.direction);
                self.batch.put(at, surface, -self.paths[*slot].ray.direction, light, pairs[1]);
            }
            self.batch.solve(stage.renderer.level, landed.len());
            for (at, ((slot, surface, pairs), arrival)) in landed.iter().zip(&self.arrivals).enumerate() {
                let (path, [lit, (direction, share, density)]) = (&mut self.paths[*slot], self.batch.lobes(at));
                if let Some(arrival) = arrival {
                    let light = arrival.reflected(stage, &mut self.caster, surface, lit.1, lit.2);
                    let limit = if path.scattered { *brightest } else { UNLIMITED };
                    self.tallies[usize::from(path.pixel)].add(path, light, limit);
                }
                let weight = path.weight.component_mul(&share) * density.max(1e-20).recip();
                let most = if path.bounces < LONG { 1.0 } else { 0.9 };
                let chance = (largest(weight) * if path.bounces == 0 { 1e3 } else { persistence }).min(most);
                if pairs[2][1] < chance {
                    path.bounce(
                        surface.bounce(direction),
                        weight * chance.recip(),
                        Scattering { density, from: surface.point, gone: 0.0 },
                    );
                    (path.sees_through, path.scattered) = (false, true);
                    self.leaving.push(*slot);
                }
            }
        }
        self.landed.clear();
    }

    /// Casts the rays of the paths that go on, and adds the light of those that leave the scene.
    #[inline(always)]
    fn cast(&mut self) {
        let (sources, mut escaping) = (&self.tracer.sources, Vec::with_capacity(self.leaving.len()));
        self.taken = 0;
        for &slot in &self.leaving {
            let (path, hit) = (&self.paths[slot], &mut self.hits[slot]);
            let (ray, tally) = (&path.ray, &mut self.tallies[usize::from(path.pixel)]);
            *hit = self.caster.nearest(ray);
            if !path.sees_through && sources.has_areas {
                let light = sources.passed(ray, hit.map_or(f32::MAX, |hit| hit.distance), path.how);
                tally.add(path, light, self.tracer.limit(path));
            }
            if hit.is_some() {
                self.met.push(slot);
                self.taken |= 1 << slot;
                continue;
            }
            if !path.guided {
                tally.guide(WHITE, -ray.direction, ray.origin);
            }
            if path.sees_through {
                let behind =
                    path.weight * if path.bounces == 0 { path.floor } else { sources.shade(ray.origin, ray.direction) };
                tally.sums.behind += behind;
                tally.runs[usize::from(path.run)][0] += behind.sum();
            } else {
                escaping.push(path);
            }
        }
        for eight in escaping.chunks(LANES) {
            let own = |lane: usize| eight[lane.min(eight.len() - 1)];
            let lights = sources.escaped::<LANES>(from_fn(|lane| (&own(lane).ray, own(lane).how)));
            for (path, light) in eight.iter().zip(lights) {
                self.tallies[usize::from(path.pixel)].add(path, light, self.tracer.limit(path));
            }
        }
        self.leaving.clear();
    }
}
