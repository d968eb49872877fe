"""Positions, games, and the kinds of table that hold boards."""

import decimal
import re
import runpy
import subprocess
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import minebatch
import minebatch.dask

ROOT = Path(__file__).parents[2]
GAMES = {"seed": 1, "first_click": "opening", "at": "random", "reveal": "10-90%"}
DATA = minebatch.positions("9x7/8-12", limit=300, columns="risk,won", **GAMES)
BOARDS = DATA["board"][:20]


def test_positions_are_what_the_command_writes(tmp_path):
    flags = "--seed 1 --first-click opening --at random --reveal 10-90% --limit 300 -c risk,won"
    line = f"cargo run --quiet --locked -- odds --random 9x7/8-12 {flags} -o {tmp_path}/a.npz"
    subprocess.run(line.split(), cwd=ROOT, check=True)
    saved = np.load(tmp_path / "a.npz")
    assert list(saved) == list(DATA)
    for name, array in DATA.items():
        assert saved[name].dtype == array.dtype and np.array_equal(saved[name], array)


def test_odds_are_shaped_as_their_input():
    found = minebatch.odds(DATA["position"], total=DATA["mines"])
    assert found.dtype == np.float32 and np.array_equal(found, DATA["odds"])
    assert np.array_equal(minebatch.odds(DATA, field="position", total="mines"), found)
    assert np.array_equal(minebatch.odds(DATA["position"][0], total=DATA["mines"][0]), found[0])
    assert minebatch.odds("#1#\n", closed="#", total=1).tolist() == [[0.5, 0, 0.5]]
    with pytest.raises(ValueError, match='`total=N` or `total="field"`'):
        minebatch.odds(DATA["position"])
    with pytest.raises(ValueError, match="2 numbers, for 300"):
        minebatch.odds(DATA["position"], total=[1, 2])


def test_columns_of_positions_and_games():
    table = minebatch.solve(DATA["position"], "risk", total=DATA["mines"])
    assert table["risk"].dtype == np.float64 and np.array_equal(table["risk"], DATA["risk"])
    assert list(minebatch.solve(DATA["position"], closed=-2))[-3:] == [
        "solutions",
        "safe",
        "forced",
    ]
    games = {"n": 3000, "seed": 1, "first_click": "safe", "columns": "won"}
    won = [minebatch.stats("9x9/20", player=name, **games) for name in ["safest", "lookahead"]]
    assert won[0]["metrics"]["won"]["mean"] < won[1]["metrics"]["won"]["mean"]
    assert minebatch.dask.stats("9x9/20", player="lookahead", threads=2, **games) == won[1]
    grouped = minebatch.stats(DATA | {"n": DATA["mines"]}, columns="mines", group_by="n")
    assert {n: group["metrics"]["mines"]["max"] for n, group in grouped["groups"].items()} == {
        n: n for n in range(8, 13)
    }


class Stream:
    def __init__(self, table):
        self.__arrow_c_stream__ = table.__arrow_c_stream__


def tables():
    table = pa.table({"board": BOARDS.tolist(), "id": range(20)})
    cells = pa.FixedSizeListArray.from_arrays(BOARDS.transpose(0, 2, 1).ravel(), 63)
    kind = pa.fixed_shape_tensor(pa.bool_(), (9, 7), permutation=(1, 0))
    tensors = pa.ExtensionArray.from_storage(kind, cells)
    yield from [Stream(table), table.to_reader(), pl.from_arrow(table).lazy(), table.to_pydict()]
    yield pa.table({"board": tensors, "id": range(20)})


def test_any_table_holds_boards():
    for table in tables():
        assert np.array_equal(minebatch.read(table), BOARDS)
    for table in tables():
        found = minebatch.solve(table, "mines", with_fields="id")
        assert found["id"].tolist() == list(range(20))
        assert np.array_equal(found["mines"], DATA["mines"][:20])
    characters = np.where(BOARDS, "*", ".")
    assert np.array_equal(minebatch.read(characters.tolist()), BOARDS)
    assert np.array_equal(minebatch.read(characters[0].tolist()), BOARDS[0])
    with pytest.raises(ValueError, match="no column `grid`"):
        minebatch.solve(pd.DataFrame(BOARDS[0]), field="grid")


def test_a_dask_frame_of_positions_can_be_saved(tmp_path):
    price = decimal.Decimal("1234567890.1234567890123")
    columns = {"grid": DATA["position"].tolist(), "n": DATA["mines"], "price": [price] * 300}
    columns |= {"tags": [[n] for n in range(300)], "late": [None] * 299 + [1]}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet", row_group_size=50)
    options = {"field": "grid", "total": "n", "with_fields": "n,price,tags,late", "threads": 2}
    frame = minebatch.dask.solve_file(tmp_path / "a.parquet", "risk", 3000, **options)
    assert frame.npartitions > 1
    frame.to_parquet(tmp_path / "out", write_index=False)
    assert len(dd.read_parquet(tmp_path / "out", dtype_backend="pyarrow").compute()) == 300
    saved = pq.read_table(tmp_path / "out").to_pydict()
    assert saved["risk"] == DATA["risk"].tolist()
    assert all(saved[name] == list(columns[name]) for name in ["n", "price", "tags", "late"])
    ranked = {"columns": "case", "top": 5, "by": "risk", **options}
    best = minebatch.dask.solve_file(tmp_path / "a.parquet", blocksize=3000, **ranked).compute()
    assert list(best["case"]) == list(
        minebatch.solve_file(tmp_path / "a.parquet", **ranked)["case"]
    )


def test_the_example_scores_moves(capsys):
    runpy.run_path(str(ROOT / "python/examples/score_moves.py"))["main"](200)
    shares = map(float, re.findall(r"(-?[\d.]+)%", capsys.readouterr().out))
    model, safest, lead, error, blunders, bad_luck = shares
    assert 50 < model < safest
    assert lead == pytest.approx(model - safest)
    assert 0 < error < -lead
    assert model + blunders + bad_luck == pytest.approx(100)


def test_moves_as_an_array():
    seen = np.array([[[-2, 1, -2, -2]]] * 2)
    for move, risks in [([[0, 0], [0, 3]], [0.5, 0]), ((0, 2), [0.5, 0.5])]:
        assert minebatch.solve(seen, "move_risk", total=1, move=move)["move_risk"].tolist() == risks
    with pytest.raises(ValueError, match="1 moves, for 2 boards"):
        minebatch.solve(seen, "move_risk", total=1, move=[[0, 0]])


def test_minus_one_is_not_taken_for_a_mine_where_nothing_is_closed():
    with pytest.raises(ValueError, match=r"`closed=`.*`as_is=True`"):
        minebatch.solve(np.array([[-1, 1, -1]]), "solutions")
    assert minebatch.solve(np.array([[-1, 2, -1]]), "solutions", as_is=True)["solutions"] == [1]


def test_a_lost_game_never_shifts_an_array():
    boards = minebatch.generate("beginner", 200, seed=1, first_click="safe")
    for call in [minebatch.counts, minebatch.odds]:
        with pytest.raises(ValueError, match="lost"):
            call(boards, reveal="80%", at=(0, 0))
        assert len(call(boards, reveal="80%", at=(0, 0), limit=100)) == 100


def test_games_need_a_first_click_rule():
    with pytest.raises(ValueError, match="first_click="):
        minebatch.stats("expert", 10, seed=1, columns="won")
