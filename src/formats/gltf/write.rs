//! Writing glTF: the assembly tree as nodes, and each part once, however often it is placed.

use std::io::Write;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::METRE;
use super::looks::{AlphaModes, describe_material, describe_textures};
use crate::formats::bodies::{Body, Placed, bodies};
use crate::formats::groups::Group;
use crate::formats::{Sink, Textures, Up, WriteError};
use crate::geom::{Bounds, Transform, Vec3};
use crate::mesh::{Buckets, Distinct, Mesh, cache_order, gather, unit_normal, wound};
use crate::parallel::map_many;
use crate::scene::{Color, Material, MaterialId, Scene};

const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const VERTEX_BUFFER: u32 = 34962;
const INDEX_BUFFER: u32 = 34963;

/// How description and data are packed. Either way they make one file.
#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    /// JSON, with the data in base64.
    Text,
    Glb,
}

/// The bytes of an accessor, and its description.
struct Array {
    bytes: Vec<u8>,
    accessor: Value,
}

struct Primitive {
    material: MaterialId,
    attributes: Vec<(&'static str, Array)>,
    indices: Array,
}

/// The one buffer, as the pieces that are its views.
#[derive(Default)]
struct Buffer {
    pieces: Vec<Vec<u8>>,
    length: usize,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

pub fn write(scene: &Scene, container: Container, out: &mut Sink) -> Result<(), WriteError> {
    let (bodies, mut placed) = bodies(scene, &Up::Y.to_z().linear.transpose(), METRE)?;
    let primitives: Vec<Vec<Primitive>> = bodies.par_iter().map(|body| primitives(body, &scene.materials)).collect();
    placed.retain(|placed| !primitives[placed.body].is_empty());

    let (mut buffer, mut textures, mut modes) = (Buffer::default(), Textures::default(), AlphaModes::default());
    let (mut materials, mut material_numbers) = (Vec::new(), FxHashMap::default());
    let (mut meshes, mut mesh_numbers) = (Vec::new(), Vec::new());
    for (body, primitives) in bodies.iter().zip(primitives) {
        let has_uvs = !body.part.mesh.uvs.is_empty();
        let describe = |Primitive { material, attributes, indices }| {
            let material = *material_numbers.entry((material, has_uvs)).or_insert_with(|| {
                materials.push(describe_material(
                    &scene.materials[material as usize],
                    has_uvs,
                    &mut textures,
                    &mut modes,
                ));
                materials.len() - 1
            });
            let attribute =
                |(name, array): (&str, Array)| (name.to_owned(), buffer.add_array(array, VERTEX_BUFFER).into());
            let attributes: Map<String, Value> = attributes.into_iter().map(attribute).collect();
            json!({ "attributes": attributes, "indices": buffer.add_array(indices, INDEX_BUFFER), "material": material })
        };
        let primitives: Vec<Value> = primitives.into_iter().map(describe).collect();
        mesh_numbers.push(meshes.len());
        if !primitives.is_empty() {
            meshes.push(json!({ "name": body.part.name, "primitives": primitives }));
        }
    }
    let image = |(bytes, format): (Vec<u8>, image::ImageFormat)| json!({ "bufferView": buffer.add_view(bytes, None), "mimeType": format.to_mime_type() });
    let images: Vec<Value> = textures.files.into_iter().map(image).collect();
    let (sources, samplers) = describe_textures(&textures.seen);
    let (nodes, tops) = describe_nodes(scene, &placed, |body| (mesh_numbers[body], &bodies[body].part.name));

    let mut root =
        json!({ "asset": { "generator": "facetry", "version": "2.0" }, "scene": 0, "scenes": [{ "nodes": tops }] });
    let lists = [
        ("nodes", nodes),
        ("meshes", meshes),
        ("materials", materials),
        ("textures", sources),
        ("samplers", samplers),
        ("images", images),
        ("accessors", buffer.accessors),
        ("bufferViews", buffer.views),
    ];
    lists.into_iter().filter(|(_, list)| !list.is_empty()).for_each(|(name, list)| root[name] = list.into());
    pack(root, &buffer.pieces, container, out)
}

fn pack(mut root: Value, pieces: &[Vec<u8>], container: Container, out: &mut Sink) -> Result<(), WriteError> {
    let length: usize = pieces.iter().map(Vec::len).sum();
    if container == Container::Text {
        // The buffer is streamed in place of the closing brace.
        let text = root.to_string();
        write!(
            out,
            r#"{},"buffers":[{{"byteLength":{length},"uri":"data:application/octet-stream;base64,"#,
            &text[..text.len() - 1]
        )?;
        let mut encoder = base64::write::EncoderWriter::new(out, &base64::engine::general_purpose::STANDARD);
        pieces.iter().try_for_each(|piece| encoder.write_all(piece))?;
        return Ok(writeln!(encoder.finish()?, r#""}}]}}"#)?);
    }
    root["buffers"] = json!([{ "byteLength": length }]);
    let mut text = root.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let total =
        u32::try_from(28 + text.len() + length).map_err(|_| std::io::Error::other("a GLB file holds at most 4 GiB"))?;
    let word = |value: usize| (value as u32).to_le_bytes();
    out.write_all([*b"glTF", word(2), total.to_le_bytes(), word(text.len()), *b"JSON"].as_flattened())?;
    out.write_all(&text)?;
    out.write_all([word(length), *b"BIN\0"].as_flattened())?;
    Ok(pieces.iter().try_for_each(|piece| out.write_all(piece))?)
}

impl Buffer {
    fn add_view(&mut self, mut bytes: Vec<u8>, target: Option<u32>) -> usize {
        let mut view = json!({ "buffer": 0, "byteOffset": self.length, "byteLength": bytes.len() });
        target.into_iter().for_each(|target| view["target"] = target.into());
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        self.length += bytes.len();
        self.pieces.push(bytes);
        self.views.push(view);
        self.views.len() - 1
    }

    fn add_array(&mut self, Array { bytes, mut accessor }: Array, target: u32) -> usize {
        accessor["bufferView"] = self.add_view(bytes, Some(target)).into();
        self.accessors.push(accessor);
        self.accessors.len() - 1
    }
}

fn primitives(body: &Body, materials: &[Material]) -> Vec<Primitive> {
    let groups = Group::all(&body.part.mesh, &body.rounded, body.materials, true);
    groups.into_par_iter().map(|group| primitive(body, &materials[group.material as usize], group)).collect()
}

fn primitive(body: &Body, material: &Material, group: Group) -> Primitive {
    let (mesh, turn, mirrors) = (&body.part.mesh, body.baked.normal_matrix(), body.baked.mirrors());
    let turned =
        |vertex: &u32| Some(unit_normal(turn * Vec3::from(mesh.normals.get(*vertex as usize)?.map(f64::from))));
    let mut triangles = cache_order(&group.triangles);
    if mirrors {
        triangles.iter_mut().for_each(|triangle| *triangle = wound(*triangle, true));
    }
    let corner_tangents = material.normal_map.as_ref().map_or(Vec::new(), |_| {
        let positions =
            group.vertices.iter().map(|&vertex| body.rounded.positions[vertex as usize].map(f64::from).into());
        let (normals, uvs) = (group.vertices.iter().filter_map(turned).collect(), gather(&mesh.uvs, &group.vertices));
        Mesh { positions: positions.collect(), normals, uvs, triangles: triangles.clone(), ..Mesh::default() }
            .tangents()
    });
    let corners = triangles.as_flattened();
    let used = match &corner_tangents[..] {
        [] => Distinct::indices(corners, group.vertices.len()),
        tangents => Distinct::by(corners.len(), |corner| (corners[corner], tangents[corner].map(f32::to_bits))),
    };
    let vertices = map_many(used.firsts.len(), |at| group.vertices[corners[used.firsts[at] as usize] as usize]);

    let positions = gather(&body.rounded.positions, &vertices);
    let bounds = Bounds::of(positions.iter().map(|position| Vec3::from(position.map(f64::from))));
    let mut position_array = Array::of_floats(positions);
    position_array.accessor["min"] = json!(bounds.min.as_slice());
    position_array.accessor["max"] = json!(bounds.max.as_slice());
    let count = if mesh.normals.is_empty() { 0 } else { vertices.len() };
    let normals = map_many(count, |at| turned(&vertices[at]).unwrap_or_default());
    let uvs: Vec<[f32; 2]> = gather(&mesh.uvs, &vertices).into_iter().map(|[u, v]| [u, 1.0 - v]).collect();
    let colors: Vec<[f32; 3]> =
        gather(&mesh.colors, &vertices).into_iter().map(|color| Color::from_bytes(color).linear()).collect();
    let unit = |[x, y, z, sign]: [f32; 4]| {
        let [x, y, z] = unit_normal(Vec3::new(x.into(), y.into(), z.into()));
        [x, y, z, 1f32.copysign(sign)]
    };
    let tangents: Vec<[f32; 4]> = gather(&corner_tangents, &used.firsts).into_iter().map(unit).collect();
    let mut attributes = vec![
        ("POSITION", position_array),
        ("NORMAL", Array::of_floats(normals)),
        ("TANGENT", Array::of_floats(tangents)),
        ("TEXCOORD_0", Array::of_floats(uvs)),
        ("COLOR_0", Array::of_floats(colors)),
    ];
    attributes.retain(|(_, array)| !array.bytes.is_empty());
    Primitive { material: group.material, attributes, indices: Array::of_indices(used.ids, vertices.len()) }
}

impl Array {
    fn of_floats<const N: usize>(values: Vec<[f32; N]>) -> Self {
        let accessor = json!({ "componentType": FLOAT, "count": values.len(), "type": format!("VEC{N}") });
        Self { bytes: words(values.into_flattened().into_iter().map(f32::to_le_bytes)), accessor }
    }

    fn of_indices(indices: Vec<u32>, vertices: usize) -> Self {
        let count = indices.len();
        // The greatest value of a type is reserved.
        let (component, bytes) = if vertices <= usize::from(u16::MAX) {
            (UNSIGNED_SHORT, words(indices.into_iter().map(|index| (index as u16).to_le_bytes())))
        } else {
            (UNSIGNED_INT, words(indices.into_iter().map(u32::to_le_bytes)))
        };
        Self { bytes, accessor: json!({ "componentType": component, "count": count, "type": "SCALAR" }) }
    }
}

fn words<const N: usize>(words: impl Iterator<Item = [u8; N]>) -> Vec<u8> {
    words.collect::<Vec<_>>().into_flattened()
}

/// The nodes that lead to an instance, and those of them that have no parent. `mesh` gives a body's mesh and name.
fn describe_nodes<'a>(
    scene: &Scene,
    placed: &[Placed],
    mesh: impl Fn(usize) -> (usize, &'a String),
) -> (Vec<Value>, Vec<usize>) {
    let count = scene.nodes.len();
    let held = Buckets::new(count, placed.iter().enumerate().map(|(index, placed)| (placed.node as u32, index)));
    let instance = |index: usize, name: Option<&str>| {
        let Placed { body, placement, .. } = &placed[index];
        let (mesh, own_name) = mesh(*body);
        let mut node = json!({ "mesh": mesh, "name": name.unwrap_or(own_name) });
        if *placement != Transform::IDENTITY {
            let mut matrix = placement.linear.to_homogeneous();
            matrix.fixed_view_mut::<3, 1>(0, 3).copy_from(&placement.translation);
            node["matrix"] = matrix.add_scalar(0.0).as_slice().into();
        }
        node
    };
    // Going backwards, a node's children are done before it. The last list holds the nodes without a parent.
    let (mut nodes, mut children) = (Vec::new(), vec![Vec::new(); count + 1]);
    for (index, node) in scene.nodes.iter().enumerate().rev() {
        let mut below = std::mem::take(&mut children[index]);
        let described = match held[index] {
            [] if below.is_empty() => continue,
            [only] if below.is_empty() => instance(only, Some(&node.name)),
            ref all => {
                below.extend(nodes.len()..nodes.len() + all.len());
                nodes.extend(all.iter().rev().map(|&index| instance(index, None)));
                below.reverse();
                json!({ "children": below, "name": *node.name })
            }
        };
        children[node.parent.unwrap_or(count)].push(nodes.len());
        nodes.push(described);
    }
    (nodes, children[count].iter().rev().copied().collect())
}

#[test]
fn a_glb_file_past_4_gib_is_refused() {
    // Zeros that are never touched take no memory.
    let pieces = [(); 4].map(|()| vec![0; 1 << 30]);
    let error = pack(json!({}), &pieces, Container::Glb, &mut std::io::sink()).unwrap_err();
    assert!(error.to_string().contains("at most 4 GiB"), "{error}");
}
