"""Minesweeper for Gymnasium, as `"minebatch.gym:Minesweeper-v0"`. It needs the `gym` extra.

An observation is the position as `int8`: -2 is a closed cell, and -1 the mine that ends a game. An
action is `row * cols + col`. The reward is 1 for a win, -1 for a mine, and otherwise 0. A click on
an open cell changes nothing, and a game is truncated after as many steps as it has cells.

`reset(seed=S)` starts at case 1 of `minebatch gen --seed S`. Each episode takes the next case, with
its first click made, and `info["case"]` names it. A case which that click ends is passed over.
"""

import secrets
from functools import partial
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._sources import FirstClick, whole

Position = NDArray[np.int8]
Info = dict[str, Any]
Start = tuple[int, int] | Literal["random"]


class _Games:
    """What the single and the vector environment share."""

    def __init__(self, count: int, board: str, first_click: FirstClick, at: Start) -> None:
        cell = None if isinstance(at, str) and at == "random" else _cell(at)
        self._make = partial(_core.Episodes, board, first_click, cell, count)
        self.episodes = self._make(secrets.randbits(64))
        self._count, self._has_begun = count, False
        rows, cols = self.episodes.shape()
        self.observation_space = spaces.Box(-2, 8, (rows, cols), np.int8)
        self.action_space: spaces.Space[Any] = spaces.Discrete(rows * cols)

    def reset(self, seed: int | None) -> Position:
        if seed is not None:
            self.episodes = self._make(whole(seed, "seed"))
        positions = self.episodes.restart()
        self._has_begun = True
        return positions

    def step(
        self, actions: ArrayLike, restarts: bool
    ) -> tuple[Position, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_]]:
        if not self._has_begun:
            raise gymnasium.error.ResetNeeded("call `reset` before `step`")
        cells = np.asarray(actions)
        if cells.dtype.kind not in "iu" or cells.shape != (self._count,):
            found = f"{cells.dtype} of the shape {cells.shape}"
            raise ValueError(f"expected one integer action for each game, not {found}")
        return self.episodes.step(np.ascontiguousarray(cells, np.int64), restarts)


def _cell(at: Any) -> tuple[int, int]:
    if np.shape(at) != (2,):
        raise ValueError('`at=` is a row and a column, or "random"')
    return whole(at[0], "at"), whole(at[1], "at")


class MinesweeperEnv(gymnasium.Env[Position, Any]):
    """One game at a time. `board` is a spec of one size, such as "expert" or "8x8/10"."""

    def __init__(
        self, board: str = "beginner", first_click: FirstClick = "safe", at: Start = (0, 0)
    ) -> None:
        self._games = _Games(1, board, first_click, at)
        self.observation_space = self._games.observation_space
        self.action_space = self._games.action_space

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Position, Info]:
        super().reset(seed=seed)
        return self._games.reset(seed)[0], self._info()

    def step(self, action: Any) -> tuple[Position, float, bool, bool, Info]:
        positions, rewards, ended, cut = self._games.step([action], restarts=False)
        return positions[0], float(rewards[0]), bool(ended[0]), bool(cut[0]), self._info()

    def _info(self) -> Info:
        return {"case": int(self._games.episodes.cases()[0])}


class MinesweeperVectorEnv(VectorEnv[Position, Any, NDArray[Any]]):
    """Many games in step. One that has ended ignores its next action, and starts a new episode."""

    def __init__(
        self,
        num_envs: int = 1,
        board: str = "beginner",
        first_click: FirstClick = "safe",
        at: Start = (0, 0),
    ) -> None:
        self.num_envs = whole(num_envs, "num_envs")
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self._games = _Games(self.num_envs, board, first_click, at)
        self.single_observation_space = self._games.observation_space
        self.single_action_space = self._games.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Position, Info]:
        if options and "reset_mask" in options:
            raise ValueError("games start again by themselves, so `reset_mask` is not supported")
        super().reset(seed=seed)
        return self._games.reset(seed), self._info()

    def step(self, actions: Any) -> tuple[Position, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        return *self._games.step(actions, restarts=True), self._info()

    def _info(self) -> Info:
        return {"case": self._games.episodes.cases(), "_case": np.ones(self.num_envs, np.bool_)}


gymnasium.register(
    "Minesweeper-v0",
    entry_point=f"{__name__}:MinesweeperEnv",
    vector_entry_point=f"{__name__}:MinesweeperVectorEnv",
)
