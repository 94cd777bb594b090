use facetry::formats::{self, Format, WriteOptions};
use facetry::geom::{Transform, Vec3};
use facetry::scene::{Model, Scene};
use nalgebra::Matrix3;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::models::{AWKWARD_NAME, BLUE, RED, assembly, assert_near, encoded, shape};
use crate::{areas_by_color, meshed};

/// A scene after it has been through a file, with that file's companions.
fn through(format: Format, ascii: bool, scene: &Scene) -> Scene {
    let (folder, mut bytes) = (tempfile::tempdir().unwrap(), Vec::new());
    for companion in formats::write(format, scene, &WriteOptions { ascii, stem: Some("a b") }, &mut bytes).unwrap() {
        std::fs::write(folder.path().join(companion.name), companion.bytes).unwrap();
    }
    let model = formats::read(format, &bytes, Some(&folder.path().join("a b"))).unwrap();
    assert_eq!(model.provenance.warnings, [""; 0]);
    meshed(model)
}

#[test]
fn colours_and_names_survive() {
    for format in Format::WRITTEN {
        let scene = through(format, true, &meshed(assembly()));
        assert_near(scene.summary().volume.unwrap(), 1624.0, 1e-3);
        assert_eq!(scene.summary().triangles, 48);
        let areas = areas_by_color(&scene);
        let area = |color: facetry::scene::Color| {
            areas.iter().find(|(own, _)| *own == Some(color.bytes())).map(|(_, area)| *area)
        };
        if format != Format::Stl {
            assert_eq!(area(RED).unwrap() + area(BLUE).unwrap(), 1840.0, "{format:?}");
        }
        if !matches!(format, Format::Stl | Format::Ply) {
            let one_line = AWKWARD_NAME.replace('\n', " ");
            assert!(scene.parts[1].name.replace('\n', " ").starts_with(one_line.trim_end_matches('\\')), "{format:?}");
            assert_eq!(areas[0].0, None, "{format:?}");
        }
    }
}

#[test]
fn textures_survive_with_their_coordinates() {
    let mut model = shape("cylinder:r=1,h=2");
    model.materials[0].texture = Some(facetry::scene::Texture::decode(&crate::png()).unwrap().into());
    let scene = meshed(model);
    let mean_v_of_top = |scene: &Scene| {
        let mesh = &scene.parts[0].mesh;
        let is_top = |&&vertex: &&u32| mesh.positions[vertex as usize].z > 1.0;
        mesh.triangles
            .as_flattened()
            .iter()
            .filter(is_top)
            .map(|&vertex| f64::from(mesh.uvs[vertex as usize][1]))
            .sum::<f64>()
    };
    for format in [Format::Obj, Format::Ply, Format::Gltf, Format::Glb, Format::ThreeMf] {
        let back = through(format, false, &scene);
        assert_eq!(back.materials[back.instances[0].materials[0] as usize].texture, scene.materials[0].texture);
        assert_near(mean_v_of_top(&back), mean_v_of_top(&scene), 1e-3);
    }
}

fn placed_shapes() -> impl Strategy<Value = Model> {
    let shapes =
        prop::sample::select(vec!["box:1,2,3", "cone:r=1,h=2,sweep=200", "cylinder:r=1,h=3", "sphere:r=2,sweep=90"]);
    let linear = prop::array::uniform9(-2.0..2.0).prop_map(|entries| Matrix3::from_row_slice(&entries));
    let linear = linear.prop_filter("flat", |linear: &Matrix3<f64>| linear.determinant().abs() > 0.2);
    let placement = (linear, prop::array::uniform3(-50.0..50.0), any::<bool>()).prop_map(|(linear, shift, shears)| {
        Transform { linear: if shears { linear } else { linear.qr().q() * 1.5 }, translation: Vec3::from(shift) }
    });
    (shapes, prop::collection::vec(placement, 1..4)).prop_map(|(text, placements)| {
        let mut model = shape(text);
        let instance = model.instances.remove(0);
        model
            .instances
            .extend(placements.into_iter().map(|placement| facetry::scene::Instance { placement, ..instance.clone() }));
        model
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn shape_survives_any_placement(model in placed_shapes(), ascii in any::<bool>()) {
        let scene = meshed(model);
        let before = scene.summary();
        for format in Format::WRITTEN {
            let back = through(format, ascii, &scene);
            let after = back.summary();
            prop_assert_eq!(after.triangles, before.triangles);
            assert_near(after.volume.unwrap() / before.volume.unwrap(), 1.0, 1e-3);
            assert_near(after.area / before.area, 1.0, 1e-3);
            after.bounds.as_flattened().iter().zip(before.bounds.as_flattened()).for_each(|(&a, &b)| assert_near(a, b, 1e-4));
            // Normals must still face the way that the corners turn.
            for mesh in back.parts.iter().map(|part| &part.mesh) {
                let agreement = |(index, triangle): (usize, &[u32; 3])| {
                    let [a, b, c] = mesh.corners(index);
                    (b - a).cross(&(c - a)).dot(&Vec3::from(mesh.normals[triangle[0] as usize].map(f64::from))) / 2.0
                };
                prop_assert!(mesh.triangles.iter().enumerate().map(agreement).sum::<f64>() > 0.7 * mesh.moments().area);
            }
        }
    }

    #[test]
    fn damaged_files_give_errors_and_no_panics(changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>(), 0..3), 40)) {
        for format in Format::WRITTEN {
            let whole = encoded(assembly(), format);
            for &(place, byte, kind) in &changes {
                let (mut bytes, at) = (whole.clone(), place.index(whole.len()));
                match kind {
                    0 => bytes.truncate(at),
                    1 => bytes[at] = byte,
                    _ => bytes[at] = b"0123456789-"[usize::from(byte) % 11],
                }
                let scene = formats::read(format, &bytes, None).map(|model| model.mesh(&Default::default(), &format.needs()));
                if let Ok(Ok(scene)) = scene {
                    prop_assert!(scene.summary().triangles <= 100);
                }
            }
        }
    }
}
