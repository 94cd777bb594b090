//! Local coordinate systems.

use nalgebra::Matrix3;

use super::{Transform, Vec3};

/// An origin and three right-handed unit axes at right angles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    pub origin: Vec3,
    pub x: Vec3,
    pub y: Vec3,
    pub z: Vec3,
}

impl Frame {
    pub const WORLD: Self = Self {
        origin: Vec3::new(0.0, 0.0, 0.0),
        x: Vec3::new(1.0, 0.0, 0.0),
        y: Vec3::new(0.0, 1.0, 0.0),
        z: Vec3::new(0.0, 0.0, 1.0),
    };

    /// The frame whose z axis is along `axis`, which is not zero, and whose x axis is as near to `reference` as it
    /// can be.
    pub fn new(origin: Vec3, axis: Vec3, reference: Vec3) -> Self {
        let z = axis.normalize();
        let across = |hint: Vec3| z.cross(&hint).try_normalize(1e-9 * hint.norm());
        let y = across(reference).or_else(|| across(Vec3::x())).unwrap_or_else(|| z.cross(&Vec3::y()));
        Self { origin, x: y.cross(&z), y, z }
    }

    pub fn moved_to(&self, origin: Vec3) -> Self {
        Self { origin, ..*self }
    }

    /// The coordinates of a world point in this frame.
    #[inline]
    pub fn local(&self, point: Vec3) -> Vec3 {
        let offset = point - self.origin;
        Vec3::new(offset.dot(&self.x), offset.dot(&self.y), offset.dot(&self.z))
    }

    /// The world direction with these coordinates in this frame.
    #[inline]
    pub fn vector(&self, local: Vec3) -> Vec3 {
        self.x * local.x + self.y * local.y + self.z * local.z
    }

    /// The unit vector at `angle` about z, and its derivative.
    #[inline]
    pub fn spoke(&self, angle: f64) -> (Vec3, Vec3) {
        let (sin, cos) = libm::sincos(angle);
        (self.x * cos + self.y * sin, self.y * cos - self.x * sin)
    }

    /// The angle of a point about z, from -π to π.
    pub fn angle_of(&self, point: Vec3) -> f64 {
        let local = self.local(point);
        libm::atan2(local.y, local.x)
    }

    /// A point's distance from the z axis, and its height along it.
    #[inline]
    pub fn radius_and_height(&self, point: Vec3) -> (f64, f64) {
        let local = self.local(point);
        (local.xy().norm(), local.z)
    }

    /// The map from this frame's coordinates to the world's.
    pub fn transform(&self) -> Transform {
        Transform { linear: Matrix3::from_columns(&[self.x, self.y, self.z]), translation: self.origin }
    }
}
