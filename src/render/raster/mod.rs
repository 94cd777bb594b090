//! The rasteriser.
//!
//! 1. `project` takes bodies to facets and strokes in the picture plane, and `batch` sorts them into bands of rows.
//!    The small bodies of a `crowd` and the `specks` of a dense mesh wait for their `tiles`.
//! 2. A thread takes a band and splits it into tiles. `fill` finds the nearest surface at each sample of a tile.
//! 3. `resolve` shades what is seen, with each triangle's properties from `paint`.
//! 4. `lines` draws the strokes over it.

mod batch;
mod clip;
mod crowd;
mod fill;
mod lines;
mod paint;
mod project;
mod resolve;
mod specks;
mod tiles;

use std::ops::Range;

use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;

pub use self::batch::Batch;
use self::crowd::Crowd;
use self::fill::{Layer, Step, Window};
pub use self::fill::{MAX_LAYERS, SAMPLE_X, SAMPLE_Y, Triangle};
use self::lines::{Behind, Cover, Ink};
use self::project::{Facet, Source};
pub use self::project::{Request, Stroke, Subject, area, span};
use self::resolve::{Resolver, Row};
use self::specks::Specks;
use self::tiles::Tile;
use super::engine::Engine;
use super::lanes::push_with;
use super::layout::{Shot, Viewport};
use super::options::{Edges, Hidden, Style};
use super::shader::Shader;
use super::stage::Stage;
use super::trace::Tracer;
use crate::scene::Camera;

/// The height of a band and the width of a tile, in pixels. A tile's samples then fit a core's own cache.
pub const BAND: usize = 32;
const TILE: usize = 256;
/// Of two surfaces within this many pixels of depth, the first is seen, so that coinciding faces do not speckle.
pub const TIE: f32 = 0.03;

/// What the samples with one id show.
struct Surface {
    /// The first of its facets.
    facet: Facet,
    /// Of nearness, per column and per row.
    gradient: [f32; 2],
    /// Of the facet that gave the gradient.
    area: f32,
    paint: Option<u32>,
    /// Where it has one colour, the last row in which it was shaded, and its fragment there.
    shaded: (u32, u16),
}

/// The triangles and strokes that reach one tile.
#[derive(Default)]
struct Bin {
    opaque: Vec<u32>,
    translucent: Vec<u32>,
    strokes: Vec<Stroke>,
}

/// A thread's memory for finding what is seen.
#[derive(Default)]
struct Band {
    triangles: Vec<Triangle>,
    surfaces: Vec<Surface>,
    bins: Vec<Bin>,
    opaque: Layer,
    translucent: Vec<Layer>,
    carried: Vec<Step>,
    /// How many of the translucent layers are in use.
    depth: usize,
}

impl Band {
    /// Makes a facet ready to be filled, and adds its surface unless that is the last one.
    #[inline(always)]
    fn set_up(&mut self, facet: &Facet) -> Triangle {
        if self.surfaces.last().is_none_or(|last| last.facet.source != facet.source) {
            let surface = || Surface { facet: *facet, gradient: [0.0; 2], area: 0.0, paint: None, shaded: (0, 0) };
            push_with(&mut self.surfaces, surface);
        }
        let id = self.surfaces.len() - 1;
        let (triangle, surface) = (Triangle::new(facet.corners, id as u32), &mut self.surfaces[id]);
        if triangle.area > surface.area {
            (surface.gradient, surface.area) = (triangle.gradient, triangle.area);
        }
        triangle
    }

    /// Fills the opaque ones of some facets into a tile, keeping the surfaces of those that win a sample, and adds the
    /// others to its bin. Returns false where they cover samples, but are hidden at all of them.
    #[inline(always)]
    fn fill_facets<S: Simd>(&mut self, simd: S, stage: &Stage, facets: &[Facet], tile: &Tile) -> bool {
        let (mut covers, mut shows) = (false, false);
        for facet in facets {
            let surfaces = self.surfaces.len();
            let triangle = self.set_up(facet);
            if tile.layered && stage.looks[facet.source.look as usize].is_layered() {
                self.bins[tile.number].translucent.push(self.triangles.len() as u32);
                self.triangles.push(triangle);
                shows = true;
                continue;
            }
            let [covered, won] = self.opaque.fill_small(simd, tile.window, &triangle, tile.handicap);
            (covers, shows) = (covers | covered, shows | won);
            self.surfaces.truncate(surfaces + usize::from(won));
        }
        shows || !covers
    }
}

