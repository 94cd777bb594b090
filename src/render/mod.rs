//! Scenes to pictures.
//!
//! A [`Renderer`] holds checked [`Options`] and the images that they name. It meshes a model as finely as the picture
//! needs, and composes the result into a [`Picture`]: `layout` places the views and fits their cameras, and `stage`
//! applies the options to materials. The picture is then drawn by `raster` and `shader` and written by `encode`, or
//! drawn as vectors by `drawing`. The other engines, `trace` and `radiosity`, colour the surfaces with `rays` instead,
//! and leave the lines to `raster`.

mod canvas;
mod coinciding;
mod deviation;
mod drawing;
mod encode;
mod engine;
mod fallback;
mod hull;
mod lanes;
mod layout;
mod lighting;
mod marks;
mod mipmap;
mod occlusion;
mod options;
mod overlays;
mod radiosity;
mod raster;
mod rays;
mod shader;
mod shadows;
mod stage;
mod text;
mod tone;
mod trace;
mod uv_layout;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use clap::ValueEnum;
pub use fearless_simd::Level;
use image::RgbaImage;

use self::canvas::Canvas;
pub use self::encode::Format;
use self::encode::Frames;
pub use self::engine::{Engine, MAX_DEPTH, MAX_PATCHES, MAX_SAMPLES, ToneMap};
use self::hull::Hull;
use self::layout::Layout;
use self::marks::Pens;
use self::mipmap::{Content, Mipmap};
pub use self::options::*;
pub use self::radiosity::Baking;
use self::radiosity::Solution;
pub use self::raster::MAX_LAYERS;
pub use self::rays::{RayHit, RayScene};
use self::stage::Stage;
pub use self::text::write_text;
use self::trace::Panorama;
use crate::scene::{
    Camera, MeshError, MeshOptions, Model, Needs, NormalMode, Pattern, Projection, Scene, Texture, View,
};

/// So many instances are a crowd, whose members are mostly a few pixels wide.
const CROWD: usize = 4096;

