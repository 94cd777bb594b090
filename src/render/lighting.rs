//! Phong's model of light, in linear colour and in view space, for eight points at once.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::engine::Engine;
use super::lanes::{LANES, Triple, power, saturate};
use super::options::Options;
use super::shadows::Shadow;
use super::stage::Stage;
use crate::geom::{Bounds, Transform, Vec3, unit_or_zero};
use crate::scene::{Beam, Camera, Source, View};

/// The studio's key, fill and rim lights, which move with the camera: the direction of each, its colour, and its
/// share in highlights. The key is high and to the left, so that the three faces of a box get three clear tones.
const STUDIO: [([f64; 3], [f32; 3], f32); 3] = [
    ([-0.46, 0.7, 0.55], [0.75, 0.74, 0.72], 1.6),
    ([0.55, -0.3, 0.78], [0.16, 0.165, 0.18], 2.0),
    ([0.75, 0.45, -0.5], [0.26, 0.27, 0.29], 0.0),
];
const STUDIO_AMBIENT: f32 = 0.145;
/// How much more ambient light comes from above than from the side.
const STUDIO_SKY: f32 = 0.04;
/// An area light is so many points along each side.
pub const AREA_STEPS: usize = 4;
/// A highlight below e to minus this is under half of the darkest step of sRGB.
const FAINTEST: f32 = 9.0;

/// What a surface reflects.
#[derive(Clone, Copy)]
pub struct Finish<S: Simd> {
    pub diffuse: Triple<S>,
    pub ambient: Triple<S>,
    pub specular: Triple<S>,
    pub shininess: f32x8<S>,
}

pub struct Lighting {
    pub ambient: [f32; 3],
    sky: f32,
    pub lamps: Vec<Lamp>,
    /// The direction from the origin to the eye, and one over its distance.
    eye: ([f32; 3], f32),
}

pub struct Lamp {
    pub color: [f32; 3],
    glint: f32,
    /// Directions towards a distant light, or the places of a local one's points.
    pub places: Vec<[f32; 3]>,
    /// `None` for a distant light.
    pub attenuation: Option<[f32; 3]>,
    /// The axis of the beam, and the cosines at which it starts and is full.
    pub cone: Option<([f32; 3], [f32; 2])>,
    /// The two sides of an area.
    pub sides: Option<[[f32; 3]; 2]>,
    /// Whether it casts shadows. The rasteriser looks them up in `shadow`, and the other engines trace them.
    pub casts: bool,
    shadow: Option<Shadow>,
}

pub fn narrow(vector: Vec3) -> [f32; 3] {
    vector.map(|x| x as f32).into()
}

impl Lighting {
    /// `pixels` is about how wide the model is drawn, which says how fine shadows must be.
    pub fn new(stage: &Stage, camera: &Camera, pixels: f64) -> Self {
        let (options, centre) = (&stage.renderer.options, stage.hull.bounds.centre());
        let slant = camera.shear.push(1.0).norm();
        let eye = (narrow(camera.shear.push(1.0) / slant), (camera.convergence / slant) as f32);
        let mut lighting = Self { ambient: [0.0; 3], sky: 0.0, lamps: Vec::new(), eye };
        let (casts, maps) = (options.casts_shadows(), options.engine() == Engine::Raster);
        let distant = |from: Vec3, color, glint, casts: bool| {
            let shadow =
                (casts && maps).then(|| Shadow::distant(stage, camera, camera.rotation.transpose() * from, pixels));
            let places = vec![narrow(from.normalize())];
            Lamp { color, glint, places, attenuation: None, cone: None, sides: None, casts, shadow }
        };
        if options.light.is_empty() {
            (lighting.ambient, lighting.sky) = ([STUDIO_AMBIENT; 3], STUDIO_SKY);
            for (index, (from, color, glint)) in STUDIO.into_iter().enumerate() {
                lighting.lamps.push(distant(from.into(), color, glint, index == 0 && casts));
            }
        }
        for light in &options.light {
            let color = light.color.linear().map(|channel| channel * light.intensity as f32);
            match light.source {
                Source::Ambient => {
                    lighting.ambient = [0, 1, 2].map(|channel| lighting.ambient[channel] + color[channel])
                }
                Source::Directional { from } => {
                    lighting.lamps.push(distant(camera.rotation * (from / from.amax()), color, 1.0, casts));
                }
                Source::Local { at, attenuation, beam } => {
                    let Spread { places, cone, sides } = spread(beam, at, centre);
                    let width = (places[0] - places[places.len() - 1]).norm();
                    lighting.lamps.push(Lamp {
                        color: color.map(|channel| channel / places.len() as f32),
                        glint: 1.0,
                        places: places.iter().map(|place| narrow(camera.rotation * (place - camera.target))).collect(),
                        attenuation: Some(narrow(attenuation.into())),
                        cone: cone.map(|(axis, cosines)| (narrow(camera.rotation * axis), cosines.map(|x| x as f32))),
                        sides: sides.map(|sides| sides.map(|side| narrow(camera.rotation * side))),
                        casts,
                        shadow: (casts && maps).then(|| Shadow::local(stage, camera, at, width, pixels)),
                    });
                }
            }
        }
        lighting
    }

