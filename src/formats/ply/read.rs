//! Reading PLY: vertices with normals, colours and texture coordinates; polygons and strips.

use super::header::{Element, Encoding, Header};
use super::source::{Binary, Source};
use super::table::{ALPHA, COLOR, Channel, NORMAL, NOT_FINITE, Row, TEXTURE, Table, UV, read_rows};
use crate::formats::ReadError;
use crate::formats::references::{References, quoted};
use crate::formats::text::Cursor;
use crate::geom::Vec3;
use crate::mesh::{Distinct, Mesh, fill_polygon, first_not_finite, gather, is_collapsed};
use crate::parallel::{self, CHUNK, map_many};
use crate::scene::{Color, Geometry, Material, Model};

/// A face's colour, and the number of its texture.
type Look = (Option<[u8; 4]>, u32);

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
    looks: Vec<Look>,
    /// For each polygon, the number of its look; or none at all.
    look_numbers: Vec<u32>,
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
    let looks = Distinct::by(content.looks.len(), |number| content.looks[number]);
    let distinct = if content.looks.is_empty() { vec![(None, 0)] } else { gather(&content.looks, &looks.firsts) };
    // MeshLab writes colours of vertices and faces whether or not they are meant, and shows one kind at a time.
    let colors = &mut content.vertices.colors;
    let is_plain = colors.iter().all(|color| *color == colors[0]);
    let plain = colors.first().filter(|_| is_plain).map(|&[red, green, blue]| [red, green, blue, content.alpha]);
    let is_textured = textures.iter().any(Option::is_some);
    if is_plain || is_textured {
        colors.clear();
    }
    let material = |&(color, texture): &Look| {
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
                "face" if source.binary().and_then(|binary| content.read_table(element, count, binary)).is_some() => {}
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
        let [red, green, blue, alpha] = element.channels();
        mesh.colors = table.map(COLOR, |[r, g, b]| [red.byte(r), green.byte(g), blue.byte(b)]);
        if !mesh.colors.is_empty() {
            self.alpha = table.map(ALPHA, |[a]| alpha.byte(a)).into_iter().max().unwrap_or(u8::MAX);
        }
        Ok(())
    }

    /// Reads faces on all threads if they have one number of corners and nothing is wrong with them, as is usual.
    fn read_table(&mut self, element: &Element, vertices: usize, binary: &mut Binary) -> Option<()> {
        let (table, rest) = Table::in_place(element, binary)?;
        let (indices, sides) = table.lists[0].filter(|_| self.vertices.triangles.is_empty() && self.ends.is_empty())?;
        let uvs = table.lists[1].filter(|&(_, length)| length == 2 * sides);
        let bound = vertices.min(i32::MAX as usize);
        let are_in_range = |corners: &[u32]| parallel::position(corners, |&vertex| vertex >= bound as u32).is_none();
        if sides == 3 && uvs.is_none() {
            let (triangles, is_tight) = table.triangles(indices, bound)?;
            (is_tight || are_in_range(triangles.as_flattened())).then_some(())?;
            (self.vertices.triangles, self.is_tight) = (triangles, is_tight);
        } else {
            table.is_even().then_some(())?;
            let corners = map_many(sides * element.count, |at| table.index(at / sides, indices, at % sides));
            self.corners = Some(corners).filter(|corners| are_in_range(corners))?;
            self.ends = map_many(element.count, |row| ((row + 1) * sides) as u32);
            if let Some((place, _)) = uvs {
                let pair = |at: usize| [0, 1].map(|axis| table.value(at / sides, place, 2 * (at % sides) + axis));
                self.corner_uvs = map_many(self.corners.len(), |at| uv(&pair(at)));
            }
        }
        if let Some(looks) = Looks::of(element) {
            let Distinct { ids, firsts } = table.distinct(COLOR..=TEXTURE);
            self.looks = map_many(firsts.len(), |at| looks.get(|column| table.column(firsts[at] as usize, column)));
            self.look_numbers = ids;
        }
        binary.rest = rest;
        Some(())
    }

    fn read_polygons<'a>(
        &mut self,
        element: &Element,
        vertices: usize,
        source: &mut impl Source<'a>,
    ) -> Result<(), ReadError> {
        let looks = Looks::of(element);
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
            if let Some(looks) = &looks {
                self.look_numbers.push(self.looks.len() as u32);
                self.looks.push(looks.get(|column| columns[column]));
            }
            Ok(())
        })
    }

    /// `faces` has the face of each look.
    fn into_mesh(self, faces: &[u32]) -> Mesh {
        let faces = gather(faces, &self.look_numbers);
        let Self { vertices: mut mesh, mut corners, mut corner_uvs, ends, is_tight, .. } = self;
        if !corner_uvs.is_empty() && mesh.triangles.is_empty() {
            corner_uvs.resize(corners.len(), [0.0; 2]);
            let split = Distinct::by(corners.len(), |corner| (corners[corner], corner_uvs[corner].map(f32::to_bits)));
            mesh.gather_vertices(&gather(&corners, &split.firsts));
            (mesh.uvs, corners) = (gather(&corner_uvs, &split.firsts), split.ids);
        }
        let (direct, faces) = faces.split_at(mesh.triangles.len().min(faces.len()));
        mesh.faces = if direct.len() == mesh.triangles.len() { direct.to_vec() } else { vec![0; mesh.triangles.len()] };
        let more = corners.len().saturating_sub(2 * ends.len());
        mesh.triangles.reserve(more);
        mesh.faces.reserve(more);
        let fill = |chunk: usize| {
            let (mut triangles, mut own_faces) = (Vec::new(), Vec::new());
            for polygon in chunk * CHUNK..ends.len().min((chunk + 1) * CHUNK) {
                let own =
                    &corners[polygon.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[polygon] as usize];
                let position = |corner: usize| mesh.positions[own[corner] as usize];
                fill_polygon(own.len(), position, |[a, b, c]| triangles.push([own[a], own[b], own[c]]));
                own_faces.resize(triangles.len(), faces.get(polygon).copied().unwrap_or(0));
            }
            (triangles, own_faces)
        };
        parallel::join_in_order(ends.len().div_ceil(CHUNK), fill, |(triangles, faces)| {
            mesh.triangles.extend(triangles);
            mesh.faces.extend(faces);
        });
        if !is_tight {
            mesh.drop_unused_vertices();
        }
        mesh
    }
}

/// How the columns of an element give the look of each face.
struct Looks {
    channels: Option<[Channel; 4]>,
}

impl Looks {
    /// `None` where it says nothing of that.
    fn of(element: &Element) -> Option<Self> {
        let has_color = (COLOR..ALPHA).all(|column| element.find(column).is_some());
        element.find(COLOR).or(element.find(TEXTURE)).map(|_| Self { channels: has_color.then(|| element.channels()) })
    }

    #[inline(always)]
    fn get(&self, column: impl Fn(usize) -> f64) -> Look {
        let color = |[red, green, blue, alpha]: [Channel; 4]| {
            [
                red.byte(column(COLOR)),
                green.byte(column(COLOR + 1)),
                blue.byte(column(COLOR + 2)),
                alpha.byte(column(ALPHA)),
            ]
        };
        (self.channels.map(color), column(TEXTURE) as u32)
    }
}

fn uv(values: &[f64]) -> [f32; 2] {
    [values[0] as f32, values[1] as f32].map(|x| if x.is_finite() { x } else { 0.0 })
}
