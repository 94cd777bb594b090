//! Writing OBJ. Positions keep all 64 bits, and equal ones are written once, so other programs see a closed mesh.

use std::ops::Range;

use rayon::prelude::*;

use super::mtl;
use crate::formats::names::UniqueNames;
use crate::formats::rounding::check_flat_size;
use crate::formats::stream::write_sections;
use crate::formats::text::{one_line, push_integer, push_numbers};
use crate::formats::{Companion, Sink, WriteError};
use crate::geom::{Forest, Vec3, position_key};
use crate::mesh::{Distinct, Mesh, unit_normal, wound};
use crate::scene::{Color, Instance, Material, Scene};

/// A part's positions, texture coordinates and normals, each numbered on their own.
struct Numbered {
    lists: [Distinct; 3],
    /// For each triangle, its smoothing group; 0 where it is flat.
    smoothing: Vec<u32>,
}

/// An instance as it stands in the file.
struct Object<'a> {
    name: String,
    instance: &'a Instance,
    mesh: &'a Mesh,
    numbered: &'a Numbered,
    /// The file's number for the first item of each list.
    bases: [usize; 3],
}

/// Writes a scene. With a `stem`, its materials and textures go in companions, if it has any.
pub fn write(scene: &Scene, stem: Option<&str>, out: &mut Sink) -> Result<Vec<Companion>, WriteError> {
    check_flat_size(scene)?;
    let names = mtl::names(&scene.materials);
    let mut used = vec![false; names.len()];
    scene
        .instances
        .iter()
        .flat_map(|instance| &*instance.materials)
        .for_each(|&material| used[material as usize] = true);
    let materials = || names.iter().zip(&scene.materials).zip(&used).filter(|(_, used)| **used).map(|(named, _)| named);
    let stem = stem.filter(|_| materials().any(|(_, material)| *material != Material::default()));
    let companions = stem.map_or(Vec::new(), |stem| mtl::write(materials(), stem));
    writeln!(out, "# millimetres, +Z up")?;
    companions.first().iter().try_for_each(|library| writeln!(out, "mtllib {}", library.name))?;

    let numbered: Vec<Numbered> = scene.parts.par_iter().map(|part| Numbered::new(&part.mesh)).collect();
    let (mut next, mut object_names) = ([1; 3], UniqueNames::default());
    let object = |instance| {
        let &Instance { part: index, .. } = instance;
        let (part, numbered, bases) = (&scene.parts[index], &numbered[index], next);
        next = [0, 1, 2].map(|list| bases[list] + numbered.lists[list].firsts.len());
        let name = Some(one_line(scene.name_of(instance, part))).filter(|name| !name.is_empty());
        Object {
            name: object_names.take(name.as_deref().unwrap_or("part")),
            instance,
            mesh: &part.mesh,
            numbered,
            bases,
        }
    };
    let objects: Vec<Object> = scene.instances.iter().map(object).collect();
    let sizes = objects.iter().flat_map(|object| {
        let lists = object.numbered.lists.iter().map(|list| list.firsts.len());
        lists.chain([object.mesh.triangles.len()])
    });
    write_sections(out, sizes, |section, range, buffer| match (&objects[section / 4], section % 4) {
        (object, 3) => object.push_faces(range, stem.map(|_| &names[..]), buffer),
        (object, list) => object.push_list(list, range, buffer),
    })?;
    Ok(companions)
}

impl Numbered {
    fn new(mesh: &Mesh) -> Self {
        let position = |vertex: usize| (position_key(mesh.positions[vertex]), mesh.colors.get(vertex));
        let (positions, (uvs, normals)) = rayon::join(
            || Distinct::by(mesh.positions.len(), position),
            || (Distinct::floats(&mesh.uvs), Distinct::floats(&mesh.normals)),
        );
        Self { smoothing: smoothing_groups(mesh, &positions, &normals), lists: [positions, uvs, normals] }
    }
}

