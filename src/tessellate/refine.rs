//! Adding points inside a curved face until every triangle keeps within the tolerance.
//!
//! A front of accepted triangles advances from the outline. Where the next triangle fails, a point goes in at the
//! place that makes the largest triangle the curvature allows (Rebay, "Efficient unstructured mesh generation by
//! means of Delaunay triangulation and Bowyer-Watson algorithm", 1993). Lengths come from the curvature, so
//! triangles run long where the surface is straight. Only the measurement accepts a triangle.

use std::collections::VecDeque;

use super::chart::Point;
use super::gauge::{Gauge, Node, Sag, blend, corners, is_folded};
use super::polyline::ROUNDING_ALLOWANCE;
use super::sizing::Sizing;
use crate::geom::triangulation::{Location, next, previous};
use crate::geom::{Metric, Triangulation, Vec2};

/// A new triangle's sides as a share of the longest possible. Curvature varies, and a failure costs a whole point.
const AIM: f64 = 0.95;
/// After this many points in front of one outline segment, it is the segment that is too long: early in the
/// refinement, and late.
const MOST_TRIES: [u8; 2] = [1, 4];

/// A refined face.
pub(super) struct Refined {
    pub nodes: Vec<Node>,
    pub triangles: Vec<[usize; 3]>,
    pub deviation: f64,
    /// Outline segments that must be split first, and into how many parts. The triangles are no use while there are any.
    pub too_long: Vec<([usize; 2], usize)>,
    /// Triangles that face the wrong way because of their first side, which is an outline segment.
    pub folded: Vec<[usize; 3]>,
}

#[derive(Clone, Copy)]
enum State {
    Outside,
    Unmeasured,
    Accepted { sags: [Sag; 3], deviation: f64 },
}

/// The place where a triangle is furthest out of bounds.
#[derive(Clone, Copy)]
enum Flaw {
    /// The side's number, how far along it, and by what factor it fails.
    Side(usize, f64, f64),
    Interior([f64; 3]),
    /// The side's number, and how far along it it crosses a sharp ridge.
    Crease(usize, f64),
    /// The side's number; it is part of the outline.
    Outline(usize),
}

struct Refiner<'a> {
    gauge: &'a Gauge<'a>,
    sizing: Sizing,
    mesh: Triangulation,
    nodes: Vec<Node>,
    states: Vec<State>,
    front: VecDeque<usize>,
    /// For the outline segment that starts at each vertex, the points put in front of it.
    tries: Vec<u8>,
    too_long: Vec<([usize; 2], usize)>,
    folded: Vec<[usize; 3]>,
    /// How many more points may go in only to unfold triangles. Where the surface itself folds, none would do.
    unfolding_left: usize,
    /// How many triangles new points have changed. Six each is usual, but a point can come to see thousands.
    touched: usize,
}

/// Refines the `inside` triangles, whose vertices are `nodes`. `None` if the budget runs out.
pub(super) fn refine(
    gauge: &Gauge,
    sizing: Sizing,
    mesh: Triangulation,
    inside: &[bool],
    mut nodes: Vec<Node>,
) -> Option<Refined> {
    // The triangulation's three far vertices come next in its numbering. No triangle of the face uses them.
    nodes.extend([nodes[0]; 3]);
    let states = inside.iter().map(|&inside| if inside { State::Unmeasured } else { State::Outside }).collect();

    let (tries, unfolding_left) = (vec![0; nodes.len()], 16 + nodes.len() / 2);
    let mut refiner = Refiner {
        gauge,
        sizing,
        mesh,
        nodes,
        states,
        front: VecDeque::new(),
        tries,
        too_long: Vec::new(),
        folded: Vec::new(),
        unfolding_left,
        touched: 0,
    };

    let edges = (0..3 * inside.len())
        .filter(|edge| inside[edge / 3] && refiner.mesh.across(*edge).is_some_and(|twin| twin > *edge));
    let edges = edges.collect();
    refiner.mesh.improve(edges, |_, quad| prefers_flip(gauge, &refiner.nodes, &sizing, quad, None));
    refiner.front.extend((0..inside.len()).filter(|&triangle| inside[triangle]));
    while let Some(triangle) = refiner.front.pop_front() {
        refiner.advance(triangle);
        if refiner.nodes.len() > sizing.budget || refiner.touched > 16 * sizing.budget {
            return None;
        }
    }

    let (mut triangles, mut largest) = (Vec::with_capacity(refiner.states.len()), 0.0_f64);
    for (triangle, state) in refiner.states.iter().enumerate() {
        if let State::Accepted { deviation, .. } = state {
            triangles.push(refiner.mesh.corners(3 * triangle));
            largest = largest.max(*deviation);
        }
    }
    Some(Refined {
        nodes: refiner.nodes,
        triangles,
        deviation: largest,
        too_long: refiner.too_long,
        folded: refiner.folded,
    })
}

