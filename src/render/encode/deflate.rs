//! PNG's filtering and compression (RFC 1950 and 1951) for one band of a picture, independently of the others.
//!
//! In a drawing of a part most pixels equal the one above. So this looks only at the pixels that differ, codes what is
//! between them as runs of zeros, and takes the checksum from them alone. A general compressor reads every byte, and
//! takes longer than the drawing did.

use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64, u32x16};

/// The start of a zlib stream.
pub const HEADER: [u8; 2] = [0x78, 0x01];

const LONGEST_MATCH: usize = 258;
const END_OF_BLOCK: usize = 256;
const SYMBOLS: usize = 286;
/// PNG's filters that subtract the pixel to the left and the one above.
const SUB: u8 = 1;
const UP: u8 = 2;

/// A band, compressed into blocks that end on a whole byte.
pub struct Piece {
    pub bytes: Vec<u8>,
    pub checksum: Checksum,
}

/// Adler-32, kept as sums that zeros add nothing to.
#[derive(Clone, Copy, Default)]
pub struct Checksum {
    length: u64,
    sum: u64,
    /// Of each byte times its position.
    moment: u64,
}

impl Checksum {
    const MODULUS: u64 = 65_521;

    pub fn append(&mut self, next: &Self) {
        self.moment = (self.moment + next.moment + self.length * next.sum) % Self::MODULUS;
        self.sum = (self.sum + next.sum) % Self::MODULUS;
        self.length = (self.length + next.length) % Self::MODULUS;
    }

    /// The end of a zlib stream: a last, empty block and the checksum.
    pub fn trailer(&self) -> Vec<u8> {
        let low = (1 + self.sum) % Self::MODULUS;
        let high = (self.length * (1 + self.sum) + Self::MODULUS - self.moment) % Self::MODULUS;
        [&[0x03, 0x00][..], &((high << 16 | low) as u32).to_be_bytes()].concat()
    }
}

/// Bits, the first of them lowest, and how many there are.
#[derive(Clone, Copy, Default)]
struct Code(u32, u32);

impl Code {
    fn then(self, next: Self) -> Self {
        Self(self.0 | next.0 << self.1, self.1 + next.1)
    }
}

struct Codes {
    symbols: [Code; SYMBOLS],
    /// For each length from 3, the code that repeats the last byte so often.
    repeats: [Code; LONGEST_MATCH + 1],
}

/// The lengths make a complete code that favours small differences and long runs.
fn code_length(symbol: usize) -> u32 {
    match (symbol, (symbol as u8 as i8).unsigned_abs()) {
        (END_OF_BLOCK, _) => 10,
        (285, _) => 4,
        (257 | 259 | 260 | 263, _) => 8,
        (257.., _) => 7,
        (_, 0) => 2,
        (_, 1) => 4,
        (_, 2) => 6,
        (_, 3..=4) => 7,
        (_, 5..=8) => 8,
        (_, 9..=24) => 9,
        _ => 10,
    }
}

static CODES: LazyLock<Codes> = LazyLock::new(|| {
    let mut symbols = [Code::default(); SYMBOLS];
    let mut next = 0u32;
    for length in 1..=10 {
        next <<= 1;
        for symbol in (0..SYMBOLS).filter(|&symbol| code_length(symbol) == length) {
            symbols[symbol] = Code(next.reverse_bits() >> (32 - length), length);
            next += 1;
        }
    }
    let repeats = std::array::from_fn(|length| {
        let excess = length.saturating_sub(3) as u32;
        let extra = if length == LONGEST_MATCH { 0 } else { (excess | 4).ilog2() - 2 };
        let symbol = if length == LONGEST_MATCH { 285 } else { 257 + 4 * extra + (excess >> extra) };
        // The distance is 1, whose code is a single 0.
        symbols[symbol as usize].then(Code(excess & ((1 << extra) - 1), extra)).then(Code(0, 1))
    });
    Codes { symbols, repeats }
});

/// Writes bits into a buffer that has room for them.
struct Bits<'a> {
    bytes: &'a mut [u8],
    length: usize,
    pending: u64,
    count: u32,
}

