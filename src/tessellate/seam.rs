//! Laying a face's rings flat: a face that goes round its surface is cut open along a seam.
//!
//! Such a face is a band between a floor and a ceiling, each of them a ring that winds round, a pole, or a side of
//! the domain. The seam climbs from vertex to vertex, from the floor by way of any holes in its path to the ceiling.

use std::sync::Arc;

use super::chart::{Chart, Point, Ring};
use super::polyline::{Limits, Polyline};
use crate::geom::triangulation::orientation;
use crate::geom::{Bounds, CurveSpan, Surface, Vec2, round_pairs};

/// Rings that close in the parameter plane and bound the face. New borders are sampled within `limits`.
pub(super) fn lay_flat(chart: &Chart, mut rings: Vec<Ring>, limits: Limits) -> Result<Vec<Ring>, &'static str> {
    let Some(round_axis) = (0..2).find(|&axis| chart.domain[axis].periodic) else { return Ok(rings) };
    settle_pole_passages(chart, &mut rings);
    let (winding, mut holes): (Vec<Ring>, Vec<Ring>) = rings.into_iter().partition(Ring::winds);
    let outline = match &winding[..] {
        [] => {
            let areas: Vec<f64> = holes.iter().map(Ring::area).collect();
            let largest = (0..holes.len()).max_by(|&a, &b| areas[a].abs().total_cmp(&areas[b].abs()));
            match largest.ok_or("it has no boundary")? {
                largest if areas[largest] < 0.0 && is_hole_in_closed_surface(chart, &holes[largest]) => {
                    let (band, floor, ceiling) = whole_surface(chart, round_axis, &holes, limits)?;
                    band.cut_open(floor, ceiling, &mut holes)?
                }
                largest => holes.swap_remove(largest),
            }
        }
        [first, ..] => {
            let band = Band::along(chart, first.lap, limits);
            let (floor, ceiling) = band.borders(winding)?;
            band.cut_open(floor, ceiling, &mut holes)?
        }
    };
    holes.iter_mut().for_each(|hole| shift_into(chart, hole, &outline));
    holes.insert(0, outline);
    Ok(holes)
}

/// Whether the surface has no border, so that only a ring's direction tells its inside from its outside.
fn trusts_direction(chart: &Chart) -> bool {
    // Systems disagree on which way the normal of an apple or lemon points.
    let passes_through_itself =
        matches!(chart.surface, Surface::Torus { major, .. } if *major != 0.0 && !chart.poles.is_empty());
    !passes_through_itself && (chart.poles.len() == 2 || chart.domain.iter().all(|range| range.periodic))
}

/// Unwinds a ring that passes a pole on the wrong side, as it does where its direction is wrongly flagged.
fn settle_pole_passages(chart: &Chart, rings: &mut [Ring]) {
    let only_one_winds = rings.iter().filter(|ring| ring.winds()).count() == 1;
    for ring in rings.iter_mut().filter(|ring| ring.winds()) {
        let (count, lap) = (ring.points.len(), ring.lap);
        let poles = || (1..count).filter_map(|index| ring.points[index].pole.map(|pole| (index, pole)));
        let winds_twice = (0..2).any(|axis| lap[axis].abs() > 1.5 * chart.domain[axis].length());
        // The face is on the ring's left, and cannot end there in a pole that the ring passes through.
        let passes_its_cap =
            poles().any(|(_, pole)| pole.is_max == (lap.perp(&Vec2::ith(pole.axis as usize, 1.0)) > 0.0));
        if !(winds_twice || only_one_winds && (passes_its_cap || !trusts_direction(chart))) {
            continue;
        }
        // The passage to change is the one that went furthest the way that the ring winds.
        let beyond = |index: usize| ring.points.get(index + 1).map_or(ring.points[0].uv + lap, |point| point.uv);
        let advance = |index: usize| (beyond(index) - ring.points[index - 1].uv).dot(&lap);
        if let Some((index, _)) = poles().max_by(|a, b| advance(a.0).total_cmp(&advance(b.0))) {
            ring.points[index + 1..].iter_mut().for_each(|point| point.uv -= lap);
            ring.lap = Vec2::zeros();
        }
    }
}

