//! The native half of the Python package. Only the Python half calls it, with arguments in order.

mod call;
mod columns;
mod episodes;
mod errors;
mod fields;
mod gather;
mod options;
mod play;

use minebatch::{Cells, Column, Group, Histogram, Input, Quantity, Solver, TableColumn, ValueType};
use numpy::PyArray1;
use pyo3::{IntoPyObjectExt, prelude::*};

use crate::{
    call::{Call, Report},
    errors::to_python,
    gather::{Growing, PyRows, Rows, Shapes},
};

fn parse_columns(names: &[String]) -> PyResult<Vec<Quantity>> {
    let mut columns = Vec::new();
    for name in names {
        let column = Quantity::named(name).map_err(to_python)?;
        if !columns.contains(&column) {
            columns.push(column);
        }
    }
    Ok(columns)
}

/// The names that some columns have in a result.
#[pyfunction]
fn column_names(columns: Vec<String>) -> PyResult<Vec<String>> {
    Ok(parse_columns(&columns)?.iter().map(Quantity::to_string).collect())
}

/// The one or two columns that a column or a ratio is made of.
#[pyfunction]
fn parts_of(quantity: &str) -> PyResult<Vec<&'static str>> {
    Ok(Quantity::named(quantity).map_err(to_python)?.columns().map(Column::name).collect())
}

/// The paths that a call's options name in a record, but for the carried ones.
#[pyfunction]
fn paths(call: Call<'_>) -> PyResult<Vec<String>> {
    call.solver()?.paths().map_err(to_python)
}

/// The names in `with_fields`, with any `*` worked out from the first record.
#[pyfunction]
fn carried_fields(call: Call<'_>) -> PyResult<Vec<String>> {
    Ok(call.carried(&mut call.input()?)?.names)
}

/// The same for a table that has these `names`.
#[pyfunction]
fn expand(listed: Vec<String>, names: Vec<String>) -> PyResult<Vec<String>> {
    let mut table =
        Input::table(0, names.into_iter().map(|name| (name, TableColumn::Unread)).collect());
    Solver::new().carry(listed).carried_fields(&mut table).map_err(to_python)
}

#[pyfunction]
fn measure<'py>(
    py: Python<'py>,
    call: Call<'py>,
    columns: Vec<String>,
) -> PyResult<(PyRows<'py>, Report)> {
    let columns = parse_columns(&columns)?;
    let mut input = call.input()?;
    let mut rows = Rows::new(columns.clone(), &call.carried(&mut input)?)?;
    let needed = rows.needed();
    let ((), report) = call.run(input, |solver, input, _| {
        Ok(((), solver.measure(input, &needed, |table| rows.add(table))?))
    })?;
    Ok((rows.into_python(py)?, report))
}

/// What a call with these columns means where it is silent: whether it works on positions, the column to
/// rank by or summarize, and the columns of a table.
#[pyfunction]
fn defaults(
    call: Call<'_>,
    columns: Vec<String>,
) -> PyResult<(bool, &'static str, Vec<&'static str>)> {
    let columns = parse_columns(&columns)?;
    let solver = call.solver()?;
    let table = solver.default_columns().iter().map(|column| column.name()).collect();
    Ok((solver.has_positions(&columns), solver.main_column(&columns).name(), table))
}

type Array<'py, T> = Bound<'py, PyArray1<T>>;
/// The positions, their odds and any layouts, each with all its cells end to end.
type OddsArrays<'py> = (Array<'py, i8>, Array<'py, f32>, Array<'py, bool>);

#[pyfunction]
fn odds<'py>(
    py: Python<'py>,
    call: Call<'py>,
    columns: Vec<String>,
) -> PyResult<(PyRows<'py>, Shapes, OddsArrays<'py>, Report)> {
    let columns = parse_columns(&columns)?;
    let mut input = call.input()?;
    let mut rows = Rows::new(columns.clone(), &call.carried(&mut input)?)?;
    let (needed, mut shapes) = (rows.needed(), Shapes::default());
    let (mut positions, mut odds, mut layouts) =
        (Growing::default(), Growing::default(), Growing::default());
    let ((), report) = call.run(input, |solver, input, is_out_of_memory| {
        let summary = solver.odds_grids(input, &needed, |table, grids| {
            rows.add(table);
            grids.shapes().for_each(|shape| shapes.push(shape));
            positions.extend(grids.positions(), is_out_of_memory);
            odds.extend(grids.odds(), is_out_of_memory);
            layouts.extend(grids.layouts(), is_out_of_memory);
        })?;
        Ok(((), summary))
    })?;
    let arrays = (positions.into_array(py), odds.into_array(py), layouts.into_array(py));
    Ok((rows.into_python(py)?, shapes, arrays, report))
}

