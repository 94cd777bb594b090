//! GIF, with one palette for all frames so that colours do not flicker.

use std::io::{self, Write};

use color_quant::NeuQuant;
use gif::{DisposalMethod, Encoder, EncodingError, Frame, Repeat};

use super::Frames;
use crate::parallel;

/// The palette's last entry is kept for the background, which must come out exactly.
const BACKGROUND: u8 = 255;
/// About how many pixels of each of four frames the palette is learnt from.
const SAMPLES: usize = 12_000;

pub fn write(frames: &Frames, out: &mut (dyn Write + Send)) -> io::Result<()> {
    write_frames(frames, out).map_err(|error| match error {
        EncodingError::Io(error) => error,
        error => io::Error::other(error),
    })
}

fn write_frames(frames: &Frames, out: &mut (dyn Write + Send)) -> Result<(), EncodingError> {
    let first = (frames.make)(0);
    let ([width, height], background) = (first.size.map(|side| side as u16), first.background);
    let is_background = |pixel: u32| pixel == background || pixel >> 24 < 128;
    let mut samples = vec![0, 0, 0, u8::MAX];
    for index in (0..frames.count).step_by(frames.count.div_ceil(4)) {
        let mut pixels = (frames.make)(index).pixels();
        pixels.retain(|&pixel| !is_background(pixel));
        samples.extend(pixels.iter().step_by(pixels.len() / SAMPLES + 1).flat_map(|&pixel| solid(pixel)));
    }
    let quantizer = NeuQuant::new(1, BACKGROUND.into(), &samples);
    let palette = [&quantizer.color_map_rgb(), &background.to_le_bytes()[..3]].concat();
    let mut encoder = Encoder::new(out, width, height, &palette)?;
    encoder.set_repeat(Repeat::Infinite)?;

    let encode = |recent: &mut Vec<(u32, u8)>, index: usize| {
        let entry = |pixel: u32| {
            if is_background(pixel) {
                return BACKGROUND;
            }
            let slot = &mut recent[(pixel.wrapping_mul(0x9e37_79b1) >> 18) as usize];
            if slot.0 != pixel {
                *slot = (pixel, quantizer.index_of(&solid(pixel)) as u8);
            }
            slot.1
        };
        let entries: Vec<u8> = (frames.make)(index).pixels().into_iter().map(entry).collect();
        let mut frame = Frame::from_indexed_pixels(width, height, entries, (!first.is_opaque()).then_some(BACKGROUND));
        (frame.delay, frame.dispose) = (frames.delay(), DisposalMethod::Background);
        frame.make_lzw_pre_encoded();
        frame
    };
    parallel::in_order(
        frames.count,
        || vec![(0, 0); 1 << 14],
        encode,
        |frame| encoder.write_lzw_pre_encoded_frame(&frame),
    )?;
    encoder.into_inner().map(|_| ())
}

fn solid(pixel: u32) -> [u8; 4] {
    (pixel | 0xff00_0000).to_le_bytes()
}
