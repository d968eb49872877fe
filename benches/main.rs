//! Whole runs of the command beside `wc -l` and other solvers, as Markdown tables.
//!
//! `cargo bench -p minebatch-benches [-- SECTION...]`. The workloads are made one at a time
//! under `target/`, and answers are checked before they are timed; `docs/performance.md` says how.

mod baselines;
mod cores;
mod datasets;
mod kernels;
#[cfg(target_os = "linux")]
mod many_cores;
mod play;

use std::{
    fs,
    io::{self, Write},
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use flate2::CrcWriter;
use minebatch::{Column, Input, SimdLevel, Solver, TableFormat};
use rayon::prelude::*;

const BINARY: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/../release/minebatch");
const FILE: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/workload");
const FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/shards");

const WORKLOADS: [(&str, &str); 5] = [
    ("expert", "expert -n 2M"),
    ("beginner", "beginner -n 10M"),
    ("judge", "300x300/1-30% -n 11000 -f square"),
    ("giant", "32000x32000/10%"),
    ("mixed", "5-100x5-100/10-25% -n 350000"),
];

fn main() {
    let build =
        Command::new(env!("CARGO")).args(["build", "--release", "-p", "minebatch"]).status();
    assert!(build.unwrap().success());
    // ms_toollib recurses once for each cell of an opening.
    rayon::ThreadPoolBuilder::new().stack_size(256 << 20).build_global().unwrap();
    let chosen: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, run) in [
        ("table", table as fn()),
        ("sweep", sweep),
        #[cfg(target_os = "linux")]
        ("cold", cold),
        ("toollib", toollib),
        ("cores", cores::cores),
        #[cfg(target_os = "linux")]
        ("emulated", many_cores::emulated),
        ("memory", cores::memory),
        ("datasets", datasets::datasets),
        ("positions", datasets::positions),
        ("kernels", kernels::kernels),
        ("logic", play::logic),
        ("optimum", play::optimum),
        ("odds", play::odds),
        ("games", play::games),
    ] {
        if chosen.is_empty() || chosen.iter().any(|choice| choice == name) {
            run();
        }
    }
    // Not every section makes them.
    let _ = (fs::remove_file(FILE), fs::remove_dir_all(FOLDER));
}

/// The command, with `FILE` or `FOLDER` standing for the workload.
fn minebatch(line: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.args(line.split(' ').map(|word| match word {
        "FILE" => FILE,
        "FOLDER" => FOLDER,
        _ => word,
    }));
    command
}

fn wc() -> Command {
    let mut command = Command::new("wc");
    command.args(["-l", FILE]);
    command
}

fn generate(arguments: &str) -> Vec<u8> {
    minebatch(&format!("gen {arguments} --seed 1")).output().unwrap().stdout
}

fn install(content: &[u8]) {
    let mut file = fs::File::create(FILE).unwrap();
    file.write_all(content).and_then(|()| file.sync_all()).unwrap();
}

