//! The command, as a user runs it.

use std::{fs, io::Read, path::Path, process::Stdio};

use serde_json::Value;

use crate::{shell::Shell, support::assert_has};

#[test]
fn solve_in_every_format() {
    let shell = Shell::new();
    assert_eq!(shell.ok("solve two.txt"), "case,rows,cols,mines,clicks\n1,3,3,4,2\n2,5,5,6,8\n");
    assert_eq!(shell.ok("solve two.txt -f judge"), "#1 2\n#2 8\n");
    assert_eq!(
        shell.ok("solve two.txt -f codejam -c 3BV,openings"),
        "Case #1: 2 1\nCase #2: 8 3\n"
    );
    assert_eq!(
        shell.ok("solve two.txt two.txt -f tsv -c case,index --where case>2"),
        "case\tindex\n3\t1\n4\t2\n"
    );
    let record = "{\"source\":\"two.txt\",\"board\":\"b=33&m=4s\",\"case\":1}\n";
    assert_eq!(shell.ok("solve two.txt -f jsonl -c source,board,case --bottom 1"), record);
    assert_eq!(shell.ok("solve"), "case,rows,cols,mines,clicks\n");
    shell.write("=a,b.txt", b".");
    assert_eq!(shell.ok("solve =a,b.txt -c source"), "source\n\"./=a,b.txt\"\n");
    assert_has(
        &shell.ok("stats =a,b.txt --group-by source -f csv"),
        "\n\"./=a,b.txt\",clicks,1,1\n",
    );
}

#[test]
fn the_samples_give_their_expected_outputs() {
    let shell = Shell::new();
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("data");
    let readme = fs::read_to_string(data.join("README.md")).unwrap();
    let examples: Vec<_> = readme.lines().filter(|line| line.contains("`minebatch ")).collect();
    assert!(examples.len() >= 8);
    for line in examples {
        let spans: Vec<_> = line.split('`').collect();
        let command = spans[spans.len() - 4].strip_prefix("minebatch ").unwrap();
        let expected = spans[spans.len() - 2];
        let output = shell.command(command).current_dir(&data).output().unwrap();
        assert_eq!(output.stdout, fs::read(data.join(expected)).unwrap(), "{command}");
    }
}

#[test]
fn wrong_usage_exits_with_2() {
    let shell = Shell::new();
    for line in [
        "solve two.txt -c nope",
        "solve two.txt -o out.json",
        "solve two.txt -o out.xlsx",
        "solve two.txt -o ./two.txt",
        "solve two.txt --where board=1",
        "solve two.txt --top 1 --bottom 1",
        "solve two.txt --by zini",
        "solve two.txt -n 5",
        "solve two.txt --random expert",
        "stats two.txt -c board",
        "stats two.txt --plot x.png",
        "counts two.txt -f json --mine-cells *",
        "convert two.txt -f rect -o x.mbf",
        "gen 3x3/10",
        "gen 3x3/9 --first-click safe",
        "gen beginner --at 10,1",
        if cfg!(target_arch = "aarch64") {
            "solve two.txt --simd avx2"
        } else {
            "solve two.txt --simd neon"
        },
    ] {
        assert_has(&shell.run(line, 2).1, "error: ");
    }
    assert_eq!(shell.file_count(), 2);
}

#[test]
fn a_file_is_written_whole_or_not_at_all() {
    let shell = Shell::new();
    let (out, err) = shell.run("solve bad.txt -f judge", 1);
    assert_eq!(out, "#1 1\n");
    assert!(err.starts_with("error: bad.txt:4:1: case 2: unknown cell `?`"), "{err}");
    shell.write("out.txt", b"old");
    shell.run("solve bad.txt -f judge -o out.txt", 1);
    shell.run("solve two.txt missing.txt -o out.txt", 1);
    assert_eq!((shell.read("out.txt").as_str(), shell.file_count()), ("old", 3));
    shell.run("solve bad.txt missing.txt two.txt -f judge -o out.txt --keep-going", 1);
    assert_eq!(shell.read("out.txt"), "#1 1\n#3 0\n#4 2\n#5 8\n");
}

