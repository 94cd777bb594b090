//! From a profile and its moves to a body.
//!
//! truck-modeling sweeps the topology: which faces, edges and vertices there are, and how they join. Its own curves and
//! surfaces would call the platform's `sin`, cut each round face in three and know no cylinders, so it is given labels
//! in their place, and each label then gets our exact geometry.

use std::f64::consts::TAU;

use rustc_hash::FxHashMap;
use truck_modeling::MultiSweep;
use truck_topology as topology;

use super::piece::{Course, Piece, lifted};
use super::{Profile, loft};
use crate::brep::{Brep, Coedge, Face, reverse_loop};
use crate::geom::{Curve, CurveSpan, Forest, Frame, Surface, Vec2, Vec3, round_pairs};

/// How a profile gets to its next station, which is the XY plane of a frame.
pub enum Move {
    /// Along its normal.
    Shift(Frame),
    /// By an angle in radians about the z axis of a frame, which lies in its plane.
    Turn { axis: Frame, angle: f64, end: Frame },
    /// Into another profile.
    Blend(Frame),
}

impl Move {
    pub fn end(&self) -> &Frame {
        let (Self::Shift(end) | Self::Turn { end, .. } | Self::Blend(end)) = self;
        end
    }
}

/// A piece of a ring at a station, or the corner at its start. truck needs two edges to a ring, so each ring has one
/// more piece than it should, which has no length.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    station: usize,
    ring: usize,
    piece: usize,
}

/// The label of an edge.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Link {
    /// A piece itself.
    Piece(Place),
    /// The way of a corner to the next station.
    Rail(Place),
}

/// The label of a face.
#[derive(Clone, Copy)]
enum Patch {
    /// The profile at a station.
    Cap(usize),
    /// The way of a piece to the next station.
    Wall(Place),
}

pub struct Sweep<'a> {
    /// One for each station, or one for all.
    profiles: &'a [&'a Profile],
    start: Frame,
    moves: &'a [Move],
}

impl Place {
    fn onward(&self) -> Self {
        Self { station: self.station + 1, ..*self }
    }
}

