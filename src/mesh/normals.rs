//! Normals from the triangles alone.
//!
//! Averaged normals weight each triangle by its angle at the vertex (Thürmer and Wüthrich, 1998), so they do not
//! depend on how a polygon was cut into triangles.

use std::ops::Range;

use nalgebra::Vector3;

use super::{Fans, Mesh, unit_normal};
use crate::geom::{Forest, Vec3};
use crate::parallel;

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
        let normals = parallel::map_many(self.triangles.len(), normal);
        self.normals.clear();
        let [firsts, sources] = self.split_vertices(|corner| normals[corner / 3].map(f32::to_bits));
        self.normals = firsts.iter().map(|&corner| normals[corner as usize / 3]).collect();
        sources
    }

    /// Gives each vertex the mean normal of the triangles round its position, split where they meet at more than
    /// `crease` radians, but never inside a face if `smooth_faces`. Returns the old vertex that each new one copies.
    pub fn set_averaged_normals(&mut self, fans: &Fans, crease: f64, smooth_faces: bool) -> Vec<u32> {
        let groups = smooth_faces.then(|| self.faces.clone());
        self.average_normals(fans, Smoothing { groups: groups.as_deref(), crease: Some(crease) })
    }

    /// Averages normals within each smoothing group, given for each triangle, and never between two.
    pub fn set_grouped_normals(&mut self, groups: &[u32]) {
        self.average_normals(&Fans::new(self, true), Smoothing { groups: Some(groups), crease: None });
    }

    fn average_normals(&mut self, fans: &Fans, smoothing: Smoothing) -> Vec<u32> {
        let split = |positions: Range<usize>| {
            let mut fan = Fan::new(self, fans, smoothing);
            let mut vertices = Vertices { kept: Vec::with_capacity(positions.len()), ..Vertices::default() };
            positions.for_each(|position| fan.split(&fans.around[position], &mut vertices));
            vertices
        };
        let mut sources: Vec<u32> = (0..self.positions.len() as u32).collect();
        let (mut normals, mut moved) = (vec![[0.0, 0.0, 1.0]; sources.len()], Vec::new());
        fans.map_runs(split, |run| {
            run.kept.iter().for_each(|&(vertex, normal)| normals[vertex as usize] = normal);
            moved.extend(run.moved.iter().map(|&(corner, copy)| (corner, sources.len() as u32 + copy)));
            sources.extend(run.copies.iter().map(|copy| copy.0));
            normals.extend(run.copies.iter().map(|copy| copy.1));
        });
        moved.into_iter().for_each(|(corner, copy)| self.triangles.as_flattened_mut()[corner as usize] = copy);
        self.normals.clear();
        if sources.len() > self.positions.len() {
            self.gather_vertices(&sources);
        }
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

/// The normals at a run of positions.
#[derive(Default)]
struct Vertices {
    /// Each vertex, with its first normal.
    kept: Vec<(u32, [f32; 3])>,
    /// The vertices that have more, with each of those.
    copies: Vec<(u32, [f32; 3])>,
    /// The corners that take a copy, each with its number.
    moved: Vec<(u32, u32)>,
}

/// Scratch space for the corners round one position.
struct Fan<'a> {
    mesh: &'a Mesh,
    fans: &'a Fans,
    groups: Option<&'a [u32]>,
    /// The cosines of the crease angle and of its half.
    cosines: Option<[f32; 2]>,
    /// The corners that share a normal.
    smooth: Forest,
    keyed: Vec<(u64, usize)>,
    sums: Vec<Vector3<f32>>,
}

impl<'a> Fan<'a> {
    fn new(mesh: &'a Mesh, fans: &'a Fans, Smoothing { groups, crease }: Smoothing<'a>) -> Self {
        // Rounding must not decide for faces that meet at just the crease angle, as those of a prism may.
        let cosines = crease.map(|angle| [libm::cos(angle) - 1e-6, libm::cos(angle / 2.0)].map(|x| x as f32));
        Self { mesh, fans, groups, cosines, smooth: Forest::default(), keyed: vec![], sums: vec![] }
    }

    #[inline]
    fn vertex(&self, corner: u32) -> u32 {
        self.mesh.triangles.as_flattened()[corner as usize]
    }

    #[inline]
    fn normal(&self, corner: u32) -> Vector3<f32> {
        self.fans.facets[corner as usize / 3].normal.into()
    }

    #[inline]
    fn weighted(&self, corner: u32) -> Vector3<f32> {
        self.normal(corner) * self.fans.facets[corner as usize / 3].angles[corner as usize % 3]
    }

    /// Adds each pair of a vertex and a normal among the corners round one position.
    fn split(&mut self, corners: &[u32], vertices: &mut Vertices) {
        // The usual case: triangles that all lie within half the crease angle of their mean.
        let mean = corners.iter().fold(Vector3::zeros(), |sum, &corner| sum + self.weighted(corner));
        let least = self.cosines.map_or(f32::INFINITY, |[_, half]| half * mean.norm());
        if corners.iter().all(|&corner| self.normal(corner).dot(&mean) > least) {
            let (normal, mut last) = (unit_normal(mean.cast()), None);
            for vertex in corners.iter().map(|&corner| self.vertex(corner)) {
                if last.replace(vertex) != Some(vertex) {
                    vertices.kept.push((vertex, normal));
                }
            }
            return;
        }

        self.join_smooth_corners(corners);
        self.sums.clear();
        self.sums.resize(corners.len(), Vector3::zeros());
        self.keyed.clear();
        for (index, &corner) in corners.iter().enumerate() {
            let (root, weighted) = (self.smooth.root(index), self.weighted(corner));
            self.sums[root] += weighted;
            self.keyed.push((u64::from(self.vertex(corner)) << 32 | root as u64, index));
        }
        self.keyed.sort_unstable();
        let mut last = None;
        for run in self.keyed.chunk_by(|a, b| a.0 == b.0) {
            let (vertex, sum) = ((run[0].0 >> 32) as u32, self.sums[run[0].0 as u32 as usize]);
            let normal = unit_normal(if sum == Vector3::zeros() { mean } else { sum }.cast());
            if last.replace(vertex) == Some(vertex) {
                vertices.moved.extend(run.iter().map(|&(_, index)| (corners[index], vertices.copies.len() as u32)));
                vertices.copies.push((vertex, normal));
            } else {
                vertices.kept.push((vertex, normal));
            }
        }
    }

    fn join_smooth_corners(&mut self, corners: &[u32]) {
        self.smooth.reset(corners.len());
        if let Some(groups) = self.groups {
            self.keyed.clear();
            self.keyed.extend(corners.iter().map(|&corner| u64::from(groups[corner as usize / 3])).zip(0..));
            self.join_equal_keys(corners, f32::NEG_INFINITY);
        }
        if let Some([cosine, _]) = self.cosines {
            self.keyed.clear();
            for (index, &corner) in corners.iter().enumerate() {
                self.keyed.extend(self.fans.neighbours(self.mesh, corner).map(|(_, end)| (u64::from(end), index)));
            }
            self.join_equal_keys(corners, cosine);
        }
    }

    /// Joins corners that have the same key, where their normals' dot product is at least `cosine`.
    fn join_equal_keys(&mut self, corners: &[u32], cosine: f32) {
        self.keyed.sort_unstable();
        for pair in self.keyed.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            if self.normal(corners[pair[0].1]).dot(&self.normal(corners[pair[1].1])) >= cosine {
                self.smooth.join(pair[0].1, pair[1].1);
            }
        }
    }
}
