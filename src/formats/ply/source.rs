//! The numbers after the header of a PLY file.

use crate::formats::ReadError;
use crate::formats::scalar::Scalar;
use crate::formats::text::Cursor;

pub trait Source<'a> {
    fn number(&mut self, scalar: Scalar) -> Result<f64, ReadError>;
    fn bytes_left(&self) -> usize;
    fn error(&self, cause: String) -> ReadError;
    /// Itself, where rows of a fixed size can be found without reading those before them.
    fn binary(&mut self) -> Option<&mut Binary<'a>> {
        None
    }
}

impl Source<'_> for Cursor<'_> {
    #[inline]
    fn number(&mut self, _: Scalar) -> Result<f64, ReadError> {
        self.seek_word();
        self.any_number().ok_or_else(|| self.expected("a number"))
    }

    fn bytes_left(&self) -> usize {
        self.left()
    }

    fn error(&self, cause: String) -> ReadError {
        Cursor::error(self, cause)
    }
}

#[derive(Clone, Copy)]
pub struct Binary<'a> {
    pub rest: &'a [u8],
    /// Of the whole file.
    pub length: usize,
    pub big_endian: bool,
}

impl<'a> Source<'a> for Binary<'a> {
    #[inline(always)]
    fn number(&mut self, scalar: Scalar) -> Result<f64, ReadError> {
        let Some((bytes, rest)) = self.rest.split_at_checked(scalar.size()) else {
            return Err(self.error("the file is cut off".to_owned()));
        };
        self.rest = rest;
        Ok(scalar.read(bytes, self.big_endian))
    }

    fn bytes_left(&self) -> usize {
        self.rest.len()
    }

    #[cold]
    fn error(&self, cause: String) -> ReadError {
        ReadError::at(format_args!("byte {}", self.length - self.rest.len()), cause)
    }

    fn binary(&mut self) -> Option<&mut Binary<'a>> {
        Some(self)
    }
}
