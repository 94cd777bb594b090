//! The properties of a triangle across the picture, and fragments made from them.
//!
//! A property divided by w is linear in the picture. Its plane comes straight from the homogeneous corners (Olano
//! and Greer, 1997), so it is right in perspective, and clipping does not concern it.

use std::ops::{Add, Mul};

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8, u32x8};
use nalgebra::{Matrix3, Matrix4, Vector3, Vector4};

use super::project::Facet;
use crate::geom::{Transform, Vec3, greater, unit_or_zero};
use crate::render::deviation::heat;
use crate::render::lanes::{LANES, Triple, each, store};
use crate::render::lighting::narrow;
use crate::render::mipmap::Mipmap;
use crate::render::options::Shading;
use crate::render::shader::{Fragments, Shader, gather};
use crate::scene::srgb;

/// The change per column and per row, and the value at a paint's origin.
#[derive(Clone, Copy, Default)]
struct Plane([f32; 3]);

impl Plane {
    #[inline(always)]
    fn at<T: Mul<f32, Output = T> + Add<f32, Output = T>>(self, x: T, y: f32) -> T {
        x * self.0[0] + (y * self.0[1] + self.0[2])
    }
}

#[inline(always)]
fn triple<S: Simd>(planes: &[Plane; 3], x: f32x8<S>, y: f32) -> Triple<S> {
    Triple(planes[0].at(x, y), planes[1].at(x, y), planes[2].at(x, y))
}

#[inline(always)]
fn three<T: Copy + Default>(value: impl FnMut(usize) -> T) -> [T; 3] {
    each(value)
}

#[inline(always)]
fn widen([x, y, z]: [f32; 3]) -> Vec3 {
    Vec3::new(x.into(), y.into(), z.into())
}

/// What is needed to shade a triangle.
pub struct Paint {
    origin: [f32; 2],
    normal: [Plane; 3],
    nearness: Plane,
    /// Of 1 / w.
    weight: Plane,
    look: u32,
    detail: Option<Box<Detail>>,
}

#[derive(Default)]
struct Detail {
    uv: [Plane; 2],
    color: Option<[Plane; 3]>,
    /// Each corner's share, and the deviation at the middle of each side as a share of the largest.
    gaps: Option<([Plane; 3], [f32; 3])>,
    /// With its handedness.
    tangent: Option<([Plane; 3], f32)>,
}

/// A body's maps, which are kept from one triangle to the next.
pub struct Placement {
    pub body: u32,
    projecting: Matrix4<f64>,
    viewing: Transform,
    turning: Matrix3<f64>,
    /// Whether `turning` keeps unit normals.
    pub rigid: bool,
    narrow_turning: Matrix3<f32>,
}

impl Placement {
    pub fn new(shader: &Shader, body: u32) -> Self {
        let placement = &shader.stage.bodies[body as usize].placement;
        let viewing = shader.camera.viewing(placement);
        let turning = viewing.normal_matrix();
        let rigid = (turning.transpose() * turning - Matrix3::identity()).amax() < 1e-6;
        Self {
            body,
            projecting: shader.camera.projecting(placement),
            viewing,
            turning,
            rigid,
            narrow_turning: turning.cast(),
        }
    }
}

