//! Open parts that close one another, as the groups of an OBJ file or the sheets of a STEP file may.

use rayon::prelude::*;

use super::{Instance, MeshedPart, Scene};
use crate::geom::{Forest, Transform, Vec3};
use crate::mesh::{Buckets, Distinct, Mesh, unpaired_edges, wound};
use crate::tessellate::MAX_TRIANGLES;

/// The parts' own open edges, placed and with equal ends joined.
pub(super) struct Borders {
    /// The instance of each edge.
    owners: Vec<u32>,
    /// Two for each edge.
    ends: Distinct,
}

impl Borders {
    /// `open` has the [open edges](Mesh::open_edges) of each part.
    pub fn new(scene: &Scene, open: &[Vec<[u32; 2]>]) -> Self {
        let (mut owners, mut ends) = (Vec::new(), Vec::<Vec3>::new());
        for (Instance { part, placement, .. }, owner) in scene.instances.iter().zip(0..) {
            let (positions, mirrors) = (&scene.parts[*part].mesh.positions, placement.mirrors());
            let own = open[*part].iter().flat_map(|&[a, b]| if mirrors { [b, a] } else { [a, b] });
            ends.extend(own.map(|end| placement.point(positions[end as usize])));
            owners.resize(ends.len() / 2, owner);
        }
        Self { owners, ends: Distinct::positions(&ends) }
    }

    /// The edges that no other closes, each once, as numbers of their ends.
    pub fn unpaired(&self) -> Vec<[u32; 2]> {
        let mut edges = unpaired_edges(self.ends.firsts.len(), self.ends.ids.as_chunks().0.iter().copied());
        edges.dedup();
        edges
    }

    /// For each of so many instances, the first of those that make a closed shell with it; else itself.
    fn shells(&self, count: usize) -> Vec<u32> {
        let edges: &[[u32; 2]] = self.ends.ids.as_chunks().0;
        let undirected = |[a, b]: [u32; 2]| (a.min(b), a.max(b));
        let (shared, mut sets) = (Distinct::by(edges.len(), |edge| undirected(edges[edge])), Forest::default());
        sets.reset(count);
        for (&owner, &id) in self.owners.iter().zip(&shared.ids) {
            sets.join(owner as usize, self.owners[shared.firsts[id as usize] as usize] as usize);
        }
        let unpaired: rustc_hash::FxHashSet<[u32; 2]> = self.unpaired().into_iter().collect();
        let mut is_open = vec![false; count];
        for (edge, &owner) in edges.iter().zip(&self.owners) {
            is_open[sets.root(owner as usize)] |= unpaired.contains(edge);
        }
        (0..count).map(|own| Some(sets.root(own)).filter(|&first| !is_open[first]).unwrap_or(own) as u32).collect()
    }
}

impl Scene {
    /// The scene with one part for each set of open instances that close one another. `None` where there is no such set.
    pub(crate) fn with_shells_joined(&self) -> Option<Self> {
        let loose = self.instances.iter().map(|instance| &self.parts[instance.part]).filter(|part| !part.solid);
        if loose.clone().count() < 2 || loose.map(|part| part.mesh.triangles.len()).sum::<usize>() > MAX_TRIANGLES {
            return None;
        }
        let open_edges = |part: &MeshedPart| if part.solid { Vec::new() } else { part.mesh.open_edges() };
        let (open, count): (Vec<_>, _) = (self.parts.par_iter().map(open_edges).collect(), self.instances.len());
        let firsts = Borders::new(self, &open).shells(count);
        firsts.iter().zip(0..).find(|(first, own)| *first != own)?;

        let shells = Buckets::new(count, firsts.into_iter().zip(0u32..));
        let mut scene = Self { instances: Vec::new(), ..self.clone() };
        for first in 0..count {
            match shells[first] {
                [] => {}
                [_] => scene.instances.push(self.instances[first].clone()),
                ref members => {
                    scene.add_shell(members.iter().map(|&member| &self.instances[member as usize]).collect())
                }
            }
        }
        Some(scene)
    }

    /// Adds one part of several instances, in the world's coordinates and under the name of the first.
    fn add_shell(&mut self, members: Vec<&Instance>) {
        let mut materials = Vec::new();
        let placed = |Instance { part, placement, materials: own, .. }: &&Instance| {
            let (mut mesh, mirrors) =
                (Mesh { normals: Vec::new(), ..self.parts[*part].mesh.clone() }, placement.mirrors());
            mesh.positions.iter_mut().for_each(|position| *position = placement.point(*position));
            mesh.triangles.iter_mut().for_each(|triangle| *triangle = wound(*triangle, mirrors));
            mesh.faces.iter_mut().for_each(|face| *face += materials.len() as u32);
            materials.extend(own.iter());
            mesh
        };
        let (mesh, first) = (Mesh::joined(members.iter().map(placed).collect()), members[0]);
        let (part, placement) = (self.parts.len(), Transform::IDENTITY);
        self.instances.push(Instance { part, placement, node: first.node, materials: materials.into() });
        self.parts.push(MeshedPart { name: self.parts[first.part].name.clone(), mesh, ..MeshedPart::default() });
    }
}
