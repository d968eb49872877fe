"""The sources of boards that the native module takes."""

import os
import secrets
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from numbers import Number
from typing import Any, Literal, cast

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


@dataclass(frozen=True)
class Records:
    """A table in memory."""

    rows: int
    names: Sequence[str]
    column: Callable[[str], Any]
    """Gives the caller's own column of a name."""
    is_one: bool = False
    """Whether the caller gave one board, rather than a list of one."""
    native: Sequence[tuple[str, object]] = ()
    """Each column as the native module takes it, or `None` if no option names it."""


@dataclass(frozen=True)
class Files:
    paths: Sequence[str]


@dataclass(frozen=True)
class Found:
    """Files in a folder."""

    found: Sequence[str]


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
    first_click: str | None


Source = Array | Records | Files | Found | Part | Random


def shape_text(shape: str | Iterable[int | str] | None, name: str = "shape") -> str | None:
    if isinstance(shape, Iterable) and not isinstance(shape, str):
        return ",".join(map(str, shape))
    return text(shape, name)


def files(paths: Paths) -> Files:
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return Files([os.fspath(path) for path in several])


def random(
    spec: str, n: float | None, seed: int | None, skip: float, first_click: str | None
) -> Random:
    text(spec, "spec")
    text(first_click, "first_click")
    if seed is None:
        drawn_seed.set(seed := secrets.randbits(64))
    count = None if n is None else whole(n, "n")
    return Random(spec, whole(seed, "seed"), whole(skip, "skip"), count, first_click)


def whole(value: float, name: str) -> int:
    """Takes `1e9` for a count too."""
    if not isinstance(cast(Any, value), Number):
        raise TypeError(f"`{name}=` takes a whole number, not {type(value).__name__}")
    if not 0 <= value < 2**64 or value != int(value):
        raise ValueError(f"{name} must be a whole number from 0 to 2**64 - 1, not {value!r}")
    return int(value)


def text(value: object, name: str) -> str | None:
    """Checks that an argument is a string or None."""
    if value is None or isinstance(value, str):
        return value
    raise TypeError(f"`{name}=` takes a string, not {type(value).__name__}")
