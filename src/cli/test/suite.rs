//! From a suite's file to its cases.
//!
//! A case's settings go through the parser of the command line, so each option has the same name and spelling there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{ArgAction, CommandFactory, Parser};
use globset::GlobBuilder;
use serde::Deserialize;
use toml::{Spanned, Value};

use crate::cli::input::ReadOptions;
use crate::cli::output::identity;
use crate::cli::plan::{self, Entry, VIEW};
use crate::cli::render::per_view;
use crate::cli::variants::{Cameras, Request};
use crate::compare::ImageTolerance;
use crate::formats::{Format, UniqueNames, file_name};
use crate::render::Options;
use crate::scene::{MeshOptions, View, numbers};
use crate::scene_file::{Define, SceneFile};
use crate::settings;

/// The key of the values for a scene's parameters.
const PARAMS: &str = "params";

type Table = BTreeMap<Spanned<String>, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    defaults: Table,
    #[serde(default)]
    case: Vec<Spanned<Table>>,
}

/// The keys of a case.
#[derive(Clone, Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
pub struct Settings {
    #[arg(long)]
    name: Option<String>,
    #[arg(long)]
    input: Option<String>,
    #[arg(long)]
    golden: Option<PathBuf>,
    /// A picture for each, where `view` would make one sheet of them.
    #[arg(long, value_delimiter = ',')]
    views: Vec<View>,
    #[arg(long, action = ArgAction::Set)]
    pub closed: Option<bool>,
    #[arg(long)]
    pub volume: Option<f64>,
    #[arg(long)]
    pub volume_tolerance: Option<f64>,
    #[arg(long, value_parser = |text: &str| numbers::<6>(text).ok_or("expected [[xmin, ymin, zmin], [xmax, ymax, zmax]]"))]
    pub bounds: Option<[f64; 6]>,
    #[arg(long)]
    pub bounds_tolerance: Option<f64>,
    #[command(flatten)]
    pub image: ImageTolerance,
    #[command(flatten)]
    pub render: Options,
    #[command(flatten)]
    cameras: Cameras,
    #[command(flatten)]
    pub mesh: MeshOptions,
    #[command(flatten)]
    pub read: ReadOptions,
}

/// One input, and at most one picture of it.
pub struct Case {
    pub name: String,
    /// The name of the file that shows its failure.
    pub file_name: String,
    pub input: Arc<Entry>,
    pub golden: Option<PathBuf>,
    /// The folder of the goldens that its pattern could name, and how deep they may lie in it.
    pub golden_folder: Option<(PathBuf, usize)>,
    pub settings: Settings,
}

impl Settings {
    pub fn has_assertions(&self) -> bool {
        self.closed.is_some() || self.volume.is_some() || self.bounds.is_some()
    }
}

impl Case {
    /// The files that it reads, beside its golden.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.settings.render.images().map(PathBuf::as_path).chain(self.input.files())
    }
}

pub fn is_png(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
}

pub fn read(path: &Path) -> Result<Vec<Case>> {
    let text = std::fs::read_to_string(path).context("cannot read the file")?;
    let file: File = toml::from_str(&text).map_err(|error| anyhow!("{}", error.to_string().trim_end()))?;
    let line = |offset: usize| format!("line {}", 1 + text[..offset].matches('\n').count());
    let mut cases = Vec::new();
    for table in &file.case {
        let keys = file.defaults.iter().chain(table.get_ref());
        let merged: BTreeMap<String, (usize, &Value)> =
            keys.map(|(key, value)| (key.get_ref().replace('_', "-"), (key.span().start, value))).collect();
        let located = |(offset, cause): (Option<usize>, String)| {
            anyhow!("{}: {cause}", line(offset.unwrap_or(table.span().start)))
        };
        let mut settings = parse(&merged).map_err(located)?;
        settings.read.define.extend(params(table.get_ref()).map_err(located)?);
        let shared = params(&file.defaults).map_err(located)?;
        cases.extend(expand(settings, shared, path).with_context(|| line(table.span().start))?);
    }
    ensure!(!cases.is_empty(), "the suite has no [[case]]");
    let mut names = UniqueNames::default();
    cases.iter_mut().for_each(|case| case.file_name = names.take(&file_name(&case.name)) + ".png");
    Ok(cases)
}

/// The settings of a table, or what is wrong with them and at which offset.
fn parse(table: &BTreeMap<String, (usize, &Value)>) -> Result<Settings, (Option<usize>, String)> {
    let mut arguments = Vec::new();
    for (key, (_, value)) in table.iter().filter(|(key, _)| *key != PARAMS) {
        match value {
            Value::Boolean(set) if key != "closed" => arguments.extend(set.then(|| format!("--{key}"))),
            Value::Array(items) if items.iter().all(Value::is_str) => {
                arguments.extend(items.iter().map(|item| format!("--{key}={}", spelled(item))));
            }
            _ => arguments.push(format!("--{key}={}", spelled(value))),
        }
    }
    let parsed = settings::parse(&mut Settings::command(), arguments);
    parsed.map_err(|(key, cause)| (table.get(&key).map(|&(offset, _)| offset), cause))
}

