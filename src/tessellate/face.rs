//! Meshing one face within its sampled edges.

use super::chart::{Chart, Point, Ring};
use super::edges::{Split, limits_beside};
use super::gauge::{Gauge, Node};
use super::outline::{Outline, Place};
use super::polyline::Limits;
use super::refine::refine;
use super::sizing::Sizing;
use super::{Settings, TooFine, patch, rows, seam};
use crate::brep::{Coedge, FaceError};
use crate::geom::{Bounds, Metric, Region, Surface, Vec2, Vec3, round_pairs};
use crate::mesh::is_collapsed;

/// How often a face makes its own seams finer before it settles for what it has.
const MOST_SEAM_REFINEMENTS: usize = 4;

/// The triangles of one face, anticlockwise about its surface's normal.
#[derive(Clone, Debug, Default)]
pub(super) struct FaceMesh {
    pub points: Vec<Point>,
    pub triangles: Vec<[u32; 3]>,
    pub deviation: f64,
    /// How many of its points took refinement to place; 0 where its loops touch or cross.
    refined: usize,
}

impl FaceMesh {
    /// Other faces are meshed afresh about as fast as they are amended, and get shapelier triangles that way.
    pub fn is_worth_keeping(&self) -> bool {
        self.refined >= 4
    }
}

/// Why a face has no mesh yet.
pub(super) enum Setback {
    /// Its edges need these samples first. It may have a mesh already, which they would unfold.
    Coarse(Vec<Split>, Option<Box<FaceMesh>>),
    Failed(FaceError),
}

/// Meshes a face. Unless it `may_split` its edges, it makes the best of them as they are.
pub(super) fn mesh(outline: &Outline, settings: &Settings, may_split: bool) -> Result<FaceMesh, Setback> {
    let face = outline.face;
    let chart = Chart::new(&face.surface, settings.tolerance);
    let gauge = Gauge::new(&face.surface, settings.tolerance);
    let mut attempt = Attempt { outline, gauge, settings, may_split, merges: false, slack: 0.0 };
    if face.loops.is_empty() {
        return Err(attempt.failure("it has no boundary"));
    }
    let rings_of = |loops: &[Vec<Coedge>]| {
        let outlines = loops.iter().map(|coedges| outline.positions(coedges)).filter(|positions| positions.len() > 1);
        outlines.filter_map(|positions| chart.ring(&positions)).collect::<Vec<Ring>>()
    };
    let mut seams = limits_beside(&face.surface, settings);
    let mut refinements_left = if chart.domain.iter().any(|range| range.periodic) { MOST_SEAM_REFINEMENTS } else { 0 };
    loop {
        let mut rings = pinched(outline)
            .and_then(|positions| Some(vec![chart.ring(&positions)?]))
            .unwrap_or_else(|| rings_of(&face.loops));
        if rings.is_empty() {
            return Ok(FaceMesh::default());
        }
        // Chords can turn a thin face inside out without crossing.
        if let ([ring], true) = (&rings[..], attempt.may_split)
            && !ring.winds()
            && ring.area() <= 0.0
            && ring.width(&face.surface) < settings.tolerance
        {
            outline.ask(round_pairs(&ring.points).map(|(a, b)| ([a.position, b.position], Place::Middle)))?;
        }
        if let (Surface::Plane(_), [ring]) = (&face.surface, &rings[..])
            && let Some(triangles) = small_polygon(ring)
        {
            return Ok(FaceMesh { points: rings.swap_remove(0).points, triangles, ..FaceMesh::default() });
        }
        // A closed edge that is flagged the wrong way round makes a loop with a seam wind twice.
        let seamless = |cause| {
            seam::lay_flat(&chart, rings_of(&face.loops_without_seams()), seams).map_err(|_| attempt.failure(cause))
        };
        let flat = seam::lay_flat(&chart, rings, seams).or_else(seamless)?;
        if !attempt.may_split {
            attempt.allow_for_sloppiness(&flat);
        }
        match attempt.run(&flat)? {
            Outcome::Done(mesh) => return Ok(mesh),
            Outcome::LongSegment if refinements_left > 0 => {
                (seams, refinements_left) =
                    (Limits { sag: seams.sag / 3.0, turn: seams.turn / 1.5 }, refinements_left - 1);
            }
            Outcome::LongSegment => attempt.may_split = false,
            Outcome::Twisted => (attempt.may_split, attempt.merges) = (false, true),
        }
    }
}

