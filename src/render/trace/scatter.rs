//! What a surface does with light.
//!
//! A share `mirror` is reflected sharply. Of the rest, what `opacity` does not stop goes straight on, or is bent and
//! reflected as by glass. What it stops meets a rough surface: metal, or a clear coat over matte paint. Roughness is
//! that of GGX microfacets. No light is lost between facets or between coat and paint, so white stays white.

use std::f32::consts::{FRAC_1_PI, PI};
use std::sync::LazyLock;

use fearless_simd::{Level, dispatch};

use super::sampler::{Axes, BELOW_ONE, Pair, cosine_weighted, on_sphere};
use super::surface::{Surface, WHITE};
use crate::render::lanes::LANES;
use crate::render::rays::{Float3, Hit, Ray, unit};

/// The least width of the facets' slopes, which keeps their density finite.
const SHARPEST: f32 = 2e-3;
/// The steps of the table of what facets reflect, along roughness and along the cosine of the view.
const STEPS: usize = 16;

/// The direction in which a mirror sends a ray.
#[inline(always)]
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
    #[inline(always)]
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

/// How many rough surfaces are worked out together.
pub const BATCH: usize = 64;
type Plane = [f32; BATCH];

/// Rough surfaces, a plane for each number, so that the compiler can work on eight at once.
pub struct Batch {
    normal: [Plane; 3],
    view: [Plane; 3],
    color: [Plane; 3],
    coat: [Plane; 3],
    /// How much is metal, the index of refraction, and the roughness.
    finish: [Plane; 3],
    reflectance: [Plane; 2],
    pair: [Plane; 2],
    /// The direction of a light, and one that is drawn for the path to go on in.
    directions: [[Plane; 3]; 2],
    /// For each of those, the share that is sent to the viewer times the cosine, and the density of drawing it.
    shares: [[Plane; 3]; 2],
    densities: [Plane; 2],
}

#[inline(always)]
fn get<const N: usize>(planes: &[Plane; N], at: usize) -> [f32; N] {
    let mut values = [0.0; N];
    for index in 0..N {
        values[index] = planes[index][at];
    }
    values
}

#[inline(always)]
fn set<const N: usize>(planes: &mut [Plane; N], at: usize, values: [f32; N]) {
    for index in 0..N {
        planes[index][at] = values[index];
    }
}

/// A direction, the share of the light from there that a surface sends to the viewer times the cosine, and the density
/// with which it is drawn.
pub type Lobe = (Float3, Float3, f32);

impl Batch {
    pub fn new() -> Self {
        let ([normal, view, color, coat, finish], [reflectance, pair, densities]) =
            ([[[0.0; BATCH]; 3]; 5], [[[0.0; BATCH]; 2]; 3]);
        let [directions, shares] = [[normal; 2]; 2];
        Self { normal, view, color, coat, finish, reflectance, pair, directions, shares, densities }
    }

    /// Sets one surface, with the directions of its viewer and of a light, and numbers for the way on.
    #[inline(always)]
    pub fn put(&mut self, at: usize, surface: &Surface, view: Float3, light: Float3, pair: Pair) {
        let (look, normal) = (surface.look, surface.normal_towards(view));
        let is_matte = look.metal == 0.0 && look.coat == [0.0; 3];
        set(&mut self.normal, at, normal.into());
        set(&mut self.view, at, view.into());
        set(&mut self.color, at, surface.color().into());
        set(&mut self.coat, at, look.coat);
        set(&mut self.finish, at, [look.metal, look.ior, look.roughness]);
        set(
            &mut self.reflectance,
            at,
            if is_matte { [1.0, 0.0] } else { reflectance(look.roughness, normal.dot(&view)) },
        );
        set(&mut self.pair, at, pair);
        set(&mut self.directions[0], at, light.into());
    }

