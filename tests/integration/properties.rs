//! Seeded properties: round trips, and inputs that have been damaged at random.

use minebatch::{Board, BoardFormat, Column, CountsFormat, Input, InputFormat, MineCells, Solver};

use crate::support::{Rng, convert, damage, read, read_as, rect, table};

const FORMATS: [BoardFormat; 6] = [
    BoardFormat::Rect,
    BoardFormat::Square,
    BoardFormat::Grids,
    BoardFormat::Json,
    BoardFormat::Pttacg,
    BoardFormat::Npy,
];

fn sample(rng: &mut Rng, format: BoardFormat, most: usize) -> Vec<Board> {
    let (side, other) = (1 + rng.below(most), 1 + rng.below(most));
    match format {
        BoardFormat::Square => (0..30).map(|n| rng.board(side + n / 20, side + n / 20)).collect(),
        BoardFormat::Npy => (0..30).map(|_| rng.board(side, other)).collect(),
        _ => rng.boards(3, most),
    }
}

#[test]
fn what_is_written_reads_back() {
    let mut rng = Rng(10);
    for round in 0..12 {
        for format in FORMATS {
            let text = rect(&sample(&mut rng, format, if round < 8 { 12 } else { 90 }));
            let file = convert(Input::bytes(text.as_bytes()), format);
            assert_eq!(read(&file), read(&text), "{format}");
            assert_eq!(
                convert(Input::bytes(&file), BoardFormat::Rect),
                (text + "0 0\n").as_bytes(),
                "{format}"
            );
        }
    }
}

#[test]
fn bands_write_what_whole_boards_write() {
    let mut rng = Rng(11);
    let text = rect(&[rng.board(130, 130), rng.board(130, 130), rng.board(130, 130)]);
    let banded = Solver::new().chunk_size(300).threads(3);
    // Boards from JSON come whole, and overflow a page.
    for source in [BoardFormat::Rect, BoardFormat::Grids, BoardFormat::Npy, BoardFormat::Json] {
        let file = convert(Input::bytes(text.as_bytes()), source);
        for format in FORMATS {
            let mut out = Vec::new();
            banded.convert(Input::reader(&file[..]), format, &mut out).unwrap();
            assert!(out == convert(Input::bytes(&file), format), "{source} to {format}");
        }
        for &format in CountsFormat::ALL {
            let [whole, bands] = [&Solver::new(), &banded].map(|solver| {
                let mut out = Vec::new();
                solver.counts(Input::bytes(&file), format, &MineCells::Default, &mut out).unwrap();
                out
            });
            assert!(whole == bands, "{source} to counts in {format}");
        }
    }
}

/// `read_as` compares whole inputs, where the stencil applies, with pieces of a line, where it can't.
#[test]
fn damaged_input_reads_the_same_however_it_is_cut() {
    let mut rng = Rng(12);
    for round in 0..600 {
        let format = FORMATS[round % FORMATS.len()];
        let mut file = convert(Input::bytes(rect(&sample(&mut rng, format, 6)).as_bytes()), format);
        damage(&mut rng, &mut file);
        let solver = Solver::new().keep_going(rng.below(2) == 0);
        let solver = if rng.below(5) == 0 { solver.mine(["*"]) } else { solver };
        read_as(&solver, &file, rng.pick(&[Column::Board, Column::Clicks]));
    }
}

/// Quotes around a row keep it off the fast paths, and move only the columns in messages.
#[test]
fn fast_and_general_parsers_agree() {
    let mut rng = Rng(13);
    let without_columns = |text: String| -> Vec<String> {
        let strip = |line: &str| match line.splitn(5, ':').collect::<Vec<_>>()[..] {
            [kind, file, line, column, rest] if column.parse::<u32>().is_ok() => {
                [kind, file, line, rest].join(":")
            }
            _ => line.to_owned(),
        };
        text.replace('"', "").lines().map(strip).collect()
    };
    for round in 0..300 {
        let format = FORMATS[round % 3];
        let mut file = convert(
            Input::bytes(rect(&sample(&mut rng, format, 6 + round % 2 * 30)).as_bytes()),
            format,
        );
        damage(&mut rng, &mut file);
        let quote = |line: &[u8]| match line.strip_suffix(b"\n") {
            Some(row @ [_, ..]) if row.iter().all(|cell| b"*#.".contains(cell)) => {
                [b"\"", row, b"\"\n"].concat()
            }
            _ => line.to_vec(),
        };
        let quoted = Vec::from_iter(file.split_inclusive(|&byte| byte == b'\n').flat_map(quote));
        let solver = Solver::new()
            .keep_going(true)
            .input_format(format.name().parse::<InputFormat>().unwrap());
        let [fast, general] =
            [file, quoted].map(|file| without_columns(read_as(&solver, &file, Column::Board)));
        assert_eq!(fast, general);
    }
}

#[test]
fn parts_of_a_file_add_up_to_the_whole() {
    let (mut rng, folder) = (Rng(14), tempfile::tempdir().unwrap());
    let path = folder.path().join("boards");
    let solver = Solver::new().threads(1).chunk_size(60);
    let columns = [Column::Case, Column::Index, Column::Clicks];
    for round in 0..48 {
        let format = FORMATS[round % FORMATS.len()];
        let file = convert(Input::bytes(rect(&sample(&mut rng, format, 9)).as_bytes()), format);
        std::fs::write(&path, &file).unwrap();
        let mut rows = Vec::new();
        let step = [1, 2, 17, 200][round / FORMATS.len() % 4];
        for start in (0..file.len() as u64).step_by(step) {
            let part = Input::part(&path, start..start + step as u64, rows.len() as u64);
            rows.extend(table(&solver, part, &columns));
        }
        assert_eq!(rows, table(&solver, Input::path(&path), &columns), "{format} by {step}");
    }
    std::fs::write(&path, "1 1\n.\n1 1\n.\n1 1\nx\n").unwrap();
    let error = solver.measure(Input::part(&path, 10..18, 2), &[], |_| {}).unwrap_err();
    assert_eq!((error.line(), error.case()), (Some(6), Some(3)));
    let part_after =
        |cases| solver.measure(Input::part(&path, 10..18, 2).after(cases), &[], |_| {});
    assert_eq!(part_after(40).unwrap_err().case(), Some(43));
    assert!(part_after(u64::MAX).unwrap_err().to_string().contains("under 2^63"));
}
