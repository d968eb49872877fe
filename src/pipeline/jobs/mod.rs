//! Each job as the two steps that the pipeline takes: work in parallel, and commit in order.

#[cfg(feature = "parquet")]
mod parquet;
mod records;
mod stats;

use std::{io::Write, sync::Mutex};

pub(crate) use self::{
    records::records,
    stats::{stats, stats_by},
};

use super::{Job, Needs, Settings, driver::Flow, run};
use crate::{
    BoardFormat, Column, Error, Input, Result, Summary, Table, TableFormat,
    batch::Run,
    bitmap::Bitmap,
    chunk::{Chunk, band::Banding, notes::Doubt},
    error::plural,
    memory::{Footprint, allocated},
    output::{
        buffer::Buffer,
        document::Document,
        grid::{GridBuffer, GridScratch, GridWriter, sink::GridSink},
        table::RowWriter,
    },
    sync::get_mut,
};

pub(crate) fn solve(
    settings: Settings<'_>,
    input: Input<'_>,
    columns: &[Column],
    format: TableFormat,
    output: &mut (dyn Write + Send),
) -> Result<Summary> {
    let carried = settings.options.layout.carried.clone();
    check_names(&carried, columns.iter().map(|column| column.name()))?;
    if format == TableFormat::Parquet {
        return parquet::solve(settings, input, columns, output);
    }
    let writer = RowWriter::new(format, &carried, columns)?;
    let mut document = Document::new(output, writer.header());
    let work = |chunk: &mut Chunk, out: &mut Buffer, _: &mut ()| {
        out.clear();
        let formula = writer.write(&chunk.table, out).and_then(|row| chunk.batch.boards().nth(row));
        if let Some(board) = formula {
            let message = "a field that a spreadsheet would take for a formula has `'` before it; jsonl and Parquet output are exact";
            chunk.notes.doubt(board.first.case, Doubt::Formula, || {
                chunk.batch.blame(board.first, Error::input(message))
            });
        }
    };
    let mut commit = |chunk: &Chunk, out: &mut Buffer, _: &mut ()| {
        if !chunk.table.is_empty() {
            document.write(out.take())?;
        }
        document.flush_if(chunk.is_urgent).map(|()| Flow::More)
    };
    let job = Job {
        needs: Needs::Table(&writer.columns()),
        expansion: 1,
        work: &work,
        commit: &mut commit,
    };
    let outcome = run(settings, input, job);
    document.close(outcome.map(|(summary, _)| summary), b"")
}

#[cfg(not(feature = "parquet"))]
mod parquet {
    use super::*;

    pub(super) fn solve(
        settings: Settings<'_>,
        input: Input<'_>,
        _: &[Column],
        output: &mut (dyn Write + Send),
    ) -> Result<Summary> {
        convert(settings, input, output)
    }

    pub(super) fn convert(
        _: Settings<'_>,
        _: Input<'_>,
        _: &mut (dyn Write + Send),
    ) -> Result<Summary> {
        Err(Error::usage("this build can't write Parquet; turn on the `parquet` feature"))
    }
}

fn check_names<'a>(carried: &'a [String], own: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let mut names = Vec::from_iter(own);
    for name in carried {
        if names.contains(&&**name) {
            return Err(Error::usage(format_args!(
                "the output would have `{name}` twice; leave it out of --with or of --columns"
            )));
        }
        names.push(name);
    }
    Ok(())
}

pub(crate) fn convert(
    settings: Settings<'_>,
    input: Input<'_>,
    format: BoardFormat,
    output: &mut (dyn Write + Send),
) -> Result<Summary> {
    let carried = settings.options.layout.carried.clone();
    check_names(
        &carried,
        ["board"].into_iter().chain((format == BoardFormat::Parquet).then_some("case")),
    )?;
    match format.writer(&carried)? {
        Some(writer) => write_grids(settings, input, &writer, output),
        None => parquet::convert(settings, input, output),
    }
}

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

pub(crate) fn write_grids(
    settings: Settings<'_>,
    input: Input<'_>,
    writer: &GridWriter,
    output: &mut (dyn Write + Send),
) -> Result<Summary> {
    let rules = settings.options.rules;
    let takes_all =
        settings.conditions.is_empty() && settings.ranking.is_none() && !rules.keep_going;
    // Rows that have been written can't be taken back if their board is then dropped.
    let banding = if takes_all { writer.banding } else { Banding::Never };
    let count = input
        .known_count()
        .filter(|_| takes_all)
        .map(|count| count.min(settings.limit.unwrap_or(count)));
    let mut sink = GridSink::open(writer, output, count, input.known_shape())?;
    let work = |chunk: &mut Chunk, buffer: &mut GridBuffer, scratch: &mut GridScratch| {
        scratch.set_up(rules.backend, rules.chunk_size);
        writer.fill(chunk, buffer, scratch);
    };
    let mut commit = |chunk: &Chunk, buffer: &mut GridBuffer, scratch: &mut GridScratch| {
        scratch.set_up(rules.backend, rules.chunk_size);
        sink.add(chunk, buffer, scratch).map(|()| Flow::More)
    };
    let job = Job {
        needs: Needs::Boards(banding),
        expansion: writer.expansion,
        work: &work,
        commit: &mut commit,
    };
    let outcome = run(settings, input, job);
    sink.close(outcome.map(|(summary, _)| summary))
}

pub(crate) fn find(
    settings: Settings<'_>,
    input: Input<'_>,
    case: u64,
) -> Result<(Bitmap, Summary)> {
    let mut found = None;
    let mut commit = |chunk: &Chunk, _: &mut (), spare: &mut Bitmap| {
        let has_case =
            |run: &&Run| (run.first.case..run.first.case + run.count as u64).contains(&case);
        if let Some(run) = chunk.batch.runs().iter().find(has_case) {
            found =
                Some(chunk.batch.grid(&run.skip((case - run.first.case) as usize), spare).into());
        }
        Ok(Flow::last_if(found.is_some()))
    };
    let job = Job {
        needs: Needs::Boards(Banding::Never),
        expansion: 1,
        work: &|_, _, _| {},
        commit: &mut commit,
    };
    let (summary, _) = run(settings, input, job)?;
    let missing = || {
        Error::input(format_args!(
            "there is no case {case}: the input holds {}",
            plural(summary.boards, "board")
        ))
    };
    Ok((found.ok_or_else(missing)?, summary))
}
