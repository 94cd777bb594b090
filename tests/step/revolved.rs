//! Surfaces of revolution whose curve is given whole, though it crosses or touches the axis.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use facetry::geom::{Frame, Vec3};

use crate::check::{assert_solid, mesh};
use crate::writer::{File, Id, level, v};

pub fn about_z(file: &mut File, curve: Id) -> Id {
    let (origin, axis) = (file.point(Vec3::zeros()), file.direction(Vec3::z()));
    let axis = file.add(format!("AXIS1_PLACEMENT('',{origin},{axis})"));
    file.add(format!("SURFACE_OF_REVOLUTION('',{curve},{axis})"))
}

/// The frame of a conic whose parameter is 0 on +Z, and rises towards a direction.
fn meridian(angle: f64) -> Frame {
    Frame::new(Vec3::zeros(), v(-libm::sin(angle), libm::cos(angle), 0.0), Vec3::z())
}

#[track_caller]
fn solid_of(mut file: File, faces: &[Id], volume: f64) -> [[f64; 3]; 2] {
    let solid = file.solid(faces);
    let text = file.finish(solid);
    assert_solid(&mesh(&text, 0.5), volume);
    let scene = mesh(&text, 2e-3);
    assert_solid(&scene, volume);
    scene.summary().bounds.map(|corner| corner.map(f64::round))
}

#[test]
fn a_whole_spheroid_needs_no_edge() {
    let mut file = File::new();
    let ellipse = file.placed("ELLIPSE", meridian(0.0), &[5.0, 2.0]);
    let (surface, bound) = (about_z(&mut file, ellipse), file.vertex_bound(v(0.0, 0.0, 5.0)));
    let face = file.face_within(surface, true, &[bound]);
    solid_of(file, &[face], 4.0 / 3.0 * PI * 20.0);
}

#[test]
fn a_wedge_lies_where_its_own_half_of_the_curve_was_swept() {
    for (kind, radii) in [("ELLIPSE", &[5.0, 2.0][..]), ("CIRCLE", &[2.0])] {
        for (turn, side) in [FRAC_PI_2, PI, 1.5 * PI].into_iter().flat_map(|turn| [(turn, 1.0), (turn, -1.0)]) {
            let mut file = File::new();
            let poles = [v(0.0, 0.0, radii[0]), v(0.0, 0.0, -radii[0])];
            let ([north, south], axis) = (poles.map(|pole| file.vertex(pole)), file.line(poles[1], poles[0]));
            let axis = file.edge(south, north, axis, true);
            // The half on the side of +X runs down, so the surface that it sweeps faces inwards.
            let [profile, turned] = [0.0, turn].map(|angle| file.placed(kind, meridian(angle), radii));
            let [first, last] = [profile, turned].map(|curve| file.edge(north, south, curve, side > 0.0));
            let surface = about_z(&mut file, profile);
            let faces = [
                file.face(surface, side < 0.0, &[&[(last, false), (first, true)]]),
                file.flat_face(meridian(0.0), side < 0.0, &[&[(first, false), (axis, false)]]),
                file.flat_face(meridian(turn), side > 0.0, &[&[(last, true), (axis, true)]]),
            ];
            let [low, high] = solid_of(file, &faces, 4.0 / 3.0 * PI * 4.0 * radii[0] * turn / TAU);
            assert_eq!(low[1] + high[1], if turn > PI { 0.0 } else { 2.0 * side }, "{kind} {turn} {side}");
        }
    }
}

#[test]
fn a_dome_ends_at_the_tip_of_its_parabola() {
    for side in [1.0, -1.0] {
        let mut file = File::new();
        // It is z = r² / 4.
        let parabola = file.placed("PARABOLA", meridian(0.0), &[1.0]);
        let (tip, brim) = (file.vertex(Vec3::zeros()), file.vertex(v(4.0 * side, 0.0, 4.0)));
        let circle = file.placed("CIRCLE", level(4.0), &[4.0]);
        let (seam, rim) = (file.edge(tip, brim, parabola, side > 0.0), file.edge(brim, brim, circle, true));
        let surface = about_z(&mut file, parabola);
        let faces = [
            file.face(surface, side > 0.0, &[&[(seam, true), (rim, false), (seam, false)]]),
            file.flat_face(level(4.0), true, &[&[(rim, true)]]),
        ];
        solid_of(file, &faces, PI * 16.0 * 4.0 / 2.0);
    }
}

#[test]
fn a_tube_may_be_bent_round_a_point_of_its_own_wall() {
    for turn in [FRAC_PI_2, PI, TAU] {
        let mut file = File::new();
        let section = |angle: f64| meridian(angle).moved_to(v(libm::cos(angle), libm::sin(angle), 0.0));
        let [start, end] = [0.0, turn].map(|angle| file.vertex(section(angle).origin + Vec3::z()));
        let [profile, turned] = [0.0, turn].map(|angle| file.placed("CIRCLE", section(angle), &[1.0]));
        let (first, crest) = (file.edge(start, start, profile, true), file.placed("CIRCLE", level(1.0), &[1.0]));
        let (end, last) = if turn == TAU { (start, first) } else { (end, file.edge(end, end, turned, true)) };
        let (seam, surface) = (file.edge(start, end, crest, true), about_z(&mut file, profile));
        let mut faces =
            vec![file.face(surface, false, &[&[(first, true), (seam, true), (last, false), (seam, false)]])];
        if turn < TAU {
            faces.push(file.flat_face(section(0.0), false, &[&[(first, false)]]));
            faces.push(file.flat_face(section(turn), true, &[&[(last, true)]]));
        }
        solid_of(file, &faces, PI * turn);
    }
}

#[test]
fn only_a_loop_of_one_vertex_puts_a_pole_within_a_face() {
    for (kind, radii) in [("ELLIPSE", &[1.0, 1.0][..]), ("CIRCLE", &[1.0])] {
        for [has_poles, same_sense, turned] in (0..8).map(|bits| [1, 2, 4].map(|bit| bits & bit != 0)) {
            let mut file = File::new();
            // The plane y = 0.6 cuts a cap of height 0.4 off the ball.
            let cut = Frame::new(v(0.0, 0.6, 0.0), Vec3::y(), Vec3::x());
            let (rim, profile) =
                (file.circle_edge(cut, 0.8), file.placed(kind, meridian(if turned { PI } else { 0.0 }), radii));
            let (surface, mut bounds) = (about_z(&mut file, profile), vec![file.bound(&[(rim, !has_poles)])]);
            bounds.extend(has_poles.then(|| file.vertex_bound(Vec3::z())));
            let faces = [
                file.face_within(surface, same_sense, &bounds),
                file.flat_face(cut, has_poles, &[&[(rim, has_poles)]]),
            ];
            let cap = PI * 0.16 * 2.6 / 3.0;
            solid_of(file, &faces, if has_poles { 4.0 / 3.0 * PI - cap } else { cap });
        }
    }
}
