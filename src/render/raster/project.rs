//! From bodies to the triangles and lines of the picture plane that can be seen, sorted into bands of rows.

use std::ops::Range;

use nalgebra::{Matrix3, Matrix4, Vector4};
use rayon::prelude::*;

use super::BAND;
use super::clip::{Frustum, Point};
use crate::geom::{Transform, Vec3, unit_or_zero};
use crate::mesh::{Buckets, Edge, Joint};
use crate::render::layout::Viewport;
use crate::render::marks::Pen;
use crate::render::options::{Edges, Inspection, Shading};
use crate::render::stage::{Body, INSIDE, Stage};
use crate::scene::Camera;

/// About how many triangles one thread projects at a time.
const BATCH: usize = 4096;

/// A triangle in the picture, or a piece of one that was clipped.
#[derive(Clone, Copy)]
pub struct Facet {
    pub corners: [Point; 3],
    pub source: Source,
}

/// What a facet shows. Facets with equal sources are shaded as one.
#[derive(Clone, Copy, PartialEq)]
pub struct Source {
    pub body: u32,
    pub triangle: u32,
    pub look: u32,
    pub front: bool,
    /// Whether it has one colour all over. Such triangles of a face all name the first of them.
    pub constant: bool,
    /// Whether the facet is only a piece of its triangle.
    pub clipped: bool,
}

/// A line in the picture.
#[derive(Clone, Copy)]
pub struct Stroke {
    pub ends: [Point; 2],
    pub pen: Pen,
}

/// Which surfaces are wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Nothing,
    Everything,
    Opaque,
    /// What casts shadows.
    Casters,
}

/// What to project.
pub struct Request<'a> {
    pub stage: &'a Stage<'a>,
    pub camera: &'a Camera,
    pub viewport: &'a Viewport,
    pub subject: Subject,
    /// Whether flat faces have one colour all over.
    pub uniform: bool,
    /// `None` for no lines; else whether those on the far side of solids are wanted too.
    pub lines: Option<bool>,
    /// Whether to keep the facets that cover no sample.
    pub exact: bool,
    /// How many rows beyond its own each band needs.
    pub apron: usize,
}

/// Facets and strokes, with the numbers of those in each band.
pub struct Batch {
    pub facets: Vec<Facet>,
    pub strokes: Vec<Stroke>,
    pub facet_bands: Buckets<u32>,
    pub stroke_bands: Buckets<u32>,
}

/// Which side of a triangle is seen.
#[derive(Clone, Copy, PartialEq)]
enum Facing {
    Front,
    Back,
    EdgeOn,
}

/// A body in the picture.
pub(super) struct Projected<'a> {
    request: &'a Request<'a>,
    frustum: &'a Frustum,
    number: u32,
    body: &'a Body<'a>,
    matrix: Matrix4<f64>,
    /// Each vertex, with the planes that it is beyond.
    points: Vec<(Point, u8)>,
    facing: Vec<Facing>,
    /// Whether its back faces can be left out.
    culled: bool,
}

