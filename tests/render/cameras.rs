//! Projections, framing and sheets.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use facetry::geom::{Transform, Vec2, Vec3};
use facetry::scene::Camera;
use proptest::prelude::*;

use crate::models::{assert_near, shape};
use crate::{MASK, draw, fixture, group, sheet};

/// The picture of a step along each axis from a point, at one pixel to the millimetre and with y up.
fn steps(camera: &Camera, from: Vec3) -> [Vec2; 3] {
    [0, 1, 2].map(|axis| {
        (camera.pixel(from + Vec3::ith(axis, 1.0)) - camera.pixel(from)).component_mul(&Vec2::new(1.0, -1.0))
            / camera.scale
    })
}

#[test]
fn parallel_views_draw_the_axes_as_the_textbooks_do() {
    let (iso, deep) = ((2.0f64 / 3.0).sqrt(), FRAC_1_SQRT_2);
    let (cos, sin) = (0.75f64.sqrt(), 0.5);
    let views = [
        ("front", [[1.0, 0.0], [0.0, 0.0], [0.0, 1.0]]),
        ("back", [[-1.0, 0.0], [0.0, 0.0], [0.0, 1.0]]),
        ("right", [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]),
        ("90:0", [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]),
        ("left", [[0.0, 0.0], [-1.0, 0.0], [0.0, 1.0]]),
        ("top", [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]]),
        ("bottom", [[1.0, 0.0], [0.0, -1.0], [0.0, 0.0]]),
        ("iso", [[iso * cos, -iso * sin], [iso * cos, iso * sin], [0.0, iso]]),
        ("-30:30", [[cos, sin * sin], [-sin, cos * sin], [0.0, cos]]),
        ("cavalier", [[1.0, 0.0], [deep, deep], [0.0, 1.0]]),
        ("cabinet", [[1.0, 0.0], [deep / 2.0, deep / 2.0], [0.0, 1.0]]),
    ];
    for (view, axes) in views {
        let (drawn, [x, y, z]) = (draw(shape("box:1,2,3"), &format!("{MASK} --view {view}")), axes.map(Vec2::from));
        for (step, axis) in steps(&drawn.cameras[0], Vec3::zeros()).iter().zip([x, y, z]) {
            assert!((step - axis).norm() < 1e-9, "{view}: {step} against {axis}");
        }
        // A box's outline is the three parallelograms of its sides.
        let area = 2.0 * x.perp(&y).abs() + 6.0 * y.perp(&z).abs() + 3.0 * z.perp(&x).abs();
        assert_near(drawn.area(), area, 0.004 * area);
    }
}

#[test]
fn dimetric_halves_one_axis_and_trimetric_has_three_scales() {
    let lengths = |view| steps(&draw(shape("box:1,1,1"), view).cameras[0], Vec3::zeros()).map(|step| step.norm());
    let [x, y, z] = lengths("--view dimetric");
    assert_near(x / z, 1.0, 1e-9);
    assert_near(y / z, 0.5, 1e-9);
    let [x, y, z] = lengths("--view trimetric");
    assert!((x - y).abs().min((y - z).abs()).min((z - x).abs()) > 0.01);
    assert_near(x * x + y * y + z * z, 2.0, 1e-9);
}

#[test]
fn each_perspective_has_its_number_of_vanishing_points() {
    for (projection, vanishing) in
        [("one-point", [false, true, false]), ("two-point", [true, true, false]), ("perspective", [true; 3])]
    {
        let drawn = draw(shape("box:1,2,3"), &format!("{MASK} --projection {projection}"));
        let (near, far) = (steps(&drawn.cameras[0], Vec3::zeros()), steps(&drawn.cameras[0], Vec3::new(1.0, 2.0, 3.0)));
        assert_eq!([0, 1, 2].map(|axis| near[axis].perp(&far[axis]).abs() > 1e-9), vanishing, "{projection}");
        let eye = drawn.cameras[0].eye().unwrap() - Vec3::new(0.5, 1.0, 1.5);
        assert_near(eye.normalize().dot(&Vec3::new(1.0, -1.0, 1.0).normalize()), 1.0, 1e-9);
        assert_eq!(drawn.at([0.99, 0.01, 2.99])[3], 255);
    }
}

#[test]
fn a_sphere_in_perspective_fills_its_cone() {
    for (distance, fov, zoom) in [(5.0f64, 40.0f64, 1.0), (2.0, 100.0, 1.5)] {
        let drawn = draw(shape("sphere:r=1"), &format!("{MASK} --eye 0,-{distance},0 --fov {fov} --zoom {zoom}"));
        let radius = zoom * 150.0 / libm::tan(fov.to_radians() / 2.0) / (distance * distance - 1.0).sqrt();
        assert_near((drawn.covered() / PI).sqrt(), radius, 0.3);
    }
}

#[test]
fn near_and_far_planes_cut_a_sphere_to_discs() {
    let area = |planes| draw(shape("sphere:r=1"), &format!("{MASK} --view front --tolerance 0.0005 {planes}")).area();
    assert_near(area("--far 0.4"), PI * (1.0 - 0.36), 0.01);
    // Past the near plane, the inside of the far side is seen.
    assert_near(area("--near 1.8"), PI * (1.0 - 0.64), 0.01);
}

