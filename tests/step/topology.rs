//! Loops, shells and bodies of every kind.

use std::f64::consts::{FRAC_PI_4, PI};

use facetry::geom::{Frame, Vec2, Vec3};
use facetry::scene::{MeshOptions, Needs};

use crate::check::{assert_near, assert_sheet, assert_solid, mesh, read};
use crate::solids::{box_faces, cone, cut_ball, drilled_disc, elbow};
use crate::writer::{File, Id, flag, level, list, v};

#[track_caller]
fn check(volume: f64, write: impl Fn(&mut File) -> Id) {
    let mut file = File::new();
    let solid = write(&mut file);
    let text = file.finish(solid);
    for tolerance in [1.0, 0.02, 1e-3] {
        assert_solid(&mesh(&text, tolerance), volume);
    }
}

#[test]
fn vertex_loops() {
    check(4.0 / 3.0 * PI, |file| cut_ball(file, 1.0, Frame::WORLD, &[]));
    check(PI / 3.0, |file| cone(file, 1.0, 1.0, FRAC_PI_4));
    // Rounding differs with the frame, and must not decide how the seams are joined.
    for (axis, major) in
        [Vec3::z(), -Vec3::z(), v(1.0, 2.0, 3.0)].into_iter().flat_map(|axis| [(axis, 3.0), (axis, 10.0)])
    {
        check(2.0 * PI * PI * major * 4.0, |file| {
            let frame = Frame::new(Vec3::zeros(), axis, Vec3::x());
            let (torus, bound) =
                (file.placed("TOROIDAL_SURFACE", frame, &[major, 2.0]), file.vertex_bound(frame.x * (major + 2.0)));
            let face = file.face_within(torus, true, &[bound]);
            file.solid(&[face])
        });
    }
}

#[test]
fn loop_round_a_pole_keeps_the_side_that_it_faces() {
    let cap = |height: f64| PI * height * height * (3.0 - height) / 3.0;
    check(cap(1.5), |file| cut_ball(file, 1.0, Frame::WORLD, &[level(0.5)]));
    check(cap(0.5), |file| cut_ball(file, 1.0, Frame::WORLD, &[level(-0.5)]));
}

#[test]
fn loop_through_poles_with_no_vertex_there() {
    check(2.0 / 3.0 * PI, |file| {
        cut_ball(file, 1.0, Frame::WORLD, &[Frame::new(Vec3::zeros(), Vec3::x(), v(0.0, 1.0, 0.3))])
    });
    let through_one = Frame::new(v(0.5, 0.0, 0.5), v(1.0, 0.0, 1.0), Vec3::y());
    let depth = 1.0 - 0.5_f64.sqrt();
    check(PI * (4.0 - depth * depth * (3.0 - depth)) / 3.0, |file| cut_ball(file, 1.0, Frame::WORLD, &[through_one]));
}

#[test]
fn band_on_a_torus_may_be_the_longer_way_round() {
    check(PI * 3.0 * 5.0, |file| elbow(file, 3.0, 1.0, 1.0, 6.0));
    check(PI * 3.0 * 0.5, |file| elbow(file, 3.0, 1.0, 6.0, 6.5));
}

#[test]
fn torus_with_only_a_hole() {
    let mut file = File::new();
    // A window from u = 0 to 90° and from the outer equator to the top.
    let corners =
        [v(4.0, 0.0, 0.0), v(0.0, 4.0, 0.0), v(0.0, 3.0, 1.0), v(3.0, 0.0, 1.0)].map(|corner| file.vertex(corner));
    let tube = |spoke: Vec3| Frame::new(spoke * 3.0, spoke.cross(&Vec3::z()), spoke);
    let sides = [
        (level(0.0), 4.0, true),
        (tube(Vec3::y()), 1.0, true),
        (level(1.0), 3.0, false),
        (tube(Vec3::x()), 1.0, false),
    ];
    let window = [3, 2, 1, 0].map(|side| {
        let circle = file.placed("CIRCLE", sides[side].0, &[sides[side].1]);
        (file.edge(corners[side], corners[(side + 1) % 4], circle, sides[side].2), false)
    });
    let torus = file.placed("TOROIDAL_SURFACE", Frame::WORLD, &[3.0, 1.0]);
    let face = file.face(torus, true, &[&window]);
    let sheet = file.sheet(&[face]);
    let scene = mesh(&file.finish(sheet), 1e-3);
    assert_sheet(&scene, 12.0 * PI * PI - PI / 2.0 * (1.5 * PI + 1.0));
    assert_near(&scene, |p| Vec2::new(p.xy().norm() - 3.0, p.z).norm() - 1.0);
}

