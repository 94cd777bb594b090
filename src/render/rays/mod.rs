//! What a ray meets.
//!
//! There are two levels. Parts that are placed once share one tree of triangles. A part that is placed more often has
//! a tree of its own, and its placements are the leaves of another, so no triangle is stored twice over.
//!
//! Rays live in a *space* that has the point of interest at its origin and is scaled by a power of two to about ±1.
//! So 32 bits serve alike for any size of model, at any distance from the world's origin.

mod build;
mod packet;
mod slivers;
mod tree;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use nalgebra::{Matrix3, Vector3};

use self::build::{Extent, Item, WIDTH};
use self::packet::{Crossings, Member, Packet, Shear};
use self::tree::{Line, Stack, Tree};
use super::lighting::narrow;
use crate::geom::{Bounds, Transform, Vec3, greater};
use crate::mesh::Mesh;
use crate::parallel;
use crate::scene::Scene;

/// With more leaves than this in a beam, its rays are faster on their own.
const BEAM_LEAVES: usize = 12;

/// A point, direction or colour in 32 bits.
pub type Float3 = Vector3<f32>;

/// The largest size of a coordinate.
#[inline(always)]
pub fn largest(vector: Float3) -> f32 {
    greater(greater(vector.x.abs(), vector.y.abs()), vector.z.abs())
}

/// The direction of a vector; zero stays zero.
#[inline(always)]
pub fn unit(vector: Float3) -> Float3 {
    vector * (1.0 / (vector.dot(&vector) + 1e-36).sqrt())
}

/// A ray in space, with a unit direction.
#[derive(Clone, Copy, Default)]
pub struct Ray {
    pub origin: Float3,
    pub direction: Float3,
    pub far: f32,
    /// Of two bodies within this distance of each other, it meets the one that faces it, or else the first.
    pub tie: f32,
}

/// One side of a body's triangle, in space.
#[derive(Clone, Copy)]
pub struct Side {
    pub body: u32,
    pub triangle: u32,
    pub front: bool,
    pub corners: [Float3; 3],
    /// The unit normal on this side.
    pub facing: Float3,
}

/// Where a ray meets a triangle.
#[derive(Clone, Copy)]
pub struct Hit {
    pub side: Side,
    /// Each corner's share in the point.
    pub shares: [f32; 3],
    pub distance: f32,
    /// Where the ray first meets anything, which is before `distance` if another body lost a tie.
    pub clear: f32,
}

/// A placement of a shared tree.
#[derive(Clone, Copy)]
struct Placed {
    tree: usize,
    body: u32,
    to_tree: Transform,
    to_space: (Matrix3<f32>, Float3),
    /// Takes normals to space, at any length.
    turning: Matrix3<f32>,
}

impl Placed {
    /// A ray in the tree's coordinates. Distances along it stay the same.
    #[inline(always)]
    fn line(&self, ray: &Ray) -> Line {
        Line::new(self.to_tree.point(ray.origin.cast()).cast(), (self.to_tree.linear * ray.direction.cast()).cast())
    }
}

/// Placed meshes, made ready for rays. They are numbered as *bodies* in the order in which they were given.
pub struct World {
    /// From millimetres to space.
    pub to_space: Transform,
    /// How far the rounding of a shared tree and of its placement reaches, as a coordinate that rounds as much.
    pub grain: f32,
    single: Tree<Packet>,
    shared: Vec<Tree<Packet>>,
    placements: Tree<Placed>,
    level: Level,
}

/// The map that takes a point to the origin, and a box to within ±1.
fn normalizing(focus: Vec3, bounds: &Bounds) -> Transform {
    let radius = (bounds.max - focus).sup(&(focus - bounds.min)).max().max(1e-100);
    Transform::scaling(libm::scalbn(1.0, -1 - libm::ilogb(radius))).after(&Transform::translating(-focus))
}