impl<'a> Sweep<'a> {
    pub fn new(profiles: &'a [&'a Profile], start: Frame, moves: &'a [Move]) -> Self {
        Self { profiles, start, moves }
    }

    pub fn brep(&self) -> Result<Brep, String> {
        let (shell, mut brep) = (self.topology(), Brep::default());
        let vertices: Vec<_> = shell.vertices.iter().map(|&corner| brep.add_vertex(self.corner(corner))).collect();
        let mut same = Forest::default();
        same.reset(vertices.len());
        let mut known: FxHashMap<Link, Option<Coedge>> = FxHashMap::default();
        let mut edges: Vec<Option<Coedge>> = Vec::new();
        for edge in &shell.edges {
            let (link, (from, to)) = (self.original(edge.curve), edge.vertices);
            let coedge = match known.get(&link) {
                Some(&coedge) => coedge,
                None => self.span(link)?.map(|span| brep.add_edge(span, [vertices[from], vertices[to]])),
            };
            if coedge.is_none() || matches!(link, Link::Rail(_)) && self.is_whole_turn() {
                same.join(from, to);
            }
            edges.push(*known.entry(link).or_insert(coedge));
        }
        brep.merge_vertices(&mut same);

        // After a whole turn, each hole of the profile is a void with a shell of its own.
        let shell_of = |patch: Patch| match patch {
            Patch::Wall(place) if self.is_whole_turn() => place.ring,
            _ => 0,
        };
        let mut shells = shell.faces.chunk_by(|a, b| shell_of(a.surface) == shell_of(b.surface));
        shells.try_for_each(|faces| {
            let count = brep.faces.len();
            for face in faces {
                let Some((surface, reversed)) = self.surface(face.surface)? else { continue };
                let ring = |wire: &Vec<topology::compress::CompressedEdgeIndex>| {
                    let used =
                        wire.iter().filter_map(|used| Some(Coedge { forward: used.orientation, ..edges[used.index]? }));
                    let mut coedges: Vec<Coedge> = used.collect();
                    if face.orientation == self.is_backwards() {
                        reverse_loop(&mut coedges);
                    }
                    coedges
                };
                let entity = brep.faces.len() as u64 + 1;
                let mut face = Face { entity, surface, reversed, loops: face.boundaries.iter().map(ring).collect() };
                if self.is_whole_turn() && matches!(face.surface, Surface::Plane(_)) {
                    face.loops = face.loops_without_seams().into_iter().filter(|ring| !ring.is_empty()).collect();
                }
                brep.faces.push(face);
            }
            if brep.faces.len() > count {
                brep.end_shell(count > 0);
            }
            Ok::<(), String>(())
        })?;
        Ok(brep)
    }

    fn topology(&self) -> topology::compress::CompressedShell<Place, Link, Patch> {
        let wire = |(ring, pieces): (usize, &Vec<Piece>)| {
            let places = (0..=pieces.len()).map(|piece| Place { station: 0, ring, piece });
            let corners: Vec<_> = places.map(topology::Vertex::new).collect();
            let edge =
                |(from, to): (&topology::Vertex<Place>, _)| topology::Edge::new(from, to, Link::Piece(from.point()));
            round_pairs(&corners).map(edge).collect()
        };
        let wires = self.profiles[0].rings.iter().enumerate().map(wire).collect();
        let place = |link: &Link| {
            let (Link::Piece(place) | Link::Rail(place)) = *link;
            place
        };
        let solid = topology::Face::new_unchecked(wires, Patch::Cap(0)).multi_sweep(
            &Place::onward,
            &|link| Link::Piece(place(link).onward()),
            &|_| Patch::Cap(self.moves.len()),
            &|corner, _| Link::Rail(*corner),
            &|link, _| Patch::Wall(place(link)),
            self.moves.len(),
        );
        solid.boundaries()[0].compress()
    }

    fn is_whole_turn(&self) -> bool {
        matches!(self.moves, [Move::Turn { angle: TAU, .. }])
    }

    /// Whether the profile moves against its normal, as that of a revolution does.
    fn is_backwards(&self) -> bool {
        matches!(&self.moves[0], Move::Turn { axis, .. } if axis.y.dot(&self.start.z) < 0.0)
    }

    fn frame(&self, station: usize) -> &Frame {
        station.checked_sub(1).map_or(&self.start, |before| self.moves[before].end())
    }

    fn profile(&self, station: usize) -> &Profile {
        self.profiles[station.min(self.profiles.len() - 1)]
    }

    fn piece(&self, place: Place) -> Option<&Piece> {
        self.profile(place.station).rings[place.ring].get(place.piece)
    }

    fn corner(&self, place: Place) -> Vec3 {
        let ring = &self.profile(place.station).rings[place.ring];
        lifted(self.frame(place.station), ring[place.piece % ring.len()].from)
    }

    /// Whether a piece is a line that a revolution leaves where it is.
    fn is_on_axis(&self, place: Place) -> bool {
        let is_there = |piece: &Piece| matches!(piece.course, Course::Line) && piece.from.x == 0.0 && piece.to.x == 0.0;
        self.is_backwards() && self.piece(place).is_some_and(is_there)
    }

    /// The first label of an edge that has several.
    fn original(&self, link: Link) -> Link {
        match link {
            Link::Piece(place) if self.is_whole_turn() || self.is_on_axis(place) => {
                Link::Piece(Place { station: 0, ..place })
            }
            Link::Rail(place) if self.piece(place).is_none() => Link::Rail(Place { piece: 0, ..place }),
            _ => link,
        }
    }

    /// `None` for an edge of no length.
    fn span(&self, link: Link) -> Result<Option<CurveSpan>, String> {
        let place = match link {
            Link::Rail(place) => place,
            Link::Piece(place) => {
                let piece = self.piece(place).filter(|piece| !piece.is_point());
                return piece.map(|piece| piece.span(self.frame(place.station))).transpose();
            }
        };
        let from = self.corner(place);
        let Move::Turn { axis, angle, .. } = &self.moves[place.station] else {
            return Ok(Some(CurveSpan::segment(from, self.corner(place.onward()))));
        };
        let (radius, height) = axis.radius_and_height(from);
        let curve = Curve::Circle { frame: axis.moved_to(axis.origin + axis.z * height), radius };
        Ok((radius > 0.0).then_some(CurveSpan { curve, start: 0.0, end: *angle }))
    }

    /// A face's surface, and whether its outside is against that surface's normal. `None` for a face of no area.
    fn surface(&self, patch: Patch) -> Result<Option<(Surface, bool)>, String> {
        let place = match patch {
            Patch::Cap(station) if self.is_whole_turn() || self.profile(station).is_tip() => return Ok(None),
            Patch::Cap(station) => {
                return Ok(Some((Surface::Plane(*self.frame(station)), (station == 0) != self.is_backwards())));
            }
            Patch::Wall(place) => place,
        };
        let Some(piece) = self.piece(place).filter(|_| !self.is_on_axis(place)) else { return Ok(None) };
        let frame = self.frame(place.station);
        let span = piece.span(frame)?;
        let general = match &self.moves[place.station] {
            Move::Shift(_) => Surface::Extrusion { curve: span.curve.clone(), direction: frame.z },
            Move::Turn { axis, .. } => Surface::Revolution { curve: span.curve.clone(), frame: *axis },
            Move::Blend(end) => {
                let above = self.piece(place.onward()).unwrap_or(piece);
                let wall = loft::wall([piece, above], [frame, end])?;
                let is_hollow =
                    [piece, above].iter().any(|piece| matches!(piece.course, Course::Arc { turn: ..0.0, .. }));
                return Ok(Some((
                    wall.clone(),
                    is_hollow && matches!(wall, Surface::Cylinder { .. } | Surface::Cone { .. }),
                )));
            }
        };
        let points = [0.23, 0.51, 0.77].map(|fraction| span.point(fraction));
        // The solid lies to the left of each piece.
        let outward = span.curve.eval(span.at(0.51)).1.cross(&frame.z) * span.end.signum();
        let (surface, at) = match general.simplified(&points, None) {
            Some((simple, _)) => {
                let at = simple.project(points[1]);
                (simple, at)
            }
            None if matches!(general, Surface::Extrusion { .. }) => (general, Vec2::new(span.at(0.51), 0.0)),
            None => (general, Vec2::new(0.0, span.at(0.51))),
        };
        let reversed = surface.normal(at).dot(&outward) < 0.0;
        Ok(Some((surface, reversed)))
    }
}
