//! Transforms, groups, patterns and included files.

use facetry::geom::Vec3;
use facetry::mesh::wound;

use crate::folder::Folder;
use crate::{BALL, CUBE, assert_near, meshed, model, repository};

/// Where the copies of a cube with some keys put its point (1, 2, 3).
#[track_caller]
fn images(keys: &str) -> Vec<[f64; 3]> {
    let placed = model(&format!("{CUBE}{keys}")).instances.into_iter();
    placed.map(|copy| copy.placement.point(Vec3::new(1.0, 2.0, 3.0)).map(|x| (x * 1e9).round() / 1e9).into()).collect()
}

#[test]
fn each_form_of_each_transform() {
    let cases: [(&str, [i32; 3]); 17] = [
        ("translate = [1, '2 * 5', -3]", [2, 12, 0]),
        ("scale = 2", [2, 4, 6]),
        ("scale = [-1, 1, 2]", [-1, 2, 6]),
        ("scale = { by = 3, about = [1, 1, 1] }", [1, 4, 7]),
        ("mirror = 'Y'", [1, -2, 3]),
        ("mirror = [1, -1, 0]", [2, 1, 3]),
        ("mirror = { normal = 'z', about = [0, 0, 5] }", [1, 2, 7]),
        ("rotate = 90", [-2, 1, 3]),
        ("rotate = [90, 0, 90]", [3, 1, 2]),
        ("rotate = { axis = '-x', angle = 90 }", [1, 3, -2]),
        ("rotate = { axis = [1, 1, 1], angle = 120 }", [3, 1, 2]),
        ("rotate = { axis = [0, 0, 2], angle = 90, about = [10, 0, 0] }", [8, -9, 3]),
        ("rotate = [{ angle = 90 }, { axis = 'x', angle = 90 }]", [-2, -3, 1]),
        ("matrix = [[1, 1, 0, 10], [0, 2, 0, 20], [0, 0, 1, 30], [0, 0, 0, 1]]", [13, 24, 33]),
        ("matrix = [1, 1, 0, 10, 0, 2, 0, 20, 0, 0, 1, 30]", [13, 24, 33]),
        ("translate = [100, 0, 0]\nrotate = 90\nscale = [2, 1, 1]", [98, 2, 3]),
        ("rotate = 90\nmirror = 'x'\nmatrix = [[1, 0, 0, 4], [0, 1, 0, 0], [0, 0, 1, 0]]", [-2, -5, 3]),
    ];
    for (keys, image) in cases {
        assert_eq!(images(keys), [image.map(f64::from)], "{keys}");
    }
}

#[test]
fn patterns_make_rows_circles_helices_and_grids() {
    let cases: [(&str, &[[i32; 3]]); 6] = [
        ("{ count = 3, step = [10, 0, 1] }", &[[1, 2, 3], [11, 2, 4], [21, 2, 5]]),
        ("{ count = '8 * sin(30)' }", &[[1, 2, 3], [-2, 1, 3], [-1, -2, 3], [2, -1, 3]]),
        ("{ count = 2, axis = 'x', about = [0, 0, 1] }", &[[1, 2, 3], [1, -2, -1]]),
        ("{ count = 2, angle = -90, step = [0, 0, 5] }", &[[1, 2, 3], [2, -1, 8]]),
        ("[{ count = 2, step = [10, 0] }, { count = 2 }]", &[[1, 2, 3], [11, 2, 3], [-1, -2, 3], [-11, -2, 3]]),
        ("{ count = 0 }\n[[object]]\nshape = 'box'\nsize = 2", &[[1, 2, 3]]),
    ];
    for (pattern, expected) in cases {
        let expected: Vec<[f64; 3]> = expected.iter().map(|image| image.map(f64::from)).collect();
        assert_eq!(images(&format!("pattern = {pattern}")), expected, "{pattern}");
    }
}

