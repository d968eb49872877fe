//! Deduction and the optimum on one thread, beside ms_toollib.

use minebatch::Column;

use super::{
    baselines, checked, cores::speed_up, generate, judge_text, median, minebatch, race, timed,
};

type Numbered = Vec<Vec<i32>>;

fn numbered(arguments: &str) -> Vec<Numbered> {
    baselines::boards(&generate(arguments)).map(|rows| baselines::toollib_board(&rows)).collect()
}

fn values(line: &str) -> Vec<u64> {
    let table = String::from_utf8(minebatch(line).output().unwrap().stdout).unwrap();
    table.lines().skip(1).map(|value| value.parse().unwrap()).collect()
}

/// The seconds that a board takes in a run of `count`, and in `theirs`.
fn beside<T>(
    line: &str,
    count: usize,
    expected: u32,
    boards: &[Numbered],
    theirs: impl Fn(&Numbered) -> T,
) -> (f64, f64) {
    let mut command = [checked(&format!("{line} -f judge -j 1"), expected)];
    let round = |_| {
        (
            race(1, &mut command)[0] / count as f64,
            timed(|| Vec::from_iter(boards.iter().map(&theirs))).0 / boards.len() as f64,
        )
    };
    let (ours, theirs) = (0..5).map(round).unzip();
    (median(ours), median(theirs))
}

pub(crate) fn logic() {
    const COUNT: usize = 100_000;
    let sample = "expert --first-click opening --at 8,15";
    let boards = numbered(&format!("{sample} -n 2000"));
    let line = format!("solve --random {sample} -n {COUNT} --seed 1 -c");
    let [levels, stuck] =
        [Column::Logic, Column::Stuck].map(|column| values(&format!("{line} {column}")));
    // ms_toollib ignores the number of mines, which is level 4.
    let is_solvable = |board: &Numbered| ms_toollib::is_solvable(board, 7, 14);
    assert!(boards.iter().zip(&levels).all(|(board, &level)| is_solvable(board) == (level <= 3)));
    let both = (1..)
        .zip(levels.iter().zip(&stuck))
        .map(|(case, (level, stuck)): (u64, _)| format!("#{case} {level} {stuck}\n"));
    let verdicts = Vec::from_iter(levels.iter().map(|&level| u64::from(level < 5)));
    println!("\n| Columns | minebatch | is_solvable | Times faster |");
    for (columns, expected) in
        [("noguess", judge_text(&verdicts)), ("logic,stuck", super::checksum(both))]
    {
        let (ours, theirs) =
            beside(&format!("{line} {columns}"), COUNT, expected, &boards, is_solvable);
        println!(
            "| {columns} | {:.1} µs | {:.0} µs | {:.0} |",
            1e6 * ours,
            1e6 * theirs,
            theirs / ours
        );
    }
}

pub(crate) fn optimum() {
    println!("\n| Boards | optimum | cal_zini | Times as long |");
    // The means of the first 1,000 boards of the seed, as other exact solvers give them.
    for (spec, mean) in [("beginner", 12.33), ("intermediate", 45.26), ("expert", 113.72)] {
        let boards = numbered(&format!("{spec} -n 1000"));
        let line = format!("solve --random {spec} -n 1000 --seed 1 -c optimum");
        let answers = values(&line);
        assert!((answers.iter().sum::<u64>() as f64 / 1000.0 - mean).abs() < 0.005);
        let (ours, theirs) =
            beside(&line, 1000, judge_text(&answers), &boards, ms_toollib::cal_zini);
        println!(
            "| {spec} | {:.0} µs | {:.1} µs | {:.1} |",
            1e6 * ours,
            1e6 * theirs,
            ours / theirs
        );
        if spec == "expert" {
            speed_up(
                "200 Expert boards",
                &format!("{} -f judge", line.replace("1000", "200")),
                judge_text(&answers[..200]),
            );
        }
    }
}
