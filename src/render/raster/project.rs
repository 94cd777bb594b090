//! From bodies to the triangles and lines of the picture plane that can be seen.

use std::ops::Range;

use nalgebra::{Matrix3, Matrix4, Vector4};

use super::clip::{Frustum, Point};
use crate::geom::{Transform, Vec3, greater, lesser, unit_or_zero};
use crate::mesh::{Edge, Joint};
use crate::parallel::map_many;
use crate::render::lanes::{each, push_with, rounded};
use crate::render::layout::Viewport;
use crate::render::marks::Pen;
use crate::render::options::{Edges, Inspection, Shading};
use crate::render::stage::{Body, INSIDE, Stage};
use crate::scene::Camera;

/// About how many triangles one thread projects at a time.
pub(super) const BATCH: usize = 4096;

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
    /// Of a speck whose colour follows from its normals, and whose normals are all alike: about where they point.
    pub bearing: Option<[i8; 3]>,
}

/// Unit normals are alike where no coordinate differs by more than so many 127ths, which is about 2°.
const ALIKE: u8 = 4;

impl Source {
    /// Whether two specks differ so little that a pixel of both may be shaded as one of them (Fatahalian and others, 2010).
    #[inline(always)]
    pub fn blends_with(&self, other: &Self) -> bool {
        let (Some(own), Some(others)) = (self.bearing, other.bearing) else { return false };
        let is_alike = (0..3).fold(true, |alike, axis| alike & (own[axis].abs_diff(others[axis]) <= ALIKE));
        is_alike & (self.body == other.body) & (self.look == other.look) & (self.front == other.front)
    }
}

#[inline(always)]
fn bearing([first, second, third]: [&[f32; 3]; 3]) -> Option<[i8; 3]> {
    let gap = |axis: usize| greater((first[axis] - second[axis]).abs(), (first[axis] - third[axis]).abs());
    let is_alike = greater(greater(gap(0), gap(1)), gap(2)) <= f32::from(ALIKE) / 127.0;
    is_alike.then(|| each(|axis| rounded(first[axis] * 127.0) as i8))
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
#[derive(Clone)]
pub struct Request<'a> {
    pub stage: &'a Stage<'a>,
    pub camera: Camera,
    pub viewport: Viewport,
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

/// Which side of a triangle is seen.
#[derive(Clone, Copy, PartialEq)]
enum Facing {
    Front,
    Back,
    EdgeOn,
}

/// A vertex in the picture, and the planes that it is beyond, as four lanes.
struct Located([f32; 4]);

impl Located {
    #[inline(always)]
    fn new(([column, row, nearness], beyond): (Point, u8)) -> Self {
        Self([column, row, nearness, f32::from_bits(1f32.to_bits() | u32::from(beyond))])
    }

    #[inline(always)]
    fn point(&self) -> Point {
        [self.0[0], self.0[1], self.0[2]]
    }

    #[inline(always)]
    fn beyond(&self) -> u8 {
        self.0[3].to_bits() as u8
    }
}

/// A body in the picture.
pub(super) struct Projected<'a> {
    request: Request<'a>,
    frustum: Frustum,
    pub number: u32,
    body: &'a Body<'a>,
    matrix: Matrix4<f64>,
    points: Vec<Located>,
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

    pub(super) fn frustum(&self) -> Frustum {
        Frustum::new(&self.camera, &self.viewport, self.apron)
    }

    /// The numbers of the wanted bodies that may be in sight.
    pub(super) fn seen(&self) -> Vec<usize> {
        let frustum = self.frustum();
        let wanted =
            |&number: &usize| self.subject != Subject::Casters || self.stage.bodies[number].materials.is_some();
        let mut seen = self.stage.tree.select(|bounds| frustum.test(bounds));
        seen.retain(wanted);
        seen
    }
}

/// The least and greatest of one coordinate.
#[inline(always)]
pub fn span(points: &[Point], axis: usize) -> (f32, f32) {
    points[1..].iter().fold((points[0][axis], points[0][axis]), |(least, most), point| {
        (lesser(point[axis], least), greater(point[axis], most))
    })
}

/// Twice the area; above 0 where the corners run anticlockwise in the picture, whose rows count downwards.
#[inline(always)]
pub fn area([a, b, c]: &[Point; 3]) -> f64 {
    let from_a = |point: &Point, axis: usize| f64::from(point[axis]) - f64::from(a[axis]);
    from_a(b, 1) * from_a(c, 0) - from_a(b, 0) * from_a(c, 1)
}

