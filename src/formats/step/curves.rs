//! Curves.

use std::sync::Arc;

use super::entity::{Entity, Fields};
use super::error::Result;
use super::geometry::{Geometry, Nesting};
use super::units::Units;
use crate::geom::{Bounds, Curve, CurveSpan, NurbsCurve, Vec3};

/// A curve as a file gives it: perhaps trimmed, and perhaps running against its own parameter.
pub(super) struct FileCurve {
    pub curve: Curve,
    pub forward: bool,
    /// Its first and last parameter, where it is trimmed.
    trim: Option<[f64; 2]>,
}

impl FileCurve {
    /// All of it, where it has ends.
    pub fn span(self) -> Option<CurveSpan> {
        let domain = self.curve.domain();
        let [start, end] = self.trim.or(domain.is_bounded().then_some([domain.min, domain.max]))?;
        Some(CurveSpan { curve: self.curve, start, end })
    }

    /// A curve that runs the same way and ends where this one does.
    pub fn into_curve(self) -> Curve {
        let domain = self.curve.domain();
        match self.trim {
            Some([start, end]) if [start, end] != [domain.min, domain.max] => {
                composite(vec![CurveSpan { curve: self.curve, start, end }])
            }
            _ => self.curve,
        }
    }
}

fn composite(spans: Vec<CurveSpan>) -> Curve {
    let size = Bounds::of(spans.iter().flat_map(|span| [span.point(0.0), span.point(0.5)])).diagonal();
    let closed = (spans[0].point(0.0) - spans[spans.len() - 1].point(1.0)).norm() < 1e-5 * size;
    Curve::Composite { spans: spans.into(), closed }
}