/// The tree of some meshes, each with its body's number and a map to the tree's coordinates.
fn triangle_tree(members: &[(u32, &Mesh, Transform)]) -> Tree<Packet> {
    let points: Vec<Vec<[f32; 3]>> = members
        .iter()
        .map(|(_, mesh, map)| mesh.positions.iter().map(|&position| narrow(map.point(position))).collect())
        .collect();
    let numbered = members.iter().zip(0..);
    let names: Vec<[u32; 2]> = numbered
        .flat_map(|(member, index)| (0..member.1.triangles.len() as u32).map(move |own| [index, own]))
        .collect();
    let mirrors: Vec<bool> = members.iter().map(|member| member.2.mirrors()).collect();
    let member = |id: usize| {
        let ([index, triangle], own) = (names[id], names[id][0] as usize);
        let corners = members[own].1.triangles[triangle as usize].map(|vertex| points[own][vertex as usize]);
        Member { body: members[index as usize].0, triangle, corners, mirrored: mirrors[own] }
    };
    Tree::new::<WIDTH>(slivers::boxes(names.len(), |id| member(id).corners), |items| Packet::new(items, member))
}

impl World {
    /// Each body is the number of its part, that part's mesh and a placement. All lie within `bounds`, and distances
    /// are finest round `focus`.
    pub fn new(bodies: &[(usize, &Mesh, Transform)], bounds: &Bounds, focus: Vec3, level: Level) -> Self {
        let to_space = normalizing(focus, bounds);
        let mut uses = vec![0u32; bodies.iter().map(|body| body.0 + 1).max().unwrap_or(0)];
        bodies.iter().for_each(|body| uses[body.0] += 1);
        let (mut trees, mut numbers, mut placed) = (vec![Vec::new()], vec![None; uses.len()], Vec::new());
        for (body, &(part, mesh, placement)) in (0..).zip(bodies).filter(|(_, body)| !body.1.triangles.is_empty()) {
            let placement = to_space.after(&placement);
            // A placement that flattens its part cannot take rays back to it.
            let Some(from_space) = placement.inverse().filter(|_| uses[part] > 1) else {
                trees[0].push((body, mesh, placement));
                continue;
            };
            let tree = *numbers[part].get_or_insert_with(|| {
                let bounds = Bounds::of(mesh.positions.iter().copied());
                trees.push(vec![(0, mesh, normalizing(bounds.centre(), &bounds))]);
                trees.len() - 1
            });
            let own = trees[tree][0].2;
            let back = placement.after(&own.inverse().unwrap_or(Transform::IDENTITY));
            let to_space = (back.linear.cast(), back.translation.cast());
            let turning = (back.normal_matrix() / back.normal_matrix().amax()).cast();
            placed.push(Placed { tree: tree - 1, body, to_tree: own.after(&from_space), to_space, turning });
        }
        let triangles: usize = trees.iter().flatten().map(|member| member.1.triangles.len()).sum();
        let mut shared = parallel::map_range(trees.len(), triangles as f64, |tree| triangle_tree(&trees[tree]));
        let single = shared.remove(0);

        let item = |(id, placed): (u32, &Placed)| {
            let (Extent { min, max }, (linear, translation)) = (shared[placed.tree].extent, placed.to_space);
            let corner = |index: usize| Float3::from_fn(|axis, _| [min, max][index >> axis & 1][axis]);
            Item { extent: Extent::of((0..8).map(|index| (linear * corner(index) + translation).into())), id }
        };
        let placements = Tree::new::<1>((0..).zip(&placed).map(item).collect(), |items| placed[items[0].id as usize]);
        let grain = placed.iter().map(|placed| placed.to_space.0.abs().column_sum().max()).fold(0.0, f32::max);
        Self { to_space, grain, single, shared, placements, level }
    }
}

/// A thread's means to cast rays.
pub struct Caster<'a> {
    world: &'a World,
    stacks: Box<[Stack; 2]>,
    /// The leaves round a bundle of rays, and how far along it they are all there.
    beam: Vec<(&'a Packet, Option<&'a Placed>)>,
    beam_reach: f32,
}

/// The best triangle so far.
struct Found<'a> {
    packet: &'a Packet,
    lane: usize,
    placed: Option<&'a Placed>,
    body: u32,
    front: bool,
    distance: f32,
    clear: f32,
    weights: Float3,
}

