//! From the properties of a 3MF object's triangles to materials, vertex colours and texture coordinates.

use std::sync::Arc;

use super::parse::{Document, Group, Object, Paint};
use crate::mesh::{Distinct, Mesh, gather};
use crate::scene::{Color, Material, Texture};

/// What a property makes of one corner.
#[derive(Clone, Copy, Default)]
struct Corner<'a> {
    name: &'a str,
    color: Option<[u8; 4]>,
    image: Option<u32>,
    uv: [f32; 2],
}

/// An object's mesh, and the material of each of its faces. `texture` gives the image with an id.
pub fn painted_mesh(
    object: Object,
    document: &Document,
    mut texture: impl FnMut(u32) -> Option<Arc<Texture>>,
) -> Result<(Mesh, Vec<Material>), String> {
    let paint_of = |triangle: usize| object.paints.get(triangle).copied().flatten().or(object.paint);
    let count = object.triangles.len();
    let paints = match object.paints.is_empty() {
        true => Distinct { ids: vec![0; count], firsts: vec![0] },
        false => Distinct::by(count, paint_of),
    };
    let resolve = |paint: Option<Paint>| -> Result<[Corner; 3], String> {
        let Some((group, [a, b, c])) = paint else { return Ok(Default::default()) };
        Ok([corner(document, group, a, true)?, corner(document, group, b, true)?, corner(document, group, c, true)?])
    };
    let corners: Vec<[Corner; 3]> =
        paints.firsts.iter().map(|&first| resolve(paint_of(first as usize))).collect::<Result<_, _>>()?;

    // Where colours change within a triangle, all of the object's go on its vertices.
    let blends = corners.iter().any(|[a, b, c]| a.color != b.color || a.color != c.color);
    let look = |paint: usize| {
        let [first, ..] = corners[paint];
        let alpha = first.color.map_or(u8::MAX, |color| color[3]);
        (first.name, first.color.filter(|_| !blends), alpha, first.image)
    };
    let looks = Distinct::by(corners.len(), look);
    let material = |&first: &u32| {
        let (name, color, alpha, image) = look(first as usize);
        Material {
            name: name.to_owned(),
            color: color.map(|[red, green, blue, _]| Color::from_bytes([red, green, blue])),
            opacity: f32::from(alpha) / 255.0,
            texture: image.and_then(&mut texture),
            ..Material::default()
        }
    };
    let materials = looks.firsts.iter().map(material).collect();

    let faces = gather(&looks.ids, &paints.ids);
    let mut mesh = Mesh { positions: object.positions, triangles: object.triangles, faces, ..Mesh::default() };
    let is_textured = corners.iter().any(|[first, ..]| first.image.is_some());
    if blends || is_textured {
        let at = |index: usize| corners[paints.ids[index / 3] as usize][index % 3];
        let color = |index: usize| at(index).color.map_or([u8::MAX; 3], |[red, green, blue, _]| [red, green, blue]);
        let vertices = mesh.triangles.as_flattened_mut();
        let split =
            Distinct::by(vertices.len(), |index| (vertices[index], color(index), at(index).uv.map(f32::to_bits)));
        mesh.positions = gather(&mesh.positions, &gather(vertices, &split.firsts));
        vertices.copy_from_slice(&split.ids);
        let firsts = |wanted: bool| split.firsts.iter().filter(move |_| wanted).map(|&first| first as usize);
        mesh.colors = firsts(blends).map(color).collect();
        mesh.uvs = firsts(is_textured).map(|index| at(index).uv).collect();
    }
    mesh.drop_unused_vertices();
    Ok((mesh, materials))
}

/// Of several layers, the top one shows. A group of an extension that is not read gives no colour.
fn corner(document: &Document, id: u32, index: u32, may_layer: bool) -> Result<Corner<'_>, String> {
    let found = match document.groups.get(&id) {
        Some(Group::Colors(colors)) => {
            colors.get(index as usize).map(|(name, color)| Corner { name, color: Some(*color), ..Corner::default() })
        }
        Some(Group::Texture { image, uvs }) => {
            uvs.get(index as usize).map(|&uv| Corner { image: Some(*image), uv, ..Corner::default() })
        }
        Some(Group::Mixtures { group, indices, shares }) => shares.get(index as usize).and_then(|shares| {
            let Group::Colors(colors) = document.groups.get(group)? else { return None };
            let (total, mut mixed) = (shares.iter().sum::<f32>(), [0.5; 4]);
            for (&index, share) in indices.iter().zip(shares) {
                let (_, color) = colors.get(index as usize)?;
                mixed = std::array::from_fn(|channel| mixed[channel] + f32::from(color[channel]) * share / total);
            }
            Some(Corner { color: (total > 0.0).then_some(mixed.map(|channel| channel as u8)), ..Corner::default() })
        }),
        Some(Group::Layers { groups, indices }) => match (groups.last(), indices.get(index as usize)) {
            (Some(&top), Some(indices)) if may_layer => {
                Some(corner(document, top, indices.get(groups.len() - 1).copied().unwrap_or(0), false)?)
            }
            _ => None,
        },
        None => Some(Corner::default()),
    };
    found.ok_or_else(|| format!("the group of properties {id} has no usable entry {index}"))
}
