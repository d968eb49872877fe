//! `square`, `rect` and `grids`, tidy and untidy. Each input goes through both readers, in pieces
//! as small as a byte.

use minebatch::{Column, InputFormat, Solver};

use crate::support::{assert_has, read, read_as};

const RECT: &str = "3 3\n..*\n..*\n**.\n2 2\n*.\n..\n0 0\n";
const SQUARE: &str = "2\n3\n..*\n..*\n**.\n2\n*.\n..\n";
const GRIDS: &str = "..*\n..*\n**.\n\n*.\n..\n";
pub(crate) const FIRST: &str = "#1 b=33&m=4s\n";
pub(crate) const BOTH: &str = "#1 b=33&m=4s\n#2 b=22&m=g\n";

fn separated(text: &str, separator: &str) -> String {
    let line = |line: &str| {
        Vec::from_iter(line.replace(' ', "").chars().map(String::from)).join(separator) + "\n"
    };
    text.lines().map(line).collect()
}

#[test]
fn untidy_files_read_as_clean_ones() {
    for clean in [RECT, SQUARE, GRIDS] {
        let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
            Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(bytes))
        };
        assert_eq!(read(utf16(clean, u16::to_le_bytes)), BOTH);
        assert_eq!(read(utf16(&clean.replace('\n', "\r\n"), u16::to_be_bytes)), BOTH);
        for variant in [
            clean.to_owned(),
            clean.replace('*', "#"),
            clean.replace('\n', "\r\n"),
            clean.replacen('\n', "\r\n", 3),
            clean.trim_end().to_owned(),
            format!("\u{feff}{clean}"),
            format!("\n \n{clean}\n\n"),
            clean.replace('\n', " \t\n  "),
            clean.replace('\n', ";;;\r\n") + ";;;\r\n",
            separated(clean, " "),
            separated(clean, "\t"),
            separated(clean, ", "),
            separated(clean, ";").replace('*', "\"*\""),
        ] {
            assert_eq!(read(&variant), BOTH, "{variant:?}");
        }
    }
    for variant in [
        RECT.replace('\n', "\n\n"),
        format!("2\n{RECT}"),
        RECT.replace("0 0\n", ""),
        RECT.replace("2 2", "0 0\n\u{feff}2 2"),
    ] {
        assert_eq!(read(&variant), BOTH, "{variant:?}");
    }
    assert_eq!(read("3\n..*\n..*\n**."), FIRST);
}

#[test]
fn inputs_without_boards() {
    for text in ["", "\n", "0", "0 0", "0\r\n", "0\n0 0\n", "[]"] {
        assert_eq!(read(text), "", "{text:?}");
    }
}

#[test]
fn titles_and_trailing_text_give_one_warning() {
    let warned =
        |text: String, warning: &str| assert_eq!(read(text), format!("{BOTH}warning: {warning}\n"));
    warned(
        format!("지뢰 찾기\n\n[Week 2] Input\n{SQUARE}"),
        "in:1: ignoring the title above the first header",
    );
    warned(format!("Board\n{RECT}"), "in:1: ignoring the title above the first header");
    warned(
        format!("{SQUARE}\n#1 2\n1\n2\n"),
        "in:10: ignoring `#1 2` and all that follows, after the last case",
    );
    warned(
        format!("{RECT}Field #1:\n00*\n"),
        "in:9: ignoring `Field #1:` and all that follows, after the last case",
    );
    let strict =
        read_as(&Solver::new().strict(true), format!("{RECT}bye").as_bytes(), Column::Board);
    assert_has(&strict, "error: in:9: ignoring `bye`");
}

