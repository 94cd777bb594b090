//! Numbers that cover the unit square evenly, and what is drawn with them.
//!
//! Each pair is Sobol's sequence, shuffled and scrambled by hashing (Burley, 2020). Pixels take consecutive runs of it
//! along a Z curve (Ahmed and Wonka, 2020), so the errors of neighbours cancel, which the eye and the denoiser favour.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8, i32x8, u32x8};

use crate::geom::lesser;
use crate::render::lanes::LANES;
use crate::render::rays::{Float3, unit};

/// A point of the unit square, without its upper sides.
pub type Pair = [f32; 2];

/// Which numbers one step of one sample gets.
#[derive(Clone, Copy, Default)]
pub struct Key {
    index: u32,
    seed: u32,
}

impl Key {
    /// The first key of the first of `count` samples at a place, which are 2²⁰ at most.
    pub fn new([x, y]: [usize; 2], count: u32, seed: u32) -> Self {
        let spaced = |bits: usize| (0..6).fold(0, |sum, bit| sum | (bits as u32 >> bit & 1) << (2 * bit));
        let tile = ((x >> 6) as u32).wrapping_mul(0x8da6_b343) ^ ((y >> 6) as u32).wrapping_mul(0xd816_3841);
        let index = (spaced(x) | spaced(y) << 1) * count.next_power_of_two();
        Self { index, seed: tile ^ seed.wrapping_mul(0xcb1a_b31f) }
    }

    /// That of the next step. A step takes four pairs at most.
    pub fn next(self) -> Self {
        Self { seed: self.seed.wrapping_add(4), ..self }
    }

    /// The key and pairs of each of `count` samples from this one on.
    pub fn samples<const N: usize>(self, count: u32, level: Level) -> impl Iterator<Item = (Self, [Pair; N])> {
        let eight = move |first: u32| {
            let keys = std::array::from_fn(|lane| Self { index: self.index + first + lane as u32, ..self });
            keys.into_iter().zip(draw(level, keys))
        };
        (0..count).step_by(LANES).flat_map(eight).take(count as usize)
    }
}

/// So many pairs for each of eight keys.
pub fn draw<const N: usize>(level: Level, keys: [Key; LANES]) -> [[Pair; N]; LANES] {
    let mut pairs = [[[0.0; 2]; N]; LANES];
    dispatch!(level, simd => {
        let index = u32x8::from_fn(simd, |lane| keys[lane].index).reverse_bits();
        let seed = u32x8::from_fn(simd, |lane| keys[lane].seed);
        for number in 0..N {
            let [x, y] = pair(index, seed + number as u32);
            for (lane, own) in pairs.iter_mut().enumerate() {
                own[number] = [x[lane], y[lane]];
            }
        }
    });
    pairs
}

/// The point at a place of the sequence, whose bits are given backwards.
#[inline(always)]
fn pair<S: Simd>(index: u32x8<S>, seed: u32x8<S>) -> [f32x8<S>; 2] {
    let shuffle = hashed(hashed(seed + 1));
    let x = scrambled(index, shuffle);
    // The second coordinate is the product with Pascal's triangle modulo 2.
    let mut y = x;
    for (shift, mask) in [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f), (8, 0x00ff_00ff), (16, 0xffff)] {
        y ^= (y >> shift) & mask;
    }
    [fraction(scrambled(x, hashed(shuffle))), fraction(scrambled(y, hashed(!shuffle)))]
}

#[inline(always)]
fn hashed<S: Simd>(bits: u32x8<S>) -> u32x8<S> {
    let bits = (bits ^ (bits >> 16)) * 0x21f0_aaad;
    bits ^ (bits >> 15)
}

