//! From a scene's objects to a tree in which nothing is repeated: each shape is built once, each file is read once,
//! and a pattern is only its rule. Sizes are added up on the way, so that what is too large is refused unmade.

use std::hash::Hash;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::SceneError;
use super::document::{MAX_BYTES, MAX_DEPTH, Source, file_path, too_deep};
use super::fault::{Fault, Result};
use super::meshing::{Fingerprint, fingerprint, meshing_keys};
use super::outline::{Budget, Outlines};
use super::paint::{Images, Paint, Palette};
use super::params::Define;
use super::placement::{Pattern, copies};
use super::scope::Scope;
use super::shapes::{self, Body};
use super::syntax::Object;
use super::value::{At, Tables};
use crate::brep::{Brep, Primitive};
use crate::formats::{self, Format, MAX_COORDINATE, quoted};
use crate::geom::Transform;
use crate::scene::{Geometry, Instance, Material, MeshOptions, Model, Node, Part, Provenance};

/// The most objects and groups that a scene may place.
const MAX_PLACED: usize = 5_000_000;
/// The most scenes that are worked out for one, each counted once for each set of values.
const MAX_SCENES: usize = 20_000;
/// Past so many distinct shapes, spheres are scaled copies of one, so that a cloud of them is not meshed ball by ball.
const MANY_SHAPES: usize = 64;
/// How much an object may be shrunk. Its volume is then still an ordinary number.
const LEAST_SCALE: f64 = 1e-12;

/// A scene that has been worked out.
pub struct Tree {
    pub root: Item,
    pub library: Library,
}

/// What the items of a tree refer to.
#[derive(Default)]
pub struct Library {
    pub parts: Vec<Part>,
    /// Those of the files. The first is that of shapes.
    pub materials: Vec<Material>,
    pub styles: Styles,
    pub images: Images,
    pub provenance: Provenance,
}

/// An object, and its copies.
pub struct Item {
    pub name: Arc<str>,
    pub content: Content,
    pub placement: Transform,
    pub patterns: Vec<Pattern>,
    /// What it lays over its content.
    pub style: Style,
}

#[derive(Clone)]
pub enum Content {
    /// A part of the library.
    Shape(usize),
    /// A file's tree and instances, whose parts and materials are the library's.
    File(Rc<(Vec<Node>, Vec<Instance>)>),
    Group(Rc<[Item]>),
}

/// The numbers of a paint and of options of meshing. 0 changes nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Style {
    pub paint: usize,
    pub meshing: usize,
}

/// Each distinct paint, and each distinct set of options of meshing.
pub struct Styles {
    pub paints: Vec<Paint>,
    pub meshings: Vec<Arc<MeshOptions>>,
    paint_numbers: FxHashMap<Paint, usize>,
    meshing_numbers: FxHashMap<Fingerprint, usize>,
}

impl Default for Styles {
    fn default() -> Self {
        let (paints, meshings, paint_numbers, meshing_numbers) = Default::default();
        let mut styles = Self { paints, meshings, paint_numbers, meshing_numbers };
        styles.add(&Paint::default(), &MeshOptions::default());
        styles
    }
}

impl Styles {
    pub fn add(&mut self, paint: &Paint, meshing: &MeshOptions) -> Style {
        Style {
            paint: number_of(paint, &mut self.paint_numbers, &mut self.paints, || paint.clone()),
            meshing: number_of(&fingerprint(meshing), &mut self.meshing_numbers, &mut self.meshings, || {
                Arc::new(meshing.clone())
            }),
        }
    }
}

/// The place of the value for a key, which is made and added where the key is new.
pub fn number_of<K: Clone + Eq + Hash, V>(
    key: &K,
    numbers: &mut FxHashMap<K, usize>,
    values: &mut Vec<V>,
    make: impl FnOnce() -> V,
) -> usize {
    numbers.get(key).copied().unwrap_or_else(|| {
        values.push(make());
        *numbers.entry(key.clone()).or_insert(values.len() - 1)
    })
}

/// How large something is when it is multiplied out.
#[derive(Clone, Copy)]
struct Size {
    placed: usize,
    depth: usize,
    /// A bound on its distance from the origin.
    reach: f64,
    /// A bound on how much any of it is shrunk.
    scale: f64,
}

