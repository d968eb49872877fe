//! What a run says on standard error: warnings, the progress bar and the summary line.

use std::{
    fmt,
    time::{Duration, Instant},
};

use indicatif::{DecimalBytes, HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};
use minebatch::{Event, Summary};

use crate::{
    args::{Common, Size, SizedInput, When},
    text::{rate, say},
};

pub(crate) struct Progress {
    bar: Option<ProgressBar>,
    size: Size,
    has_summary: bool,
    start: Instant,
}

impl Progress {
    /// There is no bar if answers are going to the terminal meanwhile, unless the user insists.
    pub(crate) fn new(common: &Common, boards: &SizedInput, answers_on_terminal: bool) -> Progress {
        let has_summary = common.shows_progress();
        let has_bar = has_summary && (!answers_on_terminal || common.progress == When::Always);
        Progress {
            bar: has_bar.then(|| bar(boards)),
            size: boards.size,
            has_summary,
            start: Instant::now(),
        }
    }

    pub(crate) fn handle(&self, event: Event<'_>) {
        let message = |line: fmt::Arguments<'_>| {
            self.bar.as_ref().map_or_else(|| say(line), |bar| bar.suspend(|| say(line)))
        };
        match (event, &self.bar) {
            (Event::Warning(warning), _) => message(format_args!("warning: {warning}")),
            (Event::Skipped(error), _) => message(format_args!("error: {error}")),
            (Event::Progress(summary), Some(bar)) => {
                bar.set_position(match self.size {
                    Size::Files => summary.bytes,
                    Size::Boards(_) => summary.boards,
                    Size::Matches(_) => summary.matched,
                });
                bar.set_message(format!(
                    "{} boards/s",
                    rate(summary.boards as f64 / self.seconds())
                ));
            }
            _ => {}
        }
    }

    pub(crate) fn clear(&self) {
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

fn bar(boards: &SizedInput) -> ProgressBar {
    let file_size = |path: &std::path::Path| {
        path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len())
    };
    let (total, template) = match (boards.size, boards.input.files().map(file_size).sum()) {
        (Size::Boards(count) | Size::Matches(count), _) => {
            (Some(count), "{wide_bar} {human_pos}/{human_len}  {msg}  ETA {eta}")
        }
        (Size::Files, None) => (None, "{spinner} {decimal_bytes}  {msg}"),
        (Size::Files, bytes) => {
            (bytes, "{wide_bar} {decimal_bytes}/{decimal_total_bytes}  {msg}  ETA {eta}")
        }
    };
    // Unlike the default target, this one also draws where standard error is no terminal.
    let target =
        ProgressDrawTarget::term_like_with_hz(Box::new(console::Term::buffered_stderr()), 10);
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::with_draw_target(total, target).with_style(style);
    // A thread of its own draws the bar, so that the pipeline never waits for the terminal.
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}
