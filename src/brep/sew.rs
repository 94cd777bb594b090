//! Joining faces that meet, but that a file gives separate copies of their common edge.

use super::{Brep, Coedge, EdgeId};
use crate::geom::{Bounds, Forest, Vec3};

/// Copies of an edge agree to this share of the body's size, as files have eight digits or more.
const AGREEMENT: f64 = 1e-6;

/// Makes one edge of each two that are used once and lie on each other from end to end.
pub(super) fn join_copies(brep: &mut Brep) {
    let mut uses = vec![0_u32; brep.edges.len()];
    brep.faces.iter().flat_map(|face| face.coedges()).for_each(|coedge| uses[coedge.edge.0 as usize] += 1);
    let points = |edge: usize| {
        let edge = &brep.edges[edge];
        [brep[edge.ends[0]], edge.span.point(0.25), edge.span.point(0.5), edge.span.point(0.75), brep[edge.ends[1]]]
    };
    // Sorted along a direction that no design lines up with, copies come next to each other.
    let place = |points: &[Vec3; 5]| (points[0] + points[4]).dot(&Vec3::new(0.2746, 0.3219, 0.2531));
    let mut free: Vec<(usize, [Vec3; 5])> =
        (0..uses.len()).filter(|&edge| uses[edge] == 1).map(|edge| (edge, points(edge))).collect();
    free.sort_by(|a, b| place(&a.1).total_cmp(&place(&b.1)));
    let near = AGREEMENT * Bounds::of(free.iter().flat_map(|edge| edge.1)).diagonal();

    let mut replaced: Vec<Option<Coedge>> = vec![None; if free.is_empty() { 0 } else { uses.len() }];
    let mut vertices = Forest::default();
    vertices.reset(if free.is_empty() { 0 } else { brep.vertices.len() });
    for (index, (edge, points)) in free.iter().enumerate() {
        let is_copy = |(copy, others): &(usize, [Vec3; 5])| {
            let agrees =
                |forward: &bool| (0..5).all(|i| (points[i] - others[if *forward { i } else { 4 - i }]).norm() <= near);
            [false, true].into_iter().find(agrees).filter(|_| uses[*copy] == 1).map(|forward| (*copy, forward))
        };
        let mut neighbours =
            free[index + 1..].iter().take_while(|other| place(&other.1) - place(points) <= near).take(64);
        if let Some((copy, forward)) = neighbours.find_map(is_copy).filter(|_| uses[*edge] == 1) {
            let kept = Coedge { edge: EdgeId(*edge as u32), forward };
            for (one, other) in brep.ends(kept).into_iter().zip(brep.edges[copy].ends) {
                vertices.join(one.0 as usize, other.0 as usize);
            }
            (replaced[copy], uses[copy], uses[*edge]) = (Some(kept), 0, 2);
        }
    }
    if replaced.iter().any(Option::is_some) {
        for coedge in brep.faces.iter_mut().flat_map(|face| &mut face.loops).flatten() {
            if let Some(kept) = replaced[coedge.edge.0 as usize] {
                *coedge = if coedge.forward { kept } else { kept.reversed() };
            }
        }
        brep.merge_vertices(&mut vertices);
    }
}
