//! From the statements of an OBJ file to a model.
//!
//! Each object is a part or, in a file without objects, each group.

use std::ops::Range;

use rayon::prelude::*;

use super::mtl::{self, Stretch};
use super::parse::{ABSENT, Corner, Piece, Setting, join_continued_lines};
use crate::brep::{Brep, FaceError};
use crate::formats::ReadError;
use crate::formats::references::{References, quoted};
use crate::formats::text::{self, Cursor};
use crate::geom::Vec3;
use crate::mesh::{Distinct, Mesh, fill_polygon, gather};
use crate::scene::{Color, Geometry, Material, MaterialId, Model};

/// Polygons that follow one another and share all settings.
struct Run<'a> {
    piece: &'a Piece<'a>,
    polygons: Range<usize>,
    material: MaterialId,
    /// `None` before the file has said anything of smoothing.
    smoothing: Option<u32>,
}

/// The lists that corners index.
#[derive(Default)]
struct Lists {
    positions: Vec<Vec3>,
    colors: Vec<[u8; 3]>,
    uvs: Vec<[f32; 2]>,
    normals: Vec<[f32; 3]>,
}

pub fn read(text: &[u8], name: &str, mut references: References) -> Result<Model, ReadError> {
    let joined = join_continued_lines(text);
    let ranges = text::pieces(&joined, |rest| memchr::memchr2(b'\n', b'\r', rest));
    let parsed: Vec<_> =
        ranges.into_par_iter().map(|range| Piece::parse(Cursor::edited(text, &joined, range))).collect();
    let mut pieces: Vec<Piece> = parsed.into_iter().collect::<Result<_, _>>()?;
    let lists = join_lists(&mut pieces);
    let checks: Vec<_> = pieces.par_iter().map(|piece| check_indices(piece, &lists, text)).collect();
    checks.into_iter().collect::<Result<(), _>>()?;

    let (mut library, mut unreadable) = (mtl::Library::default(), Vec::new());
    for (_, setting) in pieces.iter().flat_map(|piece| &piece.settings) {
        match setting {
            Setting::Library(names) => mtl::read_libraries(&text::name(names), &mut references, &mut library),
            Setting::FreeForm => {
                let (entity, cause) = (unreadable.len() as u64 + 1, "only the polygons of an OBJ file are read".into());
                unreadable.push(FaceError { entity, surface: "free-form surface", cause });
            }
            _ => {}
        }
    }
    let (parts, used) = sort_into_parts(&pieces);
    let mut material = |name: &[u8]| {
        let name = text::name(name);
        library.get(&name).cloned().unwrap_or_else(|| {
            if !library.is_empty() && !name.is_empty() {
                references.warn(format!("the material {} is not defined", quoted(&name)));
            }
            (Material { name, ..Material::default() }, Stretch::NONE)
        })
    };
    let (materials, stretches): (_, Vec<Stretch>) = used.into_iter().map(&mut material).unzip();
    let mut model = Model { materials, ..Model::default() };
    let meshes: Vec<_> = parts.par_iter().map(|(_, runs)| build_part(runs, &lists, &stretches)).collect();
    for ((own_name, _), (mesh, materials)) in parts.iter().zip(meshes) {
        let own_name = text::name(own_name);
        model.add_part(if own_name.is_empty() { name } else { &own_name }, Geometry::Mesh(mesh), materials.into());
    }
    if !unreadable.is_empty() {
        model.add_part(name, Geometry::Exact(Brep { unreadable, ..Brep::default() }), [].into());
    }
    Ok(Model { provenance: references.provenance, ..model })
}

