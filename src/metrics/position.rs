//! The methods for a position, whether it was read as one or revealed from a layout.

use std::sync::atomic::AtomicBool;

use super::{
    Column, Need,
    parameters::{Parameters, Player},
    play::refusal,
    request::{BatchRequest, Finding, Request},
};
use crate::{
    Error, Reason, Result,
    batch::context::{Chosen, Play},
    bitmap::{
        Cell, Grid, Shape,
        codes::{self, Codes},
        symmetry::Turn,
    },
    error::plural,
    kernel::{
        budget::Budget,
        position::{Analyst, Goal, Lookahead, Seen},
    },
};

/// The position of a board that has one.
pub(crate) fn seen<'a>(board: Grid<'a>, play: Play<'a>) -> Seen<'a> {
    let plane = play.plane.expect("a position is read or revealed before it is measured");
    if plane.shape == board.shape {
        Seen::Open { mines: board, open: plane }
    } else {
        Seen::Codes(Codes(plane))
    }
}

/// Odds to six decimals, which are 0 or 1 only if the cell is certain.
#[inline]
pub(crate) fn millionths(odds: f64) -> u64 {
    // Unlike a cast and `clamp`, this arithmetic compiles to vector instructions in a loop.
    const WHOLE: f64 = (1u64 << 52) as f64;
    let (least, most) =
        (if odds > 0.0 { 1.0 } else { 0.0 }, if odds < 1.0 { 999_999.0 } else { 1e6 });
    let scaled = odds * 1e6 + 0.5;
    let scaled = if scaled < least { least } else { scaled };
    let scaled = if scaled > most { most } else { scaled };
    // Adding 2^52 leaves the nearest whole number in the low bits. If that rounded up, one is taken off.
    let nearest = scaled + WHOLE;
    nearest.to_bits() - WHOLE.to_bits() - u64::from(nearest - WHOLE > scaled)
}

/// A thread's working memory for positions.
#[derive(Default)]
pub(crate) struct Adviser {
    pub analyst: Analyst,
    lookahead: Lookahead,
}

impl Adviser {
    /// Returns how many layouts fit, up to 2.
    pub(crate) fn analyse(
        &mut self,
        seen: Seen<'_>,
        total: Option<u64>,
        goal: Goal,
        parameters: &Parameters,
        stop: &AtomicBool,
    ) -> Result<u8> {
        self.analyst.load(parameters.backend, seen);
        self.analyse_loaded(total, goal, parameters, stop)
    }

    pub(super) fn analyse_loaded(
        &mut self,
        total: Option<u64>,
        goal: Goal,
        parameters: &Parameters,
        stop: &AtomicBool,
    ) -> Result<u8> {
        let budget = &mut Budget::new(parameters.effort, stop);
        let subject = match goal {
            Goal::Solutions => "`solutions`",
            Goal::Certain => "finding the certain cells",
            Goal::Odds => "finding the odds",
        };
        self.analyst
            .analyse(parameters.backend, total, goal, budget)
            .map_err(|why| refusal(why, subject))
    }

    /// The player's next cell, once the odds are known.
    pub(crate) fn next_cell(
        &mut self,
        total: u64,
        parameters: &Parameters,
        stop: &AtomicBool,
    ) -> Result<Option<Cell>> {
        match parameters.player {
            Player::Safest => Ok(self.analyst.safest()),
            Player::Lookahead => self
                .lookahead
                .choose(parameters.backend, &self.analyst, total, stop)
                .map_err(|why| refusal(why, "`lookahead`")),
        }
    }
}

pub(crate) fn impossible(shape: Shape) -> Error {
    Error::input(format_args!(
        "no layout fits this position, which is {shape}; check its symbols, its total, and that no blank line \
         cuts it short, or leave such ones out with «where=solutions>0»"
    ))
    .because(Reason::Impossible)
}

pub(crate) fn no_total() -> Error {
    Error::input("this needs the number of mines in all; give it with «total=N» or «total=PATH»")
}

