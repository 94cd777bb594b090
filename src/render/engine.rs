//! The engines, and which options go with each.

use clap::ValueEnum;
use serde::Deserialize;

use super::RenderError;
use super::options::{Inspection, Options, Shading, Style};

/// The most samples of a pixel, or rays from a corner of a patch.
pub const MAX_SAMPLES: u32 = 65_536;
/// The most times that a ray or light is passed on.
pub const MAX_DEPTH: u32 = 256;
/// The most patches of radiosity.
pub const MAX_PATCHES: u32 = 4_000_000;

/// How the light in a picture is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Engine {
    /// The fastest; only mirrors and glass are traced
    #[default]
    Raster,
    /// Exact shadows, mirrors and glass
    Raytrace,
    /// All light, as in a photograph
    Pathtrace,
    /// The light between matte surfaces, solved once for all views
    Radiosity,
}

impl Engine {
    /// Whether surfaces light one another.
    pub(super) fn is_global(self) -> bool {
        matches!(self, Self::Pathtrace | Self::Radiosity)
    }
}

/// What becomes of light that is brighter than white.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ToneMap {
    /// It is cut off
    #[value(alias = "none")]
    #[serde(alias = "none")]
    Clip,
    /// Highlights roll off, and other colours stay true
    Soft,
    /// More contrast, as on film
    Filmic,
}

impl Options {
    pub(super) fn engine(&self) -> Engine {
        self.engine.unwrap_or_default()
    }

    pub(super) fn depth(&self) -> u32 {
        self.depth.unwrap_or(match self.engine() {
            Engine::Raster | Engine::Raytrace => 16,
            Engine::Pathtrace => 64,
            Engine::Radiosity => MAX_DEPTH,
        })
    }

    pub(super) fn seed(&self) -> u32 {
        self.seed.unwrap_or(0)
    }

    /// What the exposure multiplies light by.
    pub(super) fn gain(&self) -> f32 {
        self.exposure.map_or(1.0, |stops| libm::exp2(stops) as f32)
    }

    /// Whether the picture shows how surfaces look in the light, and not a property of the mesh.
    pub(super) fn shows_light(&self) -> bool {
        self.style() == Style::Shaded
            && !matches!(self.shading(), Shading::Unlit | Shading::Normals)
            && matches!(self.inspect, None | Some(Inspection::Normals))
    }

    /// Refuses what the engine cannot draw.
    pub(super) fn check_engine(&self) -> Result<(), RenderError> {
        let engine = self.engine();
        let (traces, global, matte) = (engine != Engine::Raster, engine.is_global(), engine == Engine::Radiosity);
        let refusals = [
            (
                traces && self.style() != Style::Shaded,
                "draws surfaces, and a line drawing has none; leave --engine out",
            ),
            (traces && self.shading() == Shading::Gouraud, "does not light vertices; --shading gouraud is for raster"),
            (global && !self.shows_light(), "shows light; this --shading or --inspect is for raster and raytrace"),
            (global && self.ambient.is_some(), "lets surfaces reflect all light alike, so it takes no --ambient"),
            (global && self.reflectivity.is_some(), "takes no --reflectivity; give a --material such as chrome"),
            (matte && (self.specular.is_some() || self.shininess.is_some()), "has no highlights; use pathtrace"),
            (matte && self.normal_map.is_some(), "is too coarse for a --normal-map; use pathtrace"),
            (!matte && self.patches.is_some(), "has no --patches; they are for --engine radiosity"),
        ];
        let Some((_, cause)) = refusals.iter().find(|refusal| refusal.0) else { return Ok(()) };
        let name = engine.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
        Err(RenderError::Option(format!("--engine {name} {cause}")))
    }
}
