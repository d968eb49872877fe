//! Streams a file through code of your own, on all cores: here, to count the mines on each edge.
//!
//! `cargo run --example edge_mines -- data/rect.txt`

use std::{
    error::Error,
    io::{self, BufWriter, Write},
    ops::ControlFlow,
};

use minebatch::{Board, Input, Solver};

fn edge_mines(board: &Board) -> usize {
    let (last_row, last_col) = (board.rows() - 1, board.cols() - 1);
    let is_on_edge =
        |&(row, col): &(usize, usize)| [0, last_row].contains(&row) || [0, last_col].contains(&col);
    board.mine_cells().filter(is_on_edge).count()
}

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let path = std::env::args_os().nth(1).ok_or("name a file of boards")?;
    let mut output = BufWriter::new(io::stdout());
    Solver::new().map(
        Input::path(path),
        // This runs in parallel.
        |case, board| (case, edge_mines(board)),
        // This gets the results in the order of the file.
        |(case, mines)| -> Result<_, Box<dyn Error + Send + Sync>> {
            writeln!(output, "{case},{mines}")?;
            Ok(ControlFlow::Continue(()))
        },
    )?;
    Ok(output.flush()?)
}
