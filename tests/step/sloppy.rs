//! Files that are closed in their topology, and wrong in their details.

use std::f64::consts::PI;

use facetry::geom::{Frame, Vec3};

use crate::check::{assert_solid, mesh};
use crate::solids::{CurveAt, cone, drilled_disc, prism_faces, slanted_rod};
use crate::writer::{File, level, v};

fn rod() -> String {
    let mut file = File::new();
    let solid = slanted_rod(&mut file, 1.0, 2.0, 0.5);
    file.finish(solid)
}

/// A rod of radius 1 and height 1 whose wall has a seam, in its loop or as a loop of its own.
fn seamed(apart: bool) -> String {
    let mut file = File::new();
    let ends = [0.0, 1.0].map(|z| file.vertex(v(1.0, 0.0, z)));
    let circles = [0.0, 1.0].map(|z| file.placed("CIRCLE", level(z), &[1.0]));
    let [low, high] = [0, 1].map(|end| file.edge(ends[end], ends[end], circles[end], true));
    let (line, wall) =
        (file.line(v(1.0, 0.0, 0.0), v(1.0, 0.0, 1.0)), file.placed("CYLINDRICAL_SURFACE", level(0.0), &[1.0]));
    let seam = file.edge(ends[0], ends[1], line, true);
    let loops: &[&[_]] = if apart {
        &[&[(low, true)], &[(seam, true), (seam, false)], &[(high, false)]]
    } else {
        &[&[(low, true), (seam, true), (high, false), (seam, false)]]
    };
    let faces = [
        file.face(wall, true, loops),
        file.flat_face(level(0.0), false, &[&[(low, false)]]),
        file.flat_face(level(1.0), true, &[&[(high, true)]]),
    ];
    let solid = file.solid(&faces);
    file.finish(solid)
}

/// A quarter of a rod of radius 1 and height 1.
fn quarter() -> String {
    let mut file = File::new();
    let arc: CurveAt = &|file, z| file.placed("CIRCLE", level(z), &[1.0]);
    let faces = prism_faces(&mut file, &[(Vec3::zeros(), None), (Vec3::x(), Some((arc, true))), (Vec3::y(), None)]);
    let solid = file.solid(&faces);
    file.finish(solid)
}

fn flipped(line: &str) -> String {
    if line.contains(".T.);") { line.replace(".T.);", ".F.);") } else { line.replace(".F.);", ".T.);") }
}

/// The text with the last flag of one line reversed, for each line that has `kind` in it.
fn with_each_flag_wrong(text: &str, kind: &str) -> Vec<String> {
    let texts: Vec<String> =
        text.lines().filter(|line| line.contains(kind)).map(|line| text.replace(line, &flipped(line))).collect();
    assert!(!texts.is_empty() && texts.iter().all(|changed| changed != text));
    texts
}

#[test]
fn any_one_flag_may_be_wrong() {
    for (text, volume) in [(rod(), 2.0 * PI), (quarter(), PI / 4.0), (seamed(false), PI), (seamed(true), PI)] {
        for kind in ["ADVANCED_FACE", "FACE_BOUND", "ORIENTED_EDGE", "EDGE_CURVE"] {
            for wrong in with_each_flag_wrong(&text, kind) {
                assert_solid(&mesh(&wrong, 1e-3), volume);
            }
        }
    }
}

#[test]
fn solid_that_is_wholly_inside_out() {
    let turn = |line: &str| if line.contains("FACE") { flipped(line) } else { line.to_owned() };
    assert_solid(&mesh(&rod().lines().map(turn).collect::<String>(), 1e-3), 2.0 * PI);
}

#[test]
fn edges_off_their_surfaces_by_more_than_the_tolerance() {
    let text = rod();
    let line = text.lines().find(|line| line.contains("CYLINDRICAL_SURFACE")).unwrap();
    let scene = mesh(&text.replace(line, &line.replace(",1.0)", ",1.01)")), 1e-4);
    assert_solid(&scene, 2.0 * PI);
}

#[test]
fn vertices_off_their_curves() {
    let text = quarter().replacen("(1.0,0.0,0.0)", "(1.002,-0.001,0.001)", 1);
    let summary = mesh(&text, 1e-5).summary();
    assert!(summary.closed && (summary.volume.unwrap() - PI / 4.0).abs() < 0.003, "{summary:?}");
}

