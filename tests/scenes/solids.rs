//! Each kind of solid, over seeded random parameters, against volumes that are known in closed form.

use std::f64::consts::{PI, TAU};

use facetry::geom::{Surface, Vec2, Vec3};
use facetry::scene::Scene;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{assert_near, meshed, model};

/// Checks that a solid is closed, within its tolerance, of the right volume, and flagged the right way out.
#[track_caller]
fn check(keys: &str, volume: f64) -> Scene {
    let text = format!("[[object]]\n{keys}");
    let tolerance = 3e-4 * model(&text).bounds().diagonal();
    let scene = meshed(&text, Some(tolerance));
    let (summary, part) = (scene.summary(), &scene.parts[0]);
    assert!(summary.closed && part.solid, "it is open\n{text}");
    assert!(summary.deviation.unwrap() <= tolerance, "it strays\n{text}");
    let (brep, mesh) = (part.brep.as_ref().unwrap(), &part.mesh);
    // Only curved faces, and the rims of flat ones, lose volume.
    let is_flat = brep.faces.iter().all(|face| matches!(face.surface, Surface::Plane(_)));
    let allowed = if is_flat { 1e-9 * volume } else { 0.8 * tolerance * summary.area };
    let found = summary.volume.unwrap();
    assert!((found - volume).abs() <= allowed, "{found} should be {volume} ± {allowed}\n{text}");
    // The mesher would mend wrong flags, and hide the fault.
    for (corners, &face) in mesh.triangles.iter().zip(&mesh.faces) {
        let (face, vertex) = (&brep.faces[face as usize], corners[0] as usize);
        let flagged = face.surface.normal(part.parameters[vertex]) * if face.reversed { -1.0 } else { 1.0 };
        assert!(flagged.dot(&Vec3::from(mesh.normals[vertex].map(f64::from))) > 0.99, "a flag is wrong\n{text}");
    }
    scene
}

fn kinds(scene: &Scene) -> Vec<&'static str> {
    scene.parts[0].brep.as_ref().unwrap().faces.iter().map(|face| face.surface.name()).collect()
}

fn list(points: impl IntoIterator<Item = Vec2>) -> String {
    format!("{:?}", points.into_iter().map(<[f64; 2]>::from).collect::<Vec<_>>())
}

fn polar(radius: f64, angle: f64) -> Vec2 {
    Vec2::new(libm::cos(angle), libm::sin(angle)) * radius
}

/// An outline about the origin, which holds the disc of radius 0.25 and lies within that of radius 3.
#[derive(Clone, Debug)]
struct Figure {
    text: String,
    area: f64,
    centroid: Vec2,
}

/// The area and centroid of a polygon.
fn shoelace(corners: &[Vec2]) -> (f64, Vec2) {
    let sides = || facetry::geom::round_pairs(corners);
    let area: f64 = sides().map(|(a, b)| a.perp(b) / 2.0).sum();
    (area.abs(), sides().map(|(a, b)| (a + b) * a.perp(b)).sum::<Vec2>() / (6.0 * area))
}

fn figure() -> impl Strategy<Value = Figure> {
    let centred = |text: String, area: f64| Figure { text, area, centroid: Vec2::zeros() };
    let star =
        (prop::collection::vec(1.0..2.0, 4..12), prop::sample::select(vec![TAU, -TAU])).prop_map(|(radii, turn)| {
            let corner = |(index, &radius): (usize, &f64)| polar(radius, turn * index as f64 / radii.len() as f64);
            let corners: Vec<Vec2> = radii.iter().enumerate().map(corner).collect();
            let (area, centroid) = shoelace(&corners);
            Figure { text: format!("{{ polygon = {} }}", list(corners)), area, centroid }
        });
    let circle = (0.5..2.0).prop_map(move |r: f64| centred(format!("{{ circle = {r} }}"), PI * r * r));
    let rounded = (1.0..4.0, 1.0..4.0, 0.05..0.5, 0.0..360.0).prop_map(move |(w, h, r, turn): (f64, f64, f64, f64)| {
        centred(format!("{{ rectangle = [{w}, {h}], fillet = {r}, rotate = {turn} }}"), w * h - (4.0 - PI) * r * r)
    });
    // A rectangle whose ends bulge or are bitten by arcs, and whose long sides bulge by parabolas.
    let bulging = (1.0..2.0, 0.6..1.2, 1.0..3.0, prop::sample::select(vec![1.0, -0.5]), 0.1..0.8);
    let bulging = bulging.prop_map(move |(x, y, ratio, side, rise): (f64, f64, f64, f64, f64)| {
        let radius = y * ratio / side;
        let turn = 2.0 * libm::asin(y / radius.abs());
        let segment = side.signum() * radius * radius * (turn - libm::sin(turn)) / 2.0;
        let text = format!(
            "[[-{x}, -{y}], {{ bezier = [[0, {low}], [{x}, -{y}]] }}, {{ to = [{x}, {y}], radius = {radius} }}, \
             {{ bezier = [[0, {high}], [-{x}, {y}]] }}, {{ to = [-{x}, -{y}], radius = {radius} }}]",
            low = -y - rise,
            high = y + rise,
        );
        centred(text, 4.0 * x * y + 2.0 * segment + 4.0 / 3.0 * x * rise)
    });
    // Through n points spread evenly round the unit circle, the spline's slopes are k along it for a unit of parameter.
    let spline = (4_u32..12, 1.0..2.0).prop_map(move |(count, r): (u32, f64)| {
        let step = TAU / f64::from(count);
        let (sin, cos) = libm::sincos(step);
        let k = 3.0 * sin / (2.0 + cos);
        let sector = sin / 2.0 + k * (1.0 - cos) / 5.0 - k * k * sin / 60.0;
        let points = list((1..=count).map(|index| polar(r, step * f64::from(index))));
        centred(format!("[[{r}, 0], {{ spline = {points} }}]"), f64::from(count) * sector * r * r)
    });
    prop_oneof![star, circle, rounded, bulging, spline]
}

