//! A scene made ready for any camera: each option applied to its materials, and the lines that are not edges.

use std::sync::{Arc, LazyLock, OnceLock};

use super::deviation::Deviation;
use super::engine::{Engine, ToneMap};
use super::hull::Hull;
use super::marks::Pen;
use super::mipmap::{Content, Mipmap};
use super::options::{Inspection, Shading};
use super::radiosity::Solution;
use super::tone::Tone;
use super::trace::surface::Scenery;
use super::{Renderer, overlays};
use crate::geom::{Bounds, Transform, Vec3};
use crate::mesh::{BoxTree, Mesh, Overlap};
use crate::parallel;
use crate::scene::{Camera, Color, Material, MaterialId, MeshedPart, Preset, Scene, Source, Texture};

/// For parts without a colour: a light, cool grey.
const STEEL: Color = Color::from_bytes([0xbe, 0xc7, 0xd3]);
const SHEEN: [f32; 3] = [0.14; 3];
const SHININESS: f32 = 16.0;
/// The index of refraction of paint, plastic and glass alike.
const IOR: f32 = 1.5;
/// The share of smooth metal that the ray tracer draws as a mirror.
const POLISH: f32 = 0.7;
/// The least light that a surface reflects in the studio. The faces and edges of a black part would merge without it.
const DARKEST: f32 = 0.075;
/// The most that paint reflects there, where surfaces light one another. A hollow in pure white would not be darker.
const LIGHTEST: f32 = 0.8;

/// How far towards white a cut face is, so that it stands out and its hatching shows on dark parts.
const CUT_PALENESS: f32 = 0.3;

/// The looks that come before those of the scene's materials.
pub const GROUND: u32 = 0;
pub const INSIDE: u32 = 1;

/// A material, in linear light.
pub struct Look {
    pub diffuse: [f32; 3],
    pub ambient: [f32; 3],
    pub specular: [f32; 3],
    pub shininess: f32,
    pub opacity: f32,
    pub texture: Option<Arc<Mipmap>>,
    pub normal_map: Option<Arc<Mipmap>>,
    pub translucent: bool,
    pub mirror: f32,
    /// Whether what it lets through is bent.
    pub refracts: bool,
    pub ior: f32,
    pub emission: [f32; 3],
    /// For the path tracer, which has no Phong highlights. `coat` is the strength of the gloss on what is not metal.
    pub roughness: f32,
    pub metal: f32,
    pub coat: [f32; 3],
}

impl Look {
    /// Whether it is blended over what lies behind it. What lies behind glass is seen elsewhere, so its lines are hidden.
    pub fn is_layered(&self) -> bool {
        self.translucent && !self.refracts
    }

    /// Whether only rays can draw it.
    pub fn is_traced(&self) -> bool {
        self.mirror > 0.0 || self.refracts
    }
}

/// A placed mesh.
pub struct Body<'a> {
    pub part: &'a MeshedPart,
    /// The numbers of the instance and of the part in the scene.
    pub instance: usize,
    pub number: usize,
    pub placement: Transform,
    /// `None` for the ground.
    pub materials: Option<&'a [MaterialId]>,
    pub bounds: Bounds,
    /// Whether none of its back faces can be seen from outside.
    pub sealed: bool,
}

impl Body<'_> {
    #[inline]
    pub fn look(&self, triangle: usize) -> u32 {
        self.materials.map_or(GROUND, |materials| materials[self.part.mesh.faces[triangle] as usize] + INSIDE + 1)
    }
}

pub struct Stage<'a> {
    pub renderer: &'a Renderer,
    pub hull: Hull<'a>,
    /// Smallest first: where surfaces coincide the first is seen, and a label is smaller than what it lies on.
    pub bodies: Vec<Body<'a>>,
    /// Of the bodies' bounds.
    pub tree: BoxTree,
    pub looks: Vec<Look>,
    pub deviation: Option<Deviation>,
    /// Hatching and needles, in the world.
    pub lines: Vec<([Vec3; 2], Pen)>,
    /// For each part that has a normal map, a tangent and its handedness at each corner.
    pub tangents: Vec<Vec<[f32; 4]>>,
    /// Whether any surface has a texture, a normal map, a heat map or colours at its vertices.
    pub detailed: bool,
    /// Whether any look is translucent, and whether any surface gives off light.
    pub translucent: bool,
    pub glows: bool,
    /// Whether the studio lights it.
    pub studio: bool,
    pub tone: Tone,
    /// Whether an option replaces the model's colours.
    repainted: bool,
    /// `None` where no rays are cast.
    scenery: Option<Scenery>,
    /// Of radiosity, which waits for the first picture so that its progress can be shown.
    pub solution: OnceLock<Solution>,
    /// How far the meshes may be from the exact surfaces.
    accuracy: f64,
}