pub(crate) fn known_total(
    board: Grid<'_>,
    play: Play<'_>,
    parameters: &Parameters,
) -> Result<Option<u64>> {
    match (play.total, parameters.total) {
        _ if parameters.reveal.is_some() => Ok(Some(board.count_ones())),
        (Some(own), Some(given)) if own != given => Err(Error::input(format_args!(
            "«total» is {given}, but the position's header says {own}"
        ))),
        (own, given) => Ok(own.or(given)),
    }
}

/// The move of a case: the caller's, or else its record's.
fn chosen(case: u64, play: Play<'_>, parameters: &Parameters) -> Result<Chosen> {
    let Some(moves) = &parameters.moves else {
        return play
            .chosen
            .ok_or_else(|| Error::input("the position has no move; name its field with «move»"));
    };
    let place = if moves.len() == 1 { 0 } else { case - parameters.first_case };
    let too_few =
        || Error::input(format_args!("«move» gives only {}", plural(moves.len(), "move")));
    let &(row, col) = moves.get(place as usize).ok_or_else(too_few)?;
    Ok(Chosen { is_flag: false, cell: Some((row, col)), written: Some([row as i64, col as i64]) })
}

/// The cell of a move, if that is on the board and closed.
fn legal_cell(chosen: Chosen, seen: Seen<'_>) -> Option<Cell> {
    chosen.cell.filter(|&cell| seen.is_closed(cell))
}

fn illegal_move(
    Chosen { cell, written, .. }: Chosen,
    shape: Shape,
    parameters: &Parameters,
) -> Error {
    let hint = if parameters.moves.is_none() { " (is «coords» right?)" } else { "" };
    let fault = match (written, cell.filter(|&(row, col)| row < shape.rows && col < shape.cols)) {
        (None, _) => "the move is null".to_owned(),
        (Some(written), None) => {
            format!("the move {written:?} is outside the board, which is {shape}{hint}")
        }
        (Some(written), _) => format!("the move {written:?} is on a cell that isn't closed{hint}"),
    };
    Error::input(format_args!(
        "{fault}, so it has no `move_risk`; `move_best` counts such moves as wrong, and «where=move_legal=1» leaves them out"
    ))
}

pub(super) fn move_legal(request: &mut Request<'_>) -> Result<()> {
    let play = request.context.play;
    let cell =
        legal_cell(chosen(request.case, play, request.parameters)?, seen(request.board, play));
    (request.answer)(Column::MoveLegal, cell.is_some().into());
    Ok(())
}

pub(super) fn total(request: &mut Request<'_>) -> Result<()> {
    let total = known_total(request.board, request.context.play, request.parameters)?;
    (request.answer)(Column::Mines, total.ok_or_else(no_total)?);
    Ok(())
}

