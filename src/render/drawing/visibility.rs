//! Which parts of lines are hidden, solved from the triangles themselves rather than from pixels.
//!
//! Along a line in the picture, its distance inside each side of a triangle and its depth behind that triangle are
//! all linear. So each triangle hides one interval of it, and the hidden part is the union of those.

use rayon::prelude::*;

use crate::mesh::Buckets;
use crate::render::raster::{BAND, Batch, Stroke, Triangle, area, span};

/// The width of the cells that a band's triangles are sorted into, in pixels.
const CELL: f32 = 8.0;
/// Triangles count as this many pixels larger, and thinner ones as nothing: it is the rounding of their corners.
const ROUNDING: f64 = 1e-3;
/// A triangle that rises this many pixels in one is nearly edge-on. It is not enlarged, or it would hide the outline
/// that it leads to.
const STEEP: f64 = 8.0;
/// A line this many pixels behind a surface still lies on it.
const ON_SURFACE: f64 = 0.03;
/// Pieces and gaps shorter than this many pixels are left out.
const SHORTEST: f64 = 0.05;

/// A range of a line, from 0 at its start to 1 at its end.
pub type Interval = [f64; 2];

/// A triangle, as linear functions of the column and row.
struct Occluder {
    /// The distance inside each side.
    sides: [[f64; 3]; 3],
    nearness: [f64; 3],
    /// The least and greatest column, row and nearness.
    spans: [(f32, f32); 3],
}

impl Occluder {
    fn new(corners: &[[f32; 3]; 3], pixel: f64) -> Option<Self> {
        let (area, points) = (area(corners), corners.map(|corner| corner.map(f64::from)));
        let (mut sides, mut nearness) = ([[0.0; 3]; 3], [0.0; 3]);
        for (corner, side) in sides.iter_mut().enumerate() {
            let (from, to) = (points[(corner + 1) % 3], points[(corner + 2) % 3]);
            let (x, y) = (to[1] - from[1], from[0] - to[0]);
            let (line, length) = ([x, y, -x * from[0] - y * from[1]], (x * x + y * y).sqrt());
            if area.abs() <= ROUNDING * length {
                return None;
            }
            *side = line.map(|term| term * area.signum() / length);
            nearness = [0, 1, 2].map(|term| nearness[term] + line[term] / area * points[corner][2]);
        }
        let steep = nearness[0].abs().max(nearness[1].abs()) > STEEP * pixel * points[0][2];
        sides.iter_mut().for_each(|side| side[2] += if steep { 1e-9 } else { ROUNDING });
        Some(Self { sides, nearness, spans: [0, 1, 2].map(|axis| span(corners, axis)) })
    }

    /// The interval of a line that it hides.
    fn hides(&self, ends: &[[f64; 3]; 2], bias: f64) -> Option<Interval> {
        let at = |function: &[f64; 3]| ends.map(|end| function[0] * end[0] + function[1] * end[1] + function[2]);
        let depths = at(&self.nearness);
        let behind = [0, 1].map(|end| depths[end] - ends[end][2] * bias);
        let inside = self.sides.iter().map(at);
        inside.chain([behind]).try_fold([0.0f64, 1.0], |[from, to], [start, end]| {
            let root = start / (start - end);
            let kept = match (start > 0.0, end > 0.0) {
                (true, true) => [from, to],
                (true, false) => [from, to.min(root)],
                (false, true) => [from.max(root), to],
                (false, false) => return None,
            };
            (kept[0] < kept[1]).then_some(kept)
        })
    }
}

