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
        let Distinct { ids, firsts } = Distinct::by(rounded.positions.len(), |vertex| {
            let ([x, y, z], [a, b, c]) =
                (rounded.positions[vertex], mesh.normals.get(vertex).copied().unwrap_or_default());
            let uv = mesh.uvs.get(vertex).filter(|_| with_uvs).map_or(0, |uv| float_key(uv));
            let color =
                mesh.colors.get(vertex).map_or(0, |&[red, green, blue]| u32::from_le_bytes([red, green, blue, 0]));
            (float_key(&[x, y]), float_key(&[z, a]), float_key(&[b, c]), uv, color)
        });
        let renumbered = |triangles: Cow<'a, [[u32; 3]]>| match firsts.len() == ids.len() {
            true => triangles,
            false => into_triangles(gather(&ids, triangles.as_flattened())).into(),
        };
        let kinds = Distinct::by(materials.len(), |face| materials[face]);
        if kinds.firsts.len() == 1 && rounded.triangles.len() == mesh.triangles.len() && !mesh.triangles.is_empty() {
            let triangles = renumbered(rounded.triangles[..].into());
            return vec![Self { material: materials[0], vertices: firsts, triangles }];
        }
        let kind_of = rounded.faces.iter().map(|&face| kinds.ids[face as usize]);
        let sorted = Buckets::new(kinds.firsts.len(), kind_of.zip(rounded.triangles.iter().copied()));
        let group = |(kind, &first): (usize, &u32)| {
            let mut triangles = renumbered(sorted[kind].to_vec().into());
            let vertices =
                keep_used(&mut triangles, firsts.len()).map_or_else(|| firsts.clone(), |used| gather(&firsts, &used));
            Self { material: materials[first as usize], vertices, triangles }
        };
        let mut groups: Vec<Self> = kinds.firsts.iter().enumerate().map(group).collect();
        groups.retain(|group| !group.triangles.is_empty());
        groups
    }
}
