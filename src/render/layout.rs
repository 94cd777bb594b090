//! Where each view goes on the picture, and its camera. All views share one scale, the largest at which they fit.

use std::ops::Range;

use super::hull::Hull;
use super::options::{Inspection, NO_DIRECTION, Options, Stereo};
use super::{RenderError, lighting};
use crate::geom::{Bounds, Transform, Vec2, Vec3};
use crate::scene::{Camera, Projection, View};

/// The empty border round each view, as a share of the picture's shorter side.
const MARGIN: f64 = 0.04;
/// Half the distance between the eyes, over their distance from the target: the stereographers' rule of 1 in 30.
const EYE_OFFSET: f64 = 1.0 / 60.0;
/// How far a mesh may stray from its surface, in pixels.
const TOLERANCE: f64 = 0.25;

/// A rectangle of whole pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct Viewport {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Viewport {
    pub fn of_size([width, height]: [usize; 2]) -> Self {
        Self { columns: 0..width, rows: 0..height }
    }

    /// The top left and bottom right corners.
    pub fn corners(&self) -> [Vec2; 2] {
        [[self.columns.start, self.rows.start], [self.columns.end, self.rows.end]].map(|at| at.map(|x| x as f64).into())
    }
}

/// One view of one scene.
#[derive(Clone, Debug)]
pub struct Shot {
    pub scene: usize,
    pub camera: Camera,
    pub viewport: Viewport,
    /// Empty where the picture has only one view.
    pub label: String,
    /// Where its last line of text belongs, under the model.
    pub foot: Vec2,
    /// Whether it gives only the red of an anaglyph.
    pub red_only: bool,
}

pub struct Layout {
    pub size: [usize; 2],
    pub shots: Vec<Shot>,
    /// The height of letters, in pixels.
    pub text_size: f64,
}

/// A shot that has a place in the grid, but no size yet.
struct Cell {
    shot: Shot,
    place: [usize; 2],
    /// What it spans at one pixel to the millimetre.
    extent: Bounds,
}

impl Layout {
    /// Lays out each view of each of the scenes that `labels` name.
    pub fn new(options: &Options, hull: &Hull, labels: &[String]) -> Result<Self, RenderError> {
        let size = options.size().map(|side| side as usize);
        let shorter = size[0].min(size[1]) as f64;
        let text_size = (shorter / 44.0).max(11.0);
        let mut cells = cells(options, hull, labels)?;

        // What each cell keeps free, on the left and top, and on the right and bottom.
        let margin =
            (MARGIN * shorter).max(1.5) * if cells.iter().any(|cell| cell.place != [0, 0]) { 0.7 } else { 1.0 };
        let mut padding = [Vec2::repeat(margin); 2];
        let mut reserve = |wanted: bool, side: usize, x: f64, y: f64| {
            padding[side] += Vec2::new(x, y) * if wanted { text_size } else { 0.0 };
        };
        reserve(!cells[0].shot.label.is_empty(), 1, 0.0, 1.8);
        reserve(options.inspects(Inspection::Deviation), 1, 0.0, 3.0);
        reserve(options.dimensions, 1, 4.5, 2.6);
        reserve(options.axes, 0, 4.0, 0.0);

        // The widths of the columns and the heights of the rows, in millimetres.
        let spans = [0, 1].map(|axis| {
            let mut spans = vec![0.0f64; cells.iter().map(|cell| cell.place[axis] + 1).max().unwrap_or(1)];
            for cell in &cells {
                spans[cell.place[axis]] = spans[cell.place[axis]].max((cell.extent.max - cell.extent.min)[axis]);
            }
            spans
        });
        let fitting = [0, 1].map(|axis| {
            let free = size[axis] as f64 - (padding[0] + padding[1])[axis] * spans[axis].len() as f64;
            free.max(0.1 * size[axis] as f64) / spans[axis].iter().sum::<f64>().max(1e-9 * cells[0].shot.camera.reach)
        });
        let scale = fitting[0].min(fitting[1]);
        for Cell { shot, place, extent } in &mut cells {
            let [columns, rows] = [0, 1].map(|axis| {
                let spare = (size[axis] as f64 - scale * spans[axis].iter().sum::<f64>()) / spans[axis].len() as f64;
                let border = |count| spans[axis][..count].iter().map(|span| span * scale + spare).sum::<f64>().round();
                border(place[axis]) as usize..(border(place[axis] + 1) as usize).min(size[axis])
            });
            shot.viewport = Viewport { columns, rows };
            let ([start, end], camera) = (shot.viewport.corners(), &mut shot.camera);
            camera.scale = scale * options.zoom.unwrap_or(1.0);
            let middle = (start + padding[0] + end - padding[1]) / 2.0;
            camera.centre = middle - extent.centre().xy() * camera.scale;
            let below = spans[1][place[1]] * camera.scale / 2.0 + padding[1].y - margin - 0.3 * text_size;
            shot.foot = Vec2::new(middle.x, (middle.y + below).min(end.y - 1.2 * text_size));
            if options.eye.is_some() && camera.convergence > 0.0 {
                shot.foot.y = end.y - 1.2 * text_size;
                let half_height = libm::tan(options.fov.unwrap_or(45.0).to_radians() / 2.0) / camera.convergence;
                camera.scale = (end.y - start.y) / 2.0 / half_height * options.zoom.unwrap_or(1.0);
            }
        }
        Ok(Self { size, shots: cells.into_iter().map(|cell| cell.shot).collect(), text_size })
    }