impl Bits<'_> {
    /// Up to 56 bits.
    #[inline(always)]
    fn put(&mut self, bits: u64, count: u32) {
        self.pending |= bits << self.count;
        self.count += count;
        self.bytes[self.length..self.length + 8].copy_from_slice(&self.pending.to_le_bytes());
        self.length += self.count as usize / 8;
        self.pending >>= self.count & !7;
        self.count &= 7;
    }

    #[inline(always)]
    fn code(&mut self, code: Code) {
        self.put(code.0.into(), code.1);
    }

    /// The literal 0 is two zero bits.
    #[inline(always)]
    fn zeros(&mut self, mut count: usize, codes: &Codes) {
        if count > 8 {
            self.put(0, 2);
            count -= 1;
            while count >= 3 {
                let length = count.min(LONGEST_MATCH);
                self.code(codes.repeats[length]);
                count -= length;
            }
        }
        self.put(0, 2 * count as u32);
    }

    fn block_header(&mut self) {
        // Not the last block; its own codes; 286 symbols; 2 distances; 19 lengths of the code for lengths.
        self.code(Code(0b100, 3).then(Code(SYMBOLS as u32 - 257, 5)).then(Code(1, 5)).then(Code(15, 4)));
        // The three symbols for repeats come first and go unused. Each length is then written in four bits.
        (0..19).for_each(|index| self.put(if index < 3 { 0 } else { 4 }, 3));
        (0..SYMBOLS).map(code_length).chain([1, 1]).for_each(|length| self.code(Code(length.reverse_bits() >> 28, 4)));
    }
}

/// Compresses rows of RGBA pixels, of which the first `CHANNELS` bytes are kept.
pub fn compress<const CHANNELS: usize>(level: Level, pixels: &[u32], width: usize) -> Piece {
    let mut piece = Piece { bytes: Vec::new(), checksum: Checksum::default() };
    let mut shifted = vec![0; width];
    shifted[1..].copy_from_slice(&pixels[..width - 1]);
    // Room for the header, and for a row of the longest codes.
    let mut buffer = vec![0; 256 + 5 * width];
    let mut bits = Bits { bytes: &mut buffer, length: 0, pending: 0, count: 0 };
    bits.block_header();
    let mut reference = (SUB, &shifted[..]);
    for row in pixels.chunks_exact(width) {
        let checksum = dispatch!(level, simd => compress_row::<_, CHANNELS>(simd, row, reference, &mut bits));
        piece.checksum.append(&checksum);
        piece.bytes.extend(&bits.bytes[..std::mem::take(&mut bits.length)]);
        reference = (UP, row);
    }
    // An empty stored block brings the stream to a whole byte.
    bits.code(CODES.symbols[END_OF_BLOCK].then(Code(0, 3)));
    bits.put(0, (8 - bits.count) % 8);
    bits.put(0xffff_0000, 32);
    piece.bytes.extend(&bits.bytes[..bits.length]);
    piece
}

#[inline(always)]
fn compress_row<S: Simd, const CHANNELS: usize>(
    simd: S,
    row: &[u32],
    (filter, reference): (u8, &[u32]),
    out: &mut Bits,
) -> Checksum {
    let codes = &*CODES;
    // A local copy stays in registers.
    let mut bits = Bits { bytes: &mut *out.bytes, ..*out };
    bits.code(codes.symbols[usize::from(filter)]);
    let mut checksum = Checksum { length: (1 + row.len() * CHANNELS) as u64, sum: filter.into(), moment: 0 };
    let mut written = 0;
    for start in (0..row.len()).step_by(16) {
        let difference = sixteen(simd, &row[start..]) - sixteen(simd, &reference[start..]);
        let difference = difference.bitcast::<u32x16<S>>() & (u32::MAX >> (32 - 8 * CHANNELS));
        let mut changed = difference.simd_ne(0).to_bitmask();
        while changed != 0 {
            let lane = changed.trailing_zeros() as usize % 16;
            changed &= changed - 1;
            bits.zeros((start + lane - written) * CHANNELS, codes);
            written = start + lane + 1;
            let (mut word, mut count, mut sum) = (0, 0, 0);
            for (index, &byte) in difference[lane].to_le_bytes()[..CHANNELS].iter().enumerate() {
                let code = codes.symbols[usize::from(byte)];
                word |= u64::from(code.0) << count;
                count += code.1;
                sum += u64::from(byte);
                checksum.moment += index as u64 * u64::from(byte);
            }
            bits.put(word, count);
            checksum.sum += sum;
            checksum.moment += sum * (1 + (start + lane) * CHANNELS) as u64;
        }
    }
    bits.zeros((row.len() - written) * CHANNELS, codes);
    (out.length, out.pending, out.count) = (bits.length, bits.pending, bits.count);
    checksum
}

/// The bytes of the next sixteen pixels, with zeros past the end.
#[inline(always)]
fn sixteen<S: Simd>(simd: S, pixels: &[u32]) -> u8x64<S> {
    if let Some(whole) = pixels.first_chunk::<16>() {
        return u32x16::simd_from(simd, *whole).bitcast();
    }
    let mut padded = [0; 16];
    padded[..pixels.len()].copy_from_slice(pixels);
    u32x16::simd_from(simd, padded).bitcast()
}
