//! Positions against an oracle that lists every layout, and the ways to read and write them.

use minebatch::{
    BoardFormat, Column, FirstClick, Generator, Input, Moment, OddsFormat, Position, Reason,
    SimdLevel, Solver, Square, TableFormat,
};

use crate::{
    shell::Shell,
    support::{Rng, assert_has, npy, table},
};

fn around(rows: usize, cols: usize, at: usize) -> impl Iterator<Item = usize> {
    let near = |at: usize, side: usize| at.saturating_sub(1)..side.min(at + 2);
    near(at / cols, rows)
        .flat_map(move |row| near(at % cols, cols).map(move |col| row * cols + col))
}

/// A layout's numbers, of which each is shown with some chance in 100, and its total.
fn puzzle(
    rng: &mut Rng,
    (rows, cols): (usize, usize),
    mines: usize,
    shown: usize,
) -> (Vec<u8>, u64) {
    let layout = Vec::from_iter((0..rows * cols).map(|_| rng.below(100) < mines));
    let cell = |at: usize| match layout[at] {
        false if rng.below(100) < shown => {
            b'0' + around(rows, cols, at).filter(|&n| layout[n]).count() as u8
        }
        true if rng.below(20) == 0 => b'*',
        _ => b'?',
    };
    ((0..rows * cols).map(cell).collect(), layout.iter().filter(|&&mine| mine).count() as u64)
}

fn text(cells: &[u8], cols: usize) -> String {
    cells.chunks(cols).map(|row| format!("{}\n", str::from_utf8(row).unwrap())).collect()
}

/// The layouts that fit, and for each cell those with a mine there.
pub(crate) fn list_layouts(cells: &[u8], cols: usize, total: Option<u64>) -> (u64, Vec<u64>) {
    let closed = Vec::from_iter((0..cells.len()).filter(|&at| cells[at] == b'?'));
    let (mut layouts, mut with_mine) = (0, vec![0; cells.len()]);
    let mut layout = Vec::from_iter(cells.iter().map(|&cell| u64::from(cell == b'*')));
    for choice in 0..1u64 << closed.len() {
        closed.iter().enumerate().for_each(|(bit, &at)| layout[at] = choice >> bit & 1);
        let agrees = |at: usize| {
            let mines = || around(cells.len() / cols, cols, at).map(|n| layout[n]).sum::<u64>();
            !cells[at].is_ascii_digit() || u64::from(cells[at] - b'0') == mines()
        };
        if total.is_none_or(|total| layout.iter().sum::<u64>() == total)
            && (0..cells.len()).all(agrees)
        {
            layouts += 1;
            with_mine.iter_mut().zip(&layout).for_each(|(sum, mine)| *sum += mine);
        }
    }
    (layouts, with_mine)
}

