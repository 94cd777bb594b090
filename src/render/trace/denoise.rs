//! An edge-aware filter for the path tracer's pixels: the à-trous wavelets of Dammertz and others (2010), stopped by
//! each pixel's own likely error as in Schied and others (2017).
//!
//! Light is divided by the surface's colour first, so textures stay sharp. A neighbour counts only as far as it has
//! the same normal, lies in the same plane, and differs in brightness by no more than noise explains. So the filter
//! does less and less as samples are added.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};

use super::path::Pixel;
use crate::render::lanes::{LANES, Triple, load, saturate, store};
use crate::render::rays::Float3;

/// The distance between the taps of each pass.
const STEPS: [usize; 4] = [1, 2, 4, 8];
/// How far a pixel's result depends on others.
pub const REACH: usize = 16;
/// A neighbour that differs by the root of this many times the two variances counts for a quarter.
const TOLERANCE: f32 = 10.0;
/// One over the square of the difference of normals, and of the sine out of the plane, at which one counts for nothing.
const TURN: f32 = 5.0;
const RISE: f32 = 6.0;
/// Added to a colour before light is divided by it.
const DARKEST: f32 = 0.04;

/// The planes of what is filtered: light, the background behind the model, and the variance.
type Signal = [Vec<f32>; 7];
const BEHIND: usize = 3;
const VARIANCE: usize = 6;

/// What stays the same through the passes.
struct Guides {
    normal: [Vec<f32>; 3],
    point: [Vec<f32>; 3],
    cover: Vec<f32>,
    albedo: [Vec<f32>; 3],
    stride: usize,
}

/// The filtered pixels of some columns and rows. `at` gives a pixel, or `None` beyond the picture.
pub fn denoised<'a>(
    level: Level,
    columns: Range<usize>,
    rows: Range<usize>,
    at: impl Fn(usize, usize) -> Option<&'a Pixel>,
) -> Vec<Pixel> {
    let own = rows.clone().flat_map(|row| columns.clone().map(move |column| (column, row)));
    let mut pixels: Vec<Pixel> = own.map(|(column, row)| at(column, row).copied().unwrap_or_default()).collect();
    if pixels.iter().all(|pixel| pixel.cover == 0.0) {
        return pixels;
    }
    let (stride, height) = (columns.len() + 2 * REACH + LANES, rows.len() + 2 * REACH);
    let plane = |_| vec![0.0; stride * height + LANES];
    let (normal, point, albedo) = (std::array::from_fn(plane), std::array::from_fn(plane), std::array::from_fn(plane));
    let mut guides = Guides { normal, point, albedo, cover: plane(0), stride };
    let [mut signal, mut next]: [Signal; 2] = [std::array::from_fn(plane), std::array::from_fn(plane)];
    for (y, x) in (0..height).flat_map(|y| (0..stride - LANES).map(move |x| (y, x))) {
        let place = (columns.start + x).checked_sub(REACH).zip((rows.start + y).checked_sub(REACH));
        let Some(pixel) = place.and_then(|(column, row)| at(column, row)).filter(|pixel| pixel.cover > 0.0) else {
            continue;
        };
        let (index, albedo) = (y * stride + x, pixel.albedo.add_scalar(DARKEST));
        for axis in 0..3 {
            (guides.normal[axis][index], guides.point[axis][index]) = (pixel.normal[axis], pixel.point[axis]);
            (signal[axis][index], signal[BEHIND + axis][index]) =
                ((pixel.light[axis] / albedo[axis]).min(1e6), pixel.behind[axis]);
            guides.albedo[axis][index] = albedo[axis] / 3.0;
        }
        (guides.cover[index], signal[VARIANCE][index]) = (pixel.cover, pixel.variance);
    }
    let mut border = 0;
    for step in STEPS {
        border += step;
        dispatch!(level, simd => for y in border..height - border {
            for x in (border..stride - LANES - border).step_by(LANES) {
                filter(simd, &guides, &signal, &mut next, y * stride + x, step);
            }
        });
        std::mem::swap(&mut signal, &mut next);
    }
    for (index, pixel) in pixels.iter_mut().enumerate().filter(|(_, pixel)| pixel.cover > 0.0) {
        let index = (index / columns.len() + REACH) * stride + index % columns.len() + REACH;
        let triple = |first: usize| Float3::from_fn(|axis, _| signal[first + axis][index]);
        (pixel.light, pixel.behind) = (triple(0).component_mul(&pixel.albedo.add_scalar(DARKEST)), triple(BEHIND));
    }
    pixels
}

#[inline(always)]
fn triple<S: Simd>(simd: S, planes: &[Vec<f32>], at: usize) -> Triple<S> {
    Triple(load(simd, &planes[0], at), load(simd, &planes[1], at), load(simd, &planes[2], at))
}

/// One pass over eight pixels.
#[inline(always)]
fn filter<S: Simd>(simd: S, guides: &Guides, signal: &Signal, out: &mut Signal, at: usize, step: usize) {
    if !load(simd, &guides.cover, at).simd_gt(0.0).any_true() {
        return;
    }
    let (down, zero) = (step * guides.stride, f32x8::splat(simd, 0.0));
    let taps = [
        (at, 1.0),
        (at - step, 0.5),
        (at + step, 0.5),
        (at - down, 0.5),
        (at + down, 0.5),
        (at - down - step, 0.25),
        (at - down + step, 0.25),
        (at + down - step, 0.25),
        (at + down + step, 0.25),
    ];
    // One pixel's estimate of its error is itself noisy.
    let mut noise = zero;
    for (tap, share) in taps {
        let covered = load(simd, &guides.cover, tap).simd_gt(0.0);
        noise += covered.select(load(simd, &signal[VARIANCE], tap), zero) * (0.25 * share);
    }
    let (normal, point) = (triple(simd, &guides.normal, at), triple(simd, &guides.point, at));
    let (albedo, third) = (triple(simd, &guides.albedo, at), [1.0 / 3.0; 3]);
    let own = triple(simd, signal, at).dot(albedo) + triple(simd, &signal[BEHIND..], at).along(third);
    let (mut light, mut behind, mut variance, mut total) = (Triple::grey(zero), Triple::grey(zero), zero, zero);
    for (tap, share) in taps {
        let (lit, seen) = (triple(simd, signal, tap), triple(simd, &signal[BEHIND..], tap));
        let (turn, offset) = (triple(simd, &guides.normal, tap) - normal, triple(simd, &guides.point, tap) - point);
        let (rise, change) = (offset.dot(normal), lit.dot(albedo) + seen.along(third) - own);
        let doubt = load(simd, &signal[VARIANCE], tap);
        let tolerance = (noise + doubt) * TOLERANCE + 1e-9;
        let alike = saturate(1.0 - turn.dot(turn) * TURN)
            * saturate(1.0 - rise * rise * RISE / (offset.dot(offset) + 1e-30))
            * (tolerance / (change * change + tolerance));
        // Leaving out what hardly counts keeps subnormal numbers, which are slow, out of the sums.
        let weight = alike.simd_gt(1e-4).select(alike * alike, zero) * load(simd, &guides.cover, tap) * share;
        (light, behind, total) = (light + lit * weight, behind + seen * weight, total + weight);
        variance += doubt * (weight * weight);
    }
    let each = total.simd_gt(0.0).select(1.0 / total, zero);
    let (light, behind) = (light * each, behind * each);
    for (plane, lanes) in
        out.iter_mut().zip([light.0, light.1, light.2, behind.0, behind.1, behind.2, variance * each * each])
    {
        store(lanes, plane, at);
    }
}
