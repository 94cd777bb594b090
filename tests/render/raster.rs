//! Coverage, textures, lines, transparency and encoding.

use std::sync::Arc;

use facetry::geom::Transform;
use facetry::render::{Format, Level, Renderer};
use facetry::scene::{Color, Geometry, Model, Pattern, Texture};
use image::{AnimationDecoder, Rgba, RgbaImage};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::models::{assert_near, shape};
use crate::{MASK, as_mesh, dense, draw, encode, fixture, group, line, sheet, with_picture};

pub fn few_cases() -> ProptestConfig {
    ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() }
}

pub fn textured(mut model: Model, image: RgbaImage) -> Model {
    model.materials[0].texture = Some(Arc::new(Texture::new(image)));
    model
}

/// Every set of vector instructions that this processor has.
fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let lesser =
        [best.as_sse2().map(Level::Sse2), best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let lesser: [Option<Level>; 0] = [];
    lesser.into_iter().flatten().chain([best]).collect()
}

#[test]
fn pictures_have_the_same_bytes_at_every_simd_level_and_thread_count() {
    let cases = [
        ("--background transparent --tolerance 0.002", Format::Png),
        ("--projection perspective --texture marble --environment clouds --depth-cue --gamma 1.8", Format::Png),
        ("--ground --ambient-occlusion --view front,iso --dimensions --axes", Format::Png),
        ("--opacity 0.4 --section x --hidden dashed --shading gouraud", Format::Png),
        ("--eye 20,-20,30 --shadows --light spot:at=0,-30,40 --light area:at=90,-90,90,size=20,20", Format::Jpg),
        ("--inspect deviation --stereo anaglyph", Format::Png),
        ("--turntable 3 --inspect zebra", Format::Gif),
        ("--style hidden-line --hidden dashed", Format::Svg),
        ("--material chrome --shadows --size 120x90", Format::Png),
        ("--engine raytrace --material glass --light area:at=90,-90,90,size=20,20 --ground --size 80x60", Format::Png),
        ("--engine pathtrace --samples 5 --view front,iso --texture marble --opacity 0.7 --size 200x80", Format::Png),
        (
            "--engine pathtrace --samples 4 --material steel --environment clouds --turntable 2 --size 60x40",
            Format::Gif,
        ),
        ("--engine radiosity --patches 3000 --samples 16 --size 120x90 --fov 40", Format::Png),
    ];
    let on_assembly = cases.map(|(text, format)| (fixture("assembly.step"), text, format));
    for (model, text, format) in on_assembly.into_iter().chain([(dense::model(dense::bent_tube()), "", Format::Png)]) {
        let line = line(text);
        let bytes = |threads: usize, level: Level| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                let (renderer, mut bytes) = (Renderer::new(&line.options).unwrap().with_level(level), Vec::new());
                with_picture(&renderer, model.clone(), &line.mesh, |picture| {
                    picture.write(format, &mut bytes).unwrap()
                });
                bytes
            })
        };
        let first = bytes(1, Level::new());
        for (threads, level) in (2..).zip(levels()) {
            assert!(bytes(threads, level) == first, "{text} on {threads} threads with {level:?}");
        }
    }
}

proptest! {
    #![proptest_config(few_cases())]

    /// Two layers of half opacity give three quarters. A missed or doubled sample would change that.
    #[test]
    fn each_sample_is_covered_once_by_each_side(azimuth in -180.0..180.0, elevation in -90.0..90.0, power in -5.0..-2.0f64, slivers: bool) {
        let solid = if slivers { "cone:r=1,h=1,top=0.8" } else { "sphere:r=1" };
        let tolerance = libm::exp10(power + if slivers { -2.0 } else { 1.0 });
        let options = format!("{MASK} --opacity 0.5 --view {azimuth}:{elevation} --zoom 5 --tolerance {tolerance}");
        prop_assert!(draw(shape(solid), &options).image.pixels().all(|pixel| pixel[3] == 191));
    }

    #[test]
    fn png_files_hold_the_pixels(width in 1..700u32, height in 1..100u32, transparent: bool, seed: u32) {
        let noise = RgbaImage::from_fn(64, 64, |x, y| Rgba((seed ^ (x * 64 + y)).wrapping_mul(0x9e37_79b1).to_le_bytes()));
        let options = format!("--size {width}x{height} --background {}", if transparent { "transparent" } else { "#102030" });
        let bytes = encode(textured(sheet(), noise.clone()), &options, Format::Png);
        let mut decoder = png::Decoder::new(std::io::Cursor::new(&bytes));
        decoder.ignore_checksums(false);
        let mut reader = decoder.read_info().unwrap();
        reader.next_frame(&mut vec![0; reader.output_buffer_size().unwrap()]).unwrap();
        reader.finish().unwrap();
        prop_assert!(image::load_from_memory(&bytes).unwrap().into_rgba8() == draw(textured(sheet(), noise), &options).image);
    }
}

