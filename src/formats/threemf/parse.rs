//! The XML of a 3MF package. Elements are known by their local names, whatever prefix a file gives them.

use std::borrow::Cow;
use std::ops::Range;
use std::str::FromStr;

use clap::ValueEnum;
use nalgebra::Matrix3;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{CORE, MATERIALS, PRODUCTION, START};
use crate::formats::references::quoted;
use crate::formats::{ReadError, Unit, text};
use crate::geom::{Transform, Vec3};
use crate::scene::Tiling;

/// One model file. Its lengths are already in millimetres.
#[derive(Default)]
pub struct Document {
    pub unit: String,
    pub application: Option<String>,
    pub objects: FxHashMap<u32, Object>,
    pub groups: FxHashMap<u32, Group>,
    /// The path and the tiling of each image.
    pub images: FxHashMap<u32, (String, [Tiling; 2])>,
    pub build: Vec<Use>,
}

#[derive(Default)]
pub struct Object {
    pub name: Option<String>,
    /// Slicers keep modifiers and other helpers in objects of the type `other`.
    pub is_helper: bool,
    pub positions: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// What triangles without a paint of their own have.
    pub paint: Option<Paint>,
    /// For the triangles up to the last that has its own.
    pub paints: Vec<Option<Paint>>,
    pub components: Vec<Use>,
}

/// A group of properties, and each corner's index in it.
pub type Paint = (u32, [u32; 3]);

/// An item of the build, or a component of an object.
#[derive(Clone)]
pub struct Use {
    /// The file that holds the object, if it is another.
    pub path: Option<String>,
    pub object: u32,
    pub placement: Transform,
}

pub enum Group {
    /// Names and sRGB colours with alpha.
    Materials(Vec<(String, [u8; 4])>),
    Colors(Vec<[u8; 4]>),
    Texture {
        image: u32,
        uvs: Vec<[f32; 2]>,
    },
    /// Shares of some colours of another group.
    Mixtures {
        group: u32,
        indices: Vec<u32>,
        shares: Vec<Vec<f32>>,
    },
    /// An index into each of several groups, from the bottom layer up.
    Layers {
        groups: Vec<u32>,
        /// For the layers from the second on, whether they multiply those below instead of covering them.
        multiplies: Vec<bool>,
        indices: Vec<Vec<u32>>,
    },
}

/// The path of the main model, from the package's relationships.
pub fn main_model(text: &str) -> Result<Option<String>, ReadError> {
    let mut target = None;
    visit(text, |element, _| {
        if attribute(element, "Type")?.is_some_and(|kind| kind == START) {
            target = attribute(element, "Target")?.map(Cow::into_owned);
        }
        Ok(0)
    })?;
    Ok(target)
}

impl Document {
    pub fn parse(text: &str) -> Result<Self, ReadError> {
        let text = text.trim_start_matches('\u{feff}');
        let pieces = text::pieces(text.as_bytes(), |rest| Some(memchr::memmem::find(rest, b"/>")? + 2));
        let runs: Vec<Run> = pieces.into_par_iter().skip(1).filter_map(|range| Run::parse(text, range)).collect();
        let mut runs = runs.into_iter().peekable();
        let mut parser = Parser { document: Self::default(), scale: 1.0, object: None, group: None };
        visit(text, |element, after| {
            parser.element(element, after)?;
            // A run that starts where an element ends is known to lie in no comment or string.
            let start = text.len() - after.len();
            let mut end = start;
            while let Some(run) = runs.next_if(|run| run.range.start <= end) {
                if let Some((_, object)) = parser.object.as_mut().filter(|_| run.range.start == end) {
                    end = object.add_run(run, parser.scale).unwrap_or(end);
                }
            }
            Ok(end - start)
        })?;
        parser.end_object();
        Ok(parser.document)
    }
}

/// A piece of the text that has nothing but vertices and unpainted triangles, as nearly all of a large file has.
/// Those are parsed ahead, on all threads.
#[derive(Default)]
struct Run {
    range: Range<usize>,
    positions: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
}

