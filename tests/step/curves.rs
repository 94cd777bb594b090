//! Each kind of curve bounds a prism whose volume is known, as an edge and as the profile of its wall.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use facetry::geom::{Frame, Vec3};

use crate::check::{assert_near, assert_sheet, assert_solid, mesh};
use crate::solids::{CurveAt, prism_faces};
use crate::writer::{File, Id, level, v};

/// Checks the prism between a curve and its chord.
#[track_caller]
fn check(from: Vec3, to: Vec3, same_sense: bool, area: f64, curve: CurveAt) {
    let mut file = File::new();
    let faces = prism_faces(&mut file, &[(from, Some((curve, same_sense))), (to, None)]);
    let solid = file.solid(&faces);
    let text = file.finish(solid);
    for tolerance in [0.1, 1e-4] {
        assert_solid(&mesh(&text, tolerance), area);
    }
}

fn points(file: &mut File, z: f64, xy: &[[f64; 2]]) -> String {
    file.points(&xy.iter().map(|[x, y]| v(*x, *y, z)).collect::<Vec<_>>())
}

fn trimmed_circle(file: &mut File, z: f64, from: f64, to: f64, sense: &str) -> Id {
    let circle = file.placed("CIRCLE", level(z), &[1.0]);
    file.add(format!(
        "TRIMMED_CURVE('',{circle},(PARAMETER_VALUE({from:?})),(PARAMETER_VALUE({to:?})),{sense},.PARAMETER.)"
    ))
}

const RIGHT: Vec3 = Vec3::new(1.0, 0.0, 0.0);
const LEFT: Vec3 = Vec3::new(-1.0, 0.0, 0.0);
/// The control points of the parabola from `RIGHT` to `LEFT` whose top is at y = 1.
const ARCH: [[f64; 2]; 3] = [[1.0, 0.0], [0.0, 2.0], [-1.0, 0.0]];

#[test]
fn circle_either_way_round() {
    check(RIGHT, -Vec3::y(), true, 0.75 * PI + 0.5, &|file, z| file.placed("CIRCLE", level(z), &[1.0]));
    let upside_down = |z| Frame::new(v(0.0, 0.0, z), -Vec3::z(), Vec3::y());
    check(RIGHT, Vec3::y(), false, 0.25 * PI - 0.5, &|file, z| file.placed("CIRCLE", upside_down(z), &[1.0]));
}

#[test]
fn ellipse() {
    check(RIGHT, LEFT, true, PI * 0.1, &|file, z| file.placed("ELLIPSE", level(z), &[1.0, 0.2]));
}

#[test]
fn parabola() {
    check(v(1.0, 2.0, 0.0), v(1.0, -2.0, 0.0), false, 8.0 / 3.0, &|file, z| file.placed("PARABOLA", level(z), &[1.0]));
}

#[test]
fn hyperbola() {
    let (x, y) = (2.0 * libm::cosh(1.0), 3.0 * libm::sinh(1.0));
    check(v(x, y, 0.0), v(x, -y, 0.0), false, x * y - 6.0, &|file, z| file.placed("HYPERBOLA", level(z), &[2.0, 3.0]));
}

