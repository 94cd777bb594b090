//! Writing STL.

use super::{HEADER, RECORD};
use crate::formats::rounding::Rounded;
use crate::formats::stream::write_sections;
use crate::formats::text::{one_line, push_numbers};
use crate::formats::{Sink, WriteError};
use crate::geom::Vec3;
use crate::mesh::{unit_normal, wound};
use crate::scene::Scene;

/// A triangle's normal and its corners.
type Facet = [[f32; 3]; 4];

/// Writes all instances as one solid, since many programs read only a file's first.
pub fn write(scene: &Scene, ascii: bool, out: &mut Sink) -> Result<(), WriteError> {
    let instances = Rounded::instances(scene)?;
    let sizes = instances.iter().map(|instance| instance.triangles.len());
    let facets = |index: usize, range: std::ops::Range<usize>| {
        let (instance, mirrors) = (&instances[index], scene.instances[index].placement.mirrors());
        let corners = |triangle: &[u32; 3]| triangle.map(|vertex| instance.positions[vertex as usize]);
        instance.triangles[range].iter().map(move |triangle| facet(wound(corners(triangle), mirrors)))
    };
    if ascii {
        let name = scene.nodes.first().map_or(String::new(), |node| solid_name(&node.name));
        writeln!(out, "solid {name}")?;
        write_sections(out, sizes, |index, range, buffer| {
            facets(index, range).for_each(|facet| push_text(buffer, facet))
        })?;
        writeln!(out, "endsolid {name}")?;
    } else {
        out.write_all(format!("{:HEADER$}", "binary STL, millimetres").as_bytes())?;
        out.write_all(&(sizes.clone().sum::<usize>() as u32).to_le_bytes())?;
        write_sections(out, sizes, |index, range, buffer| {
            buffer.reserve(range.len() * RECORD);
            facets(index, range).for_each(|facet| buffer.extend_from_slice(&record(facet)));
        })?;
    }
    Ok(())
}

/// Many readers search the whole file for keywords, so a name must hold none.
fn solid_name(name: &str) -> String {
    let lower = name.to_ascii_lowercase();
    let misleads = ["solid", "facet", "vertex", "normal", "loop"].iter().any(|keyword| lower.contains(keyword));
    if misleads { "model".to_owned() } else { one_line(name) }
}

/// The normal is that of the rounded corners, which is what other programs check it against.
#[inline]
fn facet(corners: [[f32; 3]; 3]) -> Facet {
    let [a, b, c] = corners.map(|corner| Vec3::from(corner.map(f64::from)));
    [unit_normal((b - a).cross(&(c - a))), corners[0], corners[1], corners[2]]
}

#[inline]
fn record(facet: Facet) -> [u8; RECORD] {
    let mut record = [0; RECORD];
    for (bytes, number) in record.as_chunks_mut().0.iter_mut().zip(facet.as_flattened()) {
        *bytes = number.to_le_bytes();
    }
    record
}

fn push_text(buffer: &mut Vec<u8>, facet: Facet) {
    let keywords: [&[u8]; 4] = [b"facet normal", b"\n outer loop\n  vertex", b"\n  vertex", b"\n  vertex"];
    for (keyword, numbers) in keywords.into_iter().zip(facet) {
        buffer.extend_from_slice(keyword);
        push_numbers(buffer, numbers);
    }
    buffer.extend_from_slice(b"\n endloop\nendfacet\n");
}
