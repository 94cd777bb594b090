//! Reading models and writing scenes, one module per format.

mod error;
mod rounding;
pub mod step;
pub mod stl;
mod stream;
mod text;
mod units;

use std::io::Write;
use std::path::Path;

use clap::ValueEnum;

pub use error::{ReadError, WriteError};
pub use units::{Unit, Up};

use crate::scene::{Model, Needs, Scene};

/// Where a writer's bytes go. Writers make their own large blocks.
pub type Sink<'a> = dyn Write + Send + 'a;

/// A kind of model file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[value(aliases = ["stp", "stpz"])]
    Step,
    Stl,
}

impl Format {
    /// The format that a path's extension names, in any letter case.
    pub fn of_path(path: &Path) -> Option<Self> {
        Self::from_str(path.extension()?.to_str()?, true).ok()
    }

    /// Whether its files say nothing of their unit and of which way is up.
    pub fn is_unitless(self) -> bool {
        matches!(self, Self::Stl)
    }

    /// What its writer needs of a scene.
    pub fn needs(self) -> Needs<'static> {
        Needs::default()
    }
}

/// How to write a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteOptions<'a> {
    /// Text instead of binary, where the format has both.
    pub ascii: bool,
    /// The file's name without its extension. Without one, the file has no companions.
    pub stem: Option<&'a str>,
}

/// A file that belongs beside the one written, such as an OBJ file's materials.
#[derive(Clone, Debug)]
pub struct Companion {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// Reads a file's bytes. Its path, where it has one, names the model and finds the files that it refers to.
pub fn read(format: Format, bytes: &[u8], path: Option<&Path>) -> Result<Model, ReadError> {
    if bytes.is_empty() {
        return Err(ReadError::new("the file is empty"));
    }
    let name = path.and_then(Path::file_stem).map_or("model".into(), |stem| stem.to_string_lossy());
    match format {
        Format::Step => step::read(bytes, path).map_err(ReadError::new),
        Format::Stl => stl::read(bytes, &name),
    }
}

/// Writes a scene that was meshed with the format's [`needs`](Format::needs).
pub fn write(
    format: Format,
    scene: &Scene,
    options: &WriteOptions,
    out: &mut Sink,
) -> Result<Vec<Companion>, WriteError> {
    match format {
        Format::Step => return Err(WriteError::NoMeshFormat),
        Format::Stl => stl::write(scene, options.ascii, out)?,
    }
    Ok(Vec::new())
}
