//! A mesh as GPUs take it: one list of vertices and triangles for each material.

use super::rounding::Rounded;
use crate::mesh::{Buckets, Distinct, Mesh, float_key, gather, into_triangles, keep_used};
use crate::scene::MaterialId;

/// The triangles of one material.
pub struct Group {
    pub material: MaterialId,
    /// The vertices of the mesh that it uses. No two are the same in everything.
    pub vertices: Vec<u32>,
    /// Indices of `vertices`.
    pub triangles: Vec<[u32; 3]>,
}

impl Group {
    /// Groups a rounded mesh's triangles. Vertices are told apart by their UVs only where those are to be written.
    pub fn all(mesh: &Mesh, rounded: &Rounded, materials: &[MaterialId], with_uvs: bool) -> Vec<Self> {
        let joined = Distinct::by(rounded.positions.len(), |vertex| {
            let normal = mesh.normals.get(vertex).map_or(0, |normal| float_key(normal));
            let uv = mesh.uvs.get(vertex).filter(|_| with_uvs).map_or(0, |uv| float_key(uv) as u64);
            (float_key(&rounded.positions[vertex]), normal, uv, mesh.colors.get(vertex).copied())
        });
        let group = |material: MaterialId, triangles: &[[u32; 3]]| {
            let mut corners: Vec<u32> = gather(&joined.ids, triangles.as_flattened());
            let used = keep_used(&mut corners, joined.firsts.len());
            let vertices = used.map_or_else(|| joined.firsts.clone(), |used| gather(&joined.firsts, &used));
            Self { material, vertices, triangles: into_triangles(corners) }
        };
        let kinds = Distinct::by(materials.len(), |face| materials[face]);
        let mut groups = if let [first] = kinds.firsts[..] {
            vec![group(materials[first as usize], &rounded.triangles)]
        } else {
            let kind_of = rounded.faces.iter().map(|&face| kinds.ids[face as usize]);
            let sorted = Buckets::new(kinds.firsts.len(), kind_of.zip(rounded.triangles.iter().copied()));
            kinds
                .firsts
                .iter()
                .enumerate()
                .map(|(kind, &first)| group(materials[first as usize], &sorted[kind]))
                .collect()
        };
        groups.retain(|group| !group.triangles.is_empty());
        groups
    }
}
