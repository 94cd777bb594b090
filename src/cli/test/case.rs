//! Running one case.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use image::{DynamicImage, ImageFormat};

use super::suite::Case;
use crate::cli::images::{Grid, encode_image, save_image};
use crate::cli::info::{decimal, printable};
use crate::cli::{Status, counted, output};
use crate::compare::{Golden, ImageDiff};
use crate::render;
use crate::scene::{Model, Needs};

/// Recorded bounds are the same up to this share of their coordinates, which is rounding.
const ROUNDING: f64 = 1e-9;

pub struct Mode<'a> {
    pub update: bool,
    pub failures: &'a Path,
    /// Whether a failure's pictures are needed for a report.
    pub keep_pictures: bool,
}

/// From worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Error,
    Failed,
    Updated,
    Passed,
}

pub struct Outcome {
    pub name: String,
    pub verdict: Verdict,
    /// Why it failed.
    pub faults: Vec<String>,
    pub notes: Vec<String>,
    /// PNG files. Without a golden there is only the actual picture.
    pub actual: Option<Vec<u8>>,
    pub expected_and_difference: Option<[Vec<u8>; 2]>,
}

impl Verdict {
    pub fn status(self) -> Status {
        match self {
            Self::Error => Status::Failed,
            Self::Failed => Status::Unmet,
            Self::Updated | Self::Passed => Status::Fine,
        }
    }

    pub fn word(self) -> &'static str {
        ["error", "failed", "updated", "passed"][self as usize]
    }
}

impl Outcome {
    pub fn lines(&self) -> String {
        let details = self.faults.iter().chain(&self.notes).map(|line| format!("         {line}\n"));
        format!("{:<9}{}\n{}", self.verdict.word(), self.name, details.collect::<String>())
    }
}

impl Case {
    pub fn run(&self, mode: &Mode) -> Outcome {
        let (faults, notes, actual, expected_and_difference) = Default::default();
        let mut outcome = Outcome {
            name: printable(&self.name),
            verdict: Verdict::Passed,
            faults,
            notes,
            actual,
            expected_and_difference,
        };
        if let Err(error) = self.check(mode, &mut outcome) {
            outcome.verdict = Verdict::Error;
            outcome.faults.extend(format!("{error:#}").lines().map(printable));
        } else if !outcome.faults.is_empty() {
            outcome.verdict = Verdict::Failed;
        }
        outcome
    }

    fn check(&self, mode: &Mode, outcome: &mut Outcome) -> Result<()> {
        let (settings, input) = (&self.settings, || self.input.name());
        // A picture of an earlier failure would mislead.
        let _ = std::fs::remove_file(mode.failures.join(&self.file_name));
        let model = settings.read.read_entry(&self.input).with_context(input)?;
        outcome.notes.extend(model.provenance.warnings.iter().map(|warning| format!("warning: {warning}")));
        if settings.has_assertions() {
            outcome.faults = self.broken_assertions(model.clone()).with_context(input)?;
        }
        let Some(path) = &self.golden else { return Ok(()) };
        let bounds = model.bounds();
        let own = self.input.shot().map(|shot| shot.under(&settings.render, &settings.mesh));
        let (meshing, options) =
            own.as_ref().map_or((&settings.mesh, &settings.render), |own| (&own.mesh, &own.render));
        let image = render::picture(model, meshing, options).with_context(input)?;
        let actual = Golden::new(image, [bounds.min, bounds.max].map(|corner| corner.add_scalar(0.0).into()));
        self.compare(path, &actual, mode, outcome).with_context(|| path.display().to_string())
    }

