//! Filters, rankings, histograms and solutions.

use std::{cmp::Reverse, ops::ControlFlow};

use minebatch::{Board, Column, ErrorKind, Histogram, Input, Solution, Solver};

use crate::{
    oracle::Naive,
    support::{Rng, assert_has, rect, table},
};

const COLUMNS: [Column; 4] = [Column::Case, Column::Clicks, Column::Islands, Column::Rows];

#[test]
fn filters_and_rankings_match_sorting() {
    let text = rect(&Rng(20).boards(40, 60));
    let input = || Input::bytes(text.as_bytes());
    let all = table(&Solver::new(), input(), &COLUMNS);
    for solver in [Solver::new(), Solver::new().chunk_size(200).threads(3)] {
        let conditions =
            ["islands != 1", "3BV>=5", "clicks<300", "rows>2"].map(|text| text.parse().unwrap());
        let solver = conditions.into_iter().fold(solver, Solver::filter);
        let mut kept = all.clone();
        kept.retain(|row| row[2] != 1 && (5..300).contains(&row[1]) && row[3] > 2);
        assert!(kept.len() > 30 && kept.len() < all.len());
        assert_eq!(table(&solver, input(), &COLUMNS), kept);

        let (histograms, summary) = solver.stats(input(), &[Column::Clicks]).unwrap();
        assert_eq!(histograms, [kept.iter().map(|row| (row[1], 1)).collect::<Histogram>()]);
        assert_eq!((summary.boards, summary.matched), (all.len() as u64, kept.len() as u64));

        for count in [0, 1, 25, 10_000] {
            kept.sort_by_key(|row| (Reverse(row[2]), row[0]));
            assert_eq!(
                table(&solver.clone().top(count, Column::Islands), input(), &COLUMNS),
                kept[..count.min(kept.len())]
            );
            kept.sort_by_key(|row| (row[1], row[0]));
            assert_eq!(
                table(&solver.clone().bottom(count, Column::Clicks), input(), &COLUMNS),
                kept[..count.min(kept.len())]
            );
        }
    }
}

#[test]
fn a_cheap_filter_spares_a_dear_column() {
    let text = rect(&[Rng(21).board(3, 3), Board::from_fn(1025, 1024, |_, _| false).unwrap()]);
    let run =
        |solver: Solver<'_>| solver.measure(Input::bytes(text.as_bytes()), &[Column::Zini], |_| {});
    assert_has(&run(Solver::new()).unwrap_err().to_string(), "case 2: ZiNi is limited");
    let filtered =
        Solver::new().filter("zini>=0".parse().unwrap()).filter("rows<9".parse().unwrap());
    assert_eq!(run(filtered).unwrap().matched, 1);
}

#[test]
fn percentiles_are_nearest_ranks() {
    let histogram: Histogram = [15, 20, 35, 40, 50].into_iter().map(|value| (value, 1)).collect();
    let found = [0.0, 5.0, 30.0, 40.0, 41.0, 50.0, 100.0]
        .map(|percent| histogram.percentile(percent).unwrap());
    assert_eq!(found, [15, 15, 20, 20, 35, 35, 50]);
    assert_eq!((Histogram::default().mean(), Histogram::default().percentile(50.0)), (None, None));
}

#[test]
fn the_clicks_of_a_solution_clear_the_board() {
    for board in Rng(22).boards(20, 50) {
        let naive = Naive::new(&board);
        let solution = Solution::new(&board).unwrap();
        let mut open = vec![false; board.rows() * board.cols()];
        for &(row, col) in solution.clicks() {
            assert!(!open[row * board.cols() + col]);
            naive.click((row, col), &mut open);
        }
        assert!(naive.is_cleared(&open));
        assert_eq!(solution.clicks().len() as u64, board.clicks());
    }
}

#[test]
fn a_handler_can_cancel() {
    let input = Input::random(&minebatch::Generator::new("expert".parse().unwrap(), 0), 0, 1 << 60);
    let outcome =
        Solver::new().on_event(|_| ControlFlow::Break(())).stats(input, &[Column::Clicks]);
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn a_ratio_is_a_column_of_six_places() {
    let shell = crate::shell::Shell::new();
    std::fs::write(shell.path("in.txt"), "*.*\n.*.\n\n...\n\n*.**\n\n*.*\n.*.\n").unwrap();
    let solve = |flags: &str| shell.ok(&format!("solve in.txt -c case,clicks/mines {flags}"));
    assert_eq!(solve("-f csv"), "case,clicks/mines\n1,1.000000\n2,\n3,0.333333\n4,1.000000\n");
    assert_has(
        &solve("-f jsonl"),
        "{\"case\":2,\"clicks/mines\":null}\n{\"case\":3,\"clicks/mines\":0.333333}",
    );
    assert_has(&solve("-f judge"), "#2 2 -\n");
    // The condition sees a third, and not what is printed.
    assert_has(&solve("--where clicks/mines>0.333333"), "\n3,0.333333\n");

    shell.ok("solve in.txt -c board,clicks/mines -o out.parquet");
    let carried = shell.ok("solve out.parquet --with clicks/mines -c case");
    assert_eq!(carried, "clicks/mines,case\n1.0,1\n,2\n0.333333,3\n1.0,4\n");

    let stats = |flags: &str| shell.ok(&format!("stats in.txt {flags}"));
    assert_eq!(
        stats("-c clicks/mines -f csv"),
        "metric,value,count\nclicks/mines,0.333333,1\nclicks/mines,1.000000,2\n"
    );
    assert_has(
        &stats("-c clicks/mines --plot ratio.svg"),
        "left out for a divisor of zero: 1 board",
    );
    assert_has(&stats("-c clicks/mines -f json"), "\"min\":0.333333,\"max\":1.0");
    assert_has(
        &stats("--group-by clicks/mines -f csv"),
        "0.333333,clicks,1,1\n1.000000,clicks,3,2\nnone,clicks,1,1\n",
    );
}
