use facetry::formats::Format;

use crate::folder::{FACETRY, Folder};
use crate::models::{assembly, assert_near, encoded};

const FAR_TETRAHEDRON: &str = "v 1e8 0 0\nv 100000001 0 0\nv 1e8 1 0\nv 1e8 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n";

#[test]
fn one_run_writes_every_format_closed() {
    let folder = Folder::new();
    let names = ["a.stl", "a.obj", "deep/er/a.PLY", "a.glb", "a.gltf", "a.3mf"];
    folder.run(&format!("convert -o {} torus:r=2,tube=0.5 --tolerance 0.002", names.join(" -o "))).exits(0);
    assert_eq!(folder.names("").len(), names.len());
    for name in names {
        let info = folder.info(name);
        assert_eq!(info["closed"], true, "{name}");
        // The volume is 2π²Rr², less at most the area 4π²Rr times the tolerance.
        assert_near(info["volume"].as_f64().unwrap(), 9.8696, 39.48 * 0.002);
    }
}

#[test]
fn bytes_do_not_depend_on_threads() {
    let folder = Folder::new();
    for jobs in [1, 2, 7] {
        let outputs = ["stl", "obj", "ply", "glb", "3mf"].map(|extension| format!("-o {jobs}/a.{extension}")).join(" ");
        folder.run(&format!("convert sphere:r=1 --tolerance 5e-5 --normals averaged --jobs {jobs} {outputs}")).exits(0);
        folder
            .run(&format!("convert {jobs}/a.obj --jobs {jobs} --ascii -o {jobs}/b.stl --report {jobs}.jsonl"))
            .exits(0);
    }
    assert!(folder.files("1") == folder.files("2") && folder.files("1") == folder.files("7"));
    assert_eq!(folder.text("1.jsonl").replace("1/a.obj", "7/a.obj"), folder.text("7.jsonl"));
}

