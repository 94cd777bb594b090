//! `[render]`, `[cameras]` and `[lights]`. They go through the parser of the command line, so each option of `render`
//! has the same name and meaning here.

use std::any::TypeId;

use clap::{Arg, ArgAction, Command, CommandFactory, Parser};
use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::json;

use super::document::Source;
use super::fault::{Fault, Result, unknown};
use super::params::spelled;
use super::scope::Scope;
use super::syntax::{Light, Settings};
use super::value::{At, Form, Scalar, Values, word};
use crate::formats::quoted;
use crate::render::{MAX_LIST, Options};
use crate::scene::{MeshOptions, Pattern};
use crate::settings;

const MAX_CAMERAS: usize = 1000;

/// The options of one picture of a scene.
#[derive(Clone, Debug, Default, Parser)]
#[command(no_binary_name = true, disable_help_flag = true, about = None, long_about = None)]
pub struct Shot {
    /// `None` in a scene without cameras.
    #[arg(skip)]
    pub camera: Option<String>,
    #[command(flatten)]
    pub render: Options,
    #[command(flatten)]
    pub mesh: MeshOptions,
}

impl Shot {
    /// The same, with the options that are given in place of its own.
    pub fn under(&self, render: &Options, mesh: &MeshOptions) -> Self {
        Self { camera: self.camera.clone(), render: render.clone().or(&self.render), mesh: mesh.clone().or(&self.mesh) }
    }
}

/// An option with its place in the file, and what would be typed for it.
#[derive(Clone)]
struct Setting {
    key: String,
    offset: usize,
    arguments: Vec<String>,
}

struct Reader<'a> {
    source: &'a Source,
    scope: Scope<'a>,
    command: Command,
    /// Each light's name, and how it is typed.
    lights: Vec<(&'a str, String)>,
}

pub fn all(source: &Source, scope: Scope) -> Result<Vec<Shot>> {
    let document = &source.document;
    if document.render.0.is_empty() && document.cameras.0.is_empty() && document.lights.0.is_empty() {
        return Ok(Vec::new());
    }
    if let Some((_, camera)) = document.cameras.0.get(MAX_CAMERAS) {
        return Err(camera.fault(format!("the scene is over the limit of {MAX_CAMERAS} cameras")));
    }
    if let Some((_, light)) = document.lights.0.get(MAX_LIST) {
        return Err(light.fault(format!("the scene is over the limit of {MAX_LIST} lights")));
    }
    let lights =
        document.lights.0.iter().map(|(name, light)| Ok((name.as_str(), spell_light(light.offset(), light, scope)?)));
    let mut reader = Reader { source, scope, command: Shot::command(), lights: lights.collect::<Result<_>>()? };
    let arguments = reader.lights.iter().map(|(_, light)| format!("--light={light}")).collect();
    let shared = reader.lay_over(vec![Setting { key: "light".into(), offset: 0, arguments }], &document.render)?;
    if document.cameras.0.is_empty() {
        return Ok(vec![reader.parse(&shared, document.render.0.first().map(|(_, value)| value.offset()))?]);
    }
    let shot = |(name, camera): &(String, At<Settings>)| {
        let settings = reader.lay_over(shared.clone(), camera)?;
        Ok(Shot { camera: Some(name.clone()), ..reader.parse(&settings, Some(camera.offset()))? })
    };
    document.cameras.0.iter().map(shot).collect()
}

