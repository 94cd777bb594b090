//! B-spline curves and surfaces in all their spellings.

use std::sync::Arc;

use super::entity::{Entity, Fields};
use super::error::Result;
use super::geometry::Geometry;
use crate::geom::{Curve, Knots, NurbsCurve, NurbsSurface, Surface};

impl Geometry<'_> {
    pub fn spline_curve(&self, entity: &Entity) -> Result<Curve> {
        let mut fields = entity.after_name()?;
        let degree = fields.integer()?;
        let points = fields.list(|fields| self.point(fields.reference()?))?;
        let [knots] = knots(entity, fields, [degree], [points.len()])?;
        let weights = entity.part("RATIONAL_B_SPLINE_CURVE").map(|mut fields| fields.list(Fields::real)).transpose()?;
        let curve = NurbsCurve::new(knots, &points, weights.as_deref()).map_err(|cause| entity.error(cause))?;
        Ok(Curve::Nurbs(Arc::new(curve)))
    }

    pub fn spline_surface(&self, entity: &Entity) -> Result<Surface> {
        let mut fields = entity.after_name()?;
        let degrees = [fields.integer()?, fields.integer()?];
        let (points, rows) = grid(&mut fields, |fields| self.point(fields.reference()?))?;
        let knots = knots(entity, fields, degrees, [rows, points.len() / rows.max(1)])?;
        let weights =
            entity.part("RATIONAL_B_SPLINE_SURFACE").map(|mut fields| grid(&mut fields, Fields::real)).transpose()?;
        let surface = NurbsSurface::new(knots, &points, weights.as_ref().map(|(weights, _)| &weights[..]));
        Ok(Surface::Nurbs(Arc::new(surface.map_err(|cause| entity.error(cause))?)))
    }
}

/// The items of a list of lists, and the number of rows.
fn grid<'a, T>(fields: &mut Fields<'a>, mut item: impl FnMut(&mut Fields<'a>) -> Result<T>) -> Result<(Vec<T>, usize)> {
    let mut items = Vec::new();
    let rows = fields.list(|row| row.each(|fields| item(fields).map(|value| items.push(value))))?.len();
    Ok((items, rows))
}

/// The knots in each of `N` directions. `fields` stands after the control points.
fn knots<const N: usize>(
    entity: &Entity,
    fields: Fields,
    degrees: [usize; N],
    counts: [usize; N],
) -> Result<[Knots; N]> {
    let mut all: Vec<Vec<f64>> = Vec::new();
    if entity.kind.ends_with(b"WITH_KNOTS") {
        // The form, a flag for each closed direction, and one for self-intersection come first.
        let mut fields = fields.skipping(N + 2)?;
        let repeats = (0..N).map(|_| fields.list(Fields::integer)).collect::<Result<Vec<_>>>()?;
        for (axis, repeats) in repeats.into_iter().enumerate() {
            let distinct = fields.list(Fields::real)?;
            let (given, needed) = (repeats.iter().sum::<usize>(), counts[axis] + degrees[axis] + 1);
            if repeats.len() != distinct.len() || given != needed || degrees[axis] >= counts[axis] {
                return Err(entity
                    .error(format!("a spline has {given} knots where its degree and control points need {needed}")));
            }
            all.push(
                distinct
                    .into_iter()
                    .zip(repeats)
                    .flat_map(|(knot, repeats)| std::iter::repeat_n(knot, repeats))
                    .collect(),
            );
        }
    } else {
        for (degree, count) in degrees.into_iter().zip(counts) {
            if degree == 0 || degree >= count {
                return Err(entity.error(format!("a spline of degree {degree} has {count} control points")));
            }
            let knot = |index: usize| match entity.kind {
                [b'U', ..] => index as f64 - degree as f64,
                [b'B', b'E', ..] => (index.clamp(1, count) - 1).div_euclid(degree) as f64,
                _ => (index.clamp(degree, count) - degree) as f64,
            };
            all.push((0..=count + degree).map(knot).collect());
        }
    }
    let knots = all
        .into_iter()
        .zip(degrees)
        .map(|(values, degree)| Knots::new(degree, values).map_err(|cause| entity.error(cause)));
    knots.collect::<Result<Vec<_>>>()?.try_into().map_err(|_| entity.error("a spline lacks knots"))
}
