//! The keys of each shape, and the body that they describe.

use super::fault::{Fault, Result};
use super::outline::{Budget, Outlines};
use super::params::spelled;
use super::scope::Scope;
use super::syntax::{Object, Section, Shape, Waypoint};
use super::value::{At, Form, Number};
use crate::brep::{Brep, Primitive, SIZES, SWEEPS};
use crate::geom::Vec3;
use crate::modelling::{Piece, Profile, Solid};

/// A pipe's bends have this many times its radius, as long elbows do.
const BEND: f64 = 3.0;

impl Shape {
    pub fn name(self) -> &'static str {
        ["sphere", "box", "cone", "cylinder", "torus", "extrude", "revolve", "loft", "pipe"][self as usize]
    }

    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Sphere => &["r", "sweep"],
            Self::Box => &["size"],
            Self::Cone => &["r", "h", "top", "sweep"],
            Self::Cylinder => &["r", "h", "sweep"],
            Self::Torus => &["r", "tube", "sweep"],
            Self::Extrude => &["profile", "holes", "h"],
            Self::Revolve => &["profile", "holes", "sweep"],
            Self::Loft => &["sections"],
            Self::Pipe => &["path", "bend", "r", "wall", "profile", "holes"],
        }
    }
}

fn offset<T>(value: &Option<At<T>>) -> Option<usize> {
    value.as_ref().map(At::offset)
}

/// Refuses an object that is not one of a shape, a file and a group, or that has a key of another kind.
pub fn check_keys(start: usize, object: &Object) -> Result<()> {
    let (kind, allowed): (_, &[&str]) = match (&object.shape, &object.file, &object.object) {
        (Some(shape), None, None) => (shape.0.name(), shape.0.keys()),
        (None, Some(_), None) => ("file", &["params", "unit", "up"]),
        (None, None, Some(_)) => ("group", &[]),
        _ => return Err(Fault::new(start, "an object needs just one of `shape`, `file` and, for a group, `object`")),
    };
    macro_rules! offsets {
        ($($key:ident),*) => { [$((stringify!($key), offset(&object.$key))),*] };
    }
    let given = offsets![r, h, size, top, tube, sweep, profile, holes, sections, path, bend, wall, params, unit, up];
    if let Some((key, offset)) = given.into_iter().find(|(key, offset)| offset.is_some() && !allowed.contains(key)) {
        let own = if allowed.is_empty() { String::new() } else { format!("; its own keys are {}", allowed.join(", ")) };
        return Err(Fault::new(offset, format!("`{key}` does not belong to this {kind}{own}")));
    }
    match &object.angle {
        Some(angle) if kind == "revolve" && object.sweep.is_none() => {
            Err(angle.fault("did you mean `sweep`? `angle` is how finely curves are meshed; give both to set that"))
        }
        _ => Ok(()),
    }
}

/// A shape that is described, but not yet built.
pub enum Body {
    Primitive(Primitive),
    Solid(Solid),
}

impl Body {
    /// Is the same for equal bodies only.
    pub fn fingerprint(&self) -> Vec<u64> {
        let numbers = match *self {
            Self::Primitive(Primitive::Sphere { radius, sweep }) => vec![-1.0, radius, sweep],
            Self::Primitive(Primitive::Box { size: [x, y, z] }) => vec![-2.0, x, y, z],
            Self::Primitive(Primitive::Cone { radius, height, top, sweep }) => vec![-3.0, radius, height, top, sweep],
            Self::Primitive(Primitive::Cylinder { radius, height, sweep }) => vec![-4.0, radius, height, sweep],
            Self::Primitive(Primitive::Torus { radius, tube, sweep }) => vec![-5.0, radius, tube, sweep],
            Self::Solid(ref solid) => solid.numbers(),
        };
        numbers.into_iter().map(f64::to_bits).collect()
    }

    pub fn brep(&self, start: usize, budget: &mut Budget) -> Result<Brep> {
        match self {
            Self::Primitive(primitive) => {
                let brep = primitive.brep();
                budget.add_faces(start, brep.faces.len()).map(|()| brep)
            }
            Self::Solid(solid) => {
                budget.add_faces(start, solid.faces())?;
                solid.brep().map_err(|cause| Fault::new(start, cause))
            }
        }
    }
}

