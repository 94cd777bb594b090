//! Sections, by the volumes that they leave.

use std::f64::consts::PI;

use facetry::scene::{Model, Needs, Summary};
use proptest::prelude::*;

use crate::models::{assembly, assert_near, shape};
use crate::{MASK, as_mesh, draw, fixture, line, sheet};

fn measure(model: Model, options: &str) -> Summary {
    model
        .mesh(&line(options).mesh, &Needs { normals: true, uvs: true, edges: true, ..Needs::default() })
        .unwrap()
        .summary()
}

#[test]
fn the_side_towards_the_isometric_camera_goes() {
    for (plane, bounds) in [
        ("x=0.25", [[0.0; 3], [0.25, 2.0, 3.0]]),
        ("y=0.5", [[0.0, 0.5, 0.0], [1.0, 2.0, 3.0]]),
        ("Z", [[0.0; 3], [1.0, 2.0, 1.5]]),
        ("0,0,-2=-2", [[0.0; 3], [1.0, 2.0, 1.0]]),
        ("z=1 --section-flip", [[0.0, 0.0, 1.0], [1.0, 2.0, 3.0]]),
        ("z=3", [[0.0; 3], [1.0, 2.0, 3.0]]),
    ] {
        let summary = measure(shape("box:1,2,3"), &format!("--section {plane}"));
        (0..6).for_each(|index| assert_near(summary.bounds.as_flattened()[index], bounds.as_flattened()[index], 1e-12));
        assert_near(summary.volume.unwrap(), (0..3).map(|axis| bounds[1][axis] - bounds[0][axis]).product(), 1e-12);
    }
}

#[test]
fn cuts_through_vertices_edges_and_faces_stay_closed() {
    assert_near(measure(shape("box:1,1,1"), "--section 1,1,1=1").volume.unwrap(), 1.0 / 6.0, 1e-12);
    assert_near(measure(shape("box:1,1,1"), "--section 1,0,1=1").volume.unwrap(), 0.5, 1e-12);
    // The plane holds one of the flat sides, and goes on through the solid.
    let half = measure(shape("cylinder:r=1,h=1,sweep=270"), "--section y=0 --tolerance 1e-5");
    assert_near(half.volume.unwrap(), PI / 2.0, 1e-4);
    assert_near(half.area, 2.0 * PI + 2.0, 1e-3);
}

#[test]
fn holes_stay_open_in_the_cap() {
    let options = format!("{MASK} --section z=0 --view top --tolerance 0.001");
    for model in [shape("torus:r=2,tube=0.5"), as_mesh(shape("torus:r=2,tube=0.5"), "--tolerance 0.001")] {
        assert_near(measure(model.clone(), &options).volume.unwrap(), PI * PI * 0.5, 0.015);
        assert_near(draw(model, &options).area(), 4.0 * PI, 0.03);
    }
}

#[test]
fn a_sheet_gets_no_cap_and_mirrored_or_sheared_instances_do() {
    assert_near(measure(sheet(), "--section x=0").area, 2.0, 1e-12);
    assert_near(measure(assembly(), "--section z=4").volume.unwrap(), 1606.0, 1e-9);
}

proptest! {
    #![proptest_config(crate::raster::few_cases())]

    #[test]
    fn the_two_sides_of_any_plane_are_closed_and_add_up(x in -1.0..1.0, y in -1.0..1.0, z in -1.0..1.0) {
        let volume = |options: String| measure(fixture("assembly.step"), &options).volume.unwrap();
        let sides = volume(format!("--section {x},{y},{z}")) + volume(format!("--section {x},{y},{z} --section-flip"));
        assert_near(sides, volume(String::new()), 0.1);
    }
}
