//! The ray tracer against the rasteriser and against optics, and what all engines that cast rays must share.

use facetry::geom::Vec3;
use facetry::mesh::Mesh;
use facetry::render::{Format, Renderer};
use facetry::scene::{Color, Geometry, Material, Model, Preset};

use crate::models::shape;
use crate::{corner_factor, draw, fixture, furnished, lamp, line, matte, sheet, transformed, with_picture};

const ENGINES: [&str; 3] = ["raytrace", "pathtrace --samples 16", "radiosity --patches 4000 --samples 32"];
const RED: [f32; 3] = [1.0, 0.0, 0.0];

#[test]
fn it_agrees_with_the_rasteriser_on_direct_light() {
    // A convex body casts no shadow on itself.
    for (model, options) in [
        ("sphere:r=1", ""),
        ("cone:r=1,h=2,top=0.4", "--projection two-point --texture marble --depth-cue --exposure 1 --tone-map filmic"),
        ("sphere:r=1", "--light point:at=2,-3,2,attenuation=0.2,0.1,0.05 --light ambient:intensity=0.1 --shading flat"),
        ("box:1,2,3", "--light spot:at=4,-3,5,angle=12 --light area:at=5,1,6,size=2,1 --view cabinet,iso"),
        ("cylinder:r=1,h=1", "--environment clouds --section y --background transparent --stereo anaglyph"),
        ("box:2,2,1", "--normal-map docs/gallery/normals.png --uv metric --light directional:from=1,-1,1"),
        ("torus:r=2,tube=1", "--shading normals --near 2 --far 7"),
        ("torus:r=2,tube=1", "--shading unlit --opacity 0.4 --hidden dashed"),
        ("sphere:r=1", "--inspect deviation --tolerance 0.05"),
        ("sphere:r=1", "--inspect zebra --eye 0,-3,1"),
    ] {
        let [raster, traced] =
            ["raster", "raytrace"].map(|engine| draw(shape(model), &format!("{options} --engine {engine}")));
        assert!(raster.difference(&traced) < 0.4, "{options}: {}", raster.difference(&traced));
    }
    let [raster, traced] = ["--engine raster", "--engine raytrace"]
        .map(|engine| draw(fixture("assembly.step"), &format!("--ground --ao {engine}")));
    assert!(raster.difference(&traced) < 1.0, "{}", raster.difference(&traced));
}

#[test]
fn an_area_light_gives_the_irradiance_of_its_form_factor_and_half_of_it_in_the_middle_of_a_penumbra() {
    // Its radiance is π times its intensity over its area.
    let expected = std::f64::consts::PI * 4.0 * corner_factor(0.25, 0.25);
    let light = "--light area:at=0,0,2,size=1,1,target=0,0,0,attenuation=0,0,1 --view 0:20 --edges none";

    for engine in
        ["raytrace --samples 16", "pathtrace --samples 64 --size 200x150", "radiosity --patches 4000 --samples 128"]
    {
        let open = draw(furnished([(sheet(), [0.0; 3], matte(1.0))]), &format!("{light} --engine {engine}"));
        assert!((open.light([0.0; 3])[0] / expected - 1.0).abs() < 0.02, "{engine}: {:?}", open.light([0.0; 3]));
        let model = furnished([(sheet(), [0.0; 3], matte(1.0)), (sheet(), [1.0, 0.0, 1.0], matte(0.0))]);
        let shaded = draw(model, &format!("{light} --engine {engine}"));
        assert!((shaded.light([0.0; 3])[0] / expected - 0.5).abs() < 0.04, "{engine}: {:?}", shaded.light([0.0; 3]));
        assert_eq!(shaded.at([0.8, 0.0, 0.0]), [0, 0, 0, 255], "{engine}");
    }
}

#[test]
fn glass_bends_rays_by_snells_law_and_passes_what_fresnels_equations_leave() {
    let glass = Material { opacity: 0.0, ior: Some(1.5), ..matte(1.0) };
    let model = furnished([
        (shape("box:8,12,2"), [-4.0, -8.0, 1.0], glass),
        (shape("box:8,0.4,0.01"), [-4.0, -0.2, -0.01], lamp(RED)),
    ]);
    // At 45°, a slab of thickness 2 moves what is under it away by 2 (tan 45° − tan θ), where sin θ = sin 45° / 1.5.
    let shift = 2.0 * (1.0 - libm::tan(libm::asin(0.5f64.sqrt() / 1.5)));
    for engine in ["raster", "raytrace", "pathtrace --samples 64", "radiosity --patches 100 --samples 1"] {
        let options = "--view 0:45 --edges none --background black --light ambient:intensity=0 --size 40x400 --zoom 6 --target 0,0,0";
        let drawn = draw(model.clone(), &format!("{options} --engine {engine}"));
        let red = |y: f64| drawn.light([0.0, y, 0.0])[0];
        // Each of the two surfaces reflects 5.02% at this angle.
        assert!((red(shift) - 0.902).abs() < 0.03, "{engine}: {}", red(shift));
        assert!(red(shift - 0.14).min(red(shift + 0.14)) > 0.8, "{engine}");
        assert!(red(shift - 0.27).max(red(shift + 0.27)).max(red(0.0)) < 0.02, "{engine}");
    }
}

