//! Tangents for normal maps, by MikkTSpace, which is what the programs that bake such maps assume.

use bevy_mikktspace::{Geometry, Ops, TangentSpace, generate_tangents};

use super::Mesh;
use crate::geom::Vec3;

impl Mesh {
    /// For each corner of each triangle, the direction of u, and the sign that makes normal × tangent that of v.
    pub fn tangents(&self) -> Vec<[f32; 4]> {
        if self.uvs.is_empty() || self.normals.is_empty() {
            return Vec::new();
        }
        let mut corners =
            Corners { mesh: self, origin: self.positions[0], tangents: vec![[0.0; 4]; 3 * self.triangles.len()] };
        // Without tangents a surface keeps its own normals.
        generate_tangents::<_, Libm>(&mut corners).map_or(Vec::new(), |()| corners.tangents)
    }
}

struct Corners<'a> {
    mesh: &'a Mesh,
    /// Taken from positions, so that 32 bits serve far from the world's origin.
    origin: Vec3,
    tangents: Vec<[f32; 4]>,
}

struct Libm;

impl Ops for Libm {
    fn sqrt(x: f32) -> f32 {
        x.sqrt()
    }

    fn acos(x: f32) -> f32 {
        libm::acosf(x)
    }
}

impl Geometry<Libm> for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.mesh.triangles.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, triangle: usize, corner: usize) -> [f32; 3] {
        (self.mesh.positions[self.mesh.triangles[triangle][corner] as usize] - self.origin).map(|x| x as f32).into()
    }

    fn normal(&self, triangle: usize, corner: usize) -> [f32; 3] {
        self.mesh.normals[self.mesh.triangles[triangle][corner] as usize]
    }

    fn tex_coord(&self, triangle: usize, corner: usize) -> [f32; 2] {
        self.mesh.uvs[self.mesh.triangles[triangle][corner] as usize]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, triangle: usize, corner: usize) {
        self.tangents[3 * triangle + corner] = space.unwrap_or_default().tangent_encoded();
    }
}
