//! Every fast path against the general parsers, on tidy files and on damaged ones.

use std::{cell::RefCell, fmt::Write};

use super::FastPath;
use crate::{
    Board, Coords, Generator, Input, InputFormat, Moment, OddsFormat, SimdLevel, Solver,
    bitmap::Bitmap,
    chunk::{notes::Content, source::pieces},
    input::Options,
};

/// At least as many as there are fast paths.
const PATHS: usize = 16;

thread_local! {
    /// The boards that each fast path has read on this thread.
    pub(super) static TAKEN: RefCell<[usize; PATHS]> = const { RefCell::new([0; PATHS]) };
}

struct Rng(u64);

impl Rng {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// Changes, adds, drops, swaps or moves a few bytes. Most of those keep a board's length, which
    /// is what a reader that counts could miss.
    fn damage(&mut self, file: &[u8]) -> Vec<u8> {
        let mut file = file.to_vec();
        // A style is learned first, so the damage goes further on.
        let near = file.len() / 4 + self.below(file.len() * 3 / 4 - 1);
        for _ in 0..1 + self.below(2) {
            let [at, other] = [0; 2].map(|_| (near + self.below(12)).min(file.len() - 1));
            let byte = self.pick(b"0011129--,,,   [[]]{}\n\n\r\t..*\"e:\\\x80");
            match self.below(5) {
                0 => file[at] = byte,
                1 => file.insert(at, byte),
                2 => _ = file.remove(at),
                3 => file.swap(at, other),
                _ => file[at.min(other)..=at.max(other)].rotate_left(1),
            }
        }
        file
    }
}

/// The boards, fields and messages of a file. It is read on this thread, so that `TAKEN` counts.
fn read(solver: &Solver<'_>, file: &[u8]) -> String {
    read_with(&Options::for_tests(solver.clone().keep_going(true).settings(), false), file)
}

/// Like [`read`], for positions.
fn read_positions(solver: &Solver<'_>, file: &[u8]) -> String {
    read_with(&Options::for_tests(solver.clone().keep_going(true).settings(), true), file)
}

fn read_with(options: &Options, file: &[u8]) -> String {
    read_input(options, Input::bytes(file))
}

fn read_input(options: &Options, input: Input<'_>) -> String {
    let (mut found, mut spare) = (String::new(), Bitmap::default());
    std::thread::scope(|scope| {
        let source = input.open(options, scope).unwrap();
        // The boards that were read to look at the file's head do not count.
        TAKEN.take();
        for chunk in pieces(source) {
            for board in chunk.batch.boards() {
                let (grid, context) =
                    (chunk.batch.grid(&board, &mut spare), chunk.batch.context(board.first));
                writeln!(found, "{} {grid:x?} {context:?}", board.first.case).unwrap();
            }
            for note in &chunk.notes.list {
                if let Content::Warning(error)
                | Content::Skipped(error)
                | Content::Doubt(_, Some(error)) = &note.content
                {
                    writeln!(found, "{error}").unwrap();
                }
            }
        }
    });
    found
}

/// Checks that a tidy file of `BOARDS` takes some paths, and that it and its damaged copies read as
/// they do with none.
#[track_caller]
fn check(solver: &Solver<'_>, file: &[u8], paths: &[FastPath], rng: &mut Rng) {
    check_with(read, solver, file, paths, rng);
}

