//! The components of a model, each held once however often it is used, and their expansion into a [`Model`].

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::error::{Error, Result};
use super::style::{Look, Override};
use crate::geom::Transform;
use crate::scene::{Instance, Material, MaterialId, Model, Node, Part};

/// The most placed parts and assemblies. An airliner has about five million parts.
pub(super) const MAX_INSTANCES: u64 = 10_000_000;

/// A product, or a representation that is placed like one.
#[derive(Default)]
pub(super) struct Component {
    /// `None` where it is no product, and so no node of the tree.
    pub name: Option<Arc<str>>,
    pub bodies: Vec<usize>,
    pub children: Vec<Child>,
    /// How many components and bodies it expands to.
    pub size: u64,
    /// How many levels it expands to.
    pub depth: usize,
}

/// One occurrence of a component in another.
pub(super) struct Child {
    pub component: usize,
    pub placement: Transform,
    /// The entities that make the occurrence, by which overrides name it.
    pub entities: Vec<u64>,
    pub overrides: Vec<Override>,
}

impl Child {
    /// An occurrence that neither moves nor restyles.
    pub fn plain(component: usize) -> Self {
        Self { component, placement: Transform::IDENTITY, entities: Vec::new(), overrides: Vec::new() }
    }
}

/// How a body is coloured.
#[derive(Default)]
pub(super) struct Paint {
    pub item: u64,
    pub look: Look,
    /// For each face: its entity and its shell's, and their own look.
    pub faces: Vec<([u64; 2], Look)>,
}

/// All that the files of one model hold. Bodies are numbered as `parts` and `paints` are.
#[derive(Default)]
pub(super) struct Assembly {
    pub components: Vec<Component>,
    pub parts: Vec<Part>,
    pub paints: Vec<Paint>,
}

impl Assembly {
    /// Adds a component whose children are added already.
    pub fn add(&mut self, mut component: Component) -> Result<usize> {
        let children = component.children.iter().map(|child| &self.components[child.component]);
        component.size = children.clone().map(|child| child.size).sum::<u64>() + component.bodies.len().max(1) as u64;
        component.depth = children.map(|child| child.depth).max().unwrap_or(0) + 1;
        if component.size > MAX_INSTANCES {
            return Err(Error::File(format!("the assembly multiplies into over {MAX_INSTANCES} instances").into()));
        }
        self.components.push(component);
        Ok(self.components.len() - 1)
    }

    pub fn expand(self, root: usize) -> Model {
        let mut expansion = Expansion {
            assembly: &self,
            model: Model::default(),
            ids: FxHashMap::default(),
            plain: vec![None; self.paints.len()],
            path: Vec::new(),
            overrides: Vec::new(),
        };
        expansion.place(root, &Transform::IDENTITY, None);
        let model = expansion.model;
        Model { parts: self.parts, ..model }
    }
}

struct Expansion<'a> {
    assembly: &'a Assembly,
    model: Model,
    ids: FxHashMap<[u32; 4], MaterialId>,
    /// Each body's materials where nothing overrides them.
    plain: Vec<Option<Arc<[MaterialId]>>>,
    /// The entities and overrides of the occurrences from the root to here.
    path: Vec<u64>,
    overrides: Vec<&'a Override>,
}

impl Expansion<'_> {
    fn place(&mut self, component: usize, placement: &Transform, mut node: Option<usize>) {
        let component = &self.assembly.components[component];
        if component.name.is_some() || (node.is_none() && !component.bodies.is_empty()) {
            self.model.nodes.push(Node { name: component.name.clone().unwrap_or_default(), parent: node });
            node = Some(self.model.nodes.len() - 1);
        }
        for &part in &component.bodies {
            let materials = self.materials(part);
            self.model.instances.push(Instance { part, placement: *placement, node: node.unwrap_or(0), materials });
        }
        for child in &component.children {
            let lengths = (self.path.len(), self.overrides.len());
            self.path.extend(&child.entities);
            self.overrides
                .extend(child.overrides.iter().filter(|held| held.path.iter().all(|id| self.path.contains(id))));
            self.place(child.component, &placement.after(&child.placement), node);
            self.path.truncate(lengths.0);
            self.overrides.truncate(lengths.1);
        }
    }

    fn materials(&mut self, body: usize) -> Arc<[MaterialId]> {
        if let Some(plain) = self.plain[body].clone().filter(|_| self.overrides.is_empty()) {
            return plain;
        }
        let (paint, overrides) = (&self.assembly.paints[body], self.overrides.clone());
        // An override higher up the tree wins.
        let overriding = |applies: &dyn Fn(Option<u64>) -> bool| {
            overrides.iter().filter(|held| applies(held.item)).fold(Look::default(), |look, held| look.or(held.look))
        };
        let base = overriding(&|item| item.is_none_or(|item| item == paint.item)).or(paint.look);
        let of_face = |(entities, look): &([u64; 2], Look)| {
            overriding(&|item| item.is_some_and(|item| entities.contains(&item))).or(*look).or(base)
        };
        let materials: Arc<[MaterialId]> = paint.faces.iter().map(|face| self.material(of_face(face))).collect();
        if overrides.is_empty() {
            self.plain[body] = Some(materials.clone());
        }
        materials
    }

    fn material(&mut self, look: Look) -> MaterialId {
        let ([r, g, b], opacity) = (look.color.map_or([-1.0; 3], |color| color.0), look.opacity.unwrap_or(1.0));
        *self.ids.entry([r, g, b, opacity].map(f32::to_bits)).or_insert_with(|| {
            self.model.materials.push(Material { color: look.color, opacity, ..Material::default() });
            self.model.materials.len() as MaterialId - 1
        })
    }
}
