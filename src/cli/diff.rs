//! `facetry diff`: how two images or two models differ.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use image::{DynamicImage, GenericImageView, ImageFormat};
use serde_json::json;

use super::images::{image_format, save_image};
use super::info::decimal;
use super::input::{ReadOptions, read_bytes};
use super::output::{self, identity, is_pipe};
use super::{Status, counted, json_line, say};
use crate::compare::{ImageDiff, ImageTolerance, ModelDiff, Surface, decode_image, picture_of_changes};
use crate::formats::Format;
use crate::render::Size;
use crate::scene::{MeshOptions, Needs, Scene, View};

/// What git gives for the missing side of a file that was added or deleted.
const NO_FILE: &str = "/dev/null";

/// Compares two images by their pixels, or two models by their distance. Exits 1 where they differ.
#[derive(Args)]
pub struct Diff {
    /// The old image or model
    a: PathBuf,
    /// The new one, in any format
    b: PathBuf,
    /// Draw the changes in a .png or .jpg file
    #[arg(short, long, value_name = "PICTURE")]
    output: Option<PathBuf>,
    /// Print a line of JSON
    #[arg(long)]
    json: bool,
    /// Models are equal up to this distance [default: their two tolerances added]
    #[arg(long, value_name = "MM", help_heading = "Models", allow_negative_numbers = true)]
    max_distance: Option<f64>,
    /// The view of the picture [default: the corner from which most of the change shows]
    #[arg(long, help_heading = "Models", allow_hyphen_values = true)]
    view: Option<View>,
    /// The size of the picture [default: 1280x960]
    #[arg(long, value_name = "WxH", help_heading = "Models")]
    size: Option<Size>,
    #[command(flatten)]
    tolerance: ImageTolerance,
    #[command(flatten)]
    mesh: MeshOptions,
    #[command(flatten)]
    read: ReadOptions,
}

enum Side {
    Image(DynamicImage),
    Model(Box<(Scene, Surface)>),
}

/// What a comparison prints, for programs and for people.
struct Verdict {
    equal: bool,
    json: String,
    text: String,
}

impl Diff {
    pub fn run(&self) -> Result<Status> {
        self.mesh.check()?;
        ensure!(
            self.max_distance.is_none_or(|limit| limit >= 0.0 && limit.is_finite()),
            "--max-distance must be 0 or more"
        );
        ensure!(!(is_pipe(&self.a) && is_pipe(&self.b)), "only one side can come from standard input");
        self.output.iter().try_for_each(|path| image_format(path).map(drop))?;
        self.spare([&self.a, &self.b])?;
        if !self.read.is_scene(&self.a) && !self.read.is_scene(&self.b) {
            self.read.refuse_defines()?;
        }
        let verdict = if self.a == Path::new(NO_FILE) || self.b == Path::new(NO_FILE) {
            let text = if self.a == Path::new(NO_FILE) { "different: added\n" } else { "different: deleted\n" };
            Verdict { equal: false, json: json_line(&json!({ "equal": false })), text: text.to_owned() }
        } else {
            let load = |path: &Path| self.load(path).with_context(|| path.display().to_string());
            let (a, b) = rayon::join(|| load(&self.a), || load(&self.b));
            let ((a, warnings), (b, more_warnings)) = (a?, b?);
            say(&(warnings + &more_warnings));
            match (a, b) {
                // The process is about to end, which frees them faster.
                (Side::Image(a), Side::Image(b)) => self.images(&ManuallyDrop::new(a), &ManuallyDrop::new(b))?,
                (Side::Model(a), Side::Model(b)) => self.models(*a, *b)?,
                _ => bail!("of {} and {}, one is an image and one is a model", self.a.display(), self.b.display()),
            }
        };
        let text = if self.json { &verdict.json } else { &verdict.text };
        if self.output.as_deref().is_some_and(is_pipe) {
            say(text)
        } else {
            output::print(text)?
        }
        Ok(if verdict.equal { Status::Fine } else { Status::Unmet })
    }

