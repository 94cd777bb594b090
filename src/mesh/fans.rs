//! The triangles round each position of a mesh, from which its edges and averaged normals are found.

use std::f32::consts::{FRAC_PI_2, PI};
use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::{Buckets, Distinct, Mesh};
use crate::geom::Vec3;
use crate::parallel;

/// Positions handled by one task.
const CHUNK: usize = 4096;
/// Triangles that are measured together.
const BLOCK: usize = 16;

/// How a mesh's triangles meet, after joining equal positions. Corner `3 t + i` is corner `i` of triangle `t`.
pub struct Fans {
    /// For each vertex, the number of its position.
    pub(super) ids: Vec<u32>,
    /// For each position, its corners.
    pub(super) around: Buckets<u32>,
    /// For each triangle and a few more, or for none where they were not asked for.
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
        let Distinct { ids, firsts } = Distinct::positions(&mesh.positions);
        let corners = mesh.triangles.as_flattened().iter().zip(0u32..);
        let connect = || Buckets::new(firsts.len(), corners.map(|(&vertex, corner)| (ids[vertex as usize], corner)));
        let (level, blocks) = (Level::new(), (usize::from(measured) * mesh.triangles.len()).div_ceil(BLOCK));
        let block = |block: usize| dispatch!(level, _ => Facet::block(mesh, block * BLOCK));
        let measure = || parallel::map_range(blocks, 0.2 * blocks as f64, block).into_flattened();
        let (around, facets) =
            if mesh.triangles.len() < CHUNK { (connect(), measure()) } else { rayon::join(connect, measure) };
        Self { ids, around, facets, count: firsts.len() }
    }

    /// Hands the results for runs of positions to `join`, in order.
    pub(super) fn map_runs<T: Send>(&self, map: impl Fn(Range<usize>) -> T + Sync, join: impl FnMut(T) + Send) {
        parallel::join_in_order(
            self.count.div_ceil(CHUNK),
            |run| map(run * CHUNK..self.count.min((run + 1) * CHUNK)),
            join,
        );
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
    /// Those of so many triangles from one on. The last of the mesh stands for any beyond it.
    #[inline(always)]
    fn block(mesh: &Mesh, first: usize) -> [Self; BLOCK] {
        // A plane for each number lets the compiler work on several triangles at once.
        let (mut corners, mut measures) = ([[[0.0; BLOCK]; 3]; 3], [[0.0; BLOCK]; 6]);
        for lane in 0..BLOCK {
            for (planes, &vertex) in
                corners.iter_mut().zip(&mesh.triangles[(first + lane).min(mesh.triangles.len() - 1)])
            {
                let position = mesh.positions[vertex as usize];
                (planes[0][lane], planes[1][lane], planes[2][lane]) = (position.x, position.y, position.z);
            }
        }
        for lane in 0..BLOCK {
            let corner = |[x, y, z]: &[[f64; BLOCK]; 3]| Vec3::new(x[lane], y[lane], z[lane]);
            let (a, b, c) = (corner(&corners[0]), corner(&corners[1]), corner(&corners[2]));
            let (ab, bc, ca) = (b - a, c - b, a - c);
            let cross = ca.cross(&ab);
            let length = cross.dot(&cross).sqrt();
            let scale = if length > 0.0 { length.recip() } else { 0.0 };
            let numbers = [cross.x, cross.y, cross.z, -ca.dot(&ab), -ab.dot(&bc), -bc.dot(&ca)];
            for (plane, number) in measures.iter_mut().zip(numbers) {
                plane[lane] = (number * scale) as f32;
            }
        }
        for cotangent in measures[3..].as_flattened_mut() {
            *cotangent = arc_cotangent(*cotangent);
        }
        let ([x, y, z, a, b, c], mut facets) = (&measures, [Self { normal: [0.0; 3], angles: [0.0; 3] }; BLOCK]);
        for (lane, facet) in facets.iter_mut().enumerate() {
            *facet = Self { normal: [x[lane], y[lane], z[lane]], angles: [a[lane], b[lane], c[lane]] };
        }
        facets
    }
}

/// From 0 to π, to 32 bits and without branches: formula 4.4.49 of Abramowitz and Stegun.
#[inline(always)]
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
