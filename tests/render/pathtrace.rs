//! The path tracer on scenes whose light is known in closed form.

use std::f64::consts::{FRAC_PI_2, PI};

use facetry::scene::{Color, Material, Preset};
use image::Rgb32FImage;

use crate::folder::Folder;
use crate::models::shape;
use crate::{corner_factor, draw, fixture, furnished, lamp, matte, sheet};

const RAW: &str = "--engine pathtrace --no-denoise --edges none --size 64x48 --samples 64";

#[test]
fn white_things_vanish_in_a_white_furnace() {
    let white = |preset: Preset| Material { color: Some(Color::WHITE), ..preset.material() };
    let glass = Material { opacity: 0.0, ..white(Preset::Glass) };
    for material in [
        matte(1.0),
        white(Preset::Plastic),
        white(Preset::Rubber),
        white(Preset::Steel),
        white(Preset::Chrome),
        Material { roughness: Some(1.0), ..white(Preset::Steel) },
        Material { metal: 0.5, opacity: 0.5, ..white(Preset::Aluminium) },
        Material { roughness: Some(0.5), ..glass.clone() },
        glass,
    ] {
        // The light and the background are half of white, so that an excess would show too.
        let model = furnished([(shape("torus:r=2,tube=1.5"), [0.0; 3], material.clone())]);
        let drawn = draw(model, &format!("{RAW} --light ambient:color=#bcbcbc --background #bcbcbc --zoom 1.8"));
        assert!((drawn.mean() / 0.5029 - 1.0).abs() < 0.01, "{material:?}: {}", drawn.mean());
    }
}

#[test]
fn a_glowing_room_sums_its_bounces() {
    let room = furnished([(shape("box:2,3,4"), [0.0; 3], Material { emission: [0.1; 3], ..matte(0.75) })]);
    for engine in [RAW, "--engine radiosity --patches 500 --samples 256 --edges none --size 64x48"] {
        for (depth, expected) in [(0, 0.175), (1, 0.231_25), (200, 0.4)] {
            let found =
                draw(room.clone(), &format!("{engine} --eye 1,1,1 --target 2,3,2 --fov 90 --depth {depth}")).mean();
            assert!((found / expected - 1.0).abs() < 0.01, "{engine} {depth}: {found}");
        }
    }
}

#[test]
fn a_glowing_plate_gives_the_irradiance_of_its_form_factor() {
    let model = furnished([(sheet(), [0.0; 3], matte(0.5)), (sheet(), [0.0, 0.0, 1.0], lamp([2.0; 3]))]);
    let found = draw(model, &format!("{RAW} --eye 0,0,0.5 --target 0,0,0 --fov 2")).mean();
    assert!((found / (4.0 * corner_factor(1.0, 1.0)) - 1.0).abs() < 0.005, "{found}");
}

#[test]
fn a_long_lamp_lights_the_floor_beside_it_without_fireflies() {
    // At a distance d from an endless strip of height h, the form factor is (1 − d / √(d² + h²)) / 2.
    let model =
        furnished([(sheet(), [0.0; 3], matte(0.5)), (shape("box:0.2,6,0.1"), [0.05, -3.0, 0.0], lamp([4.0; 3]))]);
    let drawn = draw(model, &format!("{RAW} --samples 16 --eye 0,0,0.5 --target 0,0,0 --fov 0.2"));
    assert!((drawn.mean() / (1.0 - 0.2f64.sqrt()) - 1.0).abs() < 0.01, "{}", drawn.mean());
    let bytes = || drawn.image.pixels().map(|pixel| pixel[0]);
    let spread = bytes().max().unwrap() - bytes().min().unwrap();
    assert!(spread < 60, "{spread}");
}

#[test]
fn a_small_sun_in_an_hdr_image_lights_by_its_power_and_direction() {
    // Four texels of a 256 × 128 image, 45° up towards +X.
    let is_sun = |x: u32, y: u32| (191..193).contains(&x) && (31..33).contains(&y);
    let (sky, folder) =
        (Rgb32FImage::from_fn(256, 128, |x, y| [if is_sun(x, y) { 1024.0 } else { 0.0 }; 3].into()), Folder::new());
    let irradiance = 1024.0 * 4.0 * (PI / 128.0) * (PI / 128.0) * libm::sin(FRAC_PI_2 / 2.0);
    for name in ["sky.hdr", "sky.exr"] {
        sky.save(folder.path(name)).unwrap();
        let lit = |view: &str| {
            let options =
                format!("{RAW} --samples 1024 --size 8x8 --zoom 3 --tone-map clip --view {view} --environment");
            draw(
                furnished([(shape("box:1,1,1"), [0.0; 3], matte(1.0))]),
                &format!("{options} {}", folder.path(name).display()),
            )
            .mean()
        };
        for view in ["top", "right"] {
            assert!((lit(view) / (irradiance * 0.5f64.sqrt() / PI) - 1.0).abs() < 0.02, "{name} {view}: {}", lit(view));
        }
        assert_eq!(lit("left"), 0.0);
    }
}