#[test]
fn every_written_file_reads_back_without_flags() {
    let shell = Shell::new();
    let expected = shell.ok("solve --random 20/15% -n 900 --seed 3 -c board");
    for output in
        ["a.txt", "a.txt.gz -f square", "a.zst -f grids", "a.json", "a.pttacg", "a.npy", "a.npy.gz"]
    {
        shell.ok(&format!("gen 20/15% -n 900 --seed 3 -o {output}"));
        let name = output.split(' ').next().unwrap();
        assert_eq!(shell.ok(&format!("solve {name} -c board")), expected, "{output}");
        assert_eq!(
            shell.ok(&format!("solve {name} -c board --no-mmap -j 3")),
            expected,
            "{output}"
        );
    }
    shell.ok("convert a.txt --where case=1 -o a.mbf");
    assert!(expected.starts_with(&shell.ok("solve a.mbf -c board")));
    shell.ok("solve a.txt -c case,board -o a.csv");
    assert_eq!(shell.ok("solve a.csv -c board"), expected);
}

#[test]
fn a_table_without_boards_says_so() {
    let shell = Shell::new();
    for table in ["case,mines\n1,4\n2,4\n", "case,mines,board\n1,4,\n2,4,\n", "case\n1\n2\n"] {
        shell.write("table.csv", table.as_bytes());
        let message = shell.run("solve table.csv", 1).1;
        assert!(
            message.contains("no column `board` (the columns here are `case`")
                || message.contains("no `board` column of PTTACG"),
            "{message}"
        );
    }
    shell.write("sheet.csv", b"My boards,\n1,2\n*,.\n");
    assert_eq!(shell.run("solve sheet.csv -f judge", 0).0, "#1 1\n");
}

#[test]
fn a_drawn_seed_is_printed() {
    let shell = Shell::new();
    let (out, err) = shell.run("gen expert", 0);
    assert_eq!(
        shell.ok(&format!("gen expert --seed {}", err.strip_prefix("seed: ").unwrap().trim())),
        out
    );
}

#[test]
fn folders_are_walked_in_order() {
    let shell = Shell::new();
    (0..600).for_each(|n| {
        shell.write(&format!("dir/{}/{n:03}.mbf", n / 100), &[(n % 200 + 1) as u8, 1, 0, 0])
    });
    shell.write("dir/3/README.md", b"# Boards\n\nFrom\n2024\non.\n");
    shell.write("dir/3/picture.png", b"\x89PNG\0\0");
    let (out, err) = shell.run("solve dir -f judge -c cols,index -j 3", 0);
    assert_eq!(out, String::from_iter((0..600).map(|n| format!("#{} {} 1\n", n + 1, n % 200 + 1))));
    assert_eq!(
        err.replace('\\', "/"),
        "warning: passed over 2 files of no known format: dir/3/README.md, dir/3/picture.png\n"
    );
    shell.write("dir/0/cut.avf", b"");
    assert_has(
        &shell.run("solve dir", 1).1,
        "cut.avf: case 101: the file ends before its board does",
    );
}

