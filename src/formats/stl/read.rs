//! Reading STL. Facet normals are ignored: the order of the corners says which side is out.
//!
//! Equal corners are joined within each block of the file. That is parallel, stays in the cache, and leaves few
//! enough copies, unless the triangles come in no order.

use rayon::prelude::*;

use super::{HEADER, RECORD};
use crate::formats::ReadError;
use crate::formats::text::{self, Cursor};
use crate::geom::{Vec3, position_key};
use crate::mesh::{Distinct, Mesh, gather, into_triangles};
use crate::parallel;
use crate::scene::{Color, Geometry, Material, Model};

/// Binary triangles that one task reads.
const BLOCK: usize = 8192;

/// Reads a file of either kind. `name` is for solids that have none.
pub fn read(bytes: &[u8], name: &str) -> Result<Model, ReadError> {
    let count = bytes.get(HEADER..).and_then(<[u8]>::first_chunk).map(|count| u32::from_le_bytes(*count) as usize);
    // A binary header may start with `solid` too, but text has no control bytes, unless it is UTF-16.
    let is_binary = bytes.iter().skip(HEADER).take(4 + RECORD).any(|&byte| byte < b'\t')
        && !matches!(bytes, [0xff, 0xfe, _, 0, ..] | [0xfe, 0xff, 0, ..]);
    match count {
        Some(count) if is_binary => read_binary(bytes, count, name),
        _ => read_ascii(&text::decode(bytes), name),
    }
}

fn read_binary(bytes: &[u8], count: usize, name: &str) -> Result<Model, ReadError> {
    let (records, extra) = bytes[HEADER + 4..].as_chunks::<RECORD>();
    // Programs that write to a pipe cannot go back to fill in the count.
    let count = if count == 0 && extra.is_empty() { records.len() } else { count };
    let Some(records) = records.get(..count) else {
        let cause =
            format!("the file is cut off: it holds {} of the {count} triangles that it declares", records.len());
        return Err(ReadError::at(format_args!("byte {}", bytes.len()), cause));
    };
    let read_block = |(): &mut (), block: usize| {
        let records = &records[block * BLOCK..count.min((block + 1) * BLOCK)];
        let corner = |corner: usize| {
            let numbers = records[corner / 3][12 * (1 + corner % 3)..][..12].as_chunks().0;
            // Adding 0 turns −0 into 0, so that equal corners have equal bits.
            let number = |axis: usize| f32::from_le_bytes(numbers[axis]) + 0.0;
            [number(0), number(1), number(2)]
        };
        let corners: Vec<[[f32; 3]; 3]> =
            (0..records.len()).map(|at| [corner(3 * at), corner(3 * at + 1), corner(3 * at + 2)]).collect();
        let corners = corners.as_flattened();
        let key = |[x, y, z]: [f32; 3]| (u64::from(x.to_bits()) | u64::from(y.to_bits()) << 32, z.to_bits());
        let welded = Distinct::by(corners.len(), |corner| key(corners[corner]));
        let positions = gather(corners, &welded.firsts);
        if let Some(wrong) = positions.iter().position(|position| position.iter().any(|x| !x.is_finite())) {
            let triangle = block * BLOCK + welded.firsts[wrong] as usize / 3 + 1;
            return Err(ReadError::at(format_args!("triangle {triangle}"), "a coordinate is not finite"));
        }
        Ok((Block { positions, corners: welded.ids }, records.iter().fold(0, |any, record| any | bits(record))))
    };
    let mut whole = Block { positions: Vec::with_capacity(count * 5 / 8), corners: Vec::with_capacity(3 * count) };
    let mut any_bits = 0;
    let mut append = |(block, bits)| {
        whole.append(block);
        any_bits |= bits;
    };
    parallel::in_order(count.div_ceil(BLOCK), || (), read_block, |block| block.map(&mut append))?;
    let mut mesh = whole.into_mesh(Distinct::floats);
    let materials = paint(&mut mesh, &bytes[..HEADER], records, any_bits);
    let mut model = Model { materials, ..Model::default() };
    model.add_part(name, Geometry::Mesh(mesh), (0..model.materials.len() as u32).collect());
    Ok(model)
}

