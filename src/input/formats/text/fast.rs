//! The fast paths for text: rows a block at a time, and runs of like boards by a stencil.
//!
//! None reports an error. They stop at the first thing that they don't know, and leave it to
//! the general parser.

use std::ops::Range;

use super::line::is_padding;
use crate::{
    board::bitmap::{Bitmap, MAX_SIDE, Shape},
    kernel::{
        components::lanes,
        pack::Alphabet,
        separated::{self, Cells, Vocabulary},
        stencil::{RowLayout, Stencil},
    },
    simd::{Level, dispatch},
};

/// Packs up to `most` rows from the start of `text`. A board with no width takes the first row's.
/// Returns the bytes read.
pub(super) fn pack_rows(
    level: Level,
    alphabet: Alphabet,
    text: &[u8],
    most: usize,
    board: &mut Bitmap,
) -> usize {
    dispatch!(level, simd => {
        let symbols = alphabet.symbols(simd);
        if board.shape().cols == 0 {
            let cols = symbols.span(&text[indent(text)..]);
            if cols == 0 || cols > MAX_SIDE || next_line(text, indent(text) + cols).is_none() {
                return 0;
            }
            board.reset(cols);
        }
        let (shape, mut at, mut left) = (board.shape(), 0, most);
        while left > 0
            && let start = at + indent(&text[at..])
            && let Some(next) = next_line(text, start + shape.cols)
        {
            // Room is made for a few rows at a time, as a header may promise more than there is.
            let room = board.spare(left.min(if shape.cols < 512 { 128 } else { 2 }));
            let (ending, mut packed) = (&text[start + shape.cols..next], 0);
            if ending.len() <= 2 && start == at {
                packed = symbols.pack_even_rows(&text[at..], shape.cols, ending, room);
            }
            if packed == 0 && !symbols.pack_row(&text[start..], shape.cols, room) {
                break;
            }
            packed = packed.max(1);
            board.keep(packed);
            (at, left) = (at + packed * (next - at), left - packed);
        }
        at
    })
}

/// Like [`pack_rows`], for cells with separators between them.
pub(super) fn pack_separated(
    level: Level,
    vocabulary: Vocabulary,
    text: &[u8],
    most: usize,
    bits: &mut Vec<u64>,
    board: &mut Bitmap,
) -> usize {
    let most = Shape { rows: most, ..board.shape() };
    let (shape, len) = dispatch!(level, simd => vocabulary.specialize(#[inline(always)] |vocabulary| {
        separated::lines(simd, text, most, Cells::new(vocabulary, bits))
    }));
    if shape.rows > 0 {
        if most.cols == 0 {
            board.reset(shape.cols);
        }
        board.append_rows(bits, 0, shape.rows);
    }
    len
}

#[inline(always)]
fn indent(text: &[u8]) -> usize {
    text.iter().take_while(|byte| b" \t".contains(byte)).count()
}

/// The start of the next line, if there is only padding from `at` to there.
#[inline(always)]
fn next_line(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        match *text.get(at)? {
            b'\n' => return Some(at + 1),
            byte if is_padding(byte) => at += 1,
            _ => return None,
        }
    }
}

/// Watches the boards of a piece go by, and makes a stencil once they repeat.
#[derive(Debug, Default)]
pub(super) struct StencilFinder {
    /// With the lines that it spans.
    pub stencil: Option<(Stencil, u64)>,
    /// The offset and line at which the last board ended, if nothing odd has come since.
    pub last_end: Option<(usize, u64)>,
    /// The open board's rows, if the fast path took them all at once.
    pub rows: Option<Range<usize>>,
    last: (Shape, usize),
    repeats: usize,
}

impl StencilFinder {
    /// Boards in a row that are taken as a sign of more. Fewer would not repay the stencil.
    const PATIENCE: usize = 3;

    /// Notes that a board ended at offset `end`, on `line`.
    #[inline]
    pub(super) fn observe(
        &mut self,
        text: &[u8],
        end: usize,
        line: u64,
        shape: Shape,
        alphabet: Option<Alphabet>,
    ) {
        let start = self.last_end.replace((end, line));
        let rows = self.rows.take();
        let (Some((start, start_line)), Some(rows), Some(alphabet)) = (start, rows, alphabet)
        else {
            return;
        };
        self.repeats = if self.last == (shape, end - start) { self.repeats + 1 } else { 0 };
        self.last = (shape, end - start);
        if self.repeats < StencilFinder::PATIENCE || !lanes::fits(shape) || end - start > 1 << 14 {
            return;
        }
        self.repeats = 0;
        let pitch = rows.len() / shape.rows;
        let lead = indent(&text[rows.start..]);
        let is_regular = text[rows.clone()]
            .chunks(pitch)
            .all(|line| line.ends_with(b"\n") && indent(line) == lead);
        if is_regular && text[end - 1] == b'\n' {
            let layout = RowLayout { shape, first_row: rows.start + lead - start, pitch };
            self.stencil =
                Some((Stencil::new(&text[start..end], layout, alphabet), line - start_line));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{State, TextParser, line::Notation};
    use crate::{
        input::{Collector, Rules},
        pipeline::chunk::Chunk,
    };

    #[test]
    fn the_stencil_takes_a_run_of_like_boards() {
        for board in ["2 3\n..*\n*..\n", "2 3\r\n..*\r\n*..\r\n\r\n", "2 3\n  ..*\n  *..\n"] {
            let mut chunk = Chunk::default();
            let mut parser = TextParser::new(Notation::Marks, None, State::Start);
            let out = &mut Collector::new(&mut chunk, &"".into(), Rules::default());
            parser.read(board.repeat(500).as_bytes(), out).unwrap();
            assert_eq!(parser.cases, 500);
            assert!(parser.stencilled > 480, "{board:?}: {}", parser.stencilled);
        }
    }
}
