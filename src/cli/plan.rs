//! Which inputs a run has and which files each will write, settled before anything is read.

use std::ffi::{OsStr, OsString};
use std::hash::BuildHasher;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::WalkDir;

use super::output::{identity, is_pipe};
use super::variants::{Request, Staging, Take};
use crate::formats::Format;
use crate::scene_file::{SceneFile, Shot};

/// Stands for a part's name in the name of an output, which is then known only once the input is read.
pub const PART: &str = "{part}";
pub const VIEW: &str = "{view}";
pub const CAMERA: &str = "{camera}";

/// One input or, of a scene, one of its takes.
pub struct Entry {
    pub path: Box<Path>,
    /// How many folders below the one that was given it was found; `None` where it was named itself.
    depth: Option<u16>,
    /// `None` unless it is a scene.
    pub staging: Option<Box<Staging>>,
}

impl Entry {
    pub fn named(path: PathBuf) -> Self {
        Self { path: path.into(), depth: None, staging: None }
    }

    pub fn staged(&self, staging: Staging) -> Self {
        Self { path: self.path.clone(), depth: self.depth, staging: Some(staging.into()) }
    }

    pub fn take(&self) -> Option<&Take> {
        if let Some(Staging::Ready(take)) = self.staging.as_deref() { Some(take) } else { None }
    }

    /// What its scene says of its picture.
    pub fn shot(&self) -> Option<&Shot> {
        self.take()?.shot.as_ref()
    }

    /// Whether it is a scene that is already known to fail.
    pub fn is_broken(&self) -> bool {
        self.staging.is_some() && self.take().is_none()
    }

    /// The files that it is known to read.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        [&*self.path].into_iter().chain(self.staging.iter().flat_map(|staging| staging.files()).map(PathBuf::as_path))
    }

    /// Its path, for messages.
    pub fn name(&self) -> String {
        self.labelled(self.path.to_string_lossy().into_owned())
    }

    fn labelled(&self, name: String) -> String {
        self.take()
            .filter(|take| !take.label.is_empty())
            .map_or(name.clone(), |take| format!("{name} ({})", take.label))
    }

    /// Its path from the folder that was given, or else its file's name.
    pub fn short_name(&self) -> String {
        let dir = self.dir();
        self.labelled(dir.iter().chain(self.path.file_name()).map(OsStr::to_string_lossy).collect::<Vec<_>>().join("/"))
    }

    /// The output that a template names for this input.
    pub fn output(&self, template: &Path, part: &str) -> PathBuf {
        let Some(mut rest) = template.to_str().filter(|text| text.contains('{')) else { return template.to_owned() };
        let dir = self.dir();
        let value = |name: &str| -> Option<OsString> {
            Some(match (name, self.take().and_then(|take| take.value(name))) {
                ("{stem}", _) => self.stem().into(),
                ("{dir}", _) => dir.clone().into(),
                (PART, _) => part.into(),
                (VIEW, None) => "iso".into(),
                (CAMERA, None) => "default".into(),
                (_, value) => value?.into(),
            })
        };
        let mut filled = OsString::new();
        while let Some(brace) = rest.find('{') {
            let name = rest[brace..].split_inclusive('}').next().filter(|name| name.ends_with('}'));
            let (name, value) = name.and_then(|name| Some((name, value(name)?))).unwrap_or(("{", "{".into()));
            filled.extend([rest[..brace].as_ref(), value.as_os_str()]);
            rest = &rest[brace + name.len()..];
        }
        filled.push(rest);
        // An empty {dir} must not make the path absolute.
        Path::new(&filled).components().filter(|piece| template.has_root() || *piece != Component::RootDir).collect()
    }

    fn stem(&self) -> &OsStr {
        match self.path.file_name() {
            _ if is_pipe(&self.path) => "stdin".as_ref(),
            // The dot of `sphere:r=1.6` starts no extension.
            Some(name)
                if Format::of_path(&self.path).is_none()
                    && self.staging.is_none()
                    && name.as_encoded_bytes().contains(&b':') =>
            {
                name
            }
            _ => self.path.file_stem().unwrap_or_default(),
        }
    }

    fn dir(&self) -> PathBuf {
        let folders = self.path.components().count().saturating_sub(1);
        self.path.components().take(folders).skip(folders - usize::from(self.depth.unwrap_or(0))).collect()
    }
}

/// One of several equal shares of the inputs.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        let shard = numbers.map(|(index, count)| Self { index, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("expected I/N with I from 1 to N, as in 2/8")
    }
}

impl Shard {
    /// An input's share depends on its own name alone, so shards agree even while the folder changes under them.
    fn holds(self, entry: &Entry) -> bool {
        let mut checksum = flate2::Crc::new();
        checksum.update(entry.short_name().as_bytes());
        // The checksum is linear, so numbered names would crowd into a few shards without the multiplication.
        let mixed = checksum.sum().wrapping_mul(0x9e37_79b1);
        ((u128::from(mixed) * self.count as u128) >> 32) as usize == self.index - 1
    }
}

/// The inputs of a run, and the files that it must not write.
pub struct Plan<'a> {
    pub entries: Vec<Entry>,
    pub templates: &'a [PathBuf],
    /// Whether several inputs or a folder were given, or a scene has several takes.
    pub is_batch: bool,
    inputs: FxHashSet<Key>,
    /// For each output, the entry that writes it.
    writers: Mutex<FxHashMap<Key, u32>>,
    shard: Option<Shard>,
}

/// Stands for a file. A hash keeps the memory of a batch small, and one of 64 bits does not clash by chance.
type Key = u64;