impl Run {
    fn parse(text: &str, range: Range<usize>) -> Option<Self> {
        let mut run = Self { range: range.clone(), ..Self::default() };
        let parsed = visit(text.get(range)?, |element, _| {
            match element.local_name().into_inner() {
                "vertex" if run.triangles.is_empty() => run.positions.push(vertex(element)?),
                "triangle" => match triangle(element)? {
                    (corners, _, [None, ..]) => run.triangles.push(corners),
                    _ => return Err(String::new()),
                },
                _ => return Err(String::new()),
            }
            Ok(0)
        });
        parsed.ok().map(|()| run)
    }
}

/// Calls `take` with the start of each element and the text after it, and passes over as many bytes as that returns.
fn visit(text: &str, mut take: impl FnMut(&BytesStart, &str) -> Result<usize, String>) -> Result<(), ReadError> {
    let text = text.trim_start_matches('\u{feff}');
    let (mut reader, mut depth) = (Reader::from_str(text), 0usize);
    loop {
        let event = reader.read_event();
        let offset = text.len() - reader.get_ref().len();
        let error = |cause: String| ReadError::in_text(text.as_bytes(), offset, cause);
        let event = event.map_err(|cause| error(cause.to_string()))?;
        match &event {
            Event::Start(element) | Event::Empty(element) => {
                let passed = take(element, text.get(offset..).unwrap_or("")).map_err(error)?;
                *reader.get_mut() = &text.as_bytes()[offset + passed..];
            }
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof if depth > 0 => return Err(error("the file is cut off".to_owned())),
            Event::Eof => return Ok(()),
            _ => {}
        }
        depth += usize::from(matches!(event, Event::Start(_)));
    }
}

struct Parser {
    document: Document,
    scale: f64,
    object: Option<(u32, Object)>,
    /// The group that was begun last.
    group: Option<u32>,
}

impl Parser {
    #[inline]
    fn element(&mut self, element: &BytesStart, after: &str) -> Result<(), String> {
        match (element.local_name().into_inner(), &mut self.object) {
            ("vertex", Some((_, object))) => object.positions.push(vertex(element)? * self.scale),
            ("triangle", Some((_, object))) => object.add_triangle(element)?,
            ("component", Some((_, object))) => object.components.push(read_use(element, self.scale)?),
            ("item", _) => self.document.build.push(read_use(element, self.scale)?),
            ("object", _) => self.begin_object(element)?,
            ("model", _) => self.begin_model(element)?,
            ("metadata", _) if attribute(element, "name")?.is_some_and(|name| name == "Application") => {
                let content = after.split('<').next().unwrap_or("").trim();
                self.document.application = quick_xml::escape::unescape(content).ok().map(Cow::into_owned);
            }
            ("texture2d", _) => {
                let tiling = [tiling(element, "tilestyleu")?, tiling(element, "tilestylev")?];
                self.document.images.insert(required(element, "id")?, (required(element, "path")?, tiling));
            }
            (name, _) => self.property(name, element)?,
        }
        Ok(())
    }

    fn begin_model(&mut self, element: &BytesStart) -> Result<(), String> {
        let unit = attribute(element, "unit")?.unwrap_or("millimeter".into());
        let known = Unit::from_str(&unit, true).map_err(|_| format!("the unit {} is unknown", quoted(&unit)))?;
        (self.scale, self.document.unit) = (known.to_millimetres().stretch(), unit.into_owned());
        for prefix in attribute(element, "requiredextensions")?.unwrap_or_default().split_whitespace() {
            let namespace = attribute(element, prefix)?.unwrap_or(prefix.into());
            if ![CORE, MATERIALS, PRODUCTION].contains(&&*namespace) {
                return Err(format!("the file requires the extension {}, which is not supported", quoted(&namespace)));
            }
        }
        Ok(())
    }

