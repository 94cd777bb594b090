//! What is written and drawn beside the model: labels, axes, dimensions and legends.

use super::layout::{Layout, Shot};
use super::options::{Inspection, Options, Style};
use super::stage::Stage;
use crate::geom::{Vec2, Vec3};
use crate::scene::{Camera, Color};

/// What a line is drawn with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pen {
    /// For the sides of triangles and for hatching.
    Faint,
    Ink,
    /// For what is not on the model, and must show against the background.
    Note,
    Green,
    Blue,
    Red,
}

/// The colours and widths of the pens.
pub struct Pens {
    /// In the order of [`Pen`].
    pub colors: [[u8; 3]; 6],
    pub width: f32,
    /// How many times as wide the marks on defects are.
    emphasis: f32,
}

impl Pens {
    pub fn new(options: &Options) -> Self {
        let dark =
            options.background().is_some_and(|Color([red, green, blue])| 0.3 * red + 0.6 * green + 0.1 * blue < 0.4);
        let note = if dark { [0xe4, 0xe7, 0xec] } else { [0x30, 0x35, 0x3e] };
        let ink = if dark && options.style() != Style::Shaded { note } else { [0x12, 0x15, 0x1a] };
        let ink = options.line_color.map_or(ink, Color::bytes);
        let colors = [ink, ink, note, [0x1e, 0x96, 0x3c], [0x20, 0x5c, 0xe6], [0xe6, 0x1e, 0x1e]];
        let emphasis = if options.inspects(Inspection::Defects) { 2.5 } else { 1.0 };
        Self { colors, width: options.line_width() as f32, emphasis }
    }

    /// A pen's width in pixels, and its opacity.
    #[inline]
    pub fn stroke(&self, pen: Pen) -> (f32, f32) {
        match pen {
            Pen::Faint => (0.8 * self.width, 0.6),
            Pen::Ink | Pen::Note => (self.width, 1.0),
            Pen::Green | Pen::Blue | Pen::Red => (self.width * self.emphasis, 1.0),
        }
    }

    pub fn widest(&self) -> f32 {
        self.width * self.emphasis
    }
}

/// A line of text.
pub struct Label {
    pub text: String,
    pub centre: Vec2,
    pub size: f64,
    pub pen: Pen,
}

/// The marks of one shot, in pixels.
#[derive(Default)]
pub struct Marks {
    pub lines: Vec<([Vec2; 2], Pen)>,
    pub labels: Vec<Label>,
    /// The corners of the heat map's colour bar.
    pub legend: Option<[Vec2; 2]>,
}

impl Marks {
    pub fn new(stage: &Stage, layout: &Layout, shot: &Shot) -> Self {
        let (options, size, mut marks) = (&stage.renderer.options, layout.text_size, Self::default());
        let [start, end] = shot.viewport.corners();
        let mut foot = shot.foot;
        if !shot.label.is_empty() {
            marks.labels.push(Label { text: shot.label.clone(), centre: foot, size, pen: Pen::Note });
            foot.y -= 1.8 * size;
        }
        if let Some(largest) = stage.deviation.as_ref().map(|deviation| deviation.largest) {
            let half = ((end.x - start.x) * 0.3).min(10.0 * size);
            marks.legend = Some([foot + Vec2::new(-half, -1.5 * size), foot + Vec2::new(half, -0.7 * size)]);
            for share in [0.0, 0.5, 1.0] {
                let text = figure(largest * share, 2) + if share == 1.0 { " mm" } else { "" };
                marks.labels.push(Label {
                    text,
                    centre: foot + Vec2::x() * half * (2.0 * share - 1.0),
                    size: 0.85 * size,
                    pen: Pen::Note,
                });
            }
        }
        if options.axes {
            marks.add_axes(&shot.camera, Vec2::new(start.x + 3.4 * size, end.y - 3.4 * size), size);
        }
        if options.dimensions {
            (0..3).for_each(|axis| marks.add_dimension(&shot.camera, stage, axis, size));
        }
        marks
    }

    fn add_arrow(&mut self, from: Vec2, to: Vec2, size: f64, pen: Pen) {
        let back = (from - to).normalize() * (0.5 * size).min((from - to).norm() / 2.0);
        let barbs = [-0.3, -0.1, 0.1, 0.3].map(|spread| to + back + Vec2::new(-back.y, back.x) * spread);
        self.lines.extend(barbs.into_iter().chain([from]).map(|end| ([end, to], pen)));
    }

    fn add_axes(&mut self, camera: &Camera, origin: Vec2, size: f64) {
        for (axis, (name, pen)) in [("X", Pen::Red), ("Y", Pen::Green), ("Z", Pen::Blue)].into_iter().enumerate() {
            let turned = camera.rotation.column(axis);
            let flat = (turned.xy() - camera.shear * turned.z).component_mul(&Vec2::new(1.0, -1.0));
            if flat.norm() > 0.05 {
                let tip = origin + flat.cap_magnitude(1.0) * (2.1 * size);
                self.add_arrow(origin, tip, size, pen);
                self.labels.push(Label {
                    text: name.into(),
                    centre: tip + flat.normalize() * (0.6 * size),
                    size: 0.85 * size,
                    pen,
                });
            }
        }
    }

    /// Measures the bounds along an axis, beside the edge of their box that is lowest or farthest to the right.
    fn add_dimension(&mut self, camera: &Camera, stage: &Stage, axis: usize, size: f64) {
        let bounds = &stage.hull.bounds;
        let (corners, length) = (bounds.corners(), (bounds.max - bounds.min)[axis]);
        let ends = |from: Vec3| [from, from + Vec3::ith(axis, length)].map(|point| camera.pixel(point));
        let outwards = |[from, to]: [Vec2; 2]| {
            let normal = Vec2::new(from.y - to.y, to.x - from.x).try_normalize(0.0).unwrap_or_default();
            let upright = normal.y.abs() < 0.3;
            normal * if upright { normal.x.signum() } else { normal.y.signum() }
        };
        let edges = (0..8).filter(|corner| corner >> axis & 1 == 0).map(|corner| ends(corners[corner]));
        let middle = camera.pixel(bounds.centre());
        let reach = |ends: &[Vec2; 2]| (ends[0] - middle).dot(&outwards(*ends));
        let Some(edge) = edges.max_by(|a, b| reach(a).total_cmp(&reach(b))) else { return };
        let in_sight = |end: &Vec2| end.amax() < 1e5;
        if (edge[1] - edge[0]).norm() < 2.0 || !edge.iter().all(in_sight) {
            return;
        }
        let out = outwards(edge) * size;
        let centre = (edge[0] + edge[1]) / 2.0 + out * 1.1;
        for end in edge {
            self.lines.push(([end + out * 0.3, end + out * 1.4], Pen::Note));
            self.add_arrow(centre, end + out * 1.1, size, Pen::Note);
        }
        let text = figure(stage.length(axis), 5);
        // The label's box just clears the line.
        let clearance = (0.27 * text.len() as f64 * out.x.abs() + 0.4 * out.y.abs()) / size + 0.3;
        self.labels.push(Label { text, centre: centre + out * clearance, size: 0.9 * size, pen: Pen::Note });
    }
}

/// A number to so many significant digits, without trailing zeros after the point.
pub fn figure(value: f64, digits: i32) -> String {
    let decimals = if value > 0.0 { digits - 1 - libm::log10(value).floor() as i32 } else { 0 };
    let text = format!("{value:.*}", decimals.max(0) as usize);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}