#[test]
fn a_closed_pipe_ends_the_run_silently() {
    let shell = Shell::new();
    let mut child = shell
        .command("gen expert -n 1e12 --seed 1")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn wildcards_work_without_a_shell() {
    let shell = Shell::new();
    for (name, row) in [("b.txt", ".."), ("a.txt", "."), (".c.txt", "*"), ("d.md", "...")] {
        shell.write(&format!("games[1]/{name}"), row.as_bytes());
    }
    assert_eq!(shell.ok("solve games[1]/*.txt t?o.txt -c cols"), "cols\n1\n2\n3\n5\n");
    let glob = format!("games*{}?.md", std::path::MAIN_SEPARATOR);
    assert_eq!(shell.ok(&format!("solve . --glob {glob} -c cols")), "cols\n3\n");
    assert_has(&shell.run("solve two.txt *.avf", 1).1, "*.avf");
    assert_has(&shell.run("solve t*.txt -o two.txt", 2).1, "would overwrite the input");
}

#[test]
fn the_null_device_is_an_input_and_an_output() {
    let shell = Shell::new();
    let null = if cfg!(windows) { "NUL" } else { "/dev/null" };
    assert_eq!(shell.ok(&format!("solve two.txt -o {null}")), "");
    assert_eq!(shell.ok(&format!("solve {null} -c case")), "case\n");
    assert_eq!(shell.file_count(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn links_and_devices() {
    let shell = Shell::new();
    std::os::unix::fs::symlink("target.txt", shell.path("link.txt")).unwrap();
    shell.ok("solve two.txt -f judge -o link.txt");
    assert_eq!(shell.read("target.txt"), "#1 2\n#2 8\n");
    assert_eq!(shell.ok("solve two.txt -f judge -o /dev/stdout"), "#1 2\n#2 8\n");
    assert_has(
        &shell.run("solve two.txt -o /dev/full", 1).1,
        "can't write the output: No space left",
    );
}

#[test]
fn stats_and_show() {
    let shell = Shell::new();
    assert_eq!(
        shell.ok("stats two.txt -f csv -c clicks,openings"),
        "metric,value,count\nclicks,2,1\nclicks,8,1\nopenings,1,1\nopenings,3,1\n"
    );
    let percentiles = r#""percentiles":{"1":2,"5":2,"25":2,"50":2,"75":8,"95":8,"99":8}"#;
    let metric =
        format!(r#""mean":5.0,"sd":3.0,"min":2,"max":8,{percentiles},"histogram":{{"2":1,"8":1}}"#);
    assert_eq!(
        shell.ok("stats two.txt -f json"),
        format!("{{\"boards\":2,\"metrics\":{{\"clicks\":{{{metric}}}}}}}\n")
    );
    assert_has(&shell.ok("stats two.txt --plot a.svg"), "clicks  5.0000  3.0000  3.0000    2");
    assert_has(&shell.read("a.svg"), "clicks (3BV)");
    assert_eq!(shell.ok("stats two.txt --where clicks>99 --plot a.svg"), "0 boards\n");

    assert_has(&shell.ok("show two.txt"), "[a] 2  *\n 2  4  *\n *  * [2]\n");
    assert_eq!(shell.ok("show two.txt -f csv"), "row,col\n1,1\n3,3\n");
    assert_eq!(
        shell.ok("show two.txt --case 2 -f svg").matches("<circle class=\"click\"").count(),
        8 + 1
    );
    assert_has(
        &shell.run("show two.txt --case 3", 1).1,
        "there is no case 3: the input holds 2 boards",
    );
}

#[test]
fn bench_reports_and_leaves_nothing_behind() {
    let shell = Shell::new();
    // The other tests may well make it warn of a busy machine.
    let export = shell.run("bench two.txt -j 1,2 --runs 2 -f json", 0).0;
    let report: Value = serde_json::from_str(&export).unwrap();
    let mut crc = flate2::Crc::new();
    crc.update(b"#1 2\n#2 8\n");
    assert_eq!(report["results"][1]["checksum"], format!("{:08x}", crc.sum()));
    assert_eq!(
        (&report["results"][1]["threads"], &report["results"][1]["boards"]),
        (&2.into(), &2.into())
    );
    let keys = Vec::from_iter(report["results"][0].as_object().unwrap().keys().map(String::as_str));
    let table = shell.run("bench two.txt -j 1 --runs 1 -f csv", 0).0;
    assert!(table.starts_with(&(keys.join(",") + "\n")));
    assert_eq!(shell.file_count(), 2);
}

#[test]
fn bench_compares_with_an_export_of_the_first_release() {
    let shell = Shell::new();
    let machine =
        r#"{"cpu":"Old","cores":2,"simd":"avx2","os":"linux","arch":"x86_64","version":"0.1.0"}"#;
    let result = r#"{"workload":"expert","threads":2,"boards":2,"bytes":1008,"seconds":1e6,"spread":0.0,"speedup":2.0,"scan_share":null,"checksum":"0"}"#;
    shell.write("old.json", format!(r#"{{"machine":{machine},"results":[{result}]}}"#).as_bytes());
    let line = "bench --workload expert --size 20k -j 2 --runs 1 --baseline old.json -f json";
    let (export, warnings) = shell.run(line, 0);
    let row = &serde_json::from_str::<Value>(&export).unwrap()["results"][0];
    assert_eq!(row["assumed"], "spread speedup efficiency");
    let speed = 1e9 * row["gb_per_s"].as_f64().unwrap();
    assert!((row["baseline_ratio"].as_f64().unwrap() * 1008e-6 / speed - 1.0).abs() < 1e-9);
    assert_has(&warnings, "expert: the sizes differ");
    assert_has(&shell.run("bench --mine x", 2).1, "--mine doesn't apply");
}

#[test]
fn bench_scores_a_whole_run_and_compares_exports() {
    let shell = Shell::new();
    let run = |flags: &str| {
        shell.run(&format!("bench --size 200k --min-time 0.021 --runs 2 {flags}"), 0).0
    };
    let scores = shell.run("bench --size 200k --min-time 0.021 --runs 2 -j 1,2 -o all.json", 0).1;
    assert_has(&scores, "Score: ");
    let all: Value = serde_json::from_str(&shell.read("all.json")).unwrap();
    assert!(all["machine"]["memory"].as_u64() > Some(1 << 20));
    let rows = all["results"].as_array().unwrap();
    assert!(
        rows.iter().all(
            |row| !row["doubts"].as_str().unwrap().contains("short") && row["runs"][1].is_f64()
        )
    );
    let cells = [480.0, 81.0, 90_000.0, 447.0 * 447.0, 2756.25, 480.0, 480.0, 480.0];
    let speeds = rows
        .iter()
        .step_by(2)
        .zip(cells)
        .map(|(row, cells)| cells * row["boards_per_s"].as_f64().unwrap() / 1e6);
    let [one, best] =
        ["one_thread", "all_threads"].map(|name| all["scores"][name].as_f64().unwrap());
    assert!((speeds.product::<f64>().powf(0.125) / one - 1.0).abs() < 1e-9 && best >= one);
    assert_has(all["scores"]["doubts"].as_str().unwrap(), "small");

    run("-j 2 --workload expert -o some.json");
    assert!(
        serde_json::from_str::<Value>(&shell.read("some.json")).unwrap()["scores"]["all_threads"]
            .is_null()
    );
    let table = shell.ok("bench --compare all.json some.json -f markdown --plot both.svg");
    assert_has(
        &table,
        "| workload | unit | all.json | some.json |\n|---|--:|--:|--:|\n| score, all threads |",
    );
    assert!(table.lines().any(|line| line.starts_with("| expert |") && line.contains("on 2 (")));
    assert!(table.lines().any(|line| line.starts_with("| games |") && line.ends_with("| - |")));
    assert_has(&shell.read("both.svg"), "Speed-up over one thread: expert");
    assert_eq!(shell.ok("bench --compare all.json some.json -f csv").lines().count(), 1 + 8 + 1);
    assert_has(&shell.run("bench --compare all.json -o all.json", 2).1, "overwrite");

    shell.ok("bench --compare all.json --plot one.svg --title A<B");
    let plot = shell.read("one.svg");
    assert!(plot.starts_with(r#"<svg width="1200" height="602""#) && !plot.contains("efficiency"));
    ["A&lt;B", "ideal", "score, one thread"].iter().for_each(|text| assert_has(&plot, text));
    shell.ok("bench --compare all.json --plot panels.svg --panels");
    assert_has(&shell.read("panels.svg"), "games: efficiency");

    let version = env!("CARGO_PKG_VERSION");
    shell.write("old.json", shell.read("all.json").replace(version, "0.2.0").as_bytes());
    let note = format!("The versions of minebatch differ (0.2.0, {version})");
    for format in ["text", "markdown", "csv", "json"] {
        let compared =
            shell.ok(&format!("bench --compare all.json old.json -f {format} --plot v.svg"));
        assert_has(&compared, &note);
        assert!(
            !shell
                .ok(&format!("bench --compare all.json some.json -f {format}"))
                .contains("differ")
        );
    }
    assert_has(&shell.read("v.svg"), &note);
    let table = shell.ok("bench --compare all.json -f csv");
    assert!(
        table
            .lines()
            .next()
            .unwrap()
            .ends_with(",score_all_threads,score_one_thread,score_doubts,note")
    );
    let score = table.lines().nth(1).unwrap().rsplit(',').nth(2).unwrap();
    assert!((score.parse::<f64>().unwrap() / one - 1.0).abs() < 1e-9);
    assert_has(&shell.run("bench --compare all.json -o table.md", 0).1, "all.json: Score: ");
    assert_eq!(shell.run("bench --compare all.json -o table.md -q", 0).1, "");
}

#[test]
#[cfg(target_os = "linux")]
fn bench_tells_its_own_cores_from_the_hosts() {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

    let (allowed, mut one) = (sched_getaffinity(None).unwrap(), CpuSet::new());
    one.set((0..CpuSet::MAX_CPU).find(|&cpu| allowed.is_set(cpu)).unwrap());
    // The command inherits the mask of the thread that starts it.
    sched_setaffinity(None, &one).unwrap();
    let export = Shell::new().run("bench two.txt --runs 1 --min-time 0 -f json", 0).0;
    sched_setaffinity(None, &allowed).unwrap();
    let machine = &serde_json::from_str::<Value>(&export).unwrap()["machine"];
    assert!(machine["cores"] == 1 && machine["physical_cores"].as_u64() <= Some(1), "{machine}");
    assert!(machine["host_cores"].as_u64() >= Some(allowed.count().into()), "{machine}");
    assert!(
        machine["load"].as_f64().unwrap() <= 1.0 && machine["load"].to_string().len() <= 4,
        "{machine}"
    );
}

#[test]
fn every_command_has_its_description_and_an_example() {
    let shell = Shell::new();
    for command in
        ["solve", "counts", "gen", "convert", "filter", "stats", "show", "bench", "completions"]
    {
        let help = shell.ok(&format!("{command} --help"));
        assert_has(&help, &format!("\n  minebatch {command} "));
        assert_has(&shell.ok("--help"), &format!("{command:12} {}", &help[..20]));
    }
    assert_has(&shell.ok("completions bash"), "--first-click");
}

#[test]
fn counts_are_exact() {
    let shell = Shell::new();
    let skip =
        |count: &str| format!("solve --random beginner --seed 1 -n 1 -c case --skip={count}");
    for (text, value) in
        [("1e9", 1_000_000_000), ("2M", 2_000_000), ("1_000", 1000), ("2.5k", 2500), ("0", 0)]
    {
        assert_eq!(shell.ok(&skip(text)), format!("case\n{}\n", value + 1));
    }
    for text in ["", "1.5", "-1", "1e20", "M", "1e-3", "ten"] {
        shell.run(&skip(text), 2);
    }
}

#[test]
fn the_help_and_the_errors_keep_to_what_matters() {
    let shell = Shell::new();
    assert!(
        shell.ok("solve --help").contains("--game <PATH>")
            && !shell.ok("counts --help").contains("--game <PATH>")
    );
    shell.write("a.jsonl", b"{\"board\": [[0, 1]], \"g\": [[0, 0]]}");
    assert_eq!(shell.ok("counts a.jsonl --game g --where won=1 -f plain"), "1*\n");
    let (_, error) = shell.run("solve two.txt -c clikcs", 2);
    assert!(error.contains("the nearest are clicks, ") && !error.contains("zini"), "{error}");
}
