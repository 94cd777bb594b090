//! The picture of a scene's texture coordinates, as a flat scene of its own.

use std::sync::Arc;

use crate::geom::{Bounds, Transform, Vec3};
use crate::mesh::Mesh;
use crate::scene::{Color, Instance, Material, MeshedPart, Scene};

/// Each part's triangles at (u, v, 0) over its unit square, with the parts in rows. Seen from the top.
pub fn flatten(scene: &Scene) -> Scene {
    let material = |bytes| Material { color: Some(Color::from_bytes(bytes)), ..Material::default() };
    let materials = vec![material([0xa8, 0xc8, 0xf0]), material([0xf2, 0xf2, 0xf2])];
    let parts: Vec<MeshedPart> = scene.parts.iter().filter(|part| !part.mesh.uvs.is_empty()).map(flat_part).collect();
    let bounds = Bounds::of(parts.iter().flat_map(|part| part.mesh.positions.iter().copied()));
    let (pitch, columns) = ((bounds.max - bounds.min) * 1.08, (parts.len() as f64 * 1.3).sqrt().round() as usize);
    let instance = |part: usize| {
        let place = Vec3::new((part % columns) as f64 * pitch.x, (part / columns) as f64 * -pitch.y, 0.0);
        Instance { part, placement: Transform::translating(place), node: 0, materials: Arc::new([0, 1]) }
    };
    Scene { instances: (0..parts.len()).map(instance).collect(), parts, materials, ..Scene::default() }
}

fn flat_part(part: &MeshedPart) -> MeshedPart {
    const SQUARE: [[f32; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
    let (first, count) = (part.mesh.uvs.len() as u32, part.mesh.triangles.len());
    let uvs = [&part.mesh.uvs[..], &SQUARE].concat();
    let height = |vertex: u32| if vertex < first { 0.0 } else { -0.01 };
    let positions = (0..).zip(&uvs).map(|(vertex, &[u, v])| Vec3::new(u.into(), v.into(), height(vertex))).collect();
    let triangles =
        [&part.mesh.triangles[..], &[[0, 1, 2], [0, 2, 3]].map(|corners| corners.map(|corner| first + corner))]
            .concat();
    let faces = [vec![0; count], vec![1; 2]].concat();
    let mesh = Mesh { positions, normals: vec![[0.0, 0.0, 1.0]; uvs.len()], uvs, triangles, faces, ..Mesh::default() };
    let mut edges = mesh.edges(&crate::mesh::Fans::new(&mesh, false), std::f64::consts::PI, true);
    // The square's diagonal is no part of the layout.
    edges.retain(|edge| edge.triangles()[0] < count || edge.sides[0] == edge.sides[1]);
    MeshedPart { mesh, edges, ..MeshedPart::default() }
}
