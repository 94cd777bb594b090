//! The triangles round each position of a mesh, from which its edges and averaged normals are found.

use std::f32::consts::{FRAC_PI_2, PI};
use std::ops::Range;

use rayon::prelude::*;

use super::{Buckets, Distinct, Mesh};
use crate::parallel;

/// Positions handled by one task.
const CHUNK: usize = 4096;

/// How a mesh's triangles meet, after joining equal positions. Corner `3 t + i` is corner `i` of triangle `t`.
pub struct Fans {
    /// For each vertex, the number of its position.
    pub(super) ids: Vec<u32>,
    /// For each position, its corners.
    pub(super) around: Buckets<u32>,
    /// For each triangle, or for none where they were not asked for.
    pub(super) facets: Vec<Facet>,
    count: usize,
}

/// The shape of a triangle.
#[derive(Clone, Copy)]
pub(super) struct Facet {
    /// Zero where it has no area.
    pub normal: [f32; 3],
    pub angles: [f32; 3],
}

impl Fans {
    /// Averaged normals need them `measured`, and so do the edges of a mesh without exact faces.
    pub fn new(mesh: &Mesh, measured: bool) -> Self {
        let connect = || {
            let welded = Distinct::positions(&mesh.positions);
            let corners = mesh.triangles.as_flattened().iter().zip(0u32..);
            let pairs = corners.map(|(&vertex, corner)| (welded.ids[vertex as usize], corner));
            (Buckets::new(welded.firsts.len(), pairs), welded.firsts.len(), welded.ids)
        };
        let measure = || parallel::map_many(usize::from(measured) * mesh.triangles.len(), |at| Facet::new(mesh, at));
        let ((around, count, ids), facets) =
            if mesh.triangles.len() < CHUNK { (connect(), measure()) } else { rayon::join(connect, measure) };
        Self { ids, around, facets, count }
    }

    /// The results for runs of positions, in order.
    pub(super) fn map_runs<T: Send>(&self, map: impl Fn(Range<usize>) -> T + Sync) -> Vec<T> {
        let run = |run: usize| map(run * CHUNK..self.count.min((run + 1) * CHUNK));
        (0..self.count.div_ceil(CHUNK)).into_par_iter().map(run).collect()
    }

    /// The corners before and after one in its triangle, each with the number of its position.
    #[inline]
    pub(super) fn neighbours(&self, mesh: &Mesh, corner: u32) -> [(u32, u32); 2] {
        let (first, own) = (corner - corner % 3, corner % 3);
        let at = |corner: u32| (corner, self.ids[mesh.triangles.as_flattened()[corner as usize] as usize]);
        [at(first + if own == 0 { 2 } else { own - 1 }), at(first + if own == 2 { 0 } else { own + 1 })]
    }
}

impl Facet {
    #[inline]
    fn new(mesh: &Mesh, triangle: usize) -> Self {
        let [a, b, c] = mesh.corners(triangle);
        let (ab, bc, ca) = (b - a, c - b, a - c);
        let cross = ca.cross(&ab);
        let length = cross.norm();
        let scale = if length > 0.0 { length.recip() } else { 0.0 };
        let angle = |dot: f64| arc_cotangent((-dot * scale) as f32);
        Self {
            normal: (cross * scale).cast().into(),
            angles: [angle(ca.dot(&ab)), angle(ab.dot(&bc)), angle(bc.dot(&ca))],
        }
    }
}

/// From 0 to π, to 32 bits and without branches: formula 4.4.49 of Abramowitz and Stegun.
#[inline]
fn arc_cotangent(x: f32) -> f32 {
    const TERMS: [f32; 8] =
        [-0.016_165_737, 0.042_909_615, -0.075_289_64, 0.106_562_64, -0.142_089, 0.199_935_51, -0.333_331_47, 1.0];
    let is_steep = x.abs() > 1.0;
    let ratio = if is_steep { x.abs().recip() } else { x.abs() };
    let arc = ratio * TERMS.iter().fold(0.002_866_225_7, |sum, term| sum * (ratio * ratio) + term);
    let acute = if is_steep { arc } else { FRAC_PI_2 - arc };
    if x < 0.0 { PI - acute } else { acute }
}

#[test]
fn arc_cotangents_agree_with_libm() {
    for x in (-4000..4000).map(|step| libm::sinhf(step as f32 / 200.0)) {
        let exact = libm::atan2(1.0, x.into());
        assert!((f64::from(arc_cotangent(x)) - exact).abs() < 4e-7 * exact, "{x}");
    }
}