    /// Whether the light on a surface depends on where it is, and not only on which way it faces.
    pub fn varies(&self) -> bool {
        self.eye.1 > 0.0 || self.lamps.iter().any(|lamp| lamp.attenuation.is_some() || lamp.shadow.is_some())
    }

    /// The direction that the eye sees mirrored.
    #[inline(always)]
    pub fn reflection<S: Simd>(&self, position: Triple<S>, normal: Triple<S>) -> Triple<S> {
        let simd = normal.0.simd;
        let mut to_eye = Triple::splat(simd, self.eye.0);
        if self.eye.1 > 0.0 {
            to_eye = (to_eye - position * f32x8::splat(simd, self.eye.1)).unit();
        }
        normal * (normal.dot(to_eye) * 2.0) - to_eye
    }

    /// The light that leaves points with unit normals for an eye that sees `reflection` mirrored. `traced` says how
    /// much arrives from each place of each lamp, in place of the shadow maps.
    #[inline(always)]
    pub fn shade<S: Simd>(
        &self,
        position: Triple<S>,
        normal: Triple<S>,
        reflection: Triple<S>,
        finish: &Finish<S>,
        traced: Option<&[[f32; LANES]]>,
    ) -> Triple<S> {
        let simd = normal.0.simd;
        let zero = f32x8::splat(simd, 0.0);
        let mut traced = traced.map(<[_]>::iter);
        let (mut diffuse, mut specular) = (Triple::grey(zero), Triple::grey(zero));
        for lamp in &self.lamps {
            let color = Triple::splat(simd, lamp.color);
            let mut lit = if traced.is_some() { zero } else { lamp.unshadowed(position, normal) };
            for &place in &lamp.places {
                if let Some(&left) = traced.as_mut().and_then(Iterator::next) {
                    lit = left.simd_into(simd);
                }
                let (to_light, strength) = lamp.arriving(Triple::splat(simd, place), position);
                let (cosine, strength) = (saturate(normal.dot(to_light)), strength * lit);
                diffuse = diffuse + color * (cosine * strength);
                let alignment = saturate(reflection.dot(to_light));
                if lamp.glint > 0.0 && ((1.0 - alignment) * finish.shininess).simd_lt(FAINTEST).any_true() {
                    let highlight = power(alignment, finish.shininess);
                    specular = specular + color * cosine.simd_gt(0.0).select(highlight * strength * lamp.glint, zero);
                }
            }
        }
        let ambient = Triple::splat(simd, self.ambient) + Triple::grey(normal.1 * self.sky);
        finish.ambient * ambient + finish.diffuse * diffuse + finish.specular * specular
    }

