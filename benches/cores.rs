//! Folders, compression and slow columns on two threads, and memory on many.

use std::{fs, io::Write, ops::ControlFlow, process::Stdio, thread, time::Duration};

use flate2::{Compression, write::GzEncoder};
use minebatch::{Error, Generator, Input, Solver};

use super::{
    BINARY, FILE, FOLDER, WORKLOADS, baselines, checked, checksum, generate, install, judge_text,
    minebatch, race,
};

/// Spreads the boards of some text evenly over files in the folder.
pub(crate) fn shard(text: &[u8], files: usize, encode: fn(&[u8]) -> Vec<u8>) {
    fs::create_dir_all(FOLDER)
        .and_then(|()| fs::remove_dir_all(FOLDER))
        .and_then(|()| fs::create_dir(FOLDER))
        .unwrap();
    for (n, part) in
        text.strip_suffix(b"0 0\n").unwrap().chunks_exact(text.len() / files).enumerate()
    {
        fs::write(format!("{FOLDER}/{n:04}"), encode(part)).unwrap();
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

fn answers(text: &[u8]) -> u32 {
    judge_text(&baselines::solve_all(text, usize::MAX, baselines::flood_fill))
}

/// Prints how many times longer the first command takes than the second.
fn compare(name: &str, lines: [&str; 2], expected: u32) {
    let seconds = race(21, &mut lines.map(|line| checked(line, expected)));
    println!("| {name} | {:.2} |", seconds[0] / seconds[1]);
}

pub(crate) fn speed_up(name: &str, line: &str, expected: u32) {
    compare(
        &format!("Two threads over one: {name}"),
        [&format!("{line} -j 1"), &format!("{line} -j 2")],
        expected,
    );
}

pub(crate) fn cores() {
    println!("\n| Measure | Ratio |");
    let text = generate("expert -n 1M");
    let expected = answers(&text);
    install(&text);
    shard(&text, 500, <[u8]>::to_vec);
    compare("500 files beside one", ["solve FOLDER -f judge", "solve FILE -f judge"], expected);
    speed_up("500 files", "solve FOLDER -f judge", expected);

    speed_up("--no-mmap", "solve FILE -f judge --no-mmap", expected);
    let parquet = format!("{FOLDER}/out.parquet");
    speed_up("convert to Parquet", &format!("convert FILE -o {parquet}"), 0);
    checked(&format!("solve {parquet} -f judge"), expected);
    speed_up("gen to Parquet", &format!("gen expert -n 1M --seed 1 -o {parquet}"), 0);
    checked(&format!("solve {parquet} -f judge"), expected);

    let text = generate("expert -n 128000");
    install(&text);
    shard(&text, 64, gzip);
    speed_up("64 gzip shards", "solve FOLDER -f judge", answers(&text));
    speed_up("convert to gzip", &format!("convert FILE -o {FOLDER}/out.gz"), 0);
    checked(&format!("solve {FOLDER}/out.gz -f judge"), answers(&text));

    let text = generate("expert -n 30000");
    install(&text);
    let zini = baselines::solve_all(&text, usize::MAX, |rows| {
        ms_toollib::cal_zini(&baselines::toollib_board(rows)) as u64
    });
    let line = "solve FILE -f judge -c zini";
    compare(
        "ZiNi with a filter on it beside none",
        [&format!("{line} --where zini>0"), line],
        judge_text(&zini),
    );

    let text = String::from_utf8(generate("200x200/20% -n 8")).unwrap();
    install(text.as_bytes());
    speed_up(
        "eight boards under zini8",
        "convert FILE --where zini8>0",
        checksum([text].into_iter()),
    );

    sleeping_map(400, 2);
    sleeping_map(40_000, 192);

    // What the machine itself gains from its second core.
    let pair = |at_once: bool| {
        let start = || {
            minebatch("stats --random expert -n 4M --seed 1 -j 1")
                .stdout(Stdio::null())
                .spawn()
                .unwrap()
        };
        let mut first = start();
        assert!(
            (at_once || first.wait().unwrap().success())
                && start().wait().unwrap().success()
                && first.wait().unwrap().success()
        );
    };
    let gains = (0..9).map(|_| super::timed(|| pair(false)).0 / super::timed(|| pair(true)).0);
    println!("| Two processes at once over in turn | {:.2} |", super::median(gains.collect()));
}

/// Prints the gain of `Solver::map` with a closure that sleeps, for which no real cores are needed.
fn sleeping_map(boards: u64, threads: usize) {
    let input = Input::random(&Generator::new("expert".parse().unwrap(), 1), 0, boards);
    let sleep = |_, _: &_| super::timed(|| thread::sleep(Duration::from_millis(5))).0;
    let mut slept = 0.0;
    let add = |seconds| {
        slept += seconds;
        Ok::<_, Error>(ControlFlow::Continue(()))
    };
    let (seconds, summary) = super::timed(|| Solver::new().threads(threads).map(input, sleep, add));
    assert_eq!(summary.unwrap().boards, boards);
    println!("| `Solver::map` on {threads} threads over one | {:.2} |", slept / seconds);
}

/// Peak resident memory in MiB, by GNU `time`.
pub(crate) fn memory() {
    println!("\n| Workload | 2 threads | 32 | 256 |");
    let short_lines = ("b=3 lines", "");
    for (name, arguments) in WORKLOADS.into_iter().chain([short_lines]) {
        install(&if arguments.is_empty() {
            b"b=3&m=\n".repeat(80_000_000 / 7)
        } else {
            generate(arguments)
        });
        let peak = |threads: &str| {
            let mut time = std::process::Command::new("time");
            time.args(["-f", "%M", BINARY, "solve", FILE, "-j", threads]);
            let output = time.stdout(Stdio::null()).output().unwrap();
            format!(
                " {} |",
                str::from_utf8(&output.stderr).unwrap().trim().parse::<u64>().unwrap() >> 10
            )
        };
        println!("| {name} |{}", ["2", "32", "256"].map(peak).concat());
    }
}
