//! The rows of a PLY element: as a table where all have one size, and otherwise one by one.

use std::borrow::Cow;

use rayon::prelude::*;

use super::header::{Element, Property};
use super::source::{Binary, Source};
use crate::formats::ReadError;
use crate::formats::scalar::{Scalar, floats};
use crate::mesh::{Distinct, decode_triangles};
use crate::parallel::{self, map_many};

/// The properties that are read, each with its other names. A row of values has them in this order.
pub const COLUMNS: [&[&str]; 13] = [
    &["x"],
    &["y"],
    &["z"],
    &["nx", "normal_x"],
    &["ny", "normal_y"],
    &["nz", "normal_z"],
    &["s", "u", "texture_u", "texture_s"],
    &["t", "v", "texture_v", "texture_t"],
    &["red", "r", "diffuse_red"],
    &["green", "g", "diffuse_green"],
    &["blue", "b", "diffuse_blue"],
    &["alpha", "a"],
    &["texnumber"],
];
pub const NORMAL: usize = 3;
pub const UV: usize = 6;
pub const COLOR: usize = 8;
pub const ALPHA: usize = 11;
pub const TEXTURE: usize = 12;
pub const NOT_FINITE: &str = "a coordinate is not finite";
/// The lists that are read.
pub const LISTS: [&[&str]; 2] = [&["vertex_indices", "vertex_index"], &["texcoord"]];

/// One item of an element. The last column and the last list take what is not read.
#[derive(Default)]
pub struct Row {
    pub columns: [f64; COLUMNS.len() + 1],
    pub lists: [Vec<f64>; LISTS.len() + 1],
}

/// Where a value lies in a row, and its type.
type Place = (usize, Scalar);

/// The rows of an element, all of one size.
#[derive(Default)]
pub struct Table<'a> {
    bytes: Cow<'a, [u8]>,
    stride: usize,
    columns: [Option<Place>; COLUMNS.len()],
    /// The first value of each list, and its length.
    pub lists: [Option<(Place, usize)>; LISTS.len()],
    /// The count of each list, read or not, and what it is in the first row.
    counts: Vec<(Place, i64)>,
    big_endian: bool,
}

impl<'a> Table<'a> {
    /// Binary rows stay where they lie if they can, and the columns of others are copied.
    pub fn read(element: &Element, source: &mut impl Source<'a>) -> Result<Self, ReadError> {
        if let Some(binary) = source.binary()
            && let Some((table, rest)) = Self::in_place(element, binary).filter(|(table, _)| table.is_even())
        {
            binary.rest = rest;
            return Ok(table);
        }
        let present: Vec<usize> = (0..COLUMNS.len()).filter(|&column| element.find(column).is_some()).collect();
        let mut bytes = Vec::with_capacity(8 * present.len() * element.count);
        read_rows(element, source, |row| {
            present.iter().for_each(|&column| bytes.extend(row.columns[column].to_le_bytes()));
            // Only here is the line known.
            if row.columns[..3].iter().all(|x| x.is_finite()) { Ok(()) } else { Err(NOT_FINITE.into()) }
        })?;
        let columns = std::array::from_fn(|column| Some((8 * present.binary_search(&column).ok()?, Scalar::F64)));
        Ok(Self { bytes: bytes.into(), stride: 8 * present.len(), columns, ..Self::default() })
    }

    /// Binary rows where they lie, and the bytes after them. Both are right only if the table [is even](Self::is_even).
    pub fn in_place(element: &Element, binary: &Binary<'a>) -> Option<(Self, &'a [u8])> {
        let (mut first, mut places, mut counts) = (*binary, Vec::new(), Vec::new());
        let offset = |row: &Binary| binary.rest.len() - row.rest.len();
        for property in &element.properties {
            let mut length = 1;
            if let Some(count) = property.count {
                let place = (offset(&first), count);
                length = first.number(count).ok()? as usize;
                counts.push((place, length as i64));
            }
            places.push(((offset(&first), property.scalar), length));
            first.rest = first.rest.get(length.checked_mul(property.scalar.size())?..)?;
        }
        let (stride, big_endian) = (offset(&first), binary.big_endian);
        let (bytes, rest) = binary.rest.split_at_checked(stride.saturating_mul(element.count))?;
        let columns = std::array::from_fn(|column| Some(places[element.find(column)?].0));
        let is_list = |names: &[&str], it: &Property| it.count.is_some() && names.contains(&it.name.as_str());
        let lists = LISTS.map(|names| Some(places[element.properties.iter().rposition(|it| is_list(names, it))?]));
        Some((Self { bytes: bytes.into(), stride, columns, lists, counts, big_endian }, rest))
    }

    /// A row's value in a column; 0 where there is no such column.
    pub fn column(&self, row: usize, column: usize) -> f64 {
        self.columns[column].map_or(0.0, |place| self.value(row, place, 0))
    }

    /// Numbers the rows by their bytes, from the first of some columns to the last.
    pub fn distinct(&self, columns: std::ops::RangeInclusive<usize>) -> Distinct {
        let places = self.columns[columns].iter().flatten();
        let start = places.clone().map(|&(offset, _)| offset).min().unwrap_or(0);
        let end = places.map(|&(offset, scalar)| offset + scalar.size()).max().unwrap_or(0);
        let (bytes, stride) = (&*self.bytes, self.stride);
        Distinct::by(bytes.len() / stride, move |row| &bytes[row * stride..][start..end])
    }

