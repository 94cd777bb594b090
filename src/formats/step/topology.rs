//! Bodies: shells, faces, loops and edges.
//!
//! A wave of faces is read in parallel, with their edges still as entity numbers. Each new edge is then read once.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::entity::Entity;
use super::error::{Error, Result};
use super::geometry::{Geometry, Nesting};
use super::surfaces::FileSurface;
use crate::brep::{Brep, Coedge, Edge, EdgeId, Face, FaceError, VertexId, reverse_loop};
use crate::geom::{CurveSpan, Frame, Interval, Surface, Vec3, round_pairs};
use crate::parallel;

/// Microseconds that reading a face or an edge takes, roughly.
const COST: f64 = 1.5;
/// Faces that are read at a time, so that their records take little memory beside the body.
const WAVE: usize = 4096;

/// A body, and for each of its faces the entity of the shell that holds it.
pub(super) struct ExactBody {
    pub brep: Brep,
    pub shells: Vec<u64>,
}

/// Whether an item of a representation is a body with exact faces, or should be.
pub(super) fn is_body(kind: &[u8]) -> bool {
    matches!(
        kind,
        b"MANIFOLD_SOLID_BREP"
            | b"BREP_WITH_VOIDS"
            | b"FACETED_BREP"
            | b"SHELL_BASED_SURFACE_MODEL"
            | b"FACE_BASED_SURFACE_MODEL"
            | b"CLOSED_SHELL"
            | b"OPEN_SHELL"
            | b"ADVANCED_FACE"
            | b"FACE_SURFACE"
            | b"GEOMETRIC_SET"
            | b"SOLID_REPLICA"
    ) || (kind.ends_with(b"_SOLID") && kind != b"TESSELLATED_SOLID")
}

/// An edge, as the file identifies it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum EdgeKey {
    Entity(u64),
    /// The straight side between two points of a faceted solid, the lesser number first.
    Side([u64; 2]),
}

/// A face whose edges are not read yet.
struct FaceRecord {
    entity: u64,
    surface: Surface,
    /// Whether the loops have the face on their left as seen from against the surface's normal.
    loops_reversed: bool,
    /// Whether the outside is the other side from that.
    turned: bool,
    loops: Vec<Vec<(EdgeKey, bool)>>,
    /// Borders that it shares with no other face.
    own_loops: Vec<Vec<CurveSpan>>,
    rectangle: Option<[Interval; 2]>,
}

struct ShellRecord {
    entity: u64,
    faces: Vec<u64>,
    turned: bool,
    void: bool,
}

