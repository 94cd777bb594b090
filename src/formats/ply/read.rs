//! Reading PLY: vertices with normals, colours and texture coordinates; polygons and strips.

use std::borrow::Cow;

use super::header::{Element, Encoding, Header};
use super::source::{Binary, Source};
use crate::formats::ReadError;
use crate::formats::references::{References, quoted};
use crate::formats::scalar::{Scalar, floats};
use crate::formats::text::Cursor;
use crate::geom::Vec3;
use crate::mesh::{Distinct, Mesh, decode_triangles, fill_polygon, first_not_finite, gather, is_collapsed};
use crate::parallel::{self, map_many};
use crate::scene::{Color, Geometry, Material, Model};

/// The properties that are read, each with its other names. A row of values has them in this order.
const COLUMNS: [&[&str]; 13] = [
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
const NORMAL: usize = 3;
const UV: usize = 6;
const COLOR: usize = 8;
const ALPHA: usize = 11;
const TEXTURE: usize = 12;
const NOT_FINITE: &str = "a coordinate is not finite";
/// The lists that are read.
const LISTS: [&[&str]; 2] = [&["vertex_indices", "vertex_index"], &["texcoord"]];

/// One item of an element. The last column and the last list take what is not read.
#[derive(Default)]
struct Row {
    columns: [f64; COLUMNS.len() + 1],
    lists: [Vec<f64>; LISTS.len() + 1],
}

/// The rows of an element, all of one size.
struct Table<'a> {
    bytes: Cow<'a, [u8]>,
    stride: usize,
    /// For each of the columns that the element has, its place in a row.
    columns: [Option<(usize, Scalar)>; COLUMNS.len()],
    big_endian: bool,
}

impl<'a> Table<'a> {
    /// Binary rows without lists stay where they lie, and others are copied.
    fn read(element: &Element, source: &mut impl Source<'a>) -> Result<Self, ReadError> {
        let stride = element.size_of(element.properties.len());
        if let Some(binary) = source.binary().filter(|_| element.properties.iter().all(|it| it.count.is_none()))
            && let Some((bytes, rest)) = binary.rest.split_at_checked(stride.saturating_mul(element.count))
        {
            binary.rest = rest;
            let place = |column| element.find(column).map(|at| (element.size_of(at), element.properties[at].scalar));
            let columns = std::array::from_fn(place);
            return Ok(Self { bytes: bytes.into(), stride, columns, big_endian: binary.big_endian });
        }
        let present: Vec<usize> = (0..COLUMNS.len()).filter(|&column| element.find(column).is_some()).collect();
        let mut bytes = Vec::with_capacity(8 * present.len() * element.count);
        read_rows(element, source, |row| {
            present.iter().for_each(|&column| bytes.extend(row.columns[column].to_le_bytes()));
            // Only here is the line known.
            if row.columns[..3].iter().all(|x| x.is_finite()) { Ok(()) } else { Err(NOT_FINITE.into()) }
        })?;
        let columns = std::array::from_fn(|column| Some((8 * present.binary_search(&column).ok()?, Scalar::F64)));
        Ok(Self { bytes: bytes.into(), stride: 8 * present.len(), columns, big_endian: false })
    }