/// Whether a clockwise ring is meant as a hole, with the whole rest of the surface as the face.
fn is_hole_in_closed_surface(chart: &Chart, ring: &Ring) -> bool {
    let [least, most] = ring.extent();
    let has_seam = (0..2)
        .any(|axis| chart.domain[axis].periodic && most[axis] - least[axis] > 0.999 * chart.domain[axis].length());
    // The direction of a hair-thin ring is down to the file's sloppiness.
    let is_thin = ring.width(chart.surface) < 2e-3 * ring.perimeter();
    trusts_direction(chart) && !has_seam && !is_thin
}

/// The band that covers a closed surface, with borders that miss the holes.
fn whole_surface<'a>(
    chart: &'a Chart,
    axis: usize,
    holes: &[Ring],
    limits: Limits,
) -> Result<(Band<'a>, Border, Border), &'static str> {
    let band_along = |axis: usize| Band::along(chart, Vec2::ith(axis, chart.domain[axis].length()), limits);
    if !chart.domain[1 - axis].periodic {
        let band = band_along(axis);
        let (floor, ceiling) = (band.side(false)?, band.side(true)?);
        return Ok((band, floor, ceiling));
    }
    for band in [band_along(0), band_along(1)] {
        let across = 1 - band.axis;
        let period = chart.domain[across].length();
        let spans: Vec<[f64; 2]> = holes.iter().map(|hole| hole.extent().map(|uv| uv[across])).collect();
        // Above each hole: how far it is to the next one, or less than zero where another covers that level.
        let room_above = |level: f64| {
            let room = |&[low, high]: &[f64; 2]| ((low - level).rem_euclid(period), high - low);
            spans
                .iter()
                .map(room)
                .map(|(room, size)| if room + size > period * (1.0 + 1e-9) { -1.0 } else { room })
                .fold(period, f64::min)
        };
        let roomiest = spans.iter().map(|span| (span[1], room_above(span[1]))).max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((level, room)) = roomiest.filter(|(_, room)| *room > 0.0) {
            let floor = band.level_ring(level + room / 2.0);
            let mut ceiling = floor.clone();
            ceiling.shift(band.rise());
            ceiling.reverse();
            return Ok((band, Border::Ring(floor), Border::Ring(ceiling)));
        }
    }
    Err("its holes leave no way round the surface")
}

/// Moves a hole by whole periods to where the outline holds it.
fn shift_into(chart: &Chart, hole: &mut Ring, outline: &Ring) {
    let ([least, most], [low, high]) = (outline.extent(), hole.extent());
    let (centre, target) = ((low + high) / 2.0, (least + most) / 2.0);
    hole.shift(Vec2::from_fn(|axis, _| chart.domain[axis].nearest_repeat(centre[axis], target[axis]) - centre[axis]));
    // A slanting outline, such as a thread's, spans several periods, and the nearest repeat may be outside it.
    let repeats = |axis: usize| {
        let range = chart.domain[axis];
        let reach =
            if range.periodic { ((most[axis] - least[axis]) / range.length() - 1e-9).floor() as i32 } else { 0 };
        (-reach..=reach).map(move |laps| if laps == 0 { 0.0 } else { f64::from(laps) * range.length() })
    };
    let shifts: Vec<Vec2> = repeats(0).flat_map(|u| repeats(1).map(move |v| Vec2::new(u, v))).collect();
    if shifts.len() > 1 {
        let corners: Vec<Vec2> = outline.corners().collect();
        let probes: Vec<Vec2> = hole.corners().step_by(hole.points.len().div_ceil(3)).collect();
        let held = |shift: &Vec2| probes.iter().filter(|&probe| encloses(&corners, probe + shift)).count();
        hole.shift(shifts.into_iter().max_by_key(|shift| (held(shift), *shift == Vec2::zeros())).unwrap_or_default());
    }
}

fn encloses(corners: &[Vec2], point: Vec2) -> bool {
    let crosses_ray = |&(a, b): &(&Vec2, &Vec2)| {
        (a.y > point.y) != (b.y > point.y) && (orientation(*a, *b, point) > 0.0) == (b.y > a.y)
    };
    round_pairs(corners).filter(crosses_ray).count() % 2 == 1
}

/// The floor or ceiling of a band.
enum Border {
    /// A floor runs along the band's lap, and a ceiling against it.
    Ring(Ring),
    Pole(Point),
}

/// One way round a surface. "Up" is to the left of the lap.
struct Band<'a> {
    chart: &'a Chart<'a>,
    /// The parameter that grows along the lap.
    axis: usize,
    lap: Vec2,
    limits: Limits,
}

