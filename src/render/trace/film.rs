//! From the path tracer's samples to pixels. Only the rows that the denoiser still needs are kept.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::denoise::{REACH, denoised};
use super::path::{PathTracer, Pixel};
use crate::render::lanes::{LANES, Triple, load};
use crate::render::layout::Viewport;
use crate::render::shader::Shader;

/// How many pixels of a row one thread samples at a time, and how many columns it denoises.
const RUN: usize = 160;
const TILE: usize = 160;

pub struct Film<'a> {
    tracer: PathTracer<'a>,
    viewport: Viewport,
    /// The number of the first row that is kept, and the rows.
    kept: Mutex<(usize, VecDeque<Vec<Pixel>>)>,
}

impl<'a> Film<'a> {
    pub fn new(shader: &Shader<'a>, viewport: &Viewport) -> Self {
        let kept = Mutex::new((viewport.rows.start, VecDeque::new()));
        Self { tracer: PathTracer::new(shader, viewport), viewport: viewport.clone(), kept }
    }

    /// Draws some rows on all threads, and calls `row_done` for each that is sampled. Bands must come from the top
    /// down, one at a time.
    pub fn draw(
        &self,
        shader: &Shader,
        rows: Range<usize>,
        pixels: &mut [u32],
        width: usize,
        row_done: &(dyn Fn() + Sync),
    ) {
        let (Viewport { columns, rows: all }, renderer) = (&self.viewport, shader.stage.renderer);
        let reach = if renderer.options.no_denoise { 0 } else { REACH };
        let (first, kept) = &mut *self.kept.lock().expect("no panic under the lock");
        while *first + reach < rows.start && kept.pop_front().is_some() {
            *first += 1;
        }
        let sample = |row: usize| {
            let mut sampled = vec![Pixel::default(); columns.len()];
            sampled.par_chunks_mut(RUN).enumerate().for_each(|(run, pixels)| {
                self.tracer.draw([columns.start + run * RUN, row], pixels);
            });
            row_done();
            sampled
        };
        kept.par_extend(
            (*first + kept.len()..all.end.min(rows.end + reach)).into_par_iter().with_max_len(1).map(sample),
        );

        let at =
            |column: usize, row: usize| kept.get(row.checked_sub(*first)?)?.get(column.checked_sub(columns.start)?);
        let tiles: Vec<Range<usize>> =
            columns.clone().step_by(TILE).map(|left| left..columns.end.min(left + TILE)).collect();
        let develop_tile = |tile: &Range<usize>| {
            let raw = || {
                rows.clone().flat_map(|row| tile.clone().filter_map(move |column| at(column, row))).copied().collect()
            };
            develop(shader, &if reach > 0 { denoised(renderer.level, tile.clone(), rows.clone(), at) } else { raw() })
        };
        let developed: Vec<Vec<u32>> = tiles.par_iter().with_max_len(1).map(develop_tile).collect();
        for (tile, developed) in tiles.iter().zip(developed) {
            for (out, row) in pixels.chunks_mut(width).zip(developed.chunks(tile.len())) {
                out[tile.clone()].copy_from_slice(row);
            }
        }
    }
}

/// Maps the model's light to what a picture can hold, and lays it over the background.
fn develop(shader: &Shader, pixels: &[Pixel]) -> Vec<u32> {
    let mut out = Vec::with_capacity(pixels.len());
    for chunk in pixels.chunks(LANES) {
        let (mut planes, mut encoded) = ([[0.0; LANES]; 4], [0; LANES]);
        for (lane, pixel) in chunk.iter().enumerate() {
            (0..3).for_each(|channel| planes[channel][lane] = pixel.light[channel] + pixel.glow[channel]);
            planes[3][lane] = pixel.nearness;
        }
        dispatch!(shader.stage.renderer.level, simd => {
            shader.develop(Triple::load(simd, &planes, 0), load(simd, &planes[3], 0)).store(&mut planes, 0);
            for (lane, pixel) in chunk.iter().enumerate() {
                let light = [0, 1, 2].map(|channel| planes[channel][lane] * pixel.cover);
                let color = shader.encoding.over(light, (pixel.behind * pixel.cover).add_scalar(pixel.backdrop).into());
                (0..4).for_each(|channel| planes[channel][lane] = color[channel]);
            }
            shader.encoding.encode(simd, &planes, 0, &mut encoded);
        });
        out.extend(&encoded[..chunk.len()]);
    }
    out
}
