//! From a [`Model`] to a [`Scene`]: choose each instance's tolerance, mesh each part once per level of tolerance,
//! and give the meshes the normals and texture coordinates that were asked for.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::{Geometry, Instance, MeshOptions, MeshedPart, Model, NormalMode, OptionError, Scene, SectionError, UvMode};
use crate::brep::Brep;
use crate::geom::{Bounds, Vec3};
use crate::mesh::{Distinct, Fans, gather};
use crate::tessellate::{self, FaceError, MAX_TRIANGLES, Settings, TooFine};

/// The default tolerance, as a share of the model's diagonal.
pub const RELATIVE_TOLERANCE: f64 = 1.0 / 2000.0;

/// What the user of a scene needs of it. The default is positions and triangles alone.
#[derive(Clone, Default)]
pub struct Needs<'a> {
    pub normals: bool,
    pub uvs: bool,
    /// Whether a mesh file without texture coordinates gets those of [`UvMode::Box`].
    pub textured: bool,
    pub edges: bool,
    /// A tolerance for each instance, in the world's millimetres. That of the options, or of its part, wins over it.
    pub tolerances: Option<Vec<f64>>,
    /// In degrees, the angle that goes with those tolerances. That of the options, or of a part, wins over it.
    pub angle: Option<f64>,
    /// Called once per meshed face, with the number of faces in all.
    pub progress: Option<&'a (dyn Fn(usize) + Sync)>,
}

