//! The ray tracer (Whitted, 1980). Rays follow mirrors and glass, and each surface that they meet is coloured by the
//! rasteriser's own shader, with rays for shadows, or by a solution of radiosity.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8, u32x8};

use super::eye::Eye;
use super::sampler::{Key, Pair};
use super::scatter::{reflected, refracted};
use super::sky::Sky;
use super::surface::{Surface, WHITE, transmittance};
use crate::geom::Vec2;
use crate::render::engine::Engine;
use crate::render::lanes::{LANES, Triple, load};
use crate::render::layout::Viewport;
use crate::render::lighting::{AREA_STEPS, Lamp, narrow};
use crate::render::options::Shading;
use crate::render::radiosity::Solution;
use crate::render::raster::{MAX_LAYERS, SAMPLE_X, SAMPLE_Y};
use crate::render::rays::{Caster, Float3, Ray, largest};
use crate::render::shader::{Shader, gather};
use crate::render::stage::floor_height;

/// A ray that counts for less than this is not followed. The weights at one depth add up to 1 at most, so glass within
/// glass cannot double the rays without end.
const FAINTEST: f32 = 1.0 / 1024.0;

pub struct RayTracer<'a> {
    eye: Eye,
    sky: Sky,
    solution: Option<&'a Solution>,
    /// The corners of what the floor's shadow fades out in.
    frame: Option<[Vec2; 2]>,
    /// The height of the ground in space.
    ground: Option<f32>,
    samples: u32,
}

/// A ray that is still to be followed.
#[derive(Clone, Copy)]
struct Branch {
    ray: Ray,
    weight: Float3,
    bounces: u32,
    layers: usize,
    /// How far it has come from the eye.
    gone: f32,
    /// Whether it was reflected off the outside of anything, so that it sees the surroundings and not the background.
    mirrored: bool,
    /// The nearness of the surface that the eye sees.
    nearness: f32,
}

/// Points that wait to be coloured together, in view space.
#[derive(Default)]
struct Batch {
    count: usize,
    pixel: [usize; LANES],
    weight: [Float3; LANES],
    look: [u32; LANES],
    /// The column and row of the sample, and the nearness.
    place: [[f32; LANES]; 3],
    position: [[f32; LANES]; 3],
    normal: [[f32; LANES]; 3],
    mirrored: [[f32; LANES]; 3],
    /// Multiplies the look's colour. With radiosity, the light instead.
    tint: [[f32; LANES]; 3],
    /// The share of the look's own colour, of its highlights, and of ambient occlusion.
    shares: [[f32; LANES]; 3],
    /// For each place of each lamp, the share of its light that arrives.
    unshadowed: Vec<[f32; LANES]>,
}

/// One thread's work on a run of pixels.
struct Run<'a> {
    tracer: &'a RayTracer<'a>,
    shader: &'a Shader<'a>,
    caster: Caster<'a>,
    branches: Vec<Branch>,
    batch: Batch,
    /// For each pixel, its light and the share of the background that it shows.
    sums: Vec<[Float3; 2]>,
    /// Of the sample in hand: its pixel, its place in the picture, and where it looks at area lights.
    sample: (usize, [f64; 2], Pair),
}

impl<'a> RayTracer<'a> {
    pub fn new(shader: &Shader<'a>, viewport: &Viewport) -> Self {
        let (stage, options) = (shader.stage, &shader.stage.renderer.options);
        let world = &stage.scenery().world;
        let ground = world.to_space.point(stage.hull.bounds.centre().xy().push(floor_height(&stage.hull.bounds))).z;
        Self {
            eye: Eye::new(&shader.camera, world),
            sky: Sky::new(stage, &shader.lighting, &shader.camera),
            solution: stage.solution.get(),
            frame: (!options.ground).then(|| viewport.corners()),
            ground: options.ground.then_some(ground as f32),
            samples: options.samples.filter(|_| options.engine() != Engine::Radiosity).unwrap_or(SAMPLE_X.len() as u32),
        }
    }

