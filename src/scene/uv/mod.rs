//! Texture coordinates other than each face's own. They are made in a part's own coordinates, so they move with it.

mod flatten;
mod pack;
mod unfold;

use std::f64::consts::{PI, TAU};

use clap::ValueEnum;
use serde::Deserialize;

use super::MeshedPart;
use crate::geom::{Bounds, Vec2, Vec3};
use crate::mesh::{Distinct, Mesh, gather};

/// How texture coordinates are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UvMode {
    /// Each face's parameters, from 0 to 1; for a mesh file, its own
    Face,
    /// One unit per millimetre
    Metric,
    /// Projected along the shortest side of the part's bounds
    Planar,
    /// Projected along the axis nearest to each triangle's normal
    Box,
    /// The angle about Z, and the height
    Cylindrical,
    /// Longitude and latitude
    Spherical,
    /// Faces laid flat, joined across smooth edges and packed into the unit square
    Unfold,
}

/// The texture coordinates of each corner of each triangle.
type Corners = Vec<[Vec2; 3]>;

impl MeshedPart {
    /// Replaces the texture coordinates, and splits vertices at seams. An exact part must still have its analytic
    /// normals. `crease` is in radians.
    pub(super) fn map_uvs(&mut self, mode: UvMode, crease: f64) {
        let (mesh, bounds) = (&self.mesh, Bounds::of(self.mesh.positions.iter().copied()));
        let size = (bounds.max - bounds.min).add_scalar(f64::MIN_POSITIVE);
        let each = |map: &dyn Fn([Vec3; 3]) -> [Vec2; 3]| -> Corners {
            (0..mesh.triangles.len())
                .map(|triangle| map(mesh.corners(triangle).map(|corner| corner - bounds.centre())))
                .collect()
        };
        let corners = match mode {
            UvMode::Face => return,
            UvMode::Metric if self.exact => flatten::faces(self),
            UvMode::Metric => unfold::charts(self, crease, false).0,
            UvMode::Unfold => pack::atlas(unfold::charts(self, crease, true)),
            UvMode::Planar => {
                let thinnest = [2, 1, 0].into_iter().min_by(|&a, &b| size[a].total_cmp(&size[b])).unwrap_or(2);
                let facing = if thinnest == 1 { -1.0 } else { 1.0 };
                each(&|corners| corners.map(|corner| seen_along(corner.component_div(&size), thinnest, facing)))
            }
            UvMode::Box => each(&|[a, b, c]| {
                let normal = (b - a).cross(&(c - a));
                [a, b, c].map(|corner| seen_along(corner / size.max(), normal.iamax(), normal[normal.iamax()].signum()))
            }),
            UvMode::Cylindrical => each(&|corners| wrapped(corners, |corner| corner.z / size.z)),
            UvMode::Spherical => {
                each(&|corners| wrapped(corners, |corner| libm::atan2(corner.z, corner.xy().norm()) / PI))
            }
        };
        let sources = set_corners(&mut self.mesh, &corners);
        self.parameters = gather(&self.parameters, &sources);
    }
}

/// Where a point is seen from one end of an axis, upright and unmirrored, with the origin at (½, ½).
fn seen_along(point: Vec3, axis: usize, end: f64) -> Vec2 {
    let (across, up) = [(end * point.y, point.z), (-end * point.x, point.z), (point.x, end * point.y)][axis];
    Vec2::new(across + 0.5, up + 0.5)
}

/// u is the angle about Z from +X, and v is ½ more than `height`.
fn wrapped(corners: [Vec3; 3], height: impl Fn(Vec3) -> f64) -> [Vec2; 3] {
    let turns = |point: Vec3| libm::atan2(point.y, point.x) / TAU;
    let middle = turns(corners.iter().sum()).rem_euclid(1.0);
    corners.map(|corner| {
        // A corner on the axis has no angle of its own. The others stay on their triangle's side of the seam.
        let on_axis = corner.xy().norm() <= 1e-9 * corner.z.abs();
        let u = if on_axis { middle } else { turns(corner) + (middle - turns(corner)).round() };
        Vec2::new(u, height(corner) + 0.5)
    })
}

/// Returns the old vertex that each new one is a copy of.
fn set_corners(mesh: &mut Mesh, corners: &Corners) -> Vec<u32> {
    let uvs: Vec<[f32; 2]> = corners.as_flattened().iter().map(|uv| uv.map(|x| x as f32 + 0.0).into()).collect();
    let vertices = mesh.triangles.as_flattened();
    let distinct = Distinct::by(uvs.len(), |corner| (vertices[corner], uvs[corner].map(f32::to_bits)));
    let sources = gather(vertices, &distinct.firsts);
    mesh.gather_vertices(&sources);
    mesh.uvs = gather(&uvs, &distinct.firsts);
    mesh.triangles.as_flattened_mut().copy_from_slice(&distinct.ids);
    sources
}

/// The least and greatest coordinates of some triangles.
fn extent(triangles: impl IntoIterator<Item = [Vec2; 3]>) -> [Vec2; 2] {
    let empty = [Vec2::repeat(f64::INFINITY), Vec2::repeat(f64::NEG_INFINITY)];
    triangles.into_iter().flatten().fold(empty, |[least, most], corner| [least.inf(&corner), most.sup(&corner)])
}
