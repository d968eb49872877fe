"""Times `minebatch.solve` beside a loop over OpenCV, on a million Expert boards in an array.

Needs `pip install opencv-python-headless`.
"""

import statistics
import time

import cv2
import numpy as np
from numpy.typing import NDArray

import minebatch

BLOCK = np.ones((3, 3), np.uint8)


def opencv_clicks(mines: NDArray[np.uint8]) -> int:
    zeros = 1 - cv2.dilate(mines, BLOCK)
    openings = cv2.connectedComponents(zeros, connectivity=8)[0] - 1
    return openings + mines.size - cv2.countNonZero(cv2.dilate(zeros, BLOCK) | mines)


def main() -> None:
    boards = minebatch.generate("expert", 1_000_000, seed=1).view(np.uint8)
    ours, theirs = [], []
    # The two take turns, and OpenCV gets through the array once in all.
    for share in np.array_split(np.arange(len(boards)), 10):
        start = time.perf_counter()
        clicks = minebatch.solve(boards, ["clicks"])["clicks"]
        middle = time.perf_counter()
        expected = [opencv_clicks(boards[index]) for index in share]
        ours.append(middle - start)
        theirs.append(10 * (time.perf_counter() - middle))
        assert clicks[share].tolist() == expected
    us, them = statistics.median(ours), statistics.median(theirs)
    print(f"minebatch {us:.3f} s, OpenCV {cv2.__version__} {them:.1f} s: {them / us:.0f} times")


if __name__ == "__main__":
    main()
