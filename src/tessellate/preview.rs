//! Quick looks at a body before it is meshed: how large it is, and how many triangles it would need.

use std::f64::consts::FRAC_PI_3;

use super::polyline::{Limits, Polyline};
use super::{Settings, edges, mesh_faces};
use crate::brep::Brep;
use crate::geom::{Bounds, Surface, Vec3};

/// Points on a part whose hull is within about a thousandth of the part's own.
pub fn extreme_points(brep: &Brep) -> Vec<Vec3> {
    let mut points: Vec<Vec3> = brep.edges.iter().flat_map(|edge| edge.ends.map(|end| brep[end])).collect();
    let curved = brep.edges.iter().map(|edge| &edge.span).filter(|span| !edges::is_straight(span));
    // Sampling by angle alone gives the size, and with it the tolerance. Only large curves need more.
    let rough: Vec<Polyline> =
        curved.clone().map(|span| Polyline::new(span, Limits { sag: f64::MAX, turn: FRAC_PI_3 }, &[])).collect();
    points.extend(rough.iter().flat_map(|polyline| &polyline.samples).map(|sample| sample.position));
    let settings = Settings {
        tolerance: 1e-3 * Bounds::of(points.iter().copied()).diagonal(),
        angle: FRAC_PI_3,
        attributes: false,
    };
    if settings.tolerance == 0.0 {
        return points;
    }
    for (span, _) in curved.zip(&rough).filter(|(_, polyline)| polyline.sag > settings.tolerance) {
        let limits = Limits { sag: settings.tolerance, turn: settings.angle };
        points.extend(Polyline::new(span, limits, &[]).samples.iter().map(|sample| sample.position));
    }
    let within = Bounds::of(points.iter().copied());
    let within =
        Bounds { min: within.min.add_scalar(-settings.tolerance), max: within.max.add_scalar(settings.tolerance) };
    let bulges = |surface: &Surface| match surface {
        Surface::Cone { .. } => surface.poles().iter().any(|apex| !within.contains(&Bounds::of([apex.position]))),
        _ => !surface.is_developable() && hull(surface).is_none_or(|hull| !within.contains(&hull)),
    };
    let bulging: Vec<usize> = (0..brep.faces.len()).filter(|&face| bulges(&brep.faces[face].surface)).collect();
    if !bulging.is_empty() {
        let part = brep.subset(&bulging);
        let sampled = |tolerance: f64| -> Vec<Vec3> {
            let meshes = mesh_faces(&part, &Settings { tolerance, ..settings }, &|| ()).0;
            meshes.iter().flatten().flat_map(|(mesh, _)| &mesh.points).map(|point| point.position).collect()
        };
        // Faces can be far larger than their edges, as on a ball with a pinhole. A coarse look then finds their size.
        let hulls = part.faces.iter().filter_map(|face| hull(&face.surface));
        let coarse = 1e-3 * hulls.map(|hull| hull.diagonal()).fold(0.0, f64::max);
        let mut tolerance = settings.tolerance;
        if coarse > 10.0 * tolerance {
            tolerance = tolerance.max(1e-3 * Bounds::of(sampled(coarse)).diagonal());
        }
        points.extend(sampled(tolerance));
    }
    points
}

/// A box round the whole of a surface, where one is easily had.
fn hull(surface: &Surface) -> Option<Bounds> {
    match surface {
        Surface::Nurbs(nurbs) => Some(nurbs.hull()),
        Surface::Torus { frame, major, minor } => {
            let reach = frame.z.map(|z| major.max(0.0) * (1.0 - z * z).max(0.0).sqrt() + minor);
            Some(Bounds { min: frame.origin - reach, max: frame.origin + reach })
        }
        _ => None,
    }
}

/// The body's diagonal, to within a small factor.
fn rough_size(brep: &Brep) -> f64 {
    let ends = brep.edges.iter().flat_map(|edge| edge.ends.map(|end| brep[end]));
    let curved = brep.edges.iter().filter(|edge| !edges::is_straight(&edge.span));
    Bounds::of(ends.chain(curved.map(|edge| edge.span.point(0.5)))).diagonal()
}

/// About how many triangles unusually fine settings would need, scaled up from a coarse mesh. 0 for usual ones.
pub(super) fn expected_triangles(brep: &Brep, settings: &Settings) -> f64 {
    let size = rough_size(brep);
    if settings.tolerance > 1e-5 * size && settings.angle > 0.02 {
        return 0.0;
    }
    let coarse =
        Settings { tolerance: settings.tolerance.max(1e-3 * size), angle: settings.angle.max(0.3), attributes: false };
    let (meshes, polylines) = mesh_faces(brep, &coarse, &|| ());
    let by_angle = coarse.angle / settings.angle;
    let count = |(face, mesh): (&crate::brep::Face, &super::FaceResult)| {
        let Ok((mesh, _)) = mesh else { return 0.0 };
        // Sag falls with the square of a segment's length.
        let finer = |sag: f64| {
            if sag > 1e-9 * size { (sag / settings.tolerance).sqrt().max(0.5 * by_angle).max(1.0) } else { 1.0 }
        };
        let polylines = face.coedges().map(|coedge| &polylines[coedge.edge.0 as usize]);
        let outline: f64 = polylines.map(|polyline| (polyline.samples.len() - 1) as f64 * finer(polyline.sag)).sum();
        let across = match face.surface {
            Surface::Torus { .. } => (0.7 * mesh.deviation / settings.tolerance).max(0.5 * by_angle * by_angle),
            _ if face.surface.is_developable() => 0.0,
            _ => 0.3 * mesh.deviation / settings.tolerance,
        };
        outline.max(mesh.triangles.len() as f64 * across)
    };
    brep.faces.iter().zip(&meshes).map(count).sum()
}