    fn begin_object(&mut self, element: &BytesStart) -> Result<(), String> {
        self.end_object();
        let index = optional(element, "pindex")?.unwrap_or(0);
        let object = Object {
            name: optional(element, "name")?.filter(|name: &String| !name.is_empty()),
            is_helper: attribute(element, "type")?.is_some_and(|kind| kind == "other"),
            paint: optional(element, "pid")?.map(|group| (group, [index; 3])),
            ..Object::default()
        };
        self.object = Some((required(element, "id")?, object));
        Ok(())
    }

    fn end_object(&mut self) {
        self.document.objects.extend(self.object.take());
    }

    fn property(&mut self, name: &str, element: &BytesStart) -> Result<(), String> {
        let begun = match name {
            "basematerials" => Some(Group::Materials(Vec::new())),
            "colorgroup" => Some(Group::Colors(Vec::new())),
            "texture2dgroup" => Some(Group::Texture { image: required(element, "texid")?, uvs: Vec::new() }),
            "compositematerials" => Some(Group::Mixtures {
                group: required(element, "matid")?,
                indices: list(element, "matindices")?,
                shares: Vec::new(),
            }),
            "multiproperties" => Some(Group::Layers {
                groups: list(element, "pids")?,
                multiplies: list(element, "blendmethods")?.iter().map(|method: &String| method == "multiply").collect(),
                indices: Vec::new(),
            }),
            _ => None,
        };
        if let Some(group) = begun {
            self.document.groups.insert(*self.group.insert(required(element, "id")?), group);
        }
        match (name, self.group.and_then(|id| self.document.groups.get_mut(&id))) {
            ("base", Some(Group::Materials(materials))) => {
                // Some CAD programs write an alpha of 0 for every colour.
                let [red, green, blue, alpha] = color(element, "displaycolor")?;
                let color = [red, green, blue, if alpha == 0 { u8::MAX } else { alpha }];
                materials.push((optional(element, "name")?.unwrap_or_default(), color));
            }
            ("color", Some(Group::Colors(colors))) => colors.push(color(element, "color")?),
            ("tex2coord", Some(Group::Texture { uvs, .. })) => {
                let uv: [f32; 2] = [required(element, "u")?, required(element, "v")?];
                uvs.push(uv.map(|x| if x.is_finite() { x } else { 0.0 }));
            }
            ("composite", Some(Group::Mixtures { shares, .. })) => shares.push(list(element, "values")?),
            ("multi", Some(Group::Layers { indices, .. })) => indices.push(list(element, "pindices")?),
            _ => {}
        }
        Ok(())
    }
}

#[inline]
fn vertex(element: &BytesStart) -> Result<Vec3, String> {
    let mut position = Vec3::repeat(f64::NAN);
    for attribute in element.attributes().with_checks(false) {
        let attribute = attribute.map_err(|error| error.to_string())?;
        if let &[axis @ b'x'..=b'z'] = attribute.key.0.as_bytes() {
            position[usize::from(axis - b'x')] = fast_float2::parse(attribute.value.trim_ascii()).unwrap_or(f64::NAN);
        }
    }
    if position.iter().all(|x| x.is_finite()) {
        Ok(position)
    } else {
        Err("a vertex needs a finite x, y and z".to_owned())
    }
}

/// A triangle's vertices, its group of properties, and each corner's index in that.
type Triangle = ([u32; 3], Option<u32>, [Option<u32>; 3]);

#[inline]
fn triangle(element: &BytesStart) -> Result<Triangle, String> {
    let (mut corners, mut indices, mut group) = ([None; 3], [None; 3], None);
    for attribute in element.attributes().with_checks(false) {
        let attribute = attribute.map_err(|error| error.to_string())?;
        let slot = match *attribute.key.0.as_bytes() {
            [b'v', corner @ b'1'..=b'3'] => &mut corners[usize::from(corner - b'1')],
            [b'p', corner @ b'1'..=b'3'] => &mut indices[usize::from(corner - b'1')],
            [b'p', b'i', b'd'] => &mut group,
            _ => continue,
        };
        *slot = Some(parse::<u32>(attribute.key.0, &attribute.value)?);
    }
    let [Some(a), Some(b), Some(c)] = corners else { return Err("a triangle needs v1, v2 and v3".to_owned()) };
    Ok(([a, b, c], group, indices))
}