/// The keys of a figure moved along X, perhaps with a hole; their area; and their centroid.
fn profile(figure: &Figure, x: f64, holed: bool) -> (String, f64, Vec2) {
    let holes = if holed { format!("holes = [{{ circle = 0.2, at = [{x}, 0] }}]\n") } else { String::new() };
    let area = figure.area - if holed { PI * 0.04 } else { 0.0 };
    let text = format!("profile = {{ path = {}, at = [{x}, 0] }}\n{holes}", figure.text);
    (text, area, figure.centroid * figure.area / area + Vec2::x() * x)
}

fn sweep() -> impl Strategy<Value = f64> {
    prop_oneof![Just(360.0), Just(180.0), 1.0..359.0]
}

proptest! {
    #![proptest_config(Config { cases: 60, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn primitives(r in 0.01..100.0_f64, ratio in 0.1..0.9_f64, sweep in sweep()) {
        let (h, share, less) = (r / ratio, sweep / 360.0, r * ratio);
        let round = |keys: String, volume: f64| check(&format!("{keys}\nr = {r}\nsweep = {sweep}"), volume * share);
        round("shape = 'sphere'".into(), 4.0 / 3.0 * PI * r * r * r);
        round(format!("shape = 'cylinder'\nh = {h}"), PI * r * r * h);
        round(format!("shape = 'cone'\nh = {h}\ntop = {less}"), PI * h * (r * r + r * less + less * less) / 3.0);
        round(format!("shape = 'torus'\ntube = {less}"), 2.0 * PI * PI * r * less * less);
        check(&format!("shape = 'box'\nsize = [{r}, {h}, {less}]"), r * h * less);
    }

    #[test]
    fn an_extrusion_is_its_area_times_its_height(figure in figure(), holed: bool, h in 0.1..10.0_f64, x in -1e3..1e3) {
        let (keys, area, _) = profile(&figure, x, holed);
        check(&format!("shape = 'extrude'\nh = {h}\n{keys}"), area * h);
    }

    #[test]
    fn a_revolution_obeys_pappus(figure in figure(), holed: bool, x in 3.3..8.0, sweep in sweep()) {
        let (keys, area, centroid) = profile(&figure, x, holed);
        check(&format!("shape = 'revolve'\nsweep = {sweep}\n{keys}"), area * centroid.x * sweep.to_radians());
    }

    #[test]
    fn a_revolution_may_meet_its_axis(r in 0.1..10.0_f64, ratio in 0.1..0.9_f64, sweep in sweep()) {
        let (h, apart) = (r / ratio, r * ratio);
        let turned = |steps: String, volume: f64| {
            kinds(&check(&format!("shape = 'revolve'\nsweep = {sweep}\nprofile = [{steps}, 'close']"), volume * sweep / 360.0))
        };
        let capsule = format!("[0, -{r}], {{ to = [{r}, 0], radius = {r} }}, [{r}, {h}], {{ to = [0, {}], radius = {r} }}", h + r);
        assert_eq!(turned(capsule, PI * r * r * (h + 4.0 / 3.0 * r))[..].iter().filter(|kind| **kind == "sphere").count(), 2);
        assert!(turned(format!("[0, 0], [{r}, 0], [0, {h}]"), PI * r * r * h / 3.0).contains(&"cone"));
        // It meets the axis in one point only.
        turned(format!("[0, 0], [{r}, 0], [{r}, {h}]"), 2.0 * PI * r * r * h / 3.0);
        turned(format!("[{r}, 0], {{ bezier = [[{}, {h}], [0, {h}]] }}, [0, 0]", r / 2.0), PI * r * r * h / 2.0);
        check(&format!("shape = 'revolve'\nsweep = {sweep}\nprofile = {{ circle = {r}, at = [{r}, {h}] }}"), PI * r * r * r * sweep.to_radians());
        // A lemon and an apple: an arc whose centre lies beyond the axis, and one whose centre lies before it.
        let half = (r * r - apart * apart).sqrt();
        for centre in [-apart, apart] {
            let volume = TAU * (half * (2.0 * r * r + centre * centre) / 3.0 + centre * r * r * libm::acos(-centre / r));
            turned(format!("[0, -{half}], {{ through = [{}, 0], to = [0, {half}] }}", centre + r), volume);
        }
    }

    #[test]
    fn a_loft_obeys_the_prismatoid_formula(
        figure in figure(), h in 0.5..5.0_f64, r in 0.5..2.0_f64, top in 0.5..2.0_f64, lean in -2.0..2.0_f64, twist in 0.0..80.0_f64,
    ) {
        let loft = |low: &str, high: &str, volume: f64| {
            check(&format!("shape = 'loft'\nsections = [{{ z = 1, {low} }}, {{ z = {}, {high} }}]", 1.0 + h), volume)
        };
        let (own, tip) = (format!("profile = {}", figure.text), format!("point = [{lean}, 0.5]"));
        loft(&own, &tip, figure.area * h / 3.0);
        loft(&tip, &own, figure.area * h / 3.0);
        loft(&own, &format!("profile = {{ path = {}, at = [{lean}, 1] }}", figure.text), figure.area * h);

        let tube = |r: f64, x: f64| format!("profile = {{ circle = {r}, at = [{x}, 0] }}, holes = [{{ circle = 0.3, at = [{x}, 0] }}]");
        let volume = PI * h * ((r * r + r * top + top * top) / 3.0 - 0.09);
        assert_eq!(kinds(&loft(&tube(r, 0.0), &tube(top, 0.0), volume)), ["plane", "cone", "cylinder", "plane"]);
        loft(&tube(r, 0.0), &tube(top, lean), volume);

        let square = |side: f64, turn: f64| format!("profile = {{ rectangle = {side}, rotate = {turn} }}");
        let mixed = r * top * libm::cos(twist.to_radians());
        loft(&square(r, 0.0), &square(top, twist), h * (r * r + mixed + top * top) / 3.0);
    }

    #[test]
    fn a_pipe_is_its_area_times_its_length(
        figure in figure(), holed: bool, bend in 3.5..6.0_f64, turns in prop::collection::vec((5.0..120.0_f64, 0.0..TAU), 0..4),
    ) {
        // Only a section that is centred on its path has that path's length.
        let (keys, area, _) = profile(&figure, 0.0, holed);
        let (keys, area) = if figure.centroid == Vec2::zeros() { (keys, area) } else { ("r = 2\nwall = 0.5".into(), 1.75 * PI) };
        let (mut path, mut heading, mut length) = (vec![Vec3::zeros(), Vec3::x() * 25.0], Vec3::x(), 25.0);
        for (degrees, roll) in turns {
            let (angle, aside) = (degrees.to_radians(), facetry::geom::Frame::new(Vec3::zeros(), heading, Vec3::z()).spoke(roll).0);
            heading = heading * libm::cos(angle) + aside * libm::sin(angle);
            path.push(path[path.len() - 1] + heading * 25.0);
            length += 25.0 + bend * (angle - 2.0 * libm::tan(angle / 2.0));
        }
        let path: Vec<[f64; 3]> = path.into_iter().map(Into::into).collect();
        check(&format!("shape = 'pipe'\nbend = {bend}\npath = {path:?}\n{keys}"), area * length);
    }
}

