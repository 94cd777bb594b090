//! How two images differ.
//!
//! Colours are compared with their alpha multiplied in, so the colour under a clear pixel does not count. The
//! perceptual distance is that of Kotsarenko and Ramos (2010) in YIQ, over black and over white.

use std::fmt;
use std::io::Cursor;

use clap::Args;
use image::{DynamicImage, GenericImageView, ImageReader, Limits, RgbImage};
use rayon::prelude::*;

/// Rows that are worth a task of their own.
const BAND: usize = 32;
/// Pixels whose bytes are compared at once.
const RUN: usize = 32;

/// The most bytes that an image, or the picture of two images' changes, may take in memory.
const MAX_BYTES: u64 = 2 << 30;

/// Why images cannot be compared.
#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    #[error(transparent)]
    Decode(#[from] image::ImageError),
    #[error("animations cannot be compared")]
    Animated,
    #[error("an image, or two laid on one another, would take over {} GiB of memory", MAX_BYTES >> 30)]
    TooLarge,
}

/// Reads a PNG or JPEG file.
pub fn decode_image(bytes: &[u8]) -> Result<DynamicImage, ImageError> {
    // Its first frame alone would hide changes in the others.
    if png::Decoder::new(Cursor::new(bytes)).read_info().is_ok_and(|reader| reader.info().is_animated()) {
        return Err(ImageError::Animated);
    }
    let mut reader = ImageReader::with_format(Cursor::new(bytes), image::guess_format(bytes)?);
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_BYTES);
    reader.limits(limits);
    reader
        .decode()
        .map_err(|error| if let image::ImageError::Limits(_) = error { ImageError::TooLarge } else { error.into() })
}

/// Which changes of an image pass. By default, none does.
#[derive(Clone, Copy, Debug, Default, Args)]
#[command(next_help_heading = "Images", about = None, long_about = None)]
pub struct ImageTolerance {
    /// Pass a pixel whose colour moved no more than this, from 0 to 1; 0.1 is barely seen
    #[arg(long, value_name = "T", default_value_t = 0.0, value_parser = parse_threshold)]
    pub threshold: f32,
    /// Pass the image where no more than this many pixels differ
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub max_pixels: u64,
    /// Pass pixels on edges that moved by less than a pixel
    #[arg(long, alias = "antialiasing")]
    pub ignore_antialiasing: bool,
}

fn parse_threshold(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|threshold| (0.0..=1.0).contains(threshold)).ok_or("expected a number from 0 to 1")
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    /// A change that the tolerance lets pass.
    Passed,
    Counted,
}

/// The differences between two images, which are laid on one another by their top left corners.
pub struct ImageDiff<'a> {
    images: [&'a DynamicImage; 2],
    pub equal: bool,
    /// The pixels that differ by more than the tolerance allows, or that only one image has.
    pub pixels: u64,
    tolerance: ImageTolerance,
}

impl<'a> ImageDiff<'a> {
    pub fn new(a: &'a DynamicImage, b: &'a DynamicImage, tolerance: &ImageTolerance) -> Result<Self, ImageError> {
        if 3 * u64::from(a.width().max(b.width())) * u64::from(a.height().max(b.height())) > MAX_BYTES {
            return Err(ImageError::TooLarge);
        }
        let mut diff = Self { images: [a, b], equal: false, pixels: 0, tolerance: *tolerance };
        let count = |y: u32| {
            let mut count = 0;
            diff.changes_of_row(y, |_, change| count += u64::from(change == Change::Counted));
            count
        };
        let counted: u64 = (0..diff.shared().1).into_par_iter().with_min_len(BAND).map(count).sum();
        let area = |(width, height): (u32, u32)| u64::from(width) * u64::from(height);
        diff.pixels = counted + area(a.dimensions()) + area(b.dimensions()) - 2 * area(diff.shared());
        diff.equal = a.dimensions() == b.dimensions() && diff.pixels <= tolerance.max_pixels;
        Ok(diff)
    }

    /// The first image, faded, with the changes in red and those that passed in yellow.
    pub fn picture(&self) -> RgbImage {
        const RED: [u8; 3] = [230, 0, 40];
        const YELLOW: [u8; 3] = [255, 200, 0];
        let ([a, b], (width, height)) = (self.images, self.shared());
        let mut picture = RgbImage::new(a.width().max(b.width()), a.height().max(b.height()));
        let stride = 3 * picture.width() as usize;
        let paint = |(y, row): (usize, &mut [u8])| {
            let (y, row) = (y as u32, row.as_chunks_mut().0);
            if y >= height {
                return row.fill(RED);
            }
            row[width as usize..].fill(RED);
            (0..width).zip(&mut *row).for_each(|(x, out)| *out = [faded(pixel(a, x, y)); 3]);
            self.changes_of_row(y, |x, change| row[x] = if change == Change::Counted { RED } else { YELLOW });
        };
        picture.par_chunks_mut(stride).enumerate().with_min_len(BAND).for_each(paint);
        picture
    }

    /// The size of what both images cover.
    fn shared(&self) -> (u32, u32) {
        let [a, b] = self.images;
        (a.width().min(b.width()), a.height().min(b.height()))
    }

