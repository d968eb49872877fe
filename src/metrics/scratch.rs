//! The working memory of the slow methods.
//!
//! Each thread has its own for boards of ordinary sizes. That for large boards is shared under a budget,
//! since otherwise every thread could hold hundreds of megabytes at once.

use std::{
    any::Any,
    sync::{Condvar, Mutex, PoisonError},
};

use crate::{bitmap::Shape, sync::lock};

/// One value of whatever type a method asks for.
#[derive(Debug, Default)]
pub(crate) struct Scratch(Vec<Box<dyn Any + Send>>);

impl Scratch {
    pub(crate) fn get<T: Any + Default + Send>(&mut self) -> &mut T {
        if !self.0.iter().any(|value| value.is::<T>()) {
            self.0.push(Box::<T>::default());
        }
        self.0.iter_mut().find_map(|value| value.downcast_mut()).expect("it is there by now")
    }
}

/// The most cells of a board that a thread's own scratch is used for.
const ORDINARY_CELLS: u64 = 1 << 18;
/// The most cells that the shared scratches serve together. A method takes up to about 16 bytes for each
/// cell, so this stands for 1 GiB.
const SHARED_CELLS: u64 = 1 << 26;

/// The scratches for a run's large boards.
#[derive(Debug, Default)]
pub(crate) struct SharedScratches {
    stock: Mutex<Stock>,
    has_spare: Condvar,
}

#[derive(Debug, Default)]
struct Stock {
    /// The scratches that are not in use, each with the cells that it may have grown to serve.
    spares: Vec<(u64, Scratch)>,
    /// The cells of all scratches, in use or not.
    cells: u64,
}

impl SharedScratches {
    /// Runs `work` with a scratch for a board of this shape. For a large board that may mean waiting.
    #[inline]
    pub(crate) fn lend<T>(
        &self,
        shape: Shape,
        own: &mut Scratch,
        work: impl FnOnce(&mut Scratch) -> T,
    ) -> T {
        if shape.cells() <= ORDINARY_CELLS {
            return work(own);
        }
        let (cells, scratch) = self.take(shape.cells());
        let mut loan = Loan { lender: self, cells, scratch };
        work(&mut loan.scratch)
    }

    fn take(&self, cells: u64) -> (u64, Scratch) {
        let mut stock = lock(&self.stock);
        loop {
            if let Some(place) = stock.spares.iter().position(|spare| spare.0 >= cells) {
                return stock.spares.swap_remove(place);
            }
            if stock.cells == 0 || stock.cells + cells <= SHARED_CELLS {
                stock.cells += cells;
                return (cells, Scratch::default());
            }
            match stock.spares.pop() {
                Some((too_few, _)) => stock.cells -= too_few,
                None => stock = self.has_spare.wait(stock).unwrap_or_else(PoisonError::into_inner),
            }
        }
    }
}

/// Gives a scratch back even after a panic, so that no other thread waits for ever.
struct Loan<'l> {
    lender: &'l SharedScratches,
    cells: u64,
    scratch: Scratch,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        lock(&self.lender.stock).spares.push((self.cells, std::mem::take(&mut self.scratch)));
        self.lender.has_spare.notify_all();
    }
}
