//! Axis-aligned boxes.

use rayon::prelude::*;

use super::{Vec3, greater, lesser};
use crate::parallel::CHUNK;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    /// The box that holds nothing.
    pub const EMPTY: Self = Self {
        min: Vec3::new(f64::INFINITY, f64::INFINITY, f64::INFINITY),
        max: Vec3::new(f64::NEG_INFINITY, f64::NEG_INFINITY, f64::NEG_INFINITY),
    };

    /// The least box round the points.
    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(&Self { min: point, max: point }))
    }

    /// The least box round the points after a map. Many are shared among threads.
    pub fn of_mapped(points: &[Vec3], map: impl Fn(Vec3) -> Vec3 + Sync) -> Self {
        let of_some = |points: &[Vec3]| Self::of(points.iter().map(|&point| map(point)));
        if points.len() <= CHUNK {
            return of_some(points);
        }
        points.par_chunks(CHUNK).map(of_some).reduce(|| Self::EMPTY, |a, b| a.union(&b))
    }

    #[inline]
    pub fn union(&self, other: &Self) -> Self {
        Self { min: other.min.zip_map(&self.min, lesser), max: other.max.zip_map(&self.max, greater) }
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.min <= other.min && other.max <= self.max
    }

    pub fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }

    pub fn centre(&self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    /// The distance between opposite corners; 0 for an empty box.
    pub fn diagonal(&self) -> f64 {
        if self.is_empty() { 0.0 } else { (self.max - self.min).norm() }
    }

    pub fn corners(&self) -> [Vec3; 8] {
        std::array::from_fn(|i| {
            Vec3::from_fn(|axis, _| if i >> axis & 1 == 0 { self.min[axis] } else { self.max[axis] })
        })
    }
}
