//! A run that succeeds has read every board as it was meant, and every flag has found what it names.

use std::{
    collections::BTreeSet,
    ops::ControlFlow,
    sync::{Mutex, mpsc},
    time::Duration,
};

use minebatch::{
    Board, Column, Error, Event, Game, Input, Need, Reason, Solver, Start, TableFormat,
};
use rayon::prelude::*;

use crate::{
    shell::Shell,
    support::{Rng, assert_has, npy, random, read, read_as},
};

/// An npz of stored members.
fn npz(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut zip = rawzip::ZipArchiveWriter::new(&mut file);
    for (name, content) in members {
        let (mut entry, config) = zip.new_file(*name).start().unwrap();
        let mut member = config.wrap(&mut entry);
        std::io::Write::write_all(&mut member, content).unwrap();
        let (_, descriptor) = member.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    zip.finish().unwrap();
    file
}

type Files<'a> = &'a [(&'a str, &'a [u8])];
type Setup = fn(Solver<'_>) -> Solver<'_>;

#[test]
fn every_warning_leaves_the_output_whole() {
    let zipped = npz(&[("board.npy", &npy("|b1", false, "1, 2", [1, 0])), ("notes.txt", b"hello")]);
    let plain: Setup = |solver| solver;
    // Each input is one board, `*.`, which must come out.
    let runs: [(Reason, Files<'_>, Setup); 11] = [
        (Reason::IgnoredText, &[("a.txt", b"My boards\n1 2\n*.\n")], plain),
        (Reason::IgnoredText, &[("a.txt", b"1 2\n*.\n0 0\nField #1:\n*1\n")], plain),
        (Reason::IgnoredText, &[("a.csv", b"My boards\nid,board\n1,b=21&m=g\n")], plain),
        (Reason::EmptyRecord, &[("a.jsonl", b"[]\n[[1,0]]\n")], plain),
        (Reason::UnknownFormat, &[("a.txt", b"*.\n"), ("b.md", b"Some notes\n")], plain),
        (Reason::LeftOut, &[("a.npz", &zipped)], plain),
        (Reason::DeltaTable, &[("a.txt", b"*.\n"), ("_delta_log/0.json", b"{}")], plain),
        (Reason::Formula, &[("a.csv", b"id,board\n=1,b=21&m=g\n")], |solver| solver.carry(["id"])),
        (Reason::FewMatches, &[("a.txt", b"*.\n")], |solver| solver.limit(2)),
        (Reason::UnusedStart, &[("a.txt", b"*.\n")], |solver| solver.start(Start::At(0, 1))),
        (Reason::StartOnMine, &[("a.txt", b"*.\n")], |solver| {
            solver.start(Start::At(0, 0)).filter("logic=5".parse().unwrap())
        }),
    ];
    for (reason, files, setup) in runs {
        let (shell, warnings, mut table) = (Shell::new(), Mutex::new(Vec::new()), Vec::new());
        files.iter().for_each(|(name, content)| shell.write(&format!("in/{name}"), content));
        let solver = setup(Solver::new()).on_event(|event| {
            if let Event::Warning(warning) = event {
                warnings.lock().unwrap().push(warning.reason());
            }
            ControlFlow::Continue(())
        });
        let input = Input::matching([shell.path("in")], ["*"]).unwrap();
        solver.solve(input, &[Column::Case, Column::Board], TableFormat::Csv, &mut table).unwrap();
        let table = String::from_utf8(table).unwrap();
        assert_eq!(*warnings.lock().unwrap(), [reason], "{files:?}");
        assert!(
            table.lines().count() == 2 && table.ends_with("1,b=21&m=g\n"),
            "{reason:?}: {table}"
        );
    }
    let listed = BTreeSet::from_iter(runs.map(|(reason, ..)| reason));
    assert_eq!(listed, BTreeSet::from_iter(Reason::OF_WARNINGS.iter().copied()));
}

#[test]
fn ignored_text_may_hold_no_board() {
    let cases = [
        ("1\n1\n*\n#1 0\n1\n2\n*.\n..\n", "in:6: a board begins here"),
        ("1 1\n*\n0 0\nField #1:\n*\n\n2 2\n..\n.*\n", "in:7: a board begins here"),
        ("1 1\n*\n0 0\nField #1:\n*\n1 2 1\n*.\n", "in:6: a board begins here"),
        ("1 2\n10\n0 0\n#1 1\n1 2\n01\n", "in:5: a board begins here"),
        ("id,layout\n1,b=33&m=4s\nid,board\n2,b=22&m=8\n", "in:2: this board is above the header"),
        ("id;grid\n1;\"[[0,1]]\"\nid;board\n2;b=22&m=8\n", "in:2: this board is above the header"),
        ("Boards\n1 2\n*.\nid,board\n2,b=22&m=8\n", "in:2: this board is above the header"),
    ];
    for (text, expected) in cases {
        let refused = read(text);
        assert_has(&refused, &format!("error: {expected}"));
        assert_has(&refused, "--as-is");
        let taken = read_as(&Solver::new().as_is(true), text.as_bytes(), Column::Case);
        assert!(taken.starts_with("#1 1\nwarning: ") && !taken.contains("error"), "{taken}");
    }
    for answers in ["#1 0\n", "Done\n1\n1\n2\n", "Field #1:\n*100\n2210\n1*10\n"] {
        assert!(!read(format!("1 1\n*\n0 0\n{answers}")).contains("error"), "{answers}");
    }
    let letters = Solver::new().mine(["M"]).input_format("rect".parse().unwrap());
    let mistyped = read_as(&letters, b"x2 3\nMEE\nEEE\n1 1\nM\n", Column::Case);
    assert_has(&mistyped, "error: in:2: these lines look like rows");
}

#[test]
fn a_faulty_board_in_a_folder_is_not_passed_over() {
    let shell = Shell::new();
    let files = [
        ("a.txt", "x..\n..*\n"),
        ("b.TXT", "*.\n"),
        ("LICENSE.txt", "Free to use\n"),
        ("out.txt", "Case #1: 1\n"),
        ("w.png", "\x01"),
        ("x.png", "\x01"),
    ];
    files.iter().for_each(|(name, text)| shell.write(&format!("in/{name}"), text.as_bytes()));
    let (_, error) = shell.run("solve in -o out.csv", 1);
    ["error: in", "a.txt:1:1: unknown cell `x`", "--glob"]
        .iter()
        .for_each(|part| assert_has(&error, part));
    assert!(!shell.path("out.csv").exists());

    let (out, messages) = shell.run("solve in -f judge --keep-going", 1);
    assert_eq!(out, "#1 1\n");
    assert_has(&messages, "a.txt:1:1");
    let (_, warning) = shell.run("solve in --glob !a.txt", 0);
    assert_has(
        &warning.replace('\\', "/"),
        "4 files of no known format: in/LICENSE.txt, in/out.txt, in/w.png, …",
    );
    assert_has(&shell.run("solve in --as-is", 0).1, "passed over 5 files");
}

#[test]
fn every_named_field_must_exist_once() {
    let shell = Shell::new();
    shell.write("a.csv", b"id,board,easy_board,n,n\n1,b=22&m=8,b=22&m=0,2,3\n");
    shell.write("a.jsonl", b"{\"id\":1,\"board\":[[0,1]]}\n");
    shell.write("b.jsonl", b"{\"name\":\"b\",\"source\":\"web\",\"board\":[[0,1]]}\n");
    shell.ok("convert a.jsonl --with id -o a.parquet");
    for (line, message) in [
        ("a.jsonl --with ID", "no record has the field `ID`"),
        ("a.csv --with name", "there is no column `name`"),
        ("a.parquet --with name", "there is no column `name`"),
        ("a.csv a.parquet --with name", "no record has the field `name`"),
        ("two.txt --with id", "this format has none"),
        ("a.csv --field easy_bord", "there is no column `easy_bord`"),
        ("a.csv --with n", "the column `n` twice"),
    ] {
        assert_has(&shell.run(&format!("solve {line} -o out.csv"), 1).1, message);
    }
    assert_eq!(shell.ok("solve a.csv --with n -c case --as-is"), "n,case\n2,1\n");
    assert_eq!(shell.ok("solve a.csv b.jsonl --with name -c case"), "name,case\n,1\nb,2\n");

    assert_has(&shell.run("stats b.jsonl --group-by source", 1).1, "--group-by .source");
    for (line, group) in [
        ("b.jsonl --group-by .source", "web"),
        ("b.jsonl --group-by source --as-is", "b.jsonl"),
        ("a.jsonl --group-by source", "a.jsonl"),
    ] {
        assert_has(&shell.ok(&format!("stats {line} -f csv")), &format!("\n{group},clicks,1,1\n"));
    }
}

#[test]
fn the_group_without_a_value_is_not_merged_with_the_word_none() {
    let shell = Shell::new();
    shell.write("a.jsonl", b"{\"k\":\"none\",\"board\":[[0]]}\n{\"k\":null,\"board\":[[1]]}\n");
    let json: serde_json::Value = shell.ok("stats a.jsonl --group-by k -f json").parse().unwrap();
    assert_eq!(json["groups"].as_object().unwrap().len(), 2);
}

#[test]
fn a_mine_symbol_must_occur_unless_every_cell_is_plainly_safe() {
    let solver = Solver::new().mine(["x"]).input_format("grids".parse().unwrap());
    let clicks = |solver: &Solver<'_>, text: &str| read_as(solver, text.as_bytes(), Column::Clicks);
    let blank = "..\n..\n\n".repeat(40);
    assert_has(&clicks(&solver, "XX\nXX\n"), "error: in: the mine symbol `x` never occurs");
    assert_has(
        &clicks(&solver, &format!("{blank}XX\n")),
        "error: in: the mine symbol `x` never occurs",
    );
    assert!(clicks(&solver, &blank).ends_with("#40 1\n"));
    assert!(clicks(&solver, &format!("{blank}x.\n")).ends_with("#41 1\n"));
    assert_eq!(clicks(&solver, "00\n00\n"), "#1 1\n");
    assert_eq!(clicks(&solver.clone().safe(["X"]), "XX\nXX\n"), "#1 1\n");
    assert_eq!(clicks(&solver.as_is(true), "XX\nXX\n"), "#1 1\n");
    assert_eq!(clicks(&Solver::new().mine(["1"]), "[[false,false]]"), "#1 1\n");
}

#[test]
fn a_matrix_of_characters_in_wide_strings_is_refused() {
    let cells = "*..*".chars().flat_map(|cell| [cell as u32, 0, 0, 0]).flat_map(u32::to_le_bytes);
    let file = npz(&[("board.npy", &npy("<U4", false, "2, 2", cells))]);
    assert_has(&read(&file), "error: in: each row of this matrix of strings");
    assert_eq!(read_as(&Solver::new().as_is(true), &file, Column::Cols), "#1 1\n#2 1\n");
}

#[test]
fn spaces_that_look_like_cells_are_refused() {
    let (plain, letters) = (Solver::new(), Solver::new().mine(["M"]));
    for (solver, text) in [
        (&plain, " * \n  *\n*  \n"),
        (&plain, " * \r\n * \r\n * \r\n"),
        (&plain, "***\n   \n***\n"),
        (&plain, "* *\n * \n"),
        (&plain, "2 3\n * \n  *\n"),
        (&plain, "{\"board\": \" * \\n  *\"}"),
        (&plain, "[\" * \", \"  *\"]"),
        (&letters, "M1  \n11  \n  11\n  1M\n"),
    ] {
        let refusal = read_as(solver, text.as_bytes(), Column::Case);
        assert!(
            refusal.starts_with("error: ") && refusal.contains("--safe"),
            "{text:?}: {refusal}"
        );
    }
    assert_eq!(read_as(&plain.clone().as_is(true), b" * \n  *\n", Column::Cols), "#1 1\n");
    for (solver, text) in
        [(&plain, " *. \n  .*\n"), (&plain, "* *\n* *\n"), (&letters, " M 1 \n 1 1 \n")]
    {
        assert_eq!(read_as(solver, text.as_bytes(), Column::Cols), "#1 2\n", "{text:?}");
    }
}

#[test]
fn boards_with_spaces_for_safe_cells_read_as_with_dots() {
    let boards = Rng(37).boards(6, 70);
    let rows =
        |board: &Board| Vec::from_iter(board.to_string().lines().map(|row| row.replace('.', " ")));
    let spellings: [fn(&Board, Vec<String>) -> String; 6] = [
        |_, rows| rows.join("\n") + "\n\n",
        |_, rows| rows.join("\r\n") + "\r\n\r\n",
        |board, rows| format!("{} {}\n{}\n", board.rows(), board.cols(), rows.join("\n")),
        |_, rows| format!("{{\"board\":{:?}}}\n", rows.join("\n") + "\n"),
        |_, rows| format!("{{\"board\":{rows:?}}}\n"),
        |_, rows| {
            let cells = |row: &String| Vec::from_iter(row.chars().map(String::from)).join(",");
            Vec::from_iter(rows.iter().map(cells)).join("\n") + "\n\n"
        },
    ];
    let expected = read(crate::support::rect(&boards));
    for spell in spellings {
        let text = String::from_iter(boards.iter().map(|board| spell(board, rows(board))));
        assert_eq!(read_as(&Solver::new().safe([" "]), text.as_bytes(), Column::Board), expected);
    }
}

#[test]
fn with_a_safe_symbol_any_other_cell_is_an_error() {
    let board = |solver: &Solver<'_>, bytes: &[u8]| read_as(solver, bytes, Column::Board);
    let (letters, zeros) = (Solver::new().mine(["M"]).safe(["E"]), Solver::new().safe(["0"]));
    let numbers = Solver::new().mine(["-1"]).safe(["99"]);
    let expected = "#1 b=22&m=g\n";
    for (solver, good, bad) in [
        (&letters, &b"ME\nE1\n"[..], &b"ME\nEF\n"[..]),
        (&letters, b"2 2\nM E\nE E\n", b"2 2\nM E\nE 9\n"),
        (&letters, b"[\"ME\",\"EE\"]", b"[\"ME\",\"E.\"]"),
        (&letters, b"[[\"M\",\"E\"],[\"E\",\"E\"]]", b"[[\"M\",\"E\"],[\"E\",null]]"),
        (&zeros, b"[[1,0],[0,0]]", b"[[1,0],[0,9]]"),
        (&zeros, b"*0\n00\n", b"*0\n0.\n"),
        (
            &zeros,
            &npy("|u1", false, "2, 2", [1, 0, 0, 0]),
            &npy("|u1", false, "2, 2", [1, 0, 0, 200]),
        ),
        (
            &numbers,
            &npy("|i1", false, "2, 2", [255, 99, 1, 99]),
            &npy("|i1", false, "2, 2", [255, 99, 1, 98]),
        ),
    ] {
        assert_eq!(board(solver, good), expected, "{}", good.escape_ascii());
        assert_has(&board(solver, bad), "is neither a mine, a safe cell nor a number from 0 to 8");
    }
    assert_eq!(board(&Solver::new().safe(["."]), b"[[true,false],[false,false]]"), expected);
    assert_eq!(board(&letters, b"b=22&m=g\n"), expected);
    assert_has(&board(&Solver::new().mine(["x"]).safe(["x"]), b"x\n"), "both --mine and --safe");
    assert_has(&read_as(&zeros, b"?1\n", Column::Closed), "--safe is for layouts");
}

#[test]
fn games_for_the_caller_never_use_a_built_in_player() {
    let refusal = |solver: Solver<'_>, input, columns: &[Column]| {
        solver.games(input, columns, |_, _| {}).unwrap_err().to_string()
    };
    assert_has(&refusal(Solver::new(), random("beginner", 9), &[]), "first_click");
    for &column in Column::ALL.iter().filter(|column| column.needs(Need::Game)) {
        let (solver, input) = (Solver::new().start(Start::At(0, 0)), || Input::bytes(b".*\n"));
        assert_has(&refusal(solver.clone(), input(), &[column]), "once the games have been played");
        if column.is_numeric() {
            assert_has(
                &refusal(solver.top(1, column), input(), &[]),
                "once the games have been played",
            );
        }
    }
}

#[test]
fn scoring_can_be_cancelled() {
    // Each of these clicks takes an analysis of the whole board.
    let board = Board::from_fn(1000, 1000, |row, col| (row + col) % 2 == 1).unwrap();
    let mut game = Game::new(&board);
    (0..1000).step_by(4).for_each(|n| _ = game.click(n, n));
    let solver = Solver::new().effort(1 << 20).on_event(|_| ControlFlow::Break(()));
    assert_eq!(solver.score(&vec![game; 8]).unwrap_err().reason(), Reason::Cancelled);
}

struct ParallelWriter;

impl std::io::Write for ParallelWriter {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        Ok(parallel_sum().min(bytes.len() as u64) as usize)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

fn parallel_sum() -> u64 {
    (0..20_000u32).into_par_iter().with_max_len(2000).map(u64::from).sum()
}

#[test]
fn the_callers_code_may_use_rayon() {
    let (done, has_ended) = mpsc::channel();
    std::thread::spawn(move || {
        for round in 0..60 {
            let (solver, mut sums) = (Solver::new().threads(3 + round % 4), 0);
            let sink = |sum| {
                let (sender, receiver) = mpsc::channel();
                rayon::spawn(move || sender.send(parallel_sum()).unwrap());
                sums += u64::from(receiver.recv().unwrap() == sum);
                Ok::<_, Error>(ControlFlow::Continue(()))
            };
            solver.map(random("beginner", 100), |_, _| parallel_sum(), sink).unwrap();
            assert_eq!(sums, 100);
            let (solver, input) = (solver.chunk_size(500), random("beginner", 100));
            solver.solve(input, &[Column::Clicks], TableFormat::Csv, ParallelWriter).unwrap();
        }
        done.send(()).unwrap();
    });
    has_ended.recv_timeout(Duration::from_secs(300)).expect("the runs hang or fail");
}

#[cfg(target_os = "linux")]
#[test]
fn large_boards_share_one_budget_of_working_memory() {
    let shell = Shell::new();
    let record = "{\"mines\":[[1,1]],\"moves\":[[0,0],[0,1]]}\n";
    shell.write("games.jsonl", record.repeat(24).as_bytes());
    let peak = |threads| {
        shell.peak_memory(&format!(
            "solve games.jsonl --pairs mines --shape 4096,4096 --game moves -j {threads}"
        ))
    };
    let (one, many) = (peak(1), peak(24));
    assert!(many < 7 * one, "{one} and {many}");
}
