//! Reads a board whose shape and punctuation are known, by counting rather than by grammar.
//!
//! A program that writes many boards punctuates them all alike. Such a board is an opener, rows with a
//! gap between them, and a closer. A row is cells with a separator between them:
//!
//! ```text
//! [[0, -1, 2], [1, 1, 1]]     opener `[[`, separator `, `, gap `], [`, closer `]]`
//! ```
//!
//! The first step finds where cells end, a block at a time. It packs their mines, and counts the cells
//! that a separator follows. The second steps from row to row, as the mines tell how long each row
//! must be. It checks that a cell ends there, and that the gap or the closer follows.
//!
//! **Every byte is checked**, though no step looks at the order of all of them. No two cells,
//! separators or gaps can overlap, and there are as many of each as the shape needs. Their lengths
//! then add up to the whole, which leaves no room for anything else.

use super::word::{LONGEST_WORD, Vocabulary, Window, Word, prefetch, window_at};
use crate::{
    bitmap::{Bitmap, Shape},
    simd::{Backend, Simd, dispatch},
};

/// The most bits that one store can add to a string of them, wherever in a byte it ends.
const MOST_BITS: usize = 56;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Style {
    vocabulary: Vocabulary,
    separator: Word,
    opener: Literal,
    gap: Literal,
    closer: Literal,
    /// Whether the style's text between rows contains a line ending.
    pub spans_lines: bool,
}

/// Up to eight bytes, which compare as one word.
#[derive(Debug, Clone, Copy)]
struct Literal {
    word: u64,
    mask: u64,
    len: usize,
}

impl Literal {
    /// Matches no text. It is the gap of a style that was learned from one row.
    const NEVER: Literal = Literal { word: 1, mask: 0, len: 0 };

    fn new(text: &[u8]) -> Option<Literal> {
        let mask = first_word([0xff; 8].get(..text.len())?);
        Some(Literal { word: first_word(text), mask, len: text.len() })
    }

    #[inline(always)]
    fn is_at(&self, text: &[u8], at: usize) -> bool {
        first_word(text.get(at..).unwrap_or_default()) & self.mask == self.word
    }
}

/// The first eight bytes, with zeros for any that are missing.
#[inline(always)]
fn first_word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(first) => u64::from_le_bytes(*first),
        None => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

fn is_punctuation(byte: &u8) -> bool {
    b"[],; \t\r\n".contains(byte)
}

/// Whether cells can overlap neither each other nor any punctuation. `0.0.0` holds two of `0.0`.
fn never_overlap(Vocabulary { mine, safe }: Vocabulary) -> bool {
    let may_end_cell =
        |byte: &u8| [mine, safe].iter().any(|word| word.choices(word.len - 1).contains(byte));
    [mine, safe].iter().all(|word| {
        let bytes = |len: usize| (0..len).flat_map(|place| word.choices(place));
        !bytes(word.len).any(|byte| is_punctuation(&byte))
            && !bytes(word.len - 1).any(|byte| may_end_cell(&byte))
    })
}

impl Style {
    /// Learns from the text of one valid board.
    pub(crate) fn learn(board: &[u8], shape: Shape, vocabulary: Vocabulary) -> Option<Style> {
        let mut runs = board.chunk_by(|a, b| is_punctuation(a) == is_punctuation(b)).peekable();
        let opener = runs.next_if(|run| is_punctuation(&run[0])).unwrap_or_default();
        let closer = runs.next_back()?;
        let separator = runs.clone().nth(1).filter(|_| shape.cols > 1)?;
        let gap = runs.nth(2 * shape.cols - 1);
        let is_distinct = |end: &[u8]| !end.starts_with(separator) && !separator.starts_with(end);
        if !(never_overlap(vocabulary) && gap.is_none_or(is_distinct) && is_distinct(closer)) {
            return None;
        }
        Some(Style {
            vocabulary,
            separator: Word::separator(separator)?,
            opener: Literal::new(opener)?,
            gap: gap.map_or(Some(Literal::NEVER), Literal::new)?,
            closer: Literal::new(closer)?,
            spans_lines: board.contains(&b'\n'),
        })
    }
}

/// The working memory for boards of a [`Style`].
#[derive(Debug, Default)]
pub(crate) struct StyledReader {
    /// A bit for each cell, row after row.
    mines: Vec<u8>,
    /// A bit for each byte that ends a cell.
    ends: Vec<u64>,
}

/// What the first step has counted, in whole blocks.
#[derive(Default)]
struct Counted {
    cells: usize,
    separators: usize,
    last_block: usize,
    /// The cells of that block that a separator follows.
    last_separated: u64,
}

