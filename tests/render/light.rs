//! Lights and materials on a white square in z = 0, seen from above.

use std::f64::consts::PI;
use std::sync::Arc;

use facetry::geom::Vec3;
use facetry::scene::Texture;
use image::{Rgba, RgbaImage};

use crate::folder::Folder;
use crate::models::{assert_near, shape};
use crate::{draw, group, sheet};

const MATT: &str = "--view top --edges none --color white --specular black";
const POINTS: [[f64; 3]; 4] = [[0.0, 0.0, 0.0], [0.5, 0.0, 0.0], [-0.3, 0.6, 0.0], [0.8, -0.8, 0.0]];

/// Checks the light at some points of the square against a formula.
#[track_caller]
fn assert_lit(options: &str, expected: impl Fn(Vec3) -> f64) {
    let drawn = draw(sheet(), &format!("{MATT} {options}"));
    POINTS.into_iter().for_each(|point| assert_near(drawn.light(point)[0], expected(point.into()), 0.008));
}

#[test]
fn ambient_light_is_reflected_in_the_ambient_colour() {
    assert_lit("--light ambient:intensity=0.3", |_| 0.3);
    let light = draw(sheet(), &format!("{MATT} --light ambient:color=yellow --ambient cyan")).light([0.0; 3]);
    assert_eq!(light, [0.0, 1.0, 0.0]);
}

#[test]
fn directional_light_follows_the_cosine_and_lights_add_up() {
    assert_lit("--light directional:from=3,0,4,intensity=0.5 --light directional:from=0,12,5", |_| 0.4 + 5.0 / 13.0);
    assert_lit("--light directional:from=1,0,-1", |_| 0.0);
}

#[test]
fn point_light_falls_off_as_it_is_told() {
    assert_lit("--light point:at=0,0,1,attenuation=0.5,0.25,1", |point| {
        let distance = (Vec3::z() - point).norm();
        1.0 / distance / (0.5 + 0.25 * distance + distance * distance)
    });
}

#[test]
fn spot_light_ends_at_its_cone() {
    assert_lit("--light spot:at=0,0,1,angle=30,softness=0", |point| {
        if point.norm() < 0.577 { 1.0 / (Vec3::z() - point).norm() } else { 0.0 }
    });
}

#[test]
fn area_light_gives_the_irradiance_of_a_rectangle() {
    // The form factor from a point to a parallel rectangle one away, with a corner above the point, is odd in each side.
    let corner = |a: f64, b: f64| {
        let side = |a: f64, b: f64| a / (1.0 + a * a).sqrt() * libm::atan(b / (1.0 + a * a).sqrt());
        (side(a, b) + side(b, a)) / (2.0 * PI)
    };
    assert_lit("--light area:at=0,0,1,size=1,0.5,attenuation=0,0,1", |point| {
        let ([left, right], [low, high]) = ([-0.5 - point.x, 0.5 - point.x], [-0.25 - point.y, 0.25 - point.y]);
        (corner(right, high) - corner(left, high) - corner(right, low) + corner(left, low)) * PI / 0.5
    });
}

#[test]
fn highlights_follow_phong() {
    assert_lit("--color black --specular white --shininess 5 --light directional:from=3,0,4", |_| libm::pow(0.8, 5.0));
}

#[test]
fn gouraud_shading_blends_the_light_of_the_corners() {
    assert_lit("--shading gouraud --light point:at=0,0,1", |_| 1.0 / 3f64.sqrt());
}

#[test]
fn flat_shading_gives_a_facet_one_tone() {
    let tones = |shading| {
        let image = draw(
            shape("cylinder:r=1,h=1"),
            &format!("--view front --edges none --tolerance 1 --angle 60 --shading {shading}"),
        )
        .image;
        (150..250).filter(|&x| image.get_pixel(x, 150) != image.get_pixel(x + 1, 150)).count()
    };
    assert!(tones("flat") <= 2 && tones("phong") > 20);
}

#[test]
fn gamma_replaces_the_srgb_curve() {
    assert_eq!(draw(sheet(), &format!("{MATT} --light ambient:intensity=0.16 --gamma 2")).at([0.0; 3])[0], 102);
}

