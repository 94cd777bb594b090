//! From the samples of a row to its pixels.
//!
//! A row is split into runs of pixels that show one surface, and pixels that show several. Each surface is shaded
//! once per pixel, at the centre of the samples that it covers, so that nothing is extrapolated; a surface of one
//! colour is shaded once for the whole row.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8, u32x4, u32x16};

use super::fill::{Layer, SAMPLE_X, SAMPLE_Y, STEP};
use super::paint::{Paint, Placement};
use super::{Surface, TILE};
use crate::render::lanes::{LANES, load, push_with, store};
use crate::render::options::Shading;
use crate::render::shader::{CAPACITY, Fragments, Shader};

/// The first fragment is the background. The blends of pixels with several surfaces come after all others.
const BLENDS: usize = 4 * TILE + 2 * LANES;
const _: () = assert!(BLENDS + TILE + 2 * LANES <= CAPACITY);

/// For each set of a pixel's samples, their centre.
const CENTRES: [[f32; 2]; 16] = {
    let mut centres = [[0.0; 2]; 16];
    let mut index = 0;
    while index < 64 {
        let (set, sample) = (index / 4usize, index % 4);
        if set >> sample & 1 == 1 {
            centres[set][0] += SAMPLE_X[sample] / set.count_ones() as f32;
            centres[set][1] += SAMPLE_Y[sample] / set.count_ones() as f32;
        }
        index += 1;
    }
    centres
};

/// Pixels that take consecutive fragments, or all the same one.
struct Run {
    length: u16,
    fragment: u16,
    constant: bool,
}

/// One row of a tile.
pub struct Row {
    /// In the picture.
    pub left: usize,
    pub top: usize,
    /// In the layers.
    pub index: usize,
    pub columns: Range<usize>,
}

/// A thread's memory for resolving.
pub struct Resolver {
    fragments: Box<Fragments>,
    count: usize,
    pixels: Box<[u32; CAPACITY]>,
    runs: Vec<Run>,
    /// The fragment at each sample of each pixel that shows several surfaces.
    blends: Vec<[u32; 4]>,
    paints: Vec<Paint>,
    placement: Option<Placement>,
    /// Counts the rows, to know which fragments are still there.
    serial: u32,
    /// Whether a fragment has only a normal and a look.
    is_plain: bool,
    /// One layer's colours along the row, and those of all layers so far.
    layered: Box<[[[f32; TILE + LANES]; 4]; 2]>,
}

impl Resolver {
    pub fn new() -> Self {
        let [normal, place] = [[[0.0; CAPACITY]; 3]; 2];
        let [tint, color] = [[[0.0; CAPACITY]; 4]; 2];
        Self {
            fragments: Box::new(Fragments { normal, place, tint, look: [0; CAPACITY], color }),
            count: 0,
            pixels: Box::new([0; CAPACITY]),
            runs: Vec::new(),
            blends: Vec::new(),
            paints: Vec::new(),
            placement: None,
            serial: 0,
            is_plain: false,
            layered: Box::new([[[0.0; TILE + LANES]; 4]; 2]),
        }
    }

    /// Forgets the surfaces of the last band.
    pub fn restart(&mut self) {
        self.paints.clear();
        (self.placement, self.serial) = (None, 0);
    }

    /// Colours a row that has no translucent surfaces.
    pub fn opaque(&mut self, shader: &Shader, surfaces: &mut [Surface], layer: &Layer, row: &Row, out: &mut [u32]) {
        let level = shader.stage.renderer.level;
        self.color(level, shader, surfaces, (layer, shader.encoding.background), row);
        dispatch!(level, simd => {
            for at in (0..self.count).step_by(LANES).chain((BLENDS..BLENDS + self.blends.len()).step_by(LANES)) {
                shader.encoding.encode(simd, &self.fragments.color, at, &mut self.pixels[..]);
            }
            expand(&self.runs, &self.pixels[..], out);
        });
    }

