//! From points on surfaces to colours: light, mirrored surroundings, occlusion and depth cueing, then the encoding.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, u32x8};

use super::lanes::{LANES, Triple, load, power, saturate, store, turns};
use super::layout::Shot;
use super::lighting::{Finish, Lighting, narrow};
use super::occlusion::Occlusion;
use super::options::{Inspection, Options, Shading};
use super::stage::{GROUND, Look, Stage};
use crate::geom::Transform;
use crate::scene::{Camera, Color};

/// The most fragments that are shaded together, with room for stores that overshoot.
pub const CAPACITY: usize = 1312;
/// How much of the background a full shadow on the ground takes away.
const GROUND_SHADE: f32 = 0.5;
/// How far the farthest point fades with depth cueing.
const FADE: f32 = 0.8;
const ZEBRA_STRIPES: f32 = 7.0;

/// Points on surfaces, a plane for each property.
pub struct Fragments {
    /// In view space and of any length. With Gouraud shading, the light instead.
    pub normal: [[f32; CAPACITY]; 3],
    /// Column, row and nearness.
    pub place: [[f32; CAPACITY]; 3],
    /// Multiplies the look's colour and opacity, where the stage is detailed.
    pub tint: [[f32; CAPACITY]; 4],
    pub look: [u32; CAPACITY],
    /// The result: linear, premultiplied RGBA.
    pub color: [[f32; CAPACITY]; 4],
}

/// How amounts of light are stored in a picture.
#[derive(Clone, Copy)]
pub struct Encoding {
    /// `None` for the sRGB curve.
    gamma: Option<f32>,
    /// Linear and premultiplied.
    pub background: [f32; 4],
}

impl Encoding {
    pub fn new(options: &Options) -> Self {
        let gamma =
            if options.shading() == Shading::Normals { Some(1.0) } else { options.gamma.map(|gamma| gamma as f32) };
        let decode = |color: Color| gamma.map_or(color.linear(), |gamma| color.0.map(|x| libm::powf(x, gamma)));
        let background =
            options.background().map(decode).map_or([0.0; 4], |[red, green, blue]| [red, green, blue, 1.0]);
        Self { gamma, background }
    }

    /// The background, or white in place of none.
    #[inline(always)]
    pub fn haze(&self) -> [f32; 3] {
        let [red, green, blue, opaque] = self.background;
        if opaque > 0.0 { [red, green, blue] } else { [1.0; 3] }
    }

    /// The premultiplied colour of some light, with a share of the background behind it.
    #[inline(always)]
    pub fn over(&self, light: [f32; 3], behind: [f32; 3]) -> [f32; 4] {
        let [red, green, blue] = [0, 1, 2].map(|channel| light[channel] + behind[channel] * self.background[channel]);
        // A highlight on glass needs some alpha to be stored at all.
        let cover = 1.0 - (behind[0] + behind[1] + behind[2]) / 3.0;
        [red, green, blue, cover.max(red).max(green).max(blue)]
    }

    /// Turns eight premultiplied colours into pixels with straight alpha.
    #[inline(always)]
    pub fn encode<S: Simd, const N: usize>(&self, simd: S, planes: &[[f32; N]; 4], at: usize, pixels: &mut [u32]) {
        let (mut color, mut alpha) = (Triple::load(simd, planes, at), u32x8::splat(simd, 255));
        if self.background[3] == 0.0 {
            let coverage = saturate(load(simd, &planes[3], at));
            alpha = byte(coverage);
            color = color * alpha.simd_gt(0).select(1.0 / coverage, f32x8::splat(simd, 0.0));
        }
        let packed = self.channel(color.0) | self.channel(color.1) << 8 | self.channel(color.2) << 16 | alpha << 24;
        packed.store_slice(&mut pixels[at..at + LANES]);
    }

    #[inline(always)]
    fn channel<S: Simd>(&self, light: f32x8<S>) -> u32x8<S> {
        let light = saturate(light);
        if let Some(gamma) = self.gamma {
            return byte(light.simd_gt(0.0).select(power(light, f32x8::splat(light.simd, gamma.recip())), light));
        }
        // The sRGB curve as a polynomial in the fourth root, within a fiftieth of a step.
        let root = light.sqrt().sqrt();
        let curved = (((root * 0.078_857 - 0.329_376) * root + 1.117_352) * root + 0.198_038) * root - 0.064_843;
        byte(light.simd_gt(0.003_130_8).select(curved, light * 12.92))
    }
}

