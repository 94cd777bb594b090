//! Staggered rows of points for spheres and tori.
//!
//! Their curvature depends on v alone, so a near-perfect mesh can be laid out directly. That takes a quarter fewer
//! triangles than refinement would, and half the time. Refinement then mends the rows' fit to the outline.

use super::MAX_TRIANGLES;
use super::chart::Ring;
use super::gauge::Gauge;
use super::sizing::Sizing;
use crate::geom::{Vec2, round_pairs};

/// The distances between rows, in units of the longest side. Rows of equal counts make equilateral triangles.
/// Where the count changes, some points come to stand right above others, and the diagonals must fit too.
const STAGGERED: f64 = 0.855;
const UNALIGNED: f64 = 0.62;
/// The spacing in a row, in the same unit, and how much closer it may get before the count changes.
const SPACING: f64 = 0.98;
const SLACK: f64 = 1.2;
/// Points keep this share of a cell away from the outline.
const MARGIN: f64 = 0.45;

struct Row {
    v: f64,
    count: usize,
}

/// Points inside the rings and clear of them; none where the face is only a few triangles across.
/// `None` where they would be far too many.
pub(super) fn points_within(rings: &[Ring], gauge: &Gauge, sizing: &Sizing) -> Option<Vec<Vec2>> {
    let [least, most] = rings[0].extent();
    let rows = rows(least, most, gauge, sizing)?;
    if rows.len() < 5 || rows.iter().all(|row| row.count < 5) {
        return Some(Vec::new());
    }

    // For each row: where the outline crosses it, and the ranges of u in which the outline is too near.
    let mut crossings: Vec<Vec<f64>> = vec![Vec::new(); rows.len()];
    let mut taken: Vec<Vec<[f64; 2]>> = vec![Vec::new(); rows.len()];
    for corners in rings.iter().map(|ring| ring.corners().collect::<Vec<_>>()) {
        for (a, b) in round_pairs(&corners) {
            let (low, high) = (a.y.min(b.y), a.y.max(b.y));
            let u_at = |v: f64| a.x + (b.x - a.x) * ((v - a.y) / (b.y - a.y)).clamp(0.0, 1.0);
            let first = rows.partition_point(|row| row.v < low).saturating_sub(1).max(1);
            for index in (first..rows.len() - 1).take_while(|&index| rows[index - 1].v <= high) {
                let v = rows[index].v;
                crossings[index].extend(((a.y > v) != (b.y > v)).then(|| u_at(v)));
                let (below, above) = (v - MARGIN * (v - rows[index - 1].v), v + MARGIN * (rows[index + 1].v - v));
                if high > below && low < above {
                    let [one, other] = if low == high { [a.x, b.x] } else { [u_at(below), u_at(above)] };
                    taken[index].push([one.min(other), one.max(other)]);
                }
            }
        }
    }

    let mut points = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let step = (most.x - least.x) / row.count as f64;
        let is_free = |&u: &f64| {
            let inside = crossings[index].iter().filter(|&&crossing| crossing < u).count() % 2 == 1;
            inside && !taken[index].iter().any(|&[from, to]| u > from - MARGIN * step && u < to + MARGIN * step)
        };
        let along = (0..row.count).map(|place| least.x + step * (place as f64 + 0.5 * (index % 2) as f64));
        points.extend(along.filter(is_free).map(|u| Vec2::new(u, row.v)));
    }
    Some(points)
}

/// Rows from the least v to the greatest, both included.
fn rows(least: Vec2, most: Vec2, gauge: &Gauge, sizing: &Sizing) -> Option<Vec<Row>> {
    let curvature = |v: f64| gauge.node_at(Vec2::new(least.x, v.min(most.y))).metric;
    let rise = |share: f64, v: f64| (share / curvature(v).vv.sqrt()).min(sizing.steps.y);
    let needed = |from: f64, to: f64| {
        let step = (SPACING / curvature(from).uu.max(curvature(to).uu).sqrt()).min(sizing.steps.x);
        ((most.x - least.x) / step - 1e-6).ceil().max(1.0)
    };
    let mut rows = vec![Row { v: least.y, count: needed(least.y, least.y) as usize }];
    let (mut v, mut count, mut total) = (least.y, rows[0].count as f64, 0.0);
    while v < most.y - 1e-6 * (most.y - least.y) {
        let step = rise(STAGGERED, v);
        let ahead = needed(v + step, v + 2.0 * step);
        if (ahead..=ahead * SLACK).contains(&count) {
            v += step;
        } else {
            // Where the need is growing, the new count is made to last.
            let lasting = (1..8)
                .map(|rows| needed(v + step, v + step * f64::from(rows + 1)))
                .filter(|&later| later <= ahead * SLACK);
            (v, count) = (v + rise(UNALIGNED, v), lasting.fold(ahead, f64::max));
        }
        total += count;
        if total > MAX_TRIANGLES as f64 {
            return None;
        }
        rows.push(Row { v, count: count as usize });
    }
    let squeeze = (most.y - least.y) / (v - least.y);
    rows.iter_mut().for_each(|row| row.v = least.y + (row.v - least.y) * squeeze);
    Some(rows)
}
