"""Users' options, as the native module takes them."""

from __future__ import annotations

import inspect
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict, get_type_hints

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._columns import is_column, refuse_mask, to_list
from ._held import TOTALS, with_native
from ._sources import Random, Records, Source, shape_text, text, whole

if TYPE_CHECKING:
    from typing_extensions import Unpack

Names = str | Iterable[str]
Symbol = str | int | float
Symbols = Symbol | Sequence[Symbol]
# One cell for every board, or a cell for each.
Cells = tuple[int, int] | NDArray[np.uint64]


class ReadError(OSError, ValueError):
    """A file that exists can't be read."""


def _symbols(value: Symbols, _name: str) -> list[str]:
    symbols = value if isinstance(value, list | tuple) else [value]
    return [str(int(symbol) if isinstance(symbol, bool) else symbol) for symbol in symbols]


def names(value: Names, argument: str) -> list[str]:
    if isinstance(value, str):
        return value.split(",")
    several: list[Any] = list(value) if isinstance(value, Iterable) else [value]
    for name in (name for name in several if not isinstance(name, str)):
        raise TypeError(f"`{argument}=` takes strings, not {type(name).__name__}")
    return several


def _actions(value: Names | Mapping[Any, str], name: str) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{word}={action}" for word, action in value.items()]
    return names(value, name)


def _globs(value: Names, name: str) -> list[str]:
    return [value] if isinstance(value, str) else names(value, name)


def _flag(value: object, _name: str) -> bool:
    return bool(value)


def _total(value: Any, name: str) -> int | str:
    if np.ndim(value) > 0:
        raise ValueError("`total=` can only be an array for positions in memory; name a field")
    return value if isinstance(value, str) else whole(value, name)


def _start(at: Any, name: str) -> Cells | str:
    is_named = isinstance(at, str) and at in ("best", "random")
    return str(at) if is_named else _cells(at, name, '"best" or "random"')


def _move(move: Any, name: str) -> Cells | str:
    return move if isinstance(move, str) else _cells(move, name, "or a field")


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


def _progress(progress: Any, _name: str) -> Callable[[int, bool], object] | None:
    start = time.monotonic()

    def show(boards: int, is_last: bool) -> None:
        if callable(progress):
            progress(boards)
        else:
            line = f"\r{boards:,} boards in {time.monotonic() - start:.1f} s"
            print(line, end="\n" if is_last else "", file=sys.stderr, flush=True)

    return show if progress else None


# Each option is annotated with the function that checks it, and makes what `options.rs` takes.
Text = Annotated[str | None, text]
Count = Annotated[float | None, whole]
Flag = Annotated[bool, _flag]


class Options(TypedDict, total=False):
    """The command's flags of the same names, which every function takes.

    `at` is the first click: a row and a column, an array with a pair for each board, "best", or
    for generated boards "random". It counts from 0, but the columns `start_row` and `start_col`
    count from 1, as all columns do.
    `total` is a position's mines in all: a number, a field, or an array with one for each position.
    `move` is each position's chosen cell: a field, or a pair or an array of pairs, from 0.
    `game` is the field with each record's list of moves, to be scored. `actions` says what their
    letters and numbers mean, as `{"L": "click", 1: "flag"}` or "L=click,1=flag".
    `progress` shows the number of boards so far, or is a function to call with it.
    """

    at: Annotated[ArrayLike | Literal["best", "random"] | None, _start]
    at_field: Text
    game: Text
    actions: Annotated[Names | Mapping[Any, str], _actions]
    pairs: Text
    shape: Annotated[str | tuple[int | str, int | str] | None, shape_text]
    coords: Annotated[Literal["rc0", "rc1", "xy0", "xy1"], text]
    each: Text
    glob: Annotated[Names, _globs]
    with_fields: Annotated[Names, names]
    keep_going: Flag
    as_is: Flag
    top: Count
    bottom: Count
    by: Text
    limit: Count
    effort: Count
    progress: Annotated[bool | Callable[[int], object], _progress]
    safe: Annotated[Symbols | None, _symbols]
    closed: Annotated[Symbols | None, _symbols]
    zero: Annotated[Symbols | None, _symbols]
    total: Annotated[ArrayLike | None, _total]
    move: Annotated[ArrayLike | None, _move]
    reveal: Text
    player: Annotated[Literal["safest", "lookahead"], text]


_CHECKS: dict[str, Any] = {
    name: hint.__metadata__[0]
    for name, hint in get_type_hints(Options, include_extras=True).items()
} | {"threads": whole, "mine": _symbols, "field": text, "input_format": text, "where": names}


@dataclass(frozen=True)
class Call:
    source: Source
    options: Mapping[str, Any]
    """The options that were given, after their checks. None of them is `None`."""
    earlier_cases: int | None = None
    """If the source is a share of a larger input, the number of cases in the earlier shares."""

    def get(self, name: str) -> Any:
        return self.options.get(name)

    def changed(self, **changes: Any) -> Call:
        """A copy with other options. `None` removes one."""
        options = {**self.options, **changes}
        return replace(self, options={k: v for k, v in options.items() if v is not None})

    @property
    def with_fields(self) -> list[str]:
        return list(self.options.get("with_fields", ()))

    def reads_positions(self, columns: Sequence[str] = ()) -> bool:
        return self.get("reveal") is None and _core.defaults(self, columns)[0]


def call(
    source: Source,
    threads: int | None,
    mine: Symbols | None = None,
    field: str | None = None,
    input_format: str | None = None,
    where: Names = (),
    key: str | None = None,
    **options: Unpack[Options],
) -> Call:
    """`key` is what the boards are grouped by, which may be a field."""
    for name in options.keys() - _CHECKS.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")
    given = dict(options, threads=threads, mine=mine, field=field, input_format=input_format)
    given = {name: value for name, value in given.items() if value is not None} | {"where": where}
    checked = {name: _CHECKS[name](value, name) for name, value in given.items()}
    if isinstance(source, Random) and isinstance(checked.get("at"), np.ndarray):
        raise ValueError('for generated boards, `at=` is one pair or "random"')
    made = Call(source, {}).changed(**checked)
    if not isinstance(source, Records):
        return made
    paths = _core.paths(made) + ([key.strip().removeprefix(".")] if key else [])
    made = replace(made, source=with_native(source, paths))
    return made.changed(with_fields=_carried_columns(source, made.with_fields))


def _carried_columns(table: Records, listed: list[str]) -> list[str]:
    names = [name for name in table.names if name != TOTALS]
    for name in (name[1:] for name in listed if name.startswith("!") and table.rows):
        if name not in names:
            raise ValueError(f"no record has the field `{name}` of `with_fields=`")
    return _core.expand(listed, names)


def columns(call: Call, given: Names | None, is_stats: bool = False) -> list[str]:
    """The columns that were given, or the default ones, which depend on the options."""
    if given is not None:
        return names(given, "columns")
    _, main, table = _core.defaults(call, [])
    return [main] if is_stats else table


# The name of a warning's reason, and its message.
Note = tuple[str, str]


def finish(call: Call, report: tuple[int, list[Note]]) -> None:
    cases, notes = report
    for name, what in ("at", "first clicks"), ("move", "moves"):
        cells = call.get(name)
        if isinstance(cells, np.ndarray) and call.get("limit") is None and len(cells) != cases:
            raise ValueError(f"`{name}=` has {len(cells)} {what}, for {cases} boards")
    warn(message for _, message in notes)


def warn(messages: Iterable[str]) -> None:
    """Blames the first caller outside the package."""
    frame, level = inspect.currentframe(), 1
    while frame and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, stacklevel=level)
