//! A face's sampled edges, and its requests for more samples on them.

use rustc_hash::FxHashMap;

use super::chart::Point;
use super::edges::{Split, nearest_sample};
use super::face::Setback;
use super::polyline::{Polyline, Sample};
use crate::brep::{Brep, Coedge, Face};
use crate::geom::{Conflict, CurveSpan, Region, Vec3, distance_to_segment, position_key};

/// The most points of stray loops that are looked into; a few of each loop are enough.
const MOST_ISLAND_POINTS: usize = 256;

/// Where a segment is to be split.
#[derive(Clone, Copy)]
pub(super) enum Place {
    /// In the middle, if that brings it nearer to its curve.
    Middle,
    /// Beside a point, if that brings it nearer to its curve or the point lies on it.
    Beside(Vec3),
    /// Into so many parts, whatever its shape.
    Evenly(usize),
}

/// A face with the polylines of all its body's edges.
pub(super) struct Outline<'a> {
    pub brep: &'a Brep,
    pub polylines: &'a [Polyline],
    pub face: &'a Face,
    pub tolerance: f64,
}

impl Outline<'_> {
    /// The positions round a loop, with the face on the left as seen from the side of the surface's normal.
    pub fn positions(&self, coedges: &[Coedge]) -> Vec<Vec3> {
        let samples = |coedge: &Coedge| &self.polylines[coedge.edge.0 as usize].samples;
        let mut positions = Vec::with_capacity(coedges.iter().map(|coedge| samples(coedge).len()).sum());
        for coedge in coedges {
            let along = samples(coedge).iter().map(|sample| sample.position);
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
    }

    /// Asks for splits where chords make the loops cross, touch or swap sides.
    pub fn untangle(&self, region: &Region, points: &[Point], lengths: &[usize]) -> Result<(), Setback> {
        let position = |index: usize| points[index].position;
        let mut wanted = Vec::new();
        for conflict in &region.conflicts {
            match *conflict {
                Conflict::Touch { segment, point } => {
                    wanted.push((segment.map(position), Place::Beside(position(point))))
                }
                Conflict::Cross { segments } => {
                    // Samples that lie side by side keep chords apart, however near their curves are.
                    let [one, other] = segments.map(|ends| ends.map(position));
                    for (segment @ [from, to], [a, b]) in [(one, other), (other, one)] {
                        let nearer =
                            if distance_to_segment(a, from, to) < distance_to_segment(b, from, to) { a } else { b };
                        wanted.push((segment, Place::Beside(nearer)));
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
                distance_to_segment(position(island), position(from), position(to)) < self.tolerance
                    && loop_of(from) != loop_of(island)
            };
            wanted.extend(
                region
                    .boundary
                    .iter()
                    .filter(near)
                    .map(|segment| (segment.map(position), Place::Beside(position(island)))),
            );
        }
        if wanted.is_empty() { Ok(()) } else { self.ask(wanted) }
    }

    /// Asks to split segments, given by their ends. Returns `Ok` where none is a segment of an edge, or no split
    /// would help.
    pub fn ask(&self, segments: impl IntoIterator<Item = ([Vec3; 2], Place)>) -> Result<(), Setback> {
        let splits = self.splits(segments);
        if splits.is_empty() { Ok(()) } else { Err(Setback::Coarse(splits, None)) }
    }

    /// The samples that such a request would add.
    pub fn splits(&self, segments: impl IntoIterator<Item = ([Vec3; 2], Place)>) -> Vec<Split> {
        let mut known = FxHashMap::default();
        for edge in self.face.coedges().map(|coedge| coedge.edge) {
            for ends in self.polylines[edge.0 as usize].samples.windows(2) {
                known.insert([ends[0], ends[1]].map(|end| position_key(end.position)), (edge, [ends[0], ends[1]]));
            }
        }
        let mut splits = Vec::new();
        for (ends, place) in segments {
            let [from, to] = ends.map(position_key);
            if let Some(&(edge, ends)) = known.get(&[from, to]).or_else(|| known.get(&[to, from])) {
                splits.extend(
                    self.samples(&self.brep[edge].span, ends, place).into_iter().map(|sample| Split { edge, sample }),
                );
            }
        }
        splits
    }

    /// The samples to add between two of a span's.
    fn samples(&self, span: &CurveSpan, [start, end]: [Sample; 2], place: Place) -> Vec<Sample> {
        let (step, length) = (end.fraction - start.fraction, (end.position - start.position).norm());
        let at = |share: f64| Sample::of(span, start.fraction + step * share);
        let mut sample = at(0.5);
        let sag = distance_to_segment(sample.position, at(0.0).position, at(1.0).position);
        match place {
            Place::Evenly(parts) => return (1..parts).map(|part| at(part as f64 / parts as f64)).collect(),
            Place::Middle => {}
            Place::Beside(target) => {
                let nearest = nearest_sample(span, &start, &end, target);
                let from_ends = (nearest.fraction - start.fraction).min(end.fraction - nearest.fraction) / step;
                // A point on the edge becomes a sample of it, so that the two loops meet there exactly.
                if (nearest.position - target).norm() <= 1e-7 * length && from_ends > 1e-5 {
                    return vec![Sample { position: target, ..nearest }];
                }
                if from_ends > 0.02 {
                    sample = nearest;
                }
            }
        }
        // Loops that still cross when their chords are this close to the curves cross in the file itself.
        let is_coarse = sag > 2e-3 * length || sag > self.tolerance / 16.0;
        // On other surfaces, even a straight edge is curved in the parameters.
        let keeps_lines = self.face.surface.is_developable();
        if is_coarse || (!keeps_lines && length > 50.0 * self.tolerance) { vec![sample] } else { Vec::new() }
    }
}
