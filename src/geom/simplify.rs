//! Recognising planes, cylinders, cones and tori among surfaces that are given another way.

use super::{Curve, Frame, Surface, Vec2, Vec3, unit_or_zero};

/// Directions this near to a right angle are at one but for a file's rounding.
const SQUARE: f64 = 1e-9;

impl Surface {
    /// Whether [`simplified`](Self::simplified) may find anything.
    pub fn may_simplify(&self) -> bool {
        match self {
            Self::Cone { .. } | Self::Extrusion { .. } | Self::Revolution { .. } => true,
            Self::Torus { major, minor, .. } => *major != 0.0 && major < minor,
            _ => false,
        }
    }

    /// The same surface in a form with closed-form inverses or with poles, and whether its normal is now on the other side.
    /// `points` lie on it, and choose among the sheets of a surface that passes through its own axis, as does
    /// the [`start`](Self::start_among) of one of revolution.
    pub fn simplified(&self, points: &[Vec3], start: Option<f64>) -> Option<(Self, bool)> {
        let misfit =
            |surface: &Self| points.iter().filter_map(|&p| surface.signed_distance(p)).map(f64::abs).sum::<f64>();
        let simple = match *self {
            Self::Cone { frame, radius, slope } => {
                let other_nappe = Self::Cone { frame, radius: -radius, slope: -slope };
                return (misfit(&other_nappe) < 0.5 * misfit(self)).then_some((other_nappe, false));
            }
            Self::Torus { frame, major, minor } => {
                let other_sheet = Self::Torus { frame, major: -major, minor };
                let fits_better = major <= -minor || misfit(&other_sheet) + 1e-6 * minor < 0.5 * misfit(self);
                if major.abs() < minor && spans_both([self, &other_sheet], points, minor) {
                    return Some((whole_spindle(&frame, major, minor), false));
                }
                return fits_better.then_some((other_sheet, true));
            }
            Self::Extrusion { ref curve, direction } => extruded(untrimmed(curve), direction)?,
            Self::Revolution { ref curve, frame } => match revolved(untrimmed(curve), &frame) {
                Some(simple) => simple,
                None => return Some((self.cut_at_axis(points, start)?, false)),
            },
            _ => return None,
        };
        let simple = simple.simplified(points, None).map_or(simple, |(sheet, _)| sheet);
        let agreement = |uv: Vec2| self.normal(uv).dot(&simple.normal(simple.project(self.point(uv))));
        // A whole circle sweeps a sphere twice, with opposite normals, and the nearest point may be on either.
        let by_points = || points.iter().map(|&point| agreement(self.project(point))).sum();
        let flipped = start.map_or_else(by_points, |start| agreement(Vec2::new(0.0, start))) < 0.0;
        Some((simple, flipped))
    }
}

/// Whether some of the points lie on one sheet only, and others on the other only.
fn spans_both(sheets: [&Surface; 2], points: &[Vec3], size: f64) -> bool {
    let distances = |point: &Vec3| sheets.map(|sheet| sheet.signed_distance(*point).unwrap_or(0.0).abs() / size);
    [0, 1].iter().all(|&on| points.iter().map(distances).any(|distance| distance[on] < 1e-4 && distance[1 - on] > 1e-2))
}

/// Both sheets of a torus that passes through its axis.
fn whole_spindle(frame: &Frame, major: f64, minor: f64) -> Surface {
    let tube = Frame::new(frame.origin + frame.x * major, -frame.y, frame.x);
    Surface::Revolution { curve: Curve::Circle { frame: tube, radius: minor }, frame: *frame }
}

fn untrimmed(curve: &Curve) -> &Curve {
    match curve {
        Curve::Composite { spans, .. } if spans.len() == 1 => untrimmed(&spans[0].curve),
        _ => curve,
    }
}

/// What a line sweeps out along a direction, or a circle along its axis.
fn extruded(curve: &Curve, direction: Vec3) -> Option<Surface> {
    match *curve {
        Curve::Line { origin, direction: along } => {
            Some(Surface::Plane(Frame::new(origin, along.cross(&direction).try_normalize(0.0)?, along)))
        }
        Curve::Circle { frame, radius } if frame.z.cross(&unit_or_zero(direction)).norm() < SQUARE => {
            Some(Surface::Cylinder { frame, radius })
        }
        _ => None,
    }
}

/// What a line or circle sweeps out about an axis in its own plane.
fn revolved(curve: &Curve, axis: &Frame) -> Option<Surface> {
    match curve {
        Curve::Line { origin, direction } => {
            let along = direction.try_normalize(0.0)?;
            let (from_axis, height) = axis.radius_and_height(*origin);
            let frame = axis.moved_to(axis.origin + axis.z * height);
            let rising = along.dot(&axis.z);
            let outward = if from_axis > SQUARE * origin.norm() { origin - frame.origin } else { along };
            let frame = Frame::new(frame.origin, axis.z, outward);
            if rising.abs() < SQUARE {
                Some(Surface::Plane(frame))
            } else if along.dot(&frame.y).abs() > SQUARE {
                None
            } else if along.dot(&frame.x).abs() < SQUARE {
                Some(Surface::Cylinder { frame, radius: from_axis })
            } else {
                Some(Surface::Cone { frame, radius: from_axis, slope: along.dot(&frame.x) / rising })
            }
        }
        Curve::Circle { frame: circle, radius } => {
            let (from_axis, height) = axis.radius_and_height(circle.origin);
            let frame = axis.moved_to(axis.origin + axis.z * height);
            let size = from_axis + radius;
            let coplanar = circle.z.dot(&axis.z).abs() < SQUARE && circle.local(frame.origin).z.abs() < SQUARE * size;
            let major = if from_axis < SQUARE * size { 0.0 } else { from_axis };
            coplanar.then_some(Surface::Torus { frame, major, minor: *radius })
        }
        _ => None,
    }
}
