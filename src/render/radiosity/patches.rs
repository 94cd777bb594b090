//! Triangles halved into patches.
//!
//! An edge is halved if it is too long, whichever triangle it belongs to, so neighbours always agree and a closed mesh
//! stays closed. Patches share their corners within each face, which makes the light smooth across it.

use rustc_hash::FxHashMap;

use crate::geom::Vec3;
use crate::render::stage::{Body, Stage};

/// A piece of a body's triangle.
pub struct Patch {
    pub body: u32,
    pub triangle: u32,
    pub corners: [u32; 3],
    /// For each corner, the shares of the triangle's corners in it.
    pub shares: [[f32; 3]; 3],
    /// In the world.
    pub area: f64,
}

/// How a triangle or a piece of one is divided.
#[derive(Clone, Copy)]
enum Piece {
    Whole {
        patch: u32,
    },
    /// In the middle of the side that starts at a corner. The two halves follow each other.
    Halved {
        side: u8,
        halves: u32,
    },
}

#[derive(Default)]
pub struct Patches {
    pub list: Vec<Patch>,
    /// The position of each corner, in its part's coordinates.
    pub positions: Vec<Vec3>,
    /// The longest that a side may be.
    pub length: f64,
    /// Each body's triangles come first among its pieces, from the place that `firsts` gives.
    pieces: Vec<Piece>,
    firsts: Vec<usize>,
}

/// The side to halve, if any is longer than the root of `limit`.
fn too_long(body: &Body, corners: &[Vec3; 3], limit: f64) -> Option<usize> {
    let squares =
        [0, 1, 2].map(|side| (body.placement.linear * (corners[(side + 1) % 3] - corners[side])).norm_squared());
    (0..3).filter(|&side| squares[side] > limit).max_by(|&a, &b| squares[a].total_cmp(&squares[b]))
}

/// The two triangles that have `middle` in place of the end, and of the start, of a side.
fn halves<T: Copy>(corners: [T; 3], side: usize, middle: T) -> [[T; 3]; 2] {
    let mut halves = [corners; 2];
    (halves[0][(side + 1) % 3], halves[1][side]) = (middle, middle);
    halves
}

fn middle(corners: &[Vec3; 3], side: usize) -> Vec3 {
    (corners[side] + corners[(side + 1) % 3]) / 2.0
}

/// Takes the halvings that a triangle needs from `left`; `None` if that runs out.
fn spend(body: &Body, corners: [Vec3; 3], limit: f64, left: usize) -> Option<usize> {
    let Some(side) = too_long(body, &corners, limit) else { return Some(left) };
    let [first, second] = halves(corners, side, middle(&corners, side));
    spend(body, second, limit, spend(body, first, limit, left.checked_sub(1)?)?)
}

/// The least length of a side at which no more than so many halvings are needed, to within a few per cent.
fn side_length(stage: &Stage, halvings: usize) -> f64 {
    let fits = |length: f64| {
        let triangles =
            stage.solids().iter().flat_map(|body| (0..body.part.mesh.triangles.len()).map(move |at| (body, at)));
        { triangles }
            .try_fold(halvings, |left, (body, at)| spend(body, body.part.mesh.corners(at), length * length, left))
    };
    let mut range = [1e-4, 1.0].map(|share| share * stage.hull.bounds.diagonal());
    for _ in 0..8 {
        let between = (range[0] * range[1]).sqrt();
        range[usize::from(fits(between).is_some())] = between;
    }
    range[1]
}

impl Patches {
    /// Up to `count` patches, but one at least for each triangle.
    pub fn new(stage: &Stage, count: usize) -> Self {
        let mut patches =
            Self { length: side_length(stage, count.saturating_sub(stage.triangle_count())), ..Self::default() };
        let (mut vertices, mut middles) = (FxHashMap::default(), FxHashMap::default());
        for (number, body) in (0..).zip(stage.solids()) {
            let (mesh, first) = (&body.part.mesh, patches.pieces.len());
            patches.firsts.push(first);
            patches.pieces.resize(first + mesh.triangles.len(), Piece::Whole { patch: 0 });
            vertices.clear();
            middles.clear();
            for (triangle, own) in mesh.triangles.iter().enumerate() {
                let corners = own.map(|vertex| {
                    let key = (vertex, mesh.faces[triangle]);
                    *vertices.entry(key).or_insert_with(|| patches.add_corner(mesh.positions[vertex as usize]))
                });
                let shares = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
                let whole = Patch { body: number, triangle: triangle as u32, corners, shares, area: 0.0 };
                patches.divide(body, first + triangle, whole, &mut middles);
            }
        }
        patches
    }

    fn add_corner(&mut self, position: Vec3) -> u32 {
        self.positions.push(position);
        self.positions.len() as u32 - 1
    }

    fn divide(&mut self, body: &Body, piece: usize, patch: Patch, middles: &mut FxHashMap<[u32; 2], u32>) {
        let positions = patch.corners.map(|corner| self.positions[corner as usize]);
        let Some(side) = too_long(body, &positions, self.length * self.length) else {
            let [a, b, c] = positions.map(|position| body.placement.linear * position);
            self.pieces[piece] = Piece::Whole { patch: self.list.len() as u32 };
            return self.list.push(Patch { area: (b - a).cross(&(c - a)).norm() / 2.0, ..patch });
        };
        let (next, first) = ((side + 1) % 3, self.pieces.len());
        let (a, b) = (patch.corners[side], patch.corners[next]);
        let corner = *middles.entry([a.min(b), a.max(b)]).or_insert_with(|| self.add_corner(middle(&positions, side)));
        let between = [0, 1, 2].map(|own| (patch.shares[side][own] + patch.shares[next][own]) / 2.0);
        self.pieces[piece] = Piece::Halved { side: side as u8, halves: first as u32 };
        self.pieces.resize(first + 2, Piece::Whole { patch: 0 });
        let (corners, shares) = (halves(patch.corners, side, corner), halves(patch.shares, side, between));
        for half in 0..2 {
            self.divide(body, first + half, Patch { corners: corners[half], shares: shares[half], ..patch }, middles);
        }
    }

    /// The corners of the patch that holds a point of a triangle, and their shares in it.
    #[inline]
    pub fn locate(&self, body: u32, triangle: u32, mut shares: [f32; 3]) -> ([u32; 3], [f32; 3]) {
        let mut piece = self.firsts[body as usize] + triangle as usize;
        loop {
            match self.pieces[piece] {
                Piece::Whole { patch } => return (self.list[patch as usize].corners, shares),
                Piece::Halved { side, halves } => {
                    let ends = [usize::from(side) % 3, (usize::from(side) + 1) % 3];
                    let half = usize::from(shares[ends[1]] > shares[ends[0]]);
                    let (kept, moved) = (ends[half], ends[1 - half]);
                    shares[kept] -= shares[moved];
                    shares[moved] *= 2.0;
                    piece = halves as usize + half;
                }
            }
        }
    }
}
