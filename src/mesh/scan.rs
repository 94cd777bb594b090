//! The cells of a grid that a triangle covers, for maps that need no anti-aliasing.

use crate::geom::Vec3;

/// Calls `take` with the index of each cell whose centre lies in a triangle, and with z there. Cells are one unit
/// wide, from the origin, and are numbered row by row.
#[inline]
pub fn scan_triangle(corners: [Vec3; 3], [width, height]: [usize; 2], mut take: impl FnMut(usize, f64)) {
    let between = |from: f64, to: f64, count: usize| (from.ceil() as usize)..(to.ceil() as usize).min(count);
    let mut corners = corners.map(|corner| corner - Vec3::new(0.5, 0.5, 0.0));
    corners.sort_unstable_by(|a, b| a.y.total_cmp(&b.y));
    let [first, middle, last] = corners;
    for y in between(first.y, last.y, height) {
        let crossing = |a: Vec3, b: Vec3| a + (b - a) * ((y as f64 - a.y) / (b.y - a.y));
        let short = if (y as f64) < middle.y { crossing(first, middle) } else { crossing(middle, last) };
        let long = crossing(first, last);
        let (left, right) = if short.x < long.x { (short, long) } else { (long, short) };
        for x in between(left.x, right.x, width) {
            take(y * width + x, left.z + (right.z - left.z) * (x as f64 - left.x) / (right.x - left.x));
        }
    }
}
