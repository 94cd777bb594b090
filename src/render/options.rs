//! The options of drawing. The same names serve the command line and files of settings.

use std::path::PathBuf;
use std::str::FromStr;

use clap::{Args, ValueEnum};
use serde::{Deserialize, Deserializer};

use super::RenderError;
use super::engine::{Engine, MAX_DEPTH, MAX_PATCHES, MAX_SAMPLES, ToneMap};
use crate::scene::{Color, Light, Preset, Projection, View, numbers};

/// The most pixels along a side of a picture.
pub const MAX_SIDE: u32 = 32_768;
/// The most frames of a turntable.
pub const MAX_FRAMES: u32 = 3600;
/// The most views on a sheet, and the most lights.
pub const MAX_LIST: usize = 64;

/// How a picture is drawn. An option that is not given takes its default.
#[derive(Clone, Debug, Default, Args, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
#[command(about = None, long_about = None)]
pub struct Options {
    /// The size of the picture, in pixels [default: 1280x960]
    #[arg(long, value_name = "WxH", help_heading = "Picture")]
    pub size: Option<Size>,
    /// A colour's name, #rrggbb, or transparent [default: white]
    #[arg(long, value_name = "COLOR", help_heading = "Picture")]
    pub background: Option<Background>,
    /// Encode light with this power instead of the sRGB curve
    #[arg(long, value_name = "G", help_heading = "Picture", allow_negative_numbers = true)]
    pub gamma: Option<f64>,
    /// Turn once round the model in so many frames, for .gif and .apng
    #[arg(long, value_name = "FRAMES", help_heading = "Picture")]
    pub turntable: Option<u32>,
    /// Draw a picture for each eye
    #[arg(long, value_name = "KIND", help_heading = "Picture")]
    pub stereo: Option<Stereo>,
    /// Show the directions of X, Y and Z
    #[arg(long, help_heading = "Picture")]
    pub axes: bool,
    /// Show the overall dimensions
    #[arg(long, help_heading = "Picture")]
    pub dimensions: bool,
    /// The scale of an SVG drawing, as in 1:2 [default: the largest usual one that fits A4]
    #[arg(long, value_name = "PAPER:MODEL", help_heading = "Picture")]
    pub scale: Option<Scale>,

