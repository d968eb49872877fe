"""Scores a model's moves against the exact odds.

usage: score_moves.py [POSITIONS]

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
    """Each number spreads its mines over its closed neighbours, and a cell takes the worst."""
    closed = np.maximum(around(positions == CLOSED).sum(axis=0), 1)
    worst = around(np.maximum(positions, 0) / closed).max(axis=0)
    return np.where(worst > 0, worst, 40 / 256)


def main(count: int) -> None:
    data = minebatch.positions(
        "intermediate", seed=1, first_click="opening", at="random", reveal="10-90%",
        columns="risk", where="closed>40", limit=count,
    )  # fmt: skip
    danger = np.where(data["position"] == CLOSED, predict(data["position"]), np.inf)
    moves = danger.reshape(count, -1).argmin(axis=1)
    risks = data["odds"].reshape(count, -1)[np.arange(count), moves]
    print(f"mean risk of the model's move: {risks.mean():.3f}")
    print(f"mean risk of the safest move:  {data['risk'].mean():.3f}")
    print(f"moves that are the safest:     {np.mean(risks <= data['risk'] + 1e-6):.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
