//! What surfaces look like.

use std::str::FromStr;
use std::sync::Arc;

use clap::ValueEnum;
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
    /// The share of light, from 0 to 1, that it reflects as a mirror. A metal's colour tints it.
    pub mirror: f32,
    /// The index of refraction, from 1 to 4. With it, what `opacity` lets through is bent as by glass.
    pub ior: Option<f32>,
    /// The linear light that it gives off; 1 is drawn as white.
    pub emission: [f32; 3],
    /// From 0, polished, to 1; `None` to go by `shininess`.
    pub roughness: Option<f32>,
    /// From 0, paint or plastic, to 1, bare metal.
    pub metal: f32,
    /// Multiplies the colour.
    pub texture: Option<Arc<Texture>>,
    /// Normals in MikkTSpace's tangent space, with green along +v.
    pub normal_map: Option<Arc<Texture>>,
    /// For the cut face of a section, the angle of its hatching in degrees.
    pub hatch: Option<f32>,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: String::new(),
            color: None,
            opacity: 1.0,
            ambient: None,
            specular: None,
            shininess: None,
            mirror: 0.0,
            ior: None,
            emission: [0.0; 3],
            roughness: None,
            metal: 0.0,
            texture: None,
            normal_map: None,
            hatch: None,
        }
    }
}

/// A named material.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(try_from = "String")]
pub enum Preset {
    Steel,
    #[value(alias = "aluminum")]
    Aluminium,
    Brass,
    Copper,
    Gold,
    Chrome,
    Mirror,
    Plastic,
    /// With no highlights
    #[value(alias = "matt")]
    Matte,
    Rubber,
    Glass,
}

impl Preset {
    /// Plastic and matte have no colour of their own.
    pub fn material(self) -> Material {
        let rgb = |hex: u32| Some(Color::from_bytes([16, 8, 0].map(|shift| (hex >> shift) as u8)));
        let finish = |specular, shininess, roughness| Material {
            name: self.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default(),
            specular: rgb(specular),
            shininess: Some(shininess),
            roughness: Some(roughness),
            ..Material::default()
        };
        let metal = |color, specular, shininess, roughness| Material {
            color: rgb(color),
            metal: 1.0,
            ..finish(specular, shininess, roughness)
        };
        match self {
            Self::Steel => metal(0xd3d6db, 0xa0a0a0, 40.0, 0.3),
            Self::Aluminium => metal(0xeceef0, 0x909090, 20.0, 0.42),
            Self::Brass => metal(0xe6c56e, 0xb0a070, 40.0, 0.28),
            Self::Copper => metal(0xf0a482, 0xb08870, 40.0, 0.3),
            Self::Gold => metal(0xffd470, 0xc8b070, 70.0, 0.2),
            Self::Chrome => Material { mirror: 0.7, ..metal(0xd0d2d6, 0xe0e0e0, 200.0, 0.08) },
            Self::Mirror => Material { mirror: 1.0, ..metal(0xffffff, 0x000000, 200.0, 0.0) },
            Self::Plastic => finish(0x808080, 60.0, 0.22),
            Self::Matte => finish(0x000000, 1.0, 1.0),
            Self::Rubber => Material { color: rgb(0x303032), ..finish(0x383838, 6.0, 0.7) },
            Self::Glass => {
                Material { color: rgb(0xb8bdbc), opacity: 0.1, ior: Some(1.5), ..finish(0xffffff, 300.0, 0.0) }
            }
        }
    }
}

impl FromStr for Preset {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        <Self as ValueEnum>::from_str(text.trim(), true).map_err(|_| {
            let values = Self::value_variants().iter().filter_map(Self::to_possible_value);
            let names: Vec<String> = values.map(|value| value.get_name().into()).collect();
            format!("'{text}' is not a material; give one of {}", names.join(", "))
        })
    }
}

from_text!(Preset);
