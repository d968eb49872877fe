//! Files that once read wrongly without a word, or were refused though they are ordinary.

use minebatch::{Board, BoardFormat, Column, Input, InputFormat, Solver};

use crate::{
    shell::Shell,
    support::{assert_has, gzip, npy, read, read_as, rect},
    text::{BOTH, FIRST},
};

fn with(mines: &[&str], format: Option<InputFormat>, text: impl AsRef<[u8]>) -> String {
    let solver =
        format.into_iter().fold(Solver::new().mine(mines.iter().copied()), Solver::input_format);
    read_as(&solver, text.as_ref(), Column::Board)
}

#[test]
fn text_of_zeros_and_ones_needs_no_flag() {
    for text in [
        "001\n001\n110\n\n10\n00\n",
        "0 0 1\n0 0 1\n1 1 0\n\n1 0\n0 0\n",
        "0,0,1\r\n0,0,1\r\n1,1,0\r\n,,\r\n1,0,\r\n0,0,\r\n",
        "0.0 0.0 1.0\n0.0 0.0 1.0\n1.000e+00 1.0 0.0\n\n1.0 0.0\n0.0 0.0\n",
        "3 3\n001\n001\n110\n2 2\n10\n00\n0 0\n",
        "2\n3 3\n0 0 1\n0 0 1\n1 1 0\n2 2\n1 0\n0 0\n",
        "2\n3\n001\n001\n110\n2\n10\n00\n",
    ] {
        assert_eq!(read(text), BOTH, "{text}");
    }
    // The first line of each could be a header.
    assert_eq!(read("10\n00\n"), "#1 b=22&m=g\n");
    assert_eq!(read("1 0\n0 0\n"), "#1 b=22&m=g\n");
    assert_eq!(read("1 1\n1\n"), "#1 b=11&m=g\n");
    assert_eq!(read("1\n1\n0\n"), "#1 b=11&m=0\n");
    assert_eq!(read("0 0\n0 0\n"), "");
    assert_has(
        &read("0 1 0\n0 2 0\n"),
        "in:2:3: case 1: unknown cell `2`; say which value is a mine with --mine",
    );
    assert_has(&read("0 1 0\n0 * 0\n"), "unknown cell `*`");
}

#[test]
fn a_world_has_its_own_first_line() {
    assert_eq!(read("3 3\n1 3\n0 0 1 \n0 0 1 \n1 1 0 \n"), FIRST);
    assert_eq!(read("2 2\n2 1\n1 0\n0 0\n"), "#1 b=22&m=g\n");
    assert_eq!(read("2 2\n1 1\n0 0\n0 1\n"), "#1 b=22&m=2\n");
    assert_eq!(read("2 2\n1 1\n0 1\n0 0\n"), "#1 b=22&m=q\n");
    assert_has(
        &read("3 3\n4 3\n0 0 1\n0 0 1\n1 1 0\n"),
        "in:2: case 1: the first click is outside",
    );
    assert_has(&read("3 3\n1 3\n0 0 1\n0 0 1\n"), "row 3 of 3 is missing");
}

#[test]
fn several_mine_symbols() {
    assert_eq!(with(&["M", "X"], None, "EEM\nEEX\nXME\n"), FIRST);
    assert_eq!(with(&["M", "X", "Y"], None, "E E M\nE E X\nY M E\n"), FIRST);
    assert_eq!(with(&["-1", "9"], None, "[[0,2,-1],[2,4,9],[9,-1,2]]"), FIRST);
    assert_eq!(
        with(&["-1", "9"], None, npy("|i1", false, "3, 3", [0, 2, 255, 2, 4, 9, 9, 255, 2])),
        FIRST
    );
    assert_eq!(
        read_as(&Solver::new().mine(["E"]).mine(["M"]), b"EEM\nEEM\nMME\n", Column::Board),
        FIRST
    );
}

#[test]
fn what_may_shift_the_index_gets_a_warning() {
    assert_has(&read("[[0]]\n[]\n[[1]]\n[ ]\n"), "warning: in:2:1: `[]` holds no board");
    assert_has(&read("[]\n[[0]]\n"), "warning: in:1:1: `[]` holds no board");
    assert_eq!(read("note,board\n\"a\n5\",b=11\n"), "#1 b=11&m=0\n");
}

