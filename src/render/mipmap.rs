//! Textures made ready for sampling: linear, premultiplied, and halved down to one texel.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x4, f32x8, i32x4, i32x8};

use super::lanes::{LANES, saturate};
use crate::scene::{Color, Texture, Tiling};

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
    tiling: [Tiling; 2],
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
        let levels = std::iter::successors(Some(Level { size, texels }), Level::halved).collect();
        Self { levels, tiling: texture.tiling(), opaque }
    }

    /// The width and height of the finest level.
    pub fn size(&self) -> [f32; 2] {
        self.levels[0].size.map(|side| side as f32)
    }

    /// The same as [`Self::sample`], at one place.
    pub fn sample_one(&self, level: fearless_simd::Level, [u, v]: [f32; 2], footprint: f32) -> [f32; 4] {
        dispatch!(level, simd => {
            let uv = [f32x8::splat(simd, u), f32x8::splat(simd, v)];
            let [red, green, blue, alpha] = self.sample(uv, f32x8::splat(simd, footprint), 1);
            [red[0], green[0], blue[0], alpha[0]]
        })
    }

    /// Trilinear samples at eight places, of which the first `count` matter. `footprint` is the square of a pixel's
    /// width in texels. Returns red, green, blue and alpha.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, [u, v]: [f32x8<S>; 2], footprint: f32x8<S>, count: usize) -> [f32x8<S>; 4] {
        let simd = u.simd;
        // A float's bits, read as a whole number, are close to its logarithm.
        let bits: i32x8<S> = footprint.simd_gt(1.0).select(footprint, f32x8::splat(simd, 1.0)).bitcast();
        let depth = (bits - (127 << 23)).min((self.levels.len() as i32 - 1) << 24);
        // Neighbouring pixels differ little, so the first says which two levels all of them blend.
        let level = (depth[0] >> 24) as usize;
        let share = saturate((depth - (depth[0] & !0xff_ffff)).to_float::<f32x8<S>>() * (1.0 / (1 << 24) as f32));
        let (uv, mut sums) = ([within(u, self.tiling[0]), within(v, self.tiling[1])], [[0.0; 4]; LANES]);
        self.levels[level].add(uv, self.tiling, 1.0 - share, &mut sums[..count.min(LANES)]);
        if share.simd_gt(0.0).any_true() {
            self.levels[level + 1].add(uv, self.tiling, share, &mut sums[..count.min(LANES)]);
        }
        let low = f32x4::load_four_interleaved(simd, sums[..4].as_flattened());
        let high = f32x4::load_four_interleaved(simd, sums[4..].as_flattened());
        [low[0].combine(high[0]), low[1].combine(high[1]), low[2].combine(high[2]), low[3].combine(high[3])]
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

    /// Adds a share of the bilinear samples at coordinates from 0 to 1.
    #[inline(always)]
    fn add<S: Simd>(&self, [u, v]: [f32x8<S>; 2], tiling: [Tiling; 2], share: f32x8<S>, sums: &mut [[f32; 4]]) {
        let (simd, width) = (u.simd, self.size[0] as i32);
        let ([left, right], across) = neighbours(u, width, tiling[0]);
        let ([low, high], up) = neighbours(v, self.size[1] as i32, tiling[1]);
        let (low, high, share) = (low * width, high * width, share * (1.0 / FULL));
        let (below, above) = (share * (1.0 - up), share * up);
        let places = [low + left, low + right, high + left, high + right];
        let weights = [below * (1.0 - across), below * across, above * (1.0 - across), above * across];
        for (lane, sum) in sums.iter_mut().enumerate().take(LANES) {
            let mut total = f32x4::simd_from(simd, *sum);
            for corner in 0..4 {
                let [red, green, blue, alpha] = self.texels[places[corner][lane] as usize];
                let texel = i32x4::simd_from(simd, [red.into(), green.into(), blue.into(), alpha.into()]);
                total += texel.to_float::<f32x4<S>>() * weights[corner][lane];
            }
            *sum = *total;
        }
    }
}

/// The place from 0 to 1 that each coordinate shows.
#[inline(always)]
fn within<S: Simd>(coordinate: f32x8<S>, tiling: Tiling) -> f32x8<S> {
    saturate(match tiling {
        Tiling::Repeat => coordinate - coordinate.floor(),
        Tiling::Mirror => (coordinate - (coordinate * 0.5 + 0.5).floor() * 2.0).abs(),
        Tiling::Clamp => coordinate,
    })
}

/// The two texels on either side of each coordinate, and how far it is from the first.
#[inline(always)]
fn neighbours<S: Simd>(coordinate: f32x8<S>, count: i32, tiling: Tiling) -> ([i32x8<S>; 2], f32x8<S>) {
    let place = coordinate * count as f32 + 0.5;
    let after = place.to_int::<i32x8<S>>();
    let back = if tiling == Tiling::Repeat { count } else { 1 };
    let inside = [after.simd_eq(0).select(after + back, after) - 1, after.simd_eq(count).select(after - back, after)];
    (inside, place - after.to_float::<f32x8<S>>())
}

#[test]
fn an_image_repeats_mirrors_or_keeps_its_border() {
    // A black texel beside a white one, whose centres are at 0.25 and 0.75.
    let texture = Texture::new(image::RgbaImage::from_fn(2, 1, |x, _| [255 * x as u8; 4].into()));
    let places = [-1.25, -0.25, 0.0, 0.5, 1.0, 1.25, 1.75, 2.25];
    for (tiling, expected) in [
        (Tiling::Repeat, [1.0, 1.0, 0.5, 0.5, 0.5, 0.0, 1.0, 0.0]),
        (Tiling::Mirror, [1.0, 0.0, 0.0, 0.5, 1.0, 1.0, 0.0, 0.0]),
        (Tiling::Clamp, [0.0, 0.0, 0.0, 0.5, 1.0, 1.0, 1.0, 1.0]),
    ] {
        let mipmap = Mipmap::new(&texture.clone().tiled([tiling, Tiling::Repeat]), Content::Data);
        let grey = |u| (mipmap.sample_one(fearless_simd::Level::new(), [u, 0.5], 0.0)[0] * 100.0).round() / 100.0;
        assert_eq!(places.map(grey), expected, "{tiling:?}");
    }
}
