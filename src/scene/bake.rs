//! Normal maps from the exact surfaces, so that a coarse mesh shades as the real part does.
//!
//! Each texel finds its point on the mesh, drops it onto the face's surface, and stores the normal there in the frame
//! that a renderer will build at that point: MikkTSpace's, interpolated and not made unit again.

use std::sync::Arc;

use image::RgbaImage;
use nalgebra::Matrix3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Material, MeshedPart, Scene, Texture};
use crate::geom::{Surface, Vec2, Vec3};
use crate::mesh::scan_triangle;

/// The most texels of all of a scene's maps.
const MAX_TEXELS: u64 = 1 << 29;
/// Charts grow by so many texels, so that filtering at their rims meets no background.
const BLEED: usize = 4;
const NO_TRIANGLE: u32 = u32::MAX;
/// The mesh's own normal.
const UNBENT: [u8; 4] = [128, 128, 255, 255];

/// Why there are no maps.
#[derive(Debug, thiserror::Error)]
pub enum BakeError {
    #[error("--bake-normals needs exact surfaces: a STEP file or a shape")]
    NothingExact,
    #[error("the maps of {0} curved parts would have over {MAX_TEXELS} texels in all; use a smaller size")]
    TooLarge(u64),
}

impl Scene {
    /// Gives each curved part a normal map of `size` by `size`. The meshes need normals and unfolded UVs.
    pub fn bake_normals(&mut self, size: u32) -> Result<(), BakeError> {
        self.tolerance.ok_or(BakeError::NothingExact)?;
        let is_curved = |part: &MeshedPart| {
            let mut faces = part.brep.iter().flat_map(|brep| &brep.faces);
            !part.mesh.triangles.is_empty() && faces.any(|face| !matches!(face.surface, Surface::Plane(_)))
        };
        let count = self.parts.iter().filter(|part| is_curved(part)).count() as u64;
        if count.saturating_mul(u64::from(size).pow(2)) > MAX_TEXELS {
            return Err(BakeError::TooLarge(count));
        }
        let bake = |part| is_curved(part).then(|| Arc::new(Texture::new(normal_map(part, size as usize))));
        let maps: Vec<Option<Arc<Texture>>> = self.parts.par_iter().map(bake).collect();

        let mut mapped = FxHashMap::default();
        for instance in self.instances.iter_mut().filter(|instance| maps[instance.part].is_some()) {
            let with_map = |&old: &u32| {
                *mapped.entry((instance.part, old)).or_insert_with(|| {
                    self.materials.push(Material {
                        normal_map: maps[instance.part].clone(),
                        ..self.materials[old as usize].clone()
                    });
                    self.materials.len() as u32 - 1
                })
            };
            instance.materials = instance.materials.iter().map(with_map).collect();
        }
        Ok(())
    }
}

fn normal_map(part: &MeshedPart, size: usize) -> RgbaImage {
    let mesh = &part.mesh;
    // An image's first row is its top, where v is 1.
    let in_texels = |&[u, v]: &[f32; 2]| Vec2::new(u.into(), 1.0 - f64::from(v)) * size as f64;
    let places: Vec<Vec2> = mesh.uvs.iter().map(in_texels).collect();
    let (owners, tangents) = rayon::join(|| owners(&mesh.triangles, &places, size), || mesh.tangents());

    let texel = |index: usize, triangle: usize| {
        let surface = &part.brep.as_ref()?.faces.get(*mesh.faces.get(triangle)? as usize)?.surface;
        let vertices = mesh.triangles[triangle].map(|vertex| vertex as usize);
        let centre = Vec2::new((index % size) as f64 + 0.5, (index / size) as f64 + 0.5);
        let weights = weights(vertices.map(|vertex| places[vertex]), centre);
        let blend = |corners: [Vec3; 3]| Matrix3::from_columns(&corners) * weights;
        let normal = blend(vertices.map(|vertex| mesh.normals[vertex].map(f64::from).into()));
        let tangents: &[[f32; 4]; 3] = tangents.get(3 * triangle..)?.first_chunk()?;
        let tangent = blend(tangents.map(|[x, y, z, _]| Vec3::new(x.into(), y.into(), z.into())));
        let frame = Matrix3::from_columns(&[tangent, normal.cross(&tangent) * f64::from(tangents[0][3]), normal]);

        let start = blend(vertices.map(|vertex| part.parameters[vertex].push(0.0))).xy();
        let exact = surface.normal(surface.project_near(blend(mesh.corners(triangle)), start).0);
        let local = (frame.try_inverse()? * exact * exact.dot(&normal).signum()).try_normalize(0.0)?;
        let [red, green, blue] = local.map(|x| ((x + 1.0) * 127.5 + 0.5 + 1e-3) as u8).into();
        Some([red, green, blue, u8::MAX])
    };
    let texel = |(index, &owner): (usize, &u32)| texel(index, owner as usize).unwrap_or(UNBENT);
    let texels: Vec<[u8; 4]> = owners.par_iter().enumerate().with_min_len(size).map(texel).collect();
    RgbaImage::from_raw(size as u32, size as u32, texels.into_flattened()).expect("there is a texel for each owner")
}

/// For each texel, the triangle that it lies in or near.
fn owners(triangles: &[[u32; 3]], places: &[Vec2], size: usize) -> Vec<u32> {
    let mut owners = vec![NO_TRIANGLE; size * size];
    for (number, triangle) in (0..).zip(triangles) {
        let corners = triangle.map(|vertex| places[vertex as usize].push(0.0));
        scan_triangle(corners, [size; 2], |texel, _| owners[texel] = number);
        // A chart thinner than a texel may cover no centre.
        let middle = (corners.iter().sum::<Vec3>() / 3.0).map(|x| (x as usize).min(size - 1));
        let owner = &mut owners[middle.y * size + middle.x];
        *owner = if *owner == NO_TRIANGLE { number } else { *owner };
    }
    for _ in 0..BLEED {
        let grown = |texel: usize| {
            let (x, y) = (texel % size, texel / size);
            let near = [(x, y), (x.saturating_sub(1), y), (x + 1, y), (x, y.saturating_sub(1)), (x, y + 1)];
            let mut owners = near.into_iter().map(|(x, y)| owners[y.min(size - 1) * size + x.min(size - 1)]);
            owners.find(|&owner| owner != NO_TRIANGLE).unwrap_or(NO_TRIANGLE)
        };
        owners = (0..owners.len()).into_par_iter().with_min_len(size).map(grown).collect();
    }
    owners
}

/// The weights of a triangle's corners at a point or, for one outside it, at the nearest point of its sides.
fn weights(corners: [Vec2; 3], point: Vec2) -> Vec3 {
    let areas = Vec3::from_fn(|at, _| (corners[(at + 1) % 3] - point).perp(&(corners[(at + 2) % 3] - point)));
    let weights = areas / areas.sum();
    if weights.iter().all(|weight| (0.0..=1.0).contains(weight)) {
        return weights;
    }
    let on_side = |from: usize| {
        let (to, mut weights) = ((from + 1) % 3, Vec3::zeros());
        let along = crate::geom::fraction_along(point.push(0.0), corners[from].push(0.0), corners[to].push(0.0));
        (weights[from], weights[to]) = (1.0 - along, along);
        ((corners[from].lerp(&corners[to], along) - point).norm_squared(), weights)
    };
    [1, 2].map(on_side).into_iter().fold(on_side(0), |best, next| if next.0 < best.0 { next } else { best }).1
}
