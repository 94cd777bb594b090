//! From a path to a model, whatever its format.

use std::path::Path;

use crate::formats::{self, Content, Format, ReadError};
use crate::scene::Model;
use crate::scene_file::{SceneError, SceneFile};

/// Why a file gives no model.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot tell the format from the name")]
    UnknownFormat,
    #[error("cannot read the file: {0}")]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Scene(#[from] SceneError),
}

/// Reads a STEP file, a mesh file or a scene, by its extension in any letter case.
pub fn load(path: impl AsRef<Path>) -> Result<Model, LoadError> {
    let path = path.as_ref();
    if SceneFile::is_scene(path) {
        let scene = SceneFile::open(path)?;
        return Ok(scene.model(&scene.variant(&[])?)?);
    }
    let format = Format::of_path(path).ok_or(LoadError::UnknownFormat)?;
    Ok(formats::read(format, &Content::read(path)?, Some(path))?)
}
