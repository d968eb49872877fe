from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ._call import Call

VERSION: str

_Report = tuple[int, list[tuple[str, str]]]

def measure(
    call: Call, columns: Sequence[str]
) -> tuple[dict[str, NDArray[np.int64 | np.float64] | list[str]], list[str], _Report]: ...
def histograms(
    call: Call, columns: Sequence[str], by: str | None
) -> tuple[list[tuple[str, int, list[tuple[str, list[tuple[int, int]]]]]], _Report]: ...
def unit(column: str) -> int | None: ...
def describe(
    counts: Sequence[tuple[int, int]], percents: Sequence[float]
) -> tuple[float | None, float | None, list[int | None]]: ...
def grids(call: Call, format: str, mine_cells: str | None) -> tuple[NDArray[np.uint8], _Report]: ...
def list_files(paths: Sequence[str], globs: Sequence[str]) -> list[str]: ...
