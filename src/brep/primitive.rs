//! The five primitives, and how they are spelt: `sphere:r=1.6`, `box:1,2,3`.

use std::ops::RangeInclusive;
use std::str::FromStr;

/// Sizes in millimetres, from far below an atom to far above a planet. Their cubes are still ordinary numbers.
pub const SIZES: RangeInclusive<f64> = 1e-12..=1e12;
/// In degrees.
pub const SWEEPS: RangeInclusive<f64> = 1e-3..=360.0;

/// A simple solid. Sizes are in millimetres, and `sweep` is in degrees about Z from +X.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Primitive {
    Sphere {
        radius: f64,
        sweep: f64,
    },
    Box {
        size: [f64; 3],
    },
    /// A frustum where `top`, the upper radius, is not 0.
    Cone {
        radius: f64,
        height: f64,
        top: f64,
        sweep: f64,
    },
    Cylinder {
        radius: f64,
        height: f64,
        sweep: f64,
    },
    Torus {
        radius: f64,
        tube: f64,
        sweep: f64,
    },
}

/// Why a text is no primitive.
#[derive(Clone, Debug, thiserror::Error)]
pub enum PrimitiveError {
    #[error("unknown shape '{0}'; the shapes are sphere, box, cone, cylinder and torus")]
    UnknownShape(String),
    #[error("{cause}; write it as {example}")]
    Malformed { cause: String, example: &'static str },
}

impl Primitive {
    pub(crate) fn torus(radius: f64, tube: f64, sweep: f64) -> Result<Self, String> {
        if tube >= radius {
            return Err(format!("tube ({tube}) must be less than r ({radius}), or the torus runs into itself"));
        }
        Ok(Self::Torus { radius, tube, sweep })
    }
}

impl FromStr for Primitive {
    type Err = PrimitiveError;

    fn from_str(text: &str) -> Result<Self, PrimitiveError> {
        let (name, list) = text.split_once(':').unwrap_or((text, ""));
        let items: Vec<&str> = list.split(',').map(str::trim).filter(|item| !item.is_empty()).collect();
        let (parsed, example) = match name.trim().to_ascii_lowercase().as_str() {
            "sphere" => (sphere(&items), "sphere:r=1.6 or sphere:r=1.6,sweep=90"),
            "box" => (cuboid(&items), "box:1,2,3"),
            "cone" => (cone(&items), "cone:r=1,h=2 or cone:r=1,h=2,top=0.5,sweep=90"),
            "cylinder" => (cylinder(&items), "cylinder:r=1,h=2 or cylinder:r=1,h=2,sweep=90"),
            "torus" => (torus(&items), "torus:r=2,tube=0.5 or torus:r=2,tube=0.5,sweep=90"),
            _ => return Err(PrimitiveError::UnknownShape(name.into())),
        };
        parsed.map_err(|cause| PrimitiveError::Malformed { cause, example })
    }
}

fn sphere(items: &[&str]) -> Result<Primitive, String> {
    let [r, turn] = values(items, ["r", "sweep"])?;
    Ok(Primitive::Sphere { radius: size("r", r)?, sweep: sweep(turn)? })
}

fn cuboid(items: &[&str]) -> Result<Primitive, String> {
    let &[x, y, z] = items else { return Err(format!("a box needs 3 sizes, not {}", items.len())) };
    Ok(Primitive::Box {
        size: [
            size("the size along X", Some(x))?,
            size("the size along Y", Some(y))?,
            size("the size along Z", Some(z))?,
        ],
    })
}

fn cone(items: &[&str]) -> Result<Primitive, String> {
    let [r, h, top, turn] = values(items, ["r", "h", "top", "sweep"])?;
    let pointed = top.is_none_or(|top| top.parse() == Ok(0.0));
    let top = if pointed { 0.0 } else { size("top", top)? };
    Ok(Primitive::Cone { radius: size("r", r)?, height: size("h", h)?, top, sweep: sweep(turn)? })
}

fn cylinder(items: &[&str]) -> Result<Primitive, String> {
    let [r, h, turn] = values(items, ["r", "h", "sweep"])?;
    Ok(Primitive::Cylinder { radius: size("r", r)?, height: size("h", h)?, sweep: sweep(turn)? })
}

fn torus(items: &[&str]) -> Result<Primitive, String> {
    let [r, tube, turn] = values(items, ["r", "tube", "sweep"])?;
    Primitive::torus(size("r", r)?, size("tube", tube)?, sweep(turn)?)
}

/// The value given for each of the keys.
fn values<'a, const N: usize>(items: &[&'a str], keys: [&str; N]) -> Result<[Option<&'a str>; N], String> {
    let mut found = [None; N];
    for item in items {
        let (key, value) = item.split_once('=').ok_or_else(|| format!("'{item}' has no name"))?;
        let key = key.trim();
        let place = keys.iter().position(|known| known.eq_ignore_ascii_case(key));
        let place = place.ok_or_else(|| format!("unknown key '{key}' (the keys are {})", keys.join(", ")))?;
        if found[place].replace(value.trim()).is_some() {
            return Err(format!("{key} is given twice"));
        }
    }
    Ok(found)
}

fn size(name: &str, text: Option<&str>) -> Result<f64, String> {
    let text = text.ok_or_else(|| format!("{name} is missing"))?;
    match text.parse::<f64>() {
        Ok(size) if SIZES.contains(&size) => Ok(size),
        Ok(size) if size > 0.0 => {
            Err(format!("{name} must be from {:e} to {:e}, not {text}", SIZES.start(), SIZES.end()))
        }
        _ => Err(format!("{name} must be a positive number, not '{text}'")),
    }
}

fn sweep(text: Option<&str>) -> Result<f64, String> {
    let text = text.unwrap_or("360");
    let degrees = text.parse().ok().filter(|degrees| SWEEPS.contains(degrees));
    degrees.ok_or_else(|| format!("sweep must be from 0.001 to 360 degrees, not '{text}'"))
}
