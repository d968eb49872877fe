//! Bytes to bits. Packing and validation are one pass: a block is compared with the symbols for a
//! mine and for a safe cell, and what matches neither rejects it.

use crate::simd::{Block, Simd, Vector, block_at};

/// The bytes that the fast paths take as cells. Any other sends the row to a general parser.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Alphabet {
    pub mines: [u8; 2],
    pub safe: u8,
}

impl Alphabet {
    pub(crate) const BITS: Alphabet = Alphabet { mines: *b"11", safe: b'0' };

    #[inline(always)]
    pub(crate) fn symbols<S: Simd>(self, simd: S) -> Symbols<S> {
        let mines = [simd.splat_byte(self.mines[0]), simd.splat_byte(self.mines[1])];
        Symbols { simd, mines, safe: simd.splat_byte(self.safe) }
    }
}

/// An alphabet that has been loaded into vector registers.
#[derive(Clone, Copy)]
pub(crate) struct Symbols<S: Simd> {
    simd: S,
    mines: [Vector<S>; 2],
    safe: Vector<S>,
}

impl<S: Simd> Symbols<S> {
    /// The mines of a block, and its safe cells.
    #[inline(always)]
    fn compare(self, block: &Block) -> (u64, u64) {
        self.simd.prefetch(block);
        let block = self.simd.load(block);
        (
            block.equal_bytes(self.mines[0]) | block.equal_bytes(self.mines[1]),
            block.equal_bytes(self.safe),
        )
    }

    /// How many cells `text` begins with.
    #[inline(always)]
    pub(crate) fn span(self, text: &[u8]) -> usize {
        let (mut cells, mut padded) = (0, [0; 64]);
        while cells < text.len() {
            let (mines, safe) = self.compare(block_at(text, cells, &mut padded));
            cells += (mines | safe).trailing_ones() as usize;
            if mines | safe != !0 {
                break;
            }
        }
        cells.min(text.len())
    }

    /// Packs the first `cols` bytes of `text` into `row`, and tells whether they all are cells.
    #[inline(always)]
    pub(crate) fn pack_row(self, text: &[u8], cols: usize, row: &mut [u64]) -> bool {
        let (whole, mut padded) = (cols / 64, [0; 64]);
        let Some(cells) = text.get(..cols) else { return false };
        self.pack_blocks(cells.as_chunks().0, block_at(text, 64 * whole, &mut padded), cols, row)
    }

    /// Packs rows that are `cols` cells and then `ending`, of up to two bytes, until one is not, or
    /// `text` is nearly used up, or `rows` is full. Returns how many.
    #[inline(always)]
    pub(crate) fn pack_even_rows(
        self,
        text: &[u8],
        cols: usize,
        ending: &[u8],
        rows: &mut [u64],
    ) -> usize {
        // Most rows are short, and a constant number of blocks unrolls.
        match cols / 64 {
            0 => self.pack_evenly(text, cols, 0, ending, rows),
            1 => self.pack_evenly(text, cols, 1, ending, rows),
            whole => self.pack_evenly(text, cols, whole, ending, rows),
        }
    }

    #[inline(always)]
    fn pack_evenly(
        self,
        mut text: &[u8],
        cols: usize,
        whole: usize,
        ending: &[u8],
        mut rows: &mut [u64],
    ) -> usize {
        let pair = |bytes: &[u8]| {
            u16::from_le_bytes(std::array::from_fn(|i| bytes.get(i).copied().unwrap_or(0)))
        };
        let expected = pair(ending);
        let used = pair(&[0xff; 2][..ending.len()]);
        let (rest, mut packed) = (cols % 64, 0);
        while let Some(line) = text.get(..64 * whole + 66)
            && let Some(row) = rows.split_off_mut(..whole + 1)
        {
            let (blocks, after) = (line.as_chunks().0, 64 * whole + rest);
            let valid = self.pack_blocks(&blocks[..whole], &blocks[whole], cols, row);
            if !valid || pair(&line[after..after + 2]) & used != expected {
                break;
            }
            (text, packed) = (&text[after + ending.len().min(2)..], packed + 1);
        }
        packed
    }

    #[inline(always)]
    fn pack_blocks(self, whole: &[Block], last: &Block, cols: usize, row: &mut [u64]) -> bool {
        let mut valid = !0;
        for (block, word) in whole.iter().zip(&mut *row) {
            let (mines, safe) = self.compare(block);
            (*word, valid) = (mines, valid & (mines | safe));
        }
        let (mines, safe) = self.compare(last);
        let inside = (1 << (cols % 64)) - 1;
        row[whole.len()] = mines & inside;
        valid & (mines | safe | !inside) == !0
    }
}
