//! What can be wrong with a STEP file.

use crate::formats::error::line_at;

/// Why a STEP file cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The text breaks the grammar of ISO 10303-21.
    #[error("line {line}: {cause}")]
    Syntax { line: usize, cause: Box<str> },
    #[error("entity #{id}: {cause}")]
    Entity { id: u64, cause: Box<str> },
    #[error("{0}")]
    File(Box<str>),
}

pub(super) type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub(super) fn syntax(text: &[u8], at: usize, cause: impl Into<Box<str>>) -> Self {
        Self::Syntax { line: line_at(text, at.min(text.len())), cause: cause.into() }
    }

    #[cold]
    pub(super) fn entity(id: u64, cause: impl Into<Box<str>>) -> Self {
        Self::Entity { id, cause: cause.into() }
    }
}
