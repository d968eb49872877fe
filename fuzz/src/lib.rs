//! What the fuzz targets share.
//!
//! An input's length picks the settings that it is read with, so any plain file is a good seed.

use std::io::sink;

use minebatch::{
    Column, Condition, Input, InputFormat, OddsFormat, Player, SimdLevel, Solver, TableFormat,
};

/// The boards that were read, and the error that ended the run.
type Reading = (String, Option<String>);

/// A few bytes can stand for a huge board, which would only make the run slow.
fn solver(format: Option<InputFormat>) -> Solver<'static> {
    let modest = [Column::Rows, Column::Cols].map(|side| Condition::new(side, ..300));
    let solver = modest.into_iter().fold(Solver::new().threads(1), Solver::filter);
    format.into_iter().fold(solver, Solver::input_format)
}

fn read(solver: &Solver<'_>, bytes: &[u8]) -> Reading {
    let mut out = Vec::new();
    let columns =
        [Column::Case, if solver.has_positions(&[]) { Column::Position } else { Column::Board }];
    let outcome = solver.solve(Input::bytes(bytes), &columns, TableFormat::Jsonl, &mut out);
    (String::from_utf8(out).unwrap(), outcome.err().map(|error| error.to_string()))
}

/// Reads with the general parsers in one piece, and then with the fast paths in small ones.
fn read_both_ways(bytes: &[u8], format: Option<InputFormat>, may_keep_going: bool) -> [Reading; 2] {
    // The Parquet crate panics on some damage, which the library catches. libFuzzer's hook would
    // abort first; without it, a panic that is not caught still ends the run.
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| drop(std::panic::take_hook()));

    let (solver, choice) = (solver(format), bytes.len());
    let solver = match choice % 13 {
        0 if format.is_none() => solver.mine(["-1"]).input_format(InputFormat::Grids),
        1 => solver.mine(["-1"]),
        2 => solver.mine(["*"]),
        3 => solver.mine(["1"]).keep_going(may_keep_going),
        4 => solver.pairs("mines").shape("16,30".parse::<minebatch::ShapeRule>().unwrap()),
        5 => solver.shape("3,3".parse::<minebatch::ShapeRule>().unwrap()),
        6 => solver.carry(["id"]).keep_going(may_keep_going),
        7 => solver.closed(["?", "-2"]).keep_going(may_keep_going),
        8 => solver.closed(["?", "-2"]).shape("3,3".parse::<minebatch::ShapeRule>().unwrap()),
        _ => solver,
    };
    let general = read(&solver.clone().general_parsers_only(true), bytes);
    let levels = Vec::from_iter(SimdLevel::available());
    let solver = solver.simd(levels[choice % levels.len()]);
    [general, read(&solver.chunk_size([97, 200, 600, 1 << 20, 1 << 20][choice % 5]), bytes)]
}

/// No input may cause a panic, a hang or a huge allocation, or read in two ways.
pub fn check(bytes: &[u8], format: Option<InputFormat>) {
    let [general, fast] = read_both_ways(bytes, format, true);
    assert_eq!(general.0, fast.0);
    match (general.1, fast.1) {
        // A damaged stream also decodes to broken text. The cuts decide which fault is met first.
        (Some(one), Some(other)) if [&one, &other].iter().any(|e| e.contains("can't read")) => {}
        (general, fast) => assert_eq!(general, fast),
    }
}

/// Like [`check`], but where damage is noticed depends on how many records are read at a time. The
/// fields are also copied with their types.
pub fn check_container(bytes: &[u8], format: InputFormat) {
    let [general, fast] = read_both_ways(bytes, Some(format), false);
    if general.1.is_none() && fast.1.is_none() {
        assert_eq!(general, fast);
    }
    let solver = solver(Some(format)).keep_going(true);
    let _ = solver.records(Input::bytes(bytes), None, sink());
    let carrying = solver.carry(["id", "meta"]);
    let _ = carrying.solve(Input::bytes(bytes), &[Column::Case], TableFormat::Parquet, sink());
}

/// Positions read the same with the general parsers in one piece as with the fast paths in many, and
/// may be impossible in any way.
pub fn check_positions(bytes: &[u8]) {
    let (solver, choice) =
        (solver(None).filter(Condition::new(Column::Closed, ..150)), bytes.len());
    let solver = match choice % 7 {
        0 => solver.zeros([" "]),
        1 => solver.closed(["#", "-3"]).mine(["M"]).zeros(["."]),
        2 => solver.shape("3,3".parse::<minebatch::ShapeRule>().unwrap()),
        _ => solver,
    };
    let solver = solver.total(choice as u64 % 13).player(Player::Lookahead).keep_going(true);
    let [whole, cut] =
        [solver.clone().general_parsers_only(true), solver.chunk_size(61)].map(|solver| {
            let (mut out, columns) =
                (Vec::new(), [Column::Solutions, Column::NextRow].map(Into::into));
            let outcome = solver.odds(Input::bytes(bytes), &columns, OddsFormat::Jsonl, &mut out);
            outcome.ok().filter(|summary| summary.skipped == 0).map(|_| String::from_utf8(out))
        });
    assert_eq!(whole, cut);
}

/// libFuzzer's hook aborts at any panic, even one of the `parquet` crate that the library turns
/// into an error. A panic that isn't caught aborts without the hook too.
pub fn allow_caught_panics() {
    drop(std::panic::take_hook());
}
