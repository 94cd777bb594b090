//! Reading an entity's fields, in order, straight from the file's text.

use super::error::{Error, Result};
use super::text::{after_string, decode, digits, keyword, skip_space};

/// The kinds that a complex entity may stand for, each with the part that holds its inherited fields, if any.
/// The first that it has decides.
const COMPLEX_KINDS: &[(&str, &str)] = &[
    ("B_SPLINE_CURVE_WITH_KNOTS", "B_SPLINE_CURVE"),
    ("B_SPLINE_SURFACE_WITH_KNOTS", "B_SPLINE_SURFACE"),
    ("BEZIER_CURVE", "B_SPLINE_CURVE"),
    ("BEZIER_SURFACE", "B_SPLINE_SURFACE"),
    ("UNIFORM_CURVE", "B_SPLINE_CURVE"),
    ("UNIFORM_SURFACE", "B_SPLINE_SURFACE"),
    ("QUASI_UNIFORM_CURVE", "B_SPLINE_CURVE"),
    ("QUASI_UNIFORM_SURFACE", "B_SPLINE_SURFACE"),
    ("BREP_WITH_VOIDS", "MANIFOLD_SOLID_BREP"),
    ("FACE_SURFACE", "FACE"),
    ("EDGE_CURVE", "EDGE"),
    ("REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION", "REPRESENTATION_RELATIONSHIP"),
];

/// One numbered entity.
#[derive(Clone)]
pub(super) struct Entity<'a> {
    pub id: u64,
    /// Its type. For a complex entity, that of the simple one with the same fields.
    pub kind: &'a [u8],
    text: &'a [u8],
    /// The place after the bracket that opens its fields.
    start: usize,
    /// For a complex entity, each part's type and start.
    parts: Vec<(&'a [u8], usize)>,
}

/// A cursor over an entity's fields.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    text: &'a [u8],
    at: usize,
    id: u64,
    /// Where the fields go on after this part's last, in a complex entity.
    then: Option<usize>,
    depth: u32,
}

impl<'a> Entity<'a> {
    #[inline]
    pub fn at(text: &'a [u8], id: u64, start: usize) -> Result<Self> {
        let kind = keyword(text, start);
        let mut entity = Self { id, kind, text, start: skip_space(text, start + kind.len()) + 1, parts: Vec::new() };
        if kind.is_empty() {
            entity.find_parts()?;
        }
        Ok(entity)
    }

    fn find_parts(&mut self) -> Result<()> {
        let text = self.text;
        let mut at = skip_space(text, self.start);
        while text.get(at) != Some(&b')') {
            let name = keyword(text, at);
            at = skip_space(text, at + name.len());
            if name.is_empty() || text.get(at) != Some(&b'(') {
                return Err(Error::syntax(text, at, "expected a part of a complex entity"));
            }
            self.parts.push((name, at + 1));
            at = skip_space(text, after_brackets(text, at)?);
            at = if text.get(at) == Some(&b',') { skip_space(text, at + 1) } else { at };
        }
        let known = COMPLEX_KINDS
            .iter()
            .map(|(kind, _)| kind.as_bytes())
            .find(|kind| self.parts.iter().any(|part| part.0 == *kind));
        let has_own_fields = |(name, start): &&(&[u8], usize)| {
            *name != b"REPRESENTATION_ITEM" && text.get(skip_space(text, *start)) != Some(&b')')
        };
        self.kind = known.or(self.parts.iter().find(has_own_fields).map(|part| part.0)).unwrap_or_default();
        Ok(())
    }

