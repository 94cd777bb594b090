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
        let (mut ids, mut firsts) = (Vec::new(), Vec::with_capacity(count));
        if count <= CACHED {
            let mut table = Table::new(count, count);
            ids.reserve(count);
            for item in 0..count {
                let own = key(item);
                let first = table.first(item, hash(&own), |other| key(other) == own);
                ids.push(if first == item { firsts.len() as u32 } else { ids[first] });
                firsts.extend((first == item).then_some(item as u32));
            }
            return Self { ids, firsts };
        }
        let hashes = parallel::map_many(count, |item| hash(&key(item)));
        let suspects = suspects(&hashes);
        let earliest = first_of_each(&suspects, &hashes, key).into_iter().map(AtomicU32::into_inner);
        let repeats = suspects.iter().zip(earliest).map(|(&item, first)| (item, suspects[first as usize]));
        // Between two repeats, all items are new.
        let (mut ids, mut start) = (hashes, 0);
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
    // Which items are suspects cannot be foreseen, so each run of them is sifted without a branch.
    let words = &words[..];
    let sift = move |run: usize| {
        let slots = hashes[64 * run..].iter().take(64).map(|&hash| slot(hash));
        slots.rfold(0u64, |found, (word, bit)| found << 1 | u64::from(words[word] & bit << 16 != 0))
    };
    let runs = parallel::map_range(hashes.len().div_ceil(64), 0.002 * hashes.len() as f64, sift);
    let mut items = Vec::with_capacity(runs.iter().map(|found| found.count_ones() as usize).sum());
    for (mut found, start) in runs.into_iter().zip((0..).step_by(64)) {
        while found != 0 {
            items.push(start + found.trailing_zeros());
            found &= found - 1;
        }
    }
    items
}

/// For each of many items, the place in their list of the first with the same key. Their hashes part them into groups,
/// whose tables are small.
fn first_of_each<K: Eq>(items: &[u32], hashes: &[u32], key: impl Fn(usize) -> K + Sync) -> Vec<AtomicU32> {
    let (count, key) = (items.len(), |place: usize| key(items[place] as usize));
    let groups = count.div_ceil(CACHED / 2).next_power_of_two().min(256);
    let sort = |(chunk, items): (usize, &[u32])| {
        let hashed = items.iter().map(|&item| hashes[item as usize]).zip((chunk * parallel::CHUNK) as u32..);
        Buckets::new(groups, hashed.map(|pair| (pair.0 & (groups as u32 - 1), pair)))
    };
    let chunks: Vec<_> = items.par_chunks(parallel::CHUNK).enumerate().map(sort).collect();
    let firsts = parallel::map_many(count, |place| AtomicU32::new(place as u32));
    (0..groups).into_par_iter().for_each(|group| {
        let mut table = Table::new(chunks.iter().map(|chunk| chunk[group].len()).sum(), count);
        for &(hash, place) in chunks.iter().flat_map(|chunk| &chunk[group]) {
            let first = table.first(place as usize, hash, |other| key(other) == key(place as usize)) as u32;
            if first != place {
                firsts[place as usize].store(first, Relaxed);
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
    let counts = [0, 1, 1000, CACHED, 3 * CACHED + 7];
    // Most items repeat, a few do, or none does.
    for (count, step) in counts.into_iter().flat_map(|count| [1, 97, usize::MAX].map(|step| (count, step))) {
        let key = |item: usize| if (item + 1).is_multiple_of(step) { item * item % (count / 2 + 3) } else { item };
        let (found, mut numbers) = (Distinct::by(count, key), std::collections::BTreeMap::new());
        for item in 0..count {
            let next = (numbers.len() as u32, item as u32);
            let (id, first) = *numbers.entry(key(item)).or_insert(next);
            assert_eq!((found.ids[item], found.firsts[id as usize]), (id, first));
        }
        assert_eq!(found.firsts.len(), numbers.len());
    }
}
