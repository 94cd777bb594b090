//! Counts and measures of a whole scene. Each part is measured once, however often it is placed.

use std::ops::Deref;

use nalgebra::Matrix3;
use rayon::prelude::*;
use serde::Serialize;

use super::shells::Borders;
use super::{Instance, Scene};
use crate::geom::{Bounds, Vec3};
use crate::mesh::Moments;

/// What `info` reports. Counts are over all instances.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    pub instances: usize,
    pub faces: usize,
    pub triangles: usize,
    pub bounds: [[f64; 3]; 2],
    pub area: f64,
    /// `None` where the mesh is not closed.
    pub volume: Option<f64>,
    pub closed: bool,
    /// The edges that are not walked equally often each way, after joining equal positions.
    pub open_edges: usize,
    pub tolerance: Option<f64>,
    pub deviation: Option<f64>,
}

impl Scene {
    /// The number of triangles, over all instances.
    pub fn triangle_count(&self) -> usize {
        self.instances.iter().map(|instance| self.parts[instance.part].mesh.triangles.len()).sum()
    }

    /// The number of faces, over all instances.
    pub fn face_count(&self) -> usize {
        self.instances.iter().map(|instance| instance.materials.len()).sum()
    }

    /// The least box round the placed meshes.
    pub fn bounds(&self) -> Bounds {
        let positions: Vec<&[Vec3]> = self.parts.iter().map(|part| part.mesh.positions.as_slice()).collect();
        placed_bounds(&positions, &own_bounds(&positions), &self.instances)
    }

    /// The tolerance asked for or, where nothing is exact, the default one for a model of this size.
    pub fn accuracy(&self) -> f64 {
        self.tolerance.unwrap_or_else(|| self.bounds().diagonal() * super::RELATIVE_TOLERANCE)
    }

    pub fn summary(&self) -> Summary {
        let (open, moments): (Vec<_>, Vec<_>) =
            self.parts.par_iter().map(|part| rayon::join(|| part.mesh.open_edges(), || part.mesh.moments())).unzip();
        let bounds = self.bounds();
        let open_edges = Borders::new(self, &open).unpaired().len();
        let volume = |instance: &Instance| {
            let (moments, placement) = (&moments[instance.part], &instance.placement);
            let own = moments.volume * placement.linear.determinant().abs();
            if open[instance.part].is_empty() {
                return own;
            }
            // Open parts that close one another must all be measured from one point.
            let offset = placement.point(moments.apex) - bounds.centre();
            own + (placement.normal_matrix() * moments.vector_area).dot(&offset) / 3.0
        };
        Summary {
            instances: self.instances.len(),
            faces: self.face_count(),
            triangles: self.triangle_count(),
            bounds: [bounds.min, bounds.max].map(|corner| corner.add_scalar(0.0).into()),
            area: self.instances.iter().map(|instance| self.area_of(instance, &moments[instance.part])).sum(),
            volume: (open_edges == 0).then(|| self.instances.iter().map(volume).sum()),
            closed: open_edges == 0,
            open_edges,
            tolerance: self.tolerance,
            deviation: self.deviation,
        }
    }

    fn area_of(&self, instance: &Instance, moments: &Moments) -> f64 {
        let linear = &instance.placement.linear;
        let metric = linear.transpose() * linear;
        let scale = metric.trace() / 3.0;
        let scales_evenly = (metric - Matrix3::identity() * scale).norm() <= 1e-12 * scale;
        if scales_evenly {
            moments.area * scale
        } else {
            self.parts[instance.part].mesh.mapped_area(&instance.placement.normal_matrix())
        }
    }
}

/// The least box round each part's points.
pub(crate) fn own_bounds(points: &[impl Deref<Target = [Vec3]> + Sync]) -> Vec<Bounds> {
    points.par_iter().map(|points| Bounds::of_mapped(points, |point| point)).collect()
}

/// The least box round each part's points at each of its places. `boxes` are their [`own_bounds`].
pub(crate) fn placed_bounds(
    points: &[impl Deref<Target = [Vec3]>],
    boxes: &[Bounds],
    instances: &[Instance],
) -> Bounds {
    // The copies of a row are turned alike, so each part keeps its box as it was last turned.
    let mut turned: Vec<(Matrix3<f64>, Bounds)> = boxes.iter().map(|&own| (Matrix3::identity(), own)).collect();
    let grow = |bounds: Bounds, Instance { part, placement, .. }: &Instance| {
        let (own, (linear, last)) = (&boxes[*part], &mut turned[*part]);
        if own.is_empty() {
            return bounds;
        }
        if *linear != placement.linear {
            let loose = Bounds::of(own.corners().map(|corner| placement.point(corner)));
            let keeps_axes = placement.linear.iter().filter(|&&entry| entry != 0.0).count() == 3;
            if keeps_axes || bounds.contains(&loose) {
                return bounds.union(&loose);
            }
            (*linear, *last) = (placement.linear, Bounds::of_mapped(&points[*part], |point| placement.linear * point));
        }
        bounds.union(&Bounds { min: last.min + placement.translation, max: last.max + placement.translation })
    };
    instances.iter().fold(Bounds::EMPTY, grow)
}
