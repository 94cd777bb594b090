//! Materials, meshing, lights and cameras. Most are checked against the options that mean the same.

use facetry::scene::{Color, Material, Preset};

use crate::folder::Folder;
use crate::{BALL, CUBE, meshed, model, repository};

/// The material of each instance's first face.
#[track_caller]
fn materials(text: &str) -> Vec<Material> {
    let model = model(text);
    model.instances.iter().map(|instance| model.materials[instance.materials[0] as usize].clone()).collect()
}

#[test]
fn each_key_of_a_material() {
    let material = |keys: &str| materials(&format!("{CUBE}material = {{ {keys} }}")).remove(0);
    let all = "color = 'red', ambient = [0, 0, 1], specular = 0.5, shininess = '10 * 10', opacity = 0.25, mirror = 0.5, \
        ior = 1.25, roughness = 0.75, metal = true, emission = [1, 2, 3]";
    let expected = Material {
        color: Some(Color([1.0, 0.0, 0.0])),
        ambient: Some(Color([0.0, 0.0, 1.0])),
        specular: Some(Color([0.5; 3])),
        shininess: Some(100.0),
        opacity: 0.25,
        mirror: 0.5,
        ior: Some(1.25),
        roughness: Some(0.75),
        metal: 1.0,
        emission: [1.0, 2.0, 3.0],
        ..Material::default()
    };
    assert_eq!(material(all), expected);
    assert_eq!(material("emission = 'yellow'").emission, [1.0, 1.0, 0.0]);
    assert_eq!(material("emission = 2").emission, [2.0; 3]);
    assert_eq!(material("emission = 2, color = 'lime'").emission, [0.0, 2.0, 0.0]);
    assert_eq!(material("emission = { color = 'blue', intensity = 5 }").emission, [0.0, 0.0, 5.0]);
    assert_eq!(material("ior = 1.5").opacity, Preset::Glass.material().opacity);
    assert_eq!(material("color = 'rgb({50 + 1}, 0, 0)'").color, Some(Color::from_bytes([51, 0, 0])));
    assert!(material("texture = 11") == material("texture = 'Floor'") && material("texture = 11").texture.is_some());
}

#[test]
fn materials_are_named_based_on_others_and_handed_down() {
    let member = "[[object.object]]\nshape = 'box'\nsize = 1\n";
    let text = format!(
        "[materials]\ndull = {{ base = 'Brass', roughness = 0.5 }}\n[[object]]\nmaterial = 'dull'\n\
         {member}{member}color = 'black'\n{member}material = 'rubber'"
    );
    let dull = Material { name: "dull".into(), roughness: Some(0.5), ..Preset::Brass.material() };
    assert_eq!(
        materials(&text),
        [dull.clone(), Material { color: Some(Color::BLACK), ..dull }, Preset::Rubber.material()]
    );
}

#[test]
fn keys_draw_what_their_options_do() {
    let folder = Folder::new();
    folder.write("in/assembly.step", repository("fixtures/assembly.step"));
    folder.write("in/map.png", repository("fixtures/map.png"));
    folder.write("in/bare.obj", "v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3\n");
    folder.write("in/painted.obj", "v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 0 1 0 0 1\nf 1 2 3\n");
    let (sphere, step) = (("shape = 'sphere'\nr = 2", "sphere:r=2"), ("file = 'assembly.step'", "in/assembly.step"));
    let cases = [
        (sphere, "tolerance = 0.2\nangle = 40\nnormals = 'face'", "--tolerance 0.2 --angle 40 --normals face"),
        (
            sphere,
            "material = { color = 'red', specular = 'white', shininess = 100 }",
            "--color red --specular white --shininess 100",
        ),
        (
            sphere,
            "texture = 'map.png'\nuv = 'box'\nuv-repeat = [2, 3]\nuv-origin = 0.5",
            "--texture in/map.png --uv box --uv-repeat 2,3 --uv-origin 0.5",
        ),
        (sphere, "material.normal-map = 'map.png'", "--normal-map in/map.png"),
        (sphere, "material = 'gold'", "--material gold"),
        (
            sphere,
            "[render]\nview = ['front', '30:20']\ntexture = 'map.png'\naxes = true",
            "--view front,30:20 --texture in/map.png --axes",
        ),
        (
            sphere,
            "[render]\nengine = 'pathtrace'\nsamples = '2 * 2'\nno_denoise = true",
            "--engine pathtrace --samples 4 --no-denoise",
        ),
        (
            sphere,
            "[lights.a]\nkind = 'spot'\nat = [0, -9, '3 * 3']\nangle = 10\ncolor = 'gold'",
            "--light spot:at=0,-9,9,angle=10,color=gold",
        ),
        (step, "material.opacity = 0.5", "--opacity 0.5"),
        (step, "color = 'teal'\ncrease = 0", "--color teal --crease 0"),
        (step, "[render]\neye = [90, '-90', 90]\nsection = 'x={1 - 1}'", "--eye 90,-90,90 --section x=0"),
        (("file = 'bare.obj'", "in/bare.obj"), "texture = 'chess'", "--texture chess"),
        (("file = 'painted.obj'", "in/painted.obj"), "color = 'teal'", "--color teal"),
    ];
    for ((object, input), keys, options) in cases {
        folder.write("in/a.toml", format!("[[object]]\n{object}\n{keys}"));
        let picture = folder.picture("in/a.toml");
        assert!(picture == folder.picture(&format!("{input} {options}")) && picture != folder.picture(input), "{keys}");
    }
}

