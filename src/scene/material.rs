//! What surfaces look like.

use std::str::FromStr;
use std::sync::Arc;

use serde::Deserialize;

use super::Texture;

/// Red, green and blue from 0 to 1, encoded as sRGB.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Color(pub [f32; 3]);

impl Color {
    pub const BLACK: Self = Self([0.0; 3]);
    pub const WHITE: Self = Self([1.0; 3]);

    pub const fn from_bytes([red, green, blue]: [u8; 3]) -> Self {
        Self([red as f32 / 255.0, green as f32 / 255.0, blue as f32 / 255.0])
    }

    pub fn bytes(self) -> [u8; 3] {
        self.0.map(|channel| (channel * 255.0 + 0.5) as u8)
    }

    /// From amounts of light.
    pub fn from_linear(light: [f32; 3]) -> Self {
        Self(light.map(|x| if x <= 0.003_130_8 { x * 12.92 } else { 1.055 * libm::powf(x, 1.0 / 2.4) - 0.055 }))
    }

    /// As amounts of light.
    pub fn linear(self) -> [f32; 3] {
        self.0.map(|x| if x <= 0.040_45 { x / 12.92 } else { libm::powf((x + 0.055) / 1.055, 2.4) })
    }
}

impl FromStr for Color {
    type Err = String;

    /// Reads a colour as CSS writes it, without transparency.
    fn from_str(text: &str) -> Result<Self, String> {
        match csscolorparser::parse(text).map(|color| color.to_rgba8()) {
            Ok([red, green, blue, u8::MAX]) => Ok(Self::from_bytes([red, green, blue])),
            _ => Err(format!("'{text}' is not a colour; give a name such as steelblue, or #rrggbb")),
        }
    }
}

from_text!(Color);

/// An index into a model's or scene's materials.
pub type MaterialId = u32;

/// The look of a face.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// Empty where the file gives none.
    pub name: String,
    /// `None` where the file gives no colour.
    pub color: Option<Color>,
    /// From 0, invisible, to 1.
    pub opacity: f32,
    /// What it reflects of ambient light; `None` for the same as its colour.
    pub ambient: Option<Color>,
    /// The colour of highlights; `None` for a soft sheen.
    pub specular: Option<Color>,
    /// The exponent of Phong's highlight.
    pub shininess: Option<f32>,
    /// Multiplies the colour.
    pub texture: Option<Arc<Texture>>,
    /// Normals in MikkTSpace's tangent space, with green along +v.
    pub normal_map: Option<Arc<Texture>>,
    /// For the cut face of a section, the angle of its hatching in degrees.
    pub hatch: Option<f32>,
}

impl Default for Material {
    fn default() -> Self {
        let (name, color, ambient, specular, shininess, texture, normal_map, hatch) = Default::default();
        Self { name, color, opacity: 1.0, ambient, specular, shininess, texture, normal_map, hatch }
    }
}
