//! Recorded games and chosen moves, against a list of every layout that fits.

use std::fmt::Write;

use minebatch::{Board, Column, Game, Input, SimdLevel, Solver, TableFormat};

use crate::{
    oracle::Naive,
    positions::list_layouts,
    shell::Shell,
    support::{Rng, assert_has},
};

/// The position as `list_layouts` takes it.
fn seen(naive: &Naive<'_>, open: &[bool]) -> Vec<u8> {
    naive
        .counts
        .iter()
        .zip(open)
        .map(|(&count, &is_open)| if is_open { b'0' + count } else { b'?' })
        .collect()
}

/// Plays mostly safe cells, with some of every other kind. Returns the clicks and the expected line of CSV.
fn random_game(board: &Board, rng: &mut Rng) -> (Vec<(usize, usize)>, String) {
    let (naive, cols) = (Naive::new(board), board.cols());
    let (mut open, mut clicks) = (vec![false; naive.counts.len()], Vec::new());
    let (mut moves, mut guesses, mut blunders, mut illegal, mut ending) =
        (0, 0, 0, 0, "unfinished");
    for _ in 0..rng.below(60) {
        let cell @ (row, col) = (rng.below(board.rows()), rng.below(cols + 1));
        if naive.is_mine(cell) && rng.below(6) > 0 {
            continue;
        }
        clicks.push(cell);
        if ending != "unfinished" {
            continue;
        }
        if col == cols || open[row * cols + col] {
            illegal += 1;
            continue;
        }
        let (layouts, mines) = list_layouts(&seen(&naive, &open), cols, Some(board.mines()));
        let has_safe = (0..open.len()).any(|at| !open[at] && mines[at] == 0);
        let kind = match mines[row * cols + col] {
            _ if moves == 0 => "start",
            0 => "deduction",
            here if here < layouts && !has_safe => "guess",
            _ => "blunder",
        };
        (moves, guesses, blunders) = (
            moves + 1,
            guesses + u8::from(kind == "guess"),
            blunders + u8::from(kind == "blunder"),
        );
        if naive.is_mine(cell) {
            ending = kind;
        } else {
            naive.click(cell, &mut open);
            ending = if naive.is_cleared(&open) { "won" } else { ending };
        }
    }
    let (won, opened) =
        (u8::from(ending == "won"), open.iter().filter(|&&is_open| is_open).count());
    (clicks, format!("{won},{guesses},{moves},{blunders},{illegal},{opened},{ending}"))
}

#[test]
fn games_are_scored_as_the_definitions_say() {
    let (mut rng, mut records, mut expected) = (Rng(33), String::new(), Vec::new());
    for _ in 0..400 {
        let (rows, cols) = rng.pick(&[(1, 9), (3, 4), (4, 3), (2, 6), (1, 1)]);
        let board = Board::from_fn(rows, cols, |_, _| rng.below(5) == 0).unwrap();
        let (clicks, line) = random_game(&board, &mut rng);
        let mut game = Game::new(&board);
        clicks.iter().for_each(|&(row, col)| _ = game.click(row, col));
        let score = game.score().unwrap();
        let (won, ending) = (u8::from(game.is_won()), score.ending);
        let counts = [score.guesses, score.moves, score.blunders, score.illegal, score.opened]
            .map(|count| count.to_string());
        assert_eq!(format!("{won},{},{ending}", counts.join(",")), line, "{board:?}{clicks:?}");
        let pairs = Vec::from_iter(clicks.iter().map(|&(row, col)| [row, col]));
        writeln!(
            records,
            r#"{{"board": {:?}, "clicks": {pairs:?}}}"#,
            board.to_string().lines().collect::<Vec<_>>()
        )
        .unwrap();
        expected.push(line);
    }
    for ending in ["won", "unfinished", "start", "guess", "blunder"] {
        assert!(expected.iter().filter(|line| line.ends_with(ending)).count() > 5, "{ending}");
    }
    for level in SimdLevel::available() {
        let solver = Solver::new().simd(level).threads(3).chunk_size(50_000).game_field("clicks");
        let lines = |solver: Solver<'_>| {
            let (input, mut csv) = (Input::bytes(records.as_bytes()), Vec::new());
            solver
                .solve(input, &solver.default_columns()[1..], TableFormat::Csv, &mut csv)
                .unwrap();
            Vec::from_iter(String::from_utf8(csv).unwrap().lines().skip(1).map(str::to_owned))
        };
        assert_eq!(lines(solver.clone()), expected);
        // The text of `ending` must stay with its row when others are dropped, or ranked.
        let won = Vec::from_iter(expected.iter().filter(|line| line.starts_with('1')).cloned());
        assert_eq!(lines(solver.clone().filter("won=1".parse().unwrap())), won);
        assert_eq!(lines(solver.top(7, Column::Won)), won[..7]);
    }
}

