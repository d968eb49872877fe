"""The same jobs on a Dask cluster, with exactly the results of one process.

Tasks run on the active `dask.distributed.Client`, or on Dask's default scheduler without one. Each
uses one thread unless `threads` says otherwise, so that Dask's own thread counts apply.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Literal, cast

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from dask import config
from dask.base import compute, tokenize
from dask.delayed import delayed
from dask.utils import parse_bytes

from . import _call, _core, _results, _sources, _stats
from ._call import Call, Names, Options, Symbols
from ._sources import Files, FirstClick, Found, Part, Paths, Source
from ._stats import Stats

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["solve_file", "stats"]

# Dask can't tell the Parquet type of a column of objects.
_TEXT = pd.StringDtype("pyarrow")


def stats(
    spec: str,
    n: float,
    seed: int | None = None,
    *,
    columns: Names | None = None,
    skip: float = 0,
    first_click: FirstClick | None = None,
    at: tuple[int, int] | str | None = None,
    where: Names = (),
    effort: int = 1,
    boards_per_task: int | None = None,
    reveal: str | None = None,
    player: Literal["safest", "lookahead"] = "safest",
    threads: int | None = 1,
) -> Stats:
    """`minebatch.stats` of generated boards, with ranges of cases spread over the workers.

    By default there are up to 10,000 tasks, of at least a million boards each.
    """
    whole, n = _sources.random(spec, n, seed, skip, first_click), _sources.whole(n, "n")
    step = _sources.whole(boards_per_task or max(10**6, -(-n // 10_000)), "boards_per_task")

    def share(done: int, boards: int) -> Call:
        source = replace(whole, skip=whole.skip + done, n=boards)
        return _call.call(
            source, threads, where=where, at=at, effort=effort, reveal=reveal, player=player
        )

    # This checks the arguments here, rather than in every task.
    names = _call.columns(share(0, 0), columns, is_stats=True)
    nothing = _stats.tally(share(0, 0), names)
    shares = (share(done, min(step, n - done)) for done in range(0, n, step))
    tallies = [delayed(_stats.tally)(_opaque(call), names) for call in shares]
    while len(tallies) > 1:
        groups = (tallies[start : start + 32] for start in range(0, len(tallies), 32))
        tallies = [delayed(_stats.merge)(group) for group in groups]
    _call.warn(message for _, message in nothing.warnings)
    return _stats.describe(_stats.merge([nothing, *compute(*tallies)]))


def solve_file(
    path: Paths,
    columns: Names | None = None,
    blocksize: int | str = "256 MB",
    *,
    mine: Symbols | None = None,
    field: str | None = None,
    input_format: str | None = None,
    where: Names = (),
    threads: int | None = 1,
    **options: Unpack[Options],
) -> dd.DataFrame:
    """`minebatch.solve_file` as a Dask DataFrame, with a partition for each `blocksize` of a file.

    The workers must see the files under the same absolute paths. Parquet is cut between row groups.
    A file that can't be split, such as a compressed one, is one partition, and so is every file
    under `keep_going`. This call counts the boards, in parallel, so that cases are numbered across
    partitions; measuring waits until the frame is computed.
    """
    size = parse_bytes(blocksize)
    if size < 1:
        raise ValueError("blocksize must be at least one byte")
    whole = _call.call(Files([]), threads, mine, field, input_format, where, **options)
    if whole.get("progress"):
        _call.warn(["`progress=` does nothing for a lazy frame; use Dask's own progress bar"])
    names = _call.columns(whole, columns)
    is_ranked = whole.get("top") is not None or whole.get("bottom") is not None
    keys = _core.parts_of(whole.get("by") or _core.defaults(whole, names)[1]) if is_ranked else []
    carried = _core.carried_fields(replace(whole, source=_sources.files(path)))
    # A `*` stays, so that a partition with another field shows it.
    patterns = [name for name in whole.with_fields if name == "*" or name.startswith("!")]
    whole = whole.changed(with_fields=carried + patterns)
    each = whole.changed(glob=None, progress=None, by="/".join(keys) or whole.get("by"))
    shown = list(_frame(each, names, {}))

    files = _list(_sources.files(path), whole)
    counting = _counting(whole, names)
    pieces = _plan(files, 2**63 if whole.get("keep_going") else size, counting)
    _judge_together(pieces, counting)
    types = _types(carried, pieces)
    meta = _frame(each, names + keys, types)
    # Dask reuses results by the task's name, so that has to change when a file does.
    statuses = [os.stat(file.name) for file in files if os.path.exists(file.name)]
    version = tokenize([(status.st_size, status.st_mtime_ns) for status in statuses])
    tasks, cases_before = [], 0
    for piece in (piece for piece in pieces if piece.count.boards):
        in_file = piece.source.boards_before if isinstance(piece.source, Part) else 0
        end = cases_before + piece.count.boards
        at, move = (
            cells[cases_before:end] if isinstance(cells, np.ndarray) else cells
            for cells in (each.get("at"), each.get("move"))
        )
        earlier = cases_before - in_file
        call = Call(piece.source, each.options, earlier).changed(at=at, move=move)
        tasks.append((call, piece.name, version))
        cases_before = end
    _call.finish(whole, (cases_before, []))

    tasks = tasks or [(each, "", version)]
    # Dask would make strings of the carried fields.
    with config.set({"dataframe.convert-string": False} if whole.with_fields else {}):
        frame = dd.from_map(_partition, tasks, args=[names + keys, types], meta=meta)
    if is_ranked or whole.get("limit") is not None:
        # Each partition has kept its own first or best, among which are those of the whole.
        frame = frame.repartition(npartitions=1)
        counts = map(whole.get, ("top", "bottom", "limit"))
        frame = frame.map_partitions(_select, keys, *counts, meta=meta)
    return cast(dd.DataFrame, frame[shown])


def _counting(call: Call, columns: list[str]) -> Call:
    """A call that reads the same boards, and measures none."""
    playing = ["at", "at_field", "game", "move", "actions", "reveal"]
    selecting = [*playing, "top", "bottom", "by", "limit"]
    # This holds for every position, and has the file read as positions.
    where = ["closed>=0"] if call.reads_positions(columns) else []
    # A field that no record has is only found out by testing it.
    where += [condition for condition in call.get("where") if condition.strip().startswith(".")]
    return call.changed(where=where, glob=None, progress=None, **dict.fromkeys(selecting))


def _arrow_field(values: Any) -> pa.Field | None:
    """The type of a field's values, if they have one. It notes if integers could be unsigned."""
    for kind in None, pa.uint64():
        try:
            array = pa.array(values if len(values) else [], kind)
        except (pa.ArrowException, OverflowError, UnicodeError):
            is_whole = all(type(value) is int or value is None for value in values)
            if is_whole:
                continue
            break
        is_counting = array.type == pa.int64() and array.drop_null().to_numpy().min(initial=0) >= 0
        about = {"unsigned": ""} if is_counting else None
        return pa.field("field", array.type, array.null_count > 0 or not len(array), about)
    return None