impl Paint {
    /// `origin` is a place near the triangle, which keeps the planes' numbers small.
    #[inline(always)]
    pub fn new(shader: &Shader, placement: &Placement, facet: &Facet, origin: [f32; 2]) -> Self {
        let (stage, source, triangle) = (shader.stage, facet.source, facet.source.triangle as usize);
        let body = &stage.bodies[source.body as usize];
        let (mesh, look) = (&body.part.mesh, &stage.looks[source.look as usize]);
        let (vertices, corners) =
            (three(|corner| mesh.triangles[triangle][corner] as usize), || mesh.corners(triangle));
        // A dense mesh's positions are not in the cache, and a parallel view can do without them.
        let projected = if source.clipped || shader.camera.convergence != 0.0 {
            corners().map(|corner| placement.projecting * corner.push(1.0))
        } else {
            three(|corner| widen(facet.corners[corner]).push(1.0))
        };
        let local =
            |h: Vector4<f64>| Vec3::new(h.x - f64::from(origin[0]) * h.w, h.y - f64::from(origin[1]) * h.w, h.w);
        let [a, b, c] = three(|corner| local(projected[corner]));
        let edges = [b.cross(&c), c.cross(&a), a.cross(&b)];
        let volume = edges[0].dot(&a);
        // A triangle too thin to measure gets the values of its first corner.
        let longest = edges.iter().fold(0.0, |longest, edge| greater(greater(edge.x.abs(), edge.y.abs()), longest));
        let measurable = !source.constant && volume.abs() > 1e-4 * longest * a.z.abs().min(1.0);
        let shares = if measurable {
            three(|corner| edges[corner] * volume.recip())
        } else {
            [Vec3::z() / a.z, Vec3::zeros(), Vec3::zeros()]
        };
        let plane = |[a, b, c]: [f64; 3]| Plane(narrow(shares[0] * a + shares[1] * b + shares[2] * c));
        let planes = |values: [Vec3; 3]| three(|axis| plane(three(|corner| values[corner][axis])));

        // Sheets are lit alike from both sides.
        let side = if source.front || shader.shading == Shading::Normals { 1.0 } else { -1.0 };
        let mut normals = if mesh.normals.is_empty() || shader.shading == Shading::Flat && !source.constant {
            let [a, b, c] = corners();
            [unit_or_zero(placement.turning * (b - a).cross(&(c - a))) * side; 3]
        } else {
            let turned = three(|corner| placement.turning * widen(mesh.normals[vertices[corner]]) * side);
            if placement.rigid { turned } else { turned.map(unit_or_zero) }
        };
        if shader.shading == Shading::Gouraud {
            let positions = corners().map(|corner| placement.viewing.point(corner));
            normals =
                dispatch!(stage.renderer.level, simd => light_corners(simd, shader, source.look, positions, normals));
        }

        let detail = stage.detailed.then(|| {
            let mut detail = Detail::default();
            if !mesh.uvs.is_empty() {
                detail.uv = [0, 1].map(|axis| plane(vertices.map(|vertex| mesh.uvs[vertex][axis].into())));
            }
            let color = |vertex: usize| Vec3::from(srgb::decode(mesh.colors[vertex]).map(f64::from));
            detail.color = stage.shows_colors(mesh).then(|| planes(vertices.map(color)));
            detail.gaps = stage
                .deviation
                .as_ref()
                .filter(|_| body.materials.is_some())
                .map(|deviation| (planes([Vec3::x(), Vec3::y(), Vec3::z()]), deviation.shares(body, triangle)));
            let tangents = stage.tangents[body.number].get(3 * triangle..3 * triangle + 3);
            detail.tangent = tangents.filter(|_| look.normal_map.is_some()).map(|tangents| {
                let turned = |[x, y, z, _]: [f32; 4]| {
                    unit_or_zero(placement.viewing.linear * Vec3::new(x.into(), y.into(), z.into())) * side
                };
                let mirror = if body.placement.mirrors() { -side } else { side };
                (planes([0, 1, 2].map(|corner| turned(tangents[corner]))), tangents[0][3] * mirror as f32)
            });
            Box::new(detail)
        });
        let nearness = if shader.uniform { Plane::default() } else { plane(three(|corner| projected[corner].z)) };
        let weight =
            if stage.detailed || shader.shading == Shading::Gouraud { plane([1.0; 3]) } else { Plane::default() };
        Self { origin, normal: planes(normals), nearness, weight, look: source.look, detail }
    }

    /// The same in far fewer steps, for a speck that has a bearing. Its normals are so alike that 32 bits serve.
    #[inline(always)]
    pub fn of_speck(shader: &Shader, placement: &Placement, facet: &Facet) -> Self {
        let (Facet { corners: [a, b, c], source }, stage) = (facet, shader.stage);
        let mesh = &stage.bodies[source.body as usize].part.mesh;
        let (vertices, side) = (&mesh.triangles[source.triangle as usize], if source.front { 1.0 } else { -1.0 });
        let [first, second, third] =
            three(|corner| placement.narrow_turning * Vector3::from(mesh.normals[vertices[corner] as usize]));
        let (ab, ac) = ([b[0] - a[0], b[1] - a[1]], [c[0] - a[0], c[1] - a[1]]);
        let area = ab[0] * ac[1] - ab[1] * ac[0];
        let scale = if area.abs() > 1e-3 { side / area } else { 0.0 };
        let plane = |axis: usize| {
            let (to_b, to_c) = ((second[axis] - first[axis]) * scale, (third[axis] - first[axis]) * scale);
            Plane([to_b * ac[1] - to_c * ab[1], to_c * ab[0] - to_b * ac[0], first[axis] * side])
        };
        let (nearness, weight) = Default::default();
        Self { origin: [a[0], a[1]], normal: three(plane), nearness, weight, look: source.look, detail: None }
    }

    /// Writes the normal and the look of one fragment.
    #[inline(always)]
    pub fn dab(&self, [x, y]: [f32; 2], fragments: &mut Fragments, at: usize) {
        for (plane, normals) in self.normal.iter().zip(&mut fragments.normal) {
            normals[at] = plane.at(x - self.origin[0], y - self.origin[1]);
        }
        fragments.look[at] = self.look;
    }