#[track_caller]
fn check_with(
    read: fn(&Solver<'_>, &[u8]) -> String,
    solver: &Solver<'_>,
    file: &[u8],
    paths: &[FastPath],
    rng: &mut Rng,
) {
    let general = solver.clone().general_parsers_only(true);
    let expected = read(&general, file);
    assert_eq!(TAKEN.take(), [0; PATHS]);
    assert_eq!(expected.matches("Grid").count(), BOARDS, "{expected}");
    for level in SimdLevel::available() {
        assert_eq!(read(&solver.clone().simd(level), file), expected, "{}", file.escape_ascii());
        let taken = TAKEN.take();
        for &path in paths {
            assert!(
                taken[path as usize] >= BOARDS / 2,
                "{path:?}: {taken:?}: {}",
                file.escape_ascii()
            );
        }
    }
    let levels = Vec::from_iter(SimdLevel::available());
    for _ in 0..DAMAGED_COPIES {
        let file = rng.damage(file);
        let found = read(&solver.clone().simd(rng.pick(&levels)), &file);
        assert_eq!(found, read(&general, &file), "{}", file.escape_ascii());
    }
}

const BOARDS: usize = 36;
const DAMAGED_COPIES: usize = 60;

fn boards(rows: usize, cols: usize) -> Vec<Board> {
    let generator = Generator::new(format!("{cols}x{rows}/10-40%").parse().unwrap(), 1);
    let mut boards = Vec::new();
    Solver::new()
        .threads(1)
        .boards(Input::random(&generator, 0, BOARDS as u64), |_, board| boards.push(board))
        .unwrap();
    boards
}

/// How a mine is spelled, the symbol that must be given, how a count is spelled, and whether the
/// cells are such that a style can be learned.
type Spelling = (&'static str, Option<&'static str>, fn(u8) -> String, bool);

const SPELLINGS: [Spelling; 8] = [
    ("1", None, |_| "0".into(), true),
    ("-1", Some("-1"), |count| count.to_string(), true),
    ("9", Some("9"), |count| count.to_string(), true),
    ("1.0", None, |_| "0.0".into(), false),
    ("-1.0", Some("-1"), |count| format!("{count}.0"), false),
    ("10", Some("10"), |count| count.to_string(), false),
    ("true", None, |_| "false".into(), true),
    ("\"*\"", None, |_| "\".\"".into(), false),
];
const SHAPES: [(usize, usize); 4] = [(1, 5), (3, 3), (4, 30), (2, 70)];

fn rows(board: &Board, (mine, _, safe, _): Spelling, separator: &str) -> Vec<String> {
    let counts = board.counts();
    let cell = |row, col| {
        if board.is_mine(row, col) { mine.into() } else { safe(counts[row * board.cols() + col]) }
    };
    let row = |row| Vec::from_iter((0..board.cols()).map(|col| cell(row, col))).join(separator);
    (0..board.rows()).map(row).collect()
}

fn cell_path((.., has_style): Spelling) -> FastPath {
    if has_style { FastPath::Styled } else { FastPath::Grammar }
}

#[test]
fn text_and_json_with_a_safe_symbol() {
    let mut rng = Rng(11);
    let text = |spelling: Spelling, separator: &str, header: &str| -> String {
        let board =
            |board: &Board| format!("{header}{}\n", rows(board, spelling, separator).join("\n"));
        boards(4, 9).iter().map(board).collect()
    };
    let (spaces, letters): (Spelling, Spelling) =
        (("*", None, |_| " ".into(), true), ("M", None, |_| "E".into(), true));
    let solver = Solver::new().safe([" "]);
    for (format, header) in [(InputFormat::Rect, "4 9\n"), (InputFormat::Grids, "\n")] {
        let solver = solver.clone().input_format(format);
        check(&solver, text(spaces, "", header).as_bytes(), &[FastPath::Stencil], &mut rng);
    }
    let strings = boards(4, 9)
        .iter()
        .map(|board| format!("{:?}\n", rows(board, spaces, "")))
        .collect::<String>();
    check(&solver, strings.as_bytes(), &[FastPath::RowStrings], &mut rng);

    let solver = Solver::new().input_format(InputFormat::Grids);
    let file = text(letters, " ", "\n");
    check(&solver.clone().mine(["M"]).safe(["E"]), file.as_bytes(), &[FastPath::Styled], &mut rng);
    let file = text(SPELLINGS[1], ",", "\n");
    check(&solver.mine(["-1"]).safe(["0"]), file.as_bytes(), &[FastPath::Styled], &mut rng);
}

#[test]
fn json_in_every_spelling() {
    let mut rng = Rng(1);
    for (spelling, (height, cols)) in
        SPELLINGS.into_iter().flat_map(|spelling| SHAPES.map(|shape| (spelling, shape)))
    {
        let solver = Solver::new().input_format(InputFormat::Json).mine(spelling.1);
        let (comma, gap) = rng.pick(&[(",", ","), (", ", ", "), (", ", ",\n ")]);
        let boards = boards(height, cols);
        let matrices = Vec::from_iter(boards.iter().map(|board| {
            format!("[[{}]]", rows(board, spelling, comma).join(&format!("]{gap}[")))
        }));
        let record = |(n, matrix)| {
            format!(
                r#"{{"id": "g{n}"{comma}"m": {{"n": {}, "board": {matrix}}}{comma}"tags": [{n}]}}"#,
                n * 7
            )
        };
        let records = Vec::from_iter(matrices.iter().enumerate().map(record));
        let paths = [cell_path(spelling), FastPath::Frame];
        let nested = solver.clone().field("m.board").carry(["id", "m.n"]);
        check(&nested, records.join("\n").as_bytes(), &paths, &mut rng);
        check(&nested, format!("[{}]", records.join(gap)).as_bytes(), &paths, &mut rng);
        check(&solver, matrices.join("\r\n").as_bytes(), &paths, &mut rng);

        let flat =
            |board| format!("{{\"board\":[{}]}}\n", rows(board, spelling, comma).join(comma));
        let solver = solver.shape(format!("{height},{cols}").parse::<crate::ShapeRule>().unwrap());
        check(&solver, String::from_iter(boards.iter().map(flat)).as_bytes(), &paths, &mut rng);
    }
}

#[test]
fn positions_in_json() {
    let mut rng = Rng(5);
    let spelling: Spelling = ("-2", None, |count| (i16::from(count) - 1).to_string(), false);
    for (height, cols) in SHAPES {
        let (comma, gap) = rng.pick(&[(",", ","), (", ", ", "), (", ", ",\n ")]);
        let solver = Solver::new().input_format(InputFormat::Json);
        let file = |open: &str, gap: &str, close: &str| {
            let record =
                |board| format!("{open}{}{close}\n", rows(board, spelling, comma).join(gap));
            String::from_iter(boards(height, cols).iter().map(record)).into_bytes()
        };
        let (paths, gap) = ([FastPath::ShortCells, FastPath::Frame], format!("]{gap}["));
        check_with(read_positions, &solver, &file("[[", &gap, "]]"), &paths, &mut rng);
        let records = file("{\"board\": [[", &gap, "]]}");
        check_with(read_positions, &solver, &records, &paths, &mut rng);
        let solver = solver.shape(format!("{height},{cols}").parse::<crate::ShapeRule>().unwrap());
        check_with(read_positions, &solver, &file("{\"board\": [", comma, "]}"), &paths, &mut rng);
    }
}

#[test]
fn positions_in_text() {
    let mut rng = Rng(7);
    let shown = |count: u8| count.to_string();
    for (closed, (height, cols)) in
        ["-2", "?"].into_iter().flat_map(|cell| SHAPES.map(|shape| (cell, shape)))
    {
        let (separator, end) = rng.pick(&[(" ", "\n"), (",", "\r\n"), (", ", "\n"), ("\t", " \n")]);
        for (format, header) in
            [(InputFormat::Grids, end.into()), (InputFormat::Rect, format!("{height} {cols}{end}"))]
        {
            let grid = |board| {
                header.clone()
                    + &rows(board, (closed, None, shown, false), separator).join(end)
                    + end
            };
            let file = String::from_iter(boards(height, cols).iter().map(grid));
            let solver = Solver::new().input_format(format);
            check_with(read_positions, &solver, file.as_bytes(), &[FastPath::ShortCells], &mut rng);
            let grid = |board| {
                header.clone() + &rows(board, ("?", None, shown, false), "").join(end) + end
            };
            let file = String::from_iter(boards(height, cols).iter().map(grid));
            check_with(
                read_positions,
                &solver,
                file.as_bytes(),
                &[FastPath::LikePositions],
                &mut rng,
            );
        }
    }
}

#[test]
fn positions_of_changing_widths() {
    let shown = |count: u8| count.to_string();
    let mut file = String::new();
    for cols in (1..).step_by(4).take(BOARDS) {
        file += &rows(&boards(3, cols)[0], ("?", None, shown, false), "").join("\n");
        file += "\n\n";
    }
    let solver = Solver::new().input_format(InputFormat::Grids);
    check_with(read_positions, &solver, file.as_bytes(), &[FastPath::Characters], &mut Rng(7));
    // So many symbols need the look-up table.
    let solver = solver.closed(["?", "a", "b", "c", "9"]).zeros(["."]);
    check_with(
        read_positions,
        &solver,
        file.replace('0', ".").as_bytes(),
        &[FastPath::Characters],
        &mut Rng(8),
    );
}

#[test]
fn rows_that_are_strings() {
    let mut rng = Rng(6);
    let spellings: [Spelling; 3] =
        [SPELLINGS[0], ("*", None, |_| ".".into(), false), ("M", Some("M"), |_| ".".into(), false)];
    for spelling in spellings {
        for (height, cols) in SHAPES.into_iter().chain([(3, 1)]) {
            let gap = format!("\"{}\"", rng.pick(&[",", ", ", " ,\n "]));
            let (open, close) = rng.pick(&[("", ""), ("{\"board\": ", "}")]);
            let record =
                |board| format!("{open}[\"{}\"]{close}\n", rows(board, spelling, "").join(&gap));
            let file = String::from_iter(boards(height, cols).iter().map(record));
            let solver = Solver::new().input_format(InputFormat::Json).mine(spelling.1);
            check(&solver, file.as_bytes(), &[FastPath::RowStrings, FastPath::Frame], &mut rng);
        }
    }
}

#[test]
fn text_in_every_spelling() {
    let mut rng = Rng(2);
    let marks: Spelling = ("*", None, |_| ".".into(), true);
    for &spelling in SPELLINGS[..6].iter().chain([&marks]) {
        for (height, cols) in SHAPES {
            let (separator, indent, end) = rng.pick(&[
                (" ", "", "\n"),
                (",", "", "\r\n"),
                (", ", " ", "\n"),
                ("\t", "", " \n"),
            ]);
            let grid = |board| {
                String::from_iter(
                    rows(board, spelling, separator)
                        .iter()
                        .map(|row| format!("{indent}{row}{end}")),
                )
            };
            let boards = boards(height, cols);
            let grids = Vec::from_iter(boards.iter().map(grid));
            let solver = Solver::new().mine(spelling.1);
            let paths = [cell_path(spelling)];
            check(
                &solver.clone().input_format(InputFormat::Grids),
                grids.join(end).as_bytes(),
                &paths,
                &mut rng,
            );
            let headed =
                String::from_iter(grids.iter().map(|grid| format!("{height} {cols}{end}{grid}")));
            check(&solver.input_format(InputFormat::Rect), headed.as_bytes(), &paths, &mut rng);
        }
    }
}

#[test]
fn a_run_of_plain_boards() {
    let mut rng = Rng(3);
    for (indent, end) in [("", "\n"), ("", "\r\n"), ("  ", "\n")] {
        let board = |board: &Board| {
            let rows = String::from_iter(
                board.to_string().lines().map(|row| format!("{indent}{row}{end}")),
            );
            format!("9 9{end}{rows}")
        };
        let file = String::from_iter(boards(9, 9).iter().map(board)) + &end.repeat(64);
        check(&Solver::new(), file.as_bytes(), &[FastPath::Stencil], &mut rng);
    }
}

#[test]
fn boards_of_changing_shapes() {
    let mut rng = Rng(11);
    for (is_square, gap, end) in [(false, "", "\n"), (false, "\r\n", "\r\n"), (true, "\n", "\n")] {
        let mut file = if is_square { format!("{BOARDS}{end}") } else { String::new() };
        for number in 0..BOARDS {
            let rows = 2 + rng.below(if is_square { 70 } else { 12 });
            let cols = if is_square { rows } else { 2 + rng.below(140) };
            let header = if is_square { format!("{rows}") } else { format!("{rows} {cols}") };
            let rows = boards(rows, cols)[number].to_string().replace('\n', end);
            write!(file, "{header}{end}{rows}{gap}").unwrap();
        }
        check(&Solver::new(), file.as_bytes(), &[FastPath::Headed], &mut rng);
    }
}

#[test]
fn pairs_in_every_order() {
    let mut rng = Rng(4);
    for (height, cols, path) in [
        (9, 9, FastPath::ShortPairs),
        (3, 99, FastPath::ShortPairs),
        (99, 2, FastPath::ShortPairs),
        (2, 130, FastPath::LongPairs),
    ] {
        for (&coords, comma) in
            Coords::ALL.iter().flat_map(|coords| [(coords, ","), (coords, ", ")])
        {
            let origin = usize::from(matches!(coords, Coords::Rc1 | Coords::Xy1));
            let pair = |(row, col): (usize, usize)| match coords {
                Coords::Rc0 | Coords::Rc1 => format!("[{}{comma}{}]", row + origin, col + origin),
                _ => format!("[{}{comma}{}]", col + origin, row + origin),
            };
            let record = |board: &Board| {
                let pairs = Vec::from_iter(board.grid().ones().map(pair)).join(comma);
                format!("{{\"m\": [{pairs}], \"h\": {height}, \"w\": {cols}}}\n")
            };
            let file = String::from_iter(boards(height, cols).iter().map(record));
            let solver = Solver::new()
                .pairs("m")
                .shape("h,w".parse::<crate::ShapeRule>().unwrap())
                .coords(coords);
            check(&solver, file.as_bytes(), &[path, FastPath::Frame], &mut rng);
        }
    }
}

#[test]
fn a_grid_is_not_cut_short_by_the_shape_of_the_one_before() {
    let file = format!("0 1\n1 0\n\n{}", "0 0\n0 1\n1 1\n0 0\n\n".repeat(100));
    read(&Solver::new().input_format(InputFormat::Grids), file.as_bytes());
    let taken = TAKEN.take();
    assert!(
        taken[FastPath::Styled as usize] > 90 && taken[FastPath::Grammar as usize] < 10,
        "{taken:?}"
    );
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_lists() {
    let mut boards = Vec::new();
    for (rows, cols) in [(16, 30), (9, 9), (1, 1), (3, 200), (16, 30)] {
        boards.extend(self::boards(rows, cols).iter().cycle().take(8 * BOARDS).cloned());
    }
    let mut file = Vec::new();
    Solver::new().convert(Input::boards(&boards), crate::BoardFormat::Parquet, &mut file).unwrap();
    let expected = read(&Solver::new().general_parsers_only(true), &file);
    assert_eq!(read(&Solver::new(), &file), expected);
    assert_eq!(TAKEN.take()[FastPath::Lists as usize], boards.len());
}

#[test]
fn positions_in_containers() {
    let generator = Generator::new("13x7/9".parse().unwrap(), 1);
    let generator = generator.first_click(crate::FirstClick::Safe, 0, 0).unwrap();
    for (format, path) in [
        (OddsFormat::Npz, FastPath::Elements),
        #[cfg(feature = "parquet")]
        (OddsFormat::Parquet, FastPath::Lists),
    ] {
        let (mut file, input) = (Vec::new(), Input::random(&generator, 0, 500));
        Solver::new().reveal(Moment::Logic).odds(input, &[], format, &mut file).unwrap();
        let solver = Solver::new().field("position");
        let expected = read_positions(&solver.clone().general_parsers_only(true), &file);
        assert_eq!((expected.matches("Grid").count(), TAKEN.take()), (500, [0; PATHS]));
        assert_eq!(read_positions(&solver, &file), expected);
        assert_eq!(TAKEN.take()[path as usize], 500);
    }
}

#[test]
fn boards_as_text_in_records() {
    use crate::{TableColumn, TokenKind};

    let mut rng = Rng(9);
    let plain = Solver::new;
    for (solver, reads_positions, cells) in [
        (plain(), false, &b"...*"[..]),
        (plain(), false, b"..#*"),
        (plain(), false, b"001"),
        (plain().mine(["x"]), false, b"..x"),
        (plain().mine(["9"]), false, b"009"),
        (plain().mine(["x"]).safe(["1"]), false, b"11x"),
        (plain(), true, b"0123??*"),
        (plain().closed(["x"]), true, b"1123xx"),
    ] {
        for ending in ["\n", "\r\n", ""] {
            let mut texts = Vec::new();
            for n in 0..400 {
                let (rows, cols) = (2 + rng.below(5), rng.pick(&[2, 3, 4, 9, 30, 64, 70]));
                let row = |_| Vec::from_iter((0..cols).map(|_| rng.pick(cells)));
                let text = Vec::from_iter((0..rows).map(row)).join(if ending == "\r\n" {
                    &b"\r\n"[..]
                } else {
                    b"\n"
                });
                let text = if n % 3 == 0 { [&text, ending.as_bytes()].concat() } else { text };
                texts.push(if n % 4 == 0 { rng.damage(&text) } else { text });
            }
            // Without an ending, each line is a string of a list.
            let (texts, is_list) = (&texts, ending.is_empty());
            let read = |solver: Solver<'_>| {
                let column = TableColumn::Values(Box::new(move |row, out| {
                    out.extend(is_list.then(|| TokenKind::List.alone()));
                    out.extend(
                        texts[row]
                            .split(|&byte| is_list && byte == b'\n')
                            .map(|text| TokenKind::Text.bytes(text)),
                    );
                    out.extend(is_list.then(|| TokenKind::EndOfList.alone()));
                }));
                let options =
                    Options::for_tests(solver.keep_going(true).settings(), reads_positions);
                read_input(&options, Input::table(400, vec![("board".to_owned(), column)]))
            };
            let expected = read(solver.clone().general_parsers_only(true));
            for level in SimdLevel::available() {
                let found = read(solver.clone().simd(level));
                found
                    .lines()
                    .zip(expected.lines())
                    .for_each(|(found, expected)| assert_eq!(found, expected));
                assert_eq!(found.len(), expected.len());
                // Where every cell may be part of a header, only lists are taken.
                let is_taken = is_list || cells != b"11x" && cells != b"1123xx";
                assert!(
                    TAKEN.take()[FastPath::TextBoard as usize] >= 200 || !is_taken,
                    "{}",
                    cells.escape_ascii()
                );
            }
        }
    }
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_rows_of_text() {
    use parquet::{
        data_type::{ByteArray, ByteArrayType},
        file::{properties::WriterProperties, writer::SerializedFileWriter},
        schema::parser::parse_message_type,
    };

    let schema = "message m { required group board (LIST) { repeated group list { required binary element (STRING); } } }";
    let mut rng = Rng(5);
    for (solver, reads_positions, cells) in [
        (Solver::new(), false, &b"..#*"[..]),
        (Solver::new(), false, b"001"),
        (Solver::new().mine(["x"]), false, b"..x"),
        (Solver::new(), true, b"0123??*"),
    ] {
        for is_damaged in [false, true, true, true] {
            let (mut rows, mut repetitions) = (Vec::new(), Vec::new());
            for _ in 0..300 {
                let cols = rng.pick(&[2, 9, 9, 30, 64, 130]);
                for row in 0..1 + rng.below(5) {
                    rows.push(Vec::from_iter((0..cols).map(|_| rng.pick(cells))));
                    repetitions.push(i16::from(row > 0));
                }
            }
            let last = rows.len() - 1 - rng.below(300);
            rows[last] = if is_damaged {
                rng.damage(&[&rows[last][..], cells].concat())
            } else {
                rows[last].clone()
            };
            // The column begins with a dictionary, and goes on without one.
            let properties = WriterProperties::builder()
                .set_dictionary_page_size_limit(4000)
                .set_write_batch_size(50)
                .set_data_page_size_limit(999);
            let mut writer = SerializedFileWriter::new(
                Vec::new(),
                parse_message_type(schema).unwrap().into(),
                properties.build().into(),
            )
            .unwrap();
            let mut group = writer.next_row_group().unwrap();
            let mut column = group.next_column().unwrap().unwrap();
            let strings = Vec::from_iter(rows.into_iter().map(ByteArray::from));
            column
                .typed::<ByteArrayType>()
                .write_batch(&strings, Some(&vec![1; strings.len()]), Some(&repetitions))
                .unwrap();
            column.close().unwrap();
            group.close().unwrap();
            let file = writer.into_inner().unwrap();
            let read = if reads_positions { read_positions } else { read };
            let expected = read(&solver.clone().general_parsers_only(true), &file);
            for level in SimdLevel::available() {
                assert_eq!(
                    read(&solver.clone().simd(level).chunk_size(4000), &file)
                        .matches("Grid")
                        .count(),
                    expected.matches("Grid").count()
                );
                assert_eq!(read(&solver.clone().simd(level), &file), expected);
                assert!(TAKEN.take()[FastPath::Lists as usize] == 300 || is_damaged);
            }
        }
    }
}