impl Size {
    const NOTHING: Self = Self { placed: 0, depth: 0, reach: 0.0, scale: f64::INFINITY };

    fn beside(self, other: Self) -> Self {
        Self {
            placed: self.placed + other.placed,
            depth: self.depth.max(other.depth),
            reach: self.reach.max(other.reach),
            scale: self.scale.min(other.scale),
        }
    }

    fn placed(self, placement: &Transform, patterns: &[Pattern]) -> Self {
        let reach = self.reach * placement.stretch() + placement.translation.norm();
        Self {
            placed: self.placed.saturating_mul(copies(patterns)),
            reach: reach + patterns.iter().map(Pattern::reach).sum::<f64>(),
            scale: self.scale / placement.inverse().map_or(f64::INFINITY, |inverse| inverse.stretch()),
            ..self
        }
    }

    fn check(self, offset: usize) -> Result<Self> {
        let cause = if self.placed > MAX_PLACED {
            format!("the scene is over the limit of {MAX_PLACED} placed objects and groups")
        } else if self.depth > MAX_DEPTH {
            too_deep()
        } else if self.reach > MAX_COORDINATE || self.reach.is_nan() {
            format!("the object reaches past the limit of {MAX_COORDINATE:e} mm")
        } else if self.scale < LEAST_SCALE {
            format!("the object is scaled below the limit of {LEAST_SCALE:e}")
        } else {
            return Ok(self);
        };
        Err(Fault::new(offset, cause))
    }
}

struct Evaluator<'a> {
    sources: &'a [Source],
    library: Library,
    shapes: FxHashMap<Vec<u64>, (Content, Size)>,
    files: FxHashMap<PathBuf, (Content, Size)>,
    scenes: FxHashMap<(usize, Vec<u64>), (Content, Size)>,
    /// The text of the scenes that have been worked out.
    bytes: usize,
    budget: Budget,
}

/// What the objects of one scene share.
struct Context<'a> {
    source: &'a Source,
    scope: Scope<'a>,
    palette: Palette<'a>,
    outlines: Outlines<'a>,
}

/// What a group hands down to its members.
#[derive(Default)]
struct Heritage {
    paint: Paint,
    meshing: MeshOptions,
    depth: usize,
}

/// Works out the last of the sources, with a value for each of its parameters.
pub fn evaluate(sources: &[Source], values: &[f64]) -> std::result::Result<Tree, SceneError> {
    let library = Library { materials: vec![Material::default()], ..Library::default() };
    let (shapes, files, scenes, bytes, budget) = Default::default();
    let mut evaluator = Evaluator { sources, library, shapes, files, scenes, bytes, budget };
    let (content, size) = evaluator.scene(sources.len() - 1, values, 0)?;
    if size.placed == 0 {
        return Err(SceneError::new("the scene places nothing; give it an [[object]] with a `shape` or a `file`"));
    }
    let (name, style) = (sources[sources.len() - 1].name.as_str().into(), Style::default());
    let root = Item { name, content, placement: Transform::IDENTITY, patterns: Vec::new(), style };
    Ok(Tree { root, library: evaluator.library })
}

