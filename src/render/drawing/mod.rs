//! Line drawings as SVG. They are laid out as a picture is, and its pixels become millimetres of paper.

mod polylines;
mod visibility;

use std::collections::BTreeMap;
use std::fmt::Write;

use super::layout::{Layout, Shot};
use super::marks::{Label, Marks, Pen, figure};
use super::options::{Hidden, Style};
use super::raster::{Request, Subject};
use super::stage::Stage;
use crate::geom::Vec2;

/// The page that the default scale fits: A4, on its side.
const PAGE: [f64; 2] = [297.0, 210.0];
/// The width of visible lines on that page, in millimetres (ISO 128). The others are half as wide.
const LINE_WIDTH: f64 = 0.35;

/// Segments in pixels, by whether they are seen and by pen. Hidden ones sort first, and so lie underneath.
type Layers = BTreeMap<(bool, Pen), Vec<[Vec2; 2]>>;

pub fn svg(stages: &[Stage], layout: &Layout) -> String {
    let (renderer, camera) = (stages[0].renderer, &layout.shots[0].camera);
    let (options, size) = (&renderer.options, Vec2::from(layout.size.map(|side| side as f64)));
    let scale = options.scale.map_or_else(|| usual_scale(size / camera.scale), |scale| scale.0);
    let pixel = scale / camera.scale;
    let length = |pixels: f64| (pixels * pixel * 1e4).round() / 1e4 + 0.0;

    let (mut layers, mut labels) = (Layers::new(), Vec::new());
    for shot in layout.shots.iter().filter(|shot| !shot.viewport.rows.is_empty() && !shot.viewport.columns.is_empty()) {
        add_lines(&stages[shot.scene], shot, &mut layers);
        let marks = Marks::new(&stages[shot.scene], layout, shot);
        marks.lines.into_iter().for_each(|(ends, pen)| layers.entry((true, pen)).or_default().push(ends));
        labels.extend(marks.labels);
    }
    let ratio = if scale < 1.0 { format!("1:{}", figure(scale.recip(), 6)) } else { format!("{}:1", figure(scale, 6)) };
    // In perspective no one scale holds.
    if camera.convergence == 0.0 {
        let (text, height) = (format!("scale {ratio}"), 0.7 * layout.text_size);
        let centre = size - Vec2::new(0.3 * text.len() as f64 + 0.6, 0.9) * height;
        labels.push(Label { text, centre, size: height, pen: Pen::Note });
    }

    let hex = |[red, green, blue]: [u8; 3]| format!("#{red:02x}{green:02x}{blue:02x}");
    let (width, height) = (length(size.x), length(size.y));
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}mm\" height=\"{height}mm\" viewBox=\"0 0 {width} {height}\">\n"
    );
    // Writing to a string cannot fail.
    if let Some(color) = options.background() {
        let _ = writeln!(svg, "<rect width=\"{width}\" height=\"{height}\" fill=\"{}\"/>", hex(color.bytes()));
    }
    let thick = options.line_width.unwrap_or((LINE_WIDTH / pixel).clamp(size.min() / 1000.0, size.min() / 400.0));
    for ((seen, pen), segments) in &layers {
        let class = match (seen, pen) {
            (false, _) => "hidden",
            (true, Pen::Ink) => "visible",
            (true, Pen::Faint) => "thin",
            _ => "marks",
        };
        let (stroke, width) =
            (hex(renderer.pens.colors[*pen as usize]), length(if class == "visible" { thick } else { thick / 2.0 }));
        let dashes = if *seen {
            String::new()
        } else {
            format!(" stroke-dasharray=\"{} {}\"", length(6.0 * thick), length(3.0 * thick))
        };
        let _ = writeln!(
            svg,
            "<g class=\"{class}\" fill=\"none\" stroke=\"{stroke}\" stroke-width=\"{width}\" stroke-linecap=\"round\" \
             stroke-linejoin=\"round\"{dashes}>"
        );
        let mut buffer = zmij::Buffer::new();
        for polyline in polylines::join(segments) {
            svg += "<polyline points=\"";
            for (index, coordinate) in polyline.iter().flat_map(|point| [point.x, point.y]).enumerate() {
                svg += if index == 0 { "" } else { [" ", ","][index % 2] };
                svg += buffer.format(length(coordinate)).trim_end_matches(".0");
            }
            svg += "\"/>\n";
        }
        svg += "</g>\n";
    }
    for Label { text, centre, size, pen } in labels {
        let text = text.replace('&', "&amp;").replace('<', "&lt;");
        let (x, y, fill) = (length(centre.x), length(centre.y + 0.36 * size), hex(renderer.pens.colors[pen as usize]));
        let _ = writeln!(
            svg,
            "<text x=\"{x}\" y=\"{y}\" font-family=\"DejaVu Sans, sans-serif\" font-size=\"{}\" text-anchor=\"middle\" \
             fill=\"{fill}\">{text}</text>",
            length(size)
        );
    }
    svg + "</svg>\n"
}

/// The largest scale of the series 1, 2, 5, 10 at which a size in millimetres fits the page.
fn usual_scale(size: Vec2) -> f64 {
    let largest = (PAGE[0] / size.x).min(PAGE[1] / size.y);
    let decade = libm::exp10(libm::log10(largest).floor());
    [5.0, 2.0].into_iter().map(|step| step * decade).find(|&scale| scale <= largest).unwrap_or(decade)
}

fn add_lines(stage: &Stage, shot: &Shot, layers: &mut Layers) {
    let (options, Shot { camera, viewport, .. }) = (&stage.renderer.options, shot);
    let (wireframe, dashed) = (options.style() == Style::Wireframe, options.hidden == Some(Hidden::Dashed));
    let subject = if wireframe { Subject::Nothing } else { Subject::Casters };
    let request = Request {
        stage,
        camera: *camera,
        viewport: viewport.clone(),
        subject,
        uniform: false,
        lines: Some(wireframe || dashed),
        exact: true,
        apron: 0,
    };
    let batches = request.project();
    let hidden = visibility::hidden(&batches, [viewport.columns.end, viewport.rows.end], request.pixel().into());
    for (stroke, hidden) in batches.iter().flat_map(|batch| &batch.strokes).zip(hidden) {
        let [a, b] = stroke.ends.map(|end| Vec2::new(end[0].into(), end[1].into()));
        let [start, end] = viewport.corners();
        let within = [0, 1].into_iter().filter(|&axis| a[axis] != b[axis]).fold([0.0f64, 1.0], |[from, to], axis| {
            let [enters, leaves] = [start, end].map(|side| (side[axis] - a[axis]) / (b[axis] - a[axis]));
            [from.max(enters.min(leaves)), to.min(enters.max(leaves))]
        });
        // The breaks take turns to end a piece that is seen and one that is hidden.
        let breaks: Vec<f64> = [&[0.0], hidden.as_flattened(), &[1.0]].concat();
        for (index, piece) in breaks.windows(2).enumerate() {
            let (seen, [from, to]) = (index % 2 == 0, [piece[0].max(within[0]), piece[1].min(within[1])]);
            if from < to && (seen || dashed && stroke.pen == Pen::Ink) {
                layers.entry((seen, stroke.pen)).or_default().push([a.lerp(&b, from), a.lerp(&b, to)]);
            }
        }
    }
}
