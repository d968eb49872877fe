"""The native module's results, as users get them."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _carried, _core, _values
from ._call import Call, Note, finish
from ._sources import Array, Random, Records

# The values are arrays, but for some carried fields.
Table = dict[str, Any]
Grids = NDArray[Any] | list[NDArray[Any]]


def measure(call: Call, columns: list[str]) -> tuple[Table, tuple[int, list[Note]]]:
    rows, report = _core.measure(call, columns)
    return table(call, *rows), report


def odds(call: Call, columns: list[str]) -> Table:
    """The columns, and the grids `position`, `odds` and, if the layouts are known, `board`."""
    grid_names = ["position", "odds", "board"][: 2 if call.get("reveal") is None else 3]
    for name in set(grid_names) & set(_core.column_names(columns)):
        raise ValueError(f"`{name}` is one of the grids, and can't be a column too")
    rows, shapes, arrays, report = _core.odds(call, columns)
    finish(call, report)
    shapes = shapes or _shape_of_none(call)
    named = zip(grid_names, arrays, strict=False)
    return table(call, *rows) | {n: _shaped(call, shapes, cells) for n, cells in named}


def table(
    call: Call, values: Table, fields: dict[str, Any], cases: NDArray[np.int64] | None
) -> Table:
    """The carried fields and then the columns. The `cases` pick rows of a table in memory."""
    carried = {name: _values.joined(stretches) for name, stretches in fields.items()}
    if cases is not None and isinstance(call.source, Records):
        carried = {path: _carried.taken(call.source, path, cases - 1) for path in call.with_fields}
    return carried | {
        name: _values.column(v) if isinstance(v, list) else v for name, v in values.items()
    }


def grids(call: Call, cells: str, mine: int | None = None) -> Grids:
    """`cells` is "mines", "position" or "counts", in which a `mine` may have its own number."""
    shapes, values, report = _core.grids(call, cells, mine)
    finish(call, report)
    typed = values.view(np.bool_ if cells == "mines" else np.int8)
    return _shaped(call, shapes or _shape_of_none(call), typed)


def _shape_of_none(call: Call) -> list[tuple[int, int, int]]:
    """An empty result keeps the rows and columns of an array or a spec."""
    source = call.source
    if isinstance(source, Records):
        arrays = (column for _, column in source.native if isinstance(column, Array))
        rows, cols = next(
            (
                array.shape[1:]
                for array in arrays
                if len(array.shape) == 3 and not call.get("pairs")
            ),
            (0, 0),
        )
        return [(rows, cols, 0)]
    if not isinstance(source, Array | Random):
        return [(0, 0, 0)]
    first = replace(source, n=1) if isinstance(source, Random) else source
    unused = dict.fromkeys(["at", "move", "top", "bottom", "by", "reveal", "progress", "where"])
    one = replace(call, source=first).changed(limit=1, as_is=True, **unused)
    shapes, _, _ = _core.grids(one, "position" if call.reads_positions() else "mines", None)
    return [(rows, cols, 0) for rows, cols, _ in shapes] or [(0, 0, 0)]


def _shaped(call: Call, shapes: list[tuple[int, int, int]], cells: NDArray[Any]) -> Grids:
    """One array like the input's, or a list if the boards differ in shape."""
    source = call.source
    if len(shapes) > 1 and isinstance(source, Random):
        raise ValueError("the boards of an array have one shape, and this spec gives several")
    if len(shapes) > 1:
        ends = np.cumsum([rows * cols * count for rows, cols, count in shapes])
        runs = zip(np.split(cells, ends[:-1]), shapes, strict=True)
        return [board for run, (rows, cols, _) in runs for board in run.reshape(-1, rows, cols)]
    [(rows, cols, count)] = shapes
    if (
        isinstance(source, Array)
        and call.get("shape") is None
        and cells.size == np.prod(source.shape)
    ):
        return cells.reshape(source.shape)
    is_one = isinstance(source, Records) and source.is_one and count == 1
    return cells.reshape((rows, cols) if is_one else (count, rows, cols))
