//! The largest distance from one surface to another (Hausdorff's), by branch and bound.
//!
//! The distance to one triangle is convex, so over a convex polygon it is largest at a corner. That bounds the
//! distance to the whole surface from above, and any measured point bounds the answer from below. A polygon whose
//! bound is too high is cut along the edges of the triangle nearest to it, so two meshes of one surface take work in
//! proportion to their overlay, however fine the precision.

use rayon::prelude::*;
use smallvec::SmallVec;

use crate::geom::Vec3;
use crate::mesh::{Nearest, TriangleTree, triangle_distance};

/// Triangles of one task. Tasks share nothing, so the result does not depend on their timing.
const CHUNK: usize = 2048;

/// A convex polygon.
type Polygon = SmallVec<[Vec3; 6]>;

/// A point of a surface, and its distance from the other.
#[derive(Clone, Copy, Debug)]
pub struct Farthest {
    pub point: Vec3,
    pub distance: f64,
}

impl Farthest {
    pub fn max(self, other: Self) -> Self {
        if other.distance > self.distance { other } else { self }
    }
}

/// How closely to search.
#[derive(Clone, Copy, Debug)]
pub struct Precision {
    /// The distance at which the verdict turns. The search is finest just under it.
    pub limit: f64,
    /// How far the true distance may exceed a small one that is found.
    pub slack: f64,
    /// Distances up to this are rounding error.
    pub noise: f64,
}

impl Precision {
    /// The distance that no point exceeds, once the search has ended with `found`.
    pub fn ceiling(&self, found: f64) -> f64 {
        let loose = found + self.slack.max(found / 100.0);
        if found > self.limit { loose } else { loose.min(self.limit.max(found + self.slack / 10.0)) }
    }
}

/// The vertex of `from` that is farthest from `to`. It is often the answer, and always a good start.
pub fn farthest_vertex(from: &TriangleTree, to: &TriangleTree, precision: Precision) -> Farthest {
    let search = |start: Farthest, vertices: &[Vec3], step: usize| {
        let mut search = Search::new(to, precision, start);
        vertices.iter().step_by(step).for_each(|&vertex| search.measure(vertex));
        search.farthest
    };
    let start = search(Farthest { point: from.positions()[0], distance: 0.0 }, from.positions(), CHUNK / 4);
    from.positions().par_chunks(CHUNK).map(|chunk| search(start, chunk, 1)).reduce(|| start, Farthest::max)
}

/// The point of `from` that is farthest from `to`, or `start` where none is farther.
pub fn farthest_point(from: &TriangleTree, to: &TriangleTree, precision: Precision, start: Farthest) -> Farthest {
    let count = from.triangles().len();
    let search = |first: usize| {
        let mut search = Search::new(to, precision, start);
        (first..count.min(first + CHUNK)).for_each(|triangle| search.cover(from.corners(triangle)));
        search.farthest
    };
    (0..count).into_par_iter().step_by(CHUNK).map(search).reduce(|| start, Farthest::max)
}

struct Search<'a> {
    to: &'a TriangleTree,
    precision: Precision,
    farthest: Farthest,
    /// The triangle that the last query found.
    hint: usize,
    pending: Vec<Polygon>,
}

impl<'a> Search<'a> {
    fn new(to: &'a TriangleTree, precision: Precision, farthest: Farthest) -> Self {
        Self { to, precision, farthest, hint: 0, pending: Vec::new() }
    }

    fn measure(&mut self, point: Vec3) {
        self.query(point, |_| true);
    }

    /// Finds a `useful` triangle that shows the point to be no new record, or else the nearest, and keeps the record.
    fn query(&mut self, point: Vec3, useful: impl Fn(&Nearest) -> bool) -> Nearest {
        let record = self.farthest.distance + self.precision.noise;
        let record = record * record;
        let found = self.to.nearest(point, self.hint, |near| near.distance_squared <= record && useful(near));
        if found.distance_squared > record {
            self.farthest = Farthest { point, distance: found.distance_squared.sqrt() };
        }
        self.hint = found.triangle;
        found
    }

