//! Solids and sheets as faces, edges and vertices, in arrays.

mod arcs;
mod loops;
mod primitive;
mod sew;
mod shapes;
mod spheroid;
mod truck;

use std::ops::{Index, Range};
use std::sync::Arc;

pub use primitive::{Primitive, PrimitiveError};
pub(crate) use primitive::{SIZES, SWEEPS};
use rustc_hash::FxHashMap;
pub(crate) use truck::surface as surface_from_truck;
pub use truck::{UnsupportedGeometry, from_truck};

use crate::geom::{CurveSpan, Forest, Interval, Surface, Vec2, Vec3};

/// One body. Faces that meet share their edges, and edges that meet share their vertices.
#[derive(Clone, Debug, Default)]
pub struct Brep {
    pub vertices: Vec<Vec3>,
    pub edges: Vec<Edge>,
    pub faces: Vec<Face>,
    pub shells: Vec<Shell>,
    /// Faces that the body should have, but that could not be read.
    pub unreadable: Vec<FaceError>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VertexId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EdgeId(pub u32);

/// A piece of curve between two vertices, which may lie slightly off it.
#[derive(Clone, Debug)]
pub struct Edge {
    pub span: CurveSpan,
    pub ends: [VertexId; 2],
}

/// One face's use of an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Coedge {
    pub edge: EdgeId,
    pub forward: bool,
}

/// A piece of surface within loops of edges.
#[derive(Clone, Debug)]
pub struct Face {
    /// Its number in the file, for messages.
    pub entity: u64,
    pub surface: Surface,
    /// Whether the outside is opposite to the surface's normal.
    pub reversed: bool,
    /// Each has the face on its left, as seen from outside. Until the body is finished, an empty one stands for a vertex
    /// within the face.
    pub loops: Vec<Vec<Coedge>>,
}

/// A run of faces that belong together.
#[derive(Clone, Debug)]
pub struct Shell {
    pub faces: Range<usize>,
    /// Whether it bounds a hollow within the body.
    pub void: bool,
}

/// A face that cannot be read or meshed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("face #{entity} ({surface}): {cause}")]
pub struct FaceError {
    pub entity: u64,
    pub surface: &'static str,
    pub cause: String,
}

impl Coedge {
    pub fn reversed(self) -> Self {
        Self { forward: !self.forward, ..self }
    }
}

impl Face {
    pub fn coedges(&self) -> impl Iterator<Item = Coedge> {
        self.loops.iter().flatten().copied()
    }

    /// Its loops with the seams taken out, which parts a loop that goes round the surface in two.
    pub fn loops_without_seams(&self) -> Vec<Vec<Coedge>> {
        let mut uses: FxHashMap<EdgeId, usize> = FxHashMap::default();
        self.coedges().for_each(|coedge| *uses.entry(coedge.edge).or_default() += 1);
        let mut loops = Vec::new();
        for coedges in &self.loops {
            // What lies between a seam's two uses is a loop of its own.
            let mut open: Vec<(Option<EdgeId>, Vec<Coedge>)> = vec![(None, Vec::new())];
            for &coedge in coedges {
                match open.last_mut() {
                    Some((_, kept)) if uses[&coedge.edge] != 2 => kept.push(coedge),
                    Some((seam, _)) if *seam == Some(coedge.edge) => loops.extend(open.pop().map(|(_, kept)| kept)),
                    _ => open.push((Some(coedge.edge), Vec::new())),
                }
            }
            loops.extend(open.into_iter().map(|(_, kept)| kept));
        }
        loops
    }

    pub fn error(&self, cause: impl Into<String>) -> FaceError {
        FaceError { entity: self.entity, surface: self.surface.name(), cause: cause.into() }
    }
}

/// The same loop, walked the other way.
pub fn reverse_loop(coedges: &mut [Coedge]) {
    coedges.reverse();
    coedges.iter_mut().for_each(|coedge| *coedge = coedge.reversed());
}

impl Index<VertexId> for Brep {
    type Output = Vec3;

    fn index(&self, id: VertexId) -> &Vec3 {
        &self.vertices[id.0 as usize]
    }
}

impl Index<EdgeId> for Brep {
    type Output = Edge;

    fn index(&self, id: EdgeId) -> &Edge {
        &self.edges[id.0 as usize]
    }
}

impl Brep {
    /// Whether no face is missing and every edge is used in pairs.
    pub fn is_closed(&self) -> bool {
        let mut unpaired = vec![false; self.edges.len()];
        for coedge in self.faces.iter().flat_map(Face::coedges) {
            unpaired[coedge.edge.0 as usize] ^= true;
        }
        // An edge of no length, as some systems put at a pole, has only one face.
        let has_length = |edge: &Edge| edge.ends[0] != edge.ends[1] || !edge.span.is_point();
        self.unreadable.is_empty()
            && !self.edges.iter().zip(unpaired).any(|(edge, unpaired)| unpaired && has_length(edge))
    }

    /// Where a coedge starts and ends.
    pub fn ends(&self, coedge: Coedge) -> [VertexId; 2] {
        let [start, end] = self[coedge.edge].ends;
        if coedge.forward { [start, end] } else { [end, start] }
    }

