//! Arcs that are flagged to go the wrong way round their circle.
//!
//! Nothing in such an edge shows the mistake. A face on a cylinder does: its only loop then winds round the axis,
//! which leaves the face without an end.

use std::f64::consts::{PI, TAU};

use super::{Brep, Coedge};
use crate::geom::{Curve, Frame, Surface, Vec2, signed_area};

/// Points on a curve that is neither straight nor round, enough that none is half a turn from the last.
const PROBES: usize = 6;

/// Sends such arcs the other way round.
pub(super) fn redirect(brep: &mut Brep) {
    for index in 0..brep.faces.len() {
        let face = &brep.faces[index];
        let (Surface::Cylinder { frame, .. }, [coedges]) = (&face.surface, &face.loops[..]) else { continue };
        let is_open_arc = |coedge: &Coedge| {
            matches!(brep[coedge.edge].span.curve, Curve::Circle { .. })
                && brep.ends(*coedge)[0] != brep.ends(*coedge)[1]
        };
        if !coedges.iter().any(is_open_arc) {
            continue;
        }
        let steps: Vec<Vec2> = coedges.iter().map(|&coedge| step(brep, coedge, frame)).collect();
        let winding: f64 = steps.iter().map(|step| step.x).sum();
        if (winding.abs() - TAU).abs() > 1.0 {
            continue;
        }
        // Of the arcs that could be at fault, it is the one whose change leaves the face on the loop's left.
        let area_if_changed = |changed: usize| {
            let corners = steps.iter().enumerate().scan(Vec2::zeros(), |corner, (place, step)| {
                *corner += step - Vec2::x() * if place == changed { winding } else { 0.0 };
                Some(*corner)
            });
            signed_area(corners) * if face.reversed { -1.0 } else { 1.0 }
        };
        let suspects =
            (0..coedges.len()).filter(|&place| is_open_arc(&coedges[place]) && steps[place].x * winding > 0.0);
        if let Some(place) = suspects.max_by(|&a, &b| area_if_changed(a).total_cmp(&area_if_changed(b))) {
            let edge = coedges[place].edge;
            brep.edges[edge.0 as usize].span.go_the_other_way();
        }
    }
}

/// How far a coedge goes round the axis, and along it.
fn step(brep: &Brep, coedge: Coedge, axis: &Frame) -> Vec2 {
    let span = &brep[coedge.edge].span;
    let round = match &span.curve {
        Curve::Line { .. } => 0.0,
        Curve::Circle { frame, .. } if frame.z.dot(&axis.z).abs() > 0.99 => {
            (span.end - span.start) * frame.z.dot(&axis.z).signum()
        }
        curve => {
            let probes = PROBES * curve.breaks(span.start.min(span.end), span.start.max(span.end)).len().div_ceil(8);
            let angles: Vec<f64> = (0..=probes).map(|i| axis.angle_of(span.point(i as f64 / probes as f64))).collect();
            angles.windows(2).map(|pair| (pair[1] - pair[0] + PI).rem_euclid(TAU) - PI).sum()
        }
    };
    let [from, to] = brep.ends(coedge).map(|end| brep[end]);
    Vec2::new(if coedge.forward { round } else { -round }, (to - from).dot(&axis.z))
}
