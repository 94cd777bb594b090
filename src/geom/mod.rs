//! Exact geometry: points, placements, curves and surfaces. Lengths are millimetres and angles are radians.

mod bounds;
mod curve;
mod forest;
mod frame;
mod interval;
mod inverse;
mod metric;
mod nurbs;
mod profile;
mod region;
mod simplify;
mod surface;
mod transform;
pub mod triangulation;

pub use bounds::Bounds;
pub use curve::{Curve, CurveSpan};
pub(crate) use forest::Forest;
pub use frame::Frame;
pub use interval::Interval;
pub use metric::Metric;
pub use nurbs::{Knots, NurbsCurve, NurbsSurface};
pub use region::{Conflict, Region};
pub use surface::{Jet, Pole, Surface};
pub use transform::Transform;
pub use triangulation::Triangulation;

/// A point or direction in space.
pub type Vec3 = nalgebra::Vector3<f64>;
/// A point or direction in a surface's parameters, or in a plane.
pub type Vec2 = nalgebra::Vector2<f64>;

/// As `min` and `max`, which take several instructions for the sake of NaN. Where one is NaN, this gives `b`.
#[inline(always)]
pub(crate) fn lesser<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

#[inline(always)]
pub(crate) fn greater<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// How far along the segment from `a` to `b`, from 0 to 1, its nearest point to `point` lies.
pub fn fraction_along(point: Vec3, a: Vec3, b: Vec3) -> f64 {
    let fraction = (point - a).dot(&(b - a)) / (b - a).norm_squared();
    if fraction > 0.0 { fraction.min(1.0) } else { 0.0 }
}

/// The distance from `point` to the segment from `a` to `b`.
pub fn distance_to_segment(point: Vec3, a: Vec3, b: Vec3) -> f64 {
    (a + (b - a) * fraction_along(point, a, b) - point).norm()
}

/// The unit vector along `vector`, or zero if it has no direction.
pub fn unit_or_zero(vector: Vec3) -> Vec3 {
    vector.try_normalize(0.0).unwrap_or_default()
}

/// The sine and cosine of an angle in degrees. They are exact at right angles, so that what is square stays so.
pub(crate) fn sin_cos_degrees(degrees: f64) -> (f64, f64) {
    let (sin, cos) = libm::sincos(degrees.to_radians());
    if degrees % 90.0 == 0.0 { (sin.round(), cos.round()) } else { (sin, cos) }
}

/// Each item with the one after it, and the last with the first.
pub fn round_pairs<T>(items: &[T]) -> impl Iterator<Item = (&T, &T)> {
    items.iter().zip(items.iter().skip(1).chain(items.first()))
}

/// The area of a polygon, positive if it runs anticlockwise.
pub fn signed_area(corners: impl IntoIterator<Item = Vec2>) -> f64 {
    let mut corners = corners.into_iter();
    let Some(first) = corners.next() else { return 0.0 };
    let sweep = |(area, last): (f64, Vec2), corner: Vec2| (area + last.perp(&(corner - first)), corner - first);
    corners.fold((0.0, Vec2::zeros()), sweep).0 / 2.0
}

/// A key that is the same for equal positions, 0 and -0 included.
#[inline]
pub fn position_key(position: Vec3) -> [u64; 3] {
    [position.x, position.y, position.z].map(|coordinate| (coordinate + 0.0).to_bits())
}
