//! Reading the materials and textures of a glTF file.

use std::sync::Arc;

use gltf::json::material::AlphaMode;
use gltf::json::texture::WrappingMode;
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index};
use rustc_hash::FxHashMap;

use super::accessor::{Data, item};
use super::root::{embedded, file_of};
use crate::formats::ReadError;
use crate::formats::references::References;
use crate::scene::{Color, Material, Texture, Tiling};

pub struct Paints<'a> {
    pub data: &'a Data<'a>,
    pub references: References,
    pub images: FxHashMap<usize, Option<Arc<Texture>>>,
}

impl Paints<'_> {
    pub fn material(&mut self, material: &json::Material, written: &serde_json::Value) -> Result<Material, ReadError> {
        let glossy = material.extensions.as_ref().and_then(|extensions| extensions.pbr_specular_glossiness.as_ref());
        let factor =
            glossy.map_or(material.pbr_metallic_roughness.base_color_factor.0, |glossy| glossy.diffuse_factor.0);
        let [red, green, blue, alpha] = factor.map(|channel| channel.clamp(0.0, 1.0));
        let has_color = glossy.is_some() || !written["pbrMetallicRoughness"]["baseColorFactor"].is_null();
        // A factor that is not written, or that only scales a texture, says nothing of the whole surface.
        let surface = &written["pbrMetallicRoughness"];
        let share = |name: &str| surface[name].as_f64().filter(|_| surface["metallicRoughnessTexture"].is_null());
        let [metal, roughness] =
            ["metallicFactor", "roughnessFactor"].map(|name| Some(share(name)?.clamp(0.0, 1.0) as f32));
        // Only a material that blends or masks heeds its alpha.
        let least = material.alpha_cutoff.map_or(0.5, |cutoff| cutoff.0) / alpha;
        let (opacity, cutoff) = match material.alpha_mode {
            Valid(AlphaMode::Blend) => (alpha, None),
            Valid(AlphaMode::Mask) => (if least > 1.0 { 0.0 } else { 1.0 }, Some((least * 255.0).ceil() as u8)),
            _ => (1.0, Some(0)),
        };
        let mut texture = |index: Option<_>, cutoff| index.map_or(Ok(None), |index| self.texture(index, cutoff));
        Ok(Material {
            name: material.name.clone().unwrap_or_default(),
            color: has_color.then(|| Color::from_linear([red, green, blue])),
            opacity,
            metal: metal.unwrap_or(0.0),
            roughness,
            texture: texture(color_texture(material).map(|texture| texture.index), cutoff)?,
            normal_map: texture(material.normal_texture.as_ref().map(|texture| texture.index), None)?,
            ..Material::default()
        })
    }

    fn texture(&mut self, index: Index<json::Texture>, cutoff: Option<u8>) -> Result<Option<Arc<Texture>>, ReadError> {
        let root = self.data.root;
        let texture = item(&root.textures, index, "texture")?;
        let sampler = texture.sampler.and_then(|sampler| root.samplers.get(sampler.value()));
        let tiling = [sampler.map(|it| it.wrap_s), sampler.map(|it| it.wrap_t)].map(|mode| match mode {
            Some(Valid(WrappingMode::MirroredRepeat)) => Tiling::Mirror,
            Some(Valid(WrappingMode::ClampToEdge)) => Tiling::Clamp,
            _ => Tiling::Repeat,
        });
        Ok(self.image(texture.source.value(), index)?.and_then(|image| self.references.variant(image, tiling, cutoff)))
    }

    fn image(&mut self, source: usize, user: Index<json::Texture>) -> Result<Option<Arc<Texture>>, ReadError> {
        if let Some(known) = self.images.get(&source) {
            return Ok(known.clone());
        }
        let (name, image) = (format!("image {source}"), self.data.root.images.get(source));
        let texture = match (image.and_then(|image| image.buffer_view), image.and_then(|image| image.uri.as_ref())) {
            (Some(view), _) => self.references.decode(&name, self.data.view(view)?.0),
            (None, Some(uri)) => match embedded(uri) {
                Some(bytes) => self.references.decode(&name, &bytes.unwrap_or_default()),
                None => self.references.texture(&file_of(uri), None),
            },
            (None, None) => self.references.decode(&format!("texture {user}"), &[]),
        };
        self.images.insert(source, texture.clone());
        Ok(texture)
    }
}

fn color_texture(material: &json::Material) -> Option<&json::texture::Info> {
    let glossy = material.extensions.as_ref().and_then(|extensions| extensions.pbr_specular_glossiness.as_ref());
    glossy
        .and_then(|glossy| glossy.diffuse_texture.as_ref())
        .or(material.pbr_metallic_roughness.base_color_texture.as_ref())
}

/// The set of texture coordinates that a material's texture uses, and the map from them to ours.
pub fn uv_map(material: Option<&json::Material>) -> (u32, impl Fn([f64; 2]) -> [f32; 2]) {
    let texture = material.and_then(color_texture);
    let transform =
        texture.and_then(|texture| texture.extensions.as_ref()?.texture_transform.clone()).unwrap_or_default();
    let (offset, scale) = (transform.offset.0.map(f64::from), transform.scale.0.map(f64::from));
    let (sin, cos) = libm::sincos(transform.rotation.0.into());
    let map = move |[u, v]: [f64; 2]| {
        let (u, v) = (u * scale[0], v * scale[1]);
        let uv = [offset[0] + cos * u + sin * v, 1.0 - (offset[1] - sin * u + cos * v)];
        uv.map(|x| Some(x as f32).filter(|x| x.is_finite()).unwrap_or(0.0))
    };
    (transform.tex_coord.or(texture.map(|texture| texture.tex_coord)).unwrap_or(0), map)
}
