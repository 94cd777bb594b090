//! The mesh formats, through the library.

mod gltf;
#[path = "../support/models.rs"]
mod models;
mod obj;
mod ply;
mod round_trip;
mod scenes;
mod stl;
mod threemf;

use facetry::formats::{self, Format};
use facetry::scene::{Model, Needs, Scene};

/// A model's scene, with normals and texture coordinates.
fn meshed(model: Model) -> Scene {
    model.mesh(&Default::default(), &Needs { normals: true, uvs: true, ..Needs::default() }).unwrap()
}

#[track_caller]
fn read(format: Format, content: impl AsRef<[u8]>) -> Scene {
    meshed(formats::read(format, content.as_ref(), None).unwrap())
}

#[track_caller]
fn assert_refused(format: Format, content: impl AsRef<[u8]>, cause: &str) {
    let error = formats::read(format, content.as_ref(), None).map(drop).unwrap_err().to_string();
    assert!(error.contains(cause), "no {cause:?} in {error:?}");
}

/// The area of each colour, rounded, in order of the colours. A triangle counts by its first vertex.
fn areas_by_color(scene: &Scene) -> Vec<(Option<[u8; 3]>, f64)> {
    let mut areas = std::collections::BTreeMap::<_, f64>::new();
    for instance in &scene.instances {
        let mesh = &scene.parts[instance.part].mesh;
        for (index, triangle) in mesh.triangles.iter().enumerate() {
            let material = &scene.materials[instance.materials[mesh.faces[index] as usize] as usize];
            let color = mesh.colors.get(triangle[0] as usize).copied().or(material.color.map(|color| color.bytes()));
            let [a, b, c] = mesh.corners(index).map(|corner| instance.placement.point(corner));
            *areas.entry(color).or_default() += (b - a).cross(&(c - a)).norm() / 2.0;
        }
    }
    areas.into_iter().map(|(color, area)| (color, (area * 100.0).round() / 100.0)).collect()
}

/// A PNG file of two pixels.
fn png() -> Vec<u8> {
    let image = image::RgbaImage::from_raw(2, 1, vec![255, 0, 0, 255, 0, 0, 255, 255]).unwrap();
    facetry::scene::Texture::new(image).encoded().0.into_owned()
}
