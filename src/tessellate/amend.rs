//! Keeping a face's mesh when its edges get more samples.
//!
//! One new sample would otherwise have the faces on both sides refined afresh, and their new points ask for the next.

use rustc_hash::FxHashMap;

use super::chart::Point;
use super::face::FaceMesh;
use super::gauge::{Gauge, is_folded};
use super::outline::Outline;
use crate::geom::triangulation::orientation;
use crate::geom::{Vec3, fraction_along, position_key};

/// The mesh with the triangle on each split segment cut to meet the new samples. `None` where a piece would be folded or
/// out of tolerance. `is_new` picks those samples by their positions.
pub(super) fn amended(mut mesh: FaceMesh, outline: &Outline, is_new: impl Fn(Vec3) -> bool) -> Option<FaceMesh> {
    // A new sample may be where another loop already touches.
    if mesh.points.iter().any(|point| is_new(point.position)) {
        return None;
    }
    let mut added: FxHashMap<_, Vec<Vec3>> = FxHashMap::default();
    for positions in outline.face.loops.iter().map(|coedges| outline.positions(coedges)) {
        let first = positions.iter().position(|&position| !is_new(position))?;
        let (mut from, mut between) = (positions[first], Vec::new());
        for &position in positions[first + 1..].iter().chain(&positions[..=first]) {
            if is_new(position) {
                between.push(position);
                continue;
            }
            if !between.is_empty()
                && added.insert([from, position].map(position_key), std::mem::take(&mut between)).is_some()
            {
                return None;
            }
            from = position;
        }
    }

    let (surface, mut next) = (&outline.face.surface, 0);
    let gauge = Gauge::new(surface, outline.tolerance);
    // Pieces are looked at in their turn, since a triangle may have several sides on the outline.
    while let Some(&corners) = mesh.triangles.get(next) {
        let ends =
            |side: usize| [side, (side + 1) % 3].map(|end| position_key(mesh.points[corners[end] as usize].position));
        let Some((side, between)) = (0..3).find_map(|side| Some((side, added.remove(&ends(side))?))) else {
            next += 1;
            continue;
        };
        let [from, to, apex] = [0, 1, 2].map(|step| corners[(side + step) % 3]);
        let [start, end] = [from, to].map(|corner| mesh.points[corner as usize]);
        let mut chain = vec![from];
        for position in between {
            let guess = start.uv.lerp(&end.uv, fraction_along(position, start.position, end.position));
            chain.push(mesh.points.len() as u32);
            mesh.points.push(Point { position, uv: surface.project_near(position, guess).0, pole: None });
        }
        chain.push(to);
        let pieces: Vec<[u32; 3]> = chain.windows(2).map(|ends| [ends[0], ends[1], apex]).collect();
        for piece in &pieces {
            let points @ [a, b, c] = piece.map(|corner| mesh.points[corner as usize]);
            if points.iter().any(|point| point.pole.is_some()) || orientation(a.uv, b.uv, c.uv) <= 0.0 {
                return None;
            }
            let nodes = points.map(|point| gauge.node(point));
            let deviation = gauge.triangle(nodes.each_ref()).1;
            if deviation > gauge.allowed()
                || is_folded(nodes.each_ref())
                || gauge.crease(&nodes[0], &nodes[2]).is_some()
            {
                return None;
            }
            mesh.deviation = mesh.deviation.max(deviation);
        }
        mesh.triangles[next] = pieces[0];
        mesh.triangles.extend(&pieces[1..]);
    }
    added.is_empty().then_some(mesh)
}

#[test]
fn an_amended_solid_is_closed_and_keeps_its_inner_points() {
    use super::edges::{Split, split};
    use super::orient::outsides;
    use super::polyline::Sample;
    use super::{Settings, Tally, mesh_faces};

    let brep = "torus:r=2,tube=1,sweep=90".parse::<crate::brep::Primitive>().unwrap().brep();
    let (results, mut polylines) =
        mesh_faces(&brep, &Settings { tolerance: 0.01, angle: 1.0, attributes: false }, &|| ());
    // Two samples go into the second segment of each edge, the seam too.
    let mut splits = Vec::new();
    for edge in brep.faces.iter().flat_map(|face| face.coedges()).map(|coedge| coedge.edge) {
        let [from, to] = [1, 2].map(|at| polylines[edge.0 as usize].samples[at].fraction);
        splits.extend(
            [0.4, 0.7].map(|share| Split { edge, sample: Sample::of(&brep[edge].span, from + (to - from) * share) }),
        );
    }
    split(&mut polylines, splits.clone());
    let mut meshes = Vec::new();
    for (face, result) in brep.faces.iter().zip(results) {
        let (before, outline) =
            (result.unwrap().0, Outline { brep: &brep, polylines: &polylines, face, tolerance: 0.012 });
        let is_new = |position| splits.iter().any(|split| split.sample.position == position);
        let after = amended(before.clone(), &outline, is_new).unwrap();
        assert_eq!(after.triangles.len(), before.triangles.len() + 2 * face.coedges().count());
        assert!(
            amended(before, &Outline { tolerance: 1e-4, ..outline }, is_new).is_none() || face.surface.is_developable()
        );
        meshes.push(after);
    }
    let tallies: Vec<Tally> = meshes.iter().map(|mesh| Tally::of(mesh, &brep)).collect();
    assert!(outsides(&brep, &meshes, &tallies, 0.012).1);
}