impl<'a> Stage<'a> {
    pub fn new(renderer: &'a Renderer, scene: &'a Scene) -> Self {
        let (options, hull) = (&renderer.options, Hull::of_scene(scene));
        let any_used = |test: &dyn Fn(usize) -> bool| {
            let mut used = scene.instances.iter().flat_map(|instance| instance.materials.iter());
            (0..scene.materials.len()).any(test) && used.any(|&material| test(material as usize))
        };
        let glows = options.shows_light() && any_used(&|material| scene.materials[material].emission != [0.0; 3]);
        let global = options.engine().is_global();
        let studio = options.light.is_empty() && !(global && (glows || options.environment.is_some()));
        let dazzles = global && (studio || renderer.surroundings.as_ref().is_some_and(|own| own.0.dazzles()));
        let curve = options.tone_map.unwrap_or(if dazzles { ToneMap::Soft } else { ToneMap::Clip });
        let looks = looks(renderer, scene, studio);
        let look_of = |material: &MaterialId| &looks[(material + INSIDE + 1) as usize];
        let any_translucent = looks.iter().any(|look| look.translucent);
        let bodies = scene.instances.iter().enumerate().map(|(index, instance)| {
            let (part, materials) = (&scene.parts[instance.part], &*instance.materials);
            let translucent = any_translucent && materials.iter().any(|material| look_of(material).translucent);
            let sealed =
                part.solid && !translucent && scene.missing.is_empty() && !options.inspects(Inspection::Defects);
            let (placement, bounds) = (instance.placement, hull.instance_bounds(instance));
            Body { part, instance: index, number: instance.part, placement, materials: Some(materials), bounds, sealed }
        });
        let mut bodies: Vec<Body> = bodies.filter(|body| !body.bounds.is_empty()).collect();
        bodies.sort_by_cached_key(|body| body.bounds.diagonal().to_bits());
        let lines = overlays::lines(options, scene, &hull.bounds);
        bodies.extend(options.ground.then(|| ground(&hull.bounds)));

        let mut mapped = vec![false; scene.parts.len()];
        if looks.iter().any(|look| look.normal_map.is_some()) {
            for instance in &scene.instances {
                mapped[instance.part] |=
                    instance.materials.iter().any(|material| look_of(material).normal_map.is_some());
            }
        }
        let effort = if mapped.contains(&true) { scene.triangle_count() as f64 } else { 0.0 };
        let tangents_of = |part: usize| if mapped[part] { scene.parts[part].mesh.tangents() } else { Vec::new() };
        let tangents = parallel::map_range(scene.parts.len(), effort, tangents_of);
        let tree = BoxTree::new(&bodies.iter().map(|body| body.bounds).collect::<Vec<_>>());
        let deviation = options.inspects(Inspection::Deviation).then(|| Deviation::new(scene));
        let detailed = deviation.is_some()
            || looks.iter().any(|look| look.texture.is_some() || look.normal_map.is_some())
            || scene.parts.iter().any(|part| !part.mesh.colors.is_empty());
        let traced = options.engine() != Engine::Raster
            || any_used(&|material| looks[material + INSIDE as usize + 1].is_traced());
        let mut stage = Self {
            renderer,
            hull,
            bodies,
            tree,
            looks,
            deviation,
            lines,
            tangents,
            detailed,
            translucent: any_translucent,
            glows,
            studio,
            tone: Tone { gain: options.gain(), curve },
            repainted: options.color.is_some()
                || options.material.is_some_and(|preset| preset.material().color.is_some()),
            scenery: None,
            solution: OnceLock::new(),
            accuracy: scene.deviation.unwrap_or(0.0),
        };
        stage.scenery = (traced && !stage.hull.bounds.is_empty()).then(|| Scenery::new(&stage));
        stage
    }

    /// The bodies without the ground.
    pub fn solids(&self) -> &[Body<'a>] {
        &self.bodies[..self.bodies.len() - usize::from(self.renderer.options.ground)]
    }

    pub fn triangle_count(&self) -> usize {
        self.solids().iter().map(|body| body.part.mesh.triangles.len()).sum()
    }

    pub fn is_traced(&self) -> bool {
        self.scenery.is_some()
    }

    #[inline]
    pub fn scenery(&self) -> &Scenery {
        self.scenery.as_ref().expect("rays are cast only at a stage that is traced")
    }

