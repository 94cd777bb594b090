//! Eight triangles that are tested against a ray at once, by the watertight test of Woop, Benthin and Wald (2013).
//!
//! Corners are sheared so that the ray runs along an axis. Two triangles then get the same number for the edge that
//! they share, with opposite signs, and zero counts for both, so no ray passes between them. The distance to a triangle
//! that is met comes from its plane in 64 bits, as the same test would misplace a sliver by far more than rounding.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::Float3;
use super::build::{Item, WIDTH};
use super::tree::Line;
use crate::geom::Vec3;

#[repr(align(32))]
pub struct Packet {
    /// By axis, corner and lane. A lane without a triangle holds NaN.
    coordinates: [[[f32; WIDTH]; 3]; 3],
    /// The number of each triangle's body, and its own number there.
    pub names: [[u32; 2]; WIDTH],
}

/// A line, as the test needs it.
pub struct Shear<S: Simd> {
    /// The two axes across the line.
    across: [usize; 2],
    along: usize,
    origin: [f32x8<S>; 3],
    slopes: [f32x8<S>; 2],
}

impl<S: Simd> Shear<S> {
    #[inline(always)]
    pub fn new(simd: S, line: &Line) -> Self {
        let ([x, y, z], origin): ([f32; 3], _) = (line.direction.abs().into(), &line.origin);
        let along = usize::from(y > x && y >= z) + 2 * usize::from(z > x && z > y);
        let across = [[1, 2], [2, 0], [0, 1]][along];
        let slope = |axis: usize| line.direction[axis] * line.inverse[along];
        Self {
            across,
            along,
            origin: [
                f32x8::splat(simd, origin[across[0]]),
                f32x8::splat(simd, origin[across[1]]),
                f32x8::splat(simd, origin[along]),
            ],
            slopes: [f32x8::splat(simd, slope(across[0])), f32x8::splat(simd, slope(across[1]))],
        }
    }

    #[inline(always)]
    fn project(&self, packet: &Packet, corner: usize) -> (f32x8<S>, f32x8<S>) {
        let (simd, all) = (self.slopes[0].simd, &packet.coordinates);
        let z = f32x8::simd_from(simd, all[self.along][corner]) - self.origin[2];
        (
            f32x8::simd_from(simd, all[self.across[0]][corner]) - self.origin[0] - z * self.slopes[0],
            f32x8::simd_from(simd, all[self.across[1]][corner]) - self.origin[1] - z * self.slopes[1],
        )
    }

    /// A bit for each triangle that the whole line passes through.
    #[inline(always)]
    pub fn pierced(&self, packet: &Packet) -> u32 {
        let [a, b, c] = [self.project(packet, 0), self.project(packet, 1), self.project(packet, 2)];
        let (u, v, w) = (c.0 * b.1 - c.1 * b.0, a.0 * c.1 - a.1 * c.0, b.0 * a.1 - b.1 * a.0);
        let inside =
            (u.simd_ge(0.0) & v.simd_ge(0.0) & w.simd_ge(0.0)) | (u.simd_le(0.0) & v.simd_le(0.0) & w.simd_le(0.0));
        // A triangle that is seen edge-on gives three zeros wherever the line lies in its plane.
        (inside & (u + v + w).simd_ne(0.0)).to_bitmask() as u32
    }

    /// How far along the line a pierced triangle lies, and whether its front is met. NaN for one without area.
    #[inline(always)]
    pub fn distance(&self, line: &Line, packet: &Packet, lane: usize) -> (f32, bool) {
        let wide = |point: Float3| Vec3::new(point.x.into(), point.y.into(), point.z.into());
        let [a, b, c] = packet.corners(lane);
        let (first, direction) = (wide(a), wide(line.direction));
        let normal = (wide(b) - first).cross(&(wide(c) - first));
        let approach = normal.dot(&direction);
        let distance = (normal.dot(&(first - wide(line.origin))) / approach) as f32;
        // A line that grazes the plane could meet it anywhere, so the result is kept between the corners.
        let reach = |corner: Float3| (corner[self.along] - line.origin[self.along]) * line.inverse[self.along];
        let [a, b, c] = [reach(a), reach(b), reach(c)];
        let (low, high) = if a < b { (a, b) } else { (b, a) };
        let (low, high) = (if c < low { c } else { low }, if c > high { c } else { high });
        (
            if distance < low {
                low
            } else if distance > high {
                high
            } else {
                distance
            },
            approach < 0.0,
        )
    }
}

impl Packet {
    /// `triangle` gives the name and corners that belong to an item's number.
    pub fn new(items: &[Item], triangle: impl Fn(usize) -> ([u32; 2], [[f32; 3]; 3])) -> Self {
        let mut packet = Self { coordinates: [[[f32::NAN; WIDTH]; 3]; 3], names: [[0; 2]; WIDTH] };
        let is_new = |&(index, item): &(usize, &Item)| items[..index].iter().all(|other| other.id != item.id);
        for (lane, item) in items.iter().enumerate().filter(is_new) {
            let corners;
            (packet.names[lane], corners) = triangle(item.id as usize);
            for (axis, coordinates) in packet.coordinates.iter_mut().enumerate() {
                (0..3).for_each(|corner| coordinates[corner][lane] = corners[corner][axis]);
            }
        }
        packet
    }

    #[inline(always)]
    pub fn corners(&self, lane: usize) -> [Float3; 3] {
        let ([x, y, z], lane) = (&self.coordinates, lane % WIDTH);
        let corner = |corner: usize| Float3::new(x[corner][lane], y[corner][lane], z[corner][lane]);
        [corner(0), corner(1), corner(2)]
    }
}
