//! Area, volume and closure.

use nalgebra::Matrix3;
use rayon::prelude::*;

use super::{Buckets, Distinct, Mesh};
use crate::geom::Vec3;

/// Items summed by one task. It is fixed, so that sums do not depend on the number of threads.
const CHUNK: usize = 16_384;

/// Sums over a mesh's triangles.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    pub area: f64,
    /// The point that `volume` is measured from. It lies on the mesh, so that a far mesh loses no digits.
    pub apex: Vec3,
    /// The signed volume of the cones from `apex` to the triangles.
    pub volume: f64,
    /// The sum of each triangle's normal times its area, which is zero for a closed mesh.
    pub vector_area: Vec3,
}

impl Mesh {
    pub fn moments(&self) -> Moments {
        let apex = self.positions.first().copied().unwrap_or_default();
        let zero = Moments { apex, ..Moments::default() };
        let add = |a: Moments, b: Moments| Moments {
            area: a.area + b.area,
            apex,
            volume: a.volume + b.volume,
            vector_area: a.vector_area + b.vector_area,
        };
        let sum = self.fold_triangles(zero, add, |corner, cross| Moments {
            area: cross.norm(),
            apex,
            volume: (corner - apex).dot(&cross),
            vector_area: cross,
        });
        Moments { area: sum.area / 2.0, apex, volume: sum.volume / 6.0, vector_area: sum.vector_area / 2.0 }
    }

    /// The area after a map whose matrix of cofactors is given.
    pub fn mapped_area(&self, cofactors: &Matrix3<f64>) -> f64 {
        self.fold_triangles(0.0, |a, b| a + b, |_, cross| (cofactors * cross).norm()) / 2.0
    }

    /// Adds up a term of each triangle's first corner and the cross product of its sides.
    fn fold_triangles<T: Copy + Send + Sync>(
        &self,
        zero: T,
        add: impl Fn(T, T) -> T + Sync,
        term: impl Fn(Vec3, Vec3) -> T + Sync,
    ) -> T {
        let term = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| self.positions[vertex as usize]);
            term(a, (b - a).cross(&(c - a)))
        };
        let sums: Vec<T> =
            self.triangles.par_chunks(CHUNK).map(|chunk| chunk.iter().map(term).fold(zero, &add)).collect();
        sums.into_iter().fold(zero, &add)
    }

    /// The directed edges, as pairs of vertices, that are left without an opposite after joining equal positions.
    pub fn open_edges(&self) -> Vec<[u32; 2]> {
        let welded = Distinct::positions(&self.positions);
        let edges = self.triangles.iter().flat_map(|&triangle| {
            let [a, b, c] = welded.triangle(triangle);
            [[a, b], [b, c], [c, a]]
        });
        let mut open = unpaired_edges(welded.firsts.len(), edges);
        open.as_flattened_mut().iter_mut().for_each(|end| *end = welded.firsts[*end as usize]);
        open
    }
}

/// Cancels each directed edge against an opposite one, and returns the rest, with equal edges side by side.
pub fn unpaired_edges(vertices: usize, edges: impl Iterator<Item = [u32; 2]> + Clone) -> Vec<[u32; 2]> {
    // An edge is filed under its lesser end, as its greater end and a bit for its direction.
    let filed = edges.filter(|[a, b]| a != b).map(|[a, b]| (a.min(b), a.max(b) << 1 | u32::from(a < b)));
    let buckets = Buckets::new(vertices, filed);
    let unpaired_from = |start: usize| {
        let (mut unpaired, mut sorted) = (Vec::new(), Vec::new());
        for lesser in start..vertices.min(start + CHUNK) {
            buckets[lesser].clone_into(&mut sorted);
            sorted.sort_unstable();
            for run in sorted.chunk_by(|a, b| a >> 1 == b >> 1) {
                let rising = run.iter().filter(|&&edge| edge & 1 == 1).count();
                let (lesser, greater, falling) = (lesser as u32, run[0] >> 1, run.len() - rising);
                let edge = if rising > falling { [lesser, greater] } else { [greater, lesser] };
                unpaired.extend(std::iter::repeat_n(edge, rising.abs_diff(falling)));
            }
        }
        unpaired
    };
    (0..vertices).into_par_iter().step_by(CHUNK).flat_map_iter(unpaired_from).collect()
}
