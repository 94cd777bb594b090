//! Which triangle is nearest at each sample of a tile.
//!
//! A pixel has four samples on a rotated grid, each on a row of its own. A triangle is filled row by row between its
//! edges, so a sliver costs its height and not the area of its box. Two triangles compute a shared edge from the same
//! numbers in the same way, and a span holds its left end but not its right, so no sample is missed or hit twice.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, f32x16, i32x16, mask32x8, mask32x16, u32x8, u32x16};

use super::clip::Point;
use super::project::{area, span};
use crate::render::lanes::{each, floor, rounded};

/// Where a pixel's samples lie in it.
pub const SAMPLE_X: [f32; 4] = [0.375, 0.875, 0.125, 0.625];
pub const SAMPLE_Y: [f32; 4] = [0.125, 0.375, 0.625, 0.875];
/// How many pixels are filled at once.
pub const STEP: usize = 4;
/// Which of four pixels each lane is a sample of.
const OFFSETS: [f32; 16] = [0., 0., 0., 0., 1., 1., 1., 1., 2., 2., 2., 2., 3., 3., 3., 3.];
/// The widest triangle, in pixels, whose whole box is tried.
const TINY: usize = 8;
/// The most translucent surfaces that are kept at a sample. Farther ones are left out.
pub const MAX_LAYERS: usize = 64;

/// A rectangle of the picture, which may reach beyond it.
#[derive(Clone, Default)]
pub struct Window {
    pub columns: Range<i32>,
    pub rows: Range<i32>,
}

impl Window {
    /// The pixels that some points within the guard band span, and so many more all round.
    #[inline(always)]
    pub fn round(points: &[Point], apron: usize) -> Self {
        let pixel = |x: f32| rounded(x - 0.5);
        let pixels = |(least, most): (f32, f32)| pixel(least) - apron as i32..pixel(most) + apron as i32 + 1;
        Self { columns: pixels(span(points, 0)), rows: pixels(span(points, 1)) }
    }
}

/// A triangle that is ready to be filled.
pub struct Triangle {
    /// From the top down.
    corners: [Point; 3],
    /// Columns per row, along the long edge and the upper and lower short ones.
    slopes: [f32; 3],
    /// Nearness per column and per row.
    pub gradient: [f32; 2],
    pub area: f32,
    pub id: u32,
}

impl Triangle {
    #[inline(always)]
    pub fn new([mut a, mut b, mut c]: [Point; 3], id: u32) -> Self {
        (a, b) = if b[1] < a[1] { (b, a) } else { (a, b) };
        (b, c) = if c[1] < b[1] { (c, b) } else { (b, c) };
        (a, b) = if b[1] < a[1] { (b, a) } else { (a, b) };
        let slope = |from: Point, to: Point| (to[0] - from[0]) / (to[1] - from[1]).max(1e-20);
        let area = area(&[a, b, c]);
        let factor = if area.abs() > 1e-12 { area.recip() } else { 0.0 };
        let from_a = |point: Point| each(|axis| f64::from(point[axis]) - f64::from(a[axis]));
        let [ab, ac]: [[f64; 3]; 2] = [from_a(b), from_a(c)];
        let gradient = [ac[2] * ab[1] - ab[2] * ac[1], ab[2] * ac[0] - ac[2] * ab[0]];
        Self {
            corners: [a, b, c],
            slopes: [slope(a, c), slope(a, b), slope(b, c)],
            gradient: each(|axis| (gradient[axis] * factor) as f32),
            area: area.abs() as f32,
            id,
        }
    }

    /// The least and greatest column that it reaches within some rows.
    #[inline(always)]
    pub fn reach(&self, rows: &Range<i32>) -> (f32, f32) {
        let ([a, b, c], [long, upper, lower]) = (self.corners, self.slopes);
        let (top, bottom) = (a[1].max(rows.start as f32), c[1].min(rows.end as f32));
        let short = |y: f32| if y < b[1] { a[0] + (y - a[1]) * upper } else { b[0] + (y - b[1]) * lower };
        let middle = short(b[1].max(top).min(bottom));
        let columns = [a[0] + (top - a[1]) * long, a[0] + (bottom - a[1]) * long, short(top), short(bottom)];
        columns.into_iter().fold((middle, middle), |(least, most), x| (least.min(x), most.max(x)))
    }