/// What follows a facet's corners.
fn bits(record: &[u8; RECORD]) -> u16 {
    u16::from_le_bytes([record[RECORD - 2], record[RECORD - 1]])
}

/// Makes a face and a material of each facet colour. `any_bits` has those that are set for any facet.
///
/// Magics marks its files with `COLOR=` and a default, puts red in the low bits, and clears the top bit of a facet
/// that has its own colour. VisCAM and SolidView put blue in the low bits and set the top bit.
fn paint(mesh: &mut Mesh, header: &[u8], records: &[[u8; RECORD]], any_bits: u16) -> Vec<Material> {
    let magics = memchr::memmem::find(header, b"COLOR=").and_then(|at| header[at + 6..].first_chunk::<3>());
    // Many programs copy that header and leave the facets' bytes at zero, which does not mean black.
    let marks = if magics.is_some() { u16::MAX } else { 1 << 15 };
    let painted = any_bits & marks != 0;
    let own = |record| Some(bits(record)).filter(|bits| painted && (bits >> 15 == 0) == magics.is_some());
    let material = |bits: Option<u16>| {
        let shifts = if magics.is_some() { [0, 5, 10] } else { [10, 5, 0] };
        let own = bits.map(|bits| shifts.map(|shift| f32::from(bits >> shift & 31) / 31.0));
        let color = own.or(magics.map(|default| default.map(|byte| f32::from(byte) / 255.0)));
        Material { color: color.map(Color), ..Material::default() }
    };
    if !painted {
        return vec![material(None)];
    }
    let colors = Distinct::by(records.len(), |index| own(&records[index]));
    mesh.faces = colors.ids;
    colors.firsts.iter().map(|&first| material(own(&records[first as usize]))).collect()
}

/// Triangles whose equal corners are joined.
#[derive(Default)]
struct Block<T> {
    positions: Vec<[T; 3]>,
    corners: Vec<u32>,
}

impl<T: Copy + Into<f64> + Send + Sync> Block<T> {
    fn append(&mut self, next: Self) {
        let base = self.positions.len() as u32;
        self.corners.extend(next.corners.iter().map(|vertex| base + vertex));
        self.positions.extend(next.positions);
    }

    fn into_mesh(self, weld: fn(&[[T; 3]]) -> Distinct) -> Mesh {
        let (mut positions, mut triangles) = (self.positions, into_triangles(self.corners));
        // A closed mesh needs half as many positions as it has triangles.
        if positions.len() > triangles.len().max(3 * BLOCK) {
            let welded = weld(&positions);
            triangles.iter_mut().for_each(|triangle| *triangle = welded.triangle(*triangle));
            positions = gather(&positions, &welded.firsts);
        }
        let widen = |[x, y, z]: [T; 3]| Vec3::new(x.into(), y.into(), z.into());
        Mesh {
            positions: parallel::map_many(positions.len(), |index| widen(positions[index])),
            faces: vec![0; triangles.len()],
            triangles,
            ..Mesh::default()
        }
    }
}

/// What a piece of an ASCII file holds, in order.
enum Item<'a> {
    Solid(&'a [u8]),
    Facets(Block<f64>),
    EndSolid,
}

