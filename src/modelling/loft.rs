//! Lofts: profiles at rising heights, with straight lines from each point of one to its match on the next.

use std::f64::consts::TAU;

use truck_modeling as truck;

use super::bezier::Bezier;
use super::piece::{Course, Piece, Ring, angle_between, lifted, turned};
use super::profile::as_circle;
use super::{Profile, SAME, Solid};
use crate::brep::surface_from_truck;
use crate::geom::{Frame, Surface, Vec2, Vec3, round_pairs};

/// At how many heights between two profiles the wall is checked for running into itself.
const LEVELS: usize = 11;

impl Solid {
    /// Each profile with its height. An error has the number of its profile.
    pub fn loft(mut sections: Vec<(f64, Profile)>) -> Result<Self, (usize, String)> {
        let count = sections.len();
        if count < 2 {
            return Err((count, "a loft needs two sections or more".into()));
        }
        let size = sections.iter().map(|(height, profile)| profile.reach().max(height.abs())).fold(0.0, f64::max);
        if let Some(index) =
            (1..count).find(|&index| sections[index].0 - sections[index - 1].0 <= (SAME * size).max(1e-12))
        {
            return Err((index, "each section's `z` must be above the one before".into()));
        }
        let whole: Vec<usize> = (0..count).filter(|&index| !sections[index].1.is_tip()).collect();
        if let Some(index) = (1..count - 1).find(|&index| sections[index].1.is_tip()).or(whole.is_empty().then_some(1))
        {
            return Err((index, "a `point` can only start or end a loft that has a profile".into()));
        }
        let rings = sections[whole[0]].1.rings.len();
        if let Some(index) = (0..count).find(|&index| sections[index].1.rings.len() != rings) {
            return Err((index, "each section needs the same number of holes, and a `point` has none".into()));
        }
        for ring in 0..rings {
            match_rings(&mut sections, &whole, ring)?;
        }
        for index in 1..count {
            check_wall(&sections[index - 1].1, &sections[index].1).map_err(|cause| (index, cause))?;
        }
        Ok(Self::Loft(sections))
    }
}

/// Gives one ring of each section the same number of pieces. `whole` has the numbers of the sections that are no tips.
fn match_rings(sections: &mut [(f64, Profile)], whole: &[usize], ring: usize) -> Result<(), (usize, String)> {
    let drawn: Vec<usize> =
        whole.iter().copied().filter(|&index| as_circle(&sections[index].1.rings[ring]).is_none()).collect();
    for index in 0..sections.len() {
        // Circles follow the nearest section that is drawn, so that the wall does not twist.
        let after = drawn.partition_point(|&other| other < index);
        let nearest = drawn[after.saturating_sub(1)..].iter().take(2).min_by_key(|&&other| other.abs_diff(index));
        let (own, pattern) = (&sections[index].1.rings[ring], &sections[*nearest.unwrap_or(&whole[0])].1.rings[ring]);
        let wanted = sections[*drawn.first().unwrap_or(&whole[0])].1.rings[ring].len();
        let matched = match as_circle(own) {
            _ if own[0].is_point() => vec![own[0].clone(); wanted],
            Some(centre) => divided(&own[0], centre, pattern)
                .ok_or((index, "this circle cannot be matched to the outline beside it".into()))?,
            None if own.len() == wanted => continue,
            None => {
                let cause = format!(
                    "this outline has {} segments, and an earlier one {wanted}; only a circle is divided to match",
                    own.len()
                );
                return Err((index, cause));
            }
        };
        sections[index].1.rings[ring] = matched;
    }
    Ok(())
}

/// A circle as arcs, with a corner in each direction in which `pattern` has one. Where those directions do not go
/// round in order, the arcs are as long as its sides.
fn divided(circle: &Piece, centre: Vec2, pattern: &Ring) -> Option<Ring> {
    let Course::Arc { turn, .. } = circle.course else { return None };
    let curves: Vec<Vec<Bezier>> = pattern.iter().map(Piece::beziers).collect();
    let lengths: Vec<f64> = curves.iter().map(|curves| curves.iter().map(Bezier::girth).sum()).collect();
    let length: f64 = lengths.iter().sum();
    let weighted = curves.iter().flatten().map(|curve| curve.points().iter().sum::<Vec2>() * (curve.girth() / 4.0));
    let middle = weighted.sum::<Vec2>() / length;
    let towards = |piece: &Piece| piece.from - middle;
    let forward = |angle: f64| if angle * turn > 0.0 { angle } else { angle + turn };
    let mut turns: Vec<f64> =
        round_pairs(pattern).map(|(a, b)| forward(angle_between(towards(a), towards(b)))).collect();
    if (turns.iter().sum::<f64>().abs() - TAU).abs() > 1e-6 || turns.iter().any(|turn| turn.abs() < 1e-6) {
        turns = lengths.iter().map(|own| turn * own / length).collect();
    }
    let spoke = towards(&pattern[0]).try_normalize(0.0)? * (circle.from - centre).norm();
    let starts = turns.iter().scan(0.0, |angle, turn| Some(std::mem::replace(angle, *angle + turn)));
    let corners: Vec<Vec2> = starts.map(|angle| centre + turned(spoke, angle)).collect();
    let arc = |((&from, &to), turn)| Piece { from, to, course: Course::Arc { centre, turn } };
    Some(round_pairs(&corners).zip(turns).map(arc).collect())
}

