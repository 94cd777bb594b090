//! Writing the materials and textures of a glTF file.

use std::sync::Arc;

use gltf::json::texture::{CLAMP_TO_EDGE, MIRRORED_REPEAT, REPEAT};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::formats::Textures;
use crate::scene::{Color, Material, Texture, Tiling};

/// The [`alpha_mode`] of each texture so far.
pub type AlphaModes = FxHashMap<*const Texture, Option<&'static str>>;

/// Materials are two-sided, as open sheets need. They are metal only where they say so, since that looks black without
/// surroundings to reflect.
pub fn describe_material(material: &Material, has_uvs: bool, textures: &mut Textures, modes: &mut AlphaModes) -> Value {
    let by_shininess = material.shininess.map_or(0.5, |exponent| (2.0 / (exponent + 2.0)).sqrt().sqrt());
    let mut surface =
        json!({ "metallicFactor": material.metal, "roughnessFactor": material.roughness.unwrap_or(by_shininess) });
    let mut described = json!({ "doubleSided": true });
    if material.emission != [0.0; 3] {
        let brightest = material.emission.into_iter().fold(1.0, f32::max);
        described["emissiveFactor"] = json!(material.emission.map(|channel| channel / brightest));
    }
    if material.color.is_some() || material.opacity < 1.0 {
        let [red, green, blue] = material.color.unwrap_or(Color::WHITE).linear();
        surface["baseColorFactor"] = json!([red, green, blue, material.opacity].map(|channel| channel.clamp(0.0, 1.0)));
    }
    if let Some(texture) = material.texture.as_ref().filter(|_| has_uvs) {
        surface["baseColorTexture"] = json!({ "index": textures.index(texture) });
        if let Some(mode) = *modes.entry(Arc::as_ptr(texture)).or_insert_with(|| alpha_mode(texture)) {
            described["alphaMode"] = mode.into();
        }
    }
    if let Some(texture) = material.normal_map.as_ref().filter(|_| has_uvs) {
        described["normalTexture"] = json!({ "index": textures.index(texture) });
    }
    if material.opacity < 1.0 {
        described["alphaMode"] = "BLEND".into();
    }
    if !material.name.is_empty() {
        described["name"] = material.name.as_str().into();
    }
    described["pbrMetallicRoughness"] = surface;
    described
}

/// What a material must say for its texture's alpha to count; `None` where that is opaque.
fn alpha_mode(texture: &Texture) -> Option<&'static str> {
    let greatest = texture.alphas().filter(|&alpha| alpha < u8::MAX).max()?;
    Some(if greatest == 0 { "MASK" } else { "BLEND" })
}

/// The textures, each with the image of its own number, and the samplers of those that do not repeat.
pub fn describe_textures(textures: &[Arc<Texture>]) -> (Vec<Value>, Vec<Value>) {
    let mut samplers = Vec::new();
    let describe = |(source, texture): (usize, &Arc<Texture>)| {
        let mut described = json!({ "source": source });
        let modes = texture.tiling().map(|tiling| match tiling {
            Tiling::Repeat => REPEAT,
            Tiling::Mirror => MIRRORED_REPEAT,
            Tiling::Clamp => CLAMP_TO_EDGE,
        });
        if modes != [REPEAT; 2] {
            described["sampler"] = samplers.len().into();
            samplers.push(json!({ "wrapS": modes[0], "wrapT": modes[1] }));
        }
        described
    };
    (textures.iter().enumerate().map(describe).collect(), samplers)
}
