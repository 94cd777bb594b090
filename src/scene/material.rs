//! What surfaces look like.

/// Red, green and blue from 0 to 1, encoded as sRGB.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color(pub [f32; 3]);

/// An index into a model's or scene's materials.
pub type MaterialId = u32;

/// The look of a face.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// `None` where the file gives no colour.
    pub color: Option<Color>,
    /// From 0, invisible, to 1.
    pub opacity: f32,
}

impl Default for Material {
    fn default() -> Self {
        Self { color: None, opacity: 1.0 }
    }
}