impl Geometry<'_> {
    pub fn curve(&self, entity: &Entity, nesting: Nesting) -> Result<FileCurve> {
        let (nesting, mut fields) = (nesting.within(entity)?, entity.after_name()?);
        let basis = |fields: &mut Fields| self.curve(&self.index.get(fields.reference()?)?, nesting);
        let curve = match entity.kind {
            b"LINE" => {
                Curve::Line { origin: self.point(fields.reference()?)?, direction: self.vector(fields.reference()?)? }
            }
            b"CIRCLE" => Curve::Circle {
                frame: self.frame(fields.reference()?)?,
                radius: self.length(entity, &mut fields)?.abs(),
            },
            b"ELLIPSE" | b"HYPERBOLA" => {
                let frame = self.frame(fields.reference()?)?;
                let radii = [self.radius(entity, &mut fields)?, self.radius(entity, &mut fields)?];
                if entity.kind == b"ELLIPSE" {
                    Curve::Ellipse { frame, radii }
                } else {
                    Curve::Hyperbola { frame, radii }
                }
            }
            b"PARABOLA" => {
                let frame = self.frame(fields.reference()?)?;
                Curve::Parabola { frame, focal: self.radius(entity, &mut { fields })?.copysign(fields.real()?) }
            }
            b"B_SPLINE_CURVE_WITH_KNOTS" | b"BEZIER_CURVE" | b"UNIFORM_CURVE" | b"QUASI_UNIFORM_CURVE" => {
                self.spline_curve(entity)?
            }
            b"POLYLINE" => {
                let points = fields.list(|fields| self.point(fields.reference()?))?;
                Curve::Nurbs(Arc::new(
                    NurbsCurve::polyline(&points).map_err(|_| entity.error("a polyline has under two points"))?,
                ))
            }
            b"SURFACE_CURVE" | b"SEAM_CURVE" | b"INTERSECTION_CURVE" | b"BOUNDED_SURFACE_CURVE" => {
                // Where the curve in space is left out, one of those on the surfaces stands in.
                let in_space = fields.optional_reference()?;
                let id =
                    in_space.map_or_else(|| fields.references().map(|ids| ids.first().copied()), |id| Ok(Some(id)))?;
                return self.curve(
                    &self.index.get(id.ok_or_else(|| entity.error("a surface curve has no geometry"))?)?,
                    nesting,
                );
            }
            b"TRIMMED_CURVE" => {
                let basis = basis(&mut fields)?;
                return self.trimmed(entity, basis, fields);
            }
            b"COMPOSITE_CURVE" | b"COMPOSITE_CURVE_ON_SURFACE" | b"BOUNDARY_CURVE" | b"OUTER_BOUNDARY_CURVE" => {
                composite(self.segments(entity, nesting)?)
            }
            b"OFFSET_CURVE_3D" => {
                let (basis, distance) = (basis(&mut fields)?.into_curve(), self.length(entity, &mut fields)?);
                let reference = self.direction(&mut fields.skipping(1)?)?.unwrap_or(Vec3::z());
                Curve::Offset { basis: Arc::new(basis), distance, reference }
            }
            b"PCURVE" | b"BOUNDED_PCURVE" => {
                let surface = self.surface(&self.index.get(fields.reference()?)?, nesting)?.surface;
                let items = self.index.get(fields.reference()?)?.fields().skipping(1)?.references()?;
                let path =
                    self.index.get(*items.first().ok_or_else(|| entity.error("a curve on a surface has no path"))?)?;
                let unscaled = Geometry { units: Units { length: 1.0, ..self.units }, ..*self };
                let path = unscaled.curve(&path, nesting)?;
                let scale = self.parameter_units(&surface);
                return Ok(FileCurve {
                    curve: Curve::OnSurface { surface: Arc::new(surface), path: Arc::new(path.curve), scale },
                    ..path
                });
            }
            _ => return Err(entity.is_not("a curve")),
        };
        Ok(FileCurve { curve, forward: true, trim: None })
    }

    /// The spans of a composite curve, of which there is at least one.
    pub fn segments(&self, entity: &Entity, nesting: Nesting) -> Result<Vec<CurveSpan>> {
        let spans = entity.after_name()?.list(|fields| {
            let segment = self.index.get(fields.reference()?)?;
            let mut fields = segment.fields().skipping(1)?;
            let forward = fields.flag()?;
            let span = self.curve(&self.index.get(fields.reference()?)?, nesting)?.span();
            let span = span.ok_or_else(|| segment.error("a segment of a composite curve has no ends"))?;
            Ok(if forward { span } else { span.reversed() })
        })?;
        if spans.is_empty() { Err(entity.error("a composite curve has no segments")) } else { Ok(spans) }
    }

    /// What a curve's parameters in the file are multiplied by.
    pub fn parameter_unit(&self, curve: &Curve) -> f64 {
        if matches!(curve, Curve::Circle { .. } | Curve::Ellipse { .. }) { self.units.angle } else { 1.0 }
    }

    /// `fields` stands after the basis.
    fn trimmed(&self, entity: &Entity, basis: FileCurve, mut fields: Fields) -> Result<FileCurve> {
        let mut end = || {
            let (mut point, mut parameter) = (None, None);
            fields.each(|fields| {
                if fields.at_reference() {
                    point = Some(self.point(fields.reference()?)?);
                } else {
                    parameter = Some(self.parameter(&basis.curve, fields.real()?));
                }
                Ok(())
            })?;
            // A point is right whatever the file's idea of the parameter, but cannot tell a closed curve's ends apart.
            let agrees =
                |&t: &f64| point.is_none_or(|point| (basis.curve.point(t) - point).norm() <= 1e-6 * point.norm());
            let t = parameter.filter(agrees).or(point.map(|point| basis.curve.project(point)));
            t.filter(|t| t.abs() < 1e30)
                .map(|t| basis.curve.domain().clamp(t))
                .ok_or_else(|| entity.error("a trimmed curve lacks an end"))
        };
        let (start, end) = (end()?, end()?);
        let forward = fields.flag()? == basis.forward;
        let span = CurveSpan::directed(basis.curve, start, end, forward);
        Ok(FileCurve { forward: span.end >= span.start, trim: Some([span.start, span.end]), curve: span.curve })
    }

    /// Our parameter for one of the file's. In the file, a composite's segments keep their own lengths.
    fn parameter(&self, curve: &Curve, mut t: f64) -> f64 {
        let Curve::Composite { spans, .. } = curve else { return t * self.parameter_unit(curve) };
        for (index, span) in spans.iter().enumerate() {
            let length = (span.end - span.start).abs() / self.parameter_unit(&span.curve);
            if t < length {
                return index as f64 + t / length;
            }
            t -= length;
        }
        spans.len() as f64
    }
}
