//! `--watch`: running a command again whenever a file that it read changes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};

use super::output::is_pipe;
use super::{Status, counted, error_line, say};

/// Asking costs a microsecond a file, works on every file system, and sees a file that an editor has replaced.
const POLL: Duration = Duration::from_millis(50);

/// The files and folders that a run has read.
#[derive(Default)]
pub struct Watched(Mutex<BTreeSet<PathBuf>>);

/// A file's time and size; `None` where it is missing.
type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    path.metadata().and_then(|metadata| Ok((metadata.modified()?, metadata.len()))).ok()
}

impl Watched {
    pub fn add<'a>(&self, paths: impl IntoIterator<Item = &'a Path>) {
        self.0.lock().expect("no panic under the lock").extend(paths.into_iter().map(Path::to_owned));
    }

    /// Runs, and runs again after each change, until the process is stopped. A run that fails is only reported.
    pub fn repeat(&self, run: impl Fn() -> Result<Status>) -> Result<Status> {
        loop {
            // A file's time comes from a coarser clock, which lags.
            let started = SystemTime::now() - POLL / 2;
            if let Err(error) = run() {
                say(&error_line(&error));
            }
            let paths = std::mem::take(&mut *self.0.lock().expect("no panic under the lock"));
            ensure!(!paths.iter().any(|path| is_pipe(path)), "--watch cannot read standard input again");
            ensure!(!paths.is_empty(), "there is nothing to watch");
            let stamps = || paths.iter().map(|path| stamp(path)).collect::<Vec<Stamp>>();
            let (mut seen, run_time) = (stamps(), started..=SystemTime::now());
            say(&format!("watching {}; Ctrl-C ends it\n", counted(paths.len(), "file")));
            // A file that was saved during the run may have been read before that.
            let mut has_changed = seen.iter().flatten().any(|(time, _)| run_time.contains(time));
            // An editor may write in several steps, so the next run waits for a quiet moment.
            loop {
                std::thread::sleep(POLL);
                let is_quiet = std::mem::replace(&mut seen, stamps()) == seen;
                if is_quiet && has_changed {
                    break;
                }
                has_changed |= !is_quiet;
            }
        }
    }
}
