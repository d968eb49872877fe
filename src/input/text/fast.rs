//! The fast paths for text: rows a block at a time, and runs of like boards by a stencil.
//!
//! None reports an error. They stop at the first thing that they don't know, and leave it to
//! the general parser.

use std::ops::Range;

use super::line::is_padding;
use crate::{
    bitmap::{Bitmap, Grid, MAX_SIDE, Shape},
    input::fast_paths::{FastPath, learned::Learned},
    kernel::{
        lanes,
        pack::{self, Alphabet},
        separated::{
            Vocabulary,
            grammar::{self, Cells},
            styled::{Style, StyledReader},
        },
        stencil::{RowLayout, Stencil},
    },
    simd::{Backend, dispatch},
};

/// Packs up to `most` rows from the start of `text`. A board with no width takes the first row's.
/// Blanks around a row are skipped if the rows `may_be_padded`. Returns the bytes read.
pub(super) fn pack_rows<C: pack::Cells>(
    backend: Backend,
    (cells, may_be_padded): (C, bool),
    text: &[u8],
    most: usize,
    board: &mut Bitmap,
) -> usize {
    let indent = |text: &[u8]| if may_be_padded { indent(text) } else { 0 };
    let next_line = |text: &[u8], at: usize| {
        next_line(text, at)
            .filter(|&next| may_be_padded || matches!(text[at..next], [_] | [b'\r', _]))
    };
    dispatch!(backend, simd => {
        if board.shape().cols == 0 {
            let cols = cells.span(simd, &text[indent(text)..]);
            if cols == 0 || cols > MAX_SIDE || next_line(text, indent(text) + cols).is_none() {
                return 0;
            }
            board.reset(cols * C::BITS);
        }
        let (cols, stride) = (board.shape().cols / C::BITS, board.shape().stride());
        let (mut at, mut left) = (0, most);
        while left > 0
            && let start = at + indent(&text[at..])
            && let Some(next) = next_line(text, start + cols)
        {
            // Room is made for a few rows at a time, as a header may promise more than there is.
            let room = board.spare(left.min(if cols < 512 { 128 } else { 2 }));
            let (ending, mut packed) = (&text[start + cols..next], 0);
            if ending.len() <= 2 && start == at {
                packed = cells.pack_even_rows(simd, &text[at..], cols, ending, room);
            }
            if packed == 0 && !cells.pack_row(simd, &text[start..], cols, &mut room[..stride]) {
                break;
            }
            packed = packed.max(1);
            board.keep(packed);
            (at, left) = (at + packed * (next - at), left - packed);
        }
        at
    })
}

/// Packs up to `most` boards of the same `shape` as the last, which was the text `rows` with some text
/// `before` and `after` it. Gives each to `push`, and returns the rest of `text`.
pub(super) fn pack_like_boards<'t, C: pack::Cells>(
    (backend, cells): (Backend, C),
    mut text: &'t [u8],
    [before, rows, after]: [&[u8]; 3],
    (shape, most): (Shape, u64),
    board: &mut Bitmap,
    mut push: impl FnMut(Grid<'_>),
) -> &'t [u8] {
    let (cols, pitch) = (shape.cols / C::BITS, rows.len() / shape.rows);
    let Some(ending @ (b"\n" | b"\r\n")) = rows.get(cols..pitch) else { return text };
    board.blank(shape);
    dispatch!(backend, simd => for _ in 0..most {
        let Some(rows) = skip(text, before) else { break };
        if cells.pack_even_rows(simd, rows, cols, ending, board.words_mut()) < shape.rows {
            break;
        }
        let Some(rest) = skip(&rows[shape.rows * pitch..], after) else { break };
        push(board.grid());
        text = rest;
    });
    board.reset(shape.cols);
    text
}

#[derive(Debug, Default)]
pub(super) struct SeparatedRows {
    bits: Vec<u64>,
    /// The learned style, with the shape of the board that it was learned from.
    style: Learned<(Style, Shape)>,
    styled: StyledReader,
}

impl SeparatedRows {
    /// Packs the first rows of a board, and if it can all of them. Returns the bytes read.
    pub(super) fn pack_board(
        &mut self,
        backend: Backend,
        vocabulary: Vocabulary,
        text: &[u8],
        height: Option<usize>,
        board: &mut Bitmap,
    ) -> usize {
        let cols = board.shape().cols;
        let styled = self.style.try_with(|&(ref style, last)| {
            // Without a header, a board most likely has the shape of the one before.
            let shape = height.map_or(last, |rows| Shape { rows, cols });
            let len = self.styled.read(backend, style, shape, text, board)?;
            let has_ended = || text.get(len..).and_then(|rest| next_line(rest, 0)).is_some();
            (height.is_some() || has_ended()).then_some(len)
        });
        if let Some(len) = styled {
            FastPath::Styled.took(1);
            return len;
        }
        board.reset(cols);
        let len = self.pack_rows(backend, vocabulary, text, height.unwrap_or(MAX_SIDE), board);
        let shape = board.shape();
        self.style.offer(|| Some((Style::learn(&text[..len], shape, vocabulary)?, shape)));
        len
    }

    /// Packs a board of the last one's style and `shape`, with that text `before` and `after` its rows.
    /// Returns the rest.
    #[inline]
    pub(super) fn pack_like<'t>(
        &mut self,
        backend: Backend,
        text: &'t [u8],
        [before, after]: [&[u8]; 2],
        shape: Shape,
        board: &mut Bitmap,
    ) -> Option<&'t [u8]> {
        let rows = skip(text, before)?;
        let rest = self.style.try_with(|(style, _)| {
            skip(&rows[self.styled.read(backend, style, shape, rows, board)?..], after)
        })?;
        FastPath::Styled.took(1);
        Some(rest)
    }

    pub(super) fn pack_rows(
        &mut self,
        backend: Backend,
        vocabulary: Vocabulary,
        text: &[u8],
        most: usize,
        board: &mut Bitmap,
    ) -> usize {
        let most = Shape { rows: most, ..board.shape() };
        let (shape, len) = dispatch!(backend, simd => vocabulary.specialize(#[inline(always)] |vocabulary| {
            grammar::lines(simd, text, most, Cells::new(vocabulary, &mut self.bits))
        }));
        if shape.rows > 0 {
            FastPath::Grammar.took(1);
            if most.cols == 0 {
                board.reset(shape.cols);
            }
            board.append_rows(&self.bits, 0, shape.rows);
        }
        len
    }
}

/// Like `strip_prefix`, but without a call to `memcmp`, as a header or a blank line is only a few bytes.
#[inline(always)]
fn skip<'t>(text: &'t [u8], prefix: &[u8]) -> Option<&'t [u8]> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.iter().zip(prefix).all(|(a, b)| a == b).then_some(rest)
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

/// Observes the boards of a piece, and makes a stencil once their surrounding text repeats.
#[derive(Debug, Default)]
pub(super) struct StencilFinder {
    /// The stencil, and the number of lines that it spans.
    pub stencil: Option<(Stencil, u64)>,
    /// The offset and line at which the last board ended, if nothing odd has come since.
    pub last_end: Option<(usize, u64)>,
    /// The open board's rows, if the fast path took them all at once.
    pub rows: Option<Range<usize>>,
    /// The last board's shape, and its length in bytes.
    pub last: (Shape, usize),
    repeats: usize,
}

impl StencilFinder {
    /// So many like boards in a row suggest that more will follow. For fewer, a stencil would not pay.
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
        let indent = |text: &[u8]| if alphabet.safe == b' ' { 0 } else { indent(text) };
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
