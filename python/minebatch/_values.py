"""Carried values, as the arrays and lists that users get."""

import json
import re
import uuid
from datetime import date, datetime, time, timezone
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

Column = NDArray[Any] | list[Any]

_SPELLED = {"Decimal": Decimal, "Digits": int, "Uuid": uuid.UUID}
# The seconds since 1970 that Python's own types can hold.
_FIRST_SECOND, _LAST_SECOND = -62_135_596_800, 253_402_300_799
_DAY = 86_400


def spelled(kind: str, text: str) -> Any:
    """The native module calls this for a value that it has as text."""
    return _SPELLED[kind](text)


def times(name: str, kind: str, seconds: NDArray[np.int64], nanos: NDArray[np.int64]) -> list[Any]:
    """The native module calls this for all of a field's times of one kind.

    Python's own types have time zones, but no nanoseconds and no years past 9999.
    """
    if kind == "Time":
        return list(map(_time_of_day, seconds.tolist(), nanos.tolist()))
    is_usual = np.all((seconds >= _FIRST_SECOND) & (seconds <= _LAST_SECOND))
    if kind == "Date":
        days = (seconds // _DAY).astype("M8[D]")
        return list(days.tolist() if is_usual else days)
    ticks = _ticks(name, seconds, nanos)
    if kind == "Duration":
        return list(ticks)
    if not is_usual or ticks.dtype != "m8[us]":
        return list(ticks.view(ticks.dtype.str.replace("m8", "M8")))
    if kind == "Timestamp":
        return list(ticks.view("M8[us]").tolist())
    return list(map(datetime(1970, 1, 1, tzinfo=timezone.utc).__add__, ticks.tolist()))


def _ticks(name: str, seconds: NDArray[np.int64], nanos: NDArray[np.int64]) -> NDArray[Any]:
    """The times as `timedelta64`, in microseconds or else in a unit that holds them all."""
    first, last = seconds.min(), seconds.max()
    ends = [(first, nanos[seconds == first].min()), (last, nanos[seconds == last].max())]
    largest = max(abs(int(whole) * 10**9 + int(part)) for whole, part in ends)
    for unit, tick in ("us", 10**3), ("ns", 1), ("ms", 10**6), ("s", 10**9):
        if not np.any(nanos % tick) and largest // tick < 2**63:
            return (seconds * (10**9 // tick) + nanos // tick).view(f"m8[{unit}]")
    raise ValueError(f"no type of NumPy holds all the times of `{name}` exactly")


def _time_of_day(seconds: int, nanos: int) -> time | str:
    """A time that Python's own type can't hold stays text."""
    if nanos % 1000 == 0 and 0 <= seconds < _DAY:
        return time(seconds // 3600, seconds // 60 % 60, seconds % 60, nanos // 1000)
    whole, nanos = divmod(abs(seconds * 10**9 + nanos), 10**9)
    clock = f"{'-' * (seconds < 0)}{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}"
    return f"{clock}.{nanos:09}" if nanos else clock


def joined(stretches: list[str | Column]) -> Column:
    """A field of files. Each stretch is a string of JSON, an array of numbers, or a list."""
    if len(stretches) == 1 and isinstance(stretches[0], np.ndarray):
        return stretches[0]
    values: list[Any] = []
    for part in stretches:
        values += (
            _parse(part)
            if isinstance(part, str)
            else part
            if isinstance(part, list)
            else part.tolist()
        )
    return column(values)


def _parse(array: str) -> list[Any]:
    """The fractions are floats, or all decimals if some have more digits."""

    def is_float(text: str) -> bool:
        return Decimal(text) in (Decimal(repr(float(text))), Decimal(f"{float(text):.17g}"))

    fractions: list[str] = []
    if re.search(r"[\d.]{17}", array):
        json.loads(array, parse_float=fractions.append)
    long = (text for text in fractions if len(text) > 16)
    return list(json.loads(array, parse_float=float if all(map(is_float, long)) else Decimal))


def column(values: list[Any]) -> Column:
    """An array, if one holds the values exactly and every data frame can read it."""
    if not values:
        # polars can't tell the type of an empty array of objects, and then can't write it.
        return np.array([], dtype=str)
    kinds = set(map(type, values))
    if kinds in ({bool}, {float}) or (
        kinds == {int} and -(2**63) <= min(values) <= max(values) < 2**63
    ):
        return np.array(values)
    present = kinds - {type(None)}
    if present == {np.timedelta64}:
        return np.array(values, dtype="m8")
    if np.datetime64 in present and present <= {np.datetime64, datetime, date}:
        utc = [v.replace(tzinfo=None) if isinstance(v, datetime) else v for v in values]
        return np.array(utc, dtype="M8")
    # polars finds the type of nulls and nested values in a list, but not in an array of objects.
    return np.array(values, dtype=object) if kinds == {str} else values
