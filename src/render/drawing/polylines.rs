//! Joining segments into polylines.

use crate::geom::{Vec2, distance_to_segment};
use crate::mesh::{Buckets, Distinct};

/// Points closer than about this many pixels are one, and a point this near to a straight run is left out.
const PRECISION: f64 = 1.0 / 256.0;

/// Polylines that draw each distinct segment once. A closed one ends where it starts.
pub fn join(segments: &[[Vec2; 2]]) -> Vec<Vec<Vec2>> {
    let points = segments.as_flattened();
    let joined =
        Distinct::by(points.len(), |index| <[i64; 2]>::from(points[index].map(|x| (x / PRECISION).round() as i64)));
    let mut links: Vec<[u32; 2]> =
        joined.ids.as_chunks().0.iter().map(|&[a, b]: &[u32; 2]| [a.min(b), a.max(b)]).collect();
    links.retain(|[a, b]| a != b);
    links.sort_unstable();
    links.dedup();
    let ends = links.iter().zip(0u32..).flat_map(|(&[a, b], link)| [(a, (b, link)), (b, (a, link))]);
    let neighbours = Buckets::new(joined.firsts.len(), ends);
    let place = |vertex: u32| points[joined.firsts[vertex as usize] as usize];

    let (mut used, mut polylines) = (vec![false; links.len()], Vec::new());
    // Starting at loose ends first leaves only closed loops.
    let vertices = 0..joined.firsts.len() as u32;
    for start in vertices.clone().filter(|&vertex| neighbours[vertex as usize].len() % 2 == 1).chain(vertices) {
        loop {
            let (mut at, mut polyline) = (start, vec![place(start)]);
            // Points that were left out of the last segment, which must all stay near it.
            let mut skipped: Vec<Vec2> = Vec::new();
            while let Some(&(next, link)) = neighbours[at as usize].iter().find(|(_, link)| !used[*link as usize]) {
                (used[link as usize], at) = (true, next);
                if let [.., from, last] = polyline[..] {
                    skipped.push(last);
                    let near = |point: &Vec2| {
                        distance_to_segment(point.push(0.0), from.push(0.0), place(next).push(0.0)) < PRECISION
                    };
                    if skipped.len() <= 64 && skipped.iter().all(near) {
                        polyline.pop();
                    } else {
                        skipped.clear();
                    }
                }
                polyline.push(place(next));
            }
            if polyline.len() == 1 {
                break;
            }
            polylines.push(polyline);
        }
    }
    polylines
}
