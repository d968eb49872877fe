//! Many files, pipes, limits, progress and memory.

use std::{
    fs,
    io::{self, BufRead, BufReader, Read, Write},
    ops::ControlFlow,
    process::Stdio,
    sync::{Mutex, mpsc},
};

use minebatch::{
    BoardFormat, Column, CountsFormat, ErrorKind, Event, Input, MineCells, Output, Solver,
    TableFormat,
};

use crate::{
    shell::Shell,
    support::{Rng, assert_has, convert, gzip, random, rect, table},
};

#[test]
fn a_folder_of_any_files_reads_as_one_file() {
    let mut rng = Rng(30);
    let folder = tempfile::tempdir().unwrap();
    let mut all = String::new();
    let mut indices = Vec::new();
    for n in 0..150 {
        let runs = rng.pick(&[0, 1, 1, 3, 30]);
        let boards = rng.boards(runs, 30);
        let text = rect(&boards);
        let format = rng.pick(&[BoardFormat::Rect, BoardFormat::Json, BoardFormat::Pttacg]);
        let file = convert(Input::bytes(text.as_bytes()), format);
        let file = match rng.below(3) {
            0 => gzip(&file),
            1 => zstd::encode_all(&file[..], 1).unwrap(),
            _ => file,
        };
        fs::write(folder.path().join(format!("{n:03}")), file).unwrap();
        all += &text;
        indices.extend((1..=boards.len() as u64).map(|index| vec![index]));
    }
    let columns = [Column::Case, Column::Clicks, Column::Hzini];
    let expected = table(&Solver::new(), Input::bytes(all.as_bytes()), &columns);
    for (threads, size) in [(1, 1 << 20), (2, 1 << 20), (64, 300), (7, 20_000)] {
        let solver = Solver::new().threads(threads).chunk_size(size);
        assert_eq!(table(&solver, Input::path(folder.path()), &columns), expected);
        assert_eq!(table(&solver, Input::path(folder.path()), &[Column::Index]), indices);
    }
}

#[test]
fn the_first_error_wins_among_files_read_side_by_side() {
    let folder = tempfile::tempdir().unwrap();
    let good = "1 1\n.\n".repeat(60_000);
    fs::write(folder.path().join("a.gz"), gzip((good.clone() + "1 1\nx\n" + &good).as_bytes()))
        .unwrap();
    fs::write(folder.path().join("b"), "1 1\n?\n").unwrap();
    fs::write(folder.path().join("c"), "1 1\n*\n").unwrap();
    let solver = Solver::new().threads(8).chunk_size(5000);
    let input = || Input::path(folder.path());
    assert_eq!(solver.measure(input(), &[], |_| {}).unwrap_err().case(), Some(60_001));
    let summary = solver.keep_going(true).measure(input(), &[], |_| {}).unwrap();
    assert_eq!((summary.boards, summary.skipped), (120_001, 2));
}

#[test]
fn compressed_output_is_one_member_whatever_the_threads() {
    let shell = Shell::new();
    let plain = shell.ok("gen expert -n 7000 --seed 1");
    for extension in ["gz", "zst"] {
        let [one, two, many] = [1, 2, 9].map(|threads| {
            shell.ok(&format!("gen expert -n 7000 --seed 1 -j {threads} -o a.{extension}"));
            fs::read(shell.path(&format!("a.{extension}"))).unwrap()
        });
        assert!(one == two && one == many);
        let mut text = String::new();
        match extension {
            "gz" => flate2::read::GzDecoder::new(&one[..]).read_to_string(&mut text),
            _ => zstd::Decoder::new(&one[..]).unwrap().single_frame().read_to_string(&mut text),
        }
        .unwrap();
        assert!(text == plain);
    }
}

/// Each step waits for the one before, so a run that held back would never end.
#[test]
fn a_slow_pipe_is_answered_board_by_board() {
    for (boards, bad) in [
        (["1 2\n*.\n", "1 3\n.*.\n"], "1 1\nx\n"),
        (["*.\n\n", ".*.\n\n"], "x\n"),
        (["[[1,0]]\n", "[[0,\n1,0]]\n"], "[[2]]\n"),
        (["b=21&m=g\n", "b=31&m=8\n"], "b=\n"),
        (["board\nb=21&m=g\n", "b=31&m=8\n"], "b=\n"),
    ] {
        let mut command = Shell::new().command("solve -f judge");
        let command = command.current_dir(".").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        for (board, answer) in boards.into_iter().zip(["#1 1", "#2 2"]) {
            input.write_all(board.as_bytes()).unwrap();
            assert_eq!(lines.next().unwrap().unwrap(), answer);
        }
        input.write_all(bad.as_bytes()).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(1));
    }
}

#[test]
fn a_reader_that_stalls_gets_its_answers_flushed() {
    struct Flushes(Vec<u8>, mpsc::Sender<Vec<u8>>);

    impl Write for Flushes {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.write(bytes)
        }

        fn flush(&mut self) -> io::Result<()> {
            self.1.send(self.0.clone()).map_err(io::Error::other)
        }
    }

    let (reader, mut writer) = io::pipe().unwrap();
    let (sender, flushed) = mpsc::channel();
    let run = std::thread::spawn(move || {
        let out = Flushes(Vec::new(), sender);
        Solver::new().solve(Input::reader(reader), &[Column::Clicks], TableFormat::Judge, out)
    });
    writer.write_all(b"1 1\n.\n").unwrap();
    assert_eq!(flushed.recv().unwrap(), b"#1 1\n");
    drop(writer);
    assert_eq!(run.join().unwrap().unwrap().boards, 1);
}

