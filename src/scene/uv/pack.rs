//! Packing charts into the unit square, on shelves, at one scale.

use nalgebra::Matrix2;

use super::{Corners, extent};
use crate::geom::Vec2;
use crate::mesh::Buckets;

/// The gap between charts, as a share of the side of a square with their area.
const GAP: f64 = 0.008;
/// Each chart is tried at so many angles within a right angle.
const ANGLES: usize = 18;

pub(super) fn atlas((mut corners, chart_of): (Corners, Vec<u32>)) -> Corners {
    let count = chart_of.iter().max().map_or(0, |&last| last as usize + 1);
    let members = Buckets::new(count, chart_of.iter().copied().zip(0usize..));
    let mut charts: Vec<(&[usize], Vec2)> = Vec::new();
    for triangles in (0..count).map(|chart| &members[chart]).filter(|triangles| !triangles.is_empty()) {
        charts.push((triangles, lay_down(&mut corners, triangles)));
    }
    charts.sort_by(|a, b| b.1.y.total_cmp(&a.1.y));
    let side = charts.iter().map(|(_, size)| size.x * size.y).sum::<f64>().sqrt();
    // Very many charts would otherwise be mostly gap.
    let gap = side * GAP.min(0.2 / (charts.len() as f64).sqrt());
    let widest = charts.iter().map(|(_, size)| size.x).fold(0.0, f64::max);
    let layouts = (0..16).map(|step| shelve(&charts, (side * (1.0 + 0.06 * f64::from(step))).max(widest), gap));
    let Some((places, side)) = layouts.min_by(|a, b| a.1.total_cmp(&b.1)) else { return corners };
    for ((triangles, _), place) in charts.iter().zip(places) {
        for &triangle in *triangles {
            corners[triangle] = corners[triangle].map(|corner| (corner + place) / side.max(f64::MIN_POSITIVE));
        }
    }
    corners
}

/// Turns a chart so that its box is small and lies on its longer side, and moves that to the origin. Returns its size.
fn lay_down(corners: &mut Corners, triangles: &[usize]) -> Vec2 {
    let turned = |(sin, cos): (f64, f64)| {
        let turn = Matrix2::new(cos, -sin, sin, cos);
        let [least, most] = extent(triangles.iter().map(|&triangle| corners[triangle].map(|corner| turn * corner)));
        (turn, least, most - least)
    };
    let angles = (1..ANGLES).map(|step| libm::sincos(step as f64 / ANGLES as f64 * std::f64::consts::FRAC_PI_2));
    // A chart stays square to its axes unless turning it clearly pays.
    let better =
        |best: (_, _, Vec2), next: (_, _, Vec2)| if next.2.product() < 0.97 * best.2.product() { next } else { best };
    let (mut turn, mut least, mut size) = angles.map(turned).fold(turned((0.0, 1.0)), better);
    if size.y > size.x {
        (turn, least, size) = turned((turn.m11, turn.m12));
    }
    triangles.iter().for_each(|&triangle| corners[triangle] = corners[triangle].map(|corner| turn * corner - least));
    size
}

/// Where the charts go in rows of a width, and the side of the square that holds them.
fn shelve(charts: &[(&[usize], Vec2)], width: f64, gap: f64) -> (Vec<Vec2>, f64) {
    let (mut next, mut reach) = (Vec2::repeat(gap), Vec2::zeros());
    let place = |(_, size): &(&[usize], Vec2)| {
        if next.x > gap && next.x + size.x > width + gap {
            next = Vec2::new(gap, reach.y);
        }
        let place = next;
        reach = reach.sup(&(place + size).add_scalar(gap));
        next.x += size.x + gap;
        place
    };
    (charts.iter().map(place).collect(), reach.max())
}
