//! Surfaces.

use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use super::entity::Entity;
use super::error::Result;
use super::geometry::{Geometry, Nesting};
use crate::geom::{Interval, Surface, Vec2};

/// A surface as a file gives it.
pub(super) struct FileSurface {
    pub surface: Surface,
    /// Whether the file's normal is opposite to the surface's.
    pub reversed: bool,
    /// The ranges of u and v, where it is trimmed to a rectangle.
    pub trim: Option<[Interval; 2]>,
}

impl Geometry<'_> {
    pub fn surface(&self, entity: &Entity, nesting: Nesting) -> Result<FileSurface> {
        let (nesting, mut fields) = (nesting.within(entity)?, entity.after_name()?);
        let whole = |surface: Surface| FileSurface { surface, reversed: false, trim: None };
        if let b"B_SPLINE_SURFACE_WITH_KNOTS" | b"BEZIER_SURFACE" | b"UNIFORM_SURFACE" | b"QUASI_UNIFORM_SURFACE" =
            entity.kind
        {
            return self.spline_surface(entity).map(whole);
        }
        // Every other surface starts with what it is built on.
        let first = fields.optional_reference()?.ok_or_else(|| entity.is_not("a surface"))?;
        let basis = || self.surface(&self.index.get(first)?, nesting);
        let profile = || self.curve(&self.index.get(first)?, nesting);
        Ok(match entity.kind {
            b"PLANE" => whole(Surface::Plane(self.frame(first)?)),
            b"CYLINDRICAL_SURFACE" => {
                whole(Surface::Cylinder { frame: self.frame(first)?, radius: self.radius(entity, &mut fields)? })
            }
            b"CONICAL_SURFACE" => {
                let (frame, radius) = (self.frame(first)?, self.length(entity, &mut fields)?);
                // No cone opens by more than a right angle, so such a number is in degrees whatever the file says.
                let angle = fields.real()? * self.units.angle;
                let slope = libm::tan(if angle.abs() > FRAC_PI_2 + 1e-6 { angle.to_radians() } else { angle });
                whole(if slope.abs() < 1e-12 {
                    Surface::Cylinder { frame, radius }
                } else {
                    Surface::Cone { frame, radius, slope }
                })
            }
            b"SPHERICAL_SURFACE" => whole(Surface::sphere(self.frame(first)?, self.radius(entity, &mut fields)?)),
            b"TOROIDAL_SURFACE" | b"DEGENERATE_TOROIDAL_SURFACE" => {
                let (major, minor) = (self.length(entity, &mut fields)?, self.radius(entity, &mut fields)?);
                let is_lemon = !fields.is_done() && !fields.flag()?;
                whole(Surface::Torus {
                    frame: self.frame(first)?,
                    major: if is_lemon { -major.abs() } else { major },
                    minor,
                })
            }
            b"SURFACE_OF_LINEAR_EXTRUSION" => {
                let (profile, direction) = (profile()?, self.vector(fields.reference()?)?);
                FileSurface {
                    reversed: !profile.forward,
                    ..whole(Surface::Extrusion { curve: profile.curve, direction })
                }
            }
            b"SURFACE_OF_REVOLUTION" => {
                whole(Surface::Revolution { curve: profile()?.into_curve(), frame: self.frame(fields.reference()?)? })
            }
            b"OFFSET_SURFACE" => {
                let (basis, distance) = (basis()?, self.length(entity, &mut fields)?);
                FileSurface {
                    surface: offset(basis.surface, if basis.reversed { -distance } else { distance }),
                    ..basis
                }
            }
            b"RECTANGULAR_TRIMMED_SURFACE" => {
                let basis = basis()?;
                let ends = [[fields.real()?, fields.real()?], [fields.real()?, fields.real()?]];
                let (senses, units, domain) =
                    ([fields.flag()?, fields.flag()?], self.parameter_units(&basis.surface), basis.surface.domain());
                let trim = [0, 1].map(|axis| {
                    let [first, last] = ends[axis].map(|end| domain[axis].clamp(end * units[axis]));
                    let (low, high) = if senses[axis] { (first, last) } else { (last, first) };
                    let wraps = domain[axis].periodic && high <= low;
                    if wraps {
                        Interval::open(low, high + domain[axis].length())
                    } else {
                        Interval::open(low.min(high), low.max(high))
                    }
                });
                FileSurface { reversed: basis.reversed ^ (senses[0] != senses[1]), trim: Some(trim), ..basis }
            }
            b"CURVE_BOUNDED_SURFACE" => basis()?,
            _ => return Err(entity.is_not("a surface")),
        })
    }

    /// What a surface's parameters in the file are multiplied by.
    pub fn parameter_units(&self, surface: &Surface) -> Vec2 {
        let (length, angle) = (self.units.length, self.units.angle);
        match surface {
            Surface::Plane(_) => Vec2::new(length, length),
            Surface::Cylinder { .. } | Surface::Cone { .. } => Vec2::new(angle, length),
            Surface::Torus { .. } => Vec2::new(angle, angle),
            Surface::Extrusion { curve, .. } => Vec2::new(self.parameter_unit(curve), 1.0),
            Surface::Revolution { curve, .. } => Vec2::new(angle, self.parameter_unit(curve)),
            Surface::Nurbs(_) => Vec2::new(1.0, 1.0),
            Surface::Offset { basis, .. } => self.parameter_units(basis),
        }
    }
}

/// The surface at a distance along another's normal, with the same parameters.
fn offset(basis: Surface, distance: f64) -> Surface {
    match basis {
        Surface::Plane(frame) => Surface::Plane(frame.moved_to(frame.origin + frame.z * distance)),
        Surface::Cylinder { frame, radius } if radius + distance > 0.0 => {
            Surface::Cylinder { frame, radius: radius + distance }
        }
        Surface::Cone { frame, radius, slope } => {
            let outward = distance / (1.0 + slope * slope).sqrt();
            Surface::Cone {
                frame: frame.moved_to(frame.origin - frame.z * (slope * outward)),
                radius: radius + outward,
                slope,
            }
        }
        Surface::Torus { frame, major, minor } if minor + distance > 0.0 => {
            Surface::Torus { frame, major, minor: minor + distance }
        }
        Surface::Offset { basis, distance: inner } => Surface::Offset { basis, distance: inner + distance },
        basis => Surface::Offset { basis: Arc::new(basis), distance },
    }
}
