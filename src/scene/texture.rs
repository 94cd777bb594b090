//! Images that are laid on surfaces.

use std::borrow::Cow;
use std::io::Cursor;
use std::sync::{Arc, OnceLock};

use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Pixel, Rgb32FImage, RgbaImage};

use super::srgb;

/// The most light that a texel may hold, which keeps sums of them finite.
const BRIGHTEST: f32 = 1e9;

/// What lies beyond an image's border.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Tiling {
    #[default]
    Repeat,
    /// Copies of which every second one is mirrored.
    Mirror,
    /// The colour of the border.
    Clamp,
}

/// An image in sRGB with straight alpha. Its bottom left corner is at UV (0, 0).
#[derive(Clone, Debug)]
pub struct Texture {
    tiling: [Tiling; 2],
    image: Arc<OnceLock<RgbaImage>>,
    /// The file that it was decoded from.
    file: Option<(Arc<[u8]>, ImageFormat)>,
    /// The amounts of light, where the file holds those. The image is then a clipped copy, made when it is needed.
    light: Option<Arc<Rgb32FImage>>,
}

impl PartialEq for Texture {
    fn eq(&self, other: &Self) -> bool {
        (self.tiling, &self.file, &self.light) == (other.tiling, &other.file, &other.light)
            && self.image() == other.image()
    }
}

fn clipped(light: &Rgb32FImage) -> RgbaImage {
    RgbaImage::from_fn(light.width(), light.height(), |x, y| {
        let [red, green, blue] = srgb::encode(light[(x, y)].0);
        [red, green, blue, u8::MAX].into()
    })
}

impl Texture {
    pub fn new(image: RgbaImage) -> Self {
        Self { tiling: Default::default(), image: Arc::new(image.into()), file: None, light: None }
    }

    /// Reads the content of a PNG, JPEG, Radiance HDR or OpenEXR file.
    pub fn decode(bytes: &[u8]) -> Result<Self, ImageError> {
        let format = image::guess_format(bytes)?;
        let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
        image::Limits::default().reserve(decoder.total_bytes())?;
        let orientation = decoder.orientation()?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);
        if !matches!(format, ImageFormat::Hdr | ImageFormat::OpenExr) {
            return Ok(Self { file: Some((bytes.into(), format)), ..Self::new(image.into_rgba8()) });
        }
        let mut light = image.into_rgb32f();
        light.iter_mut().for_each(|channel| *channel = if *channel > 0.0 { channel.min(BRIGHTEST) } else { 0.0 });
        Ok(Self { tiling: Default::default(), image: Arc::default(), file: None, light: Some(Arc::new(light)) })
    }

    /// The same image with a tiling along u and along v. Without one, it repeats.
    pub fn tiled(self, tiling: [Tiling; 2]) -> Self {
        Self { tiling, ..self }
    }

    pub fn tiling(&self) -> [Tiling; 2] {
        self.tiling
    }

    /// As amounts of light.
    pub(crate) fn radiance(&self) -> Arc<Rgb32FImage> {
        self.light.clone().unwrap_or_else(|| {
            let image = self.image();
            let texel = |x, y| srgb::decode(image[(x, y)].to_rgb().0).into();
            Arc::new(Rgb32FImage::from_fn(image.width(), image.height(), texel))
        })
    }

    /// Whether any of it is brighter than white.
    pub(crate) fn dazzles(&self) -> bool {
        self.light.iter().any(|light| light.iter().any(|&channel| channel > 1.01))
    }

    pub fn image(&self) -> &RgbaImage {
        self.image.get_or_init(|| self.light.as_deref().map(clipped).unwrap_or_default())
    }

    /// The alpha of each texel.
    pub(crate) fn alphas(&self) -> impl Iterator<Item = u8> {
        self.image().as_chunks::<4>().0.iter().map(|texel| texel[3])
    }

    /// As a file: the one that it was read from, or else a PNG.
    pub fn encoded(&self) -> (Cow<'_, [u8]>, ImageFormat) {
        if let Some((bytes, format)) = &self.file {
            return (bytes[..].into(), *format);
        }
        let mut bytes = Cursor::new(Vec::new());
        self.image().write_to(&mut bytes, ImageFormat::Png).expect("memory takes any image");
        (bytes.into_inner().into(), ImageFormat::Png)
    }
}
