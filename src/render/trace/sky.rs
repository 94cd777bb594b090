//! The light that comes from all round: the studio, ambient light and images of surroundings.

use std::f32::consts::PI;
use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use image::Rgb32FImage;

use super::sampler::{Axes, Lottery, Pair, circle, on_sphere};
use super::surface::WHITE;
use crate::parallel;
use crate::render::lanes::{LANES, Triple, each};
use crate::render::lighting::Lighting;
use crate::render::rays::Float3;
use crate::render::shader::panorama_place;
use crate::render::stage::Stage;
use crate::scene::{Camera, Texture};

/// For the studio's key, fill and rim lights: the sine of the angle from the middle of each softbox to its edge, and
/// the share that it gets of the light's strength. The dome gives the rest.
const SOFTBOXES: [(f32, f32); 3] = [(0.36, 0.98), (0.55, 0.65), (0.5, 0.8)];
/// The light of the studio's dome from below, from the horizon and from above.
const DOME: [f32; 3] = [0.45, 0.16, 0.42];
/// The most cells along the table by which an image is sampled.
const MOST_CELLS: u32 = 512;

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
    /// For each row, that of its cells; and that of the rows.
    columns: Vec<Lottery>,
    rows: Lottery,
    /// About how bright its sampled parts make a white surface.
    pub strength: f32,
    level: Level,
}

impl Panorama {
    pub fn new(texture: &Texture, level: Level) -> Self {
        let image = texture.radiance();
        let (width, height) = image.dimensions();
        let cells = [width.clamp(16, MOST_CELLS), height.clamp(8, MOST_CELLS / 2)].map(|count| count as usize);
        // Texels are blended, so each lights the cells beside its own too.
        let texels = |cell: usize, axis: usize| {
            let count = [width, height][axis] as usize;
            (cell * count / cells[axis]) as u32..((cell + 1) * count).div_ceil(cells[axis]) as u32 + 2
        };
        let wrapped = |cell: usize| texels(cell, 0).map(|x| ((x + width - 1) % width) as usize).collect();
        let (spans, all): (Vec<Vec<usize>>, _) = ((0..cells[0]).map(wrapped).collect(), image.as_chunks::<3>().0);
        let brightness = |row: usize| {
            let lines: Vec<_> =
                texels(row, 1).map(|y| &all[(y.clamp(1, height) - 1) as usize * width as usize..]).collect();
            let mean = |span: &Vec<usize>| {
                let along = |sum, line: &&[[f32; 3]]| span.iter().fold(sum, |sum, &x| sum + Float3::from(line[x]));
                lines.iter().fold(Float3::zeros(), along).sum() / (3 * span.len() * lines.len()) as f32
            };
            spans.iter().map(mean).collect::<Vec<f32>>()
        };
        let values = parallel::map_range(cells[1], all.len() as f64 * 0.005, brightness).concat();
        let share = |row: usize| circle((row as f32 + 0.5) / cells[1] as f32 / 2.0)[1] * PI / 2.0 / values.len() as f32;
        let rows = || values.chunks(cells[0]).enumerate();
        let mean: f32 = rows().map(|(row, values)| values.iter().sum::<f32>() * share(row)).sum();
        // Scattered rays find what is even, so only the excess is sampled (Karlík and others, 2019).
        let excess = |row: usize, value: f32| (value - 1.02 * mean).max(0.0) * share(row);
        let columns: Vec<Lottery> =
            rows().map(|(row, values)| Lottery::new(values.iter().map(|&value| excess(row, value)))).collect();
        let rows = Lottery::new(columns.iter().map(Lottery::total));
        let strength = 2.0 * rows.total();
        Self { image, cells, columns, rows, strength, level }
    }

    /// For up to eight directions, the light from there and the density of sampling it.
    #[inline]
    pub fn look_up<const N: usize>(&self, directions: [Float3; N]) -> [(Float3, f32); N] {
        let mut planes = [[0.0; LANES]; 3];
        (0..N).for_each(|lane| (0..3).for_each(|axis| planes[axis][lane] = directions[lane][axis]));
        let [across, up, radii] = dispatch!(self.level, simd => {
            let ray = Triple::load(simd, &planes, 0);
            let [u, v] = panorama_place(ray);
            [*u, *v, *(ray.0 * ray.0 + ray.1 * ray.1).sqrt()]
        });
        each(
            #[inline(always)]
            |lane| {
                let place = [across[lane], 1.0 - up[lane]];
                let cell =
                    |axis: usize| ((place[axis] * self.cells[axis] as f32) as u32 as usize).min(self.cells[axis] - 1);
                (self.radiance(place), self.density([cell(0), cell(1)], radii[lane]))
            },
        )
    }

    /// Directions towards its bright parts, of which there must be some, each with its light and density.
    #[inline]
    pub fn sample<const N: usize>(&self, pairs: [Pair; N]) -> [(Float3, Float3, f32); N] {
        // Each step is taken for all, so that one fills the others' waiting.
        let rows: [_; N] = each(|lane| self.rows.pick(pairs[lane][1]));
        let columns: [_; N] = each(|lane| self.columns[rows[lane].0].pick(pairs[lane][0]));
        let place =
            |(cell, within): (usize, f32), axis: usize| (cell as u32 as f32 + within) / self.cells[axis] as u32 as f32;
        let [across, down]: [[f32; N]; 2] = [each(|lane| place(columns[lane], 0)), each(|lane| place(rows[lane], 1))];
        let mut planes = [[0.0; N]; 4];
        dispatch!(self.level, _ => for lane in 0..N {
            let ([cos, sin], [height, radius]) = (circle(across[lane]), circle(down[lane] / 2.0));
            (planes[0][lane], planes[1][lane], planes[2][lane], planes[3][lane]) = (-sin * radius, -cos * radius, height, radius);
        });
        each(
            #[inline(always)]
            |lane| {
                let direction = Float3::new(planes[0][lane], planes[1][lane], planes[2][lane]);
                let density = self.density([columns[lane].0, rows[lane].0], planes[3][lane]);
                (direction, self.radiance([across[lane], down[lane]]), density)
            },
        )
    }

    /// At shares of its width and height, from the top left.
    #[inline(always)]
    fn radiance(&self, [x, y]: [f32; 2]) -> Float3 {
        let ((width, height), texels) = (self.image.dimensions(), self.image.as_chunks::<3>().0);
        let (across, down) = (x * width as f32 + 0.5, (y * height as f32 - 0.5).max(0.0));
        let (right, top) = ((across as u32).min(width), (down as u32).min(height - 1));
        let columns = if right == 0 || right == width { [width - 1, 0] } else { [right - 1, right] };
        let mix = |a: Float3, b: Float3, share: f32| a + (b - a) * share;
        let row = |y: u32| {
            let texel = |x: u32| Float3::from(texels[(y * width + x) as usize]);
            mix(texel(columns[0]), texel(columns[1]), across - right as f32)
        };
        mix(row(top), row((top + 1).min(height - 1)), down - top as f32)
    }

    /// Of samples in a cell, at a distance from the upright axis.
    #[inline(always)]
    fn density(&self, [column, row]: [usize; 2], radius: f32) -> f32 {
        self.columns[row].weight(column) * (self.cells[0] * self.cells[1]) as u32 as f32
            / (PI * PI * self.strength * radius + 1e-30)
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
        self.panorama.as_ref().map(|panorama| panorama.look_up([direction])[0].0).or_else(studio)
    }
}
