//! Gives each of Python's options to the solver. `_call.py` has checked their types.

use minebatch::{Solver, Start};
use numpy::PyReadonlyArray2;
use pyo3::{
    prelude::*,
    types::{PyBool, PyList, PyString},
};

use crate::errors::to_python;

/// Most options are the library's settings, under the same names and spelled the same.
pub(crate) fn apply<'a>(
    solver: Solver<'a>,
    name: &str,
    value: &Bound<'_, PyAny>,
) -> PyResult<Solver<'a>> {
    let is_text = value.is_instance_of::<PyString>();
    Ok(match name {
        // Python counts cells from 0, and may give one for each board.
        "at" if !is_text => match value.extract() {
            Ok((row, col)) => solver.start(Start::At(row, col)),
            Err(_) => solver.starts(cells(value)?),
        },
        "move" if !is_text => solver.chosen_cells(cells(value)?),
        "with_fields" => solver.fields_as_tokens(true).carry(value.extract::<Vec<String>>()?),
        // These are about the source and about the call.
        "glob" | "progress" => solver,
        _ => {
            let name = name.replace('_', "-");
            texts(value)?
                .iter()
                .try_fold(solver, |solver, text| solver.set(&name, text))
                .map_err(to_python)?
        }
    })
}

fn texts(value: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    if value.is_instance_of::<PyList>() {
        return value.extract();
    }
    let text = value.str()?.to_string();
    Ok(vec![if value.is_instance_of::<PyBool>() { text.to_lowercase() } else { text }])
}

/// One pair, or an array of pairs.
fn cells(value: &Bound<'_, PyAny>) -> PyResult<Vec<(usize, usize)>> {
    if let Ok(pairs) = value.extract::<PyReadonlyArray2<'_, u64>>() {
        let pairs = pairs.as_array();
        return Ok(pairs.outer_iter().map(|cell| (cell[0] as usize, cell[1] as usize)).collect());
    }
    Ok(vec![value.extract()?])
}
