"""A position as text or as a picture, for the environment's `render`."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

# These are in the order of the cells' values, from -2 to 8.
_SYMBOLS = "?*012345678"
_GLYPHS = """
... #.# ... .#. ### ### #.# ### ### ### ###
... .#. ... ##. ..# ..# #.# #.. #.. ..# #.#
... ### ... .#. ### ### ### ### ### ..# ###
... .#. ... .#. #.. ..# ..# ..# #.# ..# #.#
... #.# ... ### ### ### ..# ### ### ..# ###
"""
_INKS = "000000 000000 000000 0000ff 007b00 ff0000 00007b 7b0000 007b7b 000000 606060"
_PAPERS = "a0a0a0 ff5050" + " e6e6e6" * 9
_LINE = "787878"
_SIDE = 16


def text(position: NDArray[np.int8]) -> str:
    """A line for each row, as the command reads positions."""
    return "".join("".join(_SYMBOLS[cell + 2] for cell in row) + "\n" for row in position.tolist())


def picture(position: NDArray[np.int8]) -> NDArray[np.uint8]:
    rows, cols = position.shape
    return _tiles()[position + 2].swapaxes(1, 2).reshape(rows * _SIDE, cols * _SIDE, 3)


@cache
def _tiles() -> NDArray[np.uint8]:
    def colours(names: str) -> NDArray[np.uint8]:
        return np.frombuffer(bytes.fromhex(names), np.uint8).reshape(-1, 1, 1, 3)

    lines = [[list(part) for part in line.split()] for line in _GLYPHS.strip().splitlines()]
    glyphs = (np.array(lines) == "#").swapaxes(0, 1).repeat(2, axis=1).repeat(2, axis=2)
    is_ink = np.pad(glyphs, [(0, 0), (3, 3), (5, 5)])[..., None]
    tiles = np.where(is_ink, colours(_INKS), colours(_PAPERS))
    tiles[:, :1] = tiles[:, :, :1] = colours(_LINE)
    return tiles