#[test]
fn a_click_opens_what_the_plain_flood_does_on_wide_boards() {
    let mut rng = Rng(34);
    for cols in [31, 63, 64, 65, 128, 130] {
        let board = Board::from_fn(7, cols, |_, _| rng.below(12) == 0).unwrap();
        let (naive, mut game, mut open) =
            (Naive::new(&board), Game::new(&board), vec![false; 7 * cols]);
        for cell @ (row, col) in naive.cells().step_by(5).filter(|&cell| !naive.is_mine(cell)) {
            assert_eq!(game.click(row, col), !open[row * cols + col]);
            naive.click(cell, &mut open);
            let cells =
                game.cells().iter().map(|&cell| if cell == -2 { b'?' } else { b'0' + cell as u8 });
            assert!(cells.eq(seen(&naive, &open)));
            assert!(
                game.position().to_string().replace('\n', "").into_bytes() == seen(&naive, &open)
            );
        }
    }
}

#[test]
fn clicks_are_read_as_people_save_them() {
    let shell = Shell::new();
    shell.write("a.csv", b"board,g\n\"['..','..','.*']\",\"[(1, 1), None, (9, 9), (1, 3)]\"\n");
    shell.write(
        "a.jsonl",
        br#"{"board": ["..","..",".*"], "g": [{"x": 1, "y": 1}, null, [0, 0], "1,3"]}"#,
    );
    for file in ["a.csv", "a.jsonl"] {
        let line = format!("solve {file} --game g --coords xy1 -c ending,moves,illegal,guesses");
        assert_eq!(shell.ok(&line), "ending,moves,illegal,guesses\nwon,2,2,1\n");
    }
    shell.write("b.jsonl", br#"{"board": ["..",".*"], "g": [[0, 0], [1, 2, 3]]}"#);
    assert_has(&shell.run("solve b.jsonl --game g", 1).1, "expected a pair");
    assert_has(&shell.run("solve b.jsonl --game h", 1).1, "--game");
    assert_has(&shell.run("solve b.jsonl -c ending", 2).1, "--game");
    assert_has(&shell.run("solve b.jsonl --game g --player safest", 2).1, "--player");
}

#[test]
fn illegal_moves_count_as_wrong() {
    let shell = Shell::new();
    let line = |cell| format!("{{\"board\": [\"1??\", \"???\"], \"m\": {cell}}}\n");
    shell.write(
        "a.jsonl",
        ["[0, 2]", "[0, 1]", "[0, 0]", "[5, 5]", "[-1, 0]", "null"].map(line).concat().as_bytes(),
    );
    let solve = "solve a.jsonl --total 1 --move m -c";
    assert_eq!(
        shell.ok(&format!("{solve} move_legal,move_best")),
        "move_legal,move_best\n1,1\n1,0\n0,0\n0,0\n0,0\n0,0\n"
    );
    assert_has(&shell.run(&format!("{solve} move_risk"), 1).1, "`move_best`");
    assert_eq!(
        shell.ok(&format!("{solve} move_risk --where move_legal=1")),
        "move_risk\n0.000000\n0.333333\n"
    );
    assert_eq!(
        shell.ok(&format!("{solve} deduced,canonical_position --limit 1")),
        "deduced,canonical_position\n\"1?.\n??.\n\",\"1??\n???\n\"\n"
    );
}