/// Why a model cannot be meshed.
#[derive(Debug, thiserror::Error)]
pub enum MeshError {
    #[error(transparent)]
    Option(#[from] OptionError),
    #[error(transparent)]
    TooFine(#[from] TooFine),
    #[error("{}", describe_failures(.0))]
    Faces(Vec<FaceError>),
    #[error(transparent)]
    Section(#[from] SectionError),
    #[error("the model has no surfaces")]
    Empty,
}

fn describe_failures(failures: &[FaceError]) -> String {
    const SHOWN: usize = 10;
    let mut lines: Vec<String> = failures.iter().take(SHOWN).map(FaceError::to_string).collect();
    if failures.len() > SHOWN {
        lines.push(format!("and {} more faces", failures.len() - SHOWN));
    }
    lines.join("\n  ") + "\n  --partial goes on without the faces that cannot be meshed"
}

/// A part on its way to being meshed at one tolerance.
struct Task {
    part: MeshedPart,
    /// In the part's own units.
    tolerance: f64,
    faces: usize,
}

/// What meshing a part found.
#[derive(Default)]
struct Findings {
    deviation: f64,
    failures: Vec<FaceError>,
}

impl Model {
    /// For each part, points whose hull is close to its own, in its own coordinates.
    pub fn hulls(&self) -> Vec<Cow<'_, [Vec3]>> {
        let hulls = self.parts.par_iter().map(|part| match &part.geometry {
            Geometry::Exact(brep) => tessellate::extreme_points(brep).into(),
            Geometry::Mesh(mesh) => mesh.positions.as_slice().into(),
        });
        hulls.collect()
    }

    /// A box close to the least one round the model, found without meshing it.
    pub fn bounds(&self) -> Bounds {
        let hulls = self.hulls();
        super::placed_bounds(&hulls, &super::own_bounds(&hulls), &self.instances)
    }

    /// Meshes the parts that are placed. The scene has the model's instances, in the same order, less those that a
    /// section removes.
    pub fn mesh(mut self, options: &MeshOptions, needs: &Needs) -> Result<Scene, MeshError> {
        options.check()?;
        let is_exact = |instance: &Instance| matches!(self.parts[instance.part].geometry, Geometry::Exact(_));
        let any_exact = self.instances.iter().any(is_exact);
        let usual = LazyCell::new(|| {
            let diagonal = if any_exact { self.bounds().diagonal() } else { 0.0 };
            // A model without size has no triangles at any tolerance, but its faces still say what is wrong.
            if diagonal > 0.0 { diagonal * RELATIVE_TOLERANCE } else { 1.0 }
        });
        let tolerance = |(index, instance): (usize, &Instance)| {
            let given = options.tolerance.or_else(|| self.meshing.get(instance.part)?.tolerance);
            given.or_else(|| Some(needs.tolerances.as_ref()?[index])).unwrap_or_else(|| *usual)
        };
        let tolerances: Vec<f64> = self.instances.iter().enumerate().map(tolerance).collect();
        let exact_ones = self.instances.iter().zip(&tolerances).filter(|(instance, _)| is_exact(instance));
        let tolerance = exact_ones.map(|(_, &tolerance)| tolerance).reduce(f64::max);

        let mut tasks = self.take_tasks(&tolerances, options);
        let faces = tasks.iter().map(|task| task.faces).sum();
        let face_done = || needs.progress.iter().for_each(|progress| progress(faces));
        let triangles = AtomicUsize::new(0);
        let run = |task: &mut Task| {
            let findings = task.tessellate(options, needs, &face_done)?;
            let count = if task.part.exact { task.part.mesh.triangles.len() } else { 0 };
            if triangles.fetch_add(count, Ordering::Relaxed) + count > MAX_TRIANGLES {
                return Err(TooFine);
            }
            if options.section.is_none() {
                finish(&mut task.part, options, needs);
            }
            Ok(findings)
        };
        let findings: Vec<Findings> = tasks.par_iter_mut().with_max_len(1).map(run).collect::<Result<_, _>>()?;

        let deviations =
            self.instances.iter().map(|placed| findings[placed.part].deviation * placed.placement.stretch());
        let deviation = any_exact.then(|| deviations.fold(0.0, f64::max));
        let failures: Vec<FaceError> = findings.into_iter().flat_map(|found| found.failures).collect();
        // A part that is meshed at several levels fails at each.
        let distinct = Distinct::by(failures.len(), |index| (failures[index].entity, &failures[index].cause));
        let missing: Vec<FaceError> = distinct.firsts.iter().map(|&index| failures[index as usize].clone()).collect();
        if !missing.is_empty() && !options.partial {
            return Err(MeshError::Faces(missing));
        }
        if tasks.iter().all(|task| task.part.mesh.triangles.is_empty()) {
            return Err(MeshError::Empty);
        }
        let mut scene = Scene {
            parts: tasks.into_iter().map(|task| task.part).collect(),
            instances: self.instances,
            nodes: self.nodes,
            materials: self.materials,
            tolerance,
            deviation,
            missing,
        };
        if let Some(section) = &options.section {
            scene.cut(section, options.section_flip)?;
            scene.parts.par_iter_mut().for_each(|part| finish(part, options, needs));
        }
        Ok(scene)
    }

    /// Moves the parts into one task for each part and level, and makes the instances name tasks instead of parts.
    /// A part's levels are the finest tolerance that it needs, times the powers of two.
    fn take_tasks(&mut self, tolerances: &[f64], options: &MeshOptions) -> Vec<Task> {
        let own: Vec<f64> =
            self.instances.iter().zip(tolerances).map(|(i, world)| world / i.placement.stretch()).collect();
        let mut finest = vec![f64::INFINITY; self.parts.len()];
        for (instance, &tolerance) in self.instances.iter().zip(&own) {
            finest[instance.part] = finest[instance.part].min(tolerance);
        }
        let mut parts: Vec<MeshedPart> = self.parts.drain(..).map(|part| unmeshed(part.name, part.geometry)).collect();
        parts.iter_mut().zip(self.meshing.drain(..)).for_each(|(part, meshing)| part.meshing = Some(meshing));
        let level = |(instance, tolerance): (&Instance, f64)| {
            let ratio = if parts[instance.part].exact { tolerance / finest[instance.part] } else { 1.0 };
            // A scene scales its objects freely, and a millimetre of texture is one of the world.
            let is_metric =
                parts[instance.part].meshing.as_ref().is_some_and(|own| options.uv.or(own.uv) == Some(UvMode::Metric));
            let scale = is_metric.then(|| (libm::cbrt(instance.placement.linear.determinant().abs()) as f32).to_bits());
            (instance.part, libm::ilogb(ratio).max(0), scale)
        };
        let levels: Vec<(usize, i32, Option<u32>)> = self.instances.iter().zip(own).map(level).collect();
        let distinct = Distinct::by(levels.len(), |index| levels[index]);
        for (instance, &task) in self.instances.iter_mut().zip(&distinct.ids) {
            instance.part = task as usize;
        }
        let task = |&first: &u32| {
            let (index, level, scale) = levels[first as usize];
            let may_recur = parts[index].exact || scale.is_some();
            let mut part = if may_recur { parts[index].clone() } else { std::mem::take(&mut parts[index]) };
            part.metric_scale = scale.map(f32::from_bits);
            let faces = if part.exact { self.instances[first as usize].materials.len() } else { 0 };
            Task { part, tolerance: libm::scalbn(finest[index], level), faces }
        };
        distinct.firsts.iter().map(task).collect()
    }
}

fn unmeshed(name: String, geometry: Geometry) -> MeshedPart {
    match geometry {
        Geometry::Exact(brep) => MeshedPart {
            name,
            exact: true,
            solid: brep.is_closed(),
            brep: Some(Arc::new(brep)),
            ..MeshedPart::default()
        },
        Geometry::Mesh(mesh) => MeshedPart { name, mesh, ..MeshedPart::default() },
    }
}

impl MeshedPart {
    /// The options that count for it: those that are given, and otherwise its own.
    fn options<'a>(&self, given: &'a MeshOptions) -> Cow<'a, MeshOptions> {
        self.meshing.as_ref().map_or(Cow::Borrowed(given), |own| Cow::Owned(given.clone().or(own)))
    }
}