    /// iso, front, back, left, right, top, bottom, dimetric, trimetric, cabinet, cavalier or AZIMUTH:ELEVATION; a list
    /// makes a sheet [default: iso]
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true, help_heading = "Camera")]
    #[serde(deserialize_with = "views")]
    pub view: Vec<View>,
    /// Arrange a sheet in first-angle projection instead of third-angle
    #[arg(long, help_heading = "Camera")]
    pub first_angle: bool,
    /// [default: orthographic; perspective with --eye, --fov or --stereo]
    #[arg(long, value_name = "KIND", help_heading = "Camera")]
    pub projection: Option<Projection>,
    /// The angle that the model fills; with --eye, that the picture's height fills [default: 30; with --eye, 45]
    #[arg(long, value_name = "DEG", help_heading = "Camera", allow_negative_numbers = true)]
    pub fov: Option<f64>,
    /// Enlarge the picture about its middle [default: 1]
    #[arg(long, value_name = "FACTOR", help_heading = "Camera", allow_negative_numbers = true)]
    pub zoom: Option<f64>,
    /// Where the camera stands, instead of --view
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true, help_heading = "Camera")]
    pub eye: Option<[f64; 3]>,
    /// The point in the middle of the picture [default: the middle of the model]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true, help_heading = "Camera")]
    pub target: Option<[f64; 3]>,
    /// Leave out what is nearer than this to --eye, or without one to the front of the model's bounds
    #[arg(long, value_name = "MM", help_heading = "Camera", allow_negative_numbers = true)]
    pub near: Option<f64>,
    /// Leave out what is farther than this, measured as --near is
    #[arg(long, value_name = "MM", help_heading = "Camera", allow_negative_numbers = true)]
    pub far: Option<f64>,

    /// [default: shaded; for SVG, hidden-line]
    #[arg(long, help_heading = "Lines")]
    pub style: Option<Style>,
    /// Which edges are drawn [default: feature]
    #[arg(long, value_name = "WHICH", help_heading = "Lines")]
    pub edges: Option<Edges>,
    /// What becomes of hidden lines [default: removed]
    #[arg(long, value_name = "HOW", help_heading = "Lines")]
    pub hidden: Option<Hidden>,
    /// [default: nearly black; without shading on a dark background, nearly white]
    #[arg(long, value_name = "COLOR", help_heading = "Lines")]
    pub line_color: Option<Color>,
    /// [default: about 1.2, and more in large pictures]
    #[arg(long, value_name = "PIXELS", help_heading = "Lines", allow_negative_numbers = true)]
    pub line_width: Option<f64>,
    /// Move each part away from the middle by this many times its distance
    #[arg(long, value_name = "F", help_heading = "Lines", allow_negative_numbers = true)]
    pub explode: Option<f64>,
    /// Show a property of the mesh
    #[arg(long, value_name = "WHAT", help_heading = "Lines")]
    pub inspect: Option<Inspection>,

    /// [default: phong]
    #[arg(long, value_name = "MODE", help_heading = "Material")]
    pub shading: Option<Shading>,
    /// Makes the whole model of one material
    #[arg(long, value_name = "NAME", ignore_case = true, help_heading = "Material")]
    pub material: Option<Preset>,
    /// Replaces the model's own colours
    #[arg(long, help_heading = "Material")]
    pub color: Option<Color>,
    /// What surfaces reflect of ambient light [default: their colour]
    #[arg(long, value_name = "COLOR", help_heading = "Material")]
    pub ambient: Option<Color>,
    /// The colour of highlights [default: dark grey]
    #[arg(long, value_name = "COLOR", help_heading = "Material")]
    pub specular: Option<Color>,
    /// The exponent of highlights: the larger, the tighter [default: 16]
    #[arg(long, value_name = "N", help_heading = "Material", allow_negative_numbers = true)]
    pub shininess: Option<f64>,
    /// Replaces the model's own opacity, from 0 to 1
    #[arg(long, value_name = "A", help_heading = "Material", allow_negative_numbers = true)]
    pub opacity: Option<f64>,
    /// A built-in texture's name or number (see `facetry textures`), or a PNG or JPEG file
    #[arg(long, value_name = "NAME", help_heading = "Material")]
    #[serde(deserialize_with = "name_or_number")]
    pub texture: Option<PathBuf>,
    /// An image of normals in tangent space, with green along +v
    #[arg(long, value_name = "FILE", help_heading = "Material")]
    pub normal_map: Option<PathBuf>,
    /// Surroundings to mirror, or with pathtrace and radiosity to be lit by: an equirectangular HDR, EXR, PNG or JPEG
    /// image, or a built-in texture
    #[arg(long, value_name = "FILE", help_heading = "Material")]
    pub environment: Option<PathBuf>,
    /// How much of the environment is mirrored, from 0 to 1 [default: 0.7]
    #[arg(long, value_name = "SHARE", help_heading = "Material", allow_negative_numbers = true)]
    pub reflectivity: Option<f64>,

    /// Replaces the studio lights, and may repeat: ambient, directional:from=X,Y,Z, point:at=X,Y,Z, spot:… or area:…
    #[arg(long, value_name = "SPEC", help_heading = "Light")]
    #[serde(deserialize_with = "lights")]
    pub light: Vec<Light>,
    /// Let the model cast shadows
    #[arg(long, help_heading = "Light")]
    pub shadows: bool,
    /// Cast shadows, and catch them on an unseen floor under the model
    #[arg(long, help_heading = "Light")]
    pub ground: bool,
    /// Darken creases and hollows
    #[arg(long, alias = "ao", help_heading = "Light")]
    pub ambient_occlusion: bool,
    /// Fade what is far away into the background
    #[arg(long, help_heading = "Light")]
    pub depth_cue: bool,
    /// Doubles the light so many times [default: 0]
    #[arg(long, value_name = "STOPS", help_heading = "Light", allow_negative_numbers = true)]
    pub exposure: Option<f64>,
    /// What becomes of light brighter than white [default: clip; with pathtrace and radiosity in the studio or an HDR
    /// environment, soft]
    #[arg(long, value_name = "CURVE", help_heading = "Light")]
    pub tone_map: Option<ToneMap>,

    /// How the light is found [default: raster]
    #[arg(long, ignore_case = true, help_heading = "Engine")]
    pub engine: Option<Engine>,
    /// Rays for each traced pixel, or with radiosity from each corner of a patch [default: 4; pathtrace, 8 to 64;
    /// radiosity, 32 to 512]
    #[arg(long, value_name = "N", help_heading = "Engine")]
    pub samples: Option<u32>,
    /// The most times that a ray or light is passed on [default: 16; pathtrace, 64; radiosity, 256]
    #[arg(long, alias = "bounces", value_name = "N", help_heading = "Engine")]
    pub depth: Option<u32>,
    /// How many patches radiosity divides the model into [default: 100000 more than its triangles]
    #[arg(long, value_name = "N", help_heading = "Engine")]
    pub patches: Option<u32>,
    /// Picks other random numbers [default: 0]
    #[arg(long, value_name = "N", help_heading = "Engine")]
    pub seed: Option<u32>,
    /// Leave the path tracer's noise in the picture
    #[arg(long, help_heading = "Engine")]
    pub no_denoise: bool,
    /// Leave out the shadow on the studio's floor, which pathtrace and radiosity draw
    #[arg(long, help_heading = "Engine")]
    pub no_ground: bool,
}

