//! Lengths in a parameter plane that depend on direction.

use std::ops::{Add, Mul};

use super::Vec2;

/// A symmetric bilinear form on the plane.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Metric {
    pub uu: f64,
    pub uv: f64,
    pub vv: f64,
}

impl Metric {
    pub const EUCLIDEAN: Self = Self::diagonal(1.0, 1.0);

    pub const fn diagonal(uu: f64, vv: f64) -> Self {
        Self { uu, uv: 0.0, vv }
    }

    #[inline]
    pub fn dot(&self, a: Vec2, b: Vec2) -> f64 {
        self.uu * a.x * b.x + self.uv * (a.x * b.y + a.y * b.x) + self.vv * a.y * b.y
    }

    #[inline]
    pub fn length_squared(&self, a: Vec2) -> f64 {
        self.dot(a, a)
    }

    pub fn determinant(&self) -> f64 {
        self.uu * self.vv - self.uv * self.uv
    }

    /// A direction to the left of `a` that this metric puts at right angles to it.
    pub fn left_of(&self, a: Vec2) -> Vec2 {
        Vec2::new(-(self.uv * a.x + self.vv * a.y), self.uu * a.x + self.uv * a.y)
    }

    /// This form with the signs of its eigenvalues dropped, taking `base` as the measure of length.
    pub fn absolute(&self, base: &Self) -> Self {
        let area = base.determinant();
        let sum = (self.uu * base.vv - 2.0 * self.uv * base.uv + self.vv * base.uu) / area;
        let product = self.determinant() / area;
        if product >= 0.0 {
            return *self * sum.signum();
        }
        // By Cayley-Hamilton, with the eigenvalues' magnitudes summing to the root below.
        (*self * sum + *base * (-2.0 * product)) * (1.0 / (sum * sum - 4.0 * product).sqrt())
    }

    /// Whether `d` lies clearly inside the circle through `a`, `b` and `c`, so that the Delaunay triangulation joins
    /// `c` to `d`. The triangles `a b c` and `b a d` run anticlockwise.
    #[inline]
    pub fn prefers_other_diagonal(&self, [a, b, c, d]: [Vec2; 4]) -> bool {
        // The angles at c and d sum to more than π where their cotangents sum to less than 0.
        let at_c = self.dot(a - c, b - c) * (b - d).perp(&(a - d));
        let at_d = self.dot(a - d, b - d) * (a - c).perp(&(b - c));
        // Points on one circle are everywhere in CAD; the margin keeps rounding from flipping them to and fro.
        at_c + at_d < -1e-9 * (at_c.abs() + at_d.abs())
    }
}

impl Add for Metric {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { uu: self.uu + other.uu, uv: self.uv + other.uv, vv: self.vv + other.vv }
    }
}

impl Mul<f64> for Metric {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { uu: self.uu * factor, uv: self.uv * factor, vv: self.vv * factor }
    }
}
