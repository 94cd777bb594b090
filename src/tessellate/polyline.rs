//! Sampling a curve into as few segments as keep within a sag and a turn.

use smallvec::{SmallVec, smallvec};

use super::MAX_TRIANGLES;
use crate::geom::{Curve, CurveSpan, Vec3, distance_to_segment, unit_or_zero};

/// Lets a count that is whole but for a file's rounding, such as 90° in steps of 30°, stay whole.
pub(super) const ROUNDING_ALLOWANCE: f64 = 1e-6;
/// A segment is halved at most this often. Only a cusp or a jump needs more, and no count would help there.
const MOST_HALVINGS: u32 = 12;

/// What every segment keeps within.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    /// The distance from the curve.
    pub sag: f64,
    /// The angle through which the curve turns.
    pub turn: f64,
}

/// A point of a span, and how far along it is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub fraction: f64,
    pub position: Vec3,
}

/// Samples from one end of a span to the other.
#[derive(Clone, Debug)]
pub(super) struct Polyline {
    pub samples: SmallVec<[Sample; 2]>,
    /// The largest distance from the curve.
    pub sag: f64,
}

impl Sample {
    pub fn of(span: &CurveSpan, fraction: f64) -> Self {
        Self { fraction, position: span.point(fraction) }
    }
}

impl Polyline {
    /// Samples a span, with a sample at each of the rising `stops`.
    pub fn new(span: &CurveSpan, limits: Limits, stops: &[f64]) -> Self {
        let mut polyline = Self { samples: smallvec![Sample::of(span, 0.0)], sag: 0.0 };
        let mut stops = [stops, &kinks(span, limits)].concat();
        stops.sort_by(f64::total_cmp);
        let mut from = 0.0;
        for to in stops.into_iter().chain([1.0]) {
            match span.curve {
                _ if to - from < 1e-9 && to < 1.0 => continue,
                Curve::Line { .. } => polyline.samples.push(Sample::of(span, to)),
                Curve::Circle { radius, .. } => polyline.add_arc(span, radius, limits, from, to),
                _ => polyline.add_curve(span, limits, from, to),
            }
            from = to;
        }
        polyline
    }

    /// Halves the segments that `too_long` picks, until it picks none.
    pub fn halve_while(&mut self, span: &CurveSpan, mut too_long: impl FnMut(&Sample, &Sample) -> bool) {
        let mut pending: Vec<(Sample, u32)> = Vec::new();
        let samples = std::mem::take(&mut self.samples);
        self.samples.push(samples[0]);
        for &end in &samples[1..] {
            pending.push((end, 0));
            while let Some((end, halvings)) = pending.pop() {
                let start = self.samples[self.samples.len() - 1];
                if halvings < MOST_HALVINGS && too_long(&start, &end) {
                    let middle = Sample::of(span, (start.fraction + end.fraction) / 2.0);
                    pending.extend([(end, halvings + 1), (middle, halvings + 1)]);
                } else {
                    self.samples.push(end);
                }
            }
        }
    }

    fn add_arc(&mut self, span: &CurveSpan, radius: f64, limits: Limits, from: f64, to: f64) {
        let angle = ((span.end - span.start) * (to - from)).abs();
        // A chord of angle a sags by 2 r sin²(a / 4).
        let widest = 4.0 * libm::asin((limits.sag / (2.0 * radius.abs())).sqrt().min(1.0));
        let count = whole_count((angle / widest).max(angle / limits.turn - ROUNDING_ALLOWANCE));
        let quarter = libm::sin(angle / count as f64 / 4.0);
        self.sag = self.sag.max(2.0 * radius.abs() * quarter * quarter);
        self.samples.extend((1..=count).map(|i| Sample::of(span, from + (to - from) * i as f64 / count as f64)));
    }

    /// Spaces samples evenly by the curve's demand for them, then checks each segment against the curve.
    fn add_curve(&mut self, span: &CurveSpan, limits: Limits, from: f64, to: f64) {
        let probes = survey(span, limits, from, to);
        let demand = probes[probes.len() - 1].demand;
        let mut count = whole_count(demand - 1e-3);
        let mut attempts_left = 2;
        let mut piece = loop {
            let samples = (0..=count).map(|i| Sample::of(span, fraction_at(&probes, demand * i as f64 / count as f64)));
            let mut piece = Self { samples: samples.collect(), sag: 0.0 };
            (piece.samples[0], piece.samples[count]) = (probes[0].sample, probes[probes.len() - 1].sample);
            let sags: Vec<f64> =
                piece.samples.windows(2).map(|ends| sag_between(span, &probes, &ends[0], &ends[1])).collect();
            piece.sag = sags.iter().copied().fold(0.0, f64::max);
            // Halving costs a segment for each that fails; where many do, one more all round is cheaper.
            if attempts_left == 0 || sags.iter().filter(|&&sag| sag > limits.sag).count() <= 1 + count / 16 {
                break piece;
            }
            (count, attempts_left) = (count + 1 + count / 16, attempts_left - 1);
        };
        if piece.sag > limits.sag {
            let mut largest: f64 = 0.0;
            piece.halve_while(span, |start, end| {
                let sag = sag_between(span, &probes, start, end);
                largest = largest.max(if sag > limits.sag { 0.0 } else { sag });
                sag > limits.sag
            });
            piece.sag = largest;
        }
        self.sag = self.sag.max(piece.sag);
        self.samples.extend_from_slice(&piece.samples[1..]);
    }
}

