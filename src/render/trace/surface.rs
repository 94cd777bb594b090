//! A point on a triangle with all that shades it, and the rays that leave it.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8};
use nalgebra::Matrix3;

use crate::geom::{Transform, Vec3, unit_or_zero};
use crate::render::deviation::heat;
use crate::render::mipmap::Mipmap;
use crate::render::options::{Inspection, Shading};
use crate::render::raster::MAX_LAYERS;
use crate::render::rays::{Caster, Float3, Hit, Ray, Side, World, largest, unit};
use crate::render::stage::{INSIDE, Look, Stage};
use crate::scene::srgb;

pub const WHITE: Float3 = Float3::new(1.0, 1.0, 1.0);
/// A bound on the relative rounding of a point that is blended from corners and then moved.
const ROUNDING: f32 = 6.0 * f32::EPSILON;
/// A ray that leaves a triangle at a sine below this starts from the smooth surface instead.
const GRAZING: f32 = 0.1;

/// A stage's bodies as rays meet them.
pub struct Scenery {
    pub world: World,
    /// For each body, what turns its normals, and whether that keeps their length.
    turnings: Vec<(Matrix3<f32>, bool)>,
}

impl Scenery {
    pub fn new(stage: &Stage) -> Self {
        let (renderer, bounds) = (stage.renderer, &stage.hull.bounds);
        let bodies: Vec<_> = stage.solids().iter().map(|body| (body.number, &body.part.mesh, body.placement)).collect();
        let focus = renderer.options.target.map_or(bounds.centre(), Vec3::from);
        let turning = |placement: &Transform| {
            let matrix = placement.normal_matrix();
            let matrix = matrix * (3.0 / matrix.norm_squared().max(f64::MIN_POSITIVE)).sqrt();
            (matrix.cast(), (matrix.transpose() * matrix - Matrix3::identity()).amax() < 1e-6)
        };
        Self {
            world: World::new(&bodies, bounds, focus, renderer.level),
            turnings: bodies.iter().map(|body| turning(&body.2)).collect(),
        }
    }
}

impl Side {
    pub fn new(stage: &Stage, body: u32, triangle: u32, front: bool) -> Self {
        let (to_space, placed) = (&stage.scenery().world.to_space, &stage.bodies[body as usize]);
        let [a, b, c] =
            placed.part.mesh.corners(triangle as usize).map(|at| to_space.point(placed.placement.point(at)));
        let facing =
            unit_or_zero((b - a).cross(&(c - a))) * if front == placed.placement.mirrors() { -1.0 } else { 1.0 };
        Self { body, triangle, front, corners: [a, b, c].map(Vec3::cast), facing: facing.cast() }
    }

    pub fn area(&self) -> f32 {
        let [a, b, c] = self.corners.map(Float3::cast::<f64>);
        (b - a).cross(&(c - a)).norm() as f32 / 2.0
    }

    /// A bound on how far rounding puts a point of the triangle off its plane, or off one that coincides with it.
    #[inline(always)]
    pub fn error(&self, stage: &Stage, point: Float3) -> f32 {
        let sizes = self.corners[0].abs() + self.corners[1].abs() + self.corners[2].abs();
        ROUNDING * (self.facing.abs().dot(&sizes) * 0.5 + largest(point) + stage.scenery().world.grain) + 1e-15
    }
}

/// A point on one side of a triangle.
pub struct Surface<'a> {
    pub look: &'a Look,
    /// The number of the look.
    pub number: u32,
    pub front: bool,
    /// Each corner's share in the point.
    pub shares: [f32; 3],
    pub point: Float3,
    /// The triangle's own normal and the one that shades it, on this side.
    pub facing: Float3,
    pub normal: Float3,
    /// Multiplies the look's colour.
    pub tint: Float3,
    pub opacity: f32,
    /// How far above and below the point a ray must start, to be clear of rounding and of coinciding faces.
    clearance: [f32; 2],
    /// From the point to the smooth surface that the normals describe.
    bulge: Float3,
    tie: f32,
}

impl<'a> Surface<'a> {
    /// `width` is how wide the ray is there, which says how blurred textures must be.
    #[inline(always)]
    pub fn met(stage: &'a Stage, ray: &Ray, hit: &Hit, width: f32) -> Self {
        let (side, mut surface) = (&hit.side, Self::on(stage, &hit.side, hit.shares, ray.tie));
        let slant = surface.facing.dot(&ray.direction).abs();
        surface.clearance[0] += (hit.distance - hit.clear) * slant;
        if stage.detailed {
            surface.add_detail(stage, side, width * width / slant.max(0.05));
        }
        surface
    }