#[test]
fn faces_with_their_own_copies_of_an_edge() {
    let mut file = File::new();
    let upside_down = |z: f64| Frame::new(v(0.0, 0.0, z), -Vec3::z(), Vec3::x());
    let [low, high] = [0.0, 1.0].map(|z| file.circle_edge(level(z), 1.0));
    let [low_copy, high_copy] = [0.0, 1.0].map(|z| file.circle_edge(upside_down(z), 1.0 + 1e-9));
    let wall = file.placed("CYLINDRICAL_SURFACE", level(0.0), &[1.0]);
    let faces = [
        file.face(wall, true, &[&[(low, true)], &[(high, false)]]),
        file.flat_face(level(0.0), false, &[&[(low_copy, true)]]),
        file.flat_face(level(1.0), true, &[&[(high_copy, false)]]),
    ];
    let solid = file.solid(&faces);
    assert_solid(&mesh(&file.finish(solid), 1e-3), PI);
}

#[test]
fn face_that_is_only_a_point_and_a_cone_in_undeclared_degrees() {
    let mut file = File::new();
    let (plane, point) = (file.placed("PLANE", level(0.0), &[]), file.vertex_bound(Vec3::x()));
    let speck = file.face_within(plane, true, &[point]);
    let solid = cone(&mut file, 1.0, 1.0, 45.0);
    let text = file.finish(solid).replace("CLOSED_SHELL('',(", &format!("CLOSED_SHELL('',({speck},"));
    assert_solid(&mesh(&text, 1e-3), PI / 3.0);
}

#[test]
fn loop_out_of_order() {
    let text = quarter();
    let line = text.lines().find(|line| line.contains("EDGE_LOOP")).unwrap();
    let (head, ids) = line.trim_end_matches("));").rsplit_once('(').unwrap();
    let ids: Vec<&str> = ids.split(',').collect();
    let shuffled = format!("{head}({},{},{},{}));", ids[2], ids[0], ids[3], ids[1]);
    assert_solid(&mesh(&text.replace(line, &shuffled), 1e-3), PI / 4.0);
}

#[test]
fn hole_that_crosses_the_rim_by_a_little() {
    let mut file = File::new();
    let solid = drilled_disc(&mut file, 3.0, 1.0, &[(v(0.0, 2.001, 0.0), 1.0, 0.2)]);
    let text = file.finish(solid);
    for tolerance in [0.1, 1e-4] {
        assert_solid(&mesh(&text, tolerance), 8.0 * PI);
    }
}

#[test]
fn tiny_edge_that_runs_backwards_at_a_corner() {
    let mut file = File::new();
    let corners = [v(0.0, 0.0, 0.0), v(2.001, 0.0, 0.0), v(2.0, -0.001, 0.0), v(2.0, 1.0, 0.0), v(0.0, 1.0, 0.0)];
    let faces = prism_faces(&mut file, &corners.map(|corner| (corner, None)));
    let solid = file.solid(&faces);
    assert_solid(&mesh(&file.finish(solid), 1e-2), 2.0);
}

#[test]
fn tiny_edge_that_runs_backwards_at_a_seam() {
    let mut file = File::new();
    let points = [v(1.0, 0.0, -0.0003), v(-1.0, 0.0, 0.0), v(1.0, 0.001, 0.0).normalize(), v(1.0, 0.0, 1.0)];
    let [start, middle, beyond, top] = points.map(|point| file.vertex(point));
    let [low, high] = [0.0, 1.0].map(|z| file.placed("CIRCLE", level(z), &[1.0]));
    let (back, up) = (file.line(points[2], points[0]), file.line(points[0], points[3]));
    let [first, second, tiny, seam, rim] =
        [(start, middle, low), (middle, beyond, low), (beyond, start, back), (start, top, up), (top, top, high)]
            .map(|(from, to, curve)| file.edge(from, to, curve, true));
    let wall = file.placed("CYLINDRICAL_SURFACE", level(0.0), &[1.0]);
    let faces = [
        file.face(
            wall,
            true,
            &[&[(first, true), (second, true), (tiny, true), (seam, true), (rim, false), (seam, false)]],
        ),
        file.flat_face(level(0.0), false, &[&[(tiny, false), (second, false), (first, false)]]),
        file.flat_face(level(1.0), true, &[&[(rim, true)]]),
    ];
    let solid = file.solid(&faces);
    let text = file.finish(solid);
    for tolerance in [0.1, 0.003, 0.001] {
        assert_solid(&mesh(&text, tolerance), PI);
    }
}