#[test]
fn unlit_colours_come_out_as_they_went_in() {
    let ramp = RgbaImage::from_fn(1024, 1, |x, _| Rgba([(x / 4) as u8, 255 - (x / 4) as u8, 7, 255]));
    let drawn = draw(textured(sheet(), ramp), &format!("{MASK} --view top --size 2400x2400"));
    for byte in 0..=255u8 {
        assert_eq!(drawn.at([(f64::from(byte) + 0.5) / 128.0 - 1.0, 0.0, 0.0]), [byte, 255 - byte, 7, 255]);
    }
}

#[test]
fn a_transparent_background_leaves_no_fringe() {
    let image = draw(shape("sphere:r=1"), &format!("{MASK} --color #f0c020")).image;
    let mut alphas: Vec<u8> = image.pixels().map(|pixel| pixel[3]).collect();
    alphas.sort_unstable();
    alphas.dedup();
    assert_eq!(alphas, [0, 64, 128, 191, 255]);
    assert!(image.pixels().all(|pixel| pixel[3] == 0 || pixel.0[..3] == [0xf0, 0xc0, 0x20]));
}

#[test]
fn sheets_show_from_both_sides_and_mirrored_solids_from_outside() {
    assert_eq!(draw(sheet(), "--view top").at([0.0; 3]), draw(sheet(), "--view bottom").at([0.0; 3]));
    let mut mirrored = shape("cylinder:r=1,h=1");
    mirrored.instances[0].placement =
        Transform { linear: nalgebra::Matrix3::from_diagonal(&[-1.0, 1.0, 1.0].into()), ..Transform::IDENTITY };
    assert_eq!(draw(mirrored, "--shading normals").at([0.0, 0.0, 1.0]), [128, 128, 255, 255]);
}

#[test]
fn the_normals_of_a_sphere_are_its_points() {
    let drawn = draw(shape("sphere:r=1"), "--shading normals --edges none --projection perspective");
    for point in [[1.0, 0.0, 0.0], [0.0, -0.6, 0.8], [0.48, -0.64, 0.6]] {
        (0..3).for_each(|axis| assert_near(drawn.at(point)[axis].into(), (point[axis] + 1.0) * 127.5, 2.5));
    }
}

#[test]
fn textures_stand_upright_keep_perspective_and_fade_to_their_mean() {
    let quarters =
        RgbaImage::from_fn(64, 64, |x, y| Rgba([if x < 32 { 0 } else { 255 }, if y < 32 { 255 } else { 0 }, 0, 255]));
    let drawn = draw(textured(sheet(), quarters), &format!("{MASK} --eye 0.5,-1.6,1 --target 0,0,0 --fov 80"));
    for (x, y) in [(-0.08, -0.08), (0.08, -0.08), (-0.08, 0.08), (0.08, 0.08)] {
        assert_eq!(drawn.at([x, y, 0.0]), [if x > 0.0 { 255 } else { 0 }, if y > 0.0 { 255 } else { 0 }, 0, 255]);
    }
    let chess = "chess".parse::<Pattern>().unwrap().texture();
    let mean = chess.image().pixels().map(|pixel| f64::from(Color::from_bytes([pixel[0]; 3]).linear()[0])).sum::<f64>()
        / 512.0
        / 512.0;
    let drawn = draw(sheet(), &format!("{MASK} --texture chess --uv-repeat 313"));
    (0..20).for_each(|step| assert_near(drawn.light([f64::from(step) * 0.037, 0.1, 0.0])[0], mean, 0.01));
}

