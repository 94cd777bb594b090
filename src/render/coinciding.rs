//! Round faces of two parts that lie on each other, as a band on a resistor does.
//!
//! Each is meshed on its own, so their triangles cross and their colours would show as stripes. The lower face, or else
//! that of the larger part, is sunk until it clears the other, which takes about the tolerance.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::CROWD;
use crate::geom::{Bounds, Surface, Transform, Vec3, position_key};
use crate::mesh::{BoxTree, Mesh, Overlap, triangle_distance};
use crate::scene::{Instance, MeshedPart, Scene, own_bounds};

/// Among more round faces than this, few are wide enough to show stripes.
const MOST_FACES: usize = 1 << 15;
/// How many others one face is compared with, and at how many points.
const MOST_RIVALS: usize = 64;
const PROBES: usize = 8;

/// A face on a cylinder, cone, sphere or torus, in its part's coordinates.
struct Round<'a> {
    mesh: &'a Mesh,
    number: usize,
    surface: &'a Surface,
    triangles: Range<usize>,
    bounds: Bounds,
    /// 1 where the outside is that of the surface's normal, and otherwise −1.
    side: f64,
}

/// One of those where it is placed.
struct Placed<'a> {
    face: &'a Round<'a>,
    instance: &'a Instance,
    /// The diagonal of its part.
    size: f64,
}

pub fn separate(scene: &mut Scene) {
    let sinkings = sinkings(scene);
    for sunk in sinkings.chunk_by(|a, b| a.0 == b.0) {
        let (part, mut moves) = (&mut scene.parts[sunk[0].0], FxHashMap::default());
        let faces = round_faces(part);
        for &(_, index, depth) in sunk {
            for corner in faces[index].corners().flatten() {
                // The faces beside it have the same positions, and so stay joined to it.
                let (moved, inward) =
                    (moves.entry(position_key(corner)).or_insert_with(Vec3::zeros), -faces[index].normal(corner));
                *moved += inward * (depth - inward.dot(moved)).max(0.0);
            }
        }
        for position in &mut part.mesh.positions {
            *position += moves.get(&position_key(*position)).copied().unwrap_or_else(Vec3::zeros);
        }
    }
    let mut deepest = vec![0.0f64; scene.parts.len()];
    sinkings.into_iter().for_each(|(part, _, depth)| deepest[part] = deepest[part].max(depth));
    let added = scene.instances.iter().map(|at| deepest[at.part] * at.placement.stretch()).fold(0.0, f64::max);
    scene.deviation = scene.deviation.map(|deviation| deviation + added);
}

/// In the order of the parts: a part, the index of one of its round faces, and how far that must sink.
fn sinkings(scene: &Scene) -> Vec<(usize, usize, f64)> {
    let may_show = scene.parts.len() > 1 && scene.materials.len() > 1 && scene.instances.len() < CROWD;
    let Some(tolerance) = scene.tolerance.filter(|_| may_show) else { return Vec::new() };
    let faces: Vec<Vec<Round>> = scene.parts.iter().map(round_faces).collect();
    if scene.instances.iter().map(|instance| faces[instance.part].len()).sum::<usize>() > MOST_FACES {
        return Vec::new();
    }
    let boxes = own_bounds(&scene.parts.iter().map(|part| &part.mesh.positions[..]).collect::<Vec<_>>());
    let mut placed = Vec::new();
    for instance in &scene.instances {
        let size = boxes[instance.part].diagonal() * instance.placement.stretch();
        placed.extend(faces[instance.part].iter().map(|face| Placed { face, instance, size }));
    }
    placed.sort_by(|a, b| a.size.total_cmp(&b.size));
    let in_world =
        |own: &Placed| Bounds::of(own.face.bounds.corners().map(|corner| own.instance.placement.point(corner)));
    let boxes: Vec<Bounds> = placed.iter().map(in_world).collect();
    let (tree, mut depths) = (BoxTree::new(&boxes), vec![0.0f64; placed.len()]);
    for (index, lower) in placed.iter().enumerate() {
        let Some(from_world) = lower.instance.placement.inverse() else { continue };
        let meets = |other: &Bounds| {
            if other.min <= boxes[index].max && boxes[index].min <= other.max { Overlap::Part } else { Overlap::None }
        };
        let is_rival = |other: &usize| {
            let upper = &placed[*other];
            upper.instance.part != lower.instance.part && upper.material() != lower.material()
        };
        for other in tree.select(meets).into_iter().filter(is_rival).take(MOST_RIVALS) {
            let (upper, stretch) = (&placed[other], lower.instance.placement.stretch());
            let map = from_world.after(&upper.instance.placement);
            if let Some(depth) = lower.face.depth_under(upper.face, &map, tolerance / stretch, other < index) {
                depths[index] = depths[index].max(depth + depths[other] * map.stretch());
            }
        }
    }
    let sunk = placed.iter().zip(depths).filter(|(_, depth)| *depth > 0.0).map(|(own, depth)| {
        let part = own.instance.part;
        (part, faces[part].partition_point(|face| face.triangles.start < own.face.triangles.start), depth)
    });
    let mut sunk: Vec<_> = sunk.collect();
    sunk.sort_by_key(|sinking| sinking.0);
    sunk
}