    pub fn at(stage: &'a Stage, side: &Side, shares: [f32; 3], tie: f32) -> Self {
        let mut surface = Self::on(stage, side, shares, tie);
        if stage.detailed {
            surface.add_detail(stage, side, 0.0);
        }
        surface
    }

    #[inline(always)]
    fn on(stage: &'a Stage, side: &Side, shares: [f32; 3], tie: f32) -> Self {
        let (scenery, body, options) = (stage.scenery(), &stage.bodies[side.body as usize], &stage.renderer.options);
        let (mesh, [a, b, c]) = (&body.part.mesh, side.corners);
        let facing = side.facing;
        let mut point = a * shares[0] + b * shares[1] + c * shares[2];
        let error = side.error(stage, point);
        if shares[0] * shares[1] * shares[2] < 1e-4 {
            // A point on the very edge might round to beyond the wall that rises there.
            let inwards = (a + b + c) * (1.0 / 3.0) - point;
            point += inwards * (2.0 * error / largest(inwards)).min(1.0);
        }

        let (mut normal, mut bulge) = (facing, Float3::zeros());
        if !mesh.normals.is_empty() && options.shading() != Shading::Flat {
            let [first, second, third] = mesh.triangles[side.triangle as usize];
            let own = [mesh.normals[first as usize], mesh.normals[second as usize], mesh.normals[third as usize]];
            let (turning, rigid) = &scenery.turnings[side.body as usize];
            let turned = |normal: [f32; 3]| {
                let turned = turning * Float3::from(normal) * if side.front { 1.0 } else { -1.0 };
                if *rigid { turned } else { unit(turned) }
            };
            normal = turned(own[0]);
            if own[0] != own[1] || own[0] != own[2] {
                let normals = [normal, turned(own[1]), turned(own[2])];
                normal = unit(normals[0] * shares[0] + normals[1] * shares[1] + normals[2] * shares[2]);
                // The point is raised to each corner's tangent plane (Hanika, 2021).
                for (corner, normal) in normals.iter().enumerate() {
                    bulge += normal * ((side.corners[corner] - point).dot(normal).max(0.0) * shares[corner]);
                }
            }
            if normal.dot(&normal) < 0.5 {
                normal = facing;
            }
        }
        let inside = !side.front && options.inspects(Inspection::Defects);
        let number = if inside { INSIDE } else { body.look(side.triangle as usize) };
        let (look, clearance) = (&stage.looks[number as usize], [error; 2]);
        let (front, tint, opacity) = (side.front, WHITE, look.opacity);
        Self { look, number, front, shares, point, facing, normal, tint, opacity, clearance, bulge, tie }
    }

    /// Applies colours at vertices, the heat map, the texture and the normal map, blurred over an area of space.
    fn add_detail(&mut self, stage: &Stage, side: &Side, area: f32) {
        let (body, triangle, shares) = (&stage.bodies[side.body as usize], side.triangle as usize, self.shares);
        let (mesh, level) = (&body.part.mesh, stage.renderer.level);
        let vertices = mesh.triangles[triangle].map(|vertex| vertex as usize);
        let blend = |[a, b, c]: [Float3; 3]| a * shares[0] + b * shares[1] + c * shares[2];
        if stage.shows_colors(mesh) {
            self.tint = blend(vertices.map(|vertex| srgb::decode(mesh.colors[vertex]).into()));
        }
        if let Some(deviation) = &stage.deviation {
            let (gaps, [a, b, c]) = (deviation.shares(body, triangle), shares);
            let share = (4.0 * (a * b * gaps[0] + b * c * gaps[1] + c * a * gaps[2])).abs();
            self.tint = dispatch!(level, simd => heat(f32x8::splat(simd, share)).first()).into();
        }
        let uvs = vertices.map(|vertex| mesh.uvs.get(vertex).map_or(Float3::zeros(), |&[u, v]| Float3::new(u, v, 0.0)));
        let sample = |image: &Mipmap| {
            let (uv, [width, height]) = (blend(uvs), image.size());
            let density = (uvs[1] - uvs[0]).cross(&(uvs[2] - uvs[0])).z.abs() / (2.0 * side.area());
            image.sample_one(level, [uv.x, uv.y], area * density * width * height)
        };
        if let Some([red, green, blue, coverage]) = self.look.texture.as_deref().map(sample) {
            self.tint.component_mul_assign(&(Float3::new(red, green, blue) / coverage.max(1e-6)));
            self.opacity *= if coverage < 0.9999 { coverage } else { 1.0 };
        }
        let tangents = stage.tangents[body.number].get(3 * triangle..3 * triangle + 3);
        if let Some((map, tangents)) = self.look.normal_map.as_deref().zip(tangents) {
            let [along, across, out, _] = sample(map).map(|channel| channel * 2.0 - 1.0);
            let own = blend([0, 1, 2].map(|corner| Float3::from_column_slice(&tangents[corner][..3])));
            let sign = if side.front { 1.0 } else { -1.0 };
            let tangent = unit_or_zero(body.placement.linear * own.cast()).cast() * sign;
            let hand = tangents[0][3] * if body.placement.mirrors() { -sign } else { sign };
            let bent = tangent * along + self.normal.cross(&tangent) * (across * hand) + self.normal * out;
            self.normal = unit(bent + self.normal * 1e-6);
        }
    }

