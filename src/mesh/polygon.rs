//! Cutting the polygons of mesh files into triangles.

use crate::geom::{Conflict, Region, Vec2, Vec3, round_pairs};

/// Calls `triangle` with the numbers of corners, in the polygon's own direction. The polygon need not be flat.
#[inline]
pub fn fill_polygon(count: usize, corner: impl Fn(usize) -> Vec3, mut triangle: impl FnMut([usize; 3])) {
    if count == 4 {
        // Only the diagonal from a reflex corner lies inside.
        let [a, b, c, d] = [0, 1, 2, 3].map(corner);
        let first = usize::from((b - a).cross(&(c - a)).dot(&(c - a).cross(&(d - a))) <= 0.0);
        triangle([first, first + 1, first + 2]);
        triangle([first, first + 2, (first + 3) % 4]);
    } else if count > 4
        && let Some(region) = concave_region(&(0..count).map(corner).collect::<Vec<_>>())
    {
        region.triangles().for_each(triangle);
    } else {
        (2..count).for_each(|last| triangle([0, last - 1, last]));
    }
}

/// The polygon as seen along its normal. `None` where a fan is right, or where it has no inside, so that a fan at
/// least keeps the mesh closed.
fn concave_region(corners: &[Vec3]) -> Option<Region> {
    let normal: Vec3 = round_pairs(corners).map(|(a, b)| (a - corners[0]).cross(&(b - corners[0]))).sum();
    let axis = normal.iamax();
    let [x, y] = if normal[axis] > 0.0 { [1, 2] } else { [2, 1] }.map(|step| (axis + step) % 3);
    let points: Vec<Vec2> = corners.iter().map(|corner| Vec2::new(corner[x], corner[y])).collect();
    let side = |index: usize| points[(index + 1) % points.len()] - points[index % points.len()];
    if (0..points.len()).all(|index| side(index).perp(&side(index + 1)) > 0.0) {
        return None;
    }
    let is_harmless = |conflict: &Conflict| match *conflict {
        Conflict::Equal { dropped, kept } => corners[dropped] == corners[kept],
        Conflict::Touch { .. } => true,
        Conflict::Cross { .. } | Conflict::Twist => false,
    };
    let region = Region::new(points, &[corners.len()])?;
    (region.conflicts.iter().all(is_harmless) && region.triangles().next().is_some()).then_some(region)
}