impl Request<'_> {
    /// The relative change in nearness over one pixel of depth. However far the picture is zoomed, it stays well above
    /// the rounding of nearness.
    pub fn pixel(&self) -> f32 {
        ((self.camera.nearing() / self.camera.scale) as f32).max(2e-5)
    }

    /// The batches, in an order that does not depend on threads. `marks` are added to the strokes.
    pub fn project(&self, marks: Vec<Stroke>) -> Vec<Batch> {
        self.project_bodies(&self.seen(), marks)
    }

    /// The numbers of the wanted bodies that may be in sight.
    pub(super) fn seen(&self) -> Vec<usize> {
        let frustum = Frustum::new(self.camera, self.viewport, self.apron);
        let wanted =
            |&number: &usize| self.subject != Subject::Casters || self.stage.bodies[number].materials.is_some();
        let mut seen = self.stage.tree.select(|bounds| frustum.test(bounds));
        seen.retain(wanted);
        seen
    }

    pub(super) fn project_bodies(&self, seen: &[usize], mut marks: Vec<Stroke>) -> Vec<Batch> {
        let frustum = Frustum::new(self.camera, self.viewport, self.apron);
        let mut load = 0;
        let groups = seen.split_inclusive(|&number| {
            load += self.stage.bodies[number].part.mesh.triangles.len();
            load >= BATCH && std::mem::take(&mut load) > 0
        });
        let groups: Vec<&[usize]> = groups.collect();
        let mut batches: Vec<Batch> =
            groups.par_iter().with_max_len(1).flat_map_iter(|group| self.project_group(&frustum, group)).collect();
        if self.lines.is_some() {
            let matrix = self.camera.projecting(&Transform::translating(self.camera.target));
            for (ends, pen) in &self.stage.lines {
                let ends = frustum.clip_line(ends.map(|end| matrix * (end - self.camera.target).push(1.0)));
                marks.extend(ends.map(|ends| Stroke { ends, pen: *pen }));
            }
        }
        batches.extend((!marks.is_empty()).then(|| self.batch(Vec::new(), marks)));
        batches
    }

    /// Only the last body of a group can be large, and it is shared among threads.
    fn project_group(&self, frustum: &Frustum, group: &[usize]) -> Vec<Batch> {
        let (mut facets, mut strokes, mut large) = (Vec::new(), Vec::new(), Vec::new());
        for &number in group {
            let body = Projected::new(self, frustum, number);
            let pieces = (body.facing.len() / BATCH).max(1);
            if pieces == 1 {
                body.emit(0, 1, &mut facets, &mut strokes);
                continue;
            }
            large.par_extend((0..pieces).into_par_iter().map(|piece| {
                let (mut facets, mut strokes) = (Vec::new(), Vec::new());
                body.emit(piece, pieces, &mut facets, &mut strokes);
                self.batch(facets, strokes)
            }));
        }
        large.insert(0, self.batch(facets, strokes));
        large
    }

    fn batch(&self, facets: Vec<Facet>, strokes: Vec<Stroke>) -> Batch {
        let (count, apron) = (self.viewport.rows.end.div_ceil(BAND), self.apron as f32);
        let bands = |points: &[Point], number: u32| {
            let (top, bottom) = span(points, 1);
            let band = |row: f32| (row as u32 / BAND as u32).min(count as u32 - 1);
            (band(top - apron)..band(bottom + apron) + 1).map(move |band| (band, number))
        };
        let facet_bands = Buckets::new(count, facets.iter().zip(0..).flat_map(|(facet, n)| bands(&facet.corners, n)));
        let stroke_bands = Buckets::new(count, strokes.iter().zip(0..).flat_map(|(stroke, n)| bands(&stroke.ends, n)));
        Batch { facets, strokes, facet_bands, stroke_bands }
    }
}

/// The least and greatest of one coordinate.
#[inline(always)]
pub fn span(points: &[Point], axis: usize) -> (f32, f32) {
    points[1..].iter().fold((points[0][axis], points[0][axis]), |(least, most), point| {
        (if point[axis] < least { point[axis] } else { least }, if point[axis] > most { point[axis] } else { most })
    })
}

/// Twice the area; above 0 where the corners run anticlockwise in the picture, whose rows count downwards.
#[inline(always)]
pub fn area([a, b, c]: &[Point; 3]) -> f64 {
    let from_a = |point: &Point, axis: usize| f64::from(point[axis]) - f64::from(a[axis]);
    from_a(b, 1) * from_a(c, 0) - from_a(b, 0) * from_a(c, 1)
}

/// Whether a facet's box holds a column and a row of samples. Those lie at odd eighths of a pixel.
#[inline(always)]
pub(super) fn may_cover(corners: &[Point; 3]) -> bool {
    // The offset makes the cast round down, and the slack allows for the rounding of edges.
    let line = |x: f32, slack: f64| (f64::from(x) * 4.0 + (1e6 + 0.5 + slack)) as i32;
    let ((left, right), (top, bottom)) = (span(corners, 0), span(corners, 1));
    (line(left, -0.02) != line(right, 0.02)) & (line(top, -0.02) != line(bottom, 0.02))
}

