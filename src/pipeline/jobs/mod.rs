//! What differs between the jobs: the columns and the fields that each needs, and where its results go.

mod data;
mod odds;
mod stats;
mod write;

use flate2::Crc;

use self::write::{layouts_for, write, write_grids};
pub(crate) use self::{
    data::{count_grids, find, find_position, games, map, measure},
    odds::{odds, odds_grids},
    stats::{Key, stats, stats_by},
};
use super::{
    driver::Flow,
    job::{Job, Needs},
    plan::{Demand, Plan, Setup},
    run,
};
use crate::{
    BoardFormat, Column, CountsFormat, Error, Input, InputFormat, MineCells, Output, Quantity,
    Result, Start, Summary, TableFormat,
    chunk::Chunk,
    input::settings::field_map::Carry,
    memory::Footprint,
    output::{
        buffer::Buffer, columns::Parquet, lines::LineFormat, records::WholeRecords,
        table::RowWriter,
    },
};

pub(crate) fn solve(
    setup: &Setup<'_>,
    mut input: Input<'_>,
    columns: &[Quantity],
    format: TableFormat,
    output: Output<'_>,
) -> Result<Summary> {
    let carried = &input
        .carried(&setup.settings, false)?
        .beside(names_of(columns)?, format == TableFormat::Jsonl)?;
    if format != TableFormat::Parquet {
        let writer = RowWriter::new(format, carried, columns)?;
        return write(
            setup,
            input,
            Demand::carrying(carried, Needs::Table(&writer.columns())),
            &writer,
            output,
        );
    }
    if columns.is_empty() || (1..columns.len()).any(|n| columns[..n].contains(&columns[n])) {
        return Err(Error::usage("a Parquet table has at least one column, and none twice"));
    }
    let measured = Quantity::columns_of(columns);
    let demand = Demand {
        carry: Carry::Typed,
        copies_row_groups: true,
        ..Demand::carrying(carried, Needs::Table(&measured))
    };
    let parquet =
        Parquet { carried: Some(&carried.names), columns, has_odds: false, has_layouts: false };
    write(setup, input, demand, &parquet, output)
}

pub(crate) fn checksum(
    setup: &Setup<'_>,
    mut input: Input<'_>,
    columns: &[Quantity],
    format: TableFormat,
) -> Result<(u32, Summary)> {
    let carried = &input
        .carried(&setup.settings, false)?
        .beside(names_of(columns)?, format == TableFormat::Jsonl)?;
    let writer = RowWriter::new(format, carried, columns)?;
    let plan =
        Plan::new(setup, &mut input, Demand::carrying(carried, Needs::Table(&writer.columns())))?;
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
    let (summary, _) = run(&plan, input, Job::new(&work, &mut commit))?;
    Ok((whole.sum(), summary))
}

impl Footprint for Crc {
    fn footprint(&self) -> usize {
        0
    }
}

pub(crate) fn counts(
    setup: &Setup<'_>,
    input: Input<'_>,
    format: CountsFormat,
    mine_cells: &MineCells,
    output: Output<'_>,
) -> Result<Summary> {
    let is_revealed = setup.settings.reveal.is_some();
    let writer = format.writer(mine_cells, is_revealed)?;
    let needs = if is_revealed { Needs::Revealed } else { layouts_for(&writer, &setup.settings) };
    let lacks_case_numbers = !matches!(format, CountsFormat::Judge | CountsFormat::Csv);
    write_grids(setup, input, Demand { lacks_case_numbers, ..Demand::new(needs) }, writer, output)
}

pub(crate) fn convert(
    setup: &Setup<'_>,
    mut input: Input<'_>,
    format: BoardFormat,
    output: Output<'_>,
) -> Result<Summary> {
    let settings = &setup.settings;
    let carried = input.carried(settings, true)?.beside(["board"], format == BoardFormat::Json)?;
    if let Some(writer) =
        format.writer(Some(&carried.names[..]).filter(|_| !settings.carry.is_empty()))?
    {
        let demand = Demand::carrying(&carried, layouts_for(&writer, settings));
        return write_grids(setup, input, demand, writer, output);
    }
    // A first click that differs from board to board would otherwise be lost.
    let measured = match settings.start {
        Some(Start::Random | Start::Best) => {
            &[Column::Case, Column::StartRow, Column::StartCol][..]
        }
        _ => &[Column::Case],
    };
    let columns = &Vec::from_iter(measured.iter().copied().map(Quantity::from));
    let carried = &carried.beside(names_of(columns)?, false)?;
    let demand =
        Demand { carry: Carry::Typed, ..Demand::carrying(carried, Needs::Layouts(measured)) };
    let parquet =
        Parquet { carried: Some(&carried.names), columns, has_odds: false, has_layouts: true };
    write(setup, input, demand, &parquet, output)
}

pub(crate) fn records(
    setup: &Setup<'_>,
    input: Input<'_>,
    format: Option<InputFormat>,
    output: Output<'_>,
) -> Result<Summary> {
    if !setup.settings.carry.is_empty() {
        return Err(Error::usage("whole records have all their fields, so «with» has no use here"));
    }
    if !input.may_have_records() {
        return Err(Error::usage("these boards are no records of a data set; use `convert`"));
    }
    let demand =
        Demand { carry: Carry::Record, copies_row_groups: true, ..Demand::new(Needs::Either) };
    write(setup, input, demand, &WholeRecords { format }, output)
}

/// Refuses a ratio that has text in it.
fn names_of(columns: &[Quantity]) -> Result<Vec<String>> {
    columns.iter().map(|column| Ok(column.check()?.to_string())).collect()
}
