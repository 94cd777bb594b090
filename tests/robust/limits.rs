//! Each limit of docs/limits.md, just past its value. Those of scenes and of tracing are with their own tests.

use std::io::Write;

use facetry::geom::Frame;
use serde_json::json;

use crate::folder::Folder;
use crate::solids::cube;
use crate::writer::{File, Id, list, v};

#[track_caller]
fn assert_refused(name: &str, content: impl AsRef<[u8]>, words: &str) {
    let folder = Folder::new();
    folder.write(name, content);
    folder.run_capped(&format!("convert {name} -o out.stl")).exits(2).says(words);
    assert_eq!(folder.names("."), [name]);
}

/// A file that starts with some bytes, and whose other zeros take no room on the disk.
fn sparse(folder: &Folder, name: &str, start: &[u8], length: u64) {
    folder.write(name, start);
    std::fs::File::options().write(true).open(folder.path(name)).unwrap().set_len(length).unwrap();
}

#[test]
fn options() {
    let (views, lights) = (["iso"; 65].join(","), "--light ambient ".repeat(65));
    let cases = [
        ("convert sphere:r=1 --tolerance 9e-8 -o a.stl", "50000000 triangles"),
        ("convert box:1,1,1 --bake-normals 15 -o a.glb", "16..=16384"),
        ("convert box:1,1,1 --bake-normals 16385 -o a.glb", "16..=16384"),
        ("render box:1,1,1 --size 32769x10 -o a.png", "32768"),
        ("render box:1,1,1 --turntable 3601 -o a.gif", "3600"),
        (&format!("render box:1,1,1 --view {views} -o a.png"), "64"),
        (&format!("render box:1,1,1 {lights} -o a.png"), "64"),
        ("sheet box:1,1,1 box:1,1,2 --size 11200x11200 -o a.png", "250"),
    ];
    let folder = Folder::new();
    for (arguments, words) in cases {
        folder.run_capped(arguments).exits(2).says(words);
        assert_eq!(folder.names("."), [""; 0]);
    }
}

/// A cube, placed so often in an assembly that is placed so often, and so on.
fn nested(counts: &[usize]) -> String {
    let mut file = File::new();
    let solid = cube(&mut file, 1.0);
    let mut inner = file.product("part", &[solid]);
    for &count in counts {
        let outer = file.product("level", &[]);
        (0..count).for_each(|_| _ = file.place(outer, inner, Frame::WORLD));
        inner = outer;
    }
    file.text()
}

#[test]
fn step_assemblies() {
    assert_refused("a.step", nested(&[216, 216, 216]), "over 10000000 instances");
    assert_refused("a.step", nested(&[1; 200]), "over 200 levels");
}

#[test]
fn triangles_and_texels_over_all_parts() {
    let mut file = File::new();
    let balls = [(); 3].map(|()| crate::solids::cut_ball(&mut file, 1.0, Frame::WORLD, &[crate::writer::level(0.9)]));
    let (part, whole) = (file.product("balls", &balls), file.product("whole", &[]));
    (0..420).for_each(|_| _ = file.place(whole, part, Frame::WORLD));
    let folder = Folder::new();
    folder.write("a.step", file.text());
    for job in ["convert a.step -o a.stl", "convert a.step -o a.obj", "convert a.step -o a.ply", "diff a.step a.step"] {
        folder.run_capped(&format!("{job} --tolerance 1.2e-4")).exits(2).says("50000000");
    }
    folder.run_capped("convert a.step -o a.glb --bake-normals 13378").exits(2).says("536870912");
}

#[test]
fn step_text() {
    let folder = Folder::new();
    sparse(&folder, "a.step", b"ISO-10303-21;", 4 << 30);
    folder.run_capped("info a.step").exits(2).says("over 4 GiB");
    assert_refused("a.step", " ".repeat(64 << 10) + &nested(&[]), "not a STEP file");
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    packed.write_all(&vec![b' '; 2 << 20]).unwrap();
    assert_refused("a.stpz", packed.finish().unwrap(), "unpacks to over");
}

/// A file with one face on a surface.
fn on_surface(surface: impl FnOnce(&mut File) -> Id) -> String {
    let mut file = File::new();
    let (edge, surface) = (file.circle_edge(Frame::WORLD, 1.0), surface(&mut file));
    let face = file.face(surface, true, &[&[(edge, true)]]);
    let sheet = file.sheet(&[face]);
    file.finish(sheet)
}