#[test]
fn small_positions_agree_with_a_list_of_their_layouts() {
    let (mut rng, mut seen) = (Rng(1), [0; 3]);
    while seen.iter().sum::<usize>() < 2500 {
        let (rows, cols) =
            rng.pick(&[(1, 1), (1, 9), (7, 1), (3, 4), (4, 5), (5, 5), (1, 34), (2, 33)]);
        let (mines, shown) = (rng.pick(&[5, 20, 40, 70]), rng.pick(&[30, 60, 95]));
        let (mut cells, total) = puzzle(&mut rng, (rows, cols), mines, shown);
        if rng.below(5) == 0 {
            cells[rng.below(rows * cols)] = rng.pick(b"012348*");
        }
        if cells.iter().filter(|&&cell| cell == b'?').count() > 12 {
            continue;
        }
        let total = rng.pick(&[None, Some(total), Some(total), Some(total + 1), Some(total / 2)]);
        let (layouts, with_mine) = list_layouts(&cells, cols, total);
        let position =
            total.into_iter().fold(text(&cells, cols).parse().unwrap(), Position::with_total);
        let name = format!("{total:?}\n{position}");
        assert_eq!(u64::from(position.solutions().unwrap()), layouts.min(2), "{name}");
        seen[layouts.min(2) as usize] += 1;
        let Ok(analysis) = position.analyse() else {
            assert_eq!(layouts, 0, "{name}");
            continue;
        };
        let closed = || (0..cells.len()).filter(|&at| cells[at] == b'?');
        let with = |count| {
            Vec::from_iter(
                closed().filter(|&at| with_mine[at] == count).map(|at| (at / cols, at % cols)),
            )
        };
        assert_eq!((&analysis.safe, &analysis.forced), (&with(0), &with(layouts)), "{name}");
        for simd in SimdLevel::available() {
            let solver = total
                .into_iter()
                .fold(Solver::new().threads(1).simd(simd).as_is(true), Solver::total);
            let found = table(
                &solver,
                Input::bytes(position.to_string().as_bytes()),
                &[Column::Safe, Column::Forced],
            );
            assert_eq!(
                found,
                [[analysis.safe.len() as u64, analysis.forced.len() as u64]],
                "{name}"
            );
            assert_eq!(solver.analyse(&position).unwrap(), analysis, "{name}");
        }
        if total.is_some() {
            let is_near =
                |(odds, &count): (&f64, &u64)| (odds - count as f64 / layouts as f64).abs() < 1e-12;
            assert!(analysis.odds.iter().zip(&with_mine).all(is_near), "{name}");
            let rank = |&at: &usize| {
                (with_mine[at], around(rows, cols, at).filter(|&n| cells[n] == b'?').count())
            };
            let next = closed().filter(|&at| with_mine[at] < layouts).min_by_key(rank);
            assert_eq!(analysis.next, next.map(|at| (at / cols, at % cols)), "{name}");
        }
    }
    assert!(seen.iter().all(|&count| count > 200), "{seen:?}");
}

#[test]
fn odds_of_large_positions_sum_to_the_total_and_are_true_of_the_layout() {
    for spec in ["expert", "40x30/250", "256x256/12000", "3x3000/900"] {
        let generator = Generator::new(spec.parse().unwrap(), 1)
            .first_click(FirstClick::Opening, 1, 1)
            .unwrap();
        let mut count = 0;
        let check = |_: &_, grids: &minebatch::OddsGrids| {
            let cells = grids.odds().iter().zip(grids.layouts());
            assert!(cells.clone().all(|(&odds, &is_mine)| odds != f32::from(!is_mine)));
            let surplus: f64 =
                cells.map(|(&odds, &is_mine)| f64::from(odds) - f64::from(is_mine)).sum();
            assert!(surplus.abs() < 0.01, "{spec}: {surplus}");
            count += grids.shapes().len();
        };
        Solver::new()
            .reveal(Moment::Logic)
            .odds_grids(Input::random(&generator, 0, 6), &[], check)
            .unwrap();
        assert_eq!(count, 6);
    }
}

#[test]
fn a_tiny_chance_is_never_shown_as_certain() {
    // Three 1s nearly always share the mine between them. The corner is a mine in 6 of a billion layouts.
    let corner = |row, col| match (row, col) {
        (1, 1) | (1, 3) | (3, 1) => minebatch::Square::Shown(1),
        _ => minebatch::Square::Closed,
    };
    let position = Position::from_fn(300, 300, corner).unwrap().with_total(3);
    assert!((1e-9..1e-8).contains(&position.analyse().unwrap().odds[0]));
    let (text, mut odds) = (position.to_string(), Vec::new());
    let solver = Solver::new().total(3).chosen_cells([(0, 0)]);
    solver.odds(Input::bytes(text.as_bytes()), &[], OddsFormat::Json, &mut odds).unwrap();
    assert!(odds.starts_with(b"[[0.000001,"));
    assert_eq!(table(&solver, Input::bytes(text.as_bytes()), &[Column::MoveRisk]), [[1]]);

    // The 1s share a mine, or else take two, which leaves none for the million other cells.
    let file = format!("?1?1?{}\n{}\n", "?".repeat(500_000), "?".repeat(500_005));
    let safe = table(
        &Solver::new().total(2),
        Input::bytes(file.as_bytes()),
        &[Column::Safe, Column::Forced],
    );
    assert_eq!(safe, [[0, 0]]);
}