#[inline(always)]
fn byte<S: Simd>(share: f32x8<S>) -> u32x8<S> {
    (share * 255.0 + 0.5).to_int::<i32x8<S>>().bitcast()
}

/// Everything that colours one shot.
pub struct Shader<'a> {
    pub stage: &'a Stage<'a>,
    pub camera: Camera,
    pub shading: Shading,
    pub lighting: Lighting,
    pub encoding: Encoding,
    /// Whether a flat face has one colour all over.
    pub uniform: bool,
    occlusion: Option<Occlusion>,
    /// The nearness of the model's nearest point, and the fading for each unit farther.
    cue: Option<[f32; 2]>,
    /// The rows of the turn from view space to the world.
    to_world: [[f32; 3]; 3],
}

impl<'a> Shader<'a> {
    pub fn new(stage: &'a Stage<'a>, shot: &Shot) -> Self {
        let (options, camera) = (&stage.renderer.options, shot.camera);
        let [start, end] = shot.viewport.corners();
        let pixels = (stage.hull.bounds.diagonal() * camera.scale).min(2.0 * (end - start).max());
        let lighting = Lighting::new(stage, &camera, pixels);
        // Where surfaces light one another, hollows are dark already.
        let occlusion = (options.ambient_occlusion && !options.engine().is_global())
            .then(|| Occlusion::new(stage, &camera, &shot.viewport));
        let cue = options.depth_cue.then(|| {
            let extent = stage.hull.extent(&camera, &Transform::IDENTITY);
            // With the eye among the parts, fading starts halfway to the target.
            let nearest = extent.max.z.min(2.0);
            [nearest as f32, FADE / (nearest - extent.min.z).max(1e-4) as f32]
        });
        let uniform = !lighting.varies() && occlusion.is_none() && cue.is_none();
        let to_world = [0, 1, 2].map(|axis| narrow(camera.rotation.column(axis).into()));
        let shading = if options.inspects(Inspection::Zebra) { Shading::Phong } else { options.shading() };
        Self { stage, camera, shading, lighting, encoding: Encoding::new(options), uniform, occlusion, cue, to_world }
    }

    /// How much of a line's ink is left by depth cueing.
    #[inline]
    pub fn clarity(&self, nearness: f32) -> f32 {
        self.cue.map_or(1.0, |[nearest, rate]| 1.0 - ((nearest - nearness) * rate).clamp(0.0, FADE))
    }

    /// Colours the first `count` fragments.
    #[inline(always)]
    pub fn shade<S: Simd>(&self, simd: S, fragments: &mut Fragments, count: usize) {
        let last = fragments.look[count - 1];
        fragments.look[count..count + LANES].fill(last);
        for at in (0..count).step_by(LANES) {
            let (color, alpha) = self.shade_lanes(simd, fragments, at);
            color.store(&mut fragments.color, at);
            store(alpha, &mut fragments.color[3], at);
        }
    }

    #[inline(always)]
    fn shade_lanes<S: Simd>(&self, simd: S, fragments: &Fragments, at: usize) -> (Triple<S>, f32x8<S>) {
        let one = f32x8::splat(simd, 1.0);
        let looks = u32x8::from_slice(simd, &fragments.look[at..at + LANES]);
        let (given, place) = (Triple::load(simd, &fragments.normal, at), Triple::load(simd, &fragments.place, at));
        let position = if self.uniform { Triple::splat(simd, [0.0; 3]) } else { self.position(place) };
        let open = self.open(place);
        let on_ground = looks.simd_eq(GROUND);
        if on_ground.all_true() {
            return self.ground(position, open);
        }

        let (mut finish, mut alpha) = gather(&self.stage.looks, looks);
        let mut tint = Triple::grey(one);
        if self.stage.detailed {
            tint = Triple::load(simd, &fragments.tint, at);
            (finish.diffuse, finish.ambient) = (finish.diffuse * tint, finish.ambient * tint);
            alpha *= load(simd, &fragments.tint[3], at);
        }
        let normal = given.unit();
        let mut color = given * tint;
        if self.shading != Shading::Gouraud {
            let reflection = self.lighting.reflection(position, normal);
            color = self.mirroring(self.lit(position, normal, reflection, &finish, None), reflection, &finish, one);
        }
        color = self.develop(self.glowing(color * open, looks), place.2) * alpha;
        if on_ground.any_true() {
            let (floor, cover) = self.ground(position, open);
            color = Triple(
                on_ground.select(floor.0, color.0),
                on_ground.select(floor.1, color.1),
                on_ground.select(floor.2, color.2),
            );
            alpha = on_ground.select(cover, alpha);
        }
        (color, alpha)
    }

