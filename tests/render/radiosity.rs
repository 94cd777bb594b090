//! Radiosity against form factors and the path tracer, and as the colours of a mesh.

use facetry::formats;
use facetry::scene::{Color, Geometry, Material};

use crate::folder::Folder;
use crate::models::shape;
use crate::{corner_factor, draw, furnished, lamp, matte, sheet};

#[test]
fn parallel_plates_have_their_form_factor() {
    // Two squares as far apart as they are wide. The mean over the lower one is 0.199825.
    let view = "--engine radiosity --patches 2000 --edges none --size 64x64 --eye 0,0,1 --target 0,0,0 --fov 90";
    let glowing = furnished([(sheet(), [0.0; 3], matte(1.0)), (sheet(), [0.0, 0.0, 2.0], lamp([1.0; 3]))]);
    let drawn = draw(glowing, view);
    assert!((drawn.mean() / 0.199_825 - 1.0).abs() < 0.005, "{}", drawn.mean());
    assert!((drawn.light([0.0; 3])[0] / (4.0 * corner_factor(0.5, 0.5)) - 1.0).abs() < 0.02);

    // Light that is passed on goes by the form factors between patches. This reaches the upper plate from below,
    // past the lower one.
    let lit = furnished([(sheet(), [0.0; 3], matte(1.0)), (sheet(), [0.0, 0.0, 2.0], matte(1.0))]);
    let found = draw(lit, &format!("{view} --depth 1 --light directional:from=4,0,-3,intensity=2")).mean();
    assert!((found / (2.0 * 0.6 * 0.199_825) - 1.0).abs() < 0.01, "{found}");
}

#[test]
fn it_agrees_with_the_path_tracer_in_a_matte_room() {
    let painted = |color: &str| Material { color: Some(color.parse().unwrap()), ..matte(0.0) };
    let room = furnished([
        (shape("box:10,10,10"), [0.0; 3], matte(0.7)),
        (shape("box:0.1,10,10"), [0.0; 3], painted("#c83c32")),
        (shape("box:3,3,5"), [1.5, 6.0, 0.0], matte(0.7)),
        (shape("sphere:r=1.5"), [7.0, 6.0, 1.5], painted("#46aa50")),
        (shape("box:3,3,0.1"), [3.5, 3.5, 9.9], lamp([8.0; 3])),
    ]);
    let [solved, traced] = ["radiosity --patches 30000 --samples 64", "pathtrace --samples 64"].map(|engine| {
        draw(
            room.clone(),
            &format!("--engine {engine} --eye 5,0.1,5 --target 5,10,4 --fov 80 --edges none --size 96x72"),
        )
    });
    assert!((solved.mean() / traced.mean() - 1.0).abs() < 0.01, "{} and {}", solved.mean(), traced.mean());
    assert!(solved.difference(&traced) < 2.0, "{}", solved.difference(&traced));
}

#[test]
fn all_views_show_one_solution() {
    let drawn = draw(shape("box:1,1,1"), "--engine radiosity --patches 500 --view 20:30,200:50 --edges none");
    let [first, second] = [0, 1].map(|view| {
        let pixel = drawn.cameras[view].pixel([0.5, 0.5, 1.0].into());
        drawn.image.get_pixel(pixel.x as u32, pixel.y as u32)[0]
    });
    assert!(first.abs_diff(second) <= 1 && first < 250, "{first} and {second}");
}

#[test]
fn convert_writes_the_light_of_a_scene_on_a_mesh_that_stays_closed() {
    let folder = Folder::new();
    let scene = "[[object]]\nshape = 'cylinder'\nr = 1\nh = 2\nmaterial = { color = 'white' }\npattern = { count = 2, step = [5, 0, 0] }\n\
                 [lights]\nsun = { kind = 'directional', from = [0, 0, 1], intensity = 0.5 }";
    folder.write("posts.toml", scene);
    folder
        .run("convert posts.toml --engine radiosity --patches 3000 --samples 16 -o lit.ply -o lit.glb -o lit.obj")
        .exits(0);
    for name in ["lit.ply", "lit.glb", "lit.obj"] {
        let info = folder.info(name);
        assert_eq!(info["closed"], true, "{name}");
        assert!((2000..=3000).contains(&info["triangles"].as_u64().unwrap()), "{info}");
        let model = formats::read(
            formats::Format::of_path(&folder.path(name)).unwrap(),
            &folder.read(name),
            Some(&folder.path(name)),
        );
        let model = model.unwrap();
        for instance in &model.instances {
            let Geometry::Mesh(mesh) = &model.parts[instance.part].geometry else { unreachable!() };
            assert_eq!(mesh.colors.len(), mesh.positions.len());
            for (normal, color) in mesh.normals.iter().zip(&mesh.colors) {
                let up = (instance.placement.normal_matrix() * facetry::geom::Vec3::from(normal.map(f64::from)))
                    .normalize()
                    .z;
                assert_eq!(*color, Color::from_linear([if up > 0.9 { 0.5 } else { 0.0 }; 3]).bytes(), "{name}");
            }
        }
    }
    for (options, message) in [
        ("--engine radiosity -o a.stl", "STL has no colours"),
        ("--engine pathtrace -o a.ply", "only --engine radiosity"),
        ("--light ambient -o a.ply", "--engine"),
        ("--engine radiosity --patches 4000001 -o a.ply", "from 1 to 4000000"),
    ] {
        folder.run(&format!("convert box:1,1,1 {options}")).exits(2).says(message);
    }
}

#[test]
fn more_triangles_than_patches_may_be_are_refused() {
    let folder = Folder::new();
    folder.write(
        "row.toml",
        "[[object]]\nshape = 'box'\nsize = [1, 1, 1]\npattern = { count = 333334, step = [2, 0, 0] }",
    );
    folder.run("render row.toml --engine radiosity -o a.png").exits(2).says("4000000 patches at most");
}
