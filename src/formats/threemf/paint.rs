//! From the properties of a 3MF object's triangles to materials, vertex colours and texture coordinates.

use std::sync::Arc;

use smallvec::SmallVec;

use super::layers::{Layer, blend};
use super::parse::{Document, Group, Object, Paint};
use crate::mesh::{Distinct, Mesh, float_key, gather};
use crate::scene::{Color, Material, Texture};

/// Real files have two or three.
const MAX_LAYERS: usize = 16;

/// What a property makes of one corner.
#[derive(Clone, Copy, Default)]
struct Corner<'a> {
    /// That of its material, if it is one.
    name: Option<&'a str>,
    color: Option<[u8; 4]>,
    image: Option<u32>,
    uv: [f32; 2],
}

/// What all its properties make of a triangle.
#[derive(Default)]
struct Painted<'a> {
    corners: [Corner<'a>; 3],
    /// The layers of its texture, or none at all.
    layers: SmallVec<[Layer; 1]>,
}

/// An object's mesh, and the material of each of its faces. `texture` makes one of some layers.
pub fn painted_mesh(
    object: Object,
    document: &Document,
    mut texture: impl FnMut(&[Layer]) -> Option<Arc<Texture>>,
) -> Result<(Mesh, Vec<Material>), String> {
    let paint_of = |triangle: usize| object.paints.get(triangle).copied().flatten().or(object.paint);
    let count = object.triangles.len();
    let paints = match object.paints.is_empty() {
        true => Distinct { ids: vec![0; count], firsts: vec![0] },
        false => Distinct::by(count, paint_of),
    };
    let resolve =
        |&first: &u32| paint_of(first as usize).map_or(Ok(Painted::default()), |paint| painted(document, paint));
    let painted: Vec<Painted> = paints.firsts.iter().map(resolve).collect::<Result<_, _>>()?;

    // Where colours change within a triangle, all of the object's go on its vertices.
    let blends = painted.iter().any(|Painted { corners: [a, b, c], .. }| a.color != b.color || a.color != c.color);
    let look = |paint: usize| {
        let Painted { corners: [first, ..], layers } = &painted[paint];
        let alpha = first.color.map_or(u8::MAX, |color| color[3]);
        (first.name, first.color.filter(|_| !blends), alpha, &layers[..])
    };
    let looks = Distinct::by(painted.len(), look);
    let material = |&first: &u32| {
        let (name, color, alpha, layers) = look(first as usize);
        Material {
            name: name.unwrap_or_default().to_owned(),
            color: color.map(|[red, green, blue, _]| Color::from_bytes([red, green, blue])),
            opacity: f32::from(alpha) / 255.0,
            texture: texture(layers),
            ..Material::default()
        }
    };
    let materials = looks.firsts.iter().map(material).collect();

    let faces = gather(&looks.ids, &paints.ids);
    let mut mesh = Mesh { positions: object.positions, triangles: object.triangles, faces, ..Mesh::default() };
    let is_textured = painted.iter().any(|painted| !painted.layers.is_empty());
    if blends || is_textured {
        let at = |index: usize| painted[paints.ids[index / 3] as usize].corners[index % 3];
        let color = |index: usize| at(index).color.map_or([u8::MAX; 3], |[red, green, blue, _]| [red, green, blue]);
        let [firsts, _] = mesh.split_vertices(|index| (color(index), float_key(&at(index).uv)));
        let firsts = |wanted: bool| firsts.iter().filter(move |_| wanted).map(|&first| first as usize);
        mesh.colors = firsts(blends).map(color).collect();
        mesh.uvs = firsts(is_textured).map(|index| at(index).uv).collect();
    }
    mesh.drop_unused_vertices();
    Ok((mesh, materials))
}

