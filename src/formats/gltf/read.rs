//! Reading glTF: the default scene at rest. Each mesh is a part, and each of its primitives a face.

use std::borrow::Cow;
use std::sync::Arc;

use base64::Engine;
use gltf::json::material::AlphaMode;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index, Root};
use nalgebra::Matrix3;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::METRE;
use super::accessor::{Data, item};
use super::placement::{copies, placement};
use super::triangles::triangles;
use crate::formats::references::{References, quoted};
use crate::formats::{Content, MAX_DEPTH, PaintedPart, ReadError, Up, text};
use crate::geom::{Transform, Vec3};
use crate::mesh::{Mesh, first_not_finite};
use crate::scene::{Color, Geometry, Instance, Material, Model, Node, Part, Texture};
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

/// What must be known before the rest can be understood, in any version.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Preamble {
    asset: serde_json::Value,
    #[serde(default)]
    extensions_required: Vec<String>,
    /// As they are written: the typed ones cannot tell white from no colour at all.
    #[serde(default)]
    materials: serde_json::Value,
    #[serde(default)]
    nodes: serde_json::Value,
}

/// Reads a file of either kind, whatever its name says.
pub fn read(bytes: &[u8], name: &str, mut references: References) -> Result<Model, ReadError> {
    let (json, blob) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (text::decode(bytes), None) };
    let preamble: Preamble =
        serde_json::from_slice(&json).map_err(|error| ReadError::at("this is no glTF file", error))?;
    if let Some(version) = preamble.asset["version"].as_str().filter(|version| !version.starts_with('2')) {
        return Err(ReadError::new(format!("glTF {} is not supported, only 2.0", quoted(version))));
    }
    if let Some(lacking) = preamble.extensions_required.iter().find(|name| !SUPPORTED.contains(&name.as_str())) {
        return Err(ReadError::new(format!(
            "the file requires the extension {}, which is not supported",
            quoted(lacking)
        )));
    }
    let root: Root = serde_json::from_slice(&json).map_err(ReadError::new)?;
    if triangle_count(&root) > MAX_TRIANGLES as u64 {
        return Err(ReadError::new(format!("the file has more than {MAX_TRIANGLES} triangles")));
    }
    let load = |(index, buffer): (usize, &json::Buffer)| {
        let content = match &buffer.uri {
            None if index == 0 && blob.is_some() => Ok(None),
            None => Err("it has no data".to_owned()),
            Some(uri) => match embedded(uri) {
                Some(bytes) => bytes.map(|bytes| Some(Content::Copied(bytes))),
                None => references.buffer(&file_of(uri)).map(Some),
            },
        };
        content.map_err(|cause| ReadError::at(format_args!("buffer {index}"), cause))
    };
    let contents: Vec<Option<Content>> = root.buffers.iter().enumerate().map(load).collect::<Result<_, _>>()?;
    let buffers = contents.iter().filter_map(|content| content.as_deref().or(blob.as_deref())).collect();
    let data = Data { root: &root, buffers };

    let mut reader =
        Reader { data, references, model: Model::default(), images: FxHashMap::default(), parts: FxHashMap::default() };
    reader.model.materials.push(Material::default());
    for (index, material) in root.materials.iter().enumerate() {
        let material = reader.material(material, &preamble.materials[index])?;
        reader.model.materials.push(material);
    }
    reader.read_nodes(name, &preamble.nodes)?;
    let mut provenance = reader.references.provenance;
    (provenance.units, provenance.system) = (vec!["metre".to_owned()], root.asset.generator.clone());
    Ok(Model { provenance, ..reader.model })
}

/// What the file declares, each mesh counted once. Primitives may share their data, so a small file can have many.
fn triangle_count(root: &Root) -> u64 {
    let count = |primitive: &Primitive| {
        let accessor = primitive.indices.or(primitive.attributes.get(&Valid(Semantic::Positions)).copied())?;
        // A count beyond any file gets its own message.
        let corners = Some(root.accessors.get(accessor.value())?.count.0).filter(|&count| count <= u32::MAX.into())?;
        Some(if matches!(primitive.mode, Valid(Mode::TriangleStrip | Mode::TriangleFan)) {
            corners
        } else {
            corners / 3
        })
    };
    root.meshes.iter().flat_map(|mesh| &mesh.primitives).filter_map(count).sum()
}

type Chunks<'a> = (Cow<'a, [u8]>, Option<Cow<'a, [u8]>>);

fn split_glb(bytes: &[u8]) -> Result<Chunks<'_>, ReadError> {
    let declared = bytes.get(8..).and_then(<[u8]>::first_chunk).map(|length| u32::from_le_bytes(*length) as usize);
    let Some(bytes) = declared.filter(|&length| length >= 20).and_then(|length| bytes.get(..length)) else {
        return Err(ReadError::at(format_args!("byte {}", bytes.len()), "the file is cut off, or its length is wrong"));
    };
    gltf::Glb::from_slice(bytes).map(|glb| (glb.json, glb.bin)).map_err(ReadError::new)
}

