//! Runs that would be wrong under default settings: each is read rightly, or is an error.

use minebatch::{Column, Generator, Input, InputFormat, Solver};

use crate::{
    shell::Shell,
    support::{Rng, assert_has, gzip, npy, read, read_as, table},
    text::{BOTH, FIRST},
};

fn under(mine: &str) -> Solver<'static> {
    Solver::new().mine([mine])
}

fn grids(mine: &str) -> Solver<'static> {
    under(mine).input_format(InputFormat::Grids)
}

fn position(solver: &Solver<'_>, text: impl AsRef<[u8]>) -> String {
    read_as(solver, text.as_ref(), Column::Position)
}

#[test]
fn what_is_probably_no_layout_is_refused_unless_taken_as_is() {
    let pairs = npy("|u1", false, "3, 2", [0, 0, 2, 0, 1, 4]);
    for (solver, file, cause) in [
        (under("?"), &b"5x2x1\n?HHHH\n"[..], "in:1: the first row looks like a size"),
        (grids("1"), b"\n0,1,2\n0,2,1\n", "in:2: the first row could be a data frame's header"),
        (under("1"), b"[[0,0],[2,0],[1,4]]\n", "--pairs and --shape"),
        (grids("1"), b"0 0\n2 0\n1 4\n", "--pairs and --shape"),
        (under("1"), &pairs, "--pairs and --shape"),
        (under("*"), b"1*?\n13?\n", "row 2, column 2 contradicts"),
        (under("*"), &gzip(b"1*?\n13?\n"), "row 2, column 2 contradicts"),
        (under("-1"), b"{\"board\":[[0,2,-1],[2,4,-1]]}", "may be positions"),
        (under("M"), b"some\nnote\n", "`M` never occurs"),
        (Solver::new(), b"##\n##\n\n##\n##\n", "nothing but `#`"),
    ] {
        let refused = read_as(&solver, file, Column::Board);
        assert!(refused.starts_with("error: "), "{refused}");
        assert_has(&refused, cause);
        assert_has(&refused, "--as-is");
        let taken = read_as(&solver.as_is(true), file, Column::Board);
        assert!(taken.starts_with("#1 b=") && !taken.contains("error"), "{taken}");
    }
    assert_has(&read(&pairs), "--pairs");
    let late = "ab\ncd\n\n".repeat(40);
    assert_has(&read_as(&under("M"), late.as_bytes(), Column::Mines), "error: in: the mine symbol");
    assert!(!read_as(&under("M"), (late + "M\n").as_bytes(), Column::Mines).contains("error"));
}

#[test]
fn true_layouts_pass_the_checks() {
    for (mine, board) in [
        ("*", "0 1 2 *\n0 1 * 2\n"),
        ("x", "1x1\n111\n"),
        ("9", "[[9,2],[2,9],[1,1]]"),
        ("1", "[[1,0],[0,0],[0,1]]"),
        ("-1", "[[-1,15],[16,17],[18,19]]"),
        ("*", "b=33&m=4s\n"),
        ("*", "Width: 3\nHeight: 2\nMines: 2\nBoard:\n00*\n*00\n"),
    ] {
        let found = read_as(&under(mine).strict(true), board.as_bytes(), Column::Board);
        assert!(found.starts_with("#1 b=") && found.lines().count() == 1, "{board}: {found}");
    }
}

#[test]
fn labels_are_dropped() {
    for text in [
        "0,1,2\n.,.,*\n.,.,*\n*,*,.\n",
        "0\t1\t2\r\n0\t0\t1\r\n0\t0\t1\r\n1\t1\t0\r\n",
        ",0,1,2\n0,0,0,1\n1,0,0,1\n2,1,1,0\n",
        "   1 2 3\n1  . . *\n2  . . *\n3  * * .\n",
    ] {
        assert_eq!(read(text), FIRST, "{text}");
    }
    assert_eq!(read("  0 1 2\n0 . . *\n1 . . *\n2 * * .\n\n  0 1\n0 * .\n1 . .\n"), BOTH);
    assert_has(&read("  1 2 3\n1 . . *\n3 . . *\n"), "in:3: case 1: expected a row that begins");
    for text in ["0,1,2\n1,?,?\n1,?,?\n", "  1 2 3\n1 1 ? ?\n2 1 ? ?\n"] {
        assert_eq!(position(&Solver::new(), text), "#1 1??/1??\n", "{text}");
    }
}

