//! Running a command on each of its inputs. One input is a batch of one.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Args;

use super::input::{ReadOptions, read_bytes};
use super::job::{Job, Outcome};
use super::output::{self, Staged};
use super::plan::{Plan, Shard};
use super::progress::Progress;
use super::variants::{Cameras, Request};
use super::watch::Watched;
use super::{Status, counted, say};
use crate::formats::Format;
use crate::scene::Pattern;

/// The inputs of a command, and how to go through them.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Inputs {
    /// Models, scenes, folders, shapes such as sphere:r=1.6, or - for standard input
    #[arg(value_name = "INPUT", required_unless_present = "inputs_from", help_heading = "Arguments")]
    paths: Vec<PathBuf>,
    /// Print the counts and the time of each stage
    #[arg(long, help_heading = "Running")]
    pub stats: bool,
    /// Run again whenever an input, or a file that it names, changes
    #[arg(long, help_heading = "Running")]
    pub watch: bool,
    #[arg(skip)]
    watched: Watched,
    /// Take more inputs from a file or -, one per line or ended by NUL
    #[arg(long, value_name = "FILE", help_heading = "Batches")]
    inputs_from: Option<PathBuf>,
    /// Write a line of JSON for each input
    #[arg(long, value_name = "FILE", help_heading = "Batches")]
    pub report: Option<PathBuf>,
    /// Work on share I of N
    #[arg(long, value_name = "I/N", help_heading = "Batches")]
    shard: Option<Shard>,
    /// Skip an input whose outputs are all newer than it
    #[arg(long, help_heading = "Batches")]
    skip_up_to_date: bool,
    #[command(flatten)]
    pub read: ReadOptions,
}

/// Does `work` on each input, and returns the worst status. `templates` name the outputs.
pub fn run(inputs: &Inputs, templates: &[PathBuf], work: impl Fn(&mut Job) -> Result<Status> + Sync) -> Result<Status> {
    run_plan(inputs, inputs.plan(templates, None)?, work)
}

/// The same, for a command that needs to know its inputs first.
pub fn run_plan(inputs: &Inputs, plan: Plan, work: impl Fn(&mut Job) -> Result<Status> + Sync) -> Result<Status> {
    let status = run_entries(inputs, &plan, work);
    // A long scene is a million small allocations, which the end of the process frees faster.
    if !inputs.watch {
        std::mem::forget(plan);
    }
    status
}

fn run_entries(inputs: &Inputs, plan: &Plan, work: impl Fn(&mut Job) -> Result<Status> + Sync) -> Result<Status> {
    let started = Instant::now();
    let report = inputs.report.as_deref().map(|path| plan.claim_for_run(path).and_then(|()| Staged::create(path)));
    let (staged_report, mut report) = report.transpose()?.unzip();

    let share = plan.share();
    let run_job = |number: usize| {
        let mut job = Job::new(inputs, plan, share[number]);
        if inputs.skip_up_to_date && is_up_to_date(plan, share[number], &inputs.read) {
            return job.skip();
        }
        let result = work(&mut job);
        inputs.note(job.provenance.files.iter().map(PathBuf::as_path));
        job.finish(result)
    };
    let (mut tally, mut skipped) = ([0; 3], 0);
    in_order(share.len(), "files", run_job, |outcome: Outcome| {
        tally[outcome.status as usize] += 1;
        skipped += usize::from(outcome.skipped);
        if !outcome.stdout.is_empty() {
            output::print(&outcome.stdout)?;
        }
        say(&outcome.stderr);
        report
            .iter_mut()
            .try_for_each(|report| report.write_all(outcome.record.as_bytes()))
            .context("cannot write the report")
    })?;
    report.into_iter().try_for_each(|mut report| report.flush()).context("cannot write the report")?;
    staged_report.into_iter().try_for_each(Staged::commit)?;

    let [fine, unmet, failed] = tally;
    if plan.is_batch {
        let kinds =
            [(fine - skipped, "done"), (skipped, "up to date"), (unmet, "failed the check"), (failed, "failed")];
        let kinds = kinds.iter().filter(|(count, _)| *count > 0).map(|(count, kind)| format!(", {count} {kind}"));
        let seconds = started.elapsed().as_secs_f64();
        say(&format!("{} in {seconds:.2} s{}\n", counted(share.len(), "input"), kinds.collect::<String>()));
    }
    Ok(if failed > 0 {
        Status::Failed
    } else if unmet > 0 {
        Status::Unmet
    } else {
        Status::Fine
    })
}

