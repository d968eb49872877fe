//! A record's string that holds a board as lines of text.

use std::sync::Arc;

use super::{
    State, Style, TextParser,
    line::{self, Notation},
    significant_lines, spaces,
};
use crate::{
    Error, Reason, Result,
    batch::Run,
    bitmap::{Bitmap, Shape},
    chunk::Chunk,
    input::{Collector, Mine, Rules, parse::parser::Parser, settings::legend::Legend},
    text::lines,
};

pub(crate) fn read_one(
    text: &[u8],
    mine: Option<&Mine>,
    rules: Rules,
    chunk: &mut Chunk,
    board: &mut Bitmap,
) -> Result<()> {
    let first = significant_lines(text).next().unwrap_or_default();
    if !rules.as_is {
        let is_bare = !matches!(line::Sizes::parse(first), Some(line::Sizes::Two(..)));
        spaces::check(text, mine, is_bare).map_err(Error::without_place)?;
    }
    let mut read = |style, state, has_totals| {
        let notation = match significant_lines(text).nth(1).filter(|_| has_totals) {
            Some(row) => Notation::of(row, mine, State::Between),
            None => Notation::of(text, mine, state),
        };
        let parser = match style {
            Style::Grids => TextParser::for_grids(text, notation, rules.as_is)?,
            _ => TextParser { has_totals, ..TextParser::new(notation, Some(style), state) },
        };
        parser.read_one(text, rules, chunk, board).map(drop)
    };
    match line::Sizes::parse(first) {
        Some(line::Sizes::Two(..)) => read(Style::Rect, State::Start, false)
            .or_else(|error| read(Style::Grids, State::Between, false).map_err(|_| error)),
        _ => read(Style::Grids, State::Between, false).or_else(|error| {
            match line::three_numbers(first) {
                Some(_) if error.reason() != Reason::FrameHeader => {
                    read(Style::Rect, State::Start, true)
                }
                _ => Err(error),
            }
        }),
    }
}

pub(crate) fn read_one_position(
    text: &[u8],
    legend: &Arc<Legend>,
    rules: Rules,
    chunk: &mut Chunk,
    board: &mut Bitmap,
) -> Result<Option<u64>> {
    read_one_named(text, Notation::Position(legend.clone()), None, rules, chunk, board)
}

/// Like [`read_one`], where every cell has been named. Returns the total that a position's header states.
pub(in crate::input) fn read_one_named(
    text: &[u8],
    notation: Notation,
    stated: Option<Shape>,
    rules: Rules,
    chunk: &mut Chunk,
    board: &mut Bitmap,
) -> Result<Option<u64>> {
    let unclear = "the first line could be a header or a row; say which with «shape»";
    let parser = TextParser::for_named_cells(text, notation.clone(), None, rules.as_is).or_else(
        |error| {
            if error.reason() != Reason::Ambiguous {
                return Err(error.without_place());
            }
            let shape = stated.ok_or_else(|| Error::input(unclear))?;
            let lines = lines(text).filter(|line| !notation.content(line).is_empty()).count();
            let style = if lines > shape.rows { Style::Rect } else { Style::Grids };
            TextParser::for_named_cells(text, notation, Some(style), rules.as_is)
        },
    )?;
    parser.read_one(text, rules, chunk, board)
}

impl TextParser {
    fn read_one(
        mut self,
        text: &[u8],
        rules: Rules,
        chunk: &mut Chunk,
        board: &mut Bitmap,
    ) -> Result<Option<u64>> {
        chunk.discard();
        let out = &mut Collector::new(
            chunk,
            &"".into(),
            Rules { strict: true, keep_going: false, ..rules },
        );
        self.parse(text, true, out).map_err(Error::without_place)?;
        let [run @ Run { count: 1, .. }] = chunk.batch.runs() else {
            return Err(Error::input(format_args!(
                "expected one board in the string, found {}; a blank line ends a board",
                chunk.batch.len()
            )));
        };
        *board = chunk.batch.grid(run, &mut Bitmap::default()).into();
        Ok(chunk.batch.context(run.first).play.total)
    }
}