/// Why there is no picture.
#[derive(Debug, thiserror::Error)]
pub enum RenderError {
    /// An option is out of range, or does not go with another or with the model.
    #[error("{0}")]
    Option(String),
    #[error("--{option} {}: {cause}; give {form}", .path.display())]
    Image { option: &'static str, path: PathBuf, cause: String, form: &'static str },
    #[error(transparent)]
    Mesh(#[from] MeshError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// Meshes and draws a model.
pub fn picture(model: Model, meshing: &MeshOptions, options: &Options) -> Result<RgbaImage, RenderError> {
    let renderer = Renderer::new(options)?;
    let panels = renderer.panels(model, meshing)?;
    Ok(renderer.compose(&panels)?.image())
}

/// A scene to draw, with its label for when it stands beside others.
pub struct Panel {
    pub label: String,
    pub scene: Scene,
}

/// Checked options, and the images that they name.
pub struct Renderer {
    options: Options,
    level: Level,
    pens: Pens,
    texture: Option<Arc<Mipmap>>,
    normal_map: Option<Arc<Mipmap>>,
    /// The environment as the shader mirrors it, and as rays see it once any do.
    environment: Option<Mipmap>,
    surroundings: Option<(Texture, OnceLock<Arc<Panorama>>)>,
}

impl Renderer {
    pub fn new(options: &Options) -> Result<Self, RenderError> {
        options.check()?;
        let mut options = options.clone();
        if options.inspects(Inspection::Uv) {
            let top = View::from_direction(crate::geom::Vec3::z());
            (options.view, options.projection, options.eye) = (vec![top], Some(Projection::Orthographic), None);
            options.edges.get_or_insert(Edges::Mesh);
        }
        if options.inspects(Inspection::Uv) || options.inspects(Inspection::Deviation) {
            options.shading.get_or_insert(Shading::Unlit);
        }
        let load = |option, path: &Option<PathBuf>, content| {
            path.as_deref()
                .map(|path| Ok::<_, RenderError>(Arc::new(Mipmap::new(&load_texture(option, path)?, content))))
                .transpose()
        };
        let surroundings = options.environment.as_deref().map(|path| load_texture("environment", path)).transpose()?;
        let mirrored = surroundings.as_ref().filter(|_| !options.engine().is_global());
        Ok(Self {
            texture: load("texture", &options.texture, Content::Colors)?,
            normal_map: load("normal-map", &options.normal_map, Content::Data)?,
            environment: mirrored.map(|texture| Mipmap::new(texture, Content::Colors)),
            surroundings: surroundings.map(|texture| (texture, OnceLock::new())),
            pens: Pens::new(&options),
            level: Level::new(),
            options,
        })
    }

    /// Uses other vector instructions than the best that the processor has. The pictures stay the same.
    pub fn with_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    fn panorama(&self) -> Option<Arc<Panorama>> {
        let (texture, made) = self.surroundings.as_ref()?;
        Some(made.get_or_init(|| Arc::new(Panorama::new(texture, self.level))).clone())
    }

    /// Refuses a format that cannot hold what the options ask for.
    pub fn check(&self, format: Format) -> Result<(), RenderError> {
        let options = &self.options;
        let cause = match format {
            Format::Png | Format::Jpg | Format::Svg if options.turntable.is_some() => {
                "--turntable needs a .gif or .apng file"
            }
            Format::Jpg if options.background().is_none() => {
                "JPEG has no transparency; write a .png, or give --background a colour"
            }
            Format::Svg if options.style() == Style::Shaded => {
                "SVG is for line drawings; give --style hidden-line or wireframe"
            }
            Format::Svg if options.stereo == Some(Stereo::Anaglyph) => "an anaglyph cannot be an SVG drawing",
            _ => return Ok(()),
        };
        Err(RenderError::Option(cause.into()))
    }

    /// Meshes a model as its picture needs, once for each mode of normals.
    pub fn panels(&self, model: Model, meshing: &MeshOptions) -> Result<Vec<Panel>, RenderError> {
        self.mesh(model, meshing, |model, meshing, needs| Ok(model.mesh(meshing, &needs)?))
    }

    /// The same, with `mesh` in place of [`Model::mesh`], so that the caller can time it and show its progress.
    pub fn mesh<E: From<RenderError>>(
        &self,
        mut model: Model,
        meshing: &MeshOptions,
        mut mesh: impl FnMut(Model, &MeshOptions, Needs) -> Result<Scene, E>,
    ) -> Result<Vec<Panel>, E> {
        let options = &self.options;
        let modes = if meshing.normals.is_empty() { &[NormalMode::Analytic] } else { &meshing.normals[..] };
        let labels: Vec<String> =
            modes.iter().filter_map(|mode| Some(mode.to_possible_value()?.get_name().into())).collect();
        if let Some(factor) = options.explode.filter(|&factor| factor > 0.0) {
            model.explode(factor);
        }
        let needs = self.needs(&model, meshing, &labels)?;
        let models = std::iter::repeat_n(model, modes.len());
        let panel = |((model, &mode), label)| {
            // Where no mode is given, a part may have its own.
            let normals = if meshing.normals.is_empty() { Vec::new() } else { vec![mode] };
            let mut scene = mesh(model, &MeshOptions { normals, ..meshing.clone() }, needs.clone())?;
            if !options.inspects(Inspection::Deviation) {
                coinciding::separate(&mut scene);
            }
            Ok(Panel {
                label,
                scene: if options.inspects(Inspection::Uv) { uv_layout::flatten(&scene) } else { scene },
            })
        };
        models.zip(modes).zip(labels).map(panel).collect()
    }

    fn needs(&self, model: &Model, meshing: &MeshOptions, labels: &[String]) -> Result<Needs<'static>, RenderError> {
        let options = &self.options;
        let exact = model.parts.iter().any(|part| matches!(part.geometry, crate::scene::Geometry::Exact(_)));
        if options.inspects(Inspection::Deviation) && !exact {
            return Err(RenderError::Option("--inspect deviation needs exact surfaces: a STEP file or a shape".into()));
        }
        let mut tolerances = None;
        if exact && meshing.tolerance.is_none() && !options.inspects(Inspection::Uv) {
            let hull = Hull::of_model(model);
            if hull.bounds.diagonal() > 0.0 {
                let layout = Layout::new(options, &hull, labels)?;
                let slack = if model.instances.len() >= CROWD { 1.5 } else { 1.0 };
                let tolerance = |index: usize| {
                    slack * layout.tolerance(options, &hull.instance_bounds(&model.instances[index]), &hull.bounds)
                };
                tolerances = Some(crate::parallel::map_many(model.instances.len(), tolerance));
            }
        }
        let textured = |material: &crate::scene::Material| material.texture.is_some() || material.normal_map.is_some();
        let uvs = self.texture.is_some() || self.normal_map.is_some() || model.materials.iter().any(textured);
        Ok(Needs {
            normals: true,
            textured: self.texture.is_some() || self.normal_map.is_some() || options.inspects(Inspection::Uv),
            uvs: uvs || options.inspects(Inspection::Uv) || options.inspects(Inspection::Deviation),
            edges: options.edges() != Edges::None || options.inspects(Inspection::Defects),
            tolerances,
            // The usual angle would give each tiny ball hundreds of triangles.
            angle: (model.instances.len() >= CROWD).then_some(120.0),
            ..Needs::default()
        })
    }

    /// Lays out the views of some scenes, which share the cameras that fit the first. Their meshes need normals and,
    /// for lines, edges: see [`Needs`].
    pub fn compose<'a>(&'a self, panels: &'a [Panel]) -> Result<Picture<'a>, RenderError> {
        let stages: Vec<Stage> = panels.iter().map(|panel| Stage::new(self, &panel.scene)).collect();
        let hull =
            stages.first().map(|stage| &stage.hull).filter(|hull| !hull.bounds.is_empty()).ok_or(MeshError::Empty)?;
        let labels: Vec<String> = panels.iter().map(|panel| panel.label.clone()).collect();
        stages.iter().filter(|_| self.options.engine() == Engine::Radiosity).try_for_each(radiosity::check)?;
        Ok(Picture { layout: Layout::new(&self.options, hull, &labels)?, stages })
    }
}

/// Scenes with their cameras, ready to be drawn.
pub struct Picture<'a> {
    stages: Vec<Stage<'a>>,
    layout: Layout,
}

