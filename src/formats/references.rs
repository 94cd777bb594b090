//! The other files that a model names.
//!
//! A model may come from anyone, so a reference never reaches the network and never copies an arbitrary file into an
//! output: a texture must decode as an image, and a buffer must lie under the model's folder.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use image::{ImageError, RgbaImage};
use rustc_hash::FxHashMap;

use super::Content;
use crate::scene::{Provenance, Texture, Tiling};

/// The largest file of materials, or image, that is read.
const MAX_BYTES: u64 = 256 << 20;
/// What the textures of one model may take in memory. A small file can use one large image in many ways.
const MAX_TEXTURE_BYTES: u64 = 8 << 30;

/// A texture, with the tiling and the cutoff that it is used with.
type Usage = (*const Texture, [Tiling; 2], Option<u8>);

/// Reads the files that one model names, and keeps account of them.
#[derive(Default)]
pub struct References {
    /// `None` for a model from a pipe.
    folder: Option<PathBuf>,
    textures: FxHashMap<PathBuf, Option<Arc<Texture>>>,
    /// The texture for each usage, after its original, which keeps the key's address from being reused.
    variants: FxHashMap<Usage, (Arc<Texture>, Option<Arc<Texture>>)>,
    texture_bytes: u64,
    pub provenance: Provenance,
}

impl References {
    pub fn new(model: Option<&Path>) -> Self {
        let folder = model.and_then(Path::parent).map(|folder| Path::new(".").join(folder));
        Self { folder, ..Self::default() }
    }

    pub fn warn(&mut self, warning: String) {
        // A broken file can repeat a fault without end.
        if self.provenance.warnings.len() < 100 && !self.provenance.warnings.contains(&warning) {
            self.provenance.warnings.push(warning);
        }
    }

    /// The file that a name means, relative to the file `from` or else to the model. The name may be spelled as on
    /// Windows, and the file may have been moved beside the model.
    pub fn find(&self, name: &str, from: Option<&Path>) -> Option<PathBuf> {
        let name = name.trim_matches('"').replace('\\', "/");
        let last = name.rsplit('/').next()?;
        let is_remote = name.starts_with("//") || name.contains("://");
        let folders = from.and_then(Path::parent).into_iter().chain(self.folder.as_deref());
        let names = [if is_remote { last } else { &name }, last];
        names.into_iter().find_map(|name| folders.clone().find_map(|folder| in_any_case(folder, Path::new(name))))
    }

    /// The content of a file that was found, with a warning where it cannot be had.
    pub fn read(&mut self, path: &Path) -> Option<Vec<u8>> {
        self.provenance.files.push(path.to_owned());
        let too_large = path.metadata().is_ok_and(|metadata| metadata.len() > MAX_BYTES);
        let bytes = if too_large {
            Err(std::io::Error::other(format!("it is over {} MiB", MAX_BYTES >> 20)))
        } else {
            std::fs::read(path)
        };
        bytes.map_err(|error| self.warn(format!("cannot read {}: {error}", path.display()))).ok()
    }

    /// The image that a name means, with a warning where there is none.
    pub fn texture(&mut self, name: &str, from: Option<&Path>) -> Option<Arc<Texture>> {
        let Some(path) = self.find(name, from) else {
            self.warn(format!("the texture {} is missing", quoted(name)));
            return None;
        };
        if let Some(known) = self.textures.get(&path) {
            return known.clone();
        }
        let texture = self.read(&path).and_then(|bytes| self.decode(name, &bytes));
        self.textures.insert(path, texture.clone());
        texture
    }

    /// An image from its bytes, with a warning where they are none.
    pub fn decode(&mut self, name: &str, bytes: &[u8]) -> Option<Arc<Texture>> {
        self.afford(0)?;
        let failed = |error| {
            let cause =
                if let ImageError::Limits(_) = error { "it would take over 512 MiB".into() } else { error.to_string() };
            self.warn(format!("the texture {} is left out: {cause}", quoted(name)));
        };
        let texture = Texture::decode(bytes).map_err(failed).ok()?;
        self.afford(texture.image().len()).map(|()| Arc::new(texture))
    }