#[test]
fn groups_nest_and_equal_shapes_share_a_part() {
    let text = "[[object]]\nname = 'rack'\ntranslate = [0, 0, 10]\npattern = { count = 2, step = [0, 5, 0] }\n\
        [[object.object]]\nname = 'row'\nscale = 2\n\
        [[object.object.object]]\nname = 'pin'\nshape = 'box'\nsize = 1\ntranslate = [1, 0, 0]\npattern = { count = 3, step = [2, 0, 0] }\n\
        [[object.object]]\nshape = 'box'\nsize = [1, 1, '3 - 2']\n\
        [[object.object]]\nshape = 'sphere'\nr = 100\nenabled = '1 > 2'";
    assert_eq!(model(text).parts.len(), 1);
    let folder = Folder::with(&[("a.toml", text)]);
    let info = folder.info("a.toml");
    assert_eq!(
        (&info["instances"], &info["bounds"]),
        (&8.into(), &serde_json::json!([[0.0, 0.0, 10.0], [12.0, 7.0, 12.0]]))
    );
    assert_near(info["volume"].as_f64().unwrap(), 50.0, 1e-9);
    folder
        .run("info a.toml")
        .says("a\n             rack × 2\n               row\n                 pin × 3\n               box\n");
    assert_eq!(folder.info("a.toml --hide row")["instances"], 2);
    folder.run("convert a.toml -o a.obj").exits(0);
    assert!(folder.text("a.obj").contains("o pin-6\n") && folder.text("a.obj").contains("o box-2\n"));
}

#[test]
fn objects_of_other_names_or_sizes_are_other_parts() {
    let objects = ["name = 'a'", "name = 'a'\nrotate = 30", "name = 'b'", "name = 'b'\nscale = [1, 2, 3]"];
    let folder = Folder::with(&[("a.toml", &objects.map(|keys| format!("{CUBE}{keys}\n")).concat())]);
    folder.run("convert a.toml -o out/{part}.stl").exits(0);
    assert_eq!(folder.names("out"), ["a.stl", "b-2.stl", "b.stl"]);
    assert_eq!(folder.info("out/b-2.stl")["volume"], 6.0);
}

#[test]
fn a_cloud_of_balls_shares_its_meshes() {
    let text: String =
        (1..=1000).map(|r| format!("[[object]]\nshape = 'sphere'\nr = {r}\ntranslate = [0, 0, {r}]\n")).collect();
    let scene = meshed(&text, Some(2.0));
    let (summary, cubes) = (scene.summary(), (1..=1000).map(|r| f64::from(r * r * r)).sum::<f64>());
    assert_near(summary.volume.unwrap(), 4.0 / 3.0 * std::f64::consts::PI * cubes, 2.0 * summary.area);
    assert!(scene.parts.len() < 100 && summary.deviation.unwrap() <= 2.0 && summary.bounds[1][2] == 2000.0);
}

#[test]
fn mirrored_and_stretched_objects_face_outwards_within_the_tolerance() {
    for scale in [[-1.0, 1.0, 1.0], [8.0, 1.0, 0.5], [-0.5, 6.0, 2.0], [-3.0, -3.0, -3.0]] {
        let text = format!("[[object]]\nshape = 'sphere'\nr = 1\nscale = {scale:?}\ntolerance = 0.01");
        let (scene, scale) = (meshed(&text, None), Vec3::from(scale));
        let (mesh, placement, summary) = (&scene.parts[0].mesh, scene.instances[0].placement, scene.summary());
        let volume = 4.0 / 3.0 * std::f64::consts::PI * scale.product().abs();
        assert_near(summary.volume.unwrap(), volume, 0.01 * summary.area);
        for (index, triangle) in mesh.triangles.iter().enumerate() {
            let [a, b, c] = wound(mesh.corners(index), placement.mirrors()).map(|corner| placement.point(corner));
            let normal = (b - a).cross(&(c - a)).normalize();
            // A point inside is no farther from the ellipsoid than from where its ray meets that.
            let beneath = |point: Vec3| point.norm() * (1.0 / point.component_div(&scale).norm() - 1.0);
            let gap = [(a + b + c) / 3.0, (a + b) / 2.0, (b + c) / 2.0, (c + a) / 2.0]
                .map(beneath)
                .into_iter()
                .fold(0.0, f64::max);
            assert!(normal.dot(&a) > 0.0 && gap <= 0.01, "{gap} in {text}");
            let shown = placement.normal_matrix() * Vec3::from(mesh.normals[triangle[0] as usize].map(f64::from));
            let corner = placement.point(mesh.corners(index)[0]);
            assert_near(
                shown.normalize().dot(&corner.component_div(&scale.component_mul(&scale)).normalize()),
                1.0,
                1e-6,
            );
        }
    }
}