    /// The columns at which its two sides cross the rows `y`.
    #[inline(always)]
    fn sides<S: Simd>(&self, y: f32x8<S>) -> [f32x8<S>; 2] {
        let ([a, b, _], [long, upper, lower]) = (self.corners, self.slopes);
        let (down, below) = (y - a[1], y - b[1]);
        let (one, other) = (down * long + a[0], y.simd_lt(b[1]).select(down * upper + a[0], below * lower + b[0]));
        [one.min(other), one.max(other)]
    }

    /// Calls `fill` for each row of a window that it has samples in.
    #[inline(always)]
    fn for_each_span<S: Simd>(&self, simd: S, window: &Window, mut fill: impl FnMut(Span<S>)) {
        let [a, _, c] = self.corners;
        let sample_x = f32x16::block_splat(SAMPLE_X.simd_into(simd));
        let sample_y = f32x16::block_splat(SAMPLE_Y.simd_into(simd)) + f32x16::simd_from(simd, OFFSETS);
        let (left, right) =
            (f32x16::splat(simd, window.columns.start as f32), f32x16::splat(simd, window.columns.end as f32));
        let rows = floor(a[1]).max(window.rows.start)..(floor(c[1]) + 1).min(window.rows.end);
        // Four rows at a time, each in a block of four lanes.
        for top in rows.step_by(4) {
            let y = sample_y + top as f32;
            let (down, (upper, lower)) = (y - a[1], y.split());
            let (upper, lower) = (self.sides(upper), self.sides(lower));
            let starts = (upper[0].combine(lower[0]) - sample_x).ceil().max(left);
            let ends = (upper[1].combine(lower[1]) - sample_x).ceil().min(right);
            let filled = starts.simd_lt(ends) & y.simd_ge(a[1]) & y.simd_lt(c[1].min(window.rows.end as f32));
            let mut lanes = filled.to_bitmask();
            if lanes == 0 {
                continue;
            }
            let ends = filled.select(ends, left);
            let (first, last) = (least_in_blocks(filled.select(starts, right)), -least_in_blocks(-ends));
            let nearness = *((sample_x + (first - a[0])) * self.gradient[0] + down * self.gradient[1] + a[2]);
            let (starts, ends) = (*(starts - first), *(ends - first));
            let (first, last) = (*(first - left).to_int::<i32x16<S>>(), *(last - left).to_int::<i32x16<S>>());
            while lanes != 0 {
                let block = lanes.trailing_zeros() as usize / 4 % 4;
                lanes &= !(0xf << (4 * block));
                fill(Span {
                    row: (top - window.rows.start) as usize + block,
                    columns: first[4 * block] as usize..last[4 * block] as usize,
                    starts: f32x16::block_splat(f32x4::from_slice(simd, &starts[4 * block..][..4])),
                    ends: f32x16::block_splat(f32x4::from_slice(simd, &ends[4 * block..][..4])),
                    nearness: f32x16::block_splat(f32x4::from_slice(simd, &nearness[4 * block..][..4])),
                    slope: self.gradient[0],
                });
            }
        }
    }
}

/// In each lane, the least of its block of four.
#[inline(always)]
fn least_in_blocks<S: Simd>(values: f32x16<S>) -> f32x16<S> {
    let pairs = values.min(values.slide_within_blocks::<2>(values));
    pairs.min(pairs.slide_within_blocks::<1>(pairs))
}

/// A triangle's samples in one row of pixels.
struct Span<S: Simd> {
    /// In the window.
    row: usize,
    columns: Range<usize>,
    /// For each sample of a pixel, counted from the first column.
    starts: f32x16<S>,
    ends: f32x16<S>,
    /// In the first column, and its change from one to the next.
    nearness: f32x16<S>,
    slope: f32,
}

impl<S: Simd> Span<S> {
    /// Which samples of a step are covered, and how near each is.
    #[inline(always)]
    fn at(&self, offsets: f32x16<S>) -> (mask32x16<S>, f32x16<S>) {
        (offsets.simd_ge(self.starts) & offsets.simd_lt(self.ends), offsets * self.slope + self.nearness)
    }
}

/// The nearness and id of each sample of a step.
pub type Step = ([f32; 16], [u32; 16]);

#[inline(always)]
fn is_spent<S: Simd>(simd: S, step: &Step) -> bool {
    !f32x16::simd_from(simd, step.0).simd_gt(0.0).any_true()
}

