//! Each kind of surface, against its area or the volume that it encloses.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use facetry::geom::{Frame, Vec2, Vec3};

use crate::check::{assert_near, assert_sheet, assert_solid, mesh};
use crate::revolved::about_z;
use crate::writer::{File, Id, level, list, v};

/// The text of a solid that is the whole of one closed surface.
fn whole(mut file: File, surface: Id) -> String {
    let face = file.face_within(surface, true, &[]);
    let solid = file.solid(&[face]);
    file.finish(solid)
}

fn in_a_set(mut file: File, surface: Id) -> String {
    let set = file.add(format!("GEOMETRIC_SET('',({surface}))"));
    file.finish(set)
}

/// Half of an ellipse in the XZ plane, from the south pole to the north, turned about Z.
fn spheroid(file: &mut File, across: f64, along: f64) -> Id {
    let ellipse = file.placed("ELLIPSE", Frame::new(Vec3::zeros(), -Vec3::y(), Vec3::x()), &[across, along]);
    let half = file.add(format!(
        "TRIMMED_CURVE('',{ellipse},(PARAMETER_VALUE({:?})),(PARAMETER_VALUE({:?})),.T.,.PARAMETER.)",
        1.5 * PI,
        0.5 * PI
    ));
    about_z(file, half)
}

/// A rational surface: a profile of quarter circles, given as radius and height, turned about Z.
fn turned_spline(file: &mut File, profile: &[[f64; 2]]) -> Id {
    let square = [
        [1.0, 0.0],
        [1.0, 1.0],
        [0.0, 1.0],
        [-1.0, 1.0],
        [-1.0, 0.0],
        [-1.0, -1.0],
        [0.0, -1.0],
        [1.0, -1.0],
        [1.0, 0.0],
    ];
    let rows = square.map(|[x, y]| file.points(&profile.iter().map(|[r, z]| v(r * x, r * y, *z)).collect::<Vec<_>>()));
    let weight = |i: usize| if i % 2 == 1 { FRAC_1_SQRT_2 } else { 1.0 };
    let weights = (0..9).map(|i| list((0..profile.len()).map(|j| format!("{:?}", weight(i) * weight(j)))));
    let arcs = profile.len() / 2;
    let (repeats, knots) = (list((0..=arcs).map(|i| if i % arcs == 0 { 3 } else { 2 })), list(0..=arcs));
    file.add(format!(
        "(BOUNDED_SURFACE() B_SPLINE_SURFACE(2,2,{},.UNSPECIFIED.,.T.,.F.,.F.) \
         B_SPLINE_SURFACE_WITH_KNOTS((3,2,2,2,3),{repeats},(0.,1.,2.,3.,4.),{knots},.UNSPECIFIED.) GEOMETRIC_REPRESENTATION_ITEM() \
         RATIONAL_B_SPLINE_SURFACE({}) REPRESENTATION_ITEM('') SURFACE())",
        list(rows),
        list(weights)
    ))
}

fn torus_distance(major: f64, minor: f64) -> impl Fn(Vec3) -> f64 {
    move |p| Vec2::new(p.xy().norm() - major, p.z).norm() - minor
}

#[test]
fn apple_and_lemon() {
    for (outer, major) in [(".T.", 1.0), (".F.", -1.0)] {
        let mut file = File::new();
        let axes = file.axes(Frame::WORLD);
        let surface = file.add(format!("DEGENERATE_TOROIDAL_SURFACE('',{axes},1.,2.,{outer})"));
        // Pappus, over the part of the tube's circle that is on this side of the axis.
        let limit = libm::acos(-major / 2.0);
        let (area, moment) =
            (4.0 * (limit - libm::sin(2.0 * limit) / 2.0), 16.0 / 3.0 * libm::pow(libm::sin(limit), 3.0));
        let scene = mesh(&whole(file, surface), 2e-3);
        assert_solid(&scene, 2.0 * PI * (major * area + moment));
        assert_near(&scene, torus_distance(major, 2.0));
    }
}

#[test]
fn torus_with_no_hole() {
    let mut file = File::new();
    let surface = file.placed("TOROIDAL_SURFACE", Frame::WORLD, &[1.0, 1.0]);
    assert_solid(&mesh(&whole(file, surface), 2e-3), 2.0 * PI * PI);
}

#[test]
fn revolved_ellipse() {
    let mut file = File::new();
    let surface = spheroid(&mut file, 3.0, 0.5);
    assert_solid(&mesh(&whole(file, surface), 2e-3), 4.0 / 3.0 * PI * 9.0 * 0.5);
}

#[test]
fn revolved_skew_line_is_a_hyperboloid() {
    let mut file = File::new();
    let line = file.line(v(1.0, 0.0, 0.0), v(1.0, 1.0, 1.0));
    let surface = about_z(&mut file, line);
    let rims = [-1.0, 1.0].map(|z| file.circle_edge(level(z), 2_f64.sqrt()));
    let faces = [
        file.face(surface, true, &[&[(rims[0], true)], &[(rims[1], false)]]),
        file.flat_face(level(-1.0), false, &[&[(rims[0], false)]]),
        file.flat_face(level(1.0), true, &[&[(rims[1], true)]]),
    ];
    let solid = file.solid(&faces);
    assert_solid(&mesh(&file.finish(solid), 1e-3), PI * (2.0 + 2.0 / 3.0));
}