/// For each stroke of the batches, in order, its hidden intervals. `pixel` is the relative change in nearness over
/// one pixel of depth.
pub fn hidden(batches: &[Batch], [width, height]: [usize; 2], pixel: f64) -> Vec<Vec<Interval>> {
    let firsts: Vec<usize> =
        batches.iter().scan(0, |count, batch| Some(std::mem::replace(count, *count + batch.strokes.len()))).collect();
    let bands = (0..height.div_ceil(BAND)).into_par_iter().with_max_len(1);
    let found: Vec<Vec<(usize, Interval)>> =
        bands.map(|band| hidden_in_band(batches, &firsts, band, width, pixel)).collect();
    let strokes: Vec<&Stroke> = batches.iter().flat_map(|batch| &batch.strokes).collect();
    let mut hidden = vec![Vec::new(); strokes.len()];
    found.into_iter().flatten().for_each(|(stroke, interval)| hidden[stroke].push(interval));
    for (intervals, Stroke { ends: [a, b], .. }) in hidden.iter_mut().zip(strokes) {
        let length = f64::from((b[0] - a[0]) * (b[0] - a[0]) + (b[1] - a[1]) * (b[1] - a[1])).sqrt();
        let shortest = (SHORTEST / length).min(0.4);
        merge(intervals, shortest);
        intervals.retain(|[from, to]| to - from > shortest);
        for end in intervals.as_flattened_mut().iter_mut().filter(|end| end.min(1.0 - **end) < shortest) {
            *end = end.round();
        }
    }
    hidden
}

fn hidden_in_band(
    batches: &[Batch],
    firsts: &[usize],
    band: usize,
    width: usize,
    pixel: f64,
) -> Vec<(usize, Interval)> {
    let bias = 1.0 + ON_SURFACE * pixel;
    let (rows, count) = ((band * BAND) as i32..((band + 1) * BAND) as i32, width.div_ceil(CELL as usize) as u32);
    let cells = |corners: [[f32; 3]; 3]| {
        let (least, most) = if span(&corners, 1).1 - span(&corners, 1).0 < 1.0 {
            span(&corners, 0)
        } else {
            Triangle::new(corners, 0).reach(&rows)
        };
        let cell = |column: f32| ((column / CELL) as u32).min(count - 1);
        cell(least - 0.01)..cell(most + 0.01) + 1
    };
    let facets =
        batches.iter().flat_map(|batch| batch.facet_bands[band].iter().map(|&index| &batch.facets[index as usize]));
    let occluders: Vec<_> =
        facets.filter_map(|facet| Some((Occluder::new(&facet.corners, pixel)?, cells(facet.corners)))).collect();
    let pairs =
        occluders.iter().zip(0u32..).flat_map(|((_, cells), number)| cells.clone().map(move |cell| (cell, number)));
    let grid = Buckets::new(count as usize, pairs);

    let (mut found, mut intervals, mut visited) = (Vec::new(), Vec::new(), vec![usize::MAX; occluders.len()]);
    for (batch, first) in batches.iter().zip(firsts) {
        for &index in &batch.stroke_bands[band] {
            let (number, [a, b]) = (first + index as usize, batch.strokes[index as usize].ends);
            let (ends, reached) = ([a, b].map(|end| end.map(f64::from)), cells([a, b, b]));
            let [across, down, nearness] = [0, 1, 2].map(|axis| span(&[a, b], axis));
            intervals.clear();
            for &candidate in grid.span(reached.start as usize..reached.end as usize) {
                let occluder = &occluders[candidate as usize].0;
                let overlaps = |axis: usize, (least, most): (f32, f32)| {
                    (occluder.spans[axis].0 <= most + ROUNDING as f32)
                        & (occluder.spans[axis].1 >= least - ROUNDING as f32)
                };
                let in_front = f64::from(occluder.spans[2].1) > f64::from(nearness.0) * bias;
                if in_front & overlaps(0, across) & overlaps(1, down)
                    && std::mem::replace(&mut visited[candidate as usize], number) != number
                {
                    intervals.extend(occluder.hides(&ends, bias));
                    if intervals.last() == Some(&[0.0, 1.0]) {
                        break;
                    }
                }
            }
            merge(&mut intervals, 0.0);
            found.extend(intervals.iter().map(|&interval| (number, interval)));
        }
    }
    found
}

/// Sorts intervals, and joins those with no more than `gap` between them.
fn merge(intervals: &mut Vec<Interval>, gap: f64) {
    intervals.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
    intervals.dedup_by(|next, kept| {
        let joins = next[0] <= kept[1] + gap;
        kept[1] = if joins { kept[1].max(next[1]) } else { kept[1] };
        joins
    });
}
