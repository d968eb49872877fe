"""Users' options, as the native module takes them."""

from __future__ import annotations

import inspect
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._held import is_column, refuse_mask, to_list
from ._sources import Random, Source, shape_text, text, whole

if TYPE_CHECKING:
    from typing_extensions import Unpack

Names = str | Iterable[str]
Symbol = str | int | float
Symbols = Symbol | Sequence[Symbol]
# One cell for every board, or a cell for each.
Cells = tuple[int, int] | NDArray[np.uint64]

DEFAULT_COLUMNS = ("case", "rows", "cols", "mines", "clicks")
POSITION_COLUMNS = ("case", "rows", "cols", "closed", "solutions", "safe", "forced")


class ReadError(OSError, ValueError):
    """A file that exists can't be read."""


class Options(TypedDict, total=False):
    """The command's flags of the same names, which every function takes.

    `at` is the first click: a row and a column, an array with a pair for each board, "best", or
    for generated boards "random". It counts from 0, but the columns `start_row` and `start_col`
    count from 1, as all columns do.
    `total` is a position's mines in all: a number, a field, or an array with one for each position.
    `move` is each position's chosen cell: a field, or a pair or an array of pairs, from 0.
    `progress` shows the number of boards so far, or is a function to call with it.
    """

    at: ArrayLike | Literal["best", "random"] | None
    at_field: str | None
    pairs: str | None
    shape: str | tuple[int | str, int | str] | None
    coords: Literal["rc0", "rc1", "xy0", "xy1"]
    each: str | None
    glob: str | Iterable[str]
    with_fields: Names
    keep_going: bool
    as_is: bool
    top: float | None
    bottom: float | None
    by: str | None
    limit: float | None
    effort: float
    progress: bool | Callable[[int], object]
    closed: Symbols | None
    zero: Symbols | None
    total: ArrayLike | None
    move: ArrayLike | None
    reveal: str | None
    player: Literal["safest", "lookahead"]


@dataclass(frozen=True)
class Call:
    source: Source
    threads: int | None
    mine: Sequence[str]
    field: str | None
    input_format: str | None
    conditions: Sequence[str]
    at: Cells | str | None
    at_field: str | None
    pairs: str | None
    shape: str | None
    coords: str | None
    each: str | None
    glob: Sequence[str]
    with_fields: Sequence[str]
    keep_going: bool
    as_is: bool
    top: int | None
    bottom: int | None
    by: str | None
    limit: int | None
    effort: int
    progress: Callable[[int, bool], object] | None
    closed: Sequence[str]
    zero: Sequence[str]
    total: int | str | None
    move: Cells | str | None
    reveal: str | None
    player: str
    earlier_cases: int = 0


def call(
    source: Source,
    threads: int | None,
    mine: Symbols | None = None,
    field: str | None = None,
    input_format: str | None = None,
    where: Names = (),
    **options: Unpack[Options],
) -> Call:
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")
    given: dict[str, Any] = {"threads": threads, "field": field, **options}
    given = {name: value for name, value in given.items() if value is not None}
    for one, other in ("top", "bottom"), ("field", "pairs"), ("at", "at_field"):
        if one in given and other in given:
            raise ValueError(f"`{one}=` and `{other}=` don't go together")
    if "by" in given and not given.keys() & {"top", "bottom"}:
        raise ValueError("`by=` needs `top=` or `bottom=`")

    def count(name: str) -> int | None:
        return whole(given[name], name) if name in given else None

    def string(name: str) -> str | None:
        return text(given.get(name), name)

    if np.ndim(given.get("total", 0)) > 0:
        raise ValueError("`total=` can only be an array for positions in memory; name a field")
    glob, move = given.get("glob", ()), given.get("move")
    return Call(
        source=source,
        threads=count("threads"),
        mine=_symbols(mine),
        field=string("field"),
        input_format=text(input_format, "input_format"),
        conditions=names(where, "where"),
        at=_start(given.get("at"), source),
        at_field=string("at_field"),
        pairs=string("pairs"),
        shape=shape_text(given.get("shape")),
        coords=string("coords"),
        each=string("each"),
        glob=[glob] if isinstance(glob, str) else names(glob, "glob"),
        with_fields=names(given.get("with_fields", ()), "with_fields"),
        keep_going=bool(given.get("keep_going")),
        as_is=bool(given.get("as_is")),
        top=count("top"),
        bottom=count("bottom"),
        by=string("by"),
        limit=count("limit"),
        effort=whole(given.get("effort", 1), "effort"),
        progress=_progress(given.get("progress", False)),
        closed=_symbols(given.get("closed")),
        zero=_symbols(given.get("zero")),
        total=given["total"] if isinstance(given.get("total"), str) else count("total"),
        move=move if move is None or isinstance(move, str) else _cells(move, "move", "or a field"),
        reveal=string("reveal"),
        player=string("player") or "safest",
    )


