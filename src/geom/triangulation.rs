//! A plane triangulation that can be edited by flips and splits, as half-edges in arrays.
//!
//! Triangle `t` owns half-edges `3t`, `3t + 1` and `3t + 2`, anticlockwise. Three far points, numbered after the
//! first points given, enclose everything. Which side of a line a point lies on is always decided exactly, so the
//! structure stays valid whatever rule chooses the flips.

use super::Vec2;

const NO_TWIN: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct HalfEdge {
    from: u32,
    twin: u32,
    /// How many more times a boundary runs along it than against it.
    weight: i32,
}

/// Triangles over points in the plane.
#[derive(Clone, Debug)]
pub struct Triangulation {
    points: Vec<Vec2>,
    edges: Vec<HalfEdge>,
    /// For each inserted point, a half-edge that leaves it.
    leaving: Vec<u32>,
    /// Half-edges waiting to be checked; kept to spare an allocation per insertion.
    pending: Vec<usize>,
}

/// Where a point lies in a triangulation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Location {
    /// Within the triangle that owns this half-edge.
    Inside(usize),
    OnEdge(usize),
    AtVertex(usize),
}

/// Positive where `a`, `b` and `c` run anticlockwise, and zero only where they are exactly in line.
#[inline]
pub fn orientation(a: Vec2, b: Vec2, c: Vec2) -> f64 {
    let coord = |p: Vec2| robust::Coord { x: p.x, y: p.y };
    robust::orient2d(coord(a), coord(b), coord(c))
}

#[inline]
pub fn next(edge: usize) -> usize {
    if edge % 3 == 2 { edge - 2 } else { edge + 1 }
}

#[inline]
pub fn previous(edge: usize) -> usize {
    if edge.is_multiple_of(3) { edge + 2 } else { edge - 1 }
}

impl Triangulation {
    /// One triangle round the finite `points`, none of which is inserted yet.
    pub fn enclosing(mut points: Vec<Vec2>) -> Self {
        let count = points.len();
        let centre = points.first().copied().unwrap_or_default();
        let spread = points.iter().map(|point| (point - centre).abs().max()).fold(0.0, f64::max);
        let reach = 8.0 * spread + 1e-9 * centre.abs().max() + 1e-100;
        points
            .extend([Vec2::new(-1.0, -0.6), Vec2::new(1.0, -0.7), Vec2::new(0.1, 1.0)].map(|way| centre + way * reach));
        let mut edges = Vec::with_capacity(6 * count + 3);
        edges.extend((0..3).map(|i| HalfEdge { from: (count + i) as u32, twin: NO_TWIN, weight: 0 }));
        let mut leaving = vec![0; count + 3];
        leaving[count..].copy_from_slice(&[0, 1, 2]);
        Self { points, edges, leaving, pending: Vec::new() }
    }

    #[inline]
    pub fn point(&self, vertex: usize) -> Vec2 {
        self.points[vertex]
    }

    pub fn triangle_count(&self) -> usize {
        self.edges.len() / 3
    }

    #[inline]
    pub fn from(&self, edge: usize) -> usize {
        self.edges[edge].from as usize
    }

    #[inline]
    pub fn to(&self, edge: usize) -> usize {
        self.from(next(edge))
    }

    #[inline]
    pub fn twin(&self, edge: usize) -> Option<usize> {
        let twin = self.edges[edge].twin;
        (twin != NO_TWIN).then_some(twin as usize)
    }

    /// The twin of a half-edge that is no boundary.
    #[inline]
    pub fn across(&self, edge: usize) -> Option<usize> {
        self.twin(edge).filter(|_| self.edges[edge].weight == 0)
    }

    /// The corners of a half-edge's triangle, beginning with the half-edge's ends.
    #[inline]
    pub fn corners(&self, edge: usize) -> [usize; 3] {
        [self.from(edge), self.to(edge), self.from(previous(edge))]
    }

    /// The ends of an inner half-edge, the corner on its left, and the corner on its right.
    #[inline]
    pub fn quad(&self, edge: usize) -> Option<[usize; 4]> {
        let [a, b, c] = self.corners(edge);
        Some([a, b, c, self.from(previous(self.across(edge)?))])
    }

    /// How many more times a boundary runs along this half-edge than against it.
    pub fn weight(&self, edge: usize) -> i32 {
        self.edges[edge].weight
    }

    pub fn add_weight(&mut self, edge: usize, weight: i32) {
        self.edges[edge].weight += weight;
        if let Some(twin) = self.twin(edge) {
            self.edges[twin].weight -= weight;
        }
    }

    /// The half-edges that leave an inserted vertex, anticlockwise.
    pub fn star(&self, vertex: usize) -> impl Iterator<Item = usize> {
        let first = self.leaving[vertex] as usize;
        std::iter::successors(Some(first), move |&edge| self.twin(previous(edge)).filter(|&edge| edge != first))
    }

    /// A half-edge that leaves an inserted vertex.
    pub fn leaving(&self, vertex: usize) -> usize {
        self.leaving[vertex] as usize
    }

    #[inline]
    pub fn turns_left(&self, a: usize, b: usize, point: Vec2) -> bool {
        orientation(self.points[a], self.points[b], point) > 0.0
    }