    /// A value for each row from so many columns on; none where one of them is missing.
    fn map<const N: usize, T: Send>(&self, first: usize, map: impl Fn([f64; N]) -> T + Sync + Send) -> Vec<T> {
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

/// What a file holds, before its polygons are cut up.
#[derive(Default)]
struct Content {
    vertices: Mesh,
    /// The greatest alpha of any vertex.
    alpha: u8,
    /// Whether each vertex is known to be used.
    is_tight: bool,
    corners: Vec<u32>,
    corner_uvs: Vec<[f32; 2]>,
    /// For each polygon, where its corners end.
    ends: Vec<u32>,
    /// For each polygon, its colour and the number of its texture; or none at all.
    looks: Vec<(Option<[u8; 4]>, u32)>,
}

pub fn read(bytes: &[u8], name: &str, mut references: References) -> Result<Model, ReadError> {
    let header = Header::read(bytes)?;
    let has = |names: &[&str]| header.elements.iter().any(|it| it.count > 0 && names.contains(&it.name.as_str()));
    if has(&["vertex"]) && !has(&["face", "tristrips"]) {
        return Err(ReadError::new("the file is a point cloud: it has no faces"));
    }
    let mut content = match header.encoding {
        Encoding::Text => Content::read(&header, Cursor::new(bytes, header.end..bytes.len())),
        order => {
            let big_endian = order == Encoding::BigEndian;
            Content::read(&header, Binary { rest: &bytes[header.end..], length: bytes.len(), big_endian })
        }
    }?;
    let textures: Vec<_> = header.textures.iter().map(|name| references.texture(name, None)).collect();
    let looks = Distinct::by(content.looks.len(), |polygon| content.looks[polygon]);
    let distinct = if content.looks.is_empty() { vec![(None, 0)] } else { gather(&content.looks, &looks.firsts) };
    // MeshLab writes colours of vertices and faces whether or not they are meant, and shows one kind at a time.
    let colors = &mut content.vertices.colors;
    let is_plain = colors.iter().all(|color| *color == colors[0]);
    let plain = colors.first().filter(|_| is_plain).map(|&[red, green, blue]| [red, green, blue, content.alpha]);
    let is_textured = textures.iter().any(Option::is_some);
    if is_plain || is_textured {
        colors.clear();
    }
    let material = |&(color, texture): &(Option<[u8; 4]>, u32)| {
        let color =
            if distinct.len() > 1 { color.or(plain) } else { plain.or(color) }.filter(|_| is_plain && !is_textured);
        // An alpha of 0 is that of a program that does not use it.
        let alpha = Some(color.map_or(content.alpha, |color| color[3])).filter(|&alpha| alpha > 0);
        Material {
            color: color.map(|[red, green, blue, _]| Color::from_bytes([red, green, blue])),
            opacity: alpha.map_or(1.0, |alpha| f32::from(alpha) / 255.0),
            texture: textures.get(texture as usize).cloned().flatten(),
            ..Material::default()
        }
    };
    let materials = distinct.iter().map(material).collect();
    let mut model = Model { materials, provenance: references.provenance, ..Model::default() };
    model.add_part(name, Geometry::Mesh(content.into_mesh(&looks.ids)), (0..distinct.len() as u32).collect());
    Ok(model)
}

impl Content {
    fn read<'a>(header: &Header, mut source: impl Source<'a>) -> Result<Self, ReadError> {
        let mut content = Self::default();
        let mut vertices = header.elements.iter().filter(|element| element.name == "vertex");
        let count = vertices.next().map_or(0, |element| element.count);
        for element in header.elements.iter().filter(|element| !element.properties.is_empty()) {
            if element.count.saturating_mul(element.properties.len()) > source.bytes_left() {
                let cause =
                    format!("the file is too short for {} of the element {}", element.count, quoted(&element.name));
                return Err(source.error(cause));
            }
            match element.name.as_str() {
                "vertex" => content.read_vertices(element, &mut source)?,
                "face"
                    if source.binary().and_then(|binary| content.read_triangles(element, count, binary)).is_some() => {}
                "face" | "tristrips" => content.read_polygons(element, count, &mut source)?,
                _ => read_rows(element, &mut source, |_| Ok(()))?,
            }
        }
        if content.vertices.positions.len() != count {
            return Err(ReadError::new("the file must have one element `vertex`, with x, y and z"));
        }
        Ok(content)
    }

    fn read_vertices<'a>(&mut self, element: &Element, source: &mut impl Source<'a>) -> Result<(), ReadError> {
        if (0..3).any(|column| element.find(column).is_none()) {
            return Err(source.error("the vertices lack x, y or z".to_owned()));
        }
        let (table, mesh) = (Table::read(element, source)?, &mut self.vertices);
        mesh.positions = table.map(0, |[x, y, z]| Vec3::new(x, y, z));
        if let Some(wrong) = first_not_finite(&mesh.positions) {
            return Err(ReadError::at(format_args!("vertex {wrong}"), NOT_FINITE));
        }
        mesh.set_own_normals(table.map(NORMAL, |[x, y, z]| [x as f32, y as f32, z as f32]));
        mesh.uvs = table.map(UV, |values: [f64; 2]| uv(&values));
        let [red, green, blue, alpha] = [COLOR, COLOR + 1, COLOR + 2, ALPHA].map(|column| element.channel(column));
        mesh.colors = table.map(COLOR, |[r, g, b]| [red(r), green(g), blue(b)]);
        if !mesh.colors.is_empty() {
            self.alpha = table.map(ALPHA, |[a]| alpha(a)).into_iter().max().unwrap_or(u8::MAX);
        }
        Ok(())
    }

    /// Reads faces on all threads if they are plain triangles and nothing is wrong with them, as is usual.
    fn read_triangles(&mut self, element: &Element, vertices: usize, binary: &mut Binary) -> Option<()> {
        let [list] = &element.properties[..] else { return None };
        let count =
            list.count.filter(|_| LISTS[0].contains(&list.name.as_str()) && self.vertices.triangles.is_empty())?;
        let (stride, big_endian, scalar) = (count.size() + 3 * list.scalar.size(), binary.big_endian, list.scalar);
        let (bytes, rest) = binary.rest.split_at_checked(stride.saturating_mul(element.count))?;
        let triangle = move |row: &[u8], count: Scalar, scalar: Scalar, big_endian| match count.integer(row, big_endian)
        {
            3 => scalar.triangle(&row[count.size()..], big_endian),
            _ => [u32::MAX; 3],
        };
        let bound = vertices.min(i32::MAX as usize);
        // Nearly all files have this layout, for which the loop has no choices to make.
        let (triangles, is_tight) = if let (Scalar::U8, Scalar::I32 | Scalar::U32, false) = (count, scalar, big_endian)
        {
            let rows = bytes.as_chunks::<13>().0;
            decode_triangles(rows.len(), bound, move |row| triangle(&rows[row], Scalar::U8, Scalar::U32, false))
        } else {
            decode_triangles(element.count, bound, move |row| {
                triangle(&bytes[row * stride..], count, scalar, big_endian)
            })
        };
        (is_tight || parallel::position(triangles.as_flattened(), |&vertex| vertex >= bound as u32).is_none()).then(
            || {
                (self.vertices.triangles, self.is_tight, binary.rest) = (triangles, is_tight, rest);
            },
        )
    }

