//! Each kernel on one thread, from memory, at each vector level.

use std::io;

use minebatch::{
    BoardFormat, Column, CountsFormat, FirstClick, Generator, Input, MineCells, Moment, SimdLevel,
    Solver,
};

use super::{measure_in_turns, median, timed};

fn random(spec: &str, boards: u64) -> Input<'static> {
    Input::random(&Generator::new(spec.parse().unwrap(), 1), 0, boards)
}

fn text(spec: &str, boards: u64) -> Vec<u8> {
    let mut text = Vec::new();
    Solver::new().convert(random(spec, boards), BoardFormat::Rect, &mut text).unwrap();
    text
}

fn sum(solver: &Solver<'_>, input: Input<'_>, column: Column) -> u64 {
    let mut sum = 0;
    solver
        .measure(input, &[column], |table| {
            sum += table.numbers(column).unwrap().iter().sum::<u64>()
        })
        .unwrap();
    sum
}

/// Times `run` at each level. Every answer must be the baseline's.
fn at_each_level(name: &str, boards: u64, run: impl Fn(&Solver<'_>) -> u64) {
    let expected = run(&Solver::new().simd(SimdLevel::Baseline));
    let mut solvers =
        Vec::from_iter(SimdLevel::available().map(|level| Solver::new().threads(1).simd(level)));
    let seconds =
        measure_in_turns(301, &mut solvers, |solver| timed(|| assert_eq!(run(solver), expected)).0);
    let cell = |seconds| format!(" {:.0} |", 1e9 * median(seconds) / boards as f64);
    println!("| {name} |{}", String::from_iter(seconds.into_iter().map(cell)));
}

pub(crate) fn kernels() {
    let levels: String =
        SimdLevel::available().map(|level| format!(" {level}, ns a board |")).collect();
    println!("\n| Kernel |{levels}");
    for (name, spec, boards, column) in [
        ("pack by stencil", "expert", 8000, Column::Mines),
        ("pack by rows", "300x300/12%", 40, Column::Mines),
        ("clicks of mixed sizes", "5-100x5-100/10-25%", 1400, Column::Clicks),
        ("clicks in tiles", "4000x1000/10%", 1, Column::Clicks),
        ("clicks in lanes", "expert", 8000, Column::Clicks),
        ("clicks by erosion", "300x300/1-30%", 40, Column::Clicks),
        ("islands", "expert", 8000, Column::Islands),
        ("cells", "expert", 8000, Column::Cell1),
        ("zini", "expert", 1000, Column::Zini),
    ] {
        let text = text(spec, boards);
        at_each_level(name, boards, |solver| sum(solver, Input::bytes(&text), column));
    }
    for (name, format) in
        [("positions from text", CountsFormat::Plain), ("positions from npy", CountsFormat::Npy)]
    {
        let (player, mut positions) = (Solver::new().reveal(Moment::Start), Vec::new());
        let generator = Generator::new("expert".parse().unwrap(), 1);
        let generator = generator.first_click(FirstClick::Opening, 7, 14).unwrap();
        player
            .counts(Input::random(&generator, 0, 8000), format, &MineCells::Default, &mut positions)
            .unwrap();
        at_each_level(name, 8000, |solver| sum(solver, Input::bytes(&positions), Column::Closed));
    }
    let text = text("expert", 8000);
    at_each_level("counts", 8000, |solver| {
        let mut out = flate2::CrcWriter::new(io::sink());
        solver
            .counts(Input::bytes(&text), CountsFormat::Plain, &MineCells::Default, &mut out)
            .unwrap();
        out.crc().sum().into()
    });
    at_each_level("generate and solve", 20_000, |solver| {
        sum(solver, random("expert", 20_000), Column::Clicks)
    });
}
