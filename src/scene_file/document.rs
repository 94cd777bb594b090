//! From bytes to tables, for a scene and all that it includes.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::fault::{Fault, Result};
use super::paint::image_file;
use super::params::Params;
use super::syntax::{Document, Material, Object};
use super::value::{Form, Tables};
use super::{SceneError, SceneFile};
use crate::formats::{self, quoted};

/// The newest version of the format.
const VERSION: u32 = 1;
/// The largest scene or texture file.
pub const MAX_BYTES: usize = 256 << 20;
/// How deep groups and included scenes may nest, taken together.
pub const MAX_DEPTH: usize = 50;
/// How deep tables and lists may nest. A group is a list and a table, and an object has a few levels of its own.
const MAX_LEVELS: usize = 2 * MAX_DEPTH + 20;

/// One file of a scene.
#[derive(Debug)]
pub struct Source {
    text: String,
    pub name: String,
    pub folder: PathBuf,
    pub document: Document,
    /// The objects of a long file that stand before the document's own.
    earlier: Vec<Tables<Object>>,
    pub params: Params,
    /// For each scene that it names, its place among the sources.
    pub includes: FxHashMap<String, usize>,
}

impl Source {
    pub fn locate(&self, fault: Fault) -> SceneError {
        fault.locate(&self.text)
    }

    /// The length of its text.
    pub fn len(&self) -> usize {
        self.text.len()
    }

    /// The objects at its top, each with its offset.
    pub fn objects(&self) -> impl Iterator<Item = (usize, &Object)> {
        self.earlier.iter().chain(&self.document.object).flat_map(Tables::tables)
    }
}

/// The files of a scene that have been read so far.
#[derive(Default)]
pub struct Sources {
    done: Vec<Source>,
    /// By its real path, each scene's place among those done, or `None` while it is being read.
    places: FxHashMap<PathBuf, Option<usize>>,
    depth: usize,
    bytes: usize,
    files: Vec<PathBuf>,
}

impl Sources {
    /// Adds a scene after those that it includes, and returns its place.
    pub fn add(&mut self, bytes: &[u8], path: Option<&Path>) -> std::result::Result<usize, SceneError> {
        self.bytes += bytes.len();
        if self.bytes > MAX_BYTES {
            return Err(SceneError::new(format!("the scene is over the limit of {} MiB", MAX_BYTES >> 20)));
        }
        formats::check_content(bytes).map_err(SceneError::new)?;
        let text = String::from_utf8(formats::decode(bytes).into_owned());
        let text = text.unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
        let (earlier, document) = parse(&text).map_err(|fault| fault.locate(&text))?;
        let params = Params::new(&document.params).map_err(|fault| fault.locate(&text))?;
        let name = path.and_then(Path::file_stem).map_or("model".into(), |stem| stem.to_string_lossy().into_owned());
        let folder = path.and_then(Path::parent).unwrap_or(Path::new("")).to_owned();
        let mut source = Source { text, name, folder, document, earlier, params, includes: FxHashMap::default() };

        let real = path.and_then(|path| path.canonicalize().ok());
        self.places.extend(real.clone().map(|real| (real, None)));
        self.depth += 1;
        source.includes = self.follow(&source).map_err(|fault| source.locate(fault))?;
        self.depth -= 1;
        self.places.extend(real.map(|real| (real, Some(self.done.len()))));
        self.done.push(source);
        Ok(self.done.len() - 1)
    }

    /// The sources, and each file that they name.
    pub fn finish(mut self) -> (Vec<Source>, Vec<PathBuf>) {
        self.files.sort_unstable();
        self.files.dedup();
        (self.done, self.files)
    }

    /// Notes the files that a scene names, and adds the scenes among them.
    fn follow(&mut self, source: &Source) -> Result<FxHashMap<String, usize>> {
        let mut materials: Vec<&Material> = source.document.materials.0.iter().map(|(_, table)| &**table).collect();
        let mut objects: Vec<&Object> = source.objects().map(|(_, object)| object).collect();
        let mut next = 0;
        while let Some(&object) = objects.get(next) {
            objects.extend(object.object.iter().flat_map(Tables::tables).map(|(_, member)| member));
            if let Some(Form::Table(material)) = object.material.as_deref() {
                materials.push(material);
            }
            next += 1;
        }
        let images = materials.iter().flat_map(|material| [&material.texture, &material.normal_map]);
        let images = images.chain(objects.iter().map(|object| &object.texture)).flatten();
        let mut seen = FxHashSet::default();
        let images = images.filter(|name| name.as_text().is_some_and(|name| seen.insert(name)));
        self.files.extend(images.filter_map(|name| image_file(&source.folder, name)));

        let (mut includes, mut seen) = (FxHashMap::default(), FxHashSet::default());
        for name in objects.iter().filter_map(|object| object.file.as_ref()).filter(|name| seen.insert(name.as_str())) {
            let path = file_path(&source.folder, name);
            self.files.push(path.clone());
            if !SceneFile::is_scene(&path) {
                continue;
            }
            let unreadable = |cause: String| name.fault(format!("cannot read {}: {cause}", quoted(name)));
            let place = match self.places.get(&path.canonicalize().map_err(|error| unreadable(error.to_string()))?) {
                Some(&Some(place)) => place,
                Some(None) => return Err(name.fault(format!("the scene {} includes itself", quoted(name)))),
                None if self.depth > MAX_DEPTH => return Err(name.fault(too_deep())),
                None => {
                    let added = self.add(&read_named(&path).map_err(unreadable)?, Some(&path));
                    added.map_err(|error| Fault::within(name.offset(), name, error))?
                }
            };
            includes.insert(name.to_string(), place);
        }
        Ok(includes)
    }
}

