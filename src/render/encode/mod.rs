//! Pictures to files.

mod deflate;
mod gif;
mod png;

use std::io::Write;
use std::path::Path;

use clap::ValueEnum;
use image::codecs::jpeg::JpegEncoder;

use super::canvas::Canvas;

/// High enough that thin lines show no ringing.
const JPEG_QUALITY: u8 = 92;

/// A kind of picture file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Png,
    #[value(alias = "jpeg")]
    Jpg,
    Svg,
    Gif,
    Apng,
}

impl Format {
    /// The format that a file's extension names.
    pub fn of_path(path: &Path) -> Option<Self> {
        Self::from_str(path.extension()?.to_str()?, true).ok()
    }
}

/// The frames of a picture, which are made when they are needed.
pub struct Frames<'a> {
    pub count: usize,
    pub make: &'a (dyn Fn(usize) -> Canvas<'a> + Sync),
}

impl Frames<'_> {
    /// How long each is shown, in hundredths of a second: a turn takes about four seconds.
    fn delay(&self) -> u16 {
        (400 / self.count).clamp(2, 50) as u16
    }
}

pub(super) use {self::gif::write as write_gif, self::png::write as write_png};

pub(super) fn write_jpeg(canvas: &Canvas, out: &mut dyn Write) -> std::io::Result<()> {
    let mut bytes = Vec::new();
    JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY)
        .encode_image(&canvas.image())
        .map_err(std::io::Error::other)?;
    out.write_all(&bytes)
}