    /// Draws some columns of a row into `out`.
    pub fn draw(&self, shader: &Shader, row: usize, columns: Range<usize>, out: &mut [u32]) {
        let (stage, renderer) = (shader.stage, shader.stage.renderer);
        let places = shader.lighting.lamps.iter().map(|lamp| lamp.places.len()).sum();
        let mut run = Run {
            tracer: self,
            shader,
            caster: Caster::new(&stage.scenery().world),
            branches: Vec::new(),
            batch: Batch { unshadowed: vec![[1.0; LANES]; places], ..Batch::default() },
            sums: vec![[Float3::zeros(); 2]; columns.len()],
            sample: Default::default(),
        };
        let is_fixed = self.samples as usize == SAMPLE_X.len();
        let has_area = shader.lighting.lamps.iter().any(|lamp| lamp.sides.is_some());
        for (pixel, column) in columns.enumerate() {
            let mut trace = |[x, y]: Pair, spot: Pair| {
                run.sample = (pixel, [column as f64 + f64::from(x), row as f64 + f64::from(y)], spot);
                run.trace(self.eye.ray(run.sample.1));
            };
            let fixed = |sample: usize| [SAMPLE_X[sample], SAMPLE_Y[sample]];
            if is_fixed && !has_area {
                (0..SAMPLE_X.len()).for_each(|sample| trace(fixed(sample), [0.5; 2]));
                continue;
            }
            let key = Key::new([column, row], self.samples, renderer.options.seed());
            for (sample, (_, [start, spot])) in key.samples(self.samples, renderer.level).enumerate() {
                trace(
                    if is_fixed {
                        fixed(sample)
                    } else if self.samples == 1 {
                        [0.5; 2]
                    } else {
                        start
                    },
                    spot,
                );
            }
        }
        run.flush();
        let each = (self.samples as f32).recip();
        for (sums, out) in run.sums.chunks(LANES).zip(out.chunks_mut(LANES)) {
            let (mut planes, mut encoded) = ([[0.0; LANES]; 4], [0; LANES]);
            for (lane, [light, behind]) in sums.iter().enumerate() {
                let color = shader.encoding.over((light * each).into(), (behind * each).into());
                (0..4).for_each(|channel| planes[channel][lane] = color[channel]);
            }
            dispatch!(renderer.level, simd => shader.encoding.encode(simd, &planes, 0, &mut encoded));
            out.copy_from_slice(&encoded[..out.len()]);
        }
    }
}