    /// A texture with a tiling. With a cutoff, a texel is opaque if its alpha reaches that, and otherwise clear.
    pub fn variant(&mut self, texture: Arc<Texture>, tiling: [Tiling; 2], cutoff: Option<u8>) -> Option<Arc<Texture>> {
        let usage = (Arc::as_ptr(&texture), tiling, cutoff);
        if let Some((_, known)) = self.variants.get(&usage) {
            return known.clone();
        }
        let cut = |alpha: u8| cutoff.map_or(alpha, |cutoff| if alpha >= cutoff { u8::MAX } else { 0 });
        let variant = if cutoff.is_some() && texture.alphas().any(|alpha| cut(alpha) != alpha) {
            self.derived(&texture, tiling, |image| image.pixels_mut().for_each(|texel| texel[3] = cut(texel[3])))
        } else if tiling == texture.tiling() {
            Some(texture.clone())
        } else {
            Some(Arc::new(Texture::clone(&texture).tiled(tiling)))
        };
        self.variants.insert(usage, (texture, variant.clone()));
        variant
    }

    /// A changed copy of a texture, if there is room for it.
    pub fn derived(
        &mut self,
        of: &Texture,
        tiling: [Tiling; 2],
        change: impl FnOnce(&mut RgbaImage),
    ) -> Option<Arc<Texture>> {
        self.afford(of.image().len())?;
        let mut image = of.image().clone();
        change(&mut image);
        Some(Arc::new(Texture::new(image).tiled(tiling)))
    }

    fn afford(&mut self, bytes: usize) -> Option<()> {
        self.texture_bytes += bytes as u64;
        if self.texture_bytes > MAX_TEXTURE_BYTES {
            self.warn(format!(
                "some textures are left out: together they would take over {} GiB",
                MAX_TEXTURE_BYTES >> 30
            ));
            return None;
        }
        Some(())
    }

    /// The file that a name means, which must lie under the model's folder, links followed.
    pub fn find_within(&mut self, name: &str, from: Option<&Path>) -> Result<PathBuf, String> {
        let path = self.find(name, from).ok_or_else(|| format!("the file {} is missing", quoted(name)))?;
        let folder = self.folder.as_deref().and_then(|folder| folder.canonicalize().ok());
        if !folder.zip(path.canonicalize().ok()).is_some_and(|(folder, path)| path.starts_with(folder)) {
            return Err(format!("the file {} lies outside the model's folder", quoted(name)));
        }
        self.provenance.files.push(path.clone());
        Ok(path)
    }

    /// The content of a file under the model's folder.
    pub fn buffer(&mut self, name: &str) -> Result<Content, String> {
        Content::read(&self.find_within(name, None)?).map_err(|error| format!("cannot read {}: {error}", quoted(name)))
    }
}

/// A name from a file, fit to be shown in a message.
pub fn quoted(name: &str) -> String {
    format!("`{}`", name.chars().take(200).map(|c| if c.is_control() { ' ' } else { c }).collect::<String>())
}

/// The regular file at a path from a folder, whose names may be in another letter case.
fn in_any_case(folder: &Path, path: &Path) -> Option<PathBuf> {
    let step = |folder: PathBuf, component: Component| {
        let exact = folder.join(component);
        if exact.exists() {
            return Some(exact);
        }
        let names = folder.read_dir().ok()?.flatten().map(|entry| entry.file_name());
        names.filter(|name| name.eq_ignore_ascii_case(component)).min().map(|name| folder.join(name))
    };
    let found = path.components().try_fold(folder.to_owned(), step).filter(|found| found.is_file())?;
    Some(found.strip_prefix(".").unwrap_or(&found).components().collect())
}

#[test]
fn textures_past_their_total_are_left_out_with_a_warning() {
    let file = Texture::new(RgbaImage::new(2, 2)).encoded().0.into_owned();
    let mut references = References { texture_bytes: MAX_TEXTURE_BYTES - 16, ..References::default() };
    let last = references.decode("a", &file).unwrap();
    assert!(references.provenance.warnings.is_empty());
    assert!(references.variant(last, Default::default(), Some(0)).is_none() && references.decode("b", &file).is_none());
    assert_eq!(references.provenance.warnings, ["some textures are left out: together they would take over 8 GiB"]);
}
