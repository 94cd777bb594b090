//! Where an object goes: its transforms and its patterns.

use nalgebra::Matrix3;

use super::fault::{Fault, Result};
use super::scope::Scope;
use super::syntax::{self, Axis, Direction, Object, Rotation};
use super::value::{Form, Number, Tables, Values, Word};
use crate::geom::{Transform, Vec3, sin_cos_degrees};

/// The most copies of one pattern.
const MAX_COUNT: usize = 1_000_000;

/// Copies of which each is turned and moved from the one before.
#[derive(Clone, Copy)]
pub struct Pattern {
    pub count: usize,
    step: Vec3,
    axis: Vec3,
    about: Vec3,
    /// An angle in degrees, and the number of steps that it is shared among. Quarter turns stay exact that way.
    turn: (f64, f64),
}

impl Pattern {
    pub fn copy(&self, index: usize) -> Transform {
        let (index, (angle, steps)) = (index as f64, self.turn);
        let turned =
            if angle == 0.0 { Transform::IDENTITY } else { turning(self.axis, angle * index / steps, self.about) };
        Transform { translation: turned.translation + self.step * index, ..turned }
    }

    /// A bound on how much farther from the origin than the first copy any other lies.
    pub fn reach(&self) -> f64 {
        self.step.norm() * (self.count as f64 - 1.0) + 2.0 * self.about.norm()
    }

    /// Whether it keeps the XY plane where it is.
    pub fn is_flat(&self) -> bool {
        self.step.z == 0.0 && self.axis.xy().norm() == 0.0
    }
}

/// Calls `place` with each copy that some patterns make of `first`. The first pattern changes fastest.
pub fn for_each_copy(patterns: &[Pattern], first: &Transform, mut place: impl FnMut(Transform)) {
    for mut index in 0..copies(patterns) {
        let mut copy = *first;
        for pattern in patterns {
            (copy, index) = (pattern.copy(index % pattern.count).after(&copy), index / pattern.count);
        }
        place(copy);
    }
}

pub fn copies(patterns: &[Pattern]) -> usize {
    patterns.iter().fold(1, |product, pattern| pattern.count.saturating_mul(product))
}

/// A turn by so many degrees about a unit vector through a point.
pub fn turning(axis: Vec3, degrees: f64, about: Vec3) -> Transform {
    let (sin, cos) = sin_cos_degrees(degrees);
    let along = axis * axis.transpose();
    fixing(about, along + (Matrix3::identity() - along) * cos + axis.cross_matrix() * sin)
}

/// A linear map, moved so that it leaves `point` in place.
fn fixing(point: Vec3, linear: Matrix3<f64>) -> Transform {
    Transform { linear, translation: point - linear * point }
}

impl Axis {
    fn vector(self) -> Vec3 {
        Vec3::ith(self as usize % 3, if (self as usize) < 3 { 1.0 } else { -1.0 })
    }
}