def _types(carried: list[str], pieces: list[_Piece]) -> dict[str, Any]:
    for piece in pieces:
        for name in piece.count.fields.keys() - set(carried):
            raise ValueError(
                f"{piece.name}: the first record, whose fields `*` stands for, has no `{name}`; "
                f"add it to `with_fields=`, or leave it out with `!{name}`"
            )
    types = {name: _dtype([piece.count.fields[name] for piece in pieces]) for name in carried}
    # A piece judges a folder's key by its own path, but one that is text in any is text in all.
    keys = {
        folder.partition("=")[0]
        for piece in pieces
        for folder in PurePath(piece.name).parent.parts
        if "=" in folder
    }
    return types | {name: _TEXT for name in keys & types.keys() if types[name] is object}


def _dtype(fields: list[pa.Field | None]) -> Any:
    """The type that holds a carried field in every partition, so that the frame can be saved."""
    if any(field and field.type == pa.uint64() for field in fields):
        if any(field and field.type == pa.int64() and not field.metadata for field in fields):
            return object
        fields = [f.with_type(pa.uint64()) if f and f.metadata else f for f in fields]
    try:
        schemas = [pa.schema([field]) for field in fields]
        field = pa.unify_schemas(schemas, promote_options="permissive").field(0)
    except (pa.ArrowException, TypeError, ValueError):
        return object
    if pa.types.is_string(field.type) or pa.types.is_null(field.type):
        return _TEXT
    is_plain = pa.types.is_primitive(field.type) and not pa.types.is_temporal(field.type)
    is_plain = is_plain and not any(f and f.nullable for f in fields)
    return field.type.to_pandas_dtype() if is_plain else pd.ArrowDtype(field.type)


def _select(
    frame: pd.DataFrame, keys: list[str], top: int | None, bottom: int | None, limit: int | None
) -> pd.DataFrame:
    def rank(row: int) -> tuple[bool, Fraction]:
        value, divisor = [*(Fraction(str(frame[key].iat[row])) for key in keys), Fraction(1)][:2]
        if divisor == 0:
            return True, Fraction()
        return False, (value if top is None else -value) / divisor

    rows = sorted(range(len(frame)), key=rank) if keys else list(range(len(frame)))
    count = next(count for count in (top, bottom, limit) if count is not None)
    return frame.iloc[rows[:count]].reset_index(drop=True)


