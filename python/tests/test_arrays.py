import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import minebatch

DATA = Path(__file__).parents[2] / "data"
BOARDS = np.random.default_rng(1).random((200, 7, 11)) < 0.12
COLUMNS = ["case", "mines", "clicks", "openings", "board"]


def neighbours(cells):
    padded = np.pad(cells.astype(np.int8), [(0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
    return windows.sum(axis=(3, 4)) - cells


def naive_clicks(mines):
    counts = neighbours(mines[None])[0]
    closed = {cell for cell in np.ndindex(mines.shape) if not mines[cell]}
    clicks = 0
    for seed in sorted(closed, key=lambda cell: counts[cell]):
        clicks += seed in closed
        stack = [seed]
        while stack:
            row, col = cell = stack.pop()
            if cell in closed:
                closed.remove(cell)
                if counts[cell] == 0:
                    stack += [(row + r, col + c) for r in (-1, 0, 1) for c in (-1, 0, 1)]
    return clicks


def same(a, b):
    pd.testing.assert_frame_equal(pd.DataFrame(a), pd.DataFrame(b))


def test_solve_matches_a_flood_fill():
    table = minebatch.solve(BOARDS)
    assert list(table) == ["case", "rows", "cols", "mines", "clicks"]
    assert table["clicks"].tolist() == [naive_clicks(board) for board in BOARDS]
    assert table["mines"].tolist() == BOARDS.sum(axis=(1, 2)).tolist()
    assert minebatch.solve(BOARDS[3], "3BV")["clicks"].tolist() == [table["clicks"][3]]
    assert len(minebatch.solve(BOARDS[:0])["clicks"]) == 0
    kept = minebatch.solve(BOARDS, "case", where="clicks>=20")["case"]
    assert kept.tolist() == table["case"][table["clicks"] >= 20].tolist()


@pytest.mark.parametrize("element", ["?", "u1", "i1", ">i2", "u4", "i8", "f2", ">f4", "f8"])
@pytest.mark.parametrize("order", "CF")
def test_every_type_and_order_in_memory_and_in_files(element, order, tmp_path):
    expected = minebatch.solve(BOARDS, COLUMNS)
    boards = BOARDS.astype(element, order=order)
    same(minebatch.solve(boards, COLUMNS), expected)
    np.save(tmp_path / "boards.npy", boards)
    same(minebatch.solve_file(tmp_path / "boards.npy", COLUMNS), expected)
    if element != "?":
        solved = np.where(BOARDS, 9, neighbours(BOARDS)).astype(element)
        same(minebatch.solve(solved, COLUMNS, mine=9), expected)


def test_strided_views():
    for view in BOARDS[::3, ::-1, 1::2], BOARDS.transpose(0, 2, 1), BOARDS[:, :, 0]:
        same(minebatch.solve(view, COLUMNS), minebatch.solve(view.tolist(), COLUMNS))


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's peak resident memory")
@pytest.mark.parametrize("element", ["bool", "uint8"])
def test_contiguous_input_is_not_copied(element, tmp_path):
    """A process of its own shows copies on either side, in Python or in Rust."""
    script = f"""
import numpy as np, minebatch
def peak():
    status = open("/proc/self/status").read()
    return 1024 * int(status.split("VmHWM:")[1].split()[0])
boards = np.ones((400_000, 16, 30), "{element}")
boards.flags.writeable = False
for job in (lambda: minebatch.solve(boards, columns=["mines"], threads=2), boards.copy):
    before = peak()
    job()
    print((peak() - before) / boards.nbytes)
"""
    shares = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    solved, copied = map(float, shares.split())
    assert solved < 0.3 and copied > 0.6


def test_a_ratio_is_a_column_of_floats():
    boards = np.array([[[1, 0, 1, 1]], [[0, 0, 0, 0]]])
    ratios = minebatch.solve(boards, columns=["clicks/mines"])["clicks/mines"]
    assert np.array_equal(ratios, [0.333333, np.nan], equal_nan=True)
    stats = minebatch.stats(boards, columns=["clicks/mines"])
    assert stats["boards"] == 2
    assert stats["metrics"]["clicks/mines"]["histogram"] == {0.333333: 1}
    assert list(minebatch.stats(boards, group_by="clicks/mines")["groups"]) == [0.333333, None]


def test_counts():
    expected = neighbours(BOARDS)
    assert minebatch.counts(BOARDS).dtype == np.int8
    assert np.array_equal(minebatch.counts(BOARDS), np.where(BOARDS, -1, expected))
    assert np.array_equal(minebatch.counts(BOARDS, "count"), expected)
    assert np.array_equal(minebatch.counts(BOARDS[0], 9), np.where(BOARDS, 9, expected)[0])
    assert minebatch.counts(BOARDS[:0]).shape == (0, 7, 11)


def test_generate_gives_the_boards_of_the_command():
    boards = minebatch.generate("beginner", 4, seed=1)
    assert boards.dtype == bool
    assert np.array_equal(boards, np.load(DATA / "beginner.npy"))
    assert np.array_equal(minebatch.generate("beginner", 2, seed=1, skip=2), boards[2:])
    assert minebatch.generate("expert", 0).shape == (0, 16, 30)
    assert not minebatch.generate("9x9/70", 50, first_click="opening", at=(4, 4))[:, 3:6, 3:6].any()


def test_stats_of_a_spec_an_array_and_a_file():
    boards = minebatch.generate("expert", 1e4, seed=2)
    clicks = minebatch.solve(boards)["clicks"]
    stats = minebatch.stats("expert", 10_000, seed=2)
    assert stats == minebatch.stats(boards)
    metric = stats["metrics"]["clicks"]
    assert (metric["mean"], metric["sd"]) == pytest.approx((clicks.mean(), clicks.std()))
    assert metric["percentiles"][95] == np.percentile(clicks, 95, method="inverted_cdf")
    assert minebatch.stats(DATA / "square.txt")["metrics"]["clicks"]["histogram"] == {2: 1, 8: 1}


def test_solve_file_options(tmp_path):
    expected = pd.read_csv(DATA / "expected/three.csv")
    same(minebatch.solve_file(DATA / "records.jsonl", field="meta.grid", mine=-1), expected)
    same(minebatch.solve_file([DATA / "grids.txt"], input_format="grids"), expected)
    with pytest.raises(ValueError, match="never occurs"):
        minebatch.solve_file(DATA / "rect.txt", mine="M")
    with pytest.raises(FileNotFoundError):
        minebatch.solve_file(tmp_path / "missing")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: minebatch.solve([[0, 2]]), "case 1: row 1, column 2 is 2, not 0 or 1"),
        (lambda: minebatch.solve([[0.5, np.nan]]), "is 0.5"),
        (lambda: minebatch.solve([0, 1]), "shape"),
        (lambda: minebatch.solve([["*", "x"]]), "unknown cell `x`"),
        (lambda: minebatch.solve(BOARDS, ["nope"]), "unknown column"),
        (lambda: minebatch.solve_file(DATA / "records.jsonl"), "records.jsonl:1:1: .*`field=`"),
        (lambda: minebatch.counts(BOARDS, 300), "-128 to 127"),
        (lambda: minebatch.generate("3x3/10"), "too many mines"),
        (lambda: minebatch.generate("3-9/1", 50, seed=1), "one shape"),
        (lambda: minebatch.generate("expert", -1), "whole number"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_stops_an_endless_job():
    def interrupt():  # Only runs if the job has released the GIL.
        time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        minebatch.stats("expert", 1e15, seed=1)


def test_a_masked_array_is_refused():
    board = np.ma.masked_equal([[0, 1], [0, 0]], 1)
    for boards in [board, [board], [list(board)], {"board": board[None]}, [{"board": board}]]:
        with pytest.raises(ValueError, match="masked array"):
            minebatch.solve(boards)
    assert minebatch.solve(np.ma.array(board.data))["mines"].tolist() == [1]


def test_a_permuted_tensor_reads_alike_from_every_frame():
    boards = minebatch.generate("5x3/4", 6, seed=1).astype(np.int8)
    stored = boards.transpose(0, 2, 1).reshape(6, -1)
    kind = pa.fixed_shape_tensor(pa.int8(), [5, 3], permutation=[1, 0])
    column = pa.ExtensionArray.from_storage(kind, pa.array(stored.tolist(), kind.storage_type))
    table = pa.table({"board": column, "id": range(6)})
    for frame in [table, pl.from_arrow(table), table.to_pandas(types_mapper=pd.ArrowDtype)]:
        for source in [frame, frame["board"]]:
            assert np.array_equal(minebatch.read(source), boards)
        found = minebatch.solve(frame, "board", with_fields="id")["board"]
        assert np.array_equal(found, minebatch.solve(boards, "board")["board"])
