use std::f64::consts::{PI, TAU};

use facetry::brep::Primitive;
use facetry::geom::{Bounds, Frame, Vec2, Vec3};
use facetry::mesh::{Mesh, TriangleTree};
use facetry::tessellate::{Settings, Tessellation, extreme_points, tessellate};

fn shape(text: &str, tolerance: f64, degrees: f64) -> Tessellation {
    crate::mesh(&text.parse::<Primitive>().unwrap().brep(), tolerance, degrees)
}

fn normal(mesh: &Mesh, vertex: usize) -> Vec3 {
    mesh.normals[vertex].map(f64::from).into()
}

/// A round shape: its spelling, its whole volume, and its profile as radius and height for t from 0 to 1.
type Round = (&'static str, f64, fn(f64) -> Vec2);

const ROUND: [Round; 6] = [
    ("sphere:r=1.6", 4.0 / 3.0 * PI * 4.096, |t| Vec2::new(libm::sin(PI * t), libm::cos(PI * t)) * 1.6),
    ("cylinder:r=1,h=2", 2.0 * PI, |t| Vec2::new(1.0, 2.0 * t)),
    ("cone:r=1,h=2", 2.0 / 3.0 * PI, |t| Vec2::new(1.0 - t, 2.0 * t)),
    ("cone:r=1,h=2,top=0.05", 2.0 / 3.0 * PI * 1.0525, |t| Vec2::new(1.0 - 0.95 * t, 2.0 * t)),
    ("cone:r=1,h=0.5,top=2", 3.5 / 3.0 * PI, |t| Vec2::new(1.0 + t, 0.5 * t)),
    ("torus:r=2,tube=0.5", PI * PI, |t| Vec2::new(2.0 + 0.5 * libm::cos(TAU * t), 0.5 * libm::sin(TAU * t))),
];

#[test]
fn round_shapes_hold_their_tolerance_and_report_it_truly() {
    for (name, volume, profile) in ROUND {
        for sweep in [360.0, 270.0, 100.0, 3.0] {
            for (tolerance, angle) in [(10.0, 180.0), (0.1, 20.0), (1e-2, 45.0), (3e-4, 20.0)] {
                let case = format!("{name},sweep={sweep}");
                let Tessellation { mesh, deviation, .. } = shape(&case, tolerance, angle);
                let case = format!("{case} at {tolerance}");
                assert!(mesh.open_edges().is_empty(), "{case}");
                let moments = mesh.moments();
                assert!((moments.volume - volume * sweep / 360.0).abs() <= tolerance * moments.area, "{case}");

                // From points of the exact surface, spread by two irrational steps, to the mesh.
                let tree = TriangleTree::new(mesh.positions.clone(), &mesh.triangles);
                let distance = |i: u32| {
                    let at = profile(((f64::from(i) * 0.754_877_666).fract() * 1.1 - 0.05).clamp(0.0, 1.0));
                    let turn = ((f64::from(i) * 0.569_840_291).fract() * 1.1 - 0.05).clamp(0.0, 1.0);
                    let point = Frame::WORLD.spoke(turn * f64::to_radians(sweep)).0 * at.x + Vec3::z() * at.y;
                    tree.nearest(point, 0, |_| false).distance_squared.sqrt()
                };
                let measured = (0..6000).map(distance).fold(0.0, f64::max);
                assert!(
                    deviation <= tolerance * 1.00001 && measured <= deviation * 1.002,
                    "{case}: {measured} > {deviation}"
                );
                assert!(measured >= 0.85 * deviation || tolerance > 1.0, "{case}: {measured} is far under {deviation}");

                for (triangle, corners) in mesh.triangles.iter().enumerate() {
                    let [a, b, c] = mesh.corners(triangle);
                    let outward: Vec3 = corners.iter().map(|&corner| normal(&mesh, corner as usize)).sum();
                    assert!((b - a).cross(&(c - a)).dot(&outward) > 0.0, "{case}: triangle {triangle}");
                }
            }
        }
    }
}

#[test]
fn very_fine_sphere_keeps_within_its_closed_form() {
    let Tessellation { mesh, deviation, .. } = shape("sphere:r=1", 2e-5, 20.0);
    let depth =
        |triangle: usize| 1.0 - facetry::mesh::triangle_distance(Vec3::zeros(), &mesh.corners(triangle)).0.sqrt();
    let deepest = (0..mesh.triangles.len()).map(depth).fold(0.0, f64::max);
    assert!(deepest <= 2e-5 && (deepest / deviation - 1.0).abs() < 1e-6, "{deepest} and {deviation}");
}

#[test]
fn triangle_counts_are_near_the_least_possible() {
    assert!(shape("sphere:r=1.6", 1e-3, 20.0).mesh.triangles.len() <= 10_800);
    // 71 segments are the fewest for the circle: two triangles on the wall for each, and 69 on each end.
    assert_eq!(shape("cylinder:r=1,h=2", 1e-3, 20.0).mesh.triangles.len(), 280);
    assert_eq!(shape("cone:r=1,h=2", 1e-3, 20.0).mesh.triangles.len(), 140);
    assert_eq!(shape("box:1,2,3", 1e-3, 20.0).mesh.triangles.len(), 12);
}

#[test]
fn angle_bounds_every_step() {
    assert_eq!(shape("cylinder:r=1,h=2", 10.0, 30.0).mesh.triangles.len(), 2 * 12 + 2 * 10);
    for (name, degrees) in
        [("sphere:r=1", 30.0), ("sphere:r=1", 7.0), ("torus:r=2,tube=0.5", 30.0), ("torus:r=2,tube=0.5", 11.0)]
    {
        let Tessellation { mesh, parameters, .. } = shape(name, 10.0, degrees);
        for [a, b] in mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]) {
            assert!(
                (parameters[a as usize] - parameters[b as usize]).abs().max() <= f64::to_radians(degrees) * 1.001,
                "{name}"
            );
        }
    }
}

