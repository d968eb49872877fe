"""Columns of data frames as input, and the command's options."""

import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import minebatch
import minebatch.dask

BOARDS = minebatch.generate("9x7/8", 300, seed=1, first_click="opening", at=(2, 3))
LINKS = minebatch.solve(BOARDS, "board")["board"]
MIXED = [BOARDS[0], BOARDS[1, :4], BOARDS[2].T]
HOLDERS = {
    "list": list,
    "arrow": pa.array,
    "chunks": lambda values: pa.chunked_array([values[:1], values[1:]]),
    "slice": lambda values: pa.array([values[-1], *values])[1:],
    "polars": pl.Series,
    "pandas": pd.Series,
    "pandas from arrow": lambda values: pa.array(values).to_pandas(),
    "pandas on arrow": lambda values: pa.array(values).to_pandas(types_mapper=pd.ArrowDtype),
}


def same(found, expected):
    return len(found) == len(expected) and all(map(np.array_equal, found, expected))


@pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)
@pytest.mark.parametrize("boards", [BOARDS[:5], MIXED], ids=["equal", "mixed"])
@pytest.mark.parametrize("kind", ["bool", "int", "link", "rows"])
def test_every_holder_of_boards(hold, boards, kind):
    spell = {
        "bool": lambda board: board.tolist(),
        "int": lambda board: board.astype(int).tolist(),
        "link": lambda board: minebatch.solve(board, "board")["board"][0],
        "rows": lambda board: ["".join(row) for row in np.where(board, "*", ".")],
    }[kind]
    column = hold([spell(board) for board in boards])
    clicks = [minebatch.solve(board)["clicks"][0] for board in boards]
    assert minebatch.solve(column)["clicks"].tolist() == clicks
    assert same(minebatch.counts(column, 9), [minebatch.counts(board, 9) for board in boards])
    if (hold, kind) != (list, "rows"):
        assert same(minebatch.read(column), boards)
        assert minebatch.stats(column)["metrics"]["clicks"]["max"] == max(clicks)


@pytest.mark.parametrize("hold", [list, pa.array, pl.Series, pd.Series])
def test_a_missing_board_is_a_bad_one(hold):
    column = hold([[[0, 1]], None, [[0, 0]]])
    with pytest.raises(ValueError, match="case 2"):
        minebatch.solve(column)
    with pytest.warns(UserWarning, match="skipped .*case 2") as caught:
        assert minebatch.solve(column, keep_going=True)["case"].tolist() == [1, 3]
    assert caught[0].filename == __file__


def test_other_shapes_of_input(tmp_path, monkeypatch):
    assert same(minebatch.read(MIXED), MIXED)
    assert same(minebatch.read(LINKS), BOARDS)
    assert same(minebatch.counts(LINKS[0]), minebatch.counts(BOARDS[0]))
    assert same(minebatch.read(pl.Series(BOARDS)), BOARDS)
    assert same(minebatch.read(BOARDS.reshape(300, -1), shape=(7, 9)), BOARDS)
    assert same(minebatch.read(pa.array(BOARDS.reshape(300, -1).tolist()), shape=(7, 9)), BOARDS)
    monkeypatch.chdir(tmp_path)
    assert minebatch.stats("b=22&m=g")["boards"] == 1
    Path("b=22&m=g").write_text("..\n\n.*\n")
    assert minebatch.stats("b=22&m=g")["boards"] == 2


@pytest.mark.parametrize("hold", [hold for name, hold in HOLDERS.items() if name != "list"])
def test_a_column_of_flat_lists_is_not_one_board(hold):
    column = hold(BOARDS[:7].reshape(7, -1).tolist())
    assert same(minebatch.read(column, shape=(7, 9)), BOARDS[:7])
    for shape in None, (7, 63):
        with pytest.raises(ValueError, match=r"case 1.*`shape=`"):
            minebatch.solve(column, shape=shape)


def test_tensors_iterators_and_bytes(tmp_path):
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(BOARDS.astype(np.int8))
    np.save(tmp_path / "a.npy", BOARDS)
    encoded = [link.encode() for link in LINKS]
    for source in tensors, pa.chunked_array([tensors]), iter(LINKS), tmp_path.glob("*"), encoded:
        assert same(minebatch.read(source), BOARDS)


