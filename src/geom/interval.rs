//! The range of one parameter of a curve or surface.

use std::f64::consts::TAU;

/// A parameter's range. A periodic one goes on past its ends, and repeats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub min: f64,
    pub max: f64,
    pub periodic: bool,
}

impl Interval {
    pub const UNBOUNDED: Self = Self::open(f64::NEG_INFINITY, f64::INFINITY);
    pub const TURN: Self = Self { min: 0.0, max: TAU, periodic: true };

    pub const fn open(min: f64, max: f64) -> Self {
        Self { min, max, periodic: false }
    }

    pub fn length(&self) -> f64 {
        self.max - self.min
    }

    pub fn is_bounded(&self) -> bool {
        self.length().is_finite()
    }

    /// The parameter within the range that gives the same point as `t`, or else the nearest end.
    #[inline]
    pub fn reduce(&self, t: f64) -> f64 {
        if self.periodic && (t < self.min || t > self.max) {
            self.min + (t - self.min).rem_euclid(self.length())
        } else {
            t.max(self.min).min(self.max)
        }
    }

    /// `t` itself where it is a valid parameter, or else the nearest end.
    #[inline]
    pub fn clamp(&self, t: f64) -> f64 {
        if self.periodic { t } else { self.reduce(t) }
    }

    /// Of the parameters that give the same point as `t`, the nearest to `target`.
    #[inline]
    pub fn nearest_repeat(&self, t: f64, target: f64) -> f64 {
        if self.periodic && (target - t).abs() > self.length() / 2.0 {
            t + ((target - t) / self.length()).round() * self.length()
        } else {
            t
        }
    }
}