def with_columns(
    call: Call, columns: Names | None, is_stats: bool = False
) -> tuple[Call, list[str]]:
    """Settles the columns and the ranking, whose defaults depend on whether there are positions."""
    given = [] if columns is None else names(columns, "columns")
    has_positions = _core.has_positions(call, given)
    main = "safe" if has_positions else "clicks"
    default = [main] if is_stats else POSITION_COLUMNS if has_positions else DEFAULT_COLUMNS
    return replace(call, by=call.by or main), list(default) if columns is None else given


def _symbols(value: Symbols | None) -> list[str]:
    symbols = [] if value is None else value if isinstance(value, list | tuple) else [value]
    return [str(int(symbol) if isinstance(symbol, bool) else symbol) for symbol in symbols]


def names(value: Names, argument: str) -> list[str]:
    if isinstance(value, str):
        return value.split(",")
    several: list[Any] = list(value) if isinstance(value, Iterable) else [value]
    for name in (name for name in several if not isinstance(name, str)):
        raise TypeError(f"`{argument}=` takes strings, not {type(name).__name__}")
    return several


# The name of a warning's reason, and its message.
Note = tuple[str, str]


def finish(call: Call, report: tuple[int, list[Note]]) -> None:
    cases, notes = report
    for name, cells, what in ("at", call.at, "first clicks"), ("move", call.move, "moves"):
        if isinstance(cells, np.ndarray) and call.limit is None and len(cells) != cases:
            raise ValueError(f"`{name}=` has {len(cells)} {what}, for {cases} boards")
    warn(message for _, message in notes)


def warn(messages: Iterable[str]) -> None:
    """Blames the first caller outside the package."""
    frame, level = inspect.currentframe(), 1
    while frame and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, stacklevel=level)


def _start(at: Any, source: Source) -> Cells | str | None:
    if at is None or (isinstance(at, str) and at in ("best", "random")):
        return at
    cells = _cells(at, "at", '"best" or "random"')
    if isinstance(source, Random) and not isinstance(cells, tuple):
        raise ValueError('for generated boards, `at=` is one pair or "random"')
    return cells


def _cells(value: Any, name: str, other_forms: str) -> Cells:
    refuse_mask(value)
    cells = np.array(to_list(value) if is_column(value) else value)
    if cells.ndim not in (1, 2) or cells.shape[-1] != 2 or cells.dtype.kind not in "iuf":
        raise ValueError(
            f"`{name}=` is a row and a column, an array of shape (boards, 2), {other_forms}"
        )
    if not np.all((cells >= 0) & (cells < 2**32) & (cells % 1 == 0)):
        raise ValueError(f"`{name}=` takes whole numbers, from 0")
    return (int(cells[0]), int(cells[1])) if cells.ndim == 1 else cells.astype(np.uint64)


def _progress(progress: bool | Callable[[int], object]) -> Callable[[int, bool], object] | None:
    start = time.monotonic()

    def show(boards: int, is_last: bool) -> None:
        if callable(progress):
            progress(boards)
        else:
            line = f"\r{boards:,} boards in {time.monotonic() - start:.1f} s"
            print(line, end="\n" if is_last else "", file=sys.stderr, flush=True)

    return show if progress else None