impl<'a> Projected<'a> {
    pub fn new(request: &'a Request, frustum: &'a Frustum, number: usize) -> Self {
        let body = &request.stage.bodies[number];
        let (mesh, matrix) = (&body.part.mesh, request.camera.projecting(&body.placement));
        let points = map(&mesh.positions, |position| frustum.locate(matrix * position.push(1.0)));
        // From inside a solid, or through a cut by the near plane, back faces are seen.
        let culled = body.sealed && (body.materials.is_none() || !frustum.opens(&body.bounds));
        let mut this =
            Self { request, frustum, number: number as u32, body, matrix, points, facing: Vec::new(), culled };
        let sign = if body.placement.mirrors() { -1.0 } else { 1.0 };
        this.facing = map(&mesh.triangles, |triangle| {
            let [a, b, c] = this.corners(triangle);
            let area = if Frustum::needs_clipping(a.1 | b.1 | c.1) {
                let [a, b, c] =
                    triangle.map(|vertex| this.homogeneous(vertex as usize)).map(|h| Vec3::new(h.x, h.y, h.w));
                -(b - a).cross(&(c - a)).dot(&a)
            } else {
                area(&[a.0, b.0, c.0])
            };
            [Facing::EdgeOn, Facing::Front, Facing::Back]
                [usize::from(area * sign > 0.0) + 2 * usize::from(area * sign < 0.0)]
        });
        this
    }

    #[inline(always)]
    fn corners(&self, &[a, b, c]: &[u32; 3]) -> [(Point, u8); 3] {
        [self.points[a as usize], self.points[b as usize], self.points[c as usize]]
    }

    fn homogeneous(&self, vertex: usize) -> Vector4<f64> {
        self.matrix * self.body.part.mesh.positions[vertex].push(1.0)
    }

    /// Adds one of several equal shares of its facets and strokes.
    pub fn emit(&self, piece: usize, pieces: usize, facets: &mut Vec<Facet>, strokes: &mut Vec<Stroke>) {
        self.add_facets(piece, pieces, facets);
        self.add_strokes(piece, pieces, strokes);
    }

    pub fn add_facets(&self, piece: usize, pieces: usize, facets: &mut Vec<Facet>) {
        if self.request.subject != Subject::Nothing {
            self.emit_facets(share(self.facing.len(), piece, pieces), facets);
        }
    }

    pub fn add_strokes(&self, piece: usize, pieces: usize, strokes: &mut Vec<Stroke>) {
        let edges = &self.body.part.edges;
        if let Some(far_side) = self.request.lines {
            self.emit_strokes(&edges[share(edges.len(), piece, pieces)], far_side, strokes);
        }
    }

    fn emit_facets(&self, triangles: Range<usize>, facets: &mut Vec<Facet>) {
        let (Request { stage, subject, exact, .. }, mesh) = (self.request, &self.body.part.mesh);
        let options = &stage.renderer.options;
        let may_merge =
            self.request.uniform && !mesh.normals.is_empty() && !stage.shows_colors(mesh) && stage.deviation.is_none();
        let may_merge = may_merge && (self.body.part.exact || options.shading() != Shading::Flat);
        let mut flat: Option<(Source, u32, [f32; 3])> = None;
        facets.reserve(if self.culled { triangles.len() * 5 / 8 } else { triangles.len() });
        for triangle in triangles {
            let (facing, vertices) = (self.facing[triangle], mesh.triangles[triangle]);
            if facing == Facing::EdgeOn || facing == Facing::Back && self.culled {
                continue;
            }
            let [a, b, c] = self.corners(&vertices);
            let (corners, clipped) = ([a.0, b.0, c.0], Frustum::needs_clipping(a.1 | b.1 | c.1));
            if Frustum::hides(a.1 & b.1 & c.1) || !clipped && !exact && !may_cover(&corners) {
                continue;
            }
            let front = facing == Facing::Front;
            let number =
                if !front && options.inspects(Inspection::Defects) { INSIDE } else { self.body.look(triangle) };
            let look = &stage.looks[number as usize];
            if look.translucent && (*subject == Subject::Opaque || *subject == Subject::Casters && look.opacity < 0.5) {
                continue;
            }
            let mut source =
                Source { body: self.number, triangle: triangle as u32, look: number, front, constant: false, clipped };
            if may_merge && look.texture.is_none() && look.normal_map.is_none() {
                let ([normal, second, third], face) =
                    (vertices.map(|v| mesh.normals[v as usize]), mesh.faces[triangle]);
                source.constant = normal == second && normal == third;
                match flat {
                    Some((first, on, facing))
                        if source.constant && (first.front, on, facing) == (front, face, normal) =>
                    {
                        source = first
                    }
                    _ if source.constant => flat = Some((source, face, normal)),
                    _ => {}
                }
            }
            if clipped {
                let polygon = self.frustum.clip_triangle(vertices.map(|vertex| self.homogeneous(vertex as usize)));
                facets.extend(
                    (2..polygon.len()).map(|i| Facet { corners: [polygon[0], polygon[i - 1], polygon[i]], source }),
                );
            } else {
                facets.push(Facet { corners, source });
            }
        }
    }

