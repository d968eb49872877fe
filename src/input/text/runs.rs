//! Offers the text ahead to each fast path, and keeps the parser's counts in step with what they read.

use super::{
    Style, TextParser,
    fast::{self, StencilFinder},
    headed::Header,
    line::Notation,
};
use crate::{
    bitmap::{MAX_SIDE, Shape},
    input::{Collector, fast_paths::FastPath},
    kernel::{lanes, separated::Vocabulary},
    simd::dispatch,
};

impl TextParser {
    /// Reads boards that fit the stencil, and returns their length in bytes.
    pub(super) fn stencil_boards(
        &mut self,
        text: &[u8],
        finder: &mut StencilFinder,
        out: &mut Collector<'_>,
    ) -> usize {
        let Some((stencil, lines)) = &finder.stencil else { return 0 };
        let most = self.cases_left().min(text.len() as u64) as usize;
        let boards = out.batch.push_stencilled(out.rules.backend, stencil, text, most);
        FastPath::Stencil.took(boards);
        self.cases += boards as u64;
        self.line += boards as u64 * lines;
        let read = boards * stencil.len();
        if boards == 0 {
            finder.stencil = None;
        }
        read
    }

    /// Reads boards of any shapes under tidy headers, and returns their length in bytes.
    pub(super) fn headed_boards(
        &mut self,
        text: &[u8],
        finder: &mut StencilFinder,
        out: &mut Collector<'_>,
    ) -> usize {
        let (Some(alphabet), Some(style @ (Style::Rect | Style::Square))) =
            (self.alphabet, self.style)
        else {
            return 0;
        };
        if self.has_totals || out.rules.general_parsers_only {
            return 0;
        }
        let (mut rest, mut cols) = (text, self.board.shape().cols);
        dispatch!(out.rules.backend, simd => {
            while self.cases_left() > 0
                && let Some(header) = Header::read(rest, style == Style::Square)
                // A stencil is faster for small boards of one shape, and its finder must see them.
                && !(header.shape == finder.last.0 && lanes::fits(header.shape))
                && let Some(after) = header.pack_rows(simd, alphabet, &mut self.board)
            {
                out.batch.push(self.board.grid());
                FastPath::Headed.took(1);
                (rest, cols, finder.last.0) = (after, header.shape.cols, header.shape);
                self.cases += 1;
                self.line += header.lines + header.shape.rows as u64;
            }
        });
        self.board.reset(cols);
        text.len() - rest.len()
    }

    /// Reads the boards of separated cells that are like the last, which spanned so many `lines` and
    /// had some text `around` its rows. Returns the bytes read.
    pub(super) fn styled_boards(
        &mut self,
        text: &[u8],
        around: [&[u8]; 2],
        shape: Shape,
        lines: u64,
        out: &mut Collector<'_>,
    ) -> usize {
        let mut rest = text;
        while self.cases_left() > 0
            && let Some(after) =
                self.separated.pack_like(out.rules.backend, rest, around, shape, &mut self.board)
        {
            out.batch.push(self.board.grid());
            (rest, self.cases, self.line) = (after, self.cases + 1, self.line + lines);
        }
        self.board.reset(shape.cols);
        text.len() - rest.len()
    }

    /// Like [`TextParser::styled_boards`], for positions whose cells have no separators. `last` is the text
    /// before, of and after the last one's rows.
    pub(super) fn like_positions(
        &mut self,
        text: &[u8],
        last: [&[u8]; 3],
        shape: Shape,
        lines: u64,
        out: &mut Collector<'_>,
    ) -> usize {
        let Notation::Position(legend) = &self.notation else { return 0 };
        let (kernel, most) = ((out.rules.backend, legend.characters.cells()), self.cases_left());
        let rest =
            fast::pack_like_boards(kernel, text, last, (shape, most), &mut self.board, |board| {
                out.batch.push(board);
                FastPath::LikePositions.took(1);
                (self.cases, self.line) = (self.cases + 1, self.line + lines);
            });
        text.len() - rest.len()
    }

    /// Reads rows of cells that have no separators, and returns their length in bytes.
    pub(super) fn plain_rows(&mut self, text: &[u8], out: &Collector<'_>) -> usize {
        let (backend, before) = (out.rules.backend, self.rows_read());
        let most = self.height.unwrap_or(MAX_SIDE) - before;
        let read = match (self.alphabet, &self.notation) {
            _ if out.rules.general_parsers_only || self.has_row_labels() => 0,
            (Some(alphabet), _) => {
                let cells = (alphabet, alphabet.safe != b' ');
                fast::pack_rows(backend, cells, text, most, &mut self.board)
            }
            (_, Notation::Position(legend)) if !legend.has_blanks() => {
                let cells = (legend.characters.cells(), true);
                let read = fast::pack_rows(backend, cells, text, most, &mut self.board);
                FastPath::Characters.took((read > 0).into());
                read
            }
            _ => 0,
        };
        self.line += (self.rows_read() - before) as u64;
        read
    }

    /// Reads rows of separated cells, and returns their length in bytes.
    pub(super) fn separated_rows(&mut self, text: &[u8], out: &Collector<'_>) -> usize {
        let before = self.rows_read();
        let read = match (&self.notation, self.vocabulary) {
            _ if out.rules.general_parsers_only || self.has_row_labels() => 0,
            (Notation::Position(legend), _) if !legend.has_blanks() => {
                let most = self.height.unwrap_or(MAX_SIDE) - before;
                self.short_cells.read_lines(out.rules.backend, legend, text, most, &mut self.board)
            }
            (_, Some(vocabulary)) => self.separated_mines(vocabulary, text, out),
            (_, None) => 0,
        };
        self.line += (self.rows_read() - before) as u64;
        read
    }

    fn separated_mines(
        &mut self,
        vocabulary: Vocabulary,
        text: &[u8],
        out: &Collector<'_>,
    ) -> usize {
        let before = self.rows_read();
        let left = self.height.map(|height| height - before);
        let read = match before {
            0 => self.separated.pack_board(
                out.rules.backend,
                vocabulary,
                text,
                left,
                &mut self.board,
            ),
            _ => {
                let most = left.unwrap_or(MAX_SIDE - before);
                self.separated.pack_rows(out.rules.backend, vocabulary, text, most, &mut self.board)
            }
        };
        if !self.has_digits && self.notation.mine().is_some() {
            self.has_digits =
                text[..read].iter().fold(false, |any, byte| any | byte.is_ascii_digit());
        }
        read
    }
}