#[test]
fn seam_finds_its_way_between_staggered_windows() {
    let (mut file, mut loops) = (File::new(), Vec::new());
    let at = |angle: f64, z: f64| Frame::WORLD.spoke(angle).0 + v(0.0, 0.0, z);
    // Each row of windows covers the gaps in the row below, so no straight seam is clear of them.
    for (row, column) in (0..4).flat_map(|row| (0..3).map(move |column| (f64::from(row), f64::from(column)))) {
        let (start, low) = (column * 2.0 * PI / 3.0 + row, 1.0 + 2.0 * row);
        let places = [at(start, low), at(start, low + 1.0), at(start + 1.8, low + 1.0), at(start + 1.8, low)];
        let corners = places.map(|place| file.vertex(place));
        loops.push(Vec::from([0, 1, 2, 3].map(|side| {
            let curve = if side % 2 == 0 {
                file.line(places[side], places[side + 1])
            } else {
                file.placed("CIRCLE", level(places[side].z), &[1.0])
            };
            (file.edge(corners[side], corners[(side + 1) % 4], curve, side != 3), true)
        })));
    }
    loops.extend([0.0, 9.0].map(|z| vec![(file.circle_edge(level(z), 1.0), z == 0.0)]));
    let cylinder = file.placed("CYLINDRICAL_SURFACE", Frame::WORLD, &[1.0]);
    let face = file.face(cylinder, true, &loops.iter().map(Vec::as_slice).collect::<Vec<_>>());
    let sheet = file.sheet(&[face]);
    let scene = mesh(&file.finish(sheet), 1e-3);
    assert_sheet(&scene, 18.0 * PI - 12.0 * 1.8);
    assert_near(&scene, |p| p.xy().norm() - 1.0);
}

#[test]
fn holes_that_touch_or_all_but_touch() {
    for gap in [0.0, 1e-9, 1e-4] {
        for phase in [0.0, 0.3] {
            let holes = [(v(2.0 - gap, 0.0, 0.0), 1.0, phase), (v(-2.0 * gap, 0.0, 0.0), 1.0, phase)];
            check(7.0 * PI, |file| drilled_disc(file, 3.0, 1.0, &holes));
        }
    }
}

#[test]
fn ring_far_thinner_than_the_tolerance() {
    let mut file = File::new();
    let solid = drilled_disc(&mut file, 10.0, 1.0, &[(Vec3::zeros(), 9.999, 0.1)]);
    let scene = mesh(&file.finish(solid), 0.5);
    assert_solid(&scene, PI * (100.0 - 9.999 * 9.999));
    assert!(scene.summary().volume.unwrap() > 0.0);
}

#[test]
fn small_hole_beyond_the_chord_of_the_rim() {
    let mut file = File::new();
    let centre = Frame::WORLD.spoke(10_f64.to_radians()).0 * 99.5;
    let solid = drilled_disc(&mut file, 100.0, 1.0, &[(centre, 0.1, 0.0)]);
    let scene = mesh(&file.finish(solid), 5.0);
    assert_solid(&scene, PI * 1e4);
    let faces_up_or_down =
        |[a, b, c]: &[Vec3; 3]| a.z != b.z || a.z != c.z || ((b - a).cross(&(c - a)).z > 0.0) == (a.z == 1.0);
    assert!(crate::check::triangles(&scene).iter().all(faces_up_or_down));
}