    fn emit_strokes(&self, edges: &[Edge], far_side: bool, strokes: &mut Vec<Stroke>) {
        let (options, mesh) = (&self.request.stage.renderer.options, &self.body.part.mesh);
        let (which, defects) = (options.edges(), options.inspects(Inspection::Defects));
        let view = self.request.camera.viewing(&self.body.placement);
        let turn = view.normal_matrix();
        for edge in edges {
            let [first, second] = edge.triangles();
            let facing = [self.facing[first], self.facing[second]];
            // Most edges end here, at one branch that is easy to predict.
            if (facing[0] == facing[1]) & matches!(edge.joint, Joint::Smooth) & (which != Edges::Mesh) {
                continue;
            }
            // Both borders of a strip that is seen edge-on are the same line, and on a solid the front one is enough.
            let turns = facing[0] != facing[1] && (facing.contains(&Facing::Front) || !self.culled);
            let pen = match edge.joint {
                Joint::Open if defects => Pen::Red,
                Joint::Flipped if defects => Pen::Blue,
                _ if which == Edges::None || facing == [Facing::Back; 2] && self.culled && !far_side => continue,
                Joint::Sharp | Joint::Open => Pen::Ink,
                Joint::Smooth if turns && self.is_outline(&view, &turn, [first, second]) => Pen::Ink,
                Joint::Flipped if facing[0] == facing[1] => Pen::Ink,
                _ if which == Edges::Mesh => Pen::Faint,
                _ => continue,
            };
            let vertices = mesh.side(edge.sides[0]);
            let [a, b] = vertices.map(|vertex| self.points[vertex]);
            if Frustum::hides(a.1 & b.1) {
                continue;
            }
            let clipped = || self.frustum.clip_line(vertices.map(|vertex| self.homogeneous(vertex)));
            let ends = if Frustum::needs_clipping(a.1 | b.1) { clipped() } else { Some([a.0, b.0]) };
            strokes.extend(ends.map(|ends| Stroke { ends, pen }));
        }
    }

    /// Whether the surface turns away between two triangles that face differently. Rounding can turn a sliver over
    /// anywhere, but then its normals still clearly face the way that its neighbour does.
    fn is_outline(&self, view: &Transform, turn: &Matrix3<f64>, triangles: [usize; 2]) -> bool {
        let mesh = &self.body.part.mesh;
        let is_turned_over = |triangle: usize| {
            let [a, b, c] = mesh.triangles[triangle];
            let to_eye = self.request.camera.towards_eye(view.point(mesh.positions[a as usize]));
            let normal = |vertex: u32| {
                let [x, y, z] = mesh.normals[vertex as usize];
                turn * Vec3::new(x.into(), y.into(), z.into())
            };
            let normals = [normal(a), normal(b), normal(c)];
            // One normal that faces the way of its triangle settles it, and nearly always one does.
            let agrees = |normal: &Vec3| (normal.dot(&to_eye) > 0.0) == (self.facing[triangle] == Facing::Front);
            if self.facing[triangle] != Facing::EdgeOn
                && agrees(&normals[0]) | agrees(&normals[1]) | agrees(&normals[2])
            {
                return false;
            }
            let [a, b, c] = normals.map(unit_or_zero);
            let (cosine, spread) = (a.dot(&to_eye.normalize()), 1.5 * (b - a).norm().max((c - a).norm()) + 1e-3);
            match self.facing[triangle] {
                Facing::Front => cosine < -spread,
                Facing::Back => cosine > spread,
                Facing::EdgeOn => cosine.abs() > spread,
            }
        };
        mesh.normals.is_empty() || !triangles.into_iter().any(is_turned_over)
    }
}

fn share(count: usize, piece: usize, pieces: usize) -> Range<usize> {
    count * piece / pieces..count * (piece + 1) / pieces
}

/// Maps a list, on all threads if it is long.
fn map<T: Sync, U: Send>(items: &[T], map: impl Fn(&T) -> U + Sync + Send) -> Vec<U> {
    if items.len() < 4 * BATCH {
        items.iter().map(map).collect()
    } else {
        items.par_iter().with_min_len(BATCH).map(map).collect()
    }
}
