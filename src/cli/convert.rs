//! `facetry convert`: a model to mesh files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::Status;
use super::batch::{self, Inputs};
use super::input::value_names;
use super::job::Job;
use super::output::is_pipe;
use super::plan::is_per_part;
use super::progress::Progress;
use crate::formats::{self, Format, UniqueNames, WriteOptions, file_name};
use crate::mesh::Distinct;
use crate::render::{Baking, load_texture};
use crate::scene::{Color, Instance, MeshOptions, Needs, Node, Scene, Texture, UvMode};

/// Writes a model as STL, OBJ, PLY, glTF, GLB or 3MF. A closed solid gives a closed mesh.
#[derive(Args)]
pub struct Convert {
    /// A file to write, or - for standard output; may repeat, and may hold {stem}, {dir}, {part} and a scene's parameters
    #[arg(short, long, value_name = "FILE", required = true)]
    output: Vec<PathBuf>,
    /// The format of outputs whose name does not say: stl, obj, ply, gltf, glb or 3mf
    #[arg(long, ignore_case = true, hide_possible_values = true)]
    format: Option<Format>,
    /// Write STL and PLY as text
    #[arg(long)]
    ascii: bool,
    /// Move the centre of the model's bounds to the origin
    #[arg(long)]
    recenter: bool,
    /// Replaces the model's own colours
    #[arg(long)]
    color: Option<Color>,
    /// A built-in texture's name or number, or a PNG or JPEG file, for any format but STL
    #[arg(long, value_name = "NAME")]
    texture: Option<PathBuf>,
    /// Bake each curved part's exact normals into a map of so many texels a side, for OBJ and glTF
    #[arg(long, value_name = "SIZE", value_parser = clap::value_parser!(u32).range(16..=16_384))]
    #[arg(conflicts_with_all = ["uv", "uv_origin", "uv_repeat", "uv_scale", "engine"])]
    bake_normals: Option<u32>,
    #[command(flatten)]
    baking: Baking,
    #[command(flatten)]
    mesh: MeshOptions,
    #[command(flatten)]
    inputs: Inputs,
}

impl Convert {
    pub fn run(&self) -> Result<Status> {
        self.inputs.repeat(|| self.convert())
    }

    pub fn may_be_brief(&self) -> bool {
        self.inputs.are_one_small_model() && self.bake_normals.is_none() && self.images().next().is_none()
    }

    fn convert(&self) -> Result<Status> {
        self.inputs.note(self.images().map(PathBuf::as_path));
        self.mesh.check()?;
        ensure!(self.mesh.normals.len() <= 1, "a mesh file holds one kind of normals; a list is for `render`");
        let formats: Vec<Format> = self.output.iter().map(|path| self.format_of(path)).collect::<Result<_>>()?;
        let lit = self.baking.renderer(None)?;
        ensure!(
            lit.is_none() || !formats.contains(&Format::Stl),
            "STL has no colours for --engine; write PLY, OBJ, glTF or 3MF"
        );
        let needs = Needs {
            normals: lit.is_some() || formats.iter().any(|format| format.needs().normals),
            uvs: lit.is_some() || formats.iter().any(|format| format.needs().uvs),
            textured: self.texture.is_some(),
            ..Needs::default()
        };
        let holds_maps = formats.iter().any(|format| matches!(format, Format::Obj | Format::Gltf | Format::Glb));
        ensure!(holds_maps || self.bake_normals.is_none(), "--bake-normals needs an OBJ or glTF output");
        ensure!(needs.uvs || self.texture.is_none(), "--texture needs an OBJ, PLY, glTF or 3MF output");
        let texture = self.texture.as_deref().map(|path| load_texture("texture", path)).transpose()?.map(Arc::new);
        // A baked map needs its atlas as it is, whatever a scene says.
        let (uv_origin, ones) = (Some([0.0; 2]), Some([1.0; 2]));
        let atlas =
            MeshOptions { uv: Some(UvMode::Unfold), uv_origin, uv_repeat: ones, uv_scale: ones, ..self.mesh.clone() };
        let meshing = if self.bake_normals.is_some() { &atlas } else { &self.mesh };
        batch::run(&self.inputs, &self.output, |job| {
            let model = job.read()?;
            job.provenance.files.extend(self.images().cloned());
            let mut scene = job.mesh(model, meshing, needs.clone())?;
            self.repaint(&mut scene, texture.as_ref());
            self.bake_normals.into_iter().try_for_each(|size| job.time("bake", || scene.bake_normals(size)))?;
            if let Some(shared) = &lit {
                let own =
                    job.entry().shot().map(|shot| self.baking.renderer(Some(&shot.render))).transpose()?.flatten();
                let progress = Progress::new("steps", !job.in_batch());
                scene =
                    job.time("bake", || own.as_ref().unwrap_or(shared).bake(&scene, &|steps| progress.step(steps)))?;
                job.note(&scene);
            }
            if self.recenter {
                let centre = scene.bounds().centre();
                scene.instances.iter_mut().for_each(|instance| instance.placement.translation -= centre);
            }
            let (per_part, whole): (Vec<usize>, Vec<usize>) =
                (0..formats.len()).partition(|&at| is_per_part(&self.output[at]));
            for template in whole {
                self.write(job, &job.output(template), formats[template], &scene)?;
            }
            if !per_part.is_empty() {
                for_each_part(&mut scene, |name, part| {
                    per_part.iter().try_for_each(|&at| self.write(job, &job.part_output(at, name), formats[at], part))
                })?;
            }
            job.discard(scene);
            Ok(Status::Fine)
        })
    }

