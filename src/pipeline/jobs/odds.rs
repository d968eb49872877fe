//! The odds of every cell of each position.

use super::{data::hand_over, names_of, write, write_grids};
use crate::{
    Column, Error, Input, OddsFormat, OddsGrids, Output, Quantity, Result, Summary, Table,
    bitmap::Bitmap,
    chunk::Chunk,
    input::settings::field_map::Carry,
    output::{
        columns::Parquet,
        grid::GridWriter,
        odds::{GRIDS, OddsLines, npz::Npz},
    },
    pipeline::{
        job::Needs,
        plan::{Demand, Setup},
    },
    simd::Backend,
};

pub(crate) fn odds(
    setup: &Setup<'_>,
    mut input: Input<'_>,
    extra: &[Quantity],
    format: OddsFormat,
    output: Output<'_>,
) -> Result<Summary> {
    let (carried, has_layouts) =
        (input.carried(&setup.settings, false)?, setup.settings.reveal.is_some());
    let always = [Column::Case, Column::Mines].map(Quantity::from);
    let columns = &Vec::from_iter(
        always.iter().chain(extra.iter().filter(|column| !always.contains(column))).copied(),
    );
    let carried = &if format.has_records() {
        let (names, grids) = (names_of(columns)?, &GRIDS[..2 + usize::from(has_layouts)]);
        if let Some(grid) = grids.iter().find(|grid| names.iter().any(|name| name == *grid)) {
            return Err(Error::usage(format_args!(
                "the output would have `{grid}` twice; leave it out of «columns»"
            )));
        }
        carried.beside(
            names.iter().map(String::as_str).chain(grids.iter().copied()),
            format == OddsFormat::Jsonl,
        )?
    } else if !extra.is_empty() {
        return Err(Error::usage(format_args!(
            "{format} has no room for «columns»; write jsonl, parquet or npz"
        )));
    } else if format == OddsFormat::Csv || setup.settings.carry.is_empty() {
        carried.beside(["case", "row", "col", "odds"], false)?
    } else {
        return Err(Error::usage(format_args!(
            "{format} has no room for «with»; write csv, jsonl, parquet or npz"
        )));
    };
    let measured = [Quantity::columns_of(columns), vec![Column::Risk]].concat();
    let demand = Demand { keeps_odds: true, ..Demand::carrying(carried, Needs::Table(&measured)) };
    let bare = Demand { lacks_case_numbers: true, ..demand };
    match format {
        OddsFormat::Json => write_grids(setup, input, bare, GridWriter::odds_as_json(), output),
        OddsFormat::Npy => write_grids(setup, input, bare, GridWriter::odds_as_npy(), output),
        OddsFormat::Parquet => {
            let parquet =
                Parquet { carried: Some(&carried.names), columns, has_odds: true, has_layouts };
            write(setup, input, Demand { carry: Carry::Typed, ..demand }, &parquet, output)
        }
        OddsFormat::Npz => write(
            setup,
            input,
            demand,
            &Npz { carried: &carried.names, columns, has_layouts },
            output,
        ),
        OddsFormat::Csv | OddsFormat::Jsonl => {
            let backend = Backend::new(setup.settings.simd)?;
            write(
                setup,
                input,
                demand,
                &OddsLines::new(backend, format, carried, columns, has_layouts)?,
                output,
            )
        }
    }
}

pub(crate) fn odds_grids(
    setup: &Setup<'_>,
    input: Input<'_>,
    columns: &[Column],
    each: &mut (dyn FnMut(&Table, &OddsGrids) + Send),
) -> Result<Summary> {
    let (measured, has_layouts) =
        ([columns, &[Column::Risk]].concat(), setup.settings.reveal.is_some());
    let lacks_case_numbers = !columns.contains(&Column::Case);
    let demand =
        Demand { keeps_odds: true, lacks_case_numbers, ..Demand::new(Needs::Table(&measured)) };
    let fill = |chunk: &mut Chunk, grids: &mut OddsGrids, spare: &mut Bitmap| {
        grids.fill(chunk, has_layouts, spare)
    };
    hand_over(setup, input, demand, &fill, &mut |table, grids| each(table, grids))
}