#[test]
fn colours_at_vertices_are_blended() {
    let mut model = sheet();
    let Geometry::Mesh(mesh) = &mut model.parts[0].geometry else { unreachable!() };
    mesh.colors = vec![[0, 0, 255], [255, 0, 0], [255, 0, 0], [0, 0, 255]];
    let [red, _, blue] = draw(model, &format!("{MASK} --view top")).light([0.5, 0.0, 0.0]);
    assert_near(red, 0.75, 0.01);
    assert_near(blue, 0.25, 0.01);
}

#[test]
fn the_three_sides_of_a_box_get_three_tones_in_any_colour_and_slanting_view() {
    let colors = ["white", "black", "red"].map(|color| format!("--color {color}"));
    for options in
        colors.into_iter().chain(["iso", "dimetric", "trimetric", "cabinet"].map(|view| format!("--view {view}")))
    {
        let drawn = draw(shape("box:1,1,1"), &options);
        let [top, front, right] = [[0.5, 0.5, 1.0], [0.5, 0.0, 0.5], [1.0, 0.5, 0.5]].map(|point| drawn.at(point)[0]);
        assert!(top > front + 8 && front > right + 8, "{options}: {top}, {front}, {right}");
    }
}

#[test]
fn lines_are_whole_and_only_on_edges_and_outlines() {
    // The ink in a picture, over the pen's width, is the length of its lines.
    let length = |model, options: &str| {
        let drawn = draw(model, &format!("--size 1000x1000 --background transparent --line-width 1 {options}"));
        drawn.covered() / drawn.cameras[0].scale
    };
    let (edge, ellipse) = ((2.0f64 / 3.0).sqrt(), 5.044_7);
    assert_near(length(shape("box:1,1,1"), "--style hidden-line"), 9.0 * edge, 0.08);
    assert_near(length(shape("box:1,1,1"), "--style wireframe"), 12.0 * edge, 0.1);
    assert_near(length(as_mesh(shape("box:1,1,1"), ""), "--style hidden-line"), 9.0 * edge, 0.08);
    // No seam, and no line between the facets of a coarse mesh.
    assert_near(length(shape("cylinder:r=1,h=2"), "--style hidden-line"), 1.5 * ellipse + 4.0 * edge, 0.15);
    assert_near(
        length(shape("sphere:r=1"), "--style hidden-line --normals face --crease 5 --tolerance 0.02"),
        std::f64::consts::TAU,
        0.15,
    );
    // A hollow corner has a line too: a quarter is missing, and its inner edge faces the eye.
    let drawn =
        draw(shape("cylinder:r=1,h=2,sweep=270"), "--style hidden-line --background transparent --line-width 2");
    assert!((1..40).all(|step| drawn.at([0.0, 0.0, f64::from(step) / 20.0])[3] > 240));
}

#[test]
fn lines_do_not_show_through_a_sheet_half_a_pixel_above_them() {
    let model = group([(sheet(), [0.0; 3], "red", 1.0), (shape("box:1,1,1"), [-0.5, -0.5, -1.003], "blue", 1.0)]);
    let drawn = draw(model, "--shading unlit --view 10:60");
    assert!((0..20).all(|step| drawn.at([f64::from(step) / 20.0 - 0.5, -0.5, 0.0]) == [255, 0, 0, 255]));
}

#[test]
fn coinciding_faces_do_not_speckle() {
    let model = group([
        (shape("box:4,4,1"), [0.0; 3], "red", 1.0),
        (shape("cylinder:r=1,h=0.5"), [2.0, 2.0, 0.5], "blue", 1.0),
    ]);
    let drawn = draw(model, &format!("{MASK} --view 33:27"));
    assert!((0..400).all(|step| drawn.at([1.5 + f64::from(step % 20) / 20.0, 1.5 + f64::from(step / 20) / 20.0, 1.0])
        == [0, 0, 255, 255]));
}