/// A thread's memory for drawing.
pub struct Scratch {
    band: Band,
    resolver: Resolver,
    ink: Ink,
}

impl Scratch {
    pub fn new() -> Self {
        Self { band: Band::default(), resolver: Resolver::new(), ink: Ink::new() }
    }
}

/// What a camera sees, ready to be filled band by band.
struct Geometry<'a> {
    stage: &'a Stage<'a>,
    viewport: Viewport,
    batches: Vec<Batch>,
    crowd: Option<Crowd<'a>>,
    specks: Vec<Specks<'a>>,
    /// How many pixels round a tile are filled too, so that lines can look beside themselves.
    apron: usize,
    /// The relative change in nearness over one pixel of depth.
    pixel: f32,
}

impl<'a> Geometry<'a> {
    fn new(request: &Request<'a>, marks: Vec<Stroke>) -> Self {
        let (&Request { stage, apron, .. }, pixel, mut seen) = (request, request.pixel(), request.seen());
        let (crowd, (batches, specks)) = (Crowd::gather(request, &mut seen), request.project_bodies(&seen, marks));
        Self { stage, viewport: request.viewport.clone(), batches, crowd, specks, apron, pixel }
    }

    /// Fills each tile of a band that has anything in it, and calls `visit` with the tile and its window.
    fn for_each_tile(
        &self,
        number: usize,
        band: &mut Band,
        layered: bool,
        mut visit: impl FnMut(&mut Band, usize, &Window, &Window),
    ) {
        let Viewport { columns, rows } = &self.viewport;
        let rows = rows.start.max(number * BAND)..rows.end.min((number + 1) * BAND);
        if rows.is_empty() || columns.is_empty() {
            return;
        }
        let widen = |range: &Range<usize>, by: usize| range.start as i32 - by as i32..(range.end + by) as i32;
        let level = self.stage.renderer.level;
        dispatch!(level, _ => self.sort(number, &widen(&rows, self.apron), band, layered));
        for (index, left) in columns.clone().step_by(TILE).enumerate() {
            let columns = left..columns.end.min(left + TILE);
            let [inner, window] =
                [0, self.apron].map(|by| Window { columns: widen(&columns, by), rows: widen(&rows, by) });
            let (viewport, handicap) = (Viewport { columns, rows: rows.clone() }, 1.0 - TIE * self.pixel);
            let tile = Tile { band: number, number: index, viewport, window: &window, handicap, layered };
            let (bin, crowd) = (&band.bins[index], self.crowd.as_ref().filter(|crowd| crowd.reaches(&tile)));
            let is_bare = bin.opaque.is_empty() && bin.translucent.is_empty() && bin.strokes.is_empty();
            if is_bare && crowd.is_none() && !self.specks.iter().any(|specks| specks.reach(&tile)) {
                continue;
            }
            let size = [TILE, BAND].map(|side| side + 2 * self.apron);
            if band.opaque.touched.len() != size[1] {
                (band.opaque, band.translucent) = (Layer::new(size), Vec::new());
            }
            let sorted = (band.triangles.len(), band.surfaces.len());
            if let Some(crowd) = crowd {
                dispatch!(level, simd => crowd.fill(simd, &tile, band));
            }
            self.fill(&tile, band);
            visit(band, index, &inner, &window);
            band.triangles.truncate(sorted.0);
            band.surfaces.truncate(sorted.1);
            band.opaque.clear();
            band.translucent[..std::mem::take(&mut band.depth)].iter_mut().for_each(Layer::clear);
        }
    }

