//! Connecting loops whose edges are out of order, turned the wrong way, or end in separate vertices.

use rustc_hash::FxHashSet;

use super::{Brep, Coedge, EdgeId, reverse_loop};
use crate::geom::{Bounds, Forest, round_pairs};

/// Puts each loop's edges end to end, and makes one vertex of the two at every joint.
pub(super) fn connect(brep: &mut Brep) {
    let mut joints = Forest::default();
    joints.reset(brep.vertices.len());
    let mut turned: Vec<EdgeId> = Vec::new();
    for face in 0..brep.faces.len() {
        for index in 0..brep.faces[face].loops.len() {
            let coedges = &brep.faces[face].loops[index];
            if round_pairs(coedges).all(|(a, b)| brep.ends(*a)[1] == brep.ends(*b)[0]) {
                continue;
            }
            // The vertices alone may all be at one place, as on a whole torus.
            let extent = coedges.iter().flat_map(|coedge| [0.0, 0.3, 0.6].map(|at| brep[coedge.edge].span.point(at)));
            let size = Bounds::of(extent).diagonal();
            let ordered = in_order(brep, coedges, size);
            turned.extend(turned_edges(coedges, &ordered));

            // A wider gap is a missing edge, which the mesh bridges in a straight line.
            let widest_joint = 0.01 * size;
            for (a, b) in round_pairs(&ordered) {
                let joint = [brep.ends(*a)[1], brep.ends(*b)[0]];
                if (brep[joint[0]] - brep[joint[1]]).norm() <= widest_joint {
                    joints.join(joint[0].0 as usize, joint[1].0 as usize);
                }
            }
            brep.faces[face].loops[index] = ordered;
        }
    }
    // Where both of an edge's faces had it the wrong way, it is the edge's vertices that are swapped, and on a closed
    // curve the edge is the other part.
    turned.sort_unstable();
    for pair in turned.windows(2).filter(|pair| pair[0] == pair[1]) {
        let edge = &mut brep.edges[pair[0].0 as usize];
        if edge.span.curve.domain().periodic && edge.ends[0] != edge.ends[1] {
            edge.span.go_the_other_way();
        }
    }
    brep.merge_vertices(&mut joints);
}

/// The coedges chained from the first on, each followed by the one that starts nearest to its end.
fn in_order(brep: &Brep, coedges: &[Coedge], size: f64) -> Vec<Coedge> {
    let mut ordered = coedges.to_vec();
    for place in 1..ordered.len() {
        let end = brep[brep.ends(ordered[place - 1])[1]];
        let gap = |coedge: Coedge| (brep[brep.ends(coedge)[0]] - end).norm();
        let (mut best, mut best_gap) = ((place, ordered[place]), gap(ordered[place]));
        // The file's order and directions stand unless something else fits far better.
        for turned in [false, true] {
            for (index, &coedge) in ordered.iter().enumerate().skip(place) {
                if best_gap <= 1e-6 * size {
                    break;
                }
                let candidate = if turned { coedge.reversed() } else { coedge };
                if gap(candidate) < 0.25 * best_gap {
                    (best, best_gap) = ((index, candidate), gap(candidate));
                }
            }
        }
        ordered[place..=best.0].rotate_right(1);
        ordered[place] = best.1;
    }
    // If most had to turn, it was the first that was wrong. Where it is even, edges on closed curves are the likelier.
    let unlikeliness = |edge: EdgeId| if brep[edge].span.curve.domain().periodic { 9 } else { 10 };
    let whole: usize = ordered.iter().map(|coedge| unlikeliness(coedge.edge)).sum();
    if 2 * turned_edges(coedges, &ordered).into_iter().map(unlikeliness).sum::<usize>() > whole {
        reverse_loop(&mut ordered);
    }
    ordered
}

/// The edges that `ordered` walks the other way from how they were `given`.
fn turned_edges(given: &[Coedge], ordered: &[Coedge]) -> Vec<EdgeId> {
    let given: FxHashSet<_> = given.iter().collect();
    ordered.iter().filter(|coedge| !given.contains(coedge)).map(|coedge| coedge.edge).collect()
}
