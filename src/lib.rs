//! Solves huge sets of Minesweeper boards: the fewest left clicks that clear each (3BV), its
//! neighbour counts, and other metrics.
//!
//! For one board, use [`Board`]:
//!
//! ```
//! let board: minebatch::Board = "..*..\n..*..\n.*..*\n.*...\n.*...".parse()?;
//! assert_eq!(board.clicks(), 8);
//! # Ok::<(), minebatch::Error>(())
//! ```
//!
//! A partly revealed board is a [`Position`], which has exact odds.
//!
//! For many, give a [`Solver`] an [`Input`]: files, a reader, an array or a [`Generator`]. It works
//! on all cores in bounded memory, and delivers the results in order.
//!
//! ```
//! use minebatch::{Column, Input, Solver, TableFormat};
//!
//! let columns = [Column::Case, Column::Clicks];
//! let mut csv = Vec::new();
//! Solver::new().solve(Input::path("data/square.txt"), &columns, TableFormat::Csv, &mut csv)?;
//! assert_eq!(csv, b"case,clicks\n1,2\n2,8\n");
//! # Ok::<(), minebatch::Error>(())
//! ```

#![deny(unsafe_code)]
// Without Parquet, a few modules are replaced by stand-ins, and the code that only serves them is unused.
#![cfg_attr(not(feature = "parquet"), allow(dead_code, unused_imports))]

mod analysis;
mod batch;
mod bitmap;
mod bits;
mod board;
mod chunk;
#[cfg_attr(not(feature = "parquet"), path = "columnar/absent.rs")]
mod columnar;
mod cores;
mod error;
mod input;
mod kernel;
mod memory;
mod metrics;
mod names;
mod output;
mod pipeline;
mod pool;
mod random;
mod setting;
mod settings;
#[allow(unsafe_code)]
mod simd;
mod solver;
mod sync;
mod text;

pub use crate::{
    analysis::{Condition, Group, Histogram},
    batch::{
        fields::Field,
        token::{Token, TokenKind},
    },
    board::{
        Board, Solution,
        game::Game,
        moves::{Logic, Outcome},
        position::{Analysis, Position, Square},
    },
    cores::available_cores,
    error::{Error, ErrorKind, Reason, Result},
    input::{Input, TableColumn},
    kernel::{chords::replay::Move, minefield::Action},
    metrics::{
        Column, Decimal, Ending, Moment, Need, Player, Quantity, Score, Start, Table, ValueType,
    },
    output::{
        BoardFormat, CountsFormat, MineCells, OddsFormat, TableFormat,
        grid::data::{Cells, CountGrid, CountGrids},
        odds::data::OddsGrids,
        target::Output,
    },
    pipeline::report::{Event, Summary},
    random::{FirstClick, Generator, Spec},
    setting::Setting,
    settings::{ActionName, Coords, InputFormat, ShapeRule, parse_count},
    simd::SimdLevel,
    solver::Solver,
};

/// Runs the README's example with the other doc tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
