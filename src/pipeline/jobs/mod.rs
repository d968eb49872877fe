//! Each job as the two steps that the pipeline takes: work in parallel, and commit in order.

#[cfg(feature = "parquet")]
mod parquet;
mod records;
mod stats;

use std::io::Write;

pub(crate) use self::{
    records::records,
    stats::{stats, stats_by},
};

use super::{Job, Needs, Settings, band::Banding, chunk::Chunk, driver::Flow, notes::Doubt, run};
use crate::{
    Board, BoardFormat, Column, Error, Input, Result, Summary, Table, TableFormat,
    board::{batch::Run, bitmap::Bitmap},
    error::plural,
    memory::Footprint,
    output::{
        buffer::Buffer,
        document::Document,
        grid::{GridBuffer, GridScratch, GridWriter, sink::GridSink},
        table::RowWriter,
    },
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

pub(crate) fn boards(
    settings: Settings<'_>,
    input: Input<'_>,
    each: &mut (dyn FnMut(u64, Board) + Send),
) -> Result<Summary> {
    let work = |chunk: &mut Chunk, boards: &mut Vec<(u64, Board)>, spare: &mut Bitmap| {
        *boards = chunk
            .batch
            .boards()
            .map(|board| {
                (board.first.case, Board::from_bitmap(chunk.batch.grid(&board, spare).into()))
            })
            .collect();
    };
    let mut commit = |_: &Chunk, boards: &mut Vec<(u64, Board)>, _: &mut Bitmap| {
        boards.drain(..).for_each(|(case, board)| each(case, board));
        Ok(Flow::More)
    };
    let job = Job {
        needs: Needs::Boards(Banding::Never),
        expansion: 1,
        work: &work,
        commit: &mut commit,
    };
    Ok(run(settings, input, job)?.0)
}

impl Footprint for Vec<(u64, Board)> {
    fn footprint(&self) -> usize {
        self.iter().map(|(_, board)| 64 + size_of_val(board.grid().words)).sum()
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
        scratch.set_up(rules.level, rules.chunk_size);
        writer.fill(chunk, buffer, scratch);
    };
    let mut commit = |chunk: &Chunk, buffer: &mut GridBuffer, scratch: &mut GridScratch| {
        scratch.set_up(rules.level, rules.chunk_size);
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
) -> Result<(Board, Summary)> {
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
    Ok((Board::from_bitmap(found.ok_or_else(missing)?), summary))
}
