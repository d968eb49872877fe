//! What the fuzz targets share.

use minebatch::{Column, Input, InputFormat, Solver, TableFormat};

/// The boards that were read, and the error that ended the run. Its column is left out, as a fast
/// path points at a list where a general parser points into it.
pub fn read(solver: Solver<'_>, bytes: &[u8]) -> (String, Option<String>) {
    let (mut out, columns) = (Vec::new(), [Column::Rows, Column::Cols, Column::Board]);
    let solver = solver.threads(1).filter("rows<2000".parse().unwrap());
    let outcome = solver.solve(Input::bytes(bytes), &columns, TableFormat::Jsonl, &mut out);
    let error = outcome.err().map(|error| {
        let text = error.to_string();
        format!("{:?} {}", error.line(), text.split_once(": ").map_or(&*text, |(_, rest)| rest))
    });
    (String::from_utf8(out).unwrap(), error)
}

/// No input may cause a panic, a hang or a huge allocation.
pub fn survive(bytes: &[u8], format: Option<InputFormat>) {
    // The Parquet crate panics on some damage, which the library catches. libFuzzer's hook would
    // abort first; without it, a panic that is not caught still ends the run.
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| drop(std::panic::take_hook()));
    let solver = format.into_iter().fold(Solver::new(), Solver::input_format);
    read(solver.clone(), bytes);
    read(solver.mine("-1").with(["id"]).keep_going(true), bytes);
}
