//! The rays of a camera.

use crate::geom::{Transform, Vec3};
use crate::render::raster::TIE;
use crate::render::rays::{Float3, Ray, World};
use crate::scene::Camera;

pub struct Eye {
    camera: Camera,
    /// Between view space and that of rays.
    pub to_space: Transform,
    pub to_view: Transform,
    /// The z at which rays start.
    start: f64,
    /// The width of a pixel in space where rays start, and how it grows along them.
    width: [f32; 2],
    tie: f32,
}

impl Eye {
    pub fn new(camera: &Camera, world: &World) -> Self {
        let to_space =
            world.to_space.after(&Transform { linear: camera.rotation.transpose(), translation: camera.target });
        let (start, unit) = (camera.depth[1].min(1.01 * camera.reach), world.to_space.linear[0]);
        let width = [(1.0 - camera.convergence * start) * unit, camera.convergence].map(|x| (x / camera.scale) as f32);
        let tie = (TIE * (unit / camera.scale) as f32).max(8.0 * f32::EPSILON);
        let to_view = to_space.inverse().unwrap_or(Transform::IDENTITY);
        Self { camera: *camera, to_space, to_view, start, width, tie }
    }

    /// The ray through a place in the picture, from the near plane to the far one.
    #[inline]
    pub fn ray(&self, [column, row]: [f64; 2]) -> Ray {
        let camera = &self.camera;
        let on_plane = Vec3::new(column - camera.centre.x, camera.centre.y - row, 0.0) * camera.scale.recip();
        let back = camera.towards_eye(on_plane);
        let step = self.to_space.linear * back;
        let length = step.dot(&step).sqrt();
        Ray {
            origin: self.to_space.point(on_plane + back * self.start).cast(),
            direction: (step * -length.recip()).cast(),
            far: (((self.start - camera.depth[0]) * length) as f32).min(f32::MAX),
            tie: self.tie,
        }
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
