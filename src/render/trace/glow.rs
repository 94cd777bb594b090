//! Sampling the triangles that give off light.

use std::array::from_fn;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};

use super::sampler::{BELOW_ONE, Lottery, Outline, Pair, in_triangle};
use super::surface::Surface;
use crate::render::lanes::{LANES, Triple, each};
use crate::render::rays::{Float3, Side};
use crate::render::stage::Stage;

/// Up to so many triangles are picked by the light that each sends to the point in hand. More go by their power alone.
const FEW: usize = 32;

struct Triangle {
    side: Side,
    middle: Float3,
    /// The square of the distance from its middle within which some of it is much nearer than the rest.
    nearby: f32,
    emission: Float3,
    /// Its area times its brightness.
    power: f32,
    /// How far off it a ray must end.
    clearance: f32,
    area: f32,
    /// Whether it is the skin of a solid, whose back lights nothing.
    one_sided: bool,
}

pub struct Glow {
    /// In the order of their bodies and numbers.
    triangles: Vec<Triangle>,
    powers: Lottery,
    level: Level,
}

/// A point of a glowing triangle, with its radiance and the density of directions to it.
#[derive(Clone, Copy)]
pub struct Spot {
    pub place: Float3,
    pub direction: Float3,
    pub emission: Float3,
    pub density: f32,
}

impl Glow {
    /// `hollow` says of each body whether its back faces matter.
    pub fn new(stage: &Stage, hollow: &[bool]) -> Self {
        let mut triangles = Vec::new();
        for (number, body) in (0..).zip(stage.solids()).filter(|(_, body)| stage.has_glow(body)) {
            for triangle in 0..body.part.mesh.triangles.len() {
                let emission = Float3::from(stage.looks[body.look(triangle) as usize].emission);
                let side = Side::new(stage, number, triangle as u32, true);
                let clearance = side.corners.iter().fold(0.0, |most, &corner| side.error(stage, corner).max(most));
                let (area, one_sided) = (side.area(), !hollow[number as usize]);
                let (middle, power) = (side.corners.iter().sum::<Float3>() / 3.0, emission.mean() * area);
                let nearby =
                    2.0 * side.corners.iter().fold(0.0, |most, corner| (corner - middle).norm_squared().max(most));
                let triangle = Triangle { side, middle, nearby, emission, power, clearance, area, one_sided };
                triangles.extend((power > 0.0).then_some(triangle));
            }
        }
        Self { powers: Lottery::new(triangles.iter().map(|own| own.power)), triangles, level: stage.renderer.level }
    }

    /// That of all triangles together.
    pub fn power(&self) -> f32 {
        self.powers.total()
    }

    /// For each of few triangles and each of up to eight points, the running sum of about the light that it sends there.
    fn sums<const N: usize>(&self, points: [Float3; N]) -> [[f32; LANES]; FEW] {
        let (mut planes, mut sums) = ([[0.0; LANES]; 3], [[0.0; LANES]; FEW]);
        (0..N).for_each(|lane| (0..3).for_each(|axis| planes[axis][lane] = points[lane][axis]));
        dispatch!(self.level, simd => {
            let (points, mut sum) = (Triple::load(simd, &planes, 0), f32x8::splat(simd, 0.0));
            for (own, sums) in self.triangles.iter().zip(&mut sums) {
                let towards = |corner: usize| Triple::splat(simd, own.side.corners[corner].into()) - points;
                let (a, b, c) = (towards(0), towards(1), towards(2));
                let (to_a, to_b, to_c) = (a.dot(a).sqrt(), b.dot(b).sqrt(), c.dot(c).sqrt());
                let height = -a.along(own.side.facing.into());
                let height = if own.one_sided { height } else { height.abs() };
                // To a point on it, rounding would make it half of the sky.
                let height = height.simd_gt(2.0 * own.clearance).select(height, f32x8::splat(simd, 0.0));
                // These are the legs of half of its solid angle, which is measured round a diamond for want of an arctangent.
                let (rise, run) = (height * (2.0 * own.area), (to_a * to_b + a.dot(b)) * to_c + a.dot(c) * to_b + b.dot(c) * to_a);
                let acute = rise / (rise + run.abs() + 1e-36);
                sum += (run.simd_lt(0.0) & rise.simd_gt(0.0)).select(2.0 - acute, acute) * (own.power / own.area);
                *sums = *sum;
            }
        });
        sums
    }

