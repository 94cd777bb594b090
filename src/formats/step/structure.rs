//! From a file's products down to their bodies: what is placed in what, and where.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::assembly::{Child, Component, Paint};
use super::entity::Entity;
use super::error::{Error, Result};
use super::geometry::Geometry;
use super::index::{Index, Root};
use super::links::{Links, Usage, listed, relationship};
use super::style::{Look, Override, Styles};
use super::units::Units;
use super::{Reader, tessellated, topology};
use crate::geom::Transform;
use crate::parallel;
use crate::scene::{self, Part};

/// How deeply assemblies may nest. Real ones stay under twenty levels.
pub(super) const MAX_DEPTH: usize = 200;

/// A set of items with common units.
struct Representation {
    items: Vec<u64>,
    units: Units,
}

/// A body that is found but not read yet.
struct Found {
    item: u64,
    units: Units,
    name: String,
    /// The look of the representations that hold it.
    look: Look,
}

struct Structure<'a, 'r> {
    index: &'a Index<'a>,
    links: &'a Links,
    styles: &'a Styles,
    reader: &'r mut Reader,
    representations: FxHashMap<u64, Rc<Representation>>,
    /// By product or representation; `None` while it is being read.
    components: FxHashMap<u64, Option<usize>>,
    /// The bodies of this file, by item.
    numbers: FxHashMap<u64, usize>,
    bodies: Vec<Found>,
    /// The components and representations that another holds.
    held: FxHashSet<u64>,
}

/// Adds a file's content to the reader's assembly, and returns the component that holds all of it.
pub(super) fn read(index: &Index, reader: &mut Reader) -> Result<usize> {
    let (links, styles) = (Links::read(index)?, Styles::read(index)?);
    let (representations, components, numbers, held) = Default::default();
    let mut structure = Structure {
        index,
        links: &links,
        styles: &styles,
        reader,
        representations,
        components,
        numbers,
        bodies: Vec::new(),
        held,
    };
    let mut tops: Vec<(u64, usize)> = Vec::new();
    for &product in &links.products {
        tops.push((product, structure.component(product)?));
    }
    // Some files have shapes but no products.
    if structure.bodies.is_empty() && links.files.is_empty() {
        for shape in index.roots(Root::Representation) {
            let id = shape?.id;
            if !structure.held.contains(&id) {
                tops.push((id, structure.component(id)?));
            }
        }
    }
    let children =
        tops.into_iter().filter(|(id, _)| !structure.held.contains(id)).map(|(_, top)| Child::plain(top)).collect();

    let Structure { bodies, reader, .. } = structure;
    let work = index.text.len() as f64 / 300.0;
    let read = parallel::map_range(bodies.len(), work, |number| body(index, &styles, &bodies[number]));
    for (found, read) in bodies.iter().zip(read) {
        let (part, paint) = read?;
        reader.fill_body(structure.numbers[&found.item], part, paint);
    }
    reader.assembly.add(Component { children, ..Component::default() })
}

fn body(index: &Index, styles: &Styles, found: &Found) -> Result<(Part, Paint)> {
    let (geometry, item) = (Geometry { index, units: found.units }, index.get(found.item)?);
    let (shape, faces): (_, Vec<[u64; 2]>) = if topology::is_body(item.kind) {
        let body = geometry.exact_body(&item)?;
        let faces = body.brep.faces.iter().zip(body.shells).map(|(face, shell)| [face.entity, shell]).collect();
        (scene::Geometry::Exact(body.brep), faces)
    } else {
        let (mesh, faces) = geometry.tessellated_body(&item)?;
        (scene::Geometry::Mesh(mesh), faces.into_iter().map(|face| [face; 2]).collect())
    };
    let own_look = |entities: [u64; 2]| {
        entities.iter().filter(|&&id| id != item.id).fold(Look::default(), |look, &id| look.or(styles.of(id)))
    };
    let faces = faces.into_iter().map(|entities| (entities, own_look(entities))).collect();
    Ok((
        Part { name: found.name.clone(), geometry: shape },
        Paint { item: item.id, look: styles.of(item.id).or(found.look), faces },
    ))
}

