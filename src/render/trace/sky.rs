//! The light that comes from all round: the studio, ambient light and images of surroundings.

use std::f32::consts::PI;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use image::Rgb32FImage;

use super::sampler::{Axes, Pair, circle, on_sphere, pick, running_sums};
use super::surface::WHITE;
use crate::render::lanes::Triple;
use crate::render::lighting::Lighting;
use crate::render::rays::Float3;
use crate::render::shader::panorama_place;
use crate::render::stage::Stage;
use crate::scene::{Camera, Texture};

/// For the studio's key, fill and rim lights: the sine of the angle from the middle of each softbox to its edge, and
/// the share that it gets of the light's strength. The dome gives the rest.
const SOFTBOXES: [(f32, f32); 3] = [(0.36, 0.8), (0.55, 0.8), (0.5, 0.8)];
/// The light of the studio's dome from below, from the horizon and from above.
const DOME: [f32; 3] = [0.42, 0.14, 0.36];
/// The most cells along the table by which an image is sampled.
const MOST_CELLS: u32 = 1024;

/// A round light far away, which fades towards its edge.
#[derive(Clone, Copy)]
pub struct Softbox {
    axis: Float3,
    /// One less the cosine at its edge.
    depth: f32,
    /// In its middle.
    radiance: Float3,
}

impl Softbox {
    #[inline]
    pub fn radiance(&self, direction: Float3) -> Float3 {
        let out = (1.0 - self.axis.dot(&direction)) * self.depth.recip();
        self.radiance * (2.0 - 2.0 * out).clamp(0.0, 1.0)
    }

    #[inline]
    pub fn sample(&self, [x, y]: Pair) -> Float3 {
        Axes::round(self.axis).global(on_sphere(1.0 - x * self.depth, y))
    }

    /// Of its samples.
    #[inline]
    pub fn density(&self) -> f32 {
        0.5 / (PI * self.depth)
    }
}

/// An equirectangular image of light, with a table for sampling its bright parts.
pub struct Panorama {
    image: Arc<Rgb32FImage>,
    cells: [usize; 2],
    /// The running sums of the cells' weights along each row, and of the rows.
    columns: Vec<f32>,
    rows: Vec<f32>,
    /// About how bright its sampled parts make a white surface.
    pub strength: f32,
    level: Level,
}

impl Panorama {
    pub fn new(texture: &Texture, level: Level) -> Self {
        let image = texture.radiance();
        let (width, height) = image.dimensions();
        let cells = [width.clamp(16, MOST_CELLS), height.clamp(8, MOST_CELLS / 2)].map(|count| count as usize);
        let texels = |cell: usize, axis: usize| {
            let count = [width, height][axis] as usize;
            (cell * count / cells[axis]) as u32..((cell + 1) * count).div_ceil(cells[axis]) as u32
        };
        let brightness = |index: usize| {
            let (columns, rows) = (texels(index % cells[0], 0), texels(index / cells[0], 1));
            let count = (3 * columns.len() * rows.len()) as f32;
            rows.flat_map(|y| columns.clone().map(move |x| (x, y))).flat_map(|at| image[at].0).sum::<f32>() / count
        };
        let values: Vec<f32> = (0..cells[0] * cells[1]).map(brightness).collect();
        let share = |row: usize| circle((row as f32 + 0.5) / cells[1] as f32 / 2.0)[1] * PI / 2.0 / values.len() as f32;
        let rows = || values.chunks(cells[0]).enumerate();
        let mean: f32 = rows().map(|(row, values)| values.iter().sum::<f32>() * share(row)).sum();
        // Scattered rays find what is even, so only the excess is sampled (Karlík and others, 2019).
        let excess = |row: usize, value: f32| (value - 1.02 * mean).max(0.0) * share(row);
        let columns: Vec<f32> =
            rows().flat_map(|(row, values)| running_sums(values.iter().map(|&value| excess(row, value)))).collect();
        let rows = running_sums(columns.chunks(cells[0]).map(|row| row[cells[0] - 1]));
        let strength = 2.0 * rows[cells[1] - 1];
        Self { image, cells, columns, rows, strength, level }
    }

