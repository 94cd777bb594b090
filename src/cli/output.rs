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
    target: PathBuf,
    state: State,
}

enum State {
    /// A pipe or a device, which is written directly.
    Direct,
    /// A file without a name, of which even a kill leaves nothing.
    Unnamed(File),
    Named(TempPath),
}

impl Staged {
    /// Opens an output, and makes the folders that it needs.
    pub fn create(path: &Path) -> Result<(Self, BufWriter<Box<Sink<'static>>>)> {
        let (staged, sink) = Self::open(path).with_context(|| cannot_write(path))?;
        Ok((staged, BufWriter::new(sink)))
    }

    /// Writes a whole output. It keeps no file open, so there may be any number of them.
    pub fn write<T>(path: &Path, write: impl FnOnce(&mut Sink) -> Result<T>) -> Result<(Self, T)> {
        let (mut staged, mut out) = Self::create(path)?;
        let value = write(&mut out).with_context(|| cannot_write(path))?;
        out.flush().and_then(|()| staged.name()).with_context(|| cannot_write(path))?;
        Ok((staged, value))
    }

    /// Puts the output in its target's place.
    pub fn commit(mut self) -> Result<()> {
        let placed = self.name().and_then(|()| match self.state {
            State::Named(temporary) => temporary.persist(&self.target).map_err(|failure| failure.error),
            _ => Ok(()),
        });
        placed.with_context(|| cannot_write(&self.target))
    }

    fn open(path: &Path) -> io::Result<(Self, Box<Sink<'static>>)> {
        let direct = || Self { target: path.to_owned(), state: State::Direct };
        if is_pipe(path) {
            return Ok((direct(), Box::new(Pipe(io::stdout()))));
        }
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Ok((direct(), Box::new(Pipe(File::create(path)?))));
        }
        // A link keeps pointing at the file that it names.
        let target = if existing.is_some() && path.is_symlink() { path.canonicalize()? } else { path.to_owned() };
        let folder = folder_of(&target);
        if !folder.is_dir() {
            fs::create_dir_all(folder)?;
        }
        let (file, state) = if let Some(file) = unnamed::create(folder) {
            (file.try_clone()?, State::Unnamed(file))
        } else {
            let (file, temporary) = hidden_in(folder, |path| File::create_new(path))?;
            (file, State::Named(temporary))
        };
        if let Some(existing) = existing {
            // Some file systems have no permissions to keep.
            let _ = file.set_permissions(existing.permissions());
        }
        Ok((Self { target, state }, Box::new(file)))
    }

    fn name(&mut self) -> io::Result<()> {
        if let State::Unnamed(file) = &self.state {
            self.state = State::Named(hidden_in(folder_of(&self.target), |path| unnamed::link(file, path))?.1);
        }
        Ok(())
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Has `make` put a file under a new, hidden name.
fn hidden_in<T>(folder: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    Ok(tempfile::Builder::new().prefix(".facetry-").suffix(".tmp").make_in(folder, make)?.into_parts())
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// `None` where the file system has no such files, or where they cannot be given a name.
    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        Path::new(&handle(&file)).exists().then_some(file)
    }

    pub fn link(file: &File, path: &Path) -> std::io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use std::fs::File;
    use std::path::Path;

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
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
