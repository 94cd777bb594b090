//! Normals from the triangles alone.
//!
//! Averaged normals weight each triangle by its angle at the vertex (Thürmer and Wüthrich, 1998), so they do not
//! depend on how a polygon was cut into triangles.

use rayon::prelude::*;

use super::{Buckets, Distinct, Mesh, unit_normal};
use crate::geom::{Forest, Vec3};

/// Positions handled by one task.
const CHUNK: usize = 4096;

impl Mesh {
    /// Takes a file's normals, one for each position, unless one of them has no direction.
    pub fn set_own_normals(&mut self, mut normals: Vec<[f32; 3]>) {
        for normal in &mut normals {
            let vector = Vec3::from(normal.map(f64::from));
            match vector.norm_squared() {
                length if !length.is_normal() => return,
                length if (length - 1.0).abs() > 1e-6 => *normal = unit_normal(vector),
                _ => {}
            }
        }
        self.normals = normals;
    }

    /// Gives each triangle its own normal. Returns the old vertex that each new one is a copy of.
    pub fn set_face_normals(&mut self) -> Vec<u32> {
        let normal = |triangle| {
            let [a, b, c] = self.corners(triangle);
            unit_normal((b - a).cross(&(c - a)))
        };
        let normals: Vec<[f32; 3]> =
            (0..self.triangles.len()).into_par_iter().with_min_len(CHUNK).map(normal).collect();
        let corners = self.triangles.as_flattened_mut();
        let vertices = Distinct::by(corners.len(), |corner| (corners[corner], normals[corner / 3].map(f32::to_bits)));
        let sources = super::gather(corners, &vertices.firsts);
        corners.copy_from_slice(&vertices.ids);
        self.normals.clear();
        self.gather_vertices(&sources);
        self.normals = vertices.firsts.iter().map(|&corner| normals[corner as usize / 3]).collect();
        sources
    }

    /// Gives each vertex the mean normal of the triangles round its position, split where they meet at more than
    /// `crease` radians, but never inside a face if `smooth_faces`. Returns the old vertex that each new one copies.
    pub fn set_averaged_normals(&mut self, crease: f64, smooth_faces: bool) -> Vec<u32> {
        let groups = smooth_faces.then(|| self.faces.clone());
        self.average_normals(Smoothing { groups: groups.as_deref(), crease: Some(crease) })
    }

    /// Averages normals within each smoothing group, given for each triangle, and never between two.
    pub fn set_grouped_normals(&mut self, groups: &[u32]) {
        self.average_normals(Smoothing { groups: Some(groups), crease: None });
    }

    fn average_normals(&mut self, smoothing: Smoothing) -> Vec<u32> {
        let welded = Distinct::positions(&self.positions);
        let count = welded.firsts.len();
        let corners = self.triangles.as_flattened().iter().zip(0u32..);
        let around = Buckets::new(count, corners.map(|(&vertex, corner)| (welded.ids[vertex as usize], corner)));
        let chunks: Vec<_> = (0..count).step_by(CHUNK).map(|start| start..count.min(start + CHUNK)).collect();
        let split = |positions: &std::ops::Range<usize>| {
            let mut fan = Fan::new(self, &welded.ids, smoothing);
            let mut vertices = Vertices::default();
            positions.clone().for_each(|position| fan.split(&around[position], &mut vertices));
            vertices
        };
        let pieces: Vec<Vertices> = chunks.par_iter().map(split).collect();

        let total = pieces.iter().map(|piece| piece.sources.len()).sum();
        let (mut sources, mut normals) = (Vec::with_capacity(total), Vec::with_capacity(total));
        for (positions, piece) in chunks.into_iter().zip(pieces) {
            for (&corner, vertex) in around.span(positions).iter().zip(piece.of_corners) {
                self.triangles.as_flattened_mut()[corner as usize] = sources.len() as u32 + vertex;
            }
            sources.extend(piece.sources);
            normals.extend(piece.normals);
        }
        drop((around, welded));
        self.normals.clear();
        self.gather_vertices(&sources);
        self.normals = normals;
        sources
    }
}

/// Which triangles round a position share a normal.
#[derive(Clone, Copy)]
struct Smoothing<'a> {
    /// Those in one group do.
    groups: Option<&'a [u32]>,
    /// So do neighbours that meet at no more than this angle.
    crease: Option<f64>,
}

/// The new vertices of a run of positions.
#[derive(Default)]
struct Vertices {
    sources: Vec<u32>,
    normals: Vec<[f32; 3]>,
    /// For each corner, in the order that they were given, its new vertex.
    of_corners: Vec<u32>,
}

/// One triangle's corner.
struct Wedge {
    vertex: u32,
    triangle: usize,
    /// The triangle's other two vertices.
    neighbours: [u32; 2],
    /// Zero where the triangle has no area.
    normal: Vec3,
    angle: f64,
}

