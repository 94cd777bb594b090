//! From a path, `-` or a shape to a model.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};

use super::output::is_pipe;
use super::plan::Entry;
use super::variants::Staging;
use crate::brep::{Primitive, PrimitiveError};
use crate::formats::{self, Content, Format, Unit, Up};
use crate::scene::{Model, NamePattern};
use crate::scene_file::{Define, SceneFile};

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Model(Format),
    Scene,
}

impl ValueEnum for Kind {
    fn value_variants<'a>() -> &'a [Self] {
        static KINDS: LazyLock<Vec<Kind>> =
            LazyLock::new(|| Format::value_variants().iter().copied().map(Kind::Model).chain([Kind::Scene]).collect());
        &KINDS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Model(format) => format.to_possible_value(),
            Self::Scene => Some(PossibleValue::new("toml").alias("scene")),
        }
    }
}

/// How inputs are read.
#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Reading", about = None, long_about = None)]
pub struct ReadOptions {
    /// The format of the input, where its name does not say
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    input_format: Option<Kind>,
    /// Replace a scene's parameter, as in r=2; r=1,2,5 and r=1..2:0.25 sweep it; may repeat
    #[arg(short = 'D', long, value_name = "NAME=VALUE")]
    pub define: Vec<Define>,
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
    /// The model of one of a plan's entries.
    pub fn read_entry(&self, entry: &Entry) -> Result<Model> {
        match entry.staging.as_deref() {
            Some(Staging::Ready(take)) => self.select(take.scene.model(&take.variant)?),
            Some(Staging::Failed(cause, _)) => bail!("{cause}"),
            None => self.read(&entry.path),
        }
    }

    pub fn read(&self, input: &Path) -> Result<Model> {
        if self.is_scene(input) {
            return self.only_model(&self.open_scene(input)?);
        }
        let Some(primitive) = shape(input) else { return self.decode(input, &read_bytes(input)?) };
        self.select(primitive?.into())
    }

    /// Reads a model from an input's bytes.
    pub fn decode(&self, input: &Path, bytes: &[u8]) -> Result<Model> {
        let path = Some(input).filter(|input| !is_pipe(input));
        let format = match self.kind(input) {
            Some(Kind::Model(format)) => format,
            Some(Kind::Scene) => return self.only_model(&SceneFile::parse(bytes, path)?),
            None => bail!(
                "cannot tell the format from the name; give --input-format ({})",
                value_names(Kind::value_variants())
            ),
        };
        let mut model = formats::read(format, bytes, path)?;
        if format.is_unitless() && (self.unit.is_some() || self.up.is_some()) {
            let meaning = formats::meaning(self.unit, self.up);
            model.instances.iter_mut().for_each(|instance| instance.placement = meaning.after(&instance.placement));
        }
        self.select(model)
    }

    pub fn is_scene(&self, input: &Path) -> bool {
        self.kind(input) == Some(Kind::Scene) && shape(input).is_none()
    }

    pub fn open_scene(&self, input: &Path) -> Result<SceneFile> {
        Ok(if is_pipe(input) { SceneFile::parse(&read_bytes(input)?, None) } else { SceneFile::open(input) }?)
    }

    /// For a run without a scene, on which values would be lost.
    pub fn refuse_defines(&self) -> Result<()> {
        ensure!(
            self.define.is_empty(),
            "only a scene has parameters, such as `{}`, and no input is one",
            self.define[0].name()
        );
        Ok(())
    }

    fn kind(&self, input: &Path) -> Option<Kind> {
        self.input_format.or_else(|| Kind::from_str(input.extension()?.to_str()?, true).ok())
    }

    /// The model of a scene that is not swept.
    fn only_model(&self, scene: &SceneFile) -> Result<Model> {
        let variant = scene.variant(&self.define)?;
        // A mistake is one for every command.
        scene.shots(&variant)?;
        self.select(scene.model(&variant)?)
    }

    fn select(&self, mut model: Model) -> Result<Model> {
        model.select(&self.only, &self.hide)?;
        Ok(model)
    }
}

/// The shape that an input spells, unless it names a file, or looks more like a missing one.
fn shape(input: &Path) -> Option<Result<Primitive, PrimitiveError>> {
    let text = input
        .to_str()
        .filter(|_| Format::of_path(input).is_none() && !SceneFile::is_scene(input) && !input.exists())?;
    let name = text.split(':').next()?;
    match text.parse() {
        // One letter before a colon is a drive.
        Err(PrimitiveError::UnknownShape(_)) if name == text || name.len() < 2 || text.contains('/') => None,
        parsed => Some(parsed),
    }
}

/// The content of a file, or of standard input for `-`.
pub fn read_bytes(input: &Path) -> Result<Content> {
    if is_pipe(input) {
        Content::of_stream(std::io::stdin()).context("cannot read standard input")
    } else {
        Content::read(input).context("cannot read the file")
    }
}

/// The names of some values of an option, as a list for a message.
pub fn value_names<'a, T: ValueEnum + 'a>(values: impl IntoIterator<Item = &'a T>) -> String {
    let names: Vec<String> =
        values.into_iter().filter_map(T::to_possible_value).map(|value| value.get_name().to_owned()).collect();
    names.join(", ")
}