impl Geometry<'_> {
    pub fn exact_body(&self, item: &Entity) -> Result<ExactBody> {
        let mut body = ExactBody { brep: Brep::default(), shells: Vec::new() };
        let shells = match self.shells(item) {
            Ok(shells) => shells,
            Err(error) => {
                return unreadable(item.id, "body", error)
                    .map(|failure| body.brep.unreadable.push(failure))
                    .map(|()| body);
            }
        };
        let count = shells.iter().map(|shell| shell.faces.len()).sum();
        let mut known = Known::default();
        known.edges.reserve(3 * count / 2);
        known.vertices.reserve(count);
        body.brep.faces.reserve(count);
        body.brep.edges.reserve(3 * count);
        for shell in &shells {
            shell.faces.chunks(WAVE).try_for_each(|faces| self.add_faces(&mut body, &mut known, shell, faces))?;
            body.brep.end_shell(shell.void);
        }
        drop(known);
        body.brep.edges.shrink_to_fit();
        body.brep = body.brep.finish();
        Ok(body)
    }

    fn add_faces(&self, body: &mut ExactBody, known: &mut Known, shell: &ShellRecord, ids: &[u64]) -> Result<()> {
        let faces = parallel::map_range(ids.len(), COST * ids.len() as f64, |index| self.face(ids[index]));
        let (mut keys, first) = (Vec::new(), body.brep.edges.len());
        let mut number = |&(key, forward): &(EdgeKey, bool)| {
            let edge = *known.edges.entry(key).or_insert_with(|| {
                keys.push(key);
                EdgeId((first + keys.len() - 1) as u32)
            });
            Coedge { edge, forward }
        };
        let numbered =
            |face: &FaceRecord| face.loops.iter().map(|uses| uses.iter().map(&mut number).collect()).collect();
        let mut loops = faces.iter().flatten().map(numbered).collect::<Vec<Vec<Vec<Coedge>>>>().into_iter();
        for edge in parallel::map_range(keys.len(), COST * keys.len() as f64, |index| self.edge(keys[index])) {
            known.add_edge(&mut body.brep, edge);
        }

        for (&id, record) in ids.iter().zip(faces) {
            let record = match record {
                Ok(record) => record,
                Err(error) => {
                    body.brep.unreadable.push(unreadable(id, "unread surface", error)?);
                    continue;
                }
            };
            let loops = loops.next().unwrap_or_default();
            if let Some(error) = loops.iter().flatten().find_map(|coedge| known.bad_edges.get(&coedge.edge)) {
                body.brep.unreadable.push(unreadable(id, record.surface.name(), error.clone())?);
                continue;
            }
            add_face(&mut body.brep, record, loops, shell.turned);
            body.shells.push(shell.entity);
        }
        Ok(())
    }

    fn shells(&self, item: &Entity) -> Result<Vec<ShellRecord>> {
        let mut fields = item.after_name()?;
        let sheet = |faces: Vec<u64>| Ok(vec![ShellRecord { entity: item.id, faces, turned: false, void: false }]);
        match item.kind {
            b"MANIFOLD_SOLID_BREP" | b"FACETED_BREP" | b"BREP_WITH_VOIDS" => {
                let outer = self.shell(fields.reference()?, false)?;
                let voids = if fields.is_done() {
                    Vec::new()
                } else {
                    fields.list(|fields| self.shell(fields.reference()?, true))?
                };
                Ok([outer].into_iter().chain(voids).collect())
            }
            b"SHELL_BASED_SURFACE_MODEL" | b"FACE_BASED_SURFACE_MODEL" => {
                fields.list(|fields| self.shell(fields.reference()?, false))
            }
            b"CLOSED_SHELL" | b"OPEN_SHELL" => Ok(vec![self.shell(item.id, false)?]),
            b"ADVANCED_FACE" | b"FACE_SURFACE" => sheet(vec![item.id]),
            b"GEOMETRIC_SET" => sheet(self.patches(item)?),
            _ => Err(item.is_not("a body")),
        }
    }

    /// The bounded surfaces of a geometric set. Its points, curves and endless surfaces are construction geometry.
    pub fn patches(&self, set: &Entity) -> Result<Vec<u64>> {
        let members = set.after_name()?.list(|fields| self.index.get(fields.reference()?))?;
        Ok(members.iter().filter(|member| is_bounded_surface(member.kind)).map(|member| member.id).collect())
    }

    fn shell(&self, id: u64, void: bool) -> Result<ShellRecord> {
        let (shell, turned) = self.unoriented(id)?;
        match shell.kind {
            b"CLOSED_SHELL" | b"OPEN_SHELL" | b"CONNECTED_FACE_SET" => {
                Ok(ShellRecord { entity: shell.id, faces: shell.after_name()?.references()?, turned, void })
            }
            _ => Err(shell.is_not("a shell")),
        }
    }

    /// The shell or face that an entity is or orients, and whether it turns it.
    fn unoriented(&self, id: u64) -> Result<(Entity<'_>, bool)> {
        let entity = self.index.get(id)?;
        if !matches!(entity.kind, b"ORIENTED_CLOSED_SHELL" | b"ORIENTED_OPEN_SHELL" | b"ORIENTED_FACE") {
            return Ok((entity, false));
        }
        let mut fields = entity.after_name()?.skipping(1)?;
        Ok((self.index.get(fields.reference()?)?, !fields.flag()?))
    }

    fn face(&self, id: u64) -> Result<FaceRecord> {
        let (entity, turned) = self.unoriented(id)?;
        let pieces = Cell::new(0);
        let nesting = Nesting::new(&pieces);
        let mut fields = entity.after_name()?;
        let (mut loops, mut own_loops) = (Vec::new(), Vec::new());
        let (on, same_sense) = if let b"ADVANCED_FACE" | b"FACE_SURFACE" | b"FACE" = entity.kind {
            loops = fields.list(|fields| self.bound(fields.reference()?))?;
            match if fields.is_done() { None } else { fields.optional_reference()? } {
                Some(surface) => (self.surface(&self.index.get(surface)?, nesting)?, fields.flag()?),
                None => {
                    (FileSurface { surface: self.plane_through(&entity, &loops)?, reversed: false, trim: None }, true)
                }
            }
        } else {
            (self.surface(&entity, nesting)?, true)
        };
        // Vertex loops alone leave a closed surface whole, and of any other they leave nothing.
        if loops.iter().all(Vec::is_empty) && on.trim.unwrap_or(on.surface.domain()).iter().all(Interval::is_bounded) {
            loops.clear();
        }
        let mut rectangle = on.trim.filter(|_| loops.is_empty());
        if entity.kind == b"CURVE_BOUNDED_SURFACE" {
            fields.skip()?;
            own_loops = fields.list(|fields| self.segments(&self.index.get(fields.reference()?)?, nesting))?;
            let has_implicit_outer = fields.flag()?;
            rectangle = has_implicit_outer.then(|| on.trim.unwrap_or(on.surface.domain()));
        }
        let rectangle = rectangle.filter(|ranges| ranges.iter().all(|range| range.length() < 1e30));
        Ok(FaceRecord {
            entity: entity.id,
            surface: on.surface,
            loops_reversed: on.reversed == same_sense,
            turned,
            loops,
            own_loops,
            rectangle,
        })
    }

    /// A bound's edges in order, each with whether it is walked forwards. A loop of one vertex has none.
    fn bound(&self, id: u64) -> Result<Vec<(EdgeKey, bool)>> {
        let mut fields = self.index.get(id)?.after_name()?;
        let (entity, forward) = (self.index.get(fields.reference()?)?, fields.flag()?);
        let mut uses = match entity.kind {
            b"EDGE_LOOP" | b"PATH" => entity.after_name()?.list(|fields| {
                let edge = self.index.get(fields.reference()?)?;
                if !matches!(edge.kind, b"ORIENTED_EDGE" | b"SEAM_EDGE") {
                    return Ok((EdgeKey::Entity(edge.id), true));
                }
                let mut fields = edge.after_name()?.skipping(2)?;
                Ok((EdgeKey::Entity(fields.reference()?), fields.flag()?))
            })?,
            b"POLY_LOOP" => {
                let points = entity.after_name()?.references()?;
                round_pairs(&points)
                    .filter(|(a, b)| a != b)
                    .map(|(&a, &b)| (EdgeKey::Side([a.min(b), a.max(b)]), a < b))
                    .collect()
            }
            b"VERTEX_LOOP" => Vec::new(),
            _ => return Err(entity.is_not("a loop")),
        };
        if !forward {
            uses.reverse();
            uses.iter_mut().for_each(|(_, forward)| *forward ^= true);
        }
        Ok(uses)
    }

    /// The plane of a face that names no surface, by Newell's method.
    fn plane_through(&self, face: &Entity, loops: &[Vec<(EdgeKey, bool)>]) -> Result<Surface> {
        let (mut origin, mut normal) = (None, Vec3::zeros());
        for &(key, forward) in loops.iter().flatten() {
            let [a, b] = self.edge(key)?.1.map(|(_, position)| position);
            let origin = *origin.get_or_insert(a);
            normal += (a - origin).cross(&(b - origin)) * if forward { 1.0 } else { -1.0 };
        }
        let origin = origin.ok_or_else(|| face.error("a face has neither surface nor edges"))?;
        Ok(Surface::Plane(Frame::new(origin, normal.try_normalize(0.0).unwrap_or(Vec3::z()), Vec3::x())))
    }

    fn edge(&self, key: EdgeKey) -> Result<ReadEdge> {
        let (ends, curve) = match key {
            EdgeKey::Side([a, b]) => ([(a, self.point(a)?), (b, self.point(b)?)], None),
            EdgeKey::Entity(id) => {
                let mut fields = self.expect(id, "EDGE_CURVE", "an edge")?;
                let mut vertex = || {
                    let id = fields.reference()?;
                    Ok::<_, Error>((id, self.point(self.expect(id, "VERTEX_POINT", "a vertex")?.reference()?)?))
                };
                let ends = [vertex()?, vertex()?];
                let curve = fields.optional_reference()?.map(|id| self.index.get(id)).transpose()?;
                // Its vertices say all that there is to know of a line.
                (ends, curve.filter(|curve| curve.kind != b"LINE").zip(Some(fields.flag()?)))
            }
        };
        let Some((curve, same_sense)) = curve else { return Ok((CurveSpan::segment(ends[0].1, ends[1].1), ends)) };
        let curve = self.curve(&curve, Nesting::new(&Cell::new(0)))?;
        Ok((CurveSpan::between(curve.curve, ends[0].1, ends[1].1, same_sense == curve.forward), ends))
    }
}

