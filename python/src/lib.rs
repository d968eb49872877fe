//! The native half of the Python package. Only the Python half calls it, with arguments in order.

mod call;
mod errors;

use minebatch::{Field, Histogram, MineCells, Quantity, Table, ValueType};
use numpy::PyArray1;
use pyo3::{prelude::*, types::PyDict};

use crate::{
    call::{Call, Report},
    errors::to_python,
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

/// Returns the columns, and then each carried field as a JSON array.
#[pyfunction]
fn measure<'py>(
    py: Python<'py>,
    call: Call<'py>,
    columns: Vec<String>,
) -> PyResult<(Bound<'py, PyDict>, Vec<String>, Report)> {
    let columns = parse_columns(&columns)?;
    let mut values = vec![(Vec::new(), Vec::new(), Vec::new()); columns.len()];
    let mut fields = vec![String::new(); call.with_fields.len()];
    let add = |table: &Table| {
        for (place, array) in fields.iter_mut().enumerate() {
            for field in table.fields(place) {
                array.push(',');
                match field {
                    Field::Text(text) => *array += &serde_json::Value::from(text).to_string(),
                    Field::Json(json) => *array += json,
                    _ => *array += "null",
                }
            }
        }
        for (&column, (numbers, decimals, texts)) in columns.iter().zip(&mut values) {
            match column.value_type() {
                ValueType::Whole => {
                    numbers
                        .extend(table.numbers(column.dividend()).iter().map(|n| n.cast_signed()));
                }
                ValueType::Decimal => {
                    decimals
                        .extend(table.decimals(column).map(|n| n.map_or(f64::NAN, |n| n.to_f64())));
                }
                _ => texts.extend(table.texts(column.dividend()).map(str::to_owned)),
            }
        }
    };
    let needed = Vec::from_iter(columns.iter().flat_map(|column| column.columns()));
    let ((), report) =
        call.run(py, |solver, input| Ok(((), solver.measure(input, &needed, add)?)))?;
    let table = PyDict::new(py);
    for (column, (numbers, decimals, texts)) in columns.iter().zip(values) {
        let name = column.to_string();
        match column.value_type() {
            ValueType::Whole => table.set_item(name, PyArray1::from_vec(py, numbers)),
            ValueType::Decimal => table.set_item(name, PyArray1::from_vec(py, decimals)),
            _ => table.set_item(name, texts),
        }?;
    }
    let arrays = fields.iter().map(|array| format!("[{}]", array.get(1..).unwrap_or_default()));
    Ok((table, arrays.collect(), report))
}

type Counts = Vec<(u64, u64)>;

/// The value that some boards share, their number, and each column's name and histogram.
type Group = (String, u64, Vec<(String, Counts)>);

/// Without `by`, all boards are one group.
#[pyfunction]
fn histograms(
    py: Python<'_>,
    call: Call<'_>,
    columns: Vec<String>,
    by: Option<&str>,
) -> PyResult<(Vec<Group>, Report)> {
    let columns = parse_columns(&columns)?;
    let name = |histograms: Vec<Histogram>| {
        let named = columns.iter().zip(histograms);
        named
            .map(|(column, histogram)| (column.to_string(), histogram.counts().collect()))
            .collect()
    };
    call.run(py, |solver, input| {
        let Some(by) = by else {
            let (histograms, summary) = solver.stats_quantities(input, &columns)?;
            return Ok((vec![(String::new(), summary.matched, name(histograms))], summary));
        };
        let (groups, summary) =
            solver.stats_quantities_by(input, &columns, Quantity::named(by)?)?;
        let groups = groups.into_iter().map(|(group, histograms)| {
            let boards = histograms.first().map_or(0, |first| first.total() + first.missing());
            (group.to_string(), boards, name(histograms))
        });
        Ok((groups.collect(), summary))
    })
}

/// What stands for 1 in a column's histogram. Text has nothing.
#[pyfunction]
fn unit(column: &str) -> PyResult<Option<u64>> {
    let value_type = Quantity::named(column).map_err(to_python)?.value_type();
    Ok((value_type != ValueType::Text).then(|| value_type.unit()))
}

/// Returns the mean, the sd and some percentiles of a histogram.
#[pyfunction]
fn describe(counts: Counts, percents: Vec<f64>) -> (Option<f64>, Option<f64>, Vec<Option<u64>>) {
    let histogram = Histogram::from_iter(counts);
    (
        histogram.mean(),
        histogram.sd(),
        percents.into_iter().map(|percent| histogram.percentile(percent)).collect(),
    )
}

/// Returns the bytes of a file: of counts if there are `mine_cells`, or else of the boards.
#[pyfunction]
fn grids<'py>(
    py: Python<'py>,
    call: Call<'py>,
    format: &str,
    mine_cells: Option<&str>,
) -> PyResult<(Bound<'py, PyArray1<u8>>, Report)> {
    let mut file = Growing(Vec::new());
    let ((), report) = call.run(py, |solver, input| {
        let summary = match mine_cells {
            Some("") => solver.counts(input, format.parse()?, &MineCells::Default, &mut file),
            Some(cells) => solver.counts(input, format.parse()?, &cells.parse()?, &mut file),
            None => solver.convert(input, format.parse()?, &mut file),
        };
        Ok(((), summary?))
    })?;
    Ok((PyArray1::from_vec(py, file.0), report))
}

/// A vector that reports running out of memory, instead of aborting the interpreter.
struct Growing(Vec<u8>);

impl std::io::Write for Growing {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.try_reserve(bytes.len())?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Returns the files under some paths, in the order in which they are read.
#[pyfunction]
fn list_files(
    paths: Vec<std::path::PathBuf>,
    globs: Vec<String>,
) -> PyResult<Vec<std::ffi::OsString>> {
    Ok(minebatch::Input::matching(paths, globs)
        .map_err(to_python)?
        .files()
        .map(Into::into)
        .collect())
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{describe, grids, histograms, list_files, measure, unit};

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
