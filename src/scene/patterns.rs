//! The built-in textures. Each is a function of the unit square that repeats with period 1.

use std::f32::consts::TAU;
use std::str::FromStr;

use image::RgbaImage;
use libm::{floorf, sinf};

use super::Texture;
use crate::parallel;

/// A built-in texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pattern(usize);

/// sRGB, from 0 to 255.
type Rgb = [f32; 3];
type Painter = fn(f32, f32) -> Rgb;

const PAINTERS: [(&str, Painter); 22] = [
    ("grid", grid),
    ("alien-skin", alien_skin),
    ("blue-rock", |u, v| stone(u, v, [22.0, 40.0, 86.0], [128.0, 164.0, 214.0])),
    ("paper", paper),
    ("brushed", brushed),
    ("bubbles", bubbles),
    ("bump", bump),
    ("cast", cast),
    ("chipboard", chipboard),
    ("clouds", |u, v| mix([70.0, 132.0, 214.0], [255.0; 3], step(0.44, 0.68, fractal(u, v, [4, 4], 5)))),
    ("flesh", flesh),
    ("floor", floor),
    ("galvanized", galvanized),
    ("grass", grass),
    ("aluminum", aluminum),
    ("rock", |u, v| stone(u, v, [62.0, 54.0, 46.0], [186.0, 174.0, 156.0])),
    ("knurl", knurl),
    ("maple", |u, v| wood(u, v, [190.0, 138.0, 84.0], [236.0, 200.0, 148.0])),
    ("marble", marble),
    ("mottled", mottled),
    ("rain", rain),
    ("chess", |u, v| if (u * 8.0) as u32 % 2 == (v * 8.0) as u32 % 2 { [36.0; 3] } else { [238.0; 3] }),
];

impl Pattern {
    /// The side of each image, in pixels.
    pub const SIZE: u32 = 512;

    /// In order of their numbers.
    pub fn all() -> impl ExactSizeIterator<Item = Self> {
        (0..PAINTERS.len()).map(Self)
    }

    pub fn number(self) -> usize {
        self.0
    }

    pub fn name(self) -> &'static str {
        PAINTERS[self.0].0
    }

    pub fn texture(self) -> Texture {
        let (size, paint) = (Self::SIZE as usize, PAINTERS[self.0].1);
        let middle = |index: usize| (index as f32 + 0.5) / size as f32;
        let rows = parallel::map_range(size, 1e4, |row| {
            let colors = (0..size).map(|column| paint(middle(column), 1.0 - middle(row)));
            colors.map(|[r, g, b]| [r, g, b, 255.0].map(|channel| (channel + 0.5) as u8)).collect::<Vec<_>>()
        });
        let bytes = rows.concat().into_flattened();
        Texture::new(RgbaImage::from_raw(Self::SIZE, Self::SIZE, bytes).expect("every pixel is painted"))
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found =
            Self::all().find(|pattern| pattern.name().eq_ignore_ascii_case(text) || text.parse() == Ok(pattern.0));
        found.ok_or_else(|| format!("there is no built-in texture '{text}'; `facetry textures` lists them"))
    }
}

fn mix(from: Rgb, to: Rgb, share: f32) -> Rgb {
    let share = share.clamp(0.0, 1.0);
    [0, 1, 2].map(|channel| from[channel] + (to[channel] - from[channel]) * share)
}

fn shade(color: Rgb, factor: f32) -> Rgb {
    color.map(|channel| channel * factor)
}

