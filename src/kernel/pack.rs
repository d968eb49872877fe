//! Bytes to bits. Packing and validation are one pass over a block of 64 bytes.
//!
//! In a layout, the block is compared with the symbols for a mine and for a safe cell, which gives a bit
//! for each cell. In a position, each byte becomes a code of four bits. A byte that is no cell rejects
//! its row. The loops over rows are the same for both.

use crate::{
    bitmap::{NO_CELL, codes::CODE_BITS},
    simd::{Block, Simd, Vector, block_at},
};

/// The bytes that a fast path takes as cells. Any other sends the row to a general parser.
pub(crate) trait Cells: Copy {
    /// The bits that a cell is packed into.
    const BITS: usize;

    /// Returns the block's cells in the first `BITS` words, and a bit for each byte that is a cell.
    fn pack(self, simd: impl Simd, block: &Block) -> ([u64; CODE_BITS], u64);

    /// How many cells `text` begins with.
    #[inline(always)]
    fn span(self, simd: impl Simd, text: &[u8]) -> usize {
        let (mut cells, mut padded) = (0, [0; 64]);
        while cells < text.len() {
            let (_, valid) = self.pack(simd, block_at(text, cells, &mut padded));
            cells += valid.trailing_ones() as usize;
            if valid != !0 {
                break;
            }
        }
        cells.min(text.len())
    }

    /// Packs the first `cols` bytes of `text` into `row`, and tells whether they all are cells.
    #[inline(always)]
    fn pack_row(self, simd: impl Simd, text: &[u8], cols: usize, row: &mut [u64]) -> bool {
        let (whole, mut padded) = (cols / 64, [0; 64]);
        let Some(cells) = text.get(..cols) else { return false };
        pack_blocks(
            self,
            simd,
            cells.as_chunks().0,
            block_at(text, 64 * whole, &mut padded),
            cols,
            row,
        )
    }

    /// Packs rows that are `cols` cells and then `ending`, of up to two bytes, until one is not, or
    /// `text` is nearly used up, or `rows` is full. Returns how many.
    #[inline(always)]
    fn pack_even_rows(
        self,
        simd: impl Simd,
        text: &[u8],
        cols: usize,
        ending: &[u8],
        rows: &mut [u64],
    ) -> usize {
        // Most rows are short, and the loops over a constant number of words unroll.
        match cols * Self::BITS / 64 {
            0 => pack_evenly(self, simd, text, (cols, 1), ending, rows),
            1 => pack_evenly(self, simd, text, (cols, 2), ending, rows),
            words => pack_evenly(self, simd, text, (cols, words + 1), ending, rows),
        }
    }

    /// Fills `rows` from cells that nothing separates, up to the first row that has a byte which is no
    /// cell. Returns how many rows it filled.
    #[inline(always)]
    fn pack_array(self, simd: impl Simd, cells: &[u8], cols: usize, rows: &mut [u64]) -> usize {
        let (stride, mut done) =
            (cols * Self::BITS / 64 + 1, self.pack_even_rows(simd, cells, cols, &[], rows));
        while let Some(row) = rows.get_mut(done * stride..(done + 1) * stride)
            && self.pack_row(simd, &cells[done * cols..], cols, row)
        {
            done += 1;
        }
        done
    }
}

/// `stride` is the number of words in a packed row.
#[inline(always)]
fn pack_evenly<C: Cells>(
    cells: C,
    simd: impl Simd,
    mut text: &[u8],
    (cols, stride): (usize, usize),
    ending: &[u8],
    mut rows: &mut [u64],
) -> usize {
    let pair = |bytes: &[u8]| {
        u16::from_le_bytes(std::array::from_fn(|i| bytes.get(i).copied().unwrap_or(0)))
    };
    let expected = pair(ending);
    let used = pair(&[0xff; 2][..ending.len()]);
    let (whole, rest, mut packed) = ((stride - 1) / C::BITS, cols % 64, 0);
    while let Some(line) = text.get(..64 * whole + 66)
        && let Some(row) = rows.split_off_mut(..stride)
    {
        let (blocks, after) = (line.as_chunks().0, 64 * whole + rest);
        let valid = pack_blocks(cells, simd, &blocks[..whole], &blocks[whole], cols, row);
        if !valid || pair(&line[after..after + 2]) & used != expected {
            break;
        }
        (text, packed) = (&text[after + ending.len().min(2)..], packed + 1);
    }
    packed
}