impl<'a> Band<'a> {
    fn along(chart: &'a Chart<'a>, lap: Vec2, limits: Limits) -> Self {
        let axis = usize::from(lap.x == 0.0);
        // Chosen so that up is where the other parameter grows.
        let forward = (lap[axis] > 0.0) == (axis == 0);
        Self { chart, axis, lap: if forward { lap } else { -lap }, limits }
    }

    fn laps(&self, uv: Vec2) -> f64 {
        uv[self.axis] / self.lap[self.axis]
    }

    fn height(&self, uv: Vec2) -> f64 {
        uv[1 - self.axis] - self.laps(uv) * self.lap[1 - self.axis]
    }

    /// One period upwards, on a surface that closes that way too.
    fn rise(&self) -> Vec2 {
        Vec2::ith(1 - self.axis, self.chart.domain[1 - self.axis].length())
    }

    /// The average height of a ring that winds round.
    fn level(&self, ring: &Ring) -> f64 {
        let corners: Vec<Vec2> = ring.corners().chain([ring.points[0].uv + ring.lap]).collect();
        let strip = |ends: &[Vec2]| (self.height(ends[0]) + self.height(ends[1])) / 2.0 * self.laps(ends[1] - ends[0]);
        corners.windows(2).map(strip).sum::<f64>() / self.laps(ring.lap)
    }

    fn is_floor(&self, ring: &Ring) -> bool {
        self.laps(ring.lap) > 0.0
    }

    fn as_border(&self, mut ring: Ring, floor: bool) -> Border {
        if self.is_floor(&ring) != floor {
            ring.reverse();
        }
        Border::Ring(ring)
    }

