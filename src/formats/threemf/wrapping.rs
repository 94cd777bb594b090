//! The textures of a 3MF file that is being written: for each image, one group with the coordinates of all its uses.

use std::io;

use super::push_element;
use crate::formats::bodies::Body;
use crate::formats::stream::write_sections;
use crate::formats::{Companion, Sink, Textures};
use crate::mesh::{Distinct, float_key};
use crate::scene::{Material, Tiling};

const FOLDER: &str = "3D/Textures";

/// The id of a group, and the entry of it that each corner of a triangle takes.
pub type Wrap = (u32, [u32; 3]);

pub struct Wrapping {
    /// Each image has two ids from this one on: its own and its group's.
    first_id: usize,
    /// Each image, under its path in the package, with its media type.
    pub images: Vec<(Companion, &'static str)>,
    tilings: Vec<[Tiling; 2]>,
    groups: Vec<Vec<[f32; 2]>>,
    /// For each body, the wrap of each triangle, or none at all.
    pub wraps: Vec<Vec<Option<Wrap>>>,
}

impl Wrapping {
    pub fn new(bodies: &[Body], materials: &[Material], first_id: usize) -> Self {
        let (mut textures, mut groups) = (Textures::default(), Vec::new());
        let wrap_body = |body: &Body| {
            let (uvs, rounded) = (&body.part.mesh.uvs, &body.rounded);
            let texture = |&id: &u32| materials[id as usize].texture.as_ref().filter(|_| !uvs.is_empty());
            let images: Vec<Option<usize>> =
                body.materials.iter().map(|id| Some(textures.index(texture(id)?))).collect();
            if images.iter().all(Option::is_none) {
                return Vec::new();
            }
            groups.resize(textures.files.len(), Vec::new());
            let image = |triangle: usize| images[rounded.faces[triangle] as usize];
            let corners = rounded.triangles.as_flattened();
            let uv = |corner: usize| uvs[corners[corner] as usize];
            let distinct = Distinct::by(corners.len(), |corner| (image(corner / 3), float_key(&uv(corner))));
            let add_entry = |&first: &u32| {
                let Some(image) = image(first as usize / 3) else { return 0 };
                groups[image].push(uv(first as usize));
                groups[image].len() as u32 - 1
            };
            let entries: Vec<u32> = distinct.firsts.iter().map(add_entry).collect();
            let wrap = |(triangle, ids): (usize, &[u32; 3])| {
                Some(((first_id + 2 * image(triangle)? + 1) as u32, ids.map(|id| entries[id as usize])))
            };
            distinct.ids.as_chunks().0.iter().enumerate().map(wrap).collect()
        };
        let wraps = bodies.iter().map(wrap_body).collect();
        let types: Vec<&str> = textures.files.iter().map(|(_, format)| format.to_mime_type()).collect();
        let tilings = textures.seen.iter().map(|texture| texture.tiling()).collect();
        let in_folder = |image: Companion| Companion { name: format!("{FOLDER}/{}", image.name), ..image };
        Self {
            first_id,
            images: textures.companions("model").map(in_folder).zip(types).collect(),
            tilings,
            groups,
            wraps,
        }
    }

    pub fn write_resources(&self, out: &mut Sink) -> io::Result<()> {
        write_sections(out, self.groups.iter().map(Vec::len), |index, range, buffer| {
            let (id, (Companion { name, .. }, kind)) = (self.first_id + 2 * index, &self.images[index]);
            // A group may not be empty.
            if range.start == 0 && range.end > 0 {
                let [u, v] = self.tilings[index].map(|tiling| match tiling {
                    Tiling::Repeat => "wrap",
                    Tiling::Mirror => "mirror",
                    Tiling::Clamp => "clamp",
                });
                buffer.extend(format!("<m:texture2d id=\"{id}\" path=\"/{name}\" contenttype=\"{kind}\"").bytes());
                buffer.extend(format!(" tilestyleu=\"{u}\" tilestylev=\"{v}\"/>\n").bytes());
                buffer.extend(format!("<m:texture2dgroup id=\"{}\" texid=\"{id}\">\n", id + 1).bytes());
            }
            for &uv in &self.groups[index][range.clone()] {
                push_element(buffer, ["<m:tex2coord u=\"", "\" v=\""], uv);
            }
            if range.end == self.groups[index].len() && range.end > 0 {
                buffer.extend(b"</m:texture2dgroup>\n");
            }
        })
    }
}
