//! The engines that draw with rays.
//!
//! `eye` makes a camera's rays, `surface` says what they meet and `scatter` what it does with light. `whitted` is the
//! ray tracer, which also draws the rasteriser's mirrors and shows radiosity. `path` is the path tracer, lit by
//! `sources`, and `film` turns its samples into pixels.

mod denoise;
mod eye;
mod film;
mod floor;
mod glow;
mod path;
pub mod sampler;
pub mod scatter;
mod sky;
pub mod sources;
pub mod surface;
mod whitted;

use std::ops::Range;

use self::film::Film;
pub use self::sky::Panorama;
use self::whitted::RayTracer;
use super::engine::Engine;
use super::layout::Viewport;
use super::raster::BAND;
use super::shader::Shader;

/// What draws a shot's surfaces with rays.
pub enum Tracer<'a> {
    /// Only the pixels in which the rasteriser finds a mirror or glass.
    Mirrors(RayTracer<'a>),
    Rays(RayTracer<'a>),
    Paths(Box<Film<'a>>),
}

impl<'a> Tracer<'a> {
    /// `None` where the rasteriser draws everything.
    pub fn new(shader: &Shader<'a>, viewport: &Viewport) -> Option<Self> {
        shader.stage.is_traced().then(|| match shader.stage.renderer.options.engine() {
            Engine::Raster => Self::Mirrors(RayTracer::new(shader, viewport)),
            Engine::Raytrace | Engine::Radiosity => Self::Rays(RayTracer::new(shader, viewport)),
            Engine::Pathtrace => Self::Paths(Box::new(Film::new(shader, viewport))),
        })
    }

    /// Draws a shot's share of a band, whose rows are `width` long. The path tracer calls `row_done` as it goes.
    pub fn draw(
        &self,
        shader: &Shader,
        viewport: &Viewport,
        band: usize,
        pixels: &mut [u32],
        width: usize,
        row_done: &(dyn Fn() + Sync),
    ) {
        let rows = viewport.rows.start.max(band * BAND)..viewport.rows.end.min((band + 1) * BAND);
        if rows.is_empty() {
            return;
        }
        let (pixels, columns) = (&mut pixels[rows.start % BAND * width..], &viewport.columns);
        match self {
            Self::Mirrors(_) => {}
            Self::Rays(tracer) => {
                for (row, out) in rows.zip(pixels.chunks_mut(width)) {
                    tracer.draw(shader, row, columns.clone(), &mut out[columns.clone()]);
                }
            }
            Self::Paths(film) => film.draw(shader, rows, pixels, width, row_done),
        }
    }

    /// Draws over those of the rasteriser's pixels that `is_mirror` picks by their index in `out`.
    pub fn draw_mirrors(
        &self,
        shader: &Shader,
        [left, row]: [usize; 2],
        out: &mut [u32],
        is_mirror: impl Fn(usize) -> bool,
    ) {
        let (Self::Mirrors(tracer), mut next) = (self, 0) else { return };
        while let Some(start) = (next..out.len()).find(|&index| is_mirror(index)) {
            next = (start..out.len()).find(|&index| !is_mirror(index)).unwrap_or(out.len());
            let columns: Range<usize> = left + start..left + next;
            tracer.draw(shader, row, columns, &mut out[start..next]);
        }
    }
}
