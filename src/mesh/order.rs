//! An order of triangles that suits a GPU's cache of vertices.
//!
//! Sander, Nehab and Barczak, "Fast triangle reordering for vertex locality and reduced overdraw", 2007.

use rayon::prelude::*;

use super::{Buckets, Distinct, into_triangles};

/// Vertices that the cache is taken to hold. Larger caches do well with the same order.
const CACHE: u32 = 16;

/// Triangles that one thread puts in order.
const BLOCK: usize = 32_768;

/// The triangles in fans round vertices that are still in the cache.
pub fn cache_order(triangles: &[[u32; 3]]) -> Vec<[u32; 3]> {
    let mut ordered = vec![[0; 3]; triangles.len()];
    ordered.par_chunks_mut(BLOCK).zip(triangles.par_chunks(BLOCK)).for_each(|(ordered, block)| {
        let corners = block.as_flattened();
        let least = corners.iter().copied().min().unwrap_or(0);
        let span = corners.iter().copied().max().map_or(0, |most| (most - least) as usize + 1);
        let own = Distinct::indices(&corners.iter().map(|vertex| vertex - least).collect::<Vec<_>>(), span);
        let order = fan_order(&into_triangles(own.ids), own.firsts.len());
        ordered.iter_mut().zip(order).for_each(|(place, triangle)| *place = block[triangle as usize]);
    });
    ordered
}

/// The numbers of the triangles, in their new order.
fn fan_order(triangles: &[[u32; 3]], vertices: usize) -> Vec<u32> {
    let corners = triangles.as_flattened().iter().zip(0u32..);
    let around = Buckets::new(vertices, corners.map(|(&vertex, corner)| (vertex, corner / 3)));
    let mut waiting: Vec<u32> = (0..vertices).map(|vertex| around[vertex].len() as u32).collect();
    let (mut cached_at, mut clock) = (vec![0u32; vertices], CACHE + 1);
    let mut done = vec![false; triangles.len()];
    let mut ordered: Vec<u32> = Vec::with_capacity(triangles.len());
    let (mut recent, mut unvisited) = (Vec::new(), 0..vertices);

    let mut hub = unvisited.next();
    while let Some(vertex) = hub {
        let start = ordered.len();
        for &triangle in &around[vertex] {
            if std::mem::replace(&mut done[triangle as usize], true) {
                continue;
            }
            ordered.push(triangle);
            for corner in triangles[triangle as usize].map(|corner| corner as usize) {
                waiting[corner] -= 1;
                if clock - cached_at[corner] > CACHE {
                    cached_at[corner] = clock;
                    clock += 1;
                    recent.push(corner as u32);
                }
            }
        }
        // Of this fan's rim, the oldest vertex whose own fan still fits in the cache; else a recent one.
        let (mut best, mut greatest) = (0, 0);
        for &triangle in &ordered[start..] {
            for vertex in triangles[triangle as usize].map(|corner| corner as usize) {
                let (age, left) = (clock - cached_at[vertex], waiting[vertex]);
                let priority = u32::from(left > 0) * (1 + age * u32::from(age + 2 * left <= CACHE));
                (best, greatest) = if priority > greatest { (vertex, priority) } else { (best, greatest) };
            }
        }
        hub = (greatest > 0).then_some(best).or_else(|| {
            let earlier = std::iter::from_fn(|| recent.pop()).map(|vertex| vertex as usize);
            earlier.chain(&mut unvisited).find(|&vertex| waiting[vertex] > 0)
        });
    }
    ordered
}
