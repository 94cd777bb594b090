//! The B-reps of the primitives. The round ones are a profile in the XZ plane, turned about Z.

use std::f64::consts::{FRAC_PI_2, TAU};

use super::{Brep, Coedge, Face, Primitive, VertexId, reverse_loop};
use crate::geom::{Curve, CurveSpan, Frame, Surface, Vec2, Vec3};

impl Primitive {
    pub fn brep(&self) -> Brep {
        let frame = Frame::WORLD;
        let mut brep = match *self {
            Self::Box { size } => cuboid(size.into()),
            Self::Sphere { radius, sweep } => {
                let piece = Piece {
                    surface: Surface::sphere(frame, radius),
                    reversed: false,
                    arc: Some((0.0, radius, -FRAC_PI_2, FRAC_PI_2)),
                };
                revolve(&[Vec2::new(0.0, -radius), Vec2::new(0.0, radius)], &[piece], sweep)
            }
            Self::Torus { radius, tube, sweep } => {
                let surface = Surface::Torus { frame, major: radius, minor: tube };
                let piece = Piece { surface, reversed: false, arc: Some((radius, tube, 0.0, TAU)) };
                revolve(&[Vec2::new(radius + tube, 0.0)], &[piece], sweep)
            }
            Self::Cylinder { radius, height, sweep } => frustum(radius, radius, height, sweep),
            Self::Cone { radius, height, top, sweep } => frustum(radius, top, height, sweep),
        };
        brep.end_shell(false);
        brep
    }
}

impl Brep {
    fn add_numbered_face(&mut self, surface: Surface, reversed: bool, border: Vec<Coedge>) {
        self.faces.push(Face { entity: self.faces.len() as u64 + 1, surface, reversed, loops: vec![border] });
    }

    fn add_line(&mut self, ends: [VertexId; 2]) -> Coedge {
        self.add_edge(CurveSpan::segment(self[ends[0]], self[ends[1]]), ends)
    }
}

fn cuboid(size: Vec3) -> Brep {
    // Bits 0, 1 and 2 of a corner's number say whether it is at the far end of X, Y and Z. Each face starts at its
    // lower left corner, as seen from outside with Z up.
    const FACES: [[u32; 4]; 6] = [[0, 1, 5, 4], [1, 3, 7, 5], [3, 2, 6, 7], [2, 0, 4, 6], [4, 5, 7, 6], [2, 3, 1, 0]];
    let mut brep =
        Brep { vertices: crate::geom::Bounds { min: Vec3::zeros(), max: size }.corners().into(), ..Brep::default() };
    for corners in FACES.map(|corners| corners.map(VertexId)) {
        let mut border = Vec::new();
        for ends in [0, 1, 2, 3].map(|side| [corners[side], corners[(side + 1) % 4]]) {
            let used =
                brep.faces.iter().flat_map(Face::coedges).map(Coedge::reversed).find(|&used| brep.ends(used) == ends);
            border.push(used.unwrap_or_else(|| brep.add_line(ends)));
        }
        let [origin, right, _, up] = corners.map(|corner| brep[corner]);
        let frame = Frame::new(origin, (right - origin).cross(&(up - origin)), right - origin);
        brep.add_numbered_face(Surface::Plane(frame), false, border);
    }
    brep
}

/// One piece of a profile, and the surface that it sweeps out.
struct Piece {
    surface: Surface,
    reversed: bool,
    /// The centre's distance from the axis, the radius and the two angles; `None` for a straight piece.
    arc: Option<(f64, f64, f64, f64)>,
}

fn frustum(radius: f64, top: f64, height: f64, sweep: f64) -> Brep {
    let frame = Frame::WORLD;
    let straight = |surface: Surface, reversed: bool| Piece { surface, reversed, arc: None };
    let slope = (top - radius) / height;
    let side = if top == radius { Surface::Cylinder { frame, radius } } else { Surface::Cone { frame, radius, slope } };
    let mut corners = vec![Vec2::zeros(), Vec2::new(radius, 0.0), Vec2::new(top, height)];
    let mut pieces = vec![straight(Surface::Plane(frame), true), straight(side, false)];
    if top > 0.0 {
        corners.push(Vec2::new(0.0, height));
        pieces.push(straight(Surface::Plane(frame.moved_to(Vec3::z() * height)), false));
    }
    revolve(&corners, &pieces, sweep)
}

/// Turns a profile by `sweep` degrees. It runs anticlockwise through `corners`, given as radius and height, and
/// either closes or starts and ends on the axis.
fn revolve(corners: &[Vec2], pieces: &[Piece], sweep: f64) -> Brep {
    let mut brep = Brep::default();
    let (whole, angle) = (sweep == 360.0, sweep.to_radians());
    // Quarter turns come out exact, so that flat sides lie exactly in the planes of the axes.
    let turned = Frame::WORLD.spoke(angle).0.map(|c| if sweep % 90.0 == 0.0 { c.round() + 0.0 } else { c });
    let spokes = [Vec3::x(), turned];

    let mut vertices: Vec<[VertexId; 2]> = Vec::new();
    let mut rims: Vec<Option<Coedge>> = Vec::new();
    for corner in corners {
        let [start, end] = spokes.map(|spoke| spoke * corner.x + Vec3::z() * corner.y);
        let start = brep.add_vertex(start);
        let ends = [start, if whole || corner.x == 0.0 { start } else { brep.add_vertex(end) }];
        let curve = Curve::Circle { frame: Frame::WORLD.moved_to(Vec3::z() * corner.y), radius: corner.x };
        rims.push((corner.x > 0.0).then(|| brep.add_edge(CurveSpan { curve, start: 0.0, end: angle }, ends)));
        vertices.push(ends);
    }

    let upright = |spoke: Vec3| Frame::new(Vec3::zeros(), spoke.cross(&Vec3::z()), spoke);
    let mut sides: [Vec<Coedge>; 2] = Default::default();
    for (from, piece) in pieces.iter().enumerate() {
        let to = (from + 1) % corners.len();
        let mut meridian = |side: usize| {
            let ends = [vertices[from][side], vertices[to][side]];
            let Some((centre, radius, start, end)) = piece.arc else { return brep.add_line(ends) };
            let frame = upright(spokes[side]).moved_to(spokes[side] * centre);
            brep.add_edge(CurveSpan { curve: Curve::Circle { frame, radius }, start, end }, ends)
        };
        let start = (!whole || !matches!(piece.surface, Surface::Plane(_))).then(|| meridian(0));
        let end = if whole { start } else { Some(meridian(1)) };
        sides[0].extend(start);
        sides[1].extend(end);
        let border = [rims[from], end, rims[to].map(Coedge::reversed), start.map(Coedge::reversed)];
        brep.add_numbered_face(piece.surface.clone(), piece.reversed, border.into_iter().flatten().collect());
    }

    if !whole {
        let axis = (corners.len() > pieces.len()).then(|| brep.add_line([vertices[pieces.len()][0], vertices[0][0]]));
        for (side, mut border) in sides.into_iter().enumerate() {
            border.extend(axis);
            if side == 1 {
                reverse_loop(&mut border);
            }
            brep.add_numbered_face(Surface::Plane(upright(spokes[side])), side == 1, border);
        }
    }
    brep
}