    fn broken_assertions(&self, model: Model) -> Result<Vec<String>> {
        let settings = &self.settings;
        let scene = model.mesh(&settings.mesh, &Needs::default())?;
        let (summary, accuracy, mut faults) = (scene.summary(), scene.accuracy(), Vec::new());
        let open = format!("it has {}", counted(summary.open_edges, "open edge"));
        match settings.closed {
            Some(true) if !summary.closed => faults.push(format!("it is not closed: {open}")),
            Some(false) if summary.closed => faults.push("it is closed".to_owned()),
            _ => {}
        }
        let allowed = settings.volume_tolerance.unwrap_or(summary.area * accuracy);
        match (settings.volume, summary.volume) {
            (Some(_), None) => faults.push(format!("it has no volume: {open}")),
            (Some(expected), Some(actual)) if !is_within(&[actual], &[expected], allowed) => {
                let [actual, expected, allowed] = [actual, expected, allowed].map(|value| decimal(value, value));
                faults.push(format!("the volume is {actual} mm³, not {expected} ± {allowed}"));
            }
            _ => {}
        }
        let allowed = settings.bounds_tolerance.unwrap_or(accuracy);
        faults.extend(
            settings.bounds.and_then(|expected| bounds_fault(summary.bounds.as_flattened(), &expected, allowed)),
        );
        Ok(faults)
    }

    fn compare(&self, path: &Path, actual: &Golden, mode: &Mode, outcome: &mut Outcome) -> Result<()> {
        let update = |outcome: &mut Outcome| {
            outcome.verdict = Verdict::Updated;
            output::save(path, &actual.encode()?)
        };
        let keep = |image: &DynamicImage| mode.keep_pictures.then(|| encode_image(image, ImageFormat::Png)).transpose();
        let golden = match std::fs::read(path).map(|bytes| Golden::decode(&bytes)) {
            Ok(Ok(golden)) => golden,
            _ if mode.update => return update(outcome),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                outcome
                    .faults
                    .push(format!("the golden {} is missing; --update writes it", printable(&path.to_string_lossy())));
                outcome.actual = keep(&actual.image)?;
                return Ok(());
            }
            Err(error) => return Err(error.into()),
            Ok(Err(error)) => return Err(error.into()),
        };
        let diff = ImageDiff::new(&golden.image, &actual.image, &self.settings.image)?;
        let moved = actual.bounds.zip(golden.bounds).and_then(|(now, then)| {
            let rounding = then.as_flattened().iter().fold(0.0, |most: f64, x| most.max(x.abs() * ROUNDING));
            bounds_fault(now.as_flattened(), then.as_flattened(), self.settings.bounds_tolerance.unwrap_or(rounding))
        });
        let faults: Vec<String> = (!diff.equal).then(|| diff.to_string()).into_iter().chain(moved).collect();
        if mode.update {
            return if faults.is_empty() && golden.bounds.is_some() { Ok(()) } else { update(outcome) };
        }
        if golden.bounds.is_none() {
            outcome.notes.push("warning: the golden records no bounds; --update adds them".to_owned());
        }
        if faults.is_empty() {
            return Ok(());
        }
        outcome.faults.extend(faults);
        let difference = DynamicImage::from(diff.picture());
        let mut grid = Grid::new([difference.width(), difference.height()], 3, 3);
        let panes = [(&golden.image, "expected"), (&difference, "difference"), (&actual.image, "actual")];
        panes.iter().enumerate().for_each(|(number, (image, caption))| grid.place(number, &image.to_rgba8(), caption));
        let shown = mode.failures.join(&self.file_name);
        save_image(&shown, grid.image)?;
        outcome.notes.push(format!("see {}", shown.display()));
        outcome.actual = keep(&actual.image)?;
        outcome.expected_and_difference = keep(&golden.image)?.zip(keep(&difference)?).map(Into::into);
        Ok(())
    }
}

fn is_within(actual: &[f64], expected: &[f64], allowed: f64) -> bool {
    actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() <= allowed)
}

fn bounds_fault(actual: &[f64], expected: &[f64], allowed: f64) -> Option<String> {
    let moved =
        actual.iter().zip(expected).fold(0.0, |most: f64, (actual, expected)| most.max((actual - expected).abs()));
    let corners = |bounds: &[f64]| {
        let numbers: Vec<String> = bounds.iter().map(|&x| decimal(x, moved * 1000.0)).collect();
        format!("({}) to ({})", numbers[..3].join(", "), numbers[3..].join(", "))
    };
    (!is_within(actual, expected, allowed))
        .then(|| format!("the bounds are {}, not {}", corners(actual), corners(expected)))
}
