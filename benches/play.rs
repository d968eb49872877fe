//! Deduction, the optimum, odds and games on one thread, beside ms_toollib.

use minebatch::Column;

use super::{
    baselines, checked, cores::speed_up, generate, install, judge_text, median, minebatch, race,
    timed,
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

fn output(line: &str) -> Vec<u8> {
    minebatch(line).output().unwrap().stdout
}

pub(crate) fn odds() {
    const COUNT: usize = 100_000;
    const CELLS: usize = 480;
    let stuck = "--first-click opening --where noguess=0 --reveal logic";
    let text = output(&format!("counts --random expert --seed 1 {stuck} --limit {COUNT}"));
    install(&text);
    let rows = text.split(|&byte| byte == b'\n').filter(|line| line.len() == 30).take(300 * 16);
    let cell = |&cell: &u8| if cell == b'?' { 10 } else { i32::from(cell - b'0') };
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.iter().map(cell))));
    let positions = Vec::from_iter(rows.chunks(16).map(<[_]>::to_vec));
    let theirs = |position: &Numbered| {
        let (odds, _) = ms_toollib::cal_probability_onboard(position, 99.0).unwrap();
        let closed =
            odds.concat().into_iter().zip(position.concat()).filter(|(_, cell)| *cell == 10);
        closed.map(|(odds, _)| odds * odds).sum::<f64>()
    };

    let line = "odds FILE --total 99 -f npy";
    let array = output(line);
    let cells = array[array.len() - 4 * CELLS * COUNT..].as_chunks().0;
    for (position, cells) in positions.iter().zip(cells.chunks(CELLS)) {
        let ours: f64 = cells.iter().map(|&odds| f64::from(f32::from_le_bytes(odds)).powi(2)).sum();
        assert!((ours - theirs(position)).abs() < 1e-4);
    }
    let mut crc = flate2::Crc::new();
    crc.update(&array);
    let mut command = [checked(&format!("{line} -j 1"), crc.sum())];
    let round = |_| {
        let their_time = timed(|| Vec::from_iter(positions.iter().map(theirs))).0;
        (race(1, &mut command)[0] / COUNT as f64, their_time / positions.len() as f64)
    };
    let (ours, theirs) = (0..5).map(round).unzip();
    let (ours, theirs) = (median(ours), median(theirs));
    println!("\n| Job | minebatch | cal_probability_onboard | Times faster |");
    println!("| odds | {:.1} µs | {:.0} µs | {:.0} |", 1e6 * ours, 1e6 * theirs, theirs / ours);
    speed_up("odds", line, crc.sum());
}

pub(crate) fn games() {
    let boards = numbered("expert --first-click opening --at 8,15 -n 2000");
    let is_solvable = |board: &Numbered| ms_toollib::is_solvable(board, 7, 14);
    println!("\n| Player | Won | A game | is_solvable | Times as long |");
    for (player, count, published) in [("safest", 50_000, 0.386), ("lookahead", 10_000, 0.408)] {
        let line = format!(
            "solve --random expert -n {count} --seed 1 --first-click safe -c won --player {player}"
        );
        let answers = values(&line);
        let won = answers.iter().sum::<u64>() as f64 / count as f64;
        assert!((won - published).abs() < 0.015);
        let (ours, theirs) = beside(&line, count, judge_text(&answers), &boards, is_solvable);
        println!(
            "| {player} | {:.1}% | {:.0} µs | {:.0} µs | {:.2} |",
            100.0 * won,
            1e6 * ours,
            1e6 * theirs,
            ours / theirs
        );
        speed_up(player, &format!("{line} -f judge"), judge_text(&answers));
    }
}