    /// Goes on until every point of a triangle is known to be under the ceiling.
    fn cover(&mut self, triangle: [Vec3; 3]) {
        self.pending.push(Polygon::from_slice(&triangle));
        while let Some(polygon) = self.pending.pop() {
            let centre = polygon.iter().sum::<Vec3>() / polygon.len() as f64;
            let radius = polygon.iter().map(|corner| (corner - centre).norm_squared()).fold(0.0, f64::max).sqrt();
            let room = (self.ceiling() - radius).max(0.0);
            let found = self.query(centre, |near| near.over || near.distance_squared <= room * room);
            let nearest = self.to.corners(found.triangle);
            if found.distance_squared < room * room || self.stray_corner(&polygon, &nearest).is_none() {
                continue;
            }
            let before = self.pending.len();
            let inner = self.cut_overhangs(polygon, centre, &nearest);
            let Some(corner) = self.stray_corner(&inner, &nearest) else { continue };
            self.measure(corner);
            if self.stray_corner(&inner, &nearest).is_none() {
                continue;
            }
            if self.pending.len() > before { self.pending.push(inner) } else { self.halve(&inner) }
        }
    }

    fn ceiling(&self) -> f64 {
        self.precision.ceiling(self.farthest.distance)
    }

    /// A corner of the polygon that is farther than the ceiling from a triangle.
    fn stray_corner(&self, polygon: &Polygon, triangle: &[Vec3; 3]) -> Option<Vec3> {
        let ceiling = self.ceiling();
        polygon.iter().copied().find(|&corner| triangle_distance(corner, triangle).0 > ceiling * ceiling)
    }

    /// Sets aside what reaches beyond the edges of a triangle, and returns the rest, which holds `centre`.
    fn cut_overhangs(&mut self, mut polygon: Polygon, centre: Vec3, &[a, b, c]: &[Vec3; 3]) -> Polygon {
        let normal = (b - a).cross(&(c - a));
        // Cutting a little outside the edges leaves fewer crumbs.
        let margin = (self.ceiling() - self.farthest.distance) / 2.0;
        for (start, end) in [(a, b), (b, c), (c, a)] {
            let Some(outwards) = (end - start).cross(&normal).try_normalize(0.0) else { continue };
            let beyond = |point: Vec3| (point - start).dot(&outwards) - margin;
            if beyond(centre) < 0.0 && polygon.iter().any(|&corner| beyond(corner) > margin / 4.0) {
                let [inner, outer] = split(&polygon, beyond);
                self.pending.push(outer);
                polygon = inner;
            }
        }
        polygon
    }

    /// Sets aside the two halves of a polygon, cut across its longest span.
    fn halve(&mut self, polygon: &Polygon) {
        let farthest_from = |point: Vec3| {
            let by_distance = |a: &Vec3, b: &Vec3| (a - point).norm_squared().total_cmp(&(b - point).norm_squared());
            polygon.iter().copied().max_by(by_distance).unwrap_or(point)
        };
        let start = farthest_from(polygon[0]);
        let span = farthest_from(start) - start;
        if span.norm() > self.precision.noise {
            self.pending.extend(split(polygon, |point| (point - start).dot(&span) - span.norm_squared() / 2.0));
        }
    }
}

/// The pieces of a polygon where a linear function is negative and where it is not.
fn split(polygon: &Polygon, level: impl Fn(Vec3) -> f64) -> [Polygon; 2] {
    let mut pieces = [Polygon::new(), Polygon::new()];
    let mut previous = polygon[polygon.len() - 1];
    let mut was = level(previous);
    for &corner in polygon {
        let is = level(corner);
        if (was < 0.0) != (is < 0.0) {
            let crossing = previous + (corner - previous) * (was / (was - is));
            pieces.iter_mut().for_each(|piece| piece.push(crossing));
        }
        pieces[usize::from(is >= 0.0)].push(corner);
        (previous, was) = (corner, is);
    }
    pieces
}
