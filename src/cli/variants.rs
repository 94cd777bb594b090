//! The pieces of work that a scene makes: one for each set of its parameters' values, and for each camera.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use clap::Args;

use super::input::ReadOptions;
use super::plan::{CAMERA, Entry, PART, VIEW};
use crate::formats::file_name;
use crate::scene_file::{SceneError, SceneFile, Shot, Variant, spelled, unknown};

/// The most pictures or models that one scene may make.
const MAX_TAKES: usize = 10_000;

/// Which of a scene's cameras are drawn.
#[derive(Clone, Debug, Default, Args)]
#[command(about = None, long_about = None)]
pub struct Cameras {
    /// A scene's cameras to draw [default: all where the output's name holds {camera}, and otherwise the first]
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Camera")]
    camera: Vec<String>,
}

/// A scene with one set of values, and one camera.
pub struct Take {
    pub scene: Arc<SceneFile>,
    /// How long the scene's text took to read, for `--stats`.
    pub parsing: Duration,
    pub variant: Variant,
    /// `None` where the scene says nothing of pictures.
    pub shot: Option<Shot>,
    /// What stands for `{view}`.
    view: Option<String>,
    /// What tells it from the scene's other takes, as in `r=2 front`.
    pub label: String,
}

/// What an input that is a scene turned out to be.
pub enum Staging {
    Ready(Box<Take>),
    /// Why it cannot be worked on, and the files that it is known to name.
    Failed(String, Vec<PathBuf>),
}

impl Take {
    /// What stands for a `{name}` in an output's name.
    pub fn value(&self, name: &str) -> Option<String> {
        match name {
            VIEW => self.view.clone(),
            CAMERA => Some(file_name(self.shot.as_ref()?.camera.as_ref()?)),
            _ => self.scene.value(&self.variant, name.trim_matches(['{', '}'])).map(spelled),
        }
    }
}

impl Staging {
    /// The files that it reads, beside the scene itself.
    pub fn files(&self) -> Box<dyn Iterator<Item = &PathBuf> + '_> {
        match self {
            Self::Ready(take) => {
                Box::new(take.scene.files().iter().chain(take.shot.iter().flat_map(|shot| shot.render.images())))
            }
            Self::Failed(_, files) => Box::new(files.iter()),
        }
    }
}

/// What a command asks of the scenes among its inputs.
pub struct Request<'a> {
    pub read: &'a ReadOptions,
    /// The names of the outputs.
    pub templates: &'a [PathBuf],
    /// `None` for a command that draws nothing.
    pub cameras: Option<&'a Cameras>,
}

