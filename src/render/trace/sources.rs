//! All that gives light, for the engines that follow it from surface to surface.
//!
//! Light is found in two ways: a source is sampled and a ray tests whether it is hidden, or a scattered ray runs into
//! it. Each way counts by the square of its density (Veach's power heuristic).

use std::f32::consts::PI;

use super::eye::Eye;
use super::floor::Floor;
use super::glow::{Glow, Spot};
use super::sampler::{Lottery, Pair};
use super::sky::{Sky, Softbox};
use super::surface::{Surface, transmittance};
use crate::render::lanes::each;
use crate::render::lighting::{Lamp, Lighting};
use crate::render::rays::{Caster, Float3, Hit, Ray};
use crate::render::stage::Stage;
use crate::scene::Camera;

/// No source is sampled less than this share as often as the strongest, which may be hidden where it is not.
const LEAST_SHARE: f32 = 0.1;

enum Source {
    Distant {
        towards: Float3,
        color: Float3,
    },
    Local(Local),
    Key(Softbox),
    Panorama,
    /// All triangles that give off light.
    Glow,
}

/// A point, spot or area light.
#[derive(Clone, Copy)]
struct Local {
    at: Float3,
    color: Float3,
    /// For distances in space.
    attenuation: [f32; 3],
    cone: Option<(Float3, [f32; 2])>,
    sides: Option<[Float3; 2]>,
}

impl Local {
    fn new(lamp: &Lamp, [constant, linear, square]: [f32; 3], eye: &Eye) -> Self {
        let (map, places) = (&eye.to_space, &lamp.places);
        let (unit, moved) = (map.linear.column(0).norm(), |vector| map.linear * Float3::from(vector).cast());
        let middle = (moved(places[0]) + moved(places[places.len() - 1])) / 2.0;
        Self {
            at: (middle + map.translation).cast(),
            color: Float3::from(lamp.color) * places.len() as f32,
            attenuation: [constant, (f64::from(linear) / unit) as f32, (f64::from(square) / (unit * unit)) as f32],
            cone: lamp.cone.map(|(axis, cosines)| ((moved(axis) / unit).cast(), cosines)),
            sides: lamp.sides.map(|sides| sides.map(|side| moved(side).cast())),
        }
    }

    /// The irradiance that it gives from a direction and distance, and the density of an area's samples there.
    #[inline]
    fn arriving(&self, direction: Float3, distance: f32) -> (Float3, f32) {
        let [constant, linear, square] = self.attenuation;
        let share = self
            .cone
            .map_or(1.0, |(axis, [outer, inner])| ((-axis.dot(&direction) - outer) / (inner - outer)).clamp(0.0, 1.0));
        let spread = |[across, up]: [Float3; 2]| distance * distance / (across.cross(&up).norm() * share);
        let strength = PI * share / ((distance * square + linear) * distance + (constant + 1e-30));
        (self.color * strength, self.sides.map_or(f32::INFINITY, spread))
    }

    /// How far along a ray an area light lies.
    fn crossing(&self, ray: &Ray) -> Option<f32> {
        let (sides, (axis, _)) = self.sides.zip(self.cone)?;
        let distance = (self.at - ray.origin).dot(&axis) / ray.direction.dot(&axis);
        let offset = ray.origin + ray.direction * distance - self.at;
        let within = |side: &Float3| offset.dot(side).abs() <= 0.5 * side.dot(side);
        (distance > 0.0 && ray.direction.dot(&axis) < 0.0 && sides.iter().all(within)).then_some(distance)
    }
}

/// Light from a sample of a source, unless something is in its way.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub direction: Float3,
    /// Where it comes from, unless that is far away.
    place: Option<Float3>,
    /// Its radiance over the density.
    light: Float3,
    /// Infinite for a source that no scattered ray can find.
    density: f32,
}

impl Arrival {
    /// Its light, where scattered rays go its way with a density.
    #[inline]
    pub fn light(&self, scattered: f32) -> Float3 {
        self.light * share(self.density, scattered)
    }

    /// Its light that a surface reflects, given the share that it does and the density of scattered rays that way.
    #[inline]
    pub fn reflected(
        &self,
        stage: &Stage,
        caster: &mut Caster,
        surface: &Surface,
        share: Float3,
        scattered: f32,
    ) -> Float3 {
        if share.sum() <= 0.0 {
            return Float3::zeros();
        }
        // Scattered rays find their way through glass, but never to a light without size.
        let left = self.reaches(stage, caster, surface.bounce(self.direction), self.density == f32::INFINITY);
        self.light(scattered).component_mul(&share).component_mul(&left)
    }