/// The outline of a bend with no room inside, as one loop. Its two ends touch in the centre of a torus without a hole,
/// and each runs from one pole there to the other.
fn pinched(outline: &Outline) -> Option<Vec<Vec3>> {
    let pinch = outline.face.surface.pinch()?;
    let ends: [_; 2] = outline.face.loops_without_seams().try_into().ok()?;
    let [first, second] = ends.map(|coedges| {
        let positions = outline.positions(&coedges);
        let near = 1e-3 * Bounds::of(positions.iter().copied()).diagonal();
        let centre = positions.iter().position(|position| (position - pinch).norm() < near)?;
        Some([&positions[centre..], &positions[..=centre]].concat())
    });
    let mut both = [first?, second?].concat();
    both.dedup();
    both.truncate(both.len() - usize::from(both.first() == both.last()));
    Some(both)
}

/// The triangles of a clean triangle or convex quadrilateral, as most flat faces are.
fn small_polygon(ring: &Ring) -> Option<Vec<[u32; 3]>> {
    let count = ring.points.len();
    let corner = |index: usize| ring.points[index % count].uv;
    let turns_left = |index: usize| {
        let (inward, onward) = (corner(index + 1) - corner(index), corner(index + 2) - corner(index + 1));
        inward.perp(&onward) > 1e-9 * (inward.norm_squared() + onward.norm_squared())
    };
    (count <= 4 && (0..count).all(turns_left)).then(|| match count {
        3 => vec![[0, 1, 2]],
        _ if Metric::EUCLIDEAN.prefers_other_diagonal([0, 2, 3, 1].map(corner)) => vec![[0, 1, 3], [1, 2, 3]],
        _ => vec![[0, 1, 2], [0, 2, 3]],
    })
}

/// One try at meshing a face.
struct Attempt<'a> {
    outline: &'a Outline<'a>,
    gauge: Gauge<'a>,
    settings: &'a Settings,
    may_split: bool,
    /// Whether points of a loop that are within the tolerance of each other count as one.
    merges: bool,
    /// How much further than the tolerance the outline itself lies from the surface.
    slack: f64,
}

enum Outcome {
    Done(FaceMesh),
    /// A segment is too long that is no edge's: it is a seam's, or it bridges a gap in a loop.
    LongSegment,
    /// Long segments cross, as they do where a tiny edge at a corner runs backwards.
    Twisted,
}

