//! A face's sampled edges, and its requests for more samples on them.

use rustc_hash::FxHashMap;

use super::chart::Point;
use super::edges::{Split, is_straight, nearest_sample};
use super::face::Setback;
use super::polyline::{Polyline, Sample};
use crate::brep::{Brep, Face};
use crate::geom::{Conflict, Region, Surface, Vec3, distance_to_segment, position_key};

/// The most points of stray loops that are looked into; a few of each loop are enough.
const MOST_ISLAND_POINTS: usize = 256;

/// A face with the polylines of all its body's edges.
pub(super) struct Outline<'a> {
    pub brep: &'a Brep,
    pub polylines: &'a [Polyline],
    pub face: &'a Face,
}

impl Outline<'_> {
    /// The positions round each loop, with the face on the left as seen from the side of the surface's normal.
    pub fn loops(&self) -> impl Iterator<Item = Vec<Vec3>> {
        self.face
            .loops
            .iter()
            .map(|coedges| {
                let samples = |edge: crate::brep::EdgeId| &self.polylines[edge.0 as usize].samples;
                let mut positions = Vec::with_capacity(coedges.iter().map(|coedge| samples(coedge.edge).len()).sum());
                for coedge in coedges {
                    let along = samples(coedge.edge).iter().map(|sample| sample.position);
                    if coedge.forward {
                        positions.extend(along);
                    } else {
                        positions.extend(along.rev());
                    }
                }
                positions.dedup();
                if positions.len() > 1 && positions.first() == positions.last() {
                    positions.pop();
                }
                if self.face.reversed {
                    positions.reverse();
                }
                positions
            })
            .filter(|positions| positions.len() > 1)
    }

    /// Asks for splits where chords make the loops cross, touch or swap sides.
    pub fn untangle(
        &self,
        region: &Region,
        points: &[Point],
        lengths: &[usize],
        tolerance: f64,
    ) -> Result<(), Setback> {
        let position = |index: usize| points[index].position;
        let mut wanted = Vec::new();
        for conflict in &region.conflicts {
            match *conflict {
                Conflict::Touch { segment, point } => wanted.push((segment.map(position), Some(position(point)))),
                Conflict::Cross { segments } => {
                    // Samples that lie side by side keep chords apart, however near their curves are.
                    let [one, other] = segments.map(|ends| ends.map(position));
                    for (segment @ [from, to], [a, b]) in [(one, other), (other, one)] {
                        let nearer =
                            if distance_to_segment(a, from, to) < distance_to_segment(b, from, to) { a } else { b };
                        wanted.push((segment, Some(nearer)));
                    }
                }
                Conflict::Equal { .. } | Conflict::Twist => {}
            }
        }
        // A small hole near a curved border can lie wholly beyond the border's chord.
        let loop_of = |index: usize| {
            lengths
                .iter()
                .scan(0, |end, length| Some(std::mem::replace(end, *end + length)))
                .filter(|&start| start <= index)
                .count()
        };
        for &island in region.islands.iter().step_by(region.islands.len().div_ceil(MOST_ISLAND_POINTS).max(1)) {
            let near = |&&[from, to]: &&[usize; 2]| {
                distance_to_segment(position(island), position(from), position(to)) < tolerance
                    && loop_of(from) != loop_of(island)
            };
            wanted.extend(
                region.boundary.iter().filter(near).map(|segment| (segment.map(position), Some(position(island)))),
            );
        }
        if wanted.is_empty() { Ok(()) } else { self.ask(wanted, false) }
    }

    /// Asks to split segments, given by their ends: beside the point that goes with each, or else in the middle.
    /// Returns `Ok` where none is a segment of an edge, or a split would change nothing. Straight segments count as
    /// that unless `even_straight`, or a point lies on them.
    pub fn ask(
        &self,
        segments: impl IntoIterator<Item = ([Vec3; 2], Option<Vec3>)>,
        even_straight: bool,
    ) -> Result<(), Setback> {
        let mut places = FxHashMap::default();
        for edge in self.face.coedges().map(|coedge| coedge.edge) {
            for ends in self.polylines[edge.0 as usize].samples.windows(2) {
                places.insert([ends[0], ends[1]].map(|end| position_key(end.position)), (edge, ends[0], ends[1]));
            }
        }
        // A straight edge is straight in the parameters of these too.
        let keeps_lines =
            matches!(self.face.surface, Surface::Plane(_) | Surface::Cylinder { .. } | Surface::Cone { .. });
        let split = |(ends, beside): ([Vec3; 2], Option<Vec3>)| {
            let [from, to] = ends.map(position_key);
            let &(edge, start, end) = places.get(&[from, to]).or_else(|| places.get(&[to, from]))?;
            let (span, step) = (&self.brep[edge].span, end.fraction - start.fraction);
            let length = (end.position - start.position).norm();
            let mut sample = Sample::of(span, start.fraction + step / 2.0);
            let sag = distance_to_segment(sample.position, span.point(start.fraction), span.point(end.fraction));
            if let Some(target) = beside {
                let nearest = nearest_sample(span, &start, &end, target);
                let from_ends = (nearest.fraction - start.fraction).min(end.fraction - nearest.fraction) / step;
                // A point on the edge becomes a sample of it, so that the two loops meet there exactly.
                if (nearest.position - target).norm() <= 1e-7 * length && from_ends > 1e-5 {
                    return Some(Split { edge, sample: Sample { position: target, ..nearest } });
                }
                if from_ends > 0.02 {
                    sample = nearest;
                }
            }
            let changes_nothing = sag <= 1e-7 * length || is_straight(span);
            (even_straight || !changes_nothing || !keeps_lines).then_some(Split { edge, sample })
        };
        let splits: Vec<Split> = segments.into_iter().filter_map(split).collect();
        if splits.is_empty() { Ok(()) } else { Err(Setback::Coarse(splits)) }
    }
}