/// Whether a facet's box reaches into some rows.
#[inline(always)]
pub(super) fn reaches(corners: &[Point; 3], rows: &Range<i32>) -> bool {
    let (top, bottom) = span(corners, 1);
    (bottom >= rows.start as f32) & (top <= rows.end as f32)
}

/// Whether a facet's box holds a column and a row of samples. Those lie at odd eighths of a pixel.
#[inline(always)]
pub(super) fn may_cover(corners: &[Point; 3]) -> bool {
    // A sum this large is rounded to a whole number. The slack allows for the rounding of edges.
    let line = |x: f32, slack: f64| f64::from(x) * 4.0 + slack + (3u64 << 51) as f64;
    let ((left, right), (top, bottom)) = (span(corners, 0), span(corners, 1));
    (line(left, -0.02) != line(right, 0.02)) & (line(top, -0.02) != line(bottom, 0.02))
}

impl<'a> Projected<'a> {
    pub fn new(request: &Request<'a>, frustum: &Frustum, number: usize) -> Self {
        let body = &request.stage.bodies[number];
        let (mesh, matrix) = (&body.part.mesh, request.camera.projecting(&body.placement));
        let points =
            map_many(mesh.positions.len(), |at| Located::new(frustum.locate(matrix * mesh.positions[at].push(1.0))));
        // From inside a solid, or through a cut by the near plane, back faces are seen.
        let culled = body.sealed && (body.materials.is_none() || !frustum.opens(&body.bounds));
        let (request, frustum) = (request.clone(), frustum.clone());
        let mut this =
            Self { request, frustum, number: number as u32, body, matrix, points, facing: Vec::new(), culled };
        let sign = if body.placement.mirrors() { -1.0 } else { 1.0 };
        this.facing = map_many(mesh.triangles.len(), |triangle| {
            let (corners, [beyond, _]) = this.corners(triangle);
            let area = if Frustum::needs_clipping(beyond) {
                let [a, b, c] = mesh.triangles[triangle]
                    .map(|vertex| this.homogeneous(vertex as usize))
                    .map(|h| Vec3::new(h.x, h.y, h.w));
                -(b - a).cross(&(c - a)).dot(&a)
            } else {
                area(&corners)
            };
            [Facing::EdgeOn, Facing::Front, Facing::Back]
                [usize::from(area * sign > 0.0) + 2 * usize::from(area * sign < 0.0)]
        });
        this
    }

    /// A triangle's corners, with the planes that any of them is beyond, and those that all are.
    #[inline(always)]
    fn corners(&self, triangle: usize) -> ([Point; 3], [u8; 2]) {
        let corner = |corner: usize| {
            let located = &self.points[self.body.part.mesh.triangles[triangle][corner] as usize];
            (located.point(), located.beyond())
        };
        let (a, b, c) = (corner(0), corner(1), corner(2));
        ([a.0, b.0, c.0], [a.1 | b.1 | c.1, a.1 & b.1 & c.1])
    }

    fn homogeneous(&self, vertex: usize) -> Vector4<f64> {
        self.matrix * self.body.part.mesh.positions[vertex].push(1.0)
    }

    pub fn triangle_count(&self) -> usize {
        self.facing.len()
    }

    /// Whether some triangles all face away; `None` where none of them is wanted.
    #[inline(always)]
    pub fn are_back(&self, triangles: Range<usize>) -> Option<bool> {
        let back = self.facing[triangles].iter().fold(true, |all, &facing| all & (facing != Facing::Front));
        (!(back && self.culled) && self.request.subject != Subject::Nothing).then_some(back)
    }

    /// The least and greatest coordinates of some triangles in the picture, unless one must be clipped.
    #[inline(always)]
    pub fn extent(&self, triangles: Range<usize>) -> Option<[Point; 2]> {
        let (mut least, mut most, mut any) = ([f32::MAX; 4], [f32::MIN; 4], 0);
        for &vertex in self.body.part.mesh.triangles[triangles].as_flattened() {
            let located = &self.points[vertex as usize];
            least = each(|lane| lesser(least[lane], located.0[lane]));
            most = each(|lane| greater(most[lane], located.0[lane]));
            any |= located.beyond();
        }
        (!Frustum::needs_clipping(any)).then(|| [Located(least).point(), Located(most).point()])
    }

