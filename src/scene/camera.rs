//! Where a model is seen from, and how that maps to pixels.
//!
//! One formula covers every projection. View space has x to the right, y up and z towards the viewer, and the picture
//! plane is z = 0. A point lands on that plane at ((x, y) − shear · z) / w, where w = 1 − convergence · z.

use std::fmt;
use std::str::FromStr;

use nalgebra::{Matrix3, Matrix4, RowVector4, Vector4};
use serde::Deserialize;

use crate::geom::{Transform, Vec2, Vec3, sin_cos_degrees};

/// A named or measured direction to look from.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct View {
    pub name: Option<&'static str>,
    /// In degrees, from the front (−Y) towards the right (+X).
    pub azimuth: f64,
    /// In degrees, above the XY plane.
    pub elevation: f64,
    /// For an oblique view, how long depth is drawn.
    pub receding: f64,
}

impl View {
    /// The elevation is atan(1 / √2).
    pub const ISO: Self = Self::named("iso", 45.0, 35.264_389_682_754_654, 0.0);

    const NAMED: [Self; 11] = [
        Self::ISO,
        Self::named("front", 0.0, 0.0, 0.0),
        Self::named("back", 180.0, 0.0, 0.0),
        Self::named("right", 90.0, 0.0, 0.0),
        Self::named("left", -90.0, 0.0, 0.0),
        Self::named("top", 0.0, 90.0, 0.0),
        Self::named("bottom", 0.0, -90.0, 0.0),
        // Draws X, Y and Z as 1 : ½ : 1. The angles are asin(1 / √8) and asin(1 / 3).
        Self::named("dimetric", 20.704_811_054_635_428, 19.471_220_634_490_69, 0.0),
        Self::named("trimetric", 30.0, 25.0, 0.0),
        Self::named("cabinet", 0.0, 0.0, 0.5),
        Self::named("cavalier", 0.0, 0.0, 1.0),
    ];

    const fn named(name: &'static str, azimuth: f64, elevation: f64, receding: f64) -> Self {
        Self { name: Some(name), azimuth, elevation, receding }
    }

    /// The view from the given direction. From straight above or below, +X is to the right.
    pub fn from_direction(back: Vec3) -> Self {
        let level = back.xy().norm();
        let azimuth = if level > 0.0 { libm::atan2(back.x, -back.y).to_degrees() } else { 0.0 };
        Self { name: None, azimuth, elevation: libm::atan2(back.z, level).to_degrees(), receding: 0.0 }
    }

    /// The rows are the directions right, up and back towards the viewer.
    pub fn rotation(&self) -> Matrix3<f64> {
        let ((sin, cos), (rise, level)) = (sin_cos_degrees(self.azimuth), sin_cos_degrees(self.elevation));
        Matrix3::new(cos, sin, 0.0, -sin * rise, cos * rise, level, sin * level, -cos * level, rise)
    }
}

impl FromStr for View {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = || Self::NAMED.iter().filter_map(|view| view.name);
        let named = names().position(|name| name.eq_ignore_ascii_case(text.trim())).map(|index| Self::NAMED[index]);
        let measured = || {
            let [azimuth, elevation] = super::numbers(&text.replace(':', ","))?;
            Some(Self { name: None, azimuth, elevation, receding: 0.0 })
        };
        named.or_else(measured).ok_or_else(|| {
            let names: Vec<&str> = names().collect();
            format!("'{text}' is not a view; give {}, or AZIMUTH:ELEVATION as in 30:20", names.join(", "))
        })
    }
}

from_text!(View);

impl fmt::Display for View {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.name {
            Some(name) => out.write_str(name),
            None => write!(out, "{}:{}", self.azimuth, self.elevation),
        }
    }
}

/// How depth is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Projection {
    /// Parallel lines stay parallel
    Orthographic,
    /// As a camera sees it, with three vanishing points
    #[value(alias = "three-point")]
    #[serde(alias = "three-point")]
    Perspective,
    /// The nearest side of the model keeps its shape
    OnePoint,
    /// Upright lines stay upright
    TwoPoint,
}

