//! How many cores a run would keep busy on a large machine, by emulation on a small one.
//!
//! A timer interrupts each thread after every 100 µs of its own work. The thread then sleeps, with any
//! locks that it holds, so that it runs at a seventieth of its speed. 192 such threads fit on two real
//! cores, and wait for each other as they would on 192. This needs Linux 5.13 and its perf events.

use std::{
    cell::Cell,
    fs, io,
    os::fd::{FromRawFd, OwnedFd},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    thread,
    time::Duration,
};

use minebatch::{Column, Generator, Input, Solver, TableFormat};

use super::{FILE, FOLDER, WORKLOADS, cores, generate, install, measure_in_turns, median, timed};

const SLOWDOWN: u32 = 70;

static NANOSECONDS_OF_WORK: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// The thread's CPU time when it last woke up.
    static WOKE_AT: Cell<Option<Duration>> = const { Cell::new(None) };
}

fn thread_cpu_time() -> Duration {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    time.try_into().unwrap()
}

extern "C" fn sleep_in_proportion(_signal: i32) {
    let work = thread_cpu_time() - WOKE_AT.get().unwrap_or_default();
    NANOSECONDS_OF_WORK.fetch_add(work.as_nanos() as u64, Relaxed);
    thread::sleep(work * (SLOWDOWN - 1));
    WOKE_AT.set(Some(thread_cpu_time()));
}

/// Slows down this thread, and those that it starts, until the result is dropped.
fn slow_down() -> OwnedFd {
    // The words of `perf_event_attr`: a software event of 128 bytes, the task's clock, and its period.
    let mut event = [0u64; 16];
    (event[0], event[1], event[2]) = (128 << 32 | 1, 1, 100_000);
    // The flags `inherit`, `inherit_thread`, `remove_on_exec` and `sigtrap`.
    event[5] = 1 << 1 | 0b111 << 35;
    // SAFETY: the handler only reads a clock, sleeps, and uses cells that need no allocation. `event` is as
    // long as it says, and the descriptor is new.
    unsafe {
        libc::signal(libc::SIGTRAP, sleep_in_proportion as *const () as libc::sighandler_t);
        let descriptor = libc::syscall(libc::SYS_perf_event_open, &event, 0, -1, -1, 0);
        assert!(descriptor >= 0, "no perf events: {}", io::Error::last_os_error());
        OwnedFd::from_raw_fd(descriptor as i32)
    }
}

/// Prints the cores that a job keeps busy and its milliseconds. `job` returns a checksum of its answers.
fn row(name: &str, job: impl Fn(Solver<'_>) -> u32 + Sync) {
    let expected = job(Solver::new().threads(1));
    let emulate = |threads| {
        let _slowed = slow_down();
        NANOSECONDS_OF_WORK.store(0, Relaxed);
        let (seconds, answers) = timed(|| job(Solver::new().threads(threads)));
        assert_eq!(answers, expected, "{name}");
        let milliseconds = 1e3 * seconds / f64::from(SLOWDOWN);
        (NANOSECONDS_OF_WORK.load(Relaxed) as f64 / 1e6 / milliseconds, milliseconds)
    };
    let runs = measure_in_turns(7, &mut [64, 192], |&mut threads| {
        thread::scope(|scope| scope.spawn(|| emulate(threads)).join().unwrap())
    });
    let cell = |runs: Vec<(f64, f64)>| {
        let (busy, milliseconds) = runs.into_iter().unzip();
        format!(" {:.0} busy, {:.0} ms |", median(busy), median(milliseconds))
    };
    println!("| {name} |{}", String::from_iter(runs.into_iter().map(cell)));
}

fn clicks(solver: Solver<'_>, input: Input<'_>) -> u32 {
    solver.checksum(input, &[Column::Clicks], TableFormat::Judge).unwrap().0
}

pub(crate) fn emulated() {
    println!("\n| Emulated | 64 threads | 192 |");
    for (name, arguments) in WORKLOADS {
        install(&generate(&arguments.replace("expert -n 2M", "expert -n 8M")));
        row(name, |solver| clicks(solver, Input::path(FILE)));
    }
    fs::remove_file(FILE).unwrap();
    cores::shard(&generate("expert -n 4M"), 2000, <[u8]>::to_vec);
    row("2,000 files", |solver| clicks(solver, Input::path(FOLDER)));
    let generator = Generator::new("expert".parse().unwrap(), 1);
    row("generated", |solver| clicks(solver, Input::random(&generator, 0, 8_000_000)));
    row("generated, to Parquet", |solver| {
        let (input, columns) = (Input::random(&generator, 0, 8_000_000), [Column::Clicks]);
        let mut output = flate2::CrcWriter::new(io::sink());
        solver.solve(input, &columns, TableFormat::Parquet, &mut output).unwrap();
        output.crc().sum()
    });
}