/// How surfaces are coloured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shading {
    /// Lit with each triangle's own normal
    Flat,
    /// Lit at the vertices
    Gouraud,
    /// Lit at each pixel
    #[default]
    Phong,
    /// The colour or texture as it is
    Unlit,
    /// The world's normal n as (n + 1) / 2
    Normals,
}

/// Which edges are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Edges {
    None,
    /// Sharp edges and outlines
    #[default]
    Feature,
    /// Those of every triangle
    Mesh,
}

/// Whether surfaces are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Style {
    #[default]
    Shaded,
    /// All lines, and no surfaces
    Wireframe,
    /// The lines that surfaces do not hide
    HiddenLine,
}

/// What becomes of the lines behind surfaces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hidden {
    #[default]
    Removed,
    Dashed,
}

/// How the two eyes' pictures are joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stereo {
    /// The left eye's in red, the right eye's in cyan
    Anaglyph,
    /// The left eye's on the left
    SideBySide,
}

/// A property of the mesh to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Inspection {
    /// A needle along the normal of each vertex
    Normals,
    /// Mirrored stripes, which break where surfaces do not meet smoothly
    Zebra,
    /// Open edges in red; flipped faces and insides in magenta
    Defects,
    /// The distance from the exact surface, as a heat map
    Deviation,
    /// The triangles where their texture coordinates put them
    Uv,
}

/// A width and height in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Size(pub [u32; 2]);

impl Default for Size {
    fn default() -> Self {
        Self([1280, 960])
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let sides =
            text.split_once(['x', 'X', '×']).map(|(width, height)| (width.trim().parse(), height.trim().parse()));
        match sides {
            Some((Ok(width), Ok(height))) => Ok(Self([width, height])),
            _ => Err(format!("'{text}' is not a size; give the width and height in pixels, as in 1920x1080")),
        }
    }
}

/// What is behind the model; `None` for nothing.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Background(pub Option<Color>);

impl FromStr for Background {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let color = (!text.eq_ignore_ascii_case("transparent")).then(|| text.parse());
        color.transpose().map(Self).map_err(|error: String| error + ", or transparent")
    }
}

/// Millimetres on paper for each of the model.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Scale(pub f64);

impl FromStr for Scale {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let ratio = numbers(&text.replace(':', ",")).map(|[paper, model]| paper / model).or(text.parse().ok());
        let scale = ratio.filter(|ratio: &f64| ratio.is_normal() && *ratio > 0.0).map(Self);
        scale.ok_or_else(|| format!("'{text}' is not a scale; give one such as 1:2 or 5:1"))
    }
}

from_text!(Size, Background, Scale);

fn point(text: &str) -> Result<[f64; 3], &'static str> {
    numbers(text).ok_or("expected three numbers, as in 10,-20,5")
}

/// A setting that may be written in more than one way.
#[derive(Deserialize)]
#[serde(untagged)]
enum Written {
    Number(u64),
    One(String),
    Many(Vec<String>),
}

impl Written {
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
        Ok(match Self::deserialize(deserializer)? {
            Self::Number(number) => vec![number.to_string()],
            Self::One(text) => vec![text],
            Self::Many(texts) => texts,
        })
    }
}

fn views<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<View>, D::Error> {
    Written::read(deserializer)?
        .join(",")
        .split(',')
        .map(|text| text.parse().map_err(serde::de::Error::custom))
        .collect()
}

fn lights<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Light>, D::Error> {
    Written::read(deserializer)?.iter().map(|text| text.parse().map_err(serde::de::Error::custom)).collect()
}

fn name_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<PathBuf>, D::Error> {
    Ok(Some(Written::read(deserializer)?.join(",").into()))
}

