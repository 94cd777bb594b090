//! The Stanford polygon format, in text and in both byte orders.

mod header;
mod read;
mod source;
mod table;
mod write;

pub use read::read;
pub use write::write;
