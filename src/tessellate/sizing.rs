//! How large a curved face's triangles may be, apart from the tolerance.

use super::chart::Ring;
use super::edges::limits_beside;
use super::{MAX_TRIANGLES, Settings};
use crate::geom::{Bounds, Metric, Surface, Vec2, round_pairs};

/// The bounds on one face's refinement.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sizing {
    /// The longest step in u and in v.
    pub steps: Vec2,
    /// Added to the curvature's metric, so that no direction has zero length.
    floor: Metric,
    /// The least and greatest parameters.
    pub extent: [Vec2; 2],
    /// The most vertices: far more than the face can need, so that only a surface with a jump in it gets there.
    pub budget: usize,
    /// Whether outline segments can still be split.
    pub may_split: bool,
}

impl Sizing {
    /// `rings` close in the parameter plane, and the first is the outermost.
    pub fn new(surface: &Surface, rings: &[Ring], settings: &Settings, may_split: bool) -> Self {
        let (tolerance, angle) = (settings.tolerance, limits_beside(surface, settings).turn);
        let steps = match surface {
            Surface::Torus { .. } => Vec2::repeat(angle),
            Surface::Cylinder { .. } | Surface::Cone { .. } => Vec2::new(angle, f64::INFINITY),
            // On other closed surfaces, an edge must not go so far round that its ends are near again.
            _ => surface.domain().map(|range| if range.periodic { range.length() / 3.0 } else { f64::INFINITY }).into(),
        };
        // The triangles beside the outline cannot have shorter steps than it has.
        let segments = rings
            .iter()
            .flat_map(|ring| round_pairs(&ring.points))
            .filter(|(a, b)| a.pole.is_none() && b.pole.is_none());
        let steps = segments.fold(steps, |steps, (a, b)| steps.sup(&(b.uv - a.uv).abs()));

        let size = Bounds::of(rings[0].points.iter().map(|point| point.position)).diagonal();
        let [least, most] = rings[0].extent();
        let jet = surface.eval((least + most) / 2.0);
        let speeds = Vec2::new(jet.du.norm(), jet.dv.norm());
        // By the floor alone, a side may be ten times as long as the face.
        let reach = 10.0 * speeds.component_mul(&(most - least)).norm().max(size);
        let floor = speeds.zip_map(&(most - least), |speed, span| (speed / reach).max(1e-4 / span).min(1e100));

        let points: usize = rings.iter().map(|ring| ring.points.len()).sum();
        let bulge = (jet.point - rings[0].points[0].position).norm().clamp(size, 10.0 * size);
        let budget = 1e4 + 50.0 * (points as f64 + 4.0 / (angle * angle) + bulge / tolerance);
        Self {
            steps,
            extent: [least, most],
            floor: Metric::diagonal(floor.x * floor.x, floor.y * floor.y),
            budget: (budget as usize).min(MAX_TRIANGLES / 2),
            may_split,
        }
    }

    /// The metric with every bound on size in it, given the one for the tolerance.
    #[inline]
    pub fn metric(&self, curvature: Metric) -> Metric {
        let least = self.steps.map(|step| 1.0 / (step * step));
        Metric { uu: curvature.uu.max(least.x), uv: curvature.uv, vv: curvature.vv.max(least.y) } + self.floor
    }
}
