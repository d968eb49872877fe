//! Distributions. Each thread keeps its own tallies, which are merged at the end.

use std::collections::BTreeMap;

use crate::{
    Column, Group, Histogram, Input, Result, Summary, Table,
    analysis::histogram::Tally,
    chunk::Chunk,
    pipeline::{Job, Needs, Settings, driver::Flow, run},
};

type Groups = BTreeMap<Group, Vec<Histogram>>;

pub(crate) fn stats(
    settings: Settings<'_>,
    input: Input<'_>,
    columns: &[Column],
) -> Result<(Vec<Histogram>, Summary)> {
    let (summary, parts) =
        tally(settings, input, columns, None, |table, tallies: &mut Vec<Tally>| {
            tallies.resize(columns.len(), Tally::default());
            tallies
                .iter_mut()
                .zip(columns)
                .for_each(|(tally, &column)| tally.add(table.numbers(column)));
        })?;
    let merge = |column: usize| {
        parts.iter().filter_map(|tallies| tallies.get(column)).flat_map(Tally::counts).collect()
    };
    Ok(((0..columns.len()).map(merge).collect(), summary))
}

pub(crate) fn stats_by(
    settings: Settings<'_>,
    input: Input<'_>,
    columns: &[Column],
    by: Column,
) -> Result<(Groups, Summary)> {
    let empty = || vec![Histogram::default(); columns.len()];
    let (summary, parts) =
        tally(settings, input, columns, Some(by), |table, groups: &mut Groups| {
            let numbers = table.numbers(by).iter().map(|&number| Group::Number(number));
            for (row, group) in
                numbers.chain(table.texts(by).map(|text| Group::Text(text.into()))).enumerate()
            {
                for (histogram, &column) in
                    groups.entry(group).or_insert_with(empty).iter_mut().zip(columns)
                {
                    histogram.extend([(table.values(column)[row], 1)]);
                }
            }
        })?;
    let mut groups = Groups::new();
    for (group, part) in parts.into_iter().flatten() {
        let histograms = groups.entry(group).or_insert_with(empty);
        histograms
            .iter_mut()
            .zip(part)
            .for_each(|(histogram, part)| histogram.extend(part.counts()));
    }
    Ok((groups, summary))
}

fn tally<T: Default + Send>(
    settings: Settings<'_>,
    input: Input<'_>,
    columns: &[Column],
    by: Option<Column>,
    count: impl Fn(&Table, &mut T) + Sync,
) -> Result<(Summary, Vec<T>)> {
    columns.iter().try_for_each(|column| column.require_numeric().map(drop))?;
    // Under a limit, a chunk doesn't know whether it counts until its turn.
    let is_limited = settings.limit.is_some();
    let work = |chunk: &mut Chunk, _: &mut (), tallies: &mut T| {
        if !is_limited {
            count(&chunk.table, tallies);
        }
    };
    let mut commit = |chunk: &Chunk, _: &mut (), tallies: &mut T| {
        if is_limited {
            count(&chunk.table, tallies);
        }
        Ok(Flow::More)
    };
    let needs = Needs::Table(&[columns, by.as_slice()].concat());
    run(settings, input, Job { needs, expansion: 1, work: &work, commit: &mut commit })
}