    /// The colour of points in the light. See [`Lighting::shade`].
    #[inline(always)]
    pub fn lit<S: Simd>(
        &self,
        position: Triple<S>,
        normal: Triple<S>,
        reflection: Triple<S>,
        finish: &Finish<S>,
        traced: Option<&[[f32; LANES]]>,
    ) -> Triple<S> {
        let one = f32x8::splat(normal.0.simd, 1.0);
        let color = match self.shading {
            Shading::Unlit => finish.diffuse,
            Shading::Normals => (normal.mapped(&self.to_world) + Triple::grey(one)) * (one * 0.5),
            _ => self.lighting.shade(position, normal, reflection, finish, traced),
        };
        if !self.stage.renderer.options.inspects(Inspection::Zebra) {
            return color;
        }
        let wave = turns_of_height(reflection) * (2.0 * ZEBRA_STRIPES);
        let stripe = saturate(((wave - wave.floor() - 0.5).abs() - 0.25) * 24.0 + 0.5);
        (color * (one * 0.04)).towards(color * (one * 0.4) + Triple::grey(one * 0.65), stripe)
    }

    /// Blends in the environment, on a share of the surface.
    #[inline(always)]
    pub fn mirroring<S: Simd>(
        &self,
        color: Triple<S>,
        reflection: Triple<S>,
        finish: &Finish<S>,
        share: f32x8<S>,
    ) -> Triple<S> {
        let (options, one) = (&self.stage.renderer.options, f32x8::splat(share.simd, 1.0));
        let Some(environment) = &self.stage.renderer.environment else { return color };
        if options.inspects(Inspection::Zebra) || !matches!(self.shading, Shading::Phong | Shading::Flat) {
            return color;
        }
        // Its top and bottom do not wrap.
        let ([u, v], edge) = (panorama_place(reflection.mapped(&self.to_world)), 0.5 / environment.size()[1]);
        let [red, green, blue, _] = environment.sample([u, v.max(edge).min(1.0 - edge)], one, LANES);
        // As on a metal, the reflection takes the hue of the surface.
        let hue = finish.diffuse * (1.0 / finish.diffuse.0.max(finish.diffuse.1).max(finish.diffuse.2).max(1e-6));
        color.towards(Triple(red, green, blue) * hue, share * options.reflectivity.unwrap_or(0.7) as f32)
    }

    /// Adds the light that each lane's look gives off.
    #[inline(always)]
    pub fn glowing<S: Simd>(&self, mut color: Triple<S>, looks: u32x8<S>) -> Triple<S> {
        if self.stage.glows {
            for lane in 0..LANES {
                let [red, green, blue] = self.stage.looks[looks[lane] as usize].emission;
                (color.0[lane], color.1[lane], color.2[lane]) =
                    (color.0[lane] + red, color.1[lane] + green, color.2[lane] + blue);
            }
        }
        color
    }

    /// Takes light to the range of a picture, and fades it by its nearness.
    #[inline(always)]
    pub fn develop<S: Simd>(&self, light: Triple<S>, nearness: f32x8<S>) -> Triple<S> {
        let mut color = self.stage.tone.map(light);
        if let Some([nearest, rate]) = self.cue {
            let haze = Triple::splat(nearness.simd, self.encoding.haze());
            color = color.towards(haze, saturate((nearest - nearness) * rate).min(FADE));
        }
        Triple(saturate(color.0), saturate(color.1), saturate(color.2))
    }

