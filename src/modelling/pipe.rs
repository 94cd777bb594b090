//! Pipes: a profile that is carried along straight runs, and round a bend at each corner between them.

use super::sweep::Move;
use super::{Profile, SAME, Solid};
use crate::geom::{Bounds, Frame, Vec3};

/// Runs that turn by less than this, in radians, are one run.
const STRAIGHT: f64 = 1e-7;

/// A bend between two runs.
#[derive(Clone, Copy, Default)]
struct Bend {
    radius: f64,
    angle: f64,
    /// How much it takes from each of its runs.
    cut: f64,
}

impl Solid {
    /// `path` has each point with the radius of the bend there. An error has the number of its point.
    pub fn pipe(profile: Profile, path: &[(Vec3, f64)]) -> Result<Self, (usize, String)> {
        let points = corners(path);
        if points.len() < 2 {
            return Err((path.len(), "a path needs two points that differ".into()));
        }
        let point = |index: usize| path[points[index]].0;
        let run = |index: usize| (point(index + 1) - point(index)).normalize();
        let mut bends = vec![Bend::default(); points.len()];
        for index in 1..points.len() - 1 {
            let (across, along) = ((run(index) - run(index - 1)).norm(), (run(index) + run(index - 1)).norm());
            if along < 1e-6 {
                return Err((points[index], "the path turns straight back here".into()));
            }
            let radius = path[points[index]].1;
            bends[index] = Bend { radius, angle: 2.0 * libm::atan2(across, along), cut: radius * across / along };
        }

        // The profile's y is up. Where the path starts straight up or down, its x is X.
        let level = Vec3::z().cross(&run(0));
        let start = Frame::new(point(0), run(0), if level.norm() > STRAIGHT { level } else { Vec3::x() });
        let (mut frame, mut moves) = (start, Vec::new());
        for index in 1..points.len() {
            let (Bend { radius, angle, cut }, length) = (bends[index], (point(index) - point(index - 1)).norm());
            let needed = bends[index - 1].cut + cut;
            if needed > length * (1.0 + SAME) {
                let [length, needed] = [length, needed].map(|x| x as f32);
                let cause =
                    format!("the run to this point is {length} long, and its bends need {needed}; make `bend` smaller");
                return Err((points[index], cause));
            }
            if needed < length * (1.0 - SAME) {
                frame = frame.moved_to(point(index) - run(index - 1) * cut);
                moves.push(Move::Shift(frame));
            }
            if angle > 0.0 {
                let normal = run(index - 1).cross(&run(index)).normalize();
                let inward = normal.cross(&run(index - 1));
                let reach = profile.reach_along(frame.moved_to(Vec3::zeros()).local(inward).xy());
                if radius <= reach * (1.0 + 1e-5) {
                    let cause = format!("the bend here is too tight; its radius must be over {}", reach as f32);
                    return Err((points[index], cause));
                }
                let axis = Frame::new(frame.origin + inward * radius, normal, -inward);
                let (x, y) = axis.spoke(angle);
                let across = Frame { x, y, ..axis }.vector(axis.moved_to(Vec3::zeros()).local(frame.x));
                frame = Frame::new(point(index) + run(index) * cut, run(index), across);
                moves.push(Move::Turn { axis, angle, end: frame });
            }
        }
        Ok(Self::Pipe { profile, start, moves })
    }
}

/// The numbers of the points at which a path starts, turns and ends.
fn corners(path: &[(Vec3, f64)]) -> Vec<usize> {
    let size = Bounds::of(path.iter().map(|point| point.0)).diagonal();
    let mut kept: Vec<usize> = Vec::new();
    for (index, (point, _)) in path.iter().enumerate() {
        match kept[..] {
            [.., last] if (point - path[last].0).norm() <= (SAME * size).max(1e-12) => continue,
            [.., before, last]
                if ((path[last].0 - path[before].0).normalize() - (point - path[last].0).normalize()).norm()
                    < STRAIGHT =>
            {
                kept.pop();
            }
            _ => {}
        }
        kept.push(index);
    }
    kept
}
