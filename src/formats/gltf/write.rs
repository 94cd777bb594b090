//! Writing glTF: the assembly tree as nodes, and each part once, however often it is placed.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::METRE;
use super::document::{self, Accessor, Container, Document, Node};
use super::looks::{AlphaModes, describe_material, describe_textures};
use crate::formats::bodies::{Body, Placed, bodies};
use crate::formats::groups::Group;
use crate::formats::{Sink, Textures, Up, WriteError};
use crate::geom::{Bounds, Transform, Vec3};
use crate::mesh::{Buckets, Distinct, Mesh, cache_order, gather, unit_normal, wound};
use crate::parallel::map_many;
use crate::scene::{Material, MaterialId, Scene, srgb};

const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const VERTEX_BUFFER: u32 = 34962;
const INDEX_BUFFER: u32 = 34963;

/// The bytes of an accessor, and its description.
struct Array {
    bytes: Vec<u8>,
    accessor: Accessor,
}

struct Primitive {
    material: MaterialId,
    attributes: Vec<(&'static str, Array)>,
    indices: Array,
}

pub fn write(scene: &Scene, container: Container, out: &mut Sink) -> Result<(), WriteError> {
    let (bodies, mut placed) = bodies(scene, &Up::Y.to_z().linear.transpose(), METRE)?;
    let primitives: Vec<Vec<Primitive>> = bodies.par_iter().map(|body| primitives(body, &scene.materials)).collect();
    placed.retain(|placed| !primitives[placed.body].is_empty());

    let (mut document, mut textures, mut modes) = (Document::default(), Textures::default(), AlphaModes::default());
    let (mut material_numbers, mut mesh_numbers) = (FxHashMap::default(), Vec::new());
    for (body, primitives) in bodies.iter().zip(primitives) {
        let has_uvs = !body.part.mesh.uvs.is_empty();
        let describe = |Primitive { material, attributes, indices }| {
            let material = *material_numbers.entry((material, has_uvs)).or_insert_with(|| {
                let material = &scene.materials[material as usize];
                document.materials.push(describe_material(material, has_uvs, &mut textures, &mut modes));
                document.materials.len() - 1
            });
            let mut add = |Array { bytes, accessor }, target| document.add_accessor(accessor, bytes, target);
            let attributes = attributes.into_iter().map(|(name, array)| (name, add(array, VERTEX_BUFFER))).collect();
            document::Primitive { attributes, indices: add(indices, INDEX_BUFFER), material }
        };
        let primitives: Vec<_> = primitives.into_iter().map(describe).collect();
        mesh_numbers.push(document.meshes.len());
        if !primitives.is_empty() {
            document.meshes.push(document::Mesh { name: &body.part.name, primitives });
        }
    }
    for (bytes, format) in textures.files {
        let view = document.add_view(bytes, None);
        document.images.push(json!({ "bufferView": view, "mimeType": format.to_mime_type() }));
    }
    (document.textures, document.samplers) = describe_textures(&textures.seen);
    let (nodes, tops) = describe_nodes(scene, &placed, |body| (mesh_numbers[body], &bodies[body].part.name));
    (document.nodes, document.scenes) = (nodes, json!([{ "nodes": tops }]));
    document.pack(container, out)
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
    (position_array.accessor.min, position_array.accessor.max) = (Some(bounds.min.into()), Some(bounds.max.into()));
    let count = if mesh.normals.is_empty() { 0 } else { vertices.len() };
    let normals = map_many(count, |at| turned(&vertices[at]).unwrap_or_default());
    let uvs: Vec<[f32; 2]> = gather(&mesh.uvs, &vertices).into_iter().map(|[u, v]| [u, 1.0 - v]).collect();
    let colors: Vec<[f32; 3]> = gather(&mesh.colors, &vertices).into_iter().map(srgb::decode).collect();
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
        let r#type = ["VEC2", "VEC3", "VEC4"][N - 2];
        let accessor = Accessor { component_type: FLOAT, count: values.len(), r#type, ..Accessor::default() };
        Self { bytes: words(values.into_flattened().into_iter().map(f32::to_le_bytes)), accessor }
    }

    fn of_indices(indices: Vec<u32>, vertices: usize) -> Self {
        let count = indices.len();
        // The greatest value of a type is reserved.
        let (component_type, bytes) = if vertices <= usize::from(u16::MAX) {
            (UNSIGNED_SHORT, words(indices.into_iter().map(|index| (index as u16).to_le_bytes())))
        } else {
            (UNSIGNED_INT, words(indices.into_iter().map(u32::to_le_bytes)))
        };
        Self { bytes, accessor: Accessor { component_type, count, r#type: "SCALAR", ..Accessor::default() } }
    }
}

fn words<const N: usize>(words: impl Iterator<Item = [u8; N]>) -> Vec<u8> {
    words.collect::<Vec<_>>().into_flattened()
}

/// The nodes that lead to an instance, and those of them that have no parent. `mesh` gives a body's mesh and name.
fn describe_nodes<'a>(
    scene: &'a Scene,
    placed: &[Placed],
    mesh: impl Fn(usize) -> (usize, &'a String),
) -> (Vec<Node<'a>>, Vec<usize>) {
    let count = scene.nodes.len();
    let held = Buckets::new(count, placed.iter().enumerate().map(|(index, placed)| (placed.node as u32, index)));
    let instance = |index: usize, name: Option<&'a str>| {
        let Placed { body, placement, .. } = &placed[index];
        let (mesh, own_name) = mesh(*body);
        let mut node = Node { mesh: Some(mesh), name: name.unwrap_or(own_name), ..Node::default() };
        if *placement != Transform::IDENTITY {
            let mut matrix = placement.linear.to_homogeneous();
            matrix.fixed_view_mut::<3, 1>(0, 3).copy_from(&placement.translation);
            node.matrix = matrix.add_scalar(0.0).as_slice().into();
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
                Node { children: below, name: &node.name, ..Node::default() }
            }
        };
        children[node.parent.unwrap_or(count)].push(nodes.len());
        nodes.push(described);
    }
    (nodes, children[count].iter().rev().copied().collect())
}