    /// Works out the first `count`. Nothing in the loop may branch or call, or it is not turned into vector code.
    pub fn solve(&mut self, level: Level, count: usize) {
        dispatch!(level, _ => for at in 0..count.next_multiple_of(LANES).min(BATCH) {
            let axes = Axes::round(get(&self.normal, at).into());
            let rough = Rough::new(self, at, axes.local(get(&self.view, at).into()));
            let (lit, onwards) = (axes.local(get(&self.directions[0], at).into()), rough.sample(get(&self.pair, at)));
            let (first, second) = (rough.value(lit), rough.value(onwards));
            set(&mut self.directions[1], at, axes.global(onwards).into());
            set(&mut self.shares[0], at, first.0.into());
            set(&mut self.shares[1], at, second.0.into());
            set(&mut self.densities, at, [first.1, second.1]);
        });
    }

    /// Towards the light, and onwards.
    #[inline]
    pub fn lobes(&self, at: usize) -> [Lobe; 2] {
        let lobe = |which: usize| {
            (get(&self.directions[which], at).into(), get(&self.shares[which], at).into(), self.densities[which][at])
        };
        [lobe(0), lobe(1)]
    }
}

/// A rough surface with its normal along z, as seen from one direction.
struct Rough {
    view: Float3,
    matte: Float3,
    /// What facets reflect head-on and at a grazing angle.
    gloss: [Float3; 2],
    width: f32,
    /// The share of samples that go to the facets.
    glossy: f32,
}

impl Rough {
    #[inline(always)]
    fn new(batch: &Batch, at: usize, view: Float3) -> Self {
        let ([metal, ior, roughness], [head_on, grazing]) = (get(&batch.finish, at), get(&batch.reflectance, at));
        let (color, coat) = (Float3::from(get(&batch.color, at)), Float3::from(get(&batch.coat, at)) * (1.0 - metal));
        let sheen = ((ior - 1.0) / (ior + 1.0)) * ((ior - 1.0) / (ior + 1.0));
        let matte = color.component_mul(&(WHITE * (1.0 - metal) - coat * (sheen * head_on + grazing)));
        // Metal gets back what bounces between its facets (Turquin, 2019).
        let bare = (WHITE + color * (1.0 / (head_on + grazing) - 1.0)) * metal;
        let gloss = [coat * sheen + bare.component_mul(&color), coat + bare];
        let shine = (gloss[0] * head_on + gloss[1] * grazing).dot(&WHITE);
        Self { view, matte, gloss, width: width(roughness), glossy: shine / (shine + matte.dot(&WHITE) + 1e-12) }
    }

    #[inline(always)]
    fn value(&self, light: Float3) -> (Float3, f32) {
        let (above, height) = if light.z > 0.0 { (1.0, light.z) } else { (0.0, 1.0) };
        let (facet, squared) = (unit(light + self.view), self.width * self.width);
        let spread = facet.x * facet.x + facet.y * facet.y + facet.z * facet.z * squared + 1e-12;
        let (seen, unhidden) = masking(self.view.z, height, squared);
        let (cosine, density) = (above * height * FRAC_1_PI, above * squared * seen / (PI * spread * spread));
        let fresnel = self.gloss[0] + (self.gloss[1] - self.gloss[0]) * schlick(facet.dot(&light));
        (self.matte * cosine + fresnel * (density * unhidden), cosine + (density - cosine) * self.glossy)
    }

    #[inline(always)]
    fn sample(&self, [x, y]: Pair) -> Float3 {
        let is_glossy = x < self.glossy;
        let (start, span) = if is_glossy { (0.0, self.glossy) } else { (self.glossy, 1.0 - self.glossy) };
        let pair = [((x - start) / span).min(BELOW_ONE), y];
        let share = if is_glossy { 1.0 } else { 0.0 };
        reflected(-self.view, visible_facet(self.view, self.width, pair)) * share
            + cosine_weighted(pair) * (1.0 - share)
    }
}

#[inline(always)]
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
#[inline(always)]
fn visible_facet(view: Float3, width: f32, [x, y]: Pair) -> Float3 {
    let stretch = Float3::new(width, width, 1.0);
    let view = unit(view.component_mul(&stretch));
    unit((on_sphere((1.0 - x) * (1.0 + view.z) - view.z, y) + view).component_mul(&stretch))
}

/// The light that facets send back at one bounce, as factors of what they reflect head-on and at a grazing angle.
#[inline(always)]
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
