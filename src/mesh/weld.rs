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
        Self::few(count, &key).unwrap_or_else(|| Self::many(count, &key))
    }

    /// On one thread, with one table that stays in the cache. `None` where many items prove to have many values.
    fn few<K: Hash + Eq>(count: usize, key: &impl Fn(usize) -> K) -> Option<Self> {
        let most = if count <= CACHED { count } else { CACHED / 16 };
        let mut table = Table::new(most, count);
        let (mut ids, mut firsts) = (Vec::with_capacity(most), Vec::with_capacity(most));
        for item in 0..count {
            let own = key(item);
            let first = table.first(item, hash(&own), |other| key(other) == own);
            if first != item {
                ids.push(ids[first]);
            } else if firsts.len() < most {
                ids.push(firsts.len() as u32);
                firsts.push(item as u32);
            } else {
                return None;
            }
        }
        Some(Self { ids, firsts })
    }

    fn many<K: Hash + Eq>(count: usize, key: &(impl Fn(usize) -> K + Sync)) -> Self {
        let hashes = parallel::map_many(count, |item| hash(&key(item)));
        let suspects = suspects(&hashes);
        let mut earliest = first_with_hash(&suspects, &hashes);
        // Keys are compared last and in order, since each look at one may miss the cache. Very few differ.
        let differs =
            |at: usize| earliest[at] != suspects[at] && key(earliest[at] as usize) != key(suspects[at] as usize);
        let strays = select(suspects.len(), differs);
        let mut table = Table::new(strays.len(), count);
        for at in strays.into_iter().map(|at| at as usize) {
            let (item, own) = (suspects[at] as usize, key(suspects[at] as usize));
            earliest[at] = table.first(item, hashes[item], |other| key(other) == own) as u32;
        }
        let repeats = suspects.into_iter().zip(earliest);
        // Between two repeats, all items are new.
        let (mut ids, mut firsts, mut start) = (hashes, Vec::with_capacity(count), 0);
        for (item, first) in repeats.filter(|(item, first)| item != first).chain([(count as u32, 0)]) {
            ids[start as usize..item as usize].iter_mut().zip(firsts.len() as u32..).for_each(|(id, new)| *id = new);
            firsts.extend(start..item);
            if (item as usize) < count {
                ids[item as usize] = ids[first as usize];
            }
            start = item + 1;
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

/// The items that share some bits of their hash with another. Most of a mesh's vertices are unique, and two bits in a
/// table show that for nine in ten of them, at a fraction of the cost of comparing.
fn suspects(hashes: &[u32]) -> Vec<u32> {
    // In each word, the low half says which slots were hit, and the high half which were hit again.
    let mut words = vec![0u32; hashes.len() / 2];
    let size = words.len() as u64;
    let slot = move |hash: u32| (((u64::from(hash) * size) >> 32) as usize, 1u32 << (hash % 16));
    for (word, bit) in hashes.iter().map(|&hash| slot(hash)) {
        words[word] |= bit | (words[word] & bit) << 16;
    }
    let words = &words[..];
    select(hashes.len(), move |item| {
        let (word, bit) = slot(hashes[item]);
        words[word] & bit << 16 != 0
    })
}

/// Those of `0..count` that pass a quick test. Which do cannot be foreseen, so runs of them are sifted without a branch.
fn select(count: usize, test: impl Fn(usize) -> bool + Send + Sync) -> Vec<u32> {
    let sift = move |run: usize| {
        (64 * run..count.min(64 * run + 64)).rfold(0u64, |found, at| found << 1 | u64::from(test(at)))
    };
    let runs = parallel::map_range(count.div_ceil(64), 0.002 * count as f64, sift);
    let mut items = Vec::with_capacity(runs.iter().map(|found| found.count_ones() as usize).sum());
    for (mut found, start) in runs.into_iter().zip((0..).step_by(64)) {
        while found != 0 {
            items.push(start + found.trailing_zeros());
            found &= found - 1;
        }
    }
    items
}

/// For each of many items, the first with the same hash. Their hashes part them into groups, whose tables are small.
fn first_with_hash(items: &[u32], hashes: &[u32]) -> Vec<u32> {
    let groups = items.len().div_ceil(CACHED / 2).next_power_of_two().min(256);
    let sort = |(chunk, items): (usize, &[u32])| {
        let hashed = items.iter().map(|&item| hashes[item as usize]).zip((chunk * parallel::CHUNK) as u32..);
        Buckets::new(groups, hashed.map(|pair| (pair.0 & (groups as u32 - 1), pair)))
    };
    let chunks: Vec<_> = items.par_chunks(parallel::CHUNK).enumerate().map(sort).collect();
    let firsts = parallel::map_many(items.len(), |_| AtomicU32::default());
    (0..groups).into_par_iter().for_each(|group| {
        let count = chunks.iter().map(|chunk| chunk[group].len()).sum();
        let (mut table, mut seen) = (Table::new(count, count), Vec::<(u32, u32)>::new());
        for &(hash, place) in chunks.iter().flat_map(|chunk| &chunk[group]) {
            let first = table.first(seen.len(), hash, |other| seen[other].0 == hash);
            seen.extend((first == seen.len()).then(|| (hash, items[place as usize])));
            firsts[place as usize].store(seen[first].1, Relaxed);
        }
    });
    firsts.into_iter().map(AtomicU32::into_inner).collect()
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
    let counts = [0, 1, 1000, CACHED, 3 * CACHED + 7];
    // There are only a few values, or most items repeat, or a few do, or none does.
    for (count, step) in counts.into_iter().flat_map(|count| [0, 1, 97, usize::MAX].map(|step| (count, step))) {
        let key = |item: usize| match step {
            0 => item * item % 1009,
            _ if (item + 1).is_multiple_of(step) => item * item % (count / 2 + 3),
            _ => item,
        };
        let (found, mut numbers) = (Distinct::by(count, key), std::collections::BTreeMap::new());
        for item in 0..count {
            let next = (numbers.len() as u32, item as u32);
            let (id, first) = *numbers.entry(key(item)).or_insert(next);
            assert_eq!((found.ids[item], found.firsts[id as usize]), (id, first));
        }
        assert_eq!(found.firsts.len(), numbers.len());
    }
}

#[test]
fn keys_with_one_hash_are_told_apart() {
    #[derive(PartialEq, Eq)]
    struct Key(usize);
    impl Hash for Key {
        fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
            (self.0 / 4).hash(hasher);
        }
    }
    let found = Distinct::by(3 * CACHED, |item| Key(item % CACHED));
    assert_eq!(found.firsts, Vec::from_iter(0..CACHED as u32));
    assert_eq!(found.ids, found.firsts.repeat(3));
}
