//! Parts as they were read, and where they are placed.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Material, MaterialId, MeshOptions};
use crate::brep::{Brep, Primitive};
use crate::geom::Transform;
use crate::mesh::Mesh;

/// The content of an input, in millimetres with +Z up.
#[derive(Clone, Debug, Default)]
pub struct Model {
    pub parts: Vec<Part>,
    pub instances: Vec<Instance>,
    /// The assembly tree, depth first.
    pub nodes: Vec<Node>,
    pub materials: Vec<Material>,
    /// For each part, the options that count where those of [`mesh`](Self::mesh) are not given; or none at all.
    pub meshing: Vec<Arc<MeshOptions>>,
    pub provenance: Provenance,
}

/// One body, which may be placed many times.
#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    pub geometry: Geometry,
}

#[derive(Clone, Debug)]
pub enum Geometry {
    Exact(Brep),
    Mesh(Mesh),
}

/// One placement of a part.
#[derive(Clone, Debug)]
pub struct Instance {
    pub part: usize,
    /// From the part's coordinates to the world's.
    pub placement: Transform,
    /// The node of the assembly tree that it belongs to.
    pub node: usize,
    /// A material for each face of the part.
    pub materials: Arc<[MaterialId]>,
}

/// A product in the assembly tree.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: Arc<str>,
    pub parent: Option<usize>,
}

/// What a file says of itself.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// The length units that it uses.
    pub units: Vec<String>,
    /// The program that wrote it.
    pub system: Option<String>,
    /// The other files that were read with it.
    pub files: Vec<PathBuf>,
    /// What is wrong with it, short of an error.
    pub warnings: Vec<String>,
}

impl Model {
    /// A model of one part, without colour, whose geometry has so many faces.
    pub fn of_part(name: &str, geometry: Geometry, faces: usize) -> Self {
        let mut model = Self { materials: vec![Material::default()], ..Self::default() };
        model.add_part(name, geometry, vec![0; faces].into());
        model
    }

    /// Adds a part and places it once, unmoved, at the top of the tree.
    pub fn add_part(&mut self, name: &str, geometry: Geometry, materials: Arc<[MaterialId]>) {
        let (part, node) = (self.parts.len(), self.nodes.len());
        self.parts.push(Part { name: name.to_owned(), geometry });
        self.nodes.push(Node { name: name.into(), parent: None });
        self.instances.push(Instance { part, placement: Transform::IDENTITY, node, materials });
    }
}

impl From<Primitive> for Model {
    fn from(primitive: Primitive) -> Self {
        let name = match primitive {
            Primitive::Sphere { .. } => "sphere",
            Primitive::Box { .. } => "box",
            Primitive::Cone { .. } => "cone",
            Primitive::Cylinder { .. } => "cylinder",
            Primitive::Torus { .. } => "torus",
        };
        let brep = primitive.brep();
        let faces = brep.faces.len();
        Self::of_part(name, Geometry::Exact(brep), faces)
    }
}