#[test]
fn pipes_carry_models_both_ways() {
    let folder = Folder::new();
    let obj = folder.run("convert box:1,2,3 -o - --format obj").exits(0).stdout;
    let info = folder.pipe("info - --input-format obj --json", &obj).exits(0).json();
    assert_eq!(info["volume"], 6.0);
    assert!(folder.names("").is_empty());
    folder.run("convert box:1,2,3 -o -").exits(2).says("--format");
    folder.run("info -").exits(2).says("--input-format");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let mut command = Folder::new().command(FACETRY, "convert sphere:r=1 --tolerance 1e-4 -o - --format stl");
    let mut child = command.current_dir(".").stdout(std::process::Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
}

#[test]
fn bad_input_names_its_cause_and_leaves_the_output() {
    let folder = Folder::new();
    folder.write("old.stl", "precious");
    folder.write("empty.step", "");
    folder.write("cut.stl", &encoded(assembly(), Format::Stl)[..500]);
    folder.write("pointer.stl", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n");
    for (arguments, cause) in [
        ("sphere:r=-1", "sphere:r=1.6"),
        ("sphere:r=nan", "sphere:r=1.6"),
        ("blob:r=1", "unknown shape"),
        ("missing.step", "missing.step: cannot read"),
        ("empty.step", "empty.step: the file is empty"),
        ("cut.stl", "cut.stl: byte 500: the file is cut off"),
        ("pointer.stl", "git lfs pull"),
        ("sphere:r=1 --tolerance 1e-12", "50000000 triangles"),
        ("sphere:r=1 --tolerance -1", "--tolerance must be"),
        ("sphere:r=1 --angle nan", "--angle must be"),
        ("sphere:r=1 --uv-scale 0,1", "--uv-scale must be"),
        ("sphere:r=1 --normals smooth", "averaged"),
        ("sphere:r=1 -o new.step", "one of stl, obj"),
        ("old.stl", "may not replace an input"),
        ("./nowhere/../old.stl", "may not replace an input"),
    ] {
        folder.run(&format!("convert {arguments} -o old.stl")).exits(2).says(cause);
    }
    assert_eq!(folder.text("old.stl"), "precious");
    assert_eq!(folder.names(""), ["cut.stl", "empty.step", "old.stl", "pointer.stl"]);
}

#[test]
fn a_far_model_is_refused_in_32_bits_until_it_is_recentred() {
    let folder = Folder::new();
    folder.write("far.obj", FAR_TETRAHEDRON);
    // The first output is fine, but a run that fails leaves none.
    folder.run("convert far.obj -o copy.obj -o far.stl").exits(2).says("--recenter");
    assert_eq!(folder.names(""), ["far.obj"]);
    folder.run("convert far.obj -o copy.obj").exits(0);
    assert_eq!(folder.info("copy.obj")["bounds"][1][0], 100_000_001.0);
    for name in ["near.stl", "near.ply", "near.glb", "near.3mf"] {
        folder.run(&format!("convert far.obj --recenter -o {name}")).exits(0);
        assert_near(folder.info(name)["volume"].as_f64().unwrap(), 1.0 / 6.0, 1e-6);
    }
}

#[test]
fn materials_never_replace_those_of_the_input() {
    let folder = Folder::new();
    folder.write("in.obj", format!("mtllib out.mtl\nusemtl red\n{FAR_TETRAHEDRON}"));
    folder.write("out.mtl", "newmtl red\nKd 1 0 0\n# precious\n");
    folder.run("convert in.obj -o out.obj").exits(2).says("out.mtl: an output may not replace an input");
    assert_eq!(folder.names(""), ["in.obj", "out.mtl"]);
}

#[cfg(unix)]
#[test]
fn outputs_have_the_usual_permissions_and_keep_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
    folder.write("usual", "");
    folder.write("private.stl", "");
    std::fs::set_permissions(folder.path("private.stl"), PermissionsExt::from_mode(0o600)).unwrap();
    symlink("private.stl", folder.path("link.stl")).unwrap();
    folder.run("convert box:1,1,1 -o new.stl -o link.stl").exits(0);
    assert_eq!((mode("new.stl"), mode("private.stl")), (mode("usual"), 0o600));
    assert!(folder.path("link.stl").is_symlink());
    assert_eq!(folder.read("private.stl"), folder.read("new.stl"));
    folder.run("convert private.stl -o link.stl").exits(2).says("may not replace an input");
}

#[test]
fn each_part_gets_a_file_inside_the_folder() {
    let folder = Folder::new();
    folder.write("rig.glb", encoded(assembly(), Format::Glb));
    folder.run("convert rig.glb -o out/{part}.stl").exits(0);
    let volume =
        |name: &String| folder.info(&format!("out/{}", name.replace(' ', "␣")))["volume"].as_f64().unwrap().round();
    let mut volumes: Vec<f64> = folder.names("out").iter().map(volume).collect();
    volumes.sort_by(f64::total_cmp);
    assert_eq!(volumes, [6.0, 6.0, 12.0, 1600.0]);
    assert!(folder.names("out").iter().all(|name| !name.contains('/')));
}

#[test]
fn stats_name_each_stage() {
    let ended = Folder::new().run("convert box:1,1,1 -o a.stl --stats").exits(0);
    ended.says("6 faces, 12 triangles").says("read").says("mesh").says("write");
}

#[test]
fn a_baked_map_makes_a_coarse_mesh_shade_like_the_exact_one() {
    let folder = Folder::new();
    // A camera of its own frames both meshes alike.
    let draw = |input: &str| {
        let camera = "--eye 0,-9,7 --target 0,0,0 --fov 30 --size 200x200 --shading normals --edges none";
        folder.run(&format!("render {input} {camera} --background transparent -o a.png")).exits(0);
        image::open(folder.path("a.png")).unwrap().into_rgba8()
    };
    let exact = draw("torus:r=2,tube=0.8");
    let mean_error = |image: image::RgbaImage| {
        let both = image.pixels().zip(exact.pixels()).filter(|(a, b)| a[3] == 255 && b[3] == 255);
        let errors: Vec<u32> = both.map(|(a, b)| (0..3).map(|at| u32::from(a[at].abs_diff(b[at]))).sum()).collect();
        f64::from(errors.iter().sum::<u32>()) / errors.len() as f64
    };
    let convert = "convert torus:r=2,tube=0.8 --tolerance 0.02 --angle 45 --normals face";
    folder.run(&format!("{convert} -o plain.glb")).exits(0);
    folder.run(&format!("{convert} -o baked.glb -o baked.obj --bake-normals 1024")).exits(0);
    let [plain, glb, obj] = ["plain.glb", "baked.glb", "baked.obj"].map(draw).map(mean_error);
    assert!(glb < plain / 3.0 && obj < plain / 3.0, "{plain} without a map, {glb} and {obj} with one");
    folder.run("convert plain.glb -o a.obj --bake-normals 64").exits(2).says("needs exact surfaces");
}
