//! What a surface does with light.
//!
//! A share `mirror` is reflected sharply. Of the rest, what `opacity` does not stop goes straight on, or is bent and
//! reflected as by glass. What it stops meets a rough surface: metal, or a clear coat over matte paint. Roughness is
//! that of GGX microfacets. No light is lost between facets or between coat and paint, so white stays white.

use std::f32::consts::{FRAC_1_PI, PI};
use std::sync::LazyLock;

use super::sampler::{Axes, BELOW_ONE, Pair, cosine_weighted, on_sphere, unit};
use super::surface::{Surface, WHITE};
use crate::render::rays::{Float3, Hit, Ray};

/// The least width of the facets' slopes, which keeps their density finite.
const SHARPEST: f32 = 2e-3;
/// The steps of the table of what facets reflect, along roughness and along the cosine of the view.
const STEPS: usize = 16;

/// The direction in which a mirror sends a ray.
#[inline]
pub fn reflected(direction: Float3, normal: Float3) -> Float3 {
    unit(direction - normal * (2.0 * normal.dot(&direction)))
}

/// The share of a ray that glass reflects by Fresnel's equations, and where Snell's law sends the rest. `ratio` is the
/// index before the surface over that behind it.
pub fn refracted(direction: Float3, normal: Float3, ratio: f32) -> (f32, Float3) {
    let before = (-normal.dot(&direction)).max(1e-6);
    let squared = 1.0 - ratio * ratio * (1.0 - before * before);
    if squared <= 0.0 {
        return (1.0, direction);
    }
    let behind = squared.sqrt();
    let across = (ratio * before - behind) / (ratio * before + behind);
    let along = (before - ratio * behind) / (before + ratio * behind);
    (0.5 * (across * across + along * along), unit(direction * ratio + normal * (ratio * before - behind)))
}

/// What becomes of a ray that does not meet the rough surface.
pub enum Sharp {
    Passed,
    Mirrored,
    /// Bent by glass, or reflected within it.
    Refracted,
}

impl Surface<'_> {
    /// The index of refraction on this side over that on the other.
    pub fn index_ratio(&self) -> f32 {
        if self.front { self.look.ior.recip() } else { self.look.ior }
    }

    /// Picks a ray's fate by a number, and gives the ray that goes on with its tint. `None` for the rough surface.
    #[inline]
    pub fn sharp(&self, ray: &Ray, hit: &Hit, fate: f32, pair: Pair) -> Option<(Sharp, Ray, Float3)> {
        let look = self.look;
        let rough = (1.0 - look.mirror) * self.opacity;
        if fate < rough {
            return None;
        }
        let normal = self.normal_towards(-ray.direction);
        if fate < rough + look.mirror {
            return Some((Sharp::Mirrored, self.bounce(reflected(ray.direction, normal)), self.mirror_tint()));
        }
        if !look.refracts {
            return Some((Sharp::Passed, self.pass(ray, hit), WHITE));
        }
        let fate = (fate - rough - look.mirror) / (1.0 - rough - look.mirror);
        let scatter = |facet: Float3| match refracted(ray.direction, facet, self.index_ratio()) {
            (share, _) if fate < share => (true, reflected(ray.direction, facet)),
            (_, bent) => (false, bent),
        };
        let frosted = (look.roughness > 0.0).then(|| {
            let axes = Axes::round(normal);
            scatter(axes.global(visible_facet(axes.local(-ray.direction), width(look.roughness), pair)))
        });
        let fits = |&(back, direction): &(bool, Float3)| back == (direction.dot(&normal) > 0.0);
        Some(match frosted.filter(fits).unwrap_or_else(|| scatter(normal)) {
            (true, direction) if self.front => (Sharp::Mirrored, self.bounce(direction), WHITE),
            (true, direction) => (Sharp::Refracted, self.bounce(direction), WHITE),
            (false, direction) => (Sharp::Refracted, self.pierce(direction), self.glass_tint()),
        })
    }
}

/// The rough surface, as seen from one direction.
pub struct Rough {
    axes: Axes,
    /// Towards the viewer, along the axes.
    view: Float3,
    matte: Float3,
    /// What facets reflect head-on and at a grazing angle.
    gloss: [Float3; 2],
    width: f32,
    /// The share of samples that go to the facets.
    glossy: f32,
}

impl Rough {
    #[inline]
    pub fn new(surface: &Surface, view: Float3) -> Self {
        let (look, color, axes) = (surface.look, surface.color(), Axes::round(surface.normal_towards(view)));
        let (view, width) = (axes.local(view), width(look.roughness));
        let coat = Float3::from(look.coat) * (1.0 - look.metal);
        if look.metal == 0.0 && look.coat == [0.0; 3] {
            return Self { axes, view, matte: color, gloss: [Float3::zeros(); 2], width, glossy: 0.0 };
        }
        let [head_on, grazing] = reflectance(look.roughness, view.z);
        let sheen = ((look.ior - 1.0) / (look.ior + 1.0)) * ((look.ior - 1.0) / (look.ior + 1.0));
        let matte = color.component_mul(&(WHITE * (1.0 - look.metal) - coat * (sheen * head_on + grazing)));
        // Metal gets back what bounces between its facets (Turquin, 2019).
        let metal = (WHITE + color * (1.0 / (head_on + grazing) - 1.0)) * look.metal;
        let gloss = [coat * sheen + metal.component_mul(&color), coat + metal];
        let shine = (gloss[0] * head_on + gloss[1] * grazing).sum();
        Self { axes, view, matte, gloss, width, glossy: shine / (shine + matte.sum() + 1e-12) }
    }

