//! Rational cubic Bézier curves in the plane, which every piece of a profile can be written as.
//!
//! Such a curve lies in the hull of its control points, and halving it shrinks that hull fourfold across. Each question
//! here is answered from the hulls where they decide it, and otherwise for the halves.

use super::piece::{angle_between, left};
use crate::geom::{Bounds, Vec2, Vec3, distance_to_segment};

/// Control points as x, y and 1, each times its weight.
#[derive(Clone, Copy, Debug)]
pub struct Bezier(pub [Vec3; 4]);

impl Bezier {
    pub fn cubic(points: [Vec2; 4]) -> Self {
        Self(points.map(|point| point.push(1.0)))
    }

    /// The quadratic curve with a weight for its middle point, raised in degree.
    pub fn conic([from, corner, to]: [Vec2; 3], weight: f64) -> Self {
        let (from, corner, to) = (from.push(1.0), corner.push(1.0) * weight, to.push(1.0));
        Self([from, (from + corner * 2.0) / 3.0, (to + corner * 2.0) / 3.0, to])
    }

    /// An arc that turns anticlockwise by well under half a turn, or clockwise where `turn` is negative.
    pub fn arc(from: Vec2, to: Vec2, turn: f64) -> Self {
        let (sin, cos) = libm::sincos(turn / 2.0);
        Self::conic([from, (from + to - left(to - from) * (sin / cos)) / 2.0, to], cos)
    }

    /// The control points of curves that lie end to end.
    pub fn chain(curves: &[Self]) -> impl Iterator<Item = Vec3> {
        curves
            .first()
            .map(|first| first.0[0])
            .into_iter()
            .chain(curves.iter().flat_map(|curve| curve.0[1..].to_owned()))
    }

    pub fn points(&self) -> [Vec2; 4] {
        self.0.map(|point| point.xy() / point.z)
    }

