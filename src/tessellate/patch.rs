//! Closing the gaps between a face's triangles and its outline.
//!
//! A file's own edges may cross or double back by a little. The triangles then cover the region that the outline
//! encloses, and slivers fill the rest, so that the face still meets its neighbours along every segment.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::geom::{Vec3, position_key};

/// Filling takes time by the square of a gap's length, and real gaps have tens of segments.
const LONGEST_GAP: usize = 4000;

/// The triangles to add so that the whole has exactly `outline` as its border, judged by positions.
/// `None` if the gaps are too long.
pub(super) fn missing_triangles(
    positions: &[Vec3],
    outline: &[[usize; 2]],
    triangles: &[[usize; 3]],
) -> Option<Vec<[usize; 3]>> {
    let mut first_at = FxHashMap::default();
    let same: Vec<usize> =
        positions.iter().enumerate().map(|(index, &p)| *first_at.entry(position_key(p)).or_insert(index)).collect();
    let mut owed: BTreeMap<[usize; 2], i32> = BTreeMap::new();
    let sides = triangles.iter().flat_map(|&[a, b, c]| [[b, a], [c, b], [a, c]]);
    for [from, to] in outline.iter().copied().chain(sides).map(|ends| ends.map(|end| same[end])) {
        if from != to {
            *owed.entry([from.min(to), from.max(to)]).or_default() += if from < to { 1 } else { -1 };
        }
    }
    let mut onward: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for ([low, high], count) in owed.into_iter().filter(|(_, count)| *count != 0) {
        let (from, to) = if count > 0 { (low, high) } else { (high, low) };
        onward.entry(from).or_default().extend(std::iter::repeat_n(to, count.unsigned_abs() as usize));
    }

    // As many segments leave each vertex as reach it, so a walk can only end where it has been before.
    let mut patches = Vec::new();
    for start in onward.keys().copied().collect::<Vec<_>>() {
        let mut path = vec![start];
        while let Some(to) = onward.get_mut(&path[path.len() - 1]).and_then(Vec::pop) {
            match path.iter().position(|&seen| seen == to) {
                Some(seen) => {
                    fill(path[seen..].to_vec(), positions, &mut patches);
                    path.truncate(seen + 1);
                }
                None if path.len() > LONGEST_GAP => return None,
                None => path.push(to),
            }
        }
    }
    Some(patches)
}

/// Fills a cycle by cutting off, again and again, the corner whose neighbours are nearest to each other.
fn fill(mut cycle: Vec<usize>, positions: &[Vec3], patches: &mut Vec<[usize; 3]>) {
    while cycle.len() >= 3 {
        let count = cycle.len();
        let ear = |index: usize| [cycle[(index + count - 1) % count], cycle[index], cycle[(index + 1) % count]];
        let cost = |index: usize| {
            let [a, b, c] = ear(index).map(|vertex| positions[vertex]);
            let is_flat = (b - a).cross(&(c - a)).norm() <= 1e-12 * (c - a).norm_squared();
            (is_flat, (c - a).norm_squared().to_bits())
        };
        let index = (0..count).min_by_key(|&index| cost(index)).unwrap_or(0);
        patches.push(ear(index));
        cycle.remove(index);
    }
}

/// A triangle's least height.
pub(super) fn width([a, b, c]: [Vec3; 3]) -> f64 {
    (b - a).cross(&(c - a)).norm() / (b - a).norm().max((c - b).norm()).max((a - c).norm())
}
