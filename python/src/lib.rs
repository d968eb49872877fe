//! The native half of the Python package. Only the Python half calls it, with arguments in order.

mod call;

use minebatch::{BoardFormat, Column, CountsFormat, Histogram, Table};
use numpy::PyArray1;
use pyo3::{prelude::*, types::PyDict};

use crate::call::{Call, Warnings, to_python};

fn parse_columns(names: &[String]) -> PyResult<Vec<Column>> {
    let mut columns = Vec::new();
    for name in names {
        let column = name.parse().map_err(to_python)?;
        columns.extend(Some(column).filter(|column| !columns.contains(column)));
    }
    Ok(columns)
}

/// Returns the columns, the number of boards, and the warnings.
#[pyfunction]
fn measure<'py>(
    py: Python<'py>,
    call: Call<'py>,
    columns: Vec<String>,
) -> PyResult<(Bound<'py, PyDict>, u64, Warnings)> {
    let columns = parse_columns(&columns)?;
    let mut values = vec![(Vec::new(), Vec::new()); columns.len()];
    let add = |table: &Table| {
        for (&column, (numbers, texts)) in columns.iter().zip(&mut values) {
            numbers.extend(table.numbers(column).iter().map(|number| number.cast_signed()));
            texts.extend(table.texts(column).map(str::to_owned));
        }
    };
    let (summary, warnings) = call.run(py, |solver, input| solver.measure(input, &columns, add))?;
    let table = PyDict::new(py);
    for (column, (numbers, texts)) in columns.iter().zip(values) {
        if column.is_numeric() {
            table.set_item(column.name(), PyArray1::from_vec(py, numbers))?;
        } else {
            table.set_item(column.name(), texts)?;
        }
    }
    Ok((table, summary.boards, warnings))
}

type Counts = Vec<(u64, u64)>;

/// Returns each column's name and histogram, the number of boards that matched, and the warnings.
#[pyfunction]
#[allow(clippy::type_complexity)]
fn histograms(
    py: Python<'_>,
    call: Call<'_>,
    columns: Vec<String>,
) -> PyResult<(Vec<(&'static str, Counts)>, u64, Warnings)> {
    let columns = parse_columns(&columns)?;
    let ((histograms, summary), warnings) =
        call.run(py, |solver, input| solver.stats(input, &columns))?;
    let named = columns
        .iter()
        .zip(histograms)
        .map(|(column, histogram)| (column.name(), histogram.counts().collect()));
    Ok((named.collect(), summary.matched, warnings))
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

/// Returns the bytes of a `.npy` file: of counts if there are `mine_cells`, or else of the boards.
#[pyfunction]
fn grids<'py>(
    py: Python<'py>,
    call: Call<'py>,
    mine_cells: Option<&str>,
) -> PyResult<(Bound<'py, PyArray1<u8>>, Warnings)> {
    let mut file = Growing(Vec::new());
    let (_, warnings) = call.run(py, |solver, input| match mine_cells {
        Some(cells) => solver.counts(input, CountsFormat::Npy, &cells.parse()?, &mut file),
        None => solver.convert(input, BoardFormat::Npy, &mut file),
    })?;
    Ok((PyArray1::from_vec(py, file.0), warnings))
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
fn list_files(paths: Vec<std::path::PathBuf>) -> Vec<std::ffi::OsString> {
    minebatch::Input::paths(paths).files().map(Into::into).collect()
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{describe, grids, histograms, list_files, measure};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
