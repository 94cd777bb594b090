//! Solids whose volumes are known, written without seams as most systems do.

use facetry::geom::{Frame, Vec3, round_pairs};

use crate::writer::{File, Id, level, list, v};

/// The faces of a box from `low` to `high`, bounded by loops of points.
pub fn box_faces(file: &mut File, low: Vec3, high: Vec3) -> Vec<Id> {
    let corners = facetry::geom::Bounds { min: low, max: high }.corners().map(|corner| file.point(corner));
    let sides = [[0, 1, 5, 4], [1, 3, 7, 5], [3, 2, 6, 7], [2, 0, 4, 6], [4, 5, 7, 6], [2, 3, 1, 0]];
    sides.iter().map(|side| facet(file, &side.map(|corner| corners[corner]))).collect()
}

/// A flat face that names no surface.
pub fn facet(file: &mut File, points: &[Id]) -> Id {
    let polygon = file.add(format!("POLY_LOOP('',{})", list(points)));
    let bound = file.add(format!("FACE_OUTER_BOUND('',{polygon},.T.)"));
    file.add(format!("FACE('',({bound}))"))
}

pub fn cube(file: &mut File, side: f64) -> Id {
    let faces = box_faces(file, Vec3::zeros(), Vec3::repeat(side));
    let shell = file.shell(&faces);
    file.add(format!("FACETED_BREP('',{shell})"))
}

/// Writes a curve at a height.
pub type CurveAt<'a> = &'a dyn Fn(&mut File, f64) -> Id;

/// The faces of a prism of height 1. Its outline runs anticlockwise through the corners, along the curve given
/// with each, or else straight.
pub fn prism_faces(file: &mut File, outline: &[(Vec3, Option<(CurveAt, bool)>)]) -> Vec<Id> {
    let vertices: Vec<[Id; 2]> =
        outline.iter().map(|(p, _)| [0.0, 1.0].map(|z| file.vertex(p + v(0.0, 0.0, z)))).collect();
    let upright = |(i, (p, _)): (usize, &(Vec3, _))| {
        let line = file.line(*p, p + Vec3::z());
        file.edge(vertices[i][0], vertices[i][1], line, true)
    };
    let uprights: Vec<Id> = outline.iter().enumerate().map(upright).collect();
    let (mut faces, mut bottom, mut top) = (Vec::new(), Vec::new(), Vec::new());
    for (i, ((from, curve), (to, _))) in round_pairs(outline).enumerate() {
        let (next, sense) = ((i + 1) % outline.len(), curve.is_none_or(|(_, sense)| sense));
        let curves = [0.0, 1.0].map(|z| match curve {
            Some((write, _)) => write(file, z),
            None => file.line(from + v(0.0, 0.0, z), to + v(0.0, 0.0, z)),
        });
        let edges = [0, 1].map(|end| file.edge(vertices[i][end], vertices[next][end], curves[end], sense));
        let up = file.vector(Vec3::z());
        let wall = file.add(format!("SURFACE_OF_LINEAR_EXTRUSION('',{},{up})", curves[0]));
        faces.push(file.face(
            wall,
            sense,
            &[&[(edges[0], true), (uprights[next], true), (edges[1], false), (uprights[i], false)]],
        ));
        bottom.insert(0, (edges[0], false));
        top.push((edges[1], true));
    }
    faces.extend([file.flat_face(level(0.0), false, &[&bottom]), file.flat_face(level(1.0), true, &[&top])]);
    faces
}

/// A disc of this radius and thickness with round holes, each given by its centre, radius and first vertex's angle.
pub fn drilled_disc(file: &mut File, radius: f64, thickness: f64, holes: &[(Vec3, f64, f64)]) -> Id {
    let (mut faces, mut bottom, mut top) = (Vec::new(), Vec::new(), Vec::new());
    for (index, &(centre, radius, phase)) in [(Vec3::zeros(), radius, 0.0)].iter().chain(holes).enumerate() {
        let (outer, frame) = (index == 0, Frame::new(centre, Vec3::z(), Frame::WORLD.spoke(phase).0));
        // The two rims start at different angles, as nothing says that they must not.
        let upper = Frame::new(centre + v(0.0, 0.0, thickness), Vec3::z(), frame.spoke(phase).0);
        let (low, high) = (file.circle_edge(frame, radius), file.circle_edge(upper, radius));
        let wall = file.placed("CYLINDRICAL_SURFACE", frame, &[radius]);
        faces.push(file.face(wall, outer, &[&[(low, outer)], &[(high, !outer)]]));
        bottom.push([(low, !outer)]);
        top.push([(high, outer)]);
    }
    for (z, mut loops) in [(0.0, bottom), (thickness, top)] {
        // The outer loop need not come first.
        loops.rotate_left(1);
        faces.push(file.flat_face(level(z), z > 0.0, &loops.iter().map(|uses| &uses[..]).collect::<Vec<_>>()));
    }
    file.solid(&faces)
}

