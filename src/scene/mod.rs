//! What is read ([`Model`]) and what is drawn, written and measured ([`Scene`]).

mod bake;
mod camera;
mod explode;
mod light;
mod material;
mod meshing;
mod model;
mod options;
mod patterns;
mod section;
mod select;
mod shells;
pub(crate) mod srgb;
mod summary;
mod texture;
mod uv;

pub use bake::BakeError;
pub use camera::{Camera, Projection, View};
pub use light::{Beam, Light, Source};
pub use material::{Color, Material, MaterialId, Preset};
pub use meshing::{MeshError, Needs, RELATIVE_TOLERANCE};
pub use model::{Geometry, Instance, Model, Node, Part, Provenance};
pub(crate) use options::{Fallback, fall_back};
pub use options::{MeshOptions, NormalMode, OptionError};
pub use patterns::Pattern;
pub use section::{Section, SectionError};
pub use select::{NamePattern, SelectError};
pub use summary::Summary;
pub(crate) use summary::{own_bounds, placed_bounds};
pub use texture::{Texture, Tiling};
pub use uv::UvMode;

use std::sync::Arc;

use crate::brep::Brep;
use crate::geom::Vec2;
use crate::mesh::{Edge, Mesh};
use crate::tessellate::FaceError;

/// A model with every part meshed.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub parts: Vec<MeshedPart>,
    pub instances: Vec<Instance>,
    pub nodes: Vec<Node>,
    pub materials: Vec<Material>,
    /// The tolerance asked for; `None` where nothing is exact.
    pub tolerance: Option<f64>,
    /// The largest distance measured from an exact surface; `None` where nothing is exact.
    pub deviation: Option<f64>,
    /// The faces that a partial scene lacks.
    pub missing: Vec<FaceError>,
}

/// One part's mesh, in the part's own coordinates.
#[derive(Clone, Debug, Default)]
pub struct MeshedPart {
    pub name: String,
    pub mesh: Mesh,
    /// Whether the mesh's faces are exact surfaces, which are smooth inside.
    pub exact: bool,
    /// Whether the topology is known to be closed, so that no back face can be seen.
    pub solid: bool,
    /// The exact body, where there is one.
    pub brep: Option<Arc<Brep>>,
    /// For each position, the parameters of its face's surface; none unless the mesher made normals and UVs.
    pub parameters: Vec<Vec2>,
    /// The mesh's edges; none unless they were among the [`Needs`].
    pub edges: Vec<Edge>,
    /// The options that a scene file gives the part.
    pub meshing: Option<Arc<MeshOptions>>,
    /// Where a scene file scales the part and it has metric UVs, the millimetres in each of its own units.
    pub metric_scale: Option<f32>,
}

impl Scene {
    /// The name of an instance's part or, where that has none, of its node.
    pub(crate) fn name_of<'a>(&'a self, instance: &Instance, part: &'a MeshedPart) -> &'a str {
        self.nodes.get(instance.node).filter(|_| part.name.is_empty()).map_or(&part.name, |node| &node.name)
    }
}

/// Reads so many finite numbers, with commas between them.
pub(crate) fn numbers<const N: usize>(text: &str) -> Option<[f64; N]> {
    let numbers = text.split(',').map(|number| number.trim().parse().ok().filter(|x: &f64| x.is_finite()));
    numbers.collect::<Option<Vec<f64>>>()?.try_into().ok()
}