#[inline]
fn mean_curvature<const N: usize>(nodes: [&Node; N]) -> Metric {
    nodes.iter().fold(Metric::default(), |sum, node| sum + node.metric) * (1.0 / N as f64)
}

/// Whether a quad's other diagonal is the better, in the `local` metric or else in its corners' mean.
fn prefers_flip(gauge: &Gauge, nodes: &[Node], sizing: &Sizing, quad: [usize; 4], local: Option<Metric>) -> bool {
    let quad @ [a, b, c, d] = quad.map(|vertex| &nodes[vertex]);
    let crosses = [gauge.crease(a, b).is_some(), gauge.crease(c, d).is_some()];
    if crosses[0] != crosses[1] {
        return crosses[0];
    }
    if quad.iter().all(|node| node.point.pole.is_none()) {
        return local
            .unwrap_or_else(|| sizing.metric(mean_curvature(quad)))
            .prefers_other_diagonal(quad.map(|node| node.point.uv));
    }
    // Two points on one meridian make no triangle with the pole.
    let is_flat = |triangle: [&Node; 3]| {
        let [a, b, c] = corners(triangle);
        let extent = a.sup(&b).sup(&c) - a.inf(&b).inf(&c);
        let free = triangle.iter().find_map(|node| node.point.pole).map(|pole| 1 - pole.axis as usize);
        let whole = |axis: usize| corners(quad).iter().map(|uv| (uv - a)[axis].abs()).fold(0.0, f64::max);
        free.map_or((b - a).perp(&(c - a)) <= 1e-6 * whole(0) * whole(1), |free| extent[free] <= 1e-4 * whole(free))
    };
    if is_flat([a, d, c]) || is_flat([b, c, d]) {
        return false;
    }
    if is_flat([a, b, c]) || is_flat([b, a, d]) {
        return true;
    }
    // A pole has no one place in the parameters, so there the shorter diagonal wins.
    let length = |ends: [&Node; 2]| {
        let [from, to] = corners(ends);
        let joins_poles = ends.iter().all(|node| node.point.pole.is_some());
        if joins_poles { f64::INFINITY } else { sizing.metric(mean_curvature(ends)).length_squared(to - from) }
    };
    length([c, d]) < 0.999 * length([a, b])
}