    pub fn reversed(&self) -> Self {
        let [a, b, c, d] = self.0;
        Self([d, c, b, a])
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.points().map(|point| point.push(0.0)))
    }

    /// The length of its control polygon, which is a little more than its own.
    pub fn girth(&self) -> f64 {
        self.points().windows(2).map(|side| (side[1] - side[0]).norm()).sum()
    }

    /// The area between `origin` and a curve whose weights are all 1.
    pub fn cubic_area(&self, origin: Vec2) -> f64 {
        let [a, b, c, d] = self.points().map(|point| point - origin);
        (6.0 * (a.perp(&b) + c.perp(&d)) + 3.0 * (a.perp(&c) + b.perp(&c) + b.perp(&d)) + a.perp(&d)) / 20.0
    }

    /// The parts before and after a parameter, by de Casteljau's steps.
    pub fn split(&self, at: f64) -> [Self; 2] {
        let ([a, b, c, d], mix) = (self.0, |from: Vec3, to: Vec3| from + (to - from) * at);
        let (ab, bc, cd) = (mix(a, b), mix(b, c), mix(c, d));
        let (abc, bcd) = (mix(ab, bc), mix(bc, cd));
        let middle = mix(abc, bcd);
        [Self([a, ab, abc, middle]), Self([middle, bcd, cd, d])]
    }

    fn halves(&self) -> [Self; 2] {
        self.split(0.5)
    }

    /// Its ends, and a bound on how far it strays from the line between them.
    fn chord(&self) -> ([Vec2; 2], f64) {
        let [from, b, c, to] = self.points();
        ([from, to], distance(b, [from, to]).max(distance(c, [from, to])))
    }

    /// The greatest of `best` and of its points' heights along a unit vector, to within `near`.
    pub fn reach_along(&self, direction: Vec2, best: f64, near: f64) -> f64 {
        let [from, b, c, to] = self.points().map(|point| point.dot(&direction));
        let best = best.max(from).max(to);
        if b.max(c) <= best + near {
            return best;
        }
        self.halves().iter().fold(best, |best, half| half.reach_along(direction, best, near))
    }

    /// The angle that it covers as seen from a point that is more than `near` away from it.
    pub fn angle_about(&self, point: Vec2, near: f64) -> f64 {
        let (ends, sag) = self.chord();
        if sag <= near / 2.0 || distance(point, ends) > sag {
            return angle_between(ends[0] - point, ends[1] - point);
        }
        self.halves().iter().map(|half| half.angle_about(point, near)).sum()
    }

    /// A point where it comes within `near` of another curve.
    pub fn meeting(&self, other: &Self, near: f64) -> Option<Vec2> {
        let ((ends, sag), (other_ends, other_sag)) = (self.chord(), other.chord());
        let (gap, place) = gap(ends, other_ends);
        if gap > sag + other_sag + near {
            None
        } else if sag + other_sag <= near {
            Some(place)
        } else if sag >= other_sag {
            self.halves().iter().find_map(|half| half.meeting(other, near))
        } else {
            other.halves().iter().find_map(|half| half.meeting(self, near))
        }
    }

    /// The same for a curve that starts where this one ends, less the part within `joint` of there.
    pub fn meeting_next(&self, next: &Self, near: f64, joint: f64) -> Option<Vec2> {
        let (before, after) = (self.points(), next.points());
        let (at, unit) = (after[0], |vector: Vec2| vector.try_normalize(0.0).unwrap_or_default());
        let onward = unit(at - before[0]) + unit(after[3] - at);
        let is_parted = before[..3].iter().all(|point| (point - at).dot(&onward) <= 0.0)
            && after[1..].iter().all(|point| (point - at).dot(&onward) >= 0.0);
        if is_parted && onward.norm() > 1e-6 {
            return None;
        }
        // The longer is halved, so that what is left of both shrinks round the joint.
        match (self.girth(), next.girth()) {
            (first, second) if first.max(second) <= joint => None,
            (first, second) if first >= second => {
                let [far, close] = self.halves();
                far.meeting(next, near).or_else(|| close.meeting_next(next, near, joint))
            }
            _ => {
                let [close, far] = next.halves();
                far.meeting(self, near).or_else(|| self.meeting_next(&close, near, joint))
            }
        }
    }

    /// A point where it crosses itself in a loop that is longer than `joint`.
    pub fn crossing(&self, near: f64, joint: f64) -> Option<Vec2> {
        let points = self.points();
        let only_advances = points.windows(2).all(|side| (side[1] - side[0]).dot(&(points[3] - points[0])) >= 0.0);
        if only_advances && points[0] != points[3] || self.girth() <= joint {
            return None;
        }
        let [first, second] = self.halves();
        let within = || first.crossing(near, joint).or_else(|| second.crossing(near, joint));
        first.meeting_next(&second, near, joint).or_else(within)
    }
}

fn distance(point: Vec2, [from, to]: [Vec2; 2]) -> f64 {
    distance_to_segment(point.push(0.0), from.push(0.0), to.push(0.0))
}

/// The distance between two segments, and a point of one where it is.
fn gap(one: [Vec2; 2], other: [Vec2; 2]) -> (f64, Vec2) {
    let sides = |line: [Vec2; 2], ends: [Vec2; 2]| ends.map(|end| (line[1] - line[0]).perp(&(end - line[0])));
    let ([a, b], [c, d]) = (sides(other, one), sides(one, other));
    let ends = [(one[0], other), (one[1], other), (other[0], one), (other[1], one)];
    let crossing = (a * b < 0.0 && c * d < 0.0).then(|| (one[0].lerp(&one[1], a / (a - b)), other));
    // The crossing is measured too, since rounding alone gives the sides of segments that lie in one line.
    let gaps = ends.into_iter().chain(crossing).map(|(point, segment)| (distance(point, segment), point));
    gaps.fold((f64::INFINITY, one[0]), |least, next| if next.0 < least.0 { next } else { least })
}
