//! The jobs that hand their results to the caller's code, rather than write them.

use std::sync::Mutex;

use crate::{
    Cells, Column, CountGrids, Error, Input, Moment, Reason, Result, Summary, Table,
    batch::{Run, context::Play},
    bitmap::{Bitmap, Grid},
    chunk::{Chunk, band::Banding},
    error::plural,
    memory::{Footprint, allocated},
    metrics::position::{known_total, seen},
    pipeline::{Job, Needs, Settings, driver::Flow, run},
    sync::{into_inner, lock},
};

/// Calls `map` on each board in parallel, and `sink` with the results in order. Threads share the boards
/// of a chunk, since the caller's code may take any time.
pub(crate) fn map<T: Send>(
    settings: Settings<'_>,
    input: Input<'_>,
    map: &(dyn Fn(u64, &mut Bitmap) -> T + Sync),
    sink: &mut (dyn FnMut(T) -> Flow + Send),
) -> Result<Summary> {
    let work = |chunk: &mut Chunk, Mapped(boards): &mut Mapped<T>, _: &mut [Bitmap; 2]| {
        // A chunk that a limit cuts short is worked on a second time, and already has its results.
        boards.truncate(chunk.table.len());
        let more = chunk.batch.boards().skip(boards.len());
        boards.extend(more.map(|board| (board, Mutex::new(None))));
    };
    let each_board =
        |chunk: &Chunk, mapped: &Mapped<T>, row: usize, [spare, own]: &mut [Bitmap; 2]| {
            let (board, result) = &mapped.0[row];
            own.reset(0);
            own.append(chunk.batch.grid(board, spare));
            *lock(result) = Some(map(board.first.case, own));
        };
    let mut commit = |_: &Chunk, Mapped(boards): &mut Mapped<T>, _: &mut [Bitmap; 2]| {
        let mut results = boards.drain(..).map_while(|(_, result)| into_inner(result));
        Ok(Flow::last_if(results.any(|result| sink(result) == Flow::Last)))
    };
    let job = Job::new(Needs::Boards(Banding::Never), &work, &mut commit).calling_back();
    // The size of the results is not known, so chunks are kept small.
    Ok(run(settings, input, Job { expansion: 4, each_board: Some(&each_board), ..job })?.0)
}

/// The boards of a chunk, each with its result. Only the thread that maps a board takes its lock.
struct Mapped<T>(Vec<(Run, Mutex<Option<T>>)>);

impl<T> Default for Mapped<T> {
    fn default() -> Mapped<T> {
        Mapped(Vec::new())
    }
}

impl<T> Footprint for Mapped<T> {
    fn footprint(&self) -> usize {
        allocated(&self.0)
    }
}

pub(crate) fn measure(
    settings: Settings<'_>,
    input: Input<'_>,
    columns: &[Column],
    each: &mut (dyn FnMut(&Table) + Send),
) -> Result<Summary> {
    let mut commit = |chunk: &Chunk, _: &mut (), _: &mut ()| {
        if !chunk.table.is_empty() {
            each(&chunk.table);
        }
        Ok(Flow::More)
    };
    let job = Job::new(Needs::Table(columns), &|_, _, _| {}, &mut commit).calling_back();
    Ok(run(settings, input, job)?.0)
}

