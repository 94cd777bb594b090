//! The tables and keys of a scene. The comments on the keys are what editors show.
//!
//! Scenes that users have stored must stay readable: add keys and forms, and never change or remove one.

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::Deserialize;

use super::shots::settings_schema;
use super::value::{At, Form, Named, Never, Number, Scalar, Tables, Values, Vector, Word};
use crate::formats::{Unit, Up};
use crate::scene::{NormalMode, UvMode};

/// Declares tables, which refuse the keys that they do not have.
macro_rules! tables {
    ($($table:item)*) => {$(
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case", deny_unknown_fields, expecting = "a table")]
        $table
    )*};
}

/// Declares tables that end with the keys of meshing. serde's `flatten` would lose their places and allow unknown keys.
macro_rules! meshed_tables {
    ($($(#[$about:meta])* pub struct $name:ident { $($keys:tt)* })*) => {tables! {$(
        $(#[$about])*
        pub struct $name {
            $($keys)*
            /// The largest distance between mesh and exact surface, after the object is placed.
            pub tolerance: Option<Number>,
            /// The largest turn of one segment of a curve.
            pub angle: Option<Number>,
            /// Where normals come from.
            pub normals: Option<Word<NormalMode>>,
            /// Faces that meet more sharply than this have a sharp edge.
            pub crease: Option<Number>,
            /// How texture coordinates are made.
            pub uv: Option<Word<UvMode>>,
            /// Subtracted from texture coordinates.
            pub uv_origin: Option<Values>,
            /// How often a texture repeats.
            pub uv_repeat: Option<Values>,
            /// Divides texture coordinates.
            pub uv_scale: Option<Values>,
        }
    )*}};
}

/// Options of `render`, under their names.
pub type Settings = Named<Values>;
/// A material's name, or its table.
pub type MaterialUse = At<Form<String, Never, Material>>;
/// `"x"`, `"-z"` and so on, or three numbers.
pub type Direction = At<Form<Word<Axis>, Vec<Number>, Never>>;
/// A direction, or a table.
pub type Reflection = At<Form<Word<Axis>, Vec<Number>, Mirror>>;
/// In a list, one of three angles, or a table.
pub type Turn = At<Form<Scalar, Never, Rotation>>;
/// The name of one of `[profiles]`, steps from a point back to it, or a figure.
pub type Outline = At<Form<String, Vec<Step>, Figure>>;
/// `"close"`, a point to draw a line to, or a table.
pub type Step = At<Form<Word<Close>, Vec<Number>, Segment>>;
/// A point, or a table that gives one and more.
pub type Waypoint = At<Form<Never, Vec<Number>, Corner>>;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Axis {
    #[value(alias = "+x")]
    X,
    #[value(alias = "+y")]
    Y,
    #[value(alias = "+z")]
    Z,
    #[value(name = "-x")]
    MinusX,
    #[value(name = "-y")]
    MinusY,
    #[value(name = "-z")]
    MinusZ,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum)]
