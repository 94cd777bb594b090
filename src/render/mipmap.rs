//! Textures made ready for sampling: linear, premultiplied, and halved down to one texel.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, i32x8};

use super::lanes::LANES;
use crate::scene::{Color, Texture};

const FULL: f32 = u16::MAX as f32;

/// What an image's numbers mean.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Colors,
    /// Numbers to be taken as they are, such as normals.
    Data,
}

pub struct Mipmap {
    levels: Vec<Level>,
    pub opaque: bool,
}

/// Rows run from the bottom up.
struct Level {
    size: [usize; 2],
    texels: Vec<[u16; 4]>,
}

impl Mipmap {
    pub fn new(texture: &Texture, content: Content) -> Self {
        let image = texture.image();
        let table: [u32; 256] = std::array::from_fn(|byte| {
            let color = Color::from_bytes([byte as u8; 3]);
            (if content == Content::Colors { color.linear()[0] } else { color.0[0] } * FULL + 0.5) as u32
        });
        let texel = |&[red, green, blue, alpha]: &[u8; 4]| {
            let alpha = if content == Content::Colors { u32::from(alpha) } else { 255 };
            let weighted = |byte: u8| (table[usize::from(byte)] * alpha / 255) as u16;
            [weighted(red), weighted(green), weighted(blue), alpha as u16 * 257]
        };
        let size = [image.width() as usize, image.height() as usize];
        let mut texels = Vec::with_capacity(size[0] * size[1]);
        image.as_chunks().0.chunks(size[0]).rev().for_each(|row| texels.extend(row.iter().map(texel)));
        let opaque = texels.iter().all(|texel| texel[3] == u16::MAX);
        Self { levels: std::iter::successors(Some(Level { size, texels }), Level::halved).collect(), opaque }
    }

    /// The width and height of the finest level.
    pub fn size(&self) -> [f32; 2] {
        self.levels[0].size.map(|side| side as f32)
    }

    /// Trilinear samples at eight places, of which the first `count` matter. `footprint` is the square of a pixel's
    /// width in texels. Returns red, green, blue and alpha.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, [u, v]: [f32x8<S>; 2], footprint: f32x8<S>, count: usize) -> [f32x8<S>; 4] {
        let simd = u.simd;
        // A float's bits, read as a whole number, are close to its logarithm.
        let bits: i32x8<S> = footprint.simd_gt(1.0).select(footprint, f32x8::splat(simd, 1.0)).bitcast();
        let depth = (bits - (127 << 23)).min((self.levels.len() as i32 - 1) << 24);
        let (u, v) = (super::lanes::saturate(u - u.floor()), super::lanes::saturate(v - v.floor()));
        let mut planes = [[0.0; LANES]; 4];
        for lane in 0..count.min(LANES) {
            let (level, share) = ((depth[lane] >> 24) as usize, (depth[lane] & 0xff_ffff) as f32 / (1 << 24) as f32);
            let mut texel = self.levels[level].bilinear(simd, u[lane], v[lane]);
            if share > 0.0 {
                texel += (self.levels[level + 1].bilinear(simd, u[lane], v[lane]) - texel) * share;
            }
            for (plane, channel) in planes.iter_mut().zip(*(texel * (1.0 / FULL))) {
                plane[lane] = channel;
            }
        }
        let [red, green, blue, alpha] = planes;
        [red.simd_into(simd), green.simd_into(simd), blue.simd_into(simd), alpha.simd_into(simd)]
    }
}

impl Level {
    fn halved(&self) -> Option<Self> {
        let [width, height] = self.size;
        let size = self.size.map(|side| side.div_ceil(2));
        let mut texels = Vec::with_capacity(size[0] * size[1]);
        for y in 0..size[1] {
            let rows = [2 * y, (2 * y + 1).min(height - 1)].map(|row| &self.texels[row * width..][..width]);
            texels.extend((0..size[0]).map(|x| {
                let (left, right) = (2 * x, (2 * x + 1).min(width - 1));
                let four = [rows[0][left], rows[0][right], rows[1][left], rows[1][right]];
                std::array::from_fn(|channel| {
                    ((four.iter().map(|texel| u32::from(texel[channel])).sum::<u32>() + 2) / 4) as u16
                })
            }));
        }
        (size != self.size).then_some(Self { size, texels })
    }

    /// At coordinates from 0 to 1.
    #[inline(always)]
    fn bilinear<S: Simd>(&self, simd: S, u: f32, v: f32) -> f32x4<S> {
        let ([left, right], across) = neighbours(u, self.size[0]);
        let ([low, high], up) = neighbours(v, self.size[1]);
        let (low, high) = (low * self.size[0], high * self.size[0]);
        let (a, b) = (self.texel(simd, low + left), self.texel(simd, low + right));
        let (c, d) = (self.texel(simd, high + left), self.texel(simd, high + right));
        let (below, above) = (a + (b - a) * across, c + (d - c) * across);
        below + (above - below) * up
    }

    #[inline(always)]
    fn texel<S: Simd>(&self, simd: S, index: usize) -> f32x4<S> {
        let [red, green, blue, alpha] = self.texels[index];
        f32x4::simd_from(simd, [red.into(), green.into(), blue.into(), alpha.into()])
    }
}

/// The two texels on either side of a coordinate, wrapping round, and how far it is from the first.
#[inline(always)]
fn neighbours(coordinate: f32, count: usize) -> ([usize; 2], f32) {
    let place = coordinate * count as i32 as f32 + 0.5;
    let whole = place as i32;
    let after = whole as usize;
    ([if after == 0 { count - 1 } else { after - 1 }, if after == count { 0 } else { after }], place - whole as f32)
}
