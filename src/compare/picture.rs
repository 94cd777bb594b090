//! A picture of the material that one model has and the other lacks.
//!
//! Both are drawn with one camera. Where one surface is nearer than the other, and farther from it than the models
//! may differ, the pixel is tinted: green for material that was added, red for material that is gone.

use image::{Rgba, RgbaImage};
use rayon::prelude::*;

use super::{ModelDiff, Surface};
use crate::geom::{Vec2, Vec3};
use crate::mesh::{TriangleTree, scan_triangle};
use crate::render::{Options, Panel, RenderError, Renderer, Size, write_text};
use crate::scene::{Camera, Color, Instance, Material, Projection, Scene, View};

const GREY: Color = Color::from_bytes([222, 224, 228]);
const ADDED: [u8; 3] = [30, 200, 90];
const REMOVED: [u8; 3] = [255, 50, 50];
/// Pixels along each side of the small pictures by which a view is chosen.
const TRIAL_SIDE: u32 = 200;

#[derive(Clone, Copy, PartialEq)]
enum Change {
    None,
    Added,
    Removed,
}

/// Draws the differences between two scenes, which need normals and edges. Without a `view`, the best is chosen.
pub fn picture_of_changes(
    scenes: [Scene; 2],
    surfaces: [&Surface; 2],
    diff: &ModelDiff,
    view: Option<View>,
    size: Option<Size>,
) -> Result<RgbaImage, RenderError> {
    let comparison = Comparison { trees: surfaces.map(|surface| &surface.tree), limit: diff.max_distance };
    let (view, cut) = comparison.choose_view(view, diff);
    let renderer = Renderer::new(&Options { view: vec![view], size, color: Some(GREY), ..Options::default() })?;

    let count = scenes[0].instances.len();
    let mut panels = [Panel { label: String::new(), scene: joined(scenes) }];
    let mut camera = *renderer.compose(&panels)?.cameras().next().expect("one view has one camera");
    if let Some(through) = cut {
        camera.depth[1] = (camera.rotation * (through - camera.target)).z;
        panels[0].scene.parts.iter_mut().for_each(|part| part.solid = false);
    }
    let instances = std::mem::take(&mut panels[0].scene.instances);
    let mut draw = |instances: &[Instance]| {
        panels[0].scene.instances = instances.to_vec();
        let mut picture = renderer.compose(&panels)?;
        picture.cameras().for_each(|own| *own = camera);
        Ok::<_, RenderError>(picture.image())
    };
    let (before, mut image) = (draw(&instances[..count])?, draw(&instances[count..])?);

    let changes = comparison.changes(&camera, image.dimensions());
    for ((pixel, old), change) in image.pixels_mut().zip(before.pixels()).zip(changes) {
        let tinted =
            |pixel: &Rgba<u8>, tint: [u8; 3]| [0, 1, 2].map(|at| u32::from(pixel[at]) * u32::from(tint[at]) / 255);
        let color = match change {
            Change::None => continue,
            Change::Added => tinted(pixel, ADDED),
            // What is left shows through what is gone.
            Change::Removed => [0, 1, 2].map(|at| (2 * tinted(old, REMOVED)[at] + u32::from(pixel[at])) / 3),
        };
        *pixel = Rgba([color[0] as u8, color[1] as u8, color[2] as u8, u8::MAX]);
    }
    let letters = (f64::from(image.height()) / 45.0).max(11.0);
    for (line, text, color) in [(1.0, "added", ADDED), (2.4, "removed", REMOVED)] {
        let ink = color.map(|channel| channel / 5 * 4);
        write_text(&mut image, text, [3.2 * letters, line * letters], letters, ink);
    }
    Ok(image)
}

/// One scene with the instances of both, all in one plain material.
fn joined([mut a, b]: [Scene; 2]) -> Scene {
    let parts = a.parts.len();
    a.instances.extend(b.instances.into_iter().map(|instance| Instance {
        part: parts + instance.part,
        node: 0,
        ..instance
    }));
    a.parts.extend(b.parts);
    a.parts.iter_mut().for_each(|part| part.mesh.colors.clear());
    Scene { materials: vec![Material::default(); a.materials.len().max(b.materials.len())], ..a }
}

struct Comparison<'a> {
    trees: [&'a TriangleTree; 2],
    limit: f64,
}

