//! Meshing one face within its sampled edges.

use super::chart::{Chart, Point, Ring};
use super::edges::{Split, limits_beside};
use super::gauge::{Gauge, Node};
use super::outline::{Outline, Place};
use super::polyline::Limits;
use super::refine::{Sizing, refine};
use super::{Settings, patch, rows, seam};
use crate::brep::FaceError;
use crate::geom::{Bounds, Metric, Region, Surface, Vec2, Vec3, round_pairs};

/// How often a face makes its own seams finer before it settles for what it has.
const MOST_SEAM_REFINEMENTS: usize = 4;

/// The triangles of one face, anticlockwise about its surface's normal.
#[derive(Clone, Debug, Default)]
pub(super) struct FaceMesh {
    pub points: Vec<Point>,
    pub triangles: Vec<[u32; 3]>,
    pub deviation: f64,
}

/// Why a face has no mesh yet.
pub(super) enum Setback {
    /// Its edges need these samples first.
    Coarse(Vec<Split>),
    Failed(FaceError),
}

/// Meshes a face. Unless it `may_split` its edges, it makes the best of them as they are.
pub(super) fn mesh(outline: &Outline, settings: &Settings, may_split: bool) -> Result<FaceMesh, Setback> {
    let face = outline.face;
    let chart = Chart::new(&face.surface, settings.tolerance);
    let rings: Vec<Ring> = outline.loops().filter_map(|positions| chart.ring(&positions)).collect();
    let mut attempt = Attempt {
        outline,
        chart,
        settings,
        may_split,
        seams: limits_beside(&face.surface, settings),
        may_refine_seams: true,
    };
    if rings.is_empty() {
        return if face.loops.is_empty() {
            Err(attempt.failure("it has no boundary"))
        } else {
            Ok(FaceMesh::default())
        };
    }
    if !attempt.chart.domain.iter().any(|range| range.periodic) {
        attempt.may_refine_seams = false;
        return attempt.run(rings).map(Option::unwrap_or_default);
    }
    for refinements in 0.. {
        attempt.may_refine_seams = refinements < MOST_SEAM_REFINEMENTS;
        let flat =
            seam::lay_flat(&attempt.chart, rings.clone(), attempt.seams).map_err(|cause| attempt.failure(cause))?;
        if let Some(mesh) = attempt.run(flat)? {
            return Ok(mesh);
        }
        attempt.seams = Limits { sag: attempt.seams.sag / 3.0, turn: attempt.seams.turn / 1.5 };
    }
    Ok(FaceMesh::default())
}

/// One try at meshing a face.
struct Attempt<'a> {
    outline: &'a Outline<'a>,
    chart: Chart<'a>,
    settings: &'a Settings,
    may_split: bool,
    /// The limits for borders that the face adds itself.
    seams: Limits,
    may_refine_seams: bool,
}

