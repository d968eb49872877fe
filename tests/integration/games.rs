//! Whole games, replayed through nothing but their positions.

use minebatch::{
    Board, Column, FirstClick, Generator, Input, Moment, Player, Position, SimdLevel, Solver, Start,
};

use crate::{shell::Shell, support::table};

fn generator(spec: &str, seed: u64) -> Generator {
    Generator::new(spec.parse().unwrap(), seed).first_click(FirstClick::Safe, 0, 0).unwrap()
}

/// Plays round by round. Returns each position, the guesses, and whether the game was won.
fn replay(board: &Board, player: Player) -> (Vec<String>, u64, bool) {
    let (rows, cols, counts) = (board.rows(), board.cols(), board.counts());
    let mines = Vec::from_iter(board.mine_cells());
    let (mut cells, mut due) = (vec![b'?'; rows * cols], vec![(0, 0)]);
    let (mut positions, mut guesses) = (Vec::new(), 0);
    loop {
        while let Some((row, col)) = due.pop() {
            let at = row * cols + col;
            if mines.contains(&(row, col)) {
                return (positions, guesses, false);
            }
            if std::mem::replace(&mut cells[at], b'0' + counts[at]) == b'?' && counts[at] == 0 {
                let near = |at: usize, side: usize| at.saturating_sub(1)..side.min(at + 2);
                due.extend(
                    near(row, rows).flat_map(|row| near(col, cols).map(move |col| (row, col))),
                );
            }
        }
        positions.push(
            cells.chunks(cols).map(|row| format!("{}\n", str::from_utf8(row).unwrap())).collect(),
        );
        if cells.iter().filter(|&&cell| cell == b'?').count() == mines.len() {
            return (positions, guesses, true);
        }
        let position =
            positions[positions.len() - 1].parse::<Position>().unwrap().with_total(board.mines());
        let analysis = Solver::new().player(player).analyse(&position).unwrap();
        guesses += u64::from(analysis.safe.is_empty());
        due = if analysis.safe.is_empty() { vec![analysis.next.unwrap()] } else { analysis.safe };
    }
}

#[test]
fn a_guess_depends_on_nothing_but_the_position() {
    for (spec, count) in [("5x5/6", 200), ("beginner", 100), ("expert", 40), ("40x35/260", 4)] {
        let generator = generator(spec, 1);
        for &player in Player::ALL {
            let replayed = (1..=count).map(|case| replay(&generator.board(case), player));
            let expected =
                Vec::from_iter(replayed.map(|(_, guesses, won)| vec![won.into(), guesses]));
            for (simd, effort) in SimdLevel::available().zip([1, 9, 1, 1]) {
                let solver = Solver::new().player(player).simd(simd).effort(effort);
                let played = table(
                    &solver,
                    Input::random(&generator, 0, count),
                    &[Column::Won, Column::Guesses],
                );
                assert_eq!(played, expected, "{spec} {player}");
            }
        }
    }
}

#[test]
fn a_share_is_the_first_position_that_has_so_much_open() {
    let generator = generator("beginner", 2);
    let is_enough = |position: &String, case: u64| {
        100 * position.bytes().filter(u8::is_ascii_digit).count() as u64
            >= 71 * (20 + (case - 1) % 81)
    };
    let first = |case| {
        Some((
            case,
            replay(&generator.board(case), Player::Safest)
                .0
                .into_iter()
                .find(|position| is_enough(position, case))?,
        ))
    };
    let (expected, mut found) = (Vec::from_iter((1..=200).filter_map(first)), Vec::new());
    let each = |table: &minebatch::Table| {
        found.extend(
            table
                .numbers(Column::Case)
                .unwrap()
                .iter()
                .copied()
                .zip(table.texts(Column::Position).unwrap().map(String::from)),
        )
    };
    let solver = Solver::new().reveal("20-100%".parse().unwrap());
    solver
        .measure(Input::random(&generator, 0, 200), &[Column::Case, Column::Position], each)
        .unwrap();
    assert!(found == expected && (150..200).contains(&found.len()));
    let limited = table(&solver.limit(120), Input::random(&generator, 0, 200), &[Column::Case]);
    assert!(limited.concat().into_iter().eq(expected[..120].iter().map(|(case, _)| *case)));
}

