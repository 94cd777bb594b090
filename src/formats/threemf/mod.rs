//! The 3D Manufacturing Format: XML in a zip, with its extensions for materials and for production.

mod paint;
mod parse;
mod read;
mod write;

pub use read::read;
pub use write::write;

const CORE: &str = "http://schemas.microsoft.com/3dmanufacturing/core/2015/02";
const MATERIALS: &str = "http://schemas.microsoft.com/3dmanufacturing/material/2015/02";
const PRODUCTION: &str = "http://schemas.microsoft.com/3dmanufacturing/production/2015/06";
/// The type of the relationship that names a package's main model.
const START: &str = "http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel";
const RELATIONSHIPS: &str = "_rels/.rels";
const MAIN_MODEL: &str = "3D/3dmodel.model";