#[test]
fn every_format_can_be_placed() {
    let folder = Folder::new();
    folder.write("parts/a.step", repository("fixtures/bracket.step"));
    folder.run("convert box:1,2,3 -o parts/a.STL -o parts/a.obj -o parts/a.ply -o parts/a.glb -o parts/a.gltf -o parts/a.3mf").exits(0);
    for extension in ["step", "STL", "obj", "ply", "glb", "gltf", "3mf"] {
        let keys = "scale = [-2, 1, 1]\npattern = { count = 3, step = [0, 0, 500] }";
        folder.write("scenes/a.toml", format!("[[object]]\nfile = '..\\parts\\a.{extension}'\n{keys}"));
        let [alone, placed] = [&format!("parts/a.{extension}"), "scenes/a.toml"]
            .map(|input| folder.info(&format!("{input} --tolerance 0.01")));
        let volume = alone["volume"].as_f64().unwrap();
        assert_near(placed["volume"].as_f64().unwrap(), 6.0 * volume, 0.01 * volume);
    }
    folder.write("a.toml", "[[object]]\nfile = 'parts/a.STL'\nunit = 'cm'\nup = 'y'");
    assert_eq!(folder.info("a.toml")["bounds"], folder.info("parts/a.STL --unit cm --up y")["bounds"]);
}

#[test]
fn an_included_scene_takes_values_and_finds_its_own_files() {
    let outer = "params = { r = 2 }\n[[object]]\nfile = 'lib/pair.toml'\nparams = { size = '5 * r' }\n\
        [[object]]\nfile = 'lib/../lib/ball.toml'\ntranslate = [0, 0, -50]";
    let pair = "params = { size = 1, gap = '3 * size' }\n[[object]]\nfile = 'ball.toml'\nparams.r = 'size'\n\
        pattern = { count = 2, step = [0, 0, 'gap'] }";
    let folder = Folder::with(&[("outer.toml", outer), ("lib/pair.toml", pair), ("lib/ball.toml", BALL)]);
    let info = folder.info("outer.toml -D r=3");
    let found = [&info["instances"], &info["bounds"][0][2], &info["bounds"][1][2]];
    assert_eq!(found.map(|value| value.as_f64().unwrap()), [3.0, -51.0, 60.0]);
}

#[test]
fn an_object_far_from_the_origin_looks_as_it_does_there() {
    let folder = Folder::new();
    folder.write("flange.toml", repository("fixtures/flange.toml"));
    folder.write(
        "a.toml",
        "params = { x = 0 }\n[[object]]\nfile = 'flange.toml'\nrotate = 10\ntranslate = ['x', '-x', 'x']",
    );
    for options in ["", "--projection perspective --ground --ao", "--texture marble --section y", "--engine raytrace"] {
        for x in ["0", "1e8"] {
            folder.run(&format!("render a.toml -D x={x} --size 320x240 {options} -o {x}.png")).exits(0);
        }
        // Rounding at 1e8 is 1e-8 mm, which can tip a sample that lies on an edge.
        folder.run("diff 0.png 1e8.png --threshold 0.02 --max-pixels 10").exits(0);
    }
}
