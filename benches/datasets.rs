//! Data sets as Python's tools write them. `python3` needs NumPy, pyarrow and polars.

use std::{fs, process::Command};

use super::{
    FILE, FOLDER, baselines, checked, checksum, generate, install, judge_text, median, minebatch,
    race, wc,
};

fn python(arguments: &[&str]) -> String {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/datasets.py");
    let output = Command::new("python3").arg(script).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub(crate) fn datasets() {
    let text = generate("expert -n 300000");
    let solved = &*format!("{FOLDER}/solved.npy");
    let expected = judge_text(&baselines::solve_all(&text, usize::MAX, baselines::flood_fill));
    install(&text);
    fs::create_dir_all(FOLDER).unwrap();
    assert!(minebatch("counts FILE -o").arg(solved).status().unwrap().success());
    println!("\n| Layout | minebatch | Beside wc -l or its own reader | Speed-up |");
    for (layout, flags) in [
        ("jsonl", ""),
        ("solved", " --mine -1"),
        ("array", ""),
        ("strings", ""),
        ("spaced", ""),
        ("indented", ""),
        ("csv", " --mine -1 --input-format grids"),
        ("pairs", " --pairs mines --shape height,width"),
        ("parquet", ""),
        ("npz", ""),
    ] {
        python(&["write", layout, solved, FILE]);
        // Writing it again in one piece has the system cache it as it does the other workloads.
        install(&fs::read(FILE).unwrap());
        let line = format!("solve FILE -f judge{flags}");
        let seconds = race(
            51,
            &mut [wc(), checked(&line, expected), checked(&format!("{line} -j 1"), expected)],
        );
        let other = match layout {
            "parquet" | "npz" => median(
                (0..3).map(|_| python(&["load", layout, FILE]).trim().parse().unwrap()).collect(),
            ),
            _ => seconds[0],
        };
        println!(
            "| {layout} | {:.3} s | {:.2} | {:.2} |",
            seconds[1],
            seconds[1] / other,
            seconds[2] / seconds[1]
        );
    }
}

/// The same positions from each container, with a column that takes next to no time.
pub(crate) fn positions() {
    const COUNT: u32 = 100_000;
    let games = format!("--random expert -n {COUNT} --seed 1 --first-click opening --reveal logic");
    let output = |line: String| minebatch(&line).output().unwrap().stdout;
    let expected = String::from_utf8(output(format!("solve {games} -c closed"))).unwrap();
    println!("\n| Positions from | Time for one |");
    for (name, writer, flags) in [
        ("text", "counts", ""),
        ("JSON Lines", "counts -f json", ""),
        ("npy", "counts -f npy", ""),
        ("npz", "odds -f npz", " --field position"),
        ("Parquet", "odds -f parquet", " --field position"),
    ] {
        install(&output(format!("{writer} {games}")));
        let line = format!("solve FILE -c closed -j 1{flags}");
        let seconds = race(9, &mut [checked(&line, checksum([expected.clone()].into_iter()))]);
        println!("| {name} | {:.1} µs |", seconds[0] * 1e6 / f64::from(COUNT));
    }
}