fn timed<T>(run: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let value = run();
    (start.elapsed().as_secs_f64(), value)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Each subject's measurements, one for each round. The subjects take turns, so that noise falls on all alike.
fn measure_in_turns<S, M>(
    rounds: usize,
    subjects: &mut [S],
    measure: impl Fn(&mut S) -> M,
) -> Vec<Vec<M>> {
    let mut measurements = Vec::from_iter(subjects.iter().map(|_| Vec::new()));
    for _ in 0..rounds {
        for (subject, measurements) in subjects.iter_mut().zip(&mut measurements) {
            measurements.push(measure(subject));
        }
    }
    measurements
}

/// The median seconds of each command.
fn race(rounds: usize, commands: &mut [Command]) -> Vec<f64> {
    // Replacing a file waits for the disk, so each run writes a new one.
    let remove_output = |command: &Command| {
        let output = command.get_args().skip_while(|&argument| argument != "-o").nth(1);
        if let Some(old) = output.filter(|path| Path::new(path).starts_with(FOLDER)) {
            let _ = fs::remove_file(old);
        }
    };
    race_after(remove_output, rounds, commands)
}

/// Like [`race`], with an untimed step before each run.
fn race_after(prepare: impl Fn(&Command), rounds: usize, commands: &mut [Command]) -> Vec<f64> {
    let seconds = measure_in_turns(rounds, commands, |command| {
        prepare(command);
        timed(|| assert!(command.stdout(Stdio::null()).status().unwrap().success())).0
    });
    seconds.into_iter().map(median).collect()
}

fn checksum(lines: impl Iterator<Item = String>) -> u32 {
    let mut crc = flate2::Crc::new();
    lines.for_each(|line| crc.update(line.as_bytes()));
    crc.sum()
}

/// The command, once it has been seen to give the expected output.
fn checked(line: &str, expected: u32) -> Command {
    let mut command = minebatch(line);
    let mut output = CrcWriter::new(io::sink());
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    io::copy(&mut child.stdout.take().unwrap(), &mut output).unwrap();
    assert!(
        child.wait().unwrap().success() && output.crc().sum() == expected,
        "wrong answers from {line}"
    );
    command
}

fn judge_text(answers: &[u64]) -> u32 {
    checksum((1..).zip(answers).map(|(case, clicks): (u64, _)| format!("#{case} {clicks}\n")))
}

/// Cells for `wc -l`, for each level in multiples of that, and for the speed-up over one thread.
fn time_levels(line: &str, expected: u32) -> (f64, String) {
    let mut commands = vec![wc(), checked(&format!("{line} -j 1"), expected)];
    commands.extend(
        SimdLevel::available().map(|level| checked(&format!("{line} --simd {level}"), expected)),
    );
    let [wc, one_thread, levels @ ..] = &race(9, &mut commands)[..] else { unreachable!() };
    let ratios: String = levels.iter().map(|seconds| format!(" {:.2} |", seconds / wc)).collect();
    (*wc, format!("{wc:.3} s | {:.3} s |{ratios} {:.2}", levels[0], one_thread / levels[0]))
}

fn table() {
    let levels: String = SimdLevel::available().map(|level| format!(" {level} ÷ wc |")).collect();
    println!(
        "\n| Workload | wc -l | minebatch |{levels} Two threads over one | Serial share | Flood fill ÷ wc | ms_toollib ÷ wc |"
    );
    for (name, arguments) in WORKLOADS {
        let text = generate(arguments);
        install(&text);
        let (flood, answers) =
            timed(|| baselines::solve_all(&text, usize::MAX, baselines::flood_fill));
        let (wc, cells) = time_levels("solve FILE -f judge", judge_text(&answers));
        let serial_share = |_| {
            let run = Solver::new()
                .solve(Input::path(FILE), &[Column::Clicks], TableFormat::Judge, io::sink())
                .unwrap();
            100.0 * run.serial_time.div_duration_f64(run.serial_time + run.parallel_time)
        };
        let serial = median((0..5).map(serial_share).collect());
        // It takes minutes on all of a file, so it gets a twentieth. That leaves it no giant board.
        let sample = answers.len() / 20;
        let (toollib, its_answers) =
            timed(|| baselines::solve_all(&text, sample, baselines::toollib));
        assert_eq!(its_answers, answers[..sample]);
        let toollib = if sample > 0 { format!("{:.0}", 20.0 * toollib / wc) } else { "-".into() };
        println!("| {name} | {cells} | {serial:.2}% | {:.0} | {toollib} |", flood / wc);
        if name == "expert" {
            let fields = (1..).zip(baselines::solve_all(&text, usize::MAX, baselines::counts));
            let field = |(case, rows): (u64, _)| {
                format!("{}Field #{case}:\n{rows}", if case > 1 { "\n" } else { "" })
            };
            println!(
                "| counts on expert | {} | | | |",
                time_levels("counts FILE", checksum(fields.map(field))).1
            );
        }
    }
}

/// A file that is not in the page cache, mapped and read.
#[cfg(target_os = "linux")]
fn cold() {
    use rustix::fs::{Advice, fadvise};

    let text = generate(WORKLOADS[0].1);
    install(&text);
    let expected = judge_text(&baselines::solve_all(&text, usize::MAX, baselines::flood_fill));
    let lines = ["solve FILE -f judge", "solve FILE -f judge --no-mmap"];
    let [mapped, read] = lines.map(|line| checked(line, expected));
    let evict =
        |_: &Command| fadvise(fs::File::open(FILE).unwrap(), 0, None, Advice::DontNeed).unwrap();
    let seconds = race_after(evict, 21, &mut [wc(), mapped, read]);
    println!("\n| Not cached | Seconds | ÷ mapped |");
    for (name, time) in ["wc -l", "mapped", "--no-mmap"].iter().zip(&seconds) {
        println!("| {name} | {time:.2} | {:.2} |", time / seconds[1]);
    }
}

/// Sizes, densities, line endings and figures, each in multiples of `wc -l`.
fn sweep() {
    const BYTES: usize = 50_000_000;
    let ratio = |text: &[u8], line: &str, expected: u32| {
        install(text);
        let seconds = race(5, &mut [wc(), checked(line, expected)]);
        format!(" {:.1} |", seconds[1] / seconds[0])
    };
    let solve = |text: &[u8]| baselines::solve_all(text, usize::MAX, baselines::flood_fill);
    let judge = |text: &[u8]| ratio(text, "solve FILE -f judge", judge_text(&solve(text)));
    println!("\n| Size | 0% | 2% | 8% | 20% | 50% | 100% | 20%, CRLF | 20%, CSV | 20%, .npy |");
    for (cols, rows) in [
        (5, 5),
        (9, 9),
        (16, 16),
        (30, 16),
        (32, 32),
        (33, 33),
        (64, 64),
        (100, 100),
        (1000, 1000),
        (10_000, 10_000),
    ] {
        let boards = BYTES.div_ceil((cols + 1) * rows + 5);
        let make = |density: usize, format: &str| {
            generate(&format!("{cols}x{rows}/{density}% -n {boards} -f {format}"))
        };
        let mut cells: String =
            [0, 2, 8, 20, 50, 100].map(|density| judge(&make(density, "rect"))).concat();
        let text = make(20, "rect");
        let (answers, mines) = (solve(&text), (cols * rows + 2) / 5);
        let lines = (1..)
            .zip(&answers)
            .map(|(case, clicks): (u64, _)| format!("{case},{rows},{cols},{mines},{clicks}\n"));
        let csv = checksum(["case,rows,cols,mines,clicks\n".to_owned()].into_iter().chain(lines));
        let crlf = str::from_utf8(&text).unwrap().replace('\n', "\r\n");
        cells += &ratio(crlf.as_bytes(), "solve FILE -f judge", judge_text(&answers));
        cells += &ratio(&text, "solve FILE", csv);
        cells += &ratio(&make(20, "npy"), "solve FILE -f judge", judge_text(&answers));
        println!("| {cols}x{rows} |{cells}");
    }
    println!("\n| Figure | 100x100 | 1000x1000 | 10000x10000 |");
    type IsMine = fn(usize, usize, usize) -> bool;
    let figures: [(&str, IsMine); 5] = [
        ("diagonals", |row, col, _| (row + col) % 6 == 0),
        ("stripes", |_, col, _| col % 4 == 2),
        ("serpentine", |row, col, side| row % 4 == 2 && (col + 3 * (row / 4 % 2)) % side > 2),
        ("nested rings", |row, col, side| {
            row.min(col).min(side - 1 - row).min(side - 1 - col) % 4 == 2
        }),
        ("lattice", |row, col, _| row % 4 == 2 && col % 4 == 2),
    ];
    for (name, is_mine) in figures {
        let cell = |side: usize| {
            let board =
                minebatch::Board::from_fn(side, side, |row, col| is_mine(row, col, side)).unwrap();
            judge(format!("{side} {side}\n{board}").repeat(BYTES.div_ceil(side * side)).as_bytes())
        };
        println!("| {name} |{}", [100, 1000, 10_000].map(cell).concat());
    }
}

/// Generated Expert boards on all threads, and greedy ZiNi on one.
fn toollib() {
    const THEIRS: u64 = 50_000;
    let text = generate("expert -n 10000");
    install(&text);
    let numbered: Vec<_> =
        baselines::boards(&text).map(|rows| baselines::toollib_board(&rows)).collect();
    let mut seconds = [const { Vec::new() }; 4];
    for _ in 0..7 {
        let (time, stats) = timed(|| {
            minebatch("stats --random expert -n 1e7 --seed 1 -f json").output().unwrap().stdout
        });
        let mean = serde_json::from_slice::<serde_json::Value>(&stats).unwrap()["metrics"]["clicks"]["mean"].as_f64();
        assert!((mean.unwrap() - 173.5713).abs() < 0.03);
        seconds[0].push(time / 1e7);

        let (time, total) =
            timed(|| (0..THEIRS).into_par_iter().map(baselines::toollib_generated).sum::<usize>());
        assert!((total as f64 / THEIRS as f64 - 173.5713).abs() < 1.0);
        seconds[1].push(time / THEIRS as f64);

        let (time, theirs) = timed(|| {
            Vec::from_iter(numbered.iter().map(|board| ms_toollib::cal_zini(board) as u64))
        });
        seconds[3].push(time / numbered.len() as f64);
        let mut command = checked("solve FILE -f judge -c zini -j 1", judge_text(&theirs));
        seconds[2].push(race(1, std::slice::from_mut(&mut command))[0] / numbered.len() as f64);
    }
    let [ours, theirs, our_zini, their_zini] = seconds.map(median);
    println!("\n| Job | minebatch | ms_toollib | Ratio |");
    println!(
        "| lay and solve, all threads | {:.1} M/s | {:.3} M/s | {:.0} |",
        1e-6 / ours,
        1e-6 / theirs,
        theirs / ours
    );
    println!(
        "| greedy ZiNi, one thread | {:.1} µs | {:.0} µs | {:.1} |",
        1e6 * our_zini,
        1e6 * their_zini,
        their_zini / our_zini
    );
}