impl Found<'_> {
    #[inline(always)]
    fn hit(self) -> Hit {
        let Self { packet, lane, placed, body, front, distance, clear, weights } = self;
        let [a, b, c, mut normal] = packet.vectors(lane);
        let mut corners = [a, b, c];
        if let Some(Placed { to_space: (linear, translation), turning, .. }) = placed {
            corners = [linear * a + translation, linear * b + translation, linear * c + translation];
            normal = unit(turning * normal);
        }
        let facing = normal * if front { 1.0 } else { -1.0 };
        let side = Side { body, triangle: packet.triangles[lane % WIDTH], front, corners, facing };
        Hit { side, shares: (weights * weights.sum().recip()).into(), distance, clear }
    }
}

impl<'a> Caster<'a> {
    pub fn new(world: &'a World) -> Self {
        Self { world, stacks: Box::new([[[0; 2]; _]; 2]), beam: Vec::new(), beam_reach: 0.0 }
    }

    #[inline]
    pub fn nearest(&mut self, ray: &Ray) -> Option<Hit> {
        dispatch!(self.world.level, simd => Some(self.search::<_, true>(simd, ray)?.hit()))
    }

    /// The body and number of any triangle in the ray's way.
    pub fn obstacle(&mut self, ray: &Ray) -> Option<[u32; 2]> {
        let found = dispatch!(self.world.level, simd => self.search::<_, false>(simd, ray))?;
        Some([found.body, found.packet.triangles[found.lane]])
    }

    /// Notes the leaves within `girth` of a ray as far as it reaches, for [`Self::nearest_in_beam`]. Returns whether
    /// there are any.
    pub fn aim_beam(&mut self, axis: &Ray, girth: f32) -> bool {
        let (world, [upper, lower], beam) = (self.world, &mut *self.stacks, &mut self.beam);
        let line = Line { girth, ..Line::new(axis.origin, axis.direction) };
        beam.clear();
        let mut note = |packet, placed, far| {
            beam.push((packet, placed));
            if beam.len() > BEAM_LEAVES { 0.0 } else { far }
        };
        self.beam_reach = dispatch!(world.level, simd => {
            let far = world.single.walk::<_, false>(simd, &line, axis.far, lower, |packet, far| note(packet, None, far));
            world.placements.walk::<_, false>(simd, &line, far, upper, #[inline(always)] |placed, far| {
                let line = Line { girth: girth * placed.to_tree.linear.norm() as f32, ..placed.line(axis) };
                world.shared[placed.tree].walk::<_, false>(simd, &line, far, lower, |packet, far| note(packet, Some(placed), far))
            })
        });
        !self.beam.is_empty()
    }

    /// The same as [`Self::nearest`], and faster, for a ray that keeps within the beam.
    pub fn nearest_in_beam(&mut self, ray: &Ray) -> Option<Hit> {
        let mut search = Search::<true> { ray, found: None };
        let mut far = ray.far;
        dispatch!(self.world.level, simd => for leaves in self.beam.chunk_by(|a, b| a.1.map(|at| at.body) == b.1.map(|at| at.body)).filter(|_| self.beam_reach > 0.0) {
            let line = leaves[0].1.map_or_else(|| Line::new(ray.origin, ray.direction), |placed| placed.line(ray));
            let shear = Shear::new(&line);
            for &(packet, placed) in leaves {
                far = search.leaf(simd, packet, placed, &shear, far);
            }
        });
        if far <= self.beam_reach { Some(search.found?.hit()) } else { self.nearest(ray) }
    }

    #[inline(always)]
    fn search<S: Simd, const NEAREST: bool>(&mut self, simd: S, ray: &Ray) -> Option<Found<'a>> {
        let (world, [upper, lower]) = (self.world, &mut *self.stacks);
        let (line, mut search) = (Line::new(ray.origin, ray.direction), Search::<NEAREST> { ray, found: None });
        let far = search.tree(simd, &world.single, None, &line, ray.far, lower);
        if far > 0.0 && !world.shared.is_empty() {
            world.placements.walk::<S, NEAREST>(
                simd,
                &line,
                far,
                upper,
                #[inline(always)]
                |placed, far| {
                    search.tree(simd, &world.shared[placed.tree], Some(placed), &placed.line(ray), far, lower)
                },
            );
        }
        search.found
    }
}

