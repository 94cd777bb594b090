//! Encoding on all threads while writing in order, with a fixed amount of memory.

use std::io;
use std::ops::Range;

use rayon::prelude::*;

use super::Sink;

/// Items encoded by one task: a block that fits in a core's cache, yet is worth a system call. A long file
/// can afford the pages for the larger size.
const BLOCK: [usize; 2] = [2048, 8192];

/// Writes sections of so many items each. `encode` appends a range of one section's items to a buffer. It is called
/// at least once for each section, so it can put a heading before item 0 and an ending after the last.
pub fn write_sections(
    out: &mut Sink,
    sizes: impl IntoIterator<Item = usize>,
    encode: impl Fn(usize, Range<usize>, &mut Vec<u8>) + Sync,
) -> io::Result<()> {
    let blocks = blocks(sizes);
    let fill = |buffer: &mut Vec<u8>, block: &Block| {
        buffer.clear();
        block.iter().for_each(|(section, items)| encode(*section, items.clone(), buffer));
    };
    let wave = 2 * rayon::current_num_threads();
    if blocks.len() <= wave {
        // Fresh pages for more buffers would cost more than other threads save.
        let mut buffer = Vec::new();
        return blocks.iter().try_for_each(|block| {
            fill(&mut buffer, block);
            out.write_all(&buffer)
        });
    }
    let mut write = |buffers: &[Vec<u8>]| buffers.iter().try_for_each(|buffer| out.write_all(buffer));
    let (mut filling, mut full) = (Vec::new(), Vec::new());
    for blocks in blocks.chunks(wave) {
        filling.resize_with(blocks.len(), Vec::new);
        let fill_all = || filling.par_iter_mut().zip(blocks).for_each(|(buffer, block)| fill(buffer, block));
        rayon::join(|| write(&full), fill_all).0?;
        std::mem::swap(&mut filling, &mut full);
    }
    write(&full)
}

/// Ranges of items, each with its section.
type Block = Vec<(usize, Range<usize>)>;

fn blocks(sizes: impl IntoIterator<Item = usize>) -> Vec<Block> {
    let sizes: Vec<usize> = sizes.into_iter().collect();
    let length = (sizes.iter().sum::<usize>() / 64).clamp(BLOCK[0], BLOCK[1]);
    let (mut blocks, mut block, mut room) = (Vec::new(), Block::new(), length);
    for (section, size) in sizes.into_iter().enumerate() {
        let mut start = 0;
        loop {
            let end = size.min(start + room);
            block.push((section, start..end));
            room -= end - start;
            if room == 0 {
                blocks.push(std::mem::take(&mut block));
                room = length;
            }
            start = end;
            if start == size {
                break;
            }
        }
    }
    blocks.push(block);
    blocks
}
