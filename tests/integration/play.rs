//! Deduction and chords, against players that try everything.

use std::collections::HashSet;

use minebatch::{
    Action, Board, Column, FirstClick, Generator, Input, Moment, Move, SimdLevel, Solver, Start,
};

use crate::{
    oracle::Naive,
    shell::Shell,
    support::{Rng, assert_has, table},
};

/// A board of a few cells, a bit for each.
struct Tiny {
    mines: u32,
    safe: u32,
    around: Vec<u32>,
}

impl Tiny {
    fn new(board: &Board) -> Tiny {
        let cells = Vec::from_iter(Naive::new(board).cells());
        let mask = |has: &dyn Fn(usize, usize) -> bool| -> u32 {
            cells.iter().enumerate().map(|(n, &(row, col))| u32::from(has(row, col)) << n).sum()
        };
        let around =
            |&(r, c): &(usize, usize)| mask(&|row, col| row.abs_diff(r).max(col.abs_diff(c)) == 1);
        Tiny {
            mines: mask(&|row, col| board.is_mine(row, col)),
            safe: mask(&|row, col| !board.is_mine(row, col)),
            around: cells.iter().map(around).collect(),
        }
    }

    fn cells(&self, mask: u32) -> impl Iterator<Item = usize> + use<> {
        (0..self.around.len()).filter(move |n| mask >> n & 1 != 0)
    }

    /// Adds the cells that the zeros among these open.
    fn flood(&self, known: u32) -> u32 {
        let zeros = self.cells(known & self.safe).filter(|&n| self.around[n] & self.mines == 0);
        let more = zeros.fold(known, |known, n| known | self.around[n]);
        if more == known { known } else { self.flood(more) }
    }

    /// The unknown cells that are the same in every layout with the right number of mines in each area.
    fn certain(&self, known: u32, areas: &[u32]) -> u32 {
        let unknown = areas.iter().fold(0, |all, area| all | area) & !known;
        let layouts =
            std::iter::successors(Some(unknown), |layout| Some(layout.checked_sub(1)? & unknown));
        let fits = |layout: &u32| {
            areas.iter().all(|area| {
                (layout & area).count_ones() == (self.mines & unknown & area).count_ones()
            })
        };
        layouts.filter(fits).fold(unknown, |same, layout| same & !(layout ^ self.mines))
    }

    fn deduce(&self, known: u32, level: u8) -> u32 {
        let mut areas = Vec::from_iter(self.cells(known & self.safe).map(|n| self.around[n]));
        areas.extend((level == 4).then_some(self.mines | self.safe));
        let pairs = areas.iter().flat_map(|&a| areas.iter().map(move |&b| [a, b]));
        let certain = match level {
            0 => 0,
            1 => areas.iter().fold(0, |all, &area| all | self.certain(known, &[area])),
            2 => pairs.fold(0, |all, pair| all | self.certain(known, &pair)),
            _ => self.certain(known, &areas),
        };
        if certain == 0 { known } else { self.deduce(self.flood(known | certain), level) }
    }

    /// The level, and the cells that end up open.
    fn logic(&self, start: usize) -> (u8, u32) {
        let mut known = self.flood(1 << start);
        for level in (0..5).filter(|_| self.safe >> start & 1 != 0) {
            known = self.deduce(known, level);
            if known & self.safe == self.safe {
                return (level, self.safe);
            }
        }
        (5, known & self.safe)
    }

    /// Searches the states of a real game, breadth first. A known mine is a flagged one.
    fn fewest_moves(&self) -> u64 {
        let (mut states, mut moves) = (HashSet::from([0u32]), 0);
        while !states.iter().any(|known| known & self.safe == self.safe) {
            let next = |&known: &u32| {
                let chords = self
                    .cells(known & self.safe)
                    .map(|n| self.around[n])
                    .filter(move |area| area & self.mines & !known == 0);
                self.cells(!known)
                    .map(|n| 1 << n)
                    .chain(chords)
                    .map(move |cells| self.flood(known | cells))
            };
            (states, moves) = (states.iter().flat_map(next).collect(), moves + 1);
        }
        moves
    }
}

fn tiny_boards(seed: u64, count: usize, shapes: &[(usize, usize)]) -> Vec<Board> {
    let rng = &mut Rng(seed);
    let board = |_| {
        let (rows, cols) = rng.pick(shapes);
        let percent = rng.pick(&[8, 15, 20, 25, 30, 45]);
        let is_clear = rng.below(4) > 0;
        Board::from_fn(rows, cols, |row, col| {
            rng.below(100) < percent && !(is_clear && row < 2 && col < 2)
        })
        .unwrap()
    };
    (0..count).map(board).collect()
}