#[test]
fn wide_puzzles_are_searched_and_those_past_the_budget_refused() {
    let (cells, total) = puzzle(&mut Rng(2), (60, 60), 42, 40);
    let file = text(&cells, 60);
    let position: Position = file.parse().unwrap();
    assert_eq!(position.clone().with_total(total).solutions().unwrap(), 2);
    let analysis = position.analyse().unwrap();
    assert!(analysis.safe.len() > 50);
    for &(row, col) in analysis.safe.iter().step_by(40) {
        let mut wrong = cells.clone();
        wrong[60 * row + col] = b'*';
        assert_eq!(text(&wrong, 60).parse::<Position>().unwrap().solutions().unwrap(), 0);
    }
    let refusal = position.with_total(total).analyse().unwrap_err();
    assert_eq!(refusal.reason(), Reason::OutOfEffort);
    assert!(refusal.settings().map(|setting| setting.name).eq(["effort", "keep-going"]));
}

fn read(solver: &Solver<'_>, bytes: &[u8]) -> String {
    let mut texts = Vec::new();
    let each = |table: &minebatch::Table| {
        texts.extend(table.texts(Column::Position).unwrap().map(String::from))
    };
    match solver.measure(Input::bytes(bytes), &[Column::Position], each) {
        Ok(_) => texts.join("|"),
        Err(error) => error.to_string(),
    }
}

#[test]
fn every_format_with_a_grid_holds_a_position() {
    const SEEN: &str = "01?\n01*\n";
    let (plain, custom) =
        (Solver::new(), Solver::new().closed(["#", "F"]).mine(["M"]).zeros(["."]));
    for file in [
        SEEN,
        "0 1 ?\r\n0 1 *",
        "0,1,-2\n0,1,-1\n",
        "Field #1:\n01?\n01*\n",
        "2 3\n01?\n01*\n0 0\n",
        "My puzzle\n1\n2 3 1\n01?\n01*\n",
        "[[0,1,-2],[0,1.0,-1]]",
        r#"{"board": ["01?", "0 1 *"]}"#,
        r#"{"board": [["0","1","?"],[0,1,"*"]]}"#,
        r#"{"board": "2 3\n01?\n01*"}"#,
        "id,board\n1,\"[[ 0  1 -2]\n [ 0  1 -1]]\"\n",
    ] {
        assert_eq!(read(&plain, file.as_bytes()), SEEN, "{file}");
    }
    assert_eq!(read(&plain, &npy("|i1", false, "1, 2, 3", [0, 1, 254, 0, 1, 255])), SEEN);
    let floats = [0f32, 0., 1., 1., -2., -1.].map(f32::to_le_bytes).concat();
    assert_eq!(read(&plain, &npy("<f4", true, "2, 3", floats)), SEEN);
    assert_eq!(
        read(
            &plain.clone().shape("2,3".parse::<minebatch::ShapeRule>().unwrap()),
            br#"{"board": "01?01*"}"#
        ),
        SEEN
    );
    assert_eq!(read(&custom, b".1F\n01M\n"), SEEN);
    assert_eq!(read(&plain.clone().zeros([" "]), b"   \n 11\n 1?\n\n  \n"), "000\n011\n01?\n|00\n");
    assert_eq!(read(&plain, b"12\n??\n\n1\n?\n"), "12\n??\n|1\n?\n");
    assert_eq!(read(&plain, b"1 1\n? ?\n"), "11\n??\n");

    let unclear = br#"{"board": "2 3 1\n01?\n01*"}"#;
    assert_has(&read(&plain, unclear), "`Solver::shape`");
    assert_eq!(
        read(&plain.clone().shape("2,3".parse::<minebatch::ShapeRule>().unwrap()), unclear),
        SEEN
    );
    assert_has(&read(&plain, b"2 2\n? ?\n? ?\n"), "`Solver::input_format`");
    assert_has(&read(&plain, b"01?\n0.?\n"), ":2:2: case 1: `.` is no cell of a position");
    assert_has(&read(&custom, b"01?\n"), "`Solver::closed`");
    assert_has(&read(&plain, b"01?\n0?\n"), "row 2 has 2 cells, expected 3");
    assert_has(&read(&plain, &npy("|i1", false, "1, 2", [0, 9])), "column 2, 9 is no cell");
    assert_has(&read(&plain, b"b=32&m=a0\n"), "`Solver::reveal`");
}

