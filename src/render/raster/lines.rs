//! Lines over a tile.
//!
//! A line is seen or hidden by its centre alone, and then covers pixels by their exact distance from it. So the
//! surfaces that it lies on never eat into it, and it needs no bias that would let hidden lines show through.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, i32x4, u16x16};

use super::fill::{Layer, SAMPLE_X, SAMPLE_Y, Window};
use super::project::Stroke;
use super::{BAND, Surface, TILE};
use crate::render::canvas::blend;
use crate::render::lanes::floor;
use crate::render::marks::{Pen, Pens};
use crate::render::shader::Shader;

/// A line this many pixels behind a surface still lies on it.
const ON_SURFACE: f32 = 0.12;
/// The same for a surface that falls away from the line, whose plane may well pass before it where it curves.
const ON_CURVED_SURFACE: f32 = 0.3;
/// A sample this many pixels before or behind a line is not on a surface that leads to it.
const OFF_SURFACE: f32 = 4.0;
/// At any slope, a line has a sample within this many pixels on each side.
const BESIDE: f32 = 0.76;
/// How strongly a line shows through a translucent surface, and how strongly hidden lines are dashed.
const THROUGH_GLASS: f32 = 0.3;
const DASHES: f32 = 0.6;

/// What becomes of lines behind surfaces.
#[derive(Clone, Copy, PartialEq)]
pub enum Behind {
    Removed,
    Dashed,
}

/// What can hide a line.
pub struct Cover<'a> {
    pub window: &'a Window,
    pub opaque: &'a Layer,
    /// The nearest translucent surfaces.
    pub glass: Option<&'a Layer>,
    pub surfaces: &'a [Surface],
    /// The relative change in nearness over one pixel of depth.
    pub pixel: f32,
}

/// For each pixel of a tile, the most coverage by any line, and below that its pen.
pub struct Ink(Box<[[u16; TILE]; BAND]>);

impl Ink {
    pub fn new() -> Self {
        Self(Box::new([[0; TILE]; BAND]))
    }

    #[inline(always)]
    pub fn draw<S: Simd>(
        &mut self,
        simd: S,
        stroke: &Stroke,
        tile: &Window,
        cover: &Cover,
        shader: &Shader,
        behind: Behind,
    ) {
        let [a, b] = stroke.ends;
        if (b[1] - a[1]).abs() > (b[0] - a[0]).abs() {
            self.draw_along::<S, 1>(simd, stroke, tile, cover, shader, behind);
        } else {
            self.draw_along::<S, 0>(simd, stroke, tile, cover, shader, behind);
        }
    }

    /// Steps along the axis that the stroke is longest in.
    #[inline(always)]
    fn draw_along<S: Simd, const MAJOR: usize>(
        &mut self,
        simd: S,
        stroke: &Stroke,
        tile: &Window,
        cover: &Cover,
        shader: &Shader,
        behind: Behind,
    ) {
        let (minor, pens) = (1 - MAJOR, &shader.stage.renderer.pens);
        let [a, b] =
            if stroke.ends[0][MAJOR] <= stroke.ends[1][MAJOR] { stroke.ends } else { [stroke.ends[1], stroke.ends[0]] };
        let run = (b[MAJOR] - a[MAJOR]).max(1e-6);
        let (slope, nearing) = ((b[minor] - a[minor]) / run, (b[2] - a[2]) / run);
        let secant = (1.0 + slope * slope).sqrt();
        let (cosine, length) = (secant.recip(), run * secant);
        let (width, weight) = pens.stroke(stroke.pen);
        let (radius, ranges) = (0.5 * width + 0.5, [&tile.columns, &tile.rows]);
        let (reach, across) = (radius * secant, ranges[minor]);

        // The steps whose pixels can lie in the tile.
        let (mut first, mut last) = (a[MAJOR] - 0.5 * width, b[MAJOR] + 0.5 * width);
        if slope.abs() > 1e-4 {
            let [enters, leaves] = [across.start as f32 - reach, across.end as f32 + reach]
                .map(|side| a[MAJOR] + (side - a[minor]) / slope);
            (first, last) = (first.max(enters.min(leaves)), last.min(enters.max(leaves)));
        }
        let period = (7.0 * pens.width) as i32 + 1;
        for step in floor(first + 0.5).max(ranges[MAJOR].start)..floor(last + 0.5).min(ranges[MAJOR].end) {
            let ahead = step as f32 + 0.5 - a[MAJOR];
            let within = ahead.max(0.0).min(run);
            let mut centre = [0.0, 0.0, a[2] + within * nearing];
            (centre[MAJOR], centre[minor]) = (a[MAJOR] + within, a[minor] + within * slope);
            let strength = if cover.shows::<S, MAJOR>(simd, cover.opaque, centre, slope) {
                let clear = match cover.glass {
                    Some(glass) => cover.shows::<S, MAJOR>(simd, glass, centre, slope),
                    None => true,
                };
                if clear { 1.0 } else { THROUGH_GLASS }
            } else if behind == Behind::Dashed && stroke.pen == Pen::Ink && 8 * (step % period) < 5 * period {
                DASHES
            } else {
                continue;
            };
            let strength = 255.0 * weight * strength * shader.clarity(centre[2]);
            let middle = a[minor] + ahead * slope;
            let (mut pixel, end) =
                (floor(middle - reach + 0.5).max(across.start), floor(middle + reach + 0.5).min(across.end));
            while pixel < end {
                let aside = (f32x4::simd_from(simd, [0.5, 1.5, 2.5, 3.5]) + (pixel as f32 - middle)) * cosine;
                let along = aside * slope + ahead * secant;
                let beyond = (-along).max(along - length).max(0.0);
                let coverage = (radius - (aside * aside + beyond * beyond).sqrt()).max(0.0).min(width.min(1.0));
                let inked = (coverage * strength + 0.5).to_int::<i32x4<S>>() << 8 | stroke.pen as i32;
                for (lane, &value) in inked.iter().enumerate().take((end - pixel) as usize) {
                    let mut at = [0; 2];
                    (at[MAJOR], at[minor]) =
                        ((step - ranges[MAJOR].start) as usize, (pixel - across.start) as usize + lane);
                    let ink = &mut self.0[at[1] % BAND][at[0] % TILE];
                    *ink = (*ink).max(value as u16);
                }
                pixel += 4;
            }
        }
    }

