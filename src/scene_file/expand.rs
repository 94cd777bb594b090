//! From the tree of a scene to a model, in which each copy is an instance. Nothing can fail here.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::objects::{Content, Item, Library, Style, Tree, number_of};
use super::placement::for_each_copy;
use crate::geom::Transform;
use crate::scene::{Geometry, Instance, MaterialId, MeshOptions, Model, Node, Part, UvMode};

/// A part of the library as some instances need it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Use {
    part: usize,
    meshing: usize,
    /// Whether a mesh loses the colours at its vertices.
    is_covered: bool,
    /// Whether a mesh without texture coordinates needs some.
    is_mapped: bool,
}

/// A part of the model, and the materials of its faces.
type Painted = (usize, Arc<[MaterialId]>);

struct Expander {
    library: Library,
    model: Model,
    /// One for each part of the model.
    uses: Vec<Use>,
    parts: FxHashMap<Use, usize>,
    /// By a material of the library and a paint, the model's material.
    materials: FxHashMap<(MaterialId, usize), usize>,
    /// By a part of the library, the address of its list of materials, and a style.
    painted: FxHashMap<(usize, usize, Style), Painted>,
    /// For the model's parts that are shapes, the name of their objects where those agree.
    names: FxHashMap<usize, Option<Arc<str>>>,
    /// By an outer and an inner style, the two as one.
    styles: FxHashMap<[Style; 2], Style>,
}

pub fn model(Tree { root, library }: Tree) -> Model {
    let (model, uses, parts, materials, painted, names, styles) = Default::default();
    let mut expander = Expander { library, model, uses, parts, materials, painted, names, styles };
    expander.place(&root, None, &Transform::IDENTITY, Style::default());
    expander.finish()
}

impl Expander {
    fn place(&mut self, item: &Item, parent: Option<usize>, outer: &Transform, outer_style: Style) {
        let style = self.overlay(outer_style, item.style);
        for_each_copy(&item.patterns, &item.placement, |copy| {
            let (placement, node) = (outer.after(&copy), self.model.nodes.len());
            self.model.nodes.push(Node { name: item.name.clone(), parent });
            match &item.content {
                Content::Group(members) => {
                    members.iter().for_each(|member| self.place(member, Some(node), &placement, style));
                }
                Content::Shape(part) => {
                    let (part, materials) = self.paint(*part, None, style);
                    self.model.instances.push(Instance { part, placement, node, materials });
                    let name = self.names.entry(part).or_insert_with(|| Some(item.name.clone()));
                    name.take_if(|name| *name != item.name);
                }
                Content::File(file) => self.place_file(&file.0, &file.1, node, &placement, style),
            }
        });
    }

    fn place_file(&mut self, nodes: &[Node], instances: &[Instance], parent: usize, outer: &Transform, style: Style) {
        // The object's node stands for a first node that is only the file's name again.
        let is_repeat = nodes.first().is_some_and(|first| first.name == self.model.nodes[parent].name)
            && nodes[1..].iter().all(|node| node.parent.is_some());
        let first = parent + usize::from(!is_repeat);
        let moved =
            |node: &Node| Node { name: node.name.clone(), parent: Some(node.parent.map_or(parent, |own| first + own)) };
        self.model.nodes.extend(nodes[usize::from(is_repeat)..].iter().map(moved));
        for instance in instances {
            let (part, materials) = self.paint(instance.part, Some(&instance.materials), style);
            let (placement, node) = (outer.after(&instance.placement), first + instance.node);
            self.model.instances.push(Instance { part, placement, node, materials });
        }
    }

    /// What an object says of a scene that it includes wins over that scene.
    fn overlay(&mut self, outer: Style, inner: Style) -> Style {
        if outer == Style::default() {
            return inner;
        }
        let styles = &mut self.library.styles;
        *self.styles.entry([outer, inner]).or_insert_with(|| {
            let paint = styles.paints[inner.paint].clone().under(&styles.paints[outer.paint]);
            styles.add(&paint, &MeshOptions::clone(&styles.meshings[outer.meshing]).or(&styles.meshings[inner.meshing]))
        })
    }

    /// `own` is a file's materials for the part.
    fn paint(&mut self, part: usize, own: Option<&[MaterialId]>, style: Style) -> Painted {
        let key = (part, own.map_or(0, |own| own.as_ptr().addr()), style);
        let make = || {
            let Library { parts, materials, styles, images, .. } = &self.library;
            let paint = &styles.paints[style.paint];
            let (faces, is_covered, is_mapped) = match &parts[part].geometry {
                Geometry::Exact(brep) => (brep.faces.len(), false, false),
                Geometry::Mesh(mesh) => {
                    (0, !mesh.colors.is_empty() && paint.covers(), mesh.uvs.is_empty() && paint.is_mapped())
                }
            };
            let wanted = Use { part, meshing: style.meshing, is_covered, is_mapped };
            let mut painted = |&id: &MaterialId| {
                let apply = || paint.apply(&materials[id as usize], images);
                number_of(&(id, style.paint), &mut self.materials, &mut self.model.materials, apply) as MaterialId
            };
            let materials = match own {
                Some(own) => own.iter().map(painted).collect(),
                None => vec![painted(&0); faces].into(),
            };
            (number_of(&wanted, &mut self.parts, &mut self.uses, || wanted), materials)
        };
        self.painted.entry(key).or_insert_with(make).clone()
    }

    /// Gives each use its part. The last takes the library's own, which may be a large mesh.
    fn finish(self) -> Model {
        let Self { library: Library { parts, styles, provenance, .. }, mut model, uses, names, .. } = self;
        let mut last_uses = vec![0; parts.len()];
        uses.iter().enumerate().for_each(|(number, wanted)| last_uses[wanted.part] = number);
        let mut parts: Vec<Option<Part>> = parts.into_iter().map(Some).collect();
        for (number, wanted) in uses.iter().enumerate() {
            let part = &mut parts[wanted.part];
            model.parts.extend(if last_uses[wanted.part] == number { part.take() } else { part.clone() });
            if let Geometry::Mesh(mesh) = &mut model.parts[number].geometry
                && wanted.is_covered
            {
                mesh.colors.clear();
            }
            if let Some(Some(name)) = names.get(&number) {
                model.parts[number].name = name.to_string();
            }
            let mut meshing = styles.meshings[wanted.meshing].clone();
            if wanted.is_mapped && meshing.uv.is_none_or(|mode| mode == UvMode::Face) {
                Arc::make_mut(&mut meshing).uv = Some(UvMode::Box);
            }
            model.meshing.push(meshing);
        }
        Model { provenance, ..model }
    }
}