#[test]
fn each_object_is_meshed_in_its_own_way() {
    let scene = meshed(&String::from_utf8(repository("fixtures/spheres.toml")).unwrap(), None);
    let stray = |part: &facetry::scene::MeshedPart| {
        let off = |(position, normal): (&facetry::geom::Vec3, &[f32; 3])| {
            (position / 1.6 - facetry::geom::Vec3::from(normal.map(f64::from))).norm()
        };
        part.mesh.positions.iter().zip(&part.mesh.normals).map(off).fold(0.0, f64::max)
    };
    let [face, averaged, analytic] = [0, 1, 2].map(|index| stray(&scene.parts[scene.instances[index].part]));
    assert!(face > 0.1 && (1e-4..0.1).contains(&averaged) && analytic < 1e-6, "{face} {averaged} {analytic}");
}

#[test]
fn metric_uvs_are_millimetres_of_the_placed_object() {
    let text = [1, 5].map(|scale| format!("{CUBE}uv = 'metric'\nrotate = 33\nscale = {scale}\n")).concat();
    let scene = meshed(&text, None);
    for (instance, side) in scene.instances.iter().zip([1.0, 5.0]) {
        let mesh = &scene.parts[instance.part].mesh;
        let [a, b, c] =
            mesh.triangles[0].map(|vertex| facetry::geom::Vec2::from(mesh.uvs[vertex as usize].map(f64::from)));
        crate::assert_near((b - a).perp(&(c - a)), side * side, 1e-5);
    }
}

#[test]
fn the_command_line_wins_and_then_the_outer_file_and_then_the_inner_object() {
    let inner = "[mesh]\ntolerance = 0.4\n[[object]]\nname = 'a'\nshape = 'sphere'\nr = 9\n\
        [[object]]\ntolerance = 0.3\n[[object.object]]\nname = 'b'\nshape = 'sphere'\nr = 9\n\
        [[object.object]]\nname = 'c'\nshape = 'sphere'\nr = 9\ntolerance = 0.2";
    let folder =
        Folder::with(&[("inner.toml", inner), ("outer.toml", "[[object]]\nfile = 'inner.toml'\ntolerance = 0.5")]);
    let cases = [
        ("inner.toml --only a", 0.4),
        ("inner.toml --only b", 0.3),
        ("inner.toml --only c", 0.2),
        ("outer.toml --only c", 0.5),
        ("outer.toml --tolerance 0.6", 0.6),
    ];
    for (arguments, tolerance) in cases {
        assert_eq!(folder.info(arguments)["tolerance"], tolerance, "{arguments}");
    }

    let keys = "normals = 'face'\ncolor = 'red'\n[lights.a]\nkind = 'ambient'\n\
        [render]\nsize = '9x9'\neye = [5, 5, 5]\nengine = 'radiosity'\npatches = 100\nbackground = 'gray'";
    folder.write("a.toml", format!("{BALL}{keys}"));
    let options = "--normals analytic --color blue --light directional:from=1,0,1 --view top --engine raster";
    assert!(
        folder.picture(&format!("a.toml {options}"))
            == folder.picture(&format!("sphere:r=1 {options} --background gray"))
    );
    // A drawing is asked for by its name, and what the scene says of shading does not stand in its way.
    folder.write("a.toml", format!("{BALL}[render]\nengine = 'pathtrace'\nedges = 'none'\nturntable = 9"));
    folder.run("render a.toml -o a.svg").exits(0);
    folder.run("render sphere:r=1 -o b.svg").exits(0);
    assert_eq!(folder.text("a.svg"), folder.text("b.svg"));
}

#[test]
fn cameras_are_drawn_in_one_run() {
    let cameras = "[lights]\nsky = { kind = 'ambient' }\nsun = { kind = 'directional', from = [1, -2, 3] }\n\
        [render]\nsize = [96, '8 * 9']\nview = 'top'\naxes = true\n\
        [cameras.near]\neye = [3, -4, 2]\naxes = false\n[cameras.plan]\nlight = 'sun'";
    let folder = Folder::with(&[("a.toml", &format!("{CUBE}{cameras}"))]);
    let sun = "--light directional:from=1,-2,3";
    let near = folder.picture(&format!("box:1,1,1 --eye 3,-4,2 --light ambient {sun}"));
    let plan = folder.picture(&format!("box:1,1,1 --view top --axes {sun}"));
    for (name, out) in [("camera", "one"), ("view", "two")] {
        folder.run(&format!("render a.toml -o {out}/{{{name}}}.png")).exits(0);
        assert!(folder.files(out) == [("near.png".into(), near.clone()), ("plan.png".into(), plan.clone())].into());
    }
    assert!(folder.picture("a.toml") == near && folder.picture("a.toml --camera plan") == plan);
    folder.run("render a.toml --view left,back -o three/{camera}-{view}.png").exits(0);
    assert_eq!(folder.names("three"), ["near-back.png", "near-left.png", "plan-back.png", "plan-left.png"]);
    folder.run("render a.toml --camera plain -o a.png").exits(2).says("unknown camera `plain`; did you mean `plan`?");
    folder.run("render a.toml --camera plan,near -o a.png").exits(2).says("needs {camera}");
    folder.run("render box:1,1,1 --camera plan -o a.png").exits(2).says("needs a scene");

    folder.write("b.toml", format!("{CUBE}[render]\nsize = '9x9'\nview = ['front', 'top']\n[cameras.'../up']"));
    folder.run("render b.toml -o four/{camera}-{view}.png").exits(0);
    assert_eq!(folder.names("four"), ["_up-front.png", "_up-top.png"]);
}