#[test]
fn an_eye_inside_a_solid_sees_its_walls_all_round() {
    let drawn = draw(
        shape("box:4,4,4"),
        "--edges none --shading normals --background transparent --eye 2,1,2 --target 2,4,2 --fov 120",
    );
    assert!(drawn.image.pixels().all(|pixel| pixel[3] == 255));
    assert_eq!(drawn.at([2.0, 4.0, 2.0]), [128, 255, 128, 255]);
    assert_eq!(drawn.at([0.0, 2.5, 2.0]), [0, 128, 128, 255]);
}

#[test]
fn a_target_is_in_the_middle() {
    let camera = draw(shape("box:1,2,3"), "--target 1,0,3").cameras[0];
    assert!((camera.pixel(Vec3::new(1.0, 0.0, 3.0)) - Vec2::new(200.0, 150.0)).norm() < 1e-6);
}

#[test]
fn the_views_of_a_sheet_line_up_at_one_scale() {
    for (option, sign) in [("", 1.0), ("--first-angle", -1.0)] {
        let cameras = draw(fixture("bracket.step"), &format!("--view right,iso,front,top {option}")).cameras;
        assert!(cameras.iter().all(|camera| camera.scale == cameras[0].scale));
        let [right, front, top] = [0, 2, 3].map(|view| cameras[view].pixel(Vec3::new(3.0, 4.0, 5.0)));
        assert_near(front.x, top.x, 1e-6);
        assert_near(front.y, right.y, 1e-6);
        assert!(sign * (front.y - top.y) > 50.0 && sign * (right.x - front.x) > 50.0);
    }
}

#[test]
fn the_eyes_of_a_stereo_pair_agree_at_the_target_and_cross_before_it() {
    let cameras = draw(shape("sphere:r=1"), "--view front --stereo side-by-side").cameras;
    let apart = |y| cameras[0].pixel(Vec3::y() * y).x - cameras[1].pixel(Vec3::y() * y).x;
    assert_near(apart(0.0), 200.0, 1e-6);
    assert!(apart(-1.0) < 199.0 && apart(1.0) > 201.0);
    let (right, left) = (cameras[0].eye().unwrap(), cameras[1].eye().unwrap());
    assert_near((right.x - left.x) / -left.y, 1.0 / 30.0, 1e-9);
}

#[test]
fn distant_instances_get_coarser_meshes() {
    let mut model = group([(shape("sphere:r=1"), [0.0; 3], "red", 1.0)]);
    model.instances.push(model.instances[0].clone());
    model.instances[1].placement = Transform::translating(Vec3::new(10.0, 60.0, 0.0));
    let line = crate::line("--eye 0,-4,0 --target 0,0,0 --angle 90");
    let renderer = facetry::render::Renderer::new(&line.options).unwrap();
    let scene = renderer.panels(model, &line.mesh).unwrap().remove(0).scene;
    let [near, far] = [0, 1].map(|instance| scene.parts[scene.instances[instance].part].mesh.triangles.len());
    assert!(near > 8 * far, "{near} and {far}");
}

#[test]
fn culling_keeps_every_instance_that_reaches_the_picture() {
    // Touching squares, of which the zoomed picture sees some dozens.
    let mut model = sheet();
    let instance = |index: u32| facetry::scene::Instance {
        placement: Transform::translating(Vec3::new(f64::from(index % 50 * 2), f64::from(index / 50 * 2), 0.0)),
        ..model.instances[0].clone()
    };
    model.instances = (0..2500).map(instance).collect();
    assert_eq!(draw(model, &format!("{MASK} --view 20:70 --zoom 9")).covered(), 400.0 * 300.0);
}

#[test]
fn exploding_moves_parts_from_the_middle() {
    let pair = || {
        group([(shape("box:1,1,1"), [-2.0, 0.0, 0.0], "red", 1.0), (shape("box:1,1,1"), [1.0, 0.0, 0.0], "blue", 1.0)])
    };
    assert_eq!(draw(pair(), "--explode 0").image, draw(pair(), "").image);
    let drawn = draw(pair(), &format!("{MASK} --view front --explode 1"));
    assert_eq!([-3.0, -1.5, 3.0].map(|x| drawn.at([x, 0.0, 0.5])), [[255, 0, 0, 255], [0; 4], [0, 0, 255, 255]]);
}

proptest! {
    #![proptest_config(crate::raster::few_cases())]

    #[test]
    fn any_view_at_any_scale_and_place_fills_the_frame(azimuth in -180.0..180.0, elevation in -90.0..90.0, power in -5..7, perspective: bool) {
        let size = libm::exp10(f64::from(power));
        let model = group([(shape(&format!("cone:r={size},h={}", 3.0 * size)), [1e5 * size, 0.0, 0.0], "red", 1.0)]);
        let projection = if perspective { "perspective" } else { "orthographic" };
        let image = draw(model, &format!("{MASK} --view {azimuth}:{elevation} --projection {projection}")).image;
        let borders = |place: fn(u32, u32) -> u32, side: u32| {
            let places: Vec<u32> = image.enumerate_pixels().filter(|pixel| pixel.2[3] > 0).map(|(x, y, _)| place(x, y)).collect();
            [*places.iter().min().unwrap(), side - 1 - places.iter().max().unwrap()]
        };
        let ([left, right], [top, bottom]) = (borders(|x, _| x, 400), borders(|_, y| y, 300));
        prop_assert!(left.abs_diff(right) <= 1 && top.abs_diff(bottom) <= 1);
        prop_assert!((11..=13).contains(&left.min(top)));
    }
}