fn key(path: &Path) -> Key {
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one(identity(path))
}

impl<'a> Plan<'a> {
    /// Searches the folders among the inputs, and checks that no output would replace an input or another output.
    /// `found` is told of the files that the run is known to read, even where the plan then fails.
    pub fn new(
        inputs: Vec<PathBuf>,
        request: &Request<'a>,
        shard: Option<Shard>,
        found: impl Fn(&Path),
    ) -> Result<Self> {
        let (mut entries, mut is_batch, templates) = (Vec::new(), inputs.len() != 1, request.templates);
        for input in inputs {
            if input.is_dir() {
                is_batch = true;
                entries.append(&mut search(&input, false)?);
            } else {
                entries.push(Entry::named(input));
            }
        }
        let entries = request.expand(entries)?;
        let mut plan =
            Self { entries, templates, is_batch, inputs: FxHashSet::default(), writers: Mutex::default(), shard };
        plan.leave_out_own_outputs();
        plan.is_batch |= plan.entries.len() > 1;
        let files: FxHashSet<&Path> = plan.entries.iter().flat_map(Entry::files).collect();
        files.iter().for_each(|file| found(file));
        plan.inputs = files.into_iter().filter(|file| !is_pipe(file)).map(key).collect();
        for template in templates {
            let is_fixed = ["{stem}", "{dir}"].iter().all(|name| !template.to_string_lossy().contains(name));
            let advice = "several inputs or a folder need an output template, as in -o 'out/{dir}/{stem}.ext'";
            ensure!(!(is_batch && is_fixed), "{}: {advice}", template.display());
        }
        for (index, entry) in plan.entries.iter().enumerate() {
            plan.known_outputs(entry).try_for_each(|output| plan.claim(index, &output))?;
        }
        Ok(plan)
    }

    /// The numbers of the entries that are this run's to work on.
    pub fn share(&self) -> Vec<usize> {
        (0..self.entries.len())
            .filter(|&index| self.shard.is_none_or(|shard| shard.holds(&self.entries[index])))
            .collect()
    }

    /// The outputs of an entry whose names do not depend on its content.
    pub fn known_outputs(&self, entry: &Entry) -> impl Iterator<Item = PathBuf> {
        self.templates
            .iter()
            .filter(|template| !is_per_part(template) && !entry.is_broken())
            .map(|template| entry.output(template, ""))
    }

    /// Reserves a file for the run as a whole to write.
    pub fn claim_for_run(&self, output: &Path) -> Result<()> {
        self.claim(self.entries.len(), output)
    }

    /// Reserves a file for an entry to write.
    pub fn claim(&self, index: usize, output: &Path) -> Result<()> {
        let key = key(output);
        ensure!(!self.inputs.contains(&key), "{}: an output may not replace an input", output.display());
        let writer = *self.writers.lock().expect("no panic under the lock").entry(key).or_insert(index as u32) as usize;
        if writer != index {
            let name = |index: usize| self.entries.get(index).map_or("the run itself".into(), Entry::name);
            bail!("{} and {} would both write {}", name(writer), name(index), output.display());
        }
        Ok(())
    }

    /// Drops the files that were found in a folder only because an earlier run of this command wrote them there.
    fn leave_out_own_outputs(&mut self) {
        if self.entries.iter().all(|entry| entry.depth.is_none()) {
            return;
        }
        // What stands before and after the part's name, or the whole path where there is none.
        let mut written = FxHashSet::default();
        let mut per_part = std::collections::BTreeSet::new();
        for entry in &self.entries {
            let own = key(&entry.path);
            written.extend(self.known_outputs(entry).map(|output| key(&output)).filter(|&output| output != own));
            for template in self.templates.iter().filter(|template| is_per_part(template)) {
                let output = identity(&entry.output(template, PART));
                per_part.extend(
                    output.to_string_lossy().split_once(PART).map(|(head, tail)| (head.to_owned(), tail.to_owned())),
                );
            }
        }
        let is_a_part = |path: &Path| {
            let path = identity(path).to_string_lossy().into_owned();
            let from = |end: usize| per_part.range((path[..end].to_owned(), String::new())..);
            let mut ends = path.char_indices().map(|(end, _)| end);
            ends.any(|end| {
                from(end).take_while(|(head, _)| *head == path[..end]).any(|(_, tail)| path[end..].ends_with(tail))
            })
        };
        let is_output =
            |entry: &Entry| written.contains(&key(&entry.path)) || !per_part.is_empty() && is_a_part(&entry.path);
        self.entries.retain(|entry| entry.depth.is_none() || !is_output(entry));
    }
}

pub fn is_per_part(template: &Path) -> bool {
    template.to_string_lossy().contains(PART)
}

/// The model files at any depth of a folder, in the order of their names. Hidden ones are left out.
pub fn search(folder: &Path, with_scenes: bool) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let is_hidden =
        |found: &walkdir::DirEntry| found.depth() > 0 && found.file_name().as_encoded_bytes().starts_with(b".");
    for found in WalkDir::new(folder).min_depth(1).into_iter().filter_entry(|found| !is_hidden(found)) {
        let found = found.with_context(|| format!("cannot search {}", folder.display()))?;
        let is_wanted = Format::of_path(found.path()).is_some() || with_scenes && SceneFile::is_scene(found.path());
        if !found.file_type().is_dir() && is_wanted {
            entries.push(Entry { depth: Some(found.depth() as u16 - 1), ..Entry::named(found.into_path()) });
        }
    }
    entries.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    ensure!(!entries.is_empty(), "{}: the folder holds no model files", folder.display());
    Ok(entries)
}
