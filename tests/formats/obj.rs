use std::fs;

use facetry::formats::Format::Obj;
use facetry::formats::{self, WriteOptions};

use crate::models::{BLUE, RED, assembly, assert_near};
use crate::{assert_refused, meshed, png, read};

/// Two squares that meet at 11°.
const ROOF: &str = "v 0 0 0\nv 1 0 0.1\nv 1 1 0.1\nv 0 1 0\nv 2 0 0\nv 2 1 0\n";

#[test]
fn another_reader_agrees_with_the_writer() {
    let mut bytes = Vec::new();
    let companions =
        formats::write(Obj, &meshed(assembly()), &WriteOptions { ascii: false, stem: Some("rig") }, &mut bytes)
            .unwrap();
    assert_eq!(companions[0].name, "rig.mtl");
    let library = |_: &_| tobj::load_mtl_buf(&mut &companions[0].bytes[..]);
    let (models, materials) = tobj::load_obj_buf(&mut &bytes[..], &tobj::GPU_LOAD_OPTIONS, library).unwrap();
    assert_eq!(models.iter().map(|model| model.mesh.indices.len()).sum::<usize>(), 3 * 48);
    assert!(models.iter().all(|model| model.mesh.normals.len() * 2 == model.mesh.texcoords.len() * 3));
    let colors: Vec<_> = materials.unwrap().iter().map(|material| material.diffuse).collect();
    assert_eq!(colors, [None, Some(RED.0), Some(BLUE.0)]);
    assert_eq!(bytes.split(|&byte| byte == b'\n').filter(|line| line.starts_with(b"v ")).count(), 32);
}

#[test]
fn concave_polygons_are_filled_from_any_corner() {
    let arrow = [(0, 0), (2, 1), (4, 0), (2, 3)];
    let comb = [(0, 0), (5, 0), (5, 3), (4, 3), (4, 1), (3, 1), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)];
    let bridged_ring = [(0, 0), (3, 0), (3, 3), (0, 3), (0, 0), (1, 1), (1, 2), (2, 2), (2, 1), (1, 1)];
    for (corners, area) in [(&arrow[..], 4.0), (&comb, 11.0), (&bridged_ring, 8.0)] {
        for start in 0..corners.len() {
            let vertices: String = corners.iter().map(|(x, z)| format!("v {x} 7 {z}\n")).collect();
            let face: String =
                (0..corners.len()).map(|step| format!(" {}", (start + step) % corners.len() + 1)).collect();
            let moments = read(Obj, format!("{vertices}f{face}")).parts[0].mesh.moments();
            assert_eq!((moments.area, moments.vector_area.y), (area, -area));
        }
    }
}

#[test]
fn indices_may_count_backwards_across_a_large_file() {
    let triangle = "v 0 0 0\nv 1 0 0\n# C:\\folder\\\nv 0 2 0 1.0\nvt 0\nf -3/-1/ \\\r\n -2/-1\\\n-1/-1 # done\n";
    let summary = read(Obj, triangle.repeat(20_000)).summary();
    assert_eq!((summary.triangles, summary.area), (20_000, 20_000.0));
}

#[test]
fn smoothing_groups_decide_which_edges_are_hard() {
    // Only a normal that both squares share is upright.
    let upright_normals = |first: &str, second: &str| {
        let scene = read(Obj, format!("{ROOF}{first}\nf 1 2 3 4\n{second}\nf 2 5 6 3\n"));
        scene.parts[0].mesh.normals.iter().filter(|normal| normal[2] > 0.999_999).count()
    };
    assert_eq!(
        [("", ""), ("s 1", ""), ("s 1", "s 2"), ("s off", "")].map(|(a, b)| upright_normals(a, b)),
        [2, 2, 0, 0]
    );
}

#[test]
fn vertex_colours_and_own_normals_are_kept_and_unused_vertices_are_not() {
    let scene = read(Obj, "v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 9 9 9\nv 0 1 0 0 0 1\nvn 0 3 4\nf 1//1 2//1 4//1");
    let mesh = &scene.parts[0].mesh;
    assert_eq!(mesh.colors, [[255, 0, 0], [0, 255, 0], [0, 0, 255]]);
    assert_eq!(mesh.normals, [[0.0, 0.6, 0.8]; 3]);
    assert_eq!(scene.summary().bounds[1], [1.0, 1.0, 0.0]);
}