#[test]
fn the_output_pass_of_a_ranking_reports_and_can_be_cancelled() {
    let delivered = Mutex::new(0);
    let solver =
        Solver::new().chunk_size(5000).top(2000, Column::Clicks).on_event(|event| match event {
            Event::Progress(_) if *delivered.lock().unwrap() > 0 => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        });
    let outcome = solver.measure(random("expert", 3000), &[Column::Zini], |table| {
        *delivered.lock().unwrap() += table.len()
    });
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Cancelled);
    assert!(*delivered.lock().unwrap() < 2000);
}

#[test]
fn a_limit_gives_the_same_bytes_in_every_command() {
    let shell = Shell::new();
    let text = shell.ok("gen beginner -n 40000 --seed 2");
    shell.write("a.txt", text.replace("0 0\n", "1 1\nx\n").as_bytes());
    let cases = shell.ok("solve --random beginner -n 40000 --seed 2 --where clicks>20 -c case");
    let last = cases.lines().nth(5000).unwrap();
    for command in [
        "solve",
        "counts",
        "convert -f square",
        "convert -f npy",
        "stats -f json",
        "solve -c board,zini",
    ] {
        let run = |rest: String| {
            shell.command(&format!("{command} --where clicks>20 {rest}")).output().unwrap()
        };
        let expected = run(format!("--random beginner -n {last} --seed 2")).stdout;
        for source in
            ["a.txt -j 1", "a.txt -j 5", "a.txt --keep-going", "--random beginner --seed 2 -j 3"]
        {
            let found = run(format!("{source} --limit 5000"));
            assert!(
                found.stdout == expected && found.status.success() && found.stderr.is_empty(),
                "{command} {source}"
            );
        }
    }
    assert_eq!(shell.ok("solve bad.txt --limit 1 -f judge"), "#1 1\n");
    assert_eq!(shell.ok("solve bad.txt --limit 0 -c case"), "case\n");
    assert_has(
        &shell.run("solve two.txt --limit 3", 0).1,
        "warning: the input ends after 2 matching boards",
    );
    assert_has(&shell.run("solve two.txt --limit 1 --top 1", 2).1, "--limit");
}

#[test]
fn a_limit_counts_boards_that_come_in_bands() {
    let text = convert(random("90x90/10%", 6), BoardFormat::Rect);
    let solver = Solver::new().chunk_size(300).threads(3);
    let columns = [Column::Case, Column::Clicks];
    let all = table(&solver, Input::bytes(&text), &columns);
    let later = solver.clone().filter("case>1".parse().unwrap()).limit(3);
    assert_eq!(table(&later, Input::bytes(&text), &columns), all[1..4]);
    assert_eq!(table(&later, random("90x90/10%", 6), &columns), all[1..4]);
    let mut two = Vec::new();
    solver.limit(2).convert(Input::bytes(&text), BoardFormat::Rect, &mut two).unwrap();
    assert!(two == convert(random("90x90/10%", 2), BoardFormat::Rect));
}

/// The files are holes, so they take no time to write.
#[cfg(target_os = "linux")]
#[test]
fn mapped_pages_are_released() {
    let shell = Shell::new();
    for (order, size) in [("False", 400 << 20), ("True", 160 << 20)] {
        let header = format!(
            "{{'descr': '<i8', 'fortran_order': {order}, 'shape': ({}, 8, 8), }}\n",
            size / 512
        );
        let start =
            [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()]
                .concat();
        shell.write("a.npy", &start);
        fs::File::options()
            .write(true)
            .open(shell.path("a.npy"))
            .unwrap()
            .set_len(start.len() as u64 + size)
            .unwrap();
        let peak = shell.peak_memory("stats a.npy -j 2");
        assert!(peak < size * 3 / 4 && peak < 128 << 20, "{order}: {peak}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn short_lines_that_stand_for_large_boards_keep_to_the_budget() {
    let shell = Shell::new();
    shell.write("a.txt", "b=3\n".repeat(2 << 20).as_bytes());
    assert!(shell.peak_memory("solve a.txt -j 8") < (128 + 4 * 8) << 20);
}

#[test]
fn an_npy_in_a_file_is_the_npy_of_a_stream() {
    let good = convert(random("beginner", 500), BoardFormat::Rect);
    let cut_short = [&good[..], b"1 1\nx\n"].concat();
    for (text, condition) in [(&good, "clicks>9"), (&good, "mines=0"), (&cut_short, "mines>0")] {
        let solver = Solver::new().chunk_size(999).filter(condition.parse().unwrap());
        let write = |output: Output<'_>| {
            solver
                .counts(Input::bytes(text), CountsFormat::Npy, &MineCells::Default, output)
                .is_ok()
        };
        let (mut stream, mut file) = (b"before".to_vec(), tempfile::NamedTempFile::new().unwrap());
        file.write_all(&stream).unwrap();
        assert_eq!(write(Output::file(file.as_file())), write((&mut stream).into()));
        file.write_all(b"after").unwrap();
        assert!(fs::read(file.path()).unwrap() == [&stream[..], b"after"].concat(), "{condition}");

        let appending = fs::File::options().append(true).open(file.path()).unwrap();
        assert_eq!(write(Output::file(&appending)), condition == "mines=0");
    }
}

#[cfg(unix)]
#[test]
fn an_npy_file_needs_no_temporary_folder() {
    let shell = Shell::new();
    shell.write("a.txt", b"*.\n..\n\n..\n.*\n");
    let status = shell.command("counts a.txt -o a.npy").env("TMPDIR", "/missing").status().unwrap();
    assert!(status.success());
    assert_eq!(fs::read(shell.path("a.npy")).unwrap()[128..], [255, 1, 1, 1, 1, 1, 1, 255]);
}
