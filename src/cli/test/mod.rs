//! `facetry test`: a suite of pictures against their goldens.

mod case;
mod report;
mod suite;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use walkdir::WalkDir;

use self::case::{Mode, Outcome, Verdict};
use self::suite::Case;
use super::batch::in_order;
use super::output::{self, identity};
use super::{Status, counted, say};
use crate::scene::NamePattern;

/// Checks a suite of pictures against their goldens. Exits 1 where one differs or is missing.
#[derive(Args)]
pub struct Test {
    /// The suite
    #[arg(value_name = "FILE", default_value = "facetry.toml")]
    suite: PathBuf,
    /// Run only the cases whose name holds this text or matches this pattern; may repeat
    #[arg(long, value_name = "NAME")]
    filter: Vec<String>,
    /// Write the goldens that are missing or differ, and list those that no case uses
    #[arg(long)]
    update: bool,
    /// Write a page of the results, which needs no other file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Where pictures of failures go [default: facetry-failures, beside the suite]
    #[arg(long, value_name = "FOLDER")]
    failures: Option<PathBuf>,
}

impl Test {
    pub fn run(&self) -> Result<Status> {
        let all = suite::read(&self.suite).with_context(|| self.suite.display().to_string())?;
        let failures = self.failures.clone().unwrap_or_else(|| self.suite.with_file_name("facetry-failures"));
        let used = self.check_outputs(&all, &failures)?;
        let patterns: Vec<NamePattern> = self.filter.iter().filter_map(|text| text.parse().ok()).collect();
        let is_chosen = |case: &&Case| {
            self.filter.is_empty()
                || self.filter.iter().any(|text| case.name.contains(text))
                || patterns.iter().any(|pattern| pattern.matches(&case.name))
        };
        let cases: Vec<&Case> = all.iter().filter(is_chosen).collect();
        ensure!(!cases.is_empty(), "{}: no case has such a name", self.suite.display());

        let mode = Mode { update: self.update, failures: &failures, keep_pictures: self.html.is_some() };
        let mut outcomes = Vec::new();
        let tell = |outcome: Outcome| {
            let lines = outcome.lines();
            if outcome.verdict == Verdict::Error {
                say(&lines)
            } else {
                output::print(&lines)?
            }
            outcomes.push(outcome);
            Ok(())
        };
        in_order(cases.len(), "cases", |number| cases[number].run(&mode), tell)?;
        // Only a folder that is left empty goes.
        let _ = std::fs::remove_dir(&failures);

        let title = self.suite.file_name().unwrap_or_default().to_string_lossy();
        self.junit.iter().try_for_each(|path| output::save(path, report::junit(&title, &outcomes)?.as_bytes()))?;
        self.html.iter().try_for_each(|path| output::save(path, report::html(&title, &outcomes)?.as_bytes()))?;
        if self.update {
            let unused = unused_goldens(&all, &used, &failures);
            output::print(&unused.iter().map(|path| format!("unused   {}\n", path.display())).collect::<String>())?;
        }
        output::print(&format!("{}: {}\n", counted(outcomes.len(), "case"), report::tally(&outcomes)))?;
        Ok(outcomes.iter().map(|outcome| outcome.verdict.status()).max().unwrap_or(Status::Fine))
    }

    /// Refuses a run that would write a file twice or over an input. Returns all files that the suite uses.
    fn check_outputs(&self, cases: &[Case], failures: &Path) -> Result<BTreeSet<PathBuf>> {
        let inputs = cases.iter().flat_map(Case::inputs).chain([self.suite.as_path()]);
        let mut files: BTreeSet<PathBuf> = inputs.map(identity).collect();
        let goldens = cases.iter().filter_map(|case| case.golden.as_ref()).map(|path| (path, self.update));
        let pictures: Vec<PathBuf> = cases.iter().map(|case| failures.join(&case.file_name)).collect();
        let others = pictures.iter().chain(&self.html).chain(&self.junit);
        for (path, is_written) in goldens.chain(others.map(|path| (path, true))) {
            let is_new = files.insert(identity(path));
            ensure!(is_new || !is_written, "{}: it is an input, or would be written twice", path.display());
        }
        Ok(files)
    }
}

/// The PNG files that lie among the goldens, but that no case uses.
fn unused_goldens(cases: &[Case], used: &BTreeSet<PathBuf>, failures: &Path) -> BTreeSet<PathBuf> {
    let folders: BTreeSet<&(PathBuf, usize)> = cases.iter().filter_map(|case| case.golden_folder.as_ref()).collect();
    let failures = identity(failures);
    let is_unused = |path: &PathBuf| {
        let file = identity(path);
        suite::is_png(path) && !used.contains(&file) && !file.starts_with(&failures)
    };
    let files =
        folders.into_iter().flat_map(|(folder, depth)| WalkDir::new(Path::new(".").join(folder)).max_depth(*depth));
    files
        .flatten()
        .map(|entry| entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned())
        .filter(is_unused)
        .collect()
}
