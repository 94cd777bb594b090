//! One whole picture, drawn in bands of rows so that memory does not grow with its height.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};
use image::RgbaImage;

use super::deviation::heat;
use super::engine::Engine;
use super::layout::{Layout, Shot};
use super::marks::Marks;
use super::raster::{BAND, Frame, Scratch, Stroke};
use super::stage::Stage;
use super::text::Stamp;
use crate::geom::Vec2;
use crate::parallel;
use crate::scene::srgb;

/// Pixels are RGBA with straight alpha, with red in the lowest byte.
pub struct Canvas<'a> {
    pub size: [usize; 2],
    pub background: u32,
    pub level: Level,
    frames: Vec<Frame<'a>>,
    /// The left eye's frames of an anaglyph.
    red_frames: Vec<Frame<'a>>,
    stamps: Vec<Stamp>,
    /// Whether each band is drawn by all threads, in turn.
    in_turn: bool,
    step: &'a (dyn Fn() + Sync),
}

impl<'a> Canvas<'a> {
    /// The picture with every camera turned by an angle, in degrees. Drawing it calls `step` so many times as
    /// [`Self::steps`] says.
    pub fn new(stages: &'a [Stage<'a>], layout: &Layout, turn: f64, step: &'a (dyn Fn() + Sync)) -> Self {
        let renderer = stages[0].renderer;
        let opaque = |[red, green, blue]: [u8; 3]| u32::from_le_bytes([red, green, blue, u8::MAX]);
        let background = renderer.options.background().map_or(0, |color| opaque(color.bytes()));
        let (frames, red_frames, stamps) = Default::default();
        let in_turn = renderer.options.engine() == Engine::Pathtrace;
        let mut canvas =
            Self { size: layout.size, background, level: renderer.level, frames, red_frames, stamps, in_turn, step };
        for shot in
            layout.shots.iter().filter(|shot| !shot.viewport.rows.is_empty() && !shot.viewport.columns.is_empty())
        {
            let (stage, shot) = (&stages[shot.scene], Shot { camera: shot.camera.turned(turn), ..shot.clone() });
            let marks = Marks::new(stage, layout, &shot);
            // Marks are nearer than anything else.
            let stroke = |&(ends, pen): &([Vec2; 2], _)| Stroke {
                ends: ends.map(|end| [end.x as f32, end.y as f32, 1e30]),
                pen,
            };
            let frame = Frame::new(stage, &shot, marks.lines.iter().map(stroke).collect());
            if shot.red_only {
                canvas.red_frames.push(frame);
                continue;
            }
            canvas.frames.push(frame);
            for label in &marks.labels {
                canvas.stamps.extend(Stamp::letters(
                    &label.text,
                    label.centre,
                    label.size,
                    renderer.pens.colors[label.pen as usize],
                ));
            }
            canvas.stamps.extend(marks.legend.map(|corners| colour_bar(renderer.level, corners)));
        }
        canvas
    }

    /// One for each band, and for each row of each shot of the path tracer.
    pub fn steps(layout: &Layout, engine: Engine) -> usize {
        let traced =
            layout.shots.iter().filter(|shot| engine == Engine::Pathtrace && !shot.viewport.columns.is_empty());
        layout.size[1].div_ceil(BAND) + traced.map(|shot| shot.viewport.rows.len()).sum::<usize>()
    }

    pub fn is_opaque(&self) -> bool {
        self.background >> 24 == 255
    }

    /// Draws the bands on all threads. Each is passed to `digest` there, and the results to `tell` in order.
    pub fn stream<T: Send, E: Send>(
        &self,
        digest: impl Fn(&[u32]) -> T + Sync,
        mut tell: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let [width, height] = self.size;
        let draw = |(scratch, pixels, reds): &mut (Scratch, Vec<u32>, Vec<u32>), number: usize| {
            let mut paint = |frames: &[Frame], pixels: &mut Vec<u32>| {
                pixels.clear();
                pixels.resize(width * BAND.min(height - number * BAND), self.background);
                frames.iter().for_each(|frame| frame.draw(number, scratch, pixels, width, self.step));
            };
            paint(&self.frames, pixels);
            if !self.red_frames.is_empty() {
                paint(&self.red_frames, reds);
                pixels.iter_mut().zip(reds).for_each(|(right, left)| *right = anaglyph(*left, *right));
            }
            self.stamps.iter().for_each(|stamp| stamp.press(pixels, width, number * BAND));
            (self.step)();
            digest(pixels)
        };
        let (count, scratch) = (height.div_ceil(BAND), || (Scratch::new(), Vec::new(), Vec::new()));
        if !self.in_turn {
            return parallel::in_order(count, scratch, draw, tell);
        }
        let mut scratch = scratch();
        (0..count).try_for_each(|number| tell(draw(&mut scratch, number)))
    }

    pub fn pixels(&self) -> Vec<u32> {
        let mut pixels = Vec::with_capacity(self.size[0] * self.size[1]);
        let Ok(()) = self.stream(<[u32]>::to_vec, |band| {
            pixels.extend(band);
            Ok::<(), std::convert::Infallible>(())
        });
        pixels
    }

    pub fn image(&self) -> RgbaImage {
        let bytes = self.pixels().into_iter().map(u32::to_le_bytes).collect::<Vec<_>>().into_flattened();
        RgbaImage::from_raw(self.size[0] as u32, self.size[1] as u32, bytes).expect("every band is drawn")
    }
}

/// Lays a colour over a pixel. Lines and letters are blended as they are stored, which keeps their weight even.
#[inline(always)]
pub fn blend(pixel: &mut u32, color: [u8; 3], coverage: u8) {
    let ([red, green, blue, alpha], over) = (pixel.to_le_bytes().map(u32::from), u32::from(coverage));
    let total = over * 255 + alpha * (255 - over);
    // The new colour's share, out of 255.
    let share = if alpha == 255 { over } else { (over * 255 * 255 + total / 2) / total.max(1) };
    let mix = |new: u8, old: u32| (u32::from(new) * share + old * (255 - share) + 127) / 255;
    *pixel = mix(color[0], red) | mix(color[1], green) << 8 | mix(color[2], blue) << 16 | ((total + 127) / 255) << 24;
}

/// The left eye's brightness as red, so that it sees parts of any colour, with the right eye's green and blue.
fn anaglyph(left: u32, right: u32) -> u32 {
    let ([red, green, blue, alpha], right) = (left.to_le_bytes().map(u32::from), right.to_le_bytes());
    let brightness = (77 * red + 150 * green + 29 * blue + 128) >> 8;
    u32::from_le_bytes([brightness as u8, right[1], right[2], right[3].max(alpha as u8)])
}

fn colour_bar(level: Level, [start, end]: [Vec2; 2]) -> Stamp {
    let [width, height] = [end.x - start.x, end.y - start.y].map(|side| (side as usize).max(2));
    let color = |column: usize| {
        let light = dispatch!(level, simd => heat(f32x8::splat(simd, column as f32 / (width - 1) as f32)).first());
        let [red, green, blue] = srgb::encode(light);
        [red, green, blue, u8::MAX]
    };
    Stamp {
        place: [start.x as i32, start.y as i32],
        width,
        pixels: (0..width).map(color).collect::<Vec<_>>().repeat(height),
    }
}