/// A map from the world to a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// From the world's directions to those of view space.
    pub rotation: Matrix3<f64>,
    /// The origin of view space.
    pub target: Vec3,
    /// The eye lies along (shear.x, shear.y, 1).
    pub shear: Vec2,
    /// One over the eye's z; 0 for a parallel projection.
    pub convergence: f64,
    /// Pixels per millimetre in the picture plane.
    pub scale: f64,
    /// Where the target lands, in pixels from the picture's top left corner.
    pub centre: Vec2,
    /// The least and greatest z that is drawn.
    pub depth: [f64; 2],
    /// Nothing is farther than this from the target.
    pub reach: f64,
}

impl Camera {
    /// Looks at `target`, in perspective from `distance` away. It draws a millimetre as one pixel.
    pub fn new(view: &View, projection: Projection, target: Vec3, distance: f64, reach: f64) -> Self {
        let square = |degrees: f64| (degrees / 90.0 - degrees.signum() * 1e-9).round() * 90.0;
        let plane = match projection {
            Projection::OnePoint => View { azimuth: square(view.azimuth), elevation: square(view.elevation), ..*view },
            // From straight above there are no upright lines to keep.
            Projection::TwoPoint if view.elevation.abs() <= 80.0 => View { elevation: 0.0, ..*view },
            _ => *view,
        };
        let rotation = plane.rotation();
        let eye = if plane == *view { Vec3::z() } else { rotation * view.rotation().row(2).transpose() };
        let shear = eye.xy() / eye.z + Vec2::repeat(view.receding * std::f64::consts::FRAC_1_SQRT_2);
        let convergence = if projection == Projection::Orthographic { 0.0 } else { 1.0 / (distance * eye.z) };
        // The near plane stands just before the eye.
        let nearest = if convergence > 0.0 { distance * eye.z - 1e-4 * distance.min(reach) } else { f64::INFINITY };
        let depth = [f64::NEG_INFINITY, nearest];
        Self { rotation, target, shear, convergence, scale: 1.0, centre: Vec2::zeros(), depth, reach }
    }

    /// The same camera, carried anticlockwise round the upright line through its target.
    pub fn turned(&self, degrees: f64) -> Self {
        let (sin, cos) = sin_cos_degrees(degrees);
        Self { rotation: self.rotation * Matrix3::new(cos, sin, 0.0, -sin, cos, 0.0, 0.0, 0.0, 1.0), ..*self }
    }

    /// From a part's coordinates to view space.
    pub fn viewing(&self, placement: &Transform) -> Transform {
        let translation = self.rotation * (placement.translation - self.target);
        Transform { linear: self.rotation * placement.linear, translation }
    }

    /// From a part's coordinates to w · (column, row, nearness, 1). Nearness is above 0, is 1 in the picture plane,
    /// and is linear across a triangle's picture.
    pub fn projecting(&self, placement: &Transform) -> Matrix4<f64> {
        let w = RowVector4::new(0.0, 0.0, -self.convergence, 1.0);
        let projection = Matrix4::from_rows(&[
            w * self.centre.x + RowVector4::new(1.0, 0.0, -self.shear.x, 0.0) * self.scale,
            w * self.centre.y - RowVector4::new(0.0, 1.0, -self.shear.y, 0.0) * self.scale,
            w + RowVector4::new(0.0, 0.0, self.nearing(), 0.0),
            w,
        ]);
        let view = self.viewing(placement);
        let mut matrix = view.linear.to_homogeneous();
        matrix.set_column(3, &view.translation.push(1.0));
        projection * matrix
    }

    /// How fast nearness grows with z, in the picture plane.
    pub fn nearing(&self) -> f64 {
        self.convergence.max(0.25 / self.reach)
    }

    /// The pixel coordinates of a point of the world.
    pub fn pixel(&self, point: Vec3) -> Vec2 {
        let projected: Vector4<f64> = self.projecting(&Transform::translating(point)).column(3).into();
        projected.xy() / projected.w
    }

    /// The direction from a point of view space to the eye, of any length.
    pub fn towards_eye(&self, point: Vec3) -> Vec3 {
        self.shear.push(1.0) - point * self.convergence
    }

    /// The eye, in the world; `None` for a parallel projection.
    pub fn eye(&self) -> Option<Vec3> {
        let offset = self.rotation.transpose() * self.shear.push(1.0);
        (self.convergence > 0.0).then(|| self.target + offset / self.convergence)
    }
}
