"""Boards that are in memory: arrays, lists, and the columns and tables of data frames.

Equal matrices of numbers become one array. All else becomes JSON Lines, so that it is read and
checked exactly as a file is.
"""

import importlib
import json
import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, MutableMapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._sources import Array, Files, Records, files, shape_text, text
from ._values import set_aside


def held(boards: Any, field: str | None, options: MutableMapping[str, Any]) -> Array | Records:
    """An array, a string, a table, or a list or a column with a board or a record in each place.

    An array of totals in the `options` becomes a number, or the name of a field.
    """
    source = _held(_loaded(boards), field, options)
    if np.ndim(options.get("total", 0)) == 0:
        return source
    refuse_mask(options["total"])
    totals = np.asarray(options["total"]).tolist()
    if isinstance(source, Array):
        cells = source.data.view(source.element).reshape(source.shape)
        count = 1 if cells.ndim == 2 else len(cells)
    else:
        count = source.lines.count(b"\n")
    if len(totals) != count:
        raise ValueError(f"`total=` has {len(totals)} numbers, for {count} positions")
    if len(set(totals)) <= 1:
        options["total"] = totals[0] if totals else 0
        return source
    options["total"] = "total="
    records = _records(cells, field or "board") if isinstance(source, Array) else source
    pairs = zip(totals, records.lines.splitlines(keepends=True), strict=True)
    lines = b"".join(f'{{"total=":{total},'.encode() + line[1:] for total, line in pairs)
    return replace(records, lines=lines, is_one=False)


def refuse_mask(value: Any) -> None:
    """NumPy drops the masks of an array, or of the arrays in a list, when it converts them."""
    if np.ma.is_masked(value):
        raise ValueError(
            "a masked array's hidden values would be read; say what they are with `.filled()`"
        )
    is_nested = isinstance(value, list | tuple) and value and not np.isscalar(value[0])
    for part in value if is_nested else ():
        refuse_mask(part)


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
    carried = _carried(options.get("with_fields"))
    if isinstance(boards, os.PathLike):
        raise ValueError("these boards are in a file; use `solve_file`, or `read` them first")
    if isinstance(boards, str):
        return Records(_records([boards], key).lines, is_one=True)
    if {key, key.split(".")[0]} & set(_column_names(boards)):
        return _table(boards, key, carried, options)
    if _column_names(boards) and (pairs or field or isinstance(boards, Mapping)):
        raise _no_column(key)
    if is_column(boards):
        cells = None if pairs else _regular(boards)
        # Flat lists must not pass for the rows of one board.
        if cells is not None and (
            cells.ndim == 3 or (cells.ndim > 3 and _tensor_type(boards)) or _is_flat(cells, shape)
        ):
            return _array(cells, shape)
        return _records(to_list(boards), key, carried)
    if pairs:
        return _records(boards, key, carried)
    refuse_mask(boards)
    try:
        cells = np.asarray(boards, order="C")
    except ValueError:  # They differ in size.
        return _records(boards, key, carried)
    is_rows = not isinstance(boards, np.ndarray) and cells.ndim == 2 and cells.dtype.itemsize > 4
    is_strings = cells.dtype.kind in "STU" and (cells.ndim == 1 or is_rows)
    if _column_names(boards) and cells.dtype.kind not in "biuf":
        raise _no_column(key)
    if cells.dtype.kind in "STU" and cells.ndim == 2 and not is_strings:
        return replace(_records([cells], key, carried), is_one=True)
    if (
        cells.dtype.kind in "STU"
        or cells.shape == (0,)
        or (cells.dtype.kind == "O" and cells.ndim > 0)
    ):
        return _records(boards, key, carried)
    return _array(cells, shape)


def _carried(with_fields: Any) -> set[str]:
    """The keys of a record that hold its carried fields."""
    paths = with_fields.split(",") if isinstance(with_fields, str) else with_fields
    paths = [str(path) for path in paths] if isinstance(paths, Collection) else []
    return {*paths, *(path.split(".")[0] for path in paths)}


def _no_column(key: str) -> ValueError:
    return ValueError(f"the table has no column `{key}`; name the right one with `field=`")


