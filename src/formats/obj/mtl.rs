//! Material libraries. Their colours are sRGB.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::formats::names::{UniqueNames, file_name};
use crate::formats::references::{References, quoted};
use crate::formats::text::{self, Cursor, push_numbers};
use crate::formats::{Companion, Textures};
use crate::scene::{Color, Material, Texture, Tiling};

/// Materials by name, each with the stretch of its texture.
pub type Library = FxHashMap<String, (Material, Stretch)>;

/// What a texture's options do to its coordinates.
#[derive(Clone, Copy, PartialEq)]
pub struct Stretch {
    scale: [f32; 2],
    offset: [f32; 2],
}

impl Stretch {
    pub const NONE: Self = Self { scale: [1.0; 2], offset: [0.0; 2] };

    pub fn apply(self, uv: [f32; 2]) -> [f32; 2] {
        [0, 1].map(|axis| uv[axis] * self.scale[axis] + self.offset[axis]).map(|x| if x.is_finite() { x } else { 0.0 })
    }
}

/// Reads what an `mtllib` statement names: one file, whose name may hold spaces, or else several.
pub fn read_libraries(names: &str, references: &mut References, library: &mut Library) {
    let is_list = references.find(names, None).is_none() && names.to_ascii_lowercase().contains(".mtl ");
    for name in if is_list { names.split_whitespace().collect() } else { vec![names] } {
        match references.find(name, None) {
            Some(path) if references.provenance.files.contains(&path) => {}
            Some(path) => {
                references.read(&path).iter().for_each(|bytes| read(&text::decode(bytes), &path, references, library))
            }
            None => references.warn(format!("the material library {} is missing", quoted(name))),
        }
    }
}

fn read(text: &[u8], path: &Path, references: &mut References, library: &mut Library) {
    let (mut materials, mut stretches) = (Vec::<Material>::new(), FxHashMap::default());
    let mut cursor = Cursor::new(text, 0..text.len());
    while cursor.seek_word() {
        let keyword = cursor.word().to_ascii_lowercase();
        let mut arguments = cursor.clone();
        let rest = cursor.rest_of_line();
        let mut number = || arguments.any_number().filter(|x| x.is_finite()).map(|x| x as f32);
        let (mut texture, count) = (|| read_texture(rest, path, references), materials.len());
        match (&keyword[..], materials.last_mut()) {
            (b"newmtl", _) => materials.push(Material { name: text::name(rest), ..Material::default() }),
            (b"kd", Some(material)) => material.color = color(number),
            (b"ks", Some(material)) => material.specular = color(number),
            (b"ns", Some(material)) => material.shininess = number().filter(|&exponent| exponent >= 1.0),
            (b"d", Some(material)) => material.opacity = number().map_or(1.0, |opacity| opacity.clamp(0.0, 1.0)),
            // Programs disagree on whether 1 is clear or opaque, and nobody means an invisible material.
            (b"tr", Some(material)) if material.opacity == 1.0 => {
                material.opacity = number().filter(|clear| (0.0..1.0).contains(clear)).map_or(1.0, |clear| 1.0 - clear);
            }
            (b"map_kd", Some(material)) => {
                let (image, stretch) = texture();
                material.texture = image;
                stretches.insert(count - 1, stretch);
            }
            (b"norm" | b"map_kn", Some(material)) => material.normal_map = texture().0,
            _ => {}
        }
    }
    for (index, mut material) in materials.into_iter().enumerate() {
        // Several programs write a black colour beside a texture that is meant to replace it.
        material.color = material.color.filter(|&color| material.texture.is_none() || color != Color::BLACK);
        library.entry(material.name.clone()).or_insert((material, stretches.remove(&index).unwrap_or(Stretch::NONE)));
    }
}

/// Three numbers, or one for a grey.
fn color(mut number: impl FnMut() -> Option<f32>) -> Option<Color> {
    let red = number()?;
    Some(Color([Some(red), number(), number()].map(|channel| channel.unwrap_or(red).clamp(0.0, 1.0))))
}

/// Reads the options of a texture statement, and the image that is named after them.
fn read_texture(arguments: &[u8], from: &Path, references: &mut References) -> (Option<Arc<Texture>>, Stretch) {
    let (mut cursor, mut stretch, mut tiling) =
        (Cursor::new(arguments, 0..arguments.len()), Stretch::NONE, Tiling::Repeat);
    while cursor.seek_word() && cursor.take(b'-') {
        let option = cursor.word().to_ascii_lowercase();
        // A few options have up to three numbers, and the others one word.
        let mut numbers = |default: f64| {
            let [u, v, _] = [(); 3].map(|()| cursor.any_number().unwrap_or(default) as f32);
            [u, v]
        };
        match &option[..] {
            b"s" => stretch.scale = numbers(1.0),
            b"o" => stretch.offset = numbers(0.0),
            b"t" | b"mm" => _ = numbers(0.0),
            _ if cursor.word().eq_ignore_ascii_case(b"on") && option == b"clamp" => tiling = Tiling::Clamp,
            _ => {}
        }
    }
    let name = Some(text::name(cursor.rest_of_line())).filter(|name| !name.is_empty());
    let image = name.and_then(|name| references.texture(&name, Some(from)));
    (image.and_then(|image| references.variant(image, [tiling; 2], None)), stretch)
}

/// A name for each material: one word, and no two alike.
pub fn names(materials: &[Material]) -> Vec<String> {
    let mut names = UniqueNames::default();
    let name = |material: &Material| match material.color {
        _ if !material.name.trim().is_empty() => text::one_line(&material.name).replace([' ', '#'], "_"),
        Some(color) => color.bytes().iter().fold("color_".to_owned(), |name, byte| format!("{name}{byte:02x}")),
        None => "default".to_owned(),
    };
    materials.iter().map(|material| names.take(&name(material))).collect()
}

/// The library of some named materials, and then their textures.
pub fn write<'a>(materials: impl Iterator<Item = (&'a String, &'a Material)>, stem: &str) -> Vec<Companion> {
    let (mut text, mut textures) = (Vec::new(), Textures::default());
    for (name, material) in materials {
        text.extend(format!("newmtl {name}\n").bytes());
        let mut numbers = |keyword: &str, numbers: Option<&[f32]>| {
            if let Some(numbers) = numbers {
                text.extend(keyword.bytes());
                push_numbers(&mut text, numbers.iter().copied());
                text.push(b'\n');
            }
        };
        let color = material.color.or(material.texture.as_ref().map(|_| Color::WHITE));
        numbers("Kd", color.as_ref().map(|color| &color.0[..]));
        numbers("Ks", material.specular.as_ref().map(|color| &color.0[..]));
        numbers("Ns", material.shininess.as_ref().map(std::slice::from_ref));
        numbers("d", (material.opacity < 1.0).then_some(&[material.opacity]));
        let maps: [(&str, &Option<Arc<Texture>>); 2] = [("map_Kd", &material.texture), ("norm", &material.normal_map)];
        for (keyword, texture) in maps {
            text.extend(
                texture.iter().flat_map(|texture| format!("{keyword} {}\n", textures.file(texture, stem)).into_bytes()),
            );
        }
        text.push(b'\n');
    }
    let library = Companion { name: format!("{}.mtl", file_name(stem)), bytes: text };
    [library].into_iter().chain(textures.companions(stem)).collect()
}
