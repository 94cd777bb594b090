//! A mesh as GPUs take it: one list of vertices and triangles for each material.

use std::borrow::Cow;

use super::rounding::Rounded;
use crate::mesh::{Buckets, Distinct, Mesh, float_key, gather, into_triangles, keep_used};
use crate::scene::MaterialId;

/// The triangles of one material.
pub struct Group<'a> {
    pub material: MaterialId,
    /// The vertices of the mesh that it uses. No two are the same in everything.
    pub vertices: Vec<u32>,
    /// Indices of `vertices`.
    pub triangles: Cow<'a, [[u32; 3]]>,
}

impl<'a> Group<'a> {
    /// Groups a rounded mesh's triangles. Vertices are told apart by their UVs only where those are to be written.
    pub fn all(mesh: &Mesh, rounded: &'a Rounded, materials: &[MaterialId], with_uvs: bool) -> Vec<Self> {
        let joined = Distinct::by(rounded.positions.len(), |vertex| {
            let ([x, y, z], [a, b, c]) =
                (rounded.positions[vertex], mesh.normals.get(vertex).copied().unwrap_or_default());
            let uv = mesh.uvs.get(vertex).filter(|_| with_uvs).map_or(0, |uv| float_key(uv));
            let color =
                mesh.colors.get(vertex).map_or(0, |&[red, green, blue]| u32::from_le_bytes([red, green, blue, 0]));
            (float_key(&[x, y]), float_key(&[z, a]), float_key(&[b, c]), uv, color)
        });
        let group = |material: MaterialId, triangles: Cow<'a, [[u32; 3]]>| {
            let (corners, count) = (triangles.as_flattened(), joined.firsts.len());
            let is_joined = count == joined.ids.len();
            let mut triangles = if is_joined { triangles } else { into_triangles(gather(&joined.ids, corners)).into() };
            let used = keep_used(&mut triangles, count);
            let vertices = used.map_or_else(|| joined.firsts.clone(), |used| gather(&joined.firsts, &used));
            Self { material, vertices, triangles }
        };
        let kinds = Distinct::by(materials.len(), |face| materials[face]);
        let mut groups = if let [first] = kinds.firsts[..] {
            vec![group(materials[first as usize], rounded.triangles[..].into())]
        } else {
            let kind_of = rounded.faces.iter().map(|&face| kinds.ids[face as usize]);
            let sorted = Buckets::new(kinds.firsts.len(), kind_of.zip(rounded.triangles.iter().copied()));
            kinds
                .firsts
                .iter()
                .enumerate()
                .map(|(kind, &first)| group(materials[first as usize], sorted[kind].to_vec().into()))
                .collect()
        };
        groups.retain(|group| !group.triangles.is_empty());
        groups
    }
}