#[test]
fn titled_files_may_be_joined() {
    let found = read("Set A\n3 3\n..*\n..*\n**.\n0 0\nSet B\n2 2\n*.\n..\n0 0\n");
    assert!(found.starts_with(BOTH) && !found.contains("all that follows"), "{found}");
    assert_has(&read("1\n2\n*.\n..\nSet B\n1\n2\n*.\n..\n"), "error");
    assert_has(&read("2\n3\n..*\n...\n"), "the size is on two lines");
}

#[test]
fn csv_rows_that_would_shift_or_vanish_are_bad() {
    let extra = b"id,board\na,b=11,c\nb,b=11,\n";
    let swallowed = b"note,board\n\"a,b=11\nb,b=11\n5\",b=11\n";
    for file in [&extra[..], swallowed] {
        assert!(read(file).starts_with("error: in:2"), "{}", read(file));
        assert!(read_as(&Solver::new().as_is(true), file, Column::Mines).starts_with("#1 0\n"));
    }
    assert_eq!(read("prompt,board\n\"Look, then\nclick, once\nnow\",b=11\n"), "#1 b=11&m=0\n");
}

#[test]
fn positions_keep_all_their_cells() {
    assert_eq!(position(&Solver::new().closed([""]), "1,,\n,,\n"), "#1 1??/???\n");
    assert_eq!(position(&Solver::new(), "2\n2\n1?\n??\n1\n?\n"), "#1 1?/??\n#2 ?\n");
    for text in ["1*\n**\n", "[[1,-1],[-1,-1]]"] {
        assert_has(&position(&Solver::new(), text), "name it with --closed");
        assert_eq!(position(&Solver::new().as_is(true), text), "#1 1*/**\n");
    }
}

#[test]
fn keeping_going_finds_the_next_position_or_says_what_it_skips() {
    let solver = Solver::new().keep_going(true);
    let found = position(&solver, "2 3\n1?x\n1??\n2 3\n1??\n1??\n");
    assert!(found.starts_with("#2 1??/1??\nskipped: in:2"), "{found}");
    let found = position(&solver, "1 3\nx1?\n1 3\n?1?\n");
    assert!(found.starts_with("#2 ?1?\nskipped: in:2"), "{found}");
    let found = read_as(&solver, b"[[0]]\n[[0,\n}\n[[1]]\n", Column::Mines);
    assert_has(&found, "the rest of the file is skipped");
}

#[test]
fn revealed_boards_are_never_lost_unseen() {
    let shell = Shell::new();
    let games = "--random beginner -n 100 --seed 1 --first-click safe --reveal 80%";
    for line in ["counts -f json", "counts -f plain", "counts -o a.npy", "odds -f json"] {
        assert_has(&shell.run(&format!("{line} {games}"), 1).1, "the game is lost");
        shell.ok(&format!("{line} {games} --limit 50"));
    }
    shell.ok(&format!("counts {games} --limit 3 -f plain -o a.txt"));
    assert_eq!(shell.ok("solve a.txt --closed ? -c rows -f judge"), "#1 9\n#2 9\n#3 9\n");
    assert_has(&shell.run(&format!("convert {games}"), 2).1, "what a player sees");
    assert_has(&shell.run("stats --random expert -n 9 --seed 1 -c won", 2).1, "--first-click");
    shell.run("stats --random expert -n 9 --seed 1 -c won --first-click none", 0);
}

