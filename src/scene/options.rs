//! How a model is meshed. The same names serve the command line and files of settings.

use clap::{Args, ValueEnum};
use serde::Deserialize;

use super::{Section, UvMode};

/// Where normals come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NormalMode {
    /// Each triangle's own
    Face,
    /// The angle-weighted mean round each vertex
    Averaged,
    /// Those of the exact surface; for a mesh file, its own
    Analytic,
}

/// The options of meshing. One that is not given takes its default when the model is meshed.
#[derive(Clone, Debug, Default, Args, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
#[command(next_help_heading = "Meshing", about = None, long_about = None)]
pub struct MeshOptions {
    /// The largest distance between mesh and exact surface [default: 1/2000 of the diagonal; in pictures, under a pixel]
    #[arg(long, value_name = "MM", allow_negative_numbers = true)]
    pub tolerance: Option<f64>,
    /// The largest turn of one segment of a curve [default: 20]
    #[arg(long, value_name = "DEG", allow_negative_numbers = true)]
    pub angle: Option<f64>,
    /// Where normals come from; a list is rendered side by side [default: analytic]
    #[arg(long, value_name = "MODE", value_delimiter = ',')]
    pub normals: Vec<NormalMode>,
    /// Faces that meet more sharply than this have a sharp edge [default: 40]
    #[arg(long, value_name = "DEG", allow_negative_numbers = true)]
    pub crease: Option<f64>,
    /// How texture coordinates are made [default: face]
    #[arg(long, value_name = "MODE")]
    pub uv: Option<UvMode>,
    /// Subtracted from texture coordinates [default: 0,0]
    #[arg(long, value_name = "U,V", value_parser = parse_pair, allow_hyphen_values = true)]
    pub uv_origin: Option<[f64; 2]>,
    /// How often a texture repeats [default: 1,1]
    #[arg(long, value_name = "U,V", value_parser = parse_pair, allow_hyphen_values = true)]
    pub uv_repeat: Option<[f64; 2]>,
    /// Divides texture coordinates [default: 1,1]
    #[arg(long, value_name = "U,V", value_parser = parse_pair, allow_hyphen_values = true)]
    pub uv_scale: Option<[f64; 2]>,
    /// Cut with z=5, z (the middle) or A,B,C=D, remove the side that faces the iso view, and cap the cut
    #[arg(long, value_name = "PLANE", allow_hyphen_values = true)]
    pub section: Option<Section>,
    /// Remove the other side of the section
    #[arg(long, requires = "section")]
    pub section_flip: bool,
    /// Go on without the faces that cannot be meshed, and list them
    #[arg(long)]
    pub partial: bool,
}

/// An option whose value is out of range.
#[derive(Clone, Debug, thiserror::Error)]
#[error("--{name} must be {range}, not {value}")]
pub struct OptionError {
    name: &'static str,
    range: &'static str,
    value: f64,
}

/// An option that may be left out.
pub(crate) trait Fallback: Clone {
    fn is_given(&self) -> bool;

    fn or_else_from(self, other: &Self) -> Self {
        if self.is_given() { self } else { other.clone() }
    }
}

impl<T: Clone> Fallback for Option<T> {
    fn is_given(&self) -> bool {
        self.is_some()
    }
}

impl<T: Clone> Fallback for Vec<T> {
    fn is_given(&self) -> bool {
        !self.is_empty()
    }
}

impl Fallback for bool {
    fn is_given(&self) -> bool {
        *self
    }
}

/// A struct of options with each field from the first where it is given there, and else from the second.
macro_rules! fall_back {
    ($first:ident, $second:ident: $($field:ident),*) => {
        Self { $($field: $first.$field.or_else_from(&$second.$field)),* }
    };
}

pub(crate) use fall_back;

impl MeshOptions {
    /// These options, with those of `other` where these are not given.
    pub fn or(self, other: &Self) -> Self {
        fall_back!(self, other: tolerance, angle, normals, crease, uv, uv_origin, uv_repeat, uv_scale, section,
            section_flip, partial)
    }

    /// The angular tolerance, in radians.
    pub fn angle(&self) -> f64 {
        self.angle.unwrap_or(20.0).to_radians()
    }

    /// The crease angle, in radians.
    pub fn crease(&self) -> f64 {
        self.crease.unwrap_or(40.0).to_radians()
    }

    /// The first mode of the list, which is the one that a scene is made with.
    pub fn normal_mode(&self) -> NormalMode {
        self.normals.first().copied().unwrap_or(NormalMode::Analytic)
    }

    pub fn check(&self) -> Result<(), OptionError> {
        let check = |name, values: &[f64], range, allowed: fn(f64) -> bool| {
            let wrong = values.iter().find(|value| !value.is_finite() || !allowed(**value));
            wrong.map_or(Ok(()), |&value| Err(OptionError { name, range, value }))
        };
        check("tolerance", self.tolerance.as_slice(), "a length above 0", |x| x > 0.0)?;
        check("angle", self.angle.as_slice(), "above 0 and at most 180", |x| x > 0.0 && x <= 180.0)?;
        check("crease", self.crease.as_slice(), "from 0 to 180", |x| (0.0..=180.0).contains(&x))?;
        check("uv-origin", self.uv_origin.as_slice().as_flattened(), "finite", |_| true)?;
        check("uv-repeat", self.uv_repeat.as_slice().as_flattened(), "finite", |_| true)?;
        check("uv-scale", self.uv_scale.as_slice().as_flattened(), "finite and other than 0", |x| x != 0.0)
    }

    /// Applies the origin, repeat and scale to texture coordinates.
    pub(super) fn place_uvs(&self, uvs: &mut [[f32; 2]]) {
        let origin = self.uv_origin.unwrap_or([0.0; 2]);
        let repeat = self.uv_repeat.unwrap_or([1.0; 2]);
        let scale = self.uv_scale.unwrap_or([1.0; 2]);
        for uv in uvs {
            *uv = [0, 1].map(|axis| ((repeat[axis] * f64::from(uv[axis]) - origin[axis]) / scale[axis]) as f32);
        }
    }
}

/// Reads `U,V`, or one number for both.
fn parse_pair(text: &str) -> Result<[f64; 2], &'static str> {
    let (u, v) = text.split_once(',').unwrap_or((text, text));
    match (u.trim().parse(), v.trim().parse()) {
        (Ok(u), Ok(v)) => Ok([u, v]),
        _ => Err("expected two numbers, as in 2,0.5"),
    }
}
