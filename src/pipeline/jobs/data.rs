//! The jobs that hand their results to the caller's code, rather than write them.

use std::sync::Mutex;

use crate::{
    Cells, Column, CountGrids, Error, Input, Moment, Reason, Result, Summary, Table,
    batch::{Run, context::Play},
    bitmap::{Bitmap, Grid},
    chunk::{Chunk, band::Banding},
    error::plural,
    memory::{Footprint, allocated},
    metrics::{
        parameters::Parameters,
        position::{known_total, seen},
    },
    pipeline::{
        driver::Flow,
        job::{Job, Needs, Work},
        plan::{Demand, Plan, Setup},
        run,
    },
    simd::Backend,
    sync::{into_inner, lock},
};

/// Calls `map` on each board in parallel, and `sink` with the results in order. Threads share the boards
/// of a chunk, since the caller's code may take any time.
pub(crate) fn map<T: Send>(
    setup: &Setup<'_>,
    mut input: Input<'_>,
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
    // The size of the results is not known, so chunks are kept small.
    let demand =
        Demand { expansion: 4, calls_back: true, ..Demand::new(Needs::Boards(Banding::Never)) };
    let plan = Plan::new(setup, &mut input, demand)?;
    Ok(run(&plan, input, Job { each_board: Some(&each_board), ..Job::new(&work, &mut commit) })?.0)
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

/// Has `fill` make a part of each chunk in parallel, and gives the parts to `each` in order.
pub(super) fn hand_over<Part: Footprint + Default + Send + Sync>(
    setup: &Setup<'_>,
    mut input: Input<'_>,
    demand: Demand<'_>,
    fill: &Work<'_, Part, Bitmap>,
    each: &mut (dyn FnMut(&Table, &mut Part) + Send),
) -> Result<Summary> {
    let plan = Plan::new(setup, &mut input, Demand { calls_back: true, ..demand })?;
    let mut commit = |chunk: &Chunk, part: &mut Part, _: &mut Bitmap| {
        if !chunk.table.is_empty() {
            each(&chunk.table, part);
        }
        Ok(Flow::More)
    };
    Ok(run(&plan, input, Job::new(fill, &mut commit))?.0)
}

pub(crate) fn measure(
    setup: &Setup<'_>,
    input: Input<'_>,
    columns: &[Column],
    each: &mut (dyn FnMut(&Table) + Send),
) -> Result<Summary> {
    hand_over(setup, input, Demand::new(Needs::Table(columns)), &|_, (), _| {}, &mut |table, ()| {
        each(table)
    })
}

/// Like [`measure`], and gives `each` the games that `map` has begun in parallel, from every board and its row.
/// `map` also gets any game that `each` has left behind, for its memory.
pub(crate) fn games<T: Send + Sync>(
    setup: &Setup<'_>,
    input: Input<'_>,
    columns: &[Column],
    map: impl Fn(Grid<'_>, &Table, usize, Option<T>) -> T + Sync,
    each: &mut (dyn FnMut(&Table, &mut Vec<T>) + Send),
) -> Result<Summary> {
    let work = |chunk: &mut Chunk, made: &mut PerCell<T>, spare: &mut Bitmap| {
        made.cells =
            chunk.batch.runs().iter().map(|run| run.count * run.shape.cells() as usize).sum();
        let (boards, mut used) =
            (chunk.batch.boards().enumerate(), std::mem::take(&mut made.items));
        made.items = boards
            .map(|(row, board)| map(chunk.batch.grid(&board, spare), &chunk.table, row, used.pop()))
            .collect();
    };
    let demand = Demand { is_played_by_caller: true, ..Demand::new(Needs::Table(columns)) };
    hand_over(setup, input, demand, &work, &mut |table, made| each(table, &mut made.items))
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
    setup: &Setup<'_>,
    input: Input<'_>,
    cells: Cells,
    each: &mut (dyn FnMut(&CountGrids) + Send),
) -> Result<Summary> {
    let backend = Backend::new(setup.settings.simd)?;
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
    let needs =
        if cells == Cells::Position { Needs::Positions } else { Needs::Boards(Banding::Never) };
    let demand = Demand { lacks_case_numbers: cells == Cells::Position, ..Demand::new(needs) };
    hand_over(setup, input, demand, &work, &mut |_, grids| each(grids))
}

pub(crate) fn find(setup: &Setup<'_>, input: Input<'_>, case: u64) -> Result<(Bitmap, Summary)> {
    find_with(setup, input, case, Needs::Boards(Banding::Never), &|board, _, _| Ok(board.into()))
}

/// Returns the codes of the position, and its total.
pub(crate) fn find_position(
    setup: &Setup<'_>,
    input: Input<'_>,
    case: u64,
) -> Result<((Bitmap, Option<u64>), Summary)> {
    let take = |board: Grid<'_>, play: Play<'_>, parameters: &Parameters| {
        Ok((seen(board, play).to_codes(), known_total(board, play, parameters)?))
    };
    find_with(setup, input, case, Needs::Positions, &take)
}

fn find_with<T: Send>(
    setup: &Setup<'_>,
    mut input: Input<'_>,
    case: u64,
    needs: Needs<'_>,
    take: &(dyn Fn(Grid<'_>, Play<'_>, &Parameters) -> Result<T> + Sync),
) -> Result<(T, Summary)> {
    let plan = Plan::new(setup, &mut input, Demand::new(needs))?;
    let (cases_before, may_be_lost) =
        (input.cases_before()?, matches!(plan.parameters.reveal, Some(Moment::Share(..))));
    let mut found = None;
    let mut commit = |chunk: &Chunk, _: &mut (), spare: &mut Bitmap| {
        let has_case =
            |run: &&Run| (run.first.case..run.first.case + run.count as u64).contains(&case);
        if let Some(run) = chunk.batch.runs().iter().find(has_case) {
            let board = run.skip((case - run.first.case) as usize);
            let taken = take(
                chunk.batch.grid(&board, spare),
                chunk.batch.context(board.first).play,
                &plan.parameters,
            );
            found = Some(taken.map_err(|error| chunk.batch.blame(board.first, error))?);
        }
        Ok(Flow::last_if(found.is_some()))
    };
    let (summary, _) = run(&plan, input, Job::new(&|_, _, _| {}, &mut commit))?;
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