#[test]
fn polyline_keeps_its_corners() {
    let write = |file: &mut File, z: f64| {
        let points = points(file, z, &[[1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [-1.0, 0.0]]);
        file.add(format!("POLYLINE('',{points})"))
    };
    check(RIGHT, LEFT, true, 1.5, &write);
}

#[test]
fn splines_in_every_spelling() {
    for kind in ["BEZIER_CURVE", "QUASI_UNIFORM_CURVE"] {
        check(RIGHT, LEFT, true, 4.0 / 3.0, &|file, z| {
            let points = points(file, z, &ARCH);
            file.add(format!("{kind}('',2,{points},.UNSPECIFIED.,.F.,.F.)"))
        });
    }
    // A uniform quadratic starts and ends midway between its control points.
    check(RIGHT, LEFT, true, 4.0 / 3.0, &|file, z| {
        let points = points(file, z, &[[2.0, -2.0], [0.0, 2.0], [-2.0, -2.0]]);
        file.add(format!("UNIFORM_CURVE('',2,{points},.UNSPECIFIED.,.F.,.F.)"))
    });
    // Two Bézier pieces: each is a parabola over half of a triangle's sides.
    check(RIGHT, LEFT, true, 1.0 + 2.0 / 3.0, &|file, z| {
        let points = points(file, z, &[[1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [-1.0, 1.0], [-1.0, 0.0]]);
        file.add(format!("BEZIER_CURVE('',2,{points},.UNSPECIFIED.,.F.,.F.)"))
    });
}

#[test]
fn rational_spline_is_an_exact_arc() {
    check(RIGHT, Vec3::y(), true, PI / 4.0 - 0.5, &|file, z| {
        let points = points(file, z, &[[1.0, 0.0], [1.0, 1.0], [0.0, 1.0]]);
        file.add(format!(
            "(BOUNDED_CURVE() B_SPLINE_CURVE(2,{points},.CIRCULAR_ARC.,.F.,.F.) B_SPLINE_CURVE_WITH_KNOTS((3,3),(0.,7.),.UNSPECIFIED.) \
             CURVE() GEOMETRIC_REPRESENTATION_ITEM() RATIONAL_B_SPLINE_CURVE((1.,{FRAC_1_SQRT_2},1.)) REPRESENTATION_ITEM(''))"
        ))
    });
}

#[test]
fn periodic_spline_across_its_seam() {
    // Four parabolas round a square, starting at (0, -1). The edge takes the three that leave out the first quadrant.
    check(Vec3::y(), RIGHT, true, 2.0 + 1.0, &|file, z| {
        let points = points(file, z, &[[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]]);
        file.add(format!("B_SPLINE_CURVE_WITH_KNOTS('',2,{points},.UNSPECIFIED.,.T.,.F.,(1,1,1,1,1,1,1,1,1),(0.,1.,2.,3.,4.,5.,6.,7.,8.),.UNSPECIFIED.)"))
    });
}

#[test]
fn trimmed_curve_against_its_basis() {
    check(RIGHT, LEFT, false, PI / 2.0, &|file, z| trimmed_circle(file, z, PI, 0.0, ".F."));
}

#[test]
fn composite_curve() {
    check(RIGHT, LEFT, true, PI / 4.0 + 0.5, &|file, z| {
        let (arc, line) = (trimmed_circle(file, z, 0.0, PI / 2.0, ".T."), file.line(v(-1.0, 0.0, z), v(0.0, 1.0, z)));
        let ends = [v(-1.0, 0.0, z), v(0.0, 1.0, z)].map(|end| file.point(end));
        let line = file.add(format!("TRIMMED_CURVE('',{line},({}),({}),.T.,.CARTESIAN.)", ends[0], ends[1]));
        let first = file.add(format!("COMPOSITE_CURVE_SEGMENT(.CONTINUOUS.,.T.,{arc})"));
        let second = file.add(format!("COMPOSITE_CURVE_SEGMENT(.DISCONTINUOUS.,.F.,{line})"));
        file.add(format!("COMPOSITE_CURVE('',({first},{second}),.F.)"))
    });
}

#[test]
fn offset_curve() {
    check(RIGHT * 1.5, LEFT * 1.5, true, PI * 2.25 / 2.0, &|file, z| {
        let (circle, up) = (file.placed("CIRCLE", level(z), &[1.0]), file.direction(Vec3::z()));
        file.add(format!("OFFSET_CURVE_3D('',{circle},0.5,.F.,{up})"))
    });
}

#[test]
fn curves_that_also_lie_on_surfaces() {
    for kind in ["SURFACE_CURVE", "SEAM_CURVE", "INTERSECTION_CURVE"] {
        check(RIGHT, LEFT, true, PI / 2.0, &|file, z| {
            let (circle, plane) = (file.placed("CIRCLE", level(z), &[1.0]), file.placed("PLANE", level(z), &[]));
            file.add(format!("{kind}('',{circle},({plane},{plane}),.CURVE_3D.)"))
        });
    }
}

/// A strip that winds twenty times round a cylinder, between helices that are given only in its parameters.
#[test]
fn long_helical_face_from_curves_on_its_surface() {
    let (mut file, turn) = (File::new(), 40.0 * PI);
    let cylinder = file.placed("CYLINDRICAL_SURFACE", Frame::WORLD, &[2.0]);
    let corners = [0.0, 20.0, 20.5, 0.5].map(|z| file.vertex(v(2.0, 0.0, z)));
    let helices = [(0.0, 0, 1), (0.5, 3, 2)].map(|(z, from, to)| {
        let ends = [(0.0, z), (turn, z + 20.0)].map(|(u, v)| file.add(format!("CARTESIAN_POINT('',({u:?},{v:?}))")));
        let path = file.add(format!("POLYLINE('',({},{}))", ends[0], ends[1]));
        let definition = file.add(format!("DEFINITIONAL_REPRESENTATION('',({path}),$)"));
        let curve = file.add(format!("PCURVE('',{cylinder},{definition})"));
        file.edge(corners[from], corners[to], curve, true)
    });
    let ruling = file.line(v(2.0, 0.0, 0.0), v(2.0, 0.0, 1.0));
    let ends = [file.edge(corners[1], corners[2], ruling, true), file.edge(corners[3], corners[0], ruling, false)];
    let face =
        file.face(cylinder, true, &[&[(helices[0], true), (ends[0], true), (helices[1], false), (ends[1], true)]]);
    let sheet = file.sheet(&[face]);
    let scene = mesh(&file.finish(sheet), 1e-3);
    assert_sheet(&scene, turn * 2.0 * 0.5);
    assert_near(&scene, |p| p.xy().norm() - 2.0);
}