pub fn body(
    start: usize,
    object: &Object,
    shape: Shape,
    scope: Scope,
    outlines: &Outlines,
    budget: &mut Budget,
) -> Result<Body> {
    let missing = |key: &str| Fault::new(start, format!("this {} needs `{key}`", shape.name()));
    let size = |key: &str, number: &Option<Number>| {
        let number = number.as_ref().ok_or_else(|| missing(key))?;
        positive(number.offset(), key, scope.number(number)?)
    };
    let (r, h) = (|| size("r", &object.r), || size("h", &object.h));
    let sweep = object.sweep.as_ref().map_or(Ok(360.0), |sweep| scope.within("sweep", sweep, SWEEPS))?;
    let mut profile =
        || outlines.profile(object.profile.as_ref().ok_or_else(|| missing("profile"))?, &object.holes, budget);
    Ok(match shape {
        Shape::Sphere => Body::Primitive(Primitive::Sphere { radius: r()?, sweep }),
        Shape::Cylinder => Body::Primitive(Primitive::Cylinder { radius: r()?, height: h()?, sweep }),
        Shape::Box => {
            let sizes = object.size.as_ref().ok_or_else(|| missing("size"))?;
            let [x, y, z] = scope.each(sizes)?.map(|size| positive(sizes.offset(), "size", size));
            Body::Primitive(Primitive::Box { size: [x?, y?, z?] })
        }
        Shape::Cone => {
            let is_pointed = scope.optional(&object.top)?.is_none_or(|top| top == 0.0);
            let top = if is_pointed { 0.0 } else { size("top", &object.top)? };
            Body::Primitive(Primitive::Cone { radius: r()?, height: h()?, top, sweep })
        }
        Shape::Torus => {
            let torus = Primitive::torus(r()?, size("tube", &object.tube)?, sweep);
            Body::Primitive(torus.map_err(|cause| Fault::new(offset(&object.tube), cause))?)
        }
        Shape::Extrude => Body::Solid(Solid::Extrusion { profile: profile()?, height: h()? }),
        Shape::Revolve => {
            let solid = Solid::revolution(profile()?, sweep);
            Body::Solid(solid.map_err(|cause| Fault::new(offset(&object.profile), cause))?)
        }
        Shape::Loft => {
            let tables = object.sections.as_ref().ok_or_else(|| missing("sections"))?;
            let sections = tables.iter().map(|table| section(table, scope, outlines, budget)).collect::<Result<_>>()?;
            let at = |index: usize| tables.get(index).map_or(tables.offset(), At::offset);
            Body::Solid(Solid::loft(sections).map_err(|(index, cause)| Fault::new(at(index), cause))?)
        }
        Shape::Pipe => {
            let profile = match (&object.profile, offset(&object.r).or(offset(&object.wall)), &object.holes) {
                (Some(_), None, _) => profile()?,
                (None, _, None) => {
                    let (radius, wall) = (r()?, object.wall.as_ref().map(|_| size("wall", &object.wall)).transpose()?);
                    if wall.is_some_and(|wall| wall >= radius) {
                        return Err(Fault::new(
                            offset(&object.wall),
                            "`wall` must be less than `r`; leave it out for a rod",
                        ));
                    }
                    let radii = [radius].into_iter().chain(wall.map(|wall| radius - wall));
                    let rings = Profile::new(radii.map(|radius| vec![Piece::circle(radius)]).collect());
                    rings.map_err(|(_, cause)| Fault::new(offset(&object.wall), cause))?
                }
                _ => {
                    return Err(Fault::new(start, "a pipe has `r` and `wall`, or `profile` and `holes`, but not both"));
                }
            };
            let bend = object.bend.as_ref().map_or(Ok(BEND * profile.reach()), |_| size("bend", &object.bend))?;
            let points = object.path.as_ref().ok_or_else(|| missing("path"))?;
            budget.add_segments(points.offset(), profile.segments().saturating_mul(points.len()))?;
            let path: Vec<_> = points.iter().map(|point| waypoint(point, bend, scope)).collect::<Result<_>>()?;
            let at = |index: usize| points.get(index).map_or(points.offset(), At::offset);
            Body::Solid(Solid::pipe(profile, &path).map_err(|(index, cause)| Fault::new(at(index), cause))?)
        }
    })
}

/// Refuses a size that no shape can have.
pub fn positive(offset: usize, key: &str, size: f64) -> Result<f64> {
    let cause = match size {
        _ if SIZES.contains(&size) => return Ok(size),
        ..=0.0 => format!("`{key}` must be a positive number, not {}", spelled(size)),
        _ => format!("`{key}` must be from {:e} to {:e}, not {size:e}", SIZES.start(), SIZES.end()),
    };
    Err(Fault::new(offset, cause))
}

fn section(table: &At<Section>, scope: Scope, outlines: &Outlines, budget: &mut Budget) -> Result<(f64, Profile)> {
    let profile = match (&table.profile, &table.point, &table.holes) {
        (Some(outline), None, holes) => outlines.profile(outline, holes, budget)?,
        (None, Some(point), None) => Profile::tip(scope.flat_point(point)?),
        _ => return Err(table.fault("a section needs either a `profile` or a `point`")),
    };
    Ok((scope.number(&table.z)?, profile))
}

/// A point of a path, and the radius of its bend.
fn waypoint(point: &Waypoint, bend: f64, scope: Scope) -> Result<(Vec3, f64)> {
    match &**point {
        Form::List(numbers) => Ok((scope.array(point.offset(), numbers)?.into(), bend)),
        Form::Table(corner) => {
            let own = corner.bend.as_ref().map(|own| positive(own.offset(), "bend", scope.number(own)?));
            Ok((scope.point(&corner.to)?, own.unwrap_or(Ok(bend))?))
        }
        Form::One(never) => match *never {},
    }
}
