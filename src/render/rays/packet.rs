//! Eight triangles that are tested against a ray at once, by the watertight test of Woop, Benthin and Wald (2013).
//!
//! Corners are sheared so that the ray runs along an axis. Two triangles then get the same number for the edge that
//! they share, with opposite signs, and zero counts for both, so no ray passes between them. The distance comes from a
//! normal that was found in 64 bits, as the same test would misplace a sliver by far more than rounding.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::Float3;
use super::build::{Item, WIDTH};
use super::tree::Line;
use crate::geom::Vec3;

/// One triangle of a packet.
pub struct Member {
    pub body: u32,
    pub triangle: u32,
    pub corners: [[f32; 3]; 3],
    /// Whether its corners run clockwise as seen from the front.
    pub mirrored: bool,
}

#[repr(align(32))]
pub struct Packet {
    /// For each axis, the three corners and the unit normal. A lane without a triangle holds NaN.
    coordinates: [[[f32; WIDTH]; 4]; 3],
    pub bodies: [u32; WIDTH],
    pub triangles: [u32; WIDTH],
}

/// A line, as the test needs it. The axis that it runs most along comes last.
pub struct Shear {
    axes: [usize; 3],
    origin: [f32; 3],
    slopes: [f32; 2],
    inverse: f32,
}

/// Where a line meets the triangles of a packet.
pub struct Crossings {
    /// A bit for each triangle that it meets, and for each that it meets from the front.
    pub met: u32,
    pub front: u32,
    pub distances: [f32; WIDTH],
    /// In proportion to each corner's share in the point.
    pub weights: [[f32; WIDTH]; 3],
}

impl Shear {
    #[inline(always)]
    pub fn new(line: &Line) -> Self {
        let ([x, y, z], Line { origin, direction, inverse, .. }): ([f32; 3], _) = (line.direction.abs().into(), line);
        let along = (usize::from(y > x) & usize::from(y >= z) | (usize::from(z > x) & usize::from(z > y)) << 1).min(2);
        let (first, second) = ((along + 1) % 3, (along + 2) % 3);
        Self {
            axes: [first, second, along],
            origin: [origin[first], origin[second], origin[along]],
            slopes: [direction[first] * inverse[along], direction[second] * inverse[along]],
            inverse: inverse[along],
        }
    }

    /// A corner or the normal, along the line's axes.
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, packet: &Packet, which: usize) -> [f32x8<S>; 3] {
        let lanes = |axis: usize| packet.coordinates[self.axes[axis]][which].simd_into(simd);
        [lanes(0), lanes(1), lanes(2)]
    }

    #[inline(always)]
    fn project<S: Simd>(&self, simd: S, packet: &Packet, corner: usize) -> [f32x8<S>; 3] {
        let [x, y, z] = self.load(simd, packet, corner);
        let z = z - self.origin[2];
        [x - self.origin[0] - z * self.slopes[0], y - self.origin[1] - z * self.slopes[1], z]
    }

    /// `None` where the line meets no triangle before `far`.
    #[inline(always)]
    pub fn cross<S: Simd>(&self, simd: S, packet: &Packet, far: f32) -> Option<Crossings> {
        let [a, b, c] = [self.project(simd, packet, 0), self.project(simd, packet, 1), self.project(simd, packet, 2)];
        let (u, v, w) = (c[0] * b[1] - c[1] * b[0], a[0] * c[1] - a[1] * c[0], b[0] * a[1] - b[1] * a[0]);
        // A triangle that is seen edge-on gives three zeros wherever the line lies in its plane.
        let inside = (u.min(v).min(w).simd_ge(0.0) | u.max(v).max(w).simd_le(0.0)) & (u + v + w).abs().simd_gt(0.0);

        let ([x, y, z], normal) = (self.load(simd, packet, 0), self.load(simd, packet, 3));
        let height =
            normal[0] * (x - self.origin[0]) + normal[1] * (y - self.origin[1]) + normal[2] * (z - self.origin[2]);
        let approach = normal[0] * self.slopes[0] + normal[1] * self.slopes[1] + normal[2];
        // A line that grazes the plane could meet it anywhere, so the result is kept between the corners.
        let (along, least, most) = (height / approach, a[2].min(b[2]).min(c[2]), a[2].max(b[2]).max(c[2]));
        let distances = along.simd_gt(least).select(along, least).min(most) * self.inverse;
        let met = (inside & distances.simd_gt(0.0) & distances.simd_lt(far)).to_bitmask() as u32;
        let front = (approach * self.inverse).simd_lt(0.0).to_bitmask() as u32;
        (met != 0).then_some(Crossings { met, front, distances: *distances, weights: [*u, *v, *w] })
    }
}

impl Packet {
    /// `member` gives the triangle that belongs to an item's number.
    pub fn new(items: &[Item], member: impl Fn(usize) -> Member) -> Self {
        let mut packet = Self { coordinates: [[[f32::NAN; WIDTH]; 4]; 3], bodies: [0; WIDTH], triangles: [0; WIDTH] };
        let is_new = |&(index, item): &(usize, &Item)| items[..index].iter().all(|other| other.id != item.id);
        for (lane, item) in items.iter().enumerate().filter(is_new) {
            let Member { body, triangle, corners, mirrored } = member(item.id as usize);
            let [a, b, c] = corners.map(|corner| Vec3::from(corner.map(f64::from)));
            // Corners in one line may still close a gap that rounding opens, so they get any normal across it.
            let line = if a == b { c - a } else { b - a };
            let normals = [(b - a).cross(&(c - a)), line.cross(&Vec3::ith(line.iamin(), 1.0))];
            let Some(normal) = normals.iter().find_map(|normal| normal.try_normalize(0.0)) else { continue };
            let normal = super::narrow(if mirrored { -normal } else { normal });
            (packet.bodies[lane], packet.triangles[lane]) = (body, triangle);
            for (which, values) in corners.into_iter().chain([normal]).enumerate() {
                (0..3).for_each(|axis| packet.coordinates[axis][which][lane] = values[axis]);
            }
        }
        packet
    }

    /// The three corners of a triangle, and its normal.
    #[inline(always)]
    pub fn vectors(&self, lane: usize) -> [Float3; 4] {
        let ([x, y, z], lane) = (&self.coordinates, lane % WIDTH);
        let vector = |which: usize| Float3::new(x[which][lane], y[which][lane], z[which][lane]);
        [vector(0), vector(1), vector(2), vector(3)]
    }
}
