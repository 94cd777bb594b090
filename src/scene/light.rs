//! Lights, and how they are written.

use std::str::FromStr;

use serde::Deserialize;

use super::{Color, numbers};
use crate::geom::Vec3;

/// A light, placed in the world.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Light {
    pub source: Source,
    pub color: Color,
    /// At 1, a white surface that faces the light comes out in the light's colour.
    pub intensity: f64,
}

/// Where light comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Ambient,
    /// From far away in a direction.
    Directional {
        from: Vec3,
    },
    /// At distance d, the light is divided by `attenuation` · (1, d, d²).
    Local {
        at: Vec3,
        attenuation: [f64; 3],
        beam: Beam,
    },
}

/// How a local light spreads. One without a target is aimed at the middle of the model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Beam {
    Point,
    /// A cone that reaches `angle` degrees from its axis, and fades over the outer share `softness` of that.
    Spot {
        target: Option<Vec3>,
        angle: f64,
        softness: f64,
    },
    /// A rectangle of a width and height that shines from one side.
    Area {
        target: Option<Vec3>,
        size: [f64; 2],
    },
}

const FORMS: &str = "a light is one of
  ambient
  directional:from=X,Y,Z
  point:at=X,Y,Z
  spot:at=X,Y,Z[,target=X,Y,Z][,angle=30][,softness=0.2]
  area:at=X,Y,Z,size=W,H[,target=X,Y,Z]
each with optional color=NAME and intensity=1, and the last three with attenuation=CONSTANT,LINEAR,SQUARE";

/// The `key=value` pairs of a light that have not been used yet.
struct Settings<'a>(Vec<(&'a str, String)>);

impl<'a> Settings<'a> {
    fn new(text: &'a str) -> Result<Self, String> {
        let mut pairs: Vec<(&str, String)> = Vec::new();
        for piece in text.split(',').filter(|_| !text.is_empty()) {
            match (piece.split_once('='), pairs.last_mut()) {
                (Some((key, value)), _) => pairs.push((key.trim(), value.into())),
                (None, Some((_, value))) => value.extend([",", piece]),
                (None, None) => return Err(format!("'{piece}' has no key")),
            }
        }
        Ok(Self(pairs))
    }

    fn take(&mut self, key: &str) -> Option<String> {
        let index = self.0.iter().position(|(name, _)| name.eq_ignore_ascii_case(key))?;
        Some(self.0.remove(index).1)
    }

    fn numbers<const N: usize>(
        &mut self,
        key: &str,
        allowed: fn([f64; N]) -> bool,
    ) -> Result<Option<[f64; N]>, String> {
        let read =
            |text: String| numbers(&text).filter(|&values| allowed(values)).ok_or(format!("{key} cannot be '{text}'"));
        self.take(key).map(read).transpose()
    }

    fn required<const N: usize>(&mut self, key: &str, allowed: fn([f64; N]) -> bool) -> Result<[f64; N], String> {
        self.numbers(key, allowed)?.ok_or(format!("{key}= is missing"))
    }

    fn local(&mut self, kind: &str) -> Result<Source, String> {
        let at = Vec3::from(self.required("at", |_| true)?);
        let attenuation = self.numbers("attenuation", |terms| terms.iter().all(|&x| x >= 0.0) && terms != [0.0; 3])?;
        let target = if kind == "point" { None } else { self.numbers("target", |_| true)?.map(Vec3::from) };
        if target == Some(at) {
            return Err("it is aimed at its own place".into());
        }
        let beam = match kind {
            "point" => Beam::Point,
            "area" => Beam::Area { target, size: self.required("size", |[width, height]| width.min(height) > 0.0)? },
            _ => {
                let [angle] = self.numbers("angle", |[x]| x > 0.0 && x <= 180.0)?.unwrap_or([30.0]);
                let [softness] = self.numbers("softness", |[x]| (0.0..=1.0).contains(&x))?.unwrap_or([0.2]);
                Beam::Spot { target, angle, softness }
            }
        };
        Ok(Source::Local { at, attenuation: attenuation.unwrap_or([1.0, 0.0, 0.0]), beam })
    }

    fn light(mut self, kind: &str) -> Result<Light, String> {
        let source = match kind {
            "ambient" => Source::Ambient,
            "directional" => Source::Directional { from: self.required("from", |from| from != [0.0; 3])?.into() },
            "point" | "spot" | "area" => self.local(kind)?,
            _ => return Err(format!("there is no '{kind}' light")),
        };
        let color = self.take("color").map_or(Ok(Color::WHITE), |text| text.parse())?;
        let [intensity] = self.numbers("intensity", |[x]| (0.0..=1e30).contains(&x))?.unwrap_or([1.0]);
        match self.0.first() {
            Some((key, _)) => Err(format!("{key}= does not belong here")),
            None => Ok(Light { source, color, intensity }),
        }
    }
}

impl FromStr for Light {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, settings) = text.split_once(':').unwrap_or((text, ""));
        let light = Settings::new(settings).and_then(|settings| settings.light(&kind.trim().to_ascii_lowercase()));
        light.map_err(|cause| format!("{cause}; {FORMS}"))
    }
}

from_text!(Light);
