"""Boards that are in memory: arrays, lists, and the columns and tables of data frames.

Equal matrices of numbers become one array. All else becomes a table of records, which is read and
checked exactly as a file is.
"""

import importlib
import os
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._columns import as_bytes, is_column, native, refuse_mask, regular, tensor_type, to_list
from ._sources import Array, Files, Records, files, shape_text, text

# The field that is made for an array of totals.
TOTALS = "total="


def held(boards: Any, field: str | None, options: MutableMapping[str, Any]) -> Array | Records:
    """An array, a string, a table, or a list or a column with a board or a record in each place.

    An array of totals in the `options` becomes a number, or the name of a field.
    """
    source = _held(_loaded(boards), field, options)
    if np.ndim(options.get("total", 0)) == 0:
        return source
    refuse_mask(options["total"])
    totals = np.asarray(options["total"])
    if isinstance(source, Array):
        cells = source.data.view(source.element).reshape(source.shape)
        table = _table({field or "board": cells[None] if cells.ndim == 2 else cells})
    else:
        table = source
    if len(totals) != table.rows:
        raise ValueError(f"`total=` has {len(totals)} numbers, for {table.rows} positions")
    if np.all(totals == totals[:1]):
        options["total"] = totals[:1].tolist()[0] if len(totals) else 0
        return source
    options["total"] = TOTALS
    return Records(
        table.rows,
        [*table.names, TOTALS],
        lambda name: totals if name == TOTALS else table.column(name),
    )


def held_or_files(
    source: Any, field: str | None, options: MutableMapping[str, Any]
) -> Array | Records | Files:
    """A string is a path, unless it spells a board and no such file exists."""
    source = _loaded(source)
    first = source[0] if isinstance(source, list | tuple) and source else source
    spells_board = isinstance(first, str) and ("b=" in first.lower() or "\n" in first)
    if isinstance(first, str | os.PathLike) and (not spells_board or os.path.exists(first)):
        return files(source)
    return held(source, field, options)


def with_native(table: Records, paths: list[str]) -> Records:
    """Gives the native module the columns that some `paths` lead into. The first is the board's."""

    def column(name: str) -> object:
        is_named = any(path == name or path.startswith(f"{name}.") for path in paths)
        return native(table.column(name), name == paths[0]) if is_named else None

    return replace(table, native=[(name, column(name)) for name in table.names])


def _loaded(boards: Any) -> Any:
    """Lazy tables and streams, as tables or columns in memory."""
    if hasattr(boards, "collect_schema") and hasattr(boards, "collect"):  # A polars LazyFrame.
        return boards.collect()
    if hasattr(boards, "with_format") and hasattr(boards, "num_rows"):  # A Hugging Face Dataset.
        if isinstance(boards, Mapping):
            raise ValueError(f"this data set has the splits {list(boards)}; pick one")
        return boards.with_format("arrow")[:]
    is_loaded = any(hasattr(boards, way) for way in ("to_pylist", "to_list", "to_dict"))
    if hasattr(boards, "__arrow_c_stream__") and not is_loaded:
        arrow = importlib.import_module("pyarrow")
        column = arrow.chunked_array(boards)
        return (
            arrow.Table.from_struct_array(column) if arrow.types.is_struct(column.type) else column
        )
    return list(boards) if isinstance(boards, Iterator) else boards


def _held(boards: Any, field: str | None, options: Mapping[str, Any]) -> Array | Records:
    pairs, shape = options.get("pairs"), _fixed_shape(options.get("shape"))
    key = text(pairs, "pairs") or text(field, "field") or "board"
    if isinstance(boards, os.PathLike):
        raise ValueError("these boards are in a file; use `solve_file`, or `read` them first")
    if isinstance(boards, str):
        return replace(_records([boards], key), is_one=True)
    if {key, key.split(".")[0]} & set(_column_names(boards)):
        return _table(boards)
    if _column_names(boards) and (pairs or field or isinstance(boards, Mapping)):
        raise _no_column(key)
    if is_column(boards):
        cells = None if pairs else regular(boards)
        # Flat lists must not pass for the rows of one board.
        if cells is not None and (
            cells.ndim == 3 or (cells.ndim > 3 and tensor_type(boards)) or _is_flat(cells, shape)
        ):
            return _array(cells, shape)
        has_records = any(isinstance(value, dict) for value in to_list(boards[:1]))
        return _records(to_list(boards), key) if has_records else _table({key: boards})
    if pairs or (isinstance(boards, list | tuple) and boards and isinstance(boards[0], str | dict)):
        return _records(boards, key)
    refuse_mask(boards)
    try:
        cells = np.asarray(boards, order="C")
    except ValueError:  # They differ in size.
        return _records(boards, key)
    is_rows = not isinstance(boards, np.ndarray) and cells.ndim == 2 and cells.dtype.itemsize > 4
    is_strings = cells.dtype.kind in "STU" and (cells.ndim == 1 or is_rows)
    if _column_names(boards) and cells.dtype.kind not in "biuf":
        raise _no_column(key)
    if cells.dtype.kind in "STU" and cells.ndim == 2 and not is_strings:
        return replace(_records([cells], key), is_one=True)
    if (
        cells.dtype.kind in "STU"
        or cells.shape == (0,)
        or (cells.dtype.kind == "O" and cells.ndim > 0)
    ):
        return _records(boards, key)
    return _array(cells, shape)


def _no_column(key: str) -> ValueError:
    return ValueError(f"the table has no column `{key}`; name the right one with `field=`")


def _table(table: Any) -> Records:
    """A data frame, or a dict of columns."""
    labels = {str(label): label for label in _column_names(table)}
    if isinstance(table, Mapping):
        lengths = {len(column) if hasattr(column, "__len__") else -1 for column in table.values()}
        if len(lengths) > 1 or -1 in lengths:
            raise ValueError("the columns of a dict have one length; put one record in a list")

    def column(name: str) -> Any:
        if list(map(str, _column_names(table))).count(name) > 1:
            raise ValueError(f"the table has the column `{name}` twice; rename one")
        return table[labels[name]]

    return Records(
        lengths.pop() if isinstance(table, Mapping) else len(table), list(labels), column
    )


def _records(values: Iterable[Any], key: str) -> Records:
    """A dict is a record, and any other value the field `key` of one."""
    values = list(values)
    names = dict.fromkeys(
        name for value in values for name in (value if isinstance(value, dict) else [key])
    )
    labels = {str(name): name for name in names}

    def column(name: str) -> list[Any]:
        label, is_board = labels[name], name == key
        return [
            v.get(label, ...) if isinstance(v, dict) else v if is_board else ... for v in values
        ]

    return Records(len(values), list(labels), column)


def _column_names(table: Any) -> list[str]:
    if isinstance(table, Mapping):
        return list(table)
    return list(getattr(table, "column_names", None) or getattr(table, "columns", ()))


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
    return as_bytes(
        cells.reshape(len(cells), *shape) if shape and _is_flat(cells, shape) else cells
    )
