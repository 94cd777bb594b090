//! The images of a scene that is being written, each once.

use std::sync::Arc;

use super::Companion;
use super::names::file_name;
use crate::scene::Texture;

/// Images as PNG or JPEG files, in order of first use.
#[derive(Default)]
pub struct Textures {
    pub seen: Vec<Arc<Texture>>,
    pub files: Vec<(Vec<u8>, image::ImageFormat)>,
}

impl Textures {
    /// The number of an image in `files`.
    pub fn index(&mut self, texture: &Arc<Texture>) -> usize {
        self.seen.iter().position(|seen| Arc::ptr_eq(seen, texture)).unwrap_or_else(|| {
            let (bytes, format) = texture.encoded();
            self.seen.push(texture.clone());
            self.files.push((bytes.into_owned(), format));
            self.files.len() - 1
        })
    }

    /// The name of an image beside a model with the given stem.
    pub fn file(&mut self, texture: &Arc<Texture>, stem: &str) -> String {
        let index = self.index(texture);
        name(stem, index, self.files[index].1)
    }

    pub fn companions(self, stem: &str) -> impl Iterator<Item = Companion> {
        self.files
            .into_iter()
            .enumerate()
            .map(|(index, (bytes, format))| Companion { name: name(stem, index, format), bytes })
    }
}

fn name(stem: &str, index: usize, format: image::ImageFormat) -> String {
    format!("{}-texture-{}.{}", file_name(stem), index + 1, format.extensions_str()[0])
}