    #[inline]
    fn cursor(&self, start: usize) -> Fields<'a> {
        Fields { text: self.text, at: skip_space(self.text, start), id: self.id, then: None, depth: 0 }
    }

    /// The fields of one part of a complex entity.
    pub fn part(&self, name: &str) -> Option<Fields<'a>> {
        self.parts.iter().find(|part| part.0 == name.as_bytes()).map(|part| self.cursor(part.1))
    }

    /// All of its fields. A complex geometric or topological item's name is not among them.
    #[inline]
    pub fn fields(&self) -> Fields<'a> {
        let Some(&(_, own)) = self.parts.iter().find(|part| part.0 == self.kind) else {
            return self.cursor(self.start);
        };
        let inherited =
            COMPLEX_KINDS.iter().find(|(kind, _)| kind.as_bytes() == self.kind).and_then(|(_, base)| self.part(base));
        inherited.map_or(self.cursor(own), |fields| Fields { then: Some(own), ..fields })
    }

    /// A geometric or topological item's fields after its name.
    #[inline]
    pub fn after_name(&self) -> Result<Fields<'a>> {
        if self.parts.is_empty() { self.fields().skipping(1) } else { Ok(self.fields()) }
    }

    /// An item's name, or nothing.
    pub fn name(&self) -> String {
        self.part("REPRESENTATION_ITEM").unwrap_or_else(|| self.fields()).string().unwrap_or_default()
    }

    pub fn error(&self, cause: impl Into<Box<str>>) -> Error {
        Error::entity(self.id, cause)
    }

    /// The error for an entity that cannot serve as `wanted`, such as "a curve".
    pub fn is_not(&self, wanted: &str) -> Error {
        self.error(format!("{} is not supported as {wanted}", String::from_utf8_lossy(self.kind)))
    }
}

/// The place after the bracket that matches the one at `at`.
fn after_brackets(text: &[u8], mut at: usize) -> Result<usize> {
    let mut depth = 0_usize;
    loop {
        match text.get(at) {
            Some(b'(') => depth += 1,
            Some(b')') if depth == 1 => return Ok(at + 1),
            Some(b')') => depth -= 1,
            Some(b'\'') => at = after_string(text, at) - 1,
            Some(b'/') => at = skip_space(text, at).max(at + 1) - 1,
            Some(b';') | None => return Err(Error::syntax(text, at, "a bracket is not closed")),
            Some(_) => {}
        }
        at += 1;
    }
}

impl<'a> Fields<'a> {
    #[inline]
    fn peek(&self) -> u8 {
        self.text.get(self.at).copied().unwrap_or(b';')
    }

    #[cold]
    fn expected(&self, what: &str) -> Error {
        if self.peek().is_ascii_lowercase()
            || self.text[self.at.min(self.text.len())..].iter().take(2).any(|byte| matches!(byte, b'\r' | b'\n'))
        {
            return Error::syntax(self.text, self.at, format!("expected {what}"));
        }
        let rest = self.text.get(self.at..).unwrap_or_default();
        let found = rest.split(|byte| b",;\r\n".contains(byte)).next().unwrap_or_default();
        Error::entity(
            self.id,
            format!("expected {what}, found '{}'", String::from_utf8_lossy(&found[..found.len().min(24)])),
        )
    }

    /// Moves on from a value that ends at `end`.
    #[inline]
    fn pass(&mut self, end: usize) -> Result<()> {
        self.at = skip_space(self.text, end);
        match self.peek() {
            b',' => self.at = skip_space(self.text, self.at + 1),
            b')' if self.depth == 0 => self.at = self.then.take().map_or(self.at, |then| skip_space(self.text, then)),
            b')' => {}
            _ => return Err(Error::syntax(self.text, self.at, "expected ',' or ')' after a value")),
        }
        Ok(())
    }

    pub fn is_done(&self) -> bool {
        self.peek() == b')'
    }

    pub fn at_list(&self) -> bool {
        self.peek() == b'('
    }

    pub fn at_reference(&self) -> bool {
        self.peek() == b'#'
    }

    #[inline]
    pub fn skip(&mut self) -> Result<()> {
        let end = match self.peek() {
            b'\'' => after_string(self.text, self.at),
            b'*' | b'$' => self.at + 1,
            b')' | b';' => return Err(self.expected("another field")),
            _ => {
                let rest = &self.text[self.at..];
                let end = self.at
                    + rest
                        .iter()
                        .position(|byte| matches!(byte, b',' | b'(' | b')' | b';' | b'/'))
                        .unwrap_or(rest.len());
                if self.text.get(end) == Some(&b'(') { after_brackets(self.text, end)? } else { end }
            }
        };
        self.pass(end)
    }

