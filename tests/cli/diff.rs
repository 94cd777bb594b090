use facetry::compare::{ModelDiff, Surface};
use facetry::formats::Format;
use facetry::geom::{Transform, Vec3};
use facetry::mesh::{Mesh, triangle_distance};
use facetry::scene::{Geometry, Instance, Model};
use image::{ImageBuffer, Rgb, RgbImage, Rgba, RgbaImage};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::folder::Folder;
use crate::models::{assert_near, encoded, shape};

#[track_caller]
fn diff(folder: &Folder, arguments: &str, status: i32) -> Value {
    let json = folder.run(&format!("diff --json {arguments}")).exits(status).json();
    assert_eq!(json["equal"], status == 0);
    json
}

/// White, with a black square whose left edge is the given grey.
fn square(edge: u8) -> RgbaImage {
    let grey = |x, y| match (x, y) {
        (5, 5..15) => edge,
        (6..15, 5..15) => 0,
        _ => 255,
    };
    RgbaImage::from_fn(20, 20, |x, y| Rgba([grey(x, y), grey(x, y), grey(x, y), 255]))
}

#[test]
fn images_are_exact_unless_a_tolerance_allows() {
    let folder = Folder::new();
    let mut spotted = square(100);
    spotted.put_pixel(1, 1, Rgba([128, 128, 128, 255]));
    for (name, image) in [("a", square(100)), ("faint", square(101)), ("edge", square(200)), ("spot", spotted)] {
        image.save(folder.path(format!("{name}.png"))).unwrap();
    }
    image::DynamicImage::from(square(100)).into_luma8().save(folder.path("grey.png")).unwrap();
    for (arguments, status, pixels) in [
        ("grey.png", 0, 0),
        ("faint.png", 1, 10),
        ("faint.png --threshold 0.01", 0, 0),
        ("edge.png --threshold 0.1", 1, 10),
        ("edge.png --max-pixels 10", 0, 10),
        ("edge.png --max-pixels 9", 1, 10),
        ("edge.png --ignore-antialiasing", 0, 0),
        ("spot.png --ignore-antialiasing -o change.png", 1, 1),
    ] {
        assert_eq!(diff(&folder, &format!("a.png {arguments}"), status)["pixels"], pixels, "{arguments}");
    }
    let change = image::open(folder.path("change.png")).unwrap().into_rgb8();
    let coloured: Vec<_> =
        change.enumerate_pixels().filter(|(_, _, pixel)| pixel[0] != pixel[1]).map(|(x, y, _)| (x, y)).collect();
    assert_eq!(coloured, [(1, 1)]);
}

#[test]
fn alpha_depth_and_size_count_but_colour_under_clear_pixels_does_not() {
    let folder = Folder::new();
    for (name, color) in
        [("clear", [0; 4]), ("clear-red", [255, 0, 0, 0]), ("white", [255; 4]), ("black", [0, 0, 0, 255])]
    {
        RgbaImage::from_pixel(2, 2, Rgba(color)).save(folder.path(format!("{name}.png"))).unwrap();
    }
    RgbImage::from_pixel(3, 2, Rgb([255; 3])).save(folder.path("wide.png")).unwrap();
    ImageBuffer::from_pixel(2, 2, Rgb([65_534u16; 3])).save(folder.path("deep.png")).unwrap();
    diff(&folder, "clear.png clear-red.png", 0);
    diff(&folder, "clear.png white.png --threshold 0.5", 1);
    diff(&folder, "clear.png black.png --threshold 0.5", 1);
    diff(&folder, "white.png deep.png", 1);
    assert_eq!(diff(&folder, "white.png wide.png --max-pixels 100 -o change.png", 1)["pixels"], 2);
    folder.run("diff white.png box:1,1,1").exits(2).says("one is an image");
    folder.run("diff white.png black.png -o black.png").exits(2).says("may not replace");
    folder.write("cut.png", &folder.read("white.png")[..40]);
    folder.run("diff white.png cut.png").exits(2).says("cut.png");
}

#[test]
fn the_same_solid_meshed_differently_is_equal() {
    let folder = Folder::new();
    for shape in ["torus:r=2,tube=0.5", "cone:r=1,h=2,sweep=270"] {
        folder.run(&format!("convert {shape} -o fine.glb --tolerance 0.0003 --angle 7")).exits(0);
        assert!(diff(&folder, &format!("{shape} fine.glb"), 0)["distance"].as_f64().unwrap() > 1e-4);
        diff(&folder, &format!("{shape} fine.glb --max-distance 1e-4"), 1);
        assert_eq!(diff(&folder, "fine.glb fine.glb --max-distance 0", 0)["distance"], 0.0);
    }
}

