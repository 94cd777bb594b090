//! Images that are laid on surfaces.

use std::borrow::Cow;
use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, RgbaImage};

/// An image in sRGB with straight alpha. Its bottom left corner is at UV (0, 0), and it repeats.
#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    image: RgbaImage,
    /// The file that it was decoded from.
    file: Option<(Vec<u8>, ImageFormat)>,
}

impl Texture {
    pub fn new(image: RgbaImage) -> Self {
        Self { image, file: None }
    }

    /// Reads the content of a PNG or JPEG file.
    pub fn decode(bytes: &[u8]) -> Result<Self, ImageError> {
        let format = image::guess_format(bytes)?;
        let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
        image::Limits::default().reserve(decoder.total_bytes())?;
        let orientation = decoder.orientation()?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);
        Ok(Self { image: image.into_rgba8(), file: Some((bytes.to_vec(), format)) })
    }

    pub fn image(&self) -> &RgbaImage {
        &self.image
    }

    /// As a file: the one that it was read from, or else a PNG.
    pub fn encoded(&self) -> (Cow<'_, [u8]>, ImageFormat) {
        if let Some((bytes, format)) = &self.file {
            return (bytes.into(), *format);
        }
        let mut bytes = Cursor::new(Vec::new());
        self.image.write_to(&mut bytes, ImageFormat::Png).expect("memory takes any image");
        (bytes.into_inner().into(), ImageFormat::Png)
    }
}