fn turned(board: &Board, symmetry: usize) -> Board {
    let (rows, cols) = (board.rows(), board.cols());
    let is_mine = |row: usize, col: usize| {
        board.is_mine([row, rows - 1 - row][symmetry & 1], [col, cols - 1 - col][symmetry >> 1 & 1])
    };
    if symmetry < 4 {
        Board::from_fn(rows, cols, is_mine)
    } else {
        Board::from_fn(cols, rows, |col, row| is_mine(row, col))
    }
    .unwrap()
}

fn generated(spec: &str, count: u64) -> Vec<Board> {
    let generator =
        Generator::new(spec.parse().unwrap(), 3).first_click(FirstClick::Opening, 0, 0).unwrap();
    let mut boards = Vec::new();
    Solver::new()
        .boards(Input::random(&generator, 0, count), |_, board| boards.push(board))
        .unwrap();
    boards
}

#[test]
fn logic_is_what_enumeration_finds() {
    let boards =
        tiny_boards(1, 1200, &[(4, 4), (3, 6), (6, 3), (2, 9), (4, 5), (5, 4), (1, 7), (1, 1)]);
    let expect = |board: &Board| {
        let tiny = Tiny::new(board);
        let (level, open) = tiny.logic(0);
        let seen = |moment| {
            let position = board.reveal(Start::At(0, 0), moment).unwrap();
            let cols = board.cols();
            let is_open =
                |n: &usize| position.get(n / cols, n % cols) != Some(minebatch::Square::Closed);
            (0..board.rows() * cols).filter(is_open).map(|n| 1 << n).sum::<u32>()
        };
        assert_eq!(
            [Moment::Start, Moment::Logic].map(seen),
            [tiny.flood(1) & tiny.safe, open],
            "{board:?}"
        );
        vec![level.into(), (level < 5).into(), (tiny.safe & !open).count_ones().into()]
    };
    let expected: Vec<Vec<u64>> = boards.iter().map(expect).collect();
    assert!((0..=5).all(|level| expected.iter().any(|row| row[0] == level)));
    for level in SimdLevel::available() {
        let solver = Solver::new().simd(level).start(Start::At(0, 0));
        let all = table(
            &solver,
            Input::boards(&boards),
            &[Column::Logic, Column::Noguess, Column::Stuck],
        );
        let verdicts = table(&solver, Input::boards(&boards), &[Column::Noguess]);
        for (n, board) in boards.iter().enumerate() {
            assert_eq!(
                (&all[n], verdicts[n][0]),
                (&expected[n], expected[n][1]),
                "{level}: {board:?}"
            );
        }
    }
}

#[test]
fn the_best_start_is_the_best_of_all_zeros() {
    for board in [generated("12x9/8-30", 150), generated("70x5/60", 20)].concat() {
        let naive = Naive::new(&board);
        let zeros = naive.cells().filter(|&cell| naive.count(cell) == 0 && !naive.is_mine(cell));
        let games = zeros.map(|(row, col)| board.logic(Start::At(row, col)).unwrap());
        assert_eq!(
            board.logic(Start::Best).ok(),
            games.min_by_key(|game| (game.level, game.stuck)),
            "{board:?}"
        );
    }
}

/// Rows of several words, and boards of several vectors, meet at other cells once the board is turned.
#[test]
fn logic_is_the_same_however_a_large_board_lies() {
    let boards = [generated("expert", 150), generated("20-200x3-70/12-19%", 60)].concat();
    let transposed = Vec::from_iter(boards.iter().map(|board| turned(board, 4)));
    let solver = Solver::new().start(Start::At(0, 0));
    let columns = [Column::Noguess, Column::Logic, Column::Stuck];
    let expected = table(&solver, Input::boards(&transposed), &columns);
    for solver in SimdLevel::available().map(|level| solver.clone().simd(level)) {
        assert_eq!(table(&solver, Input::boards(&boards), &columns), expected);
        let verdicts = table(&solver, Input::boards(&boards), &columns[..1]);
        assert!(verdicts.iter().zip(&expected).all(|(verdict, row)| verdict[0] == row[0]));
    }
}

#[test]
fn the_canonical_form_is_the_least_of_eight() {
    for board in Rng(4).boards(60, 7) {
        let forms = Vec::from_iter((0..8).map(|symmetry| turned(&board, symmetry)));
        let wide = forms.iter().filter(|form| form.rows() <= form.cols());
        let least = wide.min_by_key(|form| form.to_string().replace('*', "1")).unwrap();
        assert!(forms.iter().all(|form| form.canonical() == *least), "{board:?}");
    }
}

#[test]
fn the_optimum_is_that_of_a_search_over_games() {
    let boards = tiny_boards(2, 250, &[(3, 3), (3, 4), (4, 3), (2, 6), (1, 9), (3, 5), (1, 1)]);
    let expected = Vec::from_iter(boards.iter().map(|board| vec![Tiny::new(board).fewest_moves()]));
    for level in SimdLevel::available() {
        assert_eq!(
            table(&Solver::new().simd(level), Input::boards(&boards), &[Column::Optimum]),
            expected
        );
    }
}