impl Structure<'_, '_> {
    fn geometry(&self, representation: &Representation) -> Geometry<'_> {
        Geometry { index: self.index, units: representation.units }
    }

    fn representation(&mut self, id: u64) -> Result<Rc<Representation>> {
        if let Some(known) = self.representations.get(&id) {
            return Ok(known.clone());
        }
        let entity = self.index.get(id)?;
        let mut fields = entity.part("REPRESENTATION").unwrap_or_else(|| entity.fields()).skipping(1)?;
        let items = fields.references()?;
        let read =
            Rc::new(Representation { items, units: Units::of_context(self.index, fields.optional_reference()?)? });
        self.representations.insert(id, read.clone());
        Ok(read)
    }

    /// The component for a product, or for a representation that has none.
    fn component(&mut self, id: u64) -> Result<usize> {
        match self.components.get(&id) {
            Some(Some(known)) => return Ok(*known),
            Some(None) => return Err(Error::entity(id, "the assembly contains itself")),
            None => self.components.insert(id, None),
        };
        let too_deep = || Error::entity(id, format!("assemblies nest over {MAX_DEPTH} levels deep"));
        self.reader.depth += 1;
        if self.reader.depth > MAX_DEPTH {
            return Err(too_deep());
        }
        let component = self.read_component(&self.index.get(id)?)?;
        self.reader.depth -= 1;
        let number = self.reader.assembly.add(component)?;
        if self.reader.assembly.components[number].depth > MAX_DEPTH {
            return Err(too_deep());
        }
        self.components.insert(id, Some(number));
        Ok(number)
    }

    fn read_component(&mut self, entity: &Entity) -> Result<Component> {
        let links = self.links;
        let is_product = entity.kind.starts_with(b"PRODUCT_DEFINITION");
        let name = if is_product { Some(self.product_name(entity)?.into()) } else { None };
        let mut component = Component { name, ..Component::default() };
        let (placed, unplaced): (Vec<Usage>, Vec<Usage>) =
            listed(&links.usages, entity.id).iter().partition(|usage| links.placements.contains_key(&usage.id));

        // A usage with no placement of its own may have a shape, which holds the mapped item that places it.
        let own = if is_product { listed(&links.shapes, entity.id) } else { &[entity.id][..] };
        let shapes = self.with_related(
            entity.id,
            own.iter().chain(unplaced.iter().flat_map(|usage| listed(&links.shapes, usage.id))),
        );
        self.add_items(&shapes, &mut component)?;

        if component.bodies.is_empty() && component.children.is_empty() {
            self.add_items(listed(&links.aspects, entity.id), &mut component)?;
        }

        let has_mapped_items = !component.children.is_empty();
        for usage in &unplaced {
            self.held.insert(usage.product);
            if !has_mapped_items {
                component.children.push(self.child(usage.product, Transform::IDENTITY, vec![usage.id])?);
            }
        }
        for usage in placed {
            let [related, placing] = links.placements[&usage.id][0];
            let placement = self.placement(related, |shape| {
                shapes.contains(&shape) && !listed(&links.shapes, usage.product).contains(&shape)
            })?;
            let entities = [&[usage.id, related, placing][..], listed(&links.shapes, usage.id)].concat();
            component.children.push(self.child(usage.product, placement, entities)?);
        }
        for &related in shapes.iter().flat_map(|&shape| listed(&links.loose_placements, shape)) {
            if let ([Some(inner), _], _) = relationship(&self.index.get(related)?)? {
                let placement = self.placement(related, |_| false)?;
                component.children.push(self.child(self.holder(inner, entity.id), placement, vec![related])?);
            }
        }
        if let Some(file) =
            links.files.get(&entity.id).filter(|_| component.bodies.is_empty() && component.children.is_empty())
        {
            component.children.push(Child::plain(self.reader.sibling(entity.id, file)?));
            component.name = None;
        }
        Ok(component)
    }

    fn product_name(&self, definition: &Entity) -> Result<String> {
        let third = |entity: &Entity| self.index.get(entity.fields().skipping(2)?.reference()?);
        let mut fields = match third(definition).and_then(|formation| third(&formation)) {
            Ok(product) => product.fields(),
            Err(error @ Error::Syntax { .. }) => return Err(error),
            Err(_) => definition.fields(),
        };
        let (identifier, name) = (fields.string()?, fields.string()?);
        Ok(if is_meaningful(&name) { name } else { identifier }.trim().into())
    }

    /// The representations, and all that are related to them without being another product's.
    fn with_related<'i>(&mut self, component: u64, own: impl Iterator<Item = &'i u64>) -> Vec<u64> {
        let mut seen = FxHashSet::default();
        let (mut shapes, mut visited): (Vec<u64>, usize) =
            (own.copied().filter(|&shape| seen.insert(shape)).collect(), 0);
        while let Some(&shape) = shapes.get(visited) {
            let is_free = |other: &&u64| self.links.owners.get(other).is_none_or(|&owner| owner == component);
            shapes
                .extend(listed(&self.links.related, shape).iter().filter(is_free).filter(|&&other| seen.insert(other)));
            visited += 1;
        }
        self.held.extend(shapes.iter().filter(|&&shape| shape != component));
        shapes
    }

    /// What stands for a representation when it is placed within `parent`: its product, if it is another's.
    fn holder(&self, shape: u64, parent: u64) -> u64 {
        self.links.owners.get(&shape).copied().filter(|&owner| owner != parent).unwrap_or(shape)
    }

    fn child(&mut self, id: u64, placement: Transform, entities: Vec<u64>) -> Result<Child> {
        self.held.insert(id);
        Ok(Child { component: self.component(id)?, placement, overrides: self.styles.overrides(&entities), entities })
    }

    /// Adds the bodies and mapped items of a component's representations.
    fn add_items(&mut self, shapes: &[u64], component: &mut Component) -> Result<()> {
        let (mut exact, mut triangulated, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        let owner = shapes.first().and_then(|shape| self.links.owners.get(shape)).copied().unwrap_or_default();
        for &shape in shapes {
            let representation = self.representation(shape)?;
            for &id in representation.items.iter().filter(|&&id| seen.insert(id)) {
                let item = self.index.get(id)?;
                if item.kind == b"MAPPED_ITEM" {
                    component.children.push(self.mapped_item(&item, &representation, owner)?);
                } else if tessellated::is_body(item.kind) {
                    triangulated.push((item, shape));
                } else if topology::is_body(item.kind)
                    && !(item.kind == b"GEOMETRIC_SET" && self.geometry(&representation).patches(&item)?.is_empty())
                {
                    exact.push((item, shape));
                }
            }
        }
        // Triangles beside exact geometry are a preview of it.
        let items = if exact.is_empty() { triangulated } else { exact };
        let product = component.name.as_deref().unwrap_or_default();
        for (item, shape) in &items {
            if !self.numbers.contains_key(&item.id) {
                let own_name =
                    Some(item.name()).filter(|name| is_meaningful(name) && (items.len() > 1 || product.is_empty()));
                let look = self.styles.of(*shape).or(self.styles.of(shapes[0]));
                let units = self.representation(*shape)?.units;
                self.reader.note_units(units);
                self.numbers.insert(item.id, self.reader.reserve_body());
                self.bodies.push(Found {
                    item: item.id,
                    units,
                    name: own_name.unwrap_or_else(|| product.into()),
                    look,
                });
            }
            component.bodies.push(self.numbers[&item.id]);
        }
        Ok(())
    }

    fn mapped_item(&mut self, item: &Entity, parent: &Representation, owner: u64) -> Result<Child> {
        let mut fields = item.after_name()?;
        let mut map = self.index.get(fields.reference()?)?.fields();
        let (origin, shape) = (map.reference()?, map.reference()?);
        let inner = self.representation(shape)?;
        let placement = self.between((origin, &inner), (fields.reference()?, parent))?;
        let mut child = self.child(self.holder(shape, owner), placement, vec![item.id])?;
        let look = self.styles.of(item.id);
        child.overrides.extend((look != Look::default()).then_some(Override { item: None, path: Vec::new(), look }));
        Ok(child)
    }

    /// The map that takes one placement onto another, each in its own representation's units.
    fn between(&self, from: (u64, &Representation), to: (u64, &Representation)) -> Result<Transform> {
        let inverse = self
            .geometry(from.1)
            .transform(from.0)?
            .inverse()
            .ok_or_else(|| Error::entity(from.0, "a placement is flat"))?;
        Ok(self.geometry(to.1).transform(to.0)?.after(&inverse))
    }

    /// How a relationship places the component in the assembly. The component should come first, but systems
    /// differ, so `is_assembly` is asked.
    fn placement(&mut self, related: u64, is_assembly: impl Fn(u64) -> bool) -> Result<Transform> {
        let ([Some(first), Some(second)], Some(operator)) = relationship(&self.index.get(related)?)? else {
            return Ok(Transform::IDENTITY);
        };
        let (one, other, operator) =
            (self.representation(first)?, self.representation(second)?, self.index.get(operator)?);
        let forward = if operator.kind == b"ITEM_DEFINED_TRANSFORMATION" {
            let mut fields = operator.fields().skipping(2)?;
            let (mut from, mut to) = (fields.reference()?, fields.reference()?);
            if !one.items.contains(&from) && one.items.contains(&to) && other.items.contains(&from) {
                (from, to) = (to, from);
            }
            self.between((from, &one), (to, &other))?
        } else {
            self.geometry(&other).transform(operator.id)?
        };
        let backwards = is_assembly(first) && !is_assembly(second);
        Ok(if backwards { forward.inverse().ok_or_else(|| operator.error("a placement is flat"))? } else { forward })
    }
}

fn is_meaningful(name: &str) -> bool {
    !matches!(name.trim(), "" | "NONE" | "None")
}
