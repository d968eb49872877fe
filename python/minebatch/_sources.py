"""The sources of boards that the native module takes."""

import os
import secrets
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal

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


def shape_text(shape: str | Iterable[int | str] | None) -> str | None:
    return shape if shape is None or isinstance(shape, str) else ",".join(map(str, shape))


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