/// `row` has just the words of a packed row of `cols` cells.
#[inline(always)]
fn pack_blocks<C: Cells>(
    cells: C,
    simd: impl Simd,
    whole: &[Block],
    last: &Block,
    cols: usize,
    row: &mut [u64],
) -> bool {
    let (mut all_valid, (body, tail)) = (!0, row.split_at_mut(whole.len() * C::BITS));
    for (block, out) in whole.iter().zip(body.chunks_exact_mut(C::BITS)) {
        let (words, valid) = cells.pack(simd, block);
        out.copy_from_slice(&words[..C::BITS]);
        all_valid &= valid;
    }
    // The remainder changes nothing, but shows the compiler that a layout's tail is one word. Without
    // it, the comparison moves into the loop below byte by byte, which takes three times as long.
    let last_word = (tail.len() - 1) % C::BITS;
    let tail = &mut tail[..=last_word];
    let (words, valid) = cells.pack(simd, last);
    for (n, (out, &word)) in tail.iter_mut().zip(&words[..C::BITS]).enumerate() {
        *out = if n == last_word { word & ((1 << (cols * C::BITS % 64)) - 1) } else { word };
    }
    // Where the compiler can see that only half of the block is used, it skips the work on the other half.
    let unused = if C::BITS > 1 && tail.len() <= 2 { !0 << 32 } else { 0 };
    all_valid & (valid | unused | !0 << (cols % 64)) == !0
}

/// The cells of a layout.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Alphabet {
    pub mines: [u8; 2],
    pub safe: u8,
}

impl Alphabet {
    pub(crate) const DIGITS: Alphabet = Alphabet { mines: *b"11", safe: b'0' };
}

impl Cells for Alphabet {
    const BITS: usize = 1;

    #[inline(always)]
    fn pack(self, simd: impl Simd, block: &Block) -> ([u64; CODE_BITS], u64) {
        simd.prefetch(block);
        let bytes = simd.load(block);
        let mines = bytes.equal_bytes(simd.splat_byte(self.mines[0]))
            | bytes.equal_bytes(simd.splat_byte(self.mines[1]));
        ([mines, 0, 0, 0], mines | bytes.equal_bytes(simd.splat_byte(self.safe)))
    }
}

/// The cells of a position: a table from each byte to its code, or to [`NO_CELL`].
///
/// Nearly always the table is nine digits in a row and a few symbols. Then a vector needs no look-up: it
/// subtracts the first digit, and corrects the bytes that equal a symbol.
#[derive(Debug, Clone)]
pub(crate) struct CodeTable {
    codes: [u8; 256],
    zero: u8,
    /// Each symbol, and the amount to add to get its code. `None` if there are more than four symbols.
    corrections: Option<[(u8, u8); 4]>,
}

impl CodeTable {
    /// `zero` is the byte that usually stands for a shown 0.
    pub(crate) fn new(zero: u8, code: impl Fn(u8) -> u8) -> CodeTable {
        let codes: [u8; 256] = std::array::from_fn(|byte| code(byte as u8));
        let digit = |byte: u8| Some(byte.wrapping_sub(zero)).filter(|&digit| digit <= 8);
        let error =
            |byte: u8| codes[usize::from(byte)].wrapping_sub(digit(byte).unwrap_or(NO_CELL));
        let mut errors = (0..=255).map(|byte| (byte, error(byte))).filter(|&(_, error)| error != 0);
        let first = std::array::from_fn(|_| errors.next().unwrap_or_default());
        CodeTable { codes, zero, corrections: errors.next().is_none().then_some(first) }
    }

    #[inline]
    pub(crate) fn code(&self, byte: u8) -> u8 {
        self.codes[usize::from(byte)]
    }

    /// A call overwrites every vector register. Unless it is marked as cold, the loop around it keeps its
    /// constants in memory.
    #[cold]
    #[inline(never)]
    fn look_up(&self, block: &Block) -> Block {
        block.map(|byte| self.code(byte))
    }

    /// The table in a form that a loop can keep in registers.
    #[inline(always)]
    pub(crate) fn cells(&self) -> CodeCells<'_> {
        CodeCells { table: self, zero: self.zero, corrections: self.corrections }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct CodeCells<'a> {
    table: &'a CodeTable,
    zero: u8,
    corrections: Option<[(u8, u8); 4]>,
}

impl CodeCells<'_> {
    #[inline(always)]
    fn codes<S: Simd>(self, simd: S, block: &Block) -> Vector<S> {
        let Some(corrections) = self.corrections else {
            return simd.load(&self.table.look_up(block));
        };
        let bytes = simd.load(block);
        let digits = bytes.sub8(simd.splat_byte(self.zero));
        let mut codes = digits | !digits.min8(simd.splat_byte(8)).equal8(digits);
        for (symbol, amount) in corrections {
            codes = simd.add_where(codes, amount, bytes, symbol);
        }
        codes
    }
}

impl Cells for CodeCells<'_> {
    const BITS: usize = CODE_BITS;

    #[inline(always)]
    fn pack(self, simd: impl Simd, block: &Block) -> ([u64; CODE_BITS], u64) {
        simd.prefetch(block);
        let codes = self.codes(simd, block);
        let nibbles = codes & simd.splat_byte(15);
        (simd.join_nibbles(nibbles), nibbles.equal_bytes(codes))
    }
}