    pub fn color(&self) -> Float3 {
        Float3::from(self.look.diffuse).component_mul(&self.tint)
    }

    /// What a mirror reflects: all colours alike, unless it is of metal.
    pub fn mirror_tint(&self) -> Float3 {
        WHITE.lerp(&self.color(), self.look.metal)
    }

    /// What glass lets through at one surface: the hue of its colour.
    pub fn glass_tint(&self) -> Float3 {
        let color = self.color().add_scalar(1e-4);
        color / largest(color)
    }

    /// The light that it gives off.
    pub fn emission(&self) -> Float3 {
        self.look.emission.into()
    }

    /// The shading normal, bent where need be so that a direction on this side is above it.
    pub fn normal_towards(&self, direction: Float3) -> Float3 {
        let short = 0.01 - self.normal.dot(&direction);
        if short > 0.0 { unit(self.normal + direction * short) } else { self.normal }
    }

    /// A ray that leaves on this side.
    pub fn bounce(&self, direction: Float3) -> Ray {
        let mut origin = self.point + self.facing * self.clearance[0];
        let grazing = 1.0 - self.facing.dot(&direction) * (1.0 / GRAZING);
        if grazing > 0.0 {
            // Or the facets of a coarse mesh would cast jagged shadows on one another.
            origin += self.bulge * grazing.min(1.0);
        }
        Ray { origin, direction, far: f32::MAX, tie: self.tie }
    }

    /// A ray that leaves on the other side.
    pub fn pierce(&self, direction: Float3) -> Ray {
        Ray { origin: self.point - self.facing * self.clearance[1], direction, far: f32::MAX, tie: self.tie }
    }

    /// The rest of the ray that met it. That keeps its line, but for rounding.
    pub fn pass(&self, ray: &Ray, hit: &Hit) -> Ray {
        Ray { far: ray.far - hit.distance, ..self.pierce(ray.direction) }
    }
}

/// The share of light that comes along a ray. With `through_glass`, glass lets it pass unbent.
pub fn transmittance(stage: &Stage, caster: &mut Caster, mut ray: Ray, through_glass: bool) -> Float3 {
    let stops = |look: &Look| !look.translucent || look.refracts && !through_glass;
    let Some([body, triangle]) = caster.obstacle(&ray) else { return WHITE };
    if !stage.translucent || stops(&stage.looks[stage.bodies[body as usize].look(triangle as usize) as usize]) {
        return Float3::zeros();
    }
    let mut left = WHITE;
    for _ in 0..MAX_LAYERS {
        let Some(hit) = caster.nearest(&ray) else { return left };
        let surface = Surface::met(stage, &ray, &hit, 0.0);
        left *= (1.0 - surface.opacity) * (1.0 - surface.look.mirror);
        if surface.look.refracts {
            left.component_mul_assign(&surface.glass_tint());
        }
        if stops(surface.look) || largest(left) < 1e-4 {
            break;
        }
        ray = surface.pass(&ray, &hit);
    }
    Float3::zeros()
}