impl Evaluator<'_> {
    fn scene(
        &mut self,
        place: usize,
        values: &[f64],
        depth: usize,
    ) -> std::result::Result<(Content, Size), SceneError> {
        let key = (place, values.iter().map(|value| value.to_bits()).collect());
        if let Some(known) = self.scenes.get(&key) {
            return Ok(known.clone());
        }
        let source = &self.sources[place];
        self.bytes += source.len();
        if self.scenes.len() >= MAX_SCENES || self.bytes > MAX_BYTES {
            let limit = format!("{MAX_SCENES} scenes, or {} MiB, with different values", MAX_BYTES >> 20);
            return Err(SceneError::new(format!("the included scenes are over the limit of {limit}")));
        }
        let mut work_out = || {
            let (scope, document) = (Scope { params: &source.params, values }, &source.document);
            let palette = Palette::new(scope, &source.folder, &document.materials, &mut self.library.images)?;
            let outlines = Outlines::new(scope, &document.profiles, &mut self.budget)?;
            let meshing = document.mesh.as_ref().map(|table| scope.meshing(meshing_keys!(table))).transpose()?;
            let heritage = Heritage { meshing: meshing.unwrap_or_default(), depth, ..Heritage::default() };
            self.group(source.objects(), &Context { source, scope, palette, outlines }, &heritage)
        };
        let group = work_out().map_err(|fault| source.locate(fault))?;
        Ok(self.scenes.entry(key).or_insert(group).clone())
    }

    fn group<'o>(
        &mut self,
        objects: impl Iterator<Item = (usize, &'o Object)>,
        context: &Context,
        heritage: &Heritage,
    ) -> Result<(Content, Size)> {
        let (mut items, mut size) = (Vec::new(), Size::NOTHING);
        for (offset, object) in objects {
            if let Some((item, own)) = self.item(offset, object, context, heritage)? {
                items.push(item);
                size = size.beside(own).check(offset)?;
            }
        }
        Ok((Content::Group(items.into()), size))
    }

    /// `None` for an object that places nothing.
    fn item(
        &mut self,
        offset: usize,
        object: &Object,
        context: &Context,
        group: &Heritage,
    ) -> Result<Option<(Item, Size)>> {
        let scope = context.scope;
        shapes::check_keys(offset, object)?;
        if object.enabled.as_ref().map(|enabled| scope.flag(enabled)).transpose()? == Some(0.0) {
            return Ok(None);
        }
        let own = Heritage {
            paint: context.palette.of_object(object, &group.paint, &mut self.library.images)?,
            meshing: scope.meshing(meshing_keys!(object))?.or(&group.meshing),
            depth: group.depth + 1,
        };
        if own.depth > MAX_DEPTH {
            return Err(Fault::new(offset, too_deep()));
        }
        let (mut placement, patterns) = (scope.placement(object)?, scope.patterns(&object.pattern)?);
        let name = object.name.as_ref().map(|name| scope.text(name.offset(), name)).transpose()?;
        let (name, (content, size)) = if let Some(shape) = &object.shape {
            let name = name.unwrap_or_else(|| shape.0.name().into());
            let mut body = shapes::body(offset, object, shape.0, scope, &context.outlines, &mut self.budget)?;
            if let Body::Primitive(Primitive::Sphere { radius, .. }) = &mut body
                && self.shapes.len() > MANY_SHAPES
            {
                placement = placement.after(&Transform::scaling(std::mem::replace(radius, 1.0)));
            }
            (name, self.shape(offset, body)?)
        } else if let Some(file) = &object.file {
            let path = file_path(&context.source.folder, file);
            let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let name = name.unwrap_or_else(stem);
            placement = placement.after(&meaning(object, Format::of_path(&path))?);
            match context.source.includes.get(file.as_str()) {
                Some(&place) => (name, self.include(place, file, object, scope, own.depth)?),
                None => (name, self.file(path, file, object)?),
            }
        } else {
            let members = object.object.iter().flat_map(Tables::tables);
            (name.unwrap_or_else(|| "group".into()), self.group(members, context, &own)?)
        };
        if size.placed == 0 || copies(&patterns) == 0 {
            return Ok(None);
        }
        // A shape's one instance is all that it places. The members of a group have taken its style already.
        let size = Size { placed: size.placed + usize::from(object.shape.is_none()), depth: size.depth + 1, ..size };
        let style =
            if object.object.is_some() { Style::default() } else { self.library.styles.add(&own.paint, &own.meshing) };
        let size = size.placed(&placement, &patterns).check(offset)?;
        Ok(Some((Item { name: name.into(), content, placement, patterns, style }, size)))
    }

    fn shape(&mut self, offset: usize, body: Body) -> Result<(Content, Size)> {
        let (key, parts) = (body.fingerprint(), &mut self.library.parts);
        if let Some(known) = self.shapes.get(&key) {
            return Ok(known.clone());
        }
        let brep = body.brep(offset, &mut self.budget)?;
        let size = Size { placed: 1, depth: 0, reach: reach_of(&brep), scale: 1.0 };
        parts.push(Part { name: String::new(), geometry: Geometry::Exact(brep) });
        Ok(self.shapes.entry(key).or_insert((Content::Shape(parts.len() - 1), size)).clone())
    }

    fn include(
        &mut self,
        place: usize,
        file: &At<String>,
        object: &Object,
        scope: Scope,
        depth: usize,
    ) -> Result<(Content, Size)> {
        let (source, within) = (&self.sources[place], |error| Fault::within(file.offset(), file, error));
        let mut defines = Vec::new();
        for (name, value) in object.params.iter().flat_map(|params| &params.0) {
            if source.params.number_of(name).is_none() {
                return Err(value.fault(format!("{}: {}", quoted(file), source.params.unknown(name))));
            }
            defines.push(Define::new(name, scope.flag(value)?));
        }
        let values = source.params.single(&defines).map_err(|fault| within(source.locate(fault)))?;
        self.scene(place, &values, depth).map_err(within)
    }

    fn file(&mut self, path: PathBuf, name: &At<String>, object: &Object) -> Result<(Content, Size)> {
        if let Some(params) = &object.params {
            return Err(params.fault("only a scene takes `params`"));
        }
        if let Some(known) = self.files.get(&path) {
            return Ok(known.clone());
        }
        let fault = |cause: &dyn std::fmt::Display| name.fault(format!("cannot read {}: {cause}", quoted(name)));
        let kinds = "its name must end in .step, .stp, .stpz, .stl, .obj, .ply, .gltf, .glb, .3mf or .toml";
        let format = Format::of_path(&path).ok_or_else(|| fault(&kinds))?;
        // Two spellings of one file must not read it twice.
        let real = path.canonicalize().map_err(|error| fault(&error))?;
        if !real.is_file() {
            return Err(fault(&"it is not a file"));
        }
        if !self.files.contains_key(&real) {
            let bytes = formats::Content::read(&path).map_err(|error| fault(&error))?;
            let model = formats::read(format, &bytes, Some(&path)).map_err(|error| fault(&error))?;
            let added = self.library.add_file(model, name);
            self.files.insert(real.clone(), added);
        }
        let known = self.files[&real].clone();
        Ok(self.files.entry(path).or_insert(known).clone())
    }
}

