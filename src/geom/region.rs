//! The constrained Delaunay triangulation of a region bounded by loops.
//!
//! Points go in one by one, and the loops' segments are then recovered by flips (Sloan, "A fast algorithm for
//! generating constrained Delaunay triangulations", 1993). Loops that cross or touch are no error: they are
//! reconnected so that they do not, and each such place is reported.

use std::collections::VecDeque;

use super::triangulation::{Location, next, orientation, previous};
use super::{Metric, Triangulation, Vec2, signed_area};

/// A triangulated region. Its first vertices are the loops' points, in order.
#[derive(Clone, Debug)]
pub struct Region {
    pub triangulation: Triangulation,
    /// For each triangle, whether it belongs to the region.
    pub inside: Vec<bool>,
    /// The loops' segments, turned so that the region is on their left.
    pub boundary: Vec<[usize; 2]>,
    /// Where the triangles' outline is not `boundary`.
    pub conflicts: Vec<Conflict>,
    /// Points of loops that are neither the largest nor a hole in it.
    pub islands: Vec<usize>,
}

/// A flaw in a region's loops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conflict {
    /// Two points are equal, and the triangles use only `kept`.
    Equal {
        dropped: usize,
        kept: usize,
    },
    /// A point lies on a segment.
    Touch {
        segment: [usize; 2],
        point: usize,
    },
    Cross {
        segments: [[usize; 2]; 2],
    },
    /// Part of a loop runs the wrong way round, and is left out.
    Twist,
}

fn is_not_delaunay(triangulation: &Triangulation, quad: [usize; 4]) -> bool {
    Metric::EUCLIDEAN.prefers_other_diagonal(quad.map(|vertex| triangulation.point(vertex)))
}

impl Region {
    /// Triangulates what lies within an odd number of the loops, whichever way they run. `points` holds the loops
    /// one after another, `lengths` says how many each has, and any more are inner points. `None` if a point is not finite, or if the loops are
    /// a hopeless tangle.
    pub fn new(points: Vec<Vec2>, lengths: &[usize]) -> Option<Self> {
        // The bound keeps the products in the exact side test from overflowing.
        if !points.iter().all(|point| point.x.abs() < 1e100 && point.y.abs() < 1e100) {
            return None;
        }
        let count = points.len();
        let boundary = directed_segments(&points, lengths);
        let triangulation = Triangulation::enclosing(points);
        let mut region =
            Self { triangulation, inside: Vec::new(), boundary, conflicts: Vec::new(), islands: Vec::new() };
        let vertices = region.insert_points(count)?;
        let merged = region.conflicts.len();

        let mut segments: Vec<[usize; 2]> =
            region.boundary.iter().rev().map(|ends| ends.map(|end| vertices[end])).collect();
        while let Some(segment) = segments.pop() {
            region.recover(segment, &mut segments)?;
            if region.conflicts.len() > 4 * count + 64 {
                return None;
            }
        }

        let windings = region.windings(count);
        // Several clean loops may be islands and separate outlines, whose directions were guessed wrongly.
        if lengths.len() > 1 && region.conflicts.len() == merged {
            region.inside = windings.iter().map(|winding| winding % 2 != 0).collect();
            let negative = (0..windings.len()).filter(|&triangle| windings[triangle] < 0);
            region.islands = negative.map(|triangle| region.triangulation.from(3 * triangle)).collect();
        } else {
            region.inside = windings.iter().map(|&winding| winding > 0).collect();
            region.conflicts.extend(windings.iter().any(|&winding| winding < 0).then_some(Conflict::Twist));
        }
        Some(region)
    }

    /// The triangles of the region, anticlockwise.
    pub fn triangles(&self) -> impl Iterator<Item = [usize; 3]> {
        let inside = self.inside.iter().enumerate().filter(|(_, inside)| **inside);
        inside.map(|(triangle, _)| self.triangulation.corners(3 * triangle))
    }

    /// Inserts the points, and returns the vertex that stands for each.
    fn insert_points(&mut self, count: usize) -> Option<Vec<usize>> {
        let mut vertices: Vec<usize> = (0..count).collect();
        // Coarse to fine along the loops: each point has a neighbour to walk from, and causes few flips.
        let strides = (0..count.max(1).next_power_of_two().ilog2()).rev().map(|power| 1 << power);
        let order = strides.flat_map(|stride: usize| (stride..count).step_by(2 * stride).map(move |i| (i, i - stride)));
        for (point, neighbour) in (count > 0).then_some((0, 0)).into_iter().chain(order) {
            let start = self.triangulation.leaving(vertices[neighbour]);
            match self.triangulation.locate(self.triangulation.point(point), start)? {
                Location::AtVertex(kept) => {
                    vertices[point] = kept;
                    self.conflicts.push(Conflict::Equal { dropped: point, kept });
                }
                location => self.triangulation.insert(point, location, is_not_delaunay),
            }
        }
        Some(vertices)
    }

