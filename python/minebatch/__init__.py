"""Solves huge sets of Minesweeper boards, on all cores.

>>> solve([[0, 0, 1], [0, 0, 1], [1, 1, 0]], columns=["clicks"])
{'clicks': array([2])}

Every function releases the GIL, stops on Ctrl-C, takes `threads` (default: all cores) and the
`Options`, and raises `ValueError` for bad input.
"""

from __future__ import annotations

import dataclasses as _dataclasses
from typing import TYPE_CHECKING, Any, Literal, cast, overload

import numpy as np
from numpy.typing import NDArray

from . import _call, _core, _held, _results, _sources, _stats
from ._call import DEFAULT_COLUMNS, Names, Options, ReadError, Symbols
from ._results import Table
from ._sources import FirstClick, Paths
from ._stats import GroupedStats, Metric, Stats

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "GroupedStats",
    "Metric",
    "Options",
    "ReadError",
    "Stats",
    "counts",
    "generate",
    "last_seed",
    "read",
    "solve",
    "solve_file",
    "stats",
]
__version__ = _core.VERSION


def solve(
    boards: Any,
    columns: Names = DEFAULT_COLUMNS,
    *,
    mine: Symbols | None = None,
    field: str | None = None,
    where: Names = (),
    threads: int | None = None,
    **options: Unpack[Options],
) -> Table:
    """Measures boards, and returns an array for each column, ready for a data frame.

    `boards` is an array of shape (rows, cols) or (boards, rows, cols), a PTTACG string, or a list
    or an Arrow, polars or pandas column of matrices or strings. It may also be records: a table or
    a list of dicts, with the boards under `field`. True and 1 are mines, and False and 0 are safe,
    unless `mine` names the value of a mine. `where` keeps the boards that meet conditions such as
    "clicks>=200".
    """
    source = _held.held(boards, field, options)
    return _measure(_call.call(source, threads, mine, field, where=where, **options), columns)


def solve_file(
    path: Paths,
    columns: Names = DEFAULT_COLUMNS,
    *,
    mine: Symbols | None = None,
    field: str | None = None,
    input_format: str | None = None,
    where: Names = (),
    threads: int | None = None,
    **options: Unpack[Options],
) -> Table:
    """Like `solve`, for a file, a folder or a list of them, in any format of the command."""
    call = _call.call(_sources.files(path), threads, mine, field, input_format, where, **options)
    return _measure(call, columns)


def read(
    source: Any,
    *,
    mine: Symbols | None = None,
    field: str | None = None,
    input_format: str | None = None,
    where: Names = (),
    threads: int | None = None,
    **options: Unpack[Options],
) -> Any:
    """The boards of files, or of anything that `solve` takes, with True for a mine.

    They are one array of shape (boards, rows, cols), or a list of arrays if their shapes differ.
    """
    boards = _held.held_or_files(source, field, options)
    return _grids(_call.call(boards, threads, mine, field, input_format, where, **options), None)


def counts(
    boards: Any,
    mine_cells: int | Literal["count"] = -1,
    *,
    mine: Symbols | None = None,
    field: str | None = None,
    reveal: Literal["start", "logic"] | None = None,
    where: Names = (),
    threads: int | None = None,
    **options: Unpack[Options],
) -> Any:
    """The number of mines next to each cell, as `int8`, shaped as by `read`.

    A mine's cell holds `mine_cells`, or with "count" the number of other mines next to it. `reveal`
    gives only what a player sees after the first click, or when deduction ends; the rest is -2.
    """
    source = _held.held(boards, field, options)
    call = _call.call(source, threads, mine, field, where=where, **options)
    is_default = reveal is not None and mine_cells == -1
    return _grids(_dataclasses.replace(call, reveal=reveal), "" if is_default else str(mine_cells))


def generate(
    spec: str,
    n: float | None = None,
    seed: int | None = None,
    *,
    skip: float = 0,
    first_click: FirstClick = "none",
    where: Names = (),
    threads: int | None = None,
    **options: Unpack[Options],
) -> NDArray[np.bool_]:
    """Cases `skip + 1` to `skip + n` of `minebatch gen`, with shape (boards, rows, cols).

    `spec` is "beginner", "intermediate", "expert" or "WIDTHxHEIGHT/MINES". Without `n` there is one
    board, or with `limit` as many as it takes for so many to meet `where`.
    """
    n = 1 if n is None and options.get("limit") is None else n
    source = _sources.random(spec, n, seed, skip, first_click)
    return cast(
        NDArray[np.bool_], _grids(_call.call(source, threads, where=where, **options), None)
    )


@overload
def stats(
    source: Any, n: float | None = ..., seed: int | None = ..., *, group_by: str, **options: Any
) -> GroupedStats: ...
@overload
def stats(
    source: Any,
    n: float | None = ...,
    seed: int | None = ...,
    *,
    group_by: None = ...,
    **options: Any,
) -> Stats: ...
def stats(
    source: Any,
    n: float | None = None,
    seed: int | None = None,
    *,
    columns: Names = ("clicks",),
    group_by: str | None = None,
    skip: float = 0,
    first_click: FirstClick = "none",
    mine: Symbols | None = None,
    field: str | None = None,
    input_format: str | None = None,
    where: Names = (),
    threads: int | None = None,
    **options: Any,
) -> Stats | GroupedStats:
    """The distribution of each column, overall or for each value of the column `group_by`.

    With `n`, `source` is a spec, as for `generate`, and the boards are never stored. Without it,
    `source` is what `read` takes.
    """
    boards: _sources.Source
    if n is not None:
        boards = _sources.random(str(source), n, seed, skip, first_click)
    elif seed is not None:
        raise ValueError("a seed needs n, the number of boards to generate")
    else:
        boards = _held.held_or_files(source, field, options)
    call = _without_fields(_call.call(boards, threads, mine, field, input_format, where, **options))
    if group_by is None:
        return _stats.of_all(call, _call.names(columns))
    return _stats.by_group(call, _call.names(columns), group_by)


def last_seed() -> int | None:
    """The seed that this thread's last call without one drew."""
    return _sources.drawn_seed.get()


def _measure(call: _call.Call, columns: Names) -> Table:
    table, report = _results.measure(call, _call.names(columns))
    _call.finish(call, report)
    return table


def _grids(call: _call.Call, mine_cells: str | None) -> _results.Grids:
    return _results.grids(_without_fields(call), mine_cells)


def _without_fields(call: _call.Call) -> _call.Call:
    if call.with_fields:
        raise ValueError("`with_fields=` needs a table to go to; use `solve` or `solve_file`")
    return call
