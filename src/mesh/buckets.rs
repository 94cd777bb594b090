//! Values grouped by a small integer, by counting sort.

use std::ops::{Index, Range};

const BATCH: usize = 32;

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
        // Where a store's place comes from a load, later loads may wait for it. So a batch first finds all its places.
        let mut file = move |batch: &[(u32, T)]| {
            let mut found = [0; BATCH];
            for (place, &(key, _)) in found.iter_mut().zip(batch) {
                *place = ends[key as usize];
                ends[key as usize] += 1;
            }
            found.iter().zip(batch).for_each(|(&place, &(_, value))| places[place as usize] = value);
        };
        let mut batch = [(0, T::default()); BATCH];
        let left = pairs.fold(0, |count, pair| {
            batch[count % BATCH] = pair;
            if count + 1 == BATCH {
                file(&batch);
            }
            (count + 1) % BATCH
        });
        file(&batch[..left]);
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
