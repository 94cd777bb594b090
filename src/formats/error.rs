//! Why a file cannot be read or written.

use std::fmt::Display;

use crate::tessellate::MAX_TRIANGLES;

/// What is wrong with a file, after the place in it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(String);

impl ReadError {
    pub(super) fn new(cause: impl Display) -> Self {
        Self(cause.to_string())
    }

    pub(super) fn at(place: impl Display, cause: impl Display) -> Self {
        Self(format!("{place}: {cause}"))
    }

    /// An error at a byte of a text, which is reported by its line.
    pub(super) fn in_text(text: &[u8], offset: usize, cause: impl Display) -> Self {
        Self::at(format_args!("line {}", line_at(text, offset)), cause)
    }
}

/// The number, from 1, of the line that holds a byte of a text, whichever way its lines end.
pub(crate) fn line_at(text: &[u8], offset: usize) -> usize {
    let ends_line = |&index: &usize| text[index] == b'\n' || text.get(index + 1) != Some(&b'\n');
    1 + memchr::memchr2_iter(b'\n', b'\r', &text[..offset]).filter(ends_line).count()
}

/// Why a scene cannot be written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(
        "32-bit coordinates would move a vertex by {error:.2e} mm, which is over the tolerance of {tolerance:.2e} mm; \
         write OBJ, or use --recenter"
    )]
    Rounding { error: f64, tolerance: f64 },
    #[error(
        "the placed parts have {0} triangles in all, which is over the limit of {MAX_TRIANGLES}; \
         use a larger tolerance, or write GLB or 3MF, which store each part once"
    )]
    TooMany(usize),
    #[error("STEP is read, but not written")]
    NoMeshFormat,
}
