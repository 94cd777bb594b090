//! The tiles of a picture, for what is sorted straight into them.

use std::ops::Range;

use super::fill::Window;
use super::{BAND, TILE};
use crate::render::layout::Viewport;

/// A viewport's tiles, numbered band by band.
#[derive(Clone, Copy)]
pub struct Tiling {
    left: i32,
    across: usize,
    down: usize,
}

/// Where and how facets are filled.
pub struct Tile<'a> {
    /// Its band, and its place within that.
    pub band: usize,
    pub number: usize,
    pub viewport: Viewport,
    /// The viewport with its apron.
    pub window: &'a Window,
    pub handicap: f32,
    /// Whether translucent facets are kept apart.
    pub layered: bool,
}

impl Tiling {
    pub fn new(Viewport { columns, rows }: &Viewport) -> Self {
        Self { left: columns.start as i32, across: columns.len().div_ceil(TILE), down: rows.end.div_ceil(BAND) }
    }

    pub fn count(self) -> usize {
        self.across * self.down
    }

    pub fn number(self, tile: &Tile) -> usize {
        tile.band * self.across + tile.number
    }

    /// The tiles that some pixels lie in, or lie nearest to.
    #[inline(always)]
    pub fn reached(self, window: &Window) -> impl Iterator<Item = u32> + Clone + use<> {
        let columns = cells(&window.columns, self.left, TILE, self.across);
        let tiles = move |band: usize| columns.clone().map(move |tile| (band * self.across + tile) as u32);
        cells(&window.rows, 0, BAND, self.down).flat_map(tiles)
    }
}

/// Of so many cells of one size from `start` on, those that some pixels lie in, or lie nearest to.
#[inline(always)]
pub fn cells(pixels: &Range<i32>, start: i32, size: usize, count: usize) -> Range<usize> {
    let cell = |pixel: i32| ((pixel - start).max(0) as usize / size).min(count - 1);
    cell(pixels.start)..cell(pixels.end - 1) + 1
}