impl Object {
    /// Adds a run and returns its end, unless an index is out of range.
    fn add_run(&mut self, run: Run, scale: f64) -> Option<usize> {
        let count = self.positions.len() + run.positions.len();
        run.triangles.as_flattened().iter().all(|&vertex| (vertex as usize) < count).then(|| {
            self.positions.extend(run.positions.iter().map(|position| position * scale));
            self.triangles.extend(run.triangles);
            run.range.end
        })
    }

    #[inline]
    fn add_triangle(&mut self, element: &BytesStart) -> Result<(), String> {
        let ([a, b, c], group, indices) = triangle(element)?;
        let (greatest, count) = (a.max(b).max(c), self.positions.len());
        if greatest as usize >= count {
            return Err(format!("the index {greatest} is out of range: the object has {count} vertices"));
        }
        if let Some((first, group)) =
            indices[0].and_then(|first| Some((first, group.or(self.paint.map(|paint| paint.0))?)))
        {
            self.paints.resize(self.triangles.len(), None);
            self.paints.push(Some((group, indices.map(|index| index.unwrap_or(first)))));
        }
        self.triangles.push([a, b, c]);
        Ok(())
    }
}

fn read_use(element: &BytesStart, scale: f64) -> Result<Use, String> {
    let numbers: Vec<f64> = list(element, "transform")?;
    let placement = match numbers.len() {
        0 => Transform::IDENTITY,
        12 if numbers.iter().all(|x| x.is_finite()) => Transform {
            linear: Matrix3::from_column_slice(&numbers[..9]),
            translation: Vec3::from_column_slice(&numbers[9..]) * scale,
        },
        _ => return Err("a transform needs 12 finite numbers".to_owned()),
    };
    Ok(Use { path: optional(element, "path")?, object: required(element, "objectid")?, placement })
}

fn attribute<'a>(element: &'a BytesStart, name: &str) -> Result<Option<Cow<'a, str>>, String> {
    for attribute in element.attributes().with_checks(false) {
        let attribute = attribute.map_err(|error| error.to_string())?;
        if attribute.key.local_name().into_inner() == name {
            return attribute.normalized_value(XmlVersion::Implicit1_0).map(Some).map_err(|error| error.to_string());
        }
    }
    Ok(None)
}

#[inline]
fn parse<T: FromStr>(name: &str, text: &str) -> Result<T, String> {
    text.trim_ascii().parse().map_err(|_| format!("{} is no value for `{name}`", quoted(text)))
}

fn optional<T: FromStr>(element: &BytesStart, name: &str) -> Result<Option<T>, String> {
    attribute(element, name)?.map(|text| parse(name, &text)).transpose()
}

fn required<T: FromStr>(element: &BytesStart, name: &str) -> Result<T, String> {
    optional(element, name)?.ok_or_else(|| format!("the element {} lacks `{name}`", quoted(element.name().0)))
}

fn list<T: FromStr>(element: &BytesStart, name: &str) -> Result<Vec<T>, String> {
    attribute(element, name)?.unwrap_or_default().split_whitespace().map(|text| parse(name, text)).collect()
}

fn color(element: &BytesStart, name: &str) -> Result<[u8; 4], String> {
    Ok(required::<csscolorparser::Color>(element, name)?.to_rgba8())
}

fn tiling(element: &BytesStart, name: &str) -> Result<Tiling, String> {
    Ok(match attribute(element, name)?.as_deref() {
        Some("mirror") => Tiling::Mirror,
        Some("clamp" | "none") => Tiling::Clamp,
        _ => Tiling::Repeat,
    })
}
