//! Small models whose measures are known.

use facetry::brep::Primitive;
use facetry::geom::{Transform, Vec3};
use facetry::scene::{Color, Instance, Material, Model, Node, Part};
use nalgebra::Matrix3;

pub const RED: Color = Color::from_bytes([200, 30, 40]);
pub const BLUE: Color = Color::from_bytes([20, 60, 220]);
/// A name that would be markup, a new statement or a path in some format.
pub const AWKWARD_NAME: &str = "<b>&\"pin\"</b>\nv 9 9 9 ../ü\\";

pub fn shape(text: &str) -> Model {
    text.parse::<Primitive>().unwrap().into()
}

/// A plate of 40 × 20 × 2 with one blue face among red ones, and three pins of 1 × 2 × 3 without colour above it:
/// one moved, one mirrored, and one sheared and doubled in height. Its volume is 1624, and its bounds are from the
/// origin to (40, 20, 9).
pub fn assembly() -> Model {
    let part = |name: &str, text| Part { name: name.to_owned(), geometry: shape(text).parts.remove(0).geometry };
    let node = |name: &str, parent| Node { name: name.into(), parent };
    let painted = |color| Material { color: Some(color), ..Material::default() };
    let pin = |node, linear, x| Instance {
        part: 1,
        placement: Transform { linear, translation: Vec3::new(x, 5.0, 3.0) },
        node,
        materials: [0; 6].into(),
    };
    Model {
        parts: vec![part("plate", "box:40,20,2"), part(AWKWARD_NAME, "box:1,2,3")],
        nodes: vec![
            node("rig", None),
            node("plate", Some(0)),
            node("pins", Some(0)),
            node(AWKWARD_NAME, Some(2)),
            node(AWKWARD_NAME, Some(2)),
            node(AWKWARD_NAME, Some(2)),
        ],
        instances: vec![
            Instance { part: 0, placement: Transform::IDENTITY, node: 1, materials: [1, 1, 2, 1, 1, 1].into() },
            pin(3, Matrix3::identity(), 5.0),
            pin(4, Matrix3::new(-1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0), 15.0),
            pin(5, Matrix3::new(1.0, 0.0, 0.5, 0.0, 1.0, 0.0, 0.0, 0.0, 2.0), 25.0),
        ],
        materials: vec![Material::default(), painted(RED), painted(BLUE)],
        ..Model::default()
    }
}

/// A model as a file without companions.
pub fn encoded(model: Model, format: facetry::formats::Format) -> Vec<u8> {
    let (scene, mut bytes) = (model.mesh(&Default::default(), &format.needs()).unwrap(), Vec::new());
    facetry::formats::write(format, &scene, &Default::default(), &mut bytes).unwrap();
    bytes
}

#[track_caller]
pub fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}