impl Options {
    /// The images that it names, which may be files.
    pub fn images(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.texture, &self.normal_map, &self.environment].into_iter().flatten()
    }

    pub(super) fn size(&self) -> [u32; 2] {
        self.size.unwrap_or_default().0
    }

    /// `None` where it is transparent.
    pub(super) fn background(&self) -> Option<Color> {
        self.background.map_or(Some(Color::WHITE), |background| background.0)
    }

    pub(super) fn views(&self) -> &[View] {
        if self.view.is_empty() { &[View::ISO] } else { &self.view }
    }

    pub(super) fn projection(&self) -> Projection {
        let implied = self.eye.is_some() || self.fov.is_some() || self.stereo.is_some();
        self.projection.unwrap_or(if implied { Projection::Perspective } else { Projection::Orthographic })
    }

    pub(super) fn style(&self) -> Style {
        self.style.unwrap_or_default()
    }

    pub(super) fn shading(&self) -> Shading {
        self.shading.unwrap_or_default()
    }

    pub(super) fn edges(&self) -> Edges {
        self.edges.unwrap_or_default()
    }

    pub(super) fn casts_shadows(&self) -> bool {
        self.shadows || self.ground || self.engine() == Engine::Raytrace
    }

    pub(super) fn inspects(&self, inspection: Inspection) -> bool {
        self.inspect == Some(inspection)
    }

    pub(super) fn line_width(&self) -> f64 {
        let [width, height] = self.size();
        self.line_width.unwrap_or((f64::from(width.min(height)) / 880.0).clamp(1.1, 6.0))
    }

    /// Refuses values that are out of range, and options that contradict one another.
    pub(crate) fn check(&self) -> Result<(), RenderError> {
        let range = |name: &str, value: Option<f64>, least: f64, most: f64| match value {
            Some(value) if !(least..=most).contains(&value) => {
                Err(RenderError::Option(format!("--{name} must be from {least} to {most}, not {value}")))
            }
            _ => Ok(()),
        };
        for side in self.size() {
            range("size: each side", Some(side.into()), 1.0, MAX_SIDE.into())?;
        }
        range("gamma", self.gamma, 0.1, 10.0)?;
        range("turntable", self.turntable.map(f64::from), 1.0, MAX_FRAMES.into())?;
        range("fov", self.fov, 0.1, 170.0)?;
        range("zoom", self.zoom, 0.001, 1000.0)?;
        range("near", self.near, 0.0, 1e15)?;
        range("far", self.far, 0.0, 1e15)?;
        range("line-width", self.line_width, 0.1, 16.0)?;
        range("explode", self.explode, 0.0, 100.0)?;
        range("shininess", self.shininess, 0.0, 10_000.0)?;
        range("opacity", self.opacity, 0.0, 1.0)?;
        range("reflectivity", self.reflectivity, 0.0, 1.0)?;
        range("exposure", self.exposure, -30.0, 30.0)?;
        range("samples", self.samples.map(f64::from), 1.0, MAX_SAMPLES.into())?;
        range("depth", self.depth.map(f64::from), 0.0, MAX_DEPTH.into())?;
        range("patches", self.patches.map(f64::from), 1.0, MAX_PATCHES.into())?;
        range("view: the number of views", Some(self.view.len() as f64), 0.0, MAX_LIST as f64)?;
        range("light: the number of lights", Some(self.light.len() as f64), 0.0, MAX_LIST as f64)?;
        for coordinate in self.eye.into_iter().chain(self.target).flatten() {
            range("eye and --target", Some(coordinate), -1e15, 1e15)?;
        }
        self.check_engine()?;
        let conflicts = [
            (self.ground && self.no_ground, "--ground and --no-ground contradict each other"),
            (self.eye.is_some() && !self.view.is_empty(), "--eye and --view both say where to look from; give one"),
            (self.eye.is_some() && self.eye == self.target, NO_DIRECTION),
            (self.far.is_some_and(|far| far <= self.near.unwrap_or(0.0)), "--far must be beyond --near"),
            (
                self.style() != Style::Shaded && self.edges() == Edges::None,
                "this --style with --edges none draws nothing",
            ),
            (self.reflectivity.is_some() && self.environment.is_none(), "--reflectivity needs an --environment"),
        ];
        conflicts
            .iter()
            .find(|conflict| conflict.0)
            .map_or(Ok(()), |conflict| Err(RenderError::Option(conflict.1.into())))
    }
}

pub(super) const NO_DIRECTION: &str =
    "the camera has no direction, as its eye is at its target; give two points, as in --eye 10,-20,5 --target 0,0,0";
