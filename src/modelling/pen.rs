//! Drawing a ring, step by step.

use std::f64::consts::PI;

use super::bezier::Bezier;
use super::piece::{Course, Piece, Ring, angle_between, left};
use super::{SAME, shown};
use crate::geom::{Bounds, Vec2};

/// A ring that is being drawn.
pub struct Pen {
    start: Vec2,
    pieces: Vec<Piece>,
    /// The radius of the corner at the start, and at the end of each piece; 0 where it is sharp.
    fillets: Vec<f64>,
}

impl Pen {
    pub fn new(start: Vec2, fillet: f64) -> Self {
        Self { start, pieces: Vec::new(), fillets: vec![fillet] }
    }

    fn end(&self) -> Vec2 {
        self.pieces.last().map_or(self.start, |piece| piece.to)
    }

    fn add(&mut self, to: Vec2, course: Course, fillet: f64) {
        self.pieces.push(Piece { from: self.end(), to, course });
        self.fillets.push(fillet);
    }

    /// `fillet` rounds the corner at its end.
    pub fn line(&mut self, to: Vec2, fillet: f64) {
        self.add(to, Course::Line, fillet);
    }

    pub fn arc_through(&mut self, through: Vec2, to: Vec2) -> Result<(), String> {
        let (first, second) = (through - self.end(), to - through);
        if first.perp(&second).abs() <= 1e-6 * first.norm() * second.norm() {
            return Err("the three points of the arc lie in one line".into());
        }
        // An arc turns twice as far as its two chords do.
        self.arc(to, 2.0 * angle_between(first, second));
        Ok(())
    }

    /// The shorter arc, which runs clockwise where the radius is negative.
    pub fn arc_of_radius(&mut self, radius: f64, to: Vec2) -> Result<(), String> {
        let half = (to - self.end()).norm() / 2.0;
        let turn = match half / radius.abs() {
            sine if sine > 1.0 + SAME => {
                return Err(format!("the arc's radius must be at least {}, half the way to its end", half as f32));
            }
            sine if sine >= 1.0 - 1e-14 => PI,
            sine if sine > 1e-6 => 2.0 * libm::asin(sine),
            _ => {
                return Err(
                    "the arc's ends are too near for its radius; for a whole circle, write { circle = r }".into()
                );
            }
        };
        self.arc(to, turn.copysign(radius));
        Ok(())
    }

    fn arc(&mut self, to: Vec2, turn: f64) {
        let (from, (sin, cos)) = (self.end(), libm::sincos(turn / 2.0));
        let centre = (from + to + left(to - from) * if cos.abs() < 1e-15 { 0.0 } else { cos / sin }) / 2.0;
        self.add(to, Course::Arc { centre, turn }, 0.0);
    }

    /// One or two control points, and the end.
    pub fn bezier(&mut self, points: &[Vec2]) -> Result<(), String> {
        let curve = match *points {
            [corner, to] => Bezier::conic([self.end(), corner, to], 1.0),
            [first, second, to] => Bezier::cubic([self.end(), first, second, to]),
            _ => return Err("a Bézier curve has one or two control points, and then its end".into()),
        };
        let points = curve.points();
        if points.iter().all(|point| *point == points[0]) {
            return Err("the curve has no length".into());
        }
        self.add(points[3], Course::Spline(vec![curve]), 0.0);
        Ok(())
    }

    /// The cubic spline on through some points, with its parameter spaced by their distances. Its ends are straight
    /// or, where it is the whole ring, meet smoothly.
    pub fn spline(&mut self, through: &[Vec2]) -> Result<(), String> {
        let mut points = [&[self.end()], through].concat();
        let near = SAME * size(points.iter().copied());
        points.dedup_by(|next, last| (*next - *last).norm() <= near);
        let count = points.len() - 1;
        let is_closed = self.pieces.is_empty() && (points[count] - points[0]).norm() <= near;
        if count < if is_closed && count > 0 { 3 } else { 1 } {
            return Err("the spline needs more points".into());
        }
        let chords: Vec<(f64, Vec2)> =
            points.windows(2).map(|pair| pair[1] - pair[0]).map(|chord| (chord.norm(), chord.normalize())).collect();
        // Each slope is twice as heavy in its equation as its neighbours together, so each round halves the error.
        let mut slopes = vec![Vec2::zeros(); count + 1];
        for at in (0..60).flat_map(|_| 0..=count) {
            slopes[at] = match at {
                0 if !is_closed => (chords[0].1 * 3.0 - slopes[1]) / 2.0,
                _ if at == count && is_closed => slopes[0],
                _ if at == count => (chords[at - 1].1 * 3.0 - slopes[at - 1]) / 2.0,
                _ => {
                    let before = (at + count - 1) % count;
                    let ((behind, back), (ahead, on)) = (chords[before], chords[at]);
                    ((back * 3.0 - slopes[before]) * ahead + (on * 3.0 - slopes[at + 1]) * behind)
                        / (2.0 * (behind + ahead))
                }
            };
        }
        let curve = |at: usize| {
            let (from, to, third) = (points[at], points[at + 1], chords[at].0 / 3.0);
            Bezier::cubic([from, from + slopes[at] * third, to - slopes[at + 1] * third, to])
        };
        self.add(points[count], Course::Spline((0..count).map(curve).collect()), 0.0);
        Ok(())
    }

