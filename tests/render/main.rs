//! Pictures, sections and texture coordinates against closed forms, and the gallery against its golden pictures.

mod cameras;
mod command;
mod dense;
mod drawings;
// Each test binary uses its own share of these.
#[allow(dead_code)]
#[path = "../support/folder.rs"]
mod folder;
mod gallery;
mod light;
#[allow(dead_code)]
#[path = "../support/models.rs"]
mod models;
mod pathtrace;
mod radiosity;
mod raster;
mod rays;
mod raytrace;
mod sections;
mod uvs;

use std::path::Path;

use clap::Parser;
use facetry::formats;
use facetry::geom::{Transform, Vec3};
use facetry::mesh::Mesh;
use facetry::render::{Format, Options, Picture, Renderer};
use facetry::scene::{Camera, Color, Geometry, Material, MeshOptions, Model};
use image::RgbaImage;

/// Options for a bare shape, whose alpha is its coverage.
const MASK: &str = "--edges none --background transparent --shading unlit";

#[derive(Parser)]
#[command(args_override_self = true)]
struct Line {
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    mesh: MeshOptions,
}

/// Options as the command line gives them, for a small picture.
fn line(text: &str) -> Line {
    Line::try_parse_from("render --size 400x300".split(' ').chain(text.split_whitespace())).unwrap()
}

fn with_picture<T>(renderer: &Renderer, model: Model, meshing: &MeshOptions, take: impl FnOnce(Picture) -> T) -> T {
    let panels = renderer.panels(model, meshing).unwrap();
    take(renderer.compose(&panels).unwrap())
}

/// A picture, with the camera of each of its views.
struct Drawn {
    image: RgbaImage,
    cameras: Vec<Camera>,
}

fn draw(model: Model, text: &str) -> Drawn {
    let Line { options, mesh } = line(text);
    with_picture(&Renderer::new(&options).unwrap(), model, &mesh, |mut picture| Drawn {
        image: picture.image(),
        cameras: picture.cameras().map(|camera| *camera).collect(),
    })
}

fn encode(model: Model, text: &str, format: Format) -> Vec<u8> {
    let (Line { options, mesh }, mut bytes) = (line(text), Vec::new());
    with_picture(&Renderer::new(&options).unwrap(), model, &mesh, |picture| picture.write(format, &mut bytes).unwrap());
    bytes
}

impl Drawn {
    /// The pixel that a point of the world falls in.
    fn at(&self, point: [f64; 3]) -> [u8; 4] {
        let pixel = self.cameras[0].pixel(point.into());
        self.image.get_pixel(pixel.x as u32, pixel.y as u32).0
    }

    /// The linear light there.
    fn light(&self, point: [f64; 3]) -> [f64; 3] {
        let [red, green, blue, _] = self.at(point);
        Color::from_bytes([red, green, blue]).linear().map(f64::from)
    }

    /// The mean of the linear light in the pixels that are opaque.
    fn mean(&self) -> f64 {
        let opaque = || self.image.pixels().filter(|pixel| pixel[3] == 255);
        let light = opaque().flat_map(|pixel| Color::from_bytes([pixel[0], pixel[1], pixel[2]]).linear());
        light.map(f64::from).sum::<f64>() / (3 * opaque().count()) as f64
    }

    /// The mean difference from another picture, in steps of a byte.
    fn difference(&self, other: &Self) -> f64 {
        let steps = self.image.iter().zip(other.image.iter()).map(|(a, b)| f64::from(a.abs_diff(*b)));
        steps.sum::<f64>() / self.image.len() as f64
    }

    /// The area that is covered, in pixels.
    fn covered(&self) -> f64 {
        self.image.pixels().map(|pixel| f64::from(pixel[3]) / 255.0).sum()
    }

    /// The same, in square millimetres of the picture plane.
    fn area(&self) -> f64 {
        self.covered() / (self.cameras[0].scale * self.cameras[0].scale)
    }
}

fn fixture(name: &str) -> Model {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name);
    formats::read(formats::Format::of_path(&path).unwrap(), &std::fs::read(&path).unwrap(), Some(&path)).unwrap()
}

/// An open square in z = 0 that faces up, from −1 to 1, with UVs from 0 to 1.
fn sheet() -> Model {
    let uvs = vec![[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
    let positions = uvs
        .iter()
        .map(|&[u, v]: &[f32; 2]| Vec3::new(f64::from(2.0 * u - 1.0), f64::from(2.0 * v - 1.0), 0.0))
        .collect();
    let mesh = Mesh { positions, uvs, triangles: vec![[0, 1, 2], [0, 2, 3]], faces: vec![0; 2], ..Mesh::default() };
    Model::of_part("sheet", Geometry::Mesh(mesh), 1)
}

/// Models of one part, each moved and given a colour and an opacity.
fn group(members: impl IntoIterator<Item = (Model, [f64; 3], &'static str, f32)>) -> Model {
    furnished(members.into_iter().map(|(model, place, color, opacity)| {
        (model, place, Material { color: Some(color.parse().unwrap()), opacity, ..Material::default() })
    }))
}

/// Models of one part, each moved and given a material.
fn furnished(members: impl IntoIterator<Item = (Model, [f64; 3], Material)>) -> Model {
    let mut group = Model::default();
    for (mut model, place, material) in members {
        let materials = vec![group.materials.len() as u32; model.instances[0].materials.len()];
        group.materials.push(material);
        group.add_part("member", model.parts.remove(0).geometry, materials.into());
        group.instances.last_mut().unwrap().placement = Transform::translating(place.into());
    }
    group
}

/// A surface without gloss that reflects a share of the light.
fn matte(albedo: f32) -> Material {
    Material { color: Some(Color::from_linear([albedo; 3])), specular: Some(Color::BLACK), ..Material::default() }
}

/// A black surface that gives off light.
fn lamp(emission: [f32; 3]) -> Material {
    Material { emission, ..matte(0.0) }
}

/// The same model scaled and then moved.
fn transformed(mut model: Model, scale: f64, offset: [f64; 3]) -> Model {
    let map = Transform::translating(offset.into()).after(&Transform::scaling(scale));
    model.instances.iter_mut().for_each(|instance| instance.placement = map.after(&instance.placement));
    model
}

/// The form factor from a point to a parallel rectangle whose corner is straight above it, at a height of 1.
fn corner_factor(a: f64, b: f64) -> f64 {
    let term = |a: f64, b: f64| a / (1.0 + a * a).sqrt() * libm::atan(b / (1.0 + a * a).sqrt());
    (term(a, b) + term(b, a)) / std::f64::consts::TAU
}

/// The same model as plain triangles.
fn as_mesh(model: Model, options: &str) -> Model {
    let mut mesh = model.mesh(&line(options).mesh, &Default::default()).unwrap().parts.remove(0).mesh;
    mesh.faces.fill(0);
    Model::of_part("mesh", Geometry::Mesh(mesh), 1)
}
