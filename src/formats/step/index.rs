//! One pass over the file finds where each entity starts. Entities are decoded later, and only if they are needed.

use memchr::memmem;

use super::entity::{Entity, Fields};
use super::error::{Error, Result};
use super::text::{after_comment, after_string, digits, keyword, skip_space};
use crate::parallel;

/// A piece of the file for one thread. Smaller ones cost more to hand out than to scan.
const CHUNK: usize = 128 * 1024;
const NO_ENTRY: u32 = u32::MAX;

/// The entities that nothing refers to, and from which all others are found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Root {
    /// Gives a product its representation.
    Definition,
    /// One product is a component of another.
    Usage,
    /// Places a usage.
    Placement,
    /// Relates two representations.
    Relationship,
    Style,
    /// Names a file that holds a product.
    Document,
    Representation,
}

fn root_kind(name: &[u8]) -> Option<Root> {
    Some(match name {
        b"CARTESIAN_POINT" | b"ORIENTED_EDGE" | b"DIRECTION" => return None,
        b"SHAPE_DEFINITION_REPRESENTATION" | b"PROPERTY_DEFINITION_REPRESENTATION" => Root::Definition,
        b"NEXT_ASSEMBLY_USAGE_OCCURRENCE" | b"ASSEMBLY_COMPONENT_USAGE" | b"QUANTIFIED_ASSEMBLY_COMPONENT_USAGE" => {
            Root::Usage
        }
        b"CONTEXT_DEPENDENT_SHAPE_REPRESENTATION" => Root::Placement,
        b"SHAPE_REPRESENTATION_RELATIONSHIP" | b"REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION" => Root::Relationship,
        b"STYLED_ITEM" | b"OVER_RIDING_STYLED_ITEM" | b"CONTEXT_DEPENDENT_OVER_RIDING_STYLED_ITEM" => Root::Style,
        b"APPLIED_DOCUMENT_REFERENCE" | b"APPLIED_EXTERNAL_IDENTIFICATION_ASSIGNMENT" => Root::Document,
        _ if name.ends_with(b"SHAPE_REPRESENTATION") => Root::Representation,
        _ => return None,
    })
}

#[derive(Clone, Copy)]
struct Entry {
    id: u64,
    start: u32,
    /// The next entry in the same bucket.
    next: u32,
}

/// A STEP file's text, indexed by entity number.
pub(super) struct Index<'a> {
    pub text: &'a [u8],
    header_end: usize,
    entries: Vec<Entry>,
    buckets: Vec<u32>,
    roots: Vec<(Root, u64)>,
}

/// What one piece of the file holds.
#[derive(Default)]
struct Scan {
    entries: Vec<Entry>,
    roots: Vec<(Root, u64)>,
    end: usize,
    /// Whether its last statement ends a section.
    closed: bool,
}

impl<'a> Index<'a> {
    pub fn new(text: &'a [u8]) -> Result<Self> {
        let header_end = memmem::find(text, b"ENDSEC").ok_or_else(|| cut_off(text))?;
        // Each piece starts at what looks like an entity. If one was inside a string, its neighbour runs past it.
        let guesses = (header_end..text.len()).step_by(CHUNK).skip(1).filter_map(|from| {
            let mut marks = memchr::memchr_iter(b';', &text[from..text.len().min(from + CHUNK)])
                .map(|at| skip_space(text, from + at + 1));
            marks.find(|&at| text.get(at) == Some(&b'#'))
        });
        let bounds: Vec<usize> = [header_end].into_iter().chain(guesses).chain([text.len()]).collect();
        let scans =
            parallel::map_range(bounds.len() - 1, text.len() as f64 / 1000.0, |i| scan(text, bounds[i], bounds[i + 1]));
        let mut whole = Scan { end: header_end, ..Scan::default() };
        whole.entries.reserve(scans.iter().flatten().map(|piece| piece.entries.len()).sum());
        for (piece, ends) in scans.into_iter().zip(bounds.windows(2)).filter(|(_, ends)| ends[0] < ends[1]) {
            if whole.end >= ends[1] {
                continue;
            }
            let piece = if whole.end == ends[0] { piece? } else { scan(text, whole.end, ends[1])? };
            whole.entries.extend(piece.entries);
            whole.roots.extend(piece.roots);
            (whole.end, whole.closed) = (piece.end, piece.closed);
        }
        if !whole.closed {
            return Err(cut_off(text));
        }

        let buckets = vec![NO_ENTRY; whole.entries.len().next_power_of_two()];
        let mut index = Self { text, header_end, entries: whole.entries, buckets, roots: whole.roots };
        for place in 0..index.entries.len() {
            let bucket = index.bucket(index.entries[place].id);
            index.entries[place].next = std::mem::replace(&mut index.buckets[bucket], place as u32);
        }
        Ok(index)
    }

