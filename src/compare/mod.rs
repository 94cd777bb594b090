//! Differences between images and between models.

mod distance;
mod golden;
mod image;
mod model;
mod picture;

pub use self::image::{ImageDiff, ImageError, ImageTolerance, decode_image};
pub use golden::Golden;
pub use model::{ModelDiff, ModelError, Surface};
pub use picture::picture_of_changes;
