//! The bytes of a file.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;

/// Below this size, copying a file is as fast as mapping it.
const WORTH_MAPPING: u64 = 64 << 10;

/// The content of a file or a stream.
pub enum Content {
    Copied(Vec<u8>),
    Mapped(Mmap),
}

impl Content {
    /// Maps a large file, which spares a copy that can take longer than decoding it.
    pub fn read(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        // SAFETY: the map is only read. As docs/limits.md says, no other program may rewrite the file meanwhile.
        if file.metadata()?.len() >= WORTH_MAPPING
            && let Ok(map) = unsafe { Mmap::map(&file) }
        {
            return Ok(Self::Mapped(map));
        }
        Self::of_stream(file)
    }

    pub fn of_stream(mut stream: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).map(|_| Self::Copied(bytes))
    }
}

impl Deref for Content {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Copied(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}
