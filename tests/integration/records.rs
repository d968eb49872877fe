//! Records of JSON and CSV. The Python tests have the Parquet and npz that other programs write.

use minebatch::{
    Board, BoardFormat, Column, Coords, Field, Input, InputFormat, SimdLevel, Solver, TableFormat,
};

use crate::{
    shell::Shell,
    support::{Rng, assert_has, damage, read, read_as, rect},
    text::{BOTH, FIRST},
};

fn with(solver: Solver<'_>, text: impl AsRef<[u8]>) -> String {
    read_as(&solver, text.as_ref(), Column::Board)
}

#[test]
fn every_kind_of_value_is_a_board() {
    for value in [
        "[[0,0,1],[0,0,1],[1,1,0]]",
        r#"["..*","..*","**."]"#,
        r#""b=33&m=4s""#,
        r#""https:\/\/example.org\/?b=33\u0026m=4s""#,
        r#""[[0, 0, 1], [0, 0, 1], [1, 1, 0]]""#,
        r#""[[False, False, True], [False, False, True], [True, np.True_, False]]""#,
        r#""['..*', '..*', '**.']""#,
        r#""..*\n..*\n**.""#,
        r#""3 3\r\n0 0 1\r\n0 0 1\r\n1 1 0\r\n""#,
    ] {
        let record = format!(r#"{{"loss": NaN, "board": {value}, "x": [-Infinity]}}"#);
        assert_eq!(read(&record), FIRST, "{value}");
        assert_eq!(
            with(Solver::new().shape("3,3".parse::<minebatch::ShapeRule>().unwrap()), &record),
            FIRST,
            "{value}"
        );
        assert_has(
            &with(Solver::new().shape("9,1".parse::<minebatch::ShapeRule>().unwrap()), &record),
            "but by --shape",
        );
    }
    for flat in [
        "[0,0,1,0,0,1,1,1,0]",
        r#""001001110""#,
        r#""0 0 1 0 0 1 1 1 0""#,
        r#"[".",".","*",".",".","*","*","*","."]"#,
    ] {
        let record = format!(r#"{{"h": 3, "w": "3", "size": [3, 3], "board": {flat}}}"#);
        for shape in ["3,3", "h,w", "3,w", "size"] {
            assert_eq!(
                with(Solver::new().shape(shape.parse::<minebatch::ShapeRule>().unwrap()), &record),
                FIRST,
                "{flat}"
            );
        }
        assert_has(
            &with(Solver::new().shape("2,5".parse::<minebatch::ShapeRule>().unwrap()), &record),
            "there are 9 cells",
        );
        assert!(read(&record).contains("--shape") || flat.contains('*'), "{flat}");
    }
    assert_eq!(read(r#"{"board": ["*", "."]}"#), "#1 b=12&m=g\n");
    assert_eq!(with(Solver::new().mine(["9"]), r#"{"board": "0 2 9\n2 4 9\n9 9 2"}"#), FIRST);
    assert_eq!(
        with(Solver::new().field("é.1.a.b"), r#"{"\u00e9": [0, {"a.b": "b=33&m=4s"}]}"#),
        FIRST
    );
}

#[test]
fn pairs_in_every_spelling() {
    const BOARD: &str = "#1 b=32&m=60\n";
    let solver = |coords| {
        Solver::new()
            .pairs("m")
            .shape("2,3".parse::<minebatch::ShapeRule>().unwrap())
            .coords(coords)
    };
    for (coords, mines) in [
        (Coords::Rc0, "[[0,2],[1,0]]"),
        (Coords::Rc1, "[[1.0, 3.0], [2, 1]]"),
        (Coords::Xy0, r#"["2,0", "(0, 1)"]"#),
        (Coords::Xy1, "[[3,1],[1,2]]"),
        (Coords::Xy0, r#"[{"row": 0, "col": 2}, {"x": 0, "kind": "big", "y": 1}]"#),
        (Coords::Rc0, r#""[(0, np.int64(2)), {'row': 1, 'col': 0}]""#),
    ] {
        assert_eq!(with(solver(coords), format!(r#"{{"m": {mines}}}"#)), BOARD, "{mines}");
    }
    assert_eq!(with(solver(Coords::Rc0), "id;m\n7;[(0, 2), (1, 0)]\n"), BOARD);
    assert_eq!(with(solver(Coords::Rc0), r#"{"m": []}"#), "#1 b=32&m=00\n");
    for (mines, error) in [
        (
            "[[2,0]]",
            "field `m`: the mine [2, 0] is outside the board, which is 3 wide and 2 high; is --coords rc0 right?",
        ),
        ("[[0,-1]]", "--coords"),
        ("[[0,1],[0,1]]", "the mine [0, 1] is repeated"),
        ("[[0,1,2]]", "expected a pair"),
        ("[[0,0.5]]", "expected a pair"),
        ("[0,1]", "expected a pair"),
        ("null", "it is null"),
    ] {
        assert_has(&with(solver(Coords::Rc0), format!(r#"{{"m": {mines}}}"#)), error);
    }
    assert_has(&with(Solver::new().pairs("m"), "{}"), "--pairs needs --shape");
    assert_has(&"30x16".parse::<minebatch::ShapeRule>().unwrap_err().to_string(), "write 16,30");
    assert_has(
        &with(Solver::new().shape("1,2".parse::<minebatch::ShapeRule>().unwrap()), "*\n.\n"),
        "but by --shape",
    );
}

#[test]
fn records_inside_a_document() {
    let a = r#"{"board": "b=33&m=4s", "to": [{}, {}]}"#;
    let b = r#"{"board": [[1,0],[0,0]]}"#;
    let other = format!("[{}]", [b; 30].join(","));
    for (each, document) in [
        (
            "items",
            format!(r#"{{"train": {other}, "n": 12345, "items": [{a}, {b}], "more": {other}}}"#),
        ),
        ("x.1", format!(r#"{{"x": [{other}, {{"z": {a}, "y": {b}}}, 7]}}"#)),
        (".", format!(r#"{{"z": {a}, "y": {b}}}"#)),
        ("items", format!("{{\"items\": [{a}]}}\n{{\"items\": [{b}]}}\n")),
    ] {
        assert_eq!(with(Solver::new().records_at(each), &document), BOTH, "{each}");
        assert_eq!(
            with(Solver::new().records_at(each), document.replace(',', " ,\n  ")),
            BOTH,
            "{each}"
        );
    }
    assert_has(
        &with(Solver::new().records_at("test"), r#"{"train": [], "test": 5}"#),
        "no array or object `test` (the keys there are `train`, `test`)",
    );
    assert_has(&with(Solver::new().records_at("a"), format!(r#"{{"a": [{a}"#)), "never closed");
}

#[test]
fn bad_records_are_named_and_fields_stay_with_their_boards() {
    let shell = Shell::new();
    let boards = ["[[0,1]]", "null", "[[0],[1,1]]", "[[1,0,1]]", "7", "[[0,0,0,1]]"];
    let lines = (1..)
        .zip(boards)
        .map(|(id, board): (u8, _)| format!("{{\"id\": {id}, \"board\": {board}}}\n"));
    shell.write("a.jsonl", (String::from_iter(lines) + "{\"id\": 7}").as_bytes());
    let (out, err) = shell.run("solve a.jsonl --with id -c case,cols --keep-going", 1);
    assert_eq!(out, "id,case,cols\n1,1,2\n4,4,3\n6,6,4\n");
    assert_has(&err, "a.jsonl:2:20: case 2: field `board`: it is null");
    assert_has(
        &err,
        "a.jsonl:7:1: case 7: there is no field `board` (the fields here are `id`); name the right one with --field",
    );
    let run = |flags: &str| {
        shell.run(&format!("solve a.jsonl --with id -c cols --keep-going {flags}"), 1).0
    };
    assert_eq!(run("--top 2 --by cols"), "id,cols\n6,4\n4,3\n");
    assert_eq!(run("--where cols>2 --limit 1"), "id,cols\n4,3\n");
}

#[test]
fn carried_fields_in_each_output() {
    let shell = Shell::new();
    shell.write("a.json", b"[{\"id\": \"=a,\\\"\\u00e9\", \"m\": {\"n\": [1,\n  2.50]}, \"board\": [[1]]}, {\"id\": -5, \"m\": null, \"board\": [[0]]}]");
    let (out, err) = shell.run("solve a.json --with id,m.n -c mines", 0);
    assert_eq!(out, "id,m.n,mines\n\"'=a,\"\"é\",\"[1,2.50]\",1\n-5,,0\n");
    assert_has(&err, "a.json: case 1: a field that a spreadsheet would take for a formula");
    let first = r#"{"id":"=a,\"\u00e9","m.n":[1,2.50],"#;
    assert!(
        shell
            .ok("solve a.json --with id,m.n -c mines -f jsonl")
            .starts_with(&format!("{first}\"mines\":1}}\n"))
    );
    assert_eq!(
        shell.ok("convert a.json --with id,m.n -f json"),
        format!("{first}\"board\":[[true]]}}\n{{\"id\":-5,\"m.n\":null,\"board\":[[false]]}}\n")
    );
    for line in [
        "solve a.json --with case",
        "convert a.json --with id",
        "convert a.json --with board -f json",
    ] {
        assert_has(&shell.run(line, 2).1, "--with");
    }
    let (long, mut seen) = ("k".repeat(70_000), Vec::new());
    let text = format!("id,{long},board\n\"a\nb\",2,b=11\n");
    Solver::new()
        .carry(["id", &long])
        .measure(Input::bytes(text.as_bytes()), &[], |table| {
            seen.push([0, 1].map(|place| {
                table.fields(place).eq([[Field::Text("a\nb"), Field::Text("2")][place]])
            }));
        })
        .unwrap();
    assert_eq!(seen, [[true; 2]]);
}

#[test]
fn filter_writes_records_whole() {
    let shell = Shell::new();
    shell.write("a.json", b"[{\"board\": [[1]],\n \"x\": 1.50}, {\"board\": [[0]]}]");
    assert_eq!(shell.ok("filter a.json --where mines=1"), "{\"board\": [[1]],\"x\": 1.50}\n");
    shell.write("a.csv", b"id;board\r\n\"1\n\";b=11&m=g\r\n2;b=11\r\n");
    shell.write("b.csv", b"id;board\n3;b=21&m=o");
    shell.write("c.csv", b"name;board\n3;b=21&m=o");
    assert_eq!(
        shell.ok("filter a.csv b.csv --top 2 --by mines"),
        "id;board\n3;b=21&m=o\n\"1\n\";b=11&m=g\n"
    );
    for nothing in ["--where mines>5", "--top 0", "--limit 0"] {
        assert_eq!(shell.ok(&format!("filter a.csv {nothing}")), "id;board\n");
    }
    for other in ["c.csv", "a.json", "two.txt"] {
        let (out, err) = shell.run(&format!("filter b.csv {other}"), 1);
        assert_eq!(out, "id;board\n3;b=21&m=o\n");
        assert!(
            err.starts_with(&format!("error: {other}: ")) && err.contains("`convert`"),
            "{err}"
        );
    }
    assert_has(&shell.run("filter a.csv -o out.parquet", 2).1, "`convert`");
}

#[test]
fn parquet_reads_back_whatever_the_threads() {
    let shell = Shell::new();
    let expected = shell.ok("solve --random 1-130x1-3/20% -n 60000 --seed 1 -c case,board");
    let [one, three] = [1, 3].map(|threads| {
        shell.ok(&format!("gen 1-130x1-3/20% -n 60000 --seed 1 -j {threads} -o a.parquet"));
        std::fs::read(shell.path("a.parquet")).unwrap()
    });
    assert!(one == three);
    assert!(shell.ok("solve a.parquet --with case -c board") == expected);
    shell.ok("solve a.parquet -c case,board -o b.parquet.gz");
    assert!(shell.ok("solve b.parquet.gz -c index,board").replace("index", "case") == expected);
}

#[test]
fn a_damaged_parquet_file_is_an_error_or_reads() {
    let (mut rng, mut file) = (Rng(40), Vec::new());
    let text = String::from_iter(
        (0..50)
            .map(|id| format!("{{\"id\": \"n{}\", \"board\": [[0,1],[1,{}]]}}\n", id % 7, id % 2)),
    );
    Solver::new()
        .carry(["id"])
        .convert(Input::bytes(text.as_bytes()), BoardFormat::Parquet, &mut file)
        .unwrap();
    let solver = Solver::new().threads(1).carry(["id", "case"]).input_format(InputFormat::Parquet);
    let boards = |file: &[u8]| {
        solver.measure(Input::bytes(file), &[Column::Clicks], |_| {}).map(|summary| summary.boards)
    };
    assert_eq!(boards(&file).unwrap(), 50);
    for at in 0..file.len() {
        assert!(boards(&file[..at]).is_err());
        let mut damaged = file.clone();
        damaged[at] = rng.pick(&[0, 0x7f, 0xff, file[at] ^ 1]);
        if let Ok(boards) = boards(&damaged) {
            assert_eq!(boards, 50, "byte {at}");
        }
    }
}

#[test]
fn a_later_part_of_a_parquet_file_keeps_its_types() {
    let shell = Shell::new();
    shell.ok("gen 2x2/1 -n 300000 --seed 1 -o a.parquet");
    let path = shell.path("a.parquet");
    let solver = Solver::new().filter("index>299998".parse().unwrap());
    let later = || Input::part(&path, 1..u64::MAX, 0);
    let (mut whole, mut carried) = (Vec::new(), Vec::new());
    solver.records(later(), None, &mut whole).unwrap();
    solver
        .carry(["case"])
        .solve(later(), &[Column::Board], TableFormat::Parquet, &mut carried)
        .unwrap();
    for file in [whole, carried] {
        shell.write("b.parquet", &file);
        assert_eq!(
            shell.ok("solve b.parquet --with case -c mines -f jsonl"),
            "{\"case\":299999,\"mines\":1}\n{\"case\":300000,\"mines\":1}\n"
        );
    }
}

/// Compression would catch most damage to the levels of a nested column, so this file has none.
#[test]
fn damaged_levels_are_not_copied_to_parquet_output() {
    use parquet::{
        data_type::{ByteArrayType, Int32Type},
        file::writer::SerializedFileWriter,
        schema::parser::parse_message_type,
    };
    let schema =
        "message m { required binary board (UTF8); repeated group a { repeated int32 b; } }";
    let schema = parse_message_type(schema).unwrap().into();
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<ByteArrayType>().write_batch(&["b=11".into()], None, None).unwrap();
    column.close().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<Int32Type>().write_batch(&[7; 4], Some(&[2; 4]), Some(&[0, 2, 1, 2])).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    let mut file = writer.into_inner().unwrap();

    let copy = |file: &[u8]| Solver::new().records(Input::bytes(file), None, Vec::new());
    assert_eq!(copy(&file).unwrap().boards, 1);
    // The four levels of repetition share a byte, and the second becomes 3.
    let levels = file.windows(2).position(|run| run == [3, 0b10_01_10_00]).unwrap() + 1;
    file[levels] |= 0b01_00;
    assert_has(&copy(&file).unwrap_err().to_string(), "damaged");
}

/// The cells of a board as solved numbers, or as zeros and ones, in some spelling.
fn cells(board: &Board, mine: &str, spell: impl Fn(u8) -> String) -> Vec<Vec<String>> {
    let counts = board.counts();
    let cell = |row, col| {
        if board.is_mine(row, col) {
            mine.to_owned()
        } else {
            spell(counts[row * board.cols() + col])
        }
    };
    (0..board.rows()).map(|row| (0..board.cols()).map(|col| cell(row, col)).collect()).collect()
}

type Spelling = (&'static str, Option<&'static str>, fn(u8) -> String);

/// How a mine is spelled, the symbol that must be given, and how a count is spelled.
const SPELLINGS: [Spelling; 7] = [
    ("1", None, |_| "0".into()),
    ("1.0", None, |_| "0.0".into()),
    ("-1", Some("-1"), |count| count.to_string()),
    ("-1.0", Some("-1"), |count| format!("{count}.0")),
    ("10", Some("10"), |count| count.to_string()),
    ("true", None, |_| "false".into()),
    ("\"*\"", None, |_| "\".\"".into()),
];

#[test]
fn separated_cells_read_as_the_boards_that_they_spell() {
    let mut rng = Rng(41);
    for round in 0..140 {
        let (mine, symbol, spell) = SPELLINGS[round % SPELLINGS.len()];
        let boards = [0; 4]
            .map(|_| (1 + rng.below(5), rng.pick(&[3, 4, 21, 32, 63, 64, 65, 130])))
            .map(|(rows, cols)| rng.board(rows, cols));
        let grids = boards.each_ref().map(|board| cells(board, mine, spell));
        let comma = rng.pick(&[",", ", ", " ,\r\n\t    "]);
        let gap = rng.pick(&["", " ", "\n"]).repeat(rng.pick(&[1, 1, 70]));
        let list = |items: Vec<String>| format!("[{gap}{}{gap}]", items.join(comma));
        let json = grids
            .each_ref()
            .map(|grid| {
                format!("{{\"board\":{}}}\n", list(grid.iter().cloned().map(list).collect()))
            })
            .concat();
        let separator = rng.pick(&[" ", ",", "\t", "  ; "]);
        let end = rng.pick(&["\n", "\r\n", " \n ", ",\n"]);
        let text = grids
            .each_ref()
            .map(|grid| String::from_iter(grid.iter().map(|row| row.join(separator) + end)) + "\n")
            .concat();

        let expected = read(rect(&boards));
        for (format, file) in [(InputFormat::Json, json), (InputFormat::Grids, text)]
            .into_iter()
            .take(if mine == "true" { 1 } else { 2 })
        {
            let solver = Solver::new().input_format(format);
            for level in SimdLevel::available() {
                let found = with(solver.clone().simd(level).mine(symbol), &file);
                assert!(found.starts_with(&expected), "{file}\n{found}");
            }
            let mut file = file.into_bytes();
            damage(&mut rng, &mut file);
            // However it is cut, a damaged file gives the same boards and messages.
            read_as(&solver.mine(symbol).keep_going(true), &file, Column::Board);
        }
    }
}

/// Numbers written as floats keep pairs off the fast path.
#[test]
fn fast_and_general_pairs_agree() {
    let mut rng = Rng(42);
    for _ in 0..100 {
        let rows = rng.pick(&[3, 12, 120, 1100]);
        let cols = rng.pick(&[3, 12, 120]);
        let pairs =
            Vec::from_iter((0..rng.below(40)).map(|_| [rng.below(rows + 1), rng.below(cols)]));
        let solver = Solver::new()
            .pairs("m")
            .shape(format!("{rows},{cols}").parse::<minebatch::ShapeRule>().unwrap());
        let comma = rng.pick(&[",", ", "]);
        let run = |solver: Solver<'_>, suffix: &str| {
            let pairs = Vec::from_iter(
                pairs.iter().map(|[row, col]| format!("[{row}{suffix}{comma}{col}]")),
            );
            let found = with(solver, format!("{{\"m\": [{}]}}", pairs.join(comma)));
            found.split_once("case 1").map_or(found.clone(), |(_, message)| message.to_owned())
        };
        SimdLevel::available().for_each(|level| {
            assert_eq!(run(solver.clone().simd(level), ""), run(solver.clone(), ".0"))
        });
    }
    assert_has(
        &with(
            Solver::new().pairs("m").shape("9,9".parse::<minebatch::ShapeRule>().unwrap()),
            r#"{"m": [[01,2]]}"#,
        ),
        "broken JSON",
    );
    assert_has(
        &with(
            Solver::new().pairs("m").shape("9,9".parse::<minebatch::ShapeRule>().unwrap()),
            "{\"m\": [[1,2],\n [1,2]]}",
        ),
        "in:2:2: case 1: field `m`: the mine [1, 2] is repeated",
    );
}
