//! Measuring how far triangles lie from the exact surface.
//!
//! Triangles are measured with their corners moved onto the surface. That leaves out the file's own sloppiness,
//! which no refinement could mend.

use super::chart::Point;
use crate::geom::{Metric, Surface, Vec2, Vec3, distance_to_segment};

/// The most samples along one edge, which bounds the cost of a long edge over a finely knotted spline.
const MOST_SAMPLES: usize = 32;

/// A vertex of a face's mesh.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub point: Point,
    /// The point of the surface that the vertex stands for.
    pub foot: Vec3,
    pub normal: Vec3,
    /// Gives length 1 to the sides of a triangle that just keeps within the tolerance here.
    pub metric: Metric,
    /// See [`Surface::pieces_before`].
    pieces: Vec2,
}

/// How far an edge lies from the surface.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sag {
    /// The distance along the normal at its middle.
    pub middle: f64,
    /// The largest distance, and how far along the edge that is.
    pub peak: f64,
    pub at: f64,
}

/// Measures against one surface.
pub(super) struct Gauge<'a> {
    surface: &'a Surface,
    tolerance: f64,
    closed_form: bool,
}

/// The weighted mean of the nodes' parameters. A pole has no say in the parameter that means nothing there.
pub(super) fn blend<const N: usize>(nodes: [&Node; N], weights: [f64; N]) -> Vec2 {
    Vec2::from_fn(|axis, _| {
        let (mut sum, mut total) = (0.0, 0.0);
        for (node, weight) in nodes.iter().zip(weights) {
            if node.point.pole.is_none_or(|pole| pole.axis as usize == axis) {
                // The tiny share lets the others decide where all of the weight is on a pole.
                let weight = weight + 1e-300;
                (sum, total) = (sum + node.point.uv[axis] * weight, total + weight);
            }
        }
        if total > 0.0 { sum / total } else { nodes[0].point.uv[axis] }
    })
}

/// The nodes' parameters, with each pole's taken from where the others lie.
#[inline]
pub(super) fn corners<const N: usize>(nodes: [&Node; N]) -> [Vec2; N] {
    std::array::from_fn(|corner| match nodes[corner].point.pole {
        None => nodes[corner].point.uv,
        Some(_) => blend(nodes, std::array::from_fn(|other| f64::from(other == corner))),
    })
}

impl<'a> Gauge<'a> {
    pub fn new(surface: &'a Surface, tolerance: f64) -> Self {
        Self { surface, tolerance, closed_form: surface.signed_distance(Vec3::zeros()).is_some() }
    }

    /// The largest measure that keeps within the tolerance. Without a closed form the peak is an estimate.
    pub fn allowed(&self) -> f64 {
        self.tolerance * if self.closed_form { 1.0 } else { 0.97 }
    }

    /// The node at a point of the outline.
    pub fn node(&self, point: Point) -> Node {
        let jet = self.surface.eval(point.uv);
        let normal = jet.normal().filter(|_| point.pole.is_none()).unwrap_or_else(|| self.surface.normal(point.uv));
        let bending = self.surface.bending(point.uv, &jet, normal);
        let absolute = if self.closed_form {
            Metric::diagonal(bending.uu.abs(), bending.vv.abs())
        } else {
            Some(bending.absolute(&jet.stretching()))
                .filter(|metric| (metric.uu + metric.vv).is_finite())
                .unwrap_or_default()
        };
        // A chord sags by an eighth of the form along it, and a triangle on a dome by 4/3 of what its sides do.
        let doming = if bending.determinant() > 0.0 && !self.surface.is_developable() { 4.0 / 3.0 } else { 1.0 };
        let pieces = if self.closed_form { Vec2::zeros() } else { self.surface.pieces_before(point.uv) };
        Node { point, foot: jet.point, normal, metric: absolute * (doming / (8.0 * self.allowed())), pieces }
    }

    /// A new node on the surface.
    pub fn node_at(&self, uv: Vec2) -> Node {
        let mut node = self.node(Point { position: Vec3::zeros(), uv, pole: None });
        node.point.position = node.foot;
        node
    }

    /// Measures an edge. It may stop at the first place that is out of tolerance.
    pub fn edge(&self, a: &Node, b: &Node) -> Sag {
        let offset = |at: f64| self.offset([a, b], [1.0 - at, at]);
        let single = |at: f64| {
            let middle = offset(at);
            Sag { middle, peak: middle.abs(), at }
        };
        let samples = match *self.surface {
            Surface::Cylinder { .. } | Surface::Torus { major: 0.0, .. } => return single(0.5),
            Surface::Cone { radius, slope, .. } => {
                let [from, to] = [a, b].map(|node| (radius + slope * node.point.uv.y).abs().sqrt());
                return single(if from + to > 0.0 { from / (from + to) } else { 0.5 });
            }
            Surface::Torus { .. } => 4,
            _ => (pieces_between(a, b).abs().max().ceil() as usize).clamp(1, MOST_SAMPLES - 2) + 2,
        };
        let mut offsets = [0.0; MOST_SAMPLES + 1];
        for step in (samples / 2..samples).chain(1..samples / 2) {
            offsets[step] = offset(step as f64 / samples as f64);
            if offsets[step].abs() > 2.0 * self.tolerance {
                return Sag { middle: offsets[step], peak: offsets[step].abs(), at: 0.5 };
            }
        }
        let (peak, at) = peak_of(&offsets[..=samples]);
        let middle = (offsets[samples / 2] + offsets[samples.div_ceil(2)]) / 2.0;
        // A parabola's two central samples lie below its top by this share.
        let middle = middle / (1.0 - (samples % 2) as f64 / (samples * samples) as f64);
        Sag { middle, peak: if self.closed_form { peak.max(offset(at).abs()) } else { peak }, at }
    }

