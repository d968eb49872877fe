//! Recorded games and chosen moves, against a list of every layout that fits.

use minebatch::{Action, Board, Column, Game, Input, SimdLevel, Solver, TableFormat};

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

type Moves = Vec<(Action, usize, usize)>;

/// Plays mostly safe cells and right flags, with some moves of every other kind. Returns the moves and the
/// expected line of CSV.
fn random_game(board: &Board, rng: &mut Rng) -> (Moves, String) {
    use Action::*;
    let (naive, cols) = (Naive::new(board), board.cols());
    let (mut open, mut flagged, mut list) =
        (vec![false; naive.counts.len()], vec![false; naive.counts.len()], Vec::new());
    let [mut moves, mut guesses, mut blunders, mut illegal, mut flags, mut wrong] = [0; 6];
    let mut ending = "unfinished";
    let actions = rng.pick(&[&[Click][..], &[Click, Flag, Flag, Chord, Chord, Chord, Unflag]]);
    for _ in 0..rng.below(70) {
        let (action, cell @ (row, col)) =
            (rng.pick(actions), (rng.below(board.rows()), rng.below(cols + 1)));
        if naive.is_mine(cell) == (action != Flag) && rng.below(6) > 0 {
            continue;
        }
        list.push((action, row, col));
        if ending != "unfinished" {
            continue;
        }
        let at = row * cols + col;
        let near = (0..open.len())
            .filter(|other| (other / cols).abs_diff(row).max((other % cols).abs_diff(col)) == 1);
        let (marked, others): (Vec<_>, Vec<_>) =
            near.filter(|&near| !open[near]).partition(|&near| flagged[near]);
        let (is_legal, opens) = match action {
            _ if col == cols => (false, vec![]),
            Click => (!open[at] && !flagged[at], vec![at]),
            Flag => (!open[at], vec![]),
            Unflag => (flagged[at], vec![]),
            _ => (
                open[at] && marked.len() == usize::from(naive.counts[at]) && !others.is_empty(),
                others,
            ),
        };
        (moves, illegal) = (moves + u8::from(is_legal), illegal + u8::from(!is_legal));
        if !is_legal {
            continue;
        }
        if opens.is_empty() {
            flagged[at] = !flagged[at];
            (flags, wrong) = (
                flags + u8::from(flagged[at]),
                wrong + u8::from(flagged[at] && !naive.is_mine(cell)),
            );
            continue;
        }
        let (layouts, mines) = list_layouts(&seen(&naive, &open), cols, Some(board.mines()));
        let has_safe = (0..open.len()).any(|at| !open[at] && mines[at] == 0);
        let kind = match opens.iter().map(|&at| mines[at]).max().unwrap() {
            _ if !open.contains(&true) => "start",
            0 => "deduction",
            worst if worst < layouts && !has_safe => "guess",
            _ => "blunder",
        };
        (guesses, blunders) =
            (guesses + u8::from(kind == "guess"), blunders + u8::from(kind == "blunder"));
        let cells = || opens.iter().map(|at| (at / cols, at % cols));
        if cells().any(|cell| naive.is_mine(cell)) {
            ending = kind;
        } else {
            cells().for_each(|cell| naive.click(cell, &mut open));
            flagged.iter_mut().zip(&open).for_each(|(flagged, open)| *flagged &= !open);
            ending = if naive.is_cleared(&open) { "won" } else { ending };
        }
    }
    if ending == "unfinished"
        && open.contains(&true)
        && naive.cells().map(|cell| naive.is_mine(cell)).eq(flagged)
    {
        ending = "flagged";
    }
    let (won, opened) = (
        u8::from(["won", "flagged"].contains(&ending)),
        open.iter().filter(|&&is_open| is_open).count(),
    );
    (
        list,
        format!("{won},{guesses},{moves},{blunders},{illegal},{opened},{flags},{wrong},{ending}"),
    )
}

const SCORES: [Column; 9] = {
    use Column::*;
    [Won, Guesses, Moves, Blunders, Illegal, Opened, Flags, WrongFlags, Ending]
};