    /// Colours a row from its translucent layers, nearest first, and the opaque one behind them.
    pub fn layered(
        &mut self,
        shader: &Shader,
        surfaces: &mut [Surface],
        layers: (&[Layer], &Layer),
        row: &Row,
        out: &mut [u32],
    ) {
        let level = shader.stage.renderer.level;
        self.layered[1].iter_mut().for_each(|plane| plane.fill(0.0));
        for layer in layers.0.iter().take_while(|layer| !layer.touched[row.index].is_empty()) {
            let touched = &layer.touched[row.index];
            let columns = touched.start.max(row.columns.start)..touched.end.min(row.columns.end);
            if !columns.is_empty() {
                let skipped = columns.start - row.columns.start;
                self.color(
                    level,
                    shader,
                    surfaces,
                    (layer, [0.0; 4]),
                    &Row { left: row.left + skipped, columns, ..*row },
                );
                dispatch!(level, simd => self.add_behind(simd, skipped));
            }
        }
        self.color(level, shader, surfaces, (layers.1, shader.encoding.background), row);
        dispatch!(level, simd => self.add_behind(simd, 0));
        dispatch!(level, simd => for at in (0..out.len()).step_by(LANES) {
            shader.encoding.encode(simd, &self.layered[1], at, &mut self.pixels[..]);
        });
        out.copy_from_slice(&self.pixels[..out.len()]);
    }

    /// Puts the runs behind the layers so far, from a column on.
    #[inline(always)]
    fn add_behind<S: Simd>(&mut self, simd: S, start: usize) {
        let ([own, sum], colors) = (&mut *self.layered, &self.fragments.color);
        let mut length = 0;
        for run in &self.runs {
            for done in (0..usize::from(run.length)).step_by(LANES) {
                for channel in 0..4 {
                    let (colors, first) = (&colors[channel], usize::from(run.fragment));
                    let lanes =
                        if run.constant { f32x8::splat(simd, colors[first]) } else { load(simd, colors, first + done) };
                    store(lanes, &mut own[channel], length + done);
                }
            }
            length += usize::from(run.length);
        }
        for plane in own.iter_mut() {
            store(f32x8::splat(simd, 0.0), plane, length);
        }
        for at in (0..length).step_by(LANES) {
            let through = 1.0 - load(simd, &sum[3], start + at);
            for channel in 0..4 {
                let lanes = load(simd, &sum[channel], start + at) + load(simd, &own[channel], at) * through;
                store(lanes, &mut sum[channel], start + at);
            }
        }
    }