struct Search<'a, 'b, const NEAREST: bool> {
    ray: &'b Ray,
    found: Option<Found<'a>>,
}

impl<'a, const NEAREST: bool> Search<'a, '_, NEAREST> {
    /// Looks through a tree of triangles, and returns how far there is still to look.
    #[inline(always)]
    fn tree<S: Simd>(
        &mut self,
        simd: S,
        tree: &'a Tree<Packet>,
        placed: Option<&'a Placed>,
        line: &Line,
        far: f32,
        stack: &mut Stack,
    ) -> f32 {
        let shear = Shear::new(line);
        tree.walk::<S, NEAREST>(
            simd,
            line,
            far,
            stack,
            #[inline(always)]
            |packet, far| self.leaf(simd, packet, placed, &shear, far),
        )
    }

    #[inline(always)]
    fn leaf<S: Simd>(
        &mut self,
        simd: S,
        packet: &'a Packet,
        placed: Option<&'a Placed>,
        shear: &Shear,
        mut far: f32,
    ) -> f32 {
        let Some(Crossings { mut met, front, distances, weights }) = shear.cross(simd, packet, far) else { return far };
        while met != 0 {
            let lane = met.trailing_zeros() as usize % WIDTH;
            met &= met - 1;
            let (distance, front) = (distances[lane], front >> lane & 1 == 1);
            if distance < far {
                let body = placed.map_or(packet.bodies[lane], |placed| placed.body);
                let weights = Float3::new(weights[0][lane], weights[1][lane], weights[2][lane]);
                far = self.offer(Found { packet, lane, placed, body, front, distance, clear: distance, weights });
            }
        }
        far
    }

    #[inline(always)]
    fn offer(&mut self, new: Found<'a>) -> f32 {
        let best = match self.found.take() {
            Some(old) if NEAREST && old.body != new.body && old.clear - new.distance <= self.ray.tie => {
                let clear = old.clear.min(new.distance);
                Found { clear, ..if (!new.front, new.body) < (!old.front, old.body) { new } else { old } }
            }
            Some(old) if NEAREST && old.distance <= new.distance => old,
            Some(old) => Found { clear: old.clear.min(new.distance), ..new },
            None => new,
        };
        let far = best.clear + self.ray.tie;
        self.found = Some(best);
        match NEAREST {
            true if far < self.ray.far => far,
            true => self.ray.far,
            false => 0.0,
        }
    }
}

/// A scene made ready for ray queries, such as picking. No ray slips between the triangles of a closed mesh.
pub struct RayScene(World);

/// Where a ray meets a scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RayHit {
    /// An index into the scene's instances.
    pub instance: usize,
    /// An index into the triangles of that instance's part.
    pub triangle: usize,
    /// In millimetres from the ray's origin.
    pub distance: f64,
    /// Whether the ray comes from outside.
    pub front: bool,
}

impl RayScene {
    pub fn new(scene: &Scene) -> Self {
        let (bounds, instances) = (scene.bounds(), scene.instances.iter());
        let bodies: Vec<_> = instances.map(|at| (at.part, &scene.parts[at.part].mesh, at.placement)).collect();
        Self(World::new(&bodies, &bounds, bounds.centre(), Level::new()))
    }

    /// The nearest hit of each ray, which is an origin and a direction. They are cast on the calling thread.
    pub fn cast(&self, rays: impl IntoIterator<Item = [Vec3; 2]>) -> impl Iterator<Item = Option<RayHit>> {
        let (mut caster, to_space) = (Caster::new(&self.0), self.0.to_space);
        rays.into_iter().map(move |[origin, direction]| {
            let (origin, direction) = (to_space.point(origin).cast(), (direction * direction.norm().recip()).cast());
            let hit = caster.nearest(&Ray { origin, direction, far: f32::MAX, tie: 0.0 })?;
            let distance = f64::from(hit.distance) / to_space.linear[0];
            Some(RayHit {
                instance: hit.side.body as usize,
                triangle: hit.side.triangle as usize,
                distance,
                front: hit.side.front,
            })
        })
    }
}