/// Moves the pieces' lists into one of each kind, and makes all indices count from the file's start.
fn join_lists(pieces: &mut [Piece]) -> Lists {
    let mut lists = Lists::default();
    lists.positions.reserve_exact(pieces.iter().map(|piece| piece.positions.len()).sum());
    let mut channels = pieces.iter().flat_map(|piece| &piece.colors).flat_map(|(_, color)| color);
    let full = if channels.any(|&channel| channel > 1.5) { 255.0 } else { 1.0 };
    if pieces.iter().any(|piece| !piece.colors.is_empty()) {
        lists.colors = vec![[u8::MAX; 3]; lists.positions.capacity()];
    }
    for piece in pieces {
        let before = [lists.positions.len(), lists.uvs.len(), lists.normals.len()];
        for &place in &piece.relative {
            let index = &mut piece.corners.as_flattened_mut()[place as usize];
            // One that reaches before the file's start stays out of range, without becoming absent.
            *index = index.wrapping_add(before[place as usize % 3] as u32).min(ABSENT - 1);
        }
        for (position, color) in std::mem::take(&mut piece.colors) {
            lists.colors[before[0] + position as usize] = Color(color.map(|channel| channel / full)).bytes();
        }
        lists.positions.extend(std::mem::take(&mut piece.positions));
        lists.uvs.extend(std::mem::take(&mut piece.uvs));
        lists.normals.extend(std::mem::take(&mut piece.normals));
    }
    lists
}

/// Indices of a kind that the file has none of are let pass: programs strip the lists and leave the faces.
fn check_indices(piece: &Piece, lists: &Lists, text: &[u8]) -> Result<(), ReadError> {
    let counts = [lists.positions.len(), lists.uvs.len(), lists.normals.len()];
    let is_wrong = |corner: &Corner, kind: usize| {
        corner[kind] as usize >= counts[kind] && (kind == 0 || corner[kind] != ABSENT && counts[kind] > 0)
    };
    let wrong_kind = |(at, corner)| Some((at, (0..3).find(|&kind| is_wrong(corner, kind))?));
    let Some((at, kind)) = piece.corners.iter().enumerate().find_map(wrong_kind) else { return Ok(()) };
    let (_, offset) = piece.polygons[piece.polygons.partition_point(|&(end, _)| end as usize <= at)];
    let noun = ["vertices", "texture coordinates", "normals"][kind];
    Err(ReadError::in_text(text, offset, format!("an index is out of range: the file has {} {noun}", counts[kind])))
}

type NamedRuns<'a> = (&'a [u8], Vec<Run<'a>>);

/// The runs of each part, and the names of the materials that they use.
fn sort_into_parts<'a>(pieces: &'a [Piece<'a>]) -> (Vec<NamedRuns<'a>>, Vec<&'a [u8]>) {
    let mut settings = pieces.iter().flat_map(|piece| &piece.settings);
    let has_objects = settings.any(|(_, setting)| matches!(setting, Setting::Object(_)));
    let (mut runs, mut part, mut material, mut smoothing) = (Vec::new(), &b""[..], &b""[..], None);
    for piece in pieces {
        let mut start = 0;
        let changes = piece.settings.iter().map(|&(end, setting)| (end, Some(setting)));
        for (end, setting) in changes.chain([(piece.polygons.len(), None)]) {
            if end > start {
                runs.push((part, material, Run { piece, polygons: start..end, material: 0, smoothing }));
            }
            start = end;
            match setting {
                Some(Setting::Object(name)) => part = name,
                Some(Setting::Group(name)) if !has_objects => part = name,
                Some(Setting::Material(name)) => material = name,
                Some(Setting::Smoothing(group)) => smoothing = Some(group),
                _ => {}
            }
        }
    }
    let (names, materials) = (Distinct::by(runs.len(), |run| runs[run].0), Distinct::by(runs.len(), |run| runs[run].1));
    let used = materials.firsts.iter().map(|&first| runs[first as usize].1).collect();
    let mut parts: Vec<NamedRuns> = names.firsts.iter().map(|&first| (runs[first as usize].0, Vec::new())).collect();
    for (((_, _, run), part), material) in runs.into_iter().zip(names.ids).zip(materials.ids) {
        parts[part as usize].1.push(Run { material, ..run });
    }
    (parts, used)
}

