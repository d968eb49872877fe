"""Writes Expert boards as Python's usual tools do, and times those tools' own readers.

usage: datasets.py write LAYOUT BOARDS.npy FILE | datasets.py load LAYOUT FILE
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars
import pyarrow
import pyarrow.parquet
from numpy.typing import NDArray

Grids = NDArray[np.int8]


def records(grids: Grids) -> Iterator[dict[str, Any]]:
    for n, grid in enumerate(grids):
        yield {"id": f"game-{n}", "label": n % 2, "board": grid.tolist()}


def coordinates(mines: Grids) -> Iterator[dict[str, Any]]:
    for n, grid in enumerate(mines):
        yield {"id": f"game-{n}", "height": 16, "width": 30, "mines": np.argwhere(grid).tolist()}


def strings(cells: NDArray[Any]) -> Iterator[dict[str, Any]]:
    for n, grid in enumerate(cells):
        yield {"id": f"game-{n}", "board": ["".join(row) for row in grid.tolist()]}


def grids(cells: NDArray[Any], separator: str, indent: str = "") -> Iterator[str]:
    for grid in cells:
        yield "".join(indent + separator.join(map(str, row)) + "\n" for row in grid.tolist()) + "\n"


def lines(values: Iterator[dict[str, Any]]) -> Iterator[str]:
    return (json.dumps(value) + "\n" for value in values)


def array(values: Iterator[dict[str, Any]]) -> Iterator[str]:
    """What `json.dump` writes for a list, without holding the list."""
    yield from ((", " if n else "[") + json.dumps(value) for n, value in enumerate(values))
    yield "]"


def write(layout: str, solved: Grids, path: str) -> None:
    mines = (solved < 0).astype(np.int8)
    if layout == "npz":
        with open(path, "wb") as archive:
            np.savez_compressed(archive, id=np.arange(len(mines)), board=mines)
    elif layout == "parquet":
        cells = pyarrow.array(mines.ravel().astype(np.int64))
        rows = pyarrow.ListArray.from_arrays(np.arange(0, len(cells) + 1, 30), cells)
        boards = pyarrow.ListArray.from_arrays(np.arange(0, len(rows) + 1, 16), rows)
        ids = [f"game-{n}" for n in range(len(mines))]
        pyarrow.parquet.write_table(pyarrow.table({"id": ids, "board": boards}), path)
    else:
        texts: dict[str, Callable[[], Iterator[str]]] = {
            "jsonl": lambda: lines(records(mines)),
            "solved": lambda: lines(records(solved)),
            "array": lambda: array(records(mines)),
            "strings": lambda: lines(strings(np.where(mines, "*", "."))),
            "spaced": lambda: grids(np.where(mines, "*", "."), " "),
            "indented": lambda: grids(np.where(mines, "*", "."), "", "    "),
            "csv": lambda: grids(solved, ","),
            "pairs": lambda: lines(coordinates(mines)),
        }
        with open(path, "w") as file:
            file.writelines(texts[layout]())


def load(layout: str, path: str) -> float:
    start = time.perf_counter()
    boards = len(np.load(path)["board"] if layout == "npz" else polars.read_parquet(path))
    assert boards > 0
    return time.perf_counter() - start


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["write", layout, solved, path]:
            write(layout, np.load(solved), path)
        case ["load", layout, path]:
            print(load(layout, path))
        case _:
            sys.exit(__doc__)