    /// The floor and ceiling, given the rings that wind round.
    fn borders(&self, mut rings: Vec<Ring>) -> Result<(Border, Border), &'static str> {
        let across = self.chart.domain[1 - self.axis];
        if rings.len() > 2 || rings.iter().any(|ring| ring.lap != self.lap && ring.lap != -self.lap) {
            return Err("its loops wind round the surface in ways that enclose no one region");
        }
        let one = rings.swap_remove(0);
        let Some(other) = rings.pop() else {
            let has_pole =
                |is_max: bool| self.chart.poles.iter().any(|pole| pole.axis != self.axis && pole.is_max == is_max);
            let floor = if has_pole(true) == has_pole(false) { self.is_floor(&one) } else { has_pole(true) };
            let (ring, side) = (self.as_border(one, floor), self.side(floor)?);
            return Ok(if floor { (ring, side) } else { (side, ring) });
        };
        let climb = self.level(&other) - self.level(&one);
        let one_is_floor = match across.periodic {
            false => climb > 0.0,
            true if self.is_floor(&one) != self.is_floor(&other) => self.is_floor(&one),
            // The directions contradict each other, and the narrower of the two bands is the likelier.
            true => climb.rem_euclid(across.length()) < across.length() / 2.0,
        };
        let (floor, mut ceiling, climb) = if one_is_floor { (one, other, climb) } else { (other, one, -climb) };
        if across.periodic {
            ceiling.shift(self.rise() * (1.0 - (climb / across.length() - 1e-9).ceil()));
        }
        Ok((self.as_border(floor, true), self.as_border(ceiling, false)))
    }

    /// The domain's own upper or lower side.
    fn side(&self, upper: bool) -> Result<Border, &'static str> {
        let across = self.chart.domain[1 - self.axis];
        let level = if upper { across.max } else { across.min };
        match self.chart.poles.iter().find(|pole| pole.axis != self.axis && pole.is_max == upper) {
            Some(pole) => Ok(Border::Pole(Point::at_pole(pole, pole.position))),
            None if level.is_finite() && !across.periodic => Ok(self.as_border(self.level_ring(level), !upper)),
            None => Err("one loop winds round the surface, and nothing bounds the face's other end"),
        }
    }

    /// A new floor at a constant value of the other parameter.
    fn level_ring(&self, level: f64) -> Ring {
        let uv = Vec2::ith(1 - self.axis, level);
        let start = Point { position: self.chart.surface.point(uv), uv, pole: None };
        Ring { points: [vec![start], self.points_between(uv, uv + self.lap)].concat(), lap: self.lap }
    }

    /// The inner points of a new border along a straight path in the parameters.
    fn points_between(&self, from: Vec2, to: Vec2) -> Vec<Point> {
        let ruled = matches!(self.chart.surface, Surface::Cylinder { .. } | Surface::Cone { .. });
        if ruled && (to.x - from.x).abs() < 1e-3 {
            return Vec::new();
        }
        let span = CurveSpan::on_surface(Arc::new(self.chart.surface.clone()), from, to);
        // Finer than this, the face would need far too many triangles. It then fails without first filling the memory.
        let finest = 1e-8 * Bounds::of([0.0, 0.2, 0.45, 0.7, 0.9].map(|fraction| span.point(fraction))).diagonal();
        let samples = Polyline::new(&span, Limits { sag: self.limits.sag.max(finest), ..self.limits }, &[]).samples;
        let inner = samples[1..samples.len() - 1].iter();
        inner
            .map(|sample| Point { position: sample.position, uv: from.lerp(&to, sample.fraction), pole: None })
            .collect()
    }

    /// The index of the ring's highest point, or of its lowest where `sign` is -1. Poles do not count.
    fn extreme(&self, ring: &Ring, sign: f64) -> usize {
        let ordinary = (0..ring.points.len()).rev().filter(|&index| ring.points[index].pole.is_none());
        let height = |index: usize| sign * self.height(ring.points[index].uv);
        ordinary.max_by(|&a, &b| height(a).total_cmp(&height(b))).unwrap_or(0)
    }

    /// The band's outline, with the seam on both sides. The holes that the seam runs through become part of it.
    fn cut_open(&self, floor: Border, ceiling: Border, holes: &mut Vec<Ring>) -> Result<Ring, &'static str> {
        for hole in holes.iter_mut() {
            if hole.area() > 0.0 {
                hole.reverse();
            }
            if let (Border::Ring(floor), true) = (&floor, self.chart.domain[1 - self.axis].periodic) {
                let above = self.height(hole.points[0].uv) - self.height(floor.points[self.extreme(floor, -1.0)].uv);
                hole.shift(self.rise() * -(above / self.rise().sum()).floor());
            }
        }
        // The ceiling, where it is a ring, is the last of the rings that the seam may climb to.
        let (mut rings, top_pole) = match ceiling {
            Border::Ring(ring) => (std::mem::take(holes).into_iter().chain([ring]).collect(), None),
            Border::Pole(pole) => (std::mem::take(holes), Some(pole)),
        };
        // Both sides of the outline are listed upwards; the right one is a lap further on.
        let (mut left, mut right, mut bottom) = (Vec::new(), Vec::new(), Vec::new());
        let mut foot = match &floor {
            Border::Pole(pole) => *pole,
            Border::Ring(ring) => {
                bottom = round_from(ring, self.extreme(ring, 1.0));
                bottom[0]
            }
        };
        let top = loop {
            let target = self.next_foothold(&foot, &rings, top_pole.is_some())?;
            let head = target.map(|(ring, index, shift)| rings[ring].points[index].shifted(shift)).or(top_pole);
            let head = head.ok_or("its loops cross")?;
            let climb = self.climb(&foot, &head);
            left.extend(&climb);
            right.extend(&climb);
            let Some((ring, index, shift)) = target else { break vec![head] };
            let mut ring = rings.remove(ring);
            ring.shift(shift);
            let lap = round_from(&ring, index);
            if ring.winds() {
                break lap.into_iter().map(|point| point.shifted(self.lap)).collect();
            }
            // A hole runs clockwise: up its side that faces back along the lap, and down the other.
            let exit = (self.extreme(&ring, 1.0) + ring.points.len() - index) % ring.points.len();
            right.extend(&lap[..=exit]);
            left.extend(lap[exit..].iter().rev());
            foot = lap[exit];
        };
        *holes = rings;
        if let Border::Pole(pole) = floor {
            bottom.push(pole);
        }
        let right = right.into_iter().map(|point: Point| point.shifted(self.lap));
        let mut points: Vec<Point> = bottom.into_iter().chain(right).chain(top).chain(left.into_iter().rev()).collect();
        points.dedup_by(|a, b| a.position == b.position && (a.uv - b.uv).norm() < 1e-9 * self.lap.norm());
        if points.len() > 1 && points[0].position == points[points.len() - 1].position {
            points.pop();
        }
        let first = points.iter().position(|point| point.pole.is_none()).ok_or("it has no area")?;
        points.rotate_left(first);
        Ok(Ring { points, lap: Vec2::zeros() })
    }

    /// The seam's inner points between two footholds. To or from a pole it follows a meridian.
    fn climb(&self, foot: &Point, head: &Point) -> Vec<Point> {
        let (mut from, mut to) = (foot.uv, head.uv);
        if foot.pole.is_some() {
            from[self.axis] = to[self.axis];
        } else if head.pole.is_some() {
            to[self.axis] = from[self.axis];
        }
        if foot.position == head.position && foot.pole.is_none() && (to - from).norm() < 1e-9 * self.lap.norm() {
            return Vec::new();
        }
        self.points_between(from, to)
    }

    /// The ring, point and shift that the seam climbs to from `foot`; `None` where the way to the top pole is free.
    fn next_foothold(
        &self,
        foot: &Point,
        rings: &[Ring],
        to_pole: bool,
    ) -> Result<Option<(usize, usize, Vec2)>, &'static str> {
        if foot.pole.is_some() {
            let lowest =
                rings.iter().enumerate().map(|(ring, points)| (ring, self.extreme(points, -1.0), Vec2::zeros()));
            let height = |&(ring, index, _): &(usize, usize, Vec2)| self.height(rings[ring].points[index].uv);
            return Ok(lowest.min_by(|a, b| height(a).total_cmp(&height(b))));
        }
        let across = 1 - self.axis;
        if to_pole {
            let mut pole = foot.uv;
            pole[across] = self.chart.domain[across].max;
            if self.is_clear(foot.uv, pole, rings) {
                return Ok(None);
            }
        }
        let points = || rings.iter().flat_map(|ring| &ring.points).filter(|point| point.pole.is_none());
        let base = self.height(foot.uv);
        let room = points().map(|point| self.height(point.uv) - base).fold(f64::MIN_POSITIVE, f64::max);
        let mut candidates = Vec::new();
        for (ring, points) in rings.iter().enumerate() {
            for (index, point) in points.points.iter().enumerate().filter(|(_, point)| point.pole.is_none()) {
                let (aside, up) = (self.laps(point.uv - foot.uv), (self.height(point.uv) - base) / room);
                // Straight up keeps the seam within tolerance; near keeps it clear of the other holes.
                let cost = (aside - aside.round()).abs() + 0.05 * up.abs() + if up < -1e-9 { 1.0 } else { 0.0 };
                candidates.push((cost, (ring, index, self.lap * -aside.round())));
            }
        }
        candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut in_order = candidates.iter().map(|candidate| candidate.1);
        let clear = |&(ring, index, shift): &(usize, usize, Vec2)| {
            self.is_clear(foot.uv, rings[ring].points[index].uv + shift, rings)
        };
        // Where coarse rings cross, nothing may be clear; the crossing is then found and mended like any other.
        in_order.clone().take(256).find(clear).or(in_order.next()).map(Some).ok_or("its loops cross")
    }

    /// Whether the straight path crosses no ring, nor any repeat of one.
    fn is_clear(&self, from: Vec2, to: Vec2, rings: &[Ring]) -> bool {
        let apart = |a: f64, b: f64| a.min(b) < 0.0 && a.max(b) > 0.0;
        let blocks = |a: Vec2, b: Vec2| {
            let shift = self.lap * self.laps((from + to - a - b) / 2.0).round();
            let (a, b) = (a + shift, b + shift);
            let meets_end =
                [a, b].iter().any(|end| (end - to).norm().min((end - from).norm()) < 1e-9 * self.lap.norm());
            let (side_a, side_b) = (orientation(from, to, a), orientation(from, to, b));
            !meets_end
                && (apart(side_a, side_b) || side_a == 0.0)
                && apart(orientation(a, b, from), orientation(a, b, to))
        };
        !rings.iter().any(|ring| {
            ring.corners().zip(ring.corners().skip(1).chain([ring.points[0].uv + ring.lap])).any(|(a, b)| blocks(a, b))
        })
    }
}

/// A ring's points from one of them round to the same again, a lap on.
fn round_from(ring: &Ring, start: usize) -> Vec<Point> {
    let lapped = ring.points[..=start].iter().map(|point| point.shifted(ring.lap));
    ring.points[start..].iter().copied().chain(lapped).collect()
}
