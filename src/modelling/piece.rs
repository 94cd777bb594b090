//! The lines, arcs and splines of a profile.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::sync::Arc;

use super::bezier::Bezier;
use crate::geom::{Curve, CurveSpan, Frame, Knots, NurbsCurve, Transform, Vec2, Vec3};

/// Pieces end to end, of which the last ends where the first starts.
pub type Ring = Vec<Piece>;

#[derive(Clone, Debug)]
pub struct Piece {
    pub from: Vec2,
    pub to: Vec2,
    pub course: Course,
}

/// How a piece gets from its start to its end.
#[derive(Clone, Debug)]
pub enum Course {
    Line,
    /// `turn` is in radians, anticlockwise.
    Arc {
        centre: Vec2,
        turn: f64,
    },
    /// Cubic curves end to end.
    Spline(Vec<Bezier>),
}

impl Piece {
    pub fn line(from: Vec2, to: Vec2) -> Self {
        Self { from, to, course: Course::Line }
    }

    /// About the origin, from +X.
    pub fn circle(radius: f64) -> Self {
        let start = Vec2::new(radius, 0.0);
        Self { from: start, to: start, course: Course::Arc { centre: Vec2::zeros(), turn: TAU } }
    }

    /// A line of no length, as the tip of a loft has.
    pub fn is_point(&self) -> bool {
        matches!(self.course, Course::Line) && self.from == self.to
    }

    /// How many it counts as, towards limits.
    pub fn segments(&self) -> usize {
        if let Course::Spline(curves) = &self.course { curves.len() } else { 1 }
    }

    /// After a turn about Z and a move.
    pub fn moved(&self, placement: &Transform) -> Self {
        let map = |point: Vec2| placement.point(point.push(0.0)).xy();
        let course = match &self.course {
            Course::Line => Course::Line,
            Course::Arc { centre, turn } => Course::Arc { centre: map(*centre), turn: *turn },
            Course::Spline(curves) => {
                Course::Spline(curves.iter().map(|curve| Bezier::cubic(curve.points().map(map))).collect())
            }
        };
        Self { from: map(self.from), to: map(self.to), course }
    }

    pub fn reversed(&self) -> Self {
        let course = match &self.course {
            Course::Line => Course::Line,
            Course::Arc { centre, turn } => Course::Arc { centre: *centre, turn: -turn },
            Course::Spline(curves) => Course::Spline(curves.iter().rev().map(Bezier::reversed).collect()),
        };
        Self { from: self.to, to: self.from, course }
    }

    /// The area between it and `origin`, which is positive where it runs anticlockwise about that.
    pub fn area(&self, origin: Vec2) -> f64 {
        let chord = (self.from - origin).perp(&(self.to - origin)) / 2.0;
        match &self.course {
            Course::Line => chord,
            Course::Arc { centre, turn } => {
                chord + (self.from - centre).norm_squared() * (turn - libm::sin(*turn)) / 2.0
            }
            Course::Spline(curves) => curves.iter().map(|curve| curve.cubic_area(origin)).sum(),
        }
    }

    /// The same curve, as rational cubics.
    pub fn beziers(&self) -> Vec<Bezier> {
        match &self.course {
            Course::Line => {
                vec![Bezier::cubic([0.0, 1.0, 2.0, 3.0].map(|thirds| self.from.lerp(&self.to, thirds / 3.0)))]
            }
            Course::Arc { centre, turn } => {
                let count = (turn.abs() / FRAC_PI_2 - 1e-9).ceil().max(1.0);
                let point = |index: f64| match index {
                    0.0 => self.from,
                    _ if index == count => self.to,
                    _ => centre + turned(self.from - centre, turn * index / count),
                };
                let arc = |index: f64| Bezier::arc(point(index), point(index + 1.0), turn / count);
                (0..count as usize).map(|index| arc(index as f64)).collect()
            }
            Course::Spline(curves) => curves.clone(),
        }
    }

    /// Knots from 0 to 1 for its [`beziers`](Self::beziers), spaced by their lengths so that a texture is not squeezed.
    pub fn knots(curves: &[Bezier]) -> Vec<f64> {
        let sum: f64 = curves.iter().map(Bezier::girth).sum();
        // None is so short that its ends could be taken for one knot.
        let lengths: Vec<f64> =
            curves.iter().map(|curve| curve.girth() + 0.05 * sum / curves.len() as f64 + f64::MIN_POSITIVE).collect();
        let (whole, mut reached, mut knots) = (lengths.iter().sum::<f64>(), 0.0, vec![0.0; 4]);
        for length in &lengths[..lengths.len() - 1] {
            reached += length;
            knots.extend([reached / whole; 3]);
        }
        knots.extend([1.0; 4]);
        knots
    }

    /// The curve in space, with the profile in the XY plane of a frame.
    pub fn span(&self, frame: &Frame) -> Result<CurveSpan, String> {
        Ok(match &self.course {
            Course::Line => CurveSpan::segment(lifted(frame, self.from), lifted(frame, self.to)),
            Course::Arc { centre, turn } => {
                let spoke = self.from - centre;
                let circle = Frame::new(lifted(frame, *centre), frame.z, frame.vector(spoke.push(0.0)));
                CurveSpan { curve: Curve::Circle { frame: circle, radius: spoke.norm() }, start: 0.0, end: *turn }
            }
            Course::Spline(curves) => {
                let points: Vec<Vec3> = Bezier::chain(curves).map(|point| lifted(frame, point.xy())).collect();
                let nurbs = NurbsCurve::new(Knots::new(3, Self::knots(curves))?, &points, None)?;
                CurveSpan { curve: Curve::Nurbs(Arc::new(nurbs)), start: 0.0, end: 1.0 }
            }
        })
    }

    /// Numbers that tell it from every other piece.
    pub fn numbers(&self) -> Vec<f64> {
        let own = match &self.course {
            Course::Line => Vec::new(),
            Course::Arc { centre, turn } => vec![centre.x, centre.y, *turn],
            Course::Spline(curves) => Bezier::chain(curves).flat_map(|point| [point.x, point.y]).collect(),
        };
        [own.len() as f64, self.from.x, self.from.y].into_iter().chain(own).collect()
    }
}

/// A point of a profile that lies in the XY plane of a frame.
pub fn lifted(frame: &Frame, point: Vec2) -> Vec3 {
    frame.origin + frame.vector(point.push(0.0))
}

/// A vector turned a quarter anticlockwise.
pub fn left(vector: Vec2) -> Vec2 {
    Vec2::new(-vector.y, vector.x)
}

pub fn turned(vector: Vec2, radians: f64) -> Vec2 {
    let (sin, cos) = libm::sincos(radians);
    vector * cos + left(vector) * sin
}

/// The angle from one vector to another, from -π to π.
pub fn angle_between(from: Vec2, to: Vec2) -> f64 {
    libm::atan2(from.perp(&to), from.dot(&to))
}