    fn images(&self) -> impl Iterator<Item = &PathBuf> {
        self.texture.iter().chain(&self.baking.environment)
    }

    fn repaint(&self, scene: &mut Scene, texture: Option<&Arc<Texture>>) {
        if self.color.is_some() || texture.is_some() {
            scene.parts.iter_mut().for_each(|part| part.mesh.colors.clear());
            scene
                .materials
                .iter_mut()
                .for_each(|material| (material.color, material.texture) = (self.color, texture.cloned()));
        }
    }

    fn format_of(&self, path: &Path) -> Result<Format> {
        Format::of_path(path).or(self.format).filter(|format| Format::WRITTEN.contains(format)).with_context(|| {
            let names = value_names(&Format::WRITTEN);
            format!("{}: the extension, or else --format, must be one of {names}", path.display())
        })
    }

    fn write(&self, job: &mut Job, path: &Path, format: Format, scene: &Scene) -> Result<()> {
        let stem = path.file_stem().filter(|_| !is_pipe(path)).map(|stem| stem.to_string_lossy());
        let options = WriteOptions { ascii: self.ascii, stem: stem.as_deref() };
        for companion in job.write(path, |out| Ok(formats::write(format, scene, &options, out)?))? {
            job.write(&path.with_file_name(&companion.name), |out| Ok(out.write_all(&companion.bytes)?))?;
        }
        Ok(())
    }
}

/// Calls `take` with a name for a file, and a scene of one part where it is first placed. A part's mirror image is
/// another part, and so is a scene's object of another size or name.
fn for_each_part(scene: &mut Scene, mut take: impl FnMut(&str, &Scene) -> Result<()>) -> Result<()> {
    let instances = &scene.instances;
    let distinct = Distinct::by(instances.len(), |index| {
        let instance @ Instance { part, placement, .. } = &instances[index];
        let lengths = placement.linear.column_iter().map(|axis| (axis.norm() as f32).to_bits()).collect::<Vec<_>>();
        let is_of_scene = scene.parts[*part].meshing.is_some();
        (part, placement.mirrors(), is_of_scene.then(|| (lengths, scene.name_of(instance, &scene.parts[*part]))))
    });
    let mut alone = Scene { materials: scene.materials.clone(), tolerance: scene.tolerance, ..Scene::default() };
    let mut names = UniqueNames::default();
    for instance in distinct.firsts.iter().map(|&first| &instances[first as usize]) {
        let part = std::mem::take(&mut scene.parts[instance.part]);
        let own = scene.name_of(instance, &part);
        let name = names.take(&file_name(own));
        alone.nodes = vec![Node { name: own.into(), parent: None }];
        alone.instances = vec![Instance { part: 0, node: 0, ..instance.clone() }];
        alone.parts = vec![part];
        if alone.triangle_count() > 0 {
            take(&name, &alone)?;
        }
        scene.parts[instance.part] = alone.parts.remove(0);
    }
    Ok(())
}