#[test]
fn arrays_as_they_are_saved() {
    let cells = [0u8, 0, 1, 0, 0, 1, 1, 1, 0];
    let loud = npy("|b1", false, "3, 3", cells.map(|cell| cell * 255));
    assert_eq!(read(&loud), FIRST);
    assert_eq!(with(&["true"], None, &loud), FIRST);
    assert_eq!(
        with(&["false"], None, npy("|b1", false, "3, 3", cells.map(|cell| 7 - 7 * cell))),
        FIRST
    );
    assert_eq!(read(npy("|u1", false, "1, 1, 3, 3", cells)), FIRST);
    assert_eq!(read(npy("|u1", false, "1, 3, 3, 1", cells)), FIRST);
    assert_has(&read(npy("|u1", false, "1, 3, 1, 3", cells)), "a channel axis of length 1");
    assert_has(&read(loud.repeat(2)), "several arrays");
}

#[test]
fn an_empty_array_keeps_its_shape() {
    let shape = |solver: Solver<'_>, input| {
        let mut out = Vec::new();
        solver.convert(input, BoardFormat::Npy, &mut out).unwrap();
        String::from_utf8_lossy(&out).into_owned()
    };
    let empty = npy("|b1", false, "0, 4, 7", []);
    let generator = minebatch::Generator::new("7x4/3".parse().unwrap(), 1);
    let none = || Solver::new().filter("case=0".parse().unwrap());
    assert_has(&shape(Solver::new(), Input::bytes(&empty)), "(0, 4, 7)");
    assert_has(&shape(Solver::new(), Input::random(&generator, 0, 0)), "(0, 4, 7)");
    assert_has(&shape(none(), Input::random(&generator, 0, 5)), "(0, 4, 7)");
    assert_has(&shape(none(), Input::bytes(b"...\n...\n")), "(0, 2, 3)");
}

#[test]
fn players_formats_as_they_are_written() {
    assert_eq!(read("Width: 3\nHeight: 3\nBoard:\n00*\n00*\n**0\nEvents:\n"), FIRST);
    assert_eq!(read("B=33&M=4S\n"), FIRST);
    assert_eq!(read("BOARD\nB=33&M=4S\n"), FIRST);
}

#[test]
fn packed_files_are_read_or_named() {
    let text = b"3 3\n..*\n..*\n**.\n";
    assert_eq!(read([gzip(text), vec![0; 70_000]].concat()), FIRST);
    assert_has(&read([gzip(text), b"\0\0junk after the end".into()].concat()), "can't read");
    let mut tar = vec![0; 1024];
    tar[..5].copy_from_slice(b"a.txt");
    tar[257..262].copy_from_slice(b"ustar");
    for (file, cure) in [
        (&gzip(&tar)[..], "a tar archive; unpack it with `tar -xf"),
        (b"\xfd7zXZ\0\0\x04", "xz -dc"),
        (b"BZh91AY&SY", "bzip2 -dc"),
        (b"PK\x05\x06\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", "unzip"),
        (b"\x28\xb5\x2f\xfd\x00\xa8\x01\0\0", "--long=31"),
    ] {
        assert_has(&read(file), cure);
        assert_has(&with(&["1"], Some(InputFormat::Grids), file), cure);
    }
}

#[test]
fn folders_leave_out_what_is_hidden_or_not_asked_for() {
    let shell = Shell::new();
    for game in ["a", "b"] {
        shell.write(&format!("dir/{game}/layout.txt"), b"M.\n");
        shell.write(&format!("dir/{game}/state.txt"), b"??\n");
    }
    shell.write("dir/.ipynb_checkpoints/layout.txt", b"M.\n");
    shell.write("dir/a/._layout.json", b"\0\x05\x16\x07");
    let (out, err) = shell.run("solve dir --mine M -f judge", 1);
    assert_eq!(out.lines().count(), 1);
    assert_has(&err.replace('\\', "/"), "dir/a/state.txt: the mine symbol `M` never occurs");
    assert_has(&err, "--glob");
    for globs in ["layout.txt", "!state.*", "*/layout.txt", "dir/*/l* --glob nothing"] {
        assert_eq!(
            shell.ok(&format!("solve dir --mine M -f judge --glob {globs}")),
            "#1 1\n#2 1\n",
            "{globs}"
        );
    }
    assert_eq!(shell.ok("solve dir/.ipynb_checkpoints --mine M -f judge"), "#1 1\n");
    assert_has(&shell.run("solve dir --glob *.npy", 1).1, "no file in the folders matches");
    assert_has(&shell.run("solve dir", 1).1, "error: found 4 files, of no known format");
    assert_eq!(
        Solver::new()
            .measure(Input::optional([shell.path("dir/a/state.txt")]), &[], |_| {})
            .unwrap()
            .boards,
        0
    );
}

