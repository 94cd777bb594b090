//! A solution of radiosity as the colours of a scene's vertices.

use std::path::PathBuf;

use clap::Args;
use fearless_simd::dispatch;
use rustc_hash::FxHashMap;

use super::patches::Patch;
use super::{STEPS, Solution};
use crate::mesh::{Mesh, unit_normal};
use crate::render::engine::{Engine, ToneMap};
use crate::render::lanes::Triple;
use crate::render::options::Options;
use crate::render::rays::{Float3, Side};
use crate::render::stage::{Body, Stage};
use crate::render::trace::surface::Surface;
use crate::render::{RenderError, Renderer};
use crate::scene::{Camera, Instance, Light, Material, MeshedPart, Projection, Scene, View, srgb};

/// The options of `render` that say how light is baked into a mesh.
#[derive(Clone, Debug, Default, Args)]
#[command(about = None, long_about = None)]
pub struct Baking {
    /// Bake the light that radiosity finds into the colours of the vertices
    #[arg(long, value_name = "radiosity", hide_possible_values = true, ignore_case = true, help_heading = "Light")]
    pub engine: Option<Engine>,
    /// Replaces the studio lights, and may repeat; as for render
    #[arg(long, value_name = "SPEC", requires = "engine", help_heading = "Light")]
    pub light: Vec<Light>,
    /// An equirectangular image that lights the model
    #[arg(long, value_name = "FILE", requires = "engine", help_heading = "Light")]
    pub environment: Option<PathBuf>,
    /// Rays from each corner of a patch [default: 32 to 512]
    #[arg(long, value_name = "N", requires = "engine", help_heading = "Light")]
    pub samples: Option<u32>,
    /// How many triangles the mesh is divided into [default: 100000 more than it has]
    #[arg(long, value_name = "N", requires = "engine", help_heading = "Light")]
    pub patches: Option<u32>,
    /// The most times that light is passed on [default: 256]
    #[arg(long, value_name = "N", requires = "engine", help_heading = "Light")]
    pub depth: Option<u32>,
    /// Doubles the light so many times [default: 0]
    #[arg(long, value_name = "STOPS", requires = "engine", allow_negative_numbers = true, help_heading = "Light")]
    pub exposure: Option<f64>,
    /// What becomes of light brighter than white; as for render
    #[arg(long, value_name = "CURVE", requires = "engine", help_heading = "Light")]
    pub tone_map: Option<ToneMap>,
}

impl Baking {
    /// What bakes the light; `None` where none is asked for. The options of a scene's picture give its lights.
    pub fn renderer(&self, scene: Option<&Options>) -> Result<Option<Renderer>, RenderError> {
        let Self { engine, light, environment, samples, patches, depth, exposure, tone_map } = self.clone();
        let mut options =
            Options { engine, light, environment, samples, patches, depth, exposure, tone_map, ..Options::default() };
        if let Some(Options { light, environment, patches, exposure, tone_map, eye, .. }) = scene.cloned() {
            options =
                options.or(&Options { light, environment, patches, exposure, tone_map, eye, ..Options::default() });
        }
        match engine {
            None => Ok(None),
            Some(Engine::Radiosity) => Renderer::new(&Options { no_ground: true, ..options }).map(Some),
            Some(_) => Err(RenderError::Option("only --engine radiosity gives light that a mesh can hold".into())),
        }
    }
}

impl Renderer {
    /// A scene whose triangles are the patches of radiosity, with the light that leaves them as the colours of their
    /// vertices. Each instance becomes a part. The engine must be radiosity, and `progress` is called for each step of
    /// the work with the number of steps in all.
    pub fn bake(&self, scene: &Scene, progress: &(dyn Fn(usize) + Sync)) -> Result<Scene, RenderError> {
        let stage = Stage::new(self, scene);
        let bounds = &stage.hull.bounds;
        if self.options.engine() != Engine::Radiosity || bounds.is_empty() {
            return Err(RenderError::Option("baking needs --engine radiosity and a model with triangles".into()));
        }
        super::check(&stage)?;
        let camera = Camera::new(&View::ISO, Projection::Orthographic, bounds.centre(), 1.0, bounds.diagonal());
        let solution = Solution::new(&stage, &camera, &|| progress(STEPS));
        let plain = |own: &Material| Material { name: own.name.clone(), opacity: own.opacity, ..Material::default() };
        let mut baked = Scene {
            nodes: scene.nodes.clone(),
            materials: scene.materials.iter().map(plain).collect(),
            tolerance: scene.tolerance,
            deviation: scene.deviation,
            missing: scene.missing.clone(),
            ..Scene::default()
        };
        let mut bodies: Vec<(&Body, &[Patch])> = solution
            .patches
            .list
            .chunk_by(|a, b| a.body == b.body)
            .map(|own| (&stage.bodies[own[0].body as usize], own))
            .collect();
        bodies.sort_by_key(|(body, _)| body.instance);
        for (body, patches) in bodies {
            let MeshedPart { name, exact, solid, .. } = body.part;
            baked.instances.push(Instance { part: baked.parts.len(), ..scene.instances[body.instance].clone() });
            let mesh = lit_mesh(&stage, &solution, body, patches);
            baked.parts.push(MeshedPart {
                name: name.clone(),
                mesh,
                exact: *exact,
                solid: *solid,
                ..MeshedPart::default()
            });
        }
        Ok(baked)
    }
}

fn lit_mesh(stage: &Stage, solution: &Solution, body: &Body, patches: &[Patch]) -> Mesh {
    let (source, mut mesh, mut vertices) = (&body.part.mesh, Mesh::default(), FxHashMap::default());
    let light = |corner: u32, back: bool| solution.light[2 * corner as usize + usize::from(back)];
    // A vertex has one colour for both sides, so each face shows the side that gets more light.
    let mut leads = vec![0.0; body.materials.map_or(0, <[_]>::len)];
    for patch in patches {
        let lead: f32 = patch.corners.iter().map(|&corner| (light(corner, true) - light(corner, false)).sum()).sum();
        leads[source.faces[patch.triangle as usize] as usize] += patch.area * f64::from(lead);
    }
    for patch in patches {
        let (face, side) = (source.faces[patch.triangle as usize], Side::new(stage, patch.body, patch.triangle, true));
        let mut add = |corner: u32, shares: [f32; 3]| {
            let surface = Surface::at(stage, &side, shares, 0.0);
            let leaving =
                surface.color().component_mul(&light(corner, leads[face as usize] > 0.0)) + surface.emission();
            let shown =
                dispatch!(stage.renderer.level, simd => stage.tone.map(Triple::splat(simd, leaving.into())).first());
            mesh.colors.push(srgb::encode(shown));
            mesh.positions.push(solution.patches.positions[corner as usize]);
            if !source.normals.is_empty() {
                let normals = source.triangles[patch.triangle as usize].map(|vertex| source.normals[vertex as usize]);
                let normal: Float3 = (0..3).map(|own| Float3::from(normals[own]) * shares[own]).sum();
                mesh.normals.push(unit_normal(normal.cast()));
            }
            mesh.positions.len() as u32 - 1
        };
        let triangle = [0, 1, 2].map(|own| {
            *vertices.entry(patch.corners[own]).or_insert_with(|| add(patch.corners[own], patch.shares[own]))
        });
        mesh.triangles.push(triangle);
        mesh.faces.push(face);
    }
    mesh
}