#[test]
fn step_geometry() {
    let offsets = |file: &mut File| {
        let plane = file.placed("PLANE", Frame::WORLD, &[]);
        (0..13).fold(plane, |basis, _| file.add(format!("OFFSET_SURFACE('',{basis},0.,.F.)")))
    };
    assert_refused("a.step", on_surface(offsets), "over 12 levels");
    let extruded = |file: &mut File, curve: Id| {
        let up = file.vector(v(0.0, 0.0, 1.0));
        file.add(format!("SURFACE_OF_LINEAR_EXTRUSION('',{curve},{up})"))
    };
    let pieces = |file: &mut File| {
        let ends = file.points(&[v(0.0, 0.0, 0.0), v(1.0, 0.0, 0.0)]);
        let line = file.add(format!("POLYLINE('',{ends})"));
        let segment = file.add(format!("COMPOSITE_CURVE_SEGMENT(.CONTINUOUS.,.T.,{line})"));
        let curve = file.add(format!("COMPOSITE_CURVE('',{},.F.)", list([segment].repeat(100_001))));
        extruded(file, curve)
    };
    assert_refused("a.step", on_surface(pieces), "100000 pieces");
    let high = |file: &mut File| {
        let points = file.points(&(0..33).map(|x| v(x.into(), (x % 2).into(), 0.0)).collect::<Vec<_>>());
        let curve = file.add(format!("BEZIER_CURVE('',32,{points},.UNSPECIFIED.,.F.,.F.)"));
        extruded(file, curve)
    };
    assert_refused("a.step", on_surface(high), "31");
    let wide = |file: &mut File| file.placed("CYLINDRICAL_SURFACE", Frame::WORLD, &[1.001e15]);
    assert_refused("a.step", on_surface(wide), "over 1e15 mm");
}

#[test]
fn step_units() {
    let mut file = File::new();
    let base = file.add("(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.MILLI.,.METRE.))");
    let unit = (0..9).fold(base, |inner, _| {
        let measure = file.add(format!("LENGTH_MEASURE_WITH_UNIT(LENGTH_MEASURE(1.),{inner})"));
        file.add(format!("(CONVERSION_BASED_UNIT('same',{measure})LENGTH_UNIT()NAMED_UNIT(*))"))
    });
    let context = file.add(format!("(GLOBAL_UNIT_ASSIGNED_CONTEXT(({unit}))REPRESENTATION_CONTEXT('',''))"));
    let solid = cube(&mut file, 1.0);
    file.product_in("part", &[solid], context);
    assert_refused("a.step", file.text(), "8 levels");
}

#[test]
fn gltf_files() {
    let nodes: Vec<_> = (1..=502).map(|child| json!({ "children": [child] })).chain([json!({})]).collect();
    assert_refused("a.gltf", json!({ "asset": { "version": "2.0" }, "nodes": nodes }).to_string(), "500 deep");
    let shared = json!({
        "asset": { "version": "2.0" },
        "accessors": [{ "componentType": 5126, "type": "VEC3", "count": 300_000 }],
        "meshes": [{ "primitives": vec![json!({ "attributes": { "POSITION": 0 } }); 501] }],
    });
    assert_refused("a.gltf", shared.to_string(), "more than 50000000 triangles");
}

fn package(model: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("3D/3dmodel.model", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(model.as_bytes()).unwrap();
    zip.finish().unwrap().into_inner()
}

#[test]
fn three_mf_files() {
    let nested = |counts: &[usize]| {
        let object = |(id, &count): (usize, &usize)| {
            let components = format!("<component objectid='{}'/>", id + 1).repeat(count);
            format!("<object id='{id}'><components>{components}</components></object>")
        };
        let objects: String = counts.iter().chain(&[0]).enumerate().map(object).collect();
        package(&format!("<model><resources>{objects}</resources><build><item objectid='0'/></build></model>"))
    };
    assert_refused("a.3mf", nested(&[1; 501]), "500 deep");
    assert_refused("a.3mf", nested(&[216, 216, 216]), "10000000 instances");
    assert_refused("a.3mf", package(&" ".repeat(82 << 20)), "unpacks to more than");
}

/// The start of a PNG file of RGBA pixels.
fn png_of(width: u32, height: u32) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_chunk(png::chunk::IDAT, &[0x78, 1]).unwrap();
    bytes
}

#[test]
fn images_and_referenced_files() {
    let folder = Folder::new();
    let triangle = "usemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
    folder.write("a.obj", format!("mtllib a.mtl\n{triangle}"));
    sparse(&folder, "a.mtl", b"newmtl a\n", (256 << 20) + 1);
    folder.run_capped("info a.obj").exits(0).says("warning").says("256 MiB");
    folder.write("a.mtl", "newmtl a\nmap_Kd a.png\n");
    folder.write("a.png", png_of(16_384, 8193));
    folder.run_capped("info a.obj").exits(0).says("a.png` is left out").says("512 MiB");
    folder.write("b.png", png_of(32_768, 16_385));
    folder.run_capped("diff b.png b.png").exits(2).says("2 GiB");
    assert_refused("a.obj", triangle.replace("v 1", "v 1.001e15"), "1e15 mm");
}