    /// Makes a segment an edge, or else replaces it by shorter ones in `segments`.
    fn recover(&mut self, segment @ [a, b]: [usize; 2], segments: &mut Vec<[usize; 2]>) -> Option<()> {
        let mesh = &mut self.triangulation;
        if a == b {
            return Some(());
        }
        if let Some(edge) = edge_between(mesh, a, b) {
            mesh.add_weight(edge, 1);
            return Some(());
        }
        let (start, end) = (mesh.point(a), mesh.point(b));
        let side = |mesh: &Triangulation, vertex: usize| orientation(start, end, mesh.point(vertex));
        let first = mesh
            .star(a)
            .find(|&edge| side(mesh, mesh.to(edge)) <= 0.0 && side(mesh, mesh.from(previous(edge))) > 0.0)?;

        // Each crossed half-edge runs from the segment's right to its left.
        let (mut crossed, mut edge, mut corner) = (VecDeque::new(), next(first), mesh.to(first));
        while corner != b {
            if side(mesh, corner) == 0.0 {
                self.conflicts.push(Conflict::Touch { segment, point: corner });
                segments.extend([[corner, b], [a, corner]]);
                return Some(());
            }
            let ends = [mesh.from(edge), mesh.to(edge)];
            if mesh.weight(edge) != 0 {
                // Swapping the ends of two crossing segments shortens them, so this comes to an end.
                let sign = mesh.weight(edge).signum();
                let [c, d] = if sign > 0 { ends } else { [ends[1], ends[0]] };
                mesh.add_weight(edge, -sign);
                self.conflicts.push(Conflict::Cross { segments: [segment, [c, d]] });
                segments.extend([[c, b], [a, d]]);
                return Some(());
            }
            crossed.push_back(ends);
            let twin = mesh.twin(edge)?;
            corner = mesh.from(previous(twin));
            edge = if side(mesh, corner) > 0.0 { next(twin) } else { previous(twin) };
        }

        let mut changed = Vec::new();
        while let Some([from, to]) = crossed.pop_front() {
            let edge = edge_between(mesh, from, to)?;
            let quad @ [_, _, left, right] = mesh.quad(edge)?;
            if !mesh.is_convex(quad) {
                crossed.push_back([from, to]);
                continue;
            }
            changed.extend(mesh.flip(edge).map(|edge| edge - edge % 3));
            let sides = [side(mesh, left), side(mesh, right)];
            if sides[0].min(sides[1]) < 0.0 && sides[0].max(sides[1]) > 0.0 {
                crossed.push_back([left, right]);
            }
        }
        mesh.add_weight(edge_between(mesh, a, b)?, 1);
        mesh.improve(changed.into_iter().flat_map(|first| first..first + 3).collect(), is_not_delaunay);
        Some(())
    }

    /// How many times the boundary winds round each triangle, found by spreading in from a far vertex.
    fn windings(&self, far_vertex: usize) -> Vec<i32> {
        const UNSEEN: i32 = i32::MIN;
        let mesh = &self.triangulation;
        let mut windings = vec![UNSEEN; mesh.triangle_count()];
        let mut pending = Vec::with_capacity(windings.len());
        pending.push(mesh.leaving(far_vertex) / 3);
        windings[pending[0]] = 0;
        while let Some(triangle) = pending.pop() {
            for edge in 3 * triangle..3 * triangle + 3 {
                if let Some(twin) = mesh.twin(edge).filter(|twin| windings[twin / 3] == UNSEEN) {
                    windings[twin / 3] = windings[triangle] - mesh.weight(edge);
                    pending.push(twin / 3);
                }
            }
        }
        windings
    }
}

fn edge_between(mesh: &Triangulation, a: usize, b: usize) -> Option<usize> {
    // A far vertex has an open star, which a search from it could miss the edge in.
    let from_b = || mesh.star(b).find(|&edge| mesh.to(edge) == a).and_then(|edge| mesh.twin(edge));
    mesh.star(a).find(|&edge| mesh.to(edge) == b).or_else(from_b)
}

/// The loops' segments, with the largest loop anticlockwise and the others clockwise.
fn directed_segments(points: &[Vec2], lengths: &[usize]) -> Vec<[usize; 2]> {
    let mut end = 0;
    let ranges = lengths.iter().map(|length| {
        end += length;
        (end - length..end, signed_area(points[end - length..end].iter().copied()))
    });
    let loops: Vec<_> = ranges.collect();
    let largest = loops.iter().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).map(|(range, _)| range.clone());
    let mut segments = Vec::with_capacity(end);
    for (range, area) in loops {
        let as_given = (area >= 0.0) == (Some(&range) == largest.as_ref());
        for from in range.clone() {
            let to = if from + 1 == range.end { range.start } else { from + 1 };
            segments.push(if as_given { [from, to] } else { [to, from] });
        }
    }
    segments
}
