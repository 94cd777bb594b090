//! Writing 3MF. Each part is one object with its equal positions joined. Several instances become the components of
//! one object, so that a slicer keeps them together.

use std::borrow::Cow;
use std::io::{self, Cursor, Write};
use std::ops::Range;

use nalgebra::Matrix3;
use rayon::prelude::*;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::wrapping::{Wrap, Wrapping};
use super::{CORE, IMAGE, MAIN_MODEL, MATERIALS, RELATIONSHIPS, START, push_element};
use crate::formats::bodies::{Body, Placed, bodies};
use crate::formats::stream::write_sections;
use crate::formats::text::{push_integer, push_numbers};
use crate::formats::{Companion, Sink, UNPAINTED, WriteError};
use crate::geom::Transform;
use crate::mesh::{Distinct, unpaired_edges, wound};
use crate::scene::{Material, MeshedPart, Scene};

const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
/// The id of the scene's materials. Each body then has one for its vertex colours and one for itself, and the
/// textures come last.
const MATERIALS_ID: usize = 1;

struct Object<'a> {
    id: usize,
    body: &'a Body<'a>,
    vertices: Distinct,
    colors: Distinct,
    wraps: &'a [Option<Wrap>],
    is_closed: bool,
    is_painted: bool,
}

pub fn write(scene: &Scene, out: &mut Sink) -> Result<(), WriteError> {
    let scene = &*manifold(scene);
    let (bodies, mut placed) = bodies(scene, &Matrix3::identity(), 1.0)?;
    placed.retain(|placed| !bodies[placed.body].rounded.triangles.is_empty());
    let wrapping = Wrapping::new(&bodies, &scene.materials, object_id(bodies.len()) + 1);
    let object = |(index, body)| Object::new(scene, index, body, &wrapping.wraps[index]);
    let objects: Vec<Object> = bodies.par_iter().enumerate().map(object).collect();
    // The default date is fixed. The fastest level already packs this text to a fifth.
    let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated).compression_level(Some(1));
    let options = options.system(zip::System::Unix);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in descriptions(&wrapping) {
        zip.start_file(name, options).map_err(io::Error::from)?;
        zip.write_all(text.as_bytes())?;
    }
    for (image, _) in &wrapping.images {
        let stored = options.compression_method(CompressionMethod::Stored).compression_level(None);
        zip.start_file(&image.name, stored).map_err(io::Error::from)?;
        zip.write_all(&image.bytes)?;
    }
    let triangles: usize = bodies.iter().map(|body| body.rounded.triangles.len()).sum();
    zip.start_file(MAIN_MODEL, options.large_file(triangles > 10_000_000)).map_err(io::Error::from)?;
    write_model(scene, &wrapping, &objects, &placed, &mut zip)?;
    Ok(out.write_all(zip.finish().map_err(io::Error::from)?.get_ref())?)
}

/// The entries that say what the others are, and which belong together.
fn descriptions(wrapping: &Wrapping) -> Vec<(&'static str, String)> {
    let package = "http://schemas.openxmlformats.org/package/2006";
    let (mut image_types, mut image_links) = (String::new(), String::new());
    for (index, (Companion { name, .. }, kind)) in wrapping.images.iter().enumerate() {
        image_types += &format!("<Override PartName=\"/{name}\" ContentType=\"{kind}\"/>");
        image_links += &format!("<Relationship Target=\"/{name}\" Id=\"image{index}\" Type=\"{IMAGE}\"/>");
    }
    let types = format!(
        "{DECLARATION}<Types xmlns=\"{package}/content-types\">\
         <Default Extension=\"rels\" ContentType=\"application/vnd.openxmlformats-package.relationships+xml\"/>\
         <Default Extension=\"model\" ContentType=\"application/vnd.ms-package.3dmanufacturing-3dmodel+xml\"/>\
         {image_types}</Types>\n"
    );
    let related =
        |links| format!("{DECLARATION}<Relationships xmlns=\"{package}/relationships\">{links}</Relationships>\n");
    let start = related(format!("<Relationship Target=\"/{MAIN_MODEL}\" Id=\"model\" Type=\"{START}\"/>"));
    let images = (!image_links.is_empty()).then(|| ("3D/_rels/3dmodel.model.rels", related(image_links)));
    [("[Content_Types].xml", types), (RELATIONSHIPS, start)].into_iter().chain(images).collect()
}

