//! Data sets, players' formats and compression.

use minebatch::{BoardFormat, Column, CountsFormat, Input, InputFormat, MineCells, Solver};

use crate::{
    support::{assert_has, convert, gzip, npy, read, read_as},
    text::{BOTH, FIRST},
};

#[test]
fn json_in_every_arrangement() {
    let a = "[[0,0,1],[0,0,1],[1,1,0]]";
    let b = "[[true,false],[false,false]]";
    for text in [
        format!("{a}\n{b}\n"),
        format!("{a}{b}"),
        format!("[{a},{b}]"),
        format!("\u{feff} [\r\n {a} ,\r\n {b}\r\n]\r\n").replace(',', ",\n  "),
        format!("[{a}]\n[{b}]").replace('1', "1.0"),
        r#"["..*","..*","**."] ["*.",".."]"#.to_owned(),
        r#"[["..*","..*","**."],["*.",".."]]"#.to_owned(),
        r##"[[".",".","*"],[".",".","#"],["*","*","."]] [["1","0"],["0","0"]]"##.to_owned(),
    ] {
        assert_eq!(read(&text), BOTH, "{text}");
    }
    let with = |solver: Solver<'_>, text: String| read_as(&solver, text.as_bytes(), Column::Board);
    let records = [a, b].map(|board| format!(r#"{{"id":"]\"","m":{{"grid":{board}}}}}"#));
    assert_eq!(with(Solver::new().field("m.grid"), records.join("\n")), BOTH);
    assert_eq!(with(Solver::new().field("m.grid"), format!("[{}]", records.join(","))), BOTH);
    assert_eq!(with(Solver::new().field("board"), r#"{"board":"b=33&m=4s"}"#.into()), FIRST);
    assert_eq!(
        with(Solver::new().mine(["-1"]), r#"[[0,2,-1],[2,null,"-1"],[-1.0,-1,2]]"#.into()),
        FIRST
    );
    assert_eq!(with(Solver::new().mine(["M"]), r#"["  M","2 M","MM "]"#.into()), FIRST);
    assert_has(
        &with(Solver::new().field("m.x"), records.join("\n")),
        "no field `m.x` (the fields here are `grid`)",
    );
    assert_has(&read(&records[0]), "--field");
}

#[test]
fn bad_json() {
    for (rest, error) in [
        ("[[0,2,0]]", "in:2:5: case 2: unknown cell `2`; say which value is a mine with --mine"),
        ("[[0,1],\n[0]]", "in:3:3: case 2: row 2 has 1 cell, expected 2"),
        ("[[1,\"*\"]]", "both marks and numbers"),
        ("[[]]", "at least one row and one column"),
        ("[1,0]", "expected a row"),
        ("[[0,1]", "broken JSON"),
        ("[[0,10]]", "unknown cell `10`"),
        ("[[0,1,]]", "broken JSON"),
        ("[[0,1],]", "broken JSON"),
        ("[[0,x]]", "in:2:5: case 2: broken JSON: expected value, found `x`"),
        ("[[[0]]", "never closed"),
        ("[[[0]] [[0]]]", "expected `,` or `]`"),
        ("[\x0c  [[0,1]]", "in:2:2: case 2: broken JSON: expected value"),
    ] {
        let found = read(format!("[[0,0,1],[0,0,1],[1,1,0]]\n{rest}"));
        assert!(found.starts_with(FIRST), "{found}");
        assert_has(&found, error);
    }
    let deep = "[".repeat(1_000_000) + &"]".repeat(1_000_000);
    assert_has(
        &Solver::new().measure(Input::bytes(deep.as_bytes()), &[], |_| {}).unwrap_err().to_string(),
        "expected a cell",
    );
    let found =
        read_as(&Solver::new().keep_going(true), b"[[2]]\n[[0]]\n[[0,]]\n[[0]]\n", Column::Clicks);
    assert!(
        found.starts_with("#2 1\nskipped: in:1:3: case 1")
            && found.contains("in:3:5: case 3: broken"),
        "{found}"
    );
}

#[test]
fn arrays_of_every_type_and_order() {
    let cells = [0u8, 0, 1, 0, 0, 1, 1, 1, 0];
    for file in [
        npy("|b1", false, "3, 3", cells),
        npy("|u1", false, "1, 3, 3", cells),
        npy("<i2", false, "3, 3", cells.into_iter().flat_map(|c| i16::from(c).to_le_bytes())),
        npy(">i8", false, "3, 3", cells.into_iter().flat_map(|c| i64::from(c).to_be_bytes())),
        npy(
            "<f2",
            false,
            "3, 3",
            cells.into_iter().flat_map(|c| [0, if c == 1 { 0x3c } else { 0x80 }]),
        ),
        npy(">f4", false, "3, 3", cells.into_iter().flat_map(|c| f32::from(c).to_be_bytes())),
        npy("<f8", false, "3, 3", cells.into_iter().flat_map(|c| f64::from(c).to_le_bytes())),
    ] {
        assert_eq!(read(file), FIRST);
    }
    let c_order = read(npy("|u1", false, "2, 2, 3", [1, 0, 0, 0, 1, 1, 0, 0, 1, 0, 0, 0]));
    assert_eq!(c_order, "#1 b=32&m=hg\n#2 b=32&m=40\n");
    assert_eq!(read(npy("|u1", true, "2, 2, 3", [1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 1, 0])), c_order);

    let solved = npy("|i1", false, "3, 3", [0, 2, 255, 2, 4, 255, 255, 255, 2]);
    assert_eq!(read_as(&Solver::new().mine(["-1"]), &solved, Column::Board), FIRST);
    assert_has(&read_as(&Solver::new().mine(["255"]), &solved, Column::Board), "contradicts");
    assert_has(
        &read(&solved),
        "case 1: row 1, column 2 is 2, not 0 or 1; say which value is a mine with --mine",
    );
    let skipping = read_as(
        &Solver::new().keep_going(true),
        &npy("|u1", false, "3, 2, 1", [0, 0, 7, 0, 1, 1]),
        Column::Clicks,
    );
    assert!(skipping.starts_with("#1 1\n#3 0\nskipped: in: case 2"), "{skipping}");

    assert_has(
        &read(npy("|b1", false, "2, 3, 3", cells)),
        &format!("{FIRST}error: in: case 2: the array ends early"),
    );
    assert_has(&read(npy("|b1", false, "2, 3", cells)), "more data");
    assert_has(
        &read(npy("|b1", true, "18446744073709551615, 1000000, 1000000", cells)),
        "doesn't match",
    );
    assert_has(&read(npy("|b1", false, "9,", cells)), "shape is [9]");
    assert_has(&read(npy("<U1", false, "3, 3", cells)), "expected booleans");
}

#[test]
fn links_and_tables() {
    for text in [
        "b=33&m=4s\nb=22&m=g",
        "https://example.org/#/edit?c=1&m=4s&b=0303\r\n\r\n\"b=22&amp;m=g\"\r\n",
        "case,Board\n1,b=33&m=4s\n,\n\n2,b=22&m=g",
        "\u{feff}note;BOARD;\r\n\"a;\n\"\"b\";b=33&m=4s;\r\nend;\"b=22&m=g\";\r\n;;\r\n",
        "board\tx\nb=33&m=4s\t1\nb=22&m=g\t2\n",
        "board\nb=33&m=4s\nb=22&m=g\n",
    ] {
        assert_eq!(read(text), BOTH, "{text}");
    }
    assert_eq!(
        read("b=830&m=8\nb=1"),
        format!("#1 b=0830&m=8{}\n#2 b=1&m={}\n", "0".repeat(47), "0".repeat(17))
    );
    for (text, error) in [
        ("b=22&m=h", "past the end"),
        ("b=22&m=g0", "past the end"),
        ("b=22&m=w", "holds `w`"),
        ("b=4&m=", "`b` is 1, 2, 3"),
        ("b=50005000", "16,777,216"),
        ("b=1&b=2", "twice"),
        ("b=1&m=0\rb=2&m=0\r", "CR alone"),
        (
            "sep=;\nMy boards\ncase;board\n1;b=11\n",
            "#1 b=11&m=0\nwarning: in:1: ignoring the lines above",
        ),
        ("b=11\nm=0", "in:2: case 2: expected `b=SIZE&m=BITS`"),
        ("x,board\n1,b=11\n\n2,\n", "in:4: case 2: field `board`: expected `b=SIZE&m=BITS`"),
        ("x,board\n\"1,b=11\n", "never closed"),
        ("x,board\r\n1,b=11\r\n\r\n\"2,b=11\r\n", "in:4: case 2: a quote is never closed"),
    ] {
        assert_has(&read(text), error);
    }
}

#[test]
fn replays() {
    // 3 wide and 2 high, with mines at the top right and the bottom left.
    const BOARD: &str = "#1 b=32&m=60\n";
    let from_0 = [3, 2, 0, 2, 2, 0, 0, 1];
    let from_1 = [3, 2, 0, 2, 3, 1, 1, 2];
    let at = |start: &[u8], offset: usize, rest: &[u8]| {
        [start, &vec![0; offset - start.len()], rest].concat()
    };
    let mvf = |version: u8, offset| at(&at(b"\x11M", 27, &[version]), offset, &from_1);
    let evf4 = |flags: u8, strings| {
        at(
            &[4, flags, 0, 2, 3, 0, 2],
            34,
            &[&b"a\0".repeat(strings)[..], &[0, 1, 9, 0x30]].concat(),
        )
    };
    let read =
        |format, bytes: &[u8]| read_as(&Solver::new().input_format(format), bytes, Column::Board);
    for (format, bytes) in [
        (InputFormat::Mbf, from_0.to_vec()),
        (InputFormat::Avf, at(&[], 5, &[6, 2, 1, 0, 2, 1, 3, 2, 1])),
        (InputFormat::Rmv, at(b"*rmv\0\x01\0\0\0\0\0\x01\0\x02\0\x03", 38, &from_0)),
        (InputFormat::Rmv, at(b"*rmv\0\x02\0\0\0\0\0\x01\0\x02\0\x03", 39, &from_0)),
        (InputFormat::Evf, at(&[3, 0, 0, 2, 3, 0, 2], 23, &[0x30])),
        (InputFormat::Evf, evf4(0, 4)),
        (InputFormat::Evf, evf4(8, 6)),
        (InputFormat::Mvf, from_0.to_vec()),
        (InputFormat::Mvf, mvf(b'5', 97)),
        (InputFormat::Mvf, mvf(b'7', 84)),
        (InputFormat::Rawvf, b"WIDTH: 3\r\nheight:2\r\nMines: 2\r\nBoard:\r\n00*\r\n*00".to_vec()),
    ] {
        assert_eq!(read(format, &bytes), BOARD, "{format}");
        for len in 0..bytes.len() {
            assert!(read(format, &bytes[..len]).starts_with("error: "), "{format} cut to {len}");
        }
    }
    assert_has(&read(InputFormat::Mbf, &[3, 2, 0, 1, 3, 0]), "outside the board");
    assert_has(&read(InputFormat::Mbf, &[3, 2, 0, 2, 1, 1, 1, 1]), "repeated");
    assert_has(
        &read(InputFormat::Evf, &at(&[3, 0, 0, 2, 3, 0, 3], 23, &[0x30])),
        "says 3 mines, but the board has 2",
    );
    assert_has(&read(InputFormat::Evf, &[2; 40]), "EVF version 2 is not supported");
    assert_has(&read(InputFormat::Rmv, b"*rmv\0\x03"), "RMV version 3 is not supported");
    assert_has(&read(InputFormat::Mvf, &mvf(b'9', 97)), "MVF version 9 is not supported");
}

#[test]
fn compressed_input() {
    let gzip = |text: &str| gzip(text.as_bytes());
    let (first, second) = ("3 3\n..*\n..*\n**.\n2 2\n*", ".\n..\n");
    let members = [gzip(first), gzip(second)].concat();
    assert_eq!(read(&members), BOTH);
    assert_eq!(
        read([first, second].map(|text| zstd::encode_all(text.as_bytes(), 0).unwrap()).concat()),
        BOTH
    );
    assert_has(&read(&members[..members.len() - 11]), &format!("{FIRST}error: in: can't read"));
    for len in 3..gzip(first).len() {
        assert_has(&read(&members[..len]), "can't read");
    }
}

#[test]
fn counts_in_every_format() {
    let counts = |format, cells: &str| {
        let mut out = Vec::new();
        let cells = if cells.is_empty() { MineCells::Default } else { cells.parse().unwrap() };
        Solver::new().counts(Input::bytes(b"**.\n\n..*\n"), format, &cells, &mut out).map(|_| out)
    };
    let text = |format, cells| String::from_utf8(counts(format, cells).unwrap()).unwrap();
    assert_eq!(text(CountsFormat::Judge, ""), "Field #1:\n**1\n\nField #2:\n01*\n");
    assert_eq!(text(CountsFormat::Plain, "count"), "111\n010\n");
    assert_eq!(text(CountsFormat::Plain, "💣"), "💣💣1\n01💣\n");
    assert_eq!(text(CountsFormat::Json, ""), "[[1,1,1]]\n[[0,1,0]]\n");
    assert_eq!(text(CountsFormat::Json, "-1"), "[[-1,-1,1]]\n[[0,1,-1]]\n");
    let csv = "case,row,col,mine,count\n1,1,1,1,1\n1,1,2,1,1\n1,1,3,0,1\n2,1,1,0,0\n2,1,2,0,1\n2,1,3,1,0\n";
    assert_eq!(text(CountsFormat::Csv, ""), csv);
    let array = counts(CountsFormat::Npy, "").unwrap();
    assert_has(
        &String::from_utf8_lossy(&array),
        "{'descr': '|i1', 'fortran_order': False, 'shape': (2, 1, 3), }",
    );
    assert_eq!(array[128..], [255, 255, 1, 0, 1, 255]);
    for (format, cells) in
        [(CountsFormat::Plain, "-1"), (CountsFormat::Json, "*"), (CountsFormat::Npy, "200")]
    {
        assert_eq!(counts(format, cells).unwrap_err().kind(), minebatch::ErrorKind::Usage);
    }
}

#[test]
fn impossible_conversions() {
    let wide = ".".repeat(256);
    for (text, format, error) in [
        (".\n\n..\n", BoardFormat::Square, "case 2: `square` can't hold a board 2 wide and 1 high"),
        (".\n\n..\n", BoardFormat::Npy, "case 2: an array's boards have one shape"),
        (".\n\n..\n", BoardFormat::Mbf, "exactly one board"),
        ("", BoardFormat::Mbf, "exactly one board"),
        (&wide, BoardFormat::Mbf, "at most 255"),
    ] {
        for size in [1, 1000] {
            let outcome = Solver::new().chunk_size(size).convert(
                Input::bytes(text.as_bytes()),
                format,
                Vec::new(),
            );
            assert_has(&outcome.unwrap_err().to_string(), error);
        }
    }
}

#[test]
fn an_mbf_size_may_spell_a_magic_number() {
    for (spec, seed) in [("31x139/2100", 1), ("255x254/10", 2)] {
        let generator = minebatch::Generator::new(spec.parse().unwrap(), seed);
        let file = convert(Input::random(&generator, 0, 1), BoardFormat::Mbf);
        let solver = Solver::new().input_format(InputFormat::Mbf);
        assert_eq!(solver.board(Input::bytes(&file), 1).unwrap().0, generator.board(1));
    }
}
