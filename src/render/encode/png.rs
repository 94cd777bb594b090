//! PNG and animated PNG. Each band is compressed by the thread that drew it, and becomes one chunk.

use std::io::{self, Write};

use png::{ColorType, Encoder, EncodingError, chunk};

use super::Frames;
use super::deflate::{self, Checksum};

pub fn write(frames: &Frames, out: &mut (dyn Write + Send)) -> io::Result<()> {
    write_frames(frames, out).map_err(|error| match error {
        EncodingError::IoError(error) => error,
        error => io::Error::other(error),
    })
}

fn write_frames(frames: &Frames, out: &mut (dyn Write + Send)) -> Result<(), EncodingError> {
    let first = (frames.make)(0);
    let ([width, height], opaque) = (first.size.map(|side| side as u32), first.is_opaque());
    let mut encoder = Encoder::new(io::BufWriter::with_capacity(1 << 16, out), width, height);
    encoder.set_color(if opaque { ColorType::Rgb } else { ColorType::Rgba });
    let mut writer = encoder.write_header()?;
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<u8>>();
    if frames.count > 1 {
        writer.write_chunk(chunk::acTL, &words(&[frames.count as u32, 0]))?;
    }
    let mut sequence = 0..;
    let mut next_number = move || sequence.next().unwrap_or_default();
    for (index, canvas) in std::iter::once(first).chain((1..frames.count).map(frames.make)).enumerate() {
        if frames.count > 1 {
            // The whole picture, for so many hundredths of a second, in place of the frame before.
            let place = words(&[next_number(), width, height, 0, 0, u32::from(frames.delay()) << 16 | 100]);
            writer.write_chunk(chunk::fcTL, &[&place[..], &[0, 0]].concat())?;
        }
        let mut write_data = |bytes: &[u8]| match index {
            0 => writer.write_chunk(chunk::IDAT, bytes),
            _ => writer.write_chunk(chunk::fdAT, &[&words(&[next_number()]), bytes].concat()),
        };
        write_data(&deflate::HEADER)?;
        let compress = if opaque { deflate::compress::<3> } else { deflate::compress::<4> };
        let mut checksum = Checksum::default();
        canvas.stream(
            |pixels| compress(canvas.level, pixels, canvas.size[0]),
            |piece| {
                checksum.append(&piece.checksum);
                write_data(&piece.bytes)
            },
        )?;
        write_data(&checksum.trailer())?;
    }
    writer.finish()
}
