//! Exact geometry: points, placements, curves and surfaces. Lengths are millimetres and angles are radians.

mod bounds;
mod transform;

pub use bounds::Bounds;
pub use transform::Transform;

/// A point or direction in space.
pub type Vec3 = nalgebra::Vector3<f64>;
/// A point or direction in a surface's parameters, or in a plane.
pub type Vec2 = nalgebra::Vector2<f64>;