    /// A tolerance that keeps what lies in a box within a fraction of a pixel, in every shot and frame.
    pub fn tolerance(&self, options: &Options, bounds: &Bounds, model: &Bounds) -> f64 {
        let pixel = |camera: Camera| {
            let w = |corner: Vec3| 1.0 - camera.convergence * (camera.rotation * (corner - camera.target)).z;
            // What reaches the eye would need endless triangles.
            let nearest = bounds.corners().map(w).into_iter().fold(f64::INFINITY, f64::min).max(0.1);
            (nearest / camera.scale).max(model.diagonal() * 1e-5)
        };
        let cameras = self.shots.iter().flat_map(|shot| turns(options).map(|angle| shot.camera.turned(angle)));
        TOLERANCE * cameras.map(pixel).fold(f64::INFINITY, f64::min)
    }
}

/// The angles that a picture is framed for: enough of a turntable's that the margin holds the rest.
fn turns(options: &Options) -> impl Iterator<Item = f64> {
    let count = options.turntable.unwrap_or(1).min(36);
    (0..count).map(move |frame| 360.0 * f64::from(frame) / f64::from(count))
}

fn cells(options: &Options, hull: &Hull, labels: &[String]) -> Result<Vec<Cell>, RenderError> {
    let views = options.views();
    let places = if labels.len() > 1 { (0..views.len()).map(|row| [0, row]).collect() } else { places(options) };
    let eyes: &[f64] = if options.stereo.is_some() { &[EYE_OFFSET, -EYE_OFFSET] } else { &[0.0] };
    let mut cells = Vec::new();
    for (view, [column, row]) in views.iter().zip(places) {
        let camera = camera(options, view, &hull.bounds)?;
        let extent = extent(options, hull, &camera);
        for (scene, label) in labels.iter().enumerate() {
            let names = [(views.len() > 1).then(|| view.to_string()), (labels.len() > 1).then(|| label.clone())];
            let label = names.into_iter().flatten().collect::<Vec<String>>().join(", ");
            for &eye in eyes {
                let camera = Camera { shear: camera.shear + Vec2::x() * eye, ..camera };
                let beside = options.stereo == Some(Stereo::SideBySide);
                let column = if beside { 2 * (column + scene) + usize::from(eye > 0.0) } else { column + scene };
                let (viewport, red_only) = (Viewport::of_size([0, 0]), eye < 0.0 && !beside);
                let shot = Shot { scene, camera, viewport, label: label.clone(), foot: Vec2::zeros(), red_only };
                cells.push(Cell { shot, place: [column, row], extent });
            }
        }
    }
    Ok(cells)
}

