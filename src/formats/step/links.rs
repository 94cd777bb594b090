//! How a file's products and representations refer to one another.

use rustc_hash::{FxHashMap, FxHashSet};

use super::entity::Entity;
use super::error::Result;
use super::index::{Index, Root};

type Many<T> = FxHashMap<u64, Vec<T>>;

/// One product's use of another.
#[derive(Clone, Copy)]
pub(super) struct Usage {
    pub id: u64,
    pub product: u64,
}

/// The links between entities, followed backwards. Products are known by their definitions' numbers.
#[derive(Default)]
pub(super) struct Links {
    /// In the file's order.
    pub products: Vec<u64>,
    /// The representations of each product or usage.
    pub shapes: Many<u64>,
    /// The representations of each product's aspects, where early AP203 files keep their solids.
    pub aspects: Many<u64>,
    /// The product of each representation that has one.
    pub owners: FxHashMap<u64, u64>,
    /// For each representation, those that show more of the same shape.
    pub related: Many<u64>,
    pub usages: Many<Usage>,
    /// For each usage, the relationships that place it, each with the entity that says so.
    pub placements: Many<[u64; 2]>,
    /// For each representation, the relationships that place another in it with no usage.
    pub loose_placements: Many<u64>,
    /// The STEP files that products are kept in.
    pub files: FxHashMap<u64, String>,
}

pub(super) fn listed<T>(map: &Many<T>, key: u64) -> &[T] {
    map.get(&key).map_or(&[], Vec::as_slice)
}

/// The two representations of a relationship, and its transformation if it has one.
pub(super) fn relationship(entity: &Entity) -> Result<([Option<u64>; 2], Option<u64>)> {
    let mut fields = entity.fields().skipping(2)?;
    let ends = [fields.optional_reference()?, fields.optional_reference()?];
    Ok((ends, if fields.is_done() { None } else { fields.optional_reference()? }))
}

fn is_product(kind: &[u8]) -> bool {
    matches!(kind, b"PRODUCT_DEFINITION" | b"PRODUCT_DEFINITION_WITH_ASSOCIATED_DOCUMENTS")
}

/// The product definition shape that a property's subject is an aspect of.
fn aspect_of(index: &Index, property: u64) -> Result<Option<u64>> {
    let third = |id: Option<u64>, kind: &[u8]| match id.and_then(|id| index.get(id).ok()) {
        Some(entity) if entity.kind == kind => entity.fields().skipping(2)?.optional_reference(),
        _ => Ok(None),
    };
    third(third(Some(property), b"PROPERTY_DEFINITION")?, b"SHAPE_ASPECT")
}

impl Links {
    pub fn read(index: &Index) -> Result<Self> {
        let mut links = Self::default();
        // What a product definition shape is the shape of.
        let shaped = |shape: Option<u64>| -> Result<Option<Entity>> {
            let Some(shape) = shape.and_then(|id| index.get(id).ok()) else { return Ok(None) };
            let subject = if shape.kind == b"PRODUCT_DEFINITION_SHAPE" {
                shape.fields().skipping(2)?.optional_reference()?
            } else {
                None
            };
            subject.map(|id| index.get(id)).transpose()
        };
        for definition in index.roots(Root::Definition) {
            let definition = definition?;
            let mut fields = definition.fields();
            let (Some(property), Some(shape)) = (fields.optional_reference()?, fields.optional_reference()?) else {
                continue;
            };
            if definition.kind.starts_with(b"SHAPE")
                && let Some(product) = shaped(aspect_of(index, property)?)?
            {
                links.aspects.entry(product.id).or_default().push(shape);
            }
            if let Some(subject) = shaped(Some(property))? {
                links.shapes.entry(subject.id).or_default().push(shape);
                if is_product(subject.kind) {
                    links.products.push(subject.id);
                    links.owners.entry(shape).or_insert(subject.id);
                }
            }
        }
        for usage in index.roots(Root::Usage) {
            let usage = usage?;
            let mut fields = usage.fields().skipping(3)?;
            let assembly = fields.reference()?;
            links.products.push(assembly);
            links.usages.entry(assembly).or_default().push(Usage { id: usage.id, product: fields.reference()? });
        }
        let mut placed = FxHashSet::default();
        for placement in index.roots(Root::Placement) {
            let placement = placement?;
            let mut fields = placement.fields();
            if let (Some(relationship), Some(usage)) =
                (fields.optional_reference()?, shaped(fields.optional_reference()?)?)
            {
                links.placements.entry(usage.id).or_default().push([relationship, placement.id]);
                placed.insert(relationship);
                // A part may have no shape but the one that places it.
                let part = usage.fields().skipping(4).and_then(|mut fields| fields.reference());
                if let (Ok(part), ([Some(shape), _], _)) = (part, self::relationship(&index.get(relationship)?)?)
                    && !links.owners.contains_key(&shape)
                {
                    links.shapes.entry(part).or_insert_with(|| vec![shape]);
                }
            }
        }
        for entity in index.roots(Root::Relationship) {
            let entity = entity?;
            match relationship(&entity)? {
                _ if placed.contains(&entity.id) => {}
                ([Some(_), Some(parent)], Some(_)) => links.loose_placements.entry(parent).or_default().push(entity.id),
                ([Some(one), Some(other)], None) => {
                    links.related.entry(one).or_default().push(other);
                    links.related.entry(other).or_default().push(one);
                }
                _ => {}
            }
        }
        links.read_documents(index)?;
        let mut seen = FxHashSet::default();
        links.products.retain(|&product| seen.insert(product));
        Ok(links)
    }

    fn read_documents(&mut self, index: &Index) -> Result<()> {
        let (mut locations, mut references) = (FxHashMap::default(), Vec::new());
        for entity in index.roots(Root::Document) {
            let entity = entity?;
            let mut fields = entity.fields();
            if entity.kind == b"APPLIED_DOCUMENT_REFERENCE" {
                let document = fields.reference()?;
                references.extend(fields.skipping(1)?.references()?.into_iter().map(|product| (product, document)));
            } else {
                let name = fields.string()?;
                locations
                    .extend(fields.skipping(2)?.references()?.into_iter().map(|document| (document, name.clone())));
            }
        }
        for &product in &self.products {
            let entity = index.get(product)?;
            if entity.kind.ends_with(b"DOCUMENTS") {
                references
                    .extend(entity.fields().skipping(4)?.references()?.into_iter().map(|document| (product, document)));
            }
        }
        for (product, document) in references {
            let mut names =
                locations.get(&document).cloned().into_iter().chain([index.get(document)?.fields().string()?]);
            let is_step =
                |name: &String| [".stp", ".step", ".stpz"].iter().any(|end| name.to_ascii_lowercase().ends_with(end));
            if let Some(name) = names.find(is_step) {
                self.files.insert(product, name);
                self.products.push(product);
            }
        }
        Ok(())
    }
}
