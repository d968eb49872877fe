//! What minebatch is compared with, and checked against.

use rayon::prelude::*;

/// The rows of a board, as text.
pub(crate) type Rows<'a> = Vec<&'a [u8]>;

/// The boards of a tidy `rect` or `square` file, one at a time.
pub(crate) fn boards(text: &[u8]) -> impl Iterator<Item = Rows<'_>> {
    let mut lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).peekable();
    let is_row = |line: &&[u8]| matches!(line.first(), Some(b'.' | b'*'));
    std::iter::from_fn(move || {
        let first = lines.find(is_row)?;
        Some([first].into_iter().chain(std::iter::from_fn(|| lines.next_if(is_row))).collect())
    })
}

/// Solves up to `most` boards on all threads.
pub(crate) fn solve_all<T: Send>(text: &[u8], most: usize, solve: fn(&Rows<'_>) -> T) -> Vec<T> {
    let mut boards = boards(text).take(most);
    let mut answers = Vec::new();
    while let batch @ [_, ..] = &Vec::from_iter(boards.by_ref().take(2000))[..] {
        answers.par_extend(batch.par_iter().map(solve));
    }
    answers
}

const MINE: u8 = 100;
const DONE: u8 = 200;

/// Each cell's count, inside a frame of finished cells, and the offsets of a cell's 3 by 3 block.
fn number(rows: &Rows<'_>) -> (Vec<u8>, [isize; 9]) {
    let width = rows[0].len() + 2;
    let block = std::array::from_fn(|n| (n as isize / 3 - 1) * width as isize + n as isize % 3 - 1);
    let mut cells = vec![DONE; width * (rows.len() + 2)];
    (1..=rows.len()).for_each(|row| cells[row * width + 1..][..width - 2].fill(0));
    for (row, line) in rows.iter().enumerate() {
        for (col, _) in line.iter().enumerate().filter(|(_, cell)| **cell == b'*') {
            let at = (row + 1) * width + col + 1;
            block.iter().for_each(|&step| cells[at.wrapping_add_signed(step)] += 1);
            cells[at] += MINE;
        }
    }
    (cells, block)
}

/// The textbook way: number the cells, flood each opening, and count what is left.
pub(crate) fn flood_fill(rows: &Rows<'_>) -> u64 {
    let (mut cells, block) = number(rows);
    let mut clicks = 0;
    let mut stack = Vec::new();
    for seed in 0..cells.len() {
        if cells[seed] == 0 {
            clicks += 1;
            stack.push(seed);
        }
        while let Some(zero) = stack.pop() {
            for near in block.map(|step| zero.wrapping_add_signed(step)) {
                if std::mem::replace(&mut cells[near], DONE) == 0 {
                    stack.push(near);
                }
            }
        }
    }
    clicks + cells.iter().filter(|&&cell| cell < MINE).count() as u64
}

/// The rows of neighbour counts.
pub(crate) fn counts(rows: &Rows<'_>) -> String {
    let (cells, width) = (number(rows).0, rows[0].len() + 2);
    let spell = |&cell: &u8| if cell < MINE { char::from(b'0' + cell) } else { '*' };
    cells
        .chunks(width)
        .skip(1)
        .take(rows.len())
        .flat_map(|row| row[1..width - 1].iter().map(spell).chain(['\n']))
        .collect()
}

pub(crate) fn toollib_board(rows: &Rows<'_>) -> Vec<Vec<i32>> {
    let mut board: Vec<Vec<i32>> =
        rows.iter().map(|row| row.iter().map(|&cell| -i32::from(cell == b'*')).collect()).collect();
    ms_toollib::cal_board_numbers(&mut board);
    board
}

pub(crate) fn toollib(rows: &Rows<'_>) -> u64 {
    ms_toollib::cal_bbbv(&toollib_board(rows)) as u64
}

/// Lays, numbers and solves an Expert board. The mines come from a quick generator here, because
/// `laymine` in this build of ms_toollib asks the system for each random number.
pub(crate) fn toollib_generated(seed: u64) -> usize {
    let mut board = vec![vec![0; 30]; 16];
    let mut state = seed.wrapping_mul(0x2545_f491_4f6c_dd1d);
    let mut mines = 0;
    while mines < 99 {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let cell = (((state >> 32) * 480) >> 32) as usize;
        mines += 1 + std::mem::replace(&mut board[cell / 30][cell % 30], -1);
    }
    ms_toollib::cal_board_numbers(&mut board);
    ms_toollib::cal_bbbv(&board)
}