    /// Whether a triangle is wanted, and may be seen within some rows.
    #[inline(always)]
    pub fn may_show(&self, triangle: usize, rows: Option<&Range<i32>>) -> bool {
        let facing = self.facing[triangle];
        if facing == Facing::EdgeOn || facing == Facing::Back && self.culled || self.request.subject == Subject::Nothing
        {
            return false;
        }
        let (corners, [any, all]) = self.corners(triangle);
        let is_whole = !Frustum::needs_clipping(any) && !self.request.exact;
        !Frustum::hides(all) && (!is_whole || rows.is_none_or(|rows| reaches(&corners, rows)) && may_cover(&corners))
    }

    /// Adds one of several equal shares of its facets and strokes.
    pub fn emit(&self, piece: usize, pieces: usize, facets: &mut Vec<Facet>, strokes: &mut Vec<Stroke>) {
        self.add_facets(piece, pieces, facets);
        self.add_strokes(piece, pieces, strokes);
    }

    pub fn add_facets(&self, piece: usize, pieces: usize, facets: &mut Vec<Facet>) {
        let triangles = share(self.facing.len(), piece, pieces);
        facets.reserve(if self.culled { triangles.len() * 5 / 8 } else { triangles.len() });
        self.emit_facets::<false>(triangles.filter(|&triangle| self.may_show(triangle, None)), facets);
    }

    pub fn add_strokes(&self, piece: usize, pieces: usize, strokes: &mut Vec<Stroke>) {
        let edges = &self.body.part.edges;
        if let Some(far_side) = self.request.lines {
            self.emit_strokes(&edges[share(edges.len(), piece, pieces)], far_side, strokes);
        }
    }

    /// Adds the facets of triangles that [may show](Self::may_show).
    pub fn emit_facets<const SPECKS: bool>(&self, triangles: impl Iterator<Item = usize>, facets: &mut Vec<Facet>) {
        let (&Request { stage, subject, .. }, mesh) = (&self.request, &self.body.part.mesh);
        let options = &stage.renderer.options;
        let may_merge =
            self.request.uniform && !mesh.normals.is_empty() && !stage.shows_colors(mesh) && stage.deviation.is_none();
        let may_merge = may_merge && (self.body.part.exact || options.shading() != Shading::Flat);
        // The first triangle of a flat run and whether it is clipped, by its side, its face and its normal.
        let mut flat = None;
        for triangle in triangles {
            let (vertices, front) = (mesh.triangles[triangle], self.facing[triangle] == Facing::Front);
            let number =
                if !front && options.inspects(Inspection::Defects) { INSIDE } else { self.body.look(triangle) };
            let look = &stage.looks[number as usize];
            if look.translucent && (subject == Subject::Opaque || subject == Subject::Casters && look.opacity < 0.5) {
                continue;
            }
            let (corners, [beyond, _]) = self.corners(triangle);
            let clipped = Frustum::needs_clipping(beyond);
            let (mut named, mut constant, mut own_bearing) = ((triangle as u32, clipped), false, None);
            if may_merge && look.texture.is_none() && look.normal_map.is_none() {
                let normal = |corner: usize| &mesh.normals[vertices[corner] as usize];
                constant = normal(0) == normal(1) && normal(0) == normal(2);
                if SPECKS && options.shading() == Shading::Phong {
                    own_bearing = bearing([normal(0), normal(1), normal(2)]);
                }
                if constant {
                    let own = (front, mesh.faces[triangle], *normal(0));
                    flat = flat.filter(|&(key, _, _): &(_, u32, bool)| key == own);
                    let (_, first, clipped) = *flat.get_or_insert((own, named.0, clipped));
                    named = (first, clipped);
                }
            }
            let source = || Source {
                body: self.number,
                triangle: named.0,
                look: number,
                front,
                constant,
                clipped: named.1,
                bearing: own_bearing,
            };
            if clipped {
                let polygon = self.frustum.clip_triangle(vertices.map(|vertex| self.homogeneous(vertex as usize)));
                facets.extend(
                    (2..polygon.len())
                        .map(|i| Facet { corners: [polygon[0], polygon[i - 1], polygon[i]], source: source() }),
                );
            } else {
                push_with(facets, || Facet { corners, source: source() });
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
            let [a, b] = vertices.map(|vertex| (self.points[vertex].point(), self.points[vertex].beyond()));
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

pub(super) fn share(count: usize, piece: usize, pieces: usize) -> Range<usize> {
    count * piece / pieces..count * (piece + 1) / pieces
}
