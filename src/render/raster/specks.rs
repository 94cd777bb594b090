//! The tiny triangles of a dense mesh.
//!
//! Their facets would fill the memory, so only their numbers are sorted into tiles. A tile fills those that face the
//! eye while they are in the cache. Of the rest it fills the few that this leaves in sight, which spares most back faces
//! of a mesh that is not known to be a solid.

use std::ops::Range;

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::Band;
use super::clip::Point;
use super::fill::{Layer, Window};
use super::project::{Facet, Projected, Request, Stroke, share};
use super::tiles::{Tile, Tiling, cells};
use crate::geom::lesser;
use crate::mesh::Buckets;
use crate::render::lanes::each;
use crate::render::stage::Stage;

/// A speck is less than so many pixels wide and tall.
const SPECK: usize = 24;
/// It is one triangle or, since most meshes list neighbours together, so many that follow one another.
const RUN: usize = 8;
/// The facets of fewer triangles than this take little memory.
const DENSE: usize = 1 << 16;
/// About how many triangles one thread sorts at a time. Each such piece has a list for every tile.
const PIECE: usize = 1 << 14;

/// The specks of one body.
pub struct Specks<'a> {
    pub body: Projected<'a>,
    tiling: Tiling,
    /// For each piece of the body and each tile, the specks that face the eye, and then the others.
    pieces: Vec<Buckets<Speck>>,
}

/// Twice the number of its first triangle, and one more for a run.
#[derive(Clone, Copy, Default)]
struct Speck(u32);

impl Speck {
    /// With the least and greatest of its coordinates. `None` for triangles that spread too far.
    #[inline(always)]
    fn new(body: &Projected, triangles: Range<usize>) -> Option<(Self, [Point; 2])> {
        let speck = Self(2 * triangles.start as u32 + u32::from(triangles.len() == RUN));
        let is_small =
            |[least, most]: &[Point; 2]| most[0] - least[0] < SPECK as f32 && most[1] - least[1] < SPECK as f32;
        Some((speck, body.extent(triangles).filter(is_small)?))
    }

    #[inline(always)]
    fn triangles(self) -> Range<usize> {
        let first = self.0 as usize / 2;
        first..first + if self.0 % 2 == 1 { RUN } else { 1 }
    }
}

impl<'a> Specks<'a> {
    /// Whether a body has so many that keeping its vertices takes less than keeping their facets.
    pub fn abound(request: &Request, body: &Projected) -> bool {
        // A prime step falls in with no mesh's rows.
        let sample = (0..body.triangle_count()).step_by(251);
        let counts = |&at: &usize| body.may_show(at, None) && Speck::new(body, at..at + 1).is_some();
        !request.exact && body.triangle_count() >= DENSE && 4 * sample.clone().filter(counts).count() >= sample.len()
    }

    /// Sorts a body's specks. Its other facets and its strokes go to `rest`, piece by piece.
    pub fn new<T: Send>(
        request: &Request,
        body: Projected<'a>,
        rest: impl Fn(Vec<Facet>, Vec<Stroke>) -> T + Sync,
    ) -> (Self, Vec<T>) {
        let (tiling, count) = (Tiling::new(&request.viewport), body.triangle_count());
        let pieces = count.div_ceil(PIECE.max(8 * tiling.count()));
        let sort = |piece: usize| {
            let (triangles, mut filed, mut others) = (share(count, piece, pieces), Vec::new(), Vec::new());
            // Returns whether the triangles need no more care.
            let mut file = |triangles: Range<usize>| {
                let Some(back) = body.are_back(triangles.clone()) else { return true };
                let Some((speck, extent)) = Speck::new(&body, triangles) else { return false };
                let tiles = tiling.reached(&Window::round(&extent, request.apron));
                tiles.for_each(|tile| filed.push((2 * tile + u32::from(back), speck)));
                true
            };
            for first in triangles.clone().step_by(RUN) {
                if first + RUN > triangles.end || !file(first..first + RUN) {
                    let run = first..triangles.end.min(first + RUN);
                    others.extend(run.filter(|&at| body.may_show(at, None) && !file(at..at + 1)));
                }
            }
            let (mut facets, mut strokes) = (Vec::new(), Vec::new());
            body.emit_facets::<false>(others.into_iter(), &mut facets);
            body.add_strokes(piece, pieces, &mut strokes);
            (Buckets::new(2 * tiling.count(), filed.iter().copied()), rest(facets, strokes))
        };
        let sorted: Vec<_> = (0..pieces).into_par_iter().with_max_len(1).map(sort).collect();
        let (pieces, rest) = sorted.into_iter().unzip();
        (Self { body, tiling, pieces }, rest)
    }

