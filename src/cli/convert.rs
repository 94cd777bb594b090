//! `facetry convert`: a model to mesh files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use super::Status;
use super::batch::{self, Inputs};
use super::input::value_names;
use super::job::Job;
use super::output::is_pipe;
use crate::formats::{self, Format, WriteOptions};
use crate::scene::{MeshOptions, Needs, Scene};

#[derive(Args)]
pub struct Convert {
    /// A file to write, or - for standard output; may repeat, and may hold {stem}, {dir} and {part}
    #[arg(short, long, value_name = "FILE", required = true)]
    output: Vec<PathBuf>,
    /// The format of outputs whose name does not say
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Write STL and PLY as text
    #[arg(long)]
    ascii: bool,
    /// Move the centre of the model's bounds to the origin
    #[arg(long)]
    recenter: bool,
    #[command(flatten)]
    mesh: MeshOptions,
    #[command(flatten)]
    inputs: Inputs,
}

impl Convert {
    pub fn run(&self) -> Result<Status> {
        self.mesh.check()?;
        ensure!(self.mesh.normals.len() <= 1, "a mesh file holds one kind of normals; a list is for `render`");
        let formats: Vec<Format> = self.output.iter().map(|path| self.format_of(path)).collect::<Result<_>>()?;
        let needs = Needs {
            normals: formats.iter().any(|format| format.needs().normals),
            uvs: formats.iter().any(|format| format.needs().uvs),
            ..Needs::default()
        };
        batch::run(&self.inputs, &self.output, |job| {
            let model = job.read()?;
            let mut scene = job.mesh(model, &self.mesh, needs.clone())?;
            if self.recenter {
                let centre = scene.bounds().centre();
                scene.instances.iter_mut().for_each(|instance| instance.placement.translation -= centre);
            }
            for (template, &format) in formats.iter().enumerate() {
                self.write(job, &job.output(template), format, &scene)?;
            }
            job.discard(scene);
            Ok(Status::Fine)
        })
    }

    fn format_of(&self, path: &Path) -> Result<Format> {
        Format::of_path(path).or(self.format).with_context(|| {
            let names = value_names(Format::value_variants());
            format!("{}: cannot tell the format from the name; give --format ({names})", path.display())
        })
    }

    fn write(&self, job: &mut Job, path: &Path, format: Format, scene: &Scene) -> Result<()> {
        let stem = path.file_stem().filter(|_| !is_pipe(path)).map(|stem| stem.to_string_lossy());
        let options = WriteOptions { ascii: self.ascii, stem: stem.as_deref() };
        for companion in job.write(path, |out| Ok(formats::write(format, scene, &options, out)?))? {
            job.write(&path.with_file_name(&companion.name), |out| Ok(out.write_all(&companion.bytes)?))?;
        }
        Ok(())
    }
}