    /// A sample for each of up to eight points. There must be some triangles.
    #[inline]
    pub fn sample<const N: usize>(&self, points: [Float3; N], pairs: [Pair; N]) -> [Option<Spot>; N] {
        let count = self.triangles.len();
        if count > FEW {
            return each(
                #[inline(always)]
                |lane| {
                    let (index, x) = self.powers.pick(pairs[lane][0]);
                    let own = &self.triangles[index];
                    own.spot(points[lane], [x, pairs[lane][1]], own.power / self.power())
                },
            );
        }
        let sums = self.sums(points);
        let (places, mut picks): ([f32; N], _) = (from_fn(|lane| pairs[lane][0] * sums[count - 1][lane]), [0u32; N]);
        for sums in &sums[..count - 1] {
            (0..N).for_each(|lane| picks[lane] += u32::from(sums[lane] <= places[lane]));
        }
        each(
            #[inline(always)]
            |lane| {
                let [before, after] = span(&sums, picks[lane] as usize, lane);
                let pair = [((places[lane] - before) / (after - before)).min(BELOW_ONE), pairs[lane][1]];
                self.triangles[picks[lane] as usize].spot(points[lane], pair, (after - before) / sums[count - 1][lane])
            },
        )
    }

    /// The density with which a surface is sampled from a point.
    pub fn density(&self, point: Float3, surface: &Surface, side: &Side) -> f32 {
        let name = |side: &Side| (side.body, side.triangle);
        let Ok(index) = self.triangles.binary_search_by_key(&name(side), |own| name(&own.side)) else { return 0.0 };
        let (own, offset) = (&self.triangles[index], surface.point - point);
        let mut chance = own.power / self.power();
        if self.triangles.len() <= FEW {
            let sums = self.sums([point]);
            let [before, after] = span(&sums, index, 0);
            chance = (after - before) / sums[self.triangles.len() - 1][0];
        }
        let density = chance * own.density(own.outline(point).as_ref(), offset.norm(), side.facing.dot(&offset));
        if density > 0.0 && (side.front || !own.one_sided) { density } else { 0.0 }
    }
}

/// A lane's running sum before and after a triangle.
#[inline(always)]
fn span(sums: &[[f32; LANES]; FEW], index: usize, lane: usize) -> [f32; 2] {
    [sums[index.saturating_sub(1)][lane] * f32::from(index > 0), sums[index][lane]]
}

impl Triangle {
    /// How it looks from a point so near that samples spread over its area would differ wildly.
    #[inline(always)]
    fn outline(&self, point: Float3) -> Option<Outline> {
        let offset = point - self.middle;
        (offset.dot(&offset) < self.nearby).then(|| Outline::new(self.side.corners, point))?
    }

    /// A sample for a point, given the chance with which the triangle was picked.
    #[inline(always)]
    fn spot(&self, point: Float3, pair: Pair, chance: f32) -> Option<Spot> {
        let (Side { corners: [a, b, c], facing, .. }, shares) = (self.side, in_triangle(pair));
        let (height, outline) = (facing.dot(&(point - a)), self.outline(point));
        let place = match outline.as_ref().map(|outline| outline.sample(pair)) {
            Some(direction) => point + direction * (height / facing.dot(&direction)).abs(),
            None => a * shares[0] + b * shares[1] + c * shares[2],
        };
        let offset = place - point;
        let distance = offset.dot(&offset).sqrt();
        (height > 0.0 || !self.one_sided).then(|| Spot {
            place: place + facing * self.clearance.copysign(height),
            direction: offset * distance.recip(),
            emission: self.emission,
            density: chance * self.density(outline.as_ref(), distance, height),
        })
    }

    /// Of directions from a point at a distance, and at a height over its plane.
    #[inline(always)]
    fn density(&self, outline: Option<&Outline>, distance: f32, height: f32) -> f32 {
        outline.map_or(distance * distance * distance / (self.area * height.abs()), Outline::density)
    }
}
