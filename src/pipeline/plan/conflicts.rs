//! The settings that don't go with each other, with the input or with the job.

use super::Demand;
use crate::{
    Error, Input, Need, Result, metrics::Columns, pipeline::job::Needs, settings::Settings,
};

const TO_REVEAL: &str = "to make positions of layouts, add «reveal»";

/// `used` is every column that the run measures.
pub(super) fn refuse(
    settings: &Settings,
    input: &Input<'_>,
    demand: Demand<'_>,
    used: Columns,
    reads_positions: bool,
) -> Result<()> {
    let Settings {
        top, bottom, by, limit, field, pairs, mine, safe, player, reveal, actions, ..
    } = settings;
    let (has_start, has_start_field) =
        (settings.start.is_some() || settings.starts.is_some(), settings.start_field.is_some());
    let has_moves = settings.move_field.is_some() || settings.chosen_cells.is_some();
    let (has_game, has_agent) = (settings.game_field.is_some(), demand.is_played_by_caller);
    let takes_layouts = matches!(demand.needs, Needs::Boards(_) | Needs::Layouts(_));
    settings
        .selecting_quantities()
        .try_for_each(|quantity| quantity.require_numeric().map(drop))?;

    let unmet_needs = [
        (
            Need::Game,
            has_agent,
            "is only known once the games have been played, so it can't pick their boards; select from the results instead",
        ),
        (Need::Move, !has_moves, "needs «move», the field with each record's chosen cell"),
        (Need::Recording, !has_game, "needs «game», the field with each record's list of moves"),
        (
            Need::Layout,
            reads_positions,
            &format!("needs a layout, and the input is read as positions; {TO_REVEAL}"),
        ),
    ];
    for (need, _, why) in unmet_needs.into_iter().filter(|&(_, is_unmet, _)| is_unmet) {
        if let Some(column) = used.with_need(need) {
            return Err(Error::usage(format_args!("`{column}` {why}")));
        }
    }

    let conflicts = [
        (top.is_some() && bottom.is_some(), "«top» and «bottom» don't go together"),
        (by.is_some() && !settings.has_ranking(), "«by» needs «top» or «bottom»"),
        (
            limit.is_some() && settings.has_ranking(),
            "«limit» can't be combined with «top» or «bottom»",
        ),
        (field.is_some() && pairs.is_some(), "«field» and «pairs» don't go together"),
        (
            pairs.is_some() && !(mine.is_empty() && safe.is_empty()),
            "«pairs» lists the mines, so «mine» and «safe» have no use",
        ),
        (has_start && has_start_field, "«at» and «at-field» don't go together"),
        (has_agent && has_game, "the agent makes every move, so «game» has no use"),
        (has_agent && player.is_some(), "the agent makes every move, so «player» has no use"),
        (has_agent && reveal.is_some(), "the agent makes every move, so «reveal» has no use"),
        (
            !actions.is_empty() && !has_game && settings.move_field.is_none(),
            "«actions» is for the moves of «game» or «move»",
        ),
        (
            actions
                .iter()
                .any(|a| actions.iter().any(|b| a.name == b.name && a.action != b.action)),
            "«actions» gives one name two meanings",
        ),
        (
            has_game && player.is_some(),
            "«game» gives every move of a game, so it doesn't go with «player»",
        ),
        (
            has_game && reveal.is_some(),
            "«game» gives every move of a game, so it doesn't go with «reveal»",
        ),
        (
            has_game && input.has_layouts(),
            "«game» names a field of a record, and these boards come from none",
        ),
        (
            settings.filter.iter().any(|condition| condition.of_field().is_some())
                && !input.may_have_records(),
            "«where» tests a field of a record, and these boards come from none",
        ),
        (
            reveal.is_some() && settings.describe_positions(),
            "with «reveal» the input is layouts, so «closed», «zero» and «total» have no use",
        ),
        (
            reveal.is_some() && takes_layouts && !used.needs(Need::Position),
            "this gives the layouts themselves, which «reveal» would not hide; `counts` and `odds` give what a player sees",
        ),
        (
            reads_positions && (takes_layouts || matches!(demand.needs, Needs::Revealed)),
            "this takes only layouts; positions are for `odds`, `solve`, `filter`, `stats` and `show`",
        ),
        (
            reads_positions && (input.has_layouts() || pairs.is_some()),
            &format!("these boards are layouts; {TO_REVEAL}"),
        ),
    ];
    conflicts
        .into_iter()
        .find(|&(is_so, _)| is_so)
        .map_or(Ok(()), |(_, why)| Err(Error::usage(why)))
}
