//! How two models differ in shape.

use serde::Serialize;

use super::distance::{Precision, farthest_point, farthest_vertex};
use crate::geom::Vec3;
use crate::mesh::{TriangleTree, wound};
use crate::scene::{Scene, Summary};
use crate::tessellate::MAX_TRIANGLES;

/// A scene's triangles in the world's coordinates, with its measures.
pub struct Surface {
    pub tree: TriangleTree,
    pub summary: Summary,
    /// How far it may be from the shape that it stands for.
    pub accuracy: f64,
}

/// A scene that is too large to compare.
#[derive(Debug, thiserror::Error)]
#[error(
    "the placed parts have {0} triangles in all, which is over the limit of {MAX_TRIANGLES}; use a larger tolerance"
)]
pub struct ModelError(usize);

impl Surface {
    pub fn new(scene: &Scene) -> Result<Self, ModelError> {
        let count = scene.triangle_count();
        if count > MAX_TRIANGLES {
            return Err(ModelError(count));
        }
        let build = || {
            let (mut positions, mut triangles) = (Vec::<Vec3>::new(), Vec::with_capacity(count));
            for instance in &scene.instances {
                let (mesh, base) = (&scene.parts[instance.part].mesh, positions.len() as u32);
                positions.extend(mesh.positions.iter().map(|&position| instance.placement.point(position)));
                let mirrors = instance.placement.mirrors();
                triangles
                    .extend(mesh.triangles.iter().map(|triangle| wound(triangle.map(|vertex| base + vertex), mirrors)));
            }
            TriangleTree::new(positions, &triangles)
        };
        let (tree, summary) = rayon::join(build, || scene.summary());
        Ok(Self { tree, summary, accuracy: scene.accuracy() })
    }
}

/// The differences from a model A to a model B. Lengths are millimetres.
#[derive(Clone, Debug, Serialize)]
pub struct ModelDiff {
    pub equal: bool,
    /// The distance from `location` to the other mesh.
    pub distance: f64,
    /// No point of either mesh is farther than this from the other.
    pub distance_at_most: f64,
    pub max_distance: f64,
    pub location: [f64; 3],
    /// The model that `location` lies on: "A" or "B".
    pub location_on: &'static str,
    /// `None` unless both are closed.
    pub volume_change: Option<f64>,
    pub area_change: f64,
}

impl ModelDiff {
    /// Without `max_distance`, models are equal where their accuracies explain the distance.
    pub fn new(a: &Surface, b: &Surface, max_distance: Option<f64>) -> Self {
        let limit = max_distance.unwrap_or(a.accuracy + b.accuracy);
        let bounds = a.tree.bounds().union(&b.tree.bounds());
        let noise = bounds.min.amax().max(bounds.max.amax()) * 1e-13;
        // A tenth of the limit; but a generous limit should not blur the figure, nor a strict one stall the search.
        let slack = (limit / 10.0).clamp(bounds.diagonal() * 1e-6, bounds.diagonal() * 1e-4).max(100.0 * noise);
        // Dense meshes are well sampled by their own vertices and centres, and the proof is what would cost.
        let density = ((a.summary.triangles + b.summary.triangles) as f64 / 200_000.0).clamp(1.0, 10.0);
        let slack = slack * density;
        let precision = Precision { limit, slack, noise };

        let (of_a, of_b) = rayon::join(
            || farthest_vertex(&a.tree, &b.tree, precision),
            || farthest_vertex(&b.tree, &a.tree, precision),
        );
        let after_a = farthest_point(&a.tree, &b.tree, precision, of_a.max(of_b));
        let farthest = farthest_point(&b.tree, &a.tree, precision, after_a);
        let on_b =
            farthest.distance > after_a.distance || (of_b.distance > of_a.distance && farthest.point == of_b.point);
        Self {
            equal: farthest.distance <= limit,
            distance: farthest.distance,
            distance_at_most: precision.ceiling(farthest.distance),
            max_distance: limit,
            location: farthest.point.add_scalar(0.0).into(),
            location_on: if on_b { "B" } else { "A" },
            volume_change: b.summary.volume.zip(a.summary.volume).map(|(b, a)| b - a),
            area_change: b.summary.area - a.summary.area,
        }
    }
}