#[test]
fn positions_and_their_totals_survive_any_cut() {
    let mut rng = Rng(3);
    let (mut rect, mut grids, mut expected) = (String::new(), String::new(), String::new());
    let mut json = String::new();
    for _ in 0..60 {
        let (rows, cols) = (1 + rng.below(30), rng.pick(&[1, 4, 7, 8, 9, 16, 33]));
        let (cells, total) = puzzle(&mut rng, (rows, cols), 20, 70);
        let position = text(&cells, cols);
        rect += &format!("{rows} {cols} {total}\n{position}");
        let mut cell = |cell: &u8| match cell {
            b'?' => rng.pick(&["-2", "-2", "-2", " -2", "-2 ", "-2.0", "\"?\""]).to_owned(),
            b'*' => "-1".into(),
            digit => char::from(*digit).into(),
        };
        let rows =
            cells.chunks(cols).map(|row| Vec::from_iter(row.iter().map(&mut cell)).join(","));
        json += &format!("[[{}]]\n", Vec::from_iter(rows).join("],["));
        grids += &format!("Field #1:\n{position}\n");
        expected += &format!("{{\"mines\":{total},\"position\":{position:?}}}\n");
    }
    for chunk_size in [20, 150, 1000, 1 << 20] {
        let (solver, mut found) = (Solver::new().chunk_size(chunk_size), Vec::new());
        solver
            .solve(
                Input::bytes(rect.as_bytes()),
                &[Column::Mines, Column::Position],
                TableFormat::Jsonl,
                &mut found,
            )
            .unwrap();
        assert_eq!(String::from_utf8(found).unwrap(), expected);
        assert_eq!(read(&solver, json.as_bytes()), read(&solver, rect.as_bytes()));
        assert_eq!(read(&solver, grids.as_bytes()), read(&solver, rect.as_bytes()));
    }
}

#[test]
fn records_of_odds_read_back() {
    let shell = Shell::new();
    let source = "--random beginner -n 300 --seed 1 --first-click safe --reveal 30%";
    let expected = shell.ok(&format!("solve {source} -c risk,position"));
    for name in ["a.jsonl", "a.parquet", "a.npz"] {
        shell.ok(&format!("odds {source} -c risk,layout -o {name}"));
        assert_eq!(
            shell.ok(&format!("solve {name} --field position --total mines -c risk,position")),
            expected
        );
        let layouts = shell.ok(&format!("solve {name} -c layout"));
        assert_eq!(layouts, shell.ok(&format!("solve {source} -c layout")));
    }
}

#[test]
fn the_command_takes_positions_through_filters_and_rankings() {
    let shell = Shell::new();
    let records =
        [("1??", 1, "[0,1]"), ("2??", 1, "[0,1]"), ("?1?", 1, "[0,2]"), ("0??", 1, "[0,1]")];
    let line =
        |(row, total, chosen)| format!("{{\"board\":[\"{row}\"],\"n\":{total},\"to\":{chosen}}}\n");
    shell.write("a.jsonl", String::from_iter(records.map(line)).as_bytes());
    let run = "a.jsonl --total n --move to --where move_risk<1 --where solutions>0";
    assert_eq!(
        shell.ok(&format!("solve {run} --bottom 2 --by move_risk -c case,move_risk,mines")),
        "case,move_risk,mines\n4,0.000000,1\n3,0.500000,1\n"
    );
    assert_eq!(
        shell.ok(&format!("odds {run} --top 1 --with n")),
        "n,case,row,col,odds\n1,4,1,2,0.000000\n1,4,1,3,1.000000\n"
    );
    assert_eq!(shell.ok("filter a.jsonl --where solutions=0"), line(records[1]));
    assert_has(&shell.run("solve a.jsonl --total n", 1).1, "case 2: no layout fits");
    assert_has(&shell.run("odds a.jsonl", 1).1, "--total");
    assert_has(&shell.ok("show a.jsonl --total 1 --case 3"), "[50%]  1   50%");
    for wrong in [
        "solve a.jsonl -c safe,clicks",
        "convert a.jsonl --total 1",
        "odds --random expert --seed 1",
        "odds a.jsonl -c risk",
        "odds a.jsonl --reveal start --total 1",
        "odds a.jsonl -f jsonl -c position",
    ] {
        shell.run(wrong, 2);
    }
}

