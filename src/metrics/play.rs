//! The slow methods: each plays one board, and answers with some columns.

use super::{
    Column, Need, Start,
    request::{Finding, Request},
};
use crate::{
    Error, Reason, Result,
    bitmap::{Cell, Grid},
    error::plural,
    kernel::{
        budget::{Budget, Exhausted},
        chords::{optimum::Optimum, zini::Zini},
        logic::{Deducer, GUESS, Goal, Outcome},
    },
    simd::Backend,
};

pub(super) fn zini(
    request: &mut Request<'_>,
    column: Column,
    heuristic: fn(&mut Zini, Backend, Grid<'_>) -> u64,
) -> Result<()> {
    let clicks = heuristic(request.scratch.get(), request.parameters.backend, request.board);
    (request.answer)(column, clicks);
    Ok(())
}

pub(super) fn optimum(request: &mut Request<'_>) -> Result<()> {
    let parameters = request.parameters;
    let optimum = request.scratch.get::<Optimum>();
    let clicks = optimum.solve(
        parameters.backend,
        request.board,
        &mut Budget::new(parameters.effort, request.stop),
    );
    (request.answer)(Column::Optimum, clicks.map_err(|why| refusal(why, "`optimum`"))?);
    Ok(())
}

pub(super) fn logic(request: &mut Request<'_>) -> Result<()> {
    if !request.columns.needs(Need::Play)
        && let Start::At(..) = start(request)?
    {
        let (row, col) = first_click(request)?;
        (request.answer)(Column::StartRow, row as u64 + 1);
        (request.answer)(Column::StartCol, col as u64 + 1);
        return Ok(());
    }
    let goal = match request.columns {
        columns if columns.has_any(&[Column::Logic, Column::Stuck]) => Goal::UpTo(4),
        columns if columns.has(Column::Noguess) => Goal::Verdict,
        _ => Goal::UpTo(0),
    };
    let (Outcome { level, stuck }, (row, col)) = play(request, goal, start(request)?)?;
    (request.answer)(Column::Logic, level.into());
    (request.answer)(Column::Noguess, (level < GUESS).into());
    (request.answer)(Column::Stuck, stuck);
    (request.answer)(Column::StartRow, row as u64 + 1);
    (request.answer)(Column::StartCol, col as u64 + 1);
    Ok(())
}

/// Reports the cells that are open once deduction up to `level` ends.
pub(super) fn reveal(request: &mut Request<'_>, level: u8) -> Result<()> {
    let goal = Goal::UpTo(level);
    let mut start = start(request)?;
    if start == Start::Best {
        let (_, (row, col)) = play(request, goal, start)?;
        start = Start::At(row, col);
    }
    play(request, goal, start)?;
    (request.report)(Finding::Plane(request.scratch.get::<Deducer>().open_cells()));
    Ok(())
}

pub(super) fn first_click(request: &mut Request<'_>) -> Result<Cell> {
    match start(request)? {
        Start::At(row, col) => {
            if request.board.get(row, col) {
                (request.report)(Finding::StartOnMine);
            }
            Ok((row, col))
        }
        best => Ok(play(request, Goal::UpTo(4), best)?.1),
    }
}

fn start(request: &Request<'_>) -> Result<Start> {
    let at = |(row, col)| Start::At(row, col);
    let shape = request.board.shape;
    let start = match &request.parameters.starts {
        Some(starts) => {
            let too_few = || {
                Error::input(format_args!(
                    "«at» gives only {}",
                    plural(starts.len(), "first click")
                ))
            };
            let place = request.case - request.parameters.first_case;
            Some(at(*starts.get(place as usize).ok_or_else(too_few)?))
        }
        None => request.parameters.start.or(request.context.start.map(at)),
    };
    match start {
        None | Some(Start::Random) => Err(Error::input(
            "the board has no first click; give one with «at=ROW,COL», «at=best» or «at-field=PATH»",
        )),
        Some(Start::At(row, col)) if row >= shape.rows || col >= shape.cols => {
            Err(Error::input(format_args!(
                "the first click, at row {} and column {}, is outside a board of {} and {}; see «at» and «at-field»",
                row as u128 + 1,
                col as u128 + 1,
                plural(shape.rows, "row"),
                plural(shape.cols, "column")
            )))
        }
        Some(start) => Ok(start),
    }
}

fn play(request: &mut Request<'_>, goal: Goal, start: Start) -> Result<(Outcome, Cell)> {
    let backend = request.parameters.backend;
    let board = request.board;
    let player = request.scratch.get::<Deducer>();
    let budget = &mut Budget::new(request.parameters.effort, request.stop);
    let played = match start {
        Start::At(row, col) => player
            .play(backend, board, (row, col), goal, budget)
            .map(|outcome| (outcome, (row, col))),
        _ => player.best(backend, board, budget),
    };
    let (outcome, (row, col)) = played.map_err(|why| refusal(why, "`logic`"))?;
    if board.get(row, col) {
        (request.report)(Finding::StartOnMine);
    }
    Ok((outcome, (row, col)))
}

pub(crate) fn refusal(why: Exhausted, subject: &str) -> Error {
    match why {
        Exhausted::Budget => Error::input(format_args!(
            "{subject} ran out of its budget on this board; raise «effort», or skip such boards with «keep-going»"
        )).because(Reason::OutOfEffort),
        Exhausted::Width => Error::past_limit(format_args!(
            "this board is too wide for {subject} at any «effort»; «keep-going» skips such boards"
        )),
        Exhausted::Stopped => Error::cancelled(),
    }
}
