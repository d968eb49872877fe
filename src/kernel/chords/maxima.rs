//! Finds the first of the highest bytes in an array that keeps changing in a few places.
//!
//! A short array is simply scanned. Over a long one stands an array of the maxima of its blocks,
//! and so on until one is short. A search scans that, and then one block of each array below it.

use crate::simd::{Block, Simd};

/// Scanning this many bytes takes about as long as keeping another array up to date.
const SHORT: usize = 4096;

#[derive(Debug, Default)]
pub(super) struct Maxima {
    /// The levels of maxima, from the longest to the shortest. Each is made of whole blocks.
    tiers: Vec<Vec<u8>>,
    /// The blocks that have changed since the last search.
    changed: Vec<usize>,
}

impl Maxima {
    /// Starts on an array of `len` bytes, in whole blocks.
    pub(super) fn set_up(&mut self, mut len: usize) {
        self.tiers.clear();
        self.changed.clear();
        self.changed.extend(0..if len > SHORT { len / 64 } else { 0 });
        while len > SHORT {
            len = (len / 64).next_multiple_of(64);
            self.tiers.push(vec![0; len]);
        }
    }

    #[inline(always)]
    pub(super) fn note_changes(&mut self, places: impl Iterator<Item = usize>) {
        if !self.tiers.is_empty() {
            self.changed.extend(places.map(|place| place / 64));
        }
    }

    /// The place of the first of the highest bytes, if those are at least `least`.
    #[inline(always)]
    pub(super) fn find(&mut self, simd: impl Simd, bytes: &[u8], least: u8) -> Option<usize> {
        let mut top = blocks(bytes);
        for tier in &mut self.tiers {
            self.changed.dedup();
            for block in &mut self.changed {
                tier[*block] = highest(&top[*block..][..1]);
                *block /= 64;
            }
            top = blocks(tier);
        }
        self.changed.clear();

        let highest = highest(top);
        if highest < least {
            return None;
        }
        let mut place = position(simd, top, highest)?;
        for tier in (0..self.tiers.len()).rev() {
            let below = blocks(if tier == 0 { bytes } else { &self.tiers[tier - 1] });
            place = 64 * place + position(simd, &below[place..], highest)?;
        }
        Some(place)
    }
}

#[inline(always)]
fn blocks(bytes: &[u8]) -> &[Block] {
    bytes.as_chunks().0
}

#[inline(always)]
fn highest(blocks: &[Block]) -> u8 {
    let mut highest = [0; 64];
    for block in blocks {
        for i in 0..64 {
            highest[i] = highest[i].max(block[i]);
        }
    }
    highest.into_iter().fold(0, u8::max)
}

#[inline(always)]
fn position(simd: impl Simd, blocks: &[Block], byte: u8) -> Option<usize> {
    for (n, block) in blocks.iter().enumerate() {
        let found = simd.load(block).equal_bytes(simd.splat_byte(byte));
        if found != 0 {
            return Some(64 * n + found.trailing_zeros() as usize);
        }
    }
    None
}
