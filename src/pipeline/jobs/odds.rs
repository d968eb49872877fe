//! The odds of every cell of each position.

use std::io::Write;

use super::{check_names, parquet, write_grids, write_lines};
use crate::{
    Column, Error, Input, OddsFormat, OddsGrids, Quantity, Result, Summary, Table,
    bitmap::Bitmap,
    chunk::Chunk,
    output::{
        grid::{GridWriter, first_board, same_shape},
        odds::{
            GRIDS, OddsLines,
            npz::{NpzPart, NpzSink},
        },
    },
    pipeline::{Job, Needs, Settings, driver::Flow, run},
};

/// Makes the run keep each cell's odds, which are a by-product of `risk`. Returns the columns to measure.
fn keep_odds(settings: &mut Settings<'_>, columns: &[Column]) -> Vec<Column> {
    settings.parameters.keeps_odds = true;
    [columns, &[Column::Risk]].concat()
}

pub(crate) fn odds(
    mut settings: Settings<'_>,
    input: Input<'_>,
    extra: &[Quantity],
    format: OddsFormat,
    output: &mut (dyn Write + Send),
) -> Result<Summary> {
    let (carried, has_layouts) =
        (settings.options.field_map.carried.clone(), settings.parameters.reveal.is_some());
    let mut columns: Vec<Quantity> = vec![Column::Case.into(), Column::Mines.into()];
    columns.extend(
        extra
            .iter()
            .filter(|&&column| column != Column::Case.into() && column != Column::Mines.into()),
    );
    if format.has_records() {
        let names = columns
            .iter()
            .map(|column| Ok(column.check()?.to_string()))
            .collect::<Result<Vec<_>>>()?;
        check_names(
            &[carried.clone(), names].concat(),
            GRIDS.into_iter().take(2 + usize::from(has_layouts)),
        )?;
    } else if !extra.is_empty() {
        return Err(Error::usage(format_args!(
            "{format} has no room for «columns»; write jsonl, parquet or npz"
        )));
    } else if format == OddsFormat::Csv {
        check_names(&carried, ["case", "row", "col", "odds"])?;
    } else if !carried.is_empty() {
        return Err(Error::usage(format_args!(
            "{format} has no room for «with»; write csv, jsonl, parquet or npz"
        )));
    }
    let measured = keep_odds(&mut settings, &Quantity::columns_of(&columns));
    let needs = Needs::Table(&measured);
    match format {
        OddsFormat::Json => {
            let settings = settings.without_case_numbers();
            write_grids(settings, input, &GridWriter::odds_as_json(), Some(needs), output)
        }
        OddsFormat::Npy => {
            let settings = settings.without_case_numbers();
            write_grids(settings, input, &GridWriter::odds_as_npy(), Some(needs), output)
        }
        OddsFormat::Parquet => parquet::odds(settings, input, &columns, needs, output),
        OddsFormat::Npz => npz(settings, input, &columns, needs, output),
        OddsFormat::Csv | OddsFormat::Jsonl => {
            let writer = OddsLines::new(
                settings.parameters.backend,
                format,
                &carried,
                &columns,
                has_layouts,
            )?;
            write_lines(
                settings,
                input,
                needs,
                writer.header(),
                &|chunk, out| writer.write(chunk, out),
                output,
            )
        }
    }
}

fn npz(
    settings: Settings<'_>,
    input: Input<'_>,
    columns: &[Quantity],
    needs: Needs<'_>,
    output: &mut (dyn Write + Send),
) -> Result<Summary> {
    let (carried, has_layouts) =
        (settings.options.field_map.carried.len(), settings.parameters.reveal.is_some());
    let mut sink = NpzSink::new(&settings.options.field_map.carried, columns, has_layouts)?;
    let (mut shape, expected, pool) =
        (None, input.known_shape(&settings.options), settings.pool.clone());
    let work = |chunk: &mut Chunk, part: &mut NpzPart, (grids, spare): &mut (OddsGrids, Bitmap)| {
        if let Some((first, _)) = first_board(chunk) {
            chunk.require(|shape| same_shape(shape, first));
        }
        grids.fill(chunk, has_layouts, spare);
        part.fill(&chunk.table, carried, columns, grids);
    };
    let mut commit = |chunk: &Chunk, part: &mut NpzPart, _: &mut (OddsGrids, Bitmap)| {
        if let Some((found, label)) = first_board(chunk) {
            same_shape(found, *shape.get_or_insert(found))
                .map_err(|error| chunk.batch.blame(label, error))?;
        }
        sink.add(part).map(|()| Flow::More)
    };
    let outcome = run(settings, input, Job::new(needs, &work, &mut commit));
    pool.serially(|| {
        sink.close(
            outcome.map(|(summary, _)| summary),
            shape.or(expected).unwrap_or_default(),
            output,
        )
    })
}

pub(crate) fn odds_grids(
    mut settings: Settings<'_>,
    input: Input<'_>,
    columns: &[Column],
    each: &mut (dyn FnMut(&Table, &OddsGrids) + Send),
) -> Result<Summary> {
    if !columns.contains(&Column::Case) {
        settings = settings.without_case_numbers();
    }
    let (measured, has_layouts) =
        (keep_odds(&mut settings, columns), settings.parameters.reveal.is_some());
    let work = |chunk: &mut Chunk, grids: &mut OddsGrids, spare: &mut Bitmap| {
        grids.fill(chunk, has_layouts, spare)
    };
    let mut commit = |chunk: &Chunk, grids: &mut OddsGrids, _: &mut Bitmap| {
        if !chunk.table.is_empty() {
            each(&chunk.table, grids);
        }
        Ok(Flow::More)
    };
    let job = Job::new(Needs::Table(&measured), &work, &mut commit).calling_back();
    Ok(run(settings, input, job)?.0)
}
