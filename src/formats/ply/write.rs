//! Writing PLY. Colours go on the vertices, where most programs look for them.

use std::ops::Range;

use nalgebra::Vector3;
use rayon::prelude::*;

use crate::formats::groups::Group;
use crate::formats::rounding::Rounded;
use crate::formats::stream::write_sections;
use crate::formats::text::{push_integer, push_numbers};
use crate::formats::{Companion, Sink, Textures, UNPAINTED, WriteError, WriteOptions};
use crate::mesh::{unit_normal, wound};
use crate::scene::{Material, Scene};

/// Which properties the vertices have, beside their positions.
#[derive(Clone, Copy)]
struct Layout {
    ascii: bool,
    normals: bool,
    uvs: bool,
    colors: bool,
}

pub fn write(scene: &Scene, options: &WriteOptions, out: &mut Sink) -> Result<Vec<Companion>, WriteError> {
    let rounded = Rounded::instances(scene)?;
    let meshes = || scene.instances.iter().map(|instance| &scene.parts[instance.part].mesh);
    let materials =
        || scene.instances.iter().flat_map(|instance| &*instance.materials).map(|&id| &scene.materials[id as usize]);
    // Vertices cannot say which of several images they mean.
    let texture = materials().next().and_then(|material| material.texture.as_ref());
    let is_everywhere = |texture: &&_| {
        materials().all(|it| it.texture.as_ref().is_some_and(|own| std::sync::Arc::ptr_eq(own, texture)))
    };
    let texture = texture.filter(is_everywhere).zip(options.stem);
    let is_painted = |material: &Material| material.color.is_some() || material.opacity < 1.0;
    let layout = Layout {
        ascii: options.ascii,
        normals: meshes().all(|mesh| mesh.normals.len() == mesh.positions.len()),
        uvs: materials().any(|material| material.texture.is_some()),
        colors: materials().any(is_painted) || meshes().any(|mesh| !mesh.colors.is_empty()),
    };
    let group = |index: usize| {
        let instance = &scene.instances[index];
        let groups = Group::all(&scene.parts[instance.part].mesh, &rounded[index], &instance.materials, layout.uvs);
        groups.into_iter().map(move |group| (index, group))
    };
    let groups: Vec<(usize, Group)> = (0..rounded.len()).into_par_iter().flat_map_iter(group).collect();
    let vertex_counts = || groups.iter().map(|(_, group)| group.vertices.len());
    let triangle_counts = || groups.iter().map(|(_, group)| group.triangles.len());
    let bases: Vec<usize> =
        vertex_counts().scan(0, |next, count| Some(std::mem::replace(next, *next + count))).collect();

    let mut textures = Textures::default();
    let image = texture.map(|(texture, stem)| textures.file(texture, stem));
    out.write_all(layout.header(image, vertex_counts().sum(), triangle_counts().sum()).as_bytes())?;
    write_sections(out, vertex_counts(), |section, range, buffer| {
        let (index, group) = &groups[section];
        layout.push_vertices(scene, (*index, &rounded[*index]), group, range, buffer);
    })?;
    write_sections(out, triangle_counts(), |section, range, buffer| {
        let (index, group) = &groups[section];
        let mirrors = scene.instances[*index].placement.mirrors();
        let (triangles, base) = (group.triangles[range].iter(), bases[section] as u32);
        layout.push_triangles(triangles.map(|&[a, b, c]| wound([base + a, base + b, base + c], mirrors)), buffer);
    })?;
    Ok(textures.companions(options.stem.unwrap_or_default()).collect())
}

impl Layout {
    fn header(self, image: Option<String>, vertices: usize, triangles: usize) -> String {
        let encoding = if self.ascii { "ascii" } else { "binary_little_endian" };
        let mut header = format!("ply\nformat {encoding} 1.0\ncomment millimetres, +Z up\n");
        header.extend(image.map(|image| format!("comment TextureFile {image}\n")));
        header += &format!("element vertex {vertices}\n");
        let kinds = [
            (true, "float", "x y z"),
            (self.normals, "float", "nx ny nz"),
            (self.uvs, "float", "s t"),
            (self.colors, "uchar", "red green blue alpha"),
        ];
        for (_, scalar, names) in kinds.into_iter().filter(|(present, ..)| *present) {
            header.extend(names.split(' ').map(|name| format!("property {scalar} {name}\n")));
        }
        header + &format!("element face {triangles}\nproperty list uchar int vertex_indices\nend_header\n")
    }