    /// Neighbouring numbers get neighbouring buckets, which keeps lookups in the cache.
    #[inline]
    fn bucket(&self, id: u64) -> usize {
        let high = id >> self.buckets.len().trailing_zeros();
        id.wrapping_add(high.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & (self.buckets.len() - 1)
    }

    #[inline]
    pub fn get(&self, id: u64) -> Result<Entity<'a>> {
        let mut place = self.buckets[self.bucket(id)];
        while let Some(entry) = self.entries.get(place as usize) {
            if entry.id == id {
                return Entity::at(self.text, id, entry.start as usize);
            }
            place = entry.next;
        }
        Err(Error::entity(id, "it is referred to, but the file does not have it"))
    }

    /// The entities of one kind, in the file's order.
    pub fn roots(&self, kind: Root) -> impl Iterator<Item = Result<Entity<'a>>> {
        self.roots.iter().filter(move |root| root.0 == kind).map(|root| self.get(root.1))
    }

    /// The fields of the header's `FILE_NAME`.
    pub fn file_name(&self) -> Option<Fields<'a>> {
        let start = memmem::find(&self.text[..self.header_end], b"FILE_NAME")?;
        Entity::at(self.text, 0, start).ok().map(|entity| entity.fields())
    }
}

fn cut_off(text: &[u8]) -> Error {
    Error::syntax(text, text.trim_ascii_end().len(), "the file is cut off: it ends before its data does")
}

/// Indexes the statements that start from `at` up to `limit`.
fn scan(text: &[u8], mut at: usize, limit: usize) -> Result<Scan> {
    let mut found = Scan { entries: Vec::with_capacity(limit.saturating_sub(at) / 48), ..Scan::default() };
    while at < limit {
        if text[at] == b'#' {
            let unexpected =
                |at: usize, cause: &str| if at >= text.len() { cut_off(text) } else { Error::syntax(text, at, cause) };
            let (id, after) =
                digits(text, at + 1).ok_or_else(|| unexpected(at + 1, "expected an entity's number after '#'"))?;
            at = skip_space(text, after);
            if text.get(at) != Some(&b'=') {
                return Err(unexpected(at, "expected '=' after an entity's number"));
            }
            at = skip_space(text, at + 1);
            found.entries.push(Entry { id, start: at as u32, next: NO_ENTRY });
            let name = keyword(text, at);
            at = skip_space(text, at + name.len());
            if text.get(at) != Some(&b'(') {
                return Err(unexpected(at, "expected '(' after an entity's name"));
            }
            // The parts of a complex entity come in alphabetical order.
            let is_relationship =
                name.is_empty() && keyword(text, skip_space(text, at + 1)) == b"REPRESENTATION_RELATIONSHIP";
            found.roots.extend(
                if is_relationship { Some(Root::Relationship) } else { root_kind(name) }.map(|kind| (kind, id)),
            );
            found.closed = false;
        } else {
            match keyword(text, at) {
                b"END-ISO-10303-21" => return Ok(Scan { end: text.len(), closed: true, ..found }),
                b"ENDSEC" => found.closed = !found.entries.is_empty() || found.closed,
                b"DATA" | b"ANCHOR" | b"REFERENCE" => {}
                [] if matches!(text[at], b'<' | b'@' | b';') => {}
                _ if found.closed => return Ok(Scan { end: text.len(), ..found }),
                _ if memchr::memchr(b';', &text[at..]).is_none() => return Err(cut_off(text)),
                _ => return Err(Error::syntax(text, at, "expected an entity, which starts with '#'")),
            }
        }
        at = skip_space(text, after_statement(text, at).ok_or_else(|| cut_off(text))?);
    }
    Ok(Scan { end: at, ..found })
}

/// The place after the semicolon that ends a statement.
#[inline]
fn after_statement(text: &[u8], mut at: usize) -> Option<usize> {
    // Nearly every entity opens with a name, which spares one search.
    let first = skip_space(text, at + 1);
    if text[at] == b'(' && text.get(first) == Some(&b'\'') {
        at = after_string(text, first);
    }
    loop {
        at += memchr::memchr3(b';', b'\'', b'/', text.get(at..)?)?;
        at = match text[at] {
            b';' => return Some(at + 1),
            b'\'' => after_string(text, at),
            _ if text.get(at + 1) == Some(&b'*') => after_comment(text, at),
            _ => at + 1,
        };
    }
}
