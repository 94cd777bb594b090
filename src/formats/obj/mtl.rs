//! Material libraries. Their colours are sRGB.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::formats::names::{UniqueNames, file_name};
use crate::formats::references::{References, quoted};
use crate::formats::text::{self, Cursor, push_numbers};
use crate::formats::{Companion, Textures};
use crate::scene::{Color, Material, Texture};

/// Reads what an `mtllib` statement names: one file, whose name may hold spaces, or else several.
pub fn read_libraries(names: &str, references: &mut References, library: &mut FxHashMap<String, Material>) {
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

fn read(text: &[u8], path: &Path, references: &mut References, library: &mut FxHashMap<String, Material>) {
    let mut materials: Vec<Material> = Vec::new();
    let mut cursor = Cursor::new(text, 0..text.len());
    while cursor.seek_word() {
        let keyword = cursor.word().to_ascii_lowercase();
        let mut arguments = cursor.clone();
        let rest = cursor.rest_of_line();
        let mut number = || arguments.any_number().filter(|x| x.is_finite()).map(|x| x as f32);
        let mut texture = || references.texture(&texture_name(rest)?, Some(path));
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
            (b"map_kd", Some(material)) => material.texture = texture(),
            (b"norm" | b"map_kn", Some(material)) => material.normal_map = texture(),
            _ => {}
        }
    }
    for mut material in materials {
        // Several programs write a black colour beside a texture that is meant to replace it.
        material.color = material.color.filter(|&color| material.texture.is_none() || color != Color::BLACK);
        library.entry(material.name.clone()).or_insert(material);
    }
}

/// Three numbers, or one for a grey.
fn color(mut number: impl FnMut() -> Option<f32>) -> Option<Color> {
    let red = number()?;
    Some(Color([Some(red), number(), number()].map(|channel| channel.unwrap_or(red).clamp(0.0, 1.0))))
}

/// What follows the options of a texture statement.
fn texture_name(arguments: &[u8]) -> Option<String> {
    let mut cursor = Cursor::new(arguments, 0..arguments.len());
    while cursor.seek_word() && cursor.take(b'-') {
        // Each option has one value, and a few have up to three numbers.
        let more = if matches!(cursor.word(), b"o" | b"s" | b"t" | b"mm") { 2 } else { 0 };
        cursor.word();
        (0..more).for_each(|_| _ = cursor.any_number());
    }
    Some(text::name(cursor.rest_of_line())).filter(|name| !name.is_empty())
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