    /// A sheet of some of the faces, with only the edges that they use.
    pub fn subset(&self, faces: &[usize]) -> Self {
        let mut subset = Self { vertices: self.vertices.clone(), ..Self::default() };
        let mut copies: Vec<Option<EdgeId>> = vec![None; self.edges.len()];
        for mut face in faces.iter().map(|&face| self.faces[face].clone()) {
            for coedge in face.loops.iter_mut().flatten() {
                let edge = &self[coedge.edge];
                coedge.edge = *copies[coedge.edge.0 as usize]
                    .get_or_insert_with(|| subset.add_edge(edge.span.clone(), edge.ends).edge);
            }
            subset.faces.push(face);
        }
        subset.end_shell(false);
        subset
    }

    pub fn add_vertex(&mut self, position: Vec3) -> VertexId {
        self.vertices.push(position);
        VertexId(self.vertices.len() as u32 - 1)
    }

    /// Adds an edge and returns its forward use.
    pub fn add_edge(&mut self, span: CurveSpan, ends: [VertexId; 2]) -> Coedge {
        self.edges.push(Edge { span, ends });
        Coedge { edge: EdgeId(self.edges.len() as u32 - 1), forward: true }
    }

    /// Adds an edge with vertices of its own, which [`finish`](Self::finish) joins to its neighbours'.
    pub fn add_loose_edge(&mut self, span: CurveSpan) -> Coedge {
        let ends = [0.0, 1.0].map(|fraction| self.add_vertex(span.point(fraction)));
        self.add_edge(span, ends)
    }

    /// Makes a shell of the faces added since the last one.
    pub fn end_shell(&mut self, void: bool) {
        let start = self.shells.last().map_or(0, |shell| shell.faces.end);
        self.shells.push(Shell { faces: start..self.faces.len(), void });
    }

    /// Adds the edges round a rectangle of a surface's parameters, anticlockwise. Sides that meet share an edge.
    pub fn add_rectangle(&mut self, surface: &Surface, ranges: [Interval; 2]) -> Vec<Coedge> {
        let ([u, v], shared, domain) = (ranges, Arc::new(surface.clone()), surface.domain());
        let corners = [(u.min, v.min), (u.max, v.min), (u.max, v.max), (u.min, v.max)].map(|(u, v)| Vec2::new(u, v));
        let mut sides: [Option<Coedge>; 4] = [None; 4];
        for side in 0..4 {
            let (from, to, across) = (corners[side], corners[(side + 1) % 4], 1 - side % 2);
            let goes_round =
                domain[across].periodic && ranges[across].length() >= domain[across].length() * (1.0 - 1e-9);
            let collapses = |value: f64| (value - from[across]).abs() <= 1e-9 * ranges[across].length();
            sides[side] = if surface.poles().iter().any(|pole| pole.axis == across && collapses(pole.value)) {
                None
            } else if side >= 2 && goes_round {
                sides[side - 2].map(Coedge::reversed)
            } else {
                Some(self.add_loose_edge(CurveSpan::on_surface(shared.clone(), from, to)))
            };
        }
        sides.into_iter().flatten().collect()
    }

    /// Makes the body ready to mesh: every face has loops, each loop is connected, faces that meet share their edge,
    /// and each surface is in its simplest form.
    pub fn finish(mut self) -> Self {
        for index in 0..self.faces.len() {
            let face = &self.faces[index];
            // A face without loops is all of its surface, which a simpler form of it may exceed unless it is closed.
            let is_closed = face.surface.domain().iter().all(|range| range.periodic);
            if let Some((surface, reversed)) =
                (is_closed || !face.loops.is_empty()).then(|| self.simplified_surface(face)).flatten()
            {
                (self.faces[index].surface, self.faces[index].reversed) = (surface, reversed);
            }
            let face = &mut self.faces[index];
            if face.coedges().next().is_some() {
                face.loops.retain(|coedges| !coedges.is_empty());
            }
            // Seams alone bound all of a surface, but these would run across its poles.
            if face.surface.pinch().is_some() && face.loops_without_seams().iter().all(Vec::is_empty) {
                face.loops.clear();
            }
            if face.loops.is_empty() && face.surface.domain().iter().all(Interval::is_bounded) {
                let (surface, reversed) = (face.surface.clone(), face.reversed);
                let mut border = self.add_rectangle(&surface, surface.domain());
                if reversed {
                    reverse_loop(&mut border);
                }
                self.faces[index].loops.push(border);
            }
        }
        loops::connect(&mut self);
        sew::join_copies(&mut self);
        arcs::redirect(&mut self);
        self
    }

    /// Makes one vertex of each set.
    pub(crate) fn merge_vertices(&mut self, sets: &mut Forest) {
        for edge in &mut self.edges {
            edge.ends = edge.ends.map(|end| VertexId(sets.root(end.0 as usize) as u32));
        }
    }

    /// The simpler form of a face's surface, and whether the outside is opposite to its normal.
    fn simplified_surface(&self, face: &Face) -> Option<(Surface, bool)> {
        let along = |coedge: Coedge| [0.23, 0.51, 0.77].map(|fraction| self[coedge.edge].span.point(fraction));
        // A surface of revolution may be cut down to what holds the points.
        let count = if let Surface::Revolution { .. } = face.surface { usize::MAX } else { 4 };
        let points: Vec<Vec3> =
            face.surface.may_simplify().then(|| face.coedges().take(count).flat_map(along).collect())?;
        spheroid::settled(self, face, &points).or_else(|| {
            let start = face.surface.start_among(face.coedges().map(|coedge| &self[coedge.edge].span));
            face.surface.simplified(&points, start).map(|(surface, flipped)| (surface, face.reversed != flipped))
        })
    }
}
