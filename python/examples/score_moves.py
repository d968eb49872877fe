"""Measures a model's win rate beside that of the built-in player, on the same boards.

usage: score_moves.py [GAMES]

The model here looks at one number at a time. Put your own in `predict`.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

import minebatch

CLOSED = -2


def around(grids: NDArray[Any]) -> NDArray[Any]:
    """Each cell's 3 by 3 block, along a new first axis."""
    _, rows, cols = grids.shape
    padded = np.pad(grids, ((0, 0), (1, 1), (1, 1)))
    return np.stack([padded[:, r : r + rows, c : c + cols] for r in range(3) for c in range(3)])


def predict(positions: NDArray[np.int8]) -> NDArray[np.float64]:
    """A value for each cell. `play` clicks the closed cell with the least."""
    closed, numbers = positions == CLOSED, np.maximum(positions, 0)
    share = numbers / np.maximum(around(closed).sum(axis=0), 1)
    mines = closed & (around(share).max(axis=0) == 1)
    is_met = (numbers > 0) & (around(mines).sum(axis=0) == numbers)
    worst = around(share).max(axis=0)
    danger = np.where(worst > 0, worst, 10 / 81)
    return np.where(around(is_met).any(axis=0) & ~mines, 0, danger)


def main(games: int) -> None:
    model = minebatch.play(predict, "beginner", games, seed=1, first_click="safe")
    boards = minebatch.generate("beginner", games, seed=1, first_click="safe")
    safest = minebatch.solve(boards, "won", at=(0, 0))
    # Both play the same boards, so the games are compared in pairs, which cancels much of the luck.
    lead = model["won"] - safest["won"]
    error = lead.std(ddof=1) / np.sqrt(games)
    print(f"the model wins {model['won'].mean():.1%}, and `safest` {safest['won'].mean():.1%}")
    print(f"the difference is {lead.mean():+.1%}, with a standard error of {error:.1%}")
    print(f"lost by a blunder: {np.mean(model['ending'] == 'blunder'):.1%}")
    print(f"lost by bad luck:  {np.mean(model['ending'] == 'guess'):.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
