//! Tables and boards as Parquet.

use std::{io::Write, sync::Mutex};

use crate::{
    Column, Error, Input, Quantity, Result, Summary, Table, ValueType,
    batch::fields::Value,
    bitmap::{Bitmap, Shape, codes::Codes},
    chunk::{Chunk, band::Banding, notes::Schema},
    input::settings::field_map::Carry,
    kernel::position::Seen,
    metrics::position::seen,
    output::parquet::{ChunkRows, GridCells, ParquetSink, board_type, odds_types, quantity_type},
    pipeline::{Job, Needs, Settings, driver::Flow, run},
    sync::{into_inner, lock},
};

pub(crate) fn solve(
    settings: Settings<'_>,
    input: Input<'_>,
    columns: &[Quantity],
    output: &mut (dyn Write + Send),
) -> Result<Summary> {
    if columns.is_empty() || (1..columns.len()).any(|n| columns[..n].contains(&columns[n])) {
        return Err(Error::usage("a Parquet table has at least one column, and none twice"));
    }
    let carried = settings.options.field_map.carried.len();
    let types = columns.iter().map(|&column| quantity_type(column)).collect::<Result<_>>()?;
    let sink = ParquetSink::new(output, &settings.options.field_map.carried, types, &settings.pool);
    let fill = |chunk: &mut Chunk, rows: &mut ChunkRows, _: &mut Bitmap| {
        push_table(&chunk.table, carried, columns, rows)
    };
    write(settings, input, Needs::Table(&Quantity::columns_of(columns)), sink, &fill)
}

pub(crate) fn odds(
    settings: Settings<'_>,
    input: Input<'_>,
    columns: &[Quantity],
    needs: Needs<'_>,
    output: &mut (dyn Write + Send),
) -> Result<Summary> {
    let (carried, has_layouts) =
        (settings.options.field_map.carried.len(), settings.parameters.reveal.is_some());
    let mut types =
        columns.iter().map(|&column| quantity_type(column)).collect::<Result<Vec<_>>>()?;
    types.extend(odds_types()?);
    types.extend(has_layouts.then(board_type).transpose()?);
    let sink = ParquetSink::new(output, &settings.options.field_map.carried, types, &settings.pool);
    let fill = |chunk: &mut Chunk, rows: &mut ChunkRows, spare: &mut Bitmap| {
        let field = carried + columns.len();
        push_table(&chunk.table, carried, columns, rows);
        for board in chunk.batch.boards() {
            let (mines, play) =
                (chunk.batch.grid(&board, spare), chunk.batch.context(board.first).play);
            match seen(mines, play) {
                Seen::Codes(codes) => rows.push_grid(field, GridCells::Position(codes)),
                open => rows.push_grid(field, GridCells::Position(Codes(open.to_codes().grid()))),
            }
            rows.push_grid(field + 1, GridCells::Odds(board.shape, play.odds));
            if has_layouts {
                rows.push_grid(field + 2, GridCells::Layout(mines));
            }
        }
    };
    write(settings, input, needs, sink, &fill)
}

fn push_table(table: &Table, carried: usize, columns: &[Quantity], rows: &mut ChunkRows) {
    for row in (0..table.len()).take_while(|_| carried > 0) {
        rows.push_carried(table.carried(row).take(carried));
    }
    for (field, &column) in (carried..).zip(columns) {
        match column.value_type() {
            ValueType::Whole => {
                rows.push_whole(field, table.values(column.dividend()).iter().copied())
            }
            ValueType::Decimal => {
                rows.push_decimals(field, table.rounded(column).map(|value| Some(value?.to_f64())));
            }
            ValueType::Text => {
                let texts = table.strings(column.dividend());
                texts.for_each(|text| rows.push(field, Value::Text(text.as_bytes())));
            }
        }
    }
}

pub(crate) fn convert(
    settings: Settings<'_>,
    input: Input<'_>,
    output: &mut (dyn Write + Send),
) -> Result<Summary> {
    let carried = settings.options.field_map.carried.len();
    let types = vec![quantity_type(Column::Case.into())?, board_type()?];
    let sink = ParquetSink::new(output, &settings.options.field_map.carried, types, &settings.pool);
    let check = |shape: Shape| match shape.cells() {
        ..=0x100_0000 => Ok(()),
        _ => Err(Error::past_limit(
            "a board is written to Parquet with at most 16,777,216 cells; use .npy",
        )),
    };
    let fill = |chunk: &mut Chunk, rows: &mut ChunkRows, spare: &mut Bitmap| {
        chunk.require(check);
        rows.push_whole(carried, chunk.batch.boards().map(|board| board.first.case));
        for board in chunk.batch.boards() {
            rows.push_carried(Value::unpack(chunk.batch.context(board.first).fields).take(carried));
            rows.push_grid(carried + 1, GridCells::Layout(chunk.batch.grid(&board, spare)));
        }
    };
    write(settings, input, Needs::Boards(Banding::Never), sink, &fill)
}

fn write(
    mut settings: Settings<'_>,
    input: Input<'_>,
    needs: Needs<'_>,
    sink: ParquetSink<'_>,
    fill: &(dyn Fn(&mut Chunk, &mut ChunkRows, &mut Bitmap) + Sync),
) -> Result<Summary> {
    settings.carry(Carry::Typed, &input);
    let sink = Mutex::new(sink);
    let work = |chunk: &mut Chunk, rows: &mut ChunkRows, spare: &mut Bitmap| {
        *rows = ChunkRows::default();
        fill(chunk, rows, spare);
        rows.finish(chunk.table.len());
    };
    let mut commit = |_: &Chunk, rows: &mut ChunkRows, _: &mut Bitmap| {
        lock(&sink).add(std::mem::take(rows)).map(|()| Flow::More)
    };
    let declare = |schema: &Schema| lock(&sink).declare(schema);
    let pool = settings.pool.clone();
    let outcome =
        run(Settings { declare: &declare, ..settings }, input, Job::new(needs, &work, &mut commit));
    let outcome = outcome.map(|(summary, _)| summary);
    pool.serially(|| into_inner(sink).close(outcome))
}