#[test]
fn the_odds_of_a_training_set_are_true_of_its_layouts() {
    let generator = Generator::new("intermediate".parse().unwrap(), 3)
        .first_click(FirstClick::Opening, 0, 0)
        .unwrap();
    let solver = Solver::new().start(Start::Random).reveal(Moment::Share(10, 90)).limit(4000);
    // For each tenth of the odds: the cells, their expected mines, and their real ones.
    let mut bins = [[0.0; 3]; 10];
    let count = |_: &_, grids: &minebatch::OddsGrids| {
        for (&odds, &is_mine) in grids
            .odds()
            .iter()
            .zip(grids.layouts())
            .filter(|(odds, _)| (0.001..0.999).contains(*odds))
        {
            let bin = &mut bins[(10.0 * odds) as usize];
            *bin = [bin[0] + 1.0, bin[1] + f64::from(odds), bin[2] + f64::from(is_mine)];
        }
    };
    solver.odds_grids(Input::endless(&generator, 0), &[], count).unwrap();
    for [cells, expected, found] in bins {
        assert!(cells > 300.0 && (expected - found).abs() < 2.5 * cells.sqrt(), "{bins:?}");
    }
}

#[test]
fn a_drawn_first_click_gives_the_board_of_that_cell() {
    let at = |row, col| {
        Generator::new("5x4/8".parse().unwrap(), 4)
            .first_click(FirstClick::Opening, row, col)
            .unwrap()
    };
    let (drawn, mut hits) = (at(0, 0).random_start().unwrap(), [0; 20]);
    let starts = table(
        &Solver::new(),
        Input::random(&drawn, 0, 4000),
        &[Column::StartRow, Column::StartCol, Column::Clicks],
    );
    for (case, found) in (1..).zip(starts) {
        let (row, col) = drawn.start_of(case);
        assert_eq!(drawn.board(case), at(row, col).board(case));
        assert_eq!(found, [row as u64 + 1, col as u64 + 1, drawn.board(case).clicks()]);
        hits[5 * row + col] += 1;
    }
    assert!(hits.iter().all(|hits| (150..250).contains(hits)), "{hits:?}");
    Shell::new().run("solve two.txt --at random -c won", 2);
    Shell::new().run("gen 4x4/10 --seed 1 --first-click opening --at random", 2);
}

/// These may never change.
#[test]
fn the_players_make_the_moves_that_they_always_have() {
    let generator = generator("expert", 1).random_start().unwrap();
    let totals = Player::ALL.iter().map(|&player| {
        let games = table(
            &Solver::new().player(player),
            Input::random(&generator, 0, 2000),
            &[Column::Won, Column::Guesses],
        );
        [0, 1].map(|column| games.iter().map(|game| game[column]).sum::<u64>())
    });
    assert_eq!(Vec::from_iter(totals), [[702, 7727], [765, 7283]]);
}

#[test]
fn a_first_click_on_a_mine_loses_without_a_guess() {
    for layout in ["*.\n..", "*"] {
        let game =
            layout.parse::<Board>().unwrap().play(Start::At(0, 0), Player::Lookahead).unwrap();
        assert_eq!((game.won, game.guesses), (false, 0));
    }
}

fn next_cells(solver: Solver<'_>, input: Input<'_>) -> Vec<Vec<u64>> {
    table(&solver.player(Player::Lookahead), input, &[Column::NextRow, Column::NextCol])
}

/// A player's moves may never change, so these are the moves of the first release that had it.
#[test]
fn lookahead_keeps_its_moves_on_large_boards() {
    for (spec, moves) in [
        ("100x100/20%", [[88, 8], [49, 72], [99, 55]]),
        ("300x300/20%", [[1, 102], [1, 204], [1, 106]]),
        ("1000x1000/20%", [[1, 889], [1, 494], [1, 180]]),
    ] {
        let boards =
            Generator::new(spec.parse().unwrap(), 1).first_click(FirstClick::Opening, 19, 19);
        let input = Input::random(&boards.unwrap(), 0, 3);
        assert_eq!(next_cells(Solver::new().reveal(Moment::Logic), input), moves, "{spec}");
    }
}

/// With one more number, `lookahead` runs out of steps and moves as `safest` does. So this fails if the
/// sweep or the counter charges its steps differently.
#[test]
fn lookahead_falls_back_at_the_same_count_of_steps() {
    for (numbers, cell) in [(1456, [1, 2]), (1457, [1, 1])] {
        let square = |row: usize, col: usize| match (row % 4, col % 4) {
            (1, 1) if row / 4 * 100 + col / 4 < numbers => minebatch::Square::Shown(1),
            _ => minebatch::Square::Closed,
        };
        let text = Position::from_fn(400, 400, square).unwrap().to_string();
        assert_eq!(next_cells(Solver::new().total(30_000), Input::bytes(text.as_bytes())), [cell]);
    }
}
