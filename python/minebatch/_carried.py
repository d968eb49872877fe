"""The carried fields of a table in memory. They are taken from the caller's own columns."""

import ast
import json
import sys
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _values
from ._columns import is_column, is_missing, refuse_mask, to_list
from ._sources import Records


def taken(table: Records, path: str, rows: NDArray[np.int64]) -> _values.Column:
    """The values at a path, in some rows."""
    names = [name for name in table.names if path == name or path.startswith(f"{name}.")]
    name = max(names, key=len, default=None)
    if name is None and table.rows:
        raise _in_no_record(path)
    if name is None or not len(rows):
        return _values.column([])
    column = table.column(name)
    if path == name:
        values = _values_of(_rows_of(column, rows), name)
        if isinstance(values, np.ndarray):
            return values
        is_of_arrow = is_column(column) and not hasattr(column, "iloc")
        return _values.column(values if is_of_arrow else _tidied(values))
    rest = path[len(name) + 1 :]
    values = [_follow(value, rest) for value in _values_of(_rows_of(column, rows), name)]
    if all(value is ... for value in values) and all(
        _follow(value, rest) is ... for value in _values_of(column, name)
    ):
        raise _in_no_record(path)
    return _values.column(_tidied(values))


def _in_no_record(path: str) -> ValueError:
    return ValueError(f"no record has the field `{path}` of `with_fields=`")


def _rows_of(column: Any, rows: NDArray[np.int64]) -> Any:
    if len(rows) == len(column) and np.all(rows[1:] > rows[:-1]):
        return column
    if hasattr(column, "gather"):  # Of polars.
        return column.gather(rows)
    if isinstance(column, np.ndarray):
        return column[rows]
    try:
        return column.take(rows)
    except (AttributeError, NotImplementedError):  # A list, or one of Arrow's views.
        values = to_list(column) if is_column(column) else column
        return [values[row] for row in rows.tolist()]


def _values_of(column: Any, name: str) -> _values.Column:
    """An array of 64 bits for plain numbers, and else a list."""
    if isinstance(column, np.ndarray):
        refuse_mask(column)
    elif not is_column(column):
        return list(column)
    kind = str(column.dtype if hasattr(column, "dtype") else column.type).lower()
    nulls = getattr(column, "null_count", 0)
    is_plain = kind in ("double", "float", "bool", "boolean") or kind.removeprefix("u").rstrip(
        "123468"
    ) in ("int", "float")
    if (
        is_plain
        and not kind.endswith("128")
        and not (nulls() if callable(nulls) else nulls)
        and not _has_pandas_nulls(column)
    ):
        numbers = np.asarray(column)
        if numbers.ndim == 1 and (
            numbers.dtype.kind in "bif" or (numbers.dtype.kind == "u" and numbers.max() < 2**63)
        ):
            return numbers.astype(
                {"b": np.bool_, "f": np.float64}.get(numbers.dtype.kind, np.int64)
            )
    if isinstance(column, np.ndarray):
        return list(column if column.dtype.kind in "mM" else column.tolist())
    values: list[Any] = _arrow_values(column) if hasattr(column, "to_pylist") else to_list(column)
    if hasattr(column, "iloc") or (
        not any(sign in kind for sign in ("'ns'", "[ns", "time)", ": time")) and kind != "time"
    ):
        return values
    return values if _is_exact(values, column) else _with_nanoseconds(column, name)


def _arrow_values(column: Any) -> list[Any]:
    """The same as `to_pylist`, which takes ten times as long as NumPy does for the usual types."""
    arrow = sys.modules["pyarrow"]
    kind = (
        getattr(column.type, "value_type", None)
        if arrow.types.is_dictionary(column.type)
        else column.type
    )
    if kind in (arrow.string(), arrow.large_string()):
        return list(column.cast(kind).to_numpy(zero_copy_only=False).tolist())
    if not column.null_count and arrow.types.is_struct(kind) and column.type.num_fields:
        names, members = [field.name for field in column.type], map(_arrow_values, column.flatten())
        return [dict(zip(names, row, strict=False)) for row in zip(*members, strict=True)]
    is_simple = (
        kind in (arrow.bool_(), arrow.timestamp("us"))
        or arrow.types.is_integer(kind)
        or arrow.types.is_floating(kind)
    )
    return list(
        np.asarray(column).tolist() if is_simple and not column.null_count else column.to_pylist()
    )


def _has_pandas_nulls(column: Any) -> bool:
    return hasattr(column, "hasnans") and not isinstance(column.dtype, np.dtype) and column.hasnans


def _is_exact(values: list[Any], column: Any) -> bool:
    """Arrow and polars drop the nanoseconds that Python's own types have no room for."""
    if hasattr(column, "gather"):
        return bool(type(column)(values, dtype=column.dtype).equals(column))
    arrow = sys.modules["pyarrow"]
    return bool(
        arrow.chunked_array([values], column.type).equals(
            arrow.chunked_array(getattr(column, "chunks", [column]), column.type)
        )
    )


def _with_nanoseconds(column: Any, name: str) -> NDArray[Any]:
    times = np.array(column)
    if times.dtype.kind not in "mM" or times.ndim > 1:
        raise ValueError(
            f"`{name}` has nanoseconds, which Python's types can't hold; cast it to text"
        )
    return times


def _tidied(values: list[Any]) -> list[Any]:
    """Makes lists of arrays and tuples, and `None` of every kind of null, at any depth."""

    def is_tidy(values: list[Any]) -> bool:
        kinds = set(map(type, values))
        if any(
            issubclass(kind, np.ndarray | np.generic | tuple | type(...))
            or kind.__name__ in ("NAType", "NaTType")
            for kind in kinds
        ):
            return False
        inner: Iterable[Any] = (
            v.values() if isinstance(v, dict) else v for v in values if isinstance(v, dict | list)
        )
        inner = map(dict.values, values) if kinds == {dict} else inner
        return not kinds & {dict, list} or is_tidy(list(chain.from_iterable(inner)))

    def tidy(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: tidy(part) for key, part in value.items()}
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind not in "mM":
            value = value.tolist()
        if isinstance(value, list | tuple):
            return list(map(tidy, value))
        return None if value is ... or is_missing(value) else value

    return values if is_tidy(values) else list(map(tidy, values))


def _follow(value: Any, path: str) -> Any:
    """The value at a path, or `...`. As in a file, the path may go on into a string of JSON."""
    if isinstance(value, str):
        value = _parsed(value)
    if isinstance(value, list | tuple | np.ndarray):
        value = {str(place): item for place, item in enumerate(value)}
    if not isinstance(value, dict):
        return ...
    keys = sorted(
        (key for key in value if path.startswith(f"{key}.")), key=lambda key: -len(str(key))
    )
    inner = (_follow(value[key], path[len(str(key)) + 1 :]) for key in keys)
    return (
        value[path] if path in value else next((found for found in inner if found is not ...), ...)
    )


def _parsed(text: str) -> Any:
    for parse in json.loads, ast.literal_eval:
        try:
            return parse(text)
        except (ValueError, SyntaxError, RecursionError):
            continue
    return None
