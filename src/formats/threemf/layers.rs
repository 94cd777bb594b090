//! Layers of colours and images, blended as chapter 5 of the 3MF materials extension says.

use std::sync::Arc;

use crate::formats::references::References;
use crate::scene::{Texture, srgb};

/// One layer of a surface.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layer {
    /// The id of its image; without one, its colour counts.
    pub image: Option<u32>,
    pub color: [u8; 4],
    /// Whether it multiplies what is below. Otherwise it covers that as far as its alpha says.
    pub multiplies: bool,
}

/// The colour of layers from the bottom up, each given with whether it multiplies. The lowest is opaque.
pub fn blend(layers: impl IntoIterator<Item = ([u8; 4], bool)>) -> [u8; 3] {
    let mut layers = layers.into_iter();
    let lowest = layers.next().map_or([u8::MAX; 3], |([red, green, blue, _], _)| [red, green, blue]);
    layers.fold(lowest, |below, ([red, green, blue, alpha], multiplies)| match alpha {
        0 if !multiplies => below,
        u8::MAX if !multiplies => [red, green, blue],
        _ => {
            let [below, own] = [below, [red, green, blue]].map(srgb::decode);
            let mix = |at: usize| below[at] + (own[at] - below[at]) * f32::from(alpha) / 255.0;
            srgb::encode([0, 1, 2].map(|at| if multiplies { below[at] * own[at] } else { mix(at) }))
        }
    })
}

/// Layers as one opaque texture, as fine as the finest of their `images`. A layer whose image is lost is left out.
pub fn flatten(layers: &[Layer], images: &[Option<Arc<Texture>>], references: &mut References) -> Option<Arc<Texture>> {
    let (top, finest) = (images.iter().flatten().last()?, images.iter().flatten().max_by_key(|it| it.image().len())?);
    if let [_] = layers {
        return references.variant(top.clone(), top.tiling(), Some(0));
    }
    let kept: Vec<_> =
        layers.iter().zip(images).filter(|(layer, image)| layer.image.is_some() == image.is_some()).collect();
    references.derived(finest, top.tiling(), |flat| {
        let (width, height) = flat.dimensions();
        let scaled =
            |at: u32, from: u32, to: u32| ((2 * u64::from(at) + 1) * u64::from(to) / (2 * u64::from(from))) as u32;
        for (x, y, texel) in flat.enumerate_pixels_mut() {
            let [red, green, blue] = blend(kept.iter().map(|(layer, texture)| {
                let image = texture.as_ref().map(|texture| texture.image());
                let own =
                    image.map(|image| image[(scaled(x, width, image.width()), scaled(y, height, image.height()))].0);
                (own.unwrap_or(layer.color), layer.multiplies)
            }));
            *texel = [red, green, blue, u8::MAX].into();
        }
    })
}