impl Reader<'_> {
    /// Adds the settings of a table, in place of those that say the same thing.
    fn lay_over(&self, mut settings: Vec<Setting>, table: &Settings) -> Result<Vec<Setting>> {
        let mut own = Vec::new();
        for (key, values) in &table.0 {
            let name = key.replace('_', "-");
            let is_named = |arg: &&Arg| {
                arg.get_long().into_iter().chain(arg.get_all_aliases().into_iter().flatten()).any(|long| long == name)
            };
            let keys = || self.command.get_arguments().filter_map(Arg::get_long);
            let arg =
                self.command.get_arguments().find(is_named).ok_or_else(|| values.fault(unknown("key", key, keys())))?;
            let key = arg.get_long().unwrap_or_default();
            let arguments = self.spell(arg, values)?.into_iter().map(|value| format!("--{key}{value}")).collect();
            let rival = [["eye", "view"], ["view", "eye"]].into_iter().find(|pair| pair[0] == key).map(|pair| pair[1]);
            settings.retain(|setting| setting.key != key && Some(setting.key.as_str()) != rival);
            own.push(Setting { key: key.into(), offset: values.offset(), arguments });
        }
        Ok([settings, own].concat())
    }

    /// What follows the option's name, each time that it would be typed.
    fn spell(&self, arg: &Arg, values: &Values) -> Result<Vec<String>> {
        let (scope, items) = (self.scope, values.items());
        if !arg.get_action().takes_values() {
            let is_set = match &**values {
                Form::One(Scalar::Flag(flag)) => *flag,
                _ => scope.each::<1>(values)? != [0.0],
            };
            return Ok(vec![String::new(); is_set.into()]);
        }
        let is_size = arg.get_id() == "size" && items.len() == 2;
        let item = |&(offset, value): &(usize, &Scalar)| match value {
            Scalar::Text(text) if arg.get_id() == "light" => self.light(offset, text),
            Scalar::Text(text) if !is_size && !is_numeric(arg) => scope.text(offset, text),
            _ => scope.scalar(offset, value).map(spelled),
        };
        let items: Vec<String> = items.iter().map(item).collect::<Result<_>>()?;
        let items = if is_list(arg) { items } else { vec![items.join(if is_size { "x" } else { "," })] };
        Ok(items.into_iter().map(|item| format!("={item}")).collect())
    }

    /// One of `[lights]` by its name, or a light as it is typed.
    fn light(&self, offset: usize, text: &str) -> Result<String> {
        match self.lights.iter().find(|(name, _)| *name == text) {
            Some((_, light)) => Ok(light.clone()),
            None if text.contains(':') || text.eq_ignore_ascii_case("ambient") => self.scope.text(offset, text),
            None => Err(Fault::new(offset, unknown("light", text, self.lights.iter().map(|light| light.0)))),
        }
    }

    /// `table` is where an error lies that belongs to no one key.
    fn parse(&mut self, settings: &[Setting], table: Option<usize>) -> Result<Shot> {
        let offset_of =
            |key: &str| settings.iter().find(|setting| setting.key == key).map(|setting| setting.offset).or(table);
        let arguments = settings.iter().flat_map(|setting| &setting.arguments);
        let parsed = settings::parse::<Shot>(&mut self.command, arguments);
        let mut shot =
            parsed.map_err(|(key, cause)| Fault::new(offset_of(&key), cause.replace(char::is_control, " ")))?;
        let checks = [
            shot.render.check().map_err(|error| error.to_string()),
            shot.mesh.check().map_err(|error| error.to_string()),
        ];
        if let Some(cause) = checks.into_iter().find_map(|check| check.err()) {
            let key = cause.split("--").nth(1).and_then(|rest| rest.split([' ', ':']).next());
            return Err(Fault::new(offset_of(key.unwrap_or_default()), cause.replace("--", "")));
        }
        shot.render.find_images_in(&self.source.folder);
        let Options { texture, normal_map, environment, .. } = &shot.render;
        for (key, path) in [("texture", texture), ("normal-map", normal_map), ("environment", environment)] {
            if let Some(name) = path.as_ref().filter(|path| !path.exists()).map(|path| path.to_string_lossy())
                && name.parse::<Pattern>().is_err()
            {
                return Err(Fault::new(
                    offset_of(key),
                    format!("{} is no file and no built-in texture", quoted(&name)),
                ));
            }
        }
        Ok(shot)
    }
}

fn is_numeric(arg: &Arg) -> bool {
    let kinds = [
        TypeId::of::<f64>(),
        TypeId::of::<u32>(),
        TypeId::of::<u64>(),
        TypeId::of::<[f64; 2]>(),
        TypeId::of::<[f64; 3]>(),
    ];
    kinds.into_iter().any(|kind| arg.get_value_parser().type_id() == kind)
}

fn is_list(arg: &Arg) -> bool {
    matches!(arg.get_action(), ArgAction::Append)
}

/// A light as it is typed.
fn spell_light(offset: usize, light: &Light, scope: Scope) -> Result<String> {
    let mut pairs: Vec<(&str, usize, String)> = Vec::new();
    let list = |numbers: &[f64]| numbers.iter().map(f64::to_string).collect::<Vec<_>>().join(",");
    let Light { kind, from, at, target, angle, softness, size, attenuation, color, intensity } = light;
    for (key, vector) in [("from", from), ("at", at), ("target", target), ("attenuation", attenuation)] {
        let Some(vector) = vector else { continue };
        pairs.push((key, vector.offset(), list(scope.point(vector)?.as_slice())));
    }
    for (key, number) in [("angle", angle), ("softness", softness), ("intensity", intensity)] {
        let Some(number) = number else { continue };
        pairs.push((key, number.offset(), list(&[scope.number(number)?])));
    }
    if let Some(size) = size {
        pairs.push(("size", size.offset(), list(&scope.each::<2>(size)?)));
    }
    if let Some(color) = color {
        let [red, green, blue] = scope.color(color)?.bytes();
        pairs.push(("color", color.offset(), format!("#{red:02x}{green:02x}{blue:02x}")));
    }
    let settings: Vec<String> = pairs.iter().map(|(key, _, value)| format!("{key}={value}")).collect();
    let text = format!("{}:{}", word(&kind.0), settings.join(","));
    match text.parse::<crate::scene::Light>() {
        Ok(_) => Ok(text),
        Err(error) => {
            // What follows the cause is the spelling of the command line.
            let cause = error.split(';').next().unwrap_or_default();
            let (first, rest) = cause.split_once(' ').unwrap_or_default();
            let key = first.trim_end_matches('=');
            let offset = pairs.iter().find(|pair| pair.0 == key).map_or(offset, |pair| pair.1);
            Err(Fault::new(offset, if key == "it" { cause.into() } else { format!("{} {rest}", quoted(key)) }))
        }
    }
}

/// The schema of a table of options.
pub fn settings_schema(_: &mut SchemaGenerator) -> Schema {
    let describe = |arg: &Arg| {
        let words: Vec<String> = arg.get_possible_values().iter().map(|value| value.get_name().into()).collect();
        let mut schema = match arg.get_action().takes_values() {
            true if !words.is_empty() && !is_list(arg) => json!({ "enum": words }),
            true => json!({ "type": ["number", "string", "array"], "items": { "type": ["number", "string"] } }),
            false => json!({ "type": ["boolean", "number", "string"] }),
        };
        schema["description"] = arg.get_help().map(ToString::to_string).unwrap_or_default().into();
        Some((arg.get_long()?.to_owned(), schema))
    };
    let properties: serde_json::Map<_, _> = Shot::command().get_arguments().filter_map(describe).collect();
    json_schema!({ "type": "object", "properties": properties, "additionalProperties": false })
}
