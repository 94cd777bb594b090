use base64::Engine;
use facetry::formats::{self, Format::Glb, Format::Gltf};
use facetry::scene::{Texture, Tiling};
use serde_json::{Value, json};

use crate::models::{assembly, assert_near, encoded, shape};
use crate::{assert_refused, read};

/// A square of one metre in the XY plane, whose positions are interleaved with something else. After them come a
/// sparse index and a sparse position.
fn data() -> Vec<u8> {
    let floats = [0.0f32, 0.0, 0.0, 9.0, 1.0, 0.0, 0.0, 9.0, 0.0, 1.0, 0.0, 9.0, 1.0, 1.0, 0.0, 9.0];
    let words = floats.map(f32::to_bits).into_iter().chain([3]).chain([1.0f32, 3.0, 0.0].map(f32::to_bits));
    words.flat_map(u32::to_le_bytes).collect()
}

fn square(edit: impl FnOnce(&mut Value)) -> String {
    let uri = format!("data:application/gltf-buffer;base64,{}", base64::prelude::BASE64_STANDARD.encode(data()));
    let mut root = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "children": [1] }, { "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 5 }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" }],
        "bufferViews": [
            { "buffer": 0, "byteLength": 64, "byteStride": 16 },
            { "buffer": 0, "byteOffset": 64, "byteLength": 16 },
        ],
        "buffers": [{ "byteLength": 80, "uri": uri }],
    });
    edit(&mut root);
    root.to_string()
}

#[test]
fn strips_fans_and_sparse_accessors_are_read_in_millimetres_with_z_up() {
    let facing = |edit: fn(&mut Value)| read(Gltf, square(edit)).parts[0].mesh.moments().vector_area.y;
    assert_eq!(facing(|_| {}), -1e6);
    // The fan's second triangle runs backwards.
    assert_eq!(facing(|root| root["meshes"][0]["primitives"][0]["mode"] = json!(6)), 0.0);
    let sparse = |root: &mut Value| {
        let indices = json!({ "bufferView": 1, "componentType": 5125 });
        root["accessors"][0]["sparse"] =
            json!({ "count": 1, "indices": indices, "values": { "bufferView": 1, "byteOffset": 4 } });
    };
    assert_eq!(facing(sparse), -2e6);
}

#[test]
fn nodes_compose_and_may_mirror() {
    let scene = read(
        Gltf,
        square(|root| {
            root["nodes"][0]["matrix"] = json!([-2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 5, 1]);
            root["nodes"][1]["translation"] = json!([1, 0, 0]);
            root["nodes"][1]["rotation"] = json!([0, 0, 1, 0]);
        }),
    );
    assert_eq!(scene.summary().bounds, [[-2000.0, -5000.0, -1000.0], [0.0, -5000.0, 0.0]]);
    assert!(scene.instances[0].placement.mirrors());
}

#[test]
fn a_buffer_must_lie_under_the_models_folder() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("model/data")).unwrap();
    ["model/data/a b.bin", "outside.bin"]
        .iter()
        .for_each(|name| std::fs::write(folder.path().join(name), data()).unwrap());
    let read = |uri: &str| {
        let text = square(|root| root["buffers"][0]["uri"] = json!(uri));
        formats::read(Gltf, text.as_bytes(), Some(&folder.path().join("model/a.gltf")))
            .map(drop)
            .map_err(|error| error.to_string())
    };
    assert_eq!(read("data/a%20b.bin"), Ok(()));
    assert!(read("../outside.bin").unwrap_err().contains("outside the model's folder"));
    assert!(
        read(folder.path().join("outside.bin").to_str().unwrap()).unwrap_err().contains("outside the model's folder")
    );
}

#[test]
fn a_part_is_stored_once_and_vertices_split_only_where_they_differ() {
    let mut model = assembly();
    model.instances.truncate(2);
    model.instances.extend(vec![model.instances[1].clone(); 5]);
    let root: Value = serde_json::from_slice(&encoded(model, Gltf)).unwrap();
    assert_eq!(root["meshes"].as_array().unwrap().len(), 2);
    let positions = root["meshes"][1]["primitives"][0]["attributes"]["POSITION"].as_u64().unwrap();
    let positions = &root["accessors"][positions as usize];
    assert_eq!(positions["count"], 24);
    // The pin is 3 mm high.
    assert_near(positions["max"][1].as_f64().unwrap(), 0.003, 1e-9);
}

#[test]
fn triangles_are_ordered_for_a_vertex_cache() {
    let mesh = read(Glb, encoded(shape("torus:r=2,tube=1"), Glb)).parts.remove(0).mesh;
    let mut cache = std::collections::VecDeque::from([u32::MAX; 16]);
    let mut misses = 0;
    for vertex in mesh.triangles.as_flattened() {
        if !cache.contains(vertex) {
            misses += 1;
            cache.rotate_left(1);
            cache[15] = *vertex;
        }
    }
    // Half a vertex for each triangle is the least possible, and rows of strips need a whole one.
    assert!(f64::from(misses) < 0.75 * mesh.triangles.len() as f64, "{misses} for {}", mesh.triangles.len());
}