    fn push_vertices(
        self,
        scene: &Scene,
        (index, rounded): (usize, &Rounded),
        group: &Group,
        range: Range<usize>,
        buffer: &mut Vec<u8>,
    ) {
        let (instance, material) = (&scene.instances[index], &scene.materials[group.material as usize]);
        let (mesh, turn) = (&scene.parts[instance.part].mesh, instance.placement.normal_matrix());
        let alpha = (material.opacity * 255.0 + 0.5) as u8;
        let (vertices, start) = (&group.vertices[range], buffer.len());
        let floats = 3 + 3 * usize::from(self.normals) + 2 * usize::from(self.uvs);
        let stride = 4 * (floats + usize::from(self.colors));
        buffer.resize(start + stride * vertices.len(), 0);
        let mut rows = Rows { bytes: &mut buffer[start..], stride, filled: 0, vertices };
        rows.add(|vertex| rounded.positions[vertex].map(f32::to_le_bytes));
        if self.normals {
            rows.add(|vertex| unit_normal(turn * Vector3::from(mesh.normals[vertex]).cast()).map(f32::to_le_bytes));
        }
        if self.uvs {
            rows.add(|vertex| mesh.uvs.get(vertex).copied().unwrap_or_default().map(f32::to_le_bytes));
        }
        if self.colors {
            let plain = material.color.unwrap_or(UNPAINTED).bytes();
            rows.add(|vertex| {
                let [red, green, blue] = mesh.colors.get(vertex).copied().unwrap_or(plain);
                [[red, green, blue, alpha]]
            });
        }
        if self.ascii {
            buffer.split_off(start).chunks(stride).for_each(|row| push_text(row.split_at(4 * floats), buffer));
        }
    }

    fn push_triangles(self, triangles: impl ExactSizeIterator<Item = [u32; 3]>, buffer: &mut Vec<u8>) {
        if !self.ascii {
            let start = buffer.len();
            buffer.resize(start + 13 * triangles.len(), 3);
            for (record, [a, b, c]) in buffer[start..].as_chunks_mut::<13>().0.iter_mut().zip(triangles) {
                record[1..].copy_from_slice([a.to_le_bytes(), b.to_le_bytes(), c.to_le_bytes()].as_flattened());
            }
            return;
        }
        for triangle in triangles {
            buffer.push(b'3');
            push_integers(buffer, triangle);
            buffer.push(b'\n');
        }
    }
}

/// The binary rows of some vertices. They are filled a property at a time, in loops without choices.
struct Rows<'a> {
    bytes: &'a mut [u8],
    stride: usize,
    filled: usize,
    vertices: &'a [u32],
}

impl Rows<'_> {
    #[inline(always)]
    fn add<const N: usize>(&mut self, words: impl Fn(usize) -> [[u8; 4]; N]) {
        for (row, &vertex) in self.bytes.chunks_exact_mut(self.stride).zip(self.vertices) {
            row[self.filled..][..4 * N].copy_from_slice(words(vertex as usize).as_flattened());
        }
        self.filled += 4 * N;
    }
}

/// Spells out a vertex's binary row.
fn push_text((floats, color): (&[u8], &[u8]), buffer: &mut Vec<u8>) {
    let start = buffer.len();
    push_numbers(buffer, floats.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)));
    push_integers(buffer, color.iter().map(|&channel| channel.into()));
    buffer.remove(start);
    buffer.push(b'\n');
}

fn push_integers(buffer: &mut Vec<u8>, numbers: impl IntoIterator<Item = u32>) {
    for number in numbers {
        buffer.push(b' ');
        push_integer(buffer, number as usize);
    }
}