/// The scene with two triangles at each edge of a part, as far as can be, since the format demands that.
fn manifold(scene: &Scene) -> Cow<'_, Scene> {
    let mut scene = scene.with_shells_joined().map_or(Cow::Borrowed(scene), Cow::Owned);
    // Parting two triangles that lie back to back crowds a new edge, which a second round parts.
    let part = |part: &MeshedPart| part.mesh.with_pairs_parted().map(|mesh| mesh.with_pairs_parted().unwrap_or(mesh));
    let parted: Vec<_> = scene.parts.par_iter().map(part).collect();
    for (index, mesh) in parted.into_iter().enumerate() {
        mesh.into_iter().for_each(|mesh| scene.to_mut().parts[index].mesh = mesh);
    }
    scene
}

fn write_model(
    scene: &Scene,
    wrapping: &Wrapping,
    objects: &[Object],
    placed: &[Placed],
    out: &mut Sink,
) -> io::Result<()> {
    let mut text = format!(
        "{DECLARATION}<model unit=\"millimeter\" xmlns=\"{CORE}\" xmlns:m=\"{MATERIALS}\">\n\
         <metadata name=\"Application\">facetry</metadata>\n<resources>\n"
    );
    if objects.iter().any(|object| object.is_painted) {
        text += &format!("<basematerials id=\"{MATERIALS_ID}\">\n");
        for material in &scene.materials {
            let color = hex(material.color.unwrap_or(UNPAINTED).bytes(), material.opacity);
            let name = if material.name.is_empty() { &color } else { &escape(&material.name) };
            text += &format!("<base name=\"{name}\" displaycolor=\"{color}\"/>\n");
        }
        text += "</basematerials>\n";
    }
    out.write_all(text.as_bytes())?;
    wrapping.write_resources(out)?;

    let written: Vec<&Object> = objects.iter().filter(|object| !object.body.rounded.triangles.is_empty()).collect();
    let sizes = written
        .iter()
        .flat_map(|it| [it.colors.firsts.len(), it.vertices.firsts.len(), it.body.rounded.triangles.len()]);
    write_sections(out, sizes, |section, range, buffer| match section % 3 {
        0 => written[section / 3].push_colors(range, buffer),
        1 => written[section / 3].push_vertices(range, buffer),
        _ => written[section / 3].push_triangles(range, buffer),
    })?;

    let mut text = Vec::new();
    let (id, placement) = if let [only] = placed {
        (objects[only.body].id, only.placement)
    } else {
        let (id, name) = (object_id(objects.len()), scene.nodes.first().map_or("", |node| &node.name));
        writeln!(text, "<object id=\"{id}\" name=\"{}\" type=\"model\"><components>", escape(name))?;
        placed.iter().for_each(|placed| push_use("component", objects[placed.body].id, &placed.placement, &mut text));
        text.extend(b"</components></object>\n");
        (id, Transform::IDENTITY)
    };
    text.extend(b"</resources>\n<build>\n");
    push_use("item", id, &placement, &mut text);
    text.extend(b"</build>\n</model>\n");
    out.write_all(&text)
}

fn object_id(body: usize) -> usize {
    MATERIALS_ID + 2 * body + 2
}

fn push_use(element: &str, id: usize, placement: &Transform, text: &mut Vec<u8>) {
    text.extend(format!("<{element} objectid=\"{id}\"").bytes());
    if *placement != Transform::IDENTITY {
        let mut numbers = Vec::new();
        push_numbers(&mut numbers, placement.linear.iter().chain(&placement.translation).map(|x| x + 0.0));
        text.extend([b" transform=\"", &numbers[1..], b"\""].concat());
    }
    text.extend(b"/>\n");
}

