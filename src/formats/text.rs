//! Words and numbers in the text formats.

use std::borrow::Cow;
use std::ops::Range;

use super::ReadError;
use super::references::quoted;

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
        Self::edited(text, text, range)
    }

    /// A place in an edited copy of a text, whose offsets are the original's.
    pub fn edited(text: &'a [u8], copy: &'a [u8], range: Range<usize>) -> Self {
        Self { text, end: range.end, rest: &copy[range] }
    }

    /// The number of bytes after the place.
    pub fn left(&self) -> usize {
        self.rest.len()
    }

    /// Moves past a byte, if it comes next.
    #[inline]
    pub fn take(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    #[inline]
    pub fn ends_word(&self) -> bool {
        self.rest.first().is_none_or(|&byte| byte <= b' ' || byte == b'#')
    }

    /// Moves past blanks, and returns whether nothing but a comment is left of this line.
    #[inline]
    pub fn ends_line(&mut self) -> bool {
        self.skip_blanks();
        self.ends_word()
    }

    /// The digits that come next, as a number. One past 2³⁰ is too large for any use, and is not told from it.
    #[inline]
    pub fn digits(&mut self) -> Option<u32> {
        let (before, mut value) = (self.rest.len(), 0u64);
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            value = (value * 10 + u64::from(digit - b'0')).min(1 << 30);
            self.rest = rest;
        }
        (self.rest.len() < before).then_some(value as u32)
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
    #[inline]
    pub fn rest_of_line(&mut self) -> &'a [u8] {
        if let [b'\n' | b'\r', ..] = self.rest {
            return &[];
        }
        let (line, rest) = self.rest.split_at(memchr::memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len()));
        self.rest = rest;
        line.trim_ascii()
    }

    /// The next word on this line, if it is a number; infinite and not-a-number included.
    #[inline]
    pub fn any_number(&mut self) -> Option<f64> {
        self.skip_blanks();
        let (value, length) = fast_float2::parse_partial::<f64, _>(self.rest).ok()?;
        let after = Self { rest: &self.rest[length..], ..*self };
        after.ends_word().then(|| self.rest = after.rest).map(|()| value)
    }

    /// The next word on this line as a finite number.
    #[inline]
    pub fn number(&mut self) -> Result<f64, ReadError> {
        let rest = self.rest;
        self.any_number()
            .filter(|value| value.is_finite())
            .ok_or_else(|| Self { rest, ..*self }.expected("a finite number"))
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
            _ => self.error(format!("expected {what}, found {}", quoted(&name(&word[..word.len().min(40)])))),
        }
    }

    /// Lets an unknown keyword pass, unless it is a known one run together with the next word.
    pub fn check_unknown(&self, keyword: &[u8]) -> Result<(), ReadError> {
        let is_joined = !keyword.starts_with(b"#") && keyword.windows(2).any(|pair| pair == "\u{a0}".as_bytes());
        if is_joined { Err(self.error("words are parted by a no-break space, not a plain one")) } else { Ok(()) }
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

/// A text without its byte order mark, and in UTF-8 where the mark says UTF-16.
pub fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (unit, rest): (fn([u8; 2]) -> u16, _) = match bytes {
        [0xff, 0xfe, rest @ ..] => (u16::from_le_bytes, rest),
        [0xfe, 0xff, rest @ ..] => (u16::from_be_bytes, rest),
        _ => return bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).into(),
    };
    String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>()).into_bytes().into()
}

/// A name from a file, whose encoding no format states.
pub fn name(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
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

/// Appends a number in the fewest digits that read back the same.
#[inline]
pub fn push_number(buffer: &mut Vec<u8>, number: impl zmij::Float) {
    let mut digits = zmij::Buffer::new();
    let digits = digits.format(number);
    buffer.extend_from_slice(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
}

/// Appends each number after a space.
#[inline]
pub fn push_numbers<F: zmij::Float>(buffer: &mut Vec<u8>, numbers: impl IntoIterator<Item = F>) {
    for number in numbers {
        buffer.push(b' ');
        push_number(buffer, number);
    }
}

#[inline]
pub fn push_integer(buffer: &mut Vec<u8>, integer: usize) {
    buffer.extend_from_slice(itoa::Buffer::new().format(integer as u32).as_bytes());
}

/// A name that cannot end its line, or join the next one to it.
pub fn one_line(name: &str) -> String {
    let breaks = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    name.replace(breaks, " ").replace('\\', "/").trim().to_owned()
}