    /// Fills a tile's bin and its specks, body by body, so that the first wins a tie.
    fn fill(&self, tile: &Tile, band: &mut Band) {
        let (&Tile { window, handicap, number, .. }, level, mut done) = (tile, self.stage.renderer.level, 0);
        for specks in self.specks.iter().filter(|specks| specks.reach(tile)).map(Some).chain([None]) {
            let body = |triangle: u32| band.surfaces[band.triangles[triangle as usize].id as usize].facet.source.body;
            let waiting = &band.bins[number].opaque[done..];
            let due = waiting.partition_point(|&at| specks.is_none_or(|specks| body(at) <= specks.body.number));
            dispatch!(level, simd => for &triangle in &waiting[..due] {
                band.opaque.fill(simd, window, &band.triangles[triangle as usize], handicap);
            });
            done += due;
            if let Some(specks) = specks {
                dispatch!(level, simd => specks.fill(simd, self.stage, tile, band));
            }
        }
        dispatch!(level, simd => for &triangle in &band.bins[number].translucent {
            let layers = (&mut band.translucent, &mut band.carried);
            let depth = band.opaque.insert(simd, window, &band.triangles[triangle as usize], handicap, layers);
            band.depth = band.depth.max(depth);
        });
    }

    /// Sets up a band's triangles, and sorts them and its strokes into tiles.
    #[inline(always)]
    fn sort(&self, number: usize, rows: &Range<i32>, band: &mut Band, layered: bool) {
        let count = self.viewport.columns.len().div_ceil(TILE);
        band.bins.resize_with(count, Bin::default);
        for bin in &mut band.bins {
            bin.opaque.clear();
            bin.translucent.clear();
            bin.strokes.clear();
        }
        band.triangles.clear();
        band.surfaces.clear();
        let nothing =
            Source { body: u32::MAX, triangle: 0, look: 0, front: true, constant: true, clipped: true, bearing: None };
        band.surfaces.push(Surface {
            facet: Facet { corners: [[0.0; 3]; 3], source: nothing },
            gradient: [0.0; 2],
            area: 0.0,
            paint: None,
            shaded: (u32::MAX, 0),
        });
        let (left, slack) = (self.viewport.columns.start as f32, self.apron as f32 + 0.5);
        let tile = |column: f32| ((column - left) as u32 as usize / TILE).min(count - 1);
        let tiles = |(least, most): (f32, f32)| tile(least - slack)..tile(most + slack) + 1;
        for batch in &self.batches {
            for facet in batch.facet_bands[number].iter().map(|&index| &batch.facets[index as usize]) {
                let triangle = band.set_up(facet);
                let mut reached = tiles(span(&facet.corners, 0));
                if reached.len() > 1 {
                    reached = tiles(triangle.reach(rows));
                }
                let translucent = layered && self.stage.looks[facet.source.look as usize].is_layered();
                for bin in &mut band.bins[reached] {
                    if translucent { &mut bin.translucent } else { &mut bin.opaque }.push(band.triangles.len() as u32);
                }
                band.triangles.push(triangle);
            }
            for stroke in batch.stroke_bands[number].iter().map(|&index| &batch.strokes[index as usize]) {
                band.bins[tiles(span(&stroke.ends, 0))].iter_mut().for_each(|bin| bin.strokes.push(*stroke));
            }
        }
    }
}

/// One shot, ready to be drawn band by band.
pub struct Frame<'a> {
    geometry: Geometry<'a>,
    shader: Shader<'a>,
    tracer: Option<Tracer<'a>>,
}

impl<'a> Frame<'a> {
    /// `marks` are drawn with the model's own lines.
    pub fn new(stage: &'a Stage<'a>, shot: &Shot, marks: Vec<Stroke>) -> Self {
        let (shader, options) = (Shader::new(stage, shot), &stage.renderer.options);
        let has_lines =
            options.edges() != Edges::None || options.inspect.is_some() || !marks.is_empty() || !stage.lines.is_empty();
        let widest = stage.renderer.pens.widest();
        let is_unseen = options.style() == Style::Wireframe || options.engine() != Engine::Raster && !has_lines;
        let request = Request {
            stage,
            camera: shot.camera,
            viewport: shot.viewport.clone(),
            subject: if is_unseen { Subject::Nothing } else { Subject::Everything },
            uniform: shader.uniform,
            lines: has_lines.then_some(options.style() == Style::Wireframe || options.hidden == Some(Hidden::Dashed)),
            exact: false,
            apron: if has_lines { ((0.5 * widest + 0.5) * std::f32::consts::SQRT_2).ceil() as usize } else { 0 },
        };
        Self { geometry: Geometry::new(&request, marks), tracer: Tracer::new(&shader, &shot.viewport), shader }
    }