/// The values are those of a search with weaker rules for dropping a state.
#[test]
fn the_optima_of_some_expert_boards() {
    let boards = generated("expert", 40);
    let found = table(&Solver::new(), Input::boards(&boards), &[Column::Optimum]).concat();
    assert_eq!(
        found,
        [
            109, 115, 115, 115, 114, 124, 115, 104, 112, 116, 113, 119, 103, 100, 107, 117, 119,
            117, 106, 125, 115, 123, 114, 113, 117, 120, 105, 118, 123, 114, 127, 119, 125, 115,
            105, 126, 109, 106, 120, 109
        ]
    );
}

/// Plays the moves by the rules, and checks that they clear the board.
fn replay(board: &Board, moves: &[Move]) {
    let (naive, mut flags) = (Naive::new(board), HashSet::new());
    let mut open = vec![false; board.rows() * board.cols()];
    for &Move { action, row, col, .. } in moves {
        assert_eq!(board.is_mine(row, col), action == Action::Flag);
        match action {
            Action::Flag => assert!(flags.insert((row, col))),
            Action::Click => naive.click((row, col), &mut open),
            _ => {
                assert!(open[row * board.cols() + col]);
                for cell in naive.around((row, col)).filter(|cell| !flags.contains(cell)) {
                    assert!(!naive.is_mine(cell));
                    naive.click(cell, &mut open);
                }
            }
        }
    }
    assert!(naive.is_cleared(&open), "{board:?}");
}

#[test]
fn moves_clear_the_board_and_none_beats_the_optimum() {
    let boards =
        [generated("expert", 12), generated("3-14x3-14/5-35%", 80), generated("150x4/110", 2)];
    for board in boards.concat() {
        let optimum = board.metric(Column::Optimum).unwrap();
        assert!(
            (1..8).all(
                |symmetry| turned(&board, symmetry).metric(Column::Optimum).unwrap() == optimum
            ),
            "{board:?}"
        );
        for column in [Column::Clicks, Column::Zini, Column::Hzini, Column::Zini8] {
            assert!(optimum <= board.metric(column).unwrap(), "{column}: {board:?}");
        }
        for column in [Column::Zini, Column::Optimum] {
            let moves = board.moves(column).unwrap();
            assert_eq!(moves.len() as u64, board.metric(column).unwrap());
            replay(&board, &moves);
        }
    }
}

#[test]
fn zini_on_a_board_too_large_to_scan_is_the_plain_one() {
    let board = &generated("75x62/14%", 1)[0];
    let ours =
        [Column::Zini, Column::Hzini, Column::Zini8].map(|column| board.metric(column).unwrap());
    assert_eq!(ours[..], Naive::new(board).zinis());
}

#[test]
fn the_command_says_what_is_wrong_with_a_start() {
    let shell = Shell::new();
    for (line, exit, part) in [
        ("solve two.txt -c logic", 1, "--at-field"),
        ("solve two.txt -c stuck --at 4,1", 1, "outside"),
        (
            "solve two.txt -c noguess --at 1,3",
            0,
            "is a mine, so no cell opens, `logic` is 5 and a game is lost (the first of 2",
        ),
        ("counts two.txt --where logic=5 --reveal start --at 1,3", 0, "(the first of 2"),
        ("solve two.txt --at best", 0, "--at does nothing"),
        ("gen expert --seed 1 --first-click safe --at best", 2, "--first-click"),
        ("solve --random 200x200/20% --seed 1 -c optimum", 1, "--effort"),
    ] {
        assert_has(&shell.run(line, exit).1, part);
    }
}

#[test]
fn the_command_reveals_groups_and_lists_moves() {
    let shell = Shell::new();
    let reveal = |format: &str| {
        shell.ok(&format!("counts two.txt --limit 1 --at 1,1 --reveal start -f {format}"))
    };
    assert_eq!(reveal("plain"), "02?\n24?\n???\n");
    assert_eq!(reveal("json"), "[[0,2,-2],[2,4,-2],[-2,-2,-2]]\n");
    assert_has(&reveal("csv"), "\n1,1,2,0,2\n1,1,3,1,\n");
    assert_eq!(
        shell.ok("stats two.txt --group-by rows -f csv"),
        "rows,metric,value,count\n3,clicks,2,1\n5,clicks,8,1\n"
    );
    assert_has(
        &shell.ok("stats two.txt --group-by source -f json"),
        r#""groups":{"two.txt":{"boards":2,"#,
    );
    assert_eq!(
        shell.ok("show two.txt --moves optimum -f csv"),
        "action,row,col\nclick,1,1\nclick,3,3\n"
    );
    for command in [
        "gen beginner",
        "stats --random beginner --group-by logic",
        "counts --random beginner --reveal logic",
    ] {
        let run = |threads: usize| {
            shell.ok(&format!(
                "{command} --seed 1 --first-click safe --where noguess=1 --limit 3000 -j {threads}"
            ))
        };
        assert_eq!(run(1), run(5));
    }
}