impl Refiner<'_> {
    fn nodes_of<const N: usize>(&self, vertices: [usize; N]) -> [&Node; N] {
        vertices.map(|vertex| &self.nodes[vertex])
    }

    /// Whether a half-edge has the outline or an accepted triangle behind it.
    fn is_front(&self, edge: usize) -> bool {
        self.mesh.across(edge).is_none_or(|twin| matches!(self.states[twin / 3], State::Accepted { .. }))
    }

    /// Accepts a triangle at the front, or changes the mesh there.
    fn advance(&mut self, triangle: usize) {
        let edges = [3 * triangle, 3 * triangle + 1, 3 * triangle + 2];
        if !matches!(self.states[triangle], State::Unmeasured) || !edges.iter().any(|&edge| self.is_front(edge)) {
            return;
        }
        // Once the outline has to change, all that matters is to find the rest of its segments that must.
        if self.sizing.may_split
            && !self.too_long.is_empty()
            && edges.iter().all(|&edge| self.mesh.across(edge).is_some())
        {
            return;
        }
        match self.measure(self.mesh.corners(edges[0]), edges.map(Some)) {
            Ok(_) if self.unfold(edges) => self.front.push_back(triangle),
            Ok(state) => self.accept(triangle, state),
            Err(Flaw::Outline(side)) => self.give_up(edges[side]),
            Err(Flaw::Side(side, _, excess)) if excess < 2.0 && self.flip_to_accept(edges[side]) => {}
            Err(flaw) => {
                let inserted = (!matches!(flaw, Flaw::Crease(..)) && self.insert_in_front(edges))
                    || self.insert_at_flaw(edges, flaw);
                if !inserted {
                    self.give_up(edges.into_iter().find(|&edge| self.mesh.across(edge).is_none()).unwrap_or(edges[0]));
                }
                self.front.push_back(triangle);
            }
        }
    }

    /// Flips or splits the longest side of a triangle that faces the wrong way. Returns whether it did.
    fn unfold(&mut self, edges: [usize; 3]) -> bool {
        let nodes = self.nodes_of(self.mesh.corners(edges[0]));
        if !is_folded(nodes) {
            return false;
        }
        let length = |side: usize| (nodes[side].foot - nodes[(side + 1) % 3].foot).norm_squared();
        let side = (0..3).fold(0, |longest, side| if length(side) > length(longest) { side } else { longest });
        if self.mesh.across(edges[side]).is_none() {
            if self.sizing.may_split && self.gauge.bow(nodes[side], nodes[(side + 1) % 3]) > 1.5 * self.gauge.allowed()
            {
                self.give_up(edges[side]);
                return true;
            }
            self.folded.push(self.mesh.corners(edges[side]));
            return false;
        }
        if self.unfolding_left == 0 {
            return false;
        }
        self.unfolding_left -= 1;
        self.flip_to_accept(edges[side]) || self.insert_at_flaw(edges, Flaw::Side(side, 0.5, 1.0))
    }

    fn accept(&mut self, triangle: usize, state: State) {
        self.states[triangle] = state;
        let neighbours =
            (3 * triangle..3 * triangle + 3).filter_map(|edge| self.mesh.across(edge)).map(|twin| twin / 3);
        self.front.extend(neighbours.filter(|&neighbour| matches!(self.states[neighbour], State::Unmeasured)));
    }

    /// Leaves the triangle as it is, with its true deviation, and asks for the segment to be split.
    fn give_up(&mut self, edge: usize) {
        let nodes = self.nodes_of(self.mesh.corners(edge - edge % 3));
        let (sags, deviation) = self.gauge.triangle(nodes);
        if self.mesh.across(edge).is_none() {
            let ends = [self.mesh.from(edge), self.mesh.to(edge)];
            let [from, to] = corners(self.nodes_of(ends));
            let length = mean_curvature(nodes).length_squared(to - from).sqrt();
            self.too_long.push((ends, (length.round() as usize).clamp(2, 8)));
        }
        self.accept(edge / 3, State::Accepted { sags, deviation });
    }

    /// Measures a triangle. `edges` are the half-edges that its sides already are.
    fn measure(&self, vertices: [usize; 3], edges: [Option<usize>; 3]) -> Result<State, Flaw> {
        let nodes = self.nodes_of(vertices);
        let allowed = self.gauge.allowed();
        let twins = edges.map(|edge| edge.map(|edge| self.mesh.across(edge)));
        let steps = [0, 1, 2].map(|side| {
            let [from, to] = corners([nodes[side], nodes[(side + 1) % 3]]);
            if twins[side] == Some(None) { 0.0 } else { (to - from).abs().component_div(&self.sizing.steps).max() }
        });
        let longest = (0..3).fold(0, |longest, side| if steps[side] > steps[longest] { side } else { longest });
        if steps[longest] > 1.0 + 200.0 * ROUNDING_ALLOWANCE {
            let parts = steps[longest].ceil();
            return Err(Flaw::Side(longest, (parts / 2.0).floor() / parts, steps[longest] * steps[longest]));
        }

        // Once points lie along a ridge, the edges between them follow it exactly.
        for side in (0..3).filter(|&side| twins[side] != Some(None)) {
            if let Some(at) = self.gauge.crease(nodes[side], nodes[(side + 1) % 3]) {
                return Err(Flaw::Crease(side, at));
            }
        }
        let mut sags = [Sag::default(); 3];
        let mut worst = None;
        for side in 0..3 {
            if let Some(Some(twin)) = twins[side]
                && let State::Accepted { sags: known, .. } = &self.states[twin / 3]
            {
                sags[side] = known[twin % 3].reversed();
                continue;
            }
            sags[side] = self.gauge.edge(nodes[side], nodes[(side + 1) % 3]);
            let excess = sags[side].peak / allowed;
            if twins[side] == Some(None) {
                if excess > 1.0 + ROUNDING_ALLOWANCE && self.sizing.may_split {
                    return Err(Flaw::Outline(side));
                }
            } else if excess > 2.0 {
                return Err(Flaw::Side(side, sags[side].at.clamp(0.3, 0.7), excess));
            } else if excess > 1.0 + 1e-9 && worst.is_none_or(|(_, most)| excess > most) {
                worst = Some((side, excess));
            }
        }
        if let Some((side, excess)) = worst {
            return Err(Flaw::Side(side, sags[side].at.clamp(0.3, 0.7), excess));
        }
        let along_edges = sags.iter().map(|sag| sag.peak).fold(0.0, f64::max);
        match self.gauge.interior(nodes, &sags) {
            (inside, weights) if inside > allowed && (along_edges <= allowed || inside > 1.02 * along_edges) => {
                Err(Flaw::Interior(weights))
            }
            (inside, _) => Ok(State::Accepted { sags, deviation: inside.max(along_edges) }),
        }
    }

    /// Flips an edge if that gives two triangles that can be accepted.
    fn flip_to_accept(&mut self, edge: usize) -> bool {
        let (Some(quad @ [a, b, c, d]), Some(twin)) = (self.mesh.quad(edge), self.mesh.across(edge)) else {
            return false;
        };
        if !self.mesh.is_convex(quad) || is_folded(self.nodes_of([a, d, c])) || is_folded(self.nodes_of([b, c, d])) {
            return false;
        }
        let Ok(one) = self.measure([a, d, c], [Some(next(twin)), None, Some(previous(edge))]) else { return false };
        let Ok(other) = self.measure([b, c, d], [Some(next(edge)), None, Some(previous(twin))]) else { return false };
        self.mesh.flip(edge);
        for (first, mut state) in [(edge, one), (twin, other)] {
            if let State::Accepted { sags, .. } = &mut state {
                sags.rotate_right(first % 3);
            }
            self.accept(first / 3, state);
        }
        true
    }

    /// Inserts the point that makes an ideal triangle on the shortest front edge, if there is room for it.
    fn insert_in_front(&mut self, edges: [usize; 3]) -> bool {
        let metric = self.sizing.metric(mean_curvature(self.nodes_of(self.mesh.corners(edges[0]))));
        let length = |edge: &usize| {
            let [from, to] = corners(self.nodes_of([self.mesh.from(*edge), self.mesh.to(*edge)]));
            metric.length_squared(to - from)
        };
        let fronts = edges.into_iter().filter(|&edge| self.is_front(edge));
        let Some(base) = fronts.min_by(|a, b| length(a).total_cmp(&length(b))) else { return false };
        if self.mesh.across(base).is_none() && edges.iter().all(|edge| length(edge) < 1.5 * length(&base)) {
            let (outline, tries) = (self.tries.len(), &mut self.tries[self.mesh.from(base)]);
            *tries = tries.saturating_add(1);
            // Late on, a few more points cost less than starting afresh.
            let is_late = self.nodes.len() >= 8 + outline + outline / 2;
            if *tries > MOST_TRIES[usize::from(is_late)] && self.sizing.may_split {
                self.give_up(base);
                return true;
            }
        }

        let triangle @ [a, b, _] = self.nodes_of(self.mesh.corners(base));
        let Some(first) = self.apex(triangle, mean_curvature([a, b])) else { return false };
        let mut node = self.gauge.node_at(first);
        // The curvature at the new point may call for a lower triangle.
        let curvature = mean_curvature([a, b, &node]);
        let middle = blend([a, b], [0.5, 0.5]);
        if let Some(second) =
            self.apex(triangle, curvature).filter(|uv| (uv - middle).norm() < 0.97 * (first - middle).norm())
        {
            node = self.gauge.node_at(second);
        }

        let uv = node.point.uv;
        let Some(location @ (Location::Inside(found) | Location::OnEdge(found))) = self.mesh.locate(uv, base) else {
            return false;
        };
        let metric = self.sizing.metric(curvature);
        let room = metric.length_squared(uv - middle);
        let crowds = |edge: usize| {
            let [from, to] =
                [self.mesh.from(edge), self.mesh.to(edge)].map(|vertex| corners([&self.nodes[vertex], &node])[0]);
            let height_squared = (to - from).perp(&(uv - from)) * (to - from).perp(&(uv - from)) * metric.determinant()
                / metric.length_squared(to - from);
            metric.length_squared(uv - from) < 0.25 * room
                || (self.mesh.across(edge).is_none() && height_squared < 0.1 * room)
        };
        if [found, next(found), previous(found)].into_iter().any(crowds)
            || (location == Location::OnEdge(found) && self.mesh.across(found).is_none())
        {
            return false;
        }
        self.insert(node, location);
        true
    }

    /// The apex of the largest triangle that may stand on a triangle's first side, no further off than its centre.
    fn apex(&self, triangle: [&Node; 3], curvature: Metric) -> Option<Vec2> {
        let ([from, to], far) = (corners([triangle[0], triangle[1]]), corners(triangle)[2]);
        let (middle, half) = ((from + to) / 2.0, (to - from) / 2.0);
        let metric = self.sizing.metric(curvature);
        let up = metric.left_of(half);
        let to_centre =
            (metric.length_squared(far - middle) - metric.length_squared(half)) / (2.0 * metric.dot(up, far - middle));

        // The greatest heights at which both new sides keep within the tolerance, and within the steps. A base that
        // is longer than the curvature seems to allow has been measured and found good, so it sets the scale.
        let side = AIM * AIM * (4.0 * curvature.length_squared(half)).max(1.0);
        let (steep, lean) = (curvature.length_squared(up), curvature.dot(up, half).abs());
        let for_tolerance = ((lean * lean + steep * (side - curvature.length_squared(half))).sqrt() - lean) / steep;
        let for_steps = [0, 1].map(|axis| (self.sizing.steps[axis] - half[axis].abs()) / up[axis].abs());
        let ideal = for_tolerance.min(for_steps[0]).min(for_steps[1]);
        // The centre of a long triangle means little, since the curvature changes along it.
        let is_far = metric.length_squared(far - middle) > 6.0 * metric.length_squared(up * ideal);
        let height = if is_far { ideal } else { ideal.min(to_centre) };
        let upright = height > 0.0 && metric.length_squared(up * height) > 0.2 * metric.length_squared(half);
        // The triangulation goes on beyond a pole, but the surface does not.
        let ([least, most], beyond) = (self.sizing.extent, middle + up * (1.3 * height));
        (upright && least <= beyond && beyond <= most).then(|| middle + up * height)
    }

    /// Splits a triangle where it is worst. That always makes progress, though with less shapely triangles.
    fn insert_at_flaw(&mut self, edges: [usize; 3], flaw: Flaw) -> bool {
        let vertices = self.mesh.corners(edges[0]);
        let nodes = self.nodes_of(vertices);
        let mut weights = [1.0 / 3.0; 3];
        match flaw {
            Flaw::Side(side, at, _) | Flaw::Crease(side, at) => {
                let uv = blend([nodes[side], nodes[(side + 1) % 3]], [1.0 - at, at]);
                let surrounds = |[a, b, c, d]: [usize; 4]| {
                    [[a, d], [d, b], [b, c], [c, a]].iter().all(|&[from, to]| self.mesh.turns_left(from, to, uv))
                };
                if self.mesh.quad(edges[side]).is_some_and(surrounds) {
                    self.insert(self.gauge.node_at(uv), Location::OnEdge(edges[side]));
                    return true;
                }
            }
            Flaw::Interior(worst) => weights = worst.map(|weight| 0.1 + 0.7 * weight),
            Flaw::Outline(_) => {}
        }
        let uv = blend(nodes, weights);
        let inside = (0..3).all(|side| self.mesh.turns_left(vertices[side], vertices[(side + 1) % 3], uv));
        if inside {
            self.insert(self.gauge.node_at(uv), Location::Inside(edges[0]));
        }
        inside
    }

    fn insert(&mut self, node: Node, location: Location) {
        let Point { uv, .. } = node.point;
        let vertex = self.mesh.add_point(uv);
        self.nodes.push(node);
        let local = self.sizing.metric(node.metric);
        self.mesh
            .insert(vertex, location, |_, quad| prefers_flip(self.gauge, &self.nodes, &self.sizing, quad, Some(local)));
        self.states.resize(self.mesh.triangle_count(), State::Unmeasured);
        for edge in self.mesh.star(vertex) {
            self.states[edge / 3] = State::Unmeasured;
            self.touched += 1;
        }
        for edge in self.mesh.star(vertex) {
            if self.is_front(next(edge)) {
                self.front.push_back(edge / 3);
            }
        }
    }
}