#[test]
fn a_mirror_shows_the_mirror_image_with_every_engine() {
    let mirror = |share| Material { mirror: share, ..matte(0.0) };
    let model = |share| {
        furnished([
            (shape("box:8,8,0.1"), [-4.0, -4.0, -0.1], mirror(share)),
            (shape("sphere:r=0.5"), [0.0, 0.0, 1.5], lamp(RED)),
        ])
    };
    let options = "--edges none --background black --light ambient:intensity=0 --projection perspective --size 160x120";
    for engine in ENGINES.into_iter().chain(["raster"]) {
        let drawn = draw(model(0.5), &format!("{options} --engine {engine}"));
        assert!((drawn.light([0.0, 0.0, -1.5])[0] - 0.5).abs() < 0.02, "{engine}: {:?}", drawn.light([0.0, 0.0, -1.5]));
        assert!(drawn.light([0.0, 0.0, -2.4])[0] < 0.002, "{engine}");
    }
    let cast = draw(model(0.5), &format!("{options} --engine raytrace --depth 0"));
    assert_eq!(cast.at([0.0, 0.0, -1.5]), [0, 0, 0, 255]);
}

#[test]
fn facing_mirrors_add_up_to_the_depth_and_no_further() {
    let between = |material: Material, options: &str| {
        let model = furnished([(shape("box:2,2,2"), [-1.0; 3], material)]);
        draw(
            model,
            &format!("--eye 0,0,0 --target 0,1,0 --size 8x8 --edges none --light ambient:intensity=0 {options}"),
        )
        .mean()
    };
    let glowing = Material { mirror: 1.0, ..lamp([0.003; 3]) };
    for engine in ["raster", "raytrace"] {
        for (depth, expected) in [(0, 0.003), (9, 0.03), (256, 0.771)] {
            let found = between(glowing.clone(), &format!("--engine {engine} --depth {depth}"));
            assert!((found / expected - 1.0).abs() < 0.02, "{engine} {depth}: {found}");
        }
    }
    assert!((between(glowing.clone(), "--engine pathtrace --depth 256 --samples 4") / 0.774 - 1.0).abs() < 0.02);
    assert!((between(glowing, "--engine radiosity --patches 50 --samples 4") / 0.771 - 1.0).abs() < 0.02);
    // Each surface of glass splits a ray in two.
    let panes =
        furnished((0..40).map(|pane| (shape("box:9,0.1,9"), [0.0, f64::from(pane), 0.0], Preset::Glass.material())));
    assert!(draw(panes, "--engine raytrace --depth 256 --view 5:5 --size 16x12 --edges none").mean() > 0.1);
}

#[test]
fn triangles_without_area_and_normals_without_length_change_nothing() {
    let Geometry::Mesh(sound) = sheet().parts.remove(0).geometry else { unreachable!() };
    let mut flawed = sound.clone();
    flawed.positions.extend([Vec3::zeros(), Vec3::new(1e-30, 0.0, 0.0), Vec3::new(0.0, 1e-30, 0.0)]);
    flawed.uvs.resize(7, [0.0; 2]);
    flawed.triangles.extend([[0, 4, 2], [1, 1, 3], [4, 4, 4], [4, 5, 6]]);
    flawed.faces.resize(6, 0);
    let scene_of = |mesh: Mesh| {
        furnished([(
            Model::of_part("", Geometry::Mesh(mesh), 1),
            [0.0; 3],
            Material { emission: [0.1; 3], ..matte(0.5) },
        )])
    };
    for engine in ENGINES {
        let options = format!("--engine {engine} --light directional:from=0,0,1 --edges none --size 80x60");
        let expected = draw(scene_of(sound.clone()), &options);
        assert!((expected.light([0.0; 3])[0] - 0.6).abs() < 0.01, "{engine}");
        let (line, model) = (line(&options), scene_of(flawed.clone()));
        let renderer = Renderer::new(&line.options).unwrap();
        let mut panels = renderer.panels(model, &line.mesh).unwrap();
        panels[0].scene.parts[0].mesh.normals.fill([0.0; 3]);
        let image = renderer.compose(&panels).unwrap().image();
        let worst = image.iter().zip(expected.image.iter()).map(|(a, b)| a.abs_diff(*b)).max();
        assert!(worst <= Some(8), "{engine}: {worst:?}");
    }
}