#[test]
fn faults_have_a_place() {
    let refused = |edit: fn(&mut Value), cause| assert_refused(Gltf, square(edit), cause);
    refused(|root| root["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]), "KHR_draco_mesh_compression");
    refused(|root| root["asset"]["version"] = json!("1.0"), "only 2.0");
    refused(|root| root["accessors"][0]["count"] = json!(1u64 << 60), "accessor 0: its count is larger");
    refused(|root| root["bufferViews"][0]["byteLength"] = json!(99), "buffer view 0");
    refused(|root| root["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = json!(4), "accessor 4");
    refused(|root| root["nodes"][1]["children"] = json!([0]), "within itself");
    let glb = encoded(assembly(), Glb);
    assert_refused(Glb, &glb[..glb.len() - 1], "cut off");
}

#[test]
fn the_instancing_extension_places_each_copy_within_its_node() {
    let copied = |root: &mut Value| {
        root["nodes"][1]["scale"] = json!([2, 1, 1]);
        root["nodes"][1]["extensions"] = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 0 } } });
    };
    let summary = read(Gltf, square(copied)).summary();
    assert_eq!((summary.instances, summary.bounds), (4, [[0.0; 3], [4000.0, 0.0, 2000.0]]));
}

#[test]
fn metal_and_roughness_survive() {
    let mut model = shape("box:1,1,1");
    (model.materials[0].metal, model.materials[0].roughness) = (1.0, Some(0.25));
    let back = read(Glb, encoded(model, Glb));
    let material = &back.materials[back.instances[0].materials[0] as usize];
    assert_eq!((material.metal, material.roughness), (1.0, Some(0.25)));
}

#[test]
fn empty_scenes_and_animations_of_materials_are_no_fault() {
    let file = square(|root| {
        (root["scenes"], root["scene"]) = (json!([{ "name": "spare" }, { "nodes": [0] }]), json!(1));
        root["animations"] =
            json!([{ "samplers": [], "channels": [{ "sampler": 0, "target": { "path": "pointer" } }] }]);
    });
    assert_eq!(read(Gltf, file).triangle_count(), 2);
}

#[test]
fn the_first_version_is_named_in_its_refusal() {
    assert_refused(Gltf, r#"{ "accessors": {}, "asset": { "version": 1 } }"#, "glTF `1` is not supported");
    assert_refused(Glb, b"glTF\x01\0\0\0\x16\0\0\0\x02\0\0\0\0\0\0\0{}", "glTF `1` is not supported");
}

#[test]
fn alpha_and_tiling_are_as_the_file_says_and_are_written_again() {
    let image = image::RgbaImage::from_fn(4, 1, |x, _| [9, 9, 9, [0, 100, 200, 255][x as usize]].into());
    let png = base64::prelude::BASE64_STANDARD.encode(Texture::new(image).encoded().0);
    for (mode, factor, alphas, opacity) in [
        ("OPAQUE", 0.5, [255; 4], 1.0),
        ("BLEND", 0.5, [0, 100, 200, 255], 0.5),
        ("BLEND", 1.0, [0, 100, 200, 255], 1.0),
        ("MASK", 1.0, [0, 0, 255, 255], 1.0),
        ("MASK", 0.6, [0, 0, 0, 255], 1.0),
    ] {
        let file = square(|root| {
            let surface = json!({ "baseColorTexture": { "index": 0 }, "baseColorFactor": [1, 1, 1, factor] });
            root["materials"] = json!([{ "alphaMode": mode, "pbrMetallicRoughness": surface }]);
            root["textures"] = json!([{ "source": 0, "sampler": 0 }]);
            root["samplers"] = json!([{ "wrapS": 33071, "wrapT": 33648 }]);
            root["images"] = json!([{ "uri": format!("data:image/png;base64,{png}") }]);
            root["meshes"][0]["primitives"][0]["material"] = json!(0);
            root["meshes"][0]["primitives"][0]["attributes"]["TEXCOORD_0"] = json!(0);
        });
        let again = encoded(formats::read(Gltf, file.as_bytes(), None).unwrap(), Glb);
        for scene in [read(Gltf, &file), read(Glb, again)] {
            let (material, texture) = (&scene.materials[1], scene.materials[1].texture.as_ref().unwrap());
            assert_eq!(Vec::from_iter(texture.image().pixels().map(|texel| texel[3])), alphas, "{mode} {factor}");
            assert_eq!((material.opacity, texture.tiling()), (opacity, [Tiling::Clamp, Tiling::Mirror]));
        }
    }
}

#[test]
fn colours_of_materials_and_vertices_multiply_in_every_format() {
    let file = square(|root| {
        root["materials"] = json!([{ "pbrMetallicRoughness": { "baseColorFactor": [1, 0.5, 0, 1] } }]);
        // All of its values are zero, so this face is black.
        root["accessors"].as_array_mut().unwrap().push(json!({ "componentType": 5126, "count": 4, "type": "VEC3" }));
        root["meshes"][0]["primitives"] = json!([
            { "attributes": { "POSITION": 0, "COLOR_0": 1 }, "mode": 5, "material": 0 },
            { "attributes": { "POSITION": 0 }, "mode": 5, "material": 0 },
        ]);
    });
    for format in [Glb, formats::Format::Ply, formats::Format::ThreeMf] {
        let scene = read(format, encoded(formats::read(Gltf, file.as_bytes(), None).unwrap(), format));
        assert_eq!(crate::areas_by_color(&scene), [(Some([0; 3]), 1e6), (Some([255, 188, 0]), 1e6)], "{format:?}");
    }
}
