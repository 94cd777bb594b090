//! Wavefront OBJ, with its materials in MTL.

mod mtl;
mod parse;
mod read;
mod write;

pub use read::read;
pub use write::write;