    /// Draws over the pixels of a band, whose rows are `width` long and hold the background. The path tracer calls
    /// `row_done` as it goes.
    pub fn draw(
        &self,
        number: usize,
        Scratch { band, resolver, ink }: &mut Scratch,
        pixels: &mut [u32],
        width: usize,
        row_done: &(dyn Fn() + Sync),
    ) {
        let (shader, apron, renderer) = (&self.shader, self.geometry.apron, self.shader.stage.renderer);
        let shaded = renderer.options.style() == Style::Shaded;
        let behind = if renderer.options.hidden == Some(Hidden::Dashed) { Behind::Dashed } else { Behind::Removed };
        if let Some(tracer) = &self.tracer {
            tracer.draw(shader, &self.geometry.viewport, number, pixels, width, row_done);
        }
        resolver.restart();
        self.geometry.for_each_tile(number, band, shaded, |band, bin, tile, window| {
            let (left, columns) = (tile.columns.start as usize, tile.columns.len());
            let (layers, strokes) = (&band.translucent[..band.depth], &band.bins[bin].strokes);
            let cover = Cover {
                window,
                opaque: &band.opaque,
                glass: layers.first(),
                surfaces: &band.surfaces,
                pixel: self.geometry.pixel,
            };
            dispatch!(renderer.level, simd => for stroke in strokes {
                ink.draw(simd, stroke, tile, &cover, shader, behind);
            });
            for (index, top) in tile.rows.clone().map(|row| row as usize).enumerate() {
                let out = &mut pixels[top % BAND * width + left..][..columns];
                let glass =
                    layers.first().map(|layer| &layer.touched[index + apron]).filter(|touched| !touched.is_empty());
                let touched = [Some(&band.opaque.touched[index + apron]), glass].into_iter().flatten();
                let (start, end) = touched
                    .fold((usize::MAX, 0), |(start, end), touched| (start.min(touched.start), end.max(touched.end)));
                let (start, end) = (start.max(apron), end.min(apron + columns));
                if shaded && start < end && renderer.options.engine() == Engine::Raster {
                    let row = Row { left: left + start - apron, top, index: index + apron, columns: start..end };
                    let out = &mut out[start - apron..end - apron];
                    match glass {
                        Some(_) => resolver.layered(shader, &mut band.surfaces, (layers, &band.opaque), &row, out),
                        None => resolver.opaque(shader, &mut band.surfaces, &band.opaque, &row, out),
                    }
                    if let Some(tracer) = &self.tracer {
                        let is_traced = |&id: &u32| {
                            shader.stage.looks[band.surfaces[id as usize].facet.source.look as usize].is_traced()
                        };
                        let shows = |layer: &Layer, at: usize| {
                            layer.ids[row.index * layer.stride + start + at].iter().any(is_traced)
                        };
                        tracer.draw_mirrors(shader, [row.left, top], out, |at| {
                            layers.iter().chain([&band.opaque]).any(|layer| shows(layer, at))
                        });
                    }
                }
                if !strokes.is_empty() {
                    dispatch!(renderer.level, simd => ink.press(simd, index, &renderer.pens, out));
                }
            }
        });
    }
}

/// The nearness at each sample of each pixel; 0 where nothing is seen.
pub struct DepthMap {
    pub size: [usize; 2],
    pub samples: Vec<[f32; 4]>,
}

impl DepthMap {
    pub fn new(stage: &Stage, camera: &Camera, size: [usize; 2], subject: Subject) -> Self {
        let (camera, viewport) = (*camera, Viewport::of_size(size));
        let request = Request { stage, camera, viewport, subject, uniform: false, lines: None, exact: false, apron: 0 };
        let geometry = Geometry::new(&request, Vec::new());
        let mut samples = vec![[0.0; 4]; size[0] * size[1]];
        let bands = samples.par_chunks_mut(BAND * size[0]).enumerate().with_min_len(3);
        bands.for_each_init(Band::default, |band, (number, samples)| {
            geometry.for_each_tile(number, band, false, |band, _, tile, _| {
                let layer = &band.opaque;
                for (row, touched) in layer.touched.iter().enumerate().filter(|(_, touched)| !touched.is_empty()) {
                    let out = &mut samples[row * size[0] + tile.columns.start as usize..];
                    out[touched.clone()].copy_from_slice(&layer.nearness[row * layer.stride..][touched.clone()]);
                }
            });
        });
        Self { size, samples }
    }
}
