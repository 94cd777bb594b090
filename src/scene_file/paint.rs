//! Materials. What a scene says of one is a list of changes, so that it can be laid over a file's own.

use std::mem::discriminant;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ValueEnum;
use rustc_hash::FxHashMap;

use super::document::{self, file_path};
use super::fault::{Fault, Result, unknown};
use super::params::spelled;
use super::scope::Scope;
use super::syntax::{self, Glow, Object};
use super::value::{At, Form, Named, Number, Scalar, words};
use crate::formats::quoted;
use crate::scene::{Color, Material, Pattern, Preset, Texture};

/// The bits of an `f32`, which can be hashed.
type Bits = u32;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Change {
    /// Its place among the built-in materials.
    Preset(usize),
    Name(Arc<str>),
    Color([Bits; 3]),
    Ambient([Bits; 3]),
    Specular([Bits; 3]),
    Shininess(Bits),
    Opacity(Bits),
    Mirror(Bits),
    Ior(Bits),
    Roughness(Bits),
    Metal(Bits),
    /// Linear light, and whether the material's colour tints it.
    Emission([Bits; 3], bool),
    /// Its place among the [`Images`].
    Texture(usize),
    NormalMap(usize),
}

/// Changes to a material, in the order in which they apply.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Paint(Vec<Change>);

impl Paint {
    /// This, and then `later`.
    pub fn under(mut self, later: &Self) -> Self {
        self.0.retain(|change| later.0.iter().all(|other| discriminant(other) != discriminant(change)));
        self.0.extend_from_slice(&later.0);
        self
    }

    /// Whether it replaces a file's colours, those at its vertices too.
    pub fn covers(&self) -> bool {
        let covers = |change: &Change| match change {
            Change::Preset(index) => Preset::value_variants()[*index].material().color.is_some(),
            other => matches!(other, Change::Color(_) | Change::Texture(_)),
        };
        self.0.iter().any(covers)
    }

    /// Whether it needs texture coordinates.
    pub fn is_mapped(&self) -> bool {
        self.0.iter().any(|change| matches!(change, Change::Texture(_) | Change::NormalMap(_)))
    }

    pub fn apply(&self, own: &Material, images: &Images) -> Material {
        let mut material = own.clone();
        if self.covers() {
            (material.color, material.ambient, material.texture) = (None, None, None);
        }
        let (number, color) = (f32::from_bits, |bits: [Bits; 3]| Some(Color(bits.map(f32::from_bits))));
        let mut glows_in_own_color = false;
        for change in self.0.iter().cloned() {
            match change {
                Change::Preset(index) => {
                    let (preset, Material { color, texture, normal_map, .. }) =
                        (Preset::value_variants()[index].material(), material);
                    material = Material { color: preset.color.or(color), texture, normal_map, ..preset };
                }
                Change::Name(name) => material.name = name.to_string(),
                Change::Color(bits) => material.color = color(bits),
                Change::Ambient(bits) => material.ambient = color(bits),
                Change::Specular(bits) => material.specular = color(bits),
                Change::Shininess(bits) => material.shininess = Some(number(bits)),
                Change::Opacity(bits) => material.opacity = number(bits),
                Change::Mirror(bits) => material.mirror = number(bits),
                Change::Ior(bits) => material.ior = Some(number(bits)),
                Change::Roughness(bits) => material.roughness = Some(number(bits)),
                Change::Metal(bits) => material.metal = number(bits),
                Change::Emission(bits, tinted) => (material.emission, glows_in_own_color) = (bits.map(number), tinted),
                Change::Texture(index) => material.texture = Some(images.textures[index].clone()),
                Change::NormalMap(index) => material.normal_map = Some(images.textures[index].clone()),
            }
        }
        if let Some(tint) = material.color.filter(|_| glows_in_own_color).map(Color::linear) {
            material.emission = [0, 1, 2].map(|channel| material.emission[channel] * tint[channel]);
        }
        material
    }
}

/// The images of a scene and of those that it includes, each loaded once.
#[derive(Default)]
pub struct Images {
    textures: Vec<Arc<Texture>>,
    numbers: FxHashMap<PathBuf, usize>,
}

/// The file that a texture's name means, unless it means a built-in one.
pub fn image_file(folder: &Path, name: &Scalar) -> Option<PathBuf> {
    let name = name.as_text()?;
    Some(file_path(folder, name)).filter(|path| name.parse::<Pattern>().is_err() || path.is_file())
}

/// The materials that one scene names, and what it needs to read more.
pub struct Palette<'a> {
    scope: Scope<'a>,
    folder: &'a Path,
    table: &'a Named<At<syntax::Material>>,
    named: FxHashMap<&'a str, Paint>,
}

impl<'a> Palette<'a> {
    pub fn new(
        scope: Scope<'a>,
        folder: &'a Path,
        table: &'a Named<At<syntax::Material>>,
        images: &mut Images,
    ) -> Result<Self> {
        let mut palette = Self { scope, folder, table, named: FxHashMap::default() };
        for (name, material) in &table.0 {
            let paint = palette.material(material, images)?.under(&Paint(vec![Change::Name(name.as_str().into())]));
            palette.named.insert(name, paint);
        }
        Ok(palette)
    }

    /// What an object says of its material. Without a `material` of its own, it starts from its group's.
    pub fn of_object(&self, object: &Object, group: &Paint, images: &mut Images) -> Result<Paint> {
        let material = match object.material.as_ref().map(|material| (material.offset(), &**material)) {
            Some((offset, Form::One(name))) => self.by_name(offset, name)?,
            Some((_, Form::Table(material))) => self.material(material, images)?,
            _ => group.clone(),
        };
        let mut changes = Vec::new();
        if let Some(color) = &object.color {
            changes.push(Change::Color(self.scope.color(color)?.0.map(f32::to_bits)));
        }
        if let Some(texture) = &object.texture {
            changes.push(Change::Texture(self.image(texture, images)?));
        }
        Ok(material.under(&Paint(changes)))
    }

