//! Exploded views of assemblies.

use super::{Model, own_bounds, placed_bounds};

impl Model {
    /// Moves each instance away from the middle of the model, by `factor` times the distance of its own middle.
    pub fn explode(&mut self, factor: f64) {
        let hulls = self.hulls();
        let boxes = own_bounds(&hulls);
        let middle = placed_bounds(&hulls, &boxes, &self.instances).centre();
        for instance in self.instances.iter_mut().filter(|instance| !boxes[instance.part].is_empty()) {
            instance.placement.translation +=
                (instance.placement.point(boxes[instance.part].centre()) - middle) * factor;
        }
    }
}
