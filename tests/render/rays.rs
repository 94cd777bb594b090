//! Ray queries against every triangle in turn, and against the closure of meshes.

use facetry::geom::Vec3;
use facetry::render::RayScene;
use facetry::scene::Scene;
use proptest::prelude::*;

use crate::models::{assembly, shape};
use crate::{fixture, line, transformed};

fn triangles(scene: &Scene) -> impl Iterator<Item = [Vec3; 3]> {
    scene.instances.iter().flat_map(|instance| {
        let mesh = &scene.parts[instance.part].mesh;
        (0..mesh.triangles.len()).map(|triangle| mesh.corners(triangle).map(|corner| instance.placement.point(corner)))
    })
}

/// The distance along a unit direction, by solving for it and for the corners' shares.
fn crossing([origin, direction]: [Vec3; 2], [a, b, c]: [Vec3; 3]) -> Option<f64> {
    let solved = nalgebra::Matrix3::from_columns(&[b - a, c - a, -direction]).try_inverse()? * (origin - a);
    (solved.min() >= 0.0 && solved.x + solved.y <= 1.0).then_some(solved.z)
}

#[test]
fn rays_meet_what_testing_every_triangle_finds() {
    // Both have parts that are placed once and parts that are placed often, and one mirrors and shears them.
    for model in [assembly(), fixture("assembly.step")] {
        let scene = model.mesh(&line("--tolerance 0.2").mesh, &Default::default()).unwrap();
        let (bounds, all): (_, Vec<_>) = (scene.bounds(), triangles(&scene).collect());
        let point = |index: u32, steps: [f64; 3]| Vec3::from(steps.map(|step| (f64::from(index) * step).fract()));
        let ray = |index| {
            let origin = bounds.centre() + point(index, [0.819_17, 0.671_04, 0.549_7]).add_scalar(-0.5) * 150.0;
            let target =
                bounds.min + point(index, [0.414_21, 0.732_05, 0.236_07]).component_mul(&(bounds.max - bounds.min));
            [origin, (target - origin).normalize()]
        };
        let mut hits = 0;
        for (ray, hit) in (1..1500).map(ray).zip(RayScene::new(&scene).cast((1..1500).map(ray))) {
            let expected = all.iter().filter_map(|&corners| crossing(ray, corners)).min_by(f64::total_cmp);
            assert_eq!(hit.is_some(), expected.is_some(), "{ray:?}");
            let Some((hit, expected)) = hit.zip(expected) else { continue };
            assert!((hit.distance - expected).abs() < 1e-2, "{ray:?} meets {hit:?}, not {expected}");
            let instance = &scene.instances[hit.instance];
            let [a, b, c] = scene.parts[instance.part].mesh.corners(hit.triangle);
            assert_eq!(hit.front, (instance.placement.normal_matrix() * (b - a).cross(&(c - a))).dot(&ray[1]) < 0.0);
            hits += 1;
        }
        assert!(hits > 500, "{hits}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: proptest::test_runner::RngSeed::Fixed(8), ..ProptestConfig::default() })]

    #[test]
    fn no_ray_slips_out_through_a_corner_or_an_edge(
        text in prop::sample::select(&["sphere:r=1", "cylinder:r=1,h=40", "cone:r=1,h=1", "box:1,1,1"][..]),
        inside in [0.0f64..0.3, 0.0..0.3, 0.01..0.3],
        power in -9i32..9,
        away in prop::sample::select(&[0.0, 1e6][..]),
        placed_twice: bool,
    ) {
        let (mut model, scale) = (shape(text), libm::exp10(power.into()));
        if placed_twice {
            model.instances.extend(transformed(model.clone(), 0.5, [3.0, 0.0, 0.0]).instances);
        }
        let scene = model.mesh(&line("--tolerance 0.002").mesh, &Default::default()).unwrap();
        let moved = transformed(facetry::scene::Model { instances: scene.instances.clone(), ..Default::default() }, scale, [away * scale; 3]);
        let scene = Scene { instances: moved.instances, ..scene };
        let origin = scene.instances[0].placement.point(Vec3::from(inside).add_scalar(0.01));
        let targets = triangles(&scene).flat_map(|[a, b, c]| [a, (a + b) / 2.0, b.lerp(&c, 0.3)]);
        let rays = RayScene::new(&scene);
        for hit in rays.cast(targets.map(|target| [origin, target - origin])) {
            prop_assert!(hit.is_some_and(|hit| hit.instance == 0 && !hit.front), "{hit:?}");
        }
    }
}
