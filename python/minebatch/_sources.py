"""Whatever holds a user's boards, as the native module takes it."""

import json
import os
import secrets
import sys
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Path = str | os.PathLike[str]
Paths = Path | Iterable[Path]
FirstClick = Literal["none", "safe", "opening"]

drawn_seed: ContextVar[int | None] = ContextVar("drawn_seed", default=None)


@dataclass(frozen=True)
class Array:
    data: NDArray[np.uint8]
    element: str
    shape: tuple[int, ...]

    def with_rows(self, shape: str) -> "Array":
        """Gives an array of (boards, cells) the stated shape, if that fits."""
        sides = [int(side) for side in shape.split(",") if side.strip().isdigit()]
        is_flat = len(sides) == 2 and self.shape[1:] == (sides[0] * sides[1],)
        return Array(self.data, self.element, (self.shape[0], *sides)) if is_flat else self


@dataclass(frozen=True)
class Records:
    """JSON Lines, for the values that no array holds."""

    lines: bytes
    is_one: bool = False


@dataclass(frozen=True)
class Files:
    paths: Sequence[str]


@dataclass(frozen=True)
class Found:
    """A file in a folder."""

    found: str


@dataclass(frozen=True)
class Part:
    path: str
    start: int
    end: int
    boards_before: int


@dataclass(frozen=True)
class Random:
    spec: str
    seed: int
    skip: int
    n: int | None
    first_click: str


Source = Array | Records | Files | Found | Part | Random


def held(boards: Any) -> Array | Records:
    """An array, a string, or a list or a column with a board in each place."""
    if isinstance(boards, str):
        return Records(_records([boards]).lines, is_one=True)
    if _is_column(boards):
        cells = _regular(boards)
        if cells is not None:
            return _array(cells)
        boards = boards.to_pylist() if hasattr(boards, "to_pylist") else boards.to_list()
    try:
        cells = np.asarray(boards, order="C")
    except ValueError:  # They differ in size.
        return _records(boards)
    is_strings = cells.dtype.kind in "UT" and (
        cells.ndim == 1
        or (not isinstance(boards, np.ndarray) and cells.ndim == 2 and cells.dtype.itemsize > 4)
    )
    if is_strings or cells.shape == (0,) or (cells.dtype.kind == "O" and cells.ndim > 0):
        return _records(boards)
    return _array(cells)


def held_or_files(source: Any) -> Array | Records | Files:
    """A string is a path, unless it spells a board and no such file exists."""
    first = source[0] if isinstance(source, list | tuple) and source else source
    if isinstance(first, str) and not os.path.exists(first):
        return held(source) if "b=" in first.lower() or "\n" in first else files(source)
    return files(source) if isinstance(first, str | os.PathLike) else held(source)


def files(paths: Paths) -> Files:
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return Files([os.fspath(path) for path in several])


def random(spec: str, n: float | None, seed: int | None, skip: float, first_click: str) -> Random:
    if seed is None:
        drawn_seed.set(seed := secrets.randbits(64))
    count = None if n is None else whole(n, "n")
    return Random(spec, whole(seed, "seed"), whole(skip, "skip"), count, first_click)


def whole(value: float, name: str) -> int:
    """Takes `1e9` for a count too."""
    if not 0 <= value < 2**64 or value != int(value):
        raise ValueError(f"{name} must be a whole number from 0 to 2**64 - 1, not {value!r}")
    return int(value)


def _array(cells: NDArray[Any]) -> Array:
    """Views the boards as bytes."""
    if cells.dtype.kind not in "biuf":
        raise ValueError(f"the array holds {cells.dtype}; expected booleans, integers or floats")
    if cells.dtype.itemsize > 8:
        cells = cells.astype(np.float64)
    return Array(cells.reshape(-1).view(np.uint8), cells.dtype.str, cells.shape)


def _records(boards: Iterable[Any]) -> Records:
    def plain(value: Any) -> Any:
        # What is neither an array nor JSON, such as pandas' NA, is a missing board.
        return value.tolist() if hasattr(value, "tolist") else None

    encode = json.JSONEncoder(separators=(",", ":"), default=plain).encode
    return Records("".join(f'{{"board":{encode(board)}}}\n' for board in boards).encode())


def _is_column(value: Any) -> bool:
    """Of Arrow, polars or pandas, rather than a table of theirs, which is one board."""
    has_list = hasattr(value, "to_pylist") or hasattr(value, "to_list")
    return has_list and not hasattr(value, "columns")


def _regular(column: Any) -> NDArray[Any] | None:
    """A column of equal matrices as one array, which is far quicker than its values in turn."""
    if hasattr(column, "list") and hasattr(column, "explode") and hasattr(column, "null_count"):
        return _regular_polars(column)
    # Without pyarrow in use, the column is not one of Arrow.
    arrow = sys.modules.get("pyarrow")
    if arrow is None or getattr(column, "dtype", None) == np.dtype(object):
        return None
    values, shape = (
        arrow.chunked_array(column if hasattr(column, "chunks") else [arrow.array(column)]),
        [len(column)],
    )
    while hasattr(values.type, "value_field") and not values.null_count:
        values = values.combine_chunks() if hasattr(values, "chunks") else values
        lengths = np.unique(values.value_lengths().to_numpy())
        if len(lengths) != 1:
            return None
        values, shape = values.flatten(), [*shape, int(lengths[0])]
    return None if len(shape) != 3 or values.null_count else _matrices(np.asarray(values), shape)


def _regular_polars(values: Any) -> NDArray[Any] | None:
    shape = [len(values)]
    while hasattr(values.dtype, "inner") and not values.null_count():
        lengths = (values.arr if hasattr(values.dtype, "size") else values.list).len().unique()
        if len(lengths) != 1 or lengths[0] == 0:
            return None
        values, shape = values.explode(), [*shape, int(lengths[0])]
    return None if len(shape) != 3 or values.null_count() else _matrices(values.to_numpy(), shape)


def _matrices(cells: NDArray[Any], shape: list[int]) -> NDArray[Any] | None:
    return cells.reshape(shape) if cells.dtype.kind in "biuf" else None
