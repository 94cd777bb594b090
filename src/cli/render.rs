//! `facetry render`: a model to pictures.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};

use super::Status;
use super::batch::{self, Inputs};
use super::input::value_names;
use super::plan::{PART, VIEW};
use super::progress::Progress;
use super::variants::Cameras;
use crate::render::{Format, Options, Renderer, Style};
use crate::scene::{MeshOptions, Model};

/// Draws a model as a picture, a line drawing or an animation, with no GPU or display.
#[derive(Args)]
pub struct Render {
    /// A .png, .jpg, .svg, .gif or .apng file, or - for standard output; may repeat, and may hold {stem}, {dir}, {view}, {camera} and a scene's parameters
    #[arg(short, long, value_name = "FILE", required = true)]
    output: Vec<PathBuf>,
    /// The format of outputs whose name does not say
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    cameras: Cameras,
    #[command(flatten)]
    mesh: MeshOptions,
    #[command(flatten)]
    inputs: Inputs,
}

impl Render {
    pub fn run(&self) -> Result<Status> {
        self.mesh.check()?;
        if let Some(path) = self.output.iter().find(|path| path.to_string_lossy().contains(PART)) {
            bail!("{}: only convert writes a file for each {PART}; use --only", path.display());
        }
        self.inputs.repeat(|| self.draw())
    }

    fn draw(&self) -> Result<Status> {
        self.inputs.note(self.options.images().map(PathBuf::as_path));
        let (templates, options): (Vec<PathBuf>, Vec<Options>) =
            self.output.iter().flat_map(|path| per_view(path, &self.options)).unzip();
        let formats: Vec<Format> = templates.iter().map(|path| self.format_of(path)).collect::<Result<_>>()?;
        let plan = self.inputs.plan(&templates, Some(&self.cameras))?;
        // An SVG file asks for a drawing, of the scene's style where that is one.
        let given = |template: usize, own: Option<Style>| {
            let drawing = own.filter(|&style| style != Style::Shaded).unwrap_or(Style::HiddenLine);
            let style = options[template].style.or((formats[template] == Format::Svg).then_some(drawing));
            Options { style, ..options[template].clone() }
        };
        let prepare = |template: usize, options: &Options| {
            let renderer = Renderer::new(options)?;
            renderer.check(formats[template]).with_context(|| templates[template].display().to_string())?;
            Ok(renderer)
        };
        // Options that need a scene's to make sense are no error where every input has some.
        let is_shared = plan.entries.iter().any(|entry| !entry.is_broken() && entry.shot().is_none());
        let shared = (0..templates.len()).filter(|_| is_shared);
        let shared: Vec<Renderer> =
            shared.map(|template| prepare(template, &given(template, None))).collect::<Result<_>>()?;
        batch::run_plan(&self.inputs, plan, |job| {
            let models: std::iter::RepeatN<Model> = std::iter::repeat_n(job.read()?, templates.len());
            job.provenance.files.extend(self.options.images().cloned());
            for (template, model) in models.enumerate() {
                let mut own =
                    job.entry().shot().map(|shot| shot.under(&given(template, shot.render.style), &self.mesh));
                if let Some(own) = own.as_mut().filter(|_| !matches!(formats[template], Format::Gif | Format::Apng)) {
                    own.render.turntable = self.options.turntable;
                }
                let own_renderer = own.as_ref().map(|own| prepare(template, &own.render)).transpose()?;
                let renderer = own_renderer.as_ref().unwrap_or_else(|| &shared[template]);
                let meshing = own.as_ref().map_or(&self.mesh, |own| &own.mesh);
                let panels = renderer.mesh(model, meshing, |model, options, needs| job.mesh(model, options, needs))?;
                let picture = job.time("frame", || renderer.compose(&panels))?;
                let progress = Progress::new("steps", !job.in_batch());
                job.write(&job.output(template), |out| {
                    Ok(picture.write_with_progress(formats[template], out, &|steps| progress.step(steps))?)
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

/// An output with its options or, where its name holds `{view}`, one for each view that is given.
pub fn per_view(path: &Path, options: &Options) -> Vec<(PathBuf, Options)> {
    let Some(name) = path.to_str().filter(|name| name.contains(VIEW) && !options.view.is_empty()) else {
        return vec![(path.into(), options.clone())];
    };
    // Not every file system takes a colon.
    let named = |&view| {
        (
            name.replace(VIEW, &format!("{view}").replace(':', "_")).into(),
            Options { view: vec![view], ..options.clone() },
        )
    };
    options.view.iter().map(named).collect()
}
