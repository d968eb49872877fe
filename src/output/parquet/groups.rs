//! Decides where the output's row groups end.
//!
//! A row group of the input whose fields are stored becomes one of the output if it keeps all its rows, so
//! that its columns can be copied. All other rows are gathered into groups of a usual size.

use std::sync::Arc;

use super::rows::ChunkRows;
use crate::{columnar::stored::KeptRows, memory::Footprint};

/// A gathered group ends with the chunk that takes it past either of these limits.
const GROUP_ROWS: usize = 1 << 17;
const GROUP_BYTES: usize = 8 << 20;
/// An input's group below both of these sizes is better merged with others than copied.
const TINY_ROWS: u64 = 1000;
const TINY_BYTES: u64 = 1 << 20;
/// The most bytes of our own columns that wait unencoded for the end of an input's group.
const MOST_WAITING: usize = 32 << 20;

/// Some rows that are ready to be encoded.
pub(super) struct Due {
    pub rows: Vec<ChunkRows>,
    /// Whether more rows of the group follow. Its stored fields then wait for those.
    pub goes_on: bool,
}

#[derive(Default)]
pub(super) struct Groups {
    gathered: Vec<ChunkRows>,
    /// The rows and the bytes in `gathered`.
    size: (usize, usize),
    /// The chunks after those, of an input's group that has kept every row so far, and their bytes.
    unbroken: (Vec<ChunkRows>, usize),
    /// Whether the first rows of that group have been handed out.
    has_begun: bool,
    /// The last rows that have been kept of any stored group.
    last: Option<KeptRows>,
    pub due: Vec<Due>,
}

impl Groups {
    pub(super) fn add(&mut self, mut rows: ChunkRows) {
        let Some(kept) = &mut rows.kept else {
            self.give_up_unbroken();
            return self.gather(rows);
        };
        let (group, last) = (kept.group.clone(), self.last.take());
        kept.after =
            last.filter(|last| Arc::ptr_eq(&last.group, &group)).map_or(0, |last| last.rows.end);
        self.last = Some(kept.clone());
        let is_tiny =
            group.len() < TINY_ROWS && group.len() * (group.row_bytes as u64) < TINY_BYTES;
        let is_unbroken = !is_tiny
            && kept.is_unbroken()
            && (kept.after == 0 || self.has_begun || !self.unbroken.0.is_empty());
        let is_complete = kept.rows.end == group.len();
        if kept.after == 0 || !is_unbroken {
            self.give_up_unbroken();
        }
        if !is_unbroken {
            return self.gather(rows);
        }
        self.unbroken.1 += rows.footprint();
        self.unbroken.0.push(rows);
        if is_complete || self.unbroken.1 >= MOST_WAITING {
            self.end_gathered();
            self.hand_out_unbroken(!is_complete);
        }
    }

    pub(super) fn finish(&mut self) {
        self.give_up_unbroken();
        self.end_gathered();
    }

    fn hand_out_unbroken(&mut self, goes_on: bool) {
        self.due.push(Due { rows: std::mem::take(&mut self.unbroken).0, goes_on });
        self.has_begun = goes_on;
    }

    fn give_up_unbroken(&mut self) {
        if self.has_begun {
            return self.hand_out_unbroken(false);
        }
        std::mem::take(&mut self.unbroken).0.into_iter().for_each(|rows| self.gather(rows));
    }

    fn gather(&mut self, rows: ChunkRows) {
        let stored = rows.kept.as_ref().map_or(0, |KeptRows { group, .. }| {
            let last = self.gathered.last().and_then(|rows| rows.kept.as_ref());
            let is_new_file = last.is_none_or(|last| !Arc::ptr_eq(&last.group.file, &group.file));
            rows.len * group.row_bytes + if is_new_file { group.file.weight() } else { 0 }
        });
        self.size = (self.size.0 + rows.len, self.size.1 + rows.footprint() + stored);
        self.gathered.push(rows);
        if self.size.0 >= GROUP_ROWS || self.size.1 >= GROUP_BYTES {
            self.end_gathered();
        }
    }

    fn end_gathered(&mut self) {
        if std::mem::take(&mut self.size).0 > 0 {
            self.due.push(Due { rows: std::mem::take(&mut self.gathered), goes_on: false });
        }
    }
}
