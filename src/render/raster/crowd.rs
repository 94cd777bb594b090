//! Very many small bodies.
//!
//! Their facets would outnumber the samples and fill the memory, so they are not projected ahead. Each tile takes its
//! own bodies nearest first, passes over those that are hidden, fills the facets of the others while they are in the
//! cache, and keeps only what wins a sample. In a parallel view, copies that are turned alike are projected only once.

use std::ops::Range;

use fearless_simd::prelude::*;
use rustc_hash::FxHashSet;

use super::clip::{Frustum, Point};
use super::fill::{Layer, Window};
use super::project::{Facet, Projected, Request, Source, Stroke, may_cover, reaches, span};
use super::tiles::{Tile, Tiling};
use super::{BAND, Band};
use crate::geom::Transform;
use crate::mesh::{Buckets, Distinct};
use crate::parallel;
use crate::render::CROWD;

/// The widest and tallest member, in pixels. A larger body would be projected for too many tiles.
const LARGEST: usize = 2 * BAND;
/// So many copies are worth a stamp, whose facets are kept.
const COPIES: usize = 64;

/// The small bodies that a camera sees.
pub struct Crowd<'a> {
    request: Request<'a>,
    /// Nearest first.
    members: Vec<Member>,
    stamps: Vec<Stamp>,
    tiling: Tiling,
    /// For each tile of each band, the members that may reach it, in order.
    tiles: Buckets<u32>,
}

struct Member {
    body: u32,
    /// The pixels that its facets and strokes may touch.
    window: Window,
    /// None of it is nearer.
    nearness: f32,
    /// Its stamp, and how far from that it lies.
    copy: Option<(u32, Point)>,
}

/// One body in the picture, which stands for its copies.
struct Stamp {
    body: u32,
    facets: Vec<Facet>,
    strokes: Vec<Stroke>,
    is_opaque: bool,
}

impl<'a> Crowd<'a> {
    /// Takes the small ones out of the bodies that are `seen`, where they are many.
    pub fn gather(request: &Request<'a>, seen: &mut Vec<usize>) -> Option<Self> {
        if seen.len() < CROWD {
            return None;
        }
        let frustum = request.frustum();
        let member = |index: usize| {
            let corners = frustum.project(&request.stage.bodies[seen[index]].bounds)?;
            let window = Window::round(&corners, request.apron);
            let is_small = window.columns.len().max(window.rows.len()) <= LARGEST;
            is_small.then(|| Member { body: seen[index] as u32, window, nearness: span(&corners, 2).1, copy: None })
        };
        let members = parallel::map_many(seen.len(), member);
        if members.iter().flatten().count() < CROWD {
            return None;
        }
        let mut is_large = members.iter().map(Option::is_none);
        seen.retain(|_| is_large.next() == Some(true));
        let mut members: Vec<Member> = members.into_iter().flatten().collect();
        members.sort_by_cached_key(|member| std::cmp::Reverse(member.nearness.to_bits()));
        let stamps = if request.camera.convergence == 0.0 { find_copies(request, &mut members) } else { Vec::new() };

        let tiling = Tiling::new(&request.viewport);
        let tiles = members
            .iter()
            .zip(0..)
            .flat_map(|(member, number)| tiling.reached(&member.window).map(move |tile| (tile, number)));
        let tiles = Buckets::new(tiling.count(), tiles);
        Some(Self { request: request.clone(), members, stamps, tiling, tiles })
    }

    pub fn reaches(&self, tile: &Tile) -> bool {
        !self.tiles[self.tiling.number(tile)].is_empty()
    }

    /// Fills the opaque facets of its members into a tile, and adds their other facets and their strokes to its bin.
    #[inline(always)]
    pub fn fill<S: Simd>(&self, simd: S, tile: &Tile, band: &mut Band) {
        let request = Request { viewport: tile.viewport.clone(), ..self.request };
        let (frustum, mut facets, shows_hidden) = (request.frustum(), Vec::new(), request.lines == Some(true));
        for member in self.tiles[self.tiling.number(tile)].iter().map(|&member| &self.members[member as usize]) {
            if !shows_hidden && is_hidden(member, &band.opaque, tile) {
                continue;
            }
            facets.clear();
            let copy = member.copy.map(|(stamp, offset)| (&self.stamps[stamp as usize], offset));
            let projected = copy.is_none().then(|| Projected::new(&request, &frustum, member.body as usize));
            projected.iter().for_each(|body| body.add_facets(0, 1, &mut facets));
            if let Some((stamp, offset)) = copy {
                stamp.add_facets(member.body, offset, &tile.window.rows, &mut facets);
            }
            // A body that is hidden hides its lines.
            if band.fill_facets(simd, request.stage, &facets, tile) || shows_hidden {
                let strokes = &mut band.bins[tile.number].strokes;
                projected.iter().for_each(|body| body.add_strokes(0, 1, strokes));
                if let Some((stamp, offset)) = copy {
                    let moved = |&Stroke { ends: [a, b], pen }: &Stroke| Stroke {
                        ends: [moved(a, offset), moved(b, offset)],
                        pen,
                    };
                    strokes.extend(stamp.strokes.iter().map(moved));
                }
            }
        }
    }
}

