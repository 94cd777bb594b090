//! `facetry textures`: the built-in textures, as a list or a sheet.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use image::imageops;

use super::images::{Grid, save_image};
use super::{Status, output};
use crate::scene::Pattern;

const COLUMNS: u32 = 6;
/// The side of a swatch, in pixels.
const SWATCH: u32 = Pattern::SIZE / 2;

#[derive(Args)]
pub struct Textures {
    /// Draw them all on one sheet, as .png or .jpg
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Textures {
    pub fn run(&self) -> Result<Status> {
        let label = |pattern: Pattern| format!("{:>2}  {}", pattern.number(), pattern.name());
        let Some(path) = &self.output else {
            output::print(&Pattern::all().map(|pattern| label(pattern) + "\n").collect::<String>())?;
            return Ok(Status::Fine);
        };
        let mut grid = Grid::new([SWATCH; 2], COLUMNS, Pattern::all().len());
        for (number, pattern) in Pattern::all().enumerate() {
            grid.place(number, &imageops::thumbnail(pattern.texture().image(), SWATCH, SWATCH), label(pattern).trim());
        }
        save_image(path, grid.image)?;
        Ok(Status::Fine)
    }
}
