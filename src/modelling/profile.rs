//! A flat region: an outline and the holes in it, of which none crosses or touches another or itself.

use std::f64::consts::{PI, TAU};

use super::bezier::Bezier;
use super::piece::{Course, Piece, Ring, angle_between};
use super::{SAME, shown};
use crate::geom::{Bounds, Vec2};

/// Curves that leave a corner in one direction run together for a while. Within this share of the profile's size from
/// the corner, that is no touch.
const JOINT: f64 = 2e-3;

/// The first ring runs anticlockwise, and the holes clockwise.
#[derive(Clone, Debug)]
pub struct Profile {
    pub(super) rings: Vec<Ring>,
}

/// One curve of a ring.
struct Stretch {
    curve: Bezier,
    bounds: Bounds,
    ring: usize,
    /// The number of the one after it, among all.
    next: usize,
}

impl Profile {
    /// The first ring is the outline. Each may run either way, and keeps its start. An error has the number of its ring.
    pub fn new(mut rings: Vec<Ring>) -> Result<Self, (usize, String)> {
        let stretches = stretches(&rings);
        let bounds = stretches.iter().fold(Bounds::EMPTY, |bounds, stretch| bounds.union(&stretch.bounds));
        let size = bounds.diagonal();
        // Far from the origin, rounding is the coarser.
        let near = (SAME * size).max(1e-14 * bounds.min.amax().max(bounds.max.amax()));
        if near > 1e-5 * size {
            return Err((
                0,
                "the profile is too small for its distance from the origin; move it with `translate`".into(),
            ));
        }
        if let Some((rings, point)) = first_meeting(&stretches, near, JOINT * size) {
            let point = shown(point, size);
            let cause = match rings {
                [0, 0] => format!("the profile crosses or touches itself at {point}"),
                [0, _] => format!("a hole crosses or touches the outline at {point}"),
                [one, other] if one == other => format!("a hole crosses or touches itself at {point}"),
                _ => format!("two holes cross or touch at {point}"),
            };
            return Err((rings[1], cause));
        }
        check_nesting(&rings, &stretches, near).map_err(|(ring, place)| {
            (ring, format!("the hole that starts at {} lies {place}", shown(rings[ring][0].from, size)))
        })?;
        for (number, ring) in rings.iter_mut().enumerate() {
            let area: f64 = ring.iter().map(|piece| piece.area(ring[0].from)).sum();
            if area.abs() <= 100.0 * near * near {
                return Err((number, "the outline encloses nothing".into()));
            }
            if (area > 0.0) != (number == 0) {
                *ring = ring.iter().rev().map(Piece::reversed).collect();
            }
        }
        Ok(Self { rings })
    }

    /// The point that a loft starts or ends in.
    pub fn tip(point: Vec2) -> Self {
        Self { rings: vec![vec![Piece::line(point, point)]] }
    }

    pub(super) fn is_tip(&self) -> bool {
        self.rings[0][0].is_point()
    }

    pub(super) fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.rings.iter().flatten()
    }

    pub fn segments(&self) -> usize {
        self.pieces().map(Piece::segments).sum()
    }

    /// How far it reaches from the origin along X or Y.
    pub fn reach(&self) -> f64 {
        [Vec2::x(), Vec2::y(), -Vec2::x(), -Vec2::y()]
            .map(|axis| self.reach_along(axis))
            .into_iter()
            .fold(0.0, f64::max)
    }

    /// How far it reaches from the origin along a unit vector.
    pub(super) fn reach_along(&self, direction: Vec2) -> f64 {
        let curves: Vec<Bezier> = self.rings[0].iter().flat_map(Piece::beziers).collect();
        let near = 1e-13 * curves.iter().flat_map(Bezier::points).fold(0.0, |most: f64, point| most.max(point.amax()));
        curves.iter().fold(f64::NEG_INFINITY, |best, curve| curve.reach_along(direction, best, near))
    }

    /// Gives it a corner wherever an arc touches the line x = 0, and puts the corners that are all but there exactly
    /// there.
    pub(super) fn snap_to_axis(&mut self, near: f64) {
        let parted = |piece: &Piece| {
            let Course::Arc { centre, turn } = piece.course else { return vec![piece.clone()] };
            let (spoke, touch) = (piece.from - centre, Vec2::new(0.0, centre.y));
            let before = (angle_between(spoke, -Vec2::x()) * turn.signum()).rem_euclid(TAU);
            if (centre.x - spoke.norm()).abs() > near || !(1e-6..turn.abs() - 1e-6).contains(&before) {
                return vec![piece.clone()];
            }
            let arc = |from, to, turn| Piece { from, to, course: Course::Arc { centre, turn } };
            vec![arc(piece.from, touch, before.copysign(turn)), arc(touch, piece.to, turn - before.copysign(turn))]
        };
        self.rings[0] = self.rings[0].iter().flat_map(parted).collect();
        for end in self.rings[0].iter_mut().flat_map(|piece| [&mut piece.from, &mut piece.to]) {
            if end.x.abs() <= near {
                end.x = 0.0;
            }
        }
    }

    /// Numbers that tell it from every other profile.
    pub(super) fn numbers(&self) -> Vec<f64> {
        let counts = [self.rings.len()].into_iter().chain(self.rings.iter().map(Vec::len));
        counts.map(|count| count as f64).chain(self.pieces().flat_map(Piece::numbers)).collect()
    }
}