    /// The lists of a tile's specks that face the eye, or of the others.
    fn lists(&self, tile: &Tile, back: bool) -> impl Iterator<Item = &[Speck]> + use<'_, 'a> {
        let key = 2 * self.tiling.number(tile) + usize::from(back);
        self.pieces.iter().map(move |piece| &piece[key]).filter(|list| !list.is_empty())
    }

    pub fn reach(&self, tile: &Tile) -> bool {
        self.lists(tile, false).chain(self.lists(tile, true)).next().is_some()
    }

    /// Fills the opaque ones into a tile, and adds the others to its bin.
    #[inline(always)]
    pub fn fill<S: Simd>(&self, simd: S, stage: &Stage, tile: &Tile, band: &mut Band) {
        let (body, mut shown, mut facets, mut veil) = (&self.body, Vec::new(), Vec::new(), None);
        for back in [false, true] {
            for list in self.lists(tile, back) {
                let veil = back.then(|| &*veil.get_or_insert_with(|| Veil::new(&band.opaque)));
                for triangles in list.iter().map(|speck| speck.triangles()) {
                    if !veil.is_some_and(|veil| {
                        body.extent(triangles.clone()).is_some_and(|extent| veil.hides(extent, tile.window))
                    }) {
                        for triangle in triangles {
                            if body.may_show(triangle, Some(&tile.window.rows)) {
                                shown.push(triangle);
                            }
                        }
                    }
                }
                facets.clear();
                body.emit_facets::<true>(shown.drain(..), &mut facets);
                band.fill_facets(simd, stage, &facets, tile);
            }
        }
    }
}

/// For each block of a window's pixels, the least nearness of its samples.
struct Veil {
    least: Vec<f32>,
    size: [usize; 2],
}

impl Veil {
    /// The side of a block.
    const BLOCK: usize = 8;

    fn new(layer: &Layer) -> Self {
        let size = [layer.width(), layer.touched.len()].map(|side| side.div_ceil(Self::BLOCK));
        let mut blocks = vec![[f32::MAX; 4]; size[0] * size[1]];
        for (row, pixels) in layer.nearness.chunks(layer.stride).enumerate() {
            let pixels = pixels[..layer.width()].chunks(Self::BLOCK);
            for (block, pixels) in blocks[row / Self::BLOCK * size[0]..].iter_mut().zip(pixels) {
                *block = pixels.iter().fold(*block, |least, pixel| each(|sample| lesser(least[sample], pixel[sample])));
            }
        }
        Self { least: blocks.into_iter().map(|block| block.into_iter().fold(f32::MAX, lesser)).collect(), size }
    }

    /// Whether every sample between the least and greatest coordinates already shows something nearer.
    #[inline(always)]
    fn hides(&self, extent: [Point; 2], window: &Window) -> bool {
        let Window { columns, rows } = Window::round(&extent, 0);
        let columns = cells(&columns, window.columns.start, Self::BLOCK, self.size[0]);
        let is_nearer =
            |row: usize| self.least[row * self.size[0]..][columns.clone()].iter().all(|&least| least > extent[1][2]);
        cells(&rows, window.rows.start, Self::BLOCK, self.size[1]).all(is_nearer)
    }
}