pub fn too_deep() -> String {
    format!("groups and included scenes nest deeper than the limit of {MAX_DEPTH}")
}

/// The file that a scene in `folder` means by a name, which may be spelled as on Windows.
pub fn file_path(folder: &Path, name: &str) -> PathBuf {
    folder.join(name.replace('\\', "/"))
}

/// The content of a file that a scene names. To open a pipe would be to wait for ever.
pub fn read_named(path: &Path) -> std::result::Result<Vec<u8>, String> {
    if path.exists() && !path.is_file() { Err("it is not a file".into()) } else { read(path) }
}

/// The content of a scene or an image. A device has no end, so the size is not taken on trust.
pub fn read(path: &Path) -> std::result::Result<Vec<u8>, String> {
    use std::io::Read;
    let read = || {
        let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
        let is_small = file.metadata()?.len() <= MAX_BYTES as u64;
        let is_small = is_small && file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)? <= MAX_BYTES;
        std::io::Result::Ok(is_small.then_some(bytes))
    };
    read().map_err(|error| error.to_string())?.ok_or(format!("it is over the limit of {} MiB", MAX_BYTES >> 20))
}

/// A text's tables. The parser needs some forty times the memory of its text, so a long list of objects is read in
/// runs, on all threads, and the rest of the text is read with blanks in their place.
fn parse(text: &str) -> Result<(Vec<Tables<Object>>, Document)> {
    /// Runs this long stay in the processor's cache.
    const RUN: usize = 16 << 10;
    const HEADER: &str = "\n[[object]]";

    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Run {
        object: Tables<Object>,
    }

    let header_from =
        |start: usize| Some(start + memchr::memmem::find(text.as_bytes().get(start..)?, HEADER.as_bytes())?);
    let cuts: Vec<usize> = std::iter::successors(header_from(0), |cut| header_from(cut + RUN)).collect();
    if let [first, .., last] = cuts[..] {
        // A cut within a string leaves a piece that is no TOML, and any error is left to the reading of the whole.
        let read = |run: &[usize]| tables::<Run>(&text[run[0]..=run[1]], run[0]).ok().map(|run| run.object);
        let runs: Option<Vec<_>> = cuts.par_windows(2).map(read).collect();
        let blanked = || [&text[..=first], &" ".repeat(last - first - 1), &text[last..]].concat();
        if let Some(runs) = runs
            && let Ok(head) = DeTable::parse(&text[..=first])
            && let Some(count) =
                head.get_ref().get("object").map_or(Some(0), |own| Some(own.get_ref().as_array()?.len()))
            && let Ok(mut document) = tables::<Document>(&blanked(), 0)
        {
            let before = document.object.as_mut().and_then(|objects| objects.take_first(count));
            return Ok((before.into_iter().chain(runs).collect(), document));
        }
    }
    Ok((Vec::new(), tables(text, 0)?))
}

/// Reads a text that starts at `offset` of its file.
fn tables<T: for<'de> Deserialize<'de>>(text: &str, offset: usize) -> Result<T> {
    let mut table = DeTable::parse(text).map_err(|error| Fault::of_toml(&error))?;
    check_kind(table.get_ref())?;
    table.get_mut().iter_mut().try_for_each(|(_, value)| shift(value, offset, 0))?;
    T::deserialize(Deserializer::from(table)).map_err(|error| Fault::of_toml(&error))
}

/// Refuses a later version, and a suite, before their keys are taken for mistakes.
fn check_kind(table: &DeTable) -> Result<()> {
    if let Some(case) = table.get("case") {
        return Err(Fault::new(case.span().start, "this is a suite, not a scene; `facetry test` runs it"));
    }
    let Some(version) = table.get("version") else { return Ok(()) };
    let number =
        version.get_ref().as_integer().and_then(|number| u32::from_str_radix(number.as_str(), number.radix()).ok());
    let cause = match number {
        Some(1..=VERSION) => return Ok(()),
        Some(later @ 1..) => {
            format!("version {later} of the format needs a newer facetry; this one reads up to {VERSION}")
        }
        _ => format!("`version` must be a whole number from 1; the newest is {VERSION}"),
    };
    Err(Fault::new(version.span().start, cause))
}

/// Adds to the offsets of a value, and refuses one that would overflow the stack when it is read.
fn shift(value: &mut Spanned<DeValue>, offset: usize, level: usize) -> Result<()> {
    let span = value.span().start + offset..value.span().end + offset;
    if level > MAX_LEVELS {
        return Err(Fault::new(span.start, too_deep()));
    }
    match value.get_mut() {
        DeValue::Array(items) => items.iter_mut().try_for_each(|item| shift(item, offset, level + 1))?,
        DeValue::Table(table) => table.iter_mut().try_for_each(|(_, value)| shift(value, offset, level + 1))?,
        _ => {}
    }
    if offset > 0 {
        *value = Spanned::new(span, std::mem::replace(value.get_mut(), DeValue::Boolean(false)));
    }
    Ok(())
}
