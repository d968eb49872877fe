//! Each job as the two steps that the pipeline takes: work in parallel, and commit in order.

use std::io::Write;

use super::{
    Job, Settings,
    chunk::{Banding, Chunk},
    driver::Flow,
};
use crate::{
    Board, Column, Condition, Error, Histogram, Input, Result, Summary, Table, TableFormat,
    analysis::{
        Columns,
        histogram::Tally,
        measure::{BandSum, Measurer},
    },
    board::{batch::Run, bitmap::Bitmap},
    error::plural,
    kernel::components::metrics::Metrics,
    output::{
        buffer::Buffer,
        document::Document,
        grid::{GridBuffer, GridWriter, sink::GridSink},
        table::RowWriter,
    },
    pipeline,
};

pub(crate) fn solve(
    settings: Settings<'_>,
    input: Input<'_>,
    columns: &[Column],
    format: TableFormat,
    output: &mut (dyn Write + Send),
) -> Result<Summary> {
    let writer = RowWriter::new(format, columns)?;
    let mut document = Document::new(output, writer.header()?);
    let format = |table: &Table, out: &mut Buffer| writer.write(table, out);
    let mut commit = |_: &Table, out: &mut Buffer| document.write(out.take());
    let outcome = tabulate(settings, input, &writer.columns(), &format, &mut commit);
    document.close(outcome.map(|(summary, _)| summary), b"")
}

pub(crate) fn measure(
    settings: Settings<'_>,
    input: Input<'_>,
    columns: &[Column],
    each: &mut (dyn FnMut(&Table) + Send),
) -> Result<Summary> {
    let mut commit = |table: &Table, _: &mut ()| {
        each(table);
        Ok(())
    };
    Ok(tabulate(settings, input, columns, &|_, _| {}, &mut commit)?.0)
}

pub(crate) fn stats(
    settings: Settings<'_>,
    input: Input<'_>,
    columns: &[Column],
) -> Result<(Vec<Histogram>, Summary)> {
    columns.iter().try_for_each(|column| column.require_numeric().map(drop))?;
    let count = |table: &Table, tallies: &mut Vec<Tally>| {
        tallies.resize(columns.len(), Tally::default());
        tallies
            .iter_mut()
            .zip(columns)
            .for_each(|(tally, &column)| tally.add(table.numbers(column)));
    };
    let (summary, parts) = tabulate(settings, input, columns, &count, &mut |_, _| Ok(()))?;
    let merge = |column: usize| {
        parts.iter().filter_map(|tallies| tallies.get(column)).flat_map(Tally::counts).collect()
    };
    Ok(((0..columns.len()).map(merge).collect(), summary))
}

#[derive(Default)]
struct TablePart<Digest> {
    measurer: Measurer,
    band: Metrics,
    digest: Digest,
}

/// Measures `columns`, has each table digested in parallel, and commits it in order. Returns the
/// digests as they were left.
fn tabulate<Digest: Default + Send>(
    settings: Settings<'_>,
    input: Input<'_>,
    columns: &[Column],
    digest: &(dyn Fn(&Table, &mut Digest) + Sync),
    commit: &mut (dyn FnMut(&Table, &mut Digest) -> Result<()> + Send),
) -> Result<(Summary, Vec<Digest>)> {
    // A board in bands has no values until its last, so it is filtered here, not by the pipeline.
    let conditions = settings.conditions.clone();
    let band_columns: Columns =
        columns.iter().copied().chain(conditions.iter().map(Condition::column)).collect();
    let columns: Columns = columns.iter().copied().collect();
    let (mut bands, mut band_digest, mut bands_rejected) =
        (BandSum::default(), Digest::default(), 0);

    let work = |chunk: &mut Chunk, part: &mut TablePart<Digest>| {
        if let Some(band) = chunk.band() {
            part.measurer.solve_band(chunk.rules.level, &band, band_columns, &mut part.band);
        }
        part.measurer.measure(chunk, columns);
        digest(&part.measurer.table, &mut part.digest);
    };
    let mut commit = |chunk: &Chunk, part: &mut TablePart<Digest>| {
        match bands.add(chunk, &mut part.band, band_columns) {
            Some(table) if conditions.iter().all(|condition| condition.holds(table, 0)) => {
                digest(table, &mut band_digest);
                commit(table, &mut band_digest)?;
            }
            Some(_) => bands_rejected += 1,
            None => {}
        }
        if !part.measurer.table.is_empty() {
            commit(&part.measurer.table, &mut part.digest)?;
        }
        Ok(Flow::More)
    };
    let banding = if band_columns.need_whole_boards() { Banding::Never } else { Banding::Always };
    // Slow columns get small chunks, so that a small input still keeps all threads busy.
    let expansion = if band_columns.has_any(&Columns::ZINI) { 16 } else { 1 };
    let job = Job { banding, expansion, work: &work, commit: &mut commit };
    let (mut summary, parts) = pipeline::run(settings, input, job)?;
    summary.matched -= bands_rejected;
    Ok((summary, parts.into_iter().map(|part| part.digest).chain([band_digest]).collect()))
}

pub(crate) fn write_grids(
    settings: Settings<'_>,
    input: Input<'_>,
    writer: &GridWriter,
    output: &mut (dyn Write + Send),
) -> Result<Summary> {
    let takes_all =
        settings.conditions.is_empty() && settings.ranking.is_none() && !settings.rules.keep_going;
    // Rows that have been written can't be taken back if their board is then dropped.
    let banding = if takes_all { writer.banding } else { Banding::Never };
    let mut sink = GridSink::open(writer, output, input.known_count().filter(|_| takes_all))?;
    let work = |chunk: &mut Chunk, buffer: &mut GridBuffer| writer.fill(chunk, buffer);
    let mut commit =
        |chunk: &Chunk, buffer: &mut GridBuffer| sink.add(chunk, buffer).map(|()| Flow::More);
    let job = Job { banding, expansion: writer.expansion, work: &work, commit: &mut commit };
    let outcome = pipeline::run(settings, input, job);
    sink.close(outcome.map(|(summary, _)| summary))
}

pub(crate) fn find(
    settings: Settings<'_>,
    input: Input<'_>,
    case: u64,
) -> Result<(Board, Summary)> {
    let mut found = None;
    let mut commit = |chunk: &Chunk, spare: &mut Bitmap| {
        let has_case =
            |run: &&Run| (run.first.case..run.first.case + run.count as u64).contains(&case);
        if let Some(run) = chunk.batch.runs().iter().find(has_case) {
            found =
                Some(chunk.batch.grid(&run.skip((case - run.first.case) as usize), spare).into());
        }
        Ok(Flow::last_if(found.is_some()))
    };
    let job = Job { banding: Banding::Never, expansion: 1, work: &|_, _| {}, commit: &mut commit };
    let (summary, _) = pipeline::run(settings, input, job)?;
    let missing = || {
        Error::input(format_args!(
            "there is no case {case}: the input holds {}",
            plural(summary.boards, "board")
        ))
    };
    Ok((Board::from_bitmap(found.ok_or_else(missing)?), summary))
}
