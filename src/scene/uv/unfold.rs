//! Joining flat pieces into charts across smooth edges. A piece is an exact face, or a triangle of a mesh file.
//!
//! A chart grows from its first piece outwards. A neighbour is turned and moved, never stretched, and is taken if
//! it then meets the chart along the edge between them and lies on no other piece.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Corners, extent, flatten};
use crate::geom::{Bounds, Vec2, Vec3};
use crate::mesh::{Buckets, Joint};
use crate::scene::MeshedPart;

/// Two sides meet if their ends are within this share of their length.
const FIT: f64 = 1e-3;
/// Triangles that reach this share of the part's diagonal into each other only touch.
const TOUCH: f64 = 1e-7;

/// The corners in millimetres, and each triangle's chart. Without `apart`, pieces may lie on one another.
pub(super) fn charts(part: &MeshedPart, crease: f64, apart: bool) -> (Corners, Vec<u32>) {
    let mesh = &part.mesh;
    let mut corners = if part.exact {
        flatten::faces(part)
    } else {
        (0..mesh.triangles.len()).map(|t| flat_triangle(mesh.corners(t))).collect()
    };
    let mut pieces: Vec<Range<usize>> = Vec::new();
    let mut piece_of = Vec::new();
    for run in mesh.faces.chunk_by(|a, b| part.exact && a == b) {
        pieces.push(piece_of.len()..piece_of.len() + run.len());
        piece_of.resize(piece_of.len() + run.len(), pieces.len() as u32 - 1);
    }
    // For each piece, its neighbours, each with the two sides of an edge between them.
    let edges = mesh.edges(&crate::mesh::Fans::new(mesh, !part.exact), crease, part.exact);
    let smooth = edges
        .iter()
        .filter(|edge| edge.joint == Joint::Smooth)
        .flat_map(|edge| [edge.sides, [edge.sides[1], edge.sides[0]]]);
    let links = smooth.map(|sides| (piece_of[sides[0] as usize / 3], (piece_of[sides[1] as usize / 3], sides)));
    let links = Buckets::new(pieces.len(), links.filter(|(piece, (other, _))| piece != other));

    let diagonal = Bounds::of(mesh.positions.iter().copied()).diagonal();
    let widths = pieces
        .iter()
        .map(|piece| extent(corners[piece.clone()].iter().copied()))
        .map(|[least, most]| (most - least).max());
    let cell = (widths.sum::<f64>() / pieces.len() as f64).max(diagonal / 256.0);
    let mut chart_of = vec![None; pieces.len()];
    for (chart, first) in (0..).zip(0..pieces.len()) {
        if chart_of[first].is_some() {
            continue;
        }
        let mut taken = Taken { cells: FxHashMap::default(), cell, slack: TOUCH * diagonal };
        let mut queue = VecDeque::from([first]);
        chart_of[first] = Some(chart);
        if apart && !links[first].is_empty() {
            taken.claim(&corners, &pieces[first], &corners[pieces[first].clone()]);
        }
        while let Some(piece) = queue.pop_front() {
            let mut around = links[piece].to_vec();
            around.sort_unstable();
            for shared in around.chunk_by(|a, b| a.0 == b.0) {
                let next = shared[0].0 as usize;
                let Some(motion) = chart_of[next].is_none().then(|| joining(&corners, shared)).flatten() else {
                    continue;
                };
                let moved: Corners =
                    corners[pieces[next].clone()].iter().map(|triangle| triangle.map(&motion)).collect();
                if !apart || taken.claim(&corners, &pieces[next], &moved) {
                    corners[pieces[next].clone()].copy_from_slice(&moved);
                    chart_of[next] = Some(chart);
                    queue.push_back(next);
                }
            }
        }
    }
    (corners, piece_of.into_iter().map(|piece| chart_of[piece as usize].unwrap_or_default()).collect())
}

/// A triangle in its own plane, with the level direction as u so that patterns stand upright.
fn flat_triangle([a, b, c]: [Vec3; 3]) -> [Vec2; 3] {
    let normal = (b - a).cross(&(c - a)).try_normalize(0.0).unwrap_or(Vec3::z());
    let level = Vec3::z().cross(&normal).try_normalize(1e-6).unwrap_or(Vec3::x());
    [a, b, c].map(|corner| Vec2::new(corner.dot(&level), corner.dot(&normal.cross(&level))))
}