/// Does numbered pieces of work on all threads under a progress bar, and hands their results to `tell` in order.
pub fn in_order<T: Send>(
    count: usize,
    unit: &'static str,
    work: impl Fn(usize) -> T + Sync,
    mut tell: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let progress = Progress::new(unit, count > 1);
    let work = |(): &mut (), number| {
        let result = work(number);
        progress.step(count);
        result
    };
    crate::parallel::in_order(count, || (), work, |result| progress.suspend(|| tell(result)))
}

impl Inputs {
    /// Runs a command once or, with `--watch`, after each change.
    pub fn repeat(&self, run: impl Fn() -> Result<Status>) -> Result<Status> {
        if self.watch { self.watched.repeat(run) } else { run() }
    }

    /// Whether reading them is too little work for more than one thread.
    pub fn are_one_small_model(&self) -> bool {
        // A file of these formats may be small, and name or unpack to much more.
        let may_grow = |path: &Path| {
            self.read.is_scene(path) || matches!(Format::of_path(path), Some(Format::Gltf | Format::ThreeMf))
        };
        let is_small = |path: &Path| path.metadata().is_ok_and(|file| file.is_file() && file.len() < 48 << 10);
        matches!(&self.paths[..], [path] if self.inputs_from.is_none() && is_small(path) && !may_grow(path))
    }

    /// Notes files that the run reads, for `--watch`.
    pub fn note<'a>(&self, files: impl IntoIterator<Item = &'a Path>) {
        if self.watch {
            self.watched.add(files);
        }
    }

    /// `cameras` is `None` for a command that draws nothing.
    pub fn plan<'a>(&'a self, templates: &'a [PathBuf], cameras: Option<&'a Cameras>) -> Result<Plan<'a>> {
        self.note(self.inputs_from.as_deref());
        let mut paths = self.paths.clone();
        if let Some(list) = &self.inputs_from {
            let text = read_bytes(list).and_then(|bytes| Ok(str::from_utf8(&bytes)?.to_owned()));
            let text = text.with_context(|| list.display().to_string())?;
            let ends: &[char] = if text.contains('\0') { &['\0'] } else { &['\n', '\r'] };
            let lines = text.trim_start_matches('\u{feff}').split(ends);
            paths.extend(lines.filter(|line| !line.trim().is_empty()).map(PathBuf::from));
        }
        Plan::new(paths, &Request { read: &self.read, templates, cameras }, self.shard, |file| self.note([file]))
    }
}

/// Whether all outputs of an entry were written after all that it reads, as `make` judges.
fn is_up_to_date(plan: &Plan, index: usize, read: &ReadOptions) -> bool {
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    let entry = &plan.entries[index];
    // Only its name tells with which values an output was made.
    let is_named =
        |name: &str| plan.templates.iter().all(|template| template.to_string_lossy().contains(&format!("{{{name}}}")));
    if entry.take().is_some() && !read.define.iter().all(|define| is_named(define.name())) {
        return false;
    }
    let is_built_in =
        |file: &Path| !file.exists() && file.to_string_lossy().parse::<Pattern>().is_ok() && file != &*entry.path;
    let times: Option<Vec<_>> = entry.files().filter(|file| !is_built_in(file)).map(modified).collect();
    let Some(input) = times.and_then(|times| times.into_iter().max()) else { return false };
    let fresh = plan.known_outputs(entry).filter(|output| modified(output).is_some_and(|output| output > input));
    !plan.templates.is_empty() && fresh.count() == plan.templates.len()
}