#[test]
fn a_section_beside_its_path_has_a_longer_way_round() {
    // Heading along +X with y up, the profile's x is +Y. The path turns away from that side.
    let keys = "shape = 'pipe'\nbend = 4\npath = [[0, 0, 0], [4, 0, 0], [4, -4, 0]]\nprofile = { rectangle = [1, 2], at = [1, 3] }";
    let scene = check(keys, 2.0 * 5.0 * PI / 2.0);
    assert_eq!(kinds(&scene), ["plane", "plane", "cylinder", "plane", "cylinder", "plane"]);
    assert_eq!([scene.bounds().min.z, scene.bounds().max.z], [2.0, 4.0]);
}

#[test]
fn a_square_lofts_to_a_circle_without_a_twist() {
    let text = "[[object]]\nshape = 'loft'\nsections = [{ z = 0, profile = { rectangle = [6, 4] } }, { z = 3, profile = { circle = 1 } }]";
    let scene = meshed(text, Some(1e-3));
    let (mesh, volume) = (&scene.parts[0].mesh, scene.summary().volume.unwrap());
    // It is as symmetric as its ends, and lies between the frustums that meet the circle inside and outside.
    let moment = |weight: fn(Vec3) -> f64| -> f64 {
        let each = |triangle| {
            let [a, b, c] = mesh.corners(triangle);
            (b - a).cross(&(c - a)).norm() * weight((a + b + c) / 3.0)
        };
        (0..mesh.triangles.len()).filter(|&triangle| mesh.faces[triangle] % 5 != 0).map(each).sum()
    };
    assert_near(moment(|point| point.x * point.y) / moment(|_| 1.0), 0.0, 0.01);
    let inner = 24.0_f64 / 13.0;
    assert!(24.0 + (24.0 * inner).sqrt() + inner < volume && volume < 24.0 + 10.0 + 4.0, "{volume}");
}