#[test]
fn shadows_fall_where_the_geometry_says() {
    let model =
        || group([(sheet(), [0.0; 3], "white", 1.0), (shape("box:0.2,0.2,0.02"), [-0.6, -0.1, 0.48], "white", 1.0)]);
    // The block's shadow starts at `from` and ends at `to` along x. The last light stands among the parts.
    for (light, from, to) in [
        ("directional:from=-1,0,1", -0.12, 0.1),
        ("point:at=-3.5,0,3.5", -0.14, 0.117),
        ("point:at=-0.8,0,0.8", -0.3, 0.267),
    ] {
        let (lit, drawn) = (
            draw(model(), &format!("{MATT} --light {light}")),
            draw(model(), &format!("{MATT} --light {light} --shadows")),
        );
        for x in [from + 0.07, to - 0.07] {
            assert_eq!(drawn.light([x, 0.0, 0.0])[0], 0.0, "{light} at {x}");
        }
        for point in [[from - 0.07, 0.0, 0.0], [to + 0.07, 0.0, 0.0], [0.0, 0.5, 0.0], [-0.5, 0.0, 0.5]] {
            assert_eq!(drawn.at(point), lit.at(point), "{light} at {point:?}");
        }
    }
}

#[test]
fn the_ground_shows_only_as_a_shadow() {
    let drawn =
        draw(shape("box:1,1,1"), "--view top --ground --light directional:from=-1,0,1 --background transparent");
    assert_eq!([[1.5, 0.5, 0.0], [1.5, 1.15, 0.0]].map(|point| drawn.at(point)), [[0, 0, 0, 128], [0; 4]]);
}

#[test]
fn occlusion_darkens_a_crease_and_nothing_convex() {
    let options = "--color white --light ambient --ambient-occlusion --edges none";
    let drawn = draw(shape("cylinder:r=1,h=2,sweep=270"), options);
    assert!(drawn.light([0.03, 0.0, 1.0])[0] < 0.7 && drawn.light([0.7, 0.0, 1.0])[0] > 0.98);
    assert!(draw(shape("sphere:r=1"), options).image.pixels().all(|pixel| pixel[0] >= 254));
}

#[test]
fn depth_cueing_fades_in_step_with_depth() {
    let drawn = draw(sheet(), "--view 0:45 --depth-cue --shading unlit --color black --edges none");
    [-0.9, 0.0, 0.5].into_iter().for_each(|y| assert_near(drawn.light([0.0, y, 0.0])[0], 0.8 * (y + 1.0) / 2.0, 0.01));
}

#[test]
fn a_normal_map_tilts_normals_along_u_and_v() {
    for (repeat, expected) in [("1,1", [204, 178, 217, 255]), ("-1,1", [51, 178, 217, 255])] {
        let mut model = sheet();
        model.materials[0].normal_map =
            Some(Arc::new(Texture::new(RgbaImage::from_pixel(2, 2, Rgba([204, 178, 217, 255])))));
        let found = draw(model, &format!("--view top --shading normals --uv-repeat {repeat}")).at([0.3, 0.2, 0.0]);
        (0..3).for_each(|channel| assert_near(found[channel].into(), expected[channel].into(), 1.0));
    }
}

#[test]
fn a_sphere_mirrors_its_environment() {
    // Red towards +X, green above, and blue towards +Y.
    let folder = Folder::new();
    let on = |is: bool| if is { 255 } else { 0 };
    RgbaImage::from_fn(64, 32, |x, y| Rgba([on(x >= 32), on(y < 16), on((16..48).contains(&x)), 255]))
        .save(folder.path("sky.png"))
        .unwrap();
    let options =
        format!("--view front --color white --reflectivity 1 --environment {}", folder.path("sky.png").display());
    let drawn = draw(shape("sphere:r=1"), &options);
    assert_eq!(drawn.at([0.3, 0.0, 0.3]), [255, 255, 0, 255]);
    assert_eq!(drawn.at([-0.6, 0.0, -0.6]), [0, 0, 255, 255]);
}

#[test]
fn the_heat_map_is_red_amid_a_facet_and_blue_on_a_plane() {
    let drawn =
        draw(shape("cylinder:r=1,h=2"), "--inspect deviation --tolerance 1 --angle 60 --view 0:20 --edges none");
    let (middle, lid) = (drawn.light([0.0, -0.866, 1.0]), drawn.light([0.0, 0.0, 2.0]));
    assert!(middle[0] > 0.75 && middle[1] < 0.05, "{middle:?}");
    assert!(lid[2] > 0.65 && lid[1] < 0.15, "{lid:?}");
}
