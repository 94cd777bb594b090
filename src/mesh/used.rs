//! Finding and dropping the vertices that no triangle uses, which would count towards the bounds.

use std::borrow::Cow;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::{Distinct, Mesh, gather, into_triangles};
use crate::parallel;

impl Mesh {
    /// Drops the vertices that no triangle uses.
    pub fn drop_unused_vertices(&mut self) {
        let mut triangles = Cow::from(&self.triangles[..]);
        if let Some(used) = keep_used(&mut triangles, self.positions.len()) {
            self.triangles = triangles.into_owned();
            self.gather_vertices(&used);
        }
    }
}

/// Where triangles leave out some of so many vertices, renumbers them and returns the ones that they use.
pub fn keep_used(triangles: &mut Cow<[[u32; 3]]>, vertices: usize) -> Option<Vec<u32>> {
    let mark_all = |marks: Marks| {
        triangles.par_chunks(parallel::CHUNK).for_each(|chunk| chunk.iter().for_each(move |&it| marks.add(it)));
    };
    if is_tight(triangles.len(), vertices, mark_all) {
        return None;
    }
    let corners = triangles.as_flattened();
    let used = Distinct::indices(corners, vertices);
    let sources = gather(corners, &used.firsts);
    *triangles = into_triangles(used.ids).into();
    Some(sources)
}

/// So many triangles of a file, and whether they use each of its vertices and no other. A large file that is sound
/// thus needs only one pass.
#[inline]
pub fn decode_triangles(
    count: usize,
    vertices: usize,
    triangle: impl Fn(usize) -> [u32; 3] + Copy + Send + Sync,
) -> (Vec<[u32; 3]>, bool) {
    let mut triangles = Vec::new();
    let is_tight = is_tight(count, vertices, |marks| {
        triangles = parallel::map_many(count, move |index| {
            let triangle = triangle(index);
            marks.add(triangle);
            triangle
        });
    });
    (triangles, is_tight)
}

/// Whether the triangles that `mark_all` adds, so many in all, use each vertex and no other.
#[inline]
fn is_tight(triangles: usize, vertices: usize, mark_all: impl FnOnce(Marks)) -> bool {
    // Many small meshes may share one long list of vertices, and must not each pay for it.
    let may_be = 3 * triangles >= vertices;
    let mut flags = Vec::new();
    flags.resize_with(if may_be { vertices } else { 0 }, AtomicBool::default);
    let has_stray = AtomicBool::new(false);
    mark_all(Marks { flags: &flags, has_stray: &has_stray });
    may_be && !has_stray.into_inner() && flags.iter_mut().fold(true, |all, flag| all & *flag.get_mut())
}

#[derive(Clone, Copy)]
struct Marks<'a> {
    flags: &'a [AtomicBool],
    has_stray: &'a AtomicBool,
}

impl Marks<'_> {
    #[inline(always)]
    fn add(self, triangle: [u32; 3]) {
        for vertex in triangle {
            self.flags.get(vertex as usize).unwrap_or(self.has_stray).store(true, Relaxed);
        }
    }
}

#[test]
fn triangles_are_tight_if_they_use_each_vertex_and_no_other() {
    for count in [1, 5, 3 * parallel::CHUNK] {
        let strip = |at: usize| [0, 1, 2].map(|step| (at + step) as u32);
        for (vertices, expected) in [(count + 1, false), (count + 2, true), (count + 3, false), (4 * count, false)] {
            assert_eq!(decode_triangles(count, vertices, strip), ((0..count).map(strip).collect(), expected));
        }
    }
}
