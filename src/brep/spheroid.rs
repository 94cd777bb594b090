//! Faces on a sphere or spheroid that a whole circle or ellipse sweeps.
//!
//! Each half of the curve sweeps all of it, with opposite normals, so flags cannot tell which side of its loops a face
//! is on. But the programs that write these mark each pole within a face, by a seam or a loop of one vertex.

use std::f64::consts::FRAC_PI_2;

use super::{Brep, Coedge, Face};
use crate::geom::{Curve, Frame, Interval, Surface, Vec3, round_pairs};

/// Points along each edge.
const SAMPLES: u32 = 32;
/// The curve is symmetric about the axis, and an edge meets a pole, within this share of the size.
const NEAR: f64 = 1e-3;

/// The surface that one half of the curve sweeps, and whether the face's outside is opposite to its normal. `None` for
/// any other surface, and where edges meet both poles.
pub(super) fn settled(brep: &Brep, face: &Face, points: &[Vec3]) -> Option<(Surface, bool)> {
    let (axis, curve, height) = of(&face.surface)?;
    let along = |&Coedge { edge, forward }: &Coedge| {
        let fraction = move |step: u32| f64::from(if forward { step } else { SAMPLES - step }) / f64::from(SAMPLES);
        (0..SAMPLES).map(move |step| brep[edge].span.point(fraction(step)))
    };
    let rings: Vec<Vec<Vec3>> = face.loops.iter().map(|coedges| coedges.iter().flat_map(along).collect()).collect();
    let gap = |level: f64| {
        let pole = axis.origin + axis.z * level;
        rings.iter().flatten().map(|point| (point - pole).norm()).fold(f64::INFINITY, f64::min)
    };
    let nearer = if gap(height) < gap(-height) { height } else { -height };
    if points.is_empty() || gap(-nearer) < NEAR * height {
        return None;
    }
    // On a map of angle and height, this is positive where the side without the farther pole is to the left.
    let strip = |(&from, &to): (&Vec3, &Vec3)| {
        let turn = Interval::TURN.nearest_repeat(axis.angle_of(to) - axis.angle_of(from), 0.0);
        turn * (nearer - axis.local(from.lerp(&to, 0.5)).z)
    };
    let area: f64 = rings.iter().flat_map(|ring| round_pairs(ring)).map(strip).sum();
    let bulges = (area > 0.0) != face.loops.iter().any(Vec::is_empty);

    // One of two points a quarter turn apart is well off the axis.
    let off_axis = |t: f64| axis.radius_and_height(curve.point(t)).0;
    let start = if off_axis(0.0) > off_axis(FRAC_PI_2) { 0.0 } else { FRAC_PI_2 };
    let (surface, point) = (face.surface.simplified(points, Some(start))?.0, curve.point(start));
    let points_out = surface.normal(surface.project(point)).dot(&(point - axis.origin)) > 0.0;
    Some((surface, points_out != bulges))
}

/// The axis from the centre, the curve, and how far the poles are from the centre.
fn of(surface: &Surface) -> Option<(Frame, &Curve, f64)> {
    let Surface::Revolution { curve, frame: axis } = surface else { return None };
    let lies_along = |direction: Vec3| direction.cross(&axis.z).norm() < NEAR;
    let (centre, height) = match *curve {
        Curve::Circle { frame, radius } if frame.z.dot(&axis.z).abs() < NEAR => (frame.origin, radius),
        Curve::Ellipse { frame, radii } if lies_along(frame.x) => (frame.origin, radii[0]),
        Curve::Ellipse { frame, radii } if lies_along(frame.y) => (frame.origin, radii[1]),
        _ => return None,
    };
    (axis.radius_and_height(centre).0 < 1e-6 * height).then_some((axis.moved_to(centre), curve, height))
}
