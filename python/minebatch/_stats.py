"""Histograms: merged exactly, and then described."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypedDict

from . import _core
from ._call import Call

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


@dataclass
class Tally:
    boards: int
    histograms: dict[str, Counter[int]]
    warnings: list[str]


def tally(call: Call, columns: Sequence[str]) -> Tally:
    histograms, boards, warnings = _core.histograms(call, columns)
    return Tally(boards, {name: Counter(dict(counts)) for name, counts in histograms}, warnings)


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