#[test]
fn errors_name_the_place_and_keep_earlier_answers() {
    for (rest, error) in [
        ("2 2\n*.\n.\n", "in:7:2: case 2: row 2 has 1 cell, expected 2"),
        ("2 2\n*..\n..\n", "in:6:3: case 2: row 1 has 3 cells, expected 2"),
        ("2 2\n*x\n..\n", "in:6:2: case 2: unknown cell `x`"),
        ("2 2\n*.\n1 1\n.\n", "in:7: case 2: row 2 of 2 is missing"),
        ("2 2\n*.\n", "in:6: case 2: the input ends after 1 of 2 rows"),
        ("1 3\n*,,.\n", "in:6:3: case 2: a cell is empty"),
        ("1 3\n*\t\t.\n", "in:6:3: case 2: a cell is empty"),
        ("1 3\n*. .\n", "in:6:1: case 2: `*.` is more than one cell"),
        (
            "...\n",
            "in:5: case 2: expected a header `ROWS COLS` of positive numbers, found `...`; has",
        ),
        ("-1 2\n", "in:5: case 2: expected a header"),
        ("2 x\n", "in:5: case 2: expected a header"),
        ("2\n..\n..\n", "in:5: case 2: expected a header"),
        ("0 2\n", "in:5: case 2: a board needs at least one row"),
        ("1 1048577\n", "in:5: case 2: a side of a board is at most 1,048,576"),
        ("99999999999999999999999 1\n", "in:5: case 2: a side of a board is at most 1,048,576"),
        ("1000000 1000000\n..\n", "in:6:3: case 2: row 1 has 2 cells, expected 1000000"),
    ] {
        assert_has(&read(format!("3 3\n..*\n..*\n**.\n{rest}")), &format!("{FIRST}error: {error}"));
    }
    assert_has(
        &read(SQUARE.replacen('2', "3", 1)),
        "in:8: the input ends after 2 cases, but its first line says 3",
    );
    assert_has(&read(format!("3\n{RECT}")), "in:9: the input ends after 2 cases");
    assert_has(&read(SQUARE.repeat(2)), "error: in:9: there is more after 2 cases");
    assert_has(&read(format!("{SQUARE}..\n")), "error: in:9: there is more after 2 cases");
    assert_has(&read(format!("Title\n{GRIDS}")), "can't have a title");
    assert_has(&read(RECT.replace('\n', "\r")), "LF or CRLF");
    assert_has(&read(GRIDS.replace('\n', "\r")), "LF or CRLF");
    assert_has(&read("Dear reader,\nhello\n"), "no known board format");
    assert_has(&read(b"\x89PNG\r\n\x1a\n\0\0"), "no known board format");
    assert_has(&read("0 2 0\n0 0 0\n"), "--mine");
}

#[test]
fn other_mine_symbols() {
    let with = |symbol: &str, text: &str| {
        read_as(&Solver::new().mine([symbol]), text.as_bytes(), Column::Board)
    };
    for clean in [RECT, SQUARE, GRIDS] {
        assert_eq!(with("M", &clean.replace('*', "M")), BOTH);
        assert_eq!(with("💣", &clean.replace('*', "💣").replace('.', "⬜")), BOTH);
    }
    assert_eq!(with("*", "02*\n24*\n**2\n\n*1\n11\n"), BOTH);
    assert_eq!(with("M", "M1\n11\n"), "#1 b=22&m=g\n");
    assert_eq!(with("x", "2 1\n.\n.\n"), "#1 b=12&m=0\n");
    let lenient = Solver::new().mine(["x"]).keep_going(true);
    assert!(!read_as(&lenient, b"x.\n.\n\n..\n", Column::Board).contains("never occurs"));
    assert_has(&with("1", "001\n001\n110\n"), "--input-format");

    let numeric = |symbol: &str, format, text: &str| {
        read_as(&Solver::new().mine([symbol]).input_format(format), text.as_bytes(), Column::Board)
    };
    assert_eq!(numeric("1", InputFormat::Grids, "001\n001\n110\n\n10\n00\n"), BOTH);
    assert_eq!(numeric("1", InputFormat::Square, "2\n3\n001\n001\n110\n2\n10\n00\n"), BOTH);
    assert_eq!(numeric("1", InputFormat::Square, "3\n001\n001\n110\n"), FIRST);
    assert_eq!(numeric("1", InputFormat::Rect, "3 3\n0 0 1\n0 0 1\n1 1 0\n2 2\n1 0\n0 0\n"), BOTH);
    assert_eq!(
        numeric("-1", InputFormat::Grids, "0,2,-1\n2,4,-1.0\n-1e0,-1,2\n\n-1 1\n1 1\n"),
        BOTH
    );
    assert_eq!(numeric("1", InputFormat::Grids, "1.0\n0.0\n"), "#1 b=12&m=g\n");
}

#[test]
fn keep_going_resumes_at_the_next_header() {
    let go = |text: &str| read_as(&Solver::new().keep_going(true), text.as_bytes(), Column::Clicks);
    let found = go("1 1\n.\n2 2\n.x\n..\n2 1\n.\n1 2\n*.\nx y\n..\n1 1\n*\n2 2\n..\n");
    assert!(found.starts_with("#1 1\n#4 1\n#6 0\nskipped: in:4:2: case 2: "), "{found}");
    for part in [
        "in:8: case 3: row 2 of 2 is missing",
        "in:10: case 5: expected a header",
        "in:15: case 7: the input ends",
    ] {
        assert_has(&found, part);
    }
    assert_eq!(
        go("..\n.\n..\n\n*\n"),
        "#2 0\nskipped: in:2:2: case 1: row 2 has 1 cell, expected 2\n"
    );

    let digits = Solver::new().keep_going(true).mine(["1"]).input_format(InputFormat::Square);
    let found = read_as(&digits, b"3\n1\n1\n2\n1\n1\n1\n0\n", Column::Clicks);
    assert!(found.starts_with("#1 0\nskipped: in:5:2: case 2: row 1 has 1 cell, expected 2\n"));
    assert_has(&found, "the rest of the file is skipped");
}
