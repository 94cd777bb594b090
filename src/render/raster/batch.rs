//! Projecting bodies on all threads, and sorting their facets and strokes into bands of rows.

use rayon::prelude::*;

use super::BAND;
use super::clip::{Frustum, Point};
use super::project::{BATCH, Facet, Projected, Request, Stroke, span};
use super::specks::Specks;
use crate::geom::Transform;
use crate::mesh::Buckets;

/// Facets and strokes, with the numbers of those in each band.
pub struct Batch {
    pub facets: Vec<Facet>,
    pub strokes: Vec<Stroke>,
    pub facet_bands: Buckets<u32>,
    pub stroke_bands: Buckets<u32>,
}

impl<'a> Request<'a> {
    /// The batches, in an order that does not depend on threads. An `exact` request leaves no specks out of them.
    pub fn project(&self) -> Vec<Batch> {
        self.project_bodies(&self.seen(), Vec::new()).0
    }

    /// Both lists are in the order of the bodies. `marks` are added to the strokes.
    pub(super) fn project_bodies(&self, seen: &[usize], mut marks: Vec<Stroke>) -> (Vec<Batch>, Vec<Specks<'a>>) {
        let (frustum, mut load) = (self.frustum(), 0);
        let groups = seen.split_inclusive(|&number| {
            load += self.stage.bodies[number].part.mesh.triangles.len();
            load >= BATCH && std::mem::take(&mut load) > 0
        });
        let groups: Vec<&[usize]> = groups.collect();
        let projected: Vec<_> =
            groups.par_iter().with_max_len(1).map(|group| self.project_group(&frustum, group)).collect();
        let (batches, specks): (Vec<_>, Vec<_>) = projected.into_iter().unzip();
        if self.lines.is_some() {
            let matrix = self.camera.projecting(&Transform::translating(self.camera.target));
            for (ends, pen) in &self.stage.lines {
                let ends = frustum.clip_line(ends.map(|end| matrix * (end - self.camera.target).push(1.0)));
                marks.extend(ends.map(|ends| Stroke { ends, pen: *pen }));
            }
        }
        let marks = (!marks.is_empty()).then(|| self.batch(Vec::new(), marks));
        (batches.into_iter().flatten().chain(marks).collect(), specks.into_iter().flatten().collect())
    }

    /// Only the last body of a group can be large, and it is shared among threads.
    fn project_group(&self, frustum: &Frustum, group: &[usize]) -> (Vec<Batch>, Option<Specks<'a>>) {
        let (mut facets, mut strokes, mut large, mut specks) = (Vec::new(), Vec::new(), Vec::new(), None);
        for &number in group {
            let body = Projected::new(self, frustum, number);
            let pieces = body.triangle_count() / BATCH;
            if pieces <= 1 {
                body.emit(0, 1, &mut facets, &mut strokes);
            } else if Specks::abound(self, &body) {
                let (own, rest) = Specks::new(self, body, |facets, strokes| self.batch(facets, strokes));
                (specks, large) = (Some(own), rest);
            } else {
                large.par_extend((0..pieces).into_par_iter().map(|piece| {
                    let (mut facets, mut strokes) = (Vec::new(), Vec::new());
                    body.emit(piece, pieces, &mut facets, &mut strokes);
                    self.batch(facets, strokes)
                }));
            }
        }
        large.insert(0, self.batch(facets, strokes));
        (large, specks)
    }

    fn batch(&self, facets: Vec<Facet>, strokes: Vec<Stroke>) -> Batch {
        let (count, apron) = (self.viewport.rows.end.div_ceil(BAND), self.apron as f32);
        let bands = |points: &[Point], number: u32| {
            let (top, bottom) = span(points, 1);
            let band = |row: f32| (row as u32 / BAND as u32).min(count as u32 - 1);
            (band(top - apron)..band(bottom + apron) + 1).map(move |band| (band, number))
        };
        let facet_bands = Buckets::new(count, facets.iter().zip(0..).flat_map(|(facet, n)| bands(&facet.corners, n)));
        let stroke_bands = Buckets::new(count, strokes.iter().zip(0..).flat_map(|(stroke, n)| bands(&stroke.ends, n)));
        Batch { facets, strokes, facet_bands, stroke_bands }
    }
}
