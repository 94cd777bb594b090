//! A progress bar, for long work on a terminal.

use std::fmt::Write;
use std::io::IsTerminal;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

/// Work that ends sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

/// Counts steps of work. The bar is cleared when this is dropped.
pub struct Progress {
    unit: &'static str,
    /// `None` where no bar is ever shown.
    started: Option<Instant>,
    done: AtomicU64,
    bar: OnceLock<ProgressBar>,
}

impl Progress {
    pub fn new(unit: &'static str, wanted: bool) -> Self {
        let started = (wanted && std::io::stderr().is_terminal()).then(Instant::now);
        Self { unit, started, done: AtomicU64::new(0), bar: OnceLock::new() }
    }

    /// Counts one of `total` steps.
    pub fn step(&self, total: usize) {
        let Some(started) = self.started else { return };
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        if started.elapsed() > PATIENCE {
            self.bar.get_or_init(|| self.new_bar(total, started)).set_position(done);
        }
    }

    /// Takes the bar off the screen while something else is printed.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        match self.bar.get() {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    fn new_bar(&self, total: usize, started: Instant) -> ProgressBar {
        // The bar's own estimate would take the steps before it was shown as done in an instant.
        let left = move |state: &ProgressState, out: &mut dyn Write| {
            let time = started.elapsed().mul_f32((1.0 / state.fraction().max(1e-6) - 1.0).max(0.0));
            let _ = write!(out, "{:#}", HumanDuration(time));
        };
        let style =
            ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}, {left} left").expect("a valid template");
        let style = style.with_key("left", left);
        ProgressBar::new(total as u64).with_style(style).with_message(self.unit).with_finish(ProgressFinish::AndClear)
    }
}