impl StyledReader {
    /// Reads the board that `text` begins with into `board`, and returns its length. If it is not
    /// of that style and shape, `board` is left with no rows.
    pub(crate) fn read(
        &mut self,
        backend: Backend,
        style: &Style,
        shape: Shape,
        text: &[u8],
        board: &mut Bitmap,
    ) -> Option<usize> {
        board.reset(shape.cols);
        // A header may promise more cells than there are, so no memory is allocated on the header's word alone.
        if !style.opener.is_at(text, 0) || shape.cells() > text.len() as u64 || shape.cols < 2 {
            return None;
        }
        let (text, cells) = (&text[style.opener.len..], shape.cells() as usize);
        let end = dispatch!(backend, simd => {
            let counted = style.vocabulary.specialize(
                #[inline(always)]
                |words| match style.separator {
                    separator if separator.len == 1 => self.count(simd, words, separator.of_len(1), text, cells),
                    separator if separator.len == 2 => self.count(simd, words, separator.of_len(2), text, cells),
                    separator => self.count(simd, words, separator, text, cells),
                },
            )?;
            let end = self.cut_rows(style, shape, text, &counted, board.spare(shape.rows))?;
            // The last block runs on past the board.
            let last_cell = (end - 1).checked_sub(64 * counted.last_block)?;
            let beyond = |bits: u64| (bits >> (last_cell % 64) >> 1).count_ones() as usize;
            let adds_up = counted.cells - beyond(self.ends[counted.last_block]) == cells
                && counted.separators - beyond(counted.last_separated) == cells - shape.rows;
            (adds_up && style.closer.is_at(text, end)).then_some(end)
        })?;
        board.keep(shape.rows);
        Some(style.opener.len + end + style.closer.len)
    }

    /// The first step. It stops after the block in which there have been enough `cells`.
    #[inline(always)]
    fn count(
        &mut self,
        simd: impl Simd,
        Vocabulary { mine, safe }: Vocabulary,
        separator: Word,
        text: &[u8],
        cells: usize,
    ) -> Option<Counted> {
        // No cell takes more than a word, and then a separator or a gap.
        let blocks = text.len().min(2 * LONGEST_WORD * cells).div_ceil(64);
        self.ends.resize(self.ends.len().max(blocks), 0);
        self.mines.resize(self.mines.len().max(cells / 8 + 32), 0);
        let (bytes, mut padded): (_, Window) = (&mut self.mines[..], [0; _]);
        let (mut counted, mut open_bits) = (Counted::default(), 0);
        let [mut mine_ends, mut safe_ends] = [Ends::default(); 2];
        for (block, ends) in self.ends[..blocks].iter_mut().enumerate() {
            let window = window_at(text, 64 * block, &mut padded);
            prefetch(simd, window);
            let mines = mine_ends.of(mine.find_exact(simd, window, 0), mine.len);
            *ends = mines | safe_ends.of(safe.find(simd, window), safe.len);
            let separated = *ends & separator.find_exact(simd, window, 1);
            let (before, found) = (counted.cells, ends.count_ones() as usize);
            if found > MOST_BITS {
                return None;
            }
            open_bits |= simd.compress(mines, *ends) << (before % 8);
            bytes[before / 8..][..8].copy_from_slice(&open_bits.to_le_bytes());
            open_bits >>= (before % 8 + found) & !7;
            counted.cells += found;
            counted.separators += separated.count_ones() as usize;
            if counted.cells >= cells {
                return Some(Counted { last_block: block, last_separated: separated, ..counted });
            }
        }
        None
    }

    /// The second step. Returns the end of the last cell.
    #[inline(always)]
    fn cut_rows(
        &self,
        style: &Style,
        shape: Shape,
        text: &[u8],
        counted: &Counted,
        words: &mut [u64],
    ) -> Option<usize> {
        let Vocabulary { mine, safe } = style.vocabulary;
        let without_mines = shape.cols * (safe.len + style.separator.len) - style.separator.len;
        let for_each_mine = mine.len.wrapping_sub(safe.len);
        let ends = &self.ends[..=counted.last_block];
        let (gap, mut end) = (style.gap, 0);
        let mut step_over_row = |mines: u32, is_last: bool| {
            end += without_mines.wrapping_add((mines as usize).wrapping_mul(for_each_mine));
            let ends_cell = ends.get((end - 1) / 64)? >> ((end - 1) % 64) & 1 == 1;
            let fits = ends_cell && (is_last || gap.is_at(text, end));
            end += if is_last { 0 } else { gap.len };
            fits.then_some(())
        };
        let (bytes, last_mask) = (&self.mines[..], shape.last_mask());
        let bits_at = |bit: usize| {
            Some(u64::from_le_bytes(*bytes.get(bit / 8..)?.first_chunk()?) >> (bit % 8))
        };
        if shape.cols <= MOST_BITS {
            for (row, word) in words.iter_mut().enumerate() {
                *word = bits_at(row * shape.cols)? & last_mask;
                step_over_row(word.count_ones(), row + 1 == shape.rows)?;
            }
            return Some(end);
        }
        for (row, words) in words.chunks_exact_mut(shape.stride()).enumerate() {
            for (word, bit) in words.iter_mut().zip((row * shape.cols..).step_by(64)) {
                *word = bits_at(bit)? & 0xffff_ffff | bits_at(bit + 32)? << 32;
            }
            *words.last_mut()? &= last_mask;
            step_over_row(words.iter().map(|word| word.count_ones()).sum(), row + 1 == shape.rows)?;
        }
        Some(end)
    }
}

/// Moves the starts of a word to its last bytes, from block to block.
#[derive(Clone, Copy, Default)]
struct Ends {
    in_next_block: u64,
}

impl Ends {
    #[inline(always)]
    fn of(&mut self, starts: u64, len: usize) -> u64 {
        let ends = u128::from(starts) << ((len - 1) % LONGEST_WORD);
        ends as u64 | std::mem::replace(&mut self.in_next_block, (ends >> 64) as u64)
    }
}