    /// Finds a row's runs and the colours of their fragments. `behind` is the colour of an empty sample.
    fn color(
        &mut self,
        level: Level,
        shader: &Shader,
        surfaces: &mut [Surface],
        (layer, behind): (&Layer, [f32; 4]),
        row: &Row,
    ) {
        dispatch!(level, simd => self.scan(simd, shader, surfaces, layer, row));
        if self.count > 1 {
            self.fragments.look[0] = self.fragments.look[1];
            dispatch!(level, simd => shader.shade(simd, &mut self.fragments, self.count));
        }
        let colors = &mut self.fragments.color;
        colors.iter_mut().zip(behind).for_each(|(plane, behind)| plane[0] = behind);
        for (at, &[a, b, c, d]) in (BLENDS..CAPACITY).zip(&self.blends) {
            let (a, b, c, d) = (a as usize, b as usize, c as usize, d as usize);
            colors.iter_mut().for_each(|plane| plane[at] = ((plane[a] + plane[b]) + (plane[c] + plane[d])) * 0.25);
        }
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, shader: &Shader, surfaces: &mut [Surface], layer: &Layer, row: &Row) {
        (self.count, self.serial) = (1, self.serial + 1);
        self.is_plain = shader.uniform && !shader.stage.detailed && shader.shading != Shading::Gouraud;
        self.runs.clear();
        self.blends.clear();
        let ids = &layer.ids[row.index * layer.stride..][row.columns.start..row.columns.end + STEP];
        let (width, mut column) = (row.columns.len(), 0);
        while column < width {
            let (samples, corner) = (ids[column], [(row.left + column) as f32, row.top as f32]);
            let (all, mut length) = (u32x4::simd_from(simd, samples), 0);
            let is_whole = all.simd_eq(samples[0]).all_true();
            while is_whole && column + length < width {
                let next = u32x16::from_slice(simd, ids[column + length..][..STEP].as_flattened());
                let alike = next.simd_eq(samples[0]);
                // A fixed step lets the processor run ahead of the comparison.
                if !alike.all_true() {
                    length += (alike.to_bitmask() as u32).trailing_ones() as usize / 4;
                    break;
                }
                length += STEP;
            }
            let source = |sample: usize| &surfaces[samples[sample] as usize].facet.source;
            if is_whole
                || source(0).bearing.is_some()
                    && (1..4).fold(true, |all, other| all & source(0).blends_with(source(other)))
            {
                let ([x, y], length) =
                    (CENTRES[all.simd_eq(samples[0]).to_bitmask() as usize % 16], length.clamp(1, width - column));
                let surface = &mut surfaces[samples[0] as usize];
                let fragment = self.add(simd, shader, surface, [corner[0] + x, corner[1] + y], length);
                self.runs.push(Run { length: length as u16, fragment, constant: surface.facet.source.constant });
                column += length;
                continue;
            }
            let (mut fragments, mut left) = (u32x4::splat(simd, 0), 0b1111u64);
            while left != 0 {
                let id = samples[left.trailing_zeros() as usize % 4];
                let covered = all.simd_eq(id);
                let [x, y] = CENTRES[covered.to_bitmask() as usize % 16];
                let fragment = self.add(simd, shader, &mut surfaces[id as usize], [corner[0] + x, corner[1] + y], 1);
                fragments = covered.select(u32x4::splat(simd, fragment.into()), fragments);
                left &= !covered.to_bitmask();
            }
            self.runs.push(Run { length: 1, fragment: (BLENDS + self.blends.len()) as u16, constant: true });
            self.blends.push(*fragments);
            column += 1;
        }
    }

    /// Adds a surface's fragments for some pixels, and returns the first.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, shader: &Shader, surface: &mut Surface, place: [f32; 2], pixels: usize) -> u16 {
        if surface.shaded.0 >= self.serial {
            return surface.shaded.1;
        }
        let paint = match surface.paint {
            Some(paint) => paint,
            None => *surface.paint.insert(self.add_paint(shader, surface, place)),
        };
        let (first, count) = (self.count, if surface.facet.source.constant { 1 } else { pixels });
        match &self.paints[paint as usize] {
            paint if count == 1 && self.is_plain => paint.dab(place, &mut self.fragments, first),
            paint => paint.spread(simd, shader, place, count, &mut self.fragments, first),
        }
        self.count += count;
        surface.shaded = (if surface.facet.source.constant { self.serial } else { 0 }, first as u16);
        first as u16
    }

    #[inline(never)]
    fn add_paint(&mut self, shader: &Shader, surface: &Surface, place: [f32; 2]) -> u32 {
        let body = surface.facet.source.body;
        self.placement.take_if(|placement| placement.body != body);
        let placement = self.placement.get_or_insert_with(|| Placement::new(shader, body));
        if surface.facet.source.bearing.is_some() && self.is_plain && placement.rigid {
            push_with(&mut self.paints, || Paint::of_speck(shader, placement, &surface.facet));
        } else {
            push_with(&mut self.paints, || Paint::new(shader, placement, &surface.facet, place));
        }
        self.paints.len() as u32 - 1
    }
}

/// Lays the pixels of fragments along a row.
#[inline(always)]
fn expand(runs: &[Run], values: &[u32], out: &mut [u32]) {
    let mut column = 0;
    for run in runs {
        let (length, values) = (usize::from(run.length), &values[usize::from(run.fragment)..]);
        // A short run is written whole, and the next one overwrites what is too much.
        match (out[column..].first_chunk_mut::<LANES>().filter(|_| length <= LANES), run.constant) {
            (Some(out), true) => *out = [values[0]; LANES],
            (Some(out), false) => *out = std::array::from_fn(|lane| values[lane]),
            (None, true) => out[column..column + length].fill(values[0]),
            (None, false) => out[column..column + length].copy_from_slice(&values[..length]),
        }
        column += length;
    }
}