pub enum Shape {
    Sphere,
    Box,
    Cone,
    Cylinder,
    Torus,
    Extrude,
    Revolve,
    Loft,
    Pipe,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum LightKind {
    Ambient,
    Directional,
    Point,
    Spot,
    Area,
}

/// It has a size, as a form that is taken must.
#[derive(Clone, Copy, Debug, ValueEnum)]
#[repr(u8)]
pub enum Close {
    Close,
}

tables! {
    /// A facetry scene. Lengths are millimetres, angles are degrees, and any number may be an expression in quotes.
    #[schemars(title = "facetry scene")]
    pub struct Document {
        /// The version of the format. Left out, it is 1.
        #[expect(dead_code, reason = "it is checked before the rest is read")]
        pub version: Option<u32>,
        /// Named numbers, which `-D name=value` replaces. A list, or a range such as "1..2:0.25", sweeps.
        #[serde(default)]
        pub params: Named<Values>,
        /// What the scene holds.
        pub object: Option<Tables<Object>>,
        /// Named materials.
        #[serde(default)]
        pub materials: Named<At<Material>>,
        /// Named outlines, for `profile` and `holes`.
        #[serde(default)]
        pub profiles: Named<Outline>,
        /// How objects are meshed that do not say so themselves.
        pub mesh: Option<Meshing>,
        /// Named lights, which replace the studio's.
        #[serde(default)]
        pub lights: Named<At<Light>>,
        /// Options of `facetry render`, for every camera.
        #[serde(default)]
        #[schemars(schema_with = "settings_schema")]
        pub render: Settings,
        /// Named sets of the options of `facetry render`. `{camera}` in the output's name draws each.
        #[serde(default)]
        #[schemars(schema_with = "cameras_schema")]
        pub cameras: Named<At<Settings>>,
    }
}

meshed_tables! {
    /// A shape, a file or a group of objects. It is mapped by matrix, scale, mirror, rotate, translate and pattern, in
    /// that order.
    pub struct Object {
        /// For the assembly tree, `--only` and `--hide`.
        pub name: Option<At<String>>,
        /// The object is left out where this is false or 0.
        pub enabled: Option<Number>,

        /// A primitive, or a solid that is made from a profile.
        pub shape: Option<At<Word<Shape>>>,
        /// The radius of a sphere, cone, cylinder or pipe, or of a torus's middle circle.
        pub r: Option<Number>,
        /// The height of a cone, cylinder or extrusion.
        pub h: Option<Number>,
        /// A box's sizes along X, Y and Z, or one for a cube.
        pub size: Option<Values>,
        /// The upper radius of a cone.
        pub top: Option<Number>,
        /// The radius of a torus's tube.
        pub tube: Option<Number>,
        /// How far a round shape goes about Z from +X. Default 360.
        pub sweep: Option<Number>,
        /// The outline that is extruded, revolved or carried along a pipe's path.
        pub profile: Option<Outline>,
        /// Outlines within the profile.
        pub holes: Option<At<Vec<Outline>>>,
        /// The profiles that a loft joins, from the bottom up.
        pub sections: Option<At<Vec<At<Section>>>>,
        /// The points that a pipe runs through.
        pub path: Option<At<Vec<Waypoint>>>,
        /// The radius of a pipe's bends, along its path. Default 3 × r.
        pub bend: Option<Number>,
        /// The thickness of a round pipe's wall. Left out, the pipe is a rod.
        pub wall: Option<Number>,

        /// A STEP, mesh or scene file, from this file's folder.
        pub file: Option<At<String>>,
        /// Values for the parameters of an included scene.
        pub params: Option<At<Named<Number>>>,
        /// The unit of an STL, OBJ or PLY file.
        pub unit: Option<At<Word<Unit>>>,
        /// The axis that is up in an STL, OBJ or PLY file.
        pub up: Option<At<Word<Up>>>,

        /// The members of a group, which take its material and meshing unless they have their own.
        pub object: Option<Tables<Object>>,

        /// An affine map as four rows of four, or three, with the translation in the last column.
        pub matrix: Option<At<Vec<Values>>>,
        /// A factor, one for each axis, or a table.
        pub scale: Option<At<Form<Scalar, Vec<Number>, Scaling>>>,
        /// The normal of a plane through the origin, or a table.
        pub mirror: Option<Reflection>,
        /// An angle about Z, angles about X, Y and Z in turn, a table, or a list of tables.
        pub rotate: Option<At<Form<Scalar, Vec<Turn>, Rotation>>>,
        /// A move along X, Y and Z.
        pub translate: Option<Vector>,
        /// Copies in a line or a circle. Of a list of patterns, each repeats the one before.
        pub pattern: Option<Tables<Pattern>>,

        /// One of `[materials]`, a built-in material, or a table.
        pub material: Option<MaterialUse>,
        /// Short for the material's colour.
        pub color: Option<Values>,
        /// Short for the material's texture.
        pub texture: Option<Number>,
    }

    /// The options of meshing, as an object has them.
    pub struct Meshing {}
}

tables! {
    pub struct Scaling {
        /// A factor, or one for each axis.
        pub by: Values,
        /// The point that stays in place. Default the origin.
        pub about: Option<Vector>,
    }

    pub struct Mirror {
        /// The normal of the plane.
        pub normal: Direction,
        /// A point of the plane. Default the origin.
        pub about: Option<Vector>,
    }

    pub struct Rotation {
        /// Anticlockwise, as seen from where the axis points to.
        pub angle: Number,
        /// Default Z.
        pub axis: Option<Direction>,
        /// A point of the axis. Default the origin.
        pub about: Option<Vector>,
    }

    /// A row where it has only `step`, a helix where it also has `angle`, `axis` or `about`, and otherwise a circle.
    pub struct Pattern {
        /// The number of copies, the first included.
        pub count: Number,
        /// The move from each copy to the next.
        pub step: Option<Vector>,
        /// The turn from each copy to the next. Default 360 / count.
        pub angle: Option<Number>,
        /// Default Z.
        pub axis: Option<Direction>,
        /// A point of the axis. Default the origin.
        pub about: Option<Vector>,
    }

    /// A colour is a CSS name, "#rrggbb", one number for a grey, or three numbers from 0 to 1.
    pub struct Material {
        /// The material that this one changes: a built-in one, or an earlier one of `[materials]`.
        pub base: Option<At<String>>,
        pub color: Option<Values>,
        /// What it reflects of ambient light. Default its colour.
        pub ambient: Option<Values>,
        /// The colour of highlights.
        pub specular: Option<Values>,
        /// The exponent of highlights: the larger, the tighter.
        pub shininess: Option<Number>,
        /// From 0, invisible, to 1.
        pub opacity: Option<Number>,
        /// The share of light, from 0 to 1, that it reflects as a mirror.
        pub mirror: Option<Number>,
        /// The index of refraction, from 1 to 4.
        pub ior: Option<Number>,
        /// From 0, polished, to 1.
        pub roughness: Option<Number>,
        /// From 0, paint or plastic, to 1, bare metal.
        pub metal: Option<Number>,
        /// The light that it gives off: a colour, a multiple of its own colour, three amounts, or a table.
        pub emission: Option<At<Form<Scalar, Vec<Number>, Glow>>>,
        /// A built-in texture's name or number, or a PNG or JPEG file.
        pub texture: Option<Number>,
        /// A PNG or JPEG file of normals in tangent space.
        pub normal_map: Option<Number>,
    }

    pub struct Glow {
        pub color: Values,
        pub intensity: Number,
    }

    pub struct Light {
        pub kind: Word<LightKind>,
        /// The direction that a directional light comes from.
        pub from: Option<Vector>,
        /// Where a point, spot or area light is.
        pub at: Option<Vector>,
        /// What a spot or area light is aimed at. Default the middle of the model.
        pub target: Option<Vector>,
        /// How far a spot reaches from its axis. Default 30.
        pub angle: Option<Number>,
        /// The outer share of that over which it fades. Default 0.2.
        pub softness: Option<Number>,
        /// An area light's width and height.
        pub size: Option<Values>,
        /// [A, B, C] divides the light by A + Bd + Cd² at distance d.
        pub attenuation: Option<Vector>,
        pub color: Option<Values>,
        /// At 1, a white surface that faces the light gets the light's colour.
        pub intensity: Option<Number>,
    }

    /// An outline: one of circle, rectangle, polygon and path, which is then rounded, turned, moved and repeated.
    pub struct Figure {
        /// The radius of a circle about the origin.
        pub circle: Option<Number>,
        /// Makes the circle a regular polygon, with its corners on the circle and the first on +X.
        pub sides: Option<Number>,
        /// The width and height of a rectangle about the origin.
        pub rectangle: Option<Values>,
        /// Corners. The last is joined to the first.
        pub polygon: Option<At<Vec<Step>>>,
        /// Any outline.
        pub path: Option<Outline>,
        /// The radius that a rectangle's or polygon's corners are rounded with.
        pub fillet: Option<Number>,
        /// An angle about the origin.
        pub rotate: Option<Number>,
        /// Where its origin goes.
        pub at: Option<Vector>,
        /// Copies, for holes.
        pub pattern: Option<Tables<Pattern>>,
    }

    /// A line or arc to a point, a spline or a Bézier curve.
    pub struct Segment {
        /// The end of a line or arc.
        pub to: Option<Vector>,
        /// A point that makes it an arc.
        pub through: Option<Vector>,
        /// Makes it the shorter arc of this radius: anticlockwise, or clockwise where it is negative.
        pub radius: Option<Number>,
        /// Rounds the corner between this line and the next with this radius.
        pub fillet: Option<Number>,
        /// The points that a smooth curve goes on through.
        pub spline: Option<At<Vec<Vector>>>,
        /// One or two control points, and the end.
        pub bezier: Option<At<Vec<Vector>>>,
    }

    /// A profile of a loft, or at either end a point.
    pub struct Section {
        /// Its height.
        pub z: Number,
        pub profile: Option<Outline>,
        pub holes: Option<At<Vec<Outline>>>,
        /// The tip that the loft starts or ends in.
        pub point: Option<Vector>,
    }

    pub struct Corner {
        pub to: Vector,
        /// The radius of the bend there.
        pub bend: Option<Number>,
    }
}

fn cameras_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({ "type": "object", "additionalProperties": settings_schema(generator) })
}
