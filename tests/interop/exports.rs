//! Other programs read what `convert` writes.

use facetry::formats::Format;
use serde_json::Value;

use crate::folder::{Ended, Folder};
use crate::models::{BLUE, RED, assembly, assert_near, encoded};
use crate::repository;

/// Inputs with curves, colours, a tree, mirrors, shears and awkward names.
const INPUTS: [&str; 4] = ["parts/bracket.step", "parts/assembly.step", "rig.glb", "sphere:r=2,sweep=200"];

fn inputs() -> Folder {
    let folder = Folder::with_fixtures();
    folder.write("rig.glb", encoded(assembly(), Format::Glb));
    folder
}

#[track_caller]
fn assert_same_mesh(triangles: &Value, bounds: &Value, expected: &Value, what: &str) {
    assert_eq!(triangles, &expected["triangles"], "{what}");
    for (corner, axis) in [0, 1].into_iter().flat_map(|corner| [0, 1, 2].map(|axis| (corner, axis))) {
        assert_near(bounds[corner][axis].as_f64().unwrap(), expected["bounds"][corner][axis].as_f64().unwrap(), 1e-3);
    }
}

/// Bounds as a file has them, in millimetres with +Z up.
fn our_bounds(extension: &str, bounds: [[f64; 3]; 2]) -> Value {
    let [low, high] = bounds.map(|corner| corner.map(|x| x * 1000.0));
    serde_json::json!(if extension.starts_with("gl") {
        [[low[0], -high[2], low[1]], [high[0], -low[2], high[1]]]
    } else {
        bounds
    })
}

#[test]
fn the_khronos_validator_has_no_complaint() {
    const VALIDATE: &str = "require('gltf-validator').validateBytes(new Uint8Array(fs.readFileSync(process.argv[1])))\
                            .then(report => console.log(JSON.stringify(report.issues)))";
    let folder = inputs();
    let extras = ["box:1,2,3 --texture floor --normals face", "parts/bracket.step --bake-normals 128 --tolerance 1"];
    for input in INPUTS.into_iter().chain(extras) {
        folder.run(&format!("convert {input} -o a.glb -o a.gltf")).exits(0);
        for name in ["a.glb", "a.gltf"] {
            let issues = Ended::of(folder.command("node", "-e").args([VALIDATE, name]), b"").exits(0).json();
            assert!(issues["numErrors"] == 0 && issues["numWarnings"] == 0, "{input}: {issues}");
        }
    }
}

#[test]
fn lib3mf_finds_manifold_meshes_and_no_fault() {
    let folder = inputs();
    for (input, textures) in INPUTS.into_iter().flat_map(|input| [(input, 0), (input, 1)]) {
        folder.run(&format!("convert {input} -o a.3mf {}", ["", "--texture floor"][textures])).exits(0);
        let mut python = folder.command("python3", "");
        let seen = Ended::of(python.arg(repository("tests/interop/check_3mf.py")).arg("a.3mf"), b"").exits(0).json();
        assert_eq!(seen, serde_json::json!({ "warnings": [], "manifold": true, "textures": textures }), "{input}");
    }
}

#[test]
fn trimesh_sees_the_same_bounds_colours_and_triangles() {
    let folder = inputs();
    for input in INPUTS {
        let extensions = ["stl", "obj", "ply", "glb", "gltf", "3mf"];
        folder.run(&format!("convert {input} -o a.{}", extensions.join(" -o a."))).exits(0);
        let mut python = folder.command("python3", "");
        python.arg(repository("tests/interop/describe.py")).args(extensions.map(|extension| format!("a.{extension}")));
        let (seen, expected) = (Ended::of(&mut python, b"").exits(0).json(), folder.info(input));
        for (index, extension) in extensions.into_iter().enumerate() {
            let bounds = our_bounds(extension, serde_json::from_value(seen[index]["bounds"].clone()).unwrap());
            assert_same_mesh(&seen[index]["triangles"], &bounds, &expected, &format!("{input} as {extension}"));
            // trimesh reads no colours from 3MF, and leaves those of glTF linear.
            for color in [RED, BLUE].into_iter().filter(|_| input == "rig.glb" && !["stl", "3mf"].contains(&extension))
            {
                let color = if extension.starts_with("gl") { facetry::scene::Color(color.linear()) } else { color };
                assert!(
                    seen[index]["colors"].as_array().unwrap().contains(&serde_json::json!(color.bytes())),
                    "{extension}: {seen}"
                );
            }
        }
    }
}

#[test]
fn assimp_sees_the_same_bounds_colours_and_triangles() {
    let folder = inputs();
    for (input, extension) in
        INPUTS.into_iter().flat_map(|input| ["stl", "obj", "ply", "glb", "3mf"].map(|it| (input, it)))
    {
        folder.run(&format!("convert {input} -o a.{extension}")).exits(0);
        folder.shell(&format!("assimp export a.{extension} seen.obj -ptv")).exits(0);
        let (seen, what) = (folder.info("seen.obj"), format!("{input} as {extension}"));
        let bounds = our_bounds(extension, serde_json::from_value(seen["bounds"].clone()).unwrap());
        assert_same_mesh(&seen["triangles"], &bounds, &folder.info(input), &what);
        if input == "rig.glb" && extension != "stl" {
            let red = if extension == "glb" { RED.linear() } else { RED.0 };
            let text = folder.text("seen.mtl") + &folder.text("seen.obj");
            let ends_in_red = |line: &str| {
                let numbers: Vec<f32> = line.split(' ').filter_map(|word| word.parse().ok()).collect();
                numbers.last_chunk::<3>().is_some_and(|last| (0..3).all(|at| (last[at] - red[at]).abs() < 0.004))
            };
            assert!(text.lines().any(ends_in_red), "{what}");
        }
    }
}

#[test]
fn admesh_finds_nothing_to_fix() {
    let folder = inputs();
    for input in ["parts/bracket.step", "rig.glb", "torus:r=2,tube=0.5,sweep=100", "cone:r=1,h=2 --ascii"] {
        folder.run(&format!("convert {input} -o a.stl")).exits(0);
        let report = folder.shell("admesh a.stl").exits(0).text();
        let faults = [
            "Total disconnected facets",
            "Degenerate facets",
            "Edges fixed",
            "Facets removed",
            "Facets added",
            "Facets reversed",
            "Backwards edges",
            "Normals fixed",
        ];
        for fault in faults {
            let line = report.lines().find(|line| line.starts_with(fault)).unwrap();
            assert!(line.split_once(':').unwrap().1.split_whitespace().all(|count| count == "0"), "{input}: {line}");
        }
    }
}
