"""Solves huge sets of Minesweeper boards, on all cores.

>>> solve([[0, 0, 1], [0, 0, 1], [1, 1, 0]], columns=["clicks"])
{'clicks': array([2])}

Every function releases the GIL, stops on Ctrl-C, takes `threads` (default: all cores), and raises
`ValueError` for bad input.
"""

import io as _io
import os as _os
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _call, _core, _stats
from ._call import DEFAULT_COLUMNS, FirstClick, Names, Paths, Symbol, Table
from ._stats import Metric, Stats

__all__ = ["Metric", "Stats", "counts", "generate", "solve", "solve_file", "stats"]
__version__ = _core.VERSION


def solve(
    boards: ArrayLike,
    columns: Names = DEFAULT_COLUMNS,
    *,
    mine: Symbol | None = None,
    where: Names = (),
    threads: int | None = None,
) -> Table:
    """Measures an array of shape (rows, cols) or (boards, rows, cols).

    True and 1 are mines, and False and 0 are safe, unless `mine` names the value of a mine. `where`
    keeps the boards that meet conditions such as "clicks>=200". Returns an array for each column,
    ready for `pandas.DataFrame`.
    """
    return _measure(_call.call(_call.array(boards), threads, mine, where=where), columns)


def solve_file(
    path: Paths,
    columns: Names = DEFAULT_COLUMNS,
    *,
    mine: Symbol | None = None,
    field: str | None = None,
    input_format: str | None = None,
    where: Names = (),
    threads: int | None = None,
) -> Table:
    """Like `solve`, for a file, a folder or a list of them, in any format of the command."""
    call = _call.call(_call.files(path), threads, mine, field, input_format, where)
    return _measure(call, columns)


def counts(
    boards: ArrayLike,
    mine_cells: int | Literal["count"] = -1,
    *,
    mine: Symbol | None = None,
    threads: int | None = None,
) -> NDArray[np.int8]:
    """The number of mines next to each cell, in the shape of `boards`.

    A mine's cell holds `mine_cells`, or with "count" the number of other mines next to it.
    """
    source = _call.array(boards)
    return _grids(_call.call(source, threads, mine), str(mine_cells)).reshape(source.shape)


def generate(
    spec: str,
    n: float = 1,
    seed: int | None = None,
    *,
    skip: float = 0,
    first_click: FirstClick = "none",
    at: tuple[int, int] | None = None,
    threads: int | None = None,
) -> NDArray[np.bool_]:
    """Cases `skip + 1` to `skip + n` of `minebatch gen`, with shape (n, rows, cols).

    `spec` is "beginner", "intermediate", "expert" or "WIDTHxHEIGHT/MINES". `at` is the row and
    column of the first click, from 0.
    """
    source = _call.random(spec, n, seed, skip, first_click, at)
    if source.n == 0:
        return generate(spec, 1, seed, first_click=first_click, at=at)[:0]
    return _grids(_call.call(source, threads), None)


def stats(
    source: ArrayLike | Paths,
    n: float | None = None,
    seed: int | None = None,
    *,
    columns: Names = ("clicks",),
    skip: float = 0,
    first_click: FirstClick = "none",
    at: tuple[int, int] | None = None,
    mine: Symbol | None = None,
    field: str | None = None,
    input_format: str | None = None,
    where: Names = (),
    threads: int | None = None,
) -> Stats:
    """The distribution of each column.

    With `n`, `source` is a spec, as for `generate`, and the boards are never stored. Without it,
    `source` is an array, as for `solve`, or paths, as for `solve_file`.
    """
    boards: _call.Array | _call.Files | _call.Random
    if n is not None:
        boards = _call.random(str(source), n, seed, skip, first_click, at)
    elif seed is not None:
        raise ValueError("a seed needs n, the number of boards to generate")
    else:
        boards = _array_or_files(source)
    call = _call.call(boards, threads, mine, field, input_format, where)
    total = _stats.tally(call, _call.names(columns))
    _call.warn(total.warnings)
    return _stats.describe(total)


def _array_or_files(source: Any) -> _call.Array | _call.Files:
    first = source[0] if isinstance(source, list | tuple) and source else source
    return _call.files(source) if isinstance(first, str | _os.PathLike) else _call.array(source)


def _measure(call: _call.Call, columns: Names) -> Table:
    values, _, warnings = _core.measure(call, _call.names(columns))
    _call.warn(warnings, stacklevel=4)
    return _call.table(values)


def _grids(call: _call.Call, mine_cells: str | None) -> NDArray[Any]:
    """Views the .npy file that the library writes, without copying it."""
    file, warnings = _core.grids(call, mine_cells)
    _call.warn(warnings, stacklevel=4)
    head = _io.BytesIO(file[:256].tobytes())
    np.lib.format.read_magic(head)
    shape, _, element = np.lib.format.read_array_header_1_0(head)
    return file[head.tell() :].view(element).reshape(shape)