    /// The light from a direction, and the density of sampling it.
    pub fn look_up(&self, direction: Float3) -> (Float3, f32) {
        let [x, y] = dispatch!(self.level, simd => {
            let [u, v] = panorama_place(Triple::splat(simd, direction.into()));
            [u[0], 1.0 - v[0]]
        });
        let (width, height) = self.image.dimensions();
        let (across, down) = (x * width as f32 + 0.5, (y * height as f32 - 0.5).max(0.0));
        let (right, top) = (across as u32, (down as u32).min(height - 1));
        let row = |y: u32| {
            let texel = |x: u32| Float3::from(self.image[(x % width, y)].0);
            texel(right + width - 1).lerp(&texel(right), across - right as f32)
        };
        let radiance = row(top).lerp(&row((top + 1).min(height - 1)), down - top as f32);

        let [column, row] =
            [(x, 0), (y, 1)].map(|(at, axis)| ((at * self.cells[axis] as f32) as usize).min(self.cells[axis] - 1));
        let sums = &self.columns[row * self.cells[0]..];
        let weight = sums[column] - if column > 0 { sums[column - 1] } else { 0.0 };
        let band = (direction.x * direction.x + direction.y * direction.y).sqrt().max(1e-6);
        (radiance, weight * self.columns.len() as f32 / (self.strength.max(1e-20) * PI * PI * band))
    }

    /// A direction towards its bright parts, of which there must be some.
    pub fn sample(&self, [x, y]: Pair) -> Float3 {
        let (row, down) = pick(&self.rows, y);
        let (column, across) = pick(&self.columns[row * self.cells[0]..][..self.cells[0]], x);
        let [height, radius] = circle((row as f32 + down) / self.cells[1] as f32 / 2.0);
        let [cos, sin] = circle((column as f32 + across) / self.cells[0] as f32);
        Float3::new(-sin * radius, -cos * radius, height)
    }
}

/// All that a ray sees when it leaves the scene.
pub struct Sky {
    ambient: Float3,
    /// The studio's key, fill and rim lights.
    pub studio: Option<[Softbox; 3]>,
    pub panorama: Option<Arc<Panorama>>,
}

impl Sky {
    pub fn new(stage: &Stage, lighting: &Lighting, camera: &Camera) -> Self {
        let softbox = |index: usize| {
            let (lamp, (sine, share)) = (&lighting.lamps[index], SOFTBOXES[index]);
            let depth = 1.0 - (1.0 - sine * sine).sqrt();
            // With its faded edge, it lights a surface as three quarters of it would.
            let radiance = Float3::from(lamp.color) * (share / (0.75 * sine * sine));
            Softbox { axis: camera.rotation.transpose().cast() * Float3::from(lamp.places[0]), depth, radiance }
        };
        let own_lights = !stage.renderer.options.light.is_empty();
        Self {
            ambient: if own_lights { lighting.ambient.into() } else { Float3::zeros() },
            studio: stage.studio.then(|| [0, 1, 2].map(softbox)),
            panorama: stage.renderer.panorama(),
        }
    }

    /// The light from a direction that is too even to be worth sampling.
    #[inline]
    pub fn even(&self, direction: Float3) -> Float3 {
        let Some([_, fill, rim]) = &self.studio else { return self.ambient };
        let [below, horizon, above] = DOME;
        let dome = match direction.z {
            z if z < 0.0 => horizon + (below - horizon) * (-z * 8.0).min(1.0),
            z => horizon + (above - horizon) * z,
        };
        WHITE * dome + fill.radiance(direction) + rim.radiance(direction)
    }

    /// What a mirror shows: the image if there is one, and else the studio.
    pub fn mirrored(&self, direction: Float3) -> Option<Float3> {
        let studio = || self.studio.map(|[key, ..]| self.even(direction) + key.radiance(direction));
        self.panorama.as_ref().map(|panorama| panorama.look_up(direction).0).or_else(studio)
    }
}
