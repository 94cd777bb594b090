//! A golden picture: a PNG file that also records the bounds of its model.
//!
//! A fitted camera draws a model alike at any size and place, so the pixels alone would miss such a change.

use std::io::Cursor;

use image::{DynamicImage, RgbaImage};

use super::{ImageError, decode_image};

/// The keyword of the text chunk that holds the bounds, as JSON.
const KEYWORD: &str = "bounds";

pub struct Golden {
    pub image: DynamicImage,
    /// `None` in a file that another program wrote or optimised.
    pub bounds: Option<[[f64; 3]; 2]>,
}

impl Golden {
    pub fn new(image: RgbaImage, bounds: [[f64; 3]; 2]) -> Self {
        let is_opaque = image.pixels().all(|pixel| pixel[3] == u8::MAX);
        let image = if is_opaque { DynamicImage::from(image).into_rgb8().into() } else { image.into() };
        Self { image, bounds: Some(bounds) }
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, ImageError> {
        let recorded = || {
            let reader = png::Decoder::new(Cursor::new(bytes)).read_info().ok()?;
            let chunk = reader.info().uncompressed_latin1_text.iter().find(|chunk| chunk.keyword == KEYWORD)?;
            serde_json::from_str(&chunk.text).ok()
        };
        Ok(Self { image: decode_image(bytes)?, bounds: recorded() })
    }

    /// The file of a picture from [`Golden::new`]. It is packed well, since it is kept for long.
    pub fn encode(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.image.width(), self.image.height());
        encoder.set_color(if self.image.has_alpha() { png::ColorType::Rgba } else { png::ColorType::Rgb });
        encoder.set_compression(png::Compression::Balanced);
        encoder.add_text_chunk(KEYWORD.to_owned(), serde_json::json!(self.bounds).to_string())?;
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.image.as_bytes())?;
        writer.finish()?;
        Ok(bytes)
    }
}
