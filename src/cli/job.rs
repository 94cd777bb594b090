//! The work on one input. What it writes and prints is held back until it has succeeded.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::batch::Inputs;
use super::output::{Staged, identity, is_pipe};
use super::plan::{Entry, Plan};
use super::progress::Progress;
use super::variants::Take;
use super::{Status, counted, error_line};
use crate::formats::Sink;
use crate::parallel::{CHUNK, pool};
use crate::scene::{MeshOptions, Model, Needs, Provenance, Scene, Summary};

/// One input on its way through a command.
pub struct Job<'a> {
    inputs: &'a Inputs,
    plan: &'a Plan<'a>,
    index: usize,
    pub provenance: Provenance,
    /// The measures of the scene, where a report needs them.
    summary: Option<Summary>,
    counts: String,
    stages: Vec<(&'static str, Duration)>,
    staged: Vec<Staged>,
    outcome: Outcome,
}

/// What a job leaves to be told.
pub struct Outcome {
    pub status: Status,
    pub skipped: bool,
    pub stdout: String,
    pub stderr: String,
    /// A line of the report, where there is one.
    pub record: String,
}

/// The values of a scene's parameters.
pub type Params = serde_json::Map<String, serde_json::Value>;

#[derive(Serialize)]
struct Record<'a> {
    input: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    params: Option<Params>,
    #[serde(skip_serializing_if = "Option::is_none")]
    camera: Option<&'a str>,
    ok: bool,
    error: Option<String>,
    skipped: bool,
    warnings: &'a [String],
    #[serde(flatten)]
    summary: Option<&'a Summary>,
}

impl<'a> Job<'a> {
    pub fn new(inputs: &'a Inputs, plan: &'a Plan, index: usize) -> Self {
        let [stdout, stderr, record, counts] = Default::default();
        let outcome = Outcome { status: Status::Fine, skipped: false, stdout, stderr, record };
        let provenance = Provenance::default();
        Self { inputs, plan, index, provenance, summary: None, counts, stages: Vec::new(), staged: Vec::new(), outcome }
    }

    /// The number of its entry in the plan.
    pub fn index(&self) -> usize {
        self.index
    }