    /// The point of view space at a column, row and nearness.
    #[inline(always)]
    fn position<S: Simd>(&self, Triple(column, row, nearness): Triple<S>) -> Triple<S> {
        let camera = &self.camera;
        let ahead = (nearness - 1.0) * camera.nearing().recip() as f32;
        let w = 1.0 / (ahead * camera.convergence as f32 + 1.0);
        let (z, size) = (ahead * w, w * camera.scale.recip() as f32);
        let x = (column - camera.centre.x as f32) * size + z * camera.shear.x as f32;
        Triple(x, (camera.centre.y as f32 - row) * size + z * camera.shear.y as f32, z)
    }

    /// How little ambient occlusion darkens each column, row and nearness.
    #[inline(always)]
    pub fn open<S: Simd>(&self, place: Triple<S>) -> f32x8<S> {
        match &self.occlusion {
            Some(occlusion) => occlusion.open(place),
            None => f32x8::splat(place.0.simd, 1.0),
        }
    }

    /// The ground is the background, darkened where light does not reach it.
    #[inline(always)]
    fn ground<S: Simd>(&self, position: Triple<S>, open: f32x8<S>) -> (Triple<S>, f32x8<S>) {
        let (simd, [red, green, blue, alpha]) = (open.simd, self.encoding.background);
        let up = Triple::splat(simd, self.to_world[2]);
        let left = Self::ground_light(self.lighting.unshadowed(position, up), open);
        (Triple::splat(simd, [red, green, blue]) * left, 1.0 - left * (1.0 - alpha))
    }

    /// The share of the background that shadows and occlusion leave on the ground.
    #[inline(always)]
    pub fn ground_light<S: Simd>(unshadowed: f32x8<S>, open: f32x8<S>) -> f32x8<S> {
        saturate((1.0 - (1.0 - unshadowed) * GROUND_SHADE) * open)
    }
}

/// Where directions of the world lie in an equirectangular image, which is seen from within with +Y in its middle.
#[inline(always)]
pub fn panorama_place<S: Simd>(ray: Triple<S>) -> [f32x8<S>; 2] {
    [turns(ray.0, ray.1) + 0.5, saturate(turns(ray.2, (ray.0 * ray.0 + ray.1 * ray.1).sqrt()) * 2.0 + 0.5)]
}

/// How far unit vectors point up the picture, in turns.
#[inline(always)]
fn turns_of_height<S: Simd>(ray: Triple<S>) -> f32x8<S> {
    turns(ray.1, (ray.0 * ray.0 + ray.2 * ray.2).sqrt())
}

/// The finish and opacity of each lane's look.
#[inline(always)]
pub fn gather<S: Simd>(looks: &[Look], numbers: u32x8<S>) -> (Finish<S>, f32x8<S>) {
    let simd = numbers.simd;
    let first = &looks[numbers[0] as usize];
    let mut finish = Finish {
        diffuse: Triple::splat(simd, first.diffuse),
        ambient: Triple::splat(simd, first.ambient),
        specular: Triple::splat(simd, first.specular),
        shininess: f32x8::splat(simd, first.shininess),
    };
    let mut opacity = f32x8::splat(simd, first.opacity);
    let mut others = numbers.simd_ne(numbers[0]).to_bitmask();
    while others != 0 {
        let number = numbers[others.trailing_zeros() as usize % LANES];
        let (look, lanes) = (&looks[number as usize], numbers.simd_eq(number));
        others &= !lanes.to_bitmask();
        for (triple, [x, y, z]) in [
            (&mut finish.diffuse, look.diffuse),
            (&mut finish.ambient, look.ambient),
            (&mut finish.specular, look.specular),
        ] {
            triple.0 = lanes.select(f32x8::splat(simd, x), triple.0);
            triple.1 = lanes.select(f32x8::splat(simd, y), triple.1);
            triple.2 = lanes.select(f32x8::splat(simd, z), triple.2);
        }
        finish.shininess = lanes.select(f32x8::splat(simd, look.shininess), finish.shininess);
        opacity = lanes.select(f32x8::splat(simd, look.opacity), opacity);
    }
    (finish, opacity)
}