    /// The ring, with its corners rounded. With `closes`, a line leads back to the start where one is needed.
    pub fn finish(mut self, closes: bool) -> Result<Ring, String> {
        let size = size(self.pieces.iter().flat_map(Piece::beziers).flat_map(|curve| curve.points()));
        let near = SAME * size;
        if size < 1e-12 {
            return Err("the outline has no size".into());
        }
        if (self.end() - self.start).norm() > near {
            if !closes {
                let [start, end] = [self.start, self.end()].map(|point| shown(point, size));
                return Err(format!(
                    "the profile is open: it starts at {start} and ends at {end}; end it with \"close\" for a line back"
                ));
            }
            self.line(self.start, 0.0);
        }
        // A line of no length goes, and leaves its fillet to the corner. Parameters often make one.
        let mut corners: Vec<(Piece, f64)> = Vec::new();
        let mut first_fillet = self.fillets[0];
        for (piece, &fillet) in self.pieces.into_iter().zip(&self.fillets[1..]) {
            if matches!(piece.course, Course::Line) && (piece.to - piece.from).norm() <= near {
                let kept = corners.last_mut().map_or(&mut first_fillet, |corner| &mut corner.1);
                *kept = kept.max(fillet);
            } else {
                corners.push((piece, fillet));
            }
        }
        let (_, last_fillet) = corners.last_mut().ok_or("the outline has no size")?;
        *last_fillet = last_fillet.max(first_fillet);
        let mut ring = round(corners, size)?;
        for index in 0..ring.len() {
            ring[index].to = ring[(index + 1) % ring.len()].from;
        }
        Ok(ring)
    }
}

fn size(points: impl IntoIterator<Item = Vec2>) -> f64 {
    Bounds::of(points.into_iter().map(|point| point.push(0.0))).diagonal()
}

/// Puts an arc at the end of each piece that has a radius for it, and shortens the lines on both sides.
fn round(corners: Vec<(Piece, f64)>, size: f64) -> Result<Ring, String> {
    let count = corners.len();
    // For each piece, the arc after it and how much that takes from each of its lines.
    let fillet = |index: usize| {
        let ((piece, radius), (next, _)) = (&corners[index], &corners[(index + 1) % count]);
        if *radius == 0.0 {
            return Ok((None, 0.0));
        }
        if !matches!((&piece.course, &next.course), (Course::Line, Course::Line)) {
            return Err(format!("the fillet at {} must lie between two lines", shown(piece.to, size)));
        }
        let [before, after] = [piece, next].map(|line| (line.to - line.from).normalize());
        let turn = angle_between(before, after);
        let cut = radius * (after - before).norm() / (after + before).norm();
        let (from, to) = (piece.to - before * cut, piece.to + after * cut);
        let arc = Piece { from, to, course: Course::Arc { centre: from + left(before) * radius.copysign(turn), turn } };
        Ok(if cut > SAME * size { (Some(arc), cut) } else { (None, 0.0) })
    };
    let fillets: Vec<(Option<Piece>, f64)> = (0..count).map(fillet).collect::<Result<_, _>>()?;
    let mut ring = Vec::new();
    for (index, (piece, _)) in corners.iter().enumerate() {
        let ((before, first_cut), (after, second_cut)) = (&fillets[(index + count - 1) % count], &fillets[index]);
        let spare = (piece.to - piece.from).norm() - first_cut - second_cut;
        if spare < -SAME * size {
            let [from, to] = [piece.from, piece.to].map(|point| shown(point, size));
            return Err(format!("the line from {from} to {to} is too short for its fillets"));
        }
        if spare > SAME * size || before.is_none() && after.is_none() {
            let (from, to) =
                (before.as_ref().map_or(piece.from, |arc| arc.to), after.as_ref().map_or(piece.to, |arc| arc.from));
            ring.push(Piece { from, to, course: piece.course.clone() });
        }
        ring.extend(after.clone());
    }
    Ok(ring)
}