/// Rises smoothly from 0 at `from` to 1 at `to`.
#[inline(always)]
fn step(from: f32, to: f32, x: f32) -> f32 {
    let t = ((x - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// The distance to the nearest whole number.
fn off_whole(x: f32) -> f32 {
    (x - floorf(x + 0.5)).abs()
}

/// Random bits for each cell of a lattice and each seed.
#[inline(always)]
fn hash(x: u32, y: u32, seed: u32) -> u32 {
    let bits = x.wrapping_mul(0x9e37_79b1) ^ y.wrapping_mul(0x85eb_ca77) ^ (seed + 1).wrapping_mul(0xc2b2_ae3d);
    let bits = (bits ^ bits >> 15).wrapping_mul(0x2c1b_3c6d);
    bits ^ bits >> 16
}

/// One of the four bytes of some random bits, from 0 to 1.
#[inline(always)]
fn share(bits: u32, byte: u32) -> f32 {
    f32::from((bits >> (8 * byte)) as u8) * (1.0 / 255.0)
}

/// The cell that a coordinate lies in, among `count` in each period, and how far across it. It may be just below 0.
#[inline(always)]
fn cell_of(x: f32, count: u32) -> (u32, f32) {
    let scaled = (x + 1.0) * count as f32;
    (scaled as i32 as u32, scaled - (scaled as i32) as f32)
}

/// Smooth value noise from 0 to 1, with so many cells along u and v, each a power of two.
#[inline(always)]
fn noise(u: f32, v: f32, cells: [u32; 2]) -> f32 {
    let ((x, across), (y, up)) = (cell_of(u, cells[0]), cell_of(v, cells[1]));
    let at = |dx, dy| share(hash((x + dx) & (cells[0] - 1), (y + dy) & (cells[1] - 1), cells[0] + 3 * cells[1]), 3);
    let (across, up) = (across * across * (3.0 - 2.0 * across), up * up * (3.0 - 2.0 * up));
    let (low, high) = (at(0, 0) * (1.0 - across) + at(1, 0) * across, at(0, 1) * (1.0 - across) + at(1, 1) * across);
    low + (high - low) * up
}

/// Noise with finer and fainter copies of itself.
fn fractal(u: f32, v: f32, cells: [u32; 2], octaves: u32) -> f32 {
    let layer = |octave: u32| noise(u, v, [cells[0] << octave, cells[1] << octave]) / (2 << octave) as f32;
    (0..octaves).map(layer).sum::<f32>() / (1.0 - 1.0 / (1 << octaves) as f32)
}

/// What is near a point among seeds scattered one to a cell. Lengths are in cells.
struct Nearest {
    /// From the nearest seed to the point.
    offset: [f32; 2],
    distance: f32,
    /// How much farther the second nearest seed is.
    margin: f32,
    /// Two random numbers that belong to the nearest seed.
    traits: [f32; 2],
}

fn nearest(u: f32, v: f32, cells: [u32; 2]) -> Nearest {
    let ((x, across), (y, up)) = (cell_of(u, cells[0]), cell_of(v, cells[1]));
    let (mut best, mut second) = ((f32::MAX, [0.0; 2], 0), f32::MAX);
    for index in 0..9 {
        let (dx, dy) = (index % 3, index / 3);
        let bits = hash((x + dx + cells[0] - 1) & (cells[0] - 1), (y + dy + cells[1] - 1) & (cells[1] - 1), 0);
        let offset = [across + 0.9 - dx as f32 - 0.8 * share(bits, 3), up + 0.9 - dy as f32 - 0.8 * share(bits, 2)];
        let square = offset[0] * offset[0] + offset[1] * offset[1];
        if square < best.0 {
            (second, best) = (best.0, (square, offset, bits));
        } else if square < second {
            second = square;
        }
    }
    let (distance, traits) = (best.0.sqrt(), [share(best.2, 1), share(best.2, 0)]);
    Nearest { offset: best.1, distance, margin: second.sqrt() - distance, traits }
}

/// How much a height field faces a light from the top left.
fn relief(u: f32, v: f32, height: impl Fn(f32, f32) -> f32) -> f32 {
    height(u + 0.002, v - 0.002) - height(u, v)
}

fn grid(u: f32, v: f32) -> Rgb {
    let line = |count: f32, width: f32| off_whole(u * count).min(off_whole(v * count)) < width * count;
    match (line(8.0, 0.004), line(32.0, 0.002)) {
        (true, _) => [40.0, 64.0, 112.0],
        (false, true) => [196.0, 210.0, 230.0],
        (false, false) => [246.0; 3],
    }
}

fn alien_skin(u: f32, v: f32) -> Rgb {
    let scale = nearest(u, v, [16, 16]);
    let green = mix([58.0, 142.0, 52.0], [168.0, 200.0, 62.0], 0.7 * noise(u, v, [4, 4]) + 0.3 * scale.traits[0]);
    mix([44.0, 22.0, 58.0], shade(green, 1.1 - 0.5 * scale.distance), step(0.0, 0.22, scale.margin))
}

fn stone(u: f32, v: f32, dark: Rgb, light: Rgb) -> Rgb {
    let height = fractal(u, v, [8, 8], 5);
    let slab = nearest(u + 0.1 * (height - 0.5), v + 0.06 * (noise(u, v, [16, 8]) - 0.5), [4, 4]);
    let color = mix(dark, light, 1.3 * height - 0.25 + 0.3 * slab.traits[0] + 0.2 * (noise(u, v, [256, 256]) - 0.5));
    shade(color, 0.45 + 0.55 * step(0.0, 0.05, slab.margin))
}

fn paper(u: f32, v: f32) -> Rgb {
    let fibres = noise(u, v, [256, 64]) + noise(u, v, [64, 256]);
    shade([244.0, 238.0, 220.0], 0.94 + 0.04 * fibres + 0.9 * relief(u, v, |u, v| fractal(u, v, [8, 8], 2)))
}

fn brushed(u: f32, v: f32) -> Rgb {
    let streaks = 0.4 * noise(u, v, [2, 128]) + 0.4 * noise(u, v, [8, 512]) + 0.2 * noise(u, v, [32, 256]);
    mix([128.0, 132.0, 138.0], [214.0, 218.0, 222.0], streaks)
}

fn bubbles(u: f32, v: f32) -> Rgb {
    [16, 8].into_iter().fold(mix([26.0, 104.0, 168.0], [52.0, 150.0, 196.0], noise(u, v, [4, 4])), |behind, cells| {
        let bubble = nearest(u, v, [cells; 2]);
        let radius = 0.16 + 0.24 * bubble.traits[0];
        let [x, y] = bubble.offset.map(|length| length / radius);
        let glint = 1.0 - step(0.01, 0.06, (x + 0.4) * (x + 0.4) + (y - 0.4) * (y - 0.4));
        let film = 0.12 + 0.65 * step(0.55, 1.0, bubble.distance / radius) + glint;
        mix(behind, [232.0, 248.0, 255.0], film * step(0.0, 0.025, (radius - bubble.distance).min(bubble.margin)))
    })
}

fn bump(u: f32, v: f32) -> Rgb {
    let dome = |u: f32, v: f32| {
        let [x, y] = [u, v].map(|x| off_whole(x * 8.0 + 0.5));
        1.0 - step(0.0, 0.42, (x * x + y * y).sqrt())
    };
    shade([168.0, 170.0, 176.0], 0.94 + 0.1 * dome(u, v) + 4.5 * relief(u, v, dome))
}

fn cast(u: f32, v: f32) -> Rgb {
    let pits = step(0.8, 0.95, noise(u, v, [128, 128]));
    let sand = relief(u, v, |u, v| fractal(u, v, [64, 64], 2));
    shade([108.0, 110.0, 114.0], 0.9 + 0.2 * noise(u, v, [8, 8]) + 0.9 * sand - 0.3 * pits)
}

fn chipboard(u: f32, v: f32) -> Rgb {
    let (flat, upright) = (nearest(u + v, v, [8, 32]), nearest(u, v, [32, 8]));
    let chip = if flat.traits[1] > upright.traits[1] { flat } else { upright };
    let color = mix([158.0, 112.0, 60.0], [232.0, 198.0, 138.0], chip.traits[0]);
    shade(color, 0.72 + 0.2 * step(0.0, 0.1, chip.margin) + 0.12 * noise(u, v, [256, 128]))
}

fn flesh(u: f32, v: f32) -> Rgb {
    let crease = 1.0 - step(0.0, 0.16, nearest(u, v + u, [32, 64]).margin);
    mix(
        mix([236.0, 190.0, 162.0], [218.0, 148.0, 128.0], fractal(u, v, [4, 4], 3)),
        [186.0, 120.0, 102.0],
        0.25 * crease,
    )
}

/// Parquet: squares of four boards, laid alternately across and along.
fn floor(u: f32, v: f32) -> Rgb {
    let (column, row) = ((u * 4.0) as u32, (v * 4.0) as u32);
    let (across, along) = if (column + row) % 2 == 0 { (u, v) } else { (v, u) };
    let board = share(hash((across * 16.0) as u32, (along * 4.0) as u32, (column + row) % 2), 3);
    let grain = noise(across, along + board, [256, 8]);
    let color = mix([134.0, 82.0, 42.0], [208.0, 152.0, 90.0], 0.6 * board + 0.4 * grain);
    shade(color, 0.45 + 0.55 * step(0.0, 0.003, (off_whole(across * 16.0) / 16.0).min(off_whole(along * 4.0) / 4.0)))
}

fn galvanized(u: f32, v: f32) -> Rgb {
    let spangle = nearest(u + 0.02 * noise(u, v, [32, 32]), v, [16, 16]);
    let [x, y] = spangle.offset;
    let facet = if (x + y * (4.0 * spangle.traits[1] - 2.0)) * (y - x * spangle.traits[0]) > 0.0 { 0.1 } else { 0.0 };
    mix([132.0, 142.0, 150.0], [216.0, 222.0, 228.0], 0.75 * spangle.traits[0] + facet + 0.15 * noise(u, v, [128, 128]))
}

fn grass(u: f32, v: f32) -> Rgb {
    let lean = 0.04 * noise(u, v, [16, 16]);
    let blades = noise(u + lean, v, [128, 16]).max(noise(u - lean, v, [256, 32]));
    let green = mix([76.0, 152.0, 42.0], [146.0, 186.0, 66.0], noise(u, v, [4, 4]));
    mix([16.0, 50.0, 14.0], green, step(0.3, 0.95, blades))
}

fn aluminum(u: f32, v: f32) -> Rgb {
    let sheen = 0.5 * noise(u, v, [4, 2]) + 0.25 * noise(u, v, [256, 4]) + 0.25 * noise(u, v, [512, 512]);
    mix([186.0, 191.0, 198.0], [232.0, 235.0, 240.0], sheen)
}

/// Rows of pyramids, on the diagonals.
fn knurl(u: f32, v: f32) -> Rgb {
    let [a, b] = [u + v, u - v].map(|x| x * 16.0 - floorf(x * 16.0) - 0.5);
    let side = if a.abs() > b.abs() { 0.72 + 0.26 * a.signum() } else { 0.74 - 0.1 * b.signum() };
    shade([216.0, 220.0, 226.0], side * (1.0 - 0.4 * step(0.42, 0.5, a.abs().max(b.abs()))))
}

fn wood(u: f32, v: f32, dark: Rgb, light: Rgb) -> Rgb {
    let years = 12.0 * u + 3.5 * fractal(u, v, [4, 2], 2);
    let ring = years - floorf(years);
    mix(light, dark, 0.6 * step(0.2, 0.9, ring) * (1.0 - step(0.9, 1.0, ring)) + 0.35 * noise(u, v, [256, 16]))
}

fn marble(u: f32, v: f32) -> Rgb {
    let swirl = fractal(u, v, [4, 4], 6);
    let vein = sinf(TAU * (u + v + 1.3 * swirl)).abs();
    let body = mix([196.0, 198.0, 204.0], [246.0, 245.0, 242.0], step(0.0, 0.9, vein));
    mix([92.0, 96.0, 108.0], body, 0.25 + 0.75 * step(0.0, 0.2, vein))
}

fn mottled(u: f32, v: f32) -> Rgb {
    let blotched = mix([196.0, 180.0, 142.0], [124.0, 112.0, 78.0], step(0.46, 0.56, fractal(u, v, [16, 16], 3)));
    mix(blotched, [70.0, 62.0, 48.0], step(0.62, 0.7, fractal(v, u, [32, 32], 2)))
}

fn rain(u: f32, v: f32) -> Rgb {
    let sky = mix([58.0, 74.0, 96.0], [104.0, 122.0, 144.0], fractal(u, v, [4, 2], 2));
    [[32, 4], [64, 8]].into_iter().fold(sky, |behind, cells| {
        let [x, y] = nearest(u, v, cells).offset;
        let streak = (1.0 - step(0.03, 0.14, x.abs())) * step(-0.3, -0.26, y) * (1.0 - step(-0.26, 0.35, y));
        mix(behind, [218.0, 232.0, 246.0], streak * 28.0 / cells[0] as f32)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_meets_itself_at_its_borders() {
        // Just within one border a pattern must look as it does just within the opposite one, unless it has an edge
        // of its own there, as between two squares. Then it has the same edge in its middle.
        for (name, paint) in PAINTERS {
            let jump = |at: f32| -> f32 {
                let (before, after) = ((at - 1e-5).rem_euclid(1.0), at + 1e-5);
                let across = |along: f32| {
                    (paint(before, along)[1] - paint(after, along)[1]).abs()
                        + (paint(along, before)[1] - paint(along, after)[1]).abs()
                };
                (0..500).map(|step| across((step as f32 + 0.37) / 500.0)).sum::<f32>() / 500.0
            };
            assert!(jump(0.0) <= 1.5 * jump(0.5) + 1.0, "{name}: {} against {}", jump(0.0), jump(0.5));
        }
    }
}
