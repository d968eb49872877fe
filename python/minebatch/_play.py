"""Games that a user's agent plays."""

from collections.abc import Callable
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _results
from ._call import Call, finish
from ._columns import refuse_mask
from ._results import Table

Agent = Callable[[NDArray[np.int8]], ArrayLike]


def play(agent: Agent, call: Call, columns: list[str] | None, batch: int) -> Table:
    if not callable(agent):
        raise TypeError(f"the agent is a function of positions, not {type(agent).__name__}")
    if batch == 0:
        raise ValueError("`batch=` is at least 1")
    (names, (values, fields, cases), results, is_scored), report = _core.play(
        call, columns, lambda positions: _moves(agent, positions), batch
    )
    finish(call, report)
    # A game is a list of any length, so it never becomes an array.
    games = {"game": results.pop("game")} if "game" in results else {}
    table = _results.table(call, values | results, fields, cases) | games
    if not is_scored.all():
        table = {name: _kept(column, is_scored) for name, column in table.items()}
    return {name: table[name] for name in [*(fields or call.with_fields), *names] if name in table}


def _kept(column: Any, is_kept: NDArray[np.bool_]) -> Any:
    return list(compress(column, is_kept)) if isinstance(column, list) else column[is_kept]


def _moves(agent: Agent, positions: NDArray[np.int8]) -> NDArray[Any]:
    """The agent's answer, as an array of a type that the native module takes."""
    shape = positions.shape
    answer = agent(positions)
    if isinstance(answer, np.ndarray):
        refuse_mask(answer)
    moves = np.asarray(answer)
    if moves.dtype.kind not in "biuf":
        raise TypeError(f"the agent must return numbers, not {type(answer).__name__}")
    if moves.shape == shape:
        is_narrow = np.can_cast(moves.dtype, np.float32)
        return np.ascontiguousarray(moves, np.float32 if is_narrow else np.float64)
    if moves.shape not in (shape[:1], (shape[0], 2)) or moves.dtype.kind == "b":
        expected = f"{(shape[0], 2)} for cells, {shape[:1]} for actions, or {shape} for values"
        found = f"{moves.dtype} of the shape {moves.shape}"
        raise ValueError(f"the agent returned {found}; expected {expected}")
    if moves.dtype.kind == "f" and not np.all((abs(moves) < 2**32) & (np.trunc(moves) == moves)):
        raise ValueError("the agent returned NaN or a fraction; cells are whole numbers, from 0")
    return np.ascontiguousarray(moves, np.int64)
