//! Reading PLY: vertices with normals, colours and texture coordinates; polygons and strips.

use super::header::{Element, Encoding, Header, Scalar};
use crate::formats::ReadError;
use crate::formats::references::{References, quoted};
use crate::formats::text::Cursor;
use crate::geom::Vec3;
use crate::mesh::{Distinct, Mesh, fill_polygon, gather, is_collapsed};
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
/// The lists that are read.
const LISTS: [&[&str]; 2] = [&["vertex_indices", "vertex_index"], &["texcoord"]];

/// The numbers after the header.
trait Source {
    fn number(&mut self, scalar: Scalar) -> Result<f64, ReadError>;
    fn bytes_left(&self) -> usize;
    fn error(&self, cause: String) -> ReadError;
}

impl Source for Cursor<'_> {
    #[inline]
    fn number(&mut self, _: Scalar) -> Result<f64, ReadError> {
        self.seek_word();
        self.any_number().ok_or_else(|| self.expected("a number"))
    }

    fn bytes_left(&self) -> usize {
        self.left()
    }

    fn error(&self, cause: String) -> ReadError {
        Cursor::error(self, cause)
    }
}

struct Binary<'a> {
    rest: &'a [u8],
    length: usize,
    big_endian: bool,
}

impl Binary<'_> {
    /// The next bytes, least significant first.
    #[inline]
    fn take<const N: usize>(&mut self) -> Result<[u8; N], ReadError> {
        let Some((&(mut bytes), rest)) = self.rest.split_first_chunk::<N>() else {
            return Err(self.error("the file is cut off".to_owned()));
        };
        self.rest = rest;
        if self.big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }
}

impl Source for Binary<'_> {
    #[inline(always)]
    fn number(&mut self, scalar: Scalar) -> Result<f64, ReadError> {
        Ok(match scalar {
            Scalar::I8 => i8::from_le_bytes(self.take()?).into(),
            Scalar::U8 => u8::from_le_bytes(self.take()?).into(),
            Scalar::I16 => i16::from_le_bytes(self.take()?).into(),
            Scalar::U16 => u16::from_le_bytes(self.take()?).into(),
            Scalar::I32 => i32::from_le_bytes(self.take()?).into(),
            Scalar::U32 => u32::from_le_bytes(self.take()?).into(),
            Scalar::F32 => f32::from_le_bytes(self.take()?).into(),
            Scalar::F64 => f64::from_le_bytes(self.take()?),
        })
    }

    fn bytes_left(&self) -> usize {
        self.rest.len()
    }

    #[cold]
    fn error(&self, cause: String) -> ReadError {
        ReadError::at(format_args!("byte {}", self.length - self.rest.len()), cause)
    }
}

/// One item of an element. The last column and the last list take what is not read.
#[derive(Default)]
struct Row {
    columns: [f64; COLUMNS.len() + 1],
    lists: [Vec<f64>; LISTS.len() + 1],
}

/// What a file holds, before its polygons are cut up.
#[derive(Default)]
struct Content {
    vertices: Mesh,
    /// The greatest alpha of any vertex.
    alpha: u8,
    corners: Vec<u32>,
    corner_uvs: Vec<[f32; 2]>,
    /// For each polygon, where its corners end.
    ends: Vec<u32>,
    /// For each polygon, its colour and the number of its texture; or none at all.
    looks: Vec<(Option<[u8; 4]>, u32)>,
}