#[inline(always)]
fn fraction<S: Simd>(bits: u32x8<S>) -> f32x8<S> {
    (bits >> 8).bitcast::<i32x8<S>>().to_float::<f32x8<S>>() * (1.0 / (1 << 24) as f32)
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

/// Entries that are picked by their weights.
pub struct Lottery {
    /// The running sums of the weights.
    sums: Vec<f32>,
    /// For each of equal shares of the whole, the entry at which it starts. That leaves a step or two to search.
    starts: Vec<u32>,
}

impl Lottery {
    pub fn new(weights: impl IntoIterator<Item = f32>) -> Self {
        let add = |sum: &mut f64, weight| {
            *sum += f64::from(weight);
            Some(*sum as f32)
        };
        let sums: Vec<f32> = weights.into_iter().scan(0.0, add).collect();
        // With a power of two, no rounding can put a number in the wrong share.
        let (shares, total, mut entry) = (sums.len().next_power_of_two(), sums.last().copied().unwrap_or(0.0), 0);
        let start = |share: usize| {
            while entry + 1 < sums.len() && sums[entry] <= share as f32 / shares as f32 * total {
                entry += 1;
            }
            entry as u32
        };
        Self { starts: (0..shares).map(start).collect(), sums }
    }

    pub fn total(&self) -> f32 {
        self.sums.last().copied().unwrap_or(0.0)
    }

    /// The running sums before and after an entry.
    #[inline(always)]
    fn span(&self, entry: usize) -> [f32; 2] {
        [if entry > 0 { self.sums[entry - 1] } else { 0.0 }, self.sums[entry]]
    }

    #[inline(always)]
    pub fn weight(&self, entry: usize) -> f32 {
        let [before, after] = self.span(entry);
        after - before
    }

    /// Picks an entry, of which there must be some, and stretches the number that picked it back to a whole one.
    #[inline(always)]
    pub fn pick(&self, number: f32) -> (usize, f32) {
        let (place, last) = (number * self.total(), self.sums.len() - 1);
        let mut entry = self.starts[(number * self.starts.len() as u32 as f32) as u32 as usize] as usize;
        // The first step takes no branch, since the processor cannot guess it.
        entry += usize::from((self.sums[entry] <= place) & (entry < last));
        while self.sums[entry] <= place && entry < last {
            entry += 1;
        }
        let [before, after] = self.span(entry);
        (entry, lesser((place - before) / (after - before), BELOW_ONE))
    }
}

/// The cosine and sine of so many turns, from 0 to 1.
#[inline(always)]
pub fn circle(turns: f32) -> [f32; 2] {
    // Half of the angle from the far side of the circle is small enough for a short series.
    let x = (turns - 0.5) * std::f32::consts::PI;
    let square = x * x;
    let sin =
        x * (1.0 + square * (-0.166_666_57 + square * (8.333_025e-3 + square * (-1.980_742e-4 + square * 2.601_9e-6))));
    let cos = 1.0 + square * (-0.499_999_3 + square * (0.041_663_99 + square * (-1.385_593e-3 + square * 2.319_44e-5)));
    [sin * sin - cos * cos, -2.0 * sin * cos]
}

/// The unit vector at a height, so many turns round z.
#[inline(always)]
pub fn on_sphere(z: f32, turns: f32) -> Float3 {
    let ([cos, sin], radius) = (circle(turns), (1.0 - z * z).max(0.0).sqrt());
    Float3::new(radius * cos, radius * sin, z)
}

/// A direction above the xy plane, with the density z / π.
#[inline(always)]
pub fn cosine_weighted([x, y]: Pair) -> Float3 {
    on_sphere((1.0 - x).sqrt(), y)
}

/// The shares of a triangle's corners in a point that is anywhere on it.
#[inline(always)]
pub fn in_triangle([x, y]: Pair) -> [f32; 3] {
    let root = x.sqrt();
    [1.0 - root, root * (1.0 - y), root * y]
}

/// The directions in which a triangle lies, for sampling them evenly (Arvo, 1995, in the terms of Peters, 2021).
pub struct Outline {
    corners: [Float3; 3],
    /// The volume that the corners span, and the two terms of the run over which that rises to half of the solid angle.
    volume: f32,
    runs: [f32; 2],
    half_angle: f32,
}

impl Outline {
    /// `None` where it is seen so nearly edge-on that rounding would misplace the samples.
    pub fn new([a, b, c]: [Float3; 3], point: Float3) -> Option<Self> {
        let corners @ [a, b, c] = [unit(a - point), unit(b - point), unit(c - point)];
        let (volume, runs) = (a.cross(&b).dot(&c).abs(), [0.5 * (a + b).norm_squared(), (a + b).dot(&c)]);
        (volume > 1e-4).then(|| Self { corners, volume, runs, half_angle: libm::atan2f(volume, runs[0] + runs[1]) })
    }

    pub fn density(&self) -> f32 {
        0.5 / self.half_angle
    }

    pub fn sample(&self, [x, y]: Pair) -> Float3 {
        let ([a, b, c], (sin, cos)) = (self.corners, libm::sincosf(x * self.half_angle));
        // Mirroring a in this axis gives the point towards c that cuts off a share x of the solid angle.
        let axis = unit(a * (self.volume * cos - self.runs[1] * sin) + c * (self.runs[0] * sin));
        let end = axis * (2.0 * axis.dot(&a)) - a;
        // From b towards that point, equal steps of the cosine hold equal solid angles.
        let drop = 0.5 * y * (end - b).norm_squared();
        b * (1.0 - drop) + unit(end - b * b.dot(&end)) * (drop * (2.0 - drop)).max(0.0).sqrt()
    }
}

/// Three axes, of which the last is given (Duff and others, 2017).
#[derive(Clone, Copy)]
pub struct Axes([Float3; 3]);

impl Axes {
    #[inline(always)]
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

    #[inline(always)]
    pub fn local(&self, vector: Float3) -> Float3 {
        Float3::new(self.0[0].dot(&vector), self.0[1].dot(&vector), self.0[2].dot(&vector))
    }

    #[inline(always)]
    pub fn global(&self, vector: Float3) -> Float3 {
        self.0[0] * vector.x + self.0[1] * vector.y + self.0[2] * vector.z
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pair_puts_one_sample_in_each_cell_of_any_shape() {
        for (place, steps) in [([0, 0], 0), ([77, 1003], 1), ([32_767, 5], 300)] {
            let key = (0..steps).fold(Key::new(place, 64, 9), |key, _| key.next());
            let draws: Vec<[Pair; 4]> = key.samples(64, Level::new()).map(|sample| sample.1).collect();
            for (which, columns) in (0..4).flat_map(|which| (0..=6).map(move |power| (which, 1 << power))) {
                let cells = draws.iter().fold(0u64, |cells, draw| {
                    let [x, y] = draw[which];
                    cells | 1 << ((y * (64 / columns) as f32) as u32 * columns + (x * columns as f32) as u32)
                });
                assert_eq!(cells, u64::MAX, "pair {which} in {columns} columns");
            }
        }
    }

    /// By Lambert's formula, the integral of the directions is half the sum of each side's angle times its normal.
    #[test]
    fn the_samples_of_an_outline_lie_evenly_within_it() {
        let corners = [[0.0, 0.0, 0.0], [3.0, 0.0, 0.0], [3.0, 0.1, 0.0]].map(Float3::from);
        for point in [[2.5, 0.04, 0.01], [1.5, -0.002, 0.004], [1.0, -0.05, 0.05], [3.5, 0.5, 1.0], [1.5, 0.02, 0.3]]
            .map(Float3::from)
        {
            let (outline, seen) = (Outline::new(corners, point).unwrap(), corners.map(|corner| unit(corner - point)));
            let sides = [0, 1, 2].map(|side| [seen[(side + 1) % 3], seen[side]]);
            let side = |[a, b]: &[Float3; 2]| unit(a.cross(b)) * libm::atan2f(a.cross(b).norm(), a.dot(b)) / 2.0;
            let (exact, mut sum): (Float3, _) = (sides.iter().map(side).sum(), Float3::zeros());
            for (_, [pair]) in Key::new([0, 0], 4096, 1).samples(4096, Level::new()) {
                let direction = outline.sample(pair);
                assert!(sides.iter().all(|[a, b]| unit(a.cross(b)).dot(&direction) > -1e-4), "{point} {pair:?}");
                sum += direction / (4096.0 * outline.density());
            }
            assert!((sum - exact).norm() < 1e-3 * exact.norm(), "{point} gave {sum}, not {exact}");
        }
    }

    #[test]
    fn a_lottery_picks_in_order_and_by_weight() {
        let weights = [0.0, 3.0, 0.0, 0.0, 0.25, 0.25, 0.25, 0.25, 12.0, 0.0];
        let lottery = Lottery::new(weights);
        let picks: Vec<(usize, f32)> = (0..64).map(|step| lottery.pick(step as f32 / 64.0)).collect();
        assert!(picks.is_sorted());
        for (entry, weight) in weights.into_iter().enumerate() {
            assert_eq!(picks.iter().filter(|pick| pick.0 == entry).count() as f32, 4.0 * weight);
        }
        assert_eq!((lottery.pick(0.625), lottery.pick(BELOW_ONE).0), ((8, 0.5), 8));
    }

    #[test]
    fn the_circle_agrees_with_libm() {
        for turns in (0..=1000).map(|step| step as f32 / 1000.0) {
            let (found, (sin, cos)) = (circle(turns), libm::sincosf(turns * std::f32::consts::TAU));
            assert!((found[0] - cos).abs().max((found[1] - sin).abs()) < 2e-6, "{turns} gave {found:?}");
        }
    }
}
