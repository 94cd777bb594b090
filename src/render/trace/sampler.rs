//! Numbers that cover the unit square evenly, and what is drawn with them.
//!
//! Each pair is Sobol's sequence, shuffled and scrambled by hashing (Burley, 2020). Pixels take consecutive runs of it
//! along a Z curve (Ahmed and Wonka, 2020), so the errors of neighbours cancel, which the eye and the denoiser favour.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8, i32x8, u32x4, u32x8};

use crate::render::rays::Float3;

/// A point of the unit square, without its upper sides.
pub type Pair = [f32; 2];

/// The pairs for one step of a path.
pub struct Draw {
    pub light: Pair,
    pub direction: Pair,
    /// What a surface does with the ray, and whether the path goes on.
    pub fate: Pair,
    /// Where a path starts.
    pub start: Pair,
}

/// The samples of one pixel or patch.
#[derive(Clone, Copy)]
pub struct Sampler {
    first: u32,
    seed: u32,
    level: Level,
}

impl Sampler {
    /// For `count` samples, which is 2²⁰ at most.
    pub fn new([x, y]: [usize; 2], count: u32, seed: u32, level: Level) -> Self {
        let spaced = |bits: usize| (0..6).fold(0, |sum, bit| sum | (bits as u32 >> bit & 1) << (2 * bit));
        let tile = ((x >> 6) as u32).wrapping_mul(0x8da6_b343) ^ ((y >> 6) as u32).wrapping_mul(0xd816_3841);
        let first = (spaced(x) | spaced(y) << 1) * count.next_power_of_two();
        Self { first, seed: tile ^ seed.wrapping_mul(0xcb1a_b31f), level }
    }

    pub fn draw(&self, sample: u32, step: u32) -> Draw {
        let [a, b, c, d, e, f, g, h] = dispatch!(self.level, simd => self.pairs(simd, self.first + sample, step));
        Draw { light: [a, e], direction: [b, f], fate: [c, g], start: [d, h] }
    }

    /// Four x and then four y.
    #[inline(always)]
    fn pairs<S: Simd>(&self, simd: S, index: u32, step: u32) -> [f32; 8] {
        let mut seeds = u32x8::simd_from(simd, [1, 2, 3, 4, 5, 6, 7, 8]) + self.seed.wrapping_add(step << 3);
        seeds = (seeds ^ (seeds >> 16)) * 0x21f0_aaad;
        seeds = (seeds ^ (seeds >> 15)) * 0x735a_2d97;
        seeds ^= seeds >> 15;
        // Both numbers of a pair take the same place in the sequence.
        let shuffles: u32x4<S> = seeds.split().0 * 0x9e37_79b1;
        let places = scrambled(u32x8::splat(simd, index.reverse_bits()), shuffles.combine(shuffles));
        // The second coordinate is the product with Pascal's triangle modulo 2.
        let (x, mut y) = places.split();
        for (shift, mask) in [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f), (8, 0x00ff_00ff), (16, 0xffff)] {
            y ^= (y >> shift) & mask;
        }
        let whole: i32x8<S> = (scrambled(x.combine(y), seeds) >> 8).bitcast();
        *(whole.to_float::<f32x8<S>>() * (1.0 / (1 << 24) as f32))
    }
}

/// Owen's scrambling of a number whose bits are given backwards: each is flipped by a hash of those before it.
#[inline(always)]
fn scrambled<S: Simd>(mut bits: u32x8<S>, seed: u32x8<S>) -> u32x8<S> {
    bits ^= bits * 0x3d20_adea;
    bits = (bits + seed) * ((seed >> 16) | 1);
    bits ^= bits * 0x0552_6c56;
    bits ^= bits * 0x53a2_2864;
    bits.reverse_bits()
}

/// The largest number that is drawn.
pub const BELOW_ONE: f32 = 1.0 - f32::EPSILON / 2.0;

/// Picks an entry of a list of running sums, and stretches the number that picked it back to a whole one.
#[inline]
pub fn pick(sums: &[f32], number: f32) -> (usize, f32) {
    let place = number * sums[sums.len() - 1];
    let index = sums.partition_point(|&sum| sum <= place).min(sums.len() - 1);
    let before = if index > 0 { sums[index - 1] } else { 0.0 };
    (index, ((place - before) / (sums[index] - before)).min(BELOW_ONE))
}