def _table(table: Any, key: str, carried: set[str], options: Mapping[str, Any]) -> Array | Records:
    """The board's column alone, unless some option may name another."""
    is_alone = not any(options.get(name) for name in ("with_fields", "at_field", "pairs", "shape"))
    may_be_paths = (options.get(name) for name in ("total", "move", "game", "group_by"))
    is_alone = is_alone and not any(isinstance(value, str) for value in may_be_paths)
    column = table[key] if key in _column_names(table) else None
    refuse_mask(column)
    cells = column if isinstance(column, np.ndarray) else None
    cells = _regular(column) if is_column(column) and not options.get("pairs") else cells
    is_tensor = cells is not None and _tensor_type(column) is not None
    if cells is None or (cells.ndim != 3 and not is_tensor) or cells.dtype.kind not in "biuf":
        return _records(_rows(table), key, carried)
    if is_alone and cells.ndim > 2:
        return _array(np.ascontiguousarray(cells), None)
    # Only the array knows the shape of a tensor.
    rows = (row | {key: grid} for row, grid in zip(_rows(table), cells, strict=True))
    return _records(rows, key, carried)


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


def is_column(value: Any) -> bool:
    """Of Arrow, polars or pandas."""
    has_list = hasattr(value, "to_pylist") or hasattr(value, "to_list")
    return has_list and not hasattr(value, "columns")


def to_list(column: Any) -> Any:
    return column.to_pylist() if hasattr(column, "to_pylist") else column.to_list()


def _column_names(table: Any) -> list[str]:
    if isinstance(table, Mapping):
        return list(table)
    return list(getattr(table, "column_names", None) or getattr(table, "columns", ()))


def _rows(table: Any) -> Any:
    if isinstance(table, Mapping):
        columns = [to_list(column) if is_column(column) else column for column in table.values()]
        if len({len(column) if hasattr(column, "__len__") else -1 for column in columns}) > 1:
            raise ValueError("the columns of a dict have one length; put one record in a list")
        return [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]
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


def _records(values: Iterable[Any], key: str, carried: Collection[str] = ()) -> Records:
    """A dict is a record, and any other value the field `key` of one."""
    encode = json.JSONEncoder(separators=(",", ":"), default=_plain).encode
    objects: list[Any] = []

    def line(value: Any) -> str:
        record = value if isinstance(value, dict) else {key: value}
        names = [name for name in carried if name in record and name != key.split(".")[0]]
        return encode(record | {name: set_aside(record[name], objects) for name in names}) + "\n"

    return Records("".join(map(line, values)).encode(), objects=objects)


def _plain(value: Any) -> Any:
    """What JSON has in place of a value that it lacks."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if hasattr(value, "tolist"):
        refuse_mask(value)
        return value.tolist()
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)


def _regular(column: Any) -> NDArray[Any] | None:
    """A column of equal lists or matrices as one array, which is far quicker than JSON."""
    if tensor := _tensor_type(column):
        return _tensors(column, *tensor)
    if hasattr(column, "list") and hasattr(column, "explode") and hasattr(column, "null_count"):
        return _regular_polars(column)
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


def _tensor_type(column: Any) -> tuple[list[int], list[int] | None] | None:
    """The stored shape and the permutation of a `fixed_shape_tensor` column."""
    dtype = getattr(column, "dtype", None)
    arrow_type = getattr(column, "type", None) or getattr(dtype, "pyarrow_dtype", None)
    if arrow_type is not None and hasattr(arrow_type, "permutation"):
        return arrow_type.shape, arrow_type.permutation
    if getattr(dtype, "ext_name", str)() == "arrow.fixed_shape_tensor":  # In polars.
        about = json.loads(column.dtype.ext_metadata())
        return about["shape"], about.get("permutation")
    return None


def _tensors(column: Any, shape: list[int], permutation: list[int] | None) -> NDArray[Any] | None:
    """Tensors are stored flat, and perhaps with their axes in another order."""
    if len(column) == 0:
        return None
    if hasattr(column, "ext"):
        flat = _regular_polars(column.ext.storage())
    else:
        arrow = sys.modules["pyarrow"]
        tensors = column if hasattr(column, "type") else arrow.array(column)
        flat = _regular(
            (tensors.combine_chunks() if hasattr(tensors, "chunks") else tensors).storage
        )
    if flat is None:
        raise ValueError("the column of tensors has nulls; drop or fill them")
    axes = permutation or range(len(shape))
    return np.ascontiguousarray(flat.reshape(-1, *shape).transpose(0, *(axis + 1 for axis in axes)))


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
