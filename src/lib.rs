//! Exact CAD geometry to closed meshes and pictures.
//!
//! Data flows one way: [`formats`] or [`scene_file`] reads a [`scene::Model`], [`tessellate`] turns its parts
//! into meshes, and the resulting [`scene::Scene`] is drawn, written or measured.

/// Lets serde read types as the command line does, with `#[serde(try_from = "String")]`.
macro_rules! from_text {
    ($($name:ty),*) => {$(
        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }
    )*};
}

pub mod brep;
pub mod cli;
pub mod compare;
pub mod formats;
pub mod geom;
pub mod mesh;
mod modelling;
mod parallel;
pub mod render;
pub mod scene;
pub mod scene_file;
mod settings;
pub mod tessellate;
