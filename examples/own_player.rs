//! Plays generated boards with a player of your own, on all cores, and counts how its games end.
//!
//! `cargo run --release --example own_player`

use std::{collections::BTreeMap, ops::ControlFlow};

use minebatch::{Board, Error, FirstClick, Game, Generator, Input, Result, Score, Solver};

/// Opens the cell with the least odds of a mine, and the first by rows among equals.
fn play(board: &Board) -> Result<Score> {
    let mut game = Game::new(board);
    game.click(0, 0);
    while !game.is_over() {
        let odds = game.position().analyse()?.odds;
        let closed = (0..odds.len()).filter(|&cell| game.cells()[cell] == -2);
        let cell = closed.min_by(|&a, &b| odds[a].total_cmp(&odds[b])).unwrap_or(0);
        game.click(cell / board.cols(), cell % board.cols());
    }
    game.score()
}

fn main() -> Result<()> {
    let boards = Generator::new("beginner".parse()?, 1).first_click(FirstClick::Safe, 0, 0)?;
    let mut endings = BTreeMap::new();
    Solver::new().map(
        Input::random(&boards, 0, 10_000),
        |_case, board| play(board),
        |score| {
            *endings.entry(score?.ending.name()).or_insert(0) += 1;
            Ok::<_, Error>(ControlFlow::Continue(()))
        },
    )?;
    println!("{endings:?}");
    Ok(())
}