#[cfg(unix)]
#[test]
fn a_broken_link_is_an_error_in_its_place() {
    let shell = Shell::new();
    for name in ["a", "m", "z"] {
        shell.write(&format!("dir/{name}.txt"), b".\n");
    }
    for name in ["dir/n.txt", "dir/.hidden"] {
        std::os::unix::fs::symlink("nowhere", shell.path(name)).unwrap();
    }
    let (out, err) = shell.run("solve dir -f judge", 1);
    assert_eq!(out, "#1 1\n#2 1\n");
    assert_has(&err, "dir/n.txt: can't read: No such file or directory");
    assert_eq!(shell.run("solve dir -f judge --keep-going", 1).0, "#1 1\n#2 1\n#3 1\n");
    assert_eq!(shell.ok("solve dir -f judge --glob [az].txt"), "#1 1\n#2 1\n");
}

#[test]
fn flags_that_do_nothing_say_so_and_names_agree() {
    let shell = Shell::new();
    assert_has(&shell.run("gen beginner --seed 1 --at 5,5", 0).1, "warning: --at does nothing");
    assert_has(&shell.run("solve two.txt --at 1,1 --strict", 1).1, "error: --at does nothing");
    shell.ok("gen beginner --seed 1 --at 5,5 --first-click safe");
    assert_eq!(shell.ok("solve two.txt -f ndjson"), shell.ok("solve two.txt -f jsonl"));
    shell.write("a", shell.ok("convert two.txt -f jsonl").as_bytes());
    assert_eq!(shell.ok("solve a --input-format ndjson -f judge"), "#1 2\n#2 8\n");
}

#[test]
fn keeping_going_skips_a_board_that_is_too_large_for_a_column() {
    let small: Board = "*.".parse().unwrap();
    let text = rect(&[small.clone(), Board::from_fn(1025, 1024, |_, _| false).unwrap()])
        + "1 1\nx\n"
        + &rect(&[small]);
    let found = read_as(&Solver::new().keep_going(true), text.as_bytes(), Column::Zini);
    assert!(found.starts_with("#1 1\n#4 1\nskipped: in: case 2: ZiNi is limited"), "{found}");
    assert_has(&found, "case 3: unknown cell");
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_ends_the_process_as_that_signal_and_leaves_nothing() {
    use std::{
        io::Write,
        os::unix::process::{CommandExt, ExitStatusExt},
        process::Stdio,
    };
    let shell = Shell::new();
    shell.write("out.txt", b"old");
    for (ignored, fatal) in
        [(libc::SIGHUP, libc::SIGINT), (libc::SIGINT, libc::SIGTERM), (libc::SIGINT, libc::SIGKILL)]
    {
        let mut command = shell.command("solve -o out.txt");
        // SAFETY: `signal` is safe to call after a fork.
        unsafe {
            command.pre_exec(move || {
                libc::signal(fatal, libc::SIG_DFL);
                libc::signal(ignored, libc::SIG_IGN);
                Ok(())
            })
        };
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        for signal in [ignored, fatal] {
            // This is more than a pipe holds, so the run is under way after it.
            input.write_all("1 1\n.\n".repeat(200_000).as_bytes()).unwrap();
            // SAFETY: it only sends a signal, to a child that has not been waited for.
            unsafe { libc::kill(child.id() as i32, signal) };
        }
        assert_eq!(child.wait().unwrap().signal(), Some(fatal));
        assert_eq!((shell.read("out.txt").as_str(), shell.file_count()), ("old", 3));
    }
}
