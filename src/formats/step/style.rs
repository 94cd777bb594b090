//! Colours and transparency.

use rustc_hash::FxHashMap;

use super::entity::Entity;
use super::error::{Error, Result};
use super::index::{Index, Root};
use crate::scene::Color;

/// The path from a styled item to its colour is seven entities long.
const MOST_LEVELS: u32 = 8;

/// What a style says of a surface.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Look {
    pub color: Option<Color>,
    pub opacity: Option<f32>,
}

impl Look {
    /// This look, with its gaps filled from another.
    pub fn or(self, other: Self) -> Self {
        Self { color: self.color.or(other.color), opacity: self.opacity.or(other.opacity) }
    }
}

/// A look that holds only for one occurrence in an assembly.
#[derive(Clone, Debug)]
pub(super) struct Override {
    /// The body, shell or face that it is for; `None` for all that the occurrence holds.
    pub item: Option<u64>,
    /// The entities that must all be on the way from the root to the item.
    pub path: Vec<u64>,
    pub look: Look,
}

#[derive(Default)]
pub(super) struct Styles {
    looks: FxHashMap<u64, Look>,
    /// By each entity of their paths.
    overrides: FxHashMap<u64, Vec<Override>>,
}

impl Styles {
    pub fn read(index: &Index) -> Result<Self> {
        let mut styles = Self::default();
        let mut known = FxHashMap::default();
        for styled in index.roots(Root::Style) {
            // A broken style costs only a colour.
            if let Err(error @ Error::Syntax { .. }) = styles.add(index, &styled?, &mut known) {
                return Err(error);
            }
        }
        Ok(styles)
    }

    pub fn of(&self, item: u64) -> Look {
        self.looks.get(&item).copied().unwrap_or_default()
    }

    /// The overrides that may hold below an occurrence, which these entities make.
    pub fn overrides(&self, occurrence: &[u64]) -> Vec<Override> {
        occurrence.iter().filter_map(|id| self.overrides.get(id)).flatten().cloned().collect()
    }

    fn add(&mut self, index: &Index, styled: &Entity, known: &mut FxHashMap<u64, Look>) -> Result<()> {
        let mut fields = styled.after_name()?;
        let (assignments, item) = (fields.references()?, fields.reference()?);
        let in_context = styled.kind.starts_with(b"CONTEXT");
        let context = if in_context { fields.skipping(1)?.references()? } else { Vec::new() };
        for assignment in assignments {
            let look = look(index, assignment, MOST_LEVELS, known)?;
            let (assignment, mut path) = (index.get(assignment)?, context.clone());
            if assignment.kind == b"PRESENTATION_STYLE_BY_CONTEXT" {
                path.push(assignment.fields().skipping(1)?.reference()?);
            }
            if path.is_empty() {
                let held = self.looks.entry(item).or_default();
                *held = if styled.kind == b"STYLED_ITEM" { held.or(look) } else { look.or(*held) };
                continue;
            }
            let kind = index.get(item)?.kind;
            let item = (kind != b"MAPPED_ITEM" && !kind.ends_with(b"REPRESENTATION")).then_some(item);
            for &id in &path {
                self.overrides.entry(id).or_default().push(Override { item, path: path.clone(), look });
            }
        }
        Ok(())
    }
}

/// The look that a style, or any piece of one, gives to surfaces.
fn look(index: &Index, id: u64, levels: u32, known: &mut FxHashMap<u64, Look>) -> Result<Look> {
    if let Some(look) = known.get(&id).copied().or((levels == 0).then(Look::default)) {
        return Ok(look);
    }
    let entity = index.get(id)?;
    let mut fields = entity.fields();
    let coloured = |rgb: [f32; 3]| Ok(Look { color: Some(Color(rgb)), opacity: None });
    match entity.kind {
        b"COLOUR_RGB" => {
            fields.skip()?;
            return coloured(
                [fields.real()?, fields.real()?, fields.real()?].map(|channel| channel.clamp(0.0, 1.0) as f32),
            );
        }
        b"DRAUGHTING_PRE_DEFINED_COLOUR" => {
            let names = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
            let name = fields.string()?;
            let Some(bits) = names.iter().position(|known| known.eq_ignore_ascii_case(&name)) else {
                return Ok(Look::default());
            };
            return coloured([0, 1, 2].map(|bit| (bits >> bit & 1) as f32));
        }
        b"SURFACE_STYLE_TRANSPARENT" => {
            return Ok(Look { color: None, opacity: Some(1.0 - fields.real()?.clamp(0.0, 1.0) as f32) });
        }
        b"PRESENTATION_STYLE_ASSIGNMENT"
        | b"PRESENTATION_STYLE_BY_CONTEXT"
        | b"SURFACE_STYLE_USAGE"
        | b"SURFACE_SIDE_STYLE"
        | b"SURFACE_STYLE_FILL_AREA"
        | b"FILL_AREA_STYLE"
        | b"FILL_AREA_STYLE_COLOUR"
        | b"SURFACE_STYLE_RENDERING"
        | b"SURFACE_STYLE_RENDERING_WITH_PROPERTIES" => {}
        _ => return Ok(Look::default()),
    }
    // These only lead on to other pieces, of which the first to say something counts.
    let mut found = Look::default();
    let mut follow = |fields: &mut super::entity::Fields| {
        if let Some(piece) = fields.optional_reference()? {
            found = found.or(look(index, piece, levels - 1, known)?);
        }
        Ok(())
    };
    while !fields.is_done() {
        if fields.at_list() { fields.each(&mut follow)? } else { follow(&mut fields)? }
    }
    known.insert(id, found);
    Ok(found)
}