    /// Writes fragments from `at` on, for `count` pixels of a row from the place `[x, y]`. It may overshoot.
    #[inline(always)]
    pub fn spread<S: Simd>(
        &self,
        simd: S,
        shader: &Shader,
        [x, y]: [f32; 2],
        count: usize,
        fragments: &mut Fragments,
        at: usize,
    ) {
        let mut columns = f32x8::simd_from(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]) + x;
        let down = y - self.origin[1];
        for done in (0..count).step_by(LANES) {
            let (across, at) = (columns - self.origin[0], at + done);
            let mut normal = triple(&self.normal, across, down);
            if shader.shading == Shading::Gouraud {
                normal = normal * (1.0 / self.weight.at(across, down));
            }
            if let Some(detail) = &self.detail {
                normal = simd.vectorize(
                    #[inline(always)]
                    || self.add_detail(detail, shader, (across, down, count - done), normal, fragments, at),
                );
            }
            normal.store(&mut fragments.normal, at);
            if !shader.uniform {
                Triple(columns, f32x8::splat(simd, y), self.nearness.at(across, down)).store(&mut fragments.place, at);
            }
            u32x8::splat(simd, self.look).store_slice(&mut fragments.look[at..at + LANES]);
            columns += LANES as f32;
        }
    }

    /// Writes the tint, and returns the normal as a normal map bends it.
    #[inline(always)]
    fn add_detail<S: Simd>(
        &self,
        detail: &Detail,
        shader: &Shader,
        (x, y, count): (f32x8<S>, f32, usize),
        normal: Triple<S>,
        fragments: &mut Fragments,
        at: usize,
    ) -> Triple<S> {
        let look = &shader.stage.looks[self.look as usize];
        let (w, one) = (1.0 / self.weight.at(x, y), f32x8::splat(x.simd, 1.0));
        let uv = [detail.uv[0].at(x, y) * w, detail.uv[1].at(x, y) * w];
        let (mut tint, mut alpha) = (Triple::grey(one), one);
        if let Some(color) = &detail.color {
            tint = triple(color, x, y) * w;
        }
        if let Some((shares, gaps)) = &detail.gaps {
            let Triple(a, b, c) = triple(shares, x, y) * w;
            tint = heat((Triple(a * b, b * c, c * a).along(*gaps) * 4.0).abs());
        }
        if let Some(texture) = &look.texture {
            let [red, green, blue, coverage] = texture.sample(uv, self.footprint(detail, texture, uv, w), count);
            tint = tint * Triple(red, green, blue);
            if !texture.opaque {
                (tint, alpha) = (tint * (1.0 / coverage.max(1e-6)), coverage);
            }
        }
        tint.store(&mut fragments.tint, at);
        store(alpha, &mut fragments.tint[3], at);
        let (Some(map), Some((tangent, sign)), false) =
            (&look.normal_map, &detail.tangent, shader.shading == Shading::Gouraud)
        else {
            return normal;
        };
        let [along, across, out, _] = map.sample(uv, self.footprint(detail, map, uv, w), count);
        let (n, t) = (normal * w, triple(tangent, x, y) * w);
        let bitangent = Triple(n.1 * t.2 - n.2 * t.1, n.2 * t.0 - n.0 * t.2, n.0 * t.1 - n.1 * t.0);
        t * (along * 2.0 - 1.0) + bitangent * ((across * 2.0 - 1.0) * *sign) + n * (out * 2.0 - 1.0)
    }

    /// The square of the longer step in texels from one pixel to the next.
    #[inline(always)]
    fn footprint<S: Simd>(&self, detail: &Detail, image: &Mipmap, [u, v]: [f32x8<S>; 2], w: f32x8<S>) -> f32x8<S> {
        let (mut longest, [width, height]) = (f32x8::splat(w.simd, 0.0), image.size());
        for axis in 0..2 {
            let along_u = (detail.uv[0].0[axis] - u * self.weight.0[axis]) * w * width;
            let along_v = (detail.uv[1].0[axis] - v * self.weight.0[axis]) * w * height;
            longest = longest.max_precise(along_u * along_u + along_v * along_v);
        }
        longest
    }
}

/// The light at a triangle's corners, for Gouraud shading.
#[inline(always)]
fn light_corners<S: Simd>(simd: S, shader: &Shader, look: u32, positions: [Vec3; 3], normals: [Vec3; 3]) -> [Vec3; 3] {
    let [positions, normals] = [positions, normals]
        .map(|corners| [0, 1, 2].map(|axis| std::array::from_fn::<_, LANES, _>(|lane| corners[lane % 3][axis] as f32)));
    let finish = gather(&shader.stage.looks, u32x8::splat(simd, look)).0;
    let (position, normal) = (Triple::load(simd, &positions, 0), Triple::load(simd, &normals, 0));
    let light = shader.lighting.shade(position, normal, shader.lighting.reflection(position, normal), &finish, None);
    [0, 1, 2].map(|corner| Vec3::new(light.0[corner].into(), light.1[corner].into(), light.2[corner].into()))
}