impl Run<'_> {
    fn trace(&mut self, ray: Ray) {
        let mut next =
            Some(Branch { ray, weight: WHITE, bounces: 0, layers: 0, gone: 0.0, mirrored: false, nearness: 1.0 });
        while let Some(branch) = next {
            self.follow(branch);
            next = self.branches.pop();
        }
    }

    fn follow(&mut self, mut branch: Branch) {
        let (stage, eye, ray) = (self.shader.stage, &self.tracer.eye, branch.ray);
        let Some(hit) = self.caster.nearest(&ray) else { return self.escape(&branch) };
        branch.gone += hit.distance;
        let surface = Surface::met(stage, &ray, &hit, eye.width(branch.gone));
        if branch.bounces == 0 {
            branch.nearness = eye.nearness(surface.point);
        }
        let (look, may_bounce) = (surface.look, branch.bounces < stage.renderer.options.depth());
        // Where a ray may not bounce, mirrors and glass are drawn as the rasteriser would draw plain surfaces.
        let (mirror, refracts) = if may_bounce { (look.mirror, look.refracts) } else { (0.0, false) };
        let (own, through) = ((1.0 - mirror) * surface.opacity, (1.0 - mirror) * (1.0 - surface.opacity));
        let mut add = |next: Branch, tint: Float3| {
            let weight = branch.weight.component_mul(&tint);
            self.branches.extend((largest(weight) > FAINTEST).then_some(Branch { weight, ..next }));
        };
        let (bounced, mut back) = (Branch { bounces: branch.bounces + 1, ..branch }, surface.mirror_tint() * mirror);
        let normal = surface.normal_towards(-ray.direction);
        if refracts {
            let (share, bent) = refracted(ray.direction, normal, surface.index_ratio());
            back += WHITE * (through * share);
            add(Branch { ray: surface.pierce(bent), ..bounced }, surface.glass_tint() * (through * (1.0 - share)));
        } else if through > 0.0 && branch.layers < MAX_LAYERS {
            add(Branch { ray: surface.pass(&ray, &hit), layers: branch.layers + 1, ..branch }, WHITE * through);
        }
        if mirror > 0.0 || refracts {
            let mirrored = branch.mirrored || surface.front || mirror > 0.0;
            add(Branch { ray: surface.bounce(reflected(ray.direction, normal)), mirrored, ..bounced }, back);
        }
        // Mirrors and glass keep their highlights, which stand for the lights themselves.
        let shine = if refracts { 1.0 } else { own + mirror };
        if shine <= 0.0 {
            return;
        }
        let (lane, to_view) = (self.batch.count, &self.shader.camera.rotation);
        let tint = match self.tracer.solution {
            Some(solution) => surface.color().component_mul(&solution.light(&hit, &surface)),
            None => surface.tint,
        };
        let sign = if !surface.front && self.shader.shading == Shading::Normals { -1.0 } else { 1.0 };
        let (normal, batch) = (surface.normal * sign, &mut self.batch);
        for (planes, values) in [
            (&mut batch.place, [self.sample.1[0] as f32, self.sample.1[1] as f32, branch.nearness]),
            (&mut batch.position, narrow(eye.to_view.point(surface.point.cast()))),
            (&mut batch.normal, narrow(to_view * normal.cast())),
            (&mut batch.mirrored, narrow(to_view * reflected(ray.direction, normal).cast())),
            (&mut batch.tint, tint.into()),
            (&mut batch.shares, [own / shine, shine, f32::from(branch.bounces == 0)]),
        ] {
            (0..3).for_each(|axis| planes[axis][lane] = values[axis]);
        }
        (batch.pixel[lane], batch.weight[lane], batch.look[lane]) = (self.sample.0, branch.weight, surface.number);
        if self.tracer.solution.is_none() && matches!(self.shader.shading, Shading::Phong | Shading::Flat) {
            let mut slot = 0;
            for lamp in &self.shader.lighting.lamps {
                for index in (0..lamp.places.len()).filter(|_| lamp.casts) {
                    let left = self.unshadowed(lamp, index, surface.point, normal, |towards| surface.bounce(towards));
                    self.batch.unshadowed[slot + index][lane] = left;
                }
                slot += lamp.places.len();
            }
        }
        self.batch.count += 1;
        if self.batch.count == LANES {
            self.flush();
        }
    }

    /// The share of the light from one place of a lamp that reaches a point. `leave` makes the ray towards it.
    fn unshadowed(
        &mut self,
        lamp: &Lamp,
        index: usize,
        point: Float3,
        normal: Float3,
        leave: impl Fn(Float3) -> Ray,
    ) -> f32 {
        let (to_space, mut place) = (&self.tracer.eye.to_space, Float3::from(lamp.places[index]));
        if let Some([across, up]) = lamp.sides.map(|sides| sides.map(Float3::from)) {
            // Each place stands for a cell of the area, and each sample looks at another spot in it.
            place += (across * (self.sample.2[0] - 0.5) + up * (self.sample.2[1] - 0.5)) / AREA_STEPS as f32;
        }
        let offset = match lamp.attenuation {
            Some(_) => to_space.point(place.cast()) - point.cast(),
            None => to_space.linear * place.cast(),
        };
        let distance = offset.dot(&offset).sqrt();
        let mut ray = leave((offset * distance.recip()).cast());
        if lamp.attenuation.is_some() {
            ray.far = distance as f32 * (1.0 - 1e-5) - (ray.origin - point).dot(&ray.direction) - ray.tie;
        }
        if normal.dot(&ray.direction) > 0.0 {
            transmittance(self.shader.stage, &mut self.caster, ray, true).mean()
        } else {
            1.0
        }
    }

    /// Adds what a ray sees beyond the model.
    fn escape(&mut self, branch: &Branch) {
        let (shader, sky) = (self.shader, &self.tracer.sky);
        let weight = branch.weight * self.floor_light(branch);
        let sums = &mut self.sums[self.sample.0];
        if !branch.mirrored && (branch.bounces == 0 || sky.panorama.is_none()) {
            sums[1] += weight;
            return;
        }
        // A background that was asked for is what a mirror shows, unless there is an image of the surroundings.
        let background = shader.stage.renderer.options.background.and_then(|background| background.0);
        let light = match sky.mirrored(branch.ray.direction).filter(|_| background.is_none() || sky.panorama.is_some())
        {
            Some(light) => dispatch!(shader.stage.renderer.level, simd => {
                shader.develop(Triple::splat(simd, light.into()), f32x8::splat(simd, branch.nearness)).first()
            }),
            None => shader.encoding.haze(),
        };
        sums[0] += weight.component_mul(&Float3::from(light));
    }

    /// The share of the background that the shadow on the ground leaves, where a ray meets it.
    fn floor_light(&mut self, &Branch { ray, bounces, .. }: &Branch) -> f32 {
        let (RayTracer { eye, solution, frame, ground, .. }, shader) = (self.tracer, self.shader);
        match solution.map(|solution| &solution.sources) {
            Some(sources) if bounces > 0 => return sources.shade(ray.origin, ray.direction),
            Some(sources) => {
                return sources.floor.as_ref().map_or(1.0, |floor| floor.seen(eye, &ray, self.sample.1, *frame));
            }
            None => {}
        }
        let below = |height: f32| ray.origin + ray.direction * ((height - ray.origin.z) / ray.direction.z);
        let met = |height| {
            if bounces == 0 { eye.on_floor(&ray, height) } else { (ray.direction.z < -1e-6).then(|| below(height)) }
        };
        let Some(origin) = ground.and_then(met) else { return 1.0 };
        let (mut sum, mut count) = (0.0, 0.0);
        for lamp in shader.lighting.lamps.iter().filter(|lamp| lamp.casts) {
            let leave = |direction| Ray { origin, direction, far: f32::MAX, tie: ray.tie };
            let left: f32 =
                (0..lamp.places.len()).map(|index| self.unshadowed(lamp, index, origin, Float3::z(), leave)).sum();
            (sum, count) = (sum + left / lamp.places.len() as f32, count + 1.0);
        }
        let place = [self.sample.1[0] as f32, self.sample.1[1] as f32, eye.nearness(origin)];
        dispatch!(shader.stage.renderer.level, simd => {
            let open = if bounces == 0 { shader.open(Triple::splat(simd, place)) } else { f32x8::splat(simd, 1.0) };
            Shader::ground_light(f32x8::splat(simd, if count > 0.0 { sum / count } else { 1.0 }), open)[0]
        })
    }

    /// Colours the batch and adds it to its pixels.
    fn flush(&mut self) {
        let (batch, mut colors) = (&self.batch, [[0.0; LANES]; 3]);
        if batch.count == 0 {
            return;
        }
        dispatch!(self.shader.stage.renderer.level, simd => self.color(simd).store(&mut colors, 0));
        for (lane, &pixel) in batch.pixel[..batch.count].iter().enumerate() {
            let color = Float3::new(colors[0][lane], colors[1][lane], colors[2][lane]) * batch.shares[1][lane];
            self.sums[pixel][0] += batch.weight[lane].component_mul(&color);
        }
        self.batch.count = 0;
    }

    #[inline(always)]
    fn color<S: Simd>(&self, simd: S) -> Triple<S> {
        let (shader, batch) = (self.shader, &self.batch);
        let (looks, place) = (u32x8::simd_from(simd, batch.look), Triple::load(simd, &batch.place, 0));
        let tint = Triple::load(simd, &batch.tint, 0) * load(simd, &batch.shares[0], 0);
        if self.tracer.solution.is_some() {
            return shader.develop(shader.glowing(tint, looks), place.2);
        }
        let mut finish = gather(&shader.stage.looks, looks).0;
        (finish.diffuse, finish.ambient) = (finish.diffuse * tint, finish.ambient * tint);
        let (normal, mirrored) = (Triple::load(simd, &batch.normal, 0), Triple::load(simd, &batch.mirrored, 0));
        let position = Triple::load(simd, &batch.position, 0);
        let color = shader.lit(position, normal, mirrored, &finish, Some(&batch.unshadowed));
        let open = (shader.open(place) - 1.0) * load(simd, &batch.shares[2], 0) + 1.0;
        let color = shader.mirroring(color, mirrored, &finish, load(simd, &batch.shares[0], 0)) * open;
        shader.develop(shader.glowing(color, looks), place.2)
    }
}