impl Task {
    fn tessellate(
        &mut self,
        options: &MeshOptions,
        needs: &Needs,
        face_done: &(dyn Fn() + Sync),
    ) -> Result<Findings, TooFine> {
        let Some(brep): Option<&Brep> = self.part.brep.as_deref() else { return Ok(Findings::default()) };
        let options = self.part.options(options);
        let attributes = needs.uvs || needs.edges || needs.normals && options.normal_mode() == NormalMode::Analytic;
        let needed = needs.angle.filter(|_| options.angle.is_none() && options.tolerance.is_none());
        let angle = needed.map_or(options.angle(), f64::to_radians);
        let settings = Settings { tolerance: self.tolerance, angle, attributes };
        let mut meshed = tessellate::tessellate(brep, &settings, face_done)?;
        // In a scene, a face's number alone does not say whose it is.
        if self.part.meshing.is_some() && !self.part.name.is_empty() {
            meshed.failures.iter_mut().for_each(|failure| failure.cause += &format!(", in {:?}", self.part.name));
        }
        self.part.solid &= meshed.failures.is_empty();
        self.part.mesh = meshed.mesh;
        self.part.parameters = meshed.parameters;
        Ok(Findings { deviation: meshed.deviation, failures: meshed.failures })
    }
}

/// Gives a meshed part the normals and texture coordinates that were asked for.
fn finish(part: &mut MeshedPart, options: &MeshOptions, needs: &Needs) {
    let options = part.options(options);
    let fallback = (needs.textured && part.mesh.uvs.is_empty()).then_some(UvMode::Box);
    if let Some(mode) = options.uv.filter(|&mode| needs.uvs && mode != UvMode::Face).or(fallback) {
        part.map_uvs(mode, options.crease());
    }
    let mesh = &mut part.mesh;
    let averages = needs.normals
        && match options.normal_mode() {
            NormalMode::Analytic => mesh.normals.is_empty(),
            mode => mode == NormalMode::Averaged,
        };
    let fans = (needs.edges || averages).then(|| Fans::new(mesh, averages || !part.exact));
    if let Some(fans) = fans.as_ref().filter(|_| needs.edges) {
        part.edges = mesh.edges(fans, options.crease(), part.exact);
    }
    if needs.uvs {
        if let Some(scale) = part.metric_scale {
            mesh.uvs.as_flattened_mut().iter_mut().for_each(|length| *length *= scale);
        }
        options.place_uvs(&mut mesh.uvs);
    }
    let sources = match fans.filter(|_| averages) {
        Some(fans) => mesh.set_averaged_normals(&fans, options.crease(), part.exact),
        None if needs.normals && options.normal_mode() == NormalMode::Face => mesh.set_face_normals(),
        None => return,
    };
    part.parameters = gather(&part.parameters, &sources);
}
