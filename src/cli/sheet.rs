//! `facetry sheet`: many models on one contact sheet.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use clap::Args;
use image::RgbaImage;

use super::Status;
use super::batch::{self, Inputs};
use super::images::{Grid, image_format, save_image};
use super::job::Job;
use super::plan::Entry;
use super::variants::Cameras;
use crate::render::{Options, Renderer, Size};
use crate::scene::MeshOptions;

const TILE: Size = Size([320, 240]);
/// The sheet is held in memory, at four bytes a pixel.
const MAX_PIXELS: u64 = 250_000_000;

/// Draws each input in a labelled cell of one picture.
#[derive(Args)]
#[command(mut_arg("size", |size| size.help("The size of each model's picture, in pixels [default: 320x240]")))]
pub struct Sheet {
    /// A .png or .jpg file
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The number of pictures in a row [default: as many as there are rows]
    #[arg(long, value_name = "N")]
    columns: Option<NonZeroU32>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    cameras: Cameras,
    #[command(flatten)]
    mesh: MeshOptions,
    #[command(flatten)]
    inputs: Inputs,
}

impl Sheet {
    pub fn run(&self) -> Result<Status> {
        self.mesh.check()?;
        image_format(&self.output)?;
        self.inputs.repeat(|| self.draw_all())
    }

    fn draw_all(&self) -> Result<Status> {
        self.inputs.note(self.options.images().map(PathBuf::as_path));
        let tile = self.options.size.unwrap_or(TILE);
        let options = Options { size: Some(tile), ..self.options.clone() };
        let renderer = Renderer::new(&options)?;
        let plan = self.inputs.plan(&[], Some(&self.cameras))?;
        plan.claim_for_run(&self.output)?;
        let share = plan.share();
        let square = (share.len() as f64).sqrt().ceil() as u32;
        let columns = self.columns.map_or(square, NonZeroU32::get).min(share.len() as u32).max(1);
        let [width, height] = Grid::size(tile.0, columns, share.len());
        ensure!(
            width * height <= MAX_PIXELS,
            "the sheet would have over {MAX_PIXELS} pixels; use a smaller --size, or --shard"
        );

        // The cells of one scene's sweep need not each say which file that is.
        let is_one_file = plan.entries.len() > 1 && plan.entries.windows(2).all(|pair| pair[0].path == pair[1].path);
        let caption = |entry: &Entry| {
            entry.take().filter(|_| is_one_file).map_or_else(|| entry.short_name(), |take| take.label.clone())
        };
        let grid = Mutex::new(Grid::new(tile.0, columns, share.len()));
        let status = batch::run_plan(&self.inputs, plan, |job| {
            let (image, name) = (self.draw(job, &renderer, &options), caption(job.entry()));
            let (number, mut grid) =
                (share.partition_point(|&index| index < job.index()), grid.lock().expect("no panic under the lock"));
            match &image {
                Ok(image) => grid.place(number, image, &name),
                Err(_) => grid.place(number, &RgbaImage::default(), &format!("{name} (failed)")),
            }
            image.map(|_| Status::Fine)
        })?;
        save_image(&self.output, grid.into_inner().expect("no panic under the lock").image)?;
        Ok(status)
    }

    fn draw(&self, job: &mut Job, shared: &Renderer, options: &Options) -> Result<RgbaImage> {
        let model = job.read()?;
        let own = job.entry().shot().map(|shot| shot.under(options, &self.mesh));
        let own_renderer = own.as_ref().map(|own| Renderer::new(&own.render)).transpose()?;
        let (renderer, meshing) =
            (own_renderer.as_ref().unwrap_or(shared), own.as_ref().map_or(&self.mesh, |own| &own.mesh));
        let panels = renderer.mesh(model, meshing, |model, options, needs| job.mesh(model, options, needs))?;
        job.time("draw", || Ok(renderer.compose(&panels)?.image()))
    }
}