    /// Whether any face of a body gives off light.
    pub fn has_glow(&self, body: &Body) -> bool {
        let glows = |material: &MaterialId| self.looks[(material + INSIDE + 1) as usize].emission != [0.0; 3];
        self.glows && body.materials.into_iter().flatten().any(glows)
    }

    /// Whether the back faces of each body matter: it is no closed and opaque solid, or it is a room round the eye or
    /// round a light.
    pub fn hollow_bodies(&self, camera: &Camera) -> Vec<bool> {
        let options = &self.renderer.options;
        let lamps = options.light.iter().filter_map(|light| match light.source {
            Source::Local { at, .. } => Some(at),
            _ => None,
        });
        let points = lamps.chain(options.eye.map(Vec3::from)).chain(camera.eye()).map(|point| (None, point));
        let glowing = self.solids().iter().enumerate().filter(|(_, body)| self.has_glow(body));
        let mut hollow: Vec<bool> = self.solids().iter().map(|body| !body.sealed || options.near.is_some()).collect();
        for (own, point) in points.chain(glowing.map(|(number, body)| (Some(number), body.bounds.centre()))) {
            let holds =
                |bounds: &Bounds| if bounds.contains(&Bounds::of([point])) { Overlap::Part } else { Overlap::None };
            for room in
                self.tree.select(holds).into_iter().filter(|&room| Some(room) != own && room < self.solids().len())
            {
                hollow[room] = true;
            }
        }
        hollow
    }

    /// Whether the engines that follow light draw a shadow on the floor.
    pub fn has_floor(&self) -> bool {
        self.renderer.options.ground || self.studio && !self.renderer.options.no_ground
    }

    /// The model's length along an axis. A round end may bulge past the mesh by its deviation, and then this is the
    /// shortest number that the length could be.
    pub fn length(&self, axis: usize) -> f64 {
        let bounds = &self.hull.bounds;
        let is_square = |end: f64| {
            let reaching =
                self.bodies.iter().filter(|body| (body.bounds.min[axis]..=body.bounds.max[axis]).contains(&end));
            reaching.filter(|body| body.materials.is_some()).any(|Body { part, placement, .. }| {
                let along = placement.normal_matrix().row(axis).transpose().normalize();
                part.mesh.positions.iter().zip(&part.mesh.normals).any(|(&position, normal)| {
                    placement.point(position)[axis] == end
                        && along.dot(&Vec3::from(normal.map(f64::from))).abs() > 1.0 - 1e-6
                })
            })
        };
        let round_ends = [bounds.min[axis], bounds.max[axis]].into_iter().filter(|&end| !is_square(end)).count();
        let (least, doubt) = ((bounds.max - bounds.min)[axis], round_ends as f64 * self.accuracy);
        let steps = (-15..15).rev().map(|power| libm::exp10(power.into()));
        steps.map(|step| (least / step).ceil() * step).find(|&length| length <= least + doubt).unwrap_or(least)
    }

    /// Whether the colours at a mesh's vertices are drawn.
    pub fn shows_colors(&self, mesh: &Mesh) -> bool {
        !mesh.colors.is_empty() && !self.repainted
    }
}

