from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._call import Call

VERSION: str

_Report = tuple[int, list[tuple[str, str]]]

_Rows = tuple[dict[str, NDArray[np.int64 | np.float64] | list[str]], list[str]]
_Shapes = list[tuple[int, int, int]]
# The positions, their odds and their layouts. The items share one type because callers loop over
# them, and the common type that mypy finds for three different ones varies from run to run.
_Odds = tuple[NDArray[np.int8 | np.float32 | np.bool_], ...]

def measure(call: Call, columns: Sequence[str]) -> tuple[_Rows, _Report]: ...
def defaults(call: Call, columns: Sequence[str]) -> tuple[bool, str, list[str]]: ...
def odds(call: Call, columns: Sequence[str]) -> tuple[_Rows, _Shapes, _Odds, _Report]: ...
def histograms(
    call: Call, columns: Sequence[str], by: str | None
) -> tuple[list[tuple[str, int, list[tuple[str, list[tuple[int, int]]]]]], _Report]: ...
def unit(column: str) -> int | None: ...
def describe(
    counts: Sequence[tuple[int, int]], percents: Sequence[float]
) -> tuple[float | None, float | None, list[int | None]]: ...
def grids(
    call: Call, cells: str, mine: int | None
) -> tuple[_Shapes, NDArray[np.uint8], _Report]: ...
def list_files(paths: Sequence[str], globs: Sequence[str]) -> list[str]: ...
def play(
    call: Call,
    columns: Sequence[str],
    wanted: Sequence[str],
    agent: Callable[[NDArray[np.int8]], NDArray[Any]],
    batch: int,
) -> tuple[_Rows, dict[str, Any], _Report]: ...

class Episodes:
    def __init__(
        self, spec: str, first_click: str, at: tuple[int, int] | None, count: int, seed: int
    ) -> None: ...
    def shape(self) -> tuple[int, int]: ...
    def restart(self) -> NDArray[np.int8]: ...
    def step(
        self, actions: NDArray[np.int64], restarts: bool
    ) -> tuple[NDArray[np.int8], NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_]]: ...
    def cases(self) -> NDArray[np.int64]: ...
