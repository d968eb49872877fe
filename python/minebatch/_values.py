"""Carried values of types that JSON lacks, such as dates and decimals.

They pass through the native module as objects of one key: NUL and a tag. The tag of a value from a
Parquet file is its type. A value from memory is not converted at all: it waits in a list.
"""

import json
import re
import uuid
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timezone
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

_HELD = "\0held"


def set_aside(value: Any, objects: list[Any]) -> Any:
    """A value as JSON can hold it, with each part that it can't moved to `objects`."""
    if isinstance(value, dict):
        return {key: set_aside(part, objects) for key, part in value.items()}
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind not in "mM":
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [set_aside(part, objects) for part in value]
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if value is None or isinstance(value, str | int | float):
        return value
    objects.append(value)
    return {_HELD: len(objects) - 1}


def _timestamp(text: str) -> datetime | np.datetime64:
    """Python's own type has time zones, but no nanoseconds and no years past 9999."""
    instant = np.datetime64(text.removesuffix("Z"))
    if not isinstance(moment := instant.item(), datetime):
        return instant
    return moment.replace(tzinfo=timezone.utc) if text.endswith("Z") else moment


def _duration(nanoseconds: int) -> np.timedelta64:
    if nanoseconds % 1000:
        return np.timedelta64(nanoseconds, "ns")
    return np.timedelta64(nanoseconds // 1000, "us")


_READERS: dict[str, Callable[[Any], Any]] = {
    "\0timestamp": _timestamp,
    "\0date": lambda text: np.datetime64(text).item(),
    # Python's own type has no nanoseconds, so such a time stays text.
    "\0time": lambda text: text if len(text) > 15 else time.fromisoformat(text),
    "\0duration": _duration,
    "\0decimal": Decimal,
    "\0uuid": uuid.UUID,
    "\0bytes": bytes.fromhex,
}


def parse(array: str, objects: Sequence[Any]) -> list[Any]:
    """A field's values. Its fractions are floats, or all decimals if some have more digits."""

    def is_float(text: str) -> bool:
        return Decimal(text) in (Decimal(repr(float(text))), Decimal(f"{float(text):.17g}"))

    def untag(found: dict[str, Any]) -> Any:
        tag = next(iter(found), "")
        read = objects.__getitem__ if tag == _HELD and objects else _READERS.get(tag)
        return read(found[tag]) if read else found

    fractions: list[str] = []
    if re.search(r"[\d.]{17}", array):
        json.loads(array, parse_float=fractions.append)
    long = (text for text in fractions if len(text) > 16)
    fraction = float if all(map(is_float, long)) else Decimal
    return list(json.loads(array, parse_float=fraction, object_hook=untag))


def column(values: list[Any]) -> NDArray[Any] | list[Any]:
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
