//! Many threads truly at once, on any machine: the closures of `Solver::map` sleep or wait for each other.

use std::{
    collections::HashSet,
    ops::ControlFlow::{self, Break, Continue},
    sync::{
        Condvar, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use minebatch::{Board, Error, ErrorKind, Event, Input, Solver};

use crate::support::random;

const THREADS: usize = 192;

fn slowly(case: u64, _: &Board) -> u64 {
    thread::sleep(Duration::from_micros(case * 7919 % 3000));
    case
}

fn collect(cases: &mut Vec<u64>) -> impl FnMut(u64) -> Result<ControlFlow<()>, Error> {
    |case| {
        cases.push(case);
        Ok(Continue(()))
    }
}

#[test]
fn the_boards_of_one_chunk_reach_every_thread() {
    let (threads, has_grown) = (Mutex::new(HashSet::new()), Condvar::new());
    let wait_for_all = |case, _: &Board| {
        let mut seen = threads.lock().unwrap();
        seen.insert(thread::current().id());
        has_grown.notify_all();
        // The timeout only turns a hang into a failure.
        let timeout = Duration::from_secs(30);
        drop(has_grown.wait_timeout_while(seen, timeout, |seen| seen.len() < THREADS));
        case
    };
    let (text, mut cases) = ("1 2\n.*\n".repeat(200), Vec::new());
    let solver = Solver::new().threads(THREADS);
    solver.map(Input::bytes(text.as_bytes()), wait_for_all, collect(&mut cases)).unwrap();
    assert_eq!(threads.into_inner().unwrap().len(), THREADS);
    assert!(cases.into_iter().eq(1..=200));
}

#[test]
fn results_keep_their_order_and_a_limit_cuts_them() {
    for (size, limit) in [(200, 5000), (1 << 20, 5000), (200, 777), (1 << 20, 1)] {
        let (solver, mut cases) = (Solver::new().threads(THREADS).chunk_size(size), Vec::new());
        solver.limit(limit).map(random("beginner", 5000), slowly, collect(&mut cases)).unwrap();
        assert!(cases.into_iter().eq(1..=limit), "{size} {limit}");
    }
}

#[test]
fn the_first_bad_board_ends_the_run_after_all_before_it() {
    let good = "1 2\n.*\n".repeat(3000);
    let text = format!("{good}1 2\n.x\n{good}1 2\ny.\n{good}");
    let (solver, mut cases) = (Solver::new().threads(THREADS).chunk_size(200), Vec::new());
    let error = solver.map(Input::bytes(text.as_bytes()), slowly, collect(&mut cases)).unwrap_err();
    assert_eq!((error.kind(), error.line()), (ErrorKind::Input, Some(6002)));
    assert!(cases.into_iter().eq(1..=3000));
}

#[test]
fn a_sink_that_fails_gets_nothing_more() {
    let mut last = 0;
    let sink = |case| {
        last = case;
        if case == 900 { Err(anyhow::anyhow!("full")) } else { Ok(Continue(())) }
    };
    let solver = Solver::new().threads(THREADS).chunk_size(500);
    let error = solver.map(random("beginner", u64::MAX >> 8), slowly, sink).unwrap_err();
    assert_eq!((error.to_string(), last), ("full".to_owned(), 900));
}

#[test]
fn a_handler_cancels_an_endless_run() {
    let mapped = AtomicU64::new(0);
    let solver = Solver::new().threads(THREADS).on_event(|event| match event {
        Event::Progress { .. } if mapped.load(Relaxed) > 1000 => Break(()),
        _ => Continue(()),
    });
    let count = |case, board: &Board| {
        mapped.fetch_add(1, Relaxed);
        slowly(case, board)
    };
    let outcome = solver.map(random("beginner", u64::MAX >> 8), count, collect(&mut Vec::new()));
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn threads_run_only_so_far_ahead_of_a_slow_board() {
    const CHUNK: u64 = 1000;
    let (mapped, ahead) = (AtomicU64::new(0), AtomicU64::new(0));
    let hold_up_the_first = |case, _: &Board| {
        if case == 1 {
            // Waits until the others have stopped.
            while {
                thread::sleep(Duration::from_millis(200));
                let now = mapped.load(Relaxed);
                ahead.swap(now, Relaxed) != now || now == 0
            } {}
        }
        mapped.fetch_add(1, Relaxed)
    };
    let solver = Solver::new().threads(THREADS).chunk_size(CHUNK as usize).limit(1);
    solver.map(random("expert", 1_000_000), hold_up_the_first, collect(&mut Vec::new())).unwrap();
    // An Expert board takes at least 60 bytes, and the budget is under 1,000 chunks.
    assert!(ahead.load(Relaxed) * 60 < 1000 * CHUNK, "{ahead:?}");
}
