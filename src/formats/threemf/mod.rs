//! The 3D Manufacturing Format: XML in a zip, with its extensions for materials and for production.

mod layers;
mod paint;
mod parse;
mod read;
mod wrapping;
mod write;

pub use read::read;
pub use write::write;

use super::text::push_number;

const CORE: &str = "http://schemas.microsoft.com/3dmanufacturing/core/2015/02";
const MATERIALS: &str = "http://schemas.microsoft.com/3dmanufacturing/material/2015/02";
const PRODUCTION: &str = "http://schemas.microsoft.com/3dmanufacturing/production/2015/06";
/// The type of the relationship that names a package's main model.
const START: &str = "http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel";
/// And of one that names an image of a model.
const IMAGE: &str = "http://schemas.microsoft.com/3dmanufacturing/2013/01/3dtexture";
const RELATIONSHIPS: &str = "_rels/.rels";
const MAIN_MODEL: &str = "3D/3dmodel.model";

/// Appends an empty element whose attributes are numbers, each after the text that opens it.
#[inline]
fn push_element<const N: usize>(buffer: &mut Vec<u8>, openings: [&str; N], numbers: [f32; N]) {
    for (opening, number) in openings.into_iter().zip(numbers) {
        buffer.extend_from_slice(opening.as_bytes());
        push_number(buffer, number);
    }
    buffer.extend_from_slice(b"\"/>\n");
}