impl Comparison<'_> {
    /// The corner from which most of the change shows, and a point to cut the models at, if it shows from none.
    fn choose_view(&self, given: Option<View>, diff: &ModelDiff) -> (View, Option<Vec3>) {
        if diff.equal {
            return (given.unwrap_or(View::ISO), None);
        }
        let corners = [1.0, -1.0]
            .into_iter()
            .flat_map(|z| [[1.0, -1.0], [-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|[x, y]| Vec3::new(x, y, z)));
        let views: Vec<View> = given.map_or_else(|| corners.map(View::from_direction).collect(), |view| vec![view]);
        let bounds = self.trees[0].bounds().union(&self.trees[1].bounds());
        // A change too small for the first pictures is looked for close up.
        let location = Vec3::from(diff.location);
        for (target, span) in [(bounds.centre(), bounds.diagonal()), (location, 8.0 * diff.distance)] {
            let shown = |view: &View| {
                let camera = Camera::new(view, Projection::Orthographic, target, 1.0, bounds.diagonal());
                let side = f64::from(TRIAL_SIDE);
                let camera = Camera { scale: side / span, centre: Vec2::repeat(side / 2.0), ..camera };
                self.changes(&camera, (TRIAL_SIDE, TRIAL_SIDE))
                    .into_iter()
                    .filter(|&change| change != Change::None)
                    .count()
            };
            let counts: Vec<usize> = views.par_iter().map(shown).collect();
            // The usual views come first, and win unless another shows much more.
            let most = counts.iter().copied().max().unwrap_or(0);
            if let Some(best) = counts.iter().position(|&count| count > 0 && 4 * count >= 3 * most) {
                return (views[best], None);
            }
        }
        (views[0], Some(location))
    }

    /// The change at each pixel of a parallel projection.
    fn changes(&self, camera: &Camera, (width, height): (u32, u32)) -> Vec<Change> {
        let size = [width as usize, height as usize];
        let (a, b) = rayon::join(|| depths(self.trees[0], camera, size), || depths(self.trees[1], camera, size));
        let is_cut = camera.depth[1].is_finite();
        let row = |y: usize| {
            let (mut hints, seen) = ([0; 2], [&a, &b].map(|map| &map[y * size[0]..][..size[0]]));
            (0..size[0]).map(move |x| {
                let nearer = usize::from(seen[1][x].z > seen[0][x].z);
                let (front, other) = (seen[nearer][x], 1 - nearer);
                if front.z.is_infinite() || f64::from(front.z - seen[other][x].z) <= self.limit {
                    return Change::None;
                }
                let z = f64::from(front.z);
                let offset = (Vec2::new(x as f64 + 0.5, y as f64 + 0.5) - camera.centre) / camera.scale;
                let level = Vec2::new(offset.x, -offset.y) + camera.shear * z;
                let point = camera.target + camera.rotation.transpose() * level.push(z);
                // The depth has 32 bits, so a limit of nothing cannot be held to.
                let limit = self.limit.max(camera.reach * 1e-6);
                let found =
                    self.trees[other].nearest(point, hints[other], |near| near.distance_squared <= limit * limit);
                hints[other] = found.triangle;
                // Looking from within the material, the nearer surface is where it ends sooner.
                match (nearer == 1) != (is_cut && front.is_back) {
                    _ if found.distance_squared <= limit * limit => Change::None,
                    true => Change::Added,
                    false => Change::Removed,
                }
            })
        };
        (0..size[1]).into_par_iter().flat_map_iter(row).collect()
    }
}

/// The nearest surface at the centre of a pixel.
#[derive(Clone, Copy)]
struct Depth {
    /// In view space.
    z: f32,
    is_back: bool,
}

fn depths(tree: &TriangleTree, camera: &Camera, size: [usize; 2]) -> Vec<Depth> {
    let project = |position: &Vec3| {
        let view = camera.rotation * (position - camera.target);
        let level = (view.xy() - camera.shear * view.z) * camera.scale;
        Vec3::new(camera.centre.x + level.x, camera.centre.y - level.y, view.z)
    };
    let points: Vec<Vec3> = tree.positions().iter().map(project).collect();
    let mut map = vec![Depth { z: f32::NEG_INFINITY, is_back: false }; size[0] * size[1]];
    for triangle in tree.triangles() {
        let corners = triangle.map(|vertex| points[vertex as usize]);
        let is_back = (corners[1] - corners[0]).xy().perp(&(corners[2] - corners[0]).xy()) > 0.0;
        scan_triangle(corners, size, |pixel, z| {
            if z <= camera.depth[1] && z as f32 > map[pixel].z {
                map[pixel] = Depth { z: z as f32, is_back };
            }
        });
    }
    map
}