/// Whether every sample that a member could touch in a tile already shows something nearer.
#[inline(always)]
fn is_hidden(member: &Member, layer: &Layer, tile: &Tile) -> bool {
    let within = |own: &Range<i32>, all: &Range<i32>| {
        let place = |pixel: i32| (pixel.clamp(all.start, all.end) - all.start) as usize;
        place(own.start)..place(own.end)
    };
    let columns = within(&member.window.columns, &tile.window.columns);
    for row in within(&member.window.rows, &tile.window.rows) {
        let samples = layer.nearness[row * layer.stride..][columns.clone()].as_flattened();
        if samples.iter().fold(false, |is_open, &nearness| is_open | (nearness <= member.nearness)) {
            return false;
        }
    }
    true
}

#[inline(always)]
fn moved(point: Point, offset: Point) -> Point {
    [point[0] + offset[0], point[1] + offset[1], point[2] + offset[2]]
}

impl Stamp {
    /// Adds those facets of a copy that may cover a sample in some rows.
    #[inline(always)]
    fn add_facets(&self, body: u32, offset: Point, rows: &Range<i32>, facets: &mut Vec<Facet>) {
        for &Facet { corners: [a, b, c], source } in &self.facets {
            let corners = [moved(a, offset), moved(b, offset), moved(c, offset)];
            if reaches(&corners, rows) && may_cover(&corners) {
                facets.push(Facet { corners, source: Source { body, ..source } });
            }
        }
    }
}

/// Makes a stamp for each kind of member that has many copies in a parallel view. Drops the copies that lie straight
/// behind another, as most of a grid's do.
fn find_copies(request: &Request, members: &mut Vec<Member>) -> Vec<Stamp> {
    let (stage, camera) = (request.stage, &request.camera);
    let kinds = Distinct::by(members.len(), |index| {
        let body = &stage.bodies[members[index].body as usize];
        (body.number, body.materials.map(|list| list.as_ptr().addr()), body.placement.linear.map(f64::to_bits))
    });
    let mut counts = vec![0; kinds.firsts.len()];
    kinds.ids.iter().for_each(|&kind| counts[kind as usize] += 1);

    // A stamp is whole, wherever it lies and whichever samples it covers there.
    let (whole, frustum) =
        (Request { exact: true, ..request.clone() }, Frustum::new(camera, &request.viewport, 2 * LARGEST));
    let mut stamps = Vec::new();
    let stamp = |(&first, count): (&u32, usize)| {
        (count >= COPIES).then(|| {
            let (body, mut facets, mut strokes) = (members[first as usize].body, Vec::new(), Vec::new());
            Projected::new(&whole, &frustum, body as usize).emit(0, 1, &mut facets, &mut strokes);
            let is_opaque = facets.iter().all(|facet| !stage.looks[facet.source.look as usize].translucent);
            stamps.push(Stamp { body, facets, strokes, is_opaque });
            stamps.len() - 1
        })
    };
    let numbers: Vec<Option<usize>> = kinds.firsts.iter().zip(counts).map(stamp).collect();

    let (projecting, mut places) = (camera.projecting(&Transform::IDENTITY), FxHashSet::default());
    let mut numbers = kinds.ids.iter().map(|&kind| numbers[kind as usize]);
    members.retain_mut(|member| {
        let Some(number) = numbers.next().flatten() else { return true };
        let [own, first] =
            [member.body, stamps[number].body].map(|body| stage.bodies[body as usize].placement.translation);
        let offset = (projecting * (own - first).push(0.0)).xyz();
        member.copy = Some((number as u32, offset.map(|x| x as f32).into()));
        let place = (number, [offset.x, offset.y].map(|pixels| (pixels * 1024.0).round() as i64));
        !stamps[number].is_opaque || request.lines == Some(true) || places.insert(place)
    });
    stamps
}