impl<'a> Object<'a> {
    fn new(scene: &Scene, index: usize, body: &'a Body, wraps: &'a [Option<Wrap>]) -> Self {
        let (vertices, colors) = (Distinct::floats(&body.rounded.positions), &body.part.mesh.colors);
        let edges = body.rounded.triangles.iter().map(|&triangle| vertices.triangle(triangle));
        let is_closed =
            unpaired_edges(vertices.firsts.len(), edges.flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]])).is_empty();
        let has_color = |material: &Material| material.color.is_some() || material.opacity < 1.0;
        // An object whose triangles have properties must have a default one.
        let has_look = !wraps.is_empty() || body.materials.iter().any(|&id| has_color(&scene.materials[id as usize]));
        let is_painted = colors.is_empty() && has_look;
        let colors = Distinct::by(colors.len(), |vertex| colors[vertex]);
        Self { id: object_id(index), body, vertices, colors, wraps, is_closed, is_painted }
    }

    fn material(&self, triangle: usize) -> usize {
        self.body.materials[self.body.rounded.faces[triangle] as usize] as usize
    }

    fn push_colors(&self, range: Range<usize>, buffer: &mut Vec<u8>) {
        if range.start == 0 && range.end > 0 {
            buffer.extend(format!("<m:colorgroup id=\"{}\">\n", self.id - 1).bytes());
        }
        for &vertex in &self.colors.firsts[range.clone()] {
            buffer.extend(
                format!("<m:color color=\"{}\"/>\n", hex(self.body.part.mesh.colors[vertex as usize], 1.0)).bytes(),
            );
        }
        if range.end == self.colors.firsts.len() && range.end > 0 {
            buffer.extend(b"</m:colorgroup>\n");
        }
    }

    fn push_vertices(&self, range: Range<usize>, buffer: &mut Vec<u8>) {
        if range.start == 0 {
            let paint = match self.is_painted {
                true => format!(" pid=\"{MATERIALS_ID}\" pindex=\"{}\"", self.material(0)),
                false if self.colors.firsts.is_empty() => String::new(),
                false => format!(" pid=\"{}\" pindex=\"0\"", self.id - 1),
            };
            // Only a closed mesh may be a model.
            let (name, kind) = (escape(&self.body.part.name), if self.is_closed { "model" } else { "surface" });
            buffer.extend(
                format!("<object id=\"{}\" name=\"{name}\" type=\"{kind}\"{paint}><mesh><vertices>\n", self.id).bytes(),
            );
        }
        for &vertex in &self.vertices.firsts[range] {
            push_element(buffer, ["<vertex x=\"", "\" y=\"", "\" z=\""], self.body.rounded.positions[vertex as usize]);
        }
    }

    fn push_triangles(&self, range: Range<usize>, buffer: &mut Vec<u8>) {
        if range.start == 0 {
            buffer.extend(b"</vertices><triangles>\n");
        }
        let (triangles, mirrors) = (&self.body.rounded.triangles, self.body.baked.mirrors());
        for index in range.clone() {
            let mut push = |openings: &[&str], numbers: &[u32]| {
                for (opening, &number) in openings.iter().zip(numbers) {
                    buffer.extend_from_slice(opening.as_bytes());
                    push_integer(buffer, number as usize);
                }
            };
            let triangle = wound(triangles[index], mirrors);
            push(&["<triangle v1=\"", "\" v2=\"", "\" v3=\""], &self.vertices.triangle(triangle));
            let wrap = self.wraps.get(index).copied().flatten().map(|(id, entries)| (id, wound(entries, mirrors)));
            let blend =
                || (!self.colors.firsts.is_empty()).then(|| (self.id as u32 - 1, self.colors.triangle(triangle)));
            if let Some((id, [a, b, c])) = wrap.or_else(blend) {
                push(&["\" pid=\"", "\" p1=\"", "\" p2=\"", "\" p3=\""], &[id, a, b, c]);
            } else if self.is_painted && self.material(index) != self.material(0) {
                push(&["\" pid=\"", "\" p1=\""], &[MATERIALS_ID as u32, self.material(index) as u32]);
            }
            buffer.extend_from_slice(b"\"/>\n");
        }
        if range.end == triangles.len() {
            buffer.extend(b"</triangles></mesh></object>\n");
        }
    }
}

fn hex([red, green, blue]: [u8; 3], opacity: f32) -> String {
    format!("#{red:02X}{green:02X}{blue:02X}{:02X}", (opacity * 255.0 + 0.5) as u8)
}

/// Text as the value of an attribute. XML cannot hold control characters at all.
fn escape(text: &str) -> String {
    quick_xml::escape::escape(text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " "))
        .into_owned()
}
