//! Each kernel on one thread, from memory, at each vector level: `cargo bench --bench kernels`.

use std::io;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use minebatch::{
    BoardFormat, Column, CountsFormat, Generator, Input, MineCells, SimdLevel, Solver,
};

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
        .measure(input, &[column], |table| sum += table.numbers(column).iter().sum::<u64>())
        .unwrap();
    sum
}

/// Times `run` at each level. Every answer must be the baseline's.
fn at_each_level(
    criterion: &mut Criterion,
    name: &str,
    boards: u64,
    run: impl Fn(&Solver<'_>) -> u64,
) {
    let expected = run(&Solver::new().simd(SimdLevel::Baseline));
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(boards));
    for level in SimdLevel::available() {
        let solver = Solver::new().threads(1).simd(level);
        group.bench_function(level.name(), |bencher| {
            bencher.iter(|| assert_eq!(run(&solver), expected))
        });
    }
}

fn kernels(criterion: &mut Criterion) {
    for (name, spec, boards, column) in [
        ("pack by stencil", "expert", 8000, Column::Mines),
        ("pack by rows", "300x300/12%", 40, Column::Mines),
        ("clicks in lanes", "expert", 8000, Column::Clicks),
        ("clicks by outlines", "300x300/1-30%", 40, Column::Clicks),
        ("islands", "expert", 8000, Column::Islands),
        ("cells", "expert", 8000, Column::Cell1),
        ("zini", "expert", 1000, Column::Zini),
    ] {
        let text = text(spec, boards);
        at_each_level(criterion, name, boards, |solver| sum(solver, Input::bytes(&text), column));
    }
    let text = text("expert", 8000);
    at_each_level(criterion, "counts", 8000, |solver| {
        let mut out = flate2::CrcWriter::new(io::sink());
        solver
            .counts(Input::bytes(&text), CountsFormat::Plain, &MineCells::Default, &mut out)
            .unwrap();
        out.crc().sum().into()
    });
    at_each_level(criterion, "generate and solve", 20_000, |solver| {
        sum(solver, random("expert", 20_000), Column::Clicks)
    });
}

criterion_group!(benches, kernels);
criterion_main!(benches);