pub(super) fn analyse(request: &mut Request<'_>) -> Result<()> {
    use Column::*;
    let Request { board, case, context, parameters, columns, answer, stop, .. } = request;
    let goal = match columns {
        _ if columns.needs(Need::Total) => Goal::Odds,
        _ if columns.needs(Need::Certainty) => Goal::Certain,
        _ => Goal::Solutions,
    };
    let total = known_total(*board, context.play, parameters)?;
    if total.is_none() && (goal == Goal::Odds || columns.has(Mines)) {
        return Err(no_total());
    }
    let adviser = request.scratch.get::<Adviser>();
    let seen = seen(*board, context.play);
    let solutions = adviser.analyse(seen, total, goal, parameters, stop)?;
    answer(Solutions, solutions.into());
    answer(Mines, total.unwrap_or(0));
    if goal == Goal::Solutions {
        return Ok(());
    }
    if solutions == 0 {
        return Err(impossible(board.shape));
    }
    let (safe, forced) = adviser.analyst.certain();
    answer(Safe, safe);
    answer(Forced, forced);
    if columns.has(Deduced) {
        let mut text = Vec::new();
        write_text(seen, &mut text);
        for (are_mines, symbol) in [(false, b'.'), (true, b'*')] {
            let cells = adviser.analyst.certain_cells(are_mines);
            cells.for_each(|(row, col)| text[row * (board.shape.cols + 1) + col] = symbol);
        }
        (request.report)(Finding::Text(text));
    }
    let (Goal::Odds, Some(total)) = (goal, total) else { return Ok(()) };
    answer(Risk, millionths(adviser.analyst.risk()));
    if columns.needs(Need::Move) {
        let chosen = chosen(*case, context.play, parameters)?;
        match legal_cell(chosen, seen) {
            Some(cell) if chosen.is_flag => {
                answer(MoveRisk, millionths(1.0 - adviser.analyst.odds_at(cell)));
                answer(MoveBest, adviser.analyst.is_certain_mine(cell).into());
            }
            Some(cell) => {
                answer(MoveRisk, millionths(adviser.analyst.odds_at(cell)));
                answer(MoveBest, adviser.analyst.is_among_safest(cell).into());
            }
            None if columns.has(MoveRisk) => {
                return Err(illegal_move(chosen, board.shape, parameters));
            }
            None => answer(MoveBest, 0),
        }
    }
    if columns.has_any(&[NextRow, NextCol]) {
        let next = adviser.next_cell(total, parameters, stop)?;
        answer(NextRow, next.map_or(0, |(row, _)| row as u64 + 1));
        answer(NextCol, next.map_or(0, |(_, col)| col as u64 + 1));
    }
    if parameters.keeps_odds {
        (request.report)(Finding::Odds(adviser.analyst.grid_of_odds()));
    }
    Ok(())
}

pub(super) fn closed(BatchRequest { batch, table, spare }: &mut BatchRequest<'_>) {
    for (row, board) in batch.boards().enumerate() {
        let closed = match seen(batch.grid(&board, spare), batch.context(board.first).play) {
            Seen::Open { open, .. } => board.shape.cells() - open.count_ones(),
            Seen::Codes(codes) => codes.count_closed(),
        };
        table.set(Column::Closed, row, [closed]);
    }
}

pub(super) fn text(BatchRequest { batch, table, spare }: &mut BatchRequest<'_>) {
    for board in batch.boards() {
        let seen = seen(batch.grid(&board, spare), batch.context(board.first).play);
        table.push_text(Column::Position, |out| write_text(seen, out));
    }
}

pub(super) fn canonical_text(BatchRequest { batch, table, spare }: &mut BatchRequest<'_>) {
    let mut text = Vec::new();
    for board in batch.boards() {
        text.clear();
        write_text(seen(batch.grid(&board, spare), batch.context(board.first).play), &mut text);
        let symbol = |(row, col): Cell| text[row * (board.shape.cols + 1) + col];
        let turn = Turn::least(board.shape, symbol);
        table.push_text(Column::CanonicalPosition, |out| {
            for cell @ (_, col) in turn.shape().positions() {
                out.push(symbol(turn.source_of(cell)));
                out.extend((col + 1 == turn.shape().cols).then_some(b'\n'));
            }
        });
    }
}

pub(crate) fn write_text(seen: Seen<'_>, out: &mut Vec<u8>) {
    for row in 0..seen.shape().rows {
        let start = out.len();
        seen.push_row(row, out);
        out[start..].iter_mut().for_each(|cell| *cell = codes::symbol(*cell));
        out.push(b'\n');
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_certainty_rounds_to_zero_or_one() {
        let rounded = [0.0, 1e-300, 0.25, 1.0 - 1e-12, 1.0].map(super::millionths);
        assert_eq!(rounded, [0, 1, 250_000, 999_999, 1_000_000]);
        for odds in (1..1 << 17).map(|n| f64::from(n) / f64::from(1 << 17)) {
            assert_eq!(super::millionths(odds), (odds * 1e6 + 0.5) as u64);
        }
    }
}
