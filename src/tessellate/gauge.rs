//! Measuring how far triangles lie from the exact surface.
//!
//! Triangles are measured with their corners moved onto the surface. That leaves out the file's own sloppiness,
//! which no refinement could mend.

use super::chart::Point;
use super::peak;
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
    /// The distances along the normal at a third and at two thirds of its length.
    thirds: [f64; 2],
    /// The largest distance, and how far along the edge that is.
    pub peak: f64,
    pub at: f64,
}

impl Sag {
    /// The same edge, walked the other way.
    pub fn reversed(self) -> Self {
        Self { thirds: [self.thirds[1], self.thirds[0]], at: 1.0 - self.at, ..self }
    }
}

/// Measures against one surface.
pub(super) struct Gauge<'a> {
    surface: &'a Surface,
    tolerance: f64,
    closed_form: bool,
    creases: [Vec<f64>; 2],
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
        Self {
            surface,
            tolerance,
            closed_form: surface.signed_distance(Vec3::zeros()).is_some(),
            creases: surface.creases(0.25 * tolerance),
        }
    }

    /// The largest measure that keeps within the tolerance. On most surfaces the peak is an estimate.
    pub fn allowed(&self) -> f64 {
        self.tolerance
            * match self.surface {
                Surface::Torus { major, .. } if *major != 0.0 => 0.99,
                _ if self.closed_form => 1.0,
                _ => 0.97,
            }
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
                .filter(|metric| point.pole.is_none() && (metric.uu + metric.vv).is_finite())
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

    /// How far along an edge it crosses a sharp ridge of the surface: the middle one, if it crosses several.
    #[inline]
    pub fn crease(&self, a: &Node, b: &Node) -> Option<f64> {
        (0..2).filter(|&axis| !self.creases[axis].is_empty()).find_map(|axis| {
            let ([from, to], range) = (corners([a, b]).map(|uv| uv[axis]), self.surface.domain()[axis]);
            let fractions =
                self.creases[axis].iter().map(|&at| (range.nearest_repeat(at, (from + to) / 2.0) - from) / (to - from));
            let crossed = fractions
                .filter(|fraction| (1e-4..1.0 - 1e-4).contains(fraction) && (to - from).abs() > 1e-7 * range.length());
            crossed.min_by(|a, b| (a - 0.5).abs().total_cmp(&(b - 0.5).abs()))
        })
    }

    /// Measures an edge. It may stop at the first place that is out of tolerance.
    pub fn edge(&self, a: &Node, b: &Node) -> Sag {
        let offset = |at: f64| self.offset([a, b], [1.0 - at, at]);
        let single = |at: f64| Sag { thirds: [0.0; 2], peak: offset(at).abs(), at };
        let samples = match *self.surface {
            Surface::Cylinder { .. } | Surface::Torus { major: 0.0, .. } => return single(0.5),
            Surface::Cone { radius, slope, .. } => {
                let [from, to] = [a, b].map(|node| (radius + slope * node.point.uv.y).abs().sqrt());
                return single(if from + to > 0.0 { from / (from + to) } else { 0.5 });
            }
            Surface::Torus { .. } => 3,
            _ => (pieces_between(a, b).abs().max().ceil() as usize).clamp(1, MOST_SAMPLES - 2) + 2,
        };
        let mut offsets = [0.0; MOST_SAMPLES + 1];
        for step in (samples / 2..samples).chain(1..samples / 2) {
            offsets[step] = offset(step as f64 / samples as f64);
            if offsets[step].abs() > 2.0 * self.tolerance {
                return Sag { thirds: [offsets[step]; 2], peak: offsets[step].abs(), at: 0.5 };
            }
        }
        let offsets = &offsets[..=samples];
        let (mut peak, at) = peak::along(offsets);
        // A tight bend just beside one end hides from even samples, but shows in the slope at that end.
        for (end, first, sample) in [(a, 0.0, offsets[1]), (b, 1.0, offsets[samples - 1])] {
            let rise = end.normal.dot(&(b.foot - a.foot)).abs() / samples as f64;
            if !self.closed_form && end.point.pole.is_none() && rise > 2.0 * sample.abs() + self.tolerance {
                let closer = [0.5, 0.25, 0.1].map(|share| offset((first - share / samples as f64).abs()).abs());
                peak = closer.into_iter().fold(peak, f64::max);
            }
        }
        let thirds = if samples == 3 {
            [offsets[1], offsets[2]]
        } else {
            [1.0, 2.0].map(|third| peak::value_at(offsets, third / 3.0))
        };
        Sag { thirds, peak: if self.closed_form { peak.max(offset(at).abs()) } else { peak }, at }
    }

    /// Measures a whole triangle: its edges, and the largest distance anywhere.
    pub fn triangle(&self, nodes: [&Node; 3]) -> ([Sag; 3], f64) {
        let sags = [0, 1, 2].map(|side| self.edge(nodes[side], nodes[(side + 1) % 3]));
        (sags, sags.iter().map(|sag| sag.peak).fold(self.interior(nodes, &sags).0, f64::max))
    }

    /// How far the straight path between two nodes' parameters strays from their chord, in any direction.
    pub fn bow(&self, a: &Node, b: &Node) -> f64 {
        distance_to_segment(self.surface.point(blend([a, b], [0.5, 0.5])), a.foot, b.foot)
    }

    /// The largest distance within a triangle, and the corners' weights there. `sags` are its edges', in order.
    pub fn interior(&self, nodes: [&Node; 3], sags: &[Sag; 3]) -> (f64, [f64; 3]) {
        const CENTRE: [f64; 3] = [1.0 / 3.0; 3];
        if self.surface.is_developable() {
            return (0.0, CENTRE);
        }
        if let Surface::Torus { major: 0.0, .. } = self.surface {
            // A triangle's deepest point in a sphere is the centre of the circle through its corners.
            let [ab, bc, ca] = [0, 1, 2].map(|side| (nodes[side].foot - nodes[(side + 1) % 3].foot).norm_squared());
            let weights = [bc * (ab + ca - bc), ca * (ab + bc - ca), ab * (bc + ca - ab)];
            let weights = weights.map(|weight| weight / weights.iter().sum::<f64>());
            return if weights.iter().all(|&weight| weight > 0.0) {
                (self.offset(nodes, weights).abs(), weights)
            } else {
                (0.0, CENTRE)
            };
        }
        let centre = self.offset(nodes, CENTRE);
        let mut worst = (centre.abs(), CENTRE);
        let largest = sags.iter().map(|sag| sag.peak).fold(worst.0, f64::max);
        if self.closed_form || (largest > 0.6 * self.tolerance && worst.0 < self.tolerance) {
            worst = peak::within(sags.map(|sag| sag.thirds), centre);
            // The cubic is only a guide where the surface is more than cubic, so a near miss is looked at.
            if self.closed_form || (worst.0 > 0.8 * self.tolerance && worst.0 > 1.05 * centre.abs()) {
                worst.0 = worst.0.max(self.offset(nodes, worst.1).abs());
            }
        }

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

    /// Whether a step leaves the smooth piece that it starts on, whose tangent plane then says nothing.
    #[inline]
    fn passes_crease(&self, from: Vec2, step: Vec2) -> bool {
        (0..2).filter(|&axis| !self.creases[axis].is_empty()).any(|axis| {
            let (range, from, to) = (self.surface.domain()[axis], from[axis], from[axis] + step[axis]);
            self.creases[axis].iter().map(|&at| range.nearest_repeat(at, from)).any(|at| (at <= from) != (at <= to))
        })
    }

    fn searched_offset<const N: usize>(&self, point: Vec3, nodes: [&Node; N], uv: Vec2) -> f64 {
        let jet = self.surface.eval(uv);
        let gap = point - jet.point;
        let normal = jet.normal().unwrap_or_default();
        let height = gap.dot(&normal);
        // Over a tight fold, the point may be near the surface while the fold's crest is far from the mesh.
        let unfolded = nodes.iter().all(|node| node.point.pole.is_some() || node.normal.dot(&normal) > 0.7);
        let to_mesh = || {
            let to_sides = (0..N).map(|i| distance_to_segment(jet.point, nodes[i].foot, nodes[(i + 1) % N].foot));
            to_sides.fold(gap.norm(), f64::min).copysign(height)
        };
        // Uneven parameters slide the surface's point sideways. The normal distance ignores that, to first order.
        let slide = jet.step_towards(gap);
        // Between samples the slide may be longer, or the crease nearer.
        if !unfolded || self.passes_crease(uv, slide * 3.0) {
            return to_mesh();
        }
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

/// Whether a triangle faces away from the surface's normal, or has no area. Straight lines in the parameters are
/// curved in space, so a thin triangle can be either without being far from the surface.
pub(super) fn is_folded(nodes: [&Node; 3]) -> bool {
    let [a, b, c] = nodes.map(|node| node.point.position);
    let normal: Vec3 = nodes.iter().filter(|node| node.point.pole.is_none()).map(|node| node.normal).sum();
    (b - a).cross(&(c - a)).dot(&normal) <= 1e-8 * (b - a).norm_squared().max((c - a).norm_squared())
        && a != b
        && b != c
        && c != a
}

fn pieces_between(a: &Node, b: &Node) -> Vec2 {
    let mut between = b.pieces - a.pieces;
    for pole in [a, b].into_iter().filter_map(|node| node.point.pole) {
        between[1 - pole.axis as usize] = 0.0;
    }
    between
}