#[test]
fn textures_are_found_and_only_images_are_copied() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    ["model", "Textures"].iter().for_each(|name| fs::create_dir(path(name)).unwrap());
    fs::write(path("Textures/my wood.png"), png()).unwrap();
    fs::write(path("secret.png"), "password").unwrap();
    let library = "newmtl old oak\nKd 0 0 0\nd 0.5\nmap_Kd -s 1 1 1 -clamp on ..\\textures\\my wood.png\n\
                   newmtl leak\nmap_Kd ../secret.png\nnorm http://localhost/gone.png";
    fs::write(path("model/my parts.mtl"), library).unwrap();
    let obj = format!(
        "mtllib my parts.mtl\nmtllib gone.mtl\n{ROOF}vt 0 0\nusemtl old oak\nf 1/1 2/1 3/1\nusemtl leak\nf 2 5 6\n"
    );
    let model = formats::read(Obj, obj.as_bytes(), Some(&path("model/a.obj"))).unwrap();
    let warnings = model.provenance.warnings.join("\n");
    assert!(["gone.mtl", "gone.png", "secret.png"].iter().all(|name| warnings.contains(name)), "{warnings}");
    assert_eq!((model.materials[0].color, model.materials[0].name.as_str()), (None, "old oak"));
    assert_near(model.materials[0].opacity.into(), 0.5, 0.0);

    let companions =
        formats::write(Obj, &meshed(model), &WriteOptions { ascii: false, stem: Some("b") }, &mut Vec::new()).unwrap();
    assert_eq!(companions.iter().map(|file| file.name.as_str()).collect::<Vec<_>>(), ["b.mtl", "b-texture-1.png"]);
    assert_eq!(companions[1].bytes, png());
}

#[test]
fn faults_have_a_line() {
    for (tail, cause) in [
        ("f 1 2 7", "line 7: an index is out of range: the file has 6 vertices"),
        ("f 1 2 -7", "line 7: an index is out of range"),
        ("f 1 2 99999999999999999999", "line 7: an index is out of range"),
        ("f 0 1 2", "line 7: expected the number of a vertex"),
        ("f 1 \\\n2 3\nf 1 2", "line 9: the file ends"),
        ("v 1 inf 0", "line 7: expected a finite number, found `inf`"),
        ("v\u{a0}1 2 3", "line 7: words are parted by a no-break space"),
        ("v 1e300 0 0\nf 1 2 7", "over the limit of 1e15 mm"),
        ("l 1 2", "no faces"),
    ] {
        assert_refused(Obj, format!("{ROOF}{tail}"), cause);
    }
}

#[test]
fn a_free_form_surface_is_not_left_out_unasked() {
    let text = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 1\nf 1 2 3\ncstype bezier\ndeg 1 1\nsurf 0 1 0 1 1 2 3 4\nend\n";
    let mesh = |partial| {
        let options = facetry::MeshOptions { partial, ..Default::default() };
        facetry::formats::read(Obj, text.as_bytes(), None).unwrap().mesh(&options, &Default::default())
    };
    assert!(mesh(false).unwrap_err().to_string().contains("face #1 (free-form surface)"));
    assert_eq!(mesh(true).unwrap().summary().area, 0.5);
}

#[test]
fn the_options_of_a_texture_move_only_its_own_faces() {
    let folder = tempfile::tempdir().unwrap();
    let library = "newmtl a\nmap_Kd -o 0.5 0.25 -bm 1 -S 4 2 1 -clamp ON a.png\nnewmtl b\nmap_Kd -clamp off a.png\n";
    fs::write(folder.path().join("a.mtl"), library).unwrap();
    fs::write(folder.path().join("a.png"), png()).unwrap();
    let text = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 1 1\nusemtl a\nf 1/1 2/1 3/1\nusemtl b\nf 1/1 3/1 2/1\n";
    let scene = crate::meshed(formats::read(Obj, text.as_bytes(), Some(&folder.path().join("a.obj"))).unwrap());
    let mesh = &scene.parts[0].mesh;
    let uvs: Vec<_> = mesh.triangles.iter().map(|triangle| triangle.map(|vertex| mesh.uvs[vertex as usize])).collect();
    assert_eq!(uvs, [[[4.5, 2.25]; 3], [[1.0; 2]; 3]]);
    let tilings: Vec<_> = scene.materials.iter().map(|it| it.texture.as_ref().unwrap().tiling()[0]).collect();
    assert_eq!(tilings, [facetry::scene::Tiling::Clamp, facetry::scene::Tiling::Repeat]);
}