#[test]
fn spline_with_collapsed_sides() {
    let mut file = File::new();
    let surface = turned_spline(&mut file, &[[0.0, -1.0], [1.0, -1.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]]);
    let text = whole(file, surface);
    for tolerance in [0.3, 1e-3] {
        let scene = mesh(&text, tolerance);
        assert_solid(&scene, 4.0 / 3.0 * PI);
        assert_near(&scene, |p| p.norm() - 1.0);
        let part = &scene.parts[0].mesh;
        assert!(
            part.positions.iter().zip(&part.normals).all(|(p, n)| (p - Vec3::from(n.map(f64::from))).norm() < 1e-3)
        );
    }
}

#[test]
fn spline_closed_both_ways() {
    let mut file = File::new();
    let tube =
        [[4.0, 0.0], [4.0, 1.0], [3.0, 1.0], [2.0, 1.0], [2.0, 0.0], [2.0, -1.0], [3.0, -1.0], [4.0, -1.0], [4.0, 0.0]];
    let surface = turned_spline(&mut file, &tube);
    let scene = mesh(&whole(file, surface), 5e-3);
    assert_solid(&scene, 6.0 * PI * PI);
    assert_near(&scene, torus_distance(3.0, 1.0));
}

#[test]
fn offset_surfaces() {
    let offset = |file: &mut File, basis: Id| file.add(format!("OFFSET_SURFACE('',{basis},0.5,.F.)"));
    let (mut exact, mut general) = (File::new(), File::new());
    let bases = [exact.placed("SPHERICAL_SURFACE", Frame::WORLD, &[1.0]), spheroid(&mut general, 1.0, 1.0)];
    for (mut file, basis) in [exact, general].into_iter().zip(bases) {
        let surface = offset(&mut file, basis);
        let scene = mesh(&whole(file, surface), 2e-3);
        assert_solid(&scene, 4.5 * PI);
        assert_near(&scene, |p| p.norm() - 1.5);
    }
}

#[test]
fn saddle_in_every_spelling() {
    for kind in ["BEZIER_SURFACE", "UNIFORM_SURFACE", "QUASI_UNIFORM_SURFACE"] {
        let mut file = File::new();
        let rows = [-1.0, 1.0].map(|x| file.points(&[v(x, -1.0, -x), v(x, 1.0, x)]));
        let surface = file.add(format!("{kind}('',1,1,{},.UNSPECIFIED.,.F.,.F.,.F.)", list(rows)));
        let scene = mesh(&in_a_set(file, surface), 1e-3);
        // The integral of √(1 + x² + y²) over the square.
        assert_sheet(&scene, 4.0 * (3_f64.sqrt() / 3.0 + 2.0 / 3.0 * libm::log(2.0 + 3_f64.sqrt()) - PI / 18.0));
        assert_near(&scene, |p| (p.z - p.x * p.y) / (1.0 + p.xy().norm_squared()).sqrt());
    }
}

#[test]
fn creased_spline_is_followed_over_its_ridge() {
    let mut file = File::new();
    let rows =
        [-1.0, 0.3, 1.0].map(|x: f64| file.points(&[-1.0, 0.0, 1.0].map(|y| v(x + 0.2 * y, y, -(x - 0.3).abs()))));
    let surface = file.add(format!("QUASI_UNIFORM_SURFACE('',1,2,{},.UNSPECIFIED.,.F.,.F.,.F.)", list(rows)));
    let scene = mesh(&in_a_set(file, surface), 1e-3);
    assert_sheet(&scene, 4.0 * 2.04_f64.sqrt());
    assert_near(&scene, |p| (p.z + (p.x - 0.2 * p.y - 0.3).abs()) / 2.04_f64.sqrt());
    assert!(scene.triangle_count() < 50, "{} triangles", scene.triangle_count());
}

#[test]
fn rectangular_trim_in_degrees_and_inches() {
    let mut file = File::new();
    let cylinder = file.placed("CYLINDRICAL_SURFACE", Frame::WORLD, &[1.0]);
    let surface = file.add(format!("RECTANGULAR_TRIMMED_SURFACE('',{cylinder},315.,45.,0.,2.,.T.,.T.)"));
    let (set, context) = (file.add(format!("GEOMETRIC_SET('',({surface}))")), file.context(25.4, 0.01745329252));
    file.product_in("part", &[set], context);
    let scene = mesh(&file.text(), 1e-3);
    assert_sheet(&scene, PI * 25.4 * 25.4);
    assert!(scene.bounds().min.x > 17.9);
}

