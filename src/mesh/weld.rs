//! Joining equal values. Nothing here has a tolerance.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::fast::FixedState;
use rayon::prelude::*;

use super::Buckets;
use crate::geom::{Vec3, position_key};
use crate::parallel;

/// The table of so many items stays in a core's own cache.
const CACHED: usize = 1 << 16;

/// The distinct values of a list, numbered in order of first appearance.
#[derive(Clone, Debug, Default)]
pub struct Distinct {
    /// For each item of the list, the number of its value.
    pub ids: Vec<u32>,
    /// For each value, the first item that has it.
    pub firsts: Vec<u32>,
}

impl Distinct {
    /// Numbers the items `0..count` by their keys.
    pub fn by<K: Hash + Eq>(count: usize, key: impl Fn(usize) -> K + Sync) -> Self {
        let (mut ids, mut firsts) = (vec![0; count], Vec::with_capacity(count));
        let mut number = |item: usize, first: usize| {
            if first == item {
                ids[item] = firsts.len() as u32;
                firsts.push(item as u32);
            } else {
                ids[item] = ids[first];
            }
        };
        if count <= CACHED {
            let mut table = Table::new(count, count);
            for item in 0..count {
                let own = key(item);
                number(item, table.first(item, hash(&own), |other| key(other) == own));
            }
        } else {
            let first_of = first_of_each(count, key);
            first_of.into_iter().enumerate().for_each(|(item, first)| number(item, first.into_inner() as usize));
        }
        Self { ids, firsts }
    }

    /// Numbers indices that are all below `bound`.
    pub fn indices(indices: &[u32], bound: usize) -> Self {
        if bound > 8 * indices.len() {
            return Self::by(indices.len(), |item| indices[item]);
        }
        let (mut numbers, mut firsts) = (vec![0u32; bound], Vec::new());
        let number = |(&index, item): (&u32, u32)| {
            let number = &mut numbers[index as usize];
            if *number == 0 {
                firsts.push(item);
                *number = firsts.len() as u32;
            }
            *number - 1
        };
        Self { ids: indices.iter().zip(0..indices.len() as u32).map(number).collect(), firsts }
    }

    pub fn positions(positions: &[Vec3]) -> Self {
        // A tuple hashes faster than an array.
        Self::by(positions.len(), |index| <(u64, u64, u64)>::from(position_key(positions[index])))
    }

    /// Numbers pairs or triples of 32-bit floats, with −0 equal to 0.
    pub fn floats<const N: usize>(values: &[[f32; N]]) -> Self {
        Self::by(values.len(), |index| (float_key(&values[index][..2]), float_key(&values[index][2..]) as u32))
    }

    /// A triangle in the new numbers.
    #[inline]
    pub fn triangle(&self, triangle: [u32; 3]) -> [u32; 3] {
        triangle.map(|item| self.ids[item as usize])
    }
}

#[inline(always)]
fn hash(key: &impl Hash) -> u32 {
    // With the simpler hash of our maps, two signs of a symmetric model's coordinates would cancel.
    (FixedState::default().hash_one(key) >> 32) as u32
}

/// For each of many items, the first with the same key. Their hashes part them into groups, whose tables are small.
fn first_of_each<K: Hash + Eq>(count: usize, key: impl Fn(usize) -> K + Sync) -> Vec<AtomicU32> {
    let groups = count.div_ceil(CACHED).next_power_of_two().min(256);
    let sort = |chunk: usize| {
        let items = chunk * parallel::CHUNK..count.min((chunk + 1) * parallel::CHUNK);
        let hashed: Vec<(u32, u32)> = items.map(|item| (hash(&key(item)), item as u32)).collect();
        Buckets::new(groups, hashed.iter().map(|&pair| (pair.0 & (groups as u32 - 1), pair)))
    };
    let chunks: Vec<_> = (0..count.div_ceil(parallel::CHUNK)).into_par_iter().map(sort).collect();
    let firsts = parallel::map_many(count, |item| AtomicU32::new(item as u32));
    (0..groups).into_par_iter().for_each(|group| {
        let mut table = Table::new(chunks.iter().map(|chunk| chunk[group].len()).sum(), count);
        for &(hash, item) in chunks.iter().flat_map(|chunk| &chunk[group]) {
            let first = table.first(item as usize, hash, |other| key(other) == key(item as usize)) as u32;
            if first != item {
                firsts[item as usize].store(first, Relaxed);
            }
        }
    });
    firsts
}

/// Open addressing. A slot holds an item's number plus one and, in the bits above that, some of its hash, which spares
/// a look at the keys of most other items.
struct Table {
    slots: Vec<u32>,
    numbers: u32,
}

impl Table {
    /// For so many items, whose numbers are below a bound.
    fn new(count: usize, bound: usize) -> Self {
        Self { slots: vec![0; 2 * count + 1], numbers: u32::MAX >> (bound as u32 | 1).leading_zeros() }
    }

    /// The first item that was the same as this one, which is added if there is none.
    #[inline(always)]
    fn first(&mut self, item: usize, hash: u32, is_same: impl Fn(usize) -> bool) -> usize {
        let (size, tag) = (self.slots.len(), hash.swap_bytes() & !self.numbers);
        let mut slot = ((u64::from(hash) * size as u64) >> 32) as usize;
        loop {
            let held = self.slots[slot];
            if held == 0 {
                self.slots[slot] = tag | (item as u32 + 1);
                return item;
            }
            if held & !self.numbers == tag && is_same((held & self.numbers) as usize - 1) {
                return (held & self.numbers) as usize - 1;
            }
            slot = if slot + 1 == size { 0 } else { slot + 1 };
        }
    }
}

/// Bits that are equal exactly where up to two floats are. Adding 0 turns −0 into 0.
#[inline]
pub fn float_key(values: &[f32]) -> u64 {
    values.iter().fold(0, |key, x| key << 32 | u64::from((x + 0.0).to_bits()))
}

#[test]
fn few_and_many_items_are_numbered_in_order_of_first_appearance() {
    for count in [0, 1, 1000, CACHED, 3 * CACHED + 7] {
        let key = |item: usize| item * item % (count / 2 + 3);
        let (found, mut numbers) = (Distinct::by(count, key), std::collections::BTreeMap::new());
        for item in 0..count {
            let next = (numbers.len() as u32, item as u32);
            let (id, first) = *numbers.entry(key(item)).or_insert(next);
            assert_eq!((found.ids[item], found.firsts[id as usize]), (id, first));
        }
        assert_eq!(found.firsts.len(), numbers.len());
    }
}