fn is_bounded_surface(kind: &[u8]) -> bool {
    matches!(
        kind,
        b"CURVE_BOUNDED_SURFACE"
            | b"RECTANGULAR_TRIMMED_SURFACE"
            | b"RECTANGULAR_COMPOSITE_SURFACE"
            | b"BEZIER_SURFACE"
            | b"B_SPLINE_SURFACE_WITH_KNOTS"
            | b"UNIFORM_SURFACE"
            | b"QUASI_UNIFORM_SURFACE"
    )
}

/// An edge's curve, and the entity and position of each end.
type ReadEdge = (CurveSpan, [(u64, Vec3); 2]);

/// The edges and vertices of a body that have been read.
#[derive(Default)]
struct Known {
    edges: FxHashMap<EdgeKey, EdgeId>,
    vertices: FxHashMap<u64, VertexId>,
    bad_edges: FxHashMap<EdgeId, Error>,
}

impl Known {
    fn add_edge(&mut self, brep: &mut Brep, edge: Result<ReadEdge>) {
        let (span, ends) = edge.unwrap_or_else(|error| {
            self.bad_edges.insert(EdgeId(brep.edges.len() as u32), error);
            // No face will use it. It only keeps the numbering.
            let anywhere = brep.vertices.first().copied().unwrap_or_default();
            (CurveSpan::segment(anywhere, anywhere), [(u64::MAX, anywhere); 2])
        });
        let ends = ends.map(|(id, position)| *self.vertices.entry(id).or_insert_with(|| brep.add_vertex(position)));
        brep.edges.push(Edge { span, ends });
    }
}

fn add_face(brep: &mut Brep, record: FaceRecord, mut loops: Vec<Vec<Coedge>>, shell_turned: bool) {
    for spans in record.own_loops {
        loops.push(spans.into_iter().map(|span| brep.add_loose_edge(span)).collect());
    }
    if let Some(ranges) = record.rectangle {
        let mut border = brep.add_rectangle(&record.surface, ranges);
        if record.loops_reversed {
            reverse_loop(&mut border);
        }
        loops.push(border);
    }
    let turned = record.turned != shell_turned;
    if turned {
        loops.iter_mut().for_each(|coedges| reverse_loop(coedges));
    }
    brep.faces.push(Face {
        entity: record.entity,
        surface: record.surface,
        reversed: record.loops_reversed != turned,
        loops,
    });
}

/// A bad entity loses only its face, and the rest can still be written. Bad syntax is an error in the whole file.
fn unreadable(entity: u64, surface: &'static str, error: Error) -> Result<FaceError> {
    match error {
        Error::Syntax { .. } => Err(error),
        _ => Ok(FaceError { entity, surface, cause: error.to_string() }),
    }
}
