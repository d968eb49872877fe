"""Solves huge sets of Minesweeper boards, on all cores.

>>> solve([[0, 0, 1], [0, 0, 1], [1, 1, 0]], columns=["clicks"])
{'clicks': array([2])}

Every function releases the GIL, stops on Ctrl-C, takes `threads` (default: all cores) and the
`Options`, and raises `ValueError` for bad input. Arrays are read in place, so don't write to one
while a call uses it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, cast, overload

import numpy as np
from numpy.typing import NDArray

from . import _call, _core, _held, _play, _results, _sources, _stats
from ._call import Names, Options, ReadError, Symbols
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
    "odds",
    "play",
    "positions",
    "read",
    "solve",
    "solve_file",
    "stats",
]
__version__ = _core.VERSION


def solve(
    boards: Any,
    columns: Names | None = None,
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

    The boards are positions if a position's column such as "safe" is asked for, or if `closed`,
    `zero` or `total` is given. `reveal` makes positions of layouts instead.
    """
    source = _held.held(boards, field, cast(Any, options))
    return _measure(_call.call(source, threads, mine, field, where=where, **options), columns)


def solve_file(
    path: Paths,
    columns: Names | None = None,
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
    boards = _held.held_or_files(source, field, cast(Any, options))
    return _grids(_call.call(boards, threads, mine, field, input_format, where, **options), "mines")


def counts(
    boards: Any,
    mine_cells: int | Literal["count"] = -1,
    *,
    mine: Symbols | None = None,
    field: str | None = None,
    where: Names = (),
    threads: int | None = None,
    **options: Unpack[Options],
) -> Any:
    """The number of mines next to each cell, as `int8`, shaped as by `read`.

    A mine's cell holds `mine_cells`, or with "count" the number of other mines next to it. `reveal`
    gives only what a player sees after the first click, or when deduction ends; the rest is -2.
    """
    source = _held.held(boards, field, cast(Any, options))
    call = _call.call(source, threads, mine, field, where=where, **options)
    if call.get("reveal") is not None and mine_cells != -1:
        raise ValueError("`reveal=` shows no mine, so `mine_cells=` has no use")
    if call.get("reveal") is not None:
        return _grids(call, "position")
    if str(mine_cells) not in ["count", *map(str, range(-128, 128))]:
        raise ValueError('`mine_cells=` is "count" or -128 to 127')
    return _grids(call, "counts", None if mine_cells == "count" else int(mine_cells))


def odds(
    positions: Any,
    *,
    mine: Symbols | None = None,
    field: str | None = None,
    input_format: str | None = None,
    where: Names = (),
    threads: int | None = None,
    **options: Unpack[Options],
) -> Any:
    """The exact odds of a mine in each cell, as `float32`, shaped as the input.

    `positions` is anything that `read` takes. By default -2 and "?" are closed cells, and -1 and
    "*" known mines. `total` is the number of mines in all. Odds are 0 or 1 only when certain.

    >>> odds([[-2, 1, -2]], total=1)
    array([[0.5, 0. , 0.5]], dtype=float32)
    """
    source = _held.held_or_files(positions, field, cast(Any, options))
    call = _call.call(source, threads, mine, field, input_format, where, **options)
    return _results.odds(_without_fields(call), [])["odds"]


def positions(
    spec: str,
    n: float | None = None,
    seed: int | None = None,
    *,
    columns: Names = (),
    skip: float = 0,
    first_click: FirstClick | None = None,
    where: Names = (),
    threads: int | None = None,
    **options: Unpack[Options],
) -> Table:
    """Plays generated boards up to `reveal`, and returns what `minebatch odds -o x.npz` holds.

    That is `case`, `mines`, any more `columns`, and three arrays of (positions, rows, cols):
    `position` (`int8`, -2 where closed), `odds` (`float32`) and `board` (True for a mine).
    `reveal` is "start", "logic", or a share of the safe cells such as "40%" or "10-90%". A game
    that is lost before its share is left out, so use `limit` for an exact number of positions.
    """
    if options.get("reveal") is None:
        raise ValueError('`reveal=` says when to look at each game, such as "logic" or "10-90%"')
    n = 1 if n is None and options.get("limit") is None else n
    source = _sources.random(spec, n, seed, skip, first_click)
    call = _without_fields(_call.call(source, threads, where=where, **options))
    return _results.odds(call, ["case", "mines", *_call.names(columns, "columns")])


def play(
    agent: _play.Agent,
    source: Any,
    n: float | None = None,
    seed: int | None = None,
    *,
    columns: Names | None = None,
    batch: int = 4096,
    skip: float = 0,
    first_click: FirstClick | None = None,
    mine: Symbols | None = None,
    field: str | None = None,
    input_format: str | None = None,
    where: Names = (),
    threads: int | None = None,
    **options: Unpack[Options],
) -> Table:
    """Has `agent` play every board to its end, and returns the columns of its games, by case.

    With `n` or `seed`, `source` is a spec, as for `generate`. Otherwise it is what `read` takes.
    The first click is made as for the built-in players. Then `agent` is called again and again,
    with the `int8` positions of up to `batch` unfinished games of one shape; -2 is a closed cell.
    It returns a row and a column for each game, from 0, or the action `row * cols + col`. Or it
    returns a value for each cell, and the closed cell with the least value is clicked.

    By default the columns are case, won, guesses, moves, blunders, illegal, opened and ending.
    `columns` may also name "game", the list of clicks, and any column of the boards. Leave out
    "guesses", "blunders" and "ending" to save the time that they take.
    """
    boards: _sources.Source
    if n is not None or seed is not None:
        n = 1 if n is None and options.get("limit") is None else n
        boards = _sources.random(source, n, seed, skip, first_click)
    elif first_click is not None or skip:
        raise ValueError("`first_click=` and `skip=` are for a spec, which needs `n`")
    else:
        boards = _held.held_or_files(source, field, cast(Any, options))
    call = _call.call(boards, threads, mine, field, input_format, where, **options)
    names = None if columns is None else _call.names(columns, "columns")
    return _play.play(agent, call, names, _sources.whole(batch, "batch"))


def generate(
    spec: str,
    n: float | None = None,
    seed: int | None = None,
    *,
    skip: float = 0,
    first_click: FirstClick | None = None,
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
        NDArray[np.bool_], _grids(_call.call(source, threads, where=where, **options), "mines")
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
    columns: Names | None = None,
    group_by: str | None = None,
    skip: float = 0,
    first_click: FirstClick | None = None,
    mine: Symbols | None = None,
    field: str | None = None,
    input_format: str | None = None,
    where: Names = (),
    threads: int | None = None,
    **options: Any,
) -> Stats | GroupedStats:
    """The distribution of each column, overall or for each value of a column or a field.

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
    key = _sources.text(group_by, "group_by")
    call = _call.call(boards, threads, mine, field, input_format, where, key, **options)
    call = _without_fields(call)
    names = _call.columns(call, columns, is_stats=True)
    if group_by is None:
        return _stats.of_all(call, names)
    return _stats.by_group(call, names, group_by)


def last_seed() -> int | None:
    """The seed that this thread's last call without one drew."""
    return _sources.drawn_seed.get()


def _measure(call: _call.Call, columns: Names | None) -> Table:
    table, report = _results.measure(call, _call.columns(call, columns))
    _call.finish(call, report)
    return table


def _grids(call: _call.Call, cells: str, mine: int | None = None) -> _results.Grids:
    return _results.grids(_without_fields(call), cells, mine)


def _without_fields(call: _call.Call) -> _call.Call:
    if call.with_fields:
        raise ValueError("`with_fields=` needs a table to go to; use `solve` or `solve_file`")
    return call
