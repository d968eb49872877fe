"""Times the jobs on a data set that carry its other fields, each beside the nearest job of polars.

usage: fields.py COMMAND [ROUNDS]

COMMAND is the built `minebatch`. The Python package, polars and pyarrow must be installed.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import minebatch

BOARDS, GROUPS = 300_000, 6
SIX = ["id", "name", "played", "level", "seconds", "meta"]


def write(folder: Path) -> Any:
    """Writes the same records with three forms of board, and returns their clicks."""
    mines, ids = minebatch.generate("expert", BOARDS, 1), np.arange(BOARDS)
    rng = np.random.default_rng(1)
    fields = {
        "id": ids,
        "name": [f"game-{n}" for n in ids],
        "played": np.datetime64("2024-01-01", "us") + rng.integers(0, 10**13, BOARDS),
        "level": pa.array(rng.choice(["easy", "medium", "hard"], BOARDS)).dictionary_encode(),
        "seconds": rng.random(BOARDS) * 200,
        "meta": pa.StructArray.from_arrays([ids % 1000, ids % 2 == 0], ["user", "won"]),
    }

    def lists(items: Any, length: int) -> Any:
        return pa.ListArray.from_arrays(np.arange(0, len(items) + 1, length), items)

    def strings(text: Any, length: int) -> Any:
        ends = np.arange(0, text.size + 1, length, dtype=np.int32)
        return pa.StringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(text))

    cells = np.where(mines, ord("*"), ord(".")).astype(np.uint8)
    lines = np.pad(cells, [(0, 0), (0, 0), (0, 1)], constant_values=ord("\n"))
    forms = {
        "lists": lists(lists(pa.array(mines.ravel().astype(np.int8)), 30), 16),
        "string": strings(lines, 16 * 31),
        "rows": lists(strings(cells, 30), 16),
    }
    for form, boards in forms.items():
        table = pa.table(fields | {"board": boards})
        pq.write_table(table, folder / f"{form}.parquet", row_group_size=BOARDS // GROUPS)
    return minebatch.solve(mines, "clicks")["clicks"]


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main(command: str, rounds: int, folder: Path) -> None:
    clicks, out = write(folder), folder / "out.parquet"
    paths = {form: folder / f"{form}.parquet" for form in ("lists", "string", "rows")}
    frames = {form: pl.read_parquet(path) for form, path in paths.items()}
    six = frames["lists"].select(SIX)

    def run(form: str, fields: list[str]) -> Callable[[], Any]:
        flags = ["--with", ",".join(fields)] if fields else []
        line = [command, "solve", paths[form], "-q", "-c", "clicks", "-o", out, *flags]
        return lambda: subprocess.run(line, check=True) and out

    def copy(fields: list[str]) -> Callable[[], object]:
        return lambda: pl.read_parquet(paths["lists"], columns=fields).write_parquet(out)

    def load(form: str) -> Callable[[], object]:
        return lambda: pl.read_parquet(paths[form], columns=["board"])

    def values() -> object:
        return six.to_dict(as_series=False)

    def solve(source: Any, fields: list[str]) -> Callable[[], Any]:
        function = minebatch.solve_file if isinstance(source, Path) else minebatch.solve
        return lambda: function(source, "clicks", with_fields=fields)

    seven = [*SIX, "board"]
    jobs = [
        ("`solve --with` all seven, to Parquet", run("lists", seven), seven, copy(seven)),
        ("`solve --with` the six, to Parquet", run("lists", SIX), SIX, copy(SIX)),
        ("`solve`, boards as one string", run("string", []), [], load("string")),
        ("`solve`, boards as rows", run("rows", []), [], load("rows")),
        ("Python, a frame of lists with the six", solve(frames["lists"], SIX), SIX, values),
        ("Python, a frame of strings with the six", solve(frames["string"], SIX), SIX, values),
        ("Python, a column of strings", solve(frames["string"]["board"], []), [], None),
        ("Python, a column of rows", solve(frames["rows"]["board"], []), [], None),
        ("Python, `solve_file` with the six", solve(paths["lists"], SIX), SIX, values),
    ]
    print("| Job | minebatch | polars |\n|---|---|---|")
    for name, job, fields, other in jobs:
        found = job()
        table = pl.read_parquet(out) if found is out else pl.DataFrame(found)
        assert np.array_equal(table["clicks"], clicks), name
        for field in fields:
            assert table[field].cast(frames["lists"][field].dtype).equals(frames["lists"][field]), (
                field
            )
        del found, table
        times: list[list[float]] = [[], []]
        for _ in range(rounds):
            for each, own in zip([job, other], times, strict=True):
                out.unlink(missing_ok=True)
                own += [seconds(each)] if each else []
        cells = (f"{1000 * statistics.median(own):.0f} ms" if own else "" for own in times)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 7, Path(temporary))
