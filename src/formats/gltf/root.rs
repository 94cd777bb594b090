//! The description in a glTF file, as far as it is used.

use std::borrow::Cow;

use base64::Engine;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index};
use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::Value;

use crate::formats::ReadError;
use crate::formats::references::quoted;
use crate::tessellate::MAX_TRIANGLES;

/// The extensions that a file may require.
const SUPPORTED: [&str; 6] = [
    "EXT_mesh_gpu_instancing",
    "KHR_lights_punctual",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

/// Parts of a file of any version, as they are written. The typed ones cannot tell white from no colour at all.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    pub asset: Value,
    #[serde(default)]
    extensions_required: Vec<String>,
    #[serde(default)]
    pub materials: Value,
    #[serde(default)]
    pub nodes: Value,
}

/// The gltf crate's own refuses some valid files: those with an empty scene, or that animate anything but a node.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Root {
    pub accessors: Vec<json::Accessor>,
    pub buffers: Vec<json::Buffer>,
    pub buffer_views: Vec<json::buffer::View>,
    pub images: Vec<json::Image>,
    pub materials: Vec<json::Material>,
    pub meshes: Vec<json::Mesh>,
    pub nodes: Vec<json::Node>,
    pub samplers: Vec<json::texture::Sampler>,
    pub scene: Option<Index<Scene>>,
    pub scenes: Vec<Scene>,
    pub textures: Vec<json::Texture>,
}

#[derive(Deserialize)]
pub struct Scene {
    #[serde(default)]
    pub nodes: Vec<Index<json::Node>>,
}

impl Root {
    pub fn parse(json: &[u8]) -> Result<(Self, Written), ReadError> {
        let (written, root) = rayon::join(|| serde_json::from_slice(json), || serde_json::from_slice(json));
        let written: Written = written.map_err(|error| ReadError::at("this is no glTF file", error))?;
        // Some old files have a number for their version.
        let version = written.asset.get("version").map(|version| version.to_string().replace('"', ""));
        if let Some(version) = version.filter(|version| !version.starts_with('2')) {
            return Err(unsupported_version(&version));
        }
        if let Some(lacking) = written.extensions_required.iter().find(|name| !SUPPORTED.contains(&name.as_str())) {
            return Err(ReadError::new(format!(
                "the file requires the extension {}, which is not supported",
                quoted(lacking)
            )));
        }
        let root: Self = root.map_err(ReadError::new)?;
        if root.triangle_count() > MAX_TRIANGLES as u64 {
            return Err(ReadError::new(format!("the file has more than {MAX_TRIANGLES} triangles")));
        }
        Ok((root, written))
    }

    pub fn parentless(&self) -> Vec<Index<json::Node>> {
        let children: FxHashSet<usize> =
            self.nodes.iter().flat_map(|node| node.children.iter().flatten()).map(Index::value).collect();
        (0..self.nodes.len()).filter(|node| !children.contains(node)).map(|node| Index::new(node as u32)).collect()
    }

    /// What the file declares, each mesh counted once. Primitives may share their data, so a small file can have many.
    fn triangle_count(&self) -> u64 {
        let count = |primitive: &Primitive| {
            let accessor = primitive.indices.or(primitive.attributes.get(&Valid(Semantic::Positions)).copied())?;
            // A count beyond any file gets its own message.
            let corners =
                Some(self.accessors.get(accessor.value())?.count.0).filter(|&count| count <= u32::MAX.into())?;
            Some(if matches!(primitive.mode, Valid(Mode::TriangleStrip | Mode::TriangleFan)) {
                corners
            } else {
                corners / 3
            })
        };
        self.meshes.iter().flat_map(|mesh| &mesh.primitives).filter_map(count).sum()
    }
}

pub fn unsupported_version(version: &str) -> ReadError {
    ReadError::new(format!("glTF {} is not supported, only 2.0", quoted(version)))
}

/// The content of a `data:` URI.
pub fn embedded(uri: &str) -> Option<Result<Vec<u8>, String>> {
    let (_, digits) = uri.strip_prefix("data:")?.split_once(',')?;
    let decoded = base64::engine::general_purpose::STANDARD_NO_PAD.decode(digits.trim_end_matches('='));
    Some(decoded.map_err(|error| format!("its base64 is broken: {error}")))
}

pub fn file_of(uri: &str) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(uri).decode_utf8_lossy()
}
