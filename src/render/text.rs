//! Lettering, in DejaVu Sans.

use ab_glyph::{Font, FontRef, ScaleFont, point};

use super::canvas::blend;
use crate::geom::Vec2;

/// Pixels to be laid over a picture, with straight alpha.
pub struct Stamp {
    /// Its top left corner.
    pub place: [i32; 2],
    pub width: usize,
    pub pixels: Vec<[u8; 4]>,
}

impl Stamp {
    /// A stamp for each letter of a line whose capitals are centred on `centre`. `size` is the font's, in pixels.
    pub fn letters(text: &str, centre: Vec2, size: f64, [red, green, blue]: [u8; 3]) -> Vec<Self> {
        let font = FontRef::try_from_slice(dejavu::sans::regular()).expect("the built-in font is sound");
        let em = font.units_per_em().unwrap_or(1.0);
        let font = font.as_scaled(size as f32 * font.height_unscaled() / em);
        let width: f32 = text.chars().map(|letter| font.h_advance(font.glyph_id(letter))).sum();
        let mut pen = point((centre.x as f32 - width / 2.0).round(), (centre.y + 0.36 * size).round() as f32);
        let stamp = |letter: char| {
            let mut glyph = font.scaled_glyph(letter);
            glyph.position = pen;
            pen.x += font.h_advance(glyph.id);
            let outline = font.outline_glyph(glyph)?;
            let bounds = outline.px_bounds();
            let width = (bounds.width() as usize).max(1);
            let mut pixels = vec![[red, green, blue, 0]; width * bounds.height() as usize];
            outline.draw(|x, y, coverage| pixels[y as usize * width + x as usize][3] = (coverage * 255.0 + 0.5) as u8);
            Some(Self { place: [bounds.min.x as i32, bounds.min.y as i32], width, pixels })
        };
        text.chars().filter_map(stamp).collect()
    }

    /// Lays it over some rows of a picture, each `width` long, of which the first is row `top`.
    pub fn press(&self, rows: &mut [u32], width: usize, top: usize) {
        let within = |at: i32, count: usize| usize::try_from(at).ok().filter(|&at| at < count);
        for (y, line) in (self.place[1] - top as i32..).zip(self.pixels.chunks(self.width)) {
            let Some(row) = within(y, rows.len() / width) else { continue };
            for (x, &[red, green, blue, alpha]) in (self.place[0]..).zip(line) {
                if let Some(column) = within(x, width).filter(|_| alpha > 0) {
                    blend(&mut rows[row * width + column], [red, green, blue], alpha);
                }
            }
        }
    }
}

/// Writes a line of text on an image, centred on a point.
pub fn write_text(image: &mut image::RgbaImage, text: &str, centre: [f64; 2], size: f64, color: [u8; 3]) {
    for stamp in Stamp::letters(text, centre.into(), size, color) {
        for (index, &[red, green, blue, alpha]) in stamp.pixels.iter().enumerate().filter(|(_, pixel)| pixel[3] > 0) {
            let [x, y] = [stamp.place[0] + (index % stamp.width) as i32, stamp.place[1] + (index / stamp.width) as i32];
            if let Some(pixel) = image.get_pixel_mut_checked(x as u32, y as u32) {
                let mut packed = u32::from_le_bytes(pixel.0);
                blend(&mut packed, [red, green, blue], alpha);
                pixel.0 = packed.to_le_bytes();
            }
        }
    }
}
