//! `facetry textures`: the built-in textures, as a list or a sheet.

use std::io::{Cursor, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use image::{DynamicImage, ImageFormat, Rgba, RgbaImage, imageops};

use super::Status;
use super::output::{Staged, is_pipe};
use crate::render::write_text;
use crate::scene::Pattern;

const COLUMNS: u32 = 6;
/// The side of a swatch, the gap beside it and the room for its name, in pixels.
const SWATCH: u32 = Pattern::SIZE / 2;
const GAP: u32 = 16;
const CAPTION: u32 = 28;

#[derive(Args)]
pub struct Textures {
    /// Draw them all on one sheet, as .png or .jpg
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Textures {
    pub fn run(&self) -> Result<Status> {
        let Some(path) = &self.output else {
            let list: String =
                Pattern::all().map(|pattern| format!("{:>2}  {}\n", pattern.number(), pattern.name())).collect();
            // A reader that has seen enough is no error.
            let _ = std::io::stdout().write_all(list.as_bytes());
            return Ok(Status::Fine);
        };
        let format = if is_pipe(path) { Some(ImageFormat::Png) } else { ImageFormat::from_path(path).ok() };
        let format = format
            .filter(ImageFormat::writing_enabled)
            .with_context(|| format!("{}: give a .png or .jpg file", path.display()))?;
        let mut bytes = Cursor::new(Vec::new());
        DynamicImage::from(sheet()).into_rgb8().write_to(&mut bytes, format)?;
        Staged::write(path, |out| Ok(out.write_all(bytes.get_ref())?))?.0.commit()?;
        Ok(Status::Fine)
    }
}

fn sheet() -> RgbaImage {
    let (pitch, rows) = ([SWATCH + GAP, SWATCH + GAP + CAPTION], (Pattern::all().len() as u32).div_ceil(COLUMNS));
    let mut sheet = RgbaImage::from_pixel(COLUMNS * pitch[0] + GAP, rows * pitch[1] + GAP, Rgba([u8::MAX; 4]));
    for (number, pattern) in (0..).zip(Pattern::all()) {
        let (left, top) = (GAP + number % COLUMNS * pitch[0], GAP + number / COLUMNS * pitch[1]);
        imageops::replace(
            &mut sheet,
            &imageops::thumbnail(pattern.texture().image(), SWATCH, SWATCH),
            left.into(),
            top.into(),
        );
        let centre = [left + SWATCH / 2, top + SWATCH + 2 * CAPTION / 3].map(f64::from);
        write_text(&mut sheet, &format!("{number}  {}", pattern.name()), centre, 18.0, [0x30, 0x35, 0x3e]);
    }
    sheet
}