@pytest.mark.parametrize("hold", [list, pa.Table.from_pylist, pl.DataFrame, pd.DataFrame])
def test_records_in_memory(hold):
    rows = [
        {"id": n, "grid": board.tolist(), "mines": np.argwhere(board).tolist(), "at": [2, 3]}
        for n, board in enumerate(BOARDS[:9])
    ]
    found = minebatch.solve(hold(rows), "logic", field="grid", at_field="at", with_fields="id")
    assert same(found["logic"], minebatch.solve(BOARDS[:9], "logic", at=(2, 3))["logic"])
    assert found["id"].tolist() == list(range(9))
    assert same(minebatch.read(hold(rows), pairs="mines", shape=(7, 9)), BOARDS[:9])
    with pytest.raises(ValueError, match=r"`board`.*`field=`"):
        minebatch.solve(hold(rows))


@pytest.mark.parametrize(
    "values", [[1, None], [None, "a"], [True, None], [[1], [2, 3]], [{"a": 1}, {"a": 2}]]
)
def test_carried_nulls_and_nested_values_can_be_written(values):
    rows = [{"x": value, "board": [[0, 1], [0, 0]]} for value in values]
    file = io.BytesIO()
    pl.DataFrame(minebatch.solve(rows, with_fields="x")).write_parquet(file)
    assert pl.read_parquet(file.getvalue())["x"].to_list() == values


def test_a_table_of_numbers_is_one_board_and_pairs_are_never_cells():
    for table in pd.DataFrame(BOARDS[0]), pl.DataFrame(BOARDS[0], orient="row"):
        assert same(minebatch.read(table), BOARDS[0])
    for pairs in [[[0, 1], [1, 0]]], pl.Series([[[0, 1], [1, 0]]]), np.array([[[0, 1], [1, 0]]]):
        assert minebatch.solve(pairs, "board", pairs="m", shape=(3, 3))["board"] == ["b=33&m=a0"]


def test_first_clicks():
    starts = np.array([np.argwhere(~board)[n % 20] for n, board in enumerate(BOARDS)])
    found = minebatch.solve(BOARDS, "stuck,start_row,start_col", at=starts)
    assert same(np.c_[found["start_row"], found["start_col"]], starts + 1)
    for n in range(20):
        assert minebatch.solve(BOARDS[n], "stuck", at=starts[n])["stuck"][0] == found["stuck"][n]
    best = minebatch.solve(BOARDS, "logic", at="best")["logic"]
    assert all(best <= minebatch.solve(BOARDS, "logic", at=(2, 3))["logic"])
    seen = minebatch.counts(BOARDS, reveal="logic", at=starts)
    assert same(((seen == -2) & ~BOARDS).sum((1, 2)), found["stuck"])
    assert same(minebatch.counts(LINKS, reveal="logic", at=starts), seen)
    for hold in pa.array, pl.Series, pd.Series:
        assert same(
            minebatch.solve(BOARDS, "stuck", at=hold(starts.tolist()))["stuck"], found["stuck"]
        )
    with pytest.raises(ValueError, match=r"case 6: .* only 5 first clicks"):
        minebatch.solve(BOARDS, "logic", at=starts[:5])
    with pytest.raises(ValueError, match="300 first clicks, for 5 boards"):
        minebatch.solve(BOARDS[:5], "logic", at=starts)
    with pytest.raises(ValueError, match=r"`at=\(row, col\)`, `at=.best.` or"):
        minebatch.solve(BOARDS, "logic")


def test_selecting():
    clicks = minebatch.solve(BOARDS)["clicks"]
    assert same(minebatch.solve(BOARDS, top=5)["case"], np.argsort(-clicks, kind="stable")[:5] + 1)
    easy = minebatch.generate(
        "9x7/8", seed=1, first_click="opening", at=(2, 3), where="clicks<9", limit=4
    )
    assert same(easy, BOARDS[clicks < 9][:4])
    groups = minebatch.stats(BOARDS, columns="openings", group_by="clicks")["groups"]
    assert groups[9] == minebatch.stats(BOARDS, columns="openings", where="clicks=9")
    pl.DataFrame(minebatch.solve(BOARDS, "case,board", where="case=0")).write_parquet(io.BytesIO())
    with pytest.raises(TypeError, match="tpo"):
        minebatch.solve(BOARDS, tpo=5)


def test_seeds_progress_and_unreadable_files(tmp_path, capsys):
    seen = []
    drawn = minebatch.generate("expert", 3, progress=seen.append)
    assert same(minebatch.generate("expert", 3, minebatch.last_seed(), progress=True), drawn)
    assert seen[-1] == 3
    assert "3 boards in" in capsys.readouterr().err
    (tmp_path / "file").touch()
    with pytest.raises(OSError) as caught:
        minebatch.solve_file(tmp_path / "file" / "below")
    assert isinstance(caught.value, ValueError)