impl Scope<'_> {
    /// All of an object's transforms as one.
    pub fn placement(&self, object: &Object) -> Result<Transform> {
        let mut steps = smallvec::SmallVec::<[Transform; 4]>::new();
        if let Some(rows) = &object.matrix {
            steps.push(solid(rows.offset(), self.matrix(rows.offset(), rows)?)?);
        }
        if let Some(scale) = &object.scale {
            let (factors, about) = match &**scale {
                Form::One(factor) => ([self.scalar(scale.offset(), factor)?; 3], Vec3::zeros()),
                Form::List(factors) => (self.array(scale.offset(), factors)?, Vec3::zeros()),
                Form::Table(scaling) => (self.each(&scaling.by)?, self.offset(&scaling.about)?),
            };
            steps.push(solid(scale.offset(), fixing(about, Matrix3::from_diagonal(&factors.into())))?);
        }
        if let Some(mirror) = &object.mirror {
            let (normal, about) = match &**mirror {
                Form::One(Word(axis)) => (axis.vector(), Vec3::zeros()),
                Form::List(normal) => (self.unit(mirror.offset(), normal)?, Vec3::zeros()),
                Form::Table(plane) => (self.direction(Some(&plane.normal))?, self.offset(&plane.about)?),
            };
            steps.push(fixing(about, Matrix3::identity() - normal * normal.transpose() * 2.0));
        }
        match object.rotate.as_ref().map(|rotate| (rotate.offset(), &**rotate)) {
            Some((offset, Form::One(angle))) => {
                steps.push(turning(Vec3::z(), self.scalar(offset, angle)?, Vec3::zeros()))
            }
            Some((_, Form::Table(rotation))) => steps.push(self.rotation(rotation)?),
            Some((_, Form::List(turns))) => {
                let are_angles = turns.len() == 3 && turns.iter().all(|turn| matches!(**turn, Form::One(_)));
                for (axis, turn) in turns.iter().enumerate() {
                    steps.push(match &**turn {
                        Form::One(angle) if are_angles => {
                            turning(Vec3::ith(axis, 1.0), self.scalar(turn.offset(), angle)?, Vec3::zeros())
                        }
                        Form::Table(rotation) => self.rotation(rotation)?,
                        _ => return Err(turn.fault("expected three angles, about X, Y and Z, or a list of tables")),
                    });
                }
            }
            None => {}
        }
        let mut placement = steps.into_iter().reduce(|first, next| next.after(&first)).unwrap_or(Transform::IDENTITY);
        placement.translation += object.translate.as_ref().map_or(Ok(Vec3::zeros()), |shift| self.point(shift))?;
        Ok(placement)
    }

    fn matrix(&self, offset: usize, rows: &[Values]) -> Result<Transform> {
        let entries: Vec<_> = rows.iter().flat_map(Values::items).collect();
        let in_rows = rows.len() == entries.len() || rows.iter().all(|row| row.items().len() == 4);
        if !in_rows || !matches!(entries.len(), 12 | 16) {
            return Err(Fault::new(offset, "a matrix has four rows of four numbers, or the first three of those"));
        }
        let entries: Vec<f64> = entries.iter().map(|&(at, entry)| self.scalar(at, entry)).collect::<Result<_>>()?;
        if entries.len() == 16 && entries[12..] != [0.0, 0.0, 0.0, 1.0] {
            return Err(Fault::new(offset, "the last row must be 0, 0, 0, 1; the translation is the last column"));
        }
        let linear = Matrix3::from_fn(|row, column| entries[4 * row + column]);
        Ok(Transform { linear, translation: Vec3::from_fn(|row, _| entries[4 * row + 3]) })
    }

    fn rotation(&self, Rotation { angle, axis, about }: &Rotation) -> Result<Transform> {
        Ok(turning(self.direction(axis.as_ref())?, self.number(angle)?, self.offset(about)?))
    }

    /// A unit vector, which is +Z where it is left out.
    fn direction(&self, direction: Option<&Direction>) -> Result<Vec3> {
        match direction.map(|direction| (direction.offset(), &**direction)) {
            Some((_, Form::One(Word(axis)))) => Ok(axis.vector()),
            Some((offset, Form::List(numbers))) => self.unit(offset, numbers),
            _ => Ok(Vec3::z()),
        }
    }

    fn unit(&self, offset: usize, numbers: &[Number]) -> Result<Vec3> {
        let vector = Vec3::from(self.array(offset, numbers)?);
        vector.try_normalize(1e-100).ok_or_else(|| Fault::new(offset, "a direction cannot be [0, 0, 0]"))
    }

    /// The patterns that change anything.
    pub fn patterns(&self, tables: &Option<Tables<syntax::Pattern>>) -> Result<Vec<Pattern>> {
        let patterns = tables.iter().flat_map(Tables::tables).map(|(_, table)| self.pattern(table));
        patterns.filter(|pattern| !matches!(pattern, Ok(Pattern { count: 1, .. }))).collect()
    }

    fn pattern(&self, table: &syntax::Pattern) -> Result<Pattern> {
        let count = self.count("count", &table.count, 0..=MAX_COUNT)? as f64;
        let is_row = table.step.is_some() && table.axis.is_none() && table.about.is_none();
        let turn = self.optional(&table.angle)?.map_or((if is_row { 0.0 } else { 360.0 }, count), |angle| (angle, 1.0));
        if let Some(angle) =
            table.angle.as_ref().filter(|_| turn.0.abs() == 360.0 && table.step.is_none() && count > 1.0)
        {
            return Err(angle.fault("`angle` is the turn from each copy to the next; leave it out for a full circle"));
        }
        let (step, about) = (self.offset(&table.step)?, self.offset(&table.about)?);
        Ok(Pattern { count: count as usize, step, axis: self.direction(table.axis.as_ref())?, about, turn })
    }
}

/// Refuses a map that would flatten a solid.
fn solid(offset: usize, map: Transform) -> Result<Transform> {
    let keeps_volume = map.inverse().is_some_and(|inverse| inverse.stretch() * map.stretch() <= 1e12);
    if keeps_volume { Ok(map) } else { Err(Fault::new(offset, "this flattens the object; no factor may be 0")) }
}
