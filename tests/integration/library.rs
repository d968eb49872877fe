//! What only callers of the library can do.

use std::{collections::HashSet, io::Read, ops::ControlFlow, sync::Mutex};

use minebatch::{Board, Column, Error, Event, Input, Reason, Solver, TableFormat};

use crate::{
    oracle::Naive,
    support::{Rng, rect, table},
};

#[test]
fn map_keeps_the_order_and_its_sink_can_stop_or_fail() {
    let boards = Rng(50).boards(60, 70);
    let text = rect(&boards);
    let solver = Solver::new().threads(3).chunk_size(2000);
    let run = |at_case_100: fn() -> Result<
        ControlFlow<()>,
        Box<dyn std::error::Error + Send + Sync>,
    >| {
        let mut seen = Vec::new();
        let sink = |(case, board)| {
            seen.push(board);
            assert_eq!(case, seen.len() as u64);
            if case == 100 { at_case_100() } else { Ok(ControlFlow::Continue(())) }
        };
        let outcome =
            solver.map(Input::bytes(text.as_bytes()), |case, board| (case, board.clone()), sink);
        (seen, outcome.err().map(|error| error.to_string()))
    };
    assert_eq!(run(|| Ok(ControlFlow::Continue(()))), (boards.clone(), None));
    assert_eq!(run(|| Ok(ControlFlow::Break(()))), (boards[..100].to_vec(), None));
    assert_eq!(run(|| Err("full".into())), (boards[..100].to_vec(), Some("full".into())));
}

#[test]
fn equal_boards_hash_alike() {
    let boards = ["*.\n..", "*...", "*.\n..", ".*\n.."].map(|text| text.parse::<Board>().unwrap());
    assert_eq!(HashSet::from(boards).len(), 3);
}

#[test]
fn counts_come_as_data() {
    let boards = Rng(51).boards(30, 90);
    let mut seen = 0;
    let check = |grids: &minebatch::CountGrids| {
        for grid in grids.iter() {
            let board = &boards[seen];
            seen += 1;
            assert_eq!(
                (grid.case, grid.rows, grid.cols),
                (seen as u64, board.rows(), board.cols())
            );
            assert_eq!(grid.counts, Naive::new(board).counts);
        }
        assert_eq!(grids.cells().len(), grids.iter().map(|grid| grid.counts.len()).sum::<usize>());
    };
    Solver::new()
        .chunk_size(9000)
        .count_grids(Input::boards(&boards), minebatch::Cells::Counts, check)
        .unwrap();
    assert_eq!(seen, boards.len());
}

#[test]
fn an_array_of_flat_boards_takes_the_stated_shape() {
    let array = || Input::array(&[1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1], "|u1", &[2, 6]).unwrap();
    let columns = [Column::Rows, Column::Cols, Column::Mines];
    assert_eq!(
        table(
            &Solver::new().shape("2,3".parse::<minebatch::ShapeRule>().unwrap()),
            array(),
            &columns
        ),
        [[2, 3, 1], [2, 3, 2]]
    );
    assert_eq!(table(&Solver::new(), array(), &columns), [[2, 6, 3]]);
}

#[test]
fn errors_and_warnings_have_reasons() {
    let reasons = |solver: Solver<'static>, text: &str| {
        let told = Mutex::new(Vec::new());
        let solver = solver.on_event(|event| {
            if let Event::Warning(warning) = event {
                told.lock().unwrap().push(warning.reason());
            }
            ControlFlow::Continue(())
        });
        let error = solver.measure(Input::bytes(text.as_bytes()), &[], |_| {}).err();
        [told.lock().unwrap().clone(), Vec::from_iter(error.as_ref().map(Error::reason))].concat()
    };
    assert_eq!(reasons(Solver::new().mine(["X"]), "xx\nxx\n"), [Reason::NoMine]);
    assert_eq!(reasons(Solver::new().strict(true), "Title\n1 1\n*\n"), [Reason::IgnoredText]);
    assert_eq!(
        reasons(Solver::new().limit(5), "1 1\n*\n0 0\nbye\n"),
        [Reason::IgnoredText, Reason::FewMatches]
    );
    assert_eq!(reasons(Solver::new(), "2 2\n..\n.\n"), [Reason::Invalid]);
    assert_eq!(reasons(Solver::new(), "1 9999999\n.\n"), [Reason::PastLimit]);
    assert_eq!(reasons(Solver::new().effort(0), "."), [Reason::Usage]);
}

#[test]
fn the_checksum_and_gzip_are_those_of_the_plain_text() {
    let input =
        || Input::random(&minebatch::Generator::new("beginner".parse().unwrap(), 1), 0, 200_000);
    let (columns, format) = ([Column::Case, Column::Board], TableFormat::Csv);
    let written = |solver: Solver<'_>| {
        let mut out = Vec::new();
        solver.solve(input(), &columns, format, &mut out).unwrap();
        out
    };
    let (plain, mut crc) = (written(Solver::new()), flate2::Crc::new());
    crc.update(&plain);
    assert_eq!(Solver::new().checksum(input(), &columns, format).unwrap().0, crc.sum());

    let [one, three] = [1, 3].map(|threads| written(Solver::new().gzip(true).threads(threads)));
    let mut first_member = Vec::new();
    flate2::read::GzDecoder::new(&one[..]).read_to_end(&mut first_member).unwrap();
    assert!(plain.len() > 4 << 20 && first_member == plain && one == three);
}

#[test]
fn a_file_reads_the_same_unmapped() {
    let mut rng = Rng(52);
    let boards = rng.boards(150, 50);
    let json = crate::support::convert(Input::boards(&boards), minebatch::BoardFormat::Json);
    let array = format!("[{}]", str::from_utf8(&json).unwrap().trim().replace('\n', ","));
    let long_line = "*..".repeat(200_000);
    let file = tempfile::NamedTempFile::new().unwrap();
    for text in [rect(&boards).trim_end().as_bytes(), &json, array.as_bytes(), long_line.as_bytes()]
    {
        assert!(text.len() > 256 << 10);
        std::fs::write(file.path(), text).unwrap();
        let read = |solver: Solver<'_>| {
            table(&solver, Input::path(file.path()), &[Column::Mines, Column::Clicks])
        };
        let expected = read(Solver::new());
        for size in [300, 5000, 1 << 20] {
            assert_eq!(read(Solver::new().mmap(false).chunk_size(size)), expected);
        }
    }
}