def shards(folder, boards):
    folder.mkdir()
    table = pa.table(
        {"id": range(len(boards)), "board": boards.tolist(), "first_click": [[2, 3]] * len(boards)}
    )
    for n in range(0, len(boards), 100):
        pq.write_table(table[n : n + 100], folder / f"{n:03}.parquet", row_group_size=25)
    return folder


def test_records(tmp_path):
    games = [
        {"id": f"g{n}", "h": 7, "at": (np.argwhere(b)[:, ::-1] + 1).tolist()}
        for n, b in enumerate(BOARDS)
    ]
    (tmp_path / "a.json").write_text(json.dumps({"games": games}))
    (tmp_path / "b.json").write_text("{")
    options = {"glob": "a.*", "each": "games", "pairs": "at", "shape": ("h", 9), "coords": "xy1"}
    assert same(minebatch.read(tmp_path, **options), BOARDS)
    table = minebatch.solve_file(tmp_path, "case", with_fields="id,h,at", **options)
    assert [values[1] for values in table.values()] == [*games[1].values(), 2]
    assert table["h"].dtype == np.int64


@pytest.mark.parametrize(
    "options",
    [
        {"where": "logic<3", "at_field": "first_click", "with_fields": "id"},
        {"where": "stuck=0", "at": np.tile([[2, 3], [1, 2], [3, 3]], (100, 1))},
        {"where": "case=90..210"},
        {"top": 30, "by": "clicks/case"},
        {"top": 30, "by": "clicks/zini"},
        {"bottom": 30, "glob": "1*"},
        {"limit": 130, "where": "clicks>7"},
        {"keep_going": True},
    ],
)
@pytest.mark.filterwarnings("ignore:skipped")
def test_dask_takes_the_same_options(tmp_path, options):
    folder = shards(tmp_path / "shards", BOARDS)
    if "keep_going" in options:
        (folder / "050.txt").write_text("1 1\n?\n1 1\n.\n")
    frame = minebatch.dask.solve_file(folder, "case,index,clicks", 500, **options)
    expected = minebatch.solve_file(folder, "case,index,clicks", **options)
    found = frame.compute(scheduler="sync").to_dict("list")
    assert found == {name: values.tolist() for name, values in expected.items()}
    assert frame.npartitions > 3 or options.keys() & {"top", "bottom", "limit"}


def test_the_example(tmp_path):
    folders = shards(tmp_path / "train", BOARDS), shards(tmp_path / "test", BOARDS[:50, ::-1])
    example = Path(__file__).parents[1] / "examples/training_set.py"
    subprocess.run([sys.executable, example, *folders, tmp_path], check=True)
    kept = 50 + np.flatnonzero(minebatch.solve(BOARDS[50:], "noguess", at=(2, 3))["noguess"])
    assert pl.read_parquet(tmp_path / "table.parquet")["id"].to_list() == kept.tolist()
    tensors = np.load(tmp_path / "tensors.npz")
    assert same(tensors["y"], BOARDS[kept])
    assert same(tensors["x"], minebatch.counts(BOARDS[kept], reveal="start", at=(2, 3)))


@pytest.mark.parametrize(
    "name", ["field", "pairs", "coords", "each", "at_field", "reveal", "player", "where", "shape"]
)
def test_an_argument_of_the_wrong_type_is_named(name):
    with pytest.raises(TypeError, match=f"^`{name}=` takes"):
        minebatch.solve([[0, 1]], **{name: 5})


def test_a_safe_symbol_names_the_other_cells():
    rows = [" *  ", "  * ", "*   "]
    assert minebatch.solve([rows], "clicks", safe=" ")["clicks"].tolist() == [9]
    assert minebatch.solve("\n".join(rows), "clicks", safe=" ")["clicks"].tolist() == [9]
    with pytest.raises(ValueError, match='`safe=" "`'):
        minebatch.solve("\n".join(rows))
    with pytest.raises(ValueError, match="77 is neither a mine"):
        minebatch.solve(np.array([[9, 77]]), mine=9, safe=0)


def test_a_dot_names_a_field_to_group_by():
    records = [{"source": "web", "board": [[0]]}, {"source": "none", "board": [[1]]}]
    assert set(minebatch.stats(records, group_by=".source")["groups"]) == {"web", "none"}
    with pytest.raises(ValueError, match=r'group_by="\.source"'):
        minebatch.stats(records, group_by="source")