#[test]
fn messages_name_the_cause() {
    let shell = Shell::new();
    shell.write("a.txt", b"?1?\n");
    shell.ok("odds a.txt --total 1 -o a.jsonl");
    assert_has(&shell.run("odds a.jsonl --total mines", 1).1, "--field position");
    shell.write("b.txt", b"1 ?\n\n3 ?\n");
    assert_has(&shell.run("solve b.txt -c safe", 1).1, "blank line");
    shell.write("c.jsonl", b"\n{\"board\":[\"?1?\"],\"m\":[2,1]}\n");
    let (_, err) = shell.run("solve c.jsonl --total 1 --move m --coords xy1 -c move_risk", 1);
    assert_has(&err, "c.jsonl:2");
    assert_has(&err, "[2, 1]");
    shell.write("dir/a", b"");
    assert_has(&shell.run("solve two.txt -o dir", 1).1, "folder");
    assert_eq!(shell.ok("solve a.txt --total 1 --where risk>1e-3 -c case -f judge"), "#1 1\n");
    shell.write("bricks/_committed_1", b"{\"added\":[\"a.txt\"]}");
    shell.write("bricks/a.txt", b".\n");
    assert_eq!(shell.ok("solve bricks -f judge"), "#1 1\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_long_field_beside_every_cell_takes_little_memory() {
    let shell = Shell::new();
    let record = |len: usize| {
        format!("{{\"prompt\":\"{}\",\"board\":{:?}}}\n", "x".repeat(len), vec!["?".repeat(30); 16])
    };
    shell.write("a.jsonl", record(5000).repeat(400).as_bytes());
    assert!(shell.peak_memory("odds a.jsonl --total 99 --with prompt -j 8") < 200 << 20);
    shell.write("b.jsonl", record(10_000).repeat(2).as_bytes());
    let long = shell.ok("odds b.jsonl --total 99 --with prompt").replace('x', "");
    let plain = shell.ok("odds b.jsonl --total 99");
    assert!(long.lines().skip(1).map(|line| &line[1..]).eq(plain.lines().skip(1)));
}

#[cfg(feature = "parquet")]
#[test]
fn copied_records_keep_their_ids_and_types() {
    let shell = Shell::new();
    shell.write("in/split=a/0.parquet", include_bytes!("../../data/writers/pandas_nulls.parquet"));
    shell.write("in/split=b/0.parquet", include_bytes!("../../data/writers/pandas.parquet"));
    assert_eq!(shell.run("filter in -o out.parquet", 0).1, "");
    assert_eq!(
        shell.ok("solve out.parquet --with id,split,level,seed,score -c mines"),
        "id,split,level,seed,score,mines\n0,a,,,,0\n\
         10,b,hard,4611686018427387905,0.5,0\n12,b,easy,,1.5,1\n"
    );
    // The footer ends with each column's order, of which only the first kind is known to all readers.
    let file = std::fs::read(shell.path("out.parquet")).unwrap();
    assert!(file[..file.len() - 9].ends_with(&[0x1c, 0, 0].repeat(6)));
}

/// A printed puzzle: a share of the safe cells of a random board, and the number of its mines.
fn puzzle(spec: &str, shown_per_cent: usize) -> (String, u64) {
    let (board, mut rng) = (Generator::new(spec.parse().unwrap(), 1).board(1), Rng(1));
    let (mut text, counts) = (String::new(), board.counts());
    for row in 0..board.rows() {
        for col in 0..board.cols() {
            let is_shown = !board.is_mine(row, col) && rng.below(100) < shown_per_cent;
            text.push(if is_shown {
                char::from(b'0' + counts[row * board.cols() + col])
            } else {
                '?'
            });
        }
        text.push('\n');
    }
    (text, board.mines())
}

#[test]
fn large_puzzles_fit_the_default_effort() {
    for (spec, shown) in [("200x200/15%", 20), ("200x200/20%", 30), ("200x200/20%", 40)] {
        let (text, mines) = puzzle(spec, shown);
        let solve =
            |solver: Solver<'_>, columns| table(&solver, Input::bytes(text.as_bytes()), columns);
        let certain = [Column::Solutions, Column::Safe, Column::Forced];
        assert_eq!(solve(Solver::new().total(mines), &certain), solve(Solver::new(), &certain));
        assert_eq!(solve(Solver::new().total(mines), &certain[..1]), [[2]]);
    }
}
