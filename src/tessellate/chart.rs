//! Carrying a face's loops from space into its surface's parameters.

use crate::geom::{Bounds, Interval, Pole, Surface, Vec2, Vec3, round_pairs, signed_area};

/// A point of a face's outline.
#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub position: Vec3,
    pub uv: Vec2,
    /// Where it is a pole, one of its parameters means nothing.
    pub pole: Option<PoleSide>,
}

/// The side of the domain that a pole is.
#[derive(Clone, Copy, Debug)]
pub(super) struct PoleSide {
    /// The parameter that is constant there.
    pub axis: u8,
    pub is_max: bool,
}

/// A loop whose parameters change smoothly from each point to the next. Its first point is no pole.
#[derive(Clone, Debug)]
pub(super) struct Ring {
    pub points: Vec<Point>,
    /// What one lap adds to the parameters: whole periods where it winds round the surface, and otherwise zero.
    pub lap: Vec2,
}

impl Point {
    pub fn at_pole(pole: &Pole, position: Vec3) -> Self {
        Self {
            position,
            uv: Vec2::ith(pole.axis, pole.value),
            pole: Some(PoleSide { axis: pole.axis as u8, is_max: pole.is_max }),
        }
    }

    pub fn shifted(self, shift: Vec2) -> Self {
        Self { uv: self.uv + shift, ..self }
    }
}

impl Ring {
    pub fn winds(&self) -> bool {
        self.lap != Vec2::zeros()
    }

    /// Its corners in the parameter plane, where a pole is a segment between its neighbours.
    pub fn corners(&self) -> impl Iterator<Item = Vec2> {
        let count = self.points.len();
        self.points
            .iter()
            .enumerate()
            .flat_map(move |(index, point)| {
                let Some(pole) = point.pole else { return [Some(point.uv), None] };
                let neighbours = [self.points[index - 1], self.points[(index + 1) % count]];
                neighbours.map(|neighbour| {
                    let mut uv = neighbour.uv;
                    uv[pole.axis as usize] = point.uv[pole.axis as usize];
                    neighbour.pole.is_none().then_some(uv)
                })
            })
            .flatten()
    }

    pub fn area(&self) -> f64 {
        signed_area(self.corners())
    }

    /// About how far it is across the ring's narrow way: twice its area over its perimeter.
    pub fn width(&self, surface: &Surface) -> f64 {
        let [least, most] = self.extent();
        let jet = surface.eval((least + most) / 2.0);
        2.0 * self.area().abs() * jet.du.cross(&jet.dv).norm() / self.perimeter()
    }

    pub fn perimeter(&self) -> f64 {
        round_pairs(&self.points).map(|(a, b)| (b.position - a.position).norm()).sum()
    }

    /// The least and greatest parameters.
    pub fn extent(&self) -> [Vec2; 2] {
        self.corners().fold([self.points[0].uv; 2], |[least, most], uv| [least.inf(&uv), most.sup(&uv)])
    }

    pub fn shift(&mut self, shift: Vec2) {
        self.points.iter_mut().for_each(|point| point.uv += shift);
    }

    pub fn reverse(&mut self) {
        self.points[0].uv += self.lap;
        self.points[1..].reverse();
        self.lap = -self.lap;
    }
}

/// A surface, with what is needed to lay loops out on it.
pub(super) struct Chart<'a> {
    pub surface: &'a Surface,
    pub domain: [Interval; 2],
    pub poles: Vec<Pole>,
    pub tolerance: f64,
}

impl<'a> Chart<'a> {
    pub fn new(surface: &'a Surface, tolerance: f64) -> Self {
        Self { surface, domain: surface.domain(), poles: surface.poles(), tolerance }
    }

    /// The ring through the positions; `None` if they are all one pole.
    pub fn ring(&self, positions: &[Vec3]) -> Option<Ring> {
        let mut points: Vec<Point> =
            positions.iter().map(|&position| Point { position, uv: Vec2::zeros(), pole: None }).collect();
        self.mark_poles(&mut points);
        let first = points.iter().position(|point| point.pole.is_none())?;
        points.rotate_left(first);
        if self.surface.signed_distance(points[0].position).is_some() {
            points.iter_mut().for_each(|point| point.uv = self.surface.project(point.position));
        } else {
            let close = 0.02 * self.tolerance.min(0.01 * Bounds::of(positions.iter().copied()).diagonal());
            if self.trace(&mut points, close) > close {
                self.retrace(&mut points, close);
            }
        }
        for index in 1..points.len() {
            if points[index].pole.is_some() {
                points[index] = self.pole_point(points[index].position, points[index - 1].uv);
            }
        }
        let mut ring = Ring { points, lap: Vec2::zeros() };
        self.unwrap(&mut ring);
        Some(ring)
    }

    fn mark_poles(&self, points: &mut [Point]) {
        let size = if self.poles.is_empty() { 0.0 } else { Bounds::of(points.iter().map(|p| p.position)).diagonal() };
        let (rounding, sloppiness) = (1e-7 * size, (0.25 * self.tolerance).max(1e-3 * size));
        let count = points.len();
        for pole in &self.poles {
            for index in 0..count {
                let distance = |index: usize| (points[index % count].position - pole.position).norm();
                // A point that is only near counts if it is far nearer than its neighbours.
                let stands_out =
                    |neighbour: usize| distance(index) < 0.02 * distance(neighbour) || distance(neighbour) <= rounding;
                let near = distance(index) < sloppiness && stands_out(index + 1) && stands_out(index + count - 1);
                if near || distance(index) <= rounding {
                    points[index] = Point::at_pole(pole, points[index].position);
                }
            }
        }
    }