    /// Walks from the triangle of `start` to the point. `None` if a boundary is in the way.
    pub fn locate(&self, point: Vec2, start: usize) -> Option<Location> {
        let side = |edge: usize| orientation(self.points[self.from(edge)], self.points[self.to(edge)], point);
        let (mut entry, mut entry_side) = (start, side(start));
        if entry_side < 0.0 {
            (entry, entry_side) = (self.across(start)?, 1.0);
        }
        // A walk that always tries the same way first can circle for ever, unless the triangulation is Delaunay.
        let mut coin = 0x9e37_79b9_u32;
        'walk: loop {
            coin = coin.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let mut exits = [next(entry), previous(entry)];
            if coin >> 31 == 1 {
                exits.reverse();
            }
            let mut sides = [(entry, entry_side); 3];
            for (i, exit) in exits.into_iter().enumerate() {
                sides[i] = (exit, side(exit));
                if sides[i].1 < 0.0 {
                    (entry, entry_side) = (self.across(exit)?, 1.0);
                    continue 'walk;
                }
            }
            let mut touched = sides.into_iter().filter(|&(_, side)| side == 0.0).map(|(edge, _)| edge);
            return Some(match (touched.next(), touched.next()) {
                (None, _) => Location::Inside(entry),
                (Some(edge), None) => Location::OnEdge(edge),
                (Some(one), Some(other)) => Location::AtVertex(self.from(if next(one) == other { other } else { one })),
            });
        }
    }

    /// Adds a point that is not inserted yet.
    pub fn add_point(&mut self, point: Vec2) -> usize {
        self.points.push(point);
        self.leaving.push(0);
        self.points.len() - 1
    }

    /// Inserts a vertex in a triangle or on an inner edge, then flips the edges that face it for as long as
    /// `prefers_flip` says so of their [`quad`](Self::quad). Only triangles round the vertex change.
    pub fn insert(&mut self, vertex: usize, location: Location, prefers_flip: impl Fn(&Self, [usize; 4]) -> bool) {
        let (Location::Inside(first) | Location::OnEdge(first)) = location else { return };
        let (first_next, first_previous) = (next(first), previous(first));
        let [a, b, c] = self.corners(first).map(|corner| corner as u32);
        let (second, third, centre) = (self.edges.len(), self.edges.len() + 3, vertex as u32);
        let outer = [self.edges[first_next], self.edges[first_previous]];
        let inner = |from: u32, twin: usize| HalfEdge { from, twin: twin as u32, weight: 0 };
        self.edges.extend([outer[0], inner(c, third + 2), inner(centre, first_next)]);
        self.edges.extend([outer[1], inner(a, first_previous), inner(centre, second + 1)]);
        self.edges[first_next] = inner(b, second + 2);
        self.edges[first_previous] = inner(centre, third + 1);
        self.settle(second, outer[0]);
        self.settle(third, outer[1]);
        self.leaving[vertex] = first_previous as u32;

        let mut pending = std::mem::take(&mut self.pending);
        pending.extend([second, third]);
        if let Location::OnEdge(_) = location {
            pending.extend(self.flip(first));
        } else {
            pending.push(first);
        }
        while let Some(edge) = pending.pop() {
            if self.quad(edge).is_some_and(|quad| prefers_flip(self, quad) && self.is_convex(quad)) {
                pending.extend(self.flip(edge));
            }
        }
        self.pending = pending;
    }

    /// Whether a [`quad`](Self::quad)'s other diagonal lies within it.
    #[inline]
    pub fn is_convex(&self, [a, b, c, d]: [usize; 4]) -> bool {
        self.turns_left(a, d, self.points[c]) && self.turns_left(b, c, self.points[d])
    }

    /// Replaces an inner edge by its quad's other diagonal. Returns the two half-edges that face the corner which
    /// was on its left. The same two triangles hold the result.
    pub fn flip(&mut self, edge: usize) -> [usize; 2] {
        let twin = self.edges[edge].twin as usize;
        let (edge_next, twin_next) = (next(edge), next(twin));
        let (left, right) = (self.edges[previous(edge)].from, self.edges[previous(twin)].from);
        let (to_left, to_right) = (self.edges[edge_next], self.edges[twin_next]);
        self.settle(edge, to_right);
        self.settle(twin, to_left);
        self.edges[edge_next] = HalfEdge { from: right, twin: twin_next as u32, weight: 0 };
        self.edges[twin_next] = HalfEdge { from: left, twin: edge_next as u32, weight: 0 };
        [edge, previous(twin)]
    }

    /// Flips edges, beginning with those `pending`, until `prefers_flip` wants no more.
    pub fn improve(&mut self, mut pending: Vec<usize>, prefers_flip: impl Fn(&Self, [usize; 4]) -> bool) {
        // A rule that varies from place to place may never be content.
        let mut flips_left = 16 * self.edges.len();
        while let Some(edge) = pending.pop().filter(|_| flips_left > 0) {
            if self.quad(edge).is_some_and(|quad| prefers_flip(self, quad) && self.is_convex(quad)) {
                let [one, other] = self.flip(edge);
                pending.extend([one, other, previous(one), next(other)]);
                flips_left -= 1;
            }
        }
    }

    /// Puts a half-edge in a new slot and updates what points at it.
    #[inline]
    fn settle(&mut self, slot: usize, edge: HalfEdge) {
        self.edges[slot] = edge;
        self.leaving[edge.from as usize] = slot as u32;
        if edge.twin != NO_TWIN {
            self.edges[edge.twin as usize].twin = slot as u32;
        }
    }
}