    pub fn is_distant(&self) -> bool {
        self.place.is_none()
    }

    /// The share of it that reaches the origin of a ray. With `through_glass`, glass lets it pass unbent.
    #[inline]
    pub fn reaches(&self, stage: &Stage, caster: &mut Caster, mut ray: Ray, through_glass: bool) -> Float3 {
        if let Some(place) = self.place {
            let offset = place - ray.origin;
            let distance = offset.dot(&offset).sqrt();
            (ray.direction, ray.far) = (offset * distance.recip(), distance * (1.0 - 1e-5) - ray.tie);
        }
        transmittance(stage, caster, ray, through_glass)
    }
}

/// What a way of sampling with one density counts for beside a way with another.
#[inline(always)]
fn share(own: f32, other: f32) -> f32 {
    let ratio = other / own;
    1.0 / (1.0 + if ratio > 0.0 { ratio * ratio } else { 0.0 })
}

/// How a ray came to be scattered.
#[derive(Clone, Copy, Default)]
pub struct Scattering {
    /// Infinite after a mirror or glass, and from the eye.
    pub density: f32,
    /// The point where that was.
    pub from: Float3,
    /// How far it has gone since, through translucent surfaces.
    pub gone: f32,
}

impl Scattering {
    pub const SHARP: Self = Self { density: f32::INFINITY, from: Float3::new(0.0, 0.0, 0.0), gone: 0.0 };
}

pub struct Sources {
    pub sky: Sky,
    pub floor: Option<Floor>,
    pub has_areas: bool,
    /// Each with its chance of being sampled.
    list: Vec<(Source, f32)>,
    lottery: Lottery,
    glow: Glow,
    /// The chances of sampling the panorama and the glowing triangles.
    chances: [f32; 2],
}

impl Sources {
    pub fn new(stage: &Stage, lighting: &Lighting, camera: &Camera) -> Self {
        let world = &stage.scenery().world;
        let (sky, eye) = (Sky::new(stage, lighting, camera), Eye::new(camera, world));
        let centre: Float3 = world.to_space.point(stage.hull.bounds.centre()).cast();
        let mut list: Vec<(Source, f32)> = sky.studio.iter().map(|studio| (Source::Key(studio[0]), 1.0)).collect();
        for lamp in lighting.lamps.iter().filter(|_| !stage.renderer.options.light.is_empty()) {
            let color = Float3::from(lamp.color);
            list.push(match lamp.attenuation {
                Some(attenuation) => {
                    let local = Local::new(lamp, attenuation, &eye);
                    let light = Local { cone: None, ..local }.arriving(centre, (local.at - centre).norm().max(0.3)).0;
                    (Source::Local(local), light.mean() / PI)
                }
                None => {
                    let towards = camera.rotation.transpose().cast() * Float3::from(lamp.places[0]);
                    (Source::Distant { towards, color }, color.mean())
                }
            });
        }
        list.extend(sky.panorama.as_ref().map(|panorama| (Source::Panorama, panorama.strength)));
        let glow = Glow::new(stage, &if stage.glows { stage.hollow_bodies(camera) } else { Vec::new() });
        list.push((Source::Glow, glow.power() / PI));
        list.retain(|source| source.1 > 0.0);

        let least = list.iter().fold(0.0, |most, source| source.1.max(most)) * LEAST_SHARE;
        let total: f64 = list.iter().map(|source| f64::from(source.1.max(least))).sum();
        list.iter_mut().for_each(|source| source.1 = (f64::from(source.1.max(least)) / total) as f32);
        let lottery = Lottery::new(list.iter().map(|source| source.1));
        let chance = |wanted: fn(&Source) -> bool| list.iter().find(|own| wanted(&own.0)).map_or(0.0, |own| own.1);
        let chances =
            [chance(|source| matches!(source, Source::Panorama)), chance(|source| matches!(source, Source::Glow))];
        let has_areas = lighting.lamps.iter().any(|lamp| lamp.sides.is_some());
        let mut sources = Self { sky, floor: None, has_areas, list, lottery, glow, chances };
        sources.floor = stage.has_floor().then(|| Floor::new(stage, &sources, camera));
        sources
    }

