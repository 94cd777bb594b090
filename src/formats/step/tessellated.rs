//! AP242's tessellated shapes, which are triangles already.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::entity::{Entity, Fields};
use super::error::Result;
use super::geometry::Geometry;
use crate::geom::Vec3;
use crate::mesh::Mesh;

pub(super) fn is_body(kind: &[u8]) -> bool {
    matches!(kind, b"TESSELLATED_SOLID" | b"TESSELLATED_SHELL") || is_face(kind)
}

fn is_face(kind: &[u8]) -> bool {
    matches!(kind.strip_prefix(b"COMPLEX_").unwrap_or(kind), b"TRIANGULATED_FACE" | b"TRIANGULATED_SURFACE_SET")
}

impl Geometry<'_> {
    /// The body's mesh, and the entity of each of its faces.
    pub fn tessellated_body(&self, item: &Entity) -> Result<(Mesh, Vec<u64>)> {
        let members = if is_face(item.kind) { vec![item.id] } else { item.after_name()?.references()? };
        let (mut mesh, mut faces) = (Mesh::default(), Vec::new());
        // Faces usually share one list of coordinates. This is where each list lies among the positions.
        let mut lists: FxHashMap<u64, std::ops::Range<usize>> = FxHashMap::default();
        for member in members {
            let face = self.index.get(member)?;
            if face.kind.starts_with(b"TESSELLATED_") && !is_body(face.kind) {
                continue; // an edge or a vertex
            }
            if !is_face(face.kind) {
                return Err(face.is_not("a tessellated face"));
            }
            let mut fields = face.after_name()?;
            let list = fields.reference()?;
            if let Entry::Vacant(entry) = lists.entry(list) {
                let start = mesh.positions.len();
                mesh.positions.extend(self.coordinates_list(list)?);
                entry.insert(start..mesh.positions.len());
            }
            // The count of points and the normals come next, and a face also names its exact twin.
            let fields = fields.skipping(if face.kind.ends_with(b"FACE") { 3 } else { 2 })?;
            mesh.triangles.extend(triangles(&face, fields, &lists[&list])?);
            mesh.faces.resize(mesh.triangles.len(), faces.len() as u32);
            faces.push(face.id);
        }
        Ok((mesh, faces))
    }

    fn coordinates_list(&self, id: u64) -> Result<Vec<Vec3>> {
        self.expect(id, "COORDINATES_LIST", "a list of points")?
            .skipping(1)?
            .list(|fields| self.position(id, fields.coordinates()?))
    }
}

/// A face's triangles, given where its coordinates are. `fields` stands at its list of point indices.
fn triangles(face: &Entity, mut fields: Fields, positions: &std::ops::Range<usize>) -> Result<Vec<[u32; 3]>> {
    let chosen = fields.list(Fields::integer)?;
    let vertex = |fields: &mut Fields| {
        let given = fields.integer()?;
        let number = if chosen.is_empty() { Some(given) } else { chosen.get(given.wrapping_sub(1)).copied() };
        let number = number.filter(|number| (1..=positions.len()).contains(number));
        number
            .map(|number| (positions.start + number - 1) as u32)
            .ok_or_else(|| face.error(format!("point {given} is out of range")))
    };
    // A plain list of triangles reads as strips of one triangle each.
    let strips = fields.list(|fields| fields.list(vertex))?;
    let fans = if fields.is_done() { Vec::new() } else { fields.list(|fields| fields.list(vertex))? };
    let in_strips = strips
        .iter()
        .flat_map(|strip| strip.windows(3).enumerate())
        .map(|(i, w)| if i % 2 == 0 { [w[0], w[1], w[2]] } else { [w[1], w[0], w[2]] });
    let in_fans = fans.iter().flat_map(|fan| fan.windows(2).skip(1).map(|w| [fan[0], w[0], w[1]]));
    Ok(in_strips.chain(in_fans).filter(|[a, b, c]| a != b && b != c && c != a).collect())
}
