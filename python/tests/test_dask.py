import gzip
import json
import os
import signal
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import dask
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster

import minebatch
import minebatch.dask

COLUMNS = ["case", "source", "index", "clicks", "board"]
BOARDS = minebatch.generate("4x4/3", 12, seed=1)
GRIDS = ["".join("".join(row) + "\n" for row in np.where(b, "*", ".")) for b in BOARDS]
RECT = "".join(f"4 4\n{grid}" for grid in GRIDS)
SQUARE = "12\n" + "".join(f"4\n{grid}" for grid in GRIDS)
LINKS = minebatch.solve(BOARDS, "board")["board"]

FILES = {
    "rect": RECT + "0 0\n",
    "crlf": "\ufeffTitle\n" + SQUARE.replace("\n", "\r\n\r\n"),
    "pasted answers": SQUARE + "#1 2\n4\n#2 8\n" * 3,
    "text after the end": RECT + "0 0\nField #1:\n" + RECT,
    "joined": "12\n" + (RECT + "0 0\n") * 2,
    "grids": "\n\n".join(GRIDS),
    "jsonl": "\n".join(json.dumps(board.tolist()) for board in BOARDS),
    "json array": json.dumps(BOARDS[:4].astype(int).tolist(), indent=0),
    "links": "\n".join(LINKS),
    "csv": "board\n" + "\n".join(LINKS),
    "csv with line breaks": "note,board\n" + "".join(f'"x\n1,2\n",{link}\n' for link in LINKS),
    "empty": "",
}


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield client


def check(path, blocksize, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        expected = pd.DataFrame(minebatch.solve_file(path, COLUMNS, **options))
        frame = minebatch.dask.solve_file(path, COLUMNS, blocksize, **options)
    assert frame.compute().to_dict("records") == expected.to_dict("records")
    return frame.npartitions


@pytest.mark.parametrize("name", FILES)
def test_rows_are_the_same_wherever_the_cuts_fall(name, tmp_path):
    (tmp_path / "boards").write_bytes(FILES[name].encode())
    with dask.config.set(scheduler="synchronous"):
        partitions = [check(tmp_path / "boards", size) for size in (1, 7, 20, 53, 10_000)]
    assert partitions[-1] == 1
    assert partitions[0] > 1 or name in ("json array", "csv with line breaks", "empty")


def test_digit_cells_that_look_like_headers(tmp_path):
    (tmp_path / "boards").write_text(SQUARE.replace("*", "1").replace(".", "2"))
    with dask.config.set(scheduler="synchronous"):
        for size in 3, 19, 50:
            check(tmp_path / "boards", size, mine=1, input_format="square")


def test_a_folder_on_a_cluster(client, tmp_path):
    np.save(tmp_path / "a.npy", minebatch.generate("expert", 300, seed=2))
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress(RECT.encode() * 999, compresslevel=0))
    (tmp_path / "c.md").write_text("# Notes\n")
    (tmp_path / "d.txt").write_text(SQUARE)
    assert check(tmp_path, 50_000) == 3 + 1 + 1


def test_a_bad_file_gives_the_message_of_one_process(client, tmp_path):
    (tmp_path / "bad.txt").write_text(RECT + "4 4\n..x.\n" + RECT)
    with pytest.raises(ValueError, match=r"bad\.txt:62:3: case 13: unknown cell `x`"):
        minebatch.dask.solve_file(tmp_path / "bad.txt", blocksize=100)


