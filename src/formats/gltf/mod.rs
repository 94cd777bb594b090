//! glTF 2.0, as JSON and as GLB. Its files are in metres with +Y up, its colours are linear, and an image's top left
//! corner is at UV (0, 0).

mod accessor;
mod document;
mod looks;
mod paints;
mod placement;
mod read;
mod root;
mod triangles;
mod write;

pub use document::Container;
pub use read::read;
pub use write::write;

/// Millimetres in the unit of a file.
const METRE: f64 = 1000.0;
