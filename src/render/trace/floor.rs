//! The soft shadow on the unseen floor under a model, as a map of the share of light that reaches each place.

use std::f32::consts::FRAC_1_PI;

use super::eye::Eye;
use super::sampler::{Key, cosine_weighted};
use super::sources::{Scattering, Sources};
use super::surface::transmittance;
use crate::geom::Vec2;
use crate::parallel;
use crate::render::rays::{Caster, Float3, Ray};
use crate::render::stage::{Stage, floor_height};
use crate::scene::Camera;

/// The width of a cell in pixels, in the studio and under lights that may cast sharp shadows.
const CELL: [f64; 2] = [7.0, 1.5];
/// The most cells along a side.
const MOST_CELLS: f64 = 1024.0;
const SAMPLES: u32 = 32;
/// How much of the background a full shadow takes away.
const DARKNESS: f32 = 0.8;
/// A shadow under this depth is thinned, so that no haze lies over the whole background.
const FAINT: f32 = 0.12;
/// The share of a picture's shorter side over which a shadow fades out at its edges.
const VIGNETTE: f64 = 0.12;

pub struct Floor {
    /// In space.
    pub height: f32,
    /// The middle of the first cell, and cells for each unit of space.
    corner: [f32; 2],
    density: f32,
    size: [usize; 2],
    light: Vec<f32>,
}

/// Rises smoothly from 0 to 1 between those two.
fn ease(x: f32) -> f32 {
    let x = x.clamp(0.0, 1.0);
    x * x * (3.0 - 2.0 * x)
}

impl Floor {
    pub fn new(stage: &Stage, sources: &Sources, camera: &Camera) -> Self {
        let (bounds, world, renderer) = (&stage.hull.bounds, &stage.scenery().world, stage.renderer);
        let (model, unit) = (bounds.max - bounds.min, world.to_space.linear[0]);
        // The studio's key light is high, but a given one may be low.
        let margin = model.z * if stage.studio { 0.8 } else { 3.0 } + 0.12 * bounds.diagonal();
        let span = model.xy().add_scalar(2.0 * margin);
        let cell = (CELL[usize::from(!stage.studio)] / camera.scale).clamp(span.max() / MOST_CELLS, span.max() / 64.0);
        let size: [usize; 2] = span.map(|side| (side / cell).ceil() as usize + 2).into();
        let corner: Float3 =
            world.to_space.point(bounds.min.xy().add_scalar(-margin).push(floor_height(bounds))).cast();
        let (step, fading) = ((cell * unit) as f32, (margin / cell) as f32 * if stage.studio { 0.9 } else { 0.3 });

        let rows = parallel::map_range(size[1], (size[0] * size[1]) as f64, |row| {
            let mut caster = Caster::new(world);
            let cell = |column: usize| {
                let key = Key::new([column, row], SAMPLES, renderer.options.seed());
                let middle = corner + Float3::new(column as f32, row as f32, 0.0) * step;
                light_on(stage, sources, &mut caster, key, middle, step)
            };
            (0..size[0]).map(cell).collect::<Vec<[f32; 2]>>()
        });
        let mut sums = rows.concat();
        for stride in [1, size[0]].repeat(if stage.studio { 3 } else { 1 }) {
            let near = |at: usize, by: isize| sums[at.saturating_add_signed(by * stride as isize).min(sums.len() - 1)];
            let blurred = |at| [0, 1].map(|sum| 0.5 * near(at, 0)[sum] + 0.25 * (near(at, -1)[sum] + near(at, 1)[sum]));
            sums = (0..sums.len()).map(blurred).collect();
        }
        // The shadow fades out before the map ends.
        let light = sums.iter().enumerate().map(|(at, &[lost, all])| {
            let inside = |cell: usize, count: usize| ease((cell.min(count - 1 - cell) as f32 - 1.0) / fading);
            let shadow = lost / (all + 1e-20);
            1.0 - DARKNESS
                * shadow
                * ease(shadow / FAINT)
                * inside(at % size[0], size[0])
                * inside(at / size[0], size[1])
        });
        Self { height: corner.z, corner: corner.xy().into(), density: step.recip(), size, light: light.collect() }
    }

    /// The share of the light that is left at a point of the floor.
    #[inline]
    pub fn light(&self, point: Float3) -> f32 {
        let (x, y) = ((point.x - self.corner[0]) * self.density, (point.y - self.corner[1]) * self.density);
        if !(x > 0.0 && y > 0.0 && x < (self.size[0] - 1) as f32 && y < (self.size[1] - 1) as f32) {
            return 1.0;
        }
        let (column, row) = (x as usize, y as usize);
        let mix = |a: f32, b: f32, share: f32| a + (b - a) * share;
        let along = |at: usize| mix(self.light[at], self.light[at + 1], x - column as f32);
        let at = row * self.size[0] + column;
        mix(along(at), along(at + self.size[0]), y - row as f32)
    }

    /// The same where a camera's ray meets it. With a `frame` the shadow fades out towards its edges, so that the
    /// picture has no seam on a page.
    #[inline]
    pub fn seen(&self, eye: &Eye, ray: &Ray, [column, row]: [f64; 2], frame: Option<[Vec2; 2]>) -> f32 {
        let light = eye.on_floor(ray, self.height).map_or(1.0, |point| self.light(point));
        let Some([start, end]) = frame.filter(|_| light < 1.0) else { return light };
        let inside = |at: f64, axis: usize| {
            ease((((at - start[axis]).min(end[axis] - at) - 1.0) / (VIGNETTE * (end - start).min())) as f32)
        };
        1.0 - (1.0 - light) * inside(column, 0) * inside(row, 1)
    }
}

/// The light that the model keeps from a cell, and all that would reach it.
fn light_on(stage: &Stage, sources: &Sources, caster: &mut Caster, key: Key, middle: Float3, step: f32) -> [f32; 2] {
    let (mut lost, mut all) = (0.0, 0.0);
    let mut add = |light: Float3, left: Float3| {
        (lost, all) = (lost + light.sum() * (1.0 - left.sum() / 3.0), all + light.sum());
    };
    for (_, [start, onwards, light_pair]) in key.samples(SAMPLES, stage.renderer.level) {
        let origin = middle + Float3::new(start[0] - 0.5, start[1] - 0.5, 0.0) * step;
        let ray = Ray { origin, direction: cosine_weighted(onwards), far: f32::MAX, tie: 1e-6 };
        let how = Scattering { density: ray.direction.z * FRAC_1_PI, from: origin, gone: 0.0 };
        let [light] = sources.escaped([(&ray, how)]);
        if light.sum() > 0.0 {
            add(light, transmittance(stage, caster, ray, true));
        }
        let [arrival] = sources.sample([origin], [light_pair]);
        if let Some(arrival) = arrival.filter(|arrival| arrival.direction.z > 0.0) {
            let (direction, cosine) = (arrival.direction, arrival.direction.z * FRAC_1_PI);
            // Only light from far away is also found by the scattered ray.
            let light = arrival.light(if arrival.is_distant() { cosine } else { 0.0 });
            add(light * cosine, arrival.reaches(stage, caster, Ray { direction, ..ray }, true));
        }
    }
    [lost, all]
}
