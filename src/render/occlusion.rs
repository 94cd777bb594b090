//! Ambient occlusion, from a coarse picture of depth.
//!
//! Each texel looks at pairs of neighbours on opposite sides. On a flat surface one rises as much as the other falls,
//! whatever its slant; what the two rise together is sky that is hidden.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8};

use super::lanes::{LANES, floor, load, saturate, store};
use super::layout::Viewport;
use super::raster::{DepthMap, Subject};
use super::stage::Stage;
use crate::parallel;
use crate::scene::Camera;

/// About how many texels the shorter side of the picture gets.
const TEXELS: f64 = 400.0;
/// How far a texel looks.
const RADIUS: usize = 20;
const PAIRS: usize = 40;
const STRENGTH: f32 = 1.5;

pub struct Occlusion {
    /// Both have a border of `RADIUS` all round.
    nearness: Vec<f32>,
    open: Vec<f32>,
    size: [usize; 2],
    /// From the picture's pixels to texels.
    scale: f32,
    origin: [f32; 2],
    /// The change in nearness over one texel's width of depth.
    step: f32,
}

impl Occlusion {
    pub fn new(stage: &Stage, viewer: &Camera, viewport: &Viewport) -> Self {
        let [start, end] = viewport.corners();
        let scale = (TEXELS / (end - start).min()).min(1.0);
        let origin = (-start * scale).add_scalar(RADIUS as f64);
        let camera = Camera { scale: viewer.scale * scale, centre: viewer.centre * scale + origin, ..*viewer };
        let inner = ((end - start) * scale).map(|side| (side.ceil() as usize).next_multiple_of(LANES));
        let size = [inner.x + 2 * RADIUS, inner.y + 2 * RADIUS];
        let depths = DepthMap::new(stage, &camera, size, Subject::Opaque);
        let nearness: Vec<f32> = depths.samples.iter().map(|samples| samples[0]).collect();
        let step = (camera.nearing() / camera.scale) as f32;

        // A sunflower's spiral over half a disc, denser in the middle.
        let pairs: [(usize, f32); PAIRS] = std::array::from_fn(|index| {
            let (sin, cos) = libm::sincosf((index as f32 * 0.618_034).fract() * std::f32::consts::PI);
            let radius = 1.5 + (RADIUS as f32 - 1.5) * index as f32 / PAIRS as f32;
            let (x, y) = ((cos * radius).round(), (sin * radius).round());
            ((y * size[0] as f32 + x).abs() as usize, (x * x + y * y).sqrt())
        });
        let rows = parallel::map_range(size[1], (size[0] * size[1]) as f64 * 0.01, |row| {
            let mut open = vec![1.0; size[0]];
            for column in
                (RADIUS..RADIUS + inner.x).step_by(LANES).filter(|_| (RADIUS..RADIUS + inner.y).contains(&row))
            {
                let at = row * size[0] + column;
                dispatch!(stage.renderer.level, simd => store(openness(simd, &nearness, at, &pairs, step), &mut open, column));
            }
            open
        });
        Self { nearness, open: rows.concat(), size, scale: scale as f32, origin: origin.map(|x| x as f32).into(), step }
    }

    /// From 0, shut in, to 1, at a pixel. Texels at another depth count for little.
    #[inline(always)]
    pub fn open(&self, x: f32, y: f32, nearness: f32) -> f32 {
        // The first sample of a texel lies at (⅜, ⅛).
        let (x, y) = (x * self.scale + self.origin[0] - 0.375, y * self.scale + self.origin[1] - 0.125);
        let (column, row) = (floor(x).clamp(0, self.size[0] as i32 - 2), floor(y).clamp(0, self.size[1] as i32 - 2));
        let (across, down) = (x - column as f32, y - row as f32);
        let (at, width) = (row as usize * self.size[0] + column as usize, self.size[0]);
        let shares = [(1.0 - across) * (1.0 - down), across * (1.0 - down), (1.0 - across) * down, across * down];
        let (mut sum, mut total) = (0.0, 0.0);
        for (index, share) in [at, at + 1, at + width, at + width + 1].into_iter().zip(shares) {
            let weight = (share + 1e-3) / (3.0 * self.step + (self.nearness[index] - nearness).abs());
            sum += weight * self.open[index];
            total += weight;
        }
        sum / total
    }
}

#[inline(always)]
fn openness<S: Simd>(simd: S, nearness: &[f32], at: usize, pairs: &[(usize, f32)], step: f32) -> f32x8<S> {
    let own = load(simd, nearness, at);
    let mut hidden = f32x8::splat(simd, 0.0);
    if own.simd_gt(0.0).any_true() {
        let per_texel = 1.0 / ((own + 1e-9) * step);
        for &(offset, distance) in pairs {
            let (a, b) = (load(simd, nearness, at + offset), load(simd, nearness, at - offset));
            let (a, b) = ((a - own) * per_texel, (b - own) * per_texel);
            let sines = a / (a * a + distance * distance).sqrt() + b / (b * b + distance * distance).sqrt();
            // What is far in front is another object, and shuts nothing in.
            hidden += saturate(sines - 0.12) * saturate(1.5 - a.max(b) * (0.5 / RADIUS as f32));
        }
    }
    saturate(1.0 - hidden * (STRENGTH / PAIRS as f32)).max(0.25)
}