    /// Calls `take` with the column of each change in a row that both images have.
    #[inline]
    fn changes_of_row(&self, y: u32, mut take: impl FnMut(usize, Change)) {
        let ([a, b], width) = (self.images, self.shared().0 as usize);
        let (left, right, step) = (row_bytes(a, y), row_bytes(b, y), usize::from(a.color().bytes_per_pixel()));
        let is_alike = a.color() == b.color();
        for run in (0..width).step_by(RUN).map(|start| start..width.min(start + RUN)) {
            let bytes = run.start * step..run.end * step;
            if is_alike && left[bytes.clone()] == right[bytes] {
                continue;
            }
            for x in run {
                let (p, q) = (pixel(a, x as u32, y), pixel(b, x as u32, y));
                if p != q && (p[3] > 0 || q[3] > 0) {
                    take(x, judge([a, b], [x as u32, y], [p, q], &self.tolerance));
                }
            }
        }
    }
}

impl fmt::Display for ImageDiff<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.images.map(GenericImageView::dimensions) {
            [a, b] if a != b => write!(out, "the size changed from {}x{} to {}x{}", a.0, a.1, b.0, b.1),
            [(width, height), _] => {
                write!(out, "{} of {} pixels changed", self.pixels, u64::from(width) * u64::from(height))
            }
        }
    }
}

/// Red, green, blue and straight alpha in 16 bits, so that deep images lose nothing.
type Pixel = [u16; 4];

fn row_bytes(image: &DynamicImage, y: u32) -> &[u8] {
    let stride = image.width() as usize * usize::from(image.color().bytes_per_pixel());
    &image.as_bytes()[y as usize * stride..][..stride]
}

#[inline(always)]
fn pixel(image: &DynamicImage, x: u32, y: u32) -> Pixel {
    use image::Pixel as _;
    let narrow = match image {
        DynamicImage::ImageRgb8(image) => image.get_pixel(x, y).to_rgba(),
        DynamicImage::ImageRgba8(image) => *image.get_pixel(x, y),
        DynamicImage::ImageLuma16(image) => return image.get_pixel(x, y).to_rgba().0,
        DynamicImage::ImageLumaA16(image) => return image.get_pixel(x, y).to_rgba().0,
        DynamicImage::ImageRgb16(image) => return image.get_pixel(x, y).to_rgba().0,
        DynamicImage::ImageRgba16(image) => return image.get_pixel(x, y).0,
        _ => image.get_pixel(x, y),
    };
    narrow.0.map(|value| u16::from(value) * 257)
}

/// A light grey for a colour.
#[inline]
fn faded(pixel: Pixel) -> u8 {
    let [red, green, blue, alpha] = pixel.map(u32::from);
    255 - (((65_535 - (red + 2 * green + blue) / 4) * alpha) >> 26) as u8
}

fn premultiplied(pixel: Pixel) -> [f32; 4] {
    let [red, green, blue, alpha] = pixel.map(|value| f32::from(value) / 65_535.0);
    [red * alpha, green * alpha, blue * alpha, alpha]
}

/// Judges two pixels that are not the same.
#[inline]
fn judge([a, b]: [&DynamicImage; 2], place: [u32; 2], [p, q]: [Pixel; 2], tolerance: &ImageTolerance) -> Change {
    let is_faint = || tolerance.threshold > 0.0 && color_distance(p, q) <= tolerance.threshold;
    let is_edge = || {
        tolerance.ignore_antialiasing && lies_between_neighbours(p, b, place) && lies_between_neighbours(q, a, place)
    };
    if is_faint() || is_edge() { Change::Passed } else { Change::Counted }
}

/// From 0 to 1, which is the distance from red to cyan.
fn color_distance(p: Pixel, q: Pixel) -> f32 {
    const LARGEST: f32 = 0.5416;
    let (p, q) = (premultiplied(p), premultiplied(q));
    let over = |background: f32| {
        let [r, g, b] = [0, 1, 2].map(|channel| p[channel] - q[channel] - background * (p[3] - q[3]));
        let y = 0.299 * r + 0.587 * g + 0.114 * b;
        let i = 0.596 * r - 0.274 * g - 0.322 * b;
        let q = 0.211 * r - 0.523 * g + 0.312 * b;
        0.5053 * y * y + 0.299 * i * i + 0.1957 * q * q
    };
    (over(0.0).max(over(1.0)) / LARGEST).sqrt().min(1.0)
}

/// Whether a colour could be a blend of the pixels of an image round a place.
fn lies_between_neighbours(color: Pixel, image: &DynamicImage, [x, y]: [u32; 2]) -> bool {
    let around = |centre: u32, size: u32| centre.saturating_sub(1)..size.min(centre + 2);
    let (mut low, mut high) = ([1.0f32; 4], [0.0f32; 4]);
    for (x, y) in around(y, image.height()).flat_map(|y| around(x, image.width()).map(move |x| (x, y))) {
        for (channel, value) in premultiplied(pixel(image, x, y)).into_iter().enumerate() {
            (low[channel], high[channel]) = (low[channel].min(value), high[channel].max(value));
        }
    }
    premultiplied(color).into_iter().enumerate().all(|(channel, value)| (low[channel]..=high[channel]).contains(&value))
}