/// The motion that brings a neighbour to the longest of the sides that they share, if it brings enough others too.
fn joining(corners: &Corners, shared: &[(u32, [u32; 2])]) -> Option<impl Fn(Vec2) -> Vec2 + use<>> {
    let ends = |side: u32| [0, 1].map(|end| corners[side as usize / 3][(side as usize + end) % 3]);
    let length = |side: u32| (ends(side)[1] - ends(side)[0]).norm();
    let [fixed, loose] = shared.iter().map(|link| link.1).max_by(|a, b| length(a[0]).total_cmp(&length(b[0])))?;
    let ([start, end], [from, to]) = (ends(fixed), ends(loose));
    let (wanted, present) = ((start - end).try_normalize(0.0)?, (to - from).try_normalize(0.0)?);
    let (cos, sin) = (present.dot(&wanted), present.perp(&wanted));
    let motion = move |point: Vec2| end + nalgebra::Matrix2::new(cos, -sin, sin, cos) * (point - from);
    let meets = |&[fixed, loose]: &[u32; 2]| {
        (0..2).all(|end| (motion(ends(loose)[end]) - ends(fixed)[1 - end]).norm() <= FIT * length(fixed))
    };
    let sides = || shared.iter().map(|link| link.1);
    let (met, all): (f64, f64) =
        (sides().filter(meets).map(|sides| length(sides[0])).sum(), sides().map(|sides| length(sides[0])).sum());
    // Two halves of a cylinder share two lines, and can meet along only one.
    (met >= 0.4 * all).then_some(motion)
}

/// A range of triangles, and their extent.
type Piece = (Range<usize>, [Vec2; 2]);

/// The pieces of a chart, by the cells of a grid that they reach.
struct Taken {
    cells: FxHashMap<[i64; 2], Vec<Piece>>,
    cell: f64,
    slack: f64,
}

impl Taken {
    /// Adds a piece, whose triangles are to be `moved`, unless it would lie on another.
    fn claim(&mut self, corners: &Corners, piece: &Range<usize>, moved: &[[Vec2; 3]]) -> bool {
        let own = extent(moved.iter().copied());
        let [first, last] = own.map(|corner| corner.map(|x| (x / self.cell).floor() as i64));
        let cells = (first.x..=last.x).flat_map(|x| (first.y..=last.y).map(move |y| [x, y]));
        let meet = |a: &[Vec2; 2], b: &[Vec2; 2]| (a[1].inf(&b[1]) - a[0].sup(&b[0])).min() > self.slack;
        let mut near: Vec<_> = cells
            .clone()
            .filter_map(|cell| self.cells.get(&cell))
            .flatten()
            .filter(|other| meet(&own, &other.1))
            .collect();
        near.sort_unstable_by_key(|other| other.0.start);
        near.dedup();
        let lies_on = |(other, bounds): &Piece| {
            let within = |triangles: &[[Vec2; 3]], bounds| -> Vec<_> {
                triangles
                    .iter()
                    .map(|&triangle| (triangle, extent([triangle])))
                    .filter(|triangle| meet(&triangle.1, bounds))
                    .collect()
            };
            let (ours, theirs) = (within(moved, bounds), within(&corners[other.clone()], &own));
            ours.iter().any(|a| {
                theirs.iter().any(|b| meet(&a.1, &b.1) && !self.separates(&a.0, &b.0) && !self.separates(&b.0, &a.0))
            })
        };
        let free = !near.into_iter().any(lies_on);
        cells.filter(|_| free).for_each(|cell| self.cells.entry(cell).or_default().push((piece.clone(), own)));
        free
    }

    /// Whether one triangle lies wholly outside a side of another, which runs anticlockwise.
    fn separates(&self, triangle: &[Vec2; 3], other: &[Vec2; 3]) -> bool {
        crate::geom::round_pairs(triangle).any(|(from, to)| {
            other.iter().all(|corner| (to - from).perp(&(corner - from)) <= self.slack * (to - from).norm())
        })
    }
}