/// A ball about the origin, less the caps beyond some planes, each given by its frame. The caps must not meet.
pub fn cut_ball(file: &mut File, radius: f64, poles: Frame, cuts: &[Frame]) -> Id {
    let rims: Vec<Id> =
        cuts.iter().map(|cut| file.circle_edge(*cut, (radius * radius - cut.origin.norm_squared()).sqrt())).collect();
    let mut faces: Vec<Id> =
        cuts.iter().zip(&rims).map(|(cut, &rim)| file.flat_face(*cut, true, &[&[(rim, true)]])).collect();
    let mut bounds: Vec<Id> = rims.iter().map(|&rim| file.bound(&[(rim, false)])).collect();
    if cuts.is_empty() {
        bounds.push(file.vertex_bound(poles.z * radius));
    }
    let sphere = file.placed("SPHERICAL_SURFACE", poles, &[radius]);
    faces.push(file.face_within(sphere, true, &bounds));
    file.solid(&faces)
}

/// A cone on the XY plane, with a vertex loop at its apex. `half_angle` is in the file's unit.
pub fn cone(file: &mut File, radius: f64, height: f64, half_angle: f64) -> Id {
    let rim = file.circle_edge(level(0.0), radius);
    let surface =
        file.placed("CONICAL_SURFACE", Frame::new(Vec3::zeros(), -Vec3::z(), Vec3::y()), &[radius, half_angle]);
    let bounds = [file.bound(&[(rim, true)]), file.vertex_bound(v(0.0, 0.0, height))];
    let faces = [file.face_within(surface, true, &bounds), file.flat_face(level(0.0), false, &[&[(rim, false)]])];
    file.solid(&faces)
}

/// A rod on the XY plane whose top is cut at a slant, rising by `slope` along X from `height` on its axis.
pub fn slanted_rod(file: &mut File, radius: f64, height: f64, slope: f64) -> Id {
    let cut = Frame::new(v(0.0, 0.0, height), v(-slope, 0.0, 1.0), v(1.0, 0.0, slope));
    let ellipse = file.placed("ELLIPSE", cut, &[radius * (1.0 + slope * slope).sqrt(), radius]);
    let vertex = file.vertex(v(0.0, radius, height));
    let (low, high) = (file.circle_edge(level(0.0), radius), file.edge(vertex, vertex, ellipse, true));
    let wall = file.placed("CYLINDRICAL_SURFACE", level(0.0), &[radius]);
    let faces = [
        file.face(wall, true, &[&[(high, false)], &[(low, true)]]),
        file.flat_face(level(0.0), false, &[&[(low, false)]]),
        file.flat_face(cut, true, &[&[(high, true)]]),
    ];
    file.solid(&faces)
}

/// A torus about Z from one angle anticlockwise to another, with flat ends.
pub fn elbow(file: &mut File, major: f64, minor: f64, from: f64, to: f64) -> Id {
    let ends = [from, to].map(|angle| {
        let (spoke, along) = Frame::WORLD.spoke(angle);
        Frame::new(spoke * major, along, spoke + v(0.0, 0.0, angle))
    });
    let rims = ends.map(|end| file.circle_edge(end, minor));
    let torus = file.placed("TOROIDAL_SURFACE", Frame::WORLD, &[major, minor]);
    let faces = [
        file.face(torus, true, &[&[(rims[0], true)], &[(rims[1], false)]]),
        file.flat_face(ends[0], false, &[&[(rims[0], false)]]),
        file.flat_face(ends[1], true, &[&[(rims[1], true)]]),
    ];
    file.solid(&faces)
}