#[test]
fn normals_are_exact_at_poles_and_apexes() {
    let sphere = shape("sphere:r=2", 0.01, 20.0).mesh;
    assert!(
        (0..sphere.positions.len())
            .all(|vertex| (normal(&sphere, vertex) - sphere.positions[vertex] / 2.0).norm() < 1e-6)
    );

    let cone = shape("cone:r=1,h=2", 0.01, 20.0).mesh;
    for (triangle, corners) in cone.triangles.iter().enumerate() {
        let centre: Vec3 = cone.corners(triangle).iter().sum();
        for corner in corners.map(|corner| corner as usize) {
            let position = cone.positions[corner];
            let spoke = if position.z == 2.0 { centre.xy() } else { position.xy() }.normalize();
            let expected = if centre.z == 0.0 { -Vec3::z() } else { (spoke * 2.0).push(1.0).normalize() };
            assert!((normal(&cone, corner) - expected).norm() < 1e-6);
        }
    }
}

#[test]
fn sphere_uvs_are_longitude_and_latitude() {
    let mesh = shape("sphere:r=1", 0.01, 20.0).mesh;
    for (position, [u, v]) in mesh.positions.iter().zip(mesh.uvs.iter().map(|uv| uv.map(f64::from))) {
        let latitude = (v - 0.5) * PI;
        assert!(
            (Frame::WORLD.spoke(u * TAU).0 * libm::cos(latitude) + Vec3::z() * libm::sin(latitude) - position).norm()
                < 1e-6
        );
    }
}

#[test]
fn no_face_is_mirrored_or_smeared_in_its_uvs() {
    for name in [
        "box:1,2,3",
        "sphere:r=1",
        "cylinder:r=1,h=2",
        "cone:r=1,h=2,sweep=200",
        "torus:r=2,tube=1,sweep=90",
        "torus:r=2,tube=1",
    ] {
        let mesh = shape(name, 0.02, 20.0).mesh;
        let mut covered = vec![0.0; *mesh.faces.last().unwrap() as usize + 1];
        for (corners, &face) in mesh.triangles.iter().zip(&mesh.faces) {
            let [a, b, c] = corners.map(|corner| Vec2::from(mesh.uvs[corner as usize].map(f64::from)));
            assert!((b - a).perp(&(c - a)) > 0.0 && a.min() >= 0.0 && a.max() <= 1.0, "{name}");
            covered[face as usize] += (b - a).perp(&(c - a)) / 2.0;
        }
        assert!(covered.iter().all(|area| (0.49..=1.000001).contains(area)), "{name}: {covered:?}");
    }
}

#[test]
fn size_is_known_before_meshing() {
    for (name, max) in [
        ("sphere:r=2", Vec3::repeat(2.0)),
        ("torus:r=2,tube=0.5", Vec3::new(2.5, 2.5, 0.5)),
        ("cone:r=1,h=3", Vec3::new(1.0, 1.0, 3.0)),
    ] {
        let bounds = Bounds::of(extreme_points(&name.parse::<Primitive>().unwrap().brep()));
        assert!((bounds.max - max).abs().max() < 2e-3 * bounds.diagonal(), "{name}: {bounds:?}");
    }
}

#[test]
fn too_many_triangles_are_refused() {
    for (name, tolerance, angle) in [
        ("sphere:r=1", 1e-9, 0.3),
        ("cylinder:r=1,h=1", 1e-300, 0.3),
        ("torus:r=2,tube=1", 1.0, 1e-4),
        ("cone:r=1,h=1", 1.0, 1e-9),
    ] {
        let settings = Settings { tolerance, angle, attributes: false };
        assert!(tessellate(&name.parse::<Primitive>().unwrap().brep(), &settings, &|| ()).is_err(), "{name}");
    }
    assert_eq!(shape("box:1,2,3", 1e-300, 1e-9).mesh.triangles.len(), 12);
}

#[test]
fn bad_spellings_name_their_cause() {
    assert_eq!(" Sphere: R = 2 ,".parse::<Primitive>().unwrap(), Primitive::Sphere { radius: 2.0, sweep: 360.0 });
    let cases = [
        ("cube:1", "unknown shape 'cube'"),
        ("sphere", "r is missing"),
        ("sphere:r=-1", "r must be a positive number"),
        ("sphere:r=NaN", "r must be a positive number"),
        ("sphere:r=inf", "r must be from"),
        ("sphere:r=1,r=2", "given twice"),
        ("sphere:1", "has no name"),
        ("cylinder:r=1,h=1,top=1", "unknown key 'top'"),
        ("cone:r=1,h=1,sweep=361", "sweep must be"),
        ("box:1,2", "3 sizes"),
        ("torus:r=1,tube=1", "less than r"),
    ];
    for (text, cause) in cases {
        let message = text.parse::<Primitive>().unwrap_err().to_string();
        assert!(message.contains(cause), "{text}: {message}");
    }
}
