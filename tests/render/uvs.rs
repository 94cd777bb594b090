//! The modes of texture coordinates.

use std::f64::consts::{PI, TAU};

use facetry::geom::{Vec2, Vec3};
use facetry::mesh::Mesh;
use facetry::scene::{Model, Needs};

use crate::models::{assert_near, shape};
use crate::{MASK, as_mesh, draw, fixture, line};

fn mapped(model: Model, options: &str) -> Mesh {
    model.mesh(&line(options).mesh, &Needs { uvs: true, ..Needs::default() }).unwrap().parts.remove(0).mesh
}

/// Each triangle's corners in space and in the texture.
fn triangles(mesh: &Mesh) -> impl Iterator<Item = ([Vec3; 3], [Vec2; 3])> {
    let uvs =
        |triangle: usize| mesh.triangles[triangle].map(|vertex| Vec2::from(mesh.uvs[vertex as usize].map(f64::from)));
    (0..mesh.triangles.len()).map(move |triangle| (mesh.corners(triangle), uvs(triangle)))
}

fn area([a, b, c]: [Vec2; 3]) -> f64 {
    (b - a).perp(&(c - a)) / 2.0
}

/// The least and greatest ratio of a side's length in the texture to that in space. No triangle may be mirrored.
fn stretch(mesh: &Mesh) -> [f64; 2] {
    assert!(triangles(mesh).all(|(_, uvs)| area(uvs) > -1e-7));
    let ratios = triangles(mesh).flat_map(|(points, uvs)| {
        [(0, 1), (1, 2), (2, 0)].map(|(a, b)| (uvs[a] - uvs[b]).norm() / (points[a] - points[b]).norm())
    });
    ratios.fold([f64::MAX, 0.0], |[least, most], ratio| [least.min(ratio), most.max(ratio)])
}

#[test]
fn face_coordinates_on_a_sphere_are_longitude_and_latitude_and_so_are_spherical_ones() {
    for mode in ["face", "spherical"] {
        for (points, uvs) in triangles(&mapped(shape("sphere:r=2"), &format!("--uv {mode} --tolerance 0.0002"))) {
            assert!(area(uvs) > 0.0 && area(uvs) < 0.01, "{mode}: a triangle is mirrored or spans the seam");
            for (point, uv) in points.iter().zip(uvs).filter(|(point, _)| point.z.abs() < 1.9) {
                let (longitude, latitude) = (uv.x * TAU, (uv.y - 0.5) * PI);
                let direction = Vec3::new(libm::cos(longitude), libm::sin(longitude), libm::tan(latitude)).normalize();
                assert!((direction * 2.0 - point).norm() < 1e-3, "{mode}: {point} at {uv}");
            }
        }
    }
}

#[test]
fn cylindrical_coordinates_are_angle_and_height() {
    for (points, uvs) in triangles(&mapped(shape("cylinder:r=1,h=4"), "--uv cylindrical --angle 10 --tolerance 1")) {
        for (point, uv) in points.iter().zip(uvs) {
            assert!((Vec3::new(libm::cos(uv.x * TAU), libm::sin(uv.x * TAU), 4.0 * uv.y) - point).norm() < 1e-5);
        }
    }
}

#[test]
fn planar_coordinates_span_the_two_long_sides() {
    for (points, uvs) in triangles(&mapped(shape("box:4,1,2"), "--uv planar --uv-repeat 2,1")) {
        (0..3).for_each(|corner| assert_eq!(uvs[corner], Vec2::new(points[corner].x / 2.0, points[corner].z / 2.0)));
    }
}

#[test]
fn box_coordinates_have_one_scale_and_are_the_default_for_a_bare_mesh() {
    assert_eq!(stretch(&mapped(shape("box:4,1,2"), "--uv box")).map(|ratio| (ratio * 1e6).round()), [250_000.0; 2]);
    let bare = || as_mesh(shape("box:4,1,2"), "");
    assert_eq!(draw(bare(), "--texture chess").image, draw(bare(), "--texture chess --uv box").image);
}

#[test]
fn metric_coordinates_keep_lengths() {
    let models = ["box:1,2,3", "cylinder:r=3,h=2", "cone:r=1,h=2", "cone:r=1,h=2,top=3"].map(shape);
    for model in models.into_iter().chain([as_mesh(shape("sphere:r=2"), "--tolerance 0.01")]) {
        stretch(&mapped(model, "--uv metric --angle 3")).into_iter().for_each(|ratio| assert_near(ratio, 1.0, 1e-3));
    }
}

#[test]
fn cylinders_and_cones_unfold_without_stretch() {
    for text in ["cylinder:r=1,h=2", "cone:r=1,h=2,top=0.3"] {
        for model in [shape(text), as_mesh(shape(text), "--angle 3")] {
            let mesh = mapped(model, "--uv unfold --angle 3");
            let [least, most] = stretch(&mesh);
            assert_near(most / least, 1.0, 1e-3);
            // The side and the two ends are one chart each: a disc has two more vertices than triangles.
            let mut places: Vec<[i64; 2]> = mesh.uvs.iter().map(|uv| uv.map(|x| (x * 1e5).round() as i64)).collect();
            places.sort_unstable();
            places.dedup_by(|a, b| a[0].abs_diff(b[0]) + a[1].abs_diff(b[1]) <= 2);
            assert!(places.len() <= mesh.triangles.len() + 2 * 3, "{text}");
        }
    }
}

#[test]
fn an_atlas_lies_in_the_unit_square_without_overlap() {
    for model in [fixture("bracket.step"), as_mesh(fixture("bracket.step"), ""), shape("torus:r=2,tube=1")] {
        let mut mesh = mapped(model, "--uv unfold");
        assert!(mesh.uvs.as_flattened().iter().all(|x| (0.0..=1.0).contains(x)));
        // Drawn flat, the triangles cover as much as their areas add up to.
        let total: f64 = triangles(&mesh).map(|(_, uvs)| area(uvs).abs()).sum();
        mesh.positions = mesh.uvs.iter().map(|&[u, v]| Vec3::new(u.into(), v.into(), 0.0)).collect();
        mesh.faces.fill(0);
        let flat = Model::of_part("atlas", facetry::scene::Geometry::Mesh(mesh), 1);
        assert_near(draw(flat, &format!("{MASK} --view top --size 2000x2000")).area(), total, 0.002 * total);
        assert!(total > 0.2, "the atlas uses only {total} of the square");
    }
}
