//! Culling and clipping, in homogeneous coordinates (Sutherland and Hodgman, 1974).

use nalgebra::{Matrix4, Vector4};
use smallvec::SmallVec;

use crate::geom::{Bounds, Transform, Vec3};
use crate::mesh::Overlap;
use crate::render::layout::Viewport;
use crate::scene::Camera;

/// A column, a row and a nearness.
pub type Point = [f32; 3];

/// What sticks out of the viewport by less than this many pixels is drawn without clipping.
const GUARD_BAND: f64 = 2048.0;
/// The first planes are near, far, and the four of the guard band. The rest are the viewport's, which only cull.
const CLIPPING: usize = 6;
const NEAR: u8 = 1;
const CLIPPED: u8 = 0b1100_0011;

/// The space that a camera sees.
#[derive(Clone)]
pub struct Frustum {
    /// Each is above 0 on the side that is kept.
    planes: [Vector4<f64>; CLIPPING],
    /// The viewport's left, top, right and bottom, with its apron.
    window: [f64; 4],
    has_near_plane: bool,
    target: Vec3,
    /// From the world, less the target.
    matrix: Matrix4<f64>,
}

impl Frustum {
    pub fn new(camera: &Camera, viewport: &Viewport, apron: usize) -> Self {
        let [start, end] = viewport.corners();
        let (start, end) = (start.add_scalar(-(apron as f64)), end.add_scalar(apron as f64));
        // The third coordinate less the fourth is z times `nearing`, and the fourth is 1 less z times `convergence`.
        let z = Vector4::new(0.0, 0.0, 1.0, -1.0) / camera.nearing();
        let one = Vector4::w() + z * camera.convergence;
        let [far, near] = camera.depth;
        let planes = [
            if near.is_finite() { one * near - z } else { one },
            if far.is_finite() { z - one * far } else { one },
            Vector4::new(1.0, 0.0, 0.0, GUARD_BAND - start.x),
            Vector4::new(0.0, 1.0, 0.0, GUARD_BAND - start.y),
            Vector4::new(-1.0, 0.0, 0.0, GUARD_BAND + end.x),
            Vector4::new(0.0, -1.0, 0.0, GUARD_BAND + end.y),
        ];
        let matrix = camera.projecting(&Transform::translating(camera.target));
        Self {
            planes,
            window: [start.x, start.y, end.x, end.y],
            has_near_plane: near.is_finite(),
            target: camera.target,
            matrix,
        }
    }

    /// A point in the picture, and a bit for each plane that it is beyond: near, far, and the viewport's four sides.
    /// The top two say that it is beyond the guard band across or down, to either side.
    #[inline(always)]
    pub fn locate(&self, point: Vector4<f64>) -> (Point, u8) {
        let ([left, top, right, bottom], w) = (self.window, point.w);
        let sides = [left * w - point.x, top * w - point.y, point.x - right * w, point.y - bottom * w];
        let mut beyond = u8::from(self.planes[0].dot(&point) < 0.0) | u8::from(self.planes[1].dot(&point) < 0.0) << 1;
        for (side, excess) in sides.into_iter().enumerate() {
            beyond |= u8::from(excess > 0.0) << (2 + side) | u8::from(excess > GUARD_BAND * w) << (6 + side % 2);
        }
        (divide(point), beyond)
    }

    /// Whether points with these bits in common are all out of sight.
    #[inline(always)]
    pub fn hides(common: u8) -> bool {
        common & 0b11_1111 != 0
    }

    /// Whether a shape with these bits among its points must be clipped.
    #[inline(always)]
    pub fn needs_clipping(any: u8) -> bool {
        any & CLIPPED != 0
    }

    fn corners(&self, bounds: &Bounds) -> [(Point, u8); 8] {
        bounds.corners().map(|corner| self.locate(self.matrix * (corner - self.target).push(1.0)))
    }

    fn corner_bits(&self, bounds: &Bounds) -> [u8; 8] {
        self.corners(bounds).map(|corner| corner.1)
    }

    /// The corners of a box in the picture, unless it must be clipped.
    pub fn project(&self, bounds: &Bounds) -> Option<[Point; 8]> {
        let corners = self.corners(bounds);
        corners.iter().all(|corner| !Self::needs_clipping(corner.1)).then(|| corners.map(|corner| corner.0))
    }

    /// How much of a box in the world is in sight.
    pub fn test(&self, bounds: &Bounds) -> Overlap {
        match self.corner_bits(bounds) {
            [0, 0, 0, 0, 0, 0, 0, 0] => Overlap::Whole,
            bits if Self::hides(bits.into_iter().fold(u8::MAX, |common, bits| common & bits)) => Overlap::None,
            _ => Overlap::Part,
        }
    }

    /// Whether a box reaches past the near plane.
    pub fn opens(&self, bounds: &Bounds) -> bool {
        self.has_near_plane && self.corner_bits(bounds).into_iter().any(|bits| bits & NEAR != 0)
    }

    pub fn clip_triangle(&self, corners: [Vector4<f64>; 3]) -> SmallVec<[Point; 9]> {
        let mut polygon: SmallVec<[Vector4<f64>; 9]> = corners.into_iter().collect();
        for plane in &self.planes {
            let pieces =
                crate::geom::round_pairs(&polygon).filter_map(|(&from, &to)| Some((cut(plane, [from, to])?, to)));
            polygon =
                pieces.flat_map(|([start, end], to)| [Some(start), (end != to).then_some(end)]).flatten().collect();
        }
        polygon.into_iter().map(divide).collect()
    }

    pub fn clip_line(&self, ends: [Vector4<f64>; 2]) -> Option<[Point; 2]> {
        Some(self.planes.iter().try_fold(ends, |ends, plane| cut(plane, ends))?.map(divide))
    }
}

#[inline(always)]
fn divide(point: Vector4<f64>) -> Point {
    let factor = point.w.recip();
    [(point.x * factor) as f32, (point.y * factor) as f32, (point.z * factor) as f32]
}

/// The part of a segment on a plane's kept side. It is cut from the kept end, so that both its triangles agree.
fn cut(plane: &Vector4<f64>, mut ends: [Vector4<f64>; 2]) -> Option<[Vector4<f64>; 2]> {
    let heights = ends.map(|end| plane.dot(&end));
    let kept = heights.iter().position(|&height| height >= 0.0)?;
    if heights[1 - kept] < 0.0 {
        ends[1 - kept] =
            ends[kept] + (ends[1 - kept] - ends[kept]) * (heights[kept] / (heights[kept] - heights[1 - kept]));
    }
    Some(ends)
}