pub fn read(bytes: &[u8], name: &str, mut references: References) -> Result<Model, ReadError> {
    let header = Header::read(bytes)?;
    let mut content = match header.encoding {
        Encoding::Text => Content::read(&header, Cursor::new(bytes, header.end..bytes.len())),
        order => {
            let big_endian = order == Encoding::BigEndian;
            Content::read(&header, Binary { rest: &bytes[header.end..], length: bytes.len(), big_endian })
        }
    }?;
    if content.ends.is_empty() && !content.vertices.positions.is_empty() {
        return Err(ReadError::new("the file is a point cloud: it has no faces"));
    }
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
    fn read(header: &Header, mut source: impl Source) -> Result<Self, ReadError> {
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
                "face" | "tristrips" => content.read_polygons(element, count, &mut source)?,
                _ => read_rows(element, &mut source, |_| Ok(()))?,
            }
        }
        if content.vertices.positions.len() != count {
            return Err(ReadError::new("the file must have one element `vertex`, with x, y and z"));
        }
        Ok(content)
    }

    fn read_vertices(&mut self, element: &Element, source: &mut impl Source) -> Result<(), ReadError> {
        let has =
            |columns: std::ops::Range<usize>| columns.into_iter().all(|column| element.scalar_of(column).is_some());
        if !has(0..3) {
            return Err(source.error("the vertices lack x, y or z".to_owned()));
        }
        let (has_normals, has_uvs, color) = (has(NORMAL..UV), has(UV..COLOR), element.color_reader());
        let (mesh, mut normals) = (&mut self.vertices, Vec::new());
        mesh.positions.reserve(element.count);
        read_rows(element, source, |Row { columns, .. }| {
            let position = Vec3::new(columns[0], columns[1], columns[2]);
            if !position.iter().all(|x| x.is_finite()) {
                return Err("a coordinate is not finite".to_owned());
            }
            mesh.positions.push(position);
            normals.extend(has_normals.then(|| [0, 1, 2].map(|axis| columns[NORMAL + axis] as f32)));
            mesh.uvs.extend(has_uvs.then(|| uv(&columns[UV..])));
            if let Some([red, green, blue, alpha]) = color(columns) {
                mesh.colors.push([red, green, blue]);
                self.alpha = self.alpha.max(alpha);
            }
            Ok(())
        })?;
        mesh.set_own_normals(normals);
        Ok(())
    }

    fn read_polygons(&mut self, element: &Element, vertices: usize, source: &mut impl Source) -> Result<(), ReadError> {
        let color = element.color_reader();
        let has_looks = element.scalar_of(COLOR).or(element.scalar_of(TEXTURE)).is_some();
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
        let Self { vertices: mut mesh, mut corners, mut corner_uvs, ends, .. } = self;
        if !corner_uvs.is_empty() {
            corner_uvs.resize(corners.len(), [0.0; 2]);
            let split = Distinct::by(corners.len(), |corner| (corners[corner], corner_uvs[corner].map(f32::to_bits)));
            mesh.gather_vertices(&gather(&corners, &split.firsts));
            (mesh.uvs, corners) = (gather(&corner_uvs, &split.firsts), split.ids);
        }
        mesh.triangles.reserve(ends.len());
        let mut start = 0;
        for (polygon, end) in ends.into_iter().enumerate() {
            let own = &corners[std::mem::replace(&mut start, end as usize)..end as usize];
            let position = |corner: usize| mesh.positions[own[corner] as usize];
            fill_polygon(own.len(), position, |triangle| mesh.triangles.push(triangle.map(|corner| own[corner])));
            mesh.faces.resize(mesh.triangles.len(), faces.get(polygon).copied().unwrap_or(0));
        }
        mesh.drop_unused_vertices();
        mesh
    }
}

fn uv(values: &[f64]) -> [f32; 2] {
    [values[0] as f32, values[1] as f32].map(|x| if x.is_finite() { x } else { 0.0 })
}

impl Element {
    fn scalar_of(&self, column: usize) -> Option<Scalar> {
        let mut scalars = self.properties.iter().filter(|property| property.count.is_none());
        scalars.find(|property| COLUMNS[column].contains(&property.name.as_str())).map(|property| property.scalar)
    }

    /// Gives a row's colour and alpha, if the element has colours.
    fn color_reader(&self) -> impl Fn(&[f64]) -> Option<[u8; 4]> + use<> {
        let scale = |column| match self.scalar_of(column)? {
            Scalar::F32 | Scalar::F64 => Some(255.0),
            Scalar::U16 => Some(1.0 / 257.0),
            _ => Some(1.0),
        };
        let scales = [COLOR, COLOR + 1, COLOR + 2, ALPHA].map(scale);
        move |columns| {
            let channel = |channel: usize| scales[channel].map(|scale| (columns[COLOR + channel] * scale + 0.5) as u8);
            Some([channel(0)?, channel(1)?, channel(2)?, channel(3).unwrap_or(u8::MAX)])
        }
    }
}

#[inline]
fn read_rows(
    element: &Element,
    source: &mut impl Source,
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