/// A count of segments. Counts past the limit on triangles are refused before meshing; the cap is a backstop.
fn whole_count(demand: f64) -> usize {
    (demand.ceil() as usize).clamp(1, MAX_TRIANGLES / 8)
}

/// The fractions at which the curve's direction jumps by a good part of the turn allowed.
fn kinks(span: &CurveSpan, limits: Limits) -> Vec<f64> {
    let length = span.end - span.start;
    let mut kinks = span.curve.possible_kinks(span.start.min(span.end), span.start.max(span.end));
    kinks.retain(|t| {
        let [before, after] = [-1e-9, 1e-9].map(|step| unit_or_zero(span.curve.eval(t + step * length).1));
        angle_between(before, after) > limits.turn / 4.0
    });
    kinks.into_iter().map(|t| (t - span.start) / length).collect()
}

/// The angle between unit vectors, close enough for small ones and rising for all.
fn angle_between(a: Vec3, b: Vec3) -> f64 {
    let chord = (a - b).norm();
    chord * (1.0 + chord * chord / 24.0)
}

/// A point of a close survey of a curve.
#[derive(Clone, Copy)]
struct Probe {
    sample: Sample,
    direction: Vec3,
    /// How many segments the curve needs up to here.
    demand: f64,
}

/// Probes between which the curve is nearly a circular arc.
fn survey(span: &CurveSpan, limits: Limits, from: f64, to: f64) -> Vec<Probe> {
    let length = span.end - span.start;
    let probe = |fraction: f64, nudge: f64| {
        // At a kink, the direction wanted is the one on this piece's side.
        let (position, slope) = span.curve.eval(span.at(fraction + nudge));
        let position = if nudge == 0.0 { position } else { span.point(fraction) };
        Probe { sample: Sample { fraction, position }, direction: unit_or_zero(slope * length), demand: 0.0 }
    };
    let breaks = span.curve.breaks(span.at(from).min(span.at(to)), span.at(from).max(span.at(to)));
    let mut fractions: Vec<f64> = breaks.iter().map(|t| (t - span.start) / length).collect();
    if length > 0.0 {
        fractions.reverse();
    }
    let mut pending = vec![(probe(to, -1e-9), 0)];
    match fractions.len() {
        ..=2 => pending.extend([0.75, 0.5, 0.25].map(|share| (probe(from + (to - from) * share, 0.0), 0))),
        count => pending.extend(fractions[1..count - 1].iter().map(|&fraction| (probe(fraction, 0.0), 0))),
    }
    let mut probes = vec![probe(from, 1e-9)];
    let size: f64 =
        pending.iter().map(|(end, _)| (end.sample.position - probes[0].sample.position).norm()).fold(0.0, f64::max);
    while let Some((mut end, halvings)) = pending.pop() {
        let start = probes[probes.len() - 1];
        let chord = end.sample.position - start.sample.position;
        let along = unit_or_zero(chord);
        let turn = angle_between(start.direction, along) + angle_between(along, end.direction);
        // Fitted curves often have a hook at one end, far too small to see, whose turning is only noise.
        let is_noise = chord.norm() * turn <= 1e-3 * limits.sag.min(0.01 * size);
        if turn > 0.3 && halvings < 8 && !is_noise {
            let middle = probe((start.sample.fraction + end.sample.fraction) / 2.0, 0.0);
            pending.extend([(end, halvings + 1), (middle, halvings + 1)]);
            continue;
        }
        let for_sag = (chord.norm() * turn / (8.0 * limits.sag)).sqrt();
        let for_turn = if is_noise && turn > 0.05 { 0.0 } else { turn / limits.turn };
        end.demand = start.demand + (1.02 * for_sag).max(for_turn);
        probes.push(end);
    }
    probes
}

/// The fraction at which the demand reaches this much.
fn fraction_at(probes: &[Probe], demand: f64) -> f64 {
    let after = probes.partition_point(|probe| probe.demand < demand).clamp(1, probes.len() - 1);
    let (start, end) = (probes[after - 1], probes[after]);
    let share = if end.demand > start.demand { (demand - start.demand) / (end.demand - start.demand) } else { 0.0 };
    start.sample.fraction + (end.sample.fraction - start.sample.fraction) * share
}

/// The curve's largest distance from the segment between two samples.
fn sag_between(span: &CurveSpan, probes: &[Probe], start: &Sample, end: &Sample) -> f64 {
    let sag_of = |position: Vec3| distance_to_segment(position, start.position, end.position);
    let sag_at = |share: f64| sag_of(span.point(start.fraction + (end.fraction - start.fraction) * share));
    let sags = [0.0, sag_at(0.25), sag_at(0.5), sag_at(0.75), 0.0];
    let top = (1..4).max_by(|&a, &b| sags[a].total_cmp(&sags[b])).unwrap_or(2);
    // The peak is near the top of the parabola through the largest and its neighbours.
    let shift = (sags[top + 1] - sags[top - 1]) / (2.0 * (2.0 * sags[top] - sags[top - 1] - sags[top + 1]));
    let peak = if shift.abs() > 0.02 { sag_at((top as f64 + shift) / 4.0) } else { 0.0 };
    let first = probes.partition_point(|probe| probe.sample.fraction <= start.fraction);
    let within = probes[first..].iter().take_while(|probe| probe.sample.fraction < end.fraction);
    within.map(|probe| sag_of(probe.sample.position)).fold(sags[top].max(peak), f64::max)
}
