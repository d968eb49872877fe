"""Minesweeper for Gymnasium, as `"minebatch.gym:Minesweeper-v0"`. It needs the `gym` extra.

An observation is the position as `int8`: -2 is a closed cell, and -1 the mine that ends a game. An
action is `row * cols + col`. A click on an open cell changes nothing.

`reset(seed=S)` starts at case 1 of `minebatch gen --seed S`, and `options={"case": N}` at case N.
Each episode takes the next case, with its first click made, and `info["case"]` names it. A case
which that click ends is passed over.

Both environments take these arguments:

- `board`: a spec of one size, such as "expert" or "8x8/10"; or an array of layouts, which are
  taken in a cycle.
- `first_click`: the rule for the first click on generated boards.
- `at`: that click's row and column. For a spec it may be "random", and for layouts an array with a
  cell for each.
- `rewards`: any of `{"win": 1, "mine": -1, "safe": 0, "idle": 0}`. `safe` is a click that goes on
  with the game, and `idle` one on an open cell.
- `max_episode_steps`: when a game is truncated. The default is its number of cells.
- `render_mode`: "ansi" or "rgb_array".
"""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from . import _core, _render, read
from ._sources import FirstClick, whole

Position = NDArray[np.int8]
Info = dict[str, Any]

_REWARDS = {"win": 1.0, "mine": -1.0, "safe": 0.0, "idle": 0.0}
_RENDERERS = {"ansi": _render.text, "rgb_array": _render.picture}
_METADATA = {"render_modes": list(_RENDERERS), "render_fps": 4}


class _Games:
    """What the single and the vector environment share."""

    def __init__(
        self,
        count: int,
        board: Any,
        first_click: FirstClick,
        at: Any,
        rewards: Mapping[str, float] | None,
        max_episode_steps: int | None,
        render_mode: str | None,
    ) -> None:
        for name in dict(rewards or {}).keys() - _REWARDS.keys():
            raise ValueError(f"there is no reward {name!r}; choose from {', '.join(_REWARDS)}")
        if render_mode not in (None, *_RENDERERS):
            raise ValueError(f'`render_mode=` is "ansi" or "rgb_array", not {render_mode!r}')
        steps = None if max_episode_steps is None else whole(max_episode_steps, "max_episode_steps")
        if steps == 0:
            raise ValueError("`max_episode_steps=` is at least 1")
        given = _spec(board, first_click, at) if isinstance(board, str) else _layouts(board, at)
        self._arguments = given, count, steps, _REWARDS | dict(rewards or {})
        self.episodes = _core.Episodes(*self._arguments)
        self._count, self._render_mode = count, render_mode
        # The seed of the games under way, and the `np_random` that was in use when it was set.
        self._seed: int | None = None
        self._random: np.random.Generator | None = None
        rows, cols = self.episodes.shape()
        self.observation_space = spaces.Box(-2, 8, (rows, cols), np.int8)
        self.action_space: spaces.Space[Any] = spaces.Discrete(rows * cols)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"episodes": None if self._seed is None else self.episodes.state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"episodes": _core.Episodes(*state["_arguments"])}
        if self._seed is not None:
            self.episodes.seed(self._seed)
            self.episodes.restore(state["episodes"])

    def reset(
        self, seed: int | None, random: np.random.Generator, options: Info | None
    ) -> Position:
        for name in dict(options or {}).keys() - {"case"}:
            raise ValueError(f'`reset` has no option {name!r}; the only one is "case"')
        if seed is None and random is not self._random:
            seed = int(random.integers(2**64, dtype=np.uint64))
        if seed is not None:
            self.episodes.seed(whole(seed, "seed"))
        if options:
            self.episodes.jump_to(whole(options["case"], "case"))
        positions = self.episodes.restart(only_ended=False)
        self._seed, self._random = self._seed if seed is None else seed, random
        return positions

    def step(
        self, actions: ArrayLike, restarts: bool
    ) -> tuple[Position, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_]]:
        cells = np.asarray(actions)
        if cells.dtype.kind not in "iu" or cells.shape != (self._count,):
            found = f"{cells.dtype} of the shape {cells.shape}"
            raise ValueError(f"expected one integer action for each game, not {found}")
        return self._begun().step(np.ascontiguousarray(cells, np.int64), restarts)

    def masks(self) -> NDArray[np.bool_]:
        return np.equal(self._begun().positions().reshape(self._count, -1), -2)

    def frames(self) -> tuple[Any, ...] | None:
        if self._render_mode is None:
            return None
        return tuple(map(_RENDERERS[self._render_mode], self._begun().positions()))

    def _begun(self) -> _core.Episodes:
        if self._seed is None:
            raise gymnasium.error.ResetNeeded("call `reset` first")
        return self.episodes


def _spec(spec: str, first_click: FirstClick, at: Any) -> tuple[str, str, tuple[int, int] | None]:
    if isinstance(at, str) and at == "random":
        return spec, first_click, None
    if np.shape(at) != (2,):
        raise ValueError('`at=` is a row and a column, or "random"')
    return spec, first_click, (whole(at[0], "at"), whole(at[1], "at"))