    /// The share of the lights that cast shadows which reaches points.
    #[inline(always)]
    pub fn unshadowed<S: Simd>(&self, position: Triple<S>, normal: Triple<S>) -> f32x8<S> {
        let (mut sum, mut count) = (f32x8::splat(normal.0.simd, 0.0), 0.0);
        for lamp in self.lamps.iter().filter(|lamp| lamp.shadow.is_some()) {
            sum += lamp.unshadowed(position, normal);
            count += 1.0;
        }
        if count > 0.0 { sum / count } else { sum + 1.0 }
    }
}

impl Lamp {
    #[inline(always)]
    fn unshadowed<S: Simd>(&self, position: Triple<S>, normal: Triple<S>) -> f32x8<S> {
        match &self.shadow {
            Some(shadow) => shadow.unshadowed(position, normal),
            None => f32x8::splat(normal.0.simd, 1.0),
        }
    }

    /// The direction to one of its places, and the share of its light that arrives from there.
    #[inline(always)]
    fn arriving<S: Simd>(&self, place: Triple<S>, position: Triple<S>) -> (Triple<S>, f32x8<S>) {
        let Some([constant, linear, square]) = self.attenuation else {
            return (place, f32x8::splat(place.0.simd, 1.0));
        };
        let offset = place - position;
        let distance = offset.dot(offset).sqrt() + 1e-18;
        let to_light = offset * (1.0 / distance);
        let strength = 1.0 / ((distance * square + linear) * distance + (constant + 1e-30));
        match self.cone {
            Some((axis, [outer, inner])) => {
                (to_light, strength * saturate((-to_light.along(axis) - outer) / (inner - outer)))
            }
            None => (to_light, strength),
        }
    }
}

/// The shape of a local light in the world, as a [`Lamp`] holds it.
struct Spread {
    places: Vec<Vec3>,
    cone: Option<(Vec3, [f64; 2])>,
    sides: Option<[Vec3; 2]>,
}

/// An area's cone is Lambert's cosine.
fn spread(beam: Beam, at: Vec3, centre: Vec3) -> Spread {
    let axis = |target: Option<Vec3>| (target.unwrap_or(centre) - at).try_normalize(0.0).unwrap_or(-Vec3::z());
    match beam {
        Beam::Point => Spread { places: vec![at], cone: None, sides: None },
        Beam::Spot { target, angle, softness } => {
            let [outer, inner] = [angle, angle * (1.0 - softness)].map(|degrees| libm::cos(degrees.to_radians()));
            Spread { places: vec![at], cone: Some((axis(target), [outer, inner.max(outer + 1e-6)])), sides: None }
        }
        Beam::Area { target, size } => {
            let sides = View::from_direction(-axis(target)).rotation().transpose();
            let offset = |step: usize, side: f64| ((step as f64 + 0.5) / AREA_STEPS as f64 - 0.5) * side;
            let point = |index| {
                at + sides * Vec3::new(offset(index % AREA_STEPS, size[0]), offset(index / AREA_STEPS, size[1]), 0.0)
            };
            Spread {
                places: (0..AREA_STEPS * AREA_STEPS).map(point).collect(),
                cone: Some((axis(target), [0.0, 1.0])),
                sides: Some([0, 1].map(|side| sides.column(side) * size[side])),
            }
        }
    }
}

/// The map that takes a model to about where its shadow lies on the ground, so that a picture can hold both.
pub fn ground_shadow(options: &Options, camera: &Camera, model: &Bounds) -> Option<Transform> {
    let direction = |source: Source| match source {
        Source::Ambient => None,
        Source::Directional { from } => Some(from),
        Source::Local { at, .. } => Some(at - model.centre()),
    };
    let key = options.light.is_empty().then(|| camera.rotation.transpose() * Vec3::from(STUDIO[0].0));
    let from = unit_or_zero(key.or(options.light.iter().find_map(|light| direction(light.source)))?);
    // The shadow of a low light is too long to be worth the room.
    (options.ground && from.z > 0.4).then(|| {
        let linear = nalgebra::Matrix3::identity() - from / from.z * Vec3::z().transpose();
        Transform { linear, translation: from * (model.min.z / from.z) }
    })
}