/// The curves of the rings, with at least three to each, so that no two meet at both ends.
fn stretches(rings: &[Ring]) -> Vec<Stretch> {
    let mut stretches = Vec::new();
    for (number, ring) in rings.iter().enumerate() {
        let mut curves: Vec<Bezier> = ring.iter().flat_map(Piece::beziers).collect();
        while curves.len() < 3 {
            curves = curves.iter().flat_map(|curve| curve.split(0.5)).collect();
        }
        let (first, count) = (stretches.len(), curves.len());
        let stretch = |(index, curve): (usize, Bezier)| Stretch {
            curve,
            bounds: curve.bounds(),
            ring: number,
            next: first + (index + 1) % count,
        };
        stretches.extend(curves.into_iter().enumerate().map(stretch));
    }
    stretches
}

/// Each pair of boxes that come within `near` of each other, by their numbers.
fn overlaps(boxes: &[Bounds], near: f64) -> impl Iterator<Item = [usize; 2]> {
    let mut order: Vec<usize> = (0..boxes.len()).collect();
    order.sort_by(|&a, &b| boxes[a].min.x.total_cmp(&boxes[b].min.x));
    (0..order.len()).flat_map(move |place| {
        let (one, own) = (order[place], &boxes[order[place]]);
        let later = order[place + 1..].iter().take_while(|&&other| boxes[other].min.x <= own.max.x + near);
        let level =
            later.filter(|&&other| boxes[other].min.y <= own.max.y + near && own.min.y <= boxes[other].max.y + near);
        level.map(|&other| [one.min(other), one.max(other)]).collect::<Vec<_>>()
    })
}

/// Two rings that meet, the lesser first, and where.
fn first_meeting(stretches: &[Stretch], near: f64, joint: f64) -> Option<([usize; 2], Vec2)> {
    let own = |stretch: &Stretch| Some(([stretch.ring; 2], stretch.curve.crossing(near, joint)?));
    let between = |[first, second]: [usize; 2]| {
        let (one, other) = (&stretches[first], &stretches[second]);
        let point = match (one.next == second, other.next == first) {
            (true, _) => one.curve.meeting_next(&other.curve, near, joint),
            (_, true) => other.curve.meeting_next(&one.curve, near, joint),
            _ => one.curve.meeting(&other.curve, near),
        };
        Some(([one.ring, other.ring], point?))
    };
    let boxes: Vec<Bounds> = stretches.iter().map(|stretch| stretch.bounds).collect();
    stretches.iter().find_map(own).or_else(|| overlaps(&boxes, near).find_map(between))
}

/// Refuses a hole that is not within the outline alone, and says where it lies. No two rings meet.
fn check_nesting(rings: &[Ring], stretches: &[Stretch], near: f64) -> Result<(), (usize, &'static str)> {
    let curves: Vec<&[Stretch]> = stretches.chunk_by(|a, b| a.ring == b.ring).collect();
    let holds = |outer: usize, inner: usize| {
        let angles = curves[outer].iter().map(|stretch| stretch.curve.angle_about(rings[inner][0].from, near));
        angles.sum::<f64>().abs() > PI
    };
    if let Some(hole) = (1..rings.len()).find(|&hole| !holds(0, hole)) {
        return Err((hole, "outside the outline"));
    }
    let bounds = |ring: &&[Stretch]| ring.iter().fold(Bounds::EMPTY, |bounds, stretch| bounds.union(&stretch.bounds));
    let boxes: Vec<Bounds> = curves.iter().map(bounds).collect();
    let mut pairs = overlaps(&boxes, near).filter(|pair| pair[0] > 0).flat_map(|[a, b]| [[a, b], [b, a]]);
    pairs.find(|&[outer, inner]| holds(outer, inner)).map_or(Ok(()), |[_, inner]| Err((inner, "within another hole")))
}

/// Whether a ring is one whole circle; and then its centre.
pub(super) fn as_circle(ring: &Ring) -> Option<Vec2> {
    match ring[..] {
        [Piece { course: Course::Arc { centre, .. }, .. }] => Some(centre),
        _ => None,
    }
}
