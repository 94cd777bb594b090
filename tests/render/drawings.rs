//! SVG drawings, by the lengths of their lines on paper.

use std::f64::consts::{PI, TAU};

use facetry::geom::Vec2;
use facetry::render::Format;
use facetry::scene::Model;

use crate::models::{assert_near, shape};
use crate::{encode, group};

fn svg(model: Model, options: &str) -> String {
    String::from_utf8(encode(model, &format!("--style hidden-line --hidden dashed {options}"), Format::Svg)).unwrap()
}

fn polylines(svg: &str, class: &str) -> Vec<Vec<Vec2>> {
    let group =
        svg.split_once(&format!("class=\"{class}\"")).map_or("", |(_, rest)| rest.split_once("</g>").unwrap().0);
    let point = |text: &str| Vec2::from_iterator(text.split(',').map(|number| number.parse().unwrap()));
    group
        .split("points=\"")
        .skip(1)
        .map(|rest| rest.split_once('"').unwrap().0.split(' ').map(point).collect())
        .collect()
}

fn length(svg: &str, class: &str) -> f64 {
    polylines(svg, class).iter().flat_map(|points| points.windows(2)).map(|ends| (ends[1] - ends[0]).norm()).sum()
}

#[test]
fn a_cube_shows_nine_edges_and_hides_three_at_the_stated_scale() {
    let drawing = svg(shape("box:10,10,10"), "--scale 3:2");
    let edge = 15.0 * (2.0f64 / 3.0).sqrt();
    assert_near(length(&drawing, "visible"), 9.0 * edge, 0.01);
    assert_near(length(&drawing, "hidden"), 3.0 * edge, 0.01);
    assert!(drawing.contains(">scale 1.5:1<"));
    // One unit of the drawing is a millimetre.
    let width = drawing.split_once("width=\"").unwrap().1.split_once("mm\"").unwrap().0;
    assert!(drawing.contains(&format!("viewBox=\"0 0 {width} ")));
}

#[test]
fn the_default_scale_is_a_usual_one_that_fits_the_page() {
    assert!(svg(shape("box:900,10,10"), "--view front").contains(">scale 1:5<"));
    assert!(svg(shape("sphere:r=1"), "").contains(">scale 50:1<"));
}

#[test]
fn a_line_is_cut_where_a_curved_outline_crosses_it() {
    // A drum, 6 wide and 4 high, before the middle of a square's upper edge.
    let square = (shape("box:20,1,20"), [-10.0, 5.0, -20.0], "red", 1.0);
    let model = group([square, (shape("cylinder:r=3,h=4"), [0.0, 0.0, -2.0], "red", 1.0)]);
    let drawing = svg(model, "--view front --scale 1 --tolerance 0.0005 --hidden removed");
    assert_near(length(&drawing, "visible"), 80.0 - 6.0 + 20.0, 0.01);
    assert!(polylines(&drawing, "hidden").is_empty());
}

#[test]
fn a_fine_mesh_does_not_hide_its_own_outline() {
    // Where a mesh is not quite convex it has short outlines within its own, so there may be a little more.
    let drawn = length(&svg(shape("sphere:r=3"), "--view front --scale 1 --tolerance 0.0005 --size 100x75"), "visible");
    assert!((6.0 * PI - 0.01..6.0 * PI * 1.01).contains(&drawn), "{drawn}");
}

#[test]
fn a_line_is_cut_where_it_enters_another_part() {
    let model =
        group([(shape("box:10,10,2"), [0.0; 3], "red", 1.0), (shape("box:2,2,3"), [4.0, 4.0, 1.0], "red", 1.0)]);
    let drawing = svg(model, "--view cavalier --scale 1 --hidden removed");
    // The slab's nine edges, and the post's top and three uprights, which stand 2 above the slab.
    assert_near(length(&drawing, "visible"), 66.0 + 8.0 + 6.0, 0.02);
}

#[test]
fn segments_are_joined_and_drawn_once() {
    let drawing = svg(shape("cylinder:r=10,h=5"), "--view top --scale 1 --tolerance 0.001 --hidden removed");
    let circles = polylines(&drawing, "visible");
    assert_eq!((circles.len(), circles[0].first()), (1, circles[0].last()));
    assert_near(length(&drawing, "visible"), 10.0 * TAU, 0.01);
}

#[test]
fn hatching_fills_the_cut_and_not_its_hole() {
    let drawing = svg(shape("torus:r=20,tube=5"), "--view top --section z --scale 1 --size 1000x1000");
    let spacing = Vec2::new(50.0 * 2f64.sqrt(), 5.0).norm() / 110.0;
    assert_near(length(&drawing, "thin") * spacing, 400.0 * PI, 10.0);
}

#[test]
fn dimensions_are_those_of_the_exact_shape() {
    for (text, labels) in
        [("box:25.39,100.4,3", [">25.39<", ">100.4<", ">3<"]), ("torus:r=20,tube=5.5", [">51<", ">51<", ">11<"])]
    {
        let drawing = svg(shape(text), "--dimensions --size 1280x960");
        assert!(labels.iter().all(|label| drawing.contains(label)), "{}", &drawing[drawing.find("<text").unwrap()..]);
    }
}