/// One surface at each sample of a window. Nearness 0 and id 0 mean none.
#[derive(Default)]
pub struct Layer {
    pub nearness: Vec<[f32; 4]>,
    pub ids: Vec<[u32; 4]>,
    /// For each row, the columns that are not empty.
    pub touched: Vec<Range<usize>>,
    pub stride: usize,
}

const UNTOUCHED: Range<usize> = Range { start: usize::MAX, end: 0 };

impl Layer {
    pub fn new([width, height]: [usize; 2]) -> Self {
        let stride = width + STEP;
        let (nearness, ids) = (vec![[0.0; 4]; stride * height], vec![[0; 4]; stride * height]);
        Self { nearness, ids, touched: vec![UNTOUCHED; height], stride }
    }

    pub fn width(&self) -> usize {
        self.stride - STEP
    }

    pub fn clear(&mut self) {
        for (row, touched) in self.touched.iter_mut().enumerate().filter(|(_, touched)| touched.start < touched.end) {
            let pixels = row * self.stride + touched.start..row * self.stride + touched.end;
            self.nearness[pixels.clone()].as_flattened_mut().fill(0.0);
            self.ids[pixels].as_flattened_mut().fill(0);
            *touched = UNTOUCHED;
        }
    }

    /// The samples of some columns of a row, in whole steps of `N`.
    #[inline(always)]
    fn steps<const N: usize>(&mut self, row: usize, columns: &Range<usize>) -> (&mut [[f32; N]], &mut [[u32; N]]) {
        let touched = &mut self.touched[row];
        *touched = touched.start.min(columns.start)..touched.end.max(columns.end);
        let first = row * self.stride + columns.start;
        let pixels = first..first + (columns.end - columns.start).next_multiple_of(N / 4);
        let nearness = self.nearness[pixels.clone()].as_flattened_mut().as_chunks_mut().0;
        (nearness, self.ids[pixels].as_flattened_mut().as_chunks_mut().0)
    }

