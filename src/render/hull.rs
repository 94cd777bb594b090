//! The points that cameras are fitted to: a model's before it is meshed, or a scene's after.

use std::borrow::Cow;

use rayon::prelude::*;

use super::CROWD;
use crate::geom::{Bounds, Transform, Vec3};
use crate::scene::{Camera, Instance, Model, Scene, own_bounds, placed_bounds};

pub struct Hull<'a> {
    points: Vec<Cow<'a, [Vec3]>>,
    instances: &'a [Instance],
    /// Each part's box, in its own coordinates.
    boxes: Vec<Bounds>,
    pub bounds: Bounds,
}

impl<'a> Hull<'a> {
    pub fn of_model(model: &'a Model) -> Self {
        Self::new(model.hulls(), &model.instances)
    }

    pub fn of_scene(scene: &'a Scene) -> Self {
        Self::new(scene.parts.iter().map(|part| part.mesh.positions.as_slice().into()).collect(), &scene.instances)
    }

    fn new(points: Vec<Cow<'a, [Vec3]>>, instances: &'a [Instance]) -> Self {
        let boxes = own_bounds(&points);
        Self { bounds: placed_bounds(&points, &boxes, instances), points, instances, boxes }
    }

    /// A box round an instance, in the world. It is loose where the instance is turned.
    pub fn instance_bounds(&self, instance: &Instance) -> Bounds {
        let own = &self.boxes[instance.part];
        if own.is_empty() { *own } else { Bounds::of(own.corners().map(|corner| instance.placement.point(corner))) }
    }

    /// The range of column, row and nearness that the points take after `moved`.
    pub fn extent(&self, camera: &Camera, moved: &Transform) -> Bounds {
        let map_of = |instance: &Instance| {
            let matrix = camera.projecting(&moved.after(&instance.placement));
            move |point: Vec3| {
                let projected = matrix * point.push(1.0);
                // What is level with the eye or behind it is only far out of the picture.
                projected.xyz() * projected.w.max(1e-6).recip()
            }
        };
        // The map keeps straight lines, so an instance whose box adds nothing is passed over.
        let grow = |bounds: Bounds, instance: &Instance| {
            let (map, own) = (map_of(instance), &self.boxes[instance.part]);
            if own.is_empty() || bounds.contains(&Bounds::of(own.corners().map(&map))) {
                return bounds;
            }
            bounds.union(&Bounds::of_mapped(&self.points[instance.part], map))
        };
        if self.instances.len() < CROWD {
            return self.instances.iter().fold(Bounds::EMPTY, grow);
        }
        // In a row each would add a little. After a sample from all over, few do.
        let sample = self.instances.iter().step_by(61).fold(Bounds::EMPTY, grow);
        let shares = self.instances.par_chunks(CROWD).map(|share| share.iter().fold(sample, grow));
        shares.reduce(|| sample, |one, other| one.union(&other))
    }
}
