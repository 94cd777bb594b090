//! Reading a 3MF package: each object with a mesh is a part, and the build places it.

use std::io::{Cursor, Read};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use zip::ZipArchive;

use super::layers::{Layer, flatten};
use super::paint::painted_mesh;
use super::parse::{self, Document, Use};
use super::{MAIN_MODEL, RELATIONSHIPS};
use crate::formats::references::{References, quoted};
use crate::formats::{MAX_DEPTH, MAX_INSTANCES, PaintedPart, ReadError};
use crate::geom::Transform;
use crate::scene::{Geometry, Instance, Model, Node, Part, Texture};

/// A package may unpack to this many times its size, and some more. Real ones reach about 20 times.
const MAX_RATIO: u64 = 200;
const SOME_MORE: u64 = 64 << 20;
/// Nor may it unpack to more than this.
const MAX_UNPACKED: u64 = 4 << 30;

struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// The number of each entry, by its key.
    entries: FxHashMap<String, usize>,
    limit: u64,
    unpacked: u64,
}

/// The names of a package's entries ignore letter case, and may be percent-encoded.
fn key(path: &str) -> String {
    percent_encoding::percent_decode_str(path)
        .decode_utf8_lossy()
        .replace('\\', "/")
        .trim_start_matches('/')
        .to_lowercase()
}

impl<'a> Package<'a> {
    fn open(bytes: &'a [u8]) -> Result<Self, ReadError> {
        let cause = if bytes.starts_with(b"PK") {
            "the zip is cut off or broken"
        } else {
            "this is no 3MF file, which is a zip"
        };
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(|error| ReadError::at(cause, error))?;
        let entries =
            (0..archive.len()).filter_map(|index| Some((key(&archive.name_for_index(index)?.ok()?), index))).collect();
        Ok(Self { archive, entries, limit: MAX_UNPACKED.min(SOME_MORE + MAX_RATIO * bytes.len() as u64), unpacked: 0 })
    }

    fn bytes(&mut self, path: &str) -> Result<Vec<u8>, ReadError> {
        let error = |cause: &dyn std::fmt::Display| ReadError::at(quoted(path), cause);
        let index = *self.entries.get(&key(path)).ok_or_else(|| error(&"the package has no such entry"))?;
        let entry = self.archive.by_index(index).map_err(|cause| error(&cause))?;
        let size = entry.size();
        self.unpacked = self.unpacked.saturating_add(size);
        if self.unpacked > self.limit {
            return Err(error(&format!(
                "the zip unpacks to more than {} MB, the limit for its size",
                self.limit >> 20
            )));
        }
        let mut bytes = Vec::with_capacity(size as usize);
        entry.take(size + 1).read_to_end(&mut bytes).map_err(|cause| error(&cause))?;
        if bytes.len() as u64 > size { Err(error(&"it unpacks to more than it declares")) } else { Ok(bytes) }
    }

    fn parse<T>(&mut self, path: &str, parse: fn(&str) -> Result<T, ReadError>) -> Result<T, ReadError> {
        let bytes = self.bytes(path)?;
        let text = str::from_utf8(&bytes).map_or_else(|_| String::from_utf8_lossy(&bytes), Into::into);
        parse(&text).map_err(|error| ReadError::at(quoted(path), error))
    }
}

/// An object that has been read, with all that it holds.
struct Resolved {
    name: Arc<str>,
    part: Option<PaintedPart>,
    children: Vec<(Arc<Resolved>, Transform)>,
    /// How many nodes it expands to, and how deep they nest.
    nodes: u64,
    depth: usize,
}

struct Reader<'a> {
    package: Package<'a>,
    name: &'a str,
    references: References,
    documents: FxHashMap<String, Document>,
    /// `None` while the object is being read.
    objects: FxHashMap<(String, u32), Option<Arc<Resolved>>>,
    textures: FxHashMap<String, Option<Arc<Texture>>>,
    /// The texture that some layers of a model file make.
    flattened: FxHashMap<(String, Vec<Layer>), Option<Arc<Texture>>>,
    model: Model,
}