/// The column and row of each view. Those along the axes stand round the front, as in a drawing.
fn places(options: &Options) -> Vec<[usize; 2]> {
    let views = options.views();
    let [before, after] = if options.first_angle { [2, 0] } else { [0, 2] };
    let standard = |view: &View| match view.name? {
        "front" => Some([1, 1]),
        "top" => Some([1, before]),
        "bottom" => Some([1, after]),
        "left" => Some([before, 1]),
        "right" => Some([after, 1]),
        "back" => Some([3, 1]),
        _ => None,
    };
    let mut places: Vec<Option<[usize; 2]>> = views
        .iter()
        .enumerate()
        .map(|(index, view)| standard(view).filter(|_| !views[..index].contains(view)))
        .collect();
    // Close up the columns and rows that are not used.
    let mut grid = [0; 2];
    for axis in 0..2 {
        let used: Vec<usize> =
            (0..4).filter(|&line| places.iter().flatten().any(|place| place[axis] == line)).collect();
        places.iter_mut().flatten().for_each(|place| place[axis] = used.partition_point(|&line| line < place[axis]));
        grid[axis] = used.len().max(1);
    }
    // The other views fill the gaps, in a grid that grows to keep the picture's shape.
    let [width, height] = options.size().map(|side| side as usize);
    while grid[0] * grid[1] < views.len() {
        grid[usize::from(2 * grid[0] * height > (2 * grid[1] + 1) * width)] += 1;
    }
    let all = (0..grid[1]).flat_map(|row| (0..grid[0]).map(move |column| [column, row]));
    let mut free = all.filter(|&place| !places.contains(&Some(place)));
    places.iter().filter_map(|place| place.or_else(|| free.next())).collect()
}

/// The camera for a view, before it is fitted.
fn camera(options: &Options, view: &View, bounds: &Bounds) -> Result<Camera, RenderError> {
    let target = options.target.map_or(bounds.centre(), Vec3::from);
    let reach = ((target - bounds.centre()).norm() + bounds.diagonal() / 2.0).max(f64::MIN_POSITIVE.sqrt());
    let (view, distance) = match options.eye.map(|eye| Vec3::from(eye) - target) {
        Some(back) if back.norm() <= 1e-9 * reach => return Err(RenderError::Option(NO_DIRECTION.into())),
        Some(back) => (View::from_direction(back), back.norm()),
        None => (*view, reach / libm::sin(options.fov.unwrap_or(30.0).to_radians() / 2.0)),
    };
    let projection = if view.receding > 0.0 { Projection::Orthographic } else { options.projection() };
    // A slanted picture plane must still leave the whole model before the eye.
    let slant = Camera::new(&view, projection, target, 1.0, reach).convergence.max(1.0);
    let distance = if options.eye.is_some() { distance } else { distance.max(1.05 * reach * slant) };
    let mut camera = Camera::new(&view, projection, target, distance, reach);
    let heights = bounds.corners().map(|corner| (camera.rotation * (corner - target)).z);
    let start = if options.eye.is_some() { distance / slant } else { heights.into_iter().fold(f64::MIN, f64::max) };
    if let Some(near) = options.near.or(options.eye.map(|_| 0.0)) {
        camera.depth[1] = camera.depth[1].min(start - near);
    }
    camera.depth[0] = options.far.map_or(f64::NEG_INFINITY, |far| start - far);
    Ok(camera)
}

/// What must be in the picture.
fn extent(options: &Options, hull: &Hull, camera: &Camera) -> Bounds {
    if options.eye.is_some() && camera.convergence > 0.0 {
        return Bounds { min: Vec3::repeat(-1.0), max: Vec3::repeat(1.0) };
    }
    let mut extent = Bounds::EMPTY;
    for camera in turns(options).map(|angle| camera.turned(angle)) {
        extent = extent.union(&hull.extent(&camera, &Transform::IDENTITY));
        if options.dimensions {
            extent = extent.union(&Bounds::of(hull.bounds.corners().map(|corner| camera.pixel(corner).push(1.0))));
        }
        if let Some(flattening) = lighting::ground_shadow(options, &camera, &hull.bounds) {
            extent = extent.union(&hull.extent(&camera, &flattening));
        }
    }
    let aimed = options.target.is_some() || options.eye.is_some();
    if aimed { extent.union(&Bounds { min: -extent.max, max: -extent.min }) } else { extent }
}
