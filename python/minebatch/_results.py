"""The native module's results, as users get them."""

import io
import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._call import Call, Note, finish
from ._sources import Array, Random, Records

# The values are arrays, but for some carried fields.
Table = dict[str, Any]
Grids = NDArray[Any] | list[NDArray[Any]]


def measure(call: Call, columns: list[str]) -> tuple[Table, tuple[int, list[Note]]]:
    for name in set(columns) & set(call.with_fields):
        raise ValueError(f"`{name}` is both in `columns=` and in `with_fields=`")
    values, fields, report = _core.measure(call, columns)
    carried = dict(zip(call.with_fields, map(json.loads, fields), strict=True))
    found = {**carried, **values}
    return {name: _column(v) if isinstance(v, list) else v for name, v in found.items()}, report


def _column(values: list[Any]) -> NDArray[Any] | list[Any]:
    if not values:
        # polars can't tell the type of an empty array of objects, and then can't write it.
        return np.array([], dtype=str)
    kinds = set(map(type, values))
    if kinds in ({bool}, {float}) or (
        kinds == {int} and -(2**63) <= min(values) <= max(values) < 2**63
    ):
        return np.array(values)
    # polars finds the type of nulls and nested values in a list, but not in an array of objects.
    return np.array(values, dtype=object) if kinds == {str} else values


def grids(call: Call, mine_cells: str | None) -> Grids:
    """The counts if there are `mine_cells`, or else the boards."""
    source = call.source
    if isinstance(source, Array | Random):
        file, report = _core.grids(call, "npy", mine_cells)
        finish(call, report)
        found = _view(file)
        if isinstance(source, Array) and call.shape is None and found.size == np.prod(source.shape):
            return found.reshape(source.shape)
        return found

    # Only text holds boards of several shapes.
    values = np.arange(256, dtype=np.uint8).view(np.int8) - np.int8(ord("0"))
    values[ord("?")] = -2
    if mine_cells not in (None, "", "count"):
        values[ord("*")], mine_cells = _mark(mine_cells), "*"
    file, report = _core.grids(call, "grids" if mine_cells is None else "judge", mine_cells)
    finish(call, report)
    boards = _split(file.tobytes(), has_titles=mine_cells is not None)
    cells = np.arange(256) == ord("*") if mine_cells is None else values
    if len({board.shape for board in boards}) > 1:
        return [cells[board] for board in boards]
    found = cells[np.array(boards, np.uint8) if boards else np.zeros((0, 0, 0), np.uint8)]
    return found[0] if isinstance(source, Records) and source.is_one and boards else found


def _mark(text: Any) -> int:
    if not text.lstrip("-").isdigit() or not -128 <= int(text) <= 127:
        raise ValueError('`mine_cells=` is "count" or -128 to 127')
    return int(text)


def _view(file: NDArray[np.uint8]) -> NDArray[Any]:
    """The array of a .npy file, without copying it."""
    head = io.BytesIO(file[:256].tobytes())
    np.lib.format.read_magic(head)
    shape, _, element = np.lib.format.read_array_header_1_0(head)
    return file[head.tell() :].view(element).reshape(shape)


def _split(text: bytes, has_titles: bool) -> list[NDArray[np.uint8]]:
    boards, start = [], 0
    while start < len(text):
        start = text.index(b"\n", start) + 1 if has_titles else start
        cols, end = text.index(b"\n", start) - start, text.find(b"\n\n", start) + 1 or len(text)
        shape = (end - start) // (cols + 1), cols
        boards.append(np.ndarray(shape, np.uint8, text, start, (cols + 1, 1)))
        start = end + 1
    return boards