impl Request<'_> {
    /// The same entries, with each scene opened and in place of it its takes.
    pub fn expand(&self, entries: Vec<Entry>) -> Result<Vec<Entry>> {
        if !entries.iter().any(|entry| self.read.is_scene(&entry.path)) {
            self.read.refuse_defines()?;
            let is_chosen = self.cameras.is_some_and(|cameras| !cameras.camera.is_empty());
            ensure!(!is_chosen, "--camera needs a scene, and no input is one");
            return Ok(entries);
        }
        let mut expanded = Vec::new();
        for entry in entries {
            if !self.read.is_scene(&entry.path) {
                expanded.push(entry);
                continue;
            }
            let failed =
                |error: anyhow::Error, files: &[PathBuf]| vec![Staging::Failed(format!("{error:#}"), files.into())];
            let started = Instant::now();
            let stagings = match self.read.open_scene(&entry.path).map(Arc::new) {
                Ok(scene) => self.takes(&scene, started.elapsed()).unwrap_or_else(|error| failed(error, scene.files())),
                Err(error) => {
                    let files = error.downcast_ref().map(SceneError::files).unwrap_or_default().to_owned();
                    failed(error, &files)
                }
            };
            expanded.extend(stagings.into_iter().map(|staging| entry.staged(staging)));
        }
        Ok(expanded)
    }

    fn takes(&self, scene: &Arc<SceneFile>, parsing: Duration) -> Result<Vec<Staging>> {
        let sweep = scene.sweep(&self.read.define)?;
        self.check_names(scene, &sweep.names)?;
        let mut takes = Vec::new();
        let count = sweep.variants.len();
        for variant in sweep.variants {
            let value = |name: &String| Some(format!("{name}={}", spelled(scene.value(&variant, name)?)));
            let values: Vec<String> = sweep.names.iter().filter_map(value).collect();
            let shots = scene.shots(&variant)?;
            let (cameras, pictures) = (shots.len(), self.pictures(shots)?);
            ensure!(
                count * cameras.max(pictures.len()) <= MAX_TAKES,
                "its values times its cameras are over the limit of {MAX_TAKES}"
            );
            let are_several = pictures.len() > 1;
            for (shot, view) in pictures {
                let camera = shot.as_ref().and_then(|shot| shot.camera.clone());
                let mut names: Vec<String> = camera.into_iter().chain(view.clone()).filter(|_| are_several).collect();
                names.dedup();
                let label = [&values[..], &names].concat().join(" ");
                takes.push(Staging::Ready(
                    Take { scene: scene.clone(), parsing, variant: variant.clone(), shot, view, label }.into(),
                ));
            }
        }
        Ok(takes)
    }

    /// Refuses outputs whose names would not tell a sweep's results apart, or hold a name that stands for nothing.
    fn check_names(&self, scene: &SceneFile, swept: &[String]) -> Result<()> {
        let fixed = ["{stem}", "{dir}", VIEW, PART, CAMERA].map(|name| name.trim_matches(['{', '}']));
        let known = || scene.params().iter().map(String::as_str).chain(fixed);
        for template in self.templates.iter().map(|template| template.to_string_lossy()) {
            let names: Vec<&str> =
                template.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)).collect();
            if let Some(name) = names.iter().find(|name| known().all(|other| other != **name)) {
                bail!("{template}: {}", unknown("name", name, known()));
            }
            if let Some(name) = swept.iter().find(|name| !names.contains(&name.as_str())) {
                bail!("{template}: `{name}` has several values, so the output's name needs {{{name}}}");
            }
        }
        Ok(())
    }

    /// The shots that are to be drawn, each with what stands for `{view}`.
    fn pictures(&self, mut shots: Vec<Shot>) -> Result<Vec<(Option<Shot>, Option<String>)>> {
        let Some(Cameras { camera: wanted }) = self.cameras else {
            // Nothing is drawn, but its lights may be baked.
            return Ok(vec![(shots.into_iter().next(), None)]);
        };
        let holds = |name: &'static str| move |template: &PathBuf| template.to_string_lossy().contains(name);
        let [by_camera, by_view] = [CAMERA, VIEW].map(|name| self.templates.iter().any(holds(name)));
        if !wanted.is_empty() {
            let names = || shots.iter().filter_map(|shot| shot.camera.as_deref());
            let find = |name: &String| match shots.iter().find(|shot| shot.camera.as_ref() == Some(name)) {
                Some(shot) => Ok(shot.clone()),
                None => bail!(unknown("camera", name, names())),
            };
            shots = wanted.iter().map(find).collect::<Result<_>>()?;
        } else if !by_camera && !by_view {
            shots.truncate(1);
        }
        if let Some(template) =
            self.templates.iter().find(|template| ![CAMERA, VIEW].iter().any(|name| holds(name)(template)))
        {
            ensure!(
                shots.len() <= 1,
                "{}: several cameras are drawn, so the output's name needs {CAMERA}",
                template.display()
            );
        }
        if shots.is_empty() {
            return Ok(vec![(None, None)]);
        }
        let pictures = shots.into_iter().flat_map(|shot| match &shot.camera {
            Some(camera) if !by_camera => vec![(Some(shot.clone()), Some(file_name(camera)))],
            _ if by_view && !shot.render.view.is_empty() => {
                let each = super::render::per_view(Path::new(VIEW), &shot.render).into_iter();
                each.map(|(name, render)| (Some(Shot { render, ..shot.clone() }), name.to_str().map(Into::into)))
                    .collect()
            }
            _ => vec![(Some(shot), None)],
        });
        Ok(pictures.collect())
    }
}