/// The content of a `data:` URI.
fn embedded(uri: &str) -> Option<Result<Vec<u8>, String>> {
    let (_, digits) = uri.strip_prefix("data:")?.split_once(',')?;
    let decoded = base64::engine::general_purpose::STANDARD_NO_PAD.decode(digits.trim_end_matches('='));
    Some(decoded.map_err(|error| format!("its base64 is broken: {error}")))
}

fn file_of(uri: &str) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(uri).decode_utf8_lossy()
}

struct Reader<'a> {
    data: Data<'a>,
    references: References,
    model: Model,
    images: FxHashMap<usize, Option<Arc<Texture>>>,
    /// For each mesh that has been read, its part and that part's materials; `None` where it has no triangles.
    parts: FxHashMap<usize, Option<PaintedPart>>,
}

impl Reader<'_> {
    fn material(&mut self, material: &json::Material, written: &serde_json::Value) -> Result<Material, ReadError> {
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
        let mut texture = |index: Option<Index<json::Texture>>| index.map_or(Ok(None), |index| self.texture(index));
        Ok(Material {
            name: material.name.clone().unwrap_or_default(),
            color: has_color.then(|| Color::from_linear([red, green, blue])),
            opacity: if material.alpha_mode == Valid(AlphaMode::Blend) { alpha } else { 1.0 },
            metal: metal.unwrap_or(0.0),
            roughness,
            texture: texture(color_texture(material).map(|texture| texture.index))?,
            normal_map: texture(material.normal_texture.as_ref().map(|texture| texture.index))?,
            ..Material::default()
        })
    }

    fn texture(&mut self, index: Index<json::Texture>) -> Result<Option<Arc<Texture>>, ReadError> {
        let source = item(&self.data.root.textures, index, "texture")?.source.value();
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
            (None, None) => self.references.decode(&format!("texture {index}"), &[]),
        };
        self.images.insert(source, texture.clone());
        Ok(texture)
    }

    fn read_nodes(&mut self, name: &str, written: &serde_json::Value) -> Result<(), ReadError> {
        let root = self.data.root;
        let scene = root.scene.map(|index| item(&root.scenes, index, "scene")).transpose()?.or(root.scenes.first());
        let tops = scene.map_or_else(|| parentless(root), |scene| scene.nodes.clone());
        let mut pending: Vec<_> = tops.into_iter().rev().map(|index| (index, None, Transform::IDENTITY, 0)).collect();
        let mut seen = vec![false; root.nodes.len()];
        while let Some((index, parent, outer, depth)) = pending.pop() {
            let node = item(&root.nodes, index, "node")?;
            let error = |cause: &str| ReadError::at(format_args!("node {index}"), cause);
            if std::mem::replace(&mut seen[index.value()], true) {
                return Err(error("it has two parents, or lies within itself"));
            }
            if depth > MAX_DEPTH {
                return Err(error(&format!("nodes nest more than {MAX_DEPTH} deep")));
            }
            let placement = outer.after(&placement(node));
            let copies = copies(&self.data, &written[index.value()], self.model.instances.len());
            let copies = copies.map_err(|cause| error(&cause.to_string()))?;
            let copies: Vec<Transform> =
                copies.map_or(vec![placement], |own| own.iter().map(|copy| placement.after(copy)).collect());
            if !copies.iter().flat_map(|copy| copy.linear.iter().chain(&copy.translation)).all(|x| x.is_finite()) {
                return Err(error("its placement is not finite"));
            }
            let own = self.model.nodes.len();
            let node_name = node.name.as_deref().unwrap_or(name);
            self.model.nodes.push(Node { name: node_name.into(), parent });
            // A scale of zero is how files hide a node.
            for placement in copies.into_iter().filter(|copy| copy.linear != Matrix3::zeros()) {
                if let Some(mesh) = node.mesh
                    && let Some((part, materials)) = self.part(mesh, node_name)?
                {
                    self.model.instances.push(Instance { part, placement, node: own, materials });
                }
            }
            pending.extend(node.children.iter().flatten().rev().map(|&child| (child, Some(own), placement, depth + 1)));
        }
        Ok(())
    }

    fn part(&mut self, index: Index<json::Mesh>, name: &str) -> Result<Option<PaintedPart>, ReadError> {
        if let Some(known) = self.parts.get(&index.value()) {
            return Ok(known.clone());
        }
        let source = item(&self.data.root.meshes, index, "mesh")?;
        let (mut faces, mut materials) = (Vec::new(), Vec::new());
        for (number, primitive) in source.primitives.iter().enumerate() {
            let face = self.primitive(primitive);
            let face = face.map_err(|error| ReadError::at(format_args!("mesh {index}, primitive {number}"), error))?;
            if !face.triangles.is_empty() {
                faces.push(face);
                materials.push(primitive.material.map_or(0, |material| material.value() as u32 + 1));
            }
        }
        let part = (!faces.is_empty()).then(|| {
            let name = source.name.as_deref().unwrap_or(name).to_owned();
            self.model.parts.push(Part { name, geometry: Geometry::Mesh(join_faces(faces)) });
            (self.model.parts.len() - 1, materials.into())
        });
        self.parts.insert(index.value(), part.clone());
        Ok(part)
    }

    /// A primitive's triangles, with the vertices that they use. Points and lines have none.
    fn primitive(&mut self, primitive: &Primitive) -> Result<Mesh, ReadError> {
        let attribute = |semantic, components| {
            primitive.attributes.get(&Valid(semantic)).map(|&index| self.data.accessor(index, components)).transpose()
        };
        let Some(positions) = attribute(Semantic::Positions, 3)? else { return Ok(Mesh::default()) };
        let indices = primitive.indices.map(|index| self.data.accessor(index, 1)).transpose()?;
        let (triangles, used) = triangles(primitive, indices.as_ref(), positions.count)?;
        let (used, count) = (used.as_deref(), positions.count);
        let attribute = |semantic, components| match attribute(semantic, components)? {
            Some(values) if values.count < positions.count => Err(ReadError::new("its attributes differ in count")),
            values => Ok(values),
        };

        let turn = Up::Y.to_z().linear;
        let mut mesh = Mesh { triangles, ..Mesh::default() };
        mesh.positions = positions.map(used, count, |position| turn * Vec3::from(position) * METRE);
        if let Some(wrong) = first_not_finite(&mesh.positions) {
            let wrong = used.map_or(wrong, |used| used[wrong] as usize);
            return Err(ReadError::at(format_args!("vertex {wrong}"), "a coordinate is not finite"));
        }
        if let Some(normals) = attribute(Semantic::Normals, 3)? {
            mesh.set_own_normals(normals.map(used, count, |normal| (turn * Vec3::from(normal)).cast().into()));
        }
        if let Some(colors) = attribute(Semantic::Colors(0), 3)? {
            mesh.colors = colors.map(used, count, |color| Color::from_linear(color.map(|x| x as f32)).bytes());
        }
        let material =
            primitive.material.map(|index| item(&self.data.root.materials, index, "material")).transpose()?;
        let (set, map) = uv_map(material.and_then(color_texture));
        if let Some(uvs) = attribute(Semantic::TexCoords(set), 2)? {
            mesh.uvs = uvs.map(used, count, map);
        }
        Ok(mesh)
    }
}

