//! Sampling each edge once, finely enough for its curve and for the faces on it.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_3};

use smallvec::SmallVec;

use super::Settings;
use super::polyline::{Limits, Polyline, ROUNDING_ALLOWANCE, Sample};
use crate::brep::{Brep, Edge, EdgeId};
use crate::geom::{Curve, CurveSpan, Surface, Vec3, distance_to_segment, fraction_along};
use crate::parallel;

/// A face's request for one more sample on an edge.
#[derive(Clone, Copy, Debug)]
pub(super) struct Split {
    pub edge: EdgeId,
    pub sample: Sample,
}

/// The limits for a curve that borders this surface.
pub(super) fn limits_beside(surface: &Surface, settings: &Settings) -> Limits {
    // An equilateral triangle on a dome sags by 4/3 as much as its sides do. Without a closed form the distance
    // from the surface is estimated, and needs a margin.
    let share = match surface {
        Surface::Plane(_) | Surface::Cylinder { .. } | Surface::Cone { .. } => 1.0,
        Surface::Nurbs(nurbs) if nurbs.knots().iter().any(|knots| knots.degree() == 1) => 0.9,
        _ if surface.is_developable() => 0.9,
        _ => 0.75,
    };
    // Over longer steps, a few samples no longer tell how far a triangle is from a torus.
    let turn = if matches!(surface, Surface::Torus { .. }) { settings.angle.min(FRAC_PI_3) } else { settings.angle };
    Limits { sag: settings.tolerance * share, turn }
}

/// A polyline for every edge. Each starts and ends exactly at its edge's vertices.
pub(super) fn sample_all(brep: &Brep, settings: &Settings) -> Vec<Polyline> {
    let mut neighbours: Vec<SmallVec<[&Surface; 2]>> = vec![SmallVec::new(); brep.edges.len()];
    for face in brep.faces.iter().filter(|face| !matches!(face.surface, Surface::Plane(_))) {
        face.coedges().for_each(|coedge| neighbours[coedge.edge.0 as usize].push(&face.surface));
    }
    let microseconds = |edge: &Edge| match edge.span.curve {
        Curve::Line { .. } => 0.05,
        Curve::Circle { .. } => 0.5,
        _ => 5.0,
    };
    let work = brep.edges.iter().map(microseconds).sum();
    let mut polylines = parallel::map_range(brep.edges.len(), work, |index| {
        let edge = &brep.edges[index];
        let mut polyline = sample(edge, &neighbours[index], settings);
        let last = polyline.samples.len() - 1;
        (polyline.samples[0].position, polyline.samples[last].position) = (brep[edge.ends[0]], brep[edge.ends[1]]);
        polyline
    });

    // A loop of two single segments would enclose nothing.
    for coedges in brep.faces.iter().flat_map(|face| &face.loops).filter(|coedges| coedges.len() == 2) {
        if coedges.iter().all(|coedge| polylines[coedge.edge.0 as usize].samples.len() == 2) {
            for edge in coedges.iter().map(|coedge| coedge.edge).filter(|&edge| !is_straight(&brep[edge].span)) {
                polylines[edge.0 as usize].samples.insert(1, Sample::of(&brep[edge].span, 0.5));
            }
        }
    }
    polylines
}

pub(super) fn is_straight(span: &CurveSpan) -> bool {
    matches!(span.curve, Curve::Line { .. })
}

fn sample(edge: &Edge, neighbours: &[&Surface], settings: &Settings) -> Polyline {
    let span = &edge.span;
    let whole = Limits { sag: settings.tolerance, turn: settings.angle };
    let tighter = |a: Limits, b: Limits| Limits { sag: a.sag.min(b.sag), turn: a.turn.min(b.turn) };
    let limits = neighbours.iter().map(|surface| limits_beside(surface, settings)).fold(whole, tighter);
    if is_straight(span) || (edge.ends[0] == edge.ends[1] && span.is_point()) {
        return Polyline { samples: [0.0, 1.0].map(|fraction| Sample::of(span, fraction)).into(), sag: 0.0 };
    }
    let mut polyline = Polyline::new(span, limits, &[]);

    let poles = neighbours.iter().flat_map(|surface| surface.poles());
    let mut stops: Vec<f64> = poles.filter_map(|pole| passage(span, &polyline, pole.position)).collect();
    if edge.ends[0] == edge.ends[1] && polyline.samples.len() < 4 {
        stops.extend([1.0 / 3.0, 2.0 / 3.0]);
    }
    if !stops.is_empty() {
        polyline = Polyline::new(span, limits, &stops);
    }
    for surface in neighbours {
        limit_steps(&mut polyline, span, surface, limits.turn);
    }
    polyline
}