#[test]
fn distance_place_and_volume_have_their_closed_forms() {
    let folder = Folder::new();
    let json = diff(&folder, "box:1,2,3 box:1,2,3.5", 1);
    assert_eq!(
        [&json["distance"], &json["volume_change"], &json["area_change"], &json["location"][2]],
        [0.5, 1.0, 3.0, 3.5]
    );
    assert_eq!(json["location_on"], "B");
    assert_eq!(diff(&folder, "box:1,2,3.5 box:1,2,3", 1)["location_on"], "A");

    // Every vertex of a box lies on the same box without its lid, but the lid's middle is 1 from the walls.
    let lidless: Vec<String> =
        String::from_utf8(encoded(shape("box:2,5,3"), Format::Obj)).unwrap().lines().map(Into::into).collect();
    let faces: Vec<usize> = (0..lidless.len()).filter(|&line| lidless[line].starts_with("f ")).collect();
    let mut distances: Vec<f64> = faces
        .chunks(2)
        .map(|lid| {
            let kept = (0..lidless.len()).filter(|line| !lid.contains(line));
            folder.write("lidless.obj", kept.map(|line| format!("{}\n", lidless[line])).collect::<String>());
            let json = diff(&folder, "box:2,5,3 lidless.obj", 1);
            assert!(json["volume_change"].is_null());
            json["distance"].as_f64().unwrap()
        })
        .collect();
    distances.sort_by(f64::total_cmp);
    distances
        .iter()
        .zip([1.0, 1.0, 1.0, 1.0, 1.5, 1.5])
        .for_each(|(&found, exact)| assert_near(found, exact * 0.995, exact * 0.0051));
}

/// The numbers of green and of red pixels, below the legend.
fn tints(folder: &Folder, name: &str) -> [usize; 2] {
    let image = image::open(folder.path(name)).unwrap().into_rgb8();
    let pixels =
        || image.enumerate_pixels().filter(|(x, y, _)| *x > 70 || *y > 40).map(|(_, _, pixel)| pixel.0.map(i32::from));
    [
        pixels().filter(|[red, green, _]| green - red > 40).count(),
        pixels().filter(|[red, green, _]| red - green > 40).count(),
    ]
}

#[test]
fn the_picture_shows_a_change_wherever_it_is() {
    let folder = Folder::new();
    let with_lump = |name: &str, scale: f64, place: [f64; 3]| {
        let mut model = shape("box:10,10,10");
        let placement = Transform::translating(place.into()).after(&Transform::scaling(scale));
        model.instances.push(Instance { placement, ..model.instances[0].clone() });
        folder.write(name, encoded(model, Format::Stl));
    };
    with_lump("under.stl", 0.1, [4.0, 5.0, -1.0]);
    with_lump("inside.stl", 0.2, [4.0; 3]);
    for (pair, added, removed) in [("box:10,10,10 under.stl", true, false), ("under.stl box:10,10,10", false, true)] {
        diff(&folder, &format!("{pair} -o change.png --size 400x300"), 1);
        assert_eq!(tints(&folder, "change.png").map(|count| count > 200), [added, removed], "{pair}");
    }
    diff(&folder, "box:10,10,10 inside.stl -o change.png --size 400x300", 1);
    assert!(tints(&folder, "change.png").iter().sum::<usize>() > 200);
    folder.run("convert sphere:r=1 -o ball.stl --tolerance 0.0005").exits(0);
    diff(&folder, "sphere:r=1 ball.stl -o change.png --size 400x300", 0);
    assert_eq!(tints(&folder, "change.png"), [0, 0]);
}

fn soup(corners: &[[f64; 3]]) -> Mesh {
    let count = corners.len() as u32 / 3;
    let triangles = (0..count).map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner)).collect();
    Mesh {
        positions: corners[..3 * count as usize].iter().map(|&corner| corner.into()).collect(),
        triangles,
        faces: vec![0; count as usize],
        ..Mesh::default()
    }
}

/// The largest distance from a grid of points on one mesh to all triangles of another.
fn sampled_distance(from: &Mesh, to: &Mesh) -> f64 {
    let weights = (0..=40).flat_map(|i| (0..=40 - i).map(move |j| (f64::from(i) / 40.0, f64::from(j) / 40.0)));
    let distance = |point: Vec3| {
        (0..to.triangles.len()).map(|index| triangle_distance(point, &to.corners(index)).0).fold(f64::MAX, f64::min)
    };
    let on = |[a, b, c]: [Vec3; 3]| weights.clone().map(move |(s, t)| a + (b - a) * s + (c - a) * t);
    (0..from.triangles.len()).flat_map(|index| on(from.corners(index))).map(distance).fold(0.0, f64::max).sqrt()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_distance_is_within_its_stated_bound(corners in prop::collection::vec(prop::array::uniform3(0.0..1.0), 4..60)) {
        // Both have the same vertices, so the answer lies inside an edge or a triangle.
        let count = corners.len() / 3 * 3;
        let turned: Vec<[f64; 3]> = corners[..count].iter().cycle().skip(1).take(count).copied().collect();
        let meshes = [soup(&corners), soup(&turned)];
        let [a, b] = meshes.clone().map(|mesh| {
            let scene = Model::of_part("soup", Geometry::Mesh(mesh), 1).mesh(&Default::default(), &Default::default());
            Surface::new(&scene.unwrap()).unwrap()
        });
        let diff = ModelDiff::new(&a, &b, None);
        let sampled = sampled_distance(&meshes[0], &meshes[1]).max(sampled_distance(&meshes[1], &meshes[0]));
        prop_assert!(sampled <= diff.distance_at_most && diff.distance <= sampled + 0.03, "{sampled} and {diff:?}");
        prop_assert!(diff.distance_at_most <= diff.distance * 1.01 + 2e-4);
    }
}