    /// The pole at this position. Of two at one place, as on a torus with no hole, it is the one on `beside`'s side.
    fn pole_point(&self, position: Vec3, beside: Vec2) -> Point {
        let distance = |pole: &Pole| {
            let in_parameters = (pole.value - beside[pole.axis]).abs() / self.domain[pole.axis].length();
            (pole.position - position).norm() + 0.01 * self.tolerance * in_parameters
        };
        let nearest = self.poles.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        nearest.map_or(Point { position, uv: beside, pole: None }, |pole| Point::at_pole(pole, position))
    }

    /// Finds each point from the one before, and searches the whole surface where that leaves it too far off.
    ///
    /// A surface may overlap itself, as a thread's turns do, and the first point may land on the wrong sheet. The
    /// trace is forced onto the right one where the sheets part, so it goes on round until it meets itself.
    /// Returns the gap that it came to put up with.
    fn trace(&self, points: &mut [Point], mut expected_gap: f64) -> f64 {
        let (mut last, count): (Option<Vec2>, usize) = (None, points.len());
        for step in 0..3 * count {
            let point = &mut points[step % count];
            if point.pole.is_some() {
                last = None;
                continue;
            }
            let near = last.map(|start| self.surface.project_near(point.position, start));
            let (mut uv, gap) = near.unwrap_or((Vec2::zeros(), f64::INFINITY));
            if gap > expected_gap {
                let found = if step < count { self.surface.project(point.position) } else { point.uv };
                let found_gap = (self.surface.point(found) - point.position).norm();
                if found_gap < 0.7 * gap {
                    uv = found;
                }
                expected_gap = expected_gap.max(1.5 * gap.min(found_gap));
            }
            let meets = |axis: usize| {
                let (range, held) = (self.domain[axis], point.uv[axis]);
                (range.nearest_repeat(uv[axis], held) - held).abs() <= 1e-3 * range.length()
            };
            if step >= count && meets(0) && meets(1) {
                break;
            }
            (point.uv, last) = (uv, Some(uv));
        }
        expected_gap
    }

    /// Traces backwards where points are not `close` to the surface. On a thin rim, even a search of the whole surface
    /// can land on the wrong side, and the forward trace then stays there as far as the rim's crest.
    fn retrace(&self, points: &mut [Point], close: f64) {
        let count = points.len();
        for step in 0..2 * count {
            let index = count - 1 - step % count;
            let (point, after) = (points[index], points[(index + 1) % count]);
            let gap = (self.surface.point(point.uv) - point.position).norm();
            let is_doubtful = gap > close && point.pole.is_none() && after.pole.is_none();
            match is_doubtful.then(|| self.surface.project_near(point.position, after.uv)) {
                Some((uv, nearer)) if nearer < 0.25 * gap => points[index].uv = uv,
                _ if step >= count => return,
                _ => {}
            }
        }
    }

    /// Shifts parameters by whole periods so that they run on smoothly, with the face on the ring's left.
    fn unwrap(&self, ring: &mut Ring) {
        if !self.domain.iter().any(|range| range.periodic) {
            return;
        }
        let (first, count) = (ring.points[0], ring.points.len());
        let (mut last, mut passed) = (first, None);
        for index in 1..=count {
            let mut point = ring.points[index % count];
            if point.pole.is_some() {
                passed = point.pole;
                continue;
            }
            point.uv = match passed.take() {
                Some(pole) => self.beyond_pole(pole, last.uv, point.uv),
                None => self.continued(&last, &point),
            };
            last = point;
            if index < count {
                ring.points[index] = point;
            }
        }
        let whole = |axis: usize| {
            let (range, change) = (self.domain[axis], last.uv[axis] - first.uv[axis]);
            if range.periodic { (change / range.length()).round() * range.length() } else { 0.0 }
        };
        ring.lap = Vec2::new(whole(0), whole(1));
    }

    /// The repeat of a point's parameters that follows on from the point before.
    fn continued(&self, last: &Point, point: &Point) -> Vec2 {
        let mut uv = Vec2::from_fn(|axis, _| self.domain[axis].nearest_repeat(point.uv[axis], last.uv[axis]));
        for (axis, range) in self.domain.iter().enumerate() {
            let step = uv[axis] - last.uv[axis];
            // One straight stretch of a spline may take up most of its parameters, so the long way may be right.
            if range.periodic
                && step.abs() > range.length() / 4.0
                && self.surface.signed_distance(point.position).is_none()
            {
                let long_way = uv - Vec2::ith(axis, range.length() * step.signum());
                let miss = |uv: Vec2| {
                    (self.surface.point((uv + last.uv) / 2.0) - (last.position + point.position) / 2.0).norm()
                };
                if miss(long_way) < 0.5 * miss(uv) {
                    uv = long_way;
                }
            }
        }
        uv
    }

    /// The repeat of `uv` that a ring reaches by going along a pole's side with the face on its left.
    fn beyond_pole(&self, pole: PoleSide, last: Vec2, mut uv: Vec2) -> Vec2 {
        let free = 1 - pole.axis as usize;
        let range = self.domain[free];
        if range.periodic {
            let sign = if pole.is_max == (pole.axis == 0) { 1.0 } else { -1.0 };
            let ahead = ((uv[free] - last[free]) * sign).rem_euclid(range.length());
            // Leaving along the meridian that it came by, as a seam does, it goes all the way round.
            let ahead = if ahead < 1e-6 * range.length() { ahead + range.length() } else { ahead };
            uv[free] = range.nearest_repeat(uv[free], last[free] + ahead * sign);
        }
        uv
    }
}
