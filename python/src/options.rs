//! Gives each of Python's options to the solver. `_call.py` has checked their types.

use std::str::FromStr;

use minebatch::{ShapeRule, Solver, Start};
use numpy::PyReadonlyArray2;
use pyo3::{exceptions::PyTypeError, prelude::*};

use crate::errors::to_python;

pub(crate) fn apply<'a>(
    solver: Solver<'a>,
    name: &str,
    value: &Bound<'_, PyAny>,
) -> PyResult<Solver<'a>> {
    let (text, texts) = (|| value.extract::<String>(), || value.extract::<Vec<String>>());
    let is_text = text().is_ok();
    Ok(match name {
        "as_is" => solver.as_is(value.extract()?),
        "at" if is_text => {
            solver.start(if text()? == "best" { Start::Best } else { Start::Random })
        }
        "at" => match value.extract() {
            Ok((row, col)) => solver.start(Start::At(row, col)),
            Err(_) => solver.starts(cells(value)?),
        },
        "at_field" => solver.start_field(&text()?),
        "closed" => solver.closed(texts()?),
        "coords" => solver.coords(parsed(&text()?)?),
        "each" => solver.records_at(&text()?),
        "effort" => solver.effort(value.extract()?),
        "field" => solver.field(&text()?),
        "game" => solver.game_field(&text()?),
        "input_format" => solver.input_format(parsed(&text()?)?),
        "keep_going" => solver.keep_going(value.extract()?),
        "limit" => solver.limit(value.extract()?),
        "mine" => solver.mine(texts()?),
        "move" if is_text => solver.move_field(&text()?),
        "move" => solver.chosen_cells(cells(value)?),
        "pairs" => solver.pairs(&text()?),
        "player" => solver.player(parsed(&text()?)?),
        "reveal" => solver.reveal(parsed(&text()?)?),
        "safe" => solver.safe(texts()?),
        "shape" => solver.shape(parsed::<ShapeRule>(&text()?)?),
        "threads" => solver.threads(value.extract()?),
        "total" if is_text => solver.total_field(&text()?),
        "total" => solver.total(value.extract()?),
        "where" => texts()?.iter().try_fold(solver, |solver, condition| {
            parsed(condition).map(|condition| solver.filter(condition))
        })?,
        "with_fields" => solver.tag_types(!texts()?.is_empty()).carry(texts()?),
        "zero" => solver.zeros(texts()?),
        // These depend on the source or on the columns, so `Call` applies them.
        "bottom" | "by" | "glob" | "progress" | "top" => solver,
        _ => return Err(PyTypeError::new_err(format!("unexpected keyword argument {name:?}"))),
    })
}

fn parsed<T: FromStr<Err = minebatch::Error>>(text: &str) -> PyResult<T> {
    text.parse().map_err(to_python)
}

/// One pair, or an array of pairs.
fn cells(value: &Bound<'_, PyAny>) -> PyResult<Vec<(usize, usize)>> {
    if let Ok(pairs) = value.extract::<PyReadonlyArray2<'_, u64>>() {
        let pairs = pairs.as_array();
        return Ok(pairs.outer_iter().map(|cell| (cell[0] as usize, cell[1] as usize)).collect());
    }
    Ok(vec![value.extract()?])
}
