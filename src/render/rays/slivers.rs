//! Several small boxes for a long, slanting triangle, in place of one that is nearly empty (Karras and Aila, 2013).
//!
//! The faces of machined parts are fans of such triangles, and a ray would have to test most of a fan.

use super::Float3;
use super::build::{Extent, Item};

/// A triangle is cut only if its box has this many times the area that very many small ones would have. Cutting the
/// others makes the tree larger and no faster.
const WASTEFUL: f32 = 8.0;
/// The cuts for each unit of the root of that area, in a tree that spans about ±1.
const RATE: f32 = 12.0;
/// The most boxes that are added: so many, and a share of the triangles.
const MOST: (f32, f32) = (50_000.0, 0.5);

/// Boxes that together hold each triangle, under its number.
pub fn boxes(count: usize, corners: impl Fn(usize) -> [[f32; 3]; 3]) -> Vec<Item> {
    let needs: Vec<f32> = (0..count).map(|triangle| waste(corners(triangle)).sqrt()).collect();
    let total: f64 = needs.iter().map(|&need| f64::from(need)).sum();
    let rate = RATE.min((MOST.0 + MOST.1 * count as f32) / total as f32);
    let mut items = Vec::with_capacity(count + (rate * total as f32) as usize);
    for (triangle, need) in needs.into_iter().enumerate() {
        let corners = corners(triangle);
        let whole = Item { extent: Extent::of(corners), id: triangle as u32 };
        cut(&corners, whole, (need * rate) as u32, &mut items);
    }
    items
}

/// The area of a triangle's box if that is wasteful, and else 0.
fn waste(corners: [[f32; 3]; 3]) -> f32 {
    let [a, b, c] = corners.map(Float3::from);
    let area = Extent::of(corners).area();
    if area > WASTEFUL * (b - a).cross(&(c - a)).abs().sum() { area } else { 0.0 }
}

/// Cuts the piece of a triangle that lies in a box so many times.
fn cut(corners: &[[f32; 3]; 3], piece: Item, cuts: u32, items: &mut Vec<Item>) {
    let Item { extent, id } = piece;
    let longest = |extent: &Extent| extent.size().into_iter().fold(0.0, f32::max);
    let axis = (0..3).find(|&axis| extent.size()[axis] == longest(&extent)).unwrap_or(0);
    let Some(plane) = (cuts > 0).then(|| roundest(extent.min[axis], extent.max[axis])).flatten() else {
        return items.push(piece);
    };
    let mut halves = [Extent::EMPTY; 2];
    for (from, to) in [(0, 1), (1, 2), (2, 0)].map(|(from, to)| (corners[from], corners[to])) {
        let side = usize::from(from[axis] > plane);
        halves[side] = halves[side].union(&Extent::point(from));
        if side != usize::from(to[axis] > plane) {
            let share = (plane - from[axis]) / (to[axis] - from[axis]);
            let mut crossing = [0, 1, 2].map(|axis| from[axis] + (to[axis] - from[axis]) * share);
            crossing[axis] = plane;
            halves = halves.map(|half| half.union(&Extent::point(crossing)));
        }
    }
    let halves = halves.map(|half| half.within(&extent));
    if halves.iter().any(|half| half.size().iter().any(|&side| side < 0.0)) {
        return items.push(piece);
    }
    let [first, second] = halves.each_ref().map(longest);
    let before = (((cuts - 1) as f32 * first / (first + second) + 0.5) as u32).min(cuts - 1);
    cut(corners, Item { extent: halves[0], id }, before, items);
    cut(corners, Item { extent: halves[1], id }, cuts - 1 - before, items);
}

/// The number well between two others that has the fewest binary digits, so that neighbours are cut by the same planes.
fn roundest(least: f32, most: f32) -> Option<f32> {
    let margin = (most - least) / 8.0;
    // Coordinates lie within ±2, and these are whole numbers of 2⁻²⁴.
    let [low, high] = [least + margin, most - margin].map(|x| ((f64::from(x) + 4.0) * f64::from(1 << 24)) as u32);
    let digit = (low ^ high).checked_ilog2()?;
    let plane = (f64::from(high >> digit << digit) / f64::from(1 << 24) - 4.0) as f32;
    (least < plane && plane < most).then_some(plane)
}