#[test]
fn positions_that_are_read_as_layouts_are_refused() {
    let shell = Shell::new();
    shell.write("a.json", b"[[0,1,-1],[0,1,-1]]");
    assert_has(&shell.run("solve a.json --mine -1", 1).1, "--closed");
    shell.write("a.json", b"[[0,1,-1],[0,1,1]]");
    shell.ok("solve a.json --mine -1");
    shell.write("a.txt", b"##\n##\n\n##\n##\n");
    assert_has(&shell.run("solve a.txt", 1).1, "nothing but `#`");
    shell.write("a.txt", b"01?\n01?\n");
    assert_has(&shell.run("solve a.txt", 1).1, "this is a position");
    for name in ["a.npz", "a.parquet"] {
        shell.ok(&format!(
            "odds --random expert -n 50 --seed 1 --first-click opening --reveal start -o {name}"
        ));
        assert_has(
            &shell.run(&format!("solve {name} --field position --mine -2"), 1).1,
            "--closed",
        );
    }
}

#[test]
fn a_position_by_itself() {
    let position: Position = "1?\n*?".parse().unwrap();
    assert_eq!(
        [(0, 0), (0, 1), (1, 0), (2, 0)].map(|(row, col)| position.get(row, col)),
        [Some(Square::Shown(1)), Some(Square::Closed), Some(Square::Mine), None]
    );
    let refusal =
        Solver::new().total(1).convert(Input::bytes(b"1?"), BoardFormat::Rect, Vec::new());
    assert_eq!(refusal.unwrap_err().reason(), Reason::Usage);
    assert!("..".parse::<minebatch::Board>().unwrap().metric(Column::Safe).is_err());
}

#[test]
fn the_error_about_positions_names_the_first_wrong_number() {
    let shell = Shell::new();
    let error = |text: &str, flags: &str| {
        shell.write("a", text.as_bytes());
        shell.run(&format!("solve a {flags}"), 1).1
    };
    let solved = ["-1,2,1,1", "1,2,-1,1", "0,1,1,1"];
    let numbers = "--mine -1 --input-format grids";
    shell.write("a", solved.join("\n").as_bytes());
    shell.ok(&format!("solve a {numbers}"));
    for (row, col) in [(0, 1), (0, 3), (1, 0), (1, 3), (2, 0), (2, 3)] {
        let mut cells = solved.map(|row| Vec::from_iter(row.split(',')));
        cells[row][col] = "3";
        let rows = cells.map(|row| row.join(","));
        let place = format!("row {}, column {} contradicts", row + 1, col + 1);
        assert!(error(&(rows.join("\n") + "\n"), numbers).contains(&place), "{place}");
        assert!(error(&format!("[[{}]]", rows.join("],[")), "--mine -1").contains(&place));
    }
    assert!(error("M2?\n1??\n", "--mine M").contains("row 1, column 2 contradicts"));
    assert!(error("##\n##\n\n##\n##\n", "--mine #").contains("2 boards are nothing but `#`"));
}

#[test]
fn a_fault_in_the_first_row_of_a_csv_is_not_taken_for_a_header() {
    let shell = Shell::new();
    for (text, cause) in [
        ("0,1,-2\r0,1,-2\r", "CR alone"),
        ("0,1,(2)\n0,1,-2\n", "`(2)` is no cell"),
        ("id,view\n7,01?\n", "no column `board`"),
    ] {
        shell.write("a.csv", text.as_bytes());
        let error = shell.run("solve a.csv -c closed", 1).1;
        assert!(error.contains(cause), "{error}");
    }
}