/// Scratch space for the corners round one position.
struct Fan<'a> {
    mesh: &'a Mesh,
    position_ids: &'a [u32],
    groups: Option<&'a [u32]>,
    /// The cosines of the crease angle and of its half.
    cosines: Option<[f64; 2]>,
    wedges: Vec<Wedge>,
    /// The wedges that share a normal.
    smooth: Forest,
    keyed: Vec<(u64, usize)>,
    sums: Vec<Vec3>,
}

impl<'a> Fan<'a> {
    fn new(mesh: &'a Mesh, position_ids: &'a [u32], smoothing: Smoothing<'a>) -> Self {
        // Rounding must not decide for faces that meet at just the crease angle, as those of a prism may.
        let cosines = smoothing.crease.map(|angle| [libm::cos(angle) - 1e-9, libm::cos(angle / 2.0)]);
        let groups = smoothing.groups;
        Self {
            mesh,
            position_ids,
            groups,
            cosines,
            wedges: vec![],
            smooth: Forest::default(),
            keyed: vec![],
            sums: vec![],
        }
    }

    /// Adds a vertex for each pair of an old vertex and a normal among the corners round one position.
    fn split(&mut self, corners: &[u32], vertices: &mut Vertices) {
        self.wedges.clear();
        self.wedges.extend(corners.iter().map(|&corner| wedge(self.mesh, corner as usize)));
        let Some(first) = self.wedges.first() else { return };

        // The usual case: one vertex, whose triangles all lie within half the crease angle of their mean.
        let mean: Vec3 = self.wedges.iter().map(|wedge| wedge.normal * wedge.angle).sum();
        let least = self.cosines.map_or(f64::INFINITY, |[_, half]| half * mean.norm());
        if self.wedges.iter().all(|wedge| wedge.vertex == first.vertex && wedge.normal.dot(&mean) > least) {
            vertices.of_corners.extend(std::iter::repeat_n(vertices.sources.len() as u32, corners.len()));
            vertices.sources.push(first.vertex);
            vertices.normals.push(unit_normal(mean));
            return;
        }

        self.join_smooth_wedges();
        self.sums.clear();
        self.sums.resize(corners.len(), Vec3::zeros());
        self.keyed.clear();
        for (index, wedge) in self.wedges.iter().enumerate() {
            let root = self.smooth.root(index);
            self.sums[root] += wedge.normal * wedge.angle;
            self.keyed.push(((root as u64) << 32 | u64::from(wedge.vertex), index));
        }
        self.keyed.sort_unstable();
        let start = vertices.of_corners.len();
        vertices.of_corners.resize(start + corners.len(), 0);
        for run in self.keyed.chunk_by(|a, b| a.0 == b.0) {
            run.iter().for_each(|&(_, index)| vertices.of_corners[start + index] = vertices.sources.len() as u32);
            let sum = self.sums[(run[0].0 >> 32) as usize];
            vertices.sources.push(run[0].0 as u32);
            vertices.normals.push(unit_normal(if sum == Vec3::zeros() { mean } else { sum }));
        }
    }

    fn join_smooth_wedges(&mut self) {
        self.smooth.reset(self.wedges.len());
        if let Some(groups) = self.groups {
            self.keyed.clear();
            self.keyed.extend(self.wedges.iter().map(|wedge| u64::from(groups[wedge.triangle])).zip(0..));
            self.join_equal_keys(f64::NEG_INFINITY);
        }
        if let Some([cosine, _]) = self.cosines {
            self.keyed.clear();
            for (index, wedge) in self.wedges.iter().enumerate() {
                self.keyed.extend(wedge.neighbours.map(|end| (u64::from(self.position_ids[end as usize]), index)));
            }
            self.join_equal_keys(cosine);
        }
    }

    /// Joins wedges that have the same key, where their normals' dot product is at least `cosine`.
    fn join_equal_keys(&mut self, cosine: f64) {
        self.keyed.sort_unstable();
        for pair in self.keyed.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            if self.wedges[pair[0].1].normal.dot(&self.wedges[pair[1].1].normal) >= cosine {
                self.smooth.join(pair[0].1, pair[1].1);
            }
        }
    }
}

#[inline]
fn wedge(mesh: &Mesh, corner: usize) -> Wedge {
    let triangle = corner / 3;
    let [vertex, next, previous] = [0, 1, 2].map(|step| mesh.triangles[triangle][(corner + step) % 3]);
    let [a, b] = [next, previous].map(|end| mesh.positions[end as usize] - mesh.positions[vertex as usize]);
    let cross = a.cross(&b);
    let length = cross.norm();
    let scale = if length > 0.0 { length.recip() } else { 0.0 };
    let angle = libm::atan2f(1.0, (a.dot(&b) * scale) as f32).into();
    Wedge { vertex, triangle, neighbours: [next, previous], normal: cross * scale, angle }
}