#[test]
fn void_whichever_way_it_is_flagged() {
    for orientation in [false, true] {
        check(27.0 - 1.0, |file| {
            let shells = [(0.0, 3.0), (1.0, 2.0)]
                .map(|(low, high)| box_faces(file, Vec3::repeat(low), Vec3::repeat(high)))
                .map(|faces| file.shell(&faces));
            let void = file.add(format!("ORIENTED_CLOSED_SHELL('',*,{},{})", shells[1], flag(orientation)));
            file.add(format!("BREP_WITH_VOIDS('',{},({void}))", shells[0]))
        });
    }
}

#[test]
fn a_void_is_one_only_within_material() {
    let volume = |cubes: &[([f64; 3], f64)], tolerance| {
        let mut file = File::new();
        let mut shells = Vec::new();
        for &(corner, side) in cubes {
            let faces = box_faces(&mut file, corner.into(), Vec3::from(corner).add_scalar(side));
            shells.push(file.shell(&faces));
        }
        let solid = file.add(format!("BREP_WITH_VOIDS('',{},{})", shells[0], list(&shells[1..])));
        (mesh(&file.finish(solid), tolerance).summary().volume.unwrap() * 1e3).round() / 1e3
    };
    let first = ([0.0; 3], 3.0);
    // Apart, on top of it, under it, and under it with a void of its own.
    assert_eq!(volume(&[first, ([5.0, 0.0, 0.0], 2.0)], 0.01), 27.0 + 8.0);
    assert_eq!(volume(&[first, ([0.5, 0.5, 3.0], 2.0), ([0.5, 0.5, -2.0], 2.0)], 0.01), 27.0 + 8.0 + 8.0);
    assert_eq!(volume(&[first, ([0.5, 0.5, -3.0], 2.0), ([1.0, 1.0, -2.5], 1.0)], 0.01), 27.0 + 8.0 - 1.0);
    // The outer one comes last, or a wall is thinner than the tolerance.
    assert_eq!(volume(&[([1.0; 3], 1.0), first], 0.01), 27.0 - 1.0);
    assert_eq!(volume(&[first, ([0.1; 3], 2.8)], 0.5), 5.048);
}

#[test]
fn open_shell_stays_open() {
    let mut file = File::new();
    let faces = box_faces(&mut file, Vec3::zeros(), v(1.0, 2.0, 3.0));
    let sheet = file.sheet(&faces[..5]);
    let scene = mesh(&file.finish(sheet), 0.1);
    assert_sheet(&scene, 20.0);
    assert_eq!(scene.summary().open_edges, 4);
}

#[test]
fn tessellated_shapes() {
    let mut file = File::new();
    let points = file.add("COORDINATES_LIST('',5,((9.,9.,9.),(0.,0.,0.),(1.,0.,0.),(0.,1.,0.),(0.,0.,1.)))");
    let plain = file.add(format!("TRIANGULATED_FACE('',{points},3,((0.,0.,-1.)),$,(2,3,4),((1,3,2)))"));
    let strips = file.add(format!("COMPLEX_TRIANGULATED_FACE('',{points},5,(),$,(),((2,3,5,4)),((5,4,2)))"));
    let solid = file.add(format!("TESSELLATED_SOLID('',({plain},{strips}),$)"));
    let context = file.context(2.0, 1.0);
    file.product_in("part", &[solid], context);
    let summary = read(&file.text()).mesh(&MeshOptions::default(), &Needs::default()).unwrap().summary();
    assert_eq!((summary.faces, summary.triangles, summary.closed), (2, 4, true));
    assert!((summary.volume.unwrap() - 8.0 / 6.0).abs() < 1e-12);
}

/// The volumes are those that the modeller which wrote the files gave for its exact solids.
#[test]
fn files_from_a_modeller() {
    assert_solid(&mesh(include_str!("../../fixtures/bracket.step"), 1e-3), 35157.482);
    assert_solid(&mesh(include_str!("../../fixtures/assembly.step"), 1e-3), 35157.482 + 13742.040 + 2.0 * 775.520);
}
