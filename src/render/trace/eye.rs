//! The rays of a camera.

use std::f32::consts::FRAC_1_SQRT_2;

use crate::geom::{Transform, Vec3};
use crate::render::raster::TIE;
use crate::render::rays::{Caster, Float3, Hit, Ray, World};
use crate::scene::Camera;

/// How many widths of a pixel its beam reaches past what its middle shows.
const BEAM_DEPTH: f32 = 3.0;

pub struct Eye {
    camera: Camera,
    /// Between view space and that of rays.
    pub to_space: Transform,
    pub to_view: Transform,
    /// The z at which rays start.
    start: f64,
    /// The width of a pixel in space where rays start, and how it grows along them.
    width: [f32; 2],
    /// The same at the back of the model.
    widest: f32,
    tie: f32,
    /// The heading of all rays of a parallel projection.
    parallel: (Float3, f64),
}

/// The direction in space that is opposite to one in view space, and the length of the latter there.
#[inline(always)]
fn heading(to_space: &Transform, back: Vec3) -> (Float3, f64) {
    let step = to_space.linear * back;
    let length = step.dot(&step).sqrt();
    ((step * -length.recip()).cast(), length)
}

impl Eye {
    pub fn new(camera: &Camera, world: &World) -> Self {
        let to_space =
            world.to_space.after(&Transform { linear: camera.rotation.transpose(), translation: camera.target });
        let (start, unit) = (camera.depth[1].min(1.01 * camera.reach), world.to_space.linear[0]);
        let width = [(1.0 - camera.convergence * start) * unit, camera.convergence].map(|x| (x / camera.scale) as f32);
        let widest = ((1.0 + camera.convergence * camera.reach) * unit / camera.scale) as f32;
        let tie = (TIE * (unit / camera.scale) as f32).max(8.0 * f32::EPSILON);
        let to_view = to_space.inverse().unwrap_or(Transform::IDENTITY);
        Self {
            camera: *camera,
            to_space,
            to_view,
            start,
            width,
            widest,
            tie,
            parallel: heading(&to_space, camera.shear.push(1.0)),
        }
    }

    /// The ray through a place in the picture, from the near plane to the far one.
    #[inline(always)]
    pub fn ray(&self, [column, row]: [f64; 2]) -> Ray {
        let camera = &self.camera;
        let on_plane = Vec3::new(column - camera.centre.x, camera.centre.y - row, 0.0) * camera.scale.recip();
        let back = camera.towards_eye(on_plane);
        let (direction, length) = if camera.convergence == 0.0 { self.parallel } else { heading(&self.to_space, back) };
        Ray {
            origin: self.to_space.point(on_plane + back * self.start).cast(),
            direction,
            far: (((self.start - camera.depth[0]) * length) as f32).min(f32::MAX),
            tie: self.tie,
        }
    }

    /// Aims a caster's beam at what a pixel shows. Returns the ray through its middle if no ray through it meets the model.
    #[inline]
    pub fn aim(&self, caster: &mut Caster, [column, row]: [usize; 2]) -> Option<Ray> {
        let ray = self.ray([column as f64 + 0.5, row as f64 + 0.5]);
        let (far, widest) = match caster.nearest(&ray) {
            Some(Hit { distance, .. }) => {
                let far = distance + BEAM_DEPTH * self.width(distance);
                (far, self.width(far))
            }
            None => (f32::MAX, self.widest),
        };
        (!caster.aim_beam(&Ray { far, ..ray }, FRAC_1_SQRT_2 * widest) && far == f32::MAX).then_some(ray)
    }

    /// The width of a pixel in space, so far along its ray.
    #[inline]
    pub fn width(&self, distance: f32) -> f32 {
        self.width[0] + self.width[1] * distance
    }

    /// The nearness of a point in space.
    #[inline]
    pub fn nearness(&self, point: Float3) -> f32 {
        let z = self.to_view.point(point.cast()).z;
        (1.0 + z * self.camera.nearing() / (1.0 - self.camera.convergence * z)) as f32
    }

    /// Where the line of a camera's ray meets a level plane from above, within the near and far planes.
    #[inline]
    pub fn on_floor(&self, ray: &Ray, height: f32) -> Option<Float3> {
        let distance = (height - ray.origin.z) / ray.direction.z;
        let point = ray.origin + ray.direction * distance;
        // Rays start at the model, but the floor goes on before it.
        let is_seen = || distance >= 0.0 || self.to_view.point(point.cast()).z <= self.camera.depth[1];
        (ray.direction.z < -1e-6 && distance < ray.far && is_seen()).then_some(point)
    }
}