    /// Lays a row's ink over its pixels, and wipes it.
    #[inline(always)]
    pub fn press<S: Simd>(&mut self, simd: S, row: usize, pens: &Pens, pixels: &mut [u32]) {
        for (chunk, inks) in self.0[row].as_chunks_mut::<16>().0.iter_mut().enumerate() {
            let mut inked = u16x16::simd_from(simd, *inks).simd_gt(0).to_bitmask();
            while inked != 0 {
                let lane = inked.trailing_zeros() as usize % 16;
                inked &= inked - 1;
                let [pen, coverage] = std::mem::take(&mut inks[lane]).to_le_bytes();
                blend(&mut pixels[16 * chunk + lane], pens.colors[usize::from(pen)], coverage);
            }
        }
    }
}

impl Cover<'_> {
    /// Whether a point is seen past a layer. It is if one of the samples on either side of it is far behind, or lies on
    /// a surface that is no nearer at the point itself.
    #[inline(always)]
    fn shows<S: Simd, const MAJOR: usize>(&self, simd: S, layer: &Layer, point: [f32; 3], slope: f32) -> bool {
        let ranges = [&self.window.columns, &self.window.rows];
        let mut pixel = [0; 2];
        pixel[MAJOR] = floor(point[MAJOR]).max(ranges[MAJOR].start).min(ranges[MAJOR].end - 1);
        pixel[1 - MAJOR] = floor(point[1 - MAJOR] - 0.5).max(ranges[1 - MAJOR].start).min(ranges[1 - MAJOR].end - 2);
        let first = (pixel[1] - ranges[1].start) as usize * layer.stride + (pixel[0] - ranges[0].start) as usize;
        let both = [first, first + if MAJOR == 0 { layer.stride } else { 1 }];
        // Only the samples beside the line count, or a hidden line would show raggedly along what hides it.
        let (offsets, past) = ([SAMPLE_X, SAMPLE_Y], [point[0] - pixel[0] as f32, point[1] - pixel[1] as f32]);
        let aside = (f32x4::simd_from(simd, offsets[1 - MAJOR]) - past[1 - MAJOR])
            - (f32x4::simd_from(simd, offsets[MAJOR]) - past[MAJOR]) * slope;
        let out = f32x4::splat(simd, f32::MAX);
        let before = aside.abs().simd_le(BESIDE).select(f32x4::simd_from(simd, layer.nearness[both[0]]), out);
        let after = (aside + 1.0).abs().simd_le(BESIDE).select(f32x4::simd_from(simd, layer.nearness[both[1]]), out);
        let (beside, step) = (before.combine(after), point[2] * self.pixel);
        if beside.simd_le(point[2] - OFF_SURFACE * step).any_true() {
            return true;
        }
        let mut close = beside.simd_le(point[2] + OFF_SURFACE * step).to_bitmask();
        while close != 0 {
            let lane = close.trailing_zeros() as usize % 8;
            close &= close - 1;
            let (sample, nearness) = (lane % 4, beside[lane]);
            let [across, down] = self.surfaces[layer.ids[both[lane / 4]][sample] as usize].gradient;
            let mut offset = [past[0] - SAMPLE_X[sample], past[1] - SAMPLE_Y[sample]];
            offset[1 - MAJOR] -= (lane / 4) as f32;
            let allowed = if nearness <= point[2] { ON_CURVED_SURFACE } else { ON_SURFACE };
            if nearness + across * offset[0] + down * offset[1] <= point[2] + allowed * step {
                return true;
            }
        }
        false
    }
}
