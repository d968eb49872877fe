"""Users' arguments, as the native module takes them, and its results as users get them."""

import os
import secrets
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Path = str | os.PathLike[str]
Paths = Path | Iterable[Path]
Names = str | Iterable[str]
Symbol = str | int | float
FirstClick = Literal["none", "safe", "opening"]
Table = dict[str, NDArray[Any]]

DEFAULT_COLUMNS = ("case", "rows", "cols", "mines", "clicks")


@dataclass(frozen=True)
class Array:
    data: NDArray[np.uint8]
    element: str
    shape: tuple[int, ...]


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
    n: int
    first_click: str
    at: tuple[int, int] | None


Source = Array | Files | Found | Part | Random


@dataclass(frozen=True)
class Call:
    source: Source
    threads: int | None = None
    mine: str | None = None
    field: str | None = None
    input_format: str | None = None
    conditions: Sequence[str] = ()


def call(
    source: Source,
    threads: int | None,
    mine: Symbol | None = None,
    field: str | None = None,
    input_format: str | None = None,
    where: Names = (),
) -> Call:
    symbol = None if mine is None else str(int(mine) if isinstance(mine, bool) else mine)
    threads = None if threads is None else whole(threads, "threads")
    return Call(source, threads, symbol, field, input_format, names(where))


def array(boards: ArrayLike) -> Array:
    """Views the boards as bytes, which copies them only if they aren't in C order."""
    cells = np.asarray(boards, order="C")
    if cells.dtype.kind not in "biuf":
        raise ValueError(f"the array holds {cells.dtype}; expected booleans, integers or floats")
    if cells.dtype.itemsize > 8:
        cells = cells.astype(np.float64)
    return Array(cells.reshape(-1).view(np.uint8), cells.dtype.str, cells.shape)


def files(paths: Paths) -> Files:
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return Files([os.fspath(path) for path in several])


def random(
    spec: str,
    n: float,
    seed: int | None,
    skip: float,
    first_click: str,
    at: tuple[int, int] | None,
) -> Random:
    seed = secrets.randbits(64) if seed is None else whole(seed, "seed")
    if at is not None:
        row, col = (whole(index, "at") for index in at)
        at = row, col
    return Random(spec, seed, whole(skip, "skip"), whole(n, "n"), first_click, at)


def whole(value: float, name: str) -> int:
    """Takes `1e9` for a count too."""
    if not 0 <= value < 2**64 or value != int(value):
        raise ValueError(f"{name} must be a whole number from 0 to 2**64 - 1, not {value!r}")
    return int(value)


def names(value: Names) -> list[str]:
    return value.split(",") if isinstance(value, str) else list(value)


def table(columns: dict[str, NDArray[np.int64] | list[str]]) -> Table:
    return {
        name: np.array(values, dtype=object) if isinstance(values, list) else values
        for name, values in columns.items()
    }


def warn(messages: Iterable[str], stacklevel: int = 3) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=stacklevel)
