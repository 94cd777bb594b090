//! `facetry render`: a model to pictures.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use super::Status;
use super::batch::{self, Inputs};
use super::input::value_names;
use super::plan::PART;
use super::progress::Progress;
use crate::render::{Format, Options, Renderer, Style};
use crate::scene::{MeshOptions, Model};

pub const VIEW: &str = "{view}";

/// Draws a model as a picture, a line drawing or an animation, with no GPU or display.
#[derive(Args)]
pub struct Render {
    /// A .png, .jpg, .svg, .gif or .apng file, or - for standard output; may repeat, and may hold {stem}, {dir} and {view}
    #[arg(short, long, value_name = "FILE", required = true)]
    output: Vec<PathBuf>,
    /// The format of outputs whose name does not say
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    mesh: MeshOptions,
    #[command(flatten)]
    inputs: Inputs,
}

impl Render {
    pub fn run(&self) -> Result<Status> {
        self.mesh.check()?;
        let (templates, options): (Vec<PathBuf>, Vec<Options>) =
            self.output.iter().flat_map(|path| per_view(path, &self.options)).unzip();
        let prepare = |(path, mut options): (&PathBuf, Options)| {
            ensure!(
                !path.to_string_lossy().contains(PART),
                "{}: only convert writes a file for each {PART}; use --only",
                path.display()
            );
            let format = self.format_of(path)?;
            if format == Format::Svg {
                options.style.get_or_insert(Style::HiddenLine);
            }
            let renderer = Renderer::new(&options)?;
            renderer.check(format).with_context(|| path.display().to_string())?;
            Ok((renderer, format))
        };
        let targets: Vec<(Renderer, Format)> = templates.iter().zip(options).map(prepare).collect::<Result<_>>()?;
        batch::run(&self.inputs, &templates, |job| {
            let models: std::iter::RepeatN<Model> = std::iter::repeat_n(job.read()?, targets.len());
            job.provenance.files.extend(self.options.images().cloned());
            for (template, (model, (renderer, format))) in models.zip(&targets).enumerate() {
                let panels =
                    renderer.mesh(model, &self.mesh, |model, options, needs| job.mesh(model, options, needs))?;
                let picture = job.time("frame", || renderer.compose(&panels))?;
                let progress = Progress::new("bands", !job.in_batch());
                job.write(&job.output(template), |out| {
                    Ok(picture.write_with_progress(*format, out, &|bands| progress.step(bands))?)
                })?;
                drop(picture);
                job.discard(panels);
            }
            Ok(Status::Fine)
        })
    }

    fn format_of(&self, path: &Path) -> Result<Format> {
        Format::of_path(path).or(self.format).with_context(|| {
            format!(
                "{}: cannot tell the format from the name; give --format ({})",
                path.display(),
                value_names(Format::value_variants())
            )
        })
    }
}

/// An output with its options or, where its name holds `{view}`, one for each view.
pub fn per_view(path: &Path, options: &Options) -> Vec<(PathBuf, Options)> {
    let Some(name) = path.to_str().filter(|name| name.contains(VIEW)) else {
        return vec![(path.into(), options.clone())];
    };
    if options.view.is_empty() {
        return vec![(name.replace(VIEW, "iso").into(), options.clone())];
    }
    // Not every file system takes a colon.
    let named = |&view| {
        (
            name.replace(VIEW, &format!("{view}").replace(':', "_")).into(),
            Options { view: vec![view], ..options.clone() },
        )
    };
    options.view.iter().map(named).collect()
}