    /// The value that is so many after a place in a row.
    #[inline(always)]
    pub fn value(&self, row: usize, (offset, scalar): Place, after: usize) -> f64 {
        scalar.read(&self.bytes[row * self.stride + offset + after * scalar.size()..], self.big_endian)
    }

    /// The same for an index. One that is negative, or no integer, becomes too large for any list.
    #[inline(always)]
    pub fn index(&self, row: usize, (offset, scalar): Place, after: usize) -> u32 {
        scalar.integer(&self.bytes[row * self.stride + offset + after * scalar.size()..], self.big_endian) as u32
    }

    /// Whether the lists of each row are as long as those of the first.
    pub fn is_even(&self) -> bool {
        self.counts.iter().all(|&((offset, count), length)| {
            let is_alike = |row: &[u8]| count.integer(&row[offset..], self.big_endian) == length;
            self.bytes.par_chunks(self.stride * parallel::CHUNK).all(|rows| rows.chunks(self.stride).all(is_alike))
        })
    }

    /// A list of three indices in each row, as [`decode_triangles`] gives them. An uneven table gives `None`, or an index
    /// that is too large for any list.
    pub fn triangles(&self, place: Place, vertices: usize) -> Option<(Vec<[u32; 3]>, bool)> {
        let (bytes, stride, count) = (&*self.bytes, self.stride, self.bytes.len() / self.stride);
        // Nearly all files have these types, for which one pass without choices does it all.
        if let (&[((offset, Scalar::U8), _)], Scalar::I32 | Scalar::U32, false) =
            (&self.counts[..], place.1, self.big_endian)
        {
            return Some(decode_triangles(count, vertices, move |row| match &bytes[row * stride + offset..][..13] {
                [3, indices @ ..] => Scalar::U32.triangle(indices),
                _ => [u32::MAX; 3],
            }));
        }
        let triangle = |row| [0, 1, 2].map(|corner| self.index(row, place, corner));
        self.is_even().then(|| decode_triangles(count, vertices, triangle))
    }

    /// A value for each row from so many columns on; none where one of them is missing.
    pub fn map<const N: usize, T: Send>(&self, first: usize, map: impl Fn([f64; N]) -> T + Sync + Send) -> Vec<T> {
        let places: Option<Vec<_>> = self.columns[first..first + N].iter().copied().collect();
        let Some(Ok::<[_; N], _>(places)) = places.map(Vec::try_into) else { return Vec::new() };
        let (bytes, stride, big_endian) = (&*self.bytes, self.stride, self.big_endian);
        let (first, count) = (places[0].0, bytes.len() / stride);
        if !big_endian && (0..N).all(|at| places[at] == (first + 4 * at, Scalar::F32)) {
            return map_many(count, move |row| map(floats(&bytes[row * stride + first..])));
        }
        map_many(count, move |row| {
            let mut values = [0.0; N];
            for (value, (offset, scalar)) in values.iter_mut().zip(&places) {
                *value = scalar.read(&bytes[row * stride + offset..], big_endian);
            }
            map(values)
        })
    }
}

impl Element {
    /// The number of the property that is a column.
    pub fn find(&self, column: usize) -> Option<usize> {
        self.properties.iter().position(|it| it.count.is_none() && COLUMNS[column].contains(&it.name.as_str()))
    }

    /// Red, green, blue and alpha.
    pub fn channels(&self) -> [Channel; 4] {
        let scale = |at: usize| match self.properties[at].scalar {
            Scalar::F32 | Scalar::F64 => 255.0,
            Scalar::U16 => 1.0 / 257.0,
            _ => 1.0,
        };
        [COLOR, COLOR + 1, COLOR + 2, ALPHA].map(|column| Channel(self.find(column).map(scale)))
    }
}

/// The factor from a column's values to bytes of colour, if there is such a column.
#[derive(Clone, Copy)]
pub struct Channel(Option<f64>);

impl Channel {
    /// A missing column is at its fullest.
    #[inline(always)]
    pub fn byte(self, value: f64) -> u8 {
        self.0.map_or(u8::MAX, |scale| (value * scale + 0.5) as u8)
    }
}

#[inline]
pub fn read_rows<'a>(
    element: &Element,
    source: &mut impl Source<'a>,
    mut take: impl FnMut(&Row) -> Result<(), String>,
) -> Result<(), ReadError> {
    let slot =
        |names: &[&[&str]], name: &str| names.iter().position(|names| names.contains(&name)).unwrap_or(names.len());
    let layout =
        element.properties.iter().map(|it| (it, slot(if it.count.is_some() { &LISTS } else { &COLUMNS }, &it.name)));
    let (layout, mut row): (Vec<_>, _) = (layout.collect(), Row::default());
    for item in 0..element.count {
        for &(property, slot) in &layout {
            let Some(count) = property.count else {
                row.columns[slot] = source.number(property.scalar)?;
                continue;
            };
            let count = source.number(count)?;
            if !(0.0..=source.bytes_left() as f64).contains(&count) {
                return Err(source.error(format!("the file is too short for a list of {count}")));
            }
            row.lists[slot].clear();
            for _ in 0..count as usize {
                row.lists[slot].push(source.number(property.scalar)?);
            }
        }
        take(&row).map_err(|cause| source.error(format!("{} {item}: {cause}", element.name)))?;
    }
    Ok(())
}
