//! Boards to test with, and ways to run the library on them.

use std::{io::Write, ops::ControlFlow, sync::Mutex};

use minebatch::{Board, BoardFormat, Column, Event, Input, Solver, TableFormat};

/// A small seeded generator that shares nothing with the product's.
pub(crate) struct Rng(pub u64);

impl Rng {
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    pub(crate) fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    pub(crate) fn board(&mut self, rows: usize, cols: usize) -> Board {
        let per_mille = self.pick(&[0, 3, 10, 25, 50, 80, 120, 160, 206, 300, 600, 1000]);
        Board::from_fn(rows, cols, |_, _| self.below(1000) < per_mille).unwrap()
    }

    /// Runs of like boards, of sides up to `most`.
    pub(crate) fn boards(&mut self, runs: usize, most: usize) -> Vec<Board> {
        let mut boards = Vec::new();
        for _ in 0..runs {
            let (rows, cols) = (1 + self.below(most), 1 + self.below(most));
            boards.extend((0..self.pick(&[1, 1, 2, 7, 40])).map(|_| self.board(rows, cols)));
        }
        boards
    }
}

pub(crate) fn rect(boards: &[Board]) -> String {
    boards.iter().map(|board| format!("{} {}\n{board}", board.rows(), board.cols())).collect()
}

pub(crate) fn table(solver: &Solver<'_>, input: Input<'_>, columns: &[Column]) -> Vec<Vec<u64>> {
    let mut rows = Vec::new();
    let add = |table: &minebatch::Table| {
        rows.extend((0..table.len()).map(|row| {
            columns.iter().map(|&column| table.numbers(column).unwrap()[row]).collect()
        }));
    };
    solver.measure(input, columns, add).unwrap();
    rows
}

pub(crate) fn convert(input: Input<'_>, format: BoardFormat) -> Vec<u8> {
    let mut out = Vec::new();
    Solver::new().threads(1).convert(input, format, &mut out).unwrap();
    out
}

/// An error's text, with settings named as the command names them.
pub(crate) fn message(error: &minebatch::Error) -> String {
    error.spelled(|setting| {
        let value = setting.value.map(|value| format!(" {value}"));
        format!("--{}{}", setting.name, value.unwrap_or_default())
    })
}

/// All that a user sees of a run: `case board` lines, then warnings and errors.
fn transcript(solver: &Solver<'_>, input: Input<'_>, column: Column) -> String {
    let (mut out, notes) = (Vec::new(), Mutex::new(String::new()));
    let solver = solver.clone().on_event(|event| {
        match event {
            Event::Warning(warning) => {
                *notes.lock().unwrap() += &format!("warning: {}\n", message(warning))
            }
            Event::Skipped(error) => {
                *notes.lock().unwrap() += &format!("skipped: {}\n", message(error))
            }
            _ => {}
        }
        ControlFlow::Continue(())
    });
    let error = solver.solve(input, &[column], TableFormat::Judge, &mut out).err();
    let error = error.map(|error| format!("error: {}\n", message(&error))).unwrap_or_default();
    (String::from_utf8(out).unwrap() + &notes.lock().unwrap() + &error).replace("<input>", "in")
}

/// The transcript for some bytes, which must be the same through both readers, however they are cut.
pub(crate) fn read_as(solver: &Solver<'_>, bytes: &[u8], column: Column) -> String {
    let expected = transcript(&solver.clone().threads(1), Input::bytes(bytes), column);
    let scale = 1 + bytes.len() / 2000;
    for (size, threads) in [(1, 1), (7, 1), (23, 3), (150, 1), (700, 1)] {
        let solver = solver.clone().threads(threads).chunk_size(size * scale);
        let shown = String::from_utf8_lossy(&bytes[..bytes.len().min(600)]);
        assert_eq!(
            transcript(&solver, Input::bytes(bytes), column),
            expected,
            "in memory, by {size}:\n{shown}"
        );
        let streamed = transcript(&solver, Input::reader(bytes), column);
        assert_eq!(streamed, expected, "streamed, by {size}:\n{shown}");
    }
    expected
}

pub(crate) fn read(bytes: impl AsRef<[u8]>) -> String {
    read_as(&Solver::new(), bytes.as_ref(), Column::Board)
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected `{part}` in:\n{text}");
}

pub(crate) fn npy(
    element: &str,
    fortran: bool,
    shape: &str,
    data: impl IntoIterator<Item = u8>,
) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header =
        format!("{{'descr': '{element}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    b"\x93NUMPY\x01\x00"
        .iter()
        .copied()
        .chain((header.len() as u16).to_le_bytes())
        .chain(header.bytes())
        .chain(data)
        .collect()
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub(crate) fn damage(rng: &mut Rng, bytes: &mut Vec<u8>) {
    for _ in 0..1 + rng.below(3) {
        let at = rng.below(bytes.len() + 1);
        let end = bytes.len().min(at + rng.pick(&[0, 1, 1, 1, 4, 30]));
        let byte = rng.pick(b"\n\n\n\r .*#012,[]\"x\0\xff");
        bytes.splice(at..end, (rng.below(3) > 0).then_some(byte));
    }
}

pub(crate) fn random(spec: &str, boards: u64) -> Input<'static> {
    Input::random(&minebatch::Generator::new(spec.parse().unwrap(), 1), 0, boards)
}