impl Picture<'_> {
    /// The camera of each view, which may be replaced.
    pub fn cameras(&mut self) -> impl Iterator<Item = &mut Camera> {
        self.layout.shots.iter_mut().map(|shot| &mut shot.camera)
    }

    /// The pixels; of a turntable, those of its first frame.
    pub fn image(&self) -> RgbaImage {
        self.solve(&|| ());
        Canvas::new(&self.stages, &self.layout, 0.0, &|| ()).image()
    }

    /// The stages whose radiosity is yet to be solved.
    fn unsolved(&self) -> impl Iterator<Item = &Stage<'_>> {
        self.stages
            .iter()
            .filter(|stage| stage.renderer.options.engine() == Engine::Radiosity && stage.solution.get().is_none())
    }

    fn solve(&self, step: &(dyn Fn() + Sync)) {
        for stage in self.unsolved() {
            // No lock may be held while threads share the work, so two callers at once would each solve it.
            let solution = Solution::new(stage, &self.layout.shots[0].camera, step);
            stage.solution.get_or_init(|| solution);
        }
    }

    pub fn write(&self, format: Format, out: &mut (dyn Write + Send)) -> Result<(), RenderError> {
        self.write_with_progress(format, out, &|_| ())
    }

    /// Calls `progress` once for each step of the work, with the number of steps in all.
    pub fn write_with_progress(
        &self,
        format: Format,
        out: &mut (dyn Write + Send),
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<(), RenderError> {
        let renderer = self.stages[0].renderer;
        renderer.check(format)?;
        let count = renderer.options.turntable.unwrap_or(1) as usize;
        // A GIF's palette is learnt from up to four frames first.
        let drawn = count + if format == Format::Gif { count.div_ceil(count.div_ceil(4)) } else { 0 };
        let steps =
            drawn * Canvas::steps(&self.layout, renderer.options.engine()) + self.unsolved().count() * radiosity::STEPS;
        let step = || progress(steps);
        self.solve(&step);
        // The camera goes clockwise, so that the model turns the positive way about Z.
        let make = |frame: usize| Canvas::new(&self.stages, &self.layout, -360.0 * frame as f64 / count as f64, &step);
        let frames = Frames { count, make: &make };
        Ok(match format {
            Format::Png | Format::Apng => encode::write_png(&frames, out),
            Format::Gif => encode::write_gif(&frames, out),
            Format::Jpg => encode::write_jpeg(&make(0), out),
            Format::Svg => out.write_all(drawing::svg(&self.stages, &self.layout).as_bytes()),
        }?)
    }
}

/// The image file at a path or, where there is none, the built-in texture of that name.
pub fn load_texture(option: &'static str, path: &Path) -> Result<Texture, RenderError> {
    let built_in = option != "normal-map";
    let pattern = path.to_str().filter(|_| built_in && !path.is_file()).and_then(|name| name.parse::<Pattern>().ok());
    if let Some(pattern) = pattern {
        return Ok(pattern.texture());
    }
    let form = match option {
        "normal-map" => "a PNG or JPEG file",
        "environment" => "an HDR, EXR, PNG or JPEG file, or a name that `facetry textures` lists",
        _ => "a PNG or JPEG file, or a name that `facetry textures` lists",
    };
    let error = |cause: String| RenderError::Image { option, path: path.into(), cause, form };
    Texture::decode(&std::fs::read(path).map_err(|cause| error(cause.to_string()))?)
        .map_err(|cause| error(cause.to_string()))
}
