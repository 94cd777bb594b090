//! Rays per second on one thread, for rays from a camera and for rays that scatter where those meet the model.
//!
//! `cargo bench --bench rays -- MESH FOLDER` takes any model, and leaves the rays in a folder for `tracing.py` to give
//! to Embree: six little-endian 32-bit floats each.

use std::path::{Path, PathBuf};
use std::time::Instant;

use facetry::formats::{self, Format};
use facetry::geom::Vec3;
use facetry::render::RayScene;
use facetry::scene::{MeshOptions, Needs, Scene, View};

const SIDE: usize = 800;

fn camera_rays(scene: &Scene) -> Vec<[Vec3; 2]> {
    let (bounds, axes) = (scene.bounds(), View::ISO.rotation().transpose());
    let eye = bounds.centre() + axes * Vec3::z() * (2.0 * bounds.diagonal());
    let across = |step: usize| 0.4 * ((step as f64 + 0.5) / SIDE as f64 - 0.5);
    (0..SIDE * SIDE)
        .map(|at| [eye, (axes * Vec3::new(across(at % SIDE), across(at / SIDE), -1.0)).normalize()])
        .collect()
}

/// From just before each hit, in any direction away from its triangle.
fn scattered_rays(scene: &Scene, rays: &RayScene, camera: &[[Vec3; 2]]) -> Vec<[Vec3; 2]> {
    let mut state = 1u64;
    let mut random = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1u64 << 52) as f64 - 1.0
    };
    let hits = camera.iter().zip(rays.cast(camera.iter().copied())).filter_map(|(ray, hit)| Some((ray, hit?)));
    let scatter = |(&[origin, direction], hit): (&[Vec3; 2], facetry::render::RayHit)| {
        let instance = &scene.instances[hit.instance];
        let [a, b, c] = scene.parts[instance.part].mesh.corners(hit.triangle).map(|at| instance.placement.point(at));
        let (normal, away) = ((b - a).cross(&(c - a)), Vec3::new(random(), random(), random()).normalize());
        let sign = -(normal.dot(&away) * normal.dot(&direction)).signum();
        [origin + direction * (hit.distance * 0.9999), away * sign]
    };
    hits.map(scatter).collect()
}

fn main() {
    let mut arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).map(PathBuf::from);
    let path = arguments.next().unwrap_or_else(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/assembly.step"));
    let (folder, bytes) = (arguments.next(), std::fs::read(&path).expect("the model is there"));
    let model = formats::read(Format::of_path(&path).expect("it has a known format"), &bytes, Some(&path));
    let scene = model.expect("it is sound").mesh(&MeshOptions::default(), &Needs::default()).expect("it can be meshed");
    let started = Instant::now();
    let rays = RayScene::new(&scene);
    println!("tree {} triangles {:.1} ms", scene.triangle_count(), started.elapsed().as_secs_f64() * 1e3);
    let camera = camera_rays(&scene);
    for (name, list) in [("camera", &camera), ("scattered", &scattered_rays(&scene, &rays, &camera))] {
        let run = |_| {
            let started = Instant::now();
            let hits = rays.cast(list.iter().copied()).flatten().count();
            (started.elapsed(), hits)
        };
        let (time, hits) = (0..5).map(run).min().unwrap_or_default();
        println!(
            "{name} {} rays {hits} hits {:.2} million a second",
            list.len(),
            list.len() as f64 / time.as_secs_f64() / 1e6
        );
        if let Some(folder) = &folder {
            let numbers = list.as_flattened().iter().flatten().flat_map(|&x| (x as f32).to_le_bytes());
            std::fs::write(folder.join(name), numbers.collect::<Vec<u8>>()).expect("the folder takes files");
        }
    }
}
