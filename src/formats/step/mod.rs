//! The STEP reader: AP203, AP214 and AP242 in the text form of ISO 10303-21.
//!
//! One pass indexes the entities (`index`). The products and their placements are followed from the top (`links`,
//! `structure`), each body is decoded once (`topology`, `curves`, `surfaces`), and the tree is expanded into
//! instances (`assembly`). What no shape refers to is never parsed.

mod assembly;
mod curves;
mod entity;
mod error;
mod geometry;
mod index;
mod links;
mod splines;
mod structure;
mod style;
mod surfaces;
mod tessellated;
mod text;
mod topology;
mod units;

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};

use assembly::{Assembly, Component, Paint};
pub use error::Error;
use error::Result;
use index::Index;
use rustc_hash::FxHashMap;
use units::Units;

use super::references::{References, quoted};
use crate::brep::{Brep, FaceError};
use crate::scene::{Geometry, Model, Part};

/// The most text, so that 32 bits hold any place in it.
const MAX_BYTES: u64 = u32::MAX as u64;
/// The first line may follow this much other text, such as a mail's header.
const MAX_PREAMBLE: usize = 64 * 1024;

/// Reads a STEP file, plain or gzipped. `path` is where it lies, for its references to other files.
pub fn read(bytes: &[u8], path: Option<&Path>) -> Result<Model> {
    let open = path.map(Path::to_owned).into_iter().collect();
    let mut reader = Reader {
        assembly: Assembly::default(),
        references: References::new(path),
        open,
        done: FxHashMap::default(),
        depth: 0,
    };
    let root = reader.file(bytes)?;
    let model = Model { provenance: reader.references.provenance, ..reader.assembly.expand(root) };
    if model.instances.is_empty() {
        return Err(Error::File("the file has no solids or surfaces".into()));
    }
    Ok(model)
}

/// What the files of one model have given so far.
struct Reader {
    assembly: Assembly,
    references: References,
    /// The files being read, from the model's own on.
    open: Vec<PathBuf>,
    /// The component of each file that is read.
    done: FxHashMap<PathBuf, usize>,
    /// How many components are being read, one within another.
    depth: usize,
}

impl Reader {
    /// Reads one file, and returns the component that holds it.
    fn file(&mut self, bytes: &[u8]) -> Result<usize> {
        let text = unpacked(bytes)?;
        let is_magic = |window: &[u8]| window.eq_ignore_ascii_case(b"ISO-10303-21");
        if !text[..text.len().min(MAX_PREAMBLE)].windows(12).any(is_magic) {
            let cause = if text.trim_ascii().is_empty() {
                "the file is empty"
            } else {
                "not a STEP file: it does not start with ISO-10303-21"
            };
            return Err(Error::File(cause.into()));
        }
        let before = (self.assembly.parts.len(), self.assembly.components.len(), self.depth);
        self.text(&text).or_else(|error| {
            // Lower case and line breaks within tokens are rare, so only a file that trips the parser pays for them.
            let Error::Syntax { .. } = error else { return Err(error) };
            self.assembly.parts.truncate(before.0);
            self.assembly.paints.truncate(before.0);
            self.assembly.components.truncate(before.1);
            self.done.retain(|_, component| *component < before.1);
            self.depth = before.2;
            self.text(&text::normalised(&text))
                .map_err(|again| if let Error::Syntax { .. } = again { error } else { again })
        })
    }

    fn text(&mut self, text: &[u8]) -> Result<usize> {
        let index = Index::new(text)?;
        if self.references.provenance.system.is_none() {
            // The originating system is the sixth field, and the translator that stands in for it the fifth.
            let field = |place: usize| index.file_name()?.skipping(place).ok()?.string().ok();
            let named = [5, 4].into_iter().filter_map(field).map(|name| name.trim().to_owned());
            self.references.provenance.system =
                named.into_iter().find(|name| !name.is_empty() && !name.eq_ignore_ascii_case("unknown"));
        }
        structure::read(&index, self)
    }

    /// The component for a product that is kept in another file. If that cannot be read, it holds the failure, so
    /// that the rest of the model can still be had.
    fn sibling(&mut self, product: u64, name: &str) -> Result<usize> {
        let path = match self.references.find_within(name, self.open.last().map(PathBuf::as_path)) {
            Ok(path) => path,
            Err(cause) => {
                let failure = FaceError { entity: product, surface: "part in another file", cause };
                let body = self.reserve_body();
                self.assembly.parts[body] = Part {
                    name: name.into(),
                    geometry: Geometry::Exact(Brep { unreadable: vec![failure], ..Brep::default() }),
                };
                return self.assembly.add(Component { bodies: vec![body], ..Component::default() });
            }
        };
        let in_file = |cause: &dyn std::fmt::Display| Error::entity(product, format!("{}: {cause}", quoted(name)));
        let path = path.canonicalize().map_err(|error| in_file(&error))?;
        if let Some(&component) = self.done.get(&path) {
            return Ok(component);
        }

        if self.open.iter().any(|open| open.canonicalize().is_ok_and(|open| open == path)) {
            return Err(in_file(&"the files refer to each other in a circle"));
        }
        let bytes = super::Content::read(&path).map_err(|error| in_file(&error))?;
        self.open.push(path.clone());
        let component = self.file(&bytes).map_err(|error| in_file(&error))?;
        self.open.pop();
        self.done.insert(path, component);
        Ok(component)
    }

    /// The number for a body that is read later.
    fn reserve_body(&mut self) -> usize {
        self.assembly.parts.push(Part { name: String::new(), geometry: Geometry::Exact(Brep::default()) });
        self.assembly.paints.push(Paint::default());
        self.assembly.parts.len() - 1
    }

    fn fill_body(&mut self, body: usize, part: Part, paint: Paint) {
        (self.assembly.parts[body], self.assembly.paints[body]) = (part, paint);
    }

    fn note_units(&mut self, units: Units) {
        let name = units.length_name();
        if !self.references.provenance.units.contains(&name) {
            self.references.provenance.units.push(name);
        }
    }
}

fn unpacked(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    let mut text = Cow::Borrowed(bytes);
    if bytes.starts_with(&[0x1f, 0x8b]) {
        // STEP text packs to about a sixth. Far more than that is not a model.
        let (mut plain, most) = (Vec::new(), (200 * bytes.len() as u64 + (1 << 20)).min(MAX_BYTES));
        let read = flate2::read::MultiGzDecoder::new(bytes).take(most + 1).read_to_end(&mut plain);
        if read.map_err(|error| Error::File(format!("the gzipped file is damaged: {error}").into()))? as u64 > most {
            return Err(Error::File(format!("the gzipped file unpacks to over {most} bytes").into()));
        }
        text = Cow::Owned(plain);
    }
    if text.len() as u64 > MAX_BYTES {
        return Err(Error::File("the file is over 4 GiB".into()));
    }
    Ok(text)
}