impl Library {
    fn add_file(&mut self, model: Model, name: &str) -> (Content, Size) {
        let Model { parts, mut instances, nodes, materials, provenance, .. } = model;
        let reach = |part: &Part| match &part.geometry {
            Geometry::Exact(brep) => reach_of(brep),
            Geometry::Mesh(mesh) => mesh.positions.iter().fold(0.0, |most: f64, point| most.max(point.amax())),
        };
        let reaches: Vec<f64> = parts.iter().map(reach).collect();
        let mut size = Size { placed: nodes.len().max(instances.len()), depth: 0, reach: 0.0, scale: 1.0 };
        // Instances that share their list of materials still do so afterwards.
        let mut lists: FxHashMap<Arc<[u32]>, Arc<[u32]>> = FxHashMap::default();
        for instance in &mut instances {
            let Instance { part, placement, materials, .. } = instance;
            size.reach = size.reach.max(reaches[*part] * placement.stretch() + placement.translation.amax());
            *part += self.parts.len();
            let moved = |list: &Arc<[u32]>| list.iter().map(|id| id + self.materials.len() as u32).collect();
            *materials = lists.entry(materials.clone()).or_insert_with_key(moved).clone();
        }
        self.parts.extend(parts);
        self.materials.extend(materials);
        self.provenance.files.extend(provenance.files);
        self.provenance.warnings.extend(provenance.warnings.iter().map(|text| format!("{}: {text}", quoted(name))));
        (Content::File(Rc::new((nodes, instances))), size)
    }
}

/// About how far a body reaches from the origin.
fn reach_of(brep: &Brep) -> f64 {
    brep.vertices.iter().fold(0.0, |most: f64, point| most.max(point.amax()))
}

/// What an object's `unit` and `up` say of its file.
fn meaning(object: &Object, format: Option<Format>) -> Result<Transform> {
    let given = object.unit.as_ref().map(At::offset).or(object.up.as_ref().map(At::offset));
    if let Some(offset) = given.filter(|_| !format.is_some_and(Format::is_unitless)) {
        return Err(Fault::new(offset, "`unit` and `up` are for STL, OBJ and PLY; other files say so themselves"));
    }
    Ok(formats::meaning(object.unit.as_ref().map(|unit| unit.0), object.up.as_ref().map(|up| up.0)))
}
