//! Adds the quick columns to a table, with no more kernels than they need.

use super::{
    Column, Columns, Table, grouping::Grouper, method::Kernel, request::BatchRequest,
    scratch::Scratch,
};
use crate::{
    batch::Batch,
    bitmap::Bitmap,
    kernel::{
        components::{Wanted, large::Metrics},
        strip::Strip,
    },
    simd::Backend,
};

#[derive(Default)]
pub(crate) struct Measurer {
    grouper: Grouper,
    pub(crate) spare: Bitmap,
    pub(crate) scratch: Scratch,
}

fn wanted(columns: Columns) -> Wanted {
    Wanted {
        mines: columns.has(Column::Mines),
        clicks: columns.has_any(&[Column::Clicks, Column::Openings]),
        islands: columns.has(Column::Islands),
        cells: columns.has_any(Columns::CELLS),
    }
}

impl Measurer {
    pub(crate) fn fill(
        &mut self,
        backend: Backend,
        batch: &Batch,
        columns: Columns,
        table: &mut Table,
    ) {
        if columns == Columns::NONE {
            return;
        }
        table.add(columns);
        if wanted(columns) != Wanted::default() {
            self.grouper.measure(backend, wanted(columns), batch, table);
        }
        for method in columns.methods(Column::method) {
            if let Kernel::Batch(fill) = method.kernel {
                fill(&mut BatchRequest { batch, table, spare: &mut self.spare });
            }
        }
    }

    pub(crate) fn solve_band(
        &mut self,
        backend: Backend,
        strip: &Strip<'_>,
        columns: Columns,
        out: &mut Metrics,
    ) {
        self.grouper.strips.solve(backend, wanted(columns), strip, out);
    }
}
