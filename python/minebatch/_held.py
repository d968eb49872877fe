"""Boards that are in memory: arrays, lists, and the columns and tables of data frames.

Equal matrices of numbers become one array. All else becomes JSON Lines, so that it is read and
checked exactly as a file is.
"""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._sources import Array, Files, Records, files, shape_text


def held(boards: Any, field: str | None, options: Mapping[str, Any]) -> Array | Records:
    """An array, a string, a table, or a list or a column with a board or a record in each place."""
    pairs, shape = options.get("pairs"), _fixed_shape(options.get("shape"))
    key = pairs or field or "board"
    boards = list(boards) if isinstance(boards, Iterator) else boards
    if isinstance(boards, os.PathLike):
        raise ValueError("these boards are in a file; use `solve_file`, or `read` them first")
    if isinstance(boards, str):
        return Records(_records([boards], key).lines, is_one=True)
    if {key, key.split(".")[0]} & set(_column_names(boards)):
        return _records(_rows(boards), key)
    if is_column(boards):
        cells = None if pairs else _regular(boards)
        # Flat lists must not pass for the rows of one board.
        if cells is not None and (cells.ndim == 3 or _is_flat(cells, shape)):
            return _array(cells, shape)
        return _records(to_list(boards), key)
    if pairs:
        return _records(boards, key)
    try:
        cells = np.asarray(boards, order="C")
    except ValueError:  # They differ in size.
        return _records(boards, key)
    is_rows = not isinstance(boards, np.ndarray) and cells.ndim == 2 and cells.dtype.itemsize > 4
    is_strings = cells.dtype.kind in "STU" and (cells.ndim == 1 or is_rows)
    if _column_names(boards) and cells.dtype.kind not in "biuf":
        raise ValueError(f"the table has no column `{key}`; name the right one with `field=`")
    if is_strings or cells.shape == (0,) or (cells.dtype.kind == "O" and cells.ndim > 0):
        return _records(boards, key)
    return _array(cells, shape)


def held_or_files(
    source: Any, field: str | None, options: Mapping[str, Any]
) -> Array | Records | Files:
    """A string is a path, unless it spells a board and no such file exists."""
    source = list(source) if isinstance(source, Iterator) else source
    first = source[0] if isinstance(source, list | tuple) and source else source
    spells_board = isinstance(first, str) and ("b=" in first.lower() or "\n" in first)
    if isinstance(first, str | os.PathLike) and (not spells_board or os.path.exists(first)):
        return files(source)
    return held(source, field, options)


def is_column(value: Any) -> bool:
    """Of Arrow, polars or pandas."""
    has_list = hasattr(value, "to_pylist") or hasattr(value, "to_list")
    return has_list and not hasattr(value, "columns")


def to_list(column: Any) -> Any:
    return column.to_pylist() if hasattr(column, "to_pylist") else column.to_list()


def _column_names(table: Any) -> list[str]:
    return list(getattr(table, "column_names", None) or getattr(table, "columns", ()))


def _rows(table: Any) -> Any:
    if hasattr(table, "to_dicts"):
        return table.to_dicts()
    return table.to_pylist() if hasattr(table, "to_pylist") else table.to_dict("records")


def _fixed_shape(shape: Any) -> tuple[int, int] | None:
    sides = (shape_text(shape) or "").split(",")
    is_fixed = len(sides) == 2 and all(side.strip().isdigit() for side in sides)
    return (int(sides[0]), int(sides[1])) if is_fixed else None


def _is_flat(cells: NDArray[Any], shape: tuple[int, int] | None) -> bool:
    return shape is not None and cells.shape[1:] == (shape[0] * shape[1],)


def _array(cells: NDArray[Any], shape: tuple[int, int] | None) -> Array:
    """Views the boards as bytes. An array of (boards, cells) gets the stated shape."""
    if cells.dtype.kind not in "biuf":
        raise ValueError(f"the array holds {cells.dtype}; expected booleans, integers or floats")
    if cells.dtype.itemsize > 8:
        cells = cells.astype(np.float64)
    dimensions = (len(cells), *shape) if shape and _is_flat(cells, shape) else cells.shape
    return Array(cells.reshape(-1).view(np.uint8), cells.dtype.str, dimensions)


def _records(values: Iterable[Any], key: str) -> Records:
    """A dict is a record, and any other value the field `key` of one."""
    encode = json.JSONEncoder(separators=(",", ":"), default=_plain).encode
    records = (value if isinstance(value, dict) else {key: value} for value in values)
    return Records("".join(encode(record) + "\n" for record in records).encode())


def _plain(value: Any) -> Any:
    """What JSON has in place of a value that it lacks."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if hasattr(value, "tolist"):
        return value.tolist()
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)


def _regular(column: Any) -> NDArray[Any] | None:
    """A column of equal lists or matrices as one array, which is far quicker than JSON."""
    if hasattr(column, "list") and hasattr(column, "explode") and hasattr(column, "null_count"):
        return _regular_polars(column)
    if hasattr(getattr(column, "type", None), "permutation"):  # Tensors are stored flat.
        tensors = column.combine_chunks() if hasattr(column, "chunks") else column
        is_whole = len(tensors) > 0 and not tensors.null_count
        return np.ascontiguousarray(tensors.to_numpy_ndarray()) if is_whole else None
    # Without pyarrow in use, the column is not one of Arrow.
    arrow = sys.modules.get("pyarrow")
    if arrow is None or getattr(column, "dtype", None) == np.dtype(object):
        return None
    values = arrow.chunked_array(column if hasattr(column, "chunks") else [arrow.array(column)])
    shape = [len(column)]
    while hasattr(values.type, "value_field") and not values.null_count:
        values = values.combine_chunks() if hasattr(values, "chunks") else values
        lengths = np.unique(values.value_lengths().to_numpy())
        if len(lengths) != 1:
            return None
        values, shape = values.flatten(), [*shape, int(lengths[0])]
    return None if len(shape) < 2 or values.null_count else _numbers(np.asarray(values), shape)


def _regular_polars(values: Any) -> NDArray[Any] | None:
    shape = [len(values)]
    while hasattr(values.dtype, "inner") and not values.null_count():
        lengths = (values.arr if hasattr(values.dtype, "size") else values.list).len().unique()
        if len(lengths) != 1 or lengths[0] == 0:
            return None
        values, shape = values.explode(), [*shape, int(lengths[0])]
    return None if len(shape) < 2 or values.null_count() else _numbers(values.to_numpy(), shape)


def _numbers(cells: NDArray[Any], shape: list[int]) -> NDArray[Any] | None:
    return cells.reshape(shape) if cells.dtype.kind in "biuf" else None