    /// The largest distance within a triangle, and the corners' weights there. `sags` are its edges', in order.
    pub fn interior(&self, nodes: [&Node; 3], sags: &[Sag; 3]) -> (f64, [f64; 3]) {
        const CENTRE: [f64; 3] = [1.0 / 3.0; 3];
        if self.surface.is_developable() {
            return (0.0, CENTRE);
        }
        // Where the quadratic that is zero at the corners and fits the edges' middles has its peak.
        let [ab, bc, ca] = sags.map(|sag| sag.middle);
        let weights = [bc * (ab + ca - bc), ca * (ab + bc - ca), ab * (bc + ca - ab)];
        let total: f64 = weights.iter().sum();
        let peak =
            if weights.iter().all(|&weight| weight > 0.0) { weights.map(|weight| weight / total) } else { CENTRE };
        let mut worst = (self.offset(nodes, peak).abs(), peak);

        let pieces = pieces_between(nodes[0], nodes[1]).perp(&pieces_between(nodes[0], nodes[2])).abs();
        let rows = if pieces > 2.0 { (pieces.sqrt().ceil() as usize + 2).min(MOST_SAMPLES / 2) } else { 0 };
        for (i, j) in (1..rows).flat_map(|i| (1..rows - i).map(move |j| (i, j))) {
            if worst.0 > self.tolerance {
                break;
            }
            let weights = [i, j, rows - i - j].map(|share| share as f64 / rows as f64);
            let distance = self.offset(nodes, weights).abs();
            if distance > worst.0 {
                worst = (distance, weights);
            }
        }
        worst
    }

    /// How far a point of an edge or triangle lies from the surface, along its normal.
    #[inline]
    fn offset<const N: usize>(&self, nodes: [&Node; N], weights: [f64; N]) -> f64 {
        let point: Vec3 = nodes.iter().zip(weights).map(|(node, weight)| node.foot * weight).sum();
        self.surface.signed_distance(point).unwrap_or_else(|| self.searched_offset(point, nodes, blend(nodes, weights)))
    }

    fn searched_offset<const N: usize>(&self, point: Vec3, nodes: [&Node; N], uv: Vec2) -> f64 {
        let jet = self.surface.eval(uv);
        let gap = point - jet.point;
        let normal = jet.normal().unwrap_or_default();
        let height = gap.dot(&normal);
        // Over a tight fold, the point may be near the surface while the fold's crest is far from the mesh.
        let unfolded = nodes.iter().all(|node| node.point.pole.is_some() || node.normal.dot(&normal) > 0.5);
        let to_mesh = || {
            let to_sides = (0..N).map(|i| distance_to_segment(jet.point, nodes[i].foot, nodes[(i + 1) % N].foot));
            to_sides.fold(gap.norm(), f64::min).copysign(height)
        };
        if !unfolded {
            return to_mesh();
        }
        // Uneven parameters slide the surface's point sideways. The normal distance ignores that, to first order.
        let slide = jet.step_towards(gap);
        let bend = nodes.iter().map(|node| node.metric.length_squared(slide)).fold(0.0, f64::max);
        if bend < 1e-3 || height.abs() > 4.0 * self.tolerance * (1.0 + bend) {
            return height;
        }
        let nearer = self.surface.eval(uv + slide);
        let (nearer_gap, nearer_normal) = (point - nearer.point, nearer.normal().unwrap_or_default());
        let nearer_height = nearer_gap.dot(&nearer_normal);
        let sideways = |gap: Vec3, height: f64| gap.norm_squared() - height * height;
        if sideways(nearer_gap, nearer_height) < 0.25 * sideways(gap, height) { nearer_height } else { height }
    }
}

fn pieces_between(a: &Node, b: &Node) -> Vec2 {
    let mut between = b.pieces - a.pieces;
    for pole in [a, b].into_iter().filter_map(|node| node.point.pole) {
        between[1 - pole.axis as usize] = 0.0;
    }
    between
}

/// The largest magnitude of a smooth function through four or more evenly spaced values, and where from 0 to 1 it is.
fn peak_of(values: &[f64]) -> (f64, f64) {
    let last = values.len() - 1;
    let top = (1..last).max_by(|&a, &b| values[a].abs().total_cmp(&values[b].abs())).unwrap_or(1);
    let first =
        if values[top - 1].abs() > values[top + 1].abs() { top.saturating_sub(2) } else { top - 1 }.min(last - 3);
    // The cubic through four of them, in Newton's form.
    let [a, b, c, d] = [0, 1, 2, 3].map(|i| values[first + i]);
    let (slope, bend, twist) = (b - a, (c - 2.0 * b + a) / 2.0, (d - 3.0 * (c - b) - a) / 6.0);
    let cubic = |x: f64| (a + x * (slope + (x - 1.0) * (bend + (x - 2.0) * twist))).abs();
    let near_top = (-4..=4).map(|eighths| (top - first) as f64 + f64::from(eighths) / 8.0);
    let (peak, x) =
        near_top.map(|x| (cubic(x), x)).fold((0.0, 1.5), |best, next| if next.0 > best.0 { next } else { best });
    (peak, (first as f64 + x) / last as f64)
}
