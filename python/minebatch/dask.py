"""The same jobs on a Dask cluster, with exactly the results of one process.

Tasks run on the active `dask.distributed.Client`, or on Dask's default scheduler without one. Each
uses one thread, so that Dask's own thread counts apply.
"""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import dask.dataframe as dd
import pandas as pd
from dask.base import compute, tokenize
from dask.delayed import delayed
from dask.utils import parse_bytes

from . import _call, _core, _stats
from ._call import (
    DEFAULT_COLUMNS,
    Call,
    Files,
    FirstClick,
    Found,
    Names,
    Part,
    Paths,
    Source,
    Symbol,
)
from ._stats import Stats

__all__ = ["solve_file", "stats"]


def stats(
    spec: str,
    n: float,
    seed: int | None = None,
    *,
    columns: Names = ("clicks",),
    skip: float = 0,
    first_click: FirstClick = "none",
    at: tuple[int, int] | None = None,
    where: Names = (),
    boards_per_task: int | None = None,
) -> Stats:
    """`minebatch.stats` of generated boards, with ranges of cases spread over the workers.

    By default there are up to 10,000 tasks, of at least a million boards each.
    """
    whole = _call.random(spec, n, seed, skip, first_click, at)
    names = _call.names(columns)
    step = _call.whole(boards_per_task or max(10**6, -(-whole.n // 10_000)), "boards_per_task")

    def share(done: int, boards: int) -> Call:
        return _call.call(replace(whole, skip=whole.skip + done, n=boards), 1, where=where)

    # This checks the arguments here, rather than in every task.
    nothing = _stats.tally(share(0, 0), names)
    shares = (share(done, min(step, whole.n - done)) for done in range(0, whole.n, step))
    tallies = [delayed(_stats.tally)(_opaque(call), names) for call in shares]
    while len(tallies) > 1:
        groups = (tallies[start : start + 32] for start in range(0, len(tallies), 32))
        tallies = [delayed(_stats.merge)(group) for group in groups]
    _call.warn(nothing.warnings)
    return _stats.describe(_stats.merge([nothing, *compute(*tallies)]))


def solve_file(
    path: Paths,
    columns: Names = DEFAULT_COLUMNS,
    blocksize: int | str = "256 MB",
    *,
    mine: Symbol | None = None,
    field: str | None = None,
    input_format: str | None = None,
) -> dd.DataFrame:
    """`minebatch.solve_file` as a Dask DataFrame, with a partition for each `blocksize` of a file.

    The workers must see the files under the same absolute paths. A file that can't be split, such
    as a compressed one, is one partition. This call counts the boards, in parallel, so that cases
    are numbered across partitions; measuring waits until the frame is computed.
    """
    size = parse_bytes(blocksize)
    if size < 1:
        raise ValueError("blocksize must be at least one byte")
    names = _call.names(columns)
    template = _call.call(Files([]), 1, mine, field, input_format)
    meta = _frame(template, names)

    files = _list(_call.files(path).paths)
    pieces = _plan(files, size, template)
    _warn(pieces)
    tasks, cases_before = [], 0
    for piece in pieces:
        if piece.count.boards:
            in_file = piece.source.boards_before if isinstance(piece.source, Part) else 0
            call = replace(template, source=piece.source)
            tasks.append((call, cases_before - in_file, piece.name))
            cases_before += piece.count.boards
    tasks = tasks or [(template, 0, "")]
    # Dask reuses results by the task's name, so that has to change when a file does.
    versions = [
        (status.st_size, status.st_mtime_ns)
        for status in map(os.stat, [file.name for file in files])
    ]
    token = tokenize(tasks, names, versions)
    frame = dd.from_map(_partition, [(*task, token) for task in tasks], args=[names], meta=meta)
    return cast(dd.DataFrame, frame)


@dataclass(frozen=True)
class _File:
    name: str
    """As the user wrote it, for the `source` column."""
    in_folder: bool


@dataclass(frozen=True)
class _Count:
    boards: int
    warnings: list[str]


@dataclass(frozen=True)
class _Piece:
    source: Source
    name: str
    count: _Count


def _list(paths: Sequence[str]) -> list[_File]:
    return [_File(name, os.path.isdir(path)) for path in paths for name in _core.list_files([path])]


def _plan(files: list[_File], size: int, template: Call) -> list[_Piece]:
    """Cuts the files, and counts the boards of each piece.

    The library fails a range that doesn't end cleanly between boards. That range and all after it
    become the file's last piece, which is read in full knowledge and so fails only if the file is
    bad.
    """

    def count(source: Source, is_trial: bool = False) -> Any:
        call = _opaque(replace(template, source=source))
        return delayed(_count)(call, is_trial)

    def trial_ranges(file: _File) -> list[Part]:
        starts = range(0, os.path.getsize(file.name) - size, size)
        return [Part(os.path.abspath(file.name), start, start + size, 0) for start in starts]

    ranges = [trial_ranges(file) for file in files]
    trials = [[count(part, is_trial=True) for part in parts] for parts in ranges]
    heads, tails = [], []
    for file, parts, counts in zip(files, ranges, compute(*trials), strict=True):
        head, boards, path = [], 0, os.path.abspath(file.name)
        for part, found in zip(parts, counts, strict=True):
            if found is None:
                break
            head.append(_Piece(replace(part, boards_before=boards), file.name, found))
            boards += found.boards
        heads.append(head)
        whole: Source = Found(path) if file.in_folder else Files([path])
        tails.append(Part(path, len(head) * size, 2**63, boards) if head else whole)

    tail_counts = compute(*map(count, tails))
    pieces = []
    for file, head, tail, found in zip(files, heads, tails, tail_counts, strict=True):
        pieces += [*head, _Piece(tail, file.name, found)]
    return pieces


def _count(call: Call, is_trial: bool) -> _Count | None:
    try:
        _, boards, warnings = _core.measure(call, [])
    except ValueError:
        if is_trial:
            return None
        raise
    return _Count(boards, warnings)


def _warn(pieces: list[_Piece]) -> None:
    """A missing mine symbol is only worth a warning if every piece lacks it."""
    found = Counter(warning for piece in pieces for warning in piece.count.warnings)
    messages = [
        warning if times == 1 else f"{warning} ({times} times)"
        for warning, times in found.items()
        if times == len(pieces) or not warning.endswith("never occurs")
    ]
    _call.warn(messages, stacklevel=4)


def _partition(task: tuple[Call, int, str, str], names: list[str]) -> pd.DataFrame:
    call, case_offset, source, _ = task
    frame = _frame(call, names)
    if "case" in frame:
        frame["case"] += case_offset
    if "source" in frame:
        frame["source"] = pd.Series(source, frame.index, dtype=object)
    return frame


def _frame(call: Call, names: list[str]) -> pd.DataFrame:
    table = _call.table(_core.measure(call, names)[0])
    return pd.DataFrame({name: pd.Series(v, dtype=v.dtype) for name, v in table.items()})


def _opaque(call: Call) -> Any:
    """Keeps Dask from searching a call for collections."""
    return delayed(call, traverse=False)