fn parentless(root: &Root) -> Vec<Index<json::Node>> {
    let children: rustc_hash::FxHashSet<usize> =
        root.nodes.iter().flat_map(|node| node.children.iter().flatten()).map(Index::value).collect();
    (0..root.nodes.len()).filter(|node| !children.contains(node)).map(|node| Index::new(node as u32)).collect()
}

fn color_texture(material: &json::Material) -> Option<&json::texture::Info> {
    let glossy = material.extensions.as_ref().and_then(|extensions| extensions.pbr_specular_glossiness.as_ref());
    glossy
        .and_then(|glossy| glossy.diffuse_texture.as_ref())
        .or(material.pbr_metallic_roughness.base_color_texture.as_ref())
}

/// The set of texture coordinates that a texture uses, and the map from them to ours.
fn uv_map(texture: Option<&json::texture::Info>) -> (u32, impl Fn([f64; 2]) -> [f32; 2]) {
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

/// One mesh of several. It has normals if all have, and colours or texture coordinates if any has.
fn join_faces(faces: Vec<Mesh>) -> Mesh {
    let has_normals = faces.iter().all(|face| !face.normals.is_empty());
    let (has_uvs, has_colors) =
        (faces.iter().any(|face| !face.uvs.is_empty()), faces.iter().any(|face| !face.colors.is_empty()));
    let mut faces = faces.into_iter();
    let mut mesh = faces.next().unwrap_or_default();
    for number in 0.. {
        let count = mesh.positions.len();
        mesh.normals.truncate(count * usize::from(has_normals));
        mesh.uvs.resize(count * usize::from(has_uvs), [0.0; 2]);
        mesh.colors.resize(count * usize::from(has_colors), [u8::MAX; 3]);
        // Zeros that are asked for at once cost nothing until they are read.
        if number == 0 {
            mesh.faces = vec![0; mesh.triangles.len()];
        }
        mesh.faces.resize(mesh.triangles.len(), number);
        let Some(face) = faces.next() else { break };
        mesh.triangles.extend(face.triangles.iter().map(|triangle| triangle.map(|vertex| count as u32 + vertex)));
        mesh.positions.extend(face.positions);
        mesh.normals.extend(face.normals);
        mesh.uvs.extend(face.uvs);
        mesh.colors.extend(face.colors);
    }
    mesh
}
