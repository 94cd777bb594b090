//! From a path, `-` or a shape to a model.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};

use super::output::is_pipe;
use crate::brep::{Primitive, PrimitiveError};
use crate::formats::{self, Format, Unit, Up};
use crate::geom::Transform;
use crate::scene::{Geometry, Model, NamePattern};

/// How inputs are read.
#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Reading", about = None, long_about = None)]
pub struct ReadOptions {
    /// The format of the input, where its name does not say
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    input_format: Option<Format>,
    /// The unit of an STL, OBJ or PLY input [default: mm]
    #[arg(long, ignore_case = true)]
    unit: Option<Unit>,
    /// The axis that is up in an STL, OBJ or PLY input [default: z]
    #[arg(long, value_name = "AXIS", ignore_case = true)]
    up: Option<Up>,
    /// Keep only the parts and assemblies with such a name, as in 'bolt*'; may repeat
    #[arg(long, value_name = "PATTERN")]
    only: Vec<NamePattern>,
    /// Leave out the parts and assemblies with such a name; may repeat
    #[arg(long, value_name = "PATTERN")]
    hide: Vec<NamePattern>,
}

impl ReadOptions {
    pub fn read(&self, input: &Path) -> Result<Model> {
        let Some(primitive) = shape(input) else { return self.decode(input, &read_bytes(input)?) };
        let (name, brep) = primitive.map(|(name, primitive)| (name, primitive.brep()))?;
        let faces = brep.faces.len();
        let mut model = Model::of_part(name, Geometry::Exact(brep), faces);
        model.select(&self.only, &self.hide)?;
        Ok(model)
    }

    /// Reads a model from an input's bytes.
    pub fn decode(&self, input: &Path, bytes: &[u8]) -> Result<Model> {
        let Some(format) = self.input_format.or_else(|| Format::of_path(input)) else {
            bail!(
                "cannot tell the format from the name; give --input-format ({})",
                value_names(Format::value_variants())
            );
        };
        let mut model = formats::read(format, bytes, Some(input).filter(|input| !is_pipe(input)))?;
        if format.is_unitless() && (self.unit.is_some() || self.up.is_some()) {
            let scale = self.unit.map_or(Transform::IDENTITY, Unit::to_millimetres);
            let meaning = self.up.map_or(scale, |up| up.to_z().after(&scale));
            model.instances.iter_mut().for_each(|instance| instance.placement = meaning.after(&instance.placement));
        }
        model.select(&self.only, &self.hide)?;
        Ok(model)
    }
}

/// The name and the shape that an input spells, unless it names a file, or looks more like a missing one.
fn shape(input: &Path) -> Option<Result<(&str, Primitive), PrimitiveError>> {
    let text = input.to_str().filter(|_| Format::of_path(input).is_none() && !input.exists())?;
    let name = text.split(':').next()?;
    match text.parse() {
        // One letter before a colon is a drive.
        Err(PrimitiveError::UnknownShape(_)) if name == text || name.len() < 2 || text.contains('/') => None,
        parsed => Some(parsed.map(|primitive| (name, primitive))),
    }
}

/// The content of a file, or of standard input for `-`.
pub fn read_bytes(input: &Path) -> Result<Vec<u8>> {
    if !is_pipe(input) {
        return std::fs::read(input).context("cannot read the file");
    }
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).context("cannot read standard input")?;
    Ok(bytes)
}

/// The names of some values of an option, as a list for a message.
pub fn value_names<'a, T: ValueEnum + 'a>(values: impl IntoIterator<Item = &'a T>) -> String {
    let names: Vec<String> =
        values.into_iter().filter_map(T::to_possible_value).map(|value| value.get_name().to_owned()).collect();
    names.join(", ")
}