    /// What it sends to the viewer of light from a direction, with the cosine, and the density of sampling that.
    #[inline]
    pub fn evaluate(&self, direction: Float3) -> (Float3, f32) {
        self.value(self.axes.local(direction))
    }

    #[inline(always)]
    fn value(&self, light: Float3) -> (Float3, f32) {
        if light.z <= 0.0 {
            return (Float3::zeros(), 0.0);
        }
        let cosine = light.z * FRAC_1_PI;
        if self.glossy == 0.0 {
            return (self.matte * cosine, cosine);
        }
        let (facet, squared) = (unit(light + self.view), self.width * self.width);
        let spread = facet.x * facet.x + facet.y * facet.y + facet.z * facet.z * squared;
        let (seen, unhidden) = masking(self.view.z, light.z, squared);
        let density = squared * seen / (PI * spread * spread);
        let fresnel = self.gloss[0].lerp(&self.gloss[1], schlick(facet.dot(&light)));
        (self.matte * cosine + fresnel * (density * unhidden), cosine + (density - cosine) * self.glossy)
    }

    /// A direction for the path to go on in, its weight and its density.
    #[inline]
    pub fn sample(&self, [x, y]: Pair) -> Option<(Float3, Float3, f32)> {
        let light = if x < self.glossy {
            reflected(-self.view, visible_facet(self.view, self.width, [x / self.glossy, y]))
        } else {
            cosine_weighted([((x - self.glossy) / (1.0 - self.glossy)).min(BELOW_ONE), y])
        };
        let (value, density) = self.value(light);
        (density > 0.0).then(|| (self.axes.global(light), value * density.recip(), density))
    }
}

fn width(roughness: f32) -> f32 {
    (roughness * roughness).max(SHARPEST)
}

#[inline(always)]
fn schlick(cosine: f32) -> f32 {
    let rest = (1.0 - cosine).max(0.0);
    rest * rest * (rest * rest) * rest
}

/// Smith's share of facets that the viewer sees, over four times the view's cosine, and the share of those that the
/// light reaches.
#[inline(always)]
fn masking(view: f32, light: f32, squared_width: f32) -> (f32, f32) {
    let stretched = |cosine: f32| (squared_width + (1.0 - squared_width) * cosine * cosine).sqrt();
    let (from_view, from_light) = (stretched(view), stretched(light));
    (0.5 / (view + from_view), light * (view + from_view) / (light * from_view + view * from_light))
}

/// The normal of a facet that is seen from a direction (Dupuy and Benyoub, 2023).
#[inline]
fn visible_facet(view: Float3, width: f32, [x, y]: Pair) -> Float3 {
    let stretch = Float3::new(width, width, 1.0);
    let view = unit(view.component_mul(&stretch));
    unit((on_sphere((1.0 - x) * (1.0 + view.z) - view.z, y) + view).component_mul(&stretch))
}

/// The light that facets send back at one bounce, as factors of what they reflect head-on and at a grazing angle.
#[inline]
fn reflectance(roughness: f32, cosine: f32) -> [f32; 2] {
    // The columns go by the root of the cosine, since most happens near the horizon.
    static TABLE: LazyLock<[[[f32; 2]; STEPS + 1]; STEPS + 1]> = LazyLock::new(|| {
        std::array::from_fn(|row| {
            std::array::from_fn(|column| {
                let root = (column as f32 / STEPS as f32).max(0.05);
                integrate(on_sphere(root * root, 0.0), width(row as f32 / STEPS as f32))
            })
        })
    });
    let place = |share: f32| {
        let index = ((share * STEPS as f32) as usize).min(STEPS - 1);
        (index, share * STEPS as f32 - index as f32)
    };
    let ((row, down), (column, across), table) = (place(roughness), place(cosine.max(0.0).sqrt()), &*TABLE);
    let mix = |a: [f32; 2], b: [f32; 2], share: f32| [a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share];
    let along = |row: usize| mix(table[row][column], table[row][column + 1], across);
    mix(along(row), along(row + 1), down)
}

fn integrate(view: Float3, width: f32) -> [f32; 2] {
    // A Fibonacci lattice.
    const POINTS: usize = 233;
    let mut sums = [0.0; 2];
    for index in 0..POINTS {
        let facet = visible_facet(view, width, [index, index * 144 % POINTS].map(|x| (x as f32 + 0.5) / POINTS as f32));
        let light = reflected(-view, facet);
        if light.z > 0.0 {
            let (weight, grazing) = (masking(view.z, light.z, width * width).1, schlick(facet.dot(&light)));
            sums = [sums[0] + weight * (1.0 - grazing), sums[1] + weight * grazing];
        }
    }
    sums.map(|sum| sum / POINTS as f32)
}
