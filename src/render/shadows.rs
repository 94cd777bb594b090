//! Shadows, from pictures of depth taken from each light.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, i32x8};

use super::lanes::{LANES, Triple};
use super::raster::{DepthMap, Subject};
use super::stage::Stage;
use crate::geom::{Transform, Vec2, Vec3};
use crate::scene::{Camera, Projection, View};

/// Texels for each pixel of the picture. Each holds four samples.
const FINENESS: f64 = 0.5;
const MOST_TEXELS: f64 = 2048.0;
/// How far a point is lifted off its surface, in texels, so that the filter does not reach into that surface.
const LIFT: f32 = 1.7;
/// The empty border of a map, in texels, which is more than the filter reaches.
const BORDER: f64 = 4.0;

/// What one light can see.
pub struct Shadow(Vec<Map>);

struct Map {
    depths: DepthMap,
    /// From the picture's view space to the map's w · (column, row, nearness, 1).
    rows: [([f32; 3], f32); 4],
    /// In millimetres, where w is 1.
    texel: f32,
}

impl Shadow {
    pub fn distant(stage: &Stage, viewer: &Camera, from: Vec3, pixels: f64) -> Self {
        let bounds = &stage.hull.bounds;
        let camera =
            Camera::new(&View::from_direction(from), Projection::Orthographic, bounds.centre(), 1.0, bounds.diagonal());
        Self(vec![Map::fitted(stage, viewer, camera, pixels * FINENESS)])
    }

    /// A light that is `width` across gets a coarser map, whose filter then gives it a penumbra.
    pub fn local(stage: &Stage, viewer: &Camera, at: Vec3, width: f64, pixels: f64) -> Self {
        let (centre, radius) = (stage.hull.bounds.centre(), stage.hull.bounds.diagonal() / 2.0);
        let distance = (at - centre).norm();
        let texels = (pixels * FINENESS).min((24.0 * distance / width).max(64.0));
        if distance > 1.2 * radius {
            let camera =
                Camera::new(&View::from_direction(at - centre), Projection::Perspective, centre, distance, radius);
            return Self(vec![Map::fitted(stage, viewer, camera, texels)]);
        }
        // From among the parts, it takes the six sides of a cube.
        let side = |index: usize| {
            let back = Vec3::ith(index / 2, if index.is_multiple_of(2) { 1.0 } else { -1.0 });
            let camera = Camera::new(
                &View::from_direction(back),
                Projection::Perspective,
                at - back * radius,
                radius,
                4.0 * radius,
            );
            let half = (texels.min(MOST_TEXELS) * 0.4).ceil();
            let camera = Camera { scale: half / radius, centre: Vec2::repeat(half + BORDER), ..camera };
            Map::new(stage, viewer, &camera, camera.centre * 2.0)
        };
        Self((0..6).map(side).collect())
    }

    /// From 0, in full shadow, to 1.
    #[inline(always)]
    pub fn unshadowed<S: Simd>(&self, position: Triple<S>, normal: Triple<S>) -> f32x8<S> {
        let simd = normal.0.simd;
        simd.vectorize(
            #[inline(always)]
            || {
                let mut lit = [1.0; LANES];
                for map in &self.0 {
                    map.look_up(position, normal, &mut lit);
                }
                lit.simd_into(simd)
            },
        )
    }
}

impl Map {
    /// A map that just holds the model, with so many texels along its longer side.
    fn fitted(stage: &Stage, viewer: &Camera, mut camera: Camera, texels: f64) -> Self {
        let extent = stage.hull.extent(&camera, &Transform::IDENTITY);
        let size = (extent.max - extent.min).xy();
        camera.scale = texels.clamp(16.0, MOST_TEXELS) / size.max().max(1e-6 * camera.reach);
        camera.centre = Vec2::repeat(BORDER) - extent.min.xy() * camera.scale;
        Self::new(stage, viewer, &camera, (size * camera.scale).add_scalar(2.0 * BORDER))
    }

    fn new(stage: &Stage, viewer: &Camera, camera: &Camera, size: Vec2) -> Self {
        let depths = DepthMap::new(stage, camera, size.map(|side| side.ceil() as usize).into(), Subject::Casters);
        let matrix = camera
            .projecting(&Transform { linear: viewer.rotation.transpose(), translation: viewer.target })
            .cast::<f32>();
        let rows = [0, 1, 2, 3].map(|row| ([0, 1, 2].map(|column| matrix[(row, column)]), matrix[(row, 3)]));
        Self { depths, rows, texel: camera.scale.recip() as f32 }
    }

    /// Sets the lanes that fall within the map to the share of nearby samples that are no nearer the light.
    #[inline(always)]
    fn look_up<S: Simd>(&self, position: Triple<S>, normal: Triple<S>, lit: &mut [f32; LANES]) {
        let (simd, [columns, rows, nearing, w]) = (normal.0.simd, self.rows);
        let point = position + normal * ((position.along(w.0) + w.1) * (LIFT * self.texel));
        let w = point.along(w.0) + w.1;
        let (x, y) = ((point.along(columns.0) + columns.1) / w, (point.along(rows.0) + rows.1) / w);
        let nearness = ((point.along(nearing.0) + nearing.1) / w).max(1e-9) * 1.000_01;
        let [width, height] = self.depths.size;
        let within = w.simd_gt(0.0)
            & x.simd_ge(1.0)
            & y.simd_ge(1.0)
            & x.simd_lt(width as f32 - 2.0)
            & y.simd_lt(height as f32 - 1.0);
        let (columns, rows) = (x.to_int::<i32x8<S>>(), y.to_int::<i32x8<S>>());
        let mut lanes = within.to_bitmask();
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize % LANES;
            lanes &= lanes - 1;
            let (column, row) = (columns[lane], rows[lane]);
            // Three rows of three texels, and a fourth in each row that does not count.
            let (first, mut darker) = ((row as usize - 1) * width + column as usize - 1, [0; 3]);
            for (step, darker) in darker.iter_mut().enumerate() {
                let texels = f32x16::from_slice(simd, self.depths.samples[first + step * width..][..4].as_flattened());
                *darker = texels.simd_gt(nearness[lane]).to_bitmask() & 0xfff;
            }
            lit[lane] = match darker {
                [0, 0, 0] => 1.0,
                [0xfff, 0xfff, 0xfff] => 0.0,
                _ => {
                    let (across, down) = (spline(x[lane] - column as f32), spline(y[lane] - row as f32));
                    let dark = |bits: u64| {
                        (0..3).map(|texel| across[texel] * (bits >> (4 * texel) & 0xf).count_ones() as f32).sum::<f32>()
                    };
                    1.0 - 0.25 * (down[0] * dark(darker[0]) + down[1] * dark(darker[1]) + down[2] * dark(darker[2]))
                }
            };
        }
    }
}

/// The quadratic B-spline's weights for three texels, from the place within the middle one.
#[inline(always)]
fn spline(place: f32) -> [f32; 3] {
    let (before, after) = (0.5 * (1.0 - place) * (1.0 - place), 0.5 * place * place);
    [before, 1.0 - before - after, after]
}