/// The running sums of some weights.
pub fn running_sums(weights: impl IntoIterator<Item = f32>) -> Vec<f32> {
    let add = |sum: &mut f64, weight| {
        *sum += f64::from(weight);
        Some(*sum as f32)
    };
    weights.into_iter().scan(0.0, add).collect()
}

/// The cosine and sine of so many turns, from 0 to 1.
#[inline]
pub fn circle(turns: f32) -> [f32; 2] {
    // Half of the angle from the far side of the circle is small enough for a short series.
    let x = (turns - 0.5) * std::f32::consts::PI;
    let square = x * x;
    let sin =
        x * (1.0 + square * (-0.166_666_57 + square * (8.333_025e-3 + square * (-1.980_742e-4 + square * 2.601_9e-6))));
    let cos =
        1.0 + square * (-0.499_999_32 + square * (0.041_663_99 + square * (-1.385_592_7e-3 + square * 2.319_44e-5)));
    [sin * sin - cos * cos, -2.0 * sin * cos]
}

/// The unit vector at a height, so many turns round z.
#[inline]
pub fn on_sphere(z: f32, turns: f32) -> Float3 {
    let ([cos, sin], radius) = (circle(turns), (1.0 - z * z).max(0.0).sqrt());
    Float3::new(radius * cos, radius * sin, z)
}

/// A direction above the xy plane, with the density z / π.
#[inline]
pub fn cosine_weighted([x, y]: Pair) -> Float3 {
    on_sphere((1.0 - x).sqrt(), y)
}

/// The shares of a triangle's corners in a point that is anywhere on it.
#[inline]
pub fn in_triangle([x, y]: Pair) -> [f32; 3] {
    let root = x.sqrt();
    [1.0 - root, root * (1.0 - y), root * y]
}

/// The direction of a vector; zero stays zero.
#[inline(always)]
pub fn unit(vector: Float3) -> Float3 {
    vector * (1.0 / (vector.dot(&vector) + 1e-36).sqrt())
}

/// Three axes, of which the last is given (Duff and others, 2017).
#[derive(Clone, Copy)]
pub struct Axes([Float3; 3]);

impl Axes {
    #[inline]
    pub fn round(z: Float3) -> Self {
        let sign = if z.z < 0.0 { -1.0 } else { 1.0 };
        let a = -1.0 / (sign + z.z);
        let b = z.x * z.y * a;
        Self([
            Float3::new(1.0 + sign * z.x * z.x * a, sign * b, -sign * z.x),
            Float3::new(b, sign + z.y * z.y * a, -z.y),
            z,
        ])
    }

    #[inline]
    pub fn local(&self, vector: Float3) -> Float3 {
        Float3::new(self.0[0].dot(&vector), self.0[1].dot(&vector), self.0[2].dot(&vector))
    }

    #[inline]
    pub fn global(&self, vector: Float3) -> Float3 {
        self.0[0] * vector.x + self.0[1] * vector.y + self.0[2] * vector.z
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pair_puts_one_sample_in_each_cell_of_any_shape() {
        for (place, step) in [([0, 0], 0), ([77, 1003], 1), ([32_767, 5], 300)] {
            let sampler = Sampler::new(place, 64, 9, Level::new());
            let draws: Vec<Draw> = (0..64).map(|sample| sampler.draw(sample, step)).collect();
            for (which, columns) in (0..4).flat_map(|which| (0..=6).map(move |power| (which, 1 << power))) {
                let cells = draws.iter().fold(0u64, |cells, draw| {
                    let [x, y] = [draw.light, draw.direction, draw.fate, draw.start][which];
                    cells | 1 << ((y * (64 / columns) as f32) as u32 * columns + (x * columns as f32) as u32)
                });
                assert_eq!(cells, u64::MAX, "pair {which} in {columns} columns");
            }
        }
    }

    #[test]
    fn the_circle_agrees_with_libm() {
        for turns in (0..=1000).map(|step| step as f32 / 1000.0) {
            let (found, (sin, cos)) = (circle(turns), libm::sincosf(turns * std::f32::consts::TAU));
            assert!((found[0] - cos).abs().max((found[1] - sin).abs()) < 2e-6, "{turns} gave {found:?}");
        }
    }
}