/// The fraction at which the span passes through `pole`, if it does so between its ends.
fn passage(span: &CurveSpan, polyline: &Polyline, pole: Vec3) -> Option<f64> {
    polyline.samples.windows(2).find_map(|ends| {
        let (start, end) = (ends[0], ends[1]);
        let near = 1e-3 * (end.position - start.position).norm();
        if distance_to_segment(pole, start.position, end.position) > 1.1 * polyline.sag + near {
            return None;
        }
        let found = nearest_sample(span, &start, &end, pole);
        let step = end.fraction - start.fraction;
        let between_ends = found.fraction > 0.01 * step && found.fraction < 1.0 - 0.01 * step;
        (between_ends && (found.position - pole).norm() < near).then_some(found.fraction)
    })
}

/// The point of the span between two samples that is nearest to `target`.
pub(super) fn nearest_sample(span: &CurveSpan, start: &Sample, end: &Sample, target: Vec3) -> Sample {
    let guess = start.fraction + (end.fraction - start.fraction) * fraction_along(target, start.position, end.position);
    let (t, _) = span.curve.project_near(target, span.at(guess));
    Sample::of(span, ((t - span.start) / (span.end - span.start)).max(start.fraction).min(end.fraction))
}

/// Halves segments that step too far round a surface, which a steep helix or an arc near a pole can do while it
/// turns little itself.
fn limit_steps(polyline: &mut Polyline, span: &CurveSpan, surface: &Surface, angle: f64) {
    let (frame, tube_centre, limit) = match surface {
        Surface::Torus { frame, major, .. } => (frame, Some(*major), angle),
        Surface::Cylinder { .. } | Surface::Cone { .. } if matches!(span.curve, Curve::Circle { .. }) => return,
        Surface::Cylinder { frame, .. } | Surface::Cone { frame, .. } | Surface::Revolution { frame, .. } => {
            (frame, None, angle.max(FRAC_PI_2))
        }
        _ => return,
    };
    let least_cosine = libm::cos(limit * (1.0 + 100.0 * ROUNDING_ALLOWANCE));
    polyline.halve_while(span, |start, end| {
        let [a, b] = [start, end].map(|sample| frame.local(sample.position));
        let (from_axis, to_axis) = (a.xy().norm(), b.xy().norm());
        let at_pole = from_axis.min(to_axis) < 0.02 * from_axis.max(to_axis);
        let round_tube = tube_centre.is_some_and(|centre| {
            let [a, b] = [(from_axis, a.z), (to_axis, b.z)].map(|(out, up)| crate::geom::Vec2::new(out - centre, up));
            a.dot(&b) < least_cosine * a.norm() * b.norm()
        });
        round_tube || (!at_pole && a.xy().dot(&b.xy()) < least_cosine * from_axis * to_axis)
    });
}

/// Adds the samples asked for, and returns which edges changed.
pub(super) fn split(polylines: &mut [Polyline], mut splits: Vec<Split>) -> Vec<bool> {
    let mut changed = vec![false; polylines.len()];
    splits.sort_by(|a, b| a.edge.cmp(&b.edge).then(a.sample.fraction.total_cmp(&b.sample.fraction)));
    splits.dedup_by(|a, b| a.edge == b.edge && (a.sample.fraction - b.sample.fraction).abs() < 1e-6);
    for group in splits.chunk_by(|a, b| a.edge == b.edge) {
        let edge = group[0].edge.0 as usize;
        polylines[edge].samples.extend(group.iter().map(|split| split.sample));
        polylines[edge].samples.sort_by(|a, b| a.fraction.total_cmp(&b.fraction));
        changed[edge] = true;
    }
    changed
}
