//! Exploded views of assemblies.

use super::Model;
use crate::geom::Bounds;

impl Model {
    /// Moves each instance away from the middle of the model, by `factor` times the distance of its own middle.
    pub fn explode(&mut self, factor: f64) {
        let hulls = self.hulls();
        let middle = super::summary::placed_bounds(&hulls, &self.instances).centre();
        let boxes: Vec<Bounds> = hulls.iter().map(|points| Bounds::of(points.iter().copied())).collect();
        for instance in self.instances.iter_mut().filter(|instance| !boxes[instance.part].is_empty()) {
            instance.placement.translation +=
                (instance.placement.point(boxes[instance.part].centre()) - middle) * factor;
        }
    }
}
