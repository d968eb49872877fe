//! What other programs really write, beyond what a format's description promises.

use std::{
    fs::File,
    io::{Read, Write},
    process::Stdio,
};

use minebatch::{Column, Input, Solver};

use crate::shell::Shell;

const LINK: &str = "board\nb=32&m=a0\n";

/// The board `.*.` over `*..`, from a file of that name and content.
fn read(name: &str, content: &str, flags: &str) -> String {
    let shell = Shell::new();
    shell.write(name, content.as_bytes());
    shell.ok(format!("solve {name} -c board {flags}").trim_end())
}

#[test]
fn fields_that_nothing_names_may_hold_anything() {
    let deep = format!("{}{}", "[{\"a\":".repeat(5000) + "1", "}]".repeat(5000));
    for odd in [r#""\ud83d""#, r#"{"\udc00": ["x\ud83d", {}, []]}"#, &deep] {
        let record = format!("{{\"odd\": {odd}, \"board\": [[0,1,0],[1,0,0]]}}\n");
        assert_eq!(read("a.jsonl", &record.repeat(3), "").lines().count(), 4);
    }
    let shell = Shell::new();
    shell.write("a.jsonl", br#"{"odd": ["\ud83d" 1], "board": [[0]]}"#);
    assert!(shell.run("solve a.jsonl", 1).1.contains("broken JSON"));
}

#[test]
fn boards_as_python_and_numpy_print_them() {
    for board in [
        "[[0 1 0]\n [1 0 0]]",
        "[[0. 1. 0.]\n [1. 0. 0.]]",
        "[[False  True False]\n [ True False False]]",
        "[['.' '*' '.']\n ['*' '.' '.']]",
        "[array([0, 1, 0], dtype=int8) array([1, 0, 0], dtype=int8)]",
        "[list([0, 1, 0]) list([1, 0, 0])]",
        "2 3 2\n.*.\n*..",
    ] {
        assert_eq!(read("a.csv", &format!("id,board\n1,\"{board}\"\n"), ""), LINK, "{board}");
    }
    for pairs in
        ["(0,1), (1,0)", "(0,1) (1,0)", "((0, 1), (1, 0))", "[[0 1]\n [1 0]]", "[0,1],[1,0]"]
    {
        assert_eq!(
            read("a.csv", &format!("m\n\"{pairs}\"\n"), "--pairs m --shape 2,3"),
            LINK,
            "{pairs}"
        );
    }
    let shell = Shell::new();
    shell.write("a.csv", b"board\n\"[[0 1 ... 0]\n [1 0 ... 0]]\"\n");
    assert!(shell.run("solve a.csv", 1).1.contains("`...`"));
}

#[test]
fn a_path_goes_on_into_a_string() {
    let record = r#"{"meta": "{\"n\": 7, \"grid\": [[0,1,0],[1,0,0]]}"}"#;
    let with_n = "meta.n,board\n7,b=32&m=a0\n";
    assert_eq!(read("a.jsonl", record, "--field meta.grid --with meta.n"), with_n);
    let table = "meta\n\"{'n': 7, 'grid': ['.*.', '*..']}\"\n";
    assert_eq!(read("a.csv", table, "--field meta.grid --with meta.n"), with_n);
}

#[test]
fn a_first_click_may_be_two_fields() {
    let shell = Shell::new();
    shell.write("a.csv", b"board,y,x,start_row,start_col\nb=32&m=a0,1,2,2,3\n");
    let expected = "start_row,start_col\n2,3\n";
    assert_eq!(shell.ok("solve a.csv --at-field y,x -c start_row,start_col"), expected);
    assert_eq!(
        shell.ok("solve a.csv --at-field x,y --coords xy0 -c start_row,start_col"),
        expected
    );
    assert!(
        shell.run("solve a.csv --at-field start_row,start_col -c logic", 2).1.contains("--coords")
    );
    assert!(shell.run("solve a.csv --at-field y,z -c logic", 1).1.contains("no column `z`"));
}

#[test]
fn shifted_and_swallowed_rows_are_bad_boards() {
    let shell = Shell::new();
    shell.write("a.csv", b"board,name,id\nb=11&m=0,a,1,,\nb=11&m=0,b, c,2\n");
    assert!(shell.run("solve a.csv", 1).1.contains("a.csv:3: case 2: the row has 4 fields"));
    shell.write("a.csv", b"board,note\nb=11&m=0,\"open\nb=11&m=0,x\nb=11&m=0,\"ok\"\n");
    assert!(shell.run("solve a.csv", 1).1.contains("a.csv:2: case 1: a quoted field spans lines"));
    shell.write("a.csv", b"board,note\nb=11&m=0,\"Two lines,\nwith commas, as prose has\"\n");
    shell.ok("solve a.csv");
}

#[test]
fn filter_writes_a_record_to_a_line_with_the_delimiter_of_its_file() {
    let shell = Shell::new();
    shell.write("a.json", b"[\n  {\n    \"board\": [\n      [0]\n    ]\n  }\n]\n");
    assert_eq!(shell.ok("filter a.json"), "{\"board\": [[0]]}\n");
    shell.write("a.csv", b"board,note\nb=11&m=0,\"a,b\"\nb=11&m=0,c\td\n");
    shell.ok("filter a.csv -o a.tsv");
    assert_eq!(shell.read("a.tsv"), "board\tnote\nb=11&m=0\ta,b\nb=11&m=0\t\"c\td\"\n");
    shell.ok("filter a.tsv -o b.csv");
    assert_eq!(shell.read("b.csv"), shell.read("a.csv"));
}

#[test]
fn headers_with_totals_are_checked_wherever_a_chunk_ends() {
    let rows = "..*.\n".repeat(300);
    let file = format!(
        "2 2 1\n*.\n..\n300 4 300\n{rows}2 2 1\n*.\n..\n2 2 1\n**\n..\n300 4 299\n{rows}1 1 0\n.\n"
    );
    for text in [file.clone(), file.replace('*', "1").replace('.', "0")] {
        for chunk_size in [16, 100, 1000, 1 << 20] {
            let solver = Solver::new().chunk_size(chunk_size).keep_going(true);
            let mut cases = Vec::<u64>::new();
            let summary = solver
                .measure(Input::bytes(text.as_bytes()), &[Column::Case], |table| {
                    cases.extend(table.numbers(Column::Case).unwrap())
                })
                .unwrap();
            assert_eq!((cases, summary.skipped), (vec![1, 2, 3, 6], 2));
        }
    }
    assert_eq!(read("a.txt", "1\n2 3 2\n0 1 0\n1 0 0\n", ""), LINK);
    assert_eq!(read("a.txt", "0 1 0\n1 0 0\n", ""), LINK);
}

#[test]
fn a_few_pairs_may_stand_for_many_large_boards() {
    let shell = Shell::new();
    let records = |count| (0..count).map(|n| format!("{{\"m\":[[0,{}]],\"n\":{n}}}", n % 2));
    shell.write("in/a.jsonl", Vec::from_iter(records(150)).join("\n").as_bytes());
    shell.write("in/b.json", format!("[{}]", Vec::from_iter(records(7000)).join(",")).as_bytes());
    let rows = String::from_iter((0..150).map(|n| format!("\"(0,{})\",{n}\n", n % 2)));
    shell.write("in/c.csv", format!("m,n\n{rows}").as_bytes());
    let table = shell.ok("solve in --pairs m --shape 8,65536 --with n -c index,mines");
    let expected = [150, 7000, 150]
        .into_iter()
        .flat_map(|count| (0..count).map(|n| format!("{n},{},1", n + 1)));
    assert!(table.lines().skip(1).eq(expected));
}

#[test]
fn short_strings_may_stand_for_many_large_boards() {
    let shell = Shell::new();
    let file = |head: &str, open: &str, close: &str, padding: usize| {
        let end = close.to_owned() + &" ".repeat(padding);
        let line = |n: usize| format!("{open}b=40964096&m={}{end}\n", ["g", "o"][n % 2]);
        head.to_owned() + &String::from_iter((0..24).map(line))
    };
    shell.write("in/a.txt", file("", "", "", 0).as_bytes());
    shell.write("in/b.csv", file("board\n", "", "", 0).as_bytes());
    shell.write("in/c.jsonl", file("", "{\"board\": \"", "\"}", 0).as_bytes());
    shell.write("in/cc.txt", file("", "", "", 0).as_bytes());
    // This one has several pieces, so the later ones are read on a guess.
    shell.write("in/d.txt", (file("", "", "", 300_000) + "b=1&m=!\n").as_bytes());
    let (table, error) = shell.run("solve in -c index,mines", 1);
    let expected = (0..5 * 24).map(|n| format!("{},{}", n % 24 + 1, n % 2 + 1));
    assert!(table.lines().skip(1).eq(expected), "{table}");
    assert!(error.contains("d.txt:25: case 121"), "{error}");
}

#[test]
fn folders_of_other_programs() {
    let shell = Shell::new();
    for name in ["t/part-0.txt", "t/_temporary/0/part-1.txt", "t/_metadata", "t/_SUCCESS"] {
        shell.write(name, b".*.\n*..\n");
    }
    assert_eq!(shell.ok("solve t -c board"), LINK);
    shell.write("t/_delta_log/0.json", b"{}");
    assert!(shell.run("solve t", 1).1.contains("Delta table"));
    let (table, warning) = shell.run("solve t --glob *.txt -c board", 0);
    assert!(table == LINK && warning.contains("Delta table"));
    shell.write("saved/dataset_dict.json", b"{}");
    assert!(shell.run("solve saved", 1).1.contains("save_to_disk"));
    shell.write("a.arrow", b"ARROW1\0\0\xff\xff\xff\xff");
    assert!(shell.run("solve a.arrow", 1).1.contains("Arrow IPC"));
}

#[test]
fn the_output_is_never_read() {
    let shell = Shell::new();
    shell.write("in/z.txt", b"");
    shell.ok("gen expert -n 20000 --seed 1 -o in/a.txt");
    let output = File::create(shell.path("in/z.txt")).unwrap();
    let status = shell.command("convert in -f pttacg -j1").stdout(output).status().unwrap();
    assert!(status.success());
    assert_eq!(shell.read("in/z.txt").lines().count(), 20_000);
}

#[test]
fn stats_are_grouped_by_a_field() {
    let shell = Shell::new();
    shell.write("a.csv", b"board,level\nb=11&m=0,10\nb=11&m=0,9\nb=11&m=0,easy\nb=11&m=0,9\n");
    let table = "level,metric,value,count\n9,clicks,1,2\n10,clicks,1,1\neasy,clicks,1,1\n";
    assert_eq!(shell.ok("stats a.csv --group-by level -f csv"), table);
    for input in ["a.csv", "two.txt", "--random expert -n 1"] {
        assert!(
            shell.run(&format!("stats {input} --group-by levl"), 2).1.contains("neither a column")
        );
    }
    let refusal = shell.run("stats --random 1x1/0 -n 2e7 --seed 1 --group-by case", 1).1;
    assert!(refusal.contains("1,048,576 groups"));
}

#[test]
fn a_limit_is_the_same_when_slow_boards_are_measured_in_waves() {
    let shell = Shell::new();
    let run = "solve --random beginner -n 300 --seed 1 -c case,zini --where zini>=15";
    let all = shell.ok(run);
    for limit in [1, 2, 7, 40] {
        assert!(
            shell.ok(&format!("{run} --limit {limit}")).lines().eq(all.lines().take(1 + limit))
        );
    }
}

#[cfg(unix)]
#[test]
fn an_endless_search_ends_when_its_reader_does() {
    let shell = Shell::new();
    let mut search = shell.command("gen beginner --seed 1 --where clicks=0 --limit 1 -f rect");
    let mut child = search.stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_pause_in_a_pipe_leaves_the_format_as_it_is() {
    for (head, rest) in [("2 3\n3 1\n", "0 1 0\n1 0 0\n"), ("2 3 2\n.*.\n", "*..\n")] {
        let shell = Shell::new();
        let mut solve = shell.command("solve -c board");
        let mut child = solve.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        input.write_all(head.as_bytes()).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(300));
        input.write_all(rest.as_bytes()).unwrap();
        drop(input);
        let mut table = String::new();
        child.stdout.take().unwrap().read_to_string(&mut table).unwrap();
        assert!(child.wait().unwrap().success());
        assert_eq!(table, LINK);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn long_zstd_windows_keep_to_a_budget() {
    let shell = Shell::new();
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(27).unwrap();
    encoder.write_all(&b"2 3\n.*.\n*..\n".repeat(100_000)).unwrap();
    let shard = encoder.finish().unwrap();
    (0..60).for_each(|n| shell.write(&format!("in/{n}.txt.zst"), &shard));
    let stats = shell.command("stats in -j 17");
    let mut capped = std::process::Command::new("sh");
    capped.args(["-c", "ulimit -d 1500000 && exec \"$@\"", "sh"]).arg(stats.get_program());
    let output = capped.args(stats.get_args()).current_dir(shell.path("")).output().unwrap();
    assert!(output.stdout.starts_with(b"6,000,000 boards"), "{}", output.stderr.escape_ascii());
}

#[test]
fn a_ranking_says_when_it_loses_a_winner() {
    let shell = Shell::new();
    shell.write("a.txt", b"*.\n\n**\n..\n\n...\n");
    let (table, messages) =
        shell.run("solve a.txt --top 2 --by mines --at 2,1 -c case,logic --keep-going", 1);
    assert!(table.lines().count() == 2 && messages.contains("1 board short"), "{table}{messages}");
}
