"""Histograms: merged exactly, and then described."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypedDict

from . import _core
from ._call import Call, finish

PERCENTILES = (1, 5, 25, 50, 75, 95, 99)


class Metric(TypedDict):
    """The distribution of one column. Its statistics are None if there were no boards."""

    mean: float | None
    sd: float | None
    min: int | None
    max: int | None
    percentiles: dict[int, int | None]
    histogram: dict[int, int]


class Stats(TypedDict):
    """What `minebatch stats -f json` prints, with integers for keys."""

    boards: int
    metrics: dict[str, Metric]


class GroupedStats(TypedDict):
    """The same for `--group-by`."""

    boards: int
    group_by: str
    groups: dict[int | str, Stats]


@dataclass
class Tally:
    boards: int
    histograms: dict[str, Counter[int]]
    warnings: list[str]


def tally(call: Call, columns: Sequence[str]) -> Tally:
    [(_, boards, histograms)], (_, warnings) = _core.histograms(call, columns, None)
    return Tally(boards, _counters(histograms), warnings)


def of_all(call: Call, columns: Sequence[str]) -> Stats:
    [(_, boards, histograms)], report = _core.histograms(call, columns, None)
    finish(call, report)
    return describe(Tally(boards, _counters(histograms), []))


def by_group(call: Call, columns: Sequence[str], by: str) -> GroupedStats:
    found, report = _core.histograms(call, columns, by)
    finish(call, report)
    key = int if _core.is_numeric(by) else str
    groups = {key(value): describe(Tally(n, _counters(named), [])) for value, n, named in found}
    return {"boards": sum(n for _, n, _ in found), "group_by": by, "groups": groups}


def _counters(histograms: list[tuple[str, list[tuple[int, int]]]]) -> dict[str, Counter[int]]:
    return {name: Counter(dict(counts)) for name, counts in histograms}


def merge(tallies: Iterable[Tally]) -> Tally:
    total = Tally(0, {}, [])
    for part in tallies:
        total.boards += part.boards
        total.warnings += part.warnings
        for name, counts in part.histograms.items():
            total.histograms.setdefault(name, Counter()).update(counts)
    return total


def describe(total: Tally) -> Stats:
    metrics = {name: _metric(counts) for name, counts in total.histograms.items()}
    return {"boards": total.boards, "metrics": metrics}


def _metric(histogram: Counter[int]) -> Metric:
    counts = sorted(histogram.items())
    mean, sd, percentiles = _core.describe(counts, PERCENTILES)
    return {
        "mean": mean,
        "sd": sd,
        "min": min(histogram, default=None),
        "max": max(histogram, default=None),
        "percentiles": dict(zip(PERCENTILES, percentiles, strict=True)),
        "histogram": dict(counts),
    }