fn round_faces(part: &MeshedPart) -> Vec<Round<'_>> {
    let (Some(brep), mesh, mut end) = (&part.brep, &part.mesh, 0) else { return Vec::new() };
    let round = |run: &[u32]| {
        let (number, triangles) = (run[0] as usize, end..end + run.len());
        end = triangles.end;
        let surface = &brep.faces.get(number)?.surface;
        if !matches!(surface, Surface::Cylinder { .. } | Surface::Cone { .. } | Surface::Torus { .. }) {
            return None;
        }
        let face = Round { mesh, number, surface, triangles, bounds: Bounds::EMPTY, side: 1.0 };
        let [a, b, c] = mesh.corners(face.triangles.start.midpoint(end));
        let side = (b - a).cross(&(c - a)).dot(&face.normal((a + b + c) / 3.0)).signum();
        Some(Round { bounds: Bounds::of(face.corners().flatten()), side, ..face })
    };
    mesh.faces.chunk_by(|a, b| a == b).filter_map(round).collect()
}

impl Placed<'_> {
    fn material(&self) -> u32 {
        self.instance.materials[self.face.number]
    }
}

impl Round<'_> {
    fn corners(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.triangles.clone().map(|triangle| self.mesh.corners(triangle))
    }

    /// Where its triangles stray farthest from its surface.
    fn middles(&self) -> impl Iterator<Item = Vec3> {
        self.corners().flat_map(|[a, b, c]| [(a + b) / 2.0, (b + c) / 2.0, (c + a) / 2.0, (a + b + c) / 3.0])
    }

    /// The outward one that is nearest to a point.
    fn normal(&self, point: Vec3) -> Vec3 {
        self.surface.normal(self.surface.project(point)) * self.side
    }

    /// The least and the greatest height of some points over its surface.
    fn heights(&self, points: impl Iterator<Item = Vec3>) -> [f64; 2] {
        let heights = points.filter_map(|point| self.surface.signed_distance(point)).map(|height| height * self.side);
        heights.fold([f64::INFINITY, f64::NEG_INFINITY], |[least, most], height| [least.min(height), most.max(height)])
    }

    /// How far it must sink to lie under a face that `map` brings to its coordinates. `None` unless that face lies over
    /// it, or else on it and `wins_tie`.
    fn depth_under(&self, upper: &Self, map: &Transform, tolerance: f64, wins_tie: bool) -> Option<f64> {
        let (first, slight) = (upper.mesh.corners(upper.triangles.start)[0], 1e-3 * tolerance);
        let height = self.heights([map.point(first)].into_iter())[0];
        let is_over = (if wins_tie { -slight } else { slight }..2.0 * tolerance).contains(&height);
        let faces_alike = || (map.normal_matrix() * upper.normal(first)).dot(&self.normal(map.point(first))) > 0.0;
        if !is_over || !faces_alike() {
            return None;
        }
        let [least, most] = self.heights(upper.corners().flatten().map(|corner| map.point(corner)));
        let overlap = || {
            self.bears(upper, map, tolerance)
                || map.inverse().is_some_and(|back| upper.bears(self, &back, tolerance * back.stretch()))
        };
        if most - least > 0.1 * tolerance || !overlap() {
            return None;
        }
        let dip = self.heights(upper.middles().map(|middle| map.point(middle)))[0].min(least);
        // The middles are near the farthest points, but not at them. The smaller part is seen until it is clearly behind.
        let margin = if wins_tie { 0.0 } else { 0.3 * tolerance };
        Some(1.15 * (self.heights(self.middles())[1].max(0.0) - dip) + margin).filter(|&depth| depth > slight)
    }

    /// Whether some of another face, on the same surface, lies on it and not only beside it.
    fn bears(&self, other: &Self, map: &Transform, tolerance: f64) -> bool {
        let probes = other.corners().step_by(other.triangles.len().div_ceil(PROBES));
        let near = Bounds { min: self.bounds.min.add_scalar(-tolerance), max: self.bounds.max.add_scalar(tolerance) };
        probes.map(|[a, b, c]| map.point((a + b + c) / 3.0)).filter(|&probe| near.contains(&Bounds::of([probe]))).any(|probe| {
            self.corners().any(|corners| matches!(triangle_distance(probe, &corners), (square, true) if square < 4.0 * tolerance * tolerance))
        })
    }
}
