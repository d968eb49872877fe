"""Histograms: merged exactly, and then described."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypedDict

from . import _core
from ._call import Call, Note, finish

PERCENTILES = (1, 5, 25, 50, 75, 95, 99)


class Metric(TypedDict):
    """The distribution of one column. Its statistics are None if there were no boards.

    A ratio's values are floats of six places, and boards with a divisor of zero are left out.
    """

    mean: float | None
    sd: float | None
    min: float | None
    max: float | None
    percentiles: dict[int, float | None]
    histogram: dict[float, int]


class Stats(TypedDict):
    """What `minebatch stats -f json` prints, with numbers for keys."""

    boards: int
    metrics: dict[str, Metric]


class GroupedStats(TypedDict):
    """The same for `--group-by`."""

    boards: int
    group_by: str
    groups: dict[float | str | None, Stats]


@dataclass
class Tally:
    boards: int
    histograms: dict[str, Counter[int]]
    warnings: list[Note]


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
    groups = {value: describe(Tally(n, _counters(named), [])) for value, n, named in found}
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
    metrics = {name: _metric(name, counts) for name, counts in total.histograms.items()}
    return {"boards": total.boards, "metrics": metrics}


def _metric(name: str, histogram: Counter[int]) -> Metric:
    unit = _core.unit(name) or 1

    def scaled(value: float) -> float:
        return value if unit == 1 else value / unit

    def figure(value: float | None) -> float | None:
        return None if value is None else scaled(value)

    counts = sorted(histogram.items())
    mean, sd, percentiles = _core.describe(counts, PERCENTILES)
    return {
        "mean": figure(mean),
        "sd": figure(sd),
        "min": figure(min(histogram, default=None)),
        "max": figure(max(histogram, default=None)),
        "percentiles": dict(zip(PERCENTILES, map(figure, percentiles), strict=True)),
        "histogram": {scaled(value): count for value, count in counts},
    }