    fn read_polygons<'a>(
        &mut self,
        element: &Element,
        vertices: usize,
        source: &mut impl Source<'a>,
    ) -> Result<(), ReadError> {
        let channels = [COLOR, COLOR + 1, COLOR + 2, ALPHA].map(|column| element.channel(column));
        let has_color = (COLOR..ALPHA).all(|column| element.find(column).is_some());
        let color = |columns: &[f64]| has_color.then(|| [0, 1, 2, 3].map(|at| channels[at](columns[COLOR + at])));
        let has_looks = element.find(COLOR).or(element.find(TEXTURE)).is_some();
        let is_strips = element.name == "tristrips";
        let vertex = |index: f64| match index as u32 {
            vertex if f64::from(vertex) == index && (vertex as usize) < vertices => Ok(vertex),
            _ => Err(format!("the index {index} is out of range: the file has {vertices} vertices")),
        };
        self.ends.reserve(element.count);
        self.corners.reserve(3 * element.count);
        read_rows(element, source, |Row { columns, lists: [indices, uvs, _] }| {
            if is_strips {
                for (step, window) in
                    indices.split(|&index| index == -1.0).flat_map(|strip| strip.windows(3).enumerate())
                {
                    let triangle = [vertex(window[step % 2])?, vertex(window[1 - step % 2])?, vertex(window[2])?];
                    if !is_collapsed(&triangle) {
                        self.corners.extend(triangle);
                        self.ends.push(self.corners.len() as u32);
                    }
                }
                return Ok(());
            }
            if !uvs.is_empty() && uvs.len() == 2 * indices.len() {
                self.corner_uvs.resize(self.corners.len(), [0.0; 2]);
                self.corner_uvs.extend(uvs.chunks(2).map(uv));
            }
            indices.iter().try_for_each(|&index| vertex(index).map(|vertex| self.corners.push(vertex)))?;
            self.ends.push(self.corners.len() as u32);
            self.looks.extend(has_looks.then(|| (color(columns), columns[TEXTURE] as u32)));
            Ok(())
        })
    }

    /// `faces` has the face of each polygon, or is empty.
    fn into_mesh(self, faces: &[u32]) -> Mesh {
        let Self { vertices: mut mesh, mut corners, mut corner_uvs, ends, is_tight, .. } = self;
        if !corner_uvs.is_empty() && mesh.triangles.is_empty() {
            corner_uvs.resize(corners.len(), [0.0; 2]);
            let split = Distinct::by(corners.len(), |corner| (corners[corner], corner_uvs[corner].map(f32::to_bits)));
            mesh.gather_vertices(&gather(&corners, &split.firsts));
            (mesh.uvs, corners) = (gather(&corner_uvs, &split.firsts), split.ids);
        }
        mesh.faces = vec![0; mesh.triangles.len()];
        mesh.triangles.reserve(ends.len());
        let mut start = 0;
        for (polygon, end) in ends.into_iter().enumerate() {
            let own = &corners[std::mem::replace(&mut start, end as usize)..end as usize];
            let position = |corner: usize| mesh.positions[own[corner] as usize];
            fill_polygon(own.len(), position, |triangle| mesh.triangles.push(triangle.map(|corner| own[corner])));
            mesh.faces.resize(mesh.triangles.len(), faces.get(polygon).copied().unwrap_or(0));
        }
        if !is_tight {
            mesh.drop_unused_vertices();
        }
        mesh
    }
}

fn uv(values: &[f64]) -> [f32; 2] {
    [values[0] as f32, values[1] as f32].map(|x| if x.is_finite() { x } else { 0.0 })
}

impl Element {
    /// The number of the property that is a column.
    fn find(&self, column: usize) -> Option<usize> {
        self.properties.iter().position(|it| it.count.is_none() && COLUMNS[column].contains(&it.name.as_str()))
    }

    /// The bytes that so many of its first properties take.
    fn size_of(&self, properties: usize) -> usize {
        self.properties[..properties].iter().map(|property| property.scalar.size()).sum()
    }

    /// Turns a column's values into bytes of colour. A missing column is at its fullest.
    fn channel(&self, column: usize) -> impl Fn(f64) -> u8 + use<> {
        let scale = self.find(column).map(|at| match self.properties[at].scalar {
            Scalar::F32 | Scalar::F64 => 255.0,
            Scalar::U16 => 1.0 / 257.0,
            _ => 1.0,
        });
        move |value| scale.map_or(u8::MAX, |scale| (value * scale + 0.5) as u8)
    }
}

#[inline]
fn read_rows<'a>(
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
