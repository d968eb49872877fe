//! Settles the first click, which the settings, a record or the generator may give.

use crate::{Error, Input, Reason, Result, Start, settings::Settings};

/// Checks the first click against the generator's rule for it. Returns the warning for one that nothing uses.
pub(super) fn check(
    settings: &Settings,
    input: &Input<'_>,
    plays: bool,
    is_used: bool,
) -> Result<Option<Error>> {
    let (is_best, has_rule) = (settings.start == Some(Start::Best), input.has_first_click_rule());
    if plays && input.lacks_first_click_rule() && !is_best {
        return Err(Error::usage(
            "these boards are played from a cell, so say what is there with «first-click=safe», \
             opening or none; with none, many games end at their first click",
        ));
    }
    if is_best && has_rule {
        return Err(Error::usage(
            "«at=best» can't be combined with a «first-click» rule, which is about one cell",
        ));
    }
    let message = if (settings.start.is_some() || settings.starts.is_some()) && !has_rule {
        "«at» does nothing here; it needs «first-click», «reveal» or a column such as `logic`"
    } else if settings.start_field.is_some() {
        "«at-field» does nothing here; it needs «reveal» or a column such as `logic`"
    } else {
        return Ok(None);
    };
    Ok((!is_used).then(|| Error::input(message).because(Reason::UnusedStart)))
}

/// The first click of every board, unless each has its own.
pub(super) fn settle(settings: &Settings, input: &mut Input<'_>) -> Result<Option<Start>> {
    if settings.start == Some(Start::Random) {
        return input.draw_starts().map(|()| None);
    }
    Ok(settings.start.or(input.default_start().map(|(row, col)| Start::At(row, col))))
}