/// Like [`measure`], and gives `each` what `map` has made in parallel of every board and its row.
pub(crate) fn measure_and_map<T: Send + Sync>(
    settings: Settings<'_>,
    input: Input<'_>,
    columns: &[Column],
    map: &(dyn Fn(Grid<'_>, &Table, usize) -> T + Sync),
    each: &mut (dyn FnMut(&Table, Vec<T>) + Send),
) -> Result<Summary> {
    let work = |chunk: &mut Chunk, made: &mut PerCell<T>, spare: &mut Bitmap| {
        made.cells =
            chunk.batch.runs().iter().map(|run| run.count * run.shape.cells() as usize).sum();
        let boards = chunk.batch.boards().enumerate();
        made.items = boards
            .map(|(row, board)| map(chunk.batch.grid(&board, spare), &chunk.table, row))
            .collect();
    };
    let mut commit = |chunk: &Chunk, made: &mut PerCell<T>, _: &mut Bitmap| {
        each(&chunk.table, std::mem::take(made).items);
        Ok(Flow::More)
    };
    Ok(run(settings, input, Job::new(Needs::Table(columns), &work, &mut commit).calling_back())?.0)
}

/// Results that are taken to hold about a byte for each cell of their boards.
struct PerCell<T> {
    items: Vec<T>,
    cells: usize,
}

impl<T> Default for PerCell<T> {
    fn default() -> PerCell<T> {
        PerCell { items: Vec::new(), cells: 0 }
    }
}

impl<T> Footprint for PerCell<T> {
    fn footprint(&self) -> usize {
        allocated(&self.items) + 2 * self.cells
    }
}

pub(crate) fn count_grids(
    settings: Settings<'_>,
    input: Input<'_>,
    cells: Cells,
    each: &mut (dyn FnMut(&CountGrids) + Send),
) -> Result<Summary> {
    let backend = settings.parameters.backend;
    let work = |chunk: &mut Chunk, grids: &mut CountGrids, spare: &mut Bitmap| {
        grids.clear();
        for board in chunk.batch.boards() {
            grids.push(
                backend,
                cells,
                board.first.case,
                chunk.batch.grid(&board, spare),
                chunk.batch.context(board.first).play,
            );
        }
    };
    let mut commit = |chunk: &Chunk, grids: &mut CountGrids, _: &mut Bitmap| {
        if !chunk.table.is_empty() {
            each(grids);
        }
        Ok(Flow::More)
    };
    let (settings, needs) = match cells {
        Cells::Position => (settings.without_case_numbers(), Needs::Positions),
        _ => (settings, Needs::Boards(Banding::Never)),
    };
    Ok(run(settings, input, Job::new(needs, &work, &mut commit).calling_back())?.0)
}

pub(crate) fn find(
    settings: Settings<'_>,
    input: Input<'_>,
    case: u64,
) -> Result<(Bitmap, Summary)> {
    find_with(settings, input, case, Needs::Boards(Banding::Never), &|board, _| Ok(board.into()))
}

/// Returns the codes of the position, and its total.
pub(crate) fn find_position(
    settings: Settings<'_>,
    input: Input<'_>,
    case: u64,
) -> Result<((Bitmap, Option<u64>), Summary)> {
    let parameters = settings.parameters.clone();
    let take = |board: Grid<'_>, play: Play<'_>| {
        Ok((seen(board, play).to_codes(), known_total(board, play, &parameters)?))
    };
    find_with(settings, input, case, Needs::Positions, &take)
}

fn find_with<T: Send>(
    settings: Settings<'_>,
    input: Input<'_>,
    case: u64,
    needs: Needs<'_>,
    take: &(dyn Fn(Grid<'_>, Play<'_>) -> Result<T> + Sync),
) -> Result<(T, Summary)> {
    let (cases_before, may_be_lost) =
        (input.cases_before()?, matches!(settings.parameters.reveal, Some(Moment::Share(..))));
    let mut found = None;
    let mut commit = |chunk: &Chunk, _: &mut (), spare: &mut Bitmap| {
        let has_case =
            |run: &&Run| (run.first.case..run.first.case + run.count as u64).contains(&case);
        if let Some(run) = chunk.batch.runs().iter().find(has_case) {
            let board = run.skip((case - run.first.case) as usize);
            let taken =
                take(chunk.batch.grid(&board, spare), chunk.batch.context(board.first).play);
            found = Some(taken.map_err(|error| chunk.batch.blame(board.first, error))?);
        }
        Ok(Flow::last_if(found.is_some()))
    };
    let job = Job::new(needs, &|_, _, _| {}, &mut commit);
    let (summary, _) = run(settings, input, job)?;
    let missing = || {
        if may_be_lost && (cases_before + 1..=cases_before + summary.boards).contains(&case) {
            return Error::input(format_args!(
                "the game of case {case} is lost before that share is open"
            ))
            .because(Reason::NoSuchCase);
        }
        Error::input(format_args!(
            "there is no case {case}: the input holds {}",
            plural(summary.boards, "board")
        ))
        .because(Reason::NoSuchCase)
    };
    Ok((found.ok_or_else(missing)?, summary))
}