/// The values that a table gives a scene's parameters, or what is wrong with them and at which offset.
fn params(table: &Table) -> Result<Vec<Define>, (Option<usize>, String)> {
    let Some((key, value)) = table.get_key_value(PARAMS) else { return Ok(Vec::new()) };
    let defines = value
        .as_table()
        .ok_or("`params` must be a table, as in { r = 2 }".to_owned())
        .and_then(|values| values.iter().map(|(name, value)| format!("{name}={}", spelled(value)).parse()).collect());
    defines.map_err(|cause| (Some(key.span().start), cause))
}

/// A value as it is typed on the command line.
fn spelled(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Boolean(set) => set.to_string(),
        Value::Array(items) => items.iter().map(spelled).collect::<Vec<_>>().join(","),
        other => format!("a {}", other.type_str()),
    }
}

/// A case for each input and picture of a table. `shared` has the `params` of the defaults.
fn expand(mut settings: Settings, shared: Vec<Define>, suite: &Path) -> Result<Vec<Case>> {
    let folder = suite.parent().unwrap_or(Path::new(""));
    let input = settings.input.take().context("the case has no `input`")?;
    settings.mesh.check()?;
    let template = settings.golden.take();
    ensure!(
        template.is_some() || settings.has_assertions(),
        "the case needs a `golden`, or `closed`, `volume` or `bounds`"
    );
    ensure!(template.as_deref().is_none_or(is_png), "a golden must be a .png file");
    let has = |name: &str| template.as_ref().is_some_and(|template| template.to_string_lossy().contains(name));
    if !settings.views.is_empty() {
        ensure!(has(VIEW), "with `views`, the golden's name needs {VIEW}");
        settings.render.view = std::mem::take(&mut settings.views);
    }
    settings.render.find_images_in(folder);

    let entries = find_inputs(&input, suite)?;
    ensure!(
        entries.len() == 1 || template.is_none() || has("{stem}"),
        "with several inputs, the golden's name needs {{stem}}"
    );
    let golden_folder = template.as_deref().and_then(Path::parent).map(|parent| {
        let fixed = leading_names(parent, &['{']);
        (folder.join(&fixed), if fixed == parent { 1 } else { usize::MAX })
    });
    let pictures: Vec<(Option<PathBuf>, Options)> = match &template {
        Some(template) => {
            per_view(template, &settings.render).into_iter().map(|(path, options)| (Some(path), options)).collect()
        }
        None => vec![(None, Options::default())],
    };
    if entries.iter().any(|entry| settings.read.is_scene(&entry.path)) {
        settings.read.define.splice(..0, shared);
    }
    let templates: Vec<PathBuf> = pictures.iter().filter_map(|(template, _)| template.clone()).collect();
    let request = Request { read: &settings.read, templates: &templates, cameras: Some(&settings.cameras) };
    let entries: Vec<Arc<Entry>> = request.expand(entries)?.into_iter().map(Arc::new).collect();
    let case = |entry: &Arc<Entry>, (template, render): &(Option<PathBuf>, Options)| {
        let golden = template.as_ref().map(|template| entry.output(template, ""));
        let own = golden.as_ref().map_or_else(
            || entry.short_name(),
            |golden| golden.with_extension("").to_string_lossy().replace('\\', "/"),
        );
        let name = match &settings.name {
            Some(name) if entries.len() * pictures.len() == 1 => name.clone(),
            Some(name) => format!("{name}: {own}"),
            None => own,
        };
        Case {
            name,
            file_name: String::new(),
            input: entry.clone(),
            golden: golden.map(|golden| folder.join(golden)),
            golden_folder: golden_folder.clone(),
            settings: Settings { render: render.clone(), ..settings.clone() },
        }
    };
    Ok(entries.iter().flat_map(|entry| pictures.iter().map(|picture| case(entry, picture))).collect())
}

/// What an `input` names: a file, a shape, or the models of a folder or of a glob. A glob finds scenes where it ends in
/// their extension.
fn find_inputs(input: &str, suite: &Path) -> Result<Vec<Entry>> {
    const WILD: [char; 4] = ['*', '?', '[', '{'];
    let folder = suite.parent().unwrap_or(Path::new(""));
    let path = folder.join(input);
    if path.is_dir() {
        return plan::search(&path, false);
    }
    if path.exists() || !input.contains(WILD) {
        let is_shape = !path.exists() && input.contains(':') && Format::of_path(&path).is_none();
        return Ok(vec![Entry::named(if is_shape { input.into() } else { path })]);
    }
    let fixed = leading_names(Path::new(input), &WILD);
    let pattern = Path::new(input).strip_prefix(&fixed)?.to_string_lossy();
    let glob = GlobBuilder::new(&pattern).literal_separator(true).case_insensitive(true).build()?.compile_matcher();
    let root = Path::new(".").join(folder).join(fixed);
    let mut entries = plan::search(&root, SceneFile::is_scene(&path))?;
    entries.retain(|entry| glob.is_match(entry.short_name()) && identity(&entry.path) != identity(suite));
    if entries.is_empty() {
        bail!("no model matches `{input}`");
    }
    Ok(entries)
}

/// The start of a path, up to the first name that holds one of some characters.
fn leading_names(path: &Path, characters: &[char]) -> PathBuf {
    path.iter().take_while(|name| !name.to_string_lossy().contains(characters)).collect()
}
