//! Words and numbers in the text formats.

use std::ops::Range;

use super::ReadError;

/// Bytes of text that one task parses.
const PIECE: usize = 256 * 1024;

/// A place in a text that is read line by line. A line ends in LF, CR or both.
#[derive(Clone)]
pub struct Cursor<'a> {
    /// The whole text, so that errors can name their line.
    text: &'a [u8],
    rest: &'a [u8],
    end: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8], range: Range<usize>) -> Self {
        Self { text, end: range.end, rest: &text[range] }
    }

    pub fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    /// The next word on this line; empty at its end.
    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        self.skip_blanks();
        let length = self.rest.iter().position(|&byte| byte <= b' ').unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(length);
        self.rest = rest;
        word
    }

    /// Moves to the next word, on whichever line. Returns whether there is one.
    #[inline]
    pub fn seek_word(&mut self) -> bool {
        let start = self.rest.iter().position(|&byte| byte > b' ').unwrap_or(self.rest.len());
        self.rest = &self.rest[start..];
        !self.rest.is_empty()
    }

    /// What is left of this line, without blanks at its ends.
    pub fn rest_of_line(&mut self) -> &'a [u8] {
        let (line, rest) = self.rest.split_at(memchr::memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len()));
        self.rest = rest;
        line.trim_ascii()
    }

    /// The next word on this line as a finite number.
    #[inline]
    pub fn number(&mut self) -> Result<f64, ReadError> {
        self.skip_blanks();
        match fast_float2::parse_partial::<f64, _>(self.rest) {
            Ok((value, length)) if value.is_finite() && self.rest.get(length).is_none_or(|&byte| byte <= b' ') => {
                self.rest = &self.rest[length..];
                Ok(value)
            }
            _ => Err(self.expected("a finite number")),
        }
    }

    /// An error that says what should have come in place of the next word.
    #[cold]
    pub fn expected(&self, what: &str) -> ReadError {
        let word = self.clone().word();
        match word {
            [] if self.text[self.offset()..].trim_ascii().is_empty() => {
                self.error(format!("the file ends where {what} should be"))
            }
            [] => self.error(format!("the line ends where {what} should be")),
            _ => self.error(format!("expected {what}, found `{}`", excerpt(word))),
        }
    }

    #[cold]
    pub fn error(&self, cause: impl std::fmt::Display) -> ReadError {
        ReadError::in_text(self.text, self.offset(), cause)
    }

    #[inline]
    fn skip_blanks(&mut self) {
        while let [b' ' | b'\t', rest @ ..] = self.rest {
            self.rest = rest;
        }
    }
}

/// The start of a word, fit to be shown in a message.
pub fn excerpt(word: &[u8]) -> String {
    String::from_utf8_lossy(&word[..word.len().min(40)]).chars().flat_map(char::escape_debug).collect()
}

/// Cuts a text into pieces for parsing in parallel. `boundary` finds the first place to cut in the text that it is
/// given. The pieces depend on the text alone.
pub fn pieces(text: &[u8], boundary: impl Fn(&[u8]) -> Option<usize>) -> Vec<Range<usize>> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let cut = text.get(start + PIECE..).and_then(&boundary);
        let end = cut.map_or(text.len(), |cut| start + PIECE + cut);
        pieces.push(start..end);
        start = end;
    }
    pieces
}

/// Appends each number after a space, in the fewest digits that read back the same.
#[inline]
pub fn push_numbers<F: zmij::Float>(buffer: &mut Vec<u8>, numbers: impl IntoIterator<Item = F>) {
    for number in numbers {
        let mut digits = zmij::Buffer::new();
        let digits = digits.format(number);
        buffer.push(b' ');
        buffer.extend_from_slice(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
    }
}

/// A name that cannot end its line, or join the next one to it.
pub fn one_line(name: &str) -> String {
    let breaks = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    name.replace(breaks, " ").replace('\\', "/").trim().to_owned()
}
