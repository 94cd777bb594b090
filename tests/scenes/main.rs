//! Scene files: solids against closed forms, the format key by key, its errors, and every command.

mod commands;
mod crowds;
mod errors;
#[path = "../support/folder.rs"]
mod folder;
mod looks;
mod manual;
mod params;
mod placing;
mod solids;

use std::path::Path;

use facetry::scene::{MeshOptions, Model, Needs, Scene};
use facetry::scene_file::SceneFile;
use folder::Folder;

const BALL: &str = "[params]\nr = 1\n\n[[object]]\nshape = 'sphere'\nr = 'r'\n";
const CUBE: &str = "[[object]]\nshape = 'box'\nsize = 1\n";

/// The model of a text, or its error.
fn try_model(text: &str) -> Result<Model, String> {
    let read = || {
        let scene = SceneFile::parse(text.as_bytes(), None)?;
        let variant = scene.variant(&[])?;
        scene.shots(&variant).and_then(|_| scene.model(&variant))
    };
    read().map_err(|error| error.to_string())
}

#[track_caller]
fn model(text: &str) -> Model {
    try_model(text).unwrap_or_else(|error| panic!("{error}\nin\n{text}"))
}

/// With normals and texture coordinates.
#[track_caller]
fn meshed(text: &str, tolerance: Option<f64>) -> Scene {
    let needs = Needs { normals: true, uvs: true, ..Needs::default() };
    let meshed = model(text).mesh(&MeshOptions { tolerance, ..MeshOptions::default() }, &needs);
    meshed.unwrap_or_else(|error| panic!("{error}\nin\n{text}"))
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, allowed: f64) {
    assert!((actual - expected).abs() <= allowed, "{actual} is not within {allowed} of {expected}");
}

fn repository(path: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self::new();
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// The bytes of a small picture.
    #[track_caller]
    fn picture(&self, arguments: &str) -> Vec<u8> {
        self.run(&format!("render {arguments} --size 96x72 -o - --format png")).exits(0).stdout
    }
}