#[test]
fn given_lights_are_as_bright_as_in_the_rasteriser() {
    let lights = "--light point:at=2,-3,2,attenuation=0.2,0.1,0.3 --light spot:at=4,-3,5,angle=7,intensity=0.4 --light ambient:intensity=0.1 \
                  --light directional:from=0,-1,0,intensity=0.2 --light area:at=5,1,6,size=2,1,intensity=0.3,color=orange";
    let [raster, traced] = ["--edges none --size 64x48", RAW].map(|engine| {
        draw(shape("sphere:r=1"), &format!("{lights} --specular black --background transparent {engine}")).mean()
    });
    assert!((traced / raster - 1.0).abs() < 0.015, "{traced} and {raster}");
}

#[test]
fn the_denoiser_comes_nearer_to_the_converged_picture_and_so_do_more_samples() {
    let picture = |options: &str| {
        draw(
            fixture("assembly.step"),
            &format!("--engine pathtrace --edges none --size 120x90 --zoom 5 --texture chess --no-ground {options}"),
        )
    };
    let converged = picture("--samples 256 --no-denoise --seed 1");
    let [few, denoised, more] = ["--samples 8 --no-denoise", "--samples 8", "--samples 32 --no-denoise"]
        .map(|options| picture(options).difference(&converged));
    assert!(denoised < 0.6 * few, "{denoised} and {few}");
    assert!(more < 0.6 * few, "{more} and {few}");
}

#[test]
fn error_falls_faster_than_with_independent_samples() {
    let model = furnished([(sheet(), [0.0; 3], matte(0.5)), (sheet(), [0.0, 0.0, 1.0], lamp([2.0; 3]))]);
    let [few, many] = [4, 64].map(|samples| {
        let picture = |seed| {
            draw(model.clone(), &format!("{RAW} --eye 0,0,0.5 --target 0,0,0 --samples {samples} --seed {seed}"))
        };
        picture(1).difference(&picture(2))
    });
    // Sixteen times as many of those would leave a quarter.
    assert!(many > 0.0 && many < 0.18 * few, "{many} and {few}");
}

#[test]
fn the_studio_has_a_soft_shadow_that_ends_within_the_picture() {
    for engine in ["pathtrace --samples 4", "radiosity --patches 100 --samples 16"] {
        let picture = |options: &str| {
            draw(shape("sphere:r=1"), &format!("--engine {engine} --size 200x150 --zoom 0.6 {options}"))
        };
        let (drawn, cut_out) = (picture(""), picture("--background transparent"));
        let [near, far] = [0.75, 1.3].map(|x| drawn.at([x, 0.0, -1.0])[0]);
        assert!(near < far && far < 250, "{engine}: {near} and {far}");
        let mut border = drawn.image.enumerate_pixels().filter(|(x, y, _)| x % 199 == 0 || y % 149 == 0);
        assert!(border.all(|(_, _, pixel)| pixel.0 == [255; 4]), "{engine}");
        assert!(matches!(cut_out.at([1.3, 0.0, -1.0]), [0, 0, 0, 10..200]), "{engine}");
        assert_eq!(picture("--no-ground").at([1.3, 0.0, -1.0]), [255; 4], "{engine}");
    }
}

#[test]
fn exposure_doubles_light_and_the_soft_curve_bends_only_highlights() {
    let shown = |light: f32, options: &str| {
        draw(
            furnished([(sheet(), [0.0; 3], lamp([light; 3]))]),
            &format!("{RAW} --size 4x4 --view top --zoom 30 {options}"),
        )
        .mean()
    };
    assert!((shown(0.1, "--exposure 2") - 0.4).abs() < 0.004);
    assert!((shown(0.7, "--tone-map soft") - 0.7).abs() < 0.005);
    let highlights = [1.0, 2.0, 6.0].map(|light| shown(light, "--tone-map soft"));
    assert!(0.85 < highlights[0] && highlights.is_sorted_by(|a, b| a < b) && highlights[2] < 1.0, "{highlights:?}");
}
