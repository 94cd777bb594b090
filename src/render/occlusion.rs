//! Ambient occlusion, from a coarse picture of depth.
//!
//! Each texel looks at pairs of neighbours on opposite sides. On a flat surface one rises as much as the other falls,
//! whatever its slant; what the two rise together is sky that is hidden.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8, i32x8};

use super::lanes::{LANES, Triple, load, saturate, store};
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

    /// From 0, shut in, to 1, at each column, row and nearness. Texels at another depth count for little.
    #[inline(always)]
    pub fn open<S: Simd>(&self, Triple(x, y, nearness): Triple<S>) -> f32x8<S> {
        let (simd, [width, height]) = (x.simd, self.size);
        // The first sample of a texel lies at (⅜, ⅛).
        let x = (x * self.scale + (self.origin[0] - 0.375)).max_precise(0.0).min((width - 2) as f32);
        let y = (y * self.scale + (self.origin[1] - 0.125)).max_precise(0.0).min((height - 2) as f32);
        let (across, down) = (x - x.floor(), y - y.floor());
        let places = y.to_int::<i32x8<S>>() * width as i32 + x.to_int::<i32x8<S>>();
        let shares = [(1.0 - across) * (1.0 - down), across * (1.0 - down), (1.0 - across) * down, across * down];
        let (mut sum, mut total) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 0.0));
        for (offset, share) in [0, 1, width, width + 1].into_iter().zip(shares) {
            let (mut depths, mut open) = (sum, sum);
            for lane in 0..LANES {
                let at = places[lane] as usize + offset;
                (depths[lane], open[lane]) = (self.nearness[at], self.open[at]);
            }
            let weight = (share + 1e-3) / ((depths - nearness).abs() + 3.0 * self.step);
            sum += weight * open;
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
