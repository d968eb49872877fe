//! The columns that need no solving: where a board came from, its size, and its layout as text.

use super::{Column, request::BatchRequest};
use crate::{
    bitmap::{pttacg, symmetry},
    bits::append_bits,
};

pub(super) fn numbers(BatchRequest { batch, table, .. }: &mut BatchRequest<'_>) {
    for (row, run) in batch.rows() {
        table.label(row..row + run.count, run.first, run.shape);
    }
}

pub(super) fn source(BatchRequest { batch, table, .. }: &mut BatchRequest<'_>) {
    for run in batch.runs() {
        table.push_source(batch.source(run.first), run.count);
    }
}

pub(super) fn board(BatchRequest { batch, table, spare }: &mut BatchRequest<'_>) {
    for board in batch.boards() {
        table.push_text(Column::Board, |out| pttacg::encode(batch.grid(&board, spare), out));
    }
}

pub(super) fn canonical(BatchRequest { batch, table, spare }: &mut BatchRequest<'_>) {
    for board in batch.boards() {
        let least = symmetry::canonical(batch.grid(&board, spare));
        table.push_text(Column::Canonical, |out| pttacg::encode(least.grid(), out));
    }
}

pub(super) fn layout(BatchRequest { batch, table, spare }: &mut BatchRequest<'_>) {
    for board in batch.boards() {
        let mines = batch.grid(&board, spare);
        table.push_text(Column::Layout, |out| {
            for row in 0..mines.shape.rows {
                append_bits(mines.row(row), mines.shape.cols, *b".*", out);
                out.push(b'\n');
            }
        });
    }
}