pub fn read(bytes: &[u8], name: &str, references: References) -> Result<Model, ReadError> {
    let mut package = Package::open(bytes)?;
    let has_relationships = package.entries.contains_key(RELATIONSHIPS);
    let main = has_relationships.then(|| package.parse(RELATIONSHIPS, parse::main_model)).transpose()?.flatten();
    let main = main.as_deref().unwrap_or(MAIN_MODEL);
    let (documents, objects, textures, flattened, model) = Default::default();
    let mut reader = Reader { package, name, references, documents, objects, textures, flattened, model };

    let document = reader.document(main)?;
    let (build, unit, system) = (document.build.clone(), document.unit.clone(), document.application.clone());
    let items = reader.resolve_all(&build, main, 0)?;
    if items.iter().fold(0, |sum: u64, (item, _)| sum.saturating_add(item.nodes)) > MAX_INSTANCES {
        return Err(ReadError::new(format!("the build multiplies into more than {MAX_INSTANCES} instances")));
    }
    items.iter().for_each(|(item, placement)| place(item, placement, None, &mut reader.model));
    let mut provenance = reader.references.provenance;
    (provenance.units, provenance.system) = (vec![unit], system);
    Ok(Model { provenance, ..reader.model })
}

impl Reader<'_> {
    fn document(&mut self, path: &str) -> Result<&mut Document, ReadError> {
        Ok(match self.documents.entry(key(path)) {
            std::collections::hash_map::Entry::Occupied(known) => known.into_mut(),
            std::collections::hash_map::Entry::Vacant(new) => new.insert(self.package.parse(path, Document::parse)?),
        })
    }

    fn resolve_all(
        &mut self,
        uses: &[Use],
        path: &str,
        depth: usize,
    ) -> Result<Vec<(Arc<Resolved>, Transform)>, ReadError> {
        let resolve =
            |used: &Use| Ok((self.resolve(used.path.as_deref().unwrap_or(path), used.object, depth)?, used.placement));
        uses.iter().map(resolve).collect()
    }

    fn resolve(&mut self, path: &str, id: u32, depth: usize) -> Result<Arc<Resolved>, ReadError> {
        let error = |cause: &str| ReadError::at(format_args!("{}: object {id}", quoted(path)), cause);
        let known = self.objects.get(&(key(path), id));
        if depth + known.and_then(Option::as_ref).map_or(0, |known| known.depth) > MAX_DEPTH {
            return Err(error(&format!("components nest more than {MAX_DEPTH} deep")));
        }
        if let Some(known) = known {
            return known.clone().ok_or_else(|| error("it lies within itself"));
        }
        self.objects.insert((key(path), id), None);
        let mut object = self.document(path)?.objects.remove(&id).ok_or_else(|| error("there is no such object"))?;
        let children = self.resolve_all(&std::mem::take(&mut object.components), path, depth + 1)?;
        let name: Arc<str> = object.name.take().unwrap_or_else(|| self.name.to_owned()).into();

        let mut part = None;
        if !object.triangles.is_empty() && !object.is_helper {
            let document = &self.documents[&key(path)];
            let texture = |layers: &[Layer]| {
                let mut image = |layer: &Layer| {
                    let (path, tiling) = document.images.get(&layer.image?)?;
                    let decode = || self.references.decode(path, &self.package.bytes(path).unwrap_or_default());
                    let image = self.textures.entry(key(path)).or_insert_with(decode).clone()?;
                    self.references.variant(image, *tiling, None)
                };
                let images: Vec<_> = layers.iter().map(&mut image).collect();
                let flatten = || flatten(layers, &images, &mut self.references);
                self.flattened.entry((key(path), layers.to_vec())).or_insert_with(flatten).clone()
            };
            let (mesh, materials) = painted_mesh(object, document, texture).map_err(|cause| error(&cause))?;
            let first = self.model.materials.len();
            self.model.materials.extend(materials);
            part = Some((self.model.parts.len(), (first as u32..self.model.materials.len() as u32).collect()));
            self.model.parts.push(Part { name: name.to_string(), geometry: Geometry::Mesh(mesh) });
        }
        let nodes = children.iter().fold(1, |sum: u64, (child, _)| sum.saturating_add(child.nodes));
        let depth = children.iter().map(|(child, _)| child.depth + 1).max().unwrap_or(0);
        let resolved = Arc::new(Resolved { name, part, children, nodes, depth });
        self.objects.insert((key(path), id), Some(resolved.clone()));
        Ok(resolved)
    }
}

fn place(object: &Resolved, placement: &Transform, parent: Option<usize>, model: &mut Model) {
    let node = model.nodes.len();
    model.nodes.push(Node { name: object.name.clone(), parent });
    if let Some((part, materials)) = object.part.clone() {
        model.instances.push(Instance { part, placement: *placement, node, materials });
    }
    object.children.iter().for_each(|(child, inner)| place(child, &placement.after(inner), Some(node), model));
}