def _layouts(boards: Any, at: Any) -> tuple[NDArray[np.bool_], NDArray[np.uint64]]:
    mines, cells = read(boards), np.asarray(at)
    if isinstance(mines, list):
        raise ValueError("an environment's boards have one shape, and these have several")
    mines = mines[None] if mines.ndim == 2 else mines
    if mines.ndim != 3:
        raise ValueError(f"`board=` has the shape {mines.shape}; expected (boards, rows, cols)")
    if cells.shape not in ((2,), (len(mines), 2)) or cells.dtype.kind not in "iu":
        raise ValueError("for layouts, `at=` is a row and a column, or an array with those of each")
    if np.any((cells < 0) | (cells >= mines.shape[1:])):
        raise ValueError(f"`at=` counts from 0, and must be inside the shape {mines.shape[1:]}")
    return mines, np.broadcast_to(cells, (len(mines), 2)).astype(np.uint64)


class MinesweeperEnv(gymnasium.Env[Position, Any]):
    """One game at a time."""

    metadata = _METADATA

    def __init__(
        self,
        board: str | ArrayLike = "beginner",
        first_click: FirstClick = "safe",
        at: str | ArrayLike = (0, 0),
        *,
        rewards: Mapping[str, float] | None = None,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        self._games = _Games(1, board, first_click, at, rewards, max_episode_steps, render_mode)
        self.render_mode = render_mode
        self.observation_space = self._games.observation_space
        self.action_space = self._games.action_space

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Position, Info]:
        super().reset(seed=seed)
        return self._games.reset(seed, self.np_random, options)[0], self._info()

    def step(self, action: Any) -> tuple[Position, float, bool, bool, Info]:
        positions, rewards, ended, cut = self._games.step([action], restarts=False)
        return positions[0], float(rewards[0]), bool(ended[0]), bool(cut[0]), self._info()

    def action_masks(self) -> NDArray[np.bool_]:
        """Whether each action's cell is closed."""
        return self._games.masks().ravel()

    def render(self) -> Any:
        return (self._games.frames() or [None])[0]

    def _info(self) -> Info:
        return {"case": int(self._games.episodes.cases()[0])}


class MinesweeperVectorEnv(VectorEnv[Position, Any, NDArray[Any]]):
    """Many games in step.

    By default a game that has ended ignores its next action, and starts a new episode. With
    `autoreset_mode=AutoresetMode.SAME_STEP` it starts at once, and `info["final_obs"]` has its end.
    """

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        board: str | ArrayLike = "beginner",
        first_click: FirstClick = "safe",
        at: str | ArrayLike = (0, 0),
        *,
        rewards: Mapping[str, float] | None = None,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        is_name = autoreset_mode in AutoresetMode.__members__
        mode = AutoresetMode[str(autoreset_mode)] if is_name else AutoresetMode(autoreset_mode)
        if mode == AutoresetMode.DISABLED:
            raise ValueError("games start again by themselves; choose NEXT_STEP or SAME_STEP")
        self.num_envs = count = whole(num_envs, "num_envs")
        self.metadata = self.metadata | {"autoreset_mode": mode}
        self._games = _Games(count, board, first_click, at, rewards, max_episode_steps, render_mode)
        self.autoreset_mode, self.render_mode = mode, render_mode
        self.single_observation_space = self._games.observation_space
        self.single_action_space = self._games.action_space
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Position, Info]:
        super().reset(seed=seed)
        return self._games.reset(seed, self.np_random, options), self._info()

    def step(self, actions: Any) -> tuple[Position, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        is_next_step = self.autoreset_mode == AutoresetMode.NEXT_STEP
        positions, rewards, ended, cut = self._games.step(actions, restarts=is_next_step)
        if is_next_step or not (is_done := ended | cut).any():
            return positions, rewards, ended, cut, self._info()
        last = np.full(self.num_envs, None, object)
        last[is_done] = np.fromiter(positions[is_done], object)
        cases = {"case": self._games.episodes.cases() * is_done, "_case": is_done.copy()}
        final = {
            "final_obs": last,
            "_final_obs": is_done,
            "final_info": cases,
            "_final_info": is_done.copy(),
        }
        positions[is_done] = self._games.episodes.restart(only_ended=True)
        return positions, rewards, ended, cut, final | self._info()

    def action_masks(self) -> NDArray[np.bool_]:
        """For each game, whether each action's cell is closed."""
        return self._games.masks()

    def render(self) -> tuple[Any, ...] | None:
        return self._games.frames()

    def _info(self) -> Info:
        return {"case": self._games.episodes.cases(), "_case": np.ones(self.num_envs, np.bool_)}


gymnasium.register(
    "Minesweeper-v0",
    entry_point=f"{__name__}:MinesweeperEnv",
    vector_entry_point=f"{__name__}:MinesweeperVectorEnv",
)