fn read_ascii(text: &[u8], name: &str) -> Result<Model, ReadError> {
    let mut start = Cursor::new(text, 0..text.len());
    start.seek_word();
    if !start.clone().word().get(..5).is_some_and(|word| word.eq_ignore_ascii_case(b"solid")) {
        return Err(start.error("this is no STL file: a text one starts with `solid`, and it is not a binary one"));
    }
    let after_facet = |text: &[u8]| {
        let ends_facet = |line: &[u8]| line.trim_ascii().eq_ignore_ascii_case(b"endfacet");
        let mut lines = text.split_inclusive(|&byte| byte == b'\n').scan(0, |end, line| {
            *end += line.len();
            Some((*end, line))
        });
        lines.next();
        lines.find(|(_, line)| ends_facet(line)).map(|(end, _)| end)
    };
    let pieces: Vec<_> =
        text::pieces(text, after_facet).into_par_iter().map(|range| read_items(Cursor::new(text, range))).collect();

    let mut solids: Vec<(&[u8], Block<f64>)> = Vec::new();
    let mut ended = false;
    for item in pieces.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten() {
        ended = matches!(item, Item::EndSolid);
        match (item, solids.last_mut()) {
            (Item::Solid(name), _) => solids.push((name, Block::default())),
            (Item::Facets(block), Some((_, whole))) => whole.append(block),
            _ => {}
        }
    }
    if !ended {
        return Err(ReadError::in_text(text, text.trim_ascii_end().len(), "the file is cut off: it has no `endsolid`"));
    }
    let mut model = Model { materials: vec![Material::default()], ..Model::default() };
    for (own_name, whole) in solids.into_iter().filter(|(_, whole)| !whole.corners.is_empty()) {
        let name = if own_name.is_empty() { name.into() } else { String::from_utf8_lossy(own_name) };
        let mesh = whole.into_mesh(|all| Distinct::by(all.len(), |index| position_key(all[index].into())));
        model.add_part(&name, Geometry::Mesh(mesh), [0].into());
    }
    Ok(model)
}

fn read_items(mut cursor: Cursor<'_>) -> Result<Vec<Item<'_>>, ReadError> {
    let (mut items, mut corners) = (Vec::new(), Vec::new());
    let flush = |items: &mut Vec<Item>, corners: &mut Vec<Vec3>| {
        if !corners.is_empty() {
            let welded = Distinct::positions(corners);
            items.push(Item::Facets(Block {
                positions: welded.firsts.iter().map(|&first| corners[first as usize].into()).collect(),
                corners: welded.ids,
            }));
            corners.clear();
        }
    };
    // Whether the next word is on the line of an `endfacet`, where some programs add remarks.
    let mut trails = false;
    while cursor.seek_word() {
        let (start, may_be_remark) = (cursor.clone(), std::mem::take(&mut trails));
        let word = cursor.word();
        let starts_with =
            |keyword: &[u8]| word.get(..keyword.len()).is_some_and(|head| head.eq_ignore_ascii_case(keyword));
        if word.eq_ignore_ascii_case(b"facet") {
            read_facet(&mut cursor, &mut corners)?;
            trails = !cursor.ends_line();
        } else if starts_with(b"solid") {
            flush(&mut items, &mut corners);
            items.push(Item::Solid(cursor.rest_of_line()));
        } else if starts_with(b"endsolid") || word.eq_ignore_ascii_case(b"end") {
            flush(&mut items, &mut corners);
            items.push(Item::EndSolid);
            cursor.rest_of_line();
        } else if may_be_remark || word.eq_ignore_ascii_case(b"color") {
            cursor.rest_of_line();
        } else {
            return Err(start.expected("`facet` or `endsolid`"));
        }
    }
    flush(&mut items, &mut corners);
    Ok(items)
}

/// Reads from after `facet` to after `endfacet`.
fn read_facet(cursor: &mut Cursor, corners: &mut Vec<Vec3>) -> Result<(), ReadError> {
    let first = corners.len();
    loop {
        if !cursor.seek_word() {
            return Err(cursor.expected("`endfacet`"));
        }
        let word = cursor.word();
        if word.eq_ignore_ascii_case(b"vertex") {
            corners.push(Vec3::new(cursor.number()?, cursor.number()?, cursor.number()?));
        } else if word.eq_ignore_ascii_case(b"endfacet") {
            let count = corners.len() - first;
            return if count == 3 { Ok(()) } else { Err(cursor.error(format!("a facet has {count} vertices, not 3"))) };
        }
    }
}
