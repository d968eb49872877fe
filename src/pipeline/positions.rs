//! Decides whether a run reads layouts or positions, and whether it makes positions of layouts.

use super::{Needs, Settings};
use crate::{
    Error, Input, Moment, Need, Player, Result,
    input::settings::legend::{Legend, Symbols},
    metrics::Columns,
};

/// `columns` are all that the run measures.
pub(super) fn decide(
    settings: &mut Settings<'_>,
    input: &Input<'_>,
    columns: Columns,
    needs: Needs<'_>,
) -> Result<()> {
    let wants_positions = columns.needs(Need::Position) || matches!(needs, Needs::Positions);
    let is_described =
        settings.symbols.describe_positions(settings.parameters.total, &settings.options.field_map);
    let has_moves =
        settings.options.field_map.chosen.is_some() || settings.parameters.moves.is_some();
    if let Some(column) = columns.with_need(Need::Move).filter(|_| !has_moves) {
        return Err(Error::usage(format_args!(
            "`{column}` needs «move», the field with each record's chosen cell"
        )));
    }
    check_recorded_games(settings, input, columns)?;
    if let Some(moment) = settings.parameters.reveal {
        if is_described {
            return Err(Error::usage(
                "with «reveal» the input is layouts, so «closed», «zero» and «total» have no use",
            ));
        }
        if matches!(needs, Needs::Boards(_)) && !wants_positions {
            return Err(Error::usage(
                "this gives the layouts themselves, which «reveal» would not hide; \
                 `counts` and `odds` give what a player sees",
            ));
        }
        // Revealing a share drops lost games, so it has an effect even if no position is looked at.
        let is_used = wants_positions
            || matches!(needs, Needs::Revealed)
            || matches!(moment, Moment::Share(..));
        settings.parameters.reveal = is_used.then_some(moment.check()?);
    } else if wants_positions || is_described {
        const CURE: &str = "to make positions of layouts, add «reveal»";
        if let Some(column) = columns.with_need(Need::Layout) {
            return Err(Error::usage(format_args!(
                "`{column}` needs a layout, and the input is read as positions; {CURE}"
            )));
        }
        if matches!(needs, Needs::Boards(_) | Needs::Revealed) {
            return Err(Error::usage(
                "this takes only layouts; positions are for `odds`, `solve`, `filter`, `stats` and `show`",
            ));
        }
        if input.has_layouts() || settings.options.field_map.is_pairs {
            return Err(Error::usage(format_args!("these boards are layouts; {CURE}")));
        }
        let Symbols { closed, mines, .. } = settings.symbols;
        let has_default_symbols = closed.is_empty() && mines.is_empty();
        settings.options.read_positions(Legend::new(settings.symbols)?, has_default_symbols);
        settings.parameters.reads_positions = true;
        return Ok(());
    }
    settings.options.read_layouts(settings.symbols)
}

fn check_recorded_games(
    settings: &Settings<'_>,
    input: &Input<'_>,
    columns: Columns,
) -> Result<()> {
    let parameters = &settings.parameters;
    if parameters.is_played_by_caller {
        if let Some(column) = columns.with_need(Need::Game) {
            return Err(Error::usage(format_args!(
                "`{column}` is only known once the games have been played, so it can't pick their boards; \
                 select from the results instead"
            )));
        }
        let clashes = [
            (parameters.has_recorded_games, "«game»"),
            (parameters.player != Player::default(), "«player»"),
            (parameters.reveal.is_some(), "«reveal»"),
        ];
        if let Some((_, other)) = clashes.into_iter().find(|clash| clash.0) {
            return Err(Error::usage(format_args!(
                "the agent makes every move, so {other} has no use"
            )));
        }
    }
    if !parameters.has_recorded_games {
        return columns.with_need(Need::Recording).map_or(Ok(()), |column| {
            Err(Error::usage(format_args!(
                "`{column}` needs «game», the field with each record's list of clicks"
            )))
        });
    }
    let clashes = [
        (parameters.start.is_some() || parameters.starts.is_some(), "«at»"),
        (settings.options.field_map.start.is_some(), "«at-field»"),
        (parameters.player != Player::default(), "«player»"),
        (parameters.reveal.is_some(), "«reveal»"),
        (input.has_layouts(), "boards that come from no record"),
    ];
    clashes.into_iter().find(|clash| clash.0).map_or(Ok(()), |(_, other)| {
        Err(Error::usage(format_args!(
            "«game» gives every click of a game, so it doesn't go with {other}"
        )))
    })
}
