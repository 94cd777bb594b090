//! Images that are made in memory: sheets of labelled tiles, and their files.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{DynamicImage, ImageFormat, Rgba, RgbaImage, imageops};

use super::output::{self, is_pipe};
use crate::render::write_text;

/// The gap between tiles, and the size of their captions' letters, in pixels.
const GAP: u32 = 12;
const LETTERS: u32 = 15;

/// The format that an image's name asks for.
pub fn image_format(path: &Path) -> Result<ImageFormat> {
    let format = if is_pipe(path) { Some(ImageFormat::Png) } else { ImageFormat::from_path(path).ok() };
    format.filter(ImageFormat::writing_enabled).with_context(|| format!("{}: give a .png or .jpg file", path.display()))
}

pub fn encode_image(image: &DynamicImage, format: ImageFormat) -> Result<Vec<u8>> {
    let mut bytes = Cursor::new(Vec::new());
    if format == ImageFormat::Png {
        // Choosing a filter for each row would take longer than a whole comparison, and these images are mostly flat.
        image.write_with_encoder(PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, FilterType::Up))?;
    } else {
        image.write_to(&mut bytes, format)?;
    }
    Ok(bytes.into_inner())
}

/// Writes an opaque image.
pub fn save_image(path: &Path, image: impl Into<DynamicImage>) -> Result<()> {
    output::save(path, &encode_image(&image.into().into_rgb8().into(), image_format(path)?)?)
}

/// Rows of tiles on white, each with a caption under it.
pub struct Grid {
    pub image: RgbaImage,
    tile: [u32; 2],
    columns: u32,
}

impl Grid {
    /// The size of the image that holds so many tiles.
    pub fn size(tile: [u32; 2], columns: u32, count: usize) -> [u64; 2] {
        let (pitch, rows) = (pitch(tile).map(u64::from), (count as u64).div_ceil(columns.into()));
        [pitch[0] * u64::from(columns), pitch[1] * rows].map(|side| side + u64::from(GAP))
    }

    pub fn new(tile: [u32; 2], columns: u32, count: usize) -> Self {
        let [width, height] = Self::size(tile, columns, count).map(|side| side as u32);
        Self { image: RgbaImage::from_pixel(width, height, Rgba([u8::MAX; 4])), tile, columns }
    }

    pub fn place(&mut self, number: usize, tile: &RgbaImage, caption: &str) {
        let cell = [number as u32 % self.columns, number as u32 / self.columns];
        let [left, top] = [0, 1].map(|axis| GAP + cell[axis] * pitch(self.tile)[axis]);
        imageops::overlay(&mut self.image, tile, left.into(), top.into());
        // Of a path, the end says most.
        let room = (self.tile[0] * 5 / (3 * LETTERS)).max(2) as usize;
        let caption = caption.rsplit('/').next().filter(|_| caption.chars().count() > room).unwrap_or(caption);
        let length = caption.chars().count();
        let end = || ['…'].into_iter().chain(caption.chars().skip(length + 1 - room)).collect();
        let caption: String = if length > room { end() } else { caption.to_owned() };
        let centre = [left + self.tile[0] / 2, top + self.tile[1] + LETTERS].map(f64::from);
        write_text(&mut self.image, &caption, centre, LETTERS.into(), [0x30, 0x35, 0x3e]);
    }
}

fn pitch([width, height]: [u32; 2]) -> [u32; 2] {
    [width + GAP, height + GAP + 2 * LETTERS]
}