#[test]
fn rounds_are_meshed_and_mapped_as_the_primitives_are() {
    let pairs = [
        ("shape = 'cylinder'\nr = 2\nh = 3", "shape = 'extrude'\nh = 3\nprofile = { circle = 2 }"),
        (
            "shape = 'cylinder'\nr = 2\nh = 3",
            "shape = 'revolve'\nprofile = { polygon = [[0, 0], [0, 3], [2, 3], [2, 0]] }",
        ),
        ("shape = 'cylinder'\nr = 2\nh = 3", "shape = 'pipe'\nr = 2\npath = [[0, 0, 0], [0, 0, 1], [0, 0, 3]]"),
        (
            "shape = 'cone'\nr = 2\nh = 3",
            "shape = 'loft'\nsections = [{ z = 0, profile = { circle = 2 } }, { z = 3, point = [0, 0] }]",
        ),
        ("shape = 'sphere'\nr = 2", "shape = 'revolve'\nprofile = [[0, -2], { to = [0, 2], radius = 2 }, 'close']"),
        ("shape = 'torus'\nr = 3\ntube = 1", "shape = 'revolve'\nprofile = { circle = 1, at = [3, 0] }"),
    ];
    let corners = |keys: &str| {
        let mesh = meshed(&format!("[[object]]\n{keys}"), Some(0.01)).parts.remove(0).mesh;
        let corner = |&vertex: &u32| {
            let ([x, y, z], [u, v]) =
                (mesh.positions[vertex as usize].into(), mesh.uvs[vertex as usize].map(f64::from));
            [x, y, z, u, v].map(|value| (value * 1e3 + 0.123).round() as i64)
        };
        let distinct: std::collections::BTreeSet<_> = mesh.triangles.as_flattened().iter().map(corner).collect();
        (mesh.triangles.len(), distinct)
    };
    for (primitive, solid) in pairs {
        assert!(corners(primitive) == corners(solid), "{solid}");
    }
}

#[test]
fn a_texture_stands_upright_and_unmirrored_on_each_wall() {
    let text = "[[object]]\nshape = 'extrude'\nh = 2\nprofile = { rectangle = [8, 6], fillet = 1 }\n\
        holes = [{ circle = 1 }, { polygon = [[2, -1], [3, 0], [2, 1]] }, [[-3, 0], { spline = [[-2, 1], [-2, -1], [-3, 0]] }]]";
    let mesh = meshed(text, None).parts.remove(0).mesh;
    for (index, triangle) in mesh.triangles.iter().enumerate() {
        let [a, b, c] = triangle.map(|vertex| Vec2::from(mesh.uvs[vertex as usize].map(f64::from)));
        assert!((b - a).perp(&(c - a)) > 0.0);
        if mesh.normals[triangle[0] as usize][2] == 0.0 {
            assert_eq!(mesh.corners(index).map(|corner| corner.z / 2.0), [a.y, b.y, c.y]);
        }
    }
}

#[test]
fn sizes_and_places_do_not_matter() {
    for (size, far) in [(1e-6, 0.0), (1e6, 0.0), (1.0, 1e6)] {
        let outline = |side: f64| {
            format!("{{ rectangle = {}, fillet = {}, at = [{far}, {far}] }}", side * size, side * size / 2.0)
        };
        let (outer, inner, cube) = (outline(4.0), outline(2.0), size * size * size);
        check(&format!("shape = 'extrude'\nh = {size}\nprofile = {outer}\nholes = [{inner}]"), 3.0 * PI * cube);
        let sections = format!("[{{ z = 0, profile = {outer} }}, {{ z = {size}, profile = {inner} }}]");
        check(&format!("shape = 'loft'\nsections = {sections}"), 7.0 / 3.0 * PI * cube);
    }
}
