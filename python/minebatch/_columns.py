"""The columns of NumPy, Arrow, polars and pandas, as the native module takes them."""

import json
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._sources import Array


def is_column(value: Any) -> bool:
    """Of Arrow, polars or pandas."""
    has_list = hasattr(value, "to_pylist") or hasattr(value, "to_list")
    return has_list and not hasattr(value, "columns")


def to_list(column: Any) -> Any:
    return column.to_pylist() if hasattr(column, "to_pylist") else column.to_list()


def is_missing(value: Any) -> bool:
    """Whether a value is one of pandas' nulls."""
    return type(value).__name__ in ("NAType", "NaTType")


def refuse_mask(value: Any) -> None:
    """NumPy drops the masks of an array, or of the arrays in a list, when it converts them."""
    if np.ma.is_masked(value):
        raise ValueError(
            "a masked array's hidden values would be read; say what they are with `.filled()`"
        )
    is_nested = isinstance(value, list | tuple) and value and not np.isscalar(value[0])
    for part in value if is_nested else ():
        refuse_mask(part)


def as_bytes(cells: NDArray[Any]) -> Array:
    if cells.dtype.kind == "f" and cells.dtype.itemsize > 8:
        cells = cells.astype(np.float64)
    return Array(
        np.ascontiguousarray(cells).reshape(-1).view(np.uint8), cells.dtype.str, cells.shape
    )


def native(column: Any, is_board: bool) -> Array | _core.Values:
    """The column's own buffers where its type allows, and else a copy of its values."""
    cells = regular(column) if is_board and is_column(column) else None
    if cells is None and isinstance(getattr(column, "dtype", None), np.dtype):
        refuse_mask(column if isinstance(column, np.ndarray) else None)
        cells = np.asarray(column)
    if cells is not None and cells.dtype.kind in "biuf":
        channels = [
            axis for axis in (1, 3) if is_board and cells.ndim == 4 == 3 + cells.shape[axis]
        ]
        return as_bytes(cells.squeeze(channels[0]) if channels else cells)
    table = _arrow_table(column)
    values = None if table is None else _core.Values.of_arrow(table)
    return values or _core.Values.of_objects(
        to_list(column) if is_column(column) else column, _plain
    )


def _arrow_table(column: Any) -> Any:
    """A table of just this column, if its values are in Arrow's memory already."""
    if hasattr(column, "to_arrow") and hasattr(column, "to_frame"):  # Of polars.
        return column.to_frame()
    arrow = sys.modules.get("pyarrow")
    is_arrow = (
        arrow is not None
        and is_column(column)
        and not isinstance(getattr(column, "dtype", None), np.dtype)
    )
    try:
        return arrow.table([column], ["column"]) if arrow and is_arrow else None
    except (TypeError, ValueError, NotImplementedError):  # Such as a category of mixed types.
        return None


def _plain(value: Any) -> Any:
    """A simpler value in place of one whose type the native module doesn't know."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if hasattr(value, "tolist") and not isinstance(value, np.longdouble):
        refuse_mask(value)
        return value.tolist()
    return None if is_missing(value) else str(value)


def regular(column: Any) -> NDArray[Any] | None:
    """A column of equal lists or matrices as one array, which is the quickest form to read."""
    if tensor := tensor_type(column):
        return _tensors(column, *tensor)
    kind = getattr(column, "type", None) or getattr(column, "dtype", None)
    kind = getattr(kind, "pyarrow_dtype", kind)
    while inner := getattr(kind, "inner", None) or getattr(kind, "value_type", None):
        kind = inner
    if (
        not str(kind)
        .lower()
        .removeprefix("u")
        .startswith(("int", "bool", "float", "double", "half"))
    ):
        return None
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


def tensor_type(column: Any) -> tuple[list[int], list[int] | None] | None:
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
        flat = regular(
            (tensors.combine_chunks() if hasattr(tensors, "chunks") else tensors).storage
        )
    if flat is None:
        raise ValueError("the column of tensors has nulls; drop or fill them")
    axes = permutation or list(range(len(shape)))
    # pyarrow writes the inverse of the permutation that Arrow's format asks for. Of the two,
    # the one that puts a board's channel between its rows and its columns can't be meant.
    if len(shape) == 3 and shape[axes[1]] == 1 and 1 not in (shape[axes[0]], shape[axes[2]]):
        axes = np.argsort(axes).tolist()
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
