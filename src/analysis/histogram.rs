//! Exact distributions.

use std::{collections::BTreeMap, fmt};

use crate::Decimal;

/// How often each value of a column occurred. [`Decimal`]s are counted as millionths.
///
/// Histograms merge exactly: collect or extend from their [`counts`](Histogram::counts).
///
/// ```
/// let mut histogram: minebatch::Histogram = [(2, 3), (8, 1)].into_iter().collect();
/// histogram.extend([(8, 2)]);
/// assert_eq!((histogram.mean(), histogram.sd()), (Some(5.0), Some(3.0)));
/// assert_eq!(histogram.percentile(50.0), Some(2));
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Histogram {
    counts: BTreeMap<u64, u64>,
    missing: u64,
}

impl Histogram {
    /// Each value that occurred and how often, lowest first.
    pub fn counts(&self) -> impl Iterator<Item = (u64, u64)> + '_ {
        self.counts.iter().map(|(&value, &count)| (value, count))
    }

    /// The number of boards that have no value, as a ratio with a divisor of zero has none. No other
    /// figure includes them.
    pub fn missing(&self) -> u64 {
        self.missing
    }

    pub(crate) fn add(&mut self, value: Option<u64>) {
        match value {
            Some(value) => self.extend([(value, 1)]),
            None => self.missing += 1,
        }
    }

    pub(crate) fn merge(&mut self, other: &Histogram) {
        self.extend(other.counts());
        self.missing += other.missing;
    }

    /// The number of boards that have a value.
    pub fn total(&self) -> u64 {
        self.counts.values().sum()
    }

    /// The lowest value. Like the other statistics, it is `None` if there were no boards.
    pub fn min(&self) -> Option<u64> {
        self.counts.keys().next().copied()
    }

    /// The highest value.
    pub fn max(&self) -> Option<u64> {
        self.counts.keys().next_back().copied()
    }

    /// The mean.
    pub fn mean(&self) -> Option<f64> {
        let sum: u128 =
            self.counts().map(|(value, count)| u128::from(value) * u128::from(count)).sum();
        (!self.counts.is_empty()).then(|| sum as f64 / self.total() as f64)
    }

    /// The standard error of the mean, if the values are a sample. It needs at least two.
    pub fn standard_error(&self) -> Option<f64> {
        Some(self.sd().filter(|_| self.total() > 1)? / ((self.total() - 1) as f64).sqrt())
    }

    /// The standard deviation of the population.
    pub fn sd(&self) -> Option<f64> {
        let mean = self.mean()?;
        let squares: f64 =
            self.counts().map(|(value, count)| (value as f64 - mean).powi(2) * count as f64).sum();
        Some((squares / self.total() as f64).sqrt())
    }

    /// The lowest value that at least `percent` of the boards don't exceed: the nearest rank.
    pub fn percentile(&self, percent: f64) -> Option<u64> {
        // In millionths of a percent the comparison is exact, however many boards there are.
        let needed = (percent.clamp(0.0, 100.0) * 1e6).round() as u128 * u128::from(self.total());
        let mut seen = 0;
        let reached = self.counts().find(|&(_, count)| {
            seen += u128::from(count);
            seen * 100_000_000 >= needed
        });
        reached.map(|(value, _)| value)
    }
}

impl Extend<(u64, u64)> for Histogram {
    fn extend<I: IntoIterator<Item = (u64, u64)>>(&mut self, counts: I) {
        for (value, count) in counts.into_iter().filter(|&(_, count)| count > 0) {
            *self.counts.entry(value).or_default() += count;
        }
    }
}

impl FromIterator<(u64, u64)> for Histogram {
    fn from_iter<I: IntoIterator<Item = (u64, u64)>>(counts: I) -> Histogram {
        let mut histogram = Histogram::default();
        histogram.extend(counts);
        histogram
    }
}

/// The value that all boards of a group have in common. Groups are sorted by this value.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Group {
    /// A whole number.
    Number(u64),
    /// A string.
    Text(String),
    /// A ratio, rounded.
    Decimal(Decimal),
    /// No value, as for a ratio with a divisor of zero.
    Missing,
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Group::Number(number) => number.fmt(f),
            Group::Text(text) => text.fmt(f),
            Group::Decimal(number) => number.fmt(f),
            Group::Missing => "none".fmt(f),
        }
    }
}

/// A histogram that is being counted. Small values, which are the usual ones, are counted in an array.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tally {
    small: Vec<u64>,
    pub large: Histogram,
}

impl Tally {
    pub(crate) fn add(&mut self, values: &[u64]) {
        self.small.resize(4096, 0);
        for &value in values {
            match self.small.get_mut(value as usize) {
                Some(count) => *count += 1,
                None => self.large.extend([(value, 1)]),
            }
        }
    }

    pub(crate) fn into_histogram(mut self) -> Histogram {
        self.large.extend((0..).zip(self.small));
        self.large
    }
}