@dataclass(frozen=True)
class _File:
    name: str
    """As the user wrote it, for the `source` column."""
    in_folder: bool


@dataclass(frozen=True)
class _Count:
    boards: int
    warnings: list[_call.Note]
    fields: dict[str, pa.Field | None]


@dataclass(frozen=True)
class _Piece:
    source: Source
    name: str
    count: _Count


def _list(files: Files, call: Call) -> list[_File]:
    named = {path for path in files.paths if not os.path.isdir(path)}
    return [
        _File(name, name not in named)
        for name in _core.list_files(files.paths, call.get("glob") or [])
    ]


def _plan(files: list[_File], size: int, template: Call) -> list[_Piece]:
    """Cuts the files, and counts the boards of each piece.

    The library fails a range that doesn't end cleanly between boards. That range and all after it
    become the file's last piece, which is read in full knowledge and so fails only if the file is
    bad.
    """

    def count(source: Source, is_trial: bool = False) -> Any:
        call = _opaque(replace(template, source=source, earlier_cases=0))
        return delayed(_count)(call, is_trial)

    def trial_ranges(file: _File) -> list[Part]:
        starts = range(
            0, os.path.getsize(file.name) - size if os.path.isfile(file.name) else 0, size
        )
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
        whole: Source = Found([path]) if file.in_folder else Files([path])
        tails.append(Part(path, len(head) * size, 2**63, boards) if head else whole)

    tail_counts = compute(*map(count, tails))
    pieces = []
    for file, head, tail, found in zip(files, heads, tails, tail_counts, strict=True):
        pieces += [*head, _Piece(tail, file.name, found)]
    return pieces


def _count(call: Call, is_trial: bool) -> _Count | None:
    try:
        table, (boards, warnings) = _results.measure(call, [])
    except ValueError:
        if is_trial:
            return None
        raise
    return _Count(boards, warnings, {name: _arrow_field(values) for name, values in table.items()})


def _judge_together(pieces: list[_Piece], counting: Call) -> None:
    """Gives the errors and the warnings that depend on all the pieces."""
    read = [piece for piece in pieces if piece.count.boards]
    found = Counter(warning for piece in pieces for warning in piece.count.warnings)
    for (reason, message), times in found.items():
        if reason == "MissingField" and times == len(read):
            raise ValueError(message)
    messages = [
        message if times == 1 else f"{message} ({times} times)"
        for (reason, message), times in found.items()
        if reason not in ("MissingField", "UnknownFormat")
    ]
    _call.warn(messages + _judge_unknown(pieces, counting))


def _judge_unknown(pieces: list[_Piece], counting: Call) -> list[str]:
    """Has the library judge the files of no known format, beside a file of each other extension."""
    unknown = [p.name for p in pieces if any(r == "UnknownFormat" for r, _ in p.count.warnings)]
    if not unknown:
        return []
    if len(unknown) == len(pieces):
        raise ValueError(f"found {len(unknown)} files, of no known format; see `input_format=`")
    extension = re.compile(r"(\.[^./\\]*)?(\.gz|\.zst)?$", re.IGNORECASE)
    read = {extension.findall(p.name)[0][0].lower(): p.name for p in pieces if p.count.boards}
    notes: dict[str, str] = {}
    for files in [[*unknown, name] for name in read.values()] or [unknown]:
        call = replace(counting, source=Found(files), earlier_cases=0).changed(limit=1)
        _, (_, found) = _results.measure(call, [])
        notes |= {message: reason for reason, message in found}
    return [text for text, reason in notes.items() if reason in ("UnknownFormat", "PassedOver")]


def _partition(
    task: tuple[Call, str, str], names: list[str], types: dict[str, Any]
) -> pd.DataFrame:
    call, source, _ = task
    frame = _frame(call, names, types)
    if "source" in frame:
        frame["source"] = pd.Series(source, frame.index, dtype=_TEXT)
    return frame


def _frame(call: Call, names: list[str], types: dict[str, Any]) -> pd.DataFrame:
    """`types` are those of the carried fields."""
    table, _ = _results.measure(call, names)

    def series(name: str, values: Any) -> pd.Series[Any]:
        if name in call.with_fields:
            return pd.Series(values if len(values) else [], dtype=types.get(name, object))
        return pd.Series(values, dtype=values.dtype if values.dtype.kind in "if" else _TEXT)

    return pd.DataFrame({name: series(name, values) for name, values in table.items()})


def _opaque(call: Call) -> Any:
    """Keeps Dask from searching a call for collections."""
    return delayed(call, traverse=False)