def test_cases_and_first_clicks_run_on_through_the_parts_of_several_files(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text(RECT)
    at = np.array([np.argwhere(~board)[n % 13] for n, board in enumerate([*BOARDS] * 2)])
    options = {"columns": "case,start_row,start_col", "where": "case>9", "at": at}
    with dask.config.set(scheduler="synchronous"):
        found = minebatch.dask.solve_file(tmp_path, blocksize=60, **options).compute()
        assert found.to_numpy().tolist() == np.c_[10:25, at[9:] + 1].tolist()
        at[20] = 9
        with pytest.raises(ValueError, match=r"b\.txt.*case 21: the first click"):
            minebatch.dask.solve_file(tmp_path, blocksize=60, **options).compute()


def test_progress_points_to_dasks_own(tmp_path):
    (tmp_path / "boards.txt").write_text(RECT)
    with pytest.warns(UserWarning, match="Dask's own progress bar"):
        minebatch.dask.solve_file(tmp_path, progress=True)


def test_stats_equal_those_of_one_process(client):
    options = {"seed": 3, "skip": 5, "columns": "clicks,islands", "where": "openings>9"}
    found = minebatch.dask.stats("expert", 10_001, boards_per_task=200, **options)
    assert found == minebatch.stats("expert", 10_001, **options)
    assert minebatch.dask.stats("expert", 0) == minebatch.stats("expert", 0)


def test_a_worker_is_killed_mid_run(client):
    worker, pid = next(iter(client.run(os.getpid).items()))
    job = ("expert", 20_000_000, 4)
    with ThreadPoolExecutor() as pool:
        result = pool.submit(minebatch.dask.stats, *job, boards_per_task=500_000)
        while not (client.has_what().get(worker) and client.processing().get(worker)):
            assert not result.done()
            time.sleep(0.01)
        os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        assert not result.done()
        assert result.result(timeout=120) == minebatch.stats(*job)


def test_a_rewritten_file_gives_new_results(client, tmp_path):
    path = tmp_path / "board.txt"
    path.write_text("1 3\n...\n")
    before = minebatch.dask.solve_file(path, ["clicks"]).persist()
    assert before.compute().clicks.tolist() == [1]
    path.write_text("1 3\n.*.\n")
    assert minebatch.dask.solve_file(path, ["clicks"]).compute().clicks.tolist() == [2]


@pytest.mark.parametrize("stats", [minebatch.stats, minebatch.dask.stats])
def test_a_first_click_that_nothing_uses_warns(stats):
    with pytest.warns(UserWarning, match="`first_click=`"):
        stats("beginner", 10, 1, at=(3, 3))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert (
            stats("beginner", 10, 1, at=(3, 4), columns="start_col", first_click="safe")["metrics"][
                "start_col"
            ]["max"]
            == 5
        )


def test_a_ratio_is_a_column_of_floats(tmp_path):
    (tmp_path / "boards.txt").write_text(RECT)
    frame = minebatch.dask.solve_file(tmp_path / "boards.txt", "clicks/mines", blocksize=60)
    ratios = frame.compute(scheduler="sync")["clicks/mines"]
    assert ratios.dtype == np.float64
    assert list(ratios) == list(minebatch.solve(BOARDS, "clicks/mines")["clicks/mines"])


def test_a_frame_with_fields_and_text_is_saved(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"id": "a", "n": 1, "board": [[0, 1]]}\n' * 3)
    frame = minebatch.dask.solve_file(path, "source,board", with_fields="id,n", blocksize=40)
    frame.to_parquet(tmp_path / "out")
    assert pd.read_parquet(tmp_path / "out")["id"].tolist() == ["a"] * 3


def test_a_run_in_pieces_is_whole_or_fails(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"board": [[0, 1]]}\n' * 50 + '{"id": 7, "board": [[1]]}\n')
    (tmp_path / "notes.md").write_text("Some notes\n")
    with pytest.warns(UserWarning, match="passed over 1 file of no known format: .*notes.md"):
        frame = minebatch.dask.solve_file(tmp_path, "case", 200, with_fields="id").compute()
    assert frame["id"].dropna().tolist() == [7]
    with pytest.raises(ValueError, match="no record has the field `ID`"):
        minebatch.dask.solve_file(tmp_path, "case", 200, with_fields="ID")
    (tmp_path / "b.txt").write_text("x..\n..*\n")
    (tmp_path / "c.txt").write_text("*..\n")
    with pytest.raises(ValueError, match=r"b.txt:1:1: unknown cell"):
        minebatch.dask.solve_file(tmp_path)