    /// Refuses a picture that would replace one of some inputs.
    fn spare<'a>(&self, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
        let Some(path) = self.output.as_ref().filter(|path| !is_pipe(path)) else { return Ok(()) };
        let replaces = inputs.into_iter().any(|input| identity(input) == identity(path));
        ensure!(!replaces, "{}: an output may not replace an input", path.display());
        Ok(())
    }

    /// One side, and the lines of its warnings.
    fn load(&self, path: &Path) -> Result<(Side, String)> {
        let model = if Format::of_path(path).is_none() && (is_pipe(path) || path.exists()) {
            let bytes = read_bytes(path)?;
            if image::guess_format(&bytes).is_ok() || ImageFormat::from_path(path).is_ok() {
                return Ok((Side::Image(decode_image(&bytes)?), String::new()));
            }
            self.read.decode(path, &bytes)?
        } else {
            self.read.read(path)?
        };
        self.spare(&model.provenance.files)?;
        let mut warnings = model.provenance.warnings.clone();
        let drawn = self.output.is_some();
        let scene = model.mesh(&self.mesh, &Needs { normals: drawn, edges: drawn, ..Needs::default() })?;
        warnings.extend(scene.missing.iter().map(|face| format!("left out {face}")));
        let surface = Surface::new(&scene)?;
        let lines = warnings.iter().map(|warning| format!("warning: {}: {warning}\n", path.display()));
        Ok((Side::Model(Box::new((scene, surface))), lines.collect()))
    }

    fn images(&self, a: &DynamicImage, b: &DynamicImage) -> Result<Verdict> {
        let diff = ImageDiff::new(a, b, &self.tolerance)?;
        self.output.iter().try_for_each(|path| save_image(path, diff.picture()))?;
        let json = json!({ "equal": diff.equal, "pixels": diff.pixels, "sizes": [a.dimensions(), b.dimensions()] });
        let text = match (diff.equal, diff.pixels) {
            (true, 0) => "equal\n".to_owned(),
            (true, pixels) => format!("equal but for {}\n", counted(pixels as usize, "pixel")),
            (false, _) => format!("different: {diff}\n"),
        };
        Ok(Verdict { equal: diff.equal, json: json_line(&json), text })
    }

    fn models(&self, (scene_a, a): (Scene, Surface), (scene_b, b): (Scene, Surface)) -> Result<Verdict> {
        let diff = ModelDiff::new(&a, &b, self.max_distance);
        if let Some(path) = &self.output {
            save_image(path, picture_of_changes([scene_a, scene_b], [&a, &b], &diff, self.view, self.size)?)?;
        }
        let length = |value: f64| decimal(value, value * 100.0);
        let mut text = format!(
            "{}\ndistance  {} mm (no more than {}; equal up to {})\n",
            if diff.equal { "equal" } else { "different" },
            length(diff.distance),
            length(diff.distance_at_most),
            length(diff.max_distance),
        );
        if !diff.equal {
            let place = diff.location.map(|x| decimal(x, a.tree.bounds().diagonal()));
            text += &format!("where     ({}) on {}\n", place.join(", "), diff.location_on);
        }
        let (a, b) = (&a.summary, &b.summary);
        for (name, values, unit) in [("volume", a.volume.zip(b.volume), "mm³"), ("area", Some((a.area, b.area)), "mm²")]
        {
            let Some((a, b)) = values else { continue };
            let [from, to, change] = [a, b, b - a].map(|value| decimal(value, a.abs().max(b.abs())));
            let sign = if change.starts_with('-') { "" } else { "+" };
            text += &format!("{name:<10}{from} to {to} {unit} ({sign}{change})\n");
        }
        Ok(Verdict { equal: diff.equal, json: json_line(&diff), text })
    }
}
