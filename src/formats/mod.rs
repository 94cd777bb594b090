//! Reading models and writing scenes, one module per format.

mod bodies;
mod content;
mod error;
mod gltf;
mod groups;
mod names;
mod obj;
mod ply;
mod references;
mod rounding;
mod scalar;
pub mod step;
mod stl;
mod stream;
mod text;
mod textures;
mod threemf;
mod units;

use std::io::Write;
use std::path::Path;

use clap::ValueEnum;

pub(crate) use content::Content;
pub(crate) use error::line_at;
pub use error::{ReadError, WriteError};
pub(crate) use names::{UniqueNames, file_name};
use references::References;
pub(crate) use references::quoted;
pub(crate) use text::decode;
use textures::Textures;
pub use units::{Unit, Up};

use crate::geom::Transform;
use crate::scene::{Color, Model, Needs, Scene};

/// Far beyond any use, and far enough below overflow for areas and volumes.
pub(crate) const MAX_COORDINATE: f64 = 1e15;
/// How deep the nodes of a mesh file may nest.
const MAX_DEPTH: usize = 500;
/// How many instances the components of a mesh file may multiply into.
const MAX_INSTANCES: u64 = 10_000_000;
/// The colour of a face without one, in a file that must give every face one.
const UNPAINTED: Color = Color::from_bytes([204; 3]);

/// A part of a model that is being read, and the materials of its faces.
type PaintedPart = (usize, std::sync::Arc<[crate::scene::MaterialId]>);

/// Where a writer's bytes go. Writers make their own large blocks.
pub type Sink<'a> = dyn Write + Send + 'a;

/// A kind of model file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[value(aliases = ["stp", "stpz"])]
    Step,
    Stl,
    Obj,
    Ply,
    Gltf,
    Glb,
    #[value(name = "3mf")]
    ThreeMf,
}

impl Format {
    /// The formats that are written as well as read.
    pub const WRITTEN: [Self; 6] = [Self::Stl, Self::Obj, Self::Ply, Self::Gltf, Self::Glb, Self::ThreeMf];

    /// The format that a path's extension names, in any letter case.
    pub fn of_path(path: &Path) -> Option<Self> {
        Self::from_str(path.extension()?.to_str()?, true).ok()
    }

    /// Whether its files say nothing of their unit and of which way is up.
    pub fn is_unitless(self) -> bool {
        matches!(self, Self::Stl | Self::Obj | Self::Ply)
    }

    /// What its writer needs of a scene.
    pub fn needs(self) -> Needs<'static> {
        let shaded = matches!(self, Self::Obj | Self::Ply | Self::Gltf | Self::Glb);
        Needs { normals: shaded, uvs: shaded || self == Self::ThreeMf, ..Needs::default() }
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

/// The map from a unitless file's coordinates to millimetres with +Z up.
pub(crate) fn meaning(unit: Option<Unit>, up: Option<Up>) -> Transform {
    let scale = unit.map_or(Transform::IDENTITY, Unit::to_millimetres);
    up.map_or(scale, |up| up.to_z().after(&scale))
}

/// Refuses what is no file of any format.
pub(crate) fn check_content(bytes: &[u8]) -> Result<(), ReadError> {
    if bytes.is_empty() {
        return Err(ReadError::new("the file is empty"));
    }
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(ReadError::new("the file is a Git LFS pointer; `git lfs pull` fetches its content"));
    }
    Ok(())
}

/// Reads a file's bytes. Its path, where it has one, names the model and finds the files that it refers to.
pub fn read(format: Format, bytes: &[u8], path: Option<&Path>) -> Result<Model, ReadError> {
    check_content(bytes)?;
    let name = path.and_then(Path::file_stem).map_or("model".into(), |stem| stem.to_string_lossy());
    let references = References::new(path);
    let model = match format {
        Format::Step => return step::read(bytes, path).map_err(ReadError::new),
        Format::Stl => stl::read(bytes, &name),
        Format::Obj => obj::read(&text::decode(bytes), &name, references),
        Format::Ply => ply::read(&text::decode(bytes), &name, references),
        Format::Gltf | Format::Glb => gltf::read(bytes, &name, references),
        Format::ThreeMf => threemf::read(bytes, &name, references),
    }?;
    let bounds = model.bounds();
    if bounds.is_empty() {
        return Err(ReadError::new("the file has no faces"));
    }
    if !bounds.min.iter().chain(&bounds.max).all(|x| x.abs() <= MAX_COORDINATE) {
        return Err(ReadError::new(format!("a coordinate is over the limit of {MAX_COORDINATE:e} mm")));
    }
    Ok(model)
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
        Format::Obj => return obj::write(scene, options.stem, out),
        Format::Ply => return ply::write(scene, options, out),
        Format::Stl => stl::write(scene, options.ascii, out)?,
        Format::Gltf => gltf::write(scene, gltf::Container::Text, out)?,
        Format::Glb => gltf::write(scene, gltf::Container::Glb, out)?,
        Format::ThreeMf => threemf::write(scene, out)?,
    }
    Ok(Vec::new())
}