impl Attempt<'_> {
    fn failure(&self, cause: impl Into<String>) -> Setback {
        Setback::Failed(self.outline.face.error(cause))
    }

    /// Meshes within rings that close in the parameter plane. `None` where the seams must be finer.
    fn run(&self, rings: Vec<Ring>) -> Result<Option<FaceMesh>, Setback> {
        let surface = self.chart.surface;
        if self.may_split && is_inside_out(&rings[0], surface, self.settings.tolerance) && rings.len() == 1 {
            self.outline.ask(round_pairs(&rings[0].points).map(|(a, b)| ([a.position, b.position], Place::Middle)))?;
        }
        let lengths: Vec<usize> = rings.iter().map(|ring| ring.points.len()).collect();
        let mut points: Vec<Point> = rings.iter().flat_map(placed_poles).collect();
        let size = Bounds::of(points.iter().map(|point| point.position)).diagonal();

        let gauge = Gauge::new(surface, self.settings.tolerance);
        let is_plane = matches!(surface, Surface::Plane(_));
        let mut nodes: Vec<Node> =
            if is_plane { Vec::new() } else { points.iter().map(|point| gauge.node(*point)).collect() };
        let sizing = (!is_plane).then(|| self.sizing(&points, &lengths, size));
        if let (Surface::Torus { .. }, Some(sizing)) = (surface, &sizing) {
            nodes.extend(rows::points_within(&rings, &gauge, sizing).into_iter().map(|uv| gauge.node_at(uv)));
            points.extend(nodes[points.len()..].iter().map(|node| node.point));
        }
        let region = Region::new(plane_points(&points), &lengths)
            .ok_or_else(|| self.failure("its loops are a tangle on its surface"))?;
        if self.may_split {
            self.outline.untangle(&region, &points, &lengths)?;
        }
        let sloppiness = nodes.iter().map(|node| (node.foot - node.point.position).norm()).fold(0.0, f64::max);

        let (mut triangles, mut deviation) = (Vec::new(), 0.0);
        if let Some(sizing) = sizing {
            let refined = refine(&gauge, sizing, region.triangulation, &region.inside, nodes);
            let refined = refined.ok_or_else(|| self.failure("refining it does not reach the tolerance"))?;
            if self.may_split && !refined.too_long.is_empty() {
                let cuts =
                    |&(ends, parts): &([usize; 2], usize)| (ends.map(|end| points[end].position), Place::Evenly(parts));
                self.outline.ask(refined.too_long.iter().map(cuts))?;
                if self.may_refine_seams {
                    return Ok(None);
                }
            }
            points = refined.nodes.iter().map(|node| node.point).collect();
            (triangles, deviation) = (refined.triangles, refined.deviation);
        } else {
            triangles.extend(region.triangles());
        }
        if deviation > self.settings.tolerance * (1.0 + 1e-5) {
            return Err(self.failure(format!("its mesh stays {deviation:.3e} mm from the surface, over the tolerance")));
        }

        if !region.conflicts.is_empty() {
            let positions: Vec<Vec3> = points.iter().map(|point| point.position).collect();
            let patches = patch::missing_triangles(&positions, &region.boundary, &triangles);
            let widest =
                patches.iter().map(|corners| patch::width(corners.map(|corner| positions[corner]))).fold(0.0, f64::max);
            if widest > (2.0 * self.settings.tolerance).max(4.0 * sloppiness).max(0.01 * size) {
                return Err(self.failure(format!("its loops cross, by {widest:.3e} mm")));
            }
            triangles.extend(patches);
        }
        let has_area =
            |corners: &[usize; 3]| (0..3).all(|i| points[corners[i]].position != points[corners[(i + 1) % 3]].position);
        let triangles =
            triangles.into_iter().filter(has_area).map(|corners| corners.map(|corner| corner as u32)).collect();
        Ok(Some(FaceMesh { points, triangles, deviation }))
    }

    fn sizing(&self, points: &[Point], lengths: &[usize], size: f64) -> Sizing {
        let Settings { tolerance, angle, .. } = *self.settings;
        let mut steps = match self.chart.surface {
            Surface::Torus { .. } => Vec2::repeat(angle),
            Surface::Cylinder { .. } | Surface::Cone { .. } => Vec2::new(angle, f64::INFINITY),
            // On other closed surfaces, an edge must not go so far round that its ends are near again.
            _ => Vec2::from(
                self.chart.domain.map(|range| if range.periodic { range.length() / 3.0 } else { f64::INFINITY }),
            ),
        };
        // The triangles beside the outline cannot have shorter steps than it has.
        let mut rest = points;
        for &length in lengths {
            let (ring, after) = rest.split_at(length);
            for (a, b) in round_pairs(ring).filter(|(a, b)| a.pole.is_none() && b.pole.is_none()) {
                steps = steps.sup(&(b.uv - a.uv).abs());
            }
            rest = after;
        }
        let [least, most] = extent(points);
        let jet = self.chart.surface.eval((least + most) / 2.0);
        let speeds = Vec2::new(jet.du.norm(), jet.dv.norm());
        let reach = 10.0 * speeds.component_mul(&(most - least)).norm().max(size);
        let floor = speeds.zip_map(&(most - least), |speed, span| (speed / reach).max(1e-4 / span));
        let budget = 1e4 + 200.0 * (points.len() as f64 + size / tolerance + 1.0 / (angle * angle));
        Sizing {
            steps,
            floor: Metric::diagonal(floor.x * floor.x, floor.y * floor.y),
            budget: (budget as usize).min(super::MAX_TRIANGLES / 2),
            may_split: self.may_split,
        }
    }
}

/// Whether a ring runs clockwise and is so thin that its chords may be the cause.
fn is_inside_out(ring: &Ring, surface: &Surface, tolerance: f64) -> bool {
    ring.area() <= 0.0 && ring.width(surface) < tolerance
}

/// The least and greatest parameters.
pub(super) fn extent(points: &[Point]) -> [Vec2; 2] {
    let nothing = [Vec2::repeat(f64::INFINITY), Vec2::repeat(f64::NEG_INFINITY)];
    points.iter().fold(nothing, |[least, most], point| [least.inf(&point.uv), most.sup(&point.uv)])
}

/// The ring's points, with each pole midway between its neighbours.
fn placed_poles(ring: &Ring) -> Vec<Point> {
    let mut points = ring.points.clone();
    for index in 1..points.len() {
        if let Some(pole) = points[index].pole {
            let (before, free) = (points[index - 1], 1 - pole.axis as usize);
            let after = points[index..].iter().find(|point| point.pole.is_none()).unwrap_or(&points[0]);
            points[index].uv[free] =
                if before.pole.is_some() { before.uv[free] } else { (before.uv[free] + after.uv[free]) / 2.0 };
        }
    }
    points
}

/// Where the points go in the triangulation. A pole goes far off, so that every edge to it follows a meridian.
fn plane_points(points: &[Point]) -> Vec<Vec2> {
    let far = |point: &Point, axis: usize, is_max: bool| {
        let [least, most] = extent(points);
        point.uv + Vec2::ith(axis, (most - least)[axis] * if is_max { 1e9 } else { -1e9 })
    };
    points.iter().map(|point| point.pole.map_or(point.uv, |pole| far(point, pole.axis as usize, pole.is_max))).collect()
}
