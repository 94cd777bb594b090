//! Scene files: parameters, objects, materials, lights and cameras in TOML.
//!
//! [`SceneFile::open`] reads a file and the scenes that it includes into the tables of `syntax`. For each set of
//! values of its `params`, `objects` then works out a tree in which nothing is repeated, and finds every error on the
//! way. `expand` multiplies that into a [`Model`], and `shots` gives the options of each camera.
//!
//! ```
//! # use facetry::scene_file::{Define, SceneFile};
//! let text = "params = { r = 1 }\n[[object]]\nshape = 'sphere'\nr = '2 * r'";
//! let scene = SceneFile::parse(text.as_bytes(), None)?;
//! let model = scene.model(&scene.variant(&[Define::new("r", 5.0)])?)?;
//! assert!((model.bounds().max.z - 10.0).abs() < 0.02);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod document;
mod expand;
mod expression;
mod fault;
mod meshing;
mod objects;
mod outline;
mod paint;
mod params;
mod placement;
mod scope;
mod shapes;
mod shots;
mod syntax;
mod value;

use std::path::{Path, PathBuf};

pub use fault::SceneError;
pub(crate) use fault::unknown;
pub use params::Define;
pub(crate) use params::spelled;
pub use shots::Shot;

use self::document::{Source, Sources};
use self::scope::Scope;
use crate::scene::Model;

/// A scene and those that it includes, read but not yet worked out.
#[derive(Debug)]
pub struct SceneFile {
    /// Each stands after those that it includes, so the scene itself is the last.
    sources: Vec<Source>,
    files: Vec<PathBuf>,
}

/// One value for each parameter of a scene.
#[derive(Clone, Debug)]
pub struct Variant(Vec<f64>);

/// The sets of values that a scene's lists and ranges make.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// The parameters that have several values.
    pub names: Vec<String>,
    pub variants: Vec<Variant>,
}

impl SceneFile {
    /// Whether a path has the extension of a scene, in any letter case.
    pub fn is_scene(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
    }

    pub fn open(path: &Path) -> Result<Self, SceneError> {
        let bytes = document::read(path).map_err(|cause| SceneError::new(format!("cannot read the file: {cause}")))?;
        Self::parse(&bytes, Some(path))
    }

    /// Reads a file's bytes. The files that it names are found from its path, or else from the working folder.
    pub fn parse(bytes: &[u8], path: Option<&Path>) -> Result<Self, SceneError> {
        let mut sources = Sources::default();
        let added = sources.add(bytes, path);
        let (sources, files) = sources.finish();
        match added {
            Ok(_) => Ok(Self { sources, files }),
            Err(error) => Err(error.naming(files)),
        }
    }

    /// The scenes, models and textures that it names, at any depth. They need not exist.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The names of its parameters.
    pub fn params(&self) -> &[String] {
        &self.root().params.names
    }

    /// The value of a parameter.
    pub fn value(&self, variant: &Variant, name: &str) -> Option<f64> {
        variant.0.get(self.root().params.number_of(name)?).copied()
    }

    /// Its parameters' values, with some replaced. A list or a range is an error.
    pub fn variant(&self, defines: &[Define]) -> Result<Variant, SceneError> {
        self.root().params.single(defines).map(Variant).map_err(|fault| self.root().locate(fault))
    }

    /// Every set of its parameters' values, with some replaced.
    pub fn sweep(&self, defines: &[Define]) -> Result<Sweep, SceneError> {
        let (swept, variants) = self.root().params.sweep(defines).map_err(|fault| self.root().locate(fault))?;
        let names = swept.into_iter().map(|number| self.params()[number].clone()).collect();
        Ok(Sweep { names, variants: variants.into_iter().map(Variant).collect() })
    }

    /// Its objects, for one of its own variants.
    pub fn model(&self, variant: &Variant) -> Result<Model, SceneError> {
        let mut model = expand::model(objects::evaluate(&self.sources, &variant.0)?);
        model.provenance.files.extend_from_slice(&self.files);
        Ok(model)
    }

    /// The options of each of its cameras or, where it has none, of its one picture. Empty where it says nothing of
    /// pictures.
    pub fn shots(&self, variant: &Variant) -> Result<Vec<Shot>, SceneError> {
        let root = self.root();
        shots::all(root, Scope { params: &root.params, values: &variant.0 }).map_err(|fault| root.locate(fault))
    }

    fn root(&self) -> &Source {
        &self.sources[self.sources.len() - 1]
    }
}

/// The JSON Schema of scene files, for editors.
pub fn schema() -> serde_json::Value {
    // Editors of TOML know draft 7 best, and TOML has no null.
    let settings = schemars::generate::SchemaSettings::draft07();
    let mut schema = settings.into_generator().into_root_schema_for::<syntax::Document>().to_value();
    value::remove_nulls(&mut schema);
    schema
}
