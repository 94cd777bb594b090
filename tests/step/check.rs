//! Meshing a file's text, and judging the result against what is known of it.

use facetry::formats::step;
use facetry::geom::Vec3;
use facetry::scene::{MeshOptions, Model, Needs, Scene};

pub fn read(text: &str) -> Model {
    step::read(text.as_bytes(), None).unwrap()
}

pub fn options(tolerance: f64) -> MeshOptions {
    MeshOptions { tolerance: Some(tolerance), ..MeshOptions::default() }
}

pub fn mesh(text: &str, tolerance: f64) -> Scene {
    read(text).mesh(&options(tolerance), &Needs { normals: true, ..Needs::default() }).unwrap()
}

/// The message for a file that cannot be read or meshed.
pub fn failure(text: &str) -> String {
    match step::read(text.as_bytes(), None) {
        Ok(model) => model.mesh(&MeshOptions::default(), &Needs::default()).expect_err("it should fail").to_string(),
        Err(error) => error.to_string(),
    }
}

/// Every placed triangle.
pub fn triangles(scene: &Scene) -> Vec<[Vec3; 3]> {
    let placed = scene.instances.iter().flat_map(|instance| {
        let mesh = &scene.parts[instance.part].mesh;
        (0..mesh.triangles.len()).map(|triangle| mesh.corners(triangle).map(|corner| instance.placement.point(corner)))
    });
    placed.collect()
}

/// Asserts that the scene is closed, has no flat triangle, and encloses this volume as nearly as its tolerance lets it.
#[track_caller]
pub fn assert_solid(scene: &Scene, volume: f64) {
    let summary = scene.summary();
    let tolerance = summary.tolerance.unwrap();
    assert!(summary.closed, "{} open edges", summary.open_edges);
    assert!(summary.deviation.unwrap() <= tolerance * 1.00001, "{summary:?}");
    assert!((summary.volume.unwrap() - volume).abs() <= tolerance * summary.area, "{summary:?} should have {volume}");
    assert!(triangles(scene).iter().all(|[a, b, c]| (b - a).cross(&(c - a)).norm() > 0.0));
}

/// Asserts that the scene is a sheet of this area, to a thousandth.
#[track_caller]
pub fn assert_sheet(scene: &Scene, area: f64) {
    let summary = scene.summary();
    assert!(!summary.closed && (summary.area / area - 1.0).abs() < 1e-3, "{summary:?} should have {area}");
}

/// Asserts that every triangle is within the tolerance of the surface that has this distance function.
#[track_caller]
pub fn assert_near(scene: &Scene, distance: impl Fn(Vec3) -> f64) {
    let weights = (0..=6).flat_map(|i| (0..=6 - i).map(move |j| [i, j, 6 - i - j].map(|share| f64::from(share) / 6.0)));
    let weights: Vec<[f64; 3]> = weights.collect();
    let points =
        triangles(scene).into_iter().flat_map(|[a, b, c]| weights.iter().map(move |w| a * w[0] + b * w[1] + c * w[2]));
    let ratio = points.map(|point| distance(point).abs()).fold(0.0, f64::max) / scene.tolerance.unwrap();
    assert!(ratio <= 1.001, "{ratio} times the tolerance");
}