#[test]
fn there_is_no_acne_or_leak_at_any_scale_or_distance() {
    for (scale, away) in [(1.0, 0.0), (1e-6, 0.0), (1e9, 0.0), (1e-2, 1e6)] {
        for engine in ENGINES {
            // A turned plate, with a second one that coincides with part of it, lit at a grazing angle.
            let mut plates = furnished([
                (shape("box:9,9,1"), [0.0; 3], matte(1.0)),
                (shape("box:3,3,0.5"), [2.0, 2.0, 0.5], matte(1.0)),
            ]);
            let turn = facetry::geom::Transform {
                linear: nalgebra::Matrix3::new(1.0, 0.0, 0.0, 0.0, 0.96, -0.28, 0.0, 0.28, 0.96),
                translation: Vec3::zeros(),
            };
            plates.instances.iter_mut().for_each(|instance| instance.placement = turn.after(&instance.placement));
            let options = "--light directional:from=49.99,-0.28,0.96,intensity=25 --view top --zoom 1.6 --edges none --size 60x60";
            let drawn = draw(transformed(plates, scale, [away; 3]), &format!("{options} --engine {engine}"));
            assert!(drawn.image.pixels().all(|pixel| pixel[0].abs_diff(188) <= 1), "{engine} at {scale} and {away}");

            let at = |x: f64| x * scale + away;
            let camera = format!("--eye {0},{0},{0} --target {1},{1},{1} --fov 120", at(0.5), at(0.9));
            let options = "--light directional:from=1,2,3,intensity=1000 --edges none --size 60x60";
            let shut = draw(
                transformed(shape("box:1,1,1"), scale, [away; 3]),
                &format!("{options} {camera} --engine {engine}"),
            );
            assert_eq!(shut.mean(), 0.0, "{engine} at {scale} and {away}");
        }
    }
}

#[test]
fn a_coarse_smooth_mesh_has_no_jagged_shadow_boundary() {
    // Without shadows the light fades smoothly, and a convex body should have none.
    let options = "--tolerance 0.08 --angle 60 --light directional:from=1,1,0.3,intensity=2 --specular black --edges none --size 200x150";
    let smooth = draw(shape("sphere:r=1"), options);
    for engine in ["raytrace", "pathtrace --samples 16 --depth 0 --no-denoise"] {
        let traced = draw(shape("sphere:r=1"), &format!("{options} --engine {engine} --background transparent"));
        let darker = smooth
            .image
            .pixels()
            .zip(traced.image.pixels())
            .filter(|(a, b)| b[3] == 255 && a[0] > b[0].saturating_add(20));
        assert!(darker.count() < 25, "{engine}");
    }
}

#[test]
fn of_coinciding_faces_that_of_the_smaller_part_is_seen() {
    let label = Material { color: Some(Color([1.0, 0.0, 0.0])), ..matte(0.0) };
    let model = furnished([(shape("box:9,9,1"), [0.0; 3], matte(1.0)), (shape("box:6,6,0.1"), [1.5, 1.5, 0.9], label)]);
    for engine in ENGINES {
        let drawn = draw(
            model.clone(),
            &format!("--engine {engine} --light ambient --edges none --size 40x40 --view 20:60 --zoom 4"),
        );
        assert!(drawn.image.pixels().all(|pixel| pixel.0 == [255, 0, 0, 255]), "{engine}");
    }
}

#[test]
fn every_engine_has_the_rasterisers_outline_lines_and_marks() {
    let options = "--background transparent --no-ground --section x --view front,iso --axes --dimensions --line-color lime --line-width 3";
    let raster = draw(fixture("assembly.step"), options);
    let lines = |image: &image::RgbaImage| image.pixels().map(|pixel| pixel.0 == [0, 255, 0, 255]).collect::<Vec<_>>();
    assert!(lines(&raster.image).iter().filter(|&&line| line).count() > 1000);
    for engine in ["raytrace", "pathtrace --samples 4", "radiosity --patches 100 --samples 4"] {
        let traced = draw(fixture("assembly.step"), &format!("{options} --engine {engine}"));
        assert!((traced.covered() / raster.covered() - 1.0).abs() < 0.002, "{engine}");
        assert!(lines(&traced.image) == lines(&raster.image), "{engine}");
    }
}

#[test]
fn progress_is_told_as_often_as_it_says() {
    for (engine, format) in ENGINES.into_iter().zip([Format::Apng, Format::Gif, Format::Apng]) {
        let line = line(&format!("--engine {engine} --size 50x70 --view top,iso --turntable 5"));
        let totals = std::sync::Mutex::new(Vec::new());
        with_picture(&Renderer::new(&line.options).unwrap(), shape("box:1,2,3"), &line.mesh, |picture| {
            picture.write_with_progress(format, &mut Vec::new(), &|total| totals.lock().unwrap().push(total)).unwrap()
        });
        let totals = totals.into_inner().unwrap();
        assert!(!totals.is_empty() && totals.iter().all(|&total| total == totals.len()), "{engine}");
    }
}
