//! Exact CAD geometry to closed meshes and pictures.
//!
//! [`load`] reads a [`Model`], and [`Model::mesh`] tessellates it into a [`Scene`], which is measured, written or
//! drawn. Lengths are millimetres, angles are degrees and +Z is up. Options have the command line's names.
//!
//! # Load
//!
//! A model comes from a file, from bytes by [`formats::read`], from a scene with other values for its parameters by
//! [`scene_file::SceneFile`], or from a [`Primitive`].
//!
//! ```
//! let model = facetry::load("fixtures/assembly.step")?;
//! assert_eq!(model.instances.len(), 4);
//! # Ok::<(), facetry::LoadError>(())
//! ```
//!
//! # Tessellate
//!
//! ```
//! use facetry::{MeshOptions, Model, Needs, Primitive};
//!
//! let model = Model::from("sphere:r=1".parse::<Primitive>()?);
//! let options = MeshOptions { tolerance: Some(0.001), ..MeshOptions::default() };
//! let summary = model.mesh(&options, &Needs::default())?.summary();
//! assert!(summary.closed && summary.deviation <= Some(0.001));
//! assert!((summary.volume.unwrap() - 4.18879).abs() < 0.01);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Write
//!
//! ```
//! use facetry::formats::{self, Format, WriteOptions};
//!
//! let scene = facetry::load("fixtures/bracket.step")?.mesh(&Default::default(), &Format::Stl.needs())?;
//! let mut bytes = Vec::new();
//! formats::write(Format::Stl, &scene, &WriteOptions::default(), &mut bytes)?;
//! assert_eq!(bytes.len(), 84 + 50 * scene.triangle_count());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Render
//!
//! A picture meshes the model itself, as finely as its pixels need.
//!
//! ```
//! use facetry::render::{self, Options, Size};
//!
//! let options = Options { size: Some(Size([320, 240])), color: Some("red".parse()?), ..Options::default() };
//! let image = render::picture(facetry::load("fixtures/bracket.step")?, &Default::default(), &options)?;
//! assert_eq!(image.get_pixel(0, 0).0, [255; 4]);
//! assert!(image.pixels().any(|pixel| pixel[0] > 200 && pixel[1] < 50));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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

pub mod compare;
pub mod formats;
pub mod render;
pub mod scene;
pub mod scene_file;

// These are public for the binary, the tests and the benchmarks, and may change in any release.
#[doc(hidden)]
pub mod brep;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod geom;
#[doc(hidden)]
pub mod mesh;
#[doc(hidden)]
pub mod tessellate;

mod load;
mod modelling;
mod parallel;
mod settings;

pub use self::scene::{MeshOptions, Model, Needs, Scene};
#[doc(inline)]
pub use self::{
    brep::{Brep, FaceError, Primitive, PrimitiveError, UnsupportedGeometry, from_truck},
    geom::{Bounds, Transform, Vec2, Vec3},
    load::{LoadError, load},
    mesh::{Edge, Joint, Mesh},
};