#[test]
fn curve_bounded_surface_with_a_hole() {
    let mut file = File::new();
    let plane = file.placed("PLANE", Frame::WORLD, &[]);
    let boundaries = [("OUTER_BOUNDARY_CURVE", 2.0), ("BOUNDARY_CURVE", 1.0)].map(|(kind, radius)| {
        let circle = file.placed("CIRCLE", Frame::WORLD, &[radius]);
        let segment = file.add(format!("COMPOSITE_CURVE_SEGMENT(.CONTINUOUS.,.T.,{circle})"));
        file.add(format!("{kind}('',({segment}),.F.)"))
    });
    let surface = file.add(format!("CURVE_BOUNDED_SURFACE('',{plane},{},.F.)", list(boundaries)));
    assert_sheet(&mesh(&in_a_set(file, surface), 1e-4), 3.0 * PI);
}

/// Two ruled slopes with a flat wall between them. A chord across the wall's plane is no distance from that plane,
/// and the wall may be the merest sliver of the parameter.
#[test]
fn a_wall_between_two_ridges_is_followed() {
    for (gap, wall) in [(0.1, 0.3), (1e-4, 0.3), (1e-4, 1e-4), (1e-6, 1e-4)] {
        let mut file = File::new();
        let row = |file: &mut File, x: f64| {
            file.points(&[v(x, 0.0, 0.0), v(x, 1.0, x * (3.0 - x)), v(x, 1.0, x * (3.0 - x) + wall), v(x, 2.0, 0.0)])
        };
        let grid = [0.0, 1.0, 2.0, 3.0].map(|x| row(&mut file, x)).join(",");
        let knots = format!("(4,4),(2,1,1,2),(0.,1.),(0.,0.5,{},1.)", 0.5 + gap);
        let patch = file.add(format!("B_SPLINE_SURFACE_WITH_KNOTS('',3,1,({grid}),$,.F.,.F.,.F.,{knots},$)"));
        let set = file.add(format!("GEOMETRIC_SET('',({patch}))"));
        // The cubic through those points is a parabola of two thirds their height, and no slope is over 2.
        let height_off = |p: facetry::Vec3| {
            let foot = p.x * (3.0 - p.x) * 2.0 / 3.0;
            let on_slope = if p.y < 1.0 { p.z - p.y * foot } else { p.z - (2.0 - p.y) * (foot + wall) };
            let on_wall = (foot - p.z).max(p.z - foot - wall).max(0.0) + (p.y - 1.0).abs();
            on_slope.abs().min(on_wall)
        };
        assert_near(&mesh(&file.finish(set), 0.001), |point| height_off(point) / 3.0);
    }
}

/// Half of a leaning vase with a wide, thin foot. From a point under the foot, the nearest probes lie on top of it.
#[test]
fn edges_stay_on_their_own_side_of_a_thin_rim() {
    let profile = [[0.0, -8.0], [55.0, -8.7], [-39.0, -4.2], [25.6, -2.6], [7.9, 8.3], [0.0, 8.0]];
    let on_profile = |t: f64| {
        let mut points = profile.map(Vec2::from).to_vec();
        while points.len() > 1 {
            points = points.windows(2).map(|pair| pair[0].lerp(&pair[1], t)).collect();
        }
        points[0]
    };
    let slice = |step: u16| {
        let [below, middle, above] = [0.0, 0.5, 1.0].map(|share| on_profile((f64::from(step) + share) / 2000.0));
        PI / 2.0 * middle.x * middle.x * (above.y - below.y)
    };
    let volume: f64 = (0..2000).map(slice).sum();

    for lean in [0.0, 0.2, 0.37, -0.4] {
        let mut file = File::new();
        let rows = [[1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [-1.0, 1.0], [-1.0, 0.0]]
            .map(|[x, y]| file.points(&profile.map(|[r, z]| v(r * x, r * y + lean * z, z))));
        let weights = [1.0, FRAC_1_SQRT_2, 1.0, FRAC_1_SQRT_2, 1.0].map(|w| list([w; 6].map(|w| format!("{w:?}"))));
        let surface = file.add(format!(
            "(BOUNDED_SURFACE() B_SPLINE_SURFACE(2,5,{},.UNSPECIFIED.,.F.,.F.,.F.) \
             B_SPLINE_SURFACE_WITH_KNOTS((3,2,3),(6,6),(0.,1.,2.),(0.,1.),.UNSPECIFIED.) \
             GEOMETRIC_REPRESENTATION_ITEM() RATIONAL_B_SPLINE_SURFACE({}) REPRESENTATION_ITEM('') SURFACE())",
            list(&rows),
            list(weights)
        ));
        let [foot, top] = [-8.0, 8.0].map(|z| file.vertex(v(0.0, lean * z, z)));
        let [right, left] = [&rows[0], &rows[4]].map(|row| {
            let curve = file.add(format!("BEZIER_CURVE('',5,{row},.UNSPECIFIED.,.F.,.F.)"));
            file.edge(foot, top, curve, true)
        });
        let cut = Frame::new(Vec3::zeros(), v(0.0, -1.0, lean).normalize(), Vec3::x());
        let faces = [
            file.face(surface, true, &[&[(left, true), (right, false)]]),
            file.flat_face(cut, true, &[&[(right, true), (left, false)]]),
        ];
        let solid = file.solid(&faces);
        let text = file.finish(solid);
        for tolerance in [0.5, 0.4, 0.3, 0.2, 0.05] {
            assert_solid(&mesh(&text, tolerance), volume);
        }
    }
}
