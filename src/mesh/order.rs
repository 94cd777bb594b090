//! An order of triangles that suits a GPU's cache of vertices.
//!
//! Sander, Nehab and Barczak, "Fast triangle reordering for vertex locality and reduced overdraw", 2007.

use rayon::prelude::*;

use super::{Buckets, Distinct, into_triangles};

/// Vertices that the cache is taken to hold. Larger caches do well with the same order.
const CACHE: u32 = 16;

/// Triangles that one thread puts in order.
const BLOCK: usize = 32_768;

/// Puts the triangles in fans round vertices that are still in the cache.
pub fn cache_order(triangles: &mut [[u32; 3]]) {
    triangles.par_chunks_mut(BLOCK).for_each(|block| {
        let corners = block.as_flattened();
        let least = corners.iter().copied().min().unwrap_or(0);
        let span = corners.iter().map(|&vertex| (vertex - least) as usize + 1).max().unwrap_or(0);
        let own = Distinct::indices(&corners.iter().map(|vertex| vertex - least).collect::<Vec<_>>(), span);
        let order = fan_order(&into_triangles(own.ids), own.firsts.len());
        let ordered: Vec<[u32; 3]> = order.into_iter().map(|triangle| block[triangle as usize]).collect();
        block.copy_from_slice(&ordered);
    });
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
        let age = |vertex: usize| clock - cached_at[vertex];
        let priority = |&vertex: &usize| if age(vertex) + 2 * waiting[vertex] <= CACHE { age(vertex) } else { 0 };
        let rim = ordered[start..]
            .iter()
            .rev()
            .flat_map(|&at| triangles[at as usize].iter().rev())
            .map(|&vertex| vertex as usize);
        hub = rim.filter(|&vertex| waiting[vertex] > 0).max_by_key(priority).or_else(|| {
            let earlier = std::iter::from_fn(|| recent.pop()).map(|vertex| vertex as usize);
            earlier.chain(&mut unvisited).find(|&vertex| waiting[vertex] > 0)
        });
    }
    ordered
}