/// A part's mesh, and the material of each of its faces.
fn build_part(runs: &[Run], lists: &Lists, stretches: &[Stretch]) -> (Mesh, Vec<MaterialId>) {
    let same_piece: Vec<&[Run]> = runs.chunk_by(|a, b| std::ptr::eq(a.piece, b.piece)).collect();
    let blocks: Vec<Block> = same_piece.par_iter().map(|runs| Block::new(runs, &lists.positions)).collect();
    let faces = Distinct::by(runs.len(), |run| runs[run].material);
    let sizes = || blocks.iter().flat_map(|block| &block.run_sizes);

    let vertices = || blocks.iter().flat_map(|block| &block.vertices);
    let indices = |kind: usize| vertices().map(|corner| corner[kind]).collect::<Vec<u32>>();
    let sources = indices(0);
    let mut mesh = Mesh {
        positions: gather(&lists.positions, &sources),
        colors: gather(&lists.colors, &sources),
        ..Mesh::default()
    };
    if !lists.uvs.is_empty() && vertices().any(|corner| corner[1] != ABSENT) {
        mesh.uvs = vertices().map(|corner| lists.uvs.get(corner[1] as usize).copied().unwrap_or_default()).collect();
    }
    if vertices().all(|corner| corner[2] != ABSENT) {
        mesh.set_own_normals(gather(&lists.normals, &indices(2)));
    }
    mesh.triangles.reserve_exact(sizes().sum());
    let mut base = 0;
    for block in &blocks {
        mesh.triangles.extend(block.corners.as_chunks().0.iter().map(|triangle| triangle.map(|vertex| base + vertex)));
        base += block.vertices.len() as u32;
    }
    sizes().zip(&faces.ids).for_each(|(&size, &face)| mesh.faces.extend(std::iter::repeat_n(face, size)));

    if mesh.normals.is_empty() && runs.iter().any(|run| run.smoothing.is_some()) {
        // A triangle outside any smoothing group has one to itself. Those are numbered from the top.
        let of_triangles = sizes().zip(runs).flat_map(|(&size, run)| std::iter::repeat_n(run.smoothing, size));
        let group = |(group, triangle): (Option<u32>, u32)| group.filter(|&group| group > 0).unwrap_or(!triangle);
        mesh.set_grouped_normals(&of_triangles.zip(0..).map(group).collect::<Vec<u32>>());
    }
    let materials: Vec<MaterialId> = faces.firsts.iter().map(|&first| runs[first as usize].material).collect();
    stretch_uvs(&mut mesh, &gather(stretches, &materials));
    (mesh, materials)
}

/// Applies each face's stretch to its texture coordinates.
fn stretch_uvs(mesh: &mut Mesh, stretches: &[Stretch]) {
    if mesh.uvs.is_empty() || stretches.iter().all(|&stretch| stretch == Stretch::NONE) {
        return;
    }
    let faces = std::mem::take(&mut mesh.faces);
    let [firsts, _] = mesh.split_vertices(|corner| faces[corner / 3]);
    for (uv, corner) in mesh.uvs.iter_mut().zip(firsts) {
        *uv = stretches[faces[corner as usize / 3] as usize].apply(*uv);
    }
    mesh.faces = faces;
}

/// The triangles of some runs, with equal corners joined.
struct Block {
    vertices: Vec<Corner>,
    corners: Vec<u32>,
    /// The number of triangles of each run.
    run_sizes: Vec<usize>,
}

impl Block {
    fn new(runs: &[Run], positions: &[Vec3]) -> Self {
        let mut corners: Vec<Corner> = Vec::new();
        let fill_run = |Run { piece, polygons, .. }: &Run| {
            let before = corners.len();
            for polygon in polygons.clone() {
                let start = polygon.checked_sub(1).map_or(0, |previous| piece.polygons[previous].0);
                let own = &piece.corners[start as usize..piece.polygons[polygon].0 as usize];
                let position = |corner: usize| positions[own[corner][0] as usize];
                fill_polygon(own.len(), position, |triangle| corners.extend(triangle.map(|corner| own[corner])));
            }
            (corners.len() - before) / 3
        };
        let run_sizes = runs.iter().map(fill_run).collect();
        let joined = Distinct::by(corners.len(), |corner| {
            let [position, uv, normal] = corners[corner];
            (u64::from(uv) << 32 | u64::from(position), normal)
        });
        Self { vertices: gather(&corners, &joined.firsts), corners: joined.ids, run_sizes }
    }
}
