//! Lays an exact number of mines, as a string of bits.
//!
//! The plain way takes a random number for each mine. This takes a few for every 64 cells: it makes
//! each cell a mine with a chance a little under the density, by ANDs and ORs of random words, and
//! then adds or removes mines at random cells until their number is right. No step prefers one cell
//! to another, so all layouts of that many mines are equally likely.

use super::stream::SplitMix;
use crate::simd::Simd;

/// 512 cells.
pub(super) type Block = [u64; 8];

#[derive(Debug, Default)]
pub(super) struct Recipe {
    pub cells: u64,
    pub mines: u64,
    /// The number of cells to mark: the mines, or the safe cells if there are fewer of those.
    marks: u64,
    /// A cell's chance in the first pass is `odds / 2^digits`, in lowest terms.
    odds: u64,
    digits: u32,
    /// The cells in the last block.
    last_block: Block,
    /// How many 32-bit numbers must be rejected for the others to fall evenly on the cells.
    excess: u32,
}

impl Recipe {
    pub(super) fn new(cells: u64, mines: u64) -> Recipe {
        let marks = mines.min(cells - mines);
        // The first pass aims a standard deviation low, as adding a mark takes fewer tries than removing one.
        let digits = if cells <= 1024 { 4 } else { 8 };
        let odds = ((marks - marks.isqrt()) << digits) / cells.max(1);
        let zeros = odds.trailing_zeros().min(digits);
        let in_last_block = cells.wrapping_sub(1) % 512 + 1;
        let word =
            |n: usize| ((1u128 << in_last_block.saturating_sub(64 * n as u64).min(64)) - 1) as u64;
        let last_block = std::array::from_fn(word);
        let excess = ((1 << 32) % cells.max(1)) as u32;
        Recipe {
            cells,
            mines,
            marks,
            odds: odds >> zeros,
            digits: digits - zeros,
            last_block,
            excess,
        }
    }

    /// Lays a board from each stream, `pitch` blocks apart.
    ///
    /// One board is a long chain of multiplications, so the boards take each step together.
    #[inline(always)]
    pub(super) fn lay<const N: usize>(
        &self,
        simd: impl Simd,
        mut streams: [SplitMix; N],
        blocks: &mut [Block],
        pitch: usize,
    ) {
        let len = self.cells.div_ceil(512) as usize;
        let mut marked = [0; N];
        let inside = |block: usize| if block + 1 == len { &self.last_block } else { &[!0; 8] };
        for block in 0..len {
            // Each binary digit of the chance, from the last, averages it with 1 or with 0.
            let mut bits = [simd.splat(0); N];
            for digit in 0..self.digits {
                let is_one = simd.splat(if self.odds >> digit & 1 == 1 { !0 } else { 0 });
                for (bits, stream) in bits.iter_mut().zip(&mut streams) {
                    let random = stream.next_eight(simd);
                    *bits = *bits & random | is_one & (*bits | random);
                }
            }
            for board in 0..N {
                let bits = bits[board] & simd.load(inside(block));
                blocks[board * pitch + block] = bits.get();
                marked[board] += u64::from(bits.popcount32().sum32());
            }
        }
        let mut picks = [Picks::default(); N];
        for (picks, stream) in picks.iter_mut().zip(&mut streams) {
            self.pick(simd, stream, picks);
        }
        for (board, (picks, stream)) in picks.iter_mut().zip(&mut streams).enumerate() {
            let words = blocks[board * pitch..][..len].as_flattened_mut();
            let mut changes = marked[board].abs_diff(self.marks);
            while changes > 0 {
                changes = match marked[board] < self.marks {
                    true => picks.apply::<true>(words, changes),
                    false => picks.apply::<false>(words, changes),
                };
                if changes > 0 {
                    self.pick(simd, stream, picks);
                }
            }
        }
        if self.marks != self.mines {
            for (board, block) in (0..N).flat_map(|board| (0..len).map(move |block| (board, block)))
            {
                let bits = &mut blocks[board * pitch + block];
                *bits = (simd.load(bits) ^ simd.load(inside(block))).get();
            }
        }
    }

    /// Picks a cell for each half of eight outputs, by Lemire's multiply and reject.
    #[inline(always)]
    fn pick(&self, simd: impl Simd, stream: &mut SplitMix, picks: &mut Picks) {
        let outputs = stream.next_eight(simd);
        let cells = simd.load(&[self.cells; 8]);
        let low = simd.load(&[0xffff_ffff_u64; 8]);
        let bias = simd.load(&[(1 << 32) - u64::from(self.excess); 8]);
        let products = [(outputs & low).mul64(cells), outputs.shr64(32).mul64(cells)];
        let fair =
            [(products[0] & low).add64(bias).shr64(32), (products[1] & low).add64(bias).shr64(32)];
        // Lanes are in memory order, which on a big-endian CPU swaps the halves.
        let (first, second) = if cfg!(target_endian = "little") { (0, 1) } else { (1, 0) };
        *picks =
            Picks { cells: (products[first].shr64(32) | products[second] & !low).get(), len: 16 };
        let is_fair = fair[first] | fair[second].shl64(32);
        if !(is_fair ^ simd.splat(1)).is_zero() {
            picks.len = 0;
            for (n, is_fair) in is_fair.get::<[u32; 16]>().into_iter().enumerate() {
                picks.cells[picks.len] = picks.cells[n];
                picks.len += is_fair as usize;
            }
        }
    }
}

/// Random cells.
#[derive(Clone, Copy, Default)]
struct Picks {
    cells: [u32; 16],
    len: usize,
}

impl Picks {
    /// Marks or clears cells until that has made some `changes`. Returns how many are still due.
    #[inline(always)]
    fn apply<const MARK: bool>(&self, words: &mut [u64], mut changes: u64) -> u64 {
        for &cell in &self.cells[..self.len] {
            let word = &mut words[cell as usize / 64];
            let bit = 1 << (cell % 64);
            changes -= u64::from((*word & bit != 0) != MARK);
            *word = if MARK { *word | bit } else { *word & !bit };
            if changes == 0 {
                break;
            }
        }
        changes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{Backend, dispatch};

    /// On a board this large a quarter of the numbers are rejected; on a playable one, hardly any.
    #[test]
    fn picks_match_the_plain_method() {
        let recipe = Recipe::new(3 << 30, 0);
        let mut picks = Picks::default();
        let mut stream = SplitMix(1);
        dispatch!(Backend::default(), simd => recipe.pick(simd, &mut SplitMix(1), &mut picks));
        let halves =
            (0..8).map(|_| stream.next()).flat_map(|output| [output & 0xffff_ffff, output >> 32]);
        let fair = halves.map(|half| half * (3 << 30)).filter(|&product| product as u32 >= 1 << 30);
        assert_eq!(
            picks.cells[..picks.len],
            Vec::from_iter(fair.map(|product| (product >> 32) as u32))
        );
        assert!(picks.len < 16);
    }
}