impl Attempt<'_> {
    fn failure(&self, cause: impl Into<String>) -> Setback {
        Setback::Failed(self.outline.face.error(cause))
    }

    /// Segments keep close to their edges, so one that no split brings near the surface is the file's doing: a
    /// vertex off its curve, or a gap in a loop. The face cannot keep closer than its outline does.
    fn allow_for_sloppiness(&mut self, rings: &[Ring]) {
        let (surface, tolerance) = (&self.outline.face.surface, self.settings.tolerance);
        let gauge = Gauge::new(surface, tolerance);
        let excess = |(a, b): (&Point, &Point)| {
            let sag = gauge.edge(&gauge.node(*a), &gauge.node(*b)).peak;
            // Only an outline that was traced wrongly strays by a good part of a segment's length.
            if sag < 0.5 * (a.position - b.position).norm() + 2.0 * tolerance { sag - tolerance } else { 0.0 }
        };
        let most = rings.iter().flat_map(|ring| round_pairs(&ring.points)).map(excess).fold(0.0, f64::max);
        self.slack = if most > 0.0 { 1.5 * most + 0.5 * tolerance } else { 0.0 };
        self.gauge = Gauge::new(surface, tolerance + self.slack);
    }

    /// Meshes within rings that close in the parameter plane.
    fn run(&self, rings: &[Ring]) -> Result<Outcome, Setback> {
        let (surface, tolerance) = (&self.outline.face.surface, self.settings.tolerance);

        let lengths: Vec<usize> = rings.iter().map(|ring| ring.points.len()).collect();
        let mut points = Vec::with_capacity(lengths.iter().sum());
        rings.iter().for_each(|ring| self.add_ring(ring, &mut points));

        let sizing =
            (!matches!(surface, Surface::Plane(_))).then(|| Sizing::new(surface, rings, self.settings, self.may_split));
        let mut nodes: Vec<Node> =
            sizing.map_or(Vec::new(), |_| points.iter().map(|point| self.gauge.node(*point)).collect());
        self.check_nearness(&points, &nodes)?;
        if let (Surface::Torus { .. }, Some(sizing)) = (surface, &sizing) {
            let inner =
                rows::points_within(rings, &self.gauge, sizing).ok_or_else(|| self.failure(TooFine.to_string()))?;
            nodes.extend(inner.into_iter().map(|uv| self.gauge.node_at(uv)));
            points.extend(nodes[points.len()..].iter().map(|node| node.point));
        }
        let region = Region::new(plane_points(&points), &lengths)
            .ok_or_else(|| self.failure("its loops are a tangle on its surface"))?;
        if self.may_split {
            self.outline.untangle(&region, &points, &lengths)?;
        }

        let (mut triangles, mut deviation, mut unfolding, given) = (Vec::new(), 0.0, Vec::new(), points.len());
        if let Some(sizing) = sizing {
            let refined = refine(&self.gauge, sizing, region.triangulation, &region.inside, nodes);
            let refined = refined.ok_or_else(|| self.failure("refining it does not reach the tolerance"))?;
            if self.may_split && !refined.too_long.is_empty() {
                let cuts =
                    |&(ends, parts): &([usize; 2], usize)| (ends.map(|end| points[end].position), Place::Evenly(parts));
                return self.outline.ask(refined.too_long.iter().map(cuts)).map(|()| Outcome::LongSegment);
            }
            points.extend(refined.nodes[points.len()..].iter().map(|node| node.point));
            if self.may_split && !refined.folded.is_empty() {
                let beside = |corners: &[usize; 3]| {
                    ([0, 1].map(|i| points[corners[i]].position), Place::Beside(points[corners[2]].position))
                };
                unfolding = self.outline.splits(refined.folded.iter().map(beside));
            }
            (triangles, deviation) = (refined.triangles, refined.deviation - self.slack);
        } else {
            triangles.extend(region.triangles());
        }
        let (is_within, is_clean) = (deviation <= tolerance * (1.0 + 1e-5), region.conflicts.is_empty());
        let may_keep = is_within && is_clean;
        if !unfolding.is_empty() && !may_keep {
            return Err(Setback::Coarse(unfolding, None));
        }
        if !is_within {
            return Err(self.failure(format!("its mesh stays {deviation:.3e} mm from the surface, over the tolerance")));
        }

        if !is_clean {
            let positions: Vec<Vec3> = points.iter().map(|point| point.position).collect();
            let patches = patch::missing_triangles(&positions, &region.boundary, &triangles)
                .ok_or_else(|| self.failure("its loops cross all along"))?;
            let is_wide = |corners: &&[usize; 3]| patch::width(corners.map(|corner| positions[corner])) > tolerance;
            for corners in patches.iter().filter(is_wide) {
                if !self.merges {
                    return Ok(Outcome::Twisted);
                }
                let nodes = corners.map(|corner| self.gauge.node(points[corner]));
                let sloppiness = nodes.iter().map(|node| (node.foot - node.point.position).norm()).fold(0.0, f64::max);
                if self.gauge.triangle(nodes.each_ref()).1 > tolerance + 2.0 * sloppiness {
                    let at = positions[corners[0]];
                    return Err(self.failure(format!("its loops cross near ({}, {}, {})", at.x, at.y, at.z)));
                }
            }
            triangles.extend(patches);
        }
        let has_area = |corners: &[usize; 3]| !is_collapsed(&corners.map(|corner| points[corner].position));
        let triangles =
            triangles.into_iter().filter(has_area).map(|corners| corners.map(|corner| corner as u32)).collect();
        let mesh = FaceMesh { refined: if is_clean { points.len() - given } else { 0 }, points, triangles, deviation };
        if unfolding.is_empty() { Ok(Outcome::Done(mesh)) } else { Err(Setback::Coarse(unfolding, Some(mesh.into()))) }
    }

    /// Edges may be sloppy, but a surface that is further from them than the face is large is not theirs.
    fn check_nearness(&self, points: &[Point], nodes: &[Node]) -> Result<(), Setback> {
        let gap = nodes.iter().map(|node| (node.foot - node.point.position).norm()).fold(0.0, f64::max);
        if gap > 100.0 * self.settings.tolerance
            && gap > Bounds::of(points.iter().map(|point| point.position)).diagonal()
        {
            return Err(self.failure(format!("its edges lie {gap:.3e} mm from its surface")));
        }
        Ok(())
    }

    /// Adds a ring's points, with each pole midway between its neighbours.
    fn add_ring(&self, ring: &Ring, points: &mut Vec<Point>) {
        let first = points.len();
        points.extend(&ring.points);
        let points = &mut points[first..];
        for index in 1..points.len() {
            if let Some(pole) = points[index].pole {
                let (before, free) = (points[index - 1], 1 - pole.axis as usize);
                let after = points[index..].iter().find(|point| point.pole.is_none()).unwrap_or(&points[0]);
                points[index].uv[free] =
                    if before.pole.is_some() { before.uv[free] } else { (before.uv[free] + after.uv[free]) / 2.0 };
            }
        }
        let mut kept = points[0];
        let is_near = |a: &Point, b: &Point| {
            a.pole.is_none() && b.pole.is_none() && (a.position - b.position).norm() < self.settings.tolerance
        };
        for index in (1..points.len()).filter(|_| self.merges) {
            if let Some(near) = [kept, points[0]]
                .iter()
                .find(|other| is_near(other, &points[index]) && (other.position != points[index].position))
            {
                // Points on the two sides of a seam are near in space, but a period apart.
                let (domain, own) = (self.outline.face.surface.domain(), points[index].uv);
                points[index].uv = Vec2::from_fn(|axis, _| domain[axis].nearest_repeat(near.uv[axis], own[axis]));
            } else {
                kept = points[index];
            }
        }
    }
}

/// The least and greatest parameters.
pub(super) fn extent(points: &[Point]) -> [Vec2; 2] {
    let nothing = [Vec2::repeat(f64::INFINITY), Vec2::repeat(f64::NEG_INFINITY)];
    points.iter().fold(nothing, |[least, most], point| [least.inf(&point.uv), most.sup(&point.uv)])
}

/// Where the points go in the triangulation. A pole goes far off, so that every edge to it follows a meridian.
fn plane_points(points: &[Point]) -> Vec<Vec2> {
    let [least, most] = extent(points);
    let far = |point: &Point, axis: usize, is_max: bool| {
        point.uv + Vec2::ith(axis, (most - least)[axis] * if is_max { 1e9 } else { -1e9 })
    };
    points.iter().map(|point| point.pole.map_or(point.uv, |pole| far(point, pole.axis as usize, pole.is_max))).collect()
}
