//! `*` among the carried fields, and conditions on fields.

use minebatch::{Column, Input, Solver, TableFormat};

use crate::{shell::Shell, support::assert_has};

const RECORDS: &str = r#"{"id": 9007199254740993, "board": [".*"], "split": "test", "score": "07"}
{"id": 9007199254740992, "board": [".."], "split": "a=b", "score": -1.5e1}
{"id": 3, "board": ["**"], "split": null, "score": "high"}
{"id": 4, "board": ["*."], "score": true}
"#;

fn cases(shell: &Shell, line: &str) -> String {
    shell.ok(&format!("solve {line} -c case")).replace("case", "").split_whitespace().collect()
}

#[test]
fn conditions_on_fields() {
    let shell = Shell::new();
    shell.write("a.jsonl", RECORDS.as_bytes());
    shell.write("a.csv", shell.ok("solve a.jsonl --with * -c mines").as_bytes());
    let mut files = vec!["a.jsonl", "a.csv"];
    if cfg!(feature = "parquet") {
        shell.ok("convert a.jsonl --with * -o a.parquet");
        files.push("a.parquet");
    }
    for (condition, expected) in [
        (".id=9007199254740993", "1"),
        (".id=3..4", "34"),
        (".split=test", "1"),
        (".split=\"test\"", "1"),
        (".split!=test", "2"),
        (".split=a=b", "2"),
        (".score=7", "1"),
        (".score!=7", "2"),
        (".score<-2", "2"),
        (".score=true", "4"),
        (".id>3 --where mines=1", "14"),
        (".id>3 --top 1 --by case", "4"),
    ] {
        for file in &files {
            assert_eq!(
                cases(&shell, &format!("{file} --where {condition}")),
                expected,
                "{file} {condition}"
            );
        }
    }
    for file in files {
        assert_has(&shell.run(&format!("solve {file} --where .spilt=test"), 1).1, "`spilt`");
    }
    assert_has(&shell.ok("stats a.jsonl --where .split=test --group-by score -f csv"), "07");
    assert_eq!(shell.ok("filter a.jsonl --where .id=4").lines().count(), 1);
    assert_eq!(shell.ok("convert a.jsonl --where .id=4 -f json"), "[[true,false]]\n");

    shell.write("b.csv", b"split, won, board\n test, True, b=11&m=0\n");
    assert_eq!(cases(&shell, "b.csv --where .split=test --where .won=true"), "1");

    shell.write("a.txt", b".*\n");
    for (line, status, message) in [
        ("a.txt --where .id=1", 1, "this format has no fields"),
        ("--random beginner --where .id=1", 2, "come from none"),
        ("a.jsonl --where .split>test", 2, "is no condition"),
        ("a.jsonl --where .split=test,clicks>1", 2, "each condition on its own"),
    ] {
        assert_has(&shell.run(&format!("solve {line}"), status).1, message);
    }
}

#[test]
fn a_star_stands_for_the_fields_of_the_first_record() {
    let shell = Shell::new();
    let uneven = "{\"a.b\":1,\"board\":[\".*\"]}\n".repeat(3)
        + &"{\"note\":[1],\"board\":[\"..\"]}\n".repeat(3);
    shell.write("a.jsonl", uneven.as_bytes());
    let last = |line: &str| shell.ok(line).lines().last().unwrap().to_owned();
    assert_has(&shell.run("solve a.jsonl --with * -c mines", 1).1, "has no `note`");
    assert_eq!(
        shell.run("solve a.jsonl --with *,!board -c mines --keep-going", 1).0,
        "a.b,mines\n1,1\n1,1\n1,1\n"
    );
    assert_eq!(last("solve a.jsonl --with note,*,!board -c mines"), "[1],,0");
    assert_eq!(last("solve a.jsonl --with *,!note,!board -c mines"), ",0");
    assert_eq!(
        last("solve a.jsonl --with *,!board,!a.b -c mines -f jsonl"),
        r#"{"note":[1],"mines":0}"#
    );
    assert_eq!(
        last("convert a.jsonl --with * -f json"),
        r#"{"a.b":null,"note":[1],"board":[[false,false]]}"#
    );
    assert_has(&shell.run("solve a.jsonl --with *,!note,!bord", 1).1, "`bord`");
    assert_has(&shell.run("solve a.jsonl --with !board", 2).1, "--with");

    shell.write("b.jsonl", b"{\"board\":[\".*\"]}\n{\"board\":[\".*\"],\"mines\":1}\n");
    assert_has(&shell.run("solve b.jsonl --with * -c mines -f jsonl", 1).1, "`!mines`");
    shell.write("in/0.csv", b"");
    shell.write("in/1.csv", b"mines,board\n1,b=11&m=0\n");
    assert_has(&shell.run("solve in --with *", 2).1, "`!mines`");
    assert_eq!(shell.ok("solve in --with * -c rows"), "mines,board,rows\n1,b=11&m=0,1\n");
}

/// A stream that gives a few bytes at a time.
struct Trickle<'a>(&'a [u8]);

impl std::io::Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let len = buffer.len().min(3);
        self.0.read(&mut buffer[..len])
    }
}

#[test]
fn looking_for_the_first_record_uses_up_nothing_of_a_stream() {
    let solve = |input: Input<'_>, solver: Solver<'_>, columns: &[Column], format| {
        let mut output = Vec::new();
        solver.solve(input, columns, format, &mut output).unwrap();
        output
    };
    let all = || Solver::new().carry(["*"]);
    let csv = b"id,board,split\nx,b=11&m=0,a\ny,b=11&m=0,b\n";
    let mut files = vec![csv.to_vec()];
    for (solver, format) in [
        (all(), TableFormat::Jsonl),
        (all().gzip(true), TableFormat::Csv),
        #[cfg(feature = "parquet")]
        (all(), TableFormat::Parquet),
    ] {
        files.push(solve(Input::bytes(csv), solver, &[Column::Case], format));
    }
    for (n, file) in files.iter().enumerate() {
        let solver =
            Solver::new().carry(["*", "!case"].into_iter().take(if n == 0 { 1 } else { 2 }));
        for input in [Input::bytes(file), Input::reader(Trickle(file))] {
            let output = solve(input, solver.clone(), &[Column::Rows], TableFormat::Csv);
            assert_eq!(
                String::from_utf8(output).unwrap(),
                "id,board,split,rows\nx,b=11&m=0,a,1\ny,b=11&m=0,b,1\n"
            );
        }
    }
}

#[cfg(feature = "parquet")]
#[test]
fn a_generated_set_keeps_its_first_clicks() {
    let shell = Shell::new();
    for start in ["--first-click opening --at random", "--at best"] {
        shell.ok(&format!(
            "gen beginner --seed 1 {start} --where noguess=1 --limit 100 -o a.parquet"
        ));
        let found =
            shell.ok("solve a.parquet --at-field start_row,start_col --coords rc1 -c noguess");
        assert_eq!(found, format!("noguess\n{}", "1\n".repeat(100)));
    }
}