fn looks(renderer: &Renderer, scene: &Scene, studio: bool) -> Vec<Look> {
    let options = &renderer.options;
    let mut known: Vec<(*const Texture, Content, Arc<Mipmap>)> = Vec::new();
    let mut mipmap = |texture: &Arc<Texture>, content: Content| {
        let found = known.iter().position(|entry| entry.0 == Arc::as_ptr(texture) && entry.1 == content);
        let index = found.unwrap_or_else(|| {
            known.push((Arc::as_ptr(texture), content, Arc::new(Mipmap::new(texture, content))));
            known.len() - 1
        });
        known[index].2.clone()
    };
    let painted = scene.parts.iter().any(|part| !part.mesh.colors.is_empty());
    let studio = studio && options.shading() != Shading::Unlit;
    let mut look = |material: &Material, replaceable: bool| {
        let own_texture = material.texture.as_ref().filter(|_| options.color.is_none());
        let given = renderer.texture.clone().filter(|_| replaceable && material.hatch.is_none());
        // A texture from the options stands in for the model's colours, as --color does.
        let own_color = material.color.filter(|_| given.is_none());
        let texture = given.or_else(|| own_texture.map(|texture| mipmap(texture, Content::Colors)));
        let own_map = || material.normal_map.as_ref().map(|texture| mipmap(texture, Content::Data));
        let normal_map = renderer.normal_map.clone().filter(|_| replaceable).or_else(own_map);
        let plain = if texture.is_some() || painted { Color::WHITE } else { STEEL };
        let mut diffuse = options.color.filter(|_| replaceable).or(own_color).unwrap_or(plain).linear();
        if material.hatch.is_some() {
            diffuse = diffuse.map(|channel| channel + CUT_PALENESS * (1.0 - channel));
        }
        if studio {
            let lift = (DARKEST - diffuse.into_iter().fold(0.0, f32::max)).max(0.0);
            diffuse = diffuse.map(|channel| channel + lift);
        }
        if studio && options.engine().is_global() && material.metal == 0.0 {
            diffuse = diffuse.map(|channel| channel * LIGHTEST / diffuse.into_iter().fold(LIGHTEST, f32::max));
        }
        if options.inspects(Inspection::Deviation) {
            diffuse = [1.0; 3];
        }
        let opacity = options.opacity.filter(|_| replaceable).map_or(material.opacity, |opacity| opacity as f32);
        let specular = options.specular.or(material.specular).map_or(SHEEN, Color::linear);
        let shininess = options.shininess.map(|x| x as f32).or(material.shininess);
        let refracts = material.ior.is_some() && opacity < 1.0 && options.shows_light();
        // Facets of this roughness give a highlight as wide as Phong's.
        let by_shininess = || (1.0 / (2.0 * shininess.unwrap_or(SHININESS) + 1.0)).sqrt().sqrt();
        let roughness = material.roughness.filter(|_| options.shininess.is_none()).or(refracts.then_some(0.0));
        let roughness = roughness.unwrap_or_else(by_shininess).clamp(0.0, 1.0);
        // The ray tracer cannot blur a reflection, so it shows a weaker sharp one.
        let polish =
            if options.engine() == Engine::Raytrace { POLISH * material.metal * (1.0 - roughness) } else { 0.0 };
        Look {
            diffuse,
            ambient: options.ambient.or(material.ambient).map_or(diffuse, Color::linear),
            specular,
            shininess: shininess.unwrap_or(SHININESS),
            opacity,
            translucent: opacity < 1.0 || texture.as_ref().is_some_and(|texture| !texture.opaque),
            texture,
            normal_map,
            mirror: if options.shows_light() { material.mirror.max(polish).clamp(0.0, 1.0) } else { 0.0 },
            refracts,
            ior: material.ior.unwrap_or(IOR),
            emission: material.emission,
            roughness,
            metal: material.metal.clamp(0.0, 1.0),
            coat: specular.map(|channel| (channel / SHEEN[0]).min(1.0)),
        }
    };
    let inside = Material { color: Some(Color::from_bytes([255, 40, 220])), ..Material::default() };
    let mut looks = vec![look(&Material::default(), false), look(&inside, false)];
    looks.extend(scene.materials.iter().map(|material| match options.material {
        Some(preset) => look(&made_of(preset, material), true),
        None => look(material, true),
    }));
    looks
}

/// A preset in place of a material. A cut face stays one, a lamp stays lit, and a preset without a colour keeps the old.
fn made_of(preset: Preset, old: &Material) -> Material {
    let new =
        Material { hatch: old.hatch, emission: old.emission, normal_map: old.normal_map.clone(), ..preset.material() };
    if new.color.is_some() {
        new
    } else {
        Material { color: old.color, texture: old.texture.clone(), opacity: old.opacity, ..new }
    }
}

/// The z of the floor, just under the model.
pub fn floor_height(model: &Bounds) -> f64 {
    model.min.z - 1e-4 * model.diagonal()
}

/// A floor under the model, wide enough for the shadow of a light that is not very low.
fn ground(model: &Bounds) -> Body<'static> {
    static SQUARE: LazyLock<MeshedPart> = LazyLock::new(|| {
        let positions = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|[x, y]| Vec3::new(x, y, 0.0)).into();
        let (normals, triangles) = (vec![[0.0, 0.0, 1.0]; 4], vec![[0, 1, 2], [0, 2, 3]]);
        MeshedPart {
            mesh: Mesh { positions, normals, triangles, faces: vec![0; 2], ..Mesh::default() },
            ..MeshedPart::default()
        }
    });
    let size = model.max - model.min;
    let half = size / 2.0 + Vec3::repeat(4.0 * size.z + 0.1 * model.diagonal());
    let translation = model.centre().xy().push(floor_height(model));
    let placement = Transform { linear: nalgebra::Matrix3::from_diagonal(&half), translation };
    let bounds = Bounds::of(SQUARE.mesh.positions.iter().map(|&corner| placement.point(corner)));
    Body { part: &SQUARE, instance: 0, number: 0, placement, materials: None, bounds, sealed: true }
}
