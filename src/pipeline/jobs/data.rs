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
    sync::get_mut,
};

/// Calls `map` on each board in parallel, and `sink` with the results in order.
pub(crate) fn map<T: Send>(
    settings: Settings<'_>,
    input: Input<'_>,
    weight: Weight<T>,
    map: &(dyn Fn(u64, &mut Bitmap) -> T + Sync),
    sink: &mut (dyn FnMut(T) -> Flow + Send),
) -> Result<Summary> {
    let work = |chunk: &mut Chunk, mapped: &mut Mapped<T>, [spare, own]: &mut [Bitmap; 2]| {
        let results = get_mut(&mut mapped.results);
        // A chunk that a limit cuts short comes again, and has its results already.
        results.truncate(chunk.table.len());
        for board in chunk.batch.boards().skip(results.len()) {
            own.reset(0);
            own.append(chunk.batch.grid(&board, spare));
            results.push(map(board.first.case, own));
        }
        mapped.bytes = allocated(results) + results.iter().map(weight.bytes).sum::<usize>();
    };
    let mut commit = |_: &Chunk, mapped: &mut Mapped<T>, _: &mut [Bitmap; 2]| {
        let mut results = get_mut(&mut mapped.results).drain(..);
        Ok(Flow::last_if(results.any(|result| sink(result) == Flow::Last)))
    };
    let job = Job {
        needs: Needs::Boards(Banding::Never),
        expansion: weight.expansion,
        work: &work,
        commit: &mut commit,
    };
    Ok(run(settings, input, job)?.0)
}

/// What a closure's results cost.
pub(crate) struct Weight<T> {
    /// As in [`Job`].
    pub expansion: usize,
    /// The memory that a result holds, beyond its own size.
    pub bytes: fn(&T) -> usize,
}

struct Mapped<T> {
    /// The lock is never taken. It only spares `T` from having to be `Sync`.
    results: Mutex<Vec<T>>,
    bytes: usize,
}

impl<T> Default for Mapped<T> {
    fn default() -> Mapped<T> {
        Mapped { results: Mutex::default(), bytes: 0 }
    }
}

impl<T> Footprint for Mapped<T> {
    fn footprint(&self) -> usize {
        self.bytes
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
    let job = Job {
        needs: Needs::Table(columns),
        expansion: 1,
        work: &|_, _, _| {},
        commit: &mut commit,
    };
    Ok(run(settings, input, job)?.0)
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
    Ok(run(settings, input, Job { needs, expansion: 1, work: &work, commit: &mut commit })?.0)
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
    let job = Job { needs, expansion: 1, work: &|_, _, _| {}, commit: &mut commit };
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
