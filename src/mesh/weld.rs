//! Joining equal values. Nothing here has a tolerance.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use crate::geom::{Vec3, position_key};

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
    pub fn by<K: Hash + Eq>(count: usize, key: impl Fn(usize) -> K) -> Self {
        // Open addressing, at most half full. A slot holds an item's number plus one, so the table stays in the cache.
        let bits = (2 * count).max(2).next_power_of_two().trailing_zeros();
        let mut slots = vec![0u32; 1 << bits];
        let (mut ids, mut firsts) = (vec![0u32; count], Vec::new());
        for item in 0..count {
            let own = key(item);
            let hash = FxBuildHasher.hash_one(&own).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let mut slot = (hash >> (u64::BITS - bits)) as usize;
            ids[item] = loop {
                match slots[slot] as usize {
                    0 => {
                        slots[slot] = item as u32 + 1;
                        firsts.push(item as u32);
                        break firsts.len() as u32 - 1;
                    }
                    seen if key(seen - 1) == own => break ids[seen - 1],
                    _ => slot = (slot + 1) & (slots.len() - 1),
                }
            };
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
        Self::by(values.len(), |index| (float_key(&values[index][..2]) as u64, float_key(&values[index][2..]) as u32))
    }

    /// A triangle in the new numbers.
    #[inline]
    pub fn triangle(&self, triangle: [u32; 3]) -> [u32; 3] {
        triangle.map(|item| self.ids[item as usize])
    }
}

/// Bits that are equal exactly where up to four floats are. Adding 0 turns −0 into 0.
#[inline]
pub fn float_key(values: &[f32]) -> u128 {
    values.iter().fold(0, |key, x| key << 32 | u128::from((x + 0.0).to_bits()))
}