/// Refuses a wall that runs into itself between two profiles. It is cut at some heights, as polygons.
fn check_wall(lower: &Profile, upper: &Profile) -> Result<(), String> {
    let refusal =
        |cause: &str| format!("on the way up to this section, {cause}; start each outline at the matching corner");
    if lower.is_tip() || upper.is_tip() {
        return Ok(());
    }
    let rulings = |(below, above): (&Ring, &Ring)| -> Vec<[Vec2; 2]> {
        let along = |(below, above): (&Piece, &Piece)| {
            let is_flat = matches!((&below.course, &above.course), (Course::Line, Course::Line));
            let [below, above] = [below, above].map(|piece| truck_curve(piece, &Frame::WORLD));
            let steps = if is_flat { 1 } else { 3 * below.control_points().len().max(above.control_points().len()) };
            (0..steps).map(move |step| {
                [&below, &above].map(|curve| {
                    let point = truck::ParametricCurve::subs(curve, step as f64 / steps as f64);
                    Vec2::new(point.x, point.y) / point.w
                })
            })
        };
        below.iter().zip(above).flat_map(along).collect()
    };
    let rulings: Vec<Vec<[Vec2; 2]>> = lower.rings.iter().zip(&upper.rings).map(rulings).collect();
    // A side that is turned half round shrinks to nothing at one height only, which no cut need meet.
    let collapses = |(a, b): (&[Vec2; 2], &[Vec2; 2])| angle_between(b[0] - a[0], a[1] - b[1]).abs() < 1e-6;
    if rulings.iter().any(|ring| round_pairs(ring).any(collapses)) {
        return Err(refusal("the wall twists half round"));
    }
    let cut = |share: f64| {
        let polygon = |ring: &Vec<[Vec2; 2]>| {
            let corners: Vec<Vec2> = ring.iter().map(|[below, above]| below.lerp(above, share)).collect();
            round_pairs(&corners).map(|(&from, &to)| Piece::line(from, to)).collect()
        };
        Profile::new(rulings.iter().map(polygon).collect())
    };
    // Where the polygons of the ends already cross, they are too coarse to tell.
    if cut(0.0).is_err() || cut(1.0).is_err() {
        return Ok(());
    }
    (1..=LEVELS)
        .try_for_each(|level| cut(level as f64 / (LEVELS + 1) as f64).map(drop).map_err(|(_, cause)| refusal(&cause)))
}

fn truck_curve(piece: &Piece, frame: &Frame) -> truck::BSplineCurve<truck::Vector4> {
    let curves = piece.beziers();
    let weighted = |point: Vec3| {
        let placed = lifted(frame, point.xy() / point.z) * point.z;
        truck::Vector4::new(placed.x, placed.y, placed.z, point.z)
    };
    truck::BSplineCurve::new_unchecked(Piece::knots(&curves).into(), Bezier::chain(&curves).map(weighted).collect())
}

/// The surface of the lines between two pieces, each in the XY plane of its frame. It is a plane, a cylinder or a cone
/// where it can be.
pub(super) fn wall(pieces: [&Piece; 2], frames: [&Frame; 2]) -> Result<Surface, String> {
    let ([below, above], height) = (pieces, frames[1].origin.z - frames[0].origin.z);
    let [first, second] = pieces.map(|piece| piece.to - piece.from);
    // A tip is an arc of no radius about itself.
    let arc = |piece: &Piece, other: &Piece| match (&piece.course, &other.course) {
        (&Course::Arc { centre, turn }, _) => Some((centre, piece.from - centre, turn)),
        (_, &Course::Arc { turn, .. }) if piece.is_point() => Some((piece.from, Vec2::zeros(), turn)),
        _ => None,
    };
    let is_parallel = |a: Vec2, b: Vec2| a.perp(&b).abs() <= SAME * a.norm() * b.norm() && a.dot(&b) >= 0.0;
    if let (Course::Line, Course::Line) = (&below.course, &above.course)
        && is_parallel(first, second)
    {
        let (along, origin) = ((first + second).push(0.0), lifted(frames[0], below.from));
        return Ok(Surface::Plane(Frame::new(origin, along.cross(&(lifted(frames[1], above.from) - origin)), along)));
    }
    if let (Some((centre, spoke, turn)), Some((other_centre, other_spoke, other_turn))) =
        (arc(below, above), arc(above, below))
        && (centre - other_centre).norm() <= SAME * (spoke + other_spoke).norm()
        && (turn - other_turn).abs() <= SAME
        && is_parallel(spoke, other_spoke)
    {
        let frame = Frame::new(lifted(frames[0], centre), frames[0].z, (spoke + other_spoke).push(0.0));
        let (radius, widening) = (spoke.norm(), other_spoke.norm() - spoke.norm());
        let is_even = widening.abs() <= SAME * radius;
        return Ok(if is_even {
            Surface::Cylinder { frame, radius }
        } else {
            Surface::Cone { frame, radius, slope: widening / height }
        });
    }
    let ruled = truck::BSplineSurface::homotopy(truck_curve(below, frames[0]), truck_curve(above, frames[1]));
    Ok(surface_from_truck(&truck::Surface::NurbsSurface(truck::NurbsSurface::new(ruled)))?.0)
}
