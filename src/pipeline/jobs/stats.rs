//! Distributions. Each thread keeps its own tallies, which are merged at the end.

use std::{collections::BTreeMap, sync::Mutex};

use crate::{
    Error, Group, Histogram, Input, Quantity, Result, Summary, Table, ValueType,
    analysis::histogram::Tally,
    batch::{fields::Value, value},
    chunk::Chunk,
    error::owned_text,
    input::settings::field_map::no_such_key,
    pipeline::{
        driver::Flow,
        job::{Job, Needs},
        plan::{Demand, Plan, Setup},
        run,
    },
    sync::{into_inner, lock},
};

type Groups = BTreeMap<Group, Vec<Histogram>>;

pub(crate) fn stats(
    setup: &Setup<'_>,
    input: Input<'_>,
    quantities: &[Quantity],
) -> Result<(Vec<Histogram>, Summary)> {
    let count = |table: &Table, tallies: &mut Vec<Tally>| {
        tallies.resize(quantities.len(), Tally::default());
        for (tally, &quantity) in tallies.iter_mut().zip(quantities) {
            match quantity.value_type() {
                ValueType::Whole => tally.add(table.values(quantity.dividend())),
                _ => units(table, quantity)?.into_iter().for_each(|value| tally.large.add(value)),
            }
        }
        Ok(())
    };
    let mut histograms = vec![Histogram::default(); quantities.len()];
    let add = |part: Vec<Tally>| {
        merge(&mut histograms, part.into_iter().map(Tally::into_histogram));
        Ok(())
    };
    let summary = tally(setup, input, quantities, None, count, add)?;
    Ok((histograms, summary))
}

/// The value by which boards are grouped.
#[derive(Clone, Copy)]
pub(crate) enum Key<'a> {
    /// A quantity, and perhaps a field of the same name that the records must not have.
    Quantity(Quantity, Option<&'a str>),
    Field(&'a str),
}

pub(crate) fn stats_by(
    setup: &Setup<'_>,
    input: Input<'_>,
    quantities: &[Quantity],
    key: Key<'_>,
) -> Result<(Groups, Summary)> {
    const MAX_GROUPS: usize = 1 << 20;
    const MAX_PER_THREAD: usize = 1 << 12;
    let empty = || vec![Histogram::default(); quantities.len()];
    let all = Mutex::new(Groups::new());
    let add_to_all = |groups: Groups| {
        let mut all = lock(&all);
        for (group, part) in groups {
            merge(all.entry(group).or_insert_with(empty), part);
        }
        if all.len() > MAX_GROUPS {
            return Err(Error::past_limit(
                "«group-by» is limited to 1,048,576 groups; for a row for each board, use `solve`",
            ));
        }
        Ok(())
    };
    let count = |table: &Table, groups: &mut Groups| {
        let columns = quantities.iter().map(|&quantity| units(table, quantity));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        for (row, group) in groups_of(table, key).enumerate() {
            let histograms = groups.entry(group).or_insert_with(empty).iter_mut();
            histograms.zip(&columns).for_each(|(histogram, values)| histogram.add(values[row]));
        }
        if groups.len() > MAX_PER_THREAD { add_to_all(std::mem::take(groups)) } else { Ok(()) }
    };
    let summary = tally(setup, input, quantities, Some(key), count, add_to_all)?;
    Ok((into_inner(all), summary))
}

fn merge(histograms: &mut [Histogram], part: impl IntoIterator<Item = Histogram>) {
    histograms.iter_mut().zip(part).for_each(|(histogram, part)| histogram.merge(&part));
}

/// A quantity's values as a histogram counts them.
fn units(table: &Table, quantity: Quantity) -> Result<Vec<Option<u64>>> {
    if quantity.value_type() == ValueType::Whole {
        return Ok(table.values(quantity.dividend()).iter().copied().map(Some).collect());
    }
    let values =
        table.rounded(quantity).map(|value| value.map(|value| value.millionths().try_into()));
    values.map(Option::transpose).collect::<Result<_, _>>().map_err(|_| {
        Error::input(format_args!(
            "`{quantity}` is past 18 trillion, the most that a histogram holds"
        ))
    })
}

/// Whole numbers sort by their value, whether the format has types or not.
fn group_of_field(value: Value<'_>) -> Group {
    let text = owned_text(&value::text(value).unwrap_or_default());
    match text.parse::<u64>() {
        Ok(number) if number.to_string() == text => Group::Number(number),
        _ if text.is_empty() => Group::Missing,
        _ => Group::Text(text),
    }
}

fn groups_of<'t>(table: &'t Table, key: Key<'_>) -> Box<dyn Iterator<Item = Group> + 't> {
    let Key::Quantity(by, _) = key else {
        return Box::new(
            (0..table.len()).filter_map(|row| table.carried(row).next()).map(group_of_field),
        );
    };
    match by.value_type() {
        ValueType::Whole => {
            Box::new(table.values(by.dividend()).iter().copied().map(Group::Number))
        }
        ValueType::Decimal => {
            Box::new(table.rounded(by).map(|value| value.map_or(Group::Missing, Group::Decimal)))
        }
        ValueType::Text => {
            Box::new(table.strings(by.dividend()).map(|text| Group::Text(text.into())))
        }
    }
}

/// Has each thread `count` into tallies of its own, which are given to `add` at the end.
fn tally<T: Default + Send>(
    setup: &Setup<'_>,
    mut input: Input<'_>,
    quantities: &[Quantity],
    key: Option<Key<'_>>,
    count: impl Fn(&Table, &mut T) -> Result<()> + Sync,
    add: impl FnMut(T) -> Result<()>,
) -> Result<Summary> {
    quantities.iter().try_for_each(|quantity| quantity.require_numeric().map(drop))?;
    let (by, group_field, shadowed_field) = match key {
        Some(Key::Quantity(by, shadowed)) => (Some(by.check()?), None, shadowed),
        Some(Key::Field(path)) => {
            if !input.may_have_records() {
                return Err(no_such_key(path));
            }
            (None, Some(path), None)
        }
        None => (None, None, None),
    };
    let columns = Quantity::columns_of(&[quantities, by.as_slice()].concat());
    let demand = Demand { group_field, shadowed_field, ..Demand::new(Needs::Table(&columns)) };
    let plan = Plan::new(setup, &mut input, demand)?;
    // Under a limit, whether a chunk counts is only known when it is committed.
    let is_limited = setup.settings.limit.is_some();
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
    let (summary, parts) = run(&plan, input, Job::new(&work, &mut commit))?;
    plan.pool.serially(|| parts.into_iter().try_for_each(add))?;
    Ok(summary.timed(&plan.pool))
}
