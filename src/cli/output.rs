//! Files that appear whole or not at all, and standard output.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempPath;

use crate::formats::Sink;

/// Whether a path stands for standard input or output.
pub fn is_pipe(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// An output that is written beside its target. Dropping it leaves the target as it was.
pub struct Staged {
    /// The temporary file and its target; `None` for a pipe or a device, which is written directly.
    rename: Option<(TempPath, PathBuf)>,
}

impl Staged {
    /// Opens an output, and makes the folders that it needs.
    pub fn create(path: &Path) -> Result<(Self, BufWriter<Box<Sink<'static>>>)> {
        let (rename, sink) = open(path).with_context(|| cannot_write(path))?;
        Ok((Self { rename }, BufWriter::new(sink)))
    }

    /// Writes a whole output.
    pub fn write<T>(path: &Path, write: impl FnOnce(&mut Sink) -> Result<T>) -> Result<(Self, T)> {
        let (staged, mut out) = Self::create(path)?;
        let value = write(&mut out).with_context(|| cannot_write(path))?;
        out.flush().with_context(|| cannot_write(path))?;
        Ok((staged, value))
    }

    /// Puts the output in its target's place.
    pub fn commit(self) -> Result<()> {
        let Some((temporary, target)) = self.rename else { return Ok(()) };
        temporary.persist(&target).map_err(|failure| failure.error).with_context(|| cannot_write(&target))
    }
}

/// Writes one file and puts it in place.
pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    Staged::write(path, |out| Ok(out.write_all(bytes)?))?.0.commit()
}

/// Writes to standard output.
pub fn print(text: &str) -> Result<()> {
    save(Path::new("-"), text.as_bytes())
}

fn cannot_write(path: &Path) -> String {
    if is_pipe(path) {
        "cannot write to standard output".to_owned()
    } else {
        format!("cannot write {}", path.display())
    }
}

type Opened = (Option<(TempPath, PathBuf)>, Box<Sink<'static>>);

fn open(path: &Path) -> io::Result<Opened> {
    if is_pipe(path) {
        return Ok((None, Box::new(Pipe(io::stdout()))));
    }
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return Ok((None, Box::new(Pipe(File::create(path)?))));
    }
    // A link keeps pointing at the file that it names.
    let target = if existing.is_some() && path.is_symlink() { path.canonicalize()? } else { path.to_owned() };
    let folder = target.parent().unwrap_or(Path::new(""));
    let create = || {
        let create_new = |path: &Path| File::create_new(path);
        tempfile::Builder::new().prefix(".facetry-").suffix(".tmp").make_in(folder, create_new)
    };
    let temporary = match create() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => fs::create_dir_all(folder).and_then(|()| create())?,
        other => other?,
    };
    let (file, temporary) = temporary.into_parts();
    if let Some(existing) = existing {
        // Some file systems have no permissions to keep.
        let _ = file.set_permissions(existing.permissions());
    }
    Ok((Some((temporary, target)), Box::new(file)))
}

/// A reader that has seen enough is no error.
struct Pipe<W>(W);

impl<W: Write> Write for Pipe<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush(), ())
    }
}

fn unless_closed<T>(result: io::Result<T>, otherwise: T) -> io::Result<T> {
    result.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(otherwise) } else { Err(error) })
}

/// A spelling that is the same for all paths to one file, whether or not it exists yet.
pub fn identity(path: &Path) -> PathBuf {
    let existing = |folder: &Path| if folder.as_os_str().is_empty() { Path::new(".") } else { folder }.canonicalize();
    let found = path.ancestors().find_map(|folder| Some((existing(folder).ok()?, path.strip_prefix(folder).ok()?)));
    let Some((mut resolved, rest)) = found else { return path.to_owned() };
    for component in rest.components() {
        match component {
            Component::ParentDir => _ = resolved.pop(),
            Component::CurDir => {}
            name => resolved.push(name),
        }
    }
    // `..` after a folder that is yet to be made may lead back to a link.
    if rest.components().any(|component| component == Component::ParentDir) { identity(&resolved) } else { resolved }
}