fn painted(document: &Document, paint: Paint) -> Result<Painted<'_>, String> {
    let mut layers = layers(document, paint)?;
    // Colour is laid on a material, and never multiplies it.
    if let [([Corner { name: Some(_), .. }, ..], _), (_, true), ..] = layers[..] {
        layers.remove(0);
    }
    let Some(&(lowest, _)) = layers.first() else { return Ok(Painted::default()) };
    let Some(&(top, _)) = layers.iter().rfind(|([first, ..], _)| first.image.is_some()) else {
        let corners = std::array::from_fn(|at| {
            let [red, green, blue] =
                blend(layers.iter().filter_map(|(own, multiplies)| Some((own[at].color?, *multiplies))));
            // Only a bare material can be seen through.
            let alpha =
                lowest[at].color.filter(|_| layers.len() == 1 && lowest[at].name.is_some()).map(|color| color[3]);
            Corner { color: Some([red, green, blue, alpha.unwrap_or(u8::MAX)]), ..lowest[at] }
        });
        return Ok(Painted { corners, ..Painted::default() });
    };
    // One texture can stand for several only where they lie alike.
    let uvs = |corners: &[Corner; 3]| corners.map(|corner| corner.uv);
    layers.retain(|(own, _)| own[0].image.is_none() || uvs(own) == uvs(&top));
    let layer = |([first, ..], multiplies): ([Corner; 3], bool)| Layer {
        image: first.image,
        color: first.color.unwrap_or_default(),
        multiplies,
    };
    Ok(Painted { corners: top, layers: layers.into_iter().map(layer).collect() })
}

/// A triangle's corners in each layer that has a look, from the bottom up, each with whether it multiplies.
type Layers<'a> = SmallVec<[([Corner<'a>; 3], bool); 2]>;

fn layers(document: &Document, (id, indices): Paint) -> Result<Layers<'_>, String> {
    let corners = |id, [a, b, c]: [u32; 3]| {
        Ok::<_, String>([corner(document, id, a)?, corner(document, id, b)?, corner(document, id, c)?])
    };
    let mut layers = Layers::new();
    if let Some(Group::Layers { groups, multiplies, indices: rows }) = document.groups.get(&id) {
        if groups.len() > MAX_LAYERS {
            return Err(format!("the group of properties {id} has more than {MAX_LAYERS} layers"));
        }
        let [a, b, c] = indices.map(|index| rows.get(index as usize).ok_or_else(|| no_entry(id, index)));
        let rows = [a?, b?, c?];
        for (layer, &group) in groups.iter().enumerate() {
            let own = corners(group, rows.map(|row| row.get(layer).copied().unwrap_or(0)))?;
            layers.push((own, layer > 0 && multiplies.get(layer - 1) == Some(&true)));
        }
    } else {
        layers.push((corners(id, indices)?, false));
    }
    layers.retain(|([first, ..], _)| first.color.is_some() || first.image.is_some());
    Ok(layers)
}

/// A group of an extension that is not read gives no colour.
fn corner(document: &Document, id: u32, index: u32) -> Result<Corner<'_>, String> {
    let plain = |name, color| Corner { name, color, ..Corner::default() };
    let found = match document.groups.get(&id) {
        Some(Group::Materials(all)) => all.get(index as usize).map(|(name, color)| plain(Some(name), Some(*color))),
        Some(Group::Colors(colors)) => colors.get(index as usize).map(|&color| plain(None, Some(color))),
        Some(Group::Texture { image, uvs }) => {
            uvs.get(index as usize).map(|&uv| Corner { image: Some(*image), uv, ..Corner::default() })
        }
        Some(Group::Mixtures { group, indices, shares }) => shares.get(index as usize).and_then(|shares| {
            let Group::Materials(materials) = document.groups.get(group)? else { return None };
            let (total, mut mixed) = (shares.iter().sum::<f32>(), [0.5; 4]);
            for (&index, share) in indices.iter().zip(shares) {
                let (_, color) = materials.get(index as usize)?;
                mixed = std::array::from_fn(|channel| mixed[channel] + f32::from(color[channel]) * share / total);
            }
            Some(plain(Some(""), (total > 0.0).then_some(mixed.map(|channel| channel as u8))))
        }),
        Some(Group::Layers { .. }) => None,
        None => Some(Corner::default()),
    };
    found.ok_or_else(|| no_entry(id, index))
}

fn no_entry(id: u32, index: u32) -> String {
    format!("the group of properties {id} has no usable entry {index}")
}
