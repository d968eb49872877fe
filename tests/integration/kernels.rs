//! Every kernel against the oracle, at every vector level.

use minebatch::{Board, Column, CountsFormat, Input, MineCells, SimdLevel, Solver};

use crate::{
    oracle::Naive,
    support::{Rng, rect, table},
};

fn check_with(boards: &[Board], solver: &Solver<'_>) {
    let text = rect(boards);
    let naive = Vec::from_iter(boards.iter().map(Naive::new));
    let metrics: Vec<_> = naive.iter().map(Naive::metrics).collect();
    let mut counts = Vec::new();
    for (naive, board) in naive.iter().zip(boards) {
        for cell in naive.cells() {
            counts.push(if naive.is_mine(cell) { b'*' } else { b'0' + naive.count(cell) });
            counts.extend((cell.1 + 1 == board.cols()).then_some(b'\n'));
        }
    }
    let columns = &Column::ALL[Column::Mines as usize..=Column::Cell8 as usize];
    for level in SimdLevel::available() {
        let solver = solver.clone().simd(level);
        let found = table(&solver, Input::bytes(text.as_bytes()), columns);
        assert_eq!(found.len(), boards.len());
        for ((found, expected), board) in found.iter().zip(&metrics).zip(boards) {
            assert_eq!(found, expected, "{level}: {}x{}", board.cols(), board.rows());
        }
        // Alone, these columns skip the work for the others.
        let basics = table(&solver, Input::bytes(text.as_bytes()), &columns[..3]);
        assert!(basics.iter().eq(metrics.iter().map(|all| &all[..3])), "{level}: alone");
        let mut found = Vec::new();
        solver
            .counts(
                Input::bytes(text.as_bytes()),
                CountsFormat::Plain,
                &MineCells::Default,
                &mut found,
            )
            .unwrap();
        assert!(found == counts, "{level}: counts differ");
    }
}

fn check(boards: &[Board]) {
    check_with(boards, &Solver::new());
}

const WIDTHS: [usize; 20] =
    [1, 2, 3, 15, 16, 17, 30, 31, 32, 33, 62, 63, 64, 65, 127, 128, 129, 511, 512, 513];

#[test]
fn every_layout_of_small_boards() {
    for (rows, cols) in [(1, 1), (1, 6), (6, 1), (3, 3), (3, 4)] {
        let layout = |bits: usize| {
            Board::from_fn(rows, cols, |row, col| bits >> (row * cols + col) & 1 == 1).unwrap()
        };
        check(&Vec::from_iter((0..1 << (rows * cols)).map(layout)));
    }
}

#[test]
fn widths_around_each_word_size() {
    let mut rng = Rng(1);
    for cols in WIDTHS {
        let mut boards = Vec::new();
        for rows in [1, 2, 9, 16, 63, 64, 65] {
            boards
                .extend([false, true].map(|mine| Board::from_fn(rows, cols, |_, _| mine).unwrap()));
            boards.extend((0..if cols < 70 { 20 } else { 3 }).map(|_| rng.board(rows, cols)));
        }
        check(&boards);
    }
}

/// Long runs take the stencil, and narrow ones go two to a lane.
#[test]
fn long_runs_of_one_shape() {
    let mut rng = Rng(6);
    for (rows, cols) in [(9, 9), (64, 1), (7, 14), (64, 15), (17, 16), (5, 17), (16, 30), (64, 32)]
    {
        let mut boards = Vec::from_iter((0..90).map(|_| rng.board(rows, cols)));
        boards.extend(figures(rows, cols));
        boards.extend((0..40).map(|_| rng.board(rows, cols)));
        check(&boards);
    }
}

#[test]
fn mixed_shapes() {
    check(&Rng(2).boards(120, 70));
}

/// Stripes, rings, diamonds, combs, lattices and a spiral: long outlines, and holes within holes.
fn figures(rows: usize, cols: usize) -> Vec<Board> {
    let depth = |row: usize, col: usize| row.min(col).min(rows - 1 - row).min(cols - 1 - col);
    let mut boards = Vec::new();
    for step in [4, 5, 7] {
        let patterns: [&dyn Fn(usize, usize) -> bool; 8] = [
            &|row, col| (row + col) % (step + 2) == 0,
            &|row, col| depth(row, col) % step == 2,
            &|row, col| (row.abs_diff(rows / 2) + col.abs_diff(cols / 2)) % (2 * step) == 0,
            &|row, col| {
                depth(row, col) % step == 2
                    && !(row < cols / 2 && (row + 1..row + 5).contains(&col))
            },
            &|row, col| row % step == 2 && (col + 3 * (row / step % 2)) % cols > 2,
            &|row, col| col % step == 2 && (2..rows.saturating_sub(2)).contains(&row),
            &|row, col| row % step == 2 && col % step == 2,
            &|row, col| row % step == 2 && (2..cols.saturating_sub(2)).contains(&col),
        ];
        boards.extend(patterns.map(|pattern| Board::from_fn(rows, cols, pattern).unwrap()));
    }
    boards
}

#[test]
fn nested_rings_and_mazes() {
    for (rows, cols) in [(5, 5), (16, 30), (32, 32), (64, 31), (64, 64), (90, 129), (40, 700)] {
        check(&figures(rows, cols));
    }
}

#[test]
fn large_boards_whole_and_in_bands() {
    let mut rng = Rng(3);
    let mut boards = figures(150, 200);
    boards.extend((0..12).map(|_| rng.board(300, 300)));
    boards.extend([rng.board(40_000, 3), rng.board(3, 40_000), rng.board(60, 20_000)]);
    boards.push(Board::from_fn(1100, 1000, |_, _| rng.below(14) == 0).unwrap());
    check_with(&boards, &Solver::new().chunk_size(16 << 20));
    check_with(&boards, &Solver::new().chunk_size(500).threads(3));
}

#[test]
fn zini_matches_its_definition() {
    let mut rng = Rng(4);
    let mut boards = rng.boards(14, 11);
    boards.extend(figures(11, 12));
    boards.extend([rng.board(2, 70), Board::from_fn(16, 30, |_, _| rng.below(5) == 0).unwrap()]);
    let expected: Vec<_> = boards.iter().map(|board| Naive::new(board).zinis()).collect();
    for level in SimdLevel::available() {
        let columns = [Column::Zini, Column::Hzini, Column::Zini8];
        assert_eq!(
            table(&Solver::new().simd(level), Input::bytes(rect(&boards).as_bytes()), &columns),
            expected
        );
    }
}

#[test]
fn one_board_at_a_time() {
    for board in Rng(5).boards(10, 80) {
        let naive = Naive::new(&board);
        assert_eq!(
            [board.mines(), board.clicks(), board.metric(Column::Openings).unwrap()],
            naive.metrics()[..3]
        );
        assert_eq!(board.counts(), Vec::from_iter(naive.cells().map(|cell| naive.count(cell))));
        assert_eq!(board.to_string().parse::<Board>().unwrap(), board);
    }
}