/// Triangles are in one group where a chain of shared normals joins them.
fn smoothing_groups(mesh: &Mesh, positions: &Distinct, normals: &Distinct) -> Vec<u32> {
    let mut forest = Forest::default();
    forest.reset(mesh.positions.len());
    // Most positions have one vertex, which needs no search for its like.
    let first_at = |vertex: usize| positions.firsts[positions.ids[vertex] as usize] as usize;
    let copies: Vec<usize> = (0..normals.ids.len())
        .filter(|&vertex| first_at(vertex) != vertex)
        .flat_map(|vertex| [first_at(vertex), vertex])
        .collect();
    let alike = Distinct::by(copies.len(), |copy| (positions.ids[copies[copy]], normals.ids[copies[copy]]));
    copies
        .iter()
        .zip(&alike.ids)
        .for_each(|(&vertex, &id)| forest.join(vertex, copies[alike.firsts[id as usize] as usize]));
    for triangle in &mesh.triangles {
        triangle[1..].iter().for_each(|&corner| forest.join(triangle[0] as usize, corner as usize));
    }
    let (mut numbers, mut count) = (vec![0; mesh.positions.len()], 0);
    for (vertex, normal) in normals.ids.iter().enumerate() {
        let root = forest.root(vertex);
        if numbers[root] == 0 && *normal != normals.ids[root] {
            count += 1;
            numbers[root] = count;
        }
    }
    mesh.triangles.iter().map(|triangle| numbers[forest.root(triangle[0] as usize)]).collect()
}

impl Object<'_> {
    fn push_list(&self, list: usize, range: Range<usize>, buffer: &mut Vec<u8>) {
        if list == 0 && range.start == 0 {
            buffer.extend(format!("o {0}\ng {0}\n", self.name).bytes());
        }
        let (mesh, placement) = (self.mesh, &self.instance.placement);
        let turn = Some(placement.normal_matrix()).filter(|matrix| !matrix.is_identity(0.0));
        for vertex in self.numbered.lists[list].firsts[range].iter().map(|&vertex| vertex as usize) {
            buffer.extend_from_slice(["v", "vt", "vn"][list].as_bytes());
            match list {
                0 => {
                    push_numbers(buffer, placement.point(mesh.positions[vertex]).iter().map(|x| x + 0.0));
                    push_numbers(
                        buffer,
                        mesh.colors.get(vertex).into_iter().flat_map(|&color| Color::from_bytes(color).0),
                    );
                }
                1 => push_numbers(buffer, mesh.uvs[vertex]),
                _ => {
                    let normal = mesh.normals[vertex];
                    push_numbers(
                        buffer,
                        turn.map_or(normal, |turn| unit_normal(turn * Vec3::from(normal.map(f64::from)))),
                    );
                }
            }
            buffer.push(b'\n');
        }
    }

    fn push_faces(&self, range: Range<usize>, material_names: Option<&[String]>, buffer: &mut Vec<u8>) {
        let Numbered { lists, smoothing } = self.numbered;
        let material = |triangle: usize| self.instance.materials[self.mesh.faces[triangle] as usize];
        let mirrors = self.instance.placement.mirrors();
        let written = lists.iter().rposition(|list| !list.ids.is_empty()).unwrap_or(0) + 1;
        for triangle in range {
            if let Some(names) =
                material_names.filter(|_| triangle == 0 || material(triangle) != material(triangle - 1))
            {
                buffer.extend(format!("usemtl {}\n", names[material(triangle) as usize]).bytes());
            }
            match smoothing[triangle] {
                group if triangle > 0 && group == smoothing[triangle - 1] => {}
                0 => buffer.extend_from_slice(b"s off\n"),
                group => buffer.extend(format!("s {group}\n").bytes()),
            }
            buffer.push(b'f');
            for vertex in wound(self.mesh.triangles[triangle], mirrors) {
                for (list, &separator) in b" //"[..written].iter().enumerate() {
                    buffer.push(separator);
                    if let Some(&id) = lists[list].ids.get(vertex as usize) {
                        push_integer(buffer, self.bases[list] + id as usize);
                    }
                }
            }
            buffer.push(b'\n');
        }
    }
}
