//! What a run says on standard error: warnings, the progress bar and the summary line.

use std::{
    fmt::{self, Write},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use indicatif::{
    DecimalBytes, HumanCount, ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle,
};
use minebatch::{Event, Summary};

use crate::{
    args::{Common, Size, SizedInput},
    text::{rate, say, with_flags},
};

pub(crate) struct Progress {
    bar: Option<ProgressBar>,
    /// The boards so far. The bar works out the rate from this each time that it is drawn.
    boards: Arc<AtomicU64>,
    size: Size,
    has_summary: bool,
    start: Instant,
    held: Mutex<Held>,
}

/// Messages are batched for a moment, because the whole pipeline waits while one is written.
#[derive(Default)]
struct Held {
    lines: String,
    since: Option<Instant>,
}

const LONGEST_HOLD: Duration = Duration::from_millis(50);
const MOST_HELD: usize = 32 << 10;

impl Progress {
    pub(crate) fn new(common: &Common, boards: &SizedInput) -> Progress {
        let has_summary = common.shows_progress();
        let done = Arc::<AtomicU64>::default();
        Progress {
            bar: has_summary.then(|| bar(boards, done.clone())),
            boards: done,
            size: boards.size,
            has_summary,
            start: Instant::now(),
            held: Mutex::default(),
        }
    }

    pub(crate) fn handle(&self, event: Event<'_>) {
        let held = &mut *self.held.lock().unwrap_or_else(PoisonError::into_inner);
        let mut message = |line: fmt::Arguments<'_>| {
            held.since.get_or_insert_with(Instant::now);
            _ = writeln!(held.lines, "{line}");
        };
        match (event, &self.bar) {
            (Event::Warning(warning), _) => {
                message(format_args!("warning: {}", with_flags(warning)))
            }
            (Event::Skipped(error), _) => message(format_args!("error: {}", with_flags(error))),
            (Event::Progress(summary), Some(bar)) => {
                bar.set_position(match self.size {
                    Size::Files => summary.bytes,
                    Size::Boards(_) => summary.boards,
                    Size::Matches(_) => summary.matched,
                });
                self.boards.store(summary.boards, Relaxed);
            }
            _ => {}
        }
        if held.lines.len() > MOST_HELD
            || held.since.is_some_and(|since| since.elapsed() > LONGEST_HOLD)
        {
            self.release(held);
        }
    }

    fn release(&self, held: &mut Held) {
        if let Some(lines) = std::mem::take(held).lines.strip_suffix('\n') {
            self.above_bar(|| say(format_args!("{lines}")));
        }
    }

    /// Takes the bar away while something else is written to the terminal.
    pub(crate) fn above_bar<T>(&self, write: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    /// Prints any batched messages, and removes the bar.
    pub(crate) fn clear(&self) {
        self.release(&mut self.held.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }

    pub(crate) fn summarize(&self, summary: &Summary, is_filtered: bool) {
        if !self.has_summary {
            return;
        }
        let seconds = self.seconds();
        let plural = if summary.boards == 1 { "" } else { "s" };
        let mut line = format!("{} board{plural}", HumanCount(summary.boards));
        if is_filtered {
            line += &format!(", {} matched,", HumanCount(summary.matched));
        }
        line += &format!(" in {seconds:.3} s: {} boards/s", rate(summary.boards as f64 / seconds));
        if summary.bytes > 0 {
            line += &format!(", {}/s", DecimalBytes((summary.bytes as f64 / seconds) as u64));
        }
        say(format_args!("{line}"));
    }

    fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }
}

fn bar(boards: &SizedInput, done: Arc<AtomicU64>) -> ProgressBar {
    let file_size = |path: &std::path::Path| {
        path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len())
    };
    let (total, template) = match (boards.size, boards.input.files().map(file_size).sum()) {
        (Size::Boards(count) | Size::Matches(count), _) => {
            (Some(count), "{wide_bar} {human_pos}/{human_len}  {rate}  ETA {eta}")
        }
        (Size::Files, None) => (None, "{spinner} {decimal_bytes}  {rate}"),
        (Size::Files, bytes) => {
            (bytes, "{wide_bar} {decimal_bytes}/{decimal_total_bytes}  {rate}  ETA {eta}")
        }
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let style = style.with_key("rate", move |state: &ProgressState, out: &mut dyn fmt::Write| {
        let per_second = done.load(Relaxed) as f64 / state.elapsed().as_secs_f64().max(1e-6);
        _ = write!(out, "{} boards/s", rate(per_second));
    });
    start_bar(total, style)
}

pub(crate) fn start_bar(total: Option<u64>, style: ProgressStyle) -> ProgressBar {
    // Unlike the default target, this one also draws where standard error is no terminal.
    let target =
        ProgressDrawTarget::term_like_with_hz(Box::new(console::Term::buffered_stderr()), 10);
    let bar = ProgressBar::with_draw_target(total, target).with_style(style);
    // A thread of its own draws the bar, so that the pipeline never waits for the terminal.
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}
