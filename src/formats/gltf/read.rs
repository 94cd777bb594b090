//! Reading glTF: the default scene at rest. Each mesh is a part, and each of its primitives a face.

use std::borrow::Cow;

use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index};
use nalgebra::Matrix3;
use rustc_hash::FxHashMap;

use super::METRE;
use super::accessor::{Data, item};
use super::paints::{Paints, uv_map};
use super::placement::{copies, placement};
use super::root::{Root, embedded, file_of, unsupported_version};
use super::triangles::triangles;
use crate::formats::references::References;
use crate::formats::{Content, MAX_DEPTH, PaintedPart, ReadError, Up, text};
use crate::geom::{Transform, Vec3};
use crate::mesh::{Mesh, first_not_finite};
use crate::parallel::map_many;
use crate::scene::{Geometry, Instance, Material, MaterialId, Model, Node, Part, srgb};

/// Reads a file of either kind, whatever its name says.
pub fn read(bytes: &[u8], name: &str, mut references: References) -> Result<Model, ReadError> {
    let (json, blob) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (text::decode(bytes), None) };
    let (root, written) = Root::parse(&json)?;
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

    let mut paints = Paints { data: &data, references, images: FxHashMap::default() };
    let mut model = Model { materials: vec![Material::default()], ..Model::default() };
    for (index, material) in root.materials.iter().enumerate() {
        model.materials.push(paints.material(material, &written.materials[index])?);
    }
    model.provenance = paints.references.provenance;
    model.provenance.units = vec!["metre".to_owned()];
    model.provenance.system = written.asset["generator"].as_str().map(Into::into);
    let mut reader = Reader { data, model, parts: FxHashMap::default(), colorless: FxHashMap::default() };
    reader.read_nodes(name, &written.nodes)?;
    Ok(reader.model)
}

type Chunks<'a> = (Cow<'a, [u8]>, Option<Cow<'a, [u8]>>);

fn split_glb(bytes: &[u8]) -> Result<Chunks<'_>, ReadError> {
    if bytes.get(4..8) == Some(&1u32.to_le_bytes()) {
        return Err(unsupported_version("1"));
    }
    let declared = bytes.get(8..).and_then(<[u8]>::first_chunk).map(|length| u32::from_le_bytes(*length) as usize);
    let Some(bytes) = declared.filter(|&length| length >= 20).and_then(|length| bytes.get(..length)) else {
        return Err(ReadError::at(format_args!("byte {}", bytes.len()), "the file is cut off, or its length is wrong"));
    };
    gltf::Glb::from_slice(bytes).map(|glb| (glb.json, glb.bin)).map_err(ReadError::new)
}

struct Reader<'a> {
    data: Data<'a>,
    model: Model,
    /// For each mesh that has been read, its part and that part's materials; `None` where it has no triangles.
    parts: FxHashMap<usize, Option<PaintedPart>>,
    /// For some materials, a copy without the colour.
    colorless: FxHashMap<MaterialId, MaterialId>,
}

impl Reader<'_> {
    fn read_nodes(&mut self, name: &str, written: &serde_json::Value) -> Result<(), ReadError> {
        let root = self.data.root;
        let scene = root.scene.map(|index| item(&root.scenes, index, "scene")).transpose()?.or(root.scenes.first());
        let tops = scene.map_or_else(|| root.parentless(), |scene| scene.nodes.clone());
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
            let mut face =
                face.map_err(|error| ReadError::at(format_args!("mesh {index}, primitive {number}"), error))?;
            if !face.triangles.is_empty() {
                face.faces = vec![faces.len() as u32; face.triangles.len()];
                faces.push(face);
                materials.push(primitive.material.map_or(0, |material| material.value() as u32 + 1));
            }
        }
        if faces.iter().any(|face| !face.colors.is_empty()) {
            faces.iter_mut().zip(&mut materials).for_each(|(face, material)| self.move_color(material, face));
        }
        let part = (!faces.is_empty()).then(|| {
            let name = source.name.as_deref().unwrap_or(name).to_owned();
            self.model.parts.push(Part { name, geometry: Geometry::Mesh(Mesh::joined(faces)) });
            (self.model.parts.len() - 1, materials.into())
        });
        self.parts.insert(index.value(), part.clone());
        Ok(part)
    }

    /// Multiplies a material's colour into a face's vertices, since PLY and 3MF hold only one of the two.
    fn move_color(&mut self, id: &mut MaterialId, face: &mut Mesh) {
        let material @ Material { color: Some(color), texture: None, .. } = &self.model.materials[*id as usize] else {
            return;
        };
        let tint = color.linear();
        face.colors.resize(face.positions.len(), [u8::MAX; 3]);
        face.colors = map_many(face.colors.len(), |vertex| {
            let own = srgb::decode(face.colors[vertex]);
            srgb::encode([0, 1, 2].map(|channel| own[channel] * tint[channel]))
        });
        let plain = Material { color: None, ..material.clone() };
        *id = *self.colorless.entry(*id).or_insert_with(|| {
            self.model.materials.push(plain);
            self.model.materials.len() as MaterialId - 1
        });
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
            mesh.colors = colors.map(used, count, |color| srgb::encode(color.map(|x| x as f32)));
        }
        let material =
            primitive.material.map(|index| item(&self.data.root.materials, index, "material")).transpose()?;
        let (set, map) = uv_map(material);
        if let Some(uvs) = attribute(Semantic::TexCoords(set), 2)? {
            mesh.uvs = uvs.map(used, count, map);
        }
        Ok(mesh)
    }
}
