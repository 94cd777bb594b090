//! Points, directions and placements, in millimetres.

use std::cell::Cell;

use super::entity::{Entity, Fields};
use super::error::{Error, Result};
use super::index::Index;
use super::units::Units;
use crate::geom::{Frame, Transform, Vec3};

/// The largest coordinate or size in millimetres: a billion kilometres.
const LARGEST: f64 = 1e15;
/// How deeply curves and surfaces may be built on one another, and how many one edge or face may be built from.
const MOST_NESTING: u32 = 12;
const MOST_PIECES: u32 = 100_000;

/// Reads geometry within one representation.
#[derive(Clone, Copy)]
pub(super) struct Geometry<'a> {
    pub index: &'a Index<'a>,
    pub units: Units,
}

/// Guards the reading of one curve or surface against references that go round in circles, or multiply.
#[derive(Clone, Copy)]
pub(super) struct Nesting<'a> {
    depth: u32,
    pieces: &'a Cell<u32>,
}

impl<'a> Nesting<'a> {
    pub fn new(pieces: &'a Cell<u32>) -> Self {
        Self { depth: 0, pieces }
    }

    pub fn within(self, entity: &Entity) -> Result<Self> {
        self.pieces.set(self.pieces.get() + 1);
        if self.depth >= MOST_NESTING || self.pieces.get() > MOST_PIECES {
            return Err(entity
                .error(format!("it is built on itself, or from over {MOST_NESTING} levels or {MOST_PIECES} pieces")));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

impl<'a> Geometry<'a> {
    /// The fields of an item that must be of one kind.
    #[inline]
    pub fn expect(&self, id: u64, kind: &str, wanted: &str) -> Result<Fields<'a>> {
        let entity = self.index.get(id)?;
        if entity.kind == kind.as_bytes() { entity.after_name() } else { Err(entity.is_not(wanted)) }
    }

    #[inline]
    pub fn point(&self, id: u64) -> Result<Vec3> {
        self.position(id, self.expect(id, "CARTESIAN_POINT", "a point")?.coordinates()?)
    }

    /// The coordinates that entity `id` gives, in millimetres.
    #[inline]
    pub fn position(&self, id: u64, coordinates: [f64; 3]) -> Result<Vec3> {
        let point = Vec3::from(coordinates) * self.units.length;
        if point.abs().max() <= LARGEST {
            Ok(point)
        } else {
            Err(Error::entity(id, format!("a coordinate is over {LARGEST:e} mm")))
        }
    }

    /// The next field as a signed length.
    pub fn length(&self, entity: &Entity, fields: &mut Fields) -> Result<f64> {
        Ok(self.position(entity.id, [fields.real()?, 0.0, 0.0])?.x)
    }

    /// The next field as a length that cannot be zero. Some systems write radii with a sign.
    pub fn radius(&self, entity: &Entity, fields: &mut Fields) -> Result<f64> {
        let radius = self.length(entity, fields)?.abs();
        if radius > 1.0 / LARGEST { Ok(radius) } else { Err(entity.error("a radius is zero")) }
    }

    /// The next field as a unit vector; `None` if it is left out or has no direction.
    #[inline]
    pub fn direction(&self, fields: &mut Fields) -> Result<Option<Vec3>> {
        let Some(id) = fields.optional_reference()? else { return Ok(None) };
        let ratios = Vec3::from(self.expect(id, "DIRECTION", "a direction")?.coordinates()?);
        Ok(ratios.try_normalize(0.0).filter(|unit| unit.norm_squared() > 0.5))
    }

    pub fn vector(&self, id: u64) -> Result<Vec3> {
        let mut fields = self.expect(id, "VECTOR", "a vector")?;
        let direction = self.direction(&mut fields)?.ok_or_else(|| Error::entity(id, "a vector has no direction"))?;
        let length = self.position(id, [fields.real()?, 0.0, 0.0])?.x;
        Ok(direction * if length == 0.0 { self.units.length } else { length })
    }

    pub fn frame(&self, id: u64) -> Result<Frame> {
        let entity = self.index.get(id)?;
        let mut fields = entity.after_name()?;
        let (has_axis, has_reference) = match entity.kind {
            b"AXIS2_PLACEMENT_3D" => (true, true),
            b"AXIS2_PLACEMENT_2D" => (false, true),
            b"AXIS1_PLACEMENT" => (true, false),
            _ => return Err(entity.is_not("a placement")),
        };
        let origin = self.point(fields.reference()?)?;
        let axis = if has_axis { self.direction(&mut fields)? } else { None };
        let reference = if has_reference { self.direction(&mut fields)? } else { None };
        Ok(Frame::new(origin, axis.unwrap_or(Vec3::z()), reference.unwrap_or(Vec3::x())))
    }

    /// A placement or a transformation operator, as a map.
    pub fn transform(&self, id: u64) -> Result<Transform> {
        let entity = self.index.get(id)?;
        if !entity.kind.starts_with(b"CARTESIAN_TRANSFORMATION_OPERATOR") {
            return Ok(self.frame(id)?.transform());
        }
        // Systems differ in how many names come before the operator's own fields.
        let (mut fields, third) = match entity.part("CARTESIAN_TRANSFORMATION_OPERATOR") {
            Some(fields) => (fields, entity.part("CARTESIAN_TRANSFORMATION_OPERATOR_3D")),
            None => (entity.fields().skipping(entity.fields().count()?.saturating_sub(5))?, None),
        };
        let (x, y) = (self.direction(&mut fields)?, self.direction(&mut fields)?);
        let origin = self.point(fields.reference()?)?;
        let scale = { fields }.real().unwrap_or(1.0);
        if !(1e-9..1e9).contains(&scale) {
            return Err(entity.error(format!("a transformation's scale is {scale}")));
        }
        let z = self.direction(&mut third.map_or_else(|| fields.skipping(1), Ok)?)?;
        let frame = Frame::new(origin, z.unwrap_or(Vec3::z()), x.unwrap_or(Vec3::x()));
        let mut transform = frame.transform().after(&Transform::scaling(scale));
        if y.is_some_and(|y| y.dot(&frame.y) < 0.0) {
            transform.linear.column_mut(1).neg_mut();
        }
        Ok(transform)
    }
}
