//! Each job as the two steps that the pipeline takes: work in parallel, and commit in order.

mod data;
mod odds;
#[cfg(feature = "parquet")]
mod parquet;
mod records;
mod stats;

use std::io::Write;

use flate2::Crc;

pub(crate) use self::{
    data::{count_grids, find, find_position, map, measure, measure_and_map},
    odds::{odds, odds_grids},
    records::records,
    stats::{Key, stats, stats_by},
};

use super::{Job, Needs, Settings, driver::Flow, run};
use crate::{
    BoardFormat, Error, Input, Moment, Quantity, Reason, Result, Summary, TableFormat,
    chunk::{Chunk, band::Banding},
    memory::Footprint,
    output::{
        buffer::Buffer,
        document::Document,
        grid::{GridBuffer, GridScratch, GridWriter, sink::GridSink},
        gzip,
        odds::Lines,
        table::RowWriter,
    },
    pool::Pool,
};

/// Runs a job that writes, and compresses what it writes if that is asked for.
pub(crate) fn write_to(
    output: &mut (dyn Write + Send),
    is_gzip: bool,
    pool: &Pool,
    job: impl FnOnce(&mut (dyn Write + Send)) -> Result<Summary>,
) -> Result<Summary> {
    if !is_gzip {
        return job(output).map(|summary| summary.timed(pool));
    }
    let mut encoder = gzip::Encoder::new(output, pool);
    let outcome = job(&mut encoder);
    if outcome.is_err() && encoder.is_empty() {
        return outcome;
    }
    let finished = pool.serially(|| encoder.finish()).map_err(Error::write);
    outcome.and_then(|summary| finished.map(|()| summary.timed(pool)))
}

pub(crate) fn solve(
    settings: Settings<'_>,
    input: Input<'_>,
    columns: &[Quantity],
    format: TableFormat,
    output: &mut (dyn Write + Send),
) -> Result<Summary> {
    let carried = settings.options.field_map.carried.clone();
    let names = columns.iter().map(|column| Ok(column.check()?.to_string()));
    check_names(&carried, names.collect::<Result<Vec<_>>>()?.iter().map(String::as_str))?;
    if format == TableFormat::Parquet {
        return parquet::solve(settings, input, columns, output);
    }
    let writer = RowWriter::new(format, &carried, columns)?;
    let write = |chunk: &Chunk, lines: &mut Lines| writer.write(&chunk.table, &mut lines.text);
    write_lines(settings, input, Needs::Table(&writer.columns()), writer.header(), &write, output)
}

/// `write` returns the first row in which a field had to be kept from being a formula.
fn write_lines(
    settings: Settings<'_>,
    input: Input<'_>,
    needs: Needs<'_>,
    header: Vec<u8>,
    write: &(dyn Fn(&Chunk, &mut Lines) -> Option<usize> + Sync),
    output: &mut (dyn Write + Send),
) -> Result<Summary> {
    let mut document = Document::new(output, header);
    let work = |chunk: &mut Chunk, lines: &mut Lines, _: &mut ()| {
        lines.text.clear();
        lines.rest = None;
        let formula = write(chunk, lines).and_then(|row| chunk.batch.boards().nth(row));
        if let Some(board) = formula {
            let message = "a field that a spreadsheet would take for a formula has `'` before it; jsonl and Parquet output are exact";
            chunk.notes.doubt(board.first.case, Reason::Formula, || {
                chunk.batch.blame(board.first, Error::input(message))
            });
        }
    };
    let mut commit = |chunk: &Chunk, lines: &mut Lines, _: &mut ()| {
        if !chunk.table.is_empty() {
            document.write(lines.text.take())?;
        }
        while lines.rest.is_some() {
            write(chunk, lines);
            document.write(lines.text.take())?;
        }
        document.flush_if(chunk.is_urgent).map(|()| Flow::More)
    };
    let job = Job::new(needs, &work, &mut commit);
    let outcome = run(settings, input, job);
    document.close(outcome.map(|(summary, _)| summary), b"")
}

pub(crate) fn checksum(
    settings: Settings<'_>,
    input: Input<'_>,
    columns: &[Quantity],
    format: TableFormat,
) -> Result<(u32, Summary)> {
    columns.iter().try_for_each(|column| column.check().map(drop))?;
    let writer = RowWriter::new(format, &settings.options.field_map.carried, columns)?;
    let mut whole = Crc::new();
    whole.update(&writer.header());
    let work = |chunk: &mut Chunk, part: &mut Crc, text: &mut Buffer| {
        writer.write(&chunk.table, text);
        part.reset();
        part.update(text.take());
    };
    let mut commit = |_: &Chunk, part: &mut Crc, _: &mut Buffer| {
        whole.combine(part);
        Ok(Flow::More)
    };
    let needs = Needs::Table(&writer.columns());
    let (summary, _) = run(settings, input, Job::new(needs, &work, &mut commit))?;
    Ok((whole.sum(), summary))
}

impl Footprint for Crc {
    fn footprint(&self) -> usize {
        0
    }
}

#[cfg(not(feature = "parquet"))]
mod parquet {
    use super::*;

    pub(super) fn solve(
        settings: Settings<'_>,
        input: Input<'_>,
        _: &[Quantity],
        output: &mut (dyn Write + Send),
    ) -> Result<Summary> {
        convert(settings, input, output)
    }

    pub(super) fn odds(
        settings: Settings<'_>,
        input: Input<'_>,
        _: &[Quantity],
        _: Needs<'_>,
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
                "the output would have `{name}` twice; leave it out of «with» or of «columns»"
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
    let carried = settings.options.field_map.carried.clone();
    check_names(
        &carried,
        ["board"].into_iter().chain((format == BoardFormat::Parquet).then_some("case")),
    )?;
    match format.writer(&carried)? {
        Some(writer) => write_grids(settings, input, &writer, None, output),
        None => parquet::convert(settings, input, output),
    }
}

/// The writer gets layouts, unless the caller `needs` something else.
pub(crate) fn write_grids(
    settings: Settings<'_>,
    input: Input<'_>,
    writer: &GridWriter,
    needs: Option<Needs<'_>>,
    output: &mut (dyn Write + Send),
) -> Result<Summary> {
    let rules = settings.options.rules;
    let takes_all = settings.picking.conditions.is_empty()
        && settings.picking.ranking.is_none()
        && !rules.keep_going
        && !matches!(settings.parameters.reveal, Some(Moment::Share(..)));
    // Rows that have been written can't be taken back if their board is then dropped.
    let banding = if takes_all { writer.banding } else { Banding::Never };
    let count = input
        .known_count(&settings.options)
        .filter(|_| takes_all)
        .map(|count| count.min(settings.picking.limit.unwrap_or(count)));
    let shape = input.known_shape(&settings.options);
    let mut sink = GridSink::open(writer, output, settings.output_file, count, shape)?;
    let work = |chunk: &mut Chunk, buffer: &mut GridBuffer, scratch: &mut GridScratch| {
        scratch.set_up(rules.backend, rules.chunk_size);
        writer.fill(chunk, buffer, scratch);
    };
    let mut commit = |chunk: &Chunk, buffer: &mut GridBuffer, scratch: &mut GridScratch| {
        scratch.set_up(rules.backend, rules.chunk_size);
        sink.add(chunk, buffer, scratch).map(|()| Flow::More)
    };
    let job = Job {
        expansion: writer.expansion,
        ..Job::new(needs.unwrap_or(Needs::Boards(banding)), &work, &mut commit)
    };
    let outcome = run(settings, input, job);
    sink.close(outcome.map(|(summary, _)| summary))
}