    /// Puts a triangle at the samples where it is nearer than what is there even when multiplied by `handicap`.
    /// Returns whether it covers any sample, and whether it wins any.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, window: &Window, triangle: &Triangle, handicap: f32) -> [bool; 2] {
        let (id, mut found) = (u32x16::splat(simd, triangle.id), [false; 2]);
        triangle.for_each_span(
            simd,
            window,
            #[inline(always)]
            |span| {
                let mut offsets = f32x16::simd_from(simd, OFFSETS);
                let (nearest, ids) = self.steps::<16>(span.row, &span.columns);
                for (nearest, ids) in nearest.iter_mut().zip(ids) {
                    let ((covered, nearness), before) = (span.at(offsets), f32x16::simd_from(simd, *nearest));
                    let wins = covered & (nearness * handicap).simd_gt(before);
                    // Choosing between the two would become a masked store, which is slow on AMD.
                    *nearest = *before.max(wins.select(nearness, f32x16::splat(simd, 0.0)));
                    *ids = *wins.select(id, u32x16::simd_from(simd, *ids));
                    found = [true, found[1] | wins.any_true()];
                    offsets += STEP as f32;
                }
            },
        );
        found
    }

    /// The same for a triangle that may be tiny. It is faster to try all of such a one's box than to find its spans.
    #[inline(always)]
    pub fn fill_small<S: Simd>(&mut self, simd: S, window: &Window, triangle: &Triangle, handicap: f32) -> [bool; 2] {
        let (Window { columns, rows }, [a, _, c]) = (Window::round(&triangle.corners, 0), triangle.corners);
        if columns.len() > TINY {
            return self.fill(simd, window, triangle, handicap);
        }
        let within = |own: Range<i32>, all: &Range<i32>| own.start.max(all.start)..own.end.min(all.end);
        let (columns, rows) = (within(columns, &window.columns), within(rows, &window.rows));
        if columns.is_empty() {
            return [false; 2];
        }
        // Steps that are the same for all triangles can be read as soon as they are written.
        let columns = columns.start - (columns.start - window.columns.start) % 2..columns.end;
        let (sample_x, sample_y) =
            (f32x8::block_splat(SAMPLE_X.simd_into(simd)), f32x8::block_splat(SAMPLE_Y.simd_into(simd)));
        let (first, zero) = (f32x8::from_slice(simd, &OFFSETS[..8]) + columns.start as f32, f32x8::splat(simd, 0.0));
        let own = (columns.start - window.columns.start) as usize..(columns.end - window.columns.start) as usize;
        let (id, mut found) = (u32x8::splat(simd, triangle.id), [mask32x8::splat(simd, false); 2]);
        for row in rows {
            let (mut x, y) = (first, sample_y + row as f32);
            let ([start, end], filled) = (triangle.sides(y), y.simd_ge(a[1]) & y.simd_lt(c[1]));
            let (start, end) =
                (start - sample_x, filled.select((end - sample_x).min(columns.end as f32), start - sample_x));
            let level = (y - a[1]) * triangle.gradient[1] + a[2];
            let (nearest, ids) = self.steps::<8>((row - window.rows.start) as usize, &own);
            for (nearest, ids) in nearest.iter_mut().zip(ids) {
                let (covered, nearness) =
                    (x.simd_ge(start) & x.simd_lt(end), (x - a[0] + sample_x) * triangle.gradient[0] + level);
                let before = f32x8::simd_from(simd, *nearest);
                let wins = covered & (nearness * handicap).simd_gt(before);
                (*nearest, *ids) =
                    (*before.max(wins.select(nearness, zero)), *wins.select(id, u32x8::simd_from(simd, *ids)));
                (found, x) = ([found[0] | covered, found[1] | wins], x + 2.0);
            }
        }
        [found[0].any_true(), found[1].any_true()]
    }

    /// Sorts a translucent triangle into `layers`, nearest first, at the samples where this layer does not hide it.
    /// Returns how many layers it reached.
    #[inline(always)]
    pub fn insert<S: Simd>(
        &self,
        simd: S,
        window: &Window,
        triangle: &Triangle,
        handicap: f32,
        (layers, carried): (&mut Vec<Self>, &mut Vec<Step>),
    ) -> usize {
        let (mut deepest, zero) = (0, f32x16::splat(simd, 0.0));
        triangle.for_each_span(
            simd,
            window,
            #[inline(always)]
            |span| {
                // What each step carries on to the next layer: at first the triangle, and then what it displaced.
                let first = span.row * self.stride + span.columns.start;
                let mut offsets = f32x16::simd_from(simd, OFFSETS);
                carried.clear();
                for opaque in self.nearness[first..][..span.columns.len().next_multiple_of(STEP)]
                    .as_flattened()
                    .as_chunks::<16>()
                    .0
                {
                    let (covered, nearness) = span.at(offsets);
                    let seen = covered & (nearness * handicap).simd_gt(f32x16::simd_from(simd, *opaque));
                    carried.push((*seen.select(nearness, zero), [triangle.id; 16]));
                    offsets += STEP as f32;
                }
                let (mut depth, mut steps) = (0, 0..carried.len());
                while depth < MAX_LAYERS {
                    while !steps.is_empty() && is_spent(simd, &carried[steps.start]) {
                        steps.start += 1;
                    }
                    while !steps.is_empty() && is_spent(simd, &carried[steps.end - 1]) {
                        steps.end -= 1;
                    }
                    if steps.is_empty() {
                        break;
                    }
                    if depth == layers.len() {
                        layers.push(Self::new([self.width(), self.touched.len()]));
                    }
                    let columns = span.columns.start + STEP * steps.start..span.columns.start + STEP * steps.end;
                    let (nearest, ids) = layers[depth].steps::<16>(span.row, &columns);
                    for (index, step) in carried[steps.clone()].iter_mut().enumerate() {
                        let (near, id) = (f32x16::simd_from(simd, step.0), u32x16::simd_from(simd, step.1));
                        let (kept, kept_id) =
                            (f32x16::simd_from(simd, nearest[index]), u32x16::simd_from(simd, ids[index]));
                        let wins = (near * handicap).simd_gt(kept);
                        if wins.any_true() {
                            let swap = (id ^ kept_id) & wins.to_vector().bitcast::<u32x16<S>>();
                            (nearest[index], ids[index]) = (*kept.max(wins.select(near, zero)), *(kept_id ^ swap));
                            *step = (*kept.min(near), *(id ^ swap));
                        }
                    }
                    depth += 1;
                }
                deepest = deepest.max(depth);
            },
        );
        deepest
    }
}
