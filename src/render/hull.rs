//! The points that cameras are fitted to: a model's before it is meshed, or a scene's after.

use std::borrow::Cow;

use crate::geom::{Bounds, Transform, Vec3};
use crate::scene::{Camera, Instance, Model, Scene};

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
        let boxes = points.iter().map(|points| Bounds::of_mapped(points, |point| point)).collect();
        let mut hull = Self { points, instances, boxes, bounds: Bounds::EMPTY };
        hull.bounds = hull.mapped_bounds(|&placement| move |point| placement.point(point));
        hull
    }

    /// A box round an instance, in the world. It is loose where the instance is turned.
    pub fn instance_bounds(&self, instance: &Instance) -> Bounds {
        let own = &self.boxes[instance.part];
        if own.is_empty() { *own } else { Bounds::of(own.corners().map(|corner| instance.placement.point(corner))) }
    }

    /// The range of column, row and nearness that the points take after `moved`.
    pub fn extent(&self, camera: &Camera, moved: &Transform) -> Bounds {
        self.mapped_bounds(|placement| {
            let matrix = camera.projecting(&moved.after(placement));
            move |point: Vec3| {
                let projected = matrix * point.push(1.0);
                // What is level with the eye or behind it is only far out of the picture.
                projected.xyz() * projected.w.max(1e-6).recip()
            }
        })
    }

    /// The bounds after a map that keeps straight lines. An instance whose box adds nothing is passed over.
    fn mapped_bounds<F: Fn(Vec3) -> Vec3 + Sync>(&self, map_of: impl Fn(&Transform) -> F) -> Bounds {
        self.instances.iter().fold(Bounds::EMPTY, |bounds, instance| {
            let (map, own) = (map_of(&instance.placement), &self.boxes[instance.part]);
            if own.is_empty() || bounds.contains(&Bounds::of(own.corners().map(&map))) {
                return bounds;
            }
            bounds.union(&Bounds::of_mapped(&self.points[instance.part], map))
        })
    }
}
