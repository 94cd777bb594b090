//! Differences between images and between models.

mod distance;
mod image;
mod model;

pub use self::image::{ImageDiff, ImageTolerance};
pub use model::{ModelDiff, ModelError, Surface};
