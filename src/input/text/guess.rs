//! Reads a piece of text without knowing what came before it.
//!
//! The guess is that the piece begins with the last rows of some board, the *lead*, and that the
//! first line that is not one of them is between boards. It is right if the parser that has read
//! everything so far is missing exactly that many rows, of that width.

use std::mem::swap;

use super::{
    State, TextParser,
    labels::{self, Labels},
};
use crate::{Result, bitmap::MAX_SIDE, input::Collector, text::lines};

/// A speculatively parsed piece. Its *lead*, the rows that continue an earlier board, is in the chunk's band.
pub(super) struct Guessed {
    /// Whether anything comes after the lead.
    lead_ended: bool,
    /// Whether the piece begins with column labels, and otherwise the label of its first row.
    begins_with_labels: bool,
    first_label: Option<u64>,
    parser: TextParser,
}

impl Guessed {
    pub(super) fn new(
        model: &TextParser,
        piece: &[u8],
        out: &mut Collector<'_>,
    ) -> Option<Guessed> {
        let mut parser = model.fresh(State::Rows);
        let first = lines(piece).next().unwrap_or_default();
        let begins_with_labels =
            model.labels.is_some_and(|labels| labels.columns(first, &model.notation).is_some());
        let mut first_label = None;
        if model.has_row_labels() {
            first_label = labels::split_row(first, &model.notation).map(|(label, _)| label);
            parser.labels = Some(Labels { first_row: first_label.or(Some(0)) });
        }
        swap(&mut parser.board, &mut out.band.fresh);
        let lead = if begins_with_labels { Some(0) } else { read_lead(&mut parser, piece, out) };
        swap(&mut parser.board, &mut out.band.fresh);
        let lead = lead?;
        (parser.state, parser.labels) = (State::Between, model.labels);
        parser.read(&piece[lead..], out).ok()?;
        Some(Guessed { lead_ended: lead < piece.len(), begins_with_labels, first_label, parser })
    }

    pub(super) fn adopt(&self, text: &mut TextParser, out: &mut Collector<'_>) -> Result<bool> {
        if !self.fits(text, out) {
            return Ok(false);
        }
        let (lead_ended, guess) = (self.lead_ended, &self.parser);
        out.place_guess(text.line, 0);
        let lead = out.band.fresh.shape();
        if text.state == State::Between && lead.rows > 0 {
            text.begin_board(None, lead.cols / text.notation.cell_bits());
        }
        if text.state == State::Rows {
            if lead_ended || text.height == Some(text.rows_read() + lead.rows) {
                text.stitcher.close(out);
                (text.state, text.cases) = (State::Between, text.cases + 1);
            } else if lead.rows > 0 {
                text.stitcher.extend(out, text.height).map_err(|error| out.blame(error))?;
            }
        }
        if lead_ended {
            (text.state, text.height) = (guess.state, guess.height);
            text.cases += guess.cases;
            if guess.board.shape().cols > 0 {
                text.board.reset(guess.board.shape().cols);
            }
            text.stitcher.open(guess.board.grid());
            text.stitcher.total = guess.stitcher.total;
        }
        text.line += guess.line;
        text.has_digits |= guess.has_digits;
        Ok(true)
    }

    fn fits(&self, text: &TextParser, out: &Collector<'_>) -> bool {
        let (guess, lead) = (&self.parser, out.band.fresh.shape());
        let rows = text.rows_read() + lead.rows;
        let lead_fits = match (text.state, text.height) {
            (State::Between, _) => lead.rows == 0 || text.is_grids(),
            (State::Rows, _) if lead.rows > 0 && lead.cols != text.board.shape().cols => false,
            (State::Rows, Some(height)) if rows == height => {
                text.stitcher.check_total(out.band.fresh.grid(), &out.rules).is_ok()
            }
            (State::Rows, Some(height)) => rows < height && !self.lead_ended,
            (State::Rows, None) => rows <= MAX_SIDE,
            _ => false,
        };
        let open = |text: &TextParser| u64::from(text.state == State::Rows);
        let count_fits = text.promised.is_none()
            || !guess.terminated && open(text) + guess.cases + open(guess) <= text.cases_left();
        // Where digits are cells, fewer lines count as headers after a bad board.
        let could_skip = out.note_count() == 0
            || !text.has_digits
            || text.notation.has_digits()
            || text.is_grids();
        let labels_fit = match (text.labels, text.state) {
            (None, _) => true,
            (Some(_), State::Rows) if self.begins_with_labels || rows == 0 => false,
            (Some(Labels { first_row: Some(first) }), state) if lead.rows > 0 => {
                state == State::Rows && self.first_label == Some(first + text.rows_read() as u64)
            }
            _ => true,
        };
        lead_fits
            && could_skip
            && labels_fit
            && count_fits
            && guess.style.is_none_or(|style| text.style == Some(style))
    }
}

fn read_lead(parser: &mut TextParser, piece: &[u8], out: &Collector<'_>) -> Option<usize> {
    let notation = parser.notation.clone();
    let next = |at: usize| lines(&piece[at..]).next().map(|line| (line, notation.content(line)));
    let mut at = 0;
    loop {
        // Where digits are cells, a header would pass for a first row.
        if parser.rows_read() == 0
            && next(at).is_some_and(|(_, content)| is_likely_header(parser, content))
        {
            return Some(at);
        }
        at += parser.plain_rows(&piece[at..], out);
        at += parser.separated_rows(&piece[at..], out);
        let Some((line, content)) = next(at) else { return Some(at) };
        if content.is_empty() && parser.is_grids() {
            return Some(at);
        }
        if !content.is_empty() && parser.take_row(line).is_err() {
            // This may be a header, but a bare grid ends only at a blank line.
            return Some(at).filter(|_| !parser.is_grids());
        }
        parser.line += 1;
        at += line.len();
    }
}

pub(super) fn is_likely_header(parser: &TextParser, content: &[u8]) -> bool {
    let fits = |(_, rows, cols): (_, u64, u64)| rows.max(cols) <= MAX_SIDE as u64;
    !content.starts_with(b"0") && parser.shape_in(content).is_some_and(fits)
}