type Counts = Vec<(u64, u64)>;

/// The value that some boards share, their number, and each column's name and histogram.
type Distributions<'py> = (Bound<'py, PyAny>, u64, Vec<(String, Counts)>);

/// Without `by`, all boards are one group.
#[pyfunction]
fn histograms<'py>(
    py: Python<'py>,
    call: Call<'_>,
    columns: Vec<String>,
    by: Option<&str>,
) -> PyResult<(Vec<Distributions<'py>>, Report)> {
    let columns = parse_columns(&columns)?;
    let ((groups, matched), report) = call.run(call.input()?, |solver, input, _| {
        let (groups, summary) = match by {
            Some(by) => solver.stats_by_name(input, &columns, by)?,
            None => solver
                .stats(input, &columns)
                .map(|(all, summary)| ([(Group::Missing, all)].into(), summary))?,
        };
        Ok(((groups, summary.matched), summary))
    })?;
    let describe = |(group, histograms): (Group, Vec<Histogram>)| {
        let value = match group {
            Group::Number(number) => number.into_bound_py_any(py),
            Group::Decimal(number) => number.to_f64().into_bound_py_any(py),
            Group::Text(text) => text.into_bound_py_any(py),
            _ => Ok(py.None().into_bound(py)),
        };
        let boards = histograms.first().map_or(matched, |first| first.total() + first.missing());
        let named = columns.iter().zip(histograms);
        let named =
            named.map(|(column, histogram)| (column.to_string(), histogram.counts().collect()));
        Ok((value?, boards, named.collect()))
    };
    Ok((groups.into_iter().map(describe).collect::<PyResult<_>>()?, report))
}

/// The integer that stands for 1 in a column's histogram, or `None` for a text column.
#[pyfunction]
fn unit(column: &str) -> PyResult<Option<u64>> {
    let value_type = Quantity::named(column).map_err(to_python)?.value_type();
    Ok((value_type != ValueType::Text).then(|| value_type.unit()))
}

#[pyfunction]
fn describe(counts: Counts, percents: Vec<f64>) -> (Option<f64>, Option<f64>, Vec<Option<u64>>) {
    let histogram = Histogram::from_iter(counts);
    (
        histogram.mean(),
        histogram.sd(),
        percents.into_iter().map(|percent| histogram.percentile(percent)).collect(),
    )
}

/// Returns a byte for each cell of every board. `cells` is `mines`, `position` or `counts`, in which
/// a `mine` may have a number of its own.
#[pyfunction]
fn grids<'py>(
    py: Python<'py>,
    call: Call<'py>,
    cells: &str,
    mine: Option<i8>,
) -> PyResult<(Shapes, Array<'py, u8>, Report)> {
    let cells = match cells {
        "mines" => Cells::Mines,
        "position" => Cells::Position,
        _ => mine.map_or(Cells::Counts, Cells::CountsOr),
    };
    let (mut shapes, mut bytes) = (Shapes::default(), Growing::default());
    let ((), report) = call.run(call.input()?, |solver, input, is_out_of_memory| {
        let summary = solver.count_grids(input, cells, |grids| {
            grids.iter().for_each(|grid| shapes.push((grid.rows, grid.cols)));
            bytes.extend(grids.cells(), is_out_of_memory);
        })?;
        Ok(((), summary))
    })?;
    Ok((shapes, bytes.into_array(py), report))
}

/// Returns the files under some paths, in the order in which they are read.
#[pyfunction]
fn list_files(
    paths: Vec<std::path::PathBuf>,
    globs: Vec<String>,
) -> PyResult<Vec<std::ffi::OsString>> {
    Ok(Input::matching(paths, globs).map_err(to_python)?.files().map(Into::into).collect())
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{
        carried_fields, column_names, columns::Values, defaults, describe, episodes::Episodes,
        expand, grids, histograms, list_files, measure, odds, parts_of, paths, play::play, unit,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// A panic becomes an exception, or an error about a damaged file, so it needn't be printed.
    /// The hook is this module's own: no other extension shares it.
    #[pymodule_init]
    fn init(_module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        std::panic::set_hook(Box::new(|_| {}));
        Ok(())
    }
}
