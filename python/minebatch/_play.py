"""Games that a user's agent plays."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _results
from ._call import Call, finish
from ._held import refuse_mask
from ._results import Table

Agent = Callable[[NDArray[np.int8]], ArrayLike]

COLUMNS = ("case", "won", "guesses", "moves", "blunders", "illegal", "opened", "ending")
_OF_GAMES = {*COLUMNS[1:], "game"}


def play(agent: Agent, call: Call, columns: list[str], batch: int) -> Table:
    if not callable(agent):
        raise TypeError(f"the agent is a function of positions, not {type(agent).__name__}")
    if batch == 0:
        raise ValueError("`batch=` is at least 1")
    for name in (name for name in ("game", "player", "reveal") if call.get(name)):
        raise ValueError(f"the agent makes every move, so `{name}=` has no use")
    for name in (name for name in columns if "/" in name and _OF_GAMES & {*name.split("/")}):
        raise ValueError(f"`{name}` is a ratio of the agent's columns; divide the arrays instead")
    _results.check_names(call, columns)
    of_boards = [name for name in columns if name not in _OF_GAMES]
    (values, fields), results, report = _core.play(
        call, of_boards, columns, lambda positions: _moves(agent, positions), batch
    )
    finish(call, report)
    games = results.pop("game", None)
    table = _results.table(call, values | results, fields)
    if games is not None:
        table["game"] = games
    order = {name: place for place, name in enumerate([*call.with_fields, *columns])}
    return dict(sorted(table.items(), key=lambda item: order.get(item[0], len(order))))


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
    if moves.shape != (shape[0], 2):
        expected = f"{(shape[0], 2)} for cells, or {shape} for a value in each cell"
        raise ValueError(f"the agent returned the shape {moves.shape}; expected {expected}")
    if moves.dtype.kind == "f" and not np.all((abs(moves) < 2**32) & (np.trunc(moves) == moves)):
        raise ValueError("the agent returned NaN or a fraction; cells are whole numbers, from 0")
    return np.ascontiguousarray(moves, np.int64)
