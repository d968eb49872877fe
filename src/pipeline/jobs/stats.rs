//! Distributions. Each thread keeps its own tallies, which are merged at the end.

use std::collections::BTreeMap;

use crate::{
    Error, Group, Histogram, Input, Quantity, Result, Summary, Table, ValueType,
    analysis::histogram::Tally,
    chunk::Chunk,
    pipeline::{Job, Needs, Settings, driver::Flow, run},
};

type Groups = BTreeMap<Group, Vec<Histogram>>;

pub(crate) fn stats(
    settings: Settings<'_>,
    input: Input<'_>,
    quantities: &[Quantity],
) -> Result<(Vec<Histogram>, Summary)> {
    let count = |table: &Table, tallies: &mut Vec<Tally>| {
        tallies.resize(quantities.len(), Tally::default());
        for (tally, &quantity) in tallies.iter_mut().zip(quantities) {
            match quantity.value_type() {
                ValueType::Whole => tally.add(table.numbers(quantity.dividend())),
                _ => units(table, quantity)?.into_iter().for_each(|value| tally.large.add(value)),
            }
        }
        Ok(())
    };
    let (summary, parts) = tally(settings, input, quantities, None, count)?;
    let mut histograms = vec![Histogram::default(); quantities.len()];
    for part in parts {
        merge(&mut histograms, part.into_iter().map(Tally::into_histogram));
    }
    Ok((histograms, summary))
}

pub(crate) fn stats_by(
    settings: Settings<'_>,
    input: Input<'_>,
    quantities: &[Quantity],
    by: Quantity,
) -> Result<(Groups, Summary)> {
    let empty = || vec![Histogram::default(); quantities.len()];
    let count = |table: &Table, groups: &mut Groups| {
        let columns = quantities.iter().map(|&quantity| units(table, quantity));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        for (row, group) in groups_of(table, by).enumerate() {
            let histograms = groups.entry(group).or_insert_with(empty).iter_mut();
            histograms.zip(&columns).for_each(|(histogram, values)| histogram.add(values[row]));
        }
        Ok(())
    };
    let (summary, parts) = tally(settings, input, quantities, Some(by.check()?), count)?;
    let mut groups = Groups::new();
    for (group, part) in parts.into_iter().flatten() {
        merge(groups.entry(group).or_insert_with(empty), part);
    }
    Ok((groups, summary))
}

fn merge(histograms: &mut [Histogram], part: impl IntoIterator<Item = Histogram>) {
    histograms.iter_mut().zip(part).for_each(|(histogram, part)| histogram.merge(&part));
}

/// A quantity's values as a histogram counts them.
fn units(table: &Table, quantity: Quantity) -> Result<Vec<Option<u64>>> {
    if quantity.value_type() == ValueType::Whole {
        return Ok(table.numbers(quantity.dividend()).iter().copied().map(Some).collect());
    }
    let values =
        table.decimals(quantity).map(|value| value.map(|value| value.millionths().try_into()));
    values.map(Option::transpose).collect::<Result<_, _>>().map_err(|_| {
        Error::input(format_args!(
            "`{quantity}` is past 18 trillion, the most that a histogram holds"
        ))
    })
}

fn groups_of(table: &Table, by: Quantity) -> Box<dyn Iterator<Item = Group> + '_> {
    match by.value_type() {
        ValueType::Whole => {
            Box::new(table.numbers(by.dividend()).iter().copied().map(Group::Number))
        }
        ValueType::Decimal => {
            Box::new(table.decimals(by).map(|value| value.map_or(Group::Missing, Group::Decimal)))
        }
        ValueType::Text => {
            Box::new(table.texts(by.dividend()).map(|text| Group::Text(text.into())))
        }
    }
}

fn tally<T: Default + Send>(
    settings: Settings<'_>,
    input: Input<'_>,
    quantities: &[Quantity],
    by: Option<Quantity>,
    count: impl Fn(&Table, &mut T) -> Result<()> + Sync,
) -> Result<(Summary, Vec<T>)> {
    quantities.iter().try_for_each(|quantity| quantity.require_numeric().map(drop))?;
    // Under a limit, a chunk doesn't know whether it counts until its turn.
    let is_limited = settings.picking.limit.is_some();
    let work = |chunk: &mut Chunk, _: &mut (), tallies: &mut T| {
        if !is_limited && let Err(error) = count(&chunk.table, tallies) {
            chunk.notes.failure = Some(error);
        }
    };
    let mut commit = |chunk: &Chunk, _: &mut (), tallies: &mut T| {
        if is_limited {
            count(&chunk.table, tallies)?;
        }
        Ok(Flow::More)
    };
    let needs = Needs::Table(&Quantity::columns_of(&[quantities, by.as_slice()].concat()));
    run(settings, input, Job { needs, expansion: 1, work: &work, commit: &mut commit })
}