    pub fn entry(&self) -> &'a Entry {
        &self.plan.entries[self.index]
    }

    /// `None` unless the input is a scene.
    pub fn params(&self) -> Option<Params> {
        let Take { scene, variant, .. } = self.entry().take()?;
        Some(scene.params().iter().map(|name| (name.clone(), scene.value(variant, name).into())).collect())
    }

    /// Whether it is one of several inputs, or was found in a folder.
    pub fn in_batch(&self) -> bool {
        self.plan.is_batch
    }

    /// The file that the template with this number names.
    pub fn output(&self, template: usize) -> PathBuf {
        self.part_output(template, "")
    }

    /// The same, with a name for `{part}`.
    pub fn part_output(&self, template: usize, part: &str) -> PathBuf {
        self.entry().output(&self.plan.templates[template], part)
    }

    pub fn read(&mut self) -> Result<Model> {
        let (options, entry) = (&self.inputs.read, self.entry());
        self.stages.extend(entry.take().map(|take| ("parse", take.parsing)));
        let model = self.time("read", || options.read_entry(entry))?;
        self.provenance = model.provenance.clone();
        Ok(model)
    }

    pub fn mesh(&mut self, model: Model, options: &MeshOptions, needs: Needs) -> Result<Scene> {
        let progress = Progress::new("faces", !self.in_batch());
        let step = |total| progress.step(total);
        let scene = self.time("mesh", || model.mesh(options, &Needs { progress: Some(&step), ..needs }))?;
        self.note(&scene);
        Ok(scene)
    }

    /// Records what `--stats`, the report and the warnings say of a scene.
    pub fn note(&mut self, scene: &Scene) {
        if self.counts.is_empty() {
            self.provenance.warnings.extend(scene.missing.iter().map(|face| format!("left out {face}")));
        }
        let counts = [scene.parts.len(), scene.instances.len(), scene.face_count(), scene.triangle_count()];
        if scene.triangle_count() > CHUNK {
            pool::wake();
        }
        let nouns = ["part", "instance", "face", "triangle"];
        self.counts = [0, 1, 2, 3].map(|index| counted(counts[index], nouns[index])).join(", ");
        if self.inputs.report.is_some() {
            self.summary(scene);
        }
    }

    /// The measures of the job's scene, which are taken once.
    pub fn summary(&mut self, scene: &Scene) -> Summary {
        let summary = self.summary.take().unwrap_or_else(|| self.time("measure", || scene.summary()));
        self.summary.insert(summary).clone()
    }

    /// Runs a stage, and keeps its time for `--stats`.
    pub fn time<T>(&mut self, stage: &'static str, run: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let value = run();
        self.stages.push((stage, started.elapsed()));
        value
    }

    /// Writes an output, which takes its place when the whole job has succeeded.
    pub fn write<T>(&mut self, path: &Path, write: impl FnOnce(&mut Sink) -> Result<T>) -> Result<T> {
        if !self.plan.known_outputs(self.entry()).any(|claimed| claimed == path) {
            self.plan.claim(self.index, path)?;
        }
        let replaces = |file: &PathBuf| !is_pipe(path) && identity(file) == identity(path);
        ensure!(!self.provenance.files.iter().any(replaces), "{}: an output may not replace an input", path.display());
        let (staged, value) = self.time("write", || Staged::write(path, write))?;
        self.staged.push(staged);
        Ok(value)
    }

    /// Adds to standard output.
    pub fn print(&mut self, text: &str) {
        self.outcome.stdout += text;
    }

    /// Adds a line about this input to standard error.
    pub fn remark(&mut self, text: &str) {
        self.outcome.stderr += &format!("{}: {text}\n", self.entry().name());
    }

    /// Frees a value, unless the process is about to end and free it faster.
    pub fn discard<T>(&self, value: T) {
        if !self.in_batch() && !self.inputs.watch {
            std::mem::forget(value);
        }
    }

    /// Ends a job that had nothing to do.
    pub fn skip(mut self) -> Outcome {
        self.outcome.skipped = true;
        self.finish(Ok(Status::Fine))
    }

    /// Puts the outputs in place if the work succeeded.
    pub fn finish(mut self, result: Result<Status>) -> Outcome {
        let staged = std::mem::take(&mut self.staged);
        let result = result.and_then(|status| staged.into_iter().try_for_each(Staged::commit).map(|()| status));
        let (entry, input) = (self.entry(), self.entry().name());
        if self.inputs.report.is_some() {
            let record = Record {
                input: &entry.path.to_string_lossy(),
                params: self.params(),
                camera: entry.take().and_then(|take| take.shot.as_ref()?.camera.as_deref()),
                ok: matches!(result, Ok(Status::Fine)),
                error: result.as_ref().err().map(|error| format!("{error:#}")),
                skipped: self.outcome.skipped,
                warnings: &self.provenance.warnings,
                summary: self.summary.as_ref(),
            };
            self.outcome.record = super::json_line(&record);
        }
        for warning in &self.provenance.warnings {
            self.outcome.stderr += &format!("warning: {input}: {warning}\n");
        }
        if self.inputs.stats && result.is_ok() && !self.outcome.skipped {
            self.remark(&self.stats());
        }
        self.outcome.status = result.unwrap_or_else(|error| {
            self.outcome.stderr += &error_line(&error.context(input));
            Status::Failed
        });
        self.outcome
    }

    fn stats(&self) -> String {
        let mut text = self.counts.clone();
        let total = ("total", self.stages.iter().map(|(_, time)| *time).sum());
        for (stage, time) in self.stages.iter().chain([&total]) {
            let _ = write!(text, "\n  {stage:<8}{:>10.2} ms", time.as_secs_f64() * 1e3);
        }
        text
    }
}
