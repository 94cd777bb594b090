//! Values grouped by a small integer, by counting sort.

use std::ops::{Index, Range};

/// Lists of values, one for each key, in a single array. Each list keeps the order of arrival.
pub struct Buckets<T> {
    starts: Vec<u32>,
    values: Vec<T>,
}

impl<T: Copy + Default> Buckets<T> {
    /// Groups pairs of a key below `keys` and a value.
    pub fn new(keys: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        // Counts sit two places up, so that filling the lists leaves each start in its own place.
        let mut starts = vec![0u32; keys + 2];
        let counts = &mut starts[2..];
        pairs.clone().for_each(move |(key, _)| counts[key as usize] += 1);
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut values = vec![T::default(); starts[keys + 1] as usize];
        let (ends, places) = (&mut starts[1..], &mut values[..]);
        pairs.for_each(move |(key, value)| {
            let next = &mut ends[key as usize];
            places[*next as usize] = value;
            *next += 1;
        });
        starts.pop();
        Self { starts, values }
    }

    /// The lists of several keys, one after the other.
    pub fn span(&self, keys: Range<usize>) -> &[T] {
        &self.values[self.starts[keys.start] as usize..self.starts[keys.end] as usize]
    }
}

impl<T: Copy + Default> Index<usize> for Buckets<T> {
    type Output = [T];

    fn index(&self, key: usize) -> &[T] {
        self.span(key..key + 1)
    }
}
