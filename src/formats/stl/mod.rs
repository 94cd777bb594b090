//! STL, binary and ASCII.

mod read;
mod write;

pub use read::read;
pub use write::write;

/// The bytes of a binary file before its count of triangles.
const HEADER: usize = 80;
/// The bytes of a binary triangle: a normal, three corners, and two bytes that some programs fill with a colour.
const RECORD: usize = 50;
