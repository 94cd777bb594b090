//! Surfaces of revolution whose curve crosses the axis, as a whole ellipse or parabola does that a file gives for a dome.

use super::{Bounds, Curve, CurveSpan, Frame, Surface, Vec2, Vec3};

/// Pieces of a curve between which a crossing is looked for.
const STEPS: usize = 64;
/// A curve meets the axis, and a point lies on a surface, within this share of their size.
const NEAR: f64 = 1e-4;

impl Surface {
    /// What the one piece of its curve sweeps that holds the points and ends where the curve crosses the axis. Such an
    /// end is a pole. `None` where that cannot be told.
    pub(super) fn cut_at_axis(&self, points: &[Vec3], start: Option<f64>) -> Option<Self> {
        let Self::Revolution { curve, frame } = self else { return None };
        let domain = curve.domain();
        let reach = || 1.5 * points.iter().map(|&point| self.project(point).y.abs()).fold(0.0, f64::max);
        let [low, high] =
            if domain.is_bounded() { [domain.min, domain.max] } else { [-1.0, 1.0].map(|sign| sign * reach()) };
        let mut ends = crossings(curve, frame, [low, high]);
        let first = *ends.first()?;
        if domain.periodic {
            ends.push(first + domain.length());
        } else {
            ends = [&[low], &ends[..], &[high]].concat();
        }
        let size = Bounds::of(points.iter().copied()).diagonal();
        let piece = |ends: &[f64]| {
            let span = CurveSpan { curve: curve.clone(), start: ends[0], end: ends[1] };
            Self::Revolution { curve: Curve::Composite { spans: [span].into(), closed: false }, frame: *frame }
        };
        let gap = |surface: &Self, point: Vec3| (surface.point(surface.project(point)) - point).norm();
        let holds_all = |piece: &Self| points.iter().all(|&point| gap(piece, point) <= gap(self, point) + NEAR * size);
        let mut fitting: Vec<&[f64]> = ends.windows(2).filter(|ends| holds_all(&piece(ends))).collect();
        // The two halves of a symmetric curve sweep one surface, with opposite normals.
        if fitting.len() > 1 && !points.is_empty() {
            let start = start?;
            fitting
                .retain(|ends| (ends[0]..ends[1]).contains(&domain.nearest_repeat(start, ends[0].midpoint(ends[1]))));
        }
        fitting.first().map(|ends| piece(ends))
    }

    /// For a surface of revolution, a parameter at which one of a face's edges lies on its curve: the face was swept from
    /// there. After half a turn it ends on the curve too, but only the first edge has the curve's own parameters.
    pub fn start_among<'a>(&self, edges: impl Iterator<Item = &'a CurveSpan>) -> Option<f64> {
        let Self::Revolution { curve, frame } = self else { return None };
        let mut start = None;
        for edge in edges {
            let point = edge.point(0.5);
            let is_at = |&t: &f64| (curve.point(t) - point).norm() < 10.0 * NEAR * frame.radius_and_height(point).0;
            if let Some(own) = Some(curve.domain().clamp(edge.at(0.5))).filter(is_at) {
                return Some(own);
            }
            start = start.or_else(|| Some(curve.project(point)).filter(is_at));
        }
        start
    }
}

/// The rising parameters at which a curve goes through an axis, other than at an open end.
fn crossings(curve: &Curve, axis: &Frame, [low, high]: [f64; 2]) -> Vec<f64> {
    let offset = |t: f64| axis.local(curve.point(t)).xy();
    // The samples miss the ends and the middle, where a crossing is likeliest. On a closed curve they go all the way round.
    let count = STEPS + usize::from(curve.domain().periodic);
    let at = |step: usize| low + (high - low) * (step as f64 + 0.37) / STEPS as f64;
    let samples: Vec<_> = (0..count).map(|step| (at(step), offset(at(step)))).collect();
    let size = samples.iter().map(|(_, offset)| offset.norm()).fold(0.0, f64::max);
    let crossing = |pair: &[(f64, Vec2)]| {
        let ((mut before, side), (mut after, other_side)) = (pair[0], pair[1]);
        if side.dot(&other_side) >= 0.0 {
            return None;
        }
        for _ in 0..50 {
            let middle = before.midpoint(after);
            *if offset(middle).dot(&side) > 0.0 { &mut before } else { &mut after } = middle;
        }
        (offset(before).norm() < NEAR * size).then_some(before)
    };
    samples.windows(2).filter_map(crossing).collect()
}