    /// Samples one source for each of up to eight points.
    #[inline]
    pub fn sample<const N: usize>(&self, points: [Float3; N], mut pairs: [Pair; N]) -> [Option<Arrival>; N] {
        let mut picked = [0; N];
        for (index, pair) in picked.iter_mut().zip(&mut pairs).filter(|_| self.list.len() > 1) {
            (*index, pair[0]) = self.lottery.pick(pair[0]);
        }
        let skies = self.sky.panorama.as_ref().filter(|_| self.chances[0] > 0.0).map(|panorama| panorama.sample(pairs));
        let spots = (self.chances[1] > 0.0).then(|| self.glow.sample(points, pairs));
        each(
            #[inline(always)]
            |lane| {
                let ((source, chance), point, [x, y]) = (self.list.get(picked[lane])?, points[lane], pairs[lane]);
                let (direction, place, light, density) = match source {
                    Source::Distant { towards, color } => (*towards, None, color * (PI / chance), f32::INFINITY),
                    Source::Local(local) => {
                        let place =
                            local.sides.map_or(local.at, |[across, up]| local.at + across * (x - 0.5) + up * (y - 0.5));
                        let distance = (place - point).dot(&(place - point)).sqrt();
                        let direction = (place - point) * distance.recip();
                        let (light, density) = local.arriving(direction, distance);
                        (direction, Some(place), light * chance.recip(), density)
                    }
                    Source::Key(softbox) => {
                        let (direction, density) = (softbox.sample([x, y]), softbox.density());
                        (direction, None, softbox.radiance(direction) * (density * chance).recip(), density)
                    }
                    Source::Panorama => {
                        let (direction, radiance, density) = skies.as_ref()?[lane];
                        (direction, None, radiance * (self.shade(point, direction) / (density * chance)), density)
                    }
                    Source::Glow => {
                        let Spot { place, direction, emission, density } = spots.as_ref()?[lane]?;
                        (direction, Some(place), emission * (density * chance).recip(), density)
                    }
                };
                let sum = light.x + light.y + light.z;
                (sum > 0.0 && sum < f32::MAX).then_some(Arrival { direction, place, light, density: density * chance })
            },
        )
    }

    /// The light of the surface that a ray meets.
    #[inline]
    pub fn glow(&self, hit: &Hit, surface: &Surface, how: Scattering) -> Float3 {
        if surface.look.emission == [0.0; 3] || how.density == f32::INFINITY {
            return surface.emission();
        }
        let density = self.glow.density(how.from, surface, &hit.side);
        surface.emission() * share(how.density, density * self.chances[1])
    }

    /// The light of the area lights that a ray passes before a distance. They hide nothing.
    #[inline]
    pub fn passed(&self, ray: &Ray, before: f32, how: Scattering) -> Float3 {
        let mut sum = Float3::zeros();
        for (source, chance) in &self.list {
            if let Source::Local(local) = source
                && let Some(distance) = local.crossing(ray).filter(|&distance| distance < before)
                && let (light, density) = local.arriving(ray.direction, how.gone + distance)
                && density < f32::MAX
            {
                sum += light * (density * share(how.density, density * chance));
            }
        }
        sum
    }

    /// The light that each of up to eight rays finds when it leaves the scene.
    #[inline]
    pub fn escaped<const N: usize>(&self, rays: [(&Ray, Scattering); N]) -> [Float3; N] {
        let directions: [Float3; N] = std::array::from_fn(|lane| rays[lane].0.direction);
        let skies = self.sky.panorama.as_ref().map(|panorama| panorama.look_up(directions));
        each(
            #[inline(always)]
            |lane| {
                let (ray, how) = rays[lane];
                let mut light = self.sky.even(ray.direction);
                if let Some([key, ..]) = &self.sky.studio {
                    light += key.radiance(ray.direction) * share(how.density, key.density() * self.list[0].1);
                }
                if let Some(skies) = &skies {
                    light += skies[lane].0 * share(how.density, skies[lane].1 * self.chances[0]);
                }
                light * self.shade(ray.origin, ray.direction)
            },
        )
    }

    /// The share of the light from a direction that the shadow on the floor leaves.
    #[inline]
    pub fn shade(&self, origin: Float3, direction: Float3) -> f32 {
        match &self.floor {
            Some(floor) if direction.z < -1e-6 => {
                floor.light(origin + direction * ((floor.height - origin.z) / direction.z))
            }
            _ => 1.0,
        }
    }
}