    fn by_name(&self, offset: usize, name: &str) -> Result<Paint> {
        let preset = || {
            let preset: Preset = name.parse().ok()?;
            Some(Paint(vec![Change::Preset(Preset::value_variants().iter().position(|&other| other == preset)?)]))
        };
        self.named.get(name).cloned().or_else(preset).ok_or_else(|| {
            let cause = if self.table.names().any(|later| later == name) {
                format!("the material {} must stand above those that are based on it", quoted(name))
            } else if name.parse::<Color>().is_ok() {
                format!("unknown material {}; did you mean `color = {name:?}`?", quoted(name))
            } else {
                unknown("material", name, self.table.names().chain(words::<Preset>().iter().map(String::as_str)))
            };
            Fault::new(offset, cause)
        })
    }

    fn material(&self, table: &syntax::Material, images: &mut Images) -> Result<Paint> {
        let (scope, mut changes) = (&self.scope, Vec::new());
        let colors: [(_, fn(_) -> Change); 3] =
            [(&table.color, Change::Color), (&table.ambient, Change::Ambient), (&table.specular, Change::Specular)];
        for (color, change) in colors {
            if let Some(color) = color {
                changes.push(change(scope.color(color)?.0.map(f32::to_bits)));
            }
        }
        let numbers: [(_, _, _, fn(_) -> Change); 6] = [
            ("shininess", &table.shininess, 0.0..=10_000.0, Change::Shininess),
            ("opacity", &table.opacity, 0.0..=1.0, Change::Opacity),
            ("mirror", &table.mirror, 0.0..=1.0, Change::Mirror),
            ("ior", &table.ior, 1.0..=4.0, Change::Ior),
            ("roughness", &table.roughness, 0.0..=1.0, Change::Roughness),
            ("metal", &table.metal, 0.0..=1.0, Change::Metal),
        ];
        for (key, number, range, change) in numbers {
            let Some(number) = number else { continue };
            let is_flag = matches!((key, &**number), ("mirror" | "metal", Scalar::Flag(_)));
            let value = if is_flag { scope.flag(number) } else { scope.within(key, number, range) };
            changes.push(change((value? as f32).to_bits()));
        }
        // An opaque material bends no light, so whoever gives only an index means glass.
        if table.ior.is_some() && table.opacity.is_none() && table.base.is_none() {
            changes.push(Change::Opacity(Preset::Glass.material().opacity.to_bits()));
        }
        if let Some(emission) = &table.emission {
            changes.push(self.emission(emission)?);
        }
        for (name, change) in [(&table.texture, Change::Texture as fn(_) -> _), (&table.normal_map, Change::NormalMap)]
        {
            if let Some(name) = name {
                changes.push(change(self.image(name, images)?));
            }
        }
        let base = table.base.as_ref().map(|name| self.by_name(name.offset(), name)).transpose()?;
        Ok(base.unwrap_or_default().under(&Paint(changes)))
    }

    fn emission(&self, emission: &At<Form<Scalar, Vec<Number>, Glow>>) -> Result<Change> {
        const MOST: f64 = 1e9;
        let (scope, offset) = (&self.scope, emission.offset());
        let (light, tinted) = match &**emission {
            Form::One(value) => match (scope.scalar(offset, value), value) {
                (Ok(multiple), _) => ([multiple; 3], true),
                (Err(fault), Scalar::Text(text)) => {
                    (scope.text(offset, text)?.parse::<Color>().map_err(|_| fault)?.linear().map(f64::from), false)
                }
                (Err(fault), _) => return Err(fault),
            },
            Form::List(amounts) => (scope.array(offset, amounts)?, false),
            Form::Table(Glow { color, intensity }) => {
                let intensity = scope.number(intensity)?;
                (scope.color(color)?.linear().map(|channel| f64::from(channel) * intensity), false)
            }
        };
        if !light.iter().all(|amount| (0.0..=MOST).contains(amount)) {
            return Err(emission.fault(format!("`emission` must be from 0 to {MOST:e}")));
        }
        Ok(Change::Emission(light.map(|amount| (amount as f32).to_bits()), tinted))
    }

    /// The place of an image among `images`, where it is loaded if it is new.
    fn image(&self, name: &Number, images: &mut Images) -> Result<usize> {
        let text = match &**name {
            Scalar::Text(text) => text.to_string(),
            _ => spelled(self.scope.number(name)?),
        };
        let file = image_file(self.folder, name);
        let key = file.clone().unwrap_or_else(|| text.as_str().into());
        if let Some(&number) = images.numbers.get(&key) {
            return Ok(number);
        }
        let texture = match (file, text.parse::<Pattern>()) {
            (None, Ok(pattern)) => pattern.texture(),
            (Some(path), _) if path.exists() || path.extension().is_some() => {
                let loaded = document::read_named(&path)
                    .and_then(|bytes| Texture::decode(&bytes).map_err(|error| error.to_string()));
                loaded.map_err(|cause| name.fault(format!("cannot read {}: {cause}", quoted(&text))))?
            }
            _ => return Err(name.fault(unknown("texture", &text, Pattern::all().map(Pattern::name)))),
        };
        images.textures.push(Arc::new(texture));
        Ok(*images.numbers.entry(key).or_insert(images.textures.len() - 1))
    }
}