    #[inline]
    pub fn skipping(mut self, count: usize) -> Result<Self> {
        (0..count).try_for_each(|_| self.skip())?;
        Ok(self)
    }

    /// How many fields are left.
    pub fn count(mut self) -> Result<usize> {
        let mut count = 0;
        while !self.is_done() {
            self.skip()?;
            count += 1;
        }
        Ok(count)
    }

    #[inline]
    pub fn reference(&mut self) -> Result<u64> {
        let number = if self.at_reference() { digits(self.text, self.at + 1) } else { None };
        let (id, end) = number.ok_or_else(|| self.expected("a reference"))?;
        self.pass(end).map(|()| id)
    }

    /// A reference, or `None` for any other value.
    #[inline]
    pub fn optional_reference(&mut self) -> Result<Option<u64>> {
        if self.at_reference() { self.reference().map(Some) } else { self.skip().map(|()| None) }
    }

    /// A number, bare or typed as in `LENGTH_MEASURE(25.4)`.
    #[inline]
    pub fn real(&mut self) -> Result<f64> {
        let typed = self.peek().is_ascii_uppercase();
        let mut start = self.at;
        if typed {
            start = skip_space(self.text, skip_space(self.text, start + keyword(self.text, start).len()) + 1);
        }
        match fast_float2::parse_partial::<f64, _>(self.text.get(start..).unwrap_or_default()) {
            Ok((value, length)) if value.is_finite() => self
                .pass(if typed { skip_space(self.text, start + length) + 1 } else { start + length })
                .map(|()| value),
            _ => Err(self.expected("a finite number")),
        }
    }

    pub fn integer(&mut self) -> Result<usize> {
        let before = *self;
        let value = self.real()?;
        if (0.0..4e9).contains(&value) && value.fract() == 0.0 {
            Ok(value as usize)
        } else {
            Err(before.expected("a whole number"))
        }
    }

    /// The word of a value such as `.MILLI.`; empty for `$`.
    #[inline]
    pub fn enumeration(&mut self) -> Result<&'a [u8]> {
        if self.peek() != b'.' {
            return self.skip().map(|()| &[][..]);
        }
        let word = keyword(self.text, self.at + 1);
        self.pass(self.at + word.len() + 2).map(|()| word)
    }

    /// A flag. Anything but false counts as true.
    #[inline]
    pub fn flag(&mut self) -> Result<bool> {
        self.enumeration().map(|word| !matches!(word, b"F" | b"FALSE"))
    }

    /// A string; empty for any other value.
    pub fn string(&mut self) -> Result<String> {
        let start = self.at;
        self.skip()?;
        let quoted = self.text[start] == b'\'';
        Ok(if quoted { decode(&self.text[start + 1..after_string(self.text, start) - 1]) } else { String::new() })
    }

    /// Calls `item` until it has read all of a list. `$` is an empty one.
    #[inline]
    pub fn each(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.peek() == b'$' {
            return self.skip();
        }
        if !self.at_list() {
            return Err(self.expected("a list"));
        }
        (self.at, self.depth) = (skip_space(self.text, self.at + 1), self.depth + 1);
        while !self.is_done() {
            item(self)?;
        }
        self.depth -= 1;
        self.pass(self.at + 1)
    }

    #[inline]
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.each(|fields| item(fields).map(|value| items.push(value)))?;
        Ok(items)
    }

    /// The references in a list, without its other values.
    pub fn references(&mut self) -> Result<Vec<u64>> {
        let mut ids = Vec::new();
        self.each(|fields| fields.optional_reference().map(|id| ids.extend(id)))?;
        Ok(ids)
    }

    /// A list of two or three numbers.
    #[inline]
    pub fn coordinates(&mut self) -> Result<[f64; 3]> {
        let (before, mut values, mut count) = (*self, [0.0; 3], 0);
        self.each(|fields| {
            (values[count.min(2)], count) = (fields.real()?, count + 1);
            Ok(())
        })?;
        if (2..=3).contains(&count) { Ok(values) } else { Err(before.expected("two or three coordinates")) }
    }
}
