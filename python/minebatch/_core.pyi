from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ._call import Call

VERSION: str

def measure(
    call: Call, columns: Sequence[str]
) -> tuple[dict[str, NDArray[np.int64] | list[str]], int, list[str]]: ...
def histograms(
    call: Call, columns: Sequence[str]
) -> tuple[list[tuple[str, list[tuple[int, int]]]], int, list[str]]: ...
def describe(
    counts: Sequence[tuple[int, int]], percents: Sequence[float]
) -> tuple[float | None, float | None, list[int | None]]: ...
def grids(call: Call, mine_cells: str | None) -> tuple[NDArray[np.uint8], list[str]]: ...
def list_files(paths: Sequence[str]) -> list[str]: ...