#[test]
fn of_two_round_faces_on_each_other_one_is_seen_all_over() {
    let (red, blue) = ([255, 0, 0, 255], [0, 0, 255, 255]);
    // The band is turned, so that its corners fall between those of the rod.
    for (radius, expected) in [(1.0, blue), (1.001, blue), (0.999, red)] {
        let mut model = group([
            (shape("cylinder:r=1,h=3"), [0.0; 3], "red", 1.0),
            (shape(&format!("cylinder:r={radius},h=1")), [0.0, 0.0, 1.0], "blue", 1.0),
        ]);
        model.instances[1].placement.linear = *nalgebra::Rotation3::from_euler_angles(0.0, 0.0, 0.4).matrix();
        for options in ["", "--tolerance 0.02", "--engine raytrace"] {
            let drawn = draw(model.clone(), &format!("{MASK} --view 0:15 {options}"));
            let on_rod = |x: f64, z: f64| drawn.at([x, -(1.0 - x * x).sqrt(), z]);
            for x in (-45..=45).map(|step| f64::from(step) / 50.0) {
                assert_eq!(
                    [0.5, 1.2, 1.5, 1.8].map(|z| on_rod(x, z)),
                    [red, expected, expected, expected],
                    "{radius} {options}"
                );
            }
        }
    }
}

#[test]
fn translucent_parts_within_and_through_each_other_blend_in_order() {
    // From the front, a ray meets the surfaces in order of y.
    let over = |surfaces: &[[f64; 3]]| {
        surfaces.iter().rev().fold([1.0; 3], |behind, color| [0, 1, 2].map(|i| 0.5 * (color[i] + behind[i])))
    };
    let (red, green, blue) = ([1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]);
    let model = group([
        (shape("box:6,2,2"), [0.0; 3], "red", 0.5),
        (shape("box:1,1,1"), [0.5, 0.5, 0.5], "lime", 0.5),
        (shape("box:1,2,1"), [2.5, -1.0, 0.5], "blue", 0.5),
        (shape("box:1,1,1"), [4.5, 0.5, 0.5], "blue", 1.0),
    ]);
    let drawn = draw(model, "--view front --shading unlit --edges none");
    for (x, expected) in
        [(1.0, over(&[red, green, green, red])), (3.0, over(&[blue, red, blue, red])), (5.0, [0.5, 0.0, 0.5])]
    {
        (0..3).for_each(|channel| assert_near(drawn.light([x, 0.0, 1.0])[channel], expected[channel], 0.006));
    }
    assert!(drawn.image.pixels().all(|pixel| pixel[3] == 255));
}

#[test]
fn a_turntable_turns_once_in_its_frames() {
    let (model, options) = (|| shape("box:1,2,3"), "--turntable 4 --view front --shading normals --edges none");
    let apng =
        image::codecs::png::PngDecoder::new(std::io::Cursor::new(encode(model(), options, Format::Apng))).unwrap();
    let middle = |frame: image::ImageResult<image::Frame>| frame.unwrap().buffer().get_pixel(200, 150).0;
    let sides = [[128, 0, 128, 255], [0, 128, 128, 255], [128, 255, 128, 255], [255, 128, 128, 255]];
    assert_eq!(apng.apng().unwrap().into_frames().map(middle).collect::<Vec<_>>(), sides);

    let mut decoding = gif::DecodeOptions::new();
    decoding.set_color_output(gif::ColorOutput::RGBA);
    let frames: Vec<_> = decoding
        .read_info(&encode(model(), options, Format::Gif)[..])
        .unwrap()
        .into_iter()
        .map(Result::unwrap)
        .collect();
    assert_eq!(frames.len(), 4);
    for (frame, side) in frames.iter().zip(sides) {
        assert_eq!(frame.buffer[..4], [255; 4]);
        (0..3).for_each(|channel| {
            assert_near(frame.buffer[4 * (150 * 400 + 200) + channel].into(), side[channel].into(), 2.0)
        });
    }
}