fn record(board: &Board, moves: &Moves, rng: &mut Rng) -> String {
    let spell = |&(action, row, col): &(Action, usize, usize)| match rng.below(5) {
        0 if action == Action::Click => format!("[{row}, {col}]"),
        1 => format!(r#""{action} ({row},{col})""#),
        2 => format!(r#"["{action}", {row}, {col}]"#),
        3 => format!(r#"[{row}, {col}, "{action}"]"#),
        _ => format!(r#"{{"type": "{action}", "r": {row}, "c": {col}}}"#),
    };
    let (rows, moves) = (board.to_string(), Vec::from_iter(moves.iter().map(spell)).join(", "));
    format!("{{\"board\": {:?}, \"moves\": [{moves}]}}\n", Vec::from_iter(rows.lines()))
}

fn scores(solver: Solver<'_>, records: &str, columns: &[Column]) -> Vec<String> {
    let mut csv = Vec::new();
    solver
        .game_field("moves")
        .solve(Input::bytes(records.as_bytes()), columns, TableFormat::Csv, &mut csv)
        .unwrap();
    Vec::from_iter(String::from_utf8(csv).unwrap().lines().skip(1).map(str::to_owned))
}

#[test]
fn games_are_scored_as_the_definitions_say() {
    let (mut rng, mut records, mut expected) = (Rng(33), String::new(), Vec::new());
    for _ in 0..1500 {
        let (rows, cols) = rng.pick(&[(1, 9), (3, 4), (4, 3), (2, 6), (1, 1)]);
        let board = Board::from_fn(rows, cols, |_, _| rng.below(5) == 0).unwrap();
        let (moves, line) = random_game(&board, &mut rng);
        let mut game = Game::new(&board);
        moves.iter().for_each(|&(action, row, col)| _ = game.play(action, row, col));
        let score = game.score().unwrap();
        let numbers = String::from_iter(
            SCORES.iter().filter_map(|&column| Some(format!("{},", score.number(column)?))),
        );
        assert_eq!(format!("{numbers}{}", score.ending), line, "{board:?}{moves:?}");
        records += &record(&board, &moves, &mut rng);
        expected.push(line);
    }
    for ending in minebatch::Ending::NAMES {
        assert!(expected.iter().filter(|line| line.ends_with(ending)).count() > 5, "{ending}");
    }
    for level in SimdLevel::available() {
        let solver = Solver::new().simd(level).threads(3).chunk_size(50_000);
        let lines = |solver: Solver<'_>| scores(solver, &records, &SCORES);
        assert_eq!(lines(solver.clone()), expected);
        // The text of `ending` must stay with its row when others are dropped, or ranked.
        let won = Vec::from_iter(expected.iter().filter(|line| line.starts_with('1')).cloned());
        assert_eq!(lines(solver.clone().filter("won=1".parse().unwrap())), won);
        assert_eq!(lines(solver.top(7, Column::Won)), won[..7]);
    }
}

#[test]
fn our_own_moves_win_in_as_many_moves_as_their_column_says() {
    let mut rng = Rng(40);
    for column in [Column::Zini, Column::Optimum] {
        let (mut records, mut expected) = (String::new(), Vec::new());
        for n in 0..4000 {
            let small = (1 + rng.below(10), 1 + rng.below(10), 3 + rng.below(8));
            let (rows, cols, rarity) = if n % 40 == 0 { (16, 30, 5) } else { small };
            let board = Board::from_fn(rows, cols, |row, col| {
                (row, col) != (0, 0) && rng.below(rarity) == 0
            })
            .unwrap();
            let moves = Vec::from_iter(
                board.moves(column).unwrap().iter().map(|made| (made.action, made.row, made.col)),
            );
            records += &record(&board, &moves, &mut rng);
            expected.push(format!("won,0,0,{}", board.metric(column).unwrap()));
        }
        let found = scores(
            Solver::new(),
            &records,
            &[Column::Ending, Column::Illegal, Column::WrongFlags, Column::Moves],
        );
        for ((found, expected), record) in found.iter().zip(&expected).zip(records.lines()) {
            assert_eq!(found, expected, "{column}: {record}");
        }
        assert_eq!(found.len(), expected.len());
    }
}

#[test]
fn every_spelling_of_a_move() {
    let shell = Shell::new();
    let solve = |moves: &str, flags: &str, status| {
        shell.write(
            "a.jsonl",
            format!(r#"{{"board": ["*..", "..*"], "at": [0, 1], "g": {moves}}}"#).as_bytes(),
        );
        let (out, err) =
            shell.run(&format!("solve a.jsonl -c moves,flags,illegal {flags}"), status);
        out.lines().nth(1).map_or(err, str::to_owned)
    };
    for flag in [
        r#""FLAG 0 0""#,
        r#""mark: 0, 0""#,
        r#""R(0,0)""#,
        r#""0 0 flag""#,
        r#""('flag', 0, 0)""#,
        "[0, 0, 1.0]",
        r#"["flag", [0, 0]]"#,
        r#"{"x": 0, "y": 0, "flag": true}"#,
        r#"{"row": 0, "column": 0, "r": 0.5, "what": "Mark", "kind": null}"#,
        r#"{"row": 0, "col": 0, "button": 1, "type": "flag"}"#,
        r#""{'action': 'R', 'row': 0, 'col': 0}""#,
    ] {
        assert_eq!(
            solve(&format!("[{flag}, \"\", null]"), "--game g --actions R=flag,1=flag", 0),
            "1,1,2",
            "{flag}"
        );
    }
    for unknown in [
        r#""R 0 0""#,
        "[0, 0, 1]",
        r#"{"row": 0, "col": 0, "type": "question"}"#,
        r#"{"row": 0, "col": 0, "button": 2}"#,
        r#"{"row": 0, "col": 0, "type": "click", "flag": true}"#,
    ] {
        assert_has(&solve(&format!("[{unknown}]"), "--game g", 1), "--actions");
    }
    for list in [
        r#""(0,1), (0,2)""#,
        r#""(0,1) (0,2)""#,
        r#""[0, 1], [0, 2]""#,
        r#""('open', 0, 1), ('open', 0, 2)""#,
    ] {
        assert_eq!(solve(list, "--game g", 0), "2,0,0", "{list}");
    }
    for start in ["--at 1,2", "--at-field at"] {
        for list in ["[[0, 1], [0, 2]]", "[[0, 2]]"] {
            assert_eq!(solve(list, &format!("--game g {start}"), 0), "2,0,0");
        }
    }
    assert_eq!(solve(r#"[{"do": {"it": "flag 0 0"}}, {}]"#, "--game g.do.it", 0), "1,1,1");
    assert_has(&solve(r#"[{"do": [0, 1]}]"#, "--game g.od", 1), "`g.od`");
    assert_has(&solve("[]", "--game g --actions L=click,L=flag", 2), "two meanings");
}

#[test]
fn a_flag_on_a_position() {
    let shell = Shell::new();
    let record =
        |chosen: &str| format!("{{\"board\": [\"?1?1?\", \"?????\"], \"m\": \"{chosen}\"}}\n");
    shell.write("a.jsonl", ["flag 1 1", "open 1 1", "flag 0 1"].map(record).concat().as_bytes());
    shell.write("b.jsonl", br#"{"board": ["?1"], "m": "flag 0 0"}"#);
    shell.write("c.jsonl", record("chord 0 1").as_bytes());
    let line = "--move m --total 1 -c move_legal,move_best,move_risk --where move_legal=1";
    assert_eq!(
        shell.ok(&format!("solve a.jsonl b.jsonl {line}")),
        "move_legal,move_best,move_risk\n1,0,1.000000\n1,1,0.000000\n1,1,0.000000\n"
    );
    assert_has(&shell.run(&format!("solve c.jsonl {line}"), 1).1, "has no flags");
}

#[test]
fn models_are_compared_with_standard_errors() {
    let shell = Shell::new();
    let game = |(model, row): (&str, usize)| {
        format!("{{\"model\": \"{model}\", \"board\": [\".\", \"*\"], \"g\": [[{row}, 0]]}}\n")
    };
    shell.write(
        "a.jsonl",
        [("big", 0), ("big", 0), ("big", 1), ("big", 1), ("<tiny>", 0)]
            .map(game)
            .concat()
            .as_bytes(),
    );
    let text = shell.ok("stats a.jsonl --game g --group-by model --plot a.svg");
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    assert_eq!(
        words,
        "5 boards model boards metric mean se sd <tiny> 1 won 1.0000 - 0.0000 big 4 won 0.5000 0.2887 0.5000"
    );
    assert_has(&shell.read("a.svg"), "&lt;tiny&gt;");
    assert_has(&shell.ok("stats a.jsonl --game g -c won,moves"), "p50");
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
    assert_has(&shell.run("solve b.jsonl --game g", 1).1, "--actions");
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
