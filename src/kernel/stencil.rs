//! Runs of like small boards, from text straight into lanes.
//!
//! In such a run, all that is not a cell repeats exactly: the header, the line endings, a blank
//! line. So once a general parser has read one board, the next is checked against it and packed a
//! block at a time, with no regard for where its lines are. That leaves a string of bits for each
//! board, and shifts then cut the same row out of sixteen strings at once.

use std::ops::Range;

use super::{
    lanes::{LANES, Lanes},
    pack::Alphabet,
};
use crate::{
    bitmap::Shape,
    simd::{Block, Simd, Vector},
};

/// The text of one board with its cells cut out.
#[derive(Debug)]
pub(crate) struct Stencil {
    pub layout: RowLayout,
    len: usize,
    /// The last block extends into the next board, so that every block can be checked in full.
    blocks: Vec<Choices>,
}

/// The two values that each byte of a block may have. They differ only where there is a cell.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Choices {
    safe: Block,
    mine: Block,
}

impl Stencil {
    /// Takes only the symbol for a mine that `text` has.
    pub(crate) fn new(text: &[u8], layout: RowLayout, alphabet: Alphabet) -> Stencil {
        let mine = alphabet.mines[usize::from(text.contains(&alphabet.mines[1]))];
        let [safe, mine] = [alphabet.safe, mine].map(|symbol| {
            let mut text = text.to_vec();
            for row in 0..layout.shape.rows {
                text[layout.first_row + row * layout.pitch..][..layout.shape.cols].fill(symbol);
            }
            text.repeat(1 + 64usize.div_ceil(text.len()))
        });
        let blocks =
            safe.as_chunks().0.iter().zip(mine.as_chunks().0).take(text.len().div_ceil(64));
        let blocks = blocks.map(|(&safe, &mine)| Choices { safe, mine }).collect();
        Stencil { layout, len: text.len(), blocks }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The words that a board fills in [`Strings`].
    pub(crate) fn words(&self) -> usize {
        self.blocks.len()
    }

    /// Packs boards from the start of `text` into `lanes`, while they fit. Returns how many.
    #[inline(always)]
    pub(crate) fn pack(
        &self,
        simd: impl Simd,
        text: &mut &[u8],
        out: &mut Strings,
        lanes: Range<usize>,
    ) -> usize {
        let choices = &self.blocks[..];
        let len = self.len;
        let mut rest = *text;
        let (words, mut packed) = (&mut out.0[..choices.len()], 0);
        for lane in lanes {
            let Some(blocks) = rest.as_chunks().0.get(..choices.len()) else { break };
            let mut fits = simd.splat(!0);
            for ((block, choices), word) in blocks.iter().zip(choices).zip(&mut *words) {
                simd.prefetch(block);
                let (bytes, mine) = (simd.load(block), simd.load(&choices.mine));
                fits = fits & (bytes.equal8(mine) | bytes.equal8(simd.load(&choices.safe)));
                set(word, lane, bytes.equal_bytes(mine));
            }
            if !(!fits).is_zero() {
                break;
            }
            (rest, packed) = (&rest[len..], packed + 1);
        }
        *text = rest;
        packed
    }
}

/// Where the rows of a small board lie in a string of bits.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct RowLayout {
    pub shape: Shape,
    pub first_row: usize,
    /// The distance in bits from one row to the next.
    pub pitch: usize,
}

/// Sixteen strings of bits, one for each lane, which are then cut into the rows of a group.
#[derive(Debug, Default)]
pub(crate) struct Strings(Vec<[Lanes; 2]>);

impl Strings {
    /// Makes room for strings of so many words.
    pub(crate) fn reserve(&mut self, words: usize) {
        self.0.resize(words + 1, Default::default());
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, lane: usize, blocks: &[[u64; 8]]) {
        for (words, block) in self.0.as_chunks_mut::<8>().0.iter_mut().zip(blocks) {
            words.iter_mut().zip(block).for_each(|(word, &bits)| set(word, lane, bits));
        }
    }

    /// Cuts out the rows, in the lanes that `keep` masks, and adds them to `rows`.
    #[inline(always)]
    pub(crate) fn cut<S: Simd>(
        &self,
        simd: S,
        layout: RowLayout,
        keep: Vector<S>,
        rows: &mut [Lanes],
    ) {
        let halves = self.0.as_flattened();
        for (row, out) in rows[..layout.shape.rows].iter_mut().enumerate() {
            let start = layout.first_row + row * layout.pitch;
            let high = simd.load(&halves[start / 32 + 1].0);
            let low = simd.load(&halves[start / 32].0);
            let shift = start as u32 % 32;
            out.0 = (simd.load(&out.0)
                | (low.shr32(shift) | high.shl32(1).shl32(31 - shift)) & keep)
                .get();
        }
    }
}

#[inline(always)]
fn set([low, high]: &mut [Lanes; 2], lane: usize, bits: u64) {
    (low.0[lane % LANES], high.0[lane % LANES]) = (bits as u32, (bits >> 32) as u32);
}
