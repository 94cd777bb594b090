//! Which shells of a body are voids. Some programs list every shell after the first as one, even those that lie beside it.

use std::ops::Range;

use super::face::FaceMesh;
use crate::brep::Brep;
use crate::geom::triangulation::orientation;
use crate::geom::{Bounds, Vec3};
use crate::mesh::{BoxTree, Overlap, triangle_distance};

/// Points of a shell that are tried, at most.
const TRIES: usize = 32;

/// For each closed shell, whether it lies within an odd number of the others. The file's word stands where a shell is
/// everywhere so close to another that their meshes cannot tell.
pub(super) fn voids(brep: &Brep, meshes: &[FaceMesh], tolerance: f64) -> Vec<bool> {
    let (mut triangles, mut ranges) = (Vec::new(), Vec::new());
    for shell in &brep.shells {
        let start = triangles.len();
        for mesh in &meshes[shell.faces.clone()] {
            triangles.extend(mesh.triangles.iter().map(|corners| corners.map(|at| mesh.points[at as usize].position)));
        }
        ranges.push(start..triangles.len());
    }
    let tree = BoxTree::new(&triangles.iter().map(|&corners| Bounds::of(corners)).collect::<Vec<_>>());
    let margin = 2.0 * tolerance;
    let is_void = |own: &Range<usize>| {
        let is_inside = |&[a, b, c]: &[Vec3; 3]| {
            // No design lines up with these shares.
            let point = a * 0.2746 + b * 0.3219 + c * 0.4035;
            let (low, high) = (point.add_scalar(-margin), point.add_scalar(margin));
            let is_near_ray = |bounds: &Bounds| low <= bounds.max && bounds.min.xy() <= high.xy();
            let near = tree.select(|bounds| if is_near_ray(bounds) { Overlap::Part } else { Overlap::None });
            let mut others = near.into_iter().filter(|index| !own.contains(index)).map(|index| &triangles[index]);
            others.try_fold(false, |is_odd, corners| Some(is_odd ^ is_above(corners, point, margin)?))
        };
        triangles[own.clone()].iter().step_by(own.len() / TRIES + 1).find_map(is_inside)
    };
    brep.shells.iter().zip(&ranges).map(|(shell, own)| is_void(own).unwrap_or(shell.void)).collect()
}

/// Whether the ray from a point along +Z passes through a triangle. `None` where it meets a side, or starts within a
/// margin of it.
fn is_above(corners @ &[a, b, c]: &[Vec3; 3], point: Vec3, margin: f64) -> Option<bool> {
    let shares = Vec3::from([(b, c), (c, a), (a, b)].map(|(from, to)| orientation(from.xy(), to.xy(), point.xy())));
    if triangle_distance(point, corners).0 <= margin * margin {
        None
    } else if shares.min() < 0.0 && shares.max() > 0.0 {
        Some(false)
    } else {
        (!shares.iter().any(|&share| share == 0.0))
            .then(|| shares.dot(&Vec3::new(a.z, b.z, c.z)) / shares.sum() > point.z)
    }
}
