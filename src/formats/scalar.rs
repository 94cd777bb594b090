//! Numbers in the binary formats.

/// A type of number.
#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F32,
    F64,
}

impl Scalar {
    #[inline]
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// The number that `bytes` start with.
    #[inline(always)]
    pub fn read(self, bytes: &[u8], big_endian: bool) -> f64 {
        match self {
            // Nearly all numbers are of these types, and a comparison is cheaper than a jump through a table.
            _ if self == Self::F32 => f32::from_le_bytes(ordered(bytes, big_endian)).into(),
            Self::F64 => f64::from_le_bytes(ordered(bytes, big_endian)),
            _ => self.integer(bytes, big_endian) as f64,
        }
    }

    /// The same for a type of integer; −1 for any other.
    #[inline(always)]
    pub fn integer(self, bytes: &[u8], big_endian: bool) -> i64 {
        match self {
            Self::I8 => bytes[0].cast_signed().into(),
            Self::U8 => bytes[0].into(),
            Self::I16 => i16::from_le_bytes(ordered(bytes, big_endian)).into(),
            Self::U16 => u16::from_le_bytes(ordered(bytes, big_endian)).into(),
            Self::I32 => i32::from_le_bytes(ordered(bytes, big_endian)).into(),
            Self::U32 => u32::from_le_bytes(ordered(bytes, big_endian)).into(),
            Self::F32 | Self::F64 => -1,
        }
    }

    /// The three indices, least significant byte first, that `bytes` start with.
    #[inline(always)]
    pub fn triangle(self, bytes: &[u8]) -> [u32; 3] {
        let (first, rest) = bytes[..3 * self.size()].split_at(self.size());
        let (second, third) = rest.split_at(self.size());
        [self.integer(first, false) as u32, self.integer(second, false) as u32, self.integer(third, false) as u32]
    }
}

/// The 32-bit floats, least significant byte first, that `bytes` start with. Large files hold little else.
#[inline(always)]
pub fn floats<const N: usize>(bytes: &[u8]) -> [f64; N] {
    let words = bytes[..4 * N].as_chunks().0;
    std::array::from_fn(|at| f32::from_le_bytes(words[at]).into())
}

/// The first bytes, least significant first.
#[inline(always)]
fn ordered<const N: usize>(bytes: &[u8], big_endian: bool) -> [u8; N] {
    let mut own = [0; N];
    own.copy_from_slice(&bytes[..N]);
    if big_endian {
        own.reverse();
    }
    own
}
