"""The command on files that pyarrow, polars, DuckDB and NumPy write, and they on its files."""

import datetime
import decimal
import json
import subprocess
import uuid
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import minebatch

BOARDS = minebatch.generate("11x7/9", 3000, seed=1)
SOLVED = minebatch.counts(BOARDS)
LINKS = minebatch.solve(BOARDS, "board")["board"].tolist()
IDS = [f"game-{n}" for n in range(len(BOARDS))]
EXPECTED = [{"id": name, "board": link} for name, link in zip(IDS, LINKS, strict=True)]


def rows(run, line, **options):
    return [json.loads(row) for row in run(f"solve {line} -f jsonl", **options)[0].splitlines()]


def write(writer, table, path="a.parquet"):
    if writer == "pyarrow":
        pq.write_table(table, path)
    elif writer == "polars":
        pl.from_arrow(table).write_parquet(path)
    else:
        duckdb.from_arrow(table).write_parquet(path)


def read_everywhere(path):
    """The rows of a file, on which the three readers must agree."""
    found = pq.read_table(path).to_pylist()
    assert pl.read_parquet(path).to_dicts() == found
    assert pa.table(duckdb.read_parquet(path)).to_pylist() == found
    return found


def nested(cell):
    return pa.list_(pa.list_(cell))


LAYOUTS = {
    "int64": (BOARDS.astype(int).tolist(), nested(pa.int64()), ""),
    "bool": (BOARDS.tolist(), nested(pa.bool_()), ""),
    "float": (BOARDS.astype(float).tolist(), nested(pa.float32()), ""),
    "fixed": (BOARDS.astype(int).tolist(), pa.list_(pa.list_(pa.uint8(), 11), 7), ""),
    "solved": (SOLVED.tolist(), nested(pa.int8()), "--mine -1"),
    "flat": (SOLVED.reshape(-1, 77).tolist(), pa.list_(pa.int16()), "--mine -1 --shape 7,11"),
    "links": (LINKS, pa.string(), ""),
    "rows": ([["".join(row) for row in b] for b in np.where(BOARDS, "*", ".")], None, ""),
    "characters": (np.where(BOARDS, "*", ".").tolist(), None, ""),
    "digits": (np.where(BOARDS, "1", "0").tolist(), None, ""),
    "solved characters": (np.where(BOARDS, "M", SOLVED.astype(str)).tolist(), None, "--mine M"),
    "lines": (["\n".join(map("".join, b)) for b in np.where(BOARDS, "*", ".")], None, ""),
    "pairs": ([np.argwhere(b).tolist() for b in BOARDS], None, "--pairs board --shape 7,11"),
    "named pairs": (
        [[{"x": int(x), "y": int(y)} for y, x in np.argwhere(b)] for b in BOARDS],
        None,
        "--pairs board --shape 7,11",
    ),
}


@pytest.mark.parametrize("writer", ["pyarrow", "polars", "duckdb"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_from_every_writer(run, writer, layout):
    values, kind, flags = LAYOUTS[layout]
    write(writer, pa.table({"id": IDS, "board": pa.array(values, kind)}))
    assert rows(run, f"a.parquet --with id -c board {flags}") == EXPECTED


@pytest.mark.parametrize("layout", ["int64", "bool", "solved", "characters", "pairs"])
@pytest.mark.parametrize(
    "options",
    [
        {"compression": "gzip", "row_group_size": 700},
        {"compression": "lz4", "data_page_size": 100, "write_batch_size": 50},
        {"compression": "zstd", "data_page_version": "2.0"},
        {"compression": "none", "use_dictionary": False},
        {"use_compliant_nested_type": False, "version": "1.0"},
    ],
)
def test_every_way_of_storing(run, layout, options):
    values, kind, flags = LAYOUTS[layout]
    pq.write_table(pa.table({"id": IDS, "board": pa.array(values, kind)}), "a.parquet", **options)
    assert rows(run, f"a.parquet --with id -c board {flags}") == EXPECTED
    assert (
        rows(run, f"--with id -c board {flags}", stdin=Path("a.parquet").read_bytes()) == EXPECTED
    )


def test_bad_boards_are_skipped_and_ids_stay(run):
    boards = BOARDS.astype(int).tolist()
    bad = {5: None, 1500: [[0, 1], [0]], 1501: [[None]], 2000: [], 2999: [[7]]}
    table = pa.table({"id": IDS, "board": [bad.get(n, b) for n, b in enumerate(boards)]})
    pq.write_table(table, "a.parquet", row_group_size=1000, data_page_size=500)
    found = rows(run, "a.parquet --with id -c board --keep-going", status=1)
    assert found == [row for n, row in enumerate(EXPECTED) if n not in bad]
    assert "a.parquet: case 6: field `board`: it is null" in run("solve a.parquet", 1)[1]
    assert "the columns here are `id`, `board`" in run("solve a.parquet --field grid", 1)[1]


def save_everywhere(array):
    """Saves an array in each way that has a reader of its own, and returns the files' names."""
    np.savez("a.npz", board=array)
    Path("a.jsonl").write_text("".join(json.dumps({"board": b}) + "\n" for b in array.tolist()))
    kind = pa.string() if array.dtype.kind == "U" else pa.from_numpy_dtype(array.dtype)
    for _ in array.shape[1:]:
        kind = pa.list_(kind)
    table = pa.table({"board": pa.array(array.tolist(), kind)})
    pq.write_table(table, "a.parquet", data_page_size=2000)
    pq.write_table(table, "plain.parquet", use_dictionary=False)
    return ["a.jsonl", "a.npz", "a.parquet", "plain.parquet"]


SHOWN = np.where(np.random.default_rng(1).random(BOARDS.shape) < 0.4, -2, SOLVED)[:400]
SHOWN_TEXT = np.array(list("012345678?*"))[SHOWN]
POSITIONS = {
    "int8": (SHOWN.astype("i1"), ""),
    "int64": (SHOWN.astype("i8"), ""),
    "uint8": (SHOWN.astype("u1"), "--closed 254 --mine 255"),
    "large": (np.where(SHOWN == -2, 1000, SHOWN.astype("i2")), "--closed 1000 --mine -1"),
    "float": (np.where(SHOWN == -2, 0.5, SHOWN).astype("f4"), "--closed 0.5 --mine -1"),
    "nan": (np.where(SHOWN == -2, np.nan, SHOWN), "--closed nan --mine -1"),
    "flat": (SHOWN.reshape(-1, 77).astype("i4"), "--shape 7,11"),
    "characters": (SHOWN_TEXT, ""),
}


@pytest.mark.parametrize("kind", POSITIONS)
def test_positions_of_every_type_in_every_container(run, kind):
    array, flags = POSITIONS[kind]
    array = array.copy()
    array[300].flat[40] = 9
    names = save_everywhere(array)
    if kind != "characters":
        np.save("a.npy", array)
        names.append("a.npy")
    expected = ["".join("".join(row) + "\n" for row in cells) for cells in SHOWN_TEXT]
    for name in names:
        found = rows(run, f"{name} {flags} -c position --keep-going", status=1)
        assert [row["position"] for row in found] == expected[:300] + expected[301:], name
        message = run(f"solve {name} {flags} -c closed", 1)[1]
        assert "case 301" in message and "is no cell of a position" in message


def test_booleans_are_no_positions(run):
    np.save("a.npy", BOARDS[:3])
    for name in [*save_everywhere(BOARDS[:3]), "a.npy"]:
        assert "with --reveal" in run(f"solve {name} -c safe", 1)[1]


@pytest.mark.parametrize(
    "pair, fault",
    [([3, 200], None), ([5, 5], "is repeated"), ([9, 0], "is outside"), ([-1, 0], "is outside")],
)
def test_pairs_read_alike_in_every_container(run, pair, fault):
    pairs = np.array([[[5, 5], [n % 5, n % 100]] for n in range(400)])
    pairs[300, 1] = pair
    boards = np.zeros((400, 7, 201), bool)
    for board, mines in zip(boards[:301], pairs, strict=False):
        board[mines[:, 0] % 7, mines[:, 1]] = True
    expected = minebatch.solve(boards[: 300 if fault else 301], "board")["board"].tolist()
    for name in save_everywhere(pairs):
        line = f"solve {name} --pairs board --shape 7,201 -c board --limit 301"
        found, message = run(line, 1 if fault else 0)
        assert found.split()[1:] == expected and (fault or "") in message


TYPED = pa.table(
    {
        "small": pa.array([-3, None], pa.int8()),
        "huge": pa.array([2**64 - 1, 0], pa.uint64()),
        "score": pa.array([0.1, float("inf")], pa.float32()),
        "day": [datetime.date(2024, 2, 29), None],
        "at": pa.array([datetime.datetime(2024, 2, 29, 1, 2, 3)] * 2, pa.timestamp("us")),
        "price": [decimal.Decimal("-0.05"), decimal.Decimal("12.30")],
        "tags": [[{"k": "a"}, None], []],
        "meta": [{"split": "train", "n": [1, None]}, None],
        "board": [[[1, 0]], [[0], [0]]],
    }
)


def test_carried_fields_keep_their_types(run):
    pq.write_table(TYPED, "a.parquet")
    fields = "small,huge,score,day,at,price,tags,meta.split,meta.n"
    run(f"solve a.parquet --with {fields} -c mines,board -o b.parquet")
    expected = TYPED.flatten().drop_columns("board")
    found = pq.read_table("b.parquet")
    assert found.select(expected.column_names).equals(expected)
    assert len(read_everywhere("b.parquet")) == 2
    assert run(f"solve a.parquet --with {fields} -c mines")[0].splitlines()[1:] == [
        "-3,18446744073709551615,0.1,2024-02-29,2024-02-29T01:02:03,-0.05,"
        '"[{""k"":""a""},null]",train,"[1,null]",1',
        ",0,Infinity,,2024-02-29T01:02:03,12.30,[],,,0",
    ]
    key = uuid.UUID(int=2**100)
    duckdb.sql(f"copy (select '{key}'::uuid as id, [[1]] as board) to 'c.parquet'")
    assert rows(run, "c.parquet --with id -c mines") == [{"id": str(key), "mines": 1}]


@pytest.mark.parametrize("writer", ["pyarrow", "polars", "duckdb"])
def test_filter_keeps_rows_and_schema(run, writer):
    write(writer, TYPED)
    table = pq.read_table("a.parquet")
    for flags, kept in [
        ("--bottom 2 --by mines", [1, 0]),
        ("--where mines=1", [0]),
        ("--top 0", []),
    ]:
        run(f"filter a.parquet {flags} -o b.parquet")
        assert pq.read_table("b.parquet").equals(table.take(pa.array(kept, pa.int64())))
        assert len(read_everywhere("b.parquet")) == len(kept)


def test_shards_of_different_writers(run):
    Path("shards").mkdir()
    for n, writer in enumerate(["pyarrow", "polars", "duckdb"]):
        part = slice(1000 * n, 1000 * n + 1000)
        table = pa.table({"id": IDS[part], "n": range(1000), "board": BOARDS[part].tolist()})
        write(writer, table, f"shards/{n}.parquet")
    run("solve shards --with id,n -c board -o all.parquet")
    assert read_everywhere("all.parquet") == [
        {**row, "n": n % 1000} for n, row in enumerate(EXPECTED)
    ]
    pq.write_table(pa.table({"id": [1], "board": [[[0]]]}), "shards/3.parquet")
    assert (
        "3.parquet: the field `id` has another type"
        in run("solve shards --with id -f parquet -o x", 1)[1]
    )
    assert "`convert`" in run("filter shards -o x.parquet", 1)[1]


def test_boards_and_empty_tables_are_read_by_others(run):
    run("gen 11x7/9 -n 3000 --seed 1 -o a.parquet")
    assert read_everywhere("a.parquet") == [
        {"case": n + 1, "board": b} for n, b in enumerate(BOARDS.tolist())
    ]
    for line in ["solve a.parquet -c case,board", "convert a.parquet"]:
        run(f"{line} --where case=0 -o b.parquet")
        assert read_everywhere("b.parquet") == []
        assert pq.read_schema("b.parquet").names == ["case", "board"]
        assert rows(run, "b.parquet") == []


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(run, save):
    pairs = np.array([np.argwhere(board) for board in BOARDS])
    arrays = {"id": IDS, "x": BOARDS[:, None], "y": np.asfortranarray(SOLVED), "pairs": pairs}
    save(
        "a.npz", **arrays, flat=BOARDS.reshape(-1, 77), h=7, w=np.full(3000, 11), odd=np.array([{}])
    )
    for flags in [
        "--field x",
        "--field y --mine -1",
        "--field flat --shape h,w",
        "--pairs pairs --shape 7,11",
    ]:
        assert rows(run, f"a.npz --with id -c board {flags}") == EXPECTED
    assert "the arrays here are `id`, `x`" in run("solve a.npz", 1)[1]
    assert "array `odd`" in run("solve a.npz --field x --with odd", 1)[1]

    run("solve a.npz --field x --with id,pairs,h -c mines -o a.parquet")
    assert read_everywhere("a.parquet")[5] == {
        "id": IDS[5],
        "pairs": pairs[5].tolist(),
        "h": 7,
        "mines": 9,
    }
    for one in BOARDS[0], BOARDS[:1], np.array(LINKS[:1]):
        save("b.npz", one)
        assert rows(run, "b.npz -c board") == [{"board": LINKS[0]}]
    np.save("flat.npy", np.asfortranarray(BOARDS.reshape(-1, 77)))
    assert [row["board"] for row in rows(run, "flat.npy --shape 7,11 -c board")] == LINKS


def test_a_frame_saved_as_csv(run):
    mines = [[tuple(cell) for cell in np.argwhere(board)] for board in BOARDS]
    pd.DataFrame({"id": IDS, "grid": BOARDS.tolist(), "mines": mines}).to_csv("a.csv")
    assert rows(run, "a.csv --field grid --with id -c board") == EXPECTED
    assert rows(run, "a.csv --pairs mines --shape 7,11 --with id -c board") == EXPECTED


@pytest.mark.parametrize("name", ["a.parquet", "a.npz"])
def test_damaged_files_give_a_message(binary, run, name):
    np.savez_compressed("a.npz", id=IDS[:40], board=BOARDS[:40])
    pq.write_table(
        pa.table({"id": IDS[:40], "board": BOARDS[:40].astype(int).tolist()}), "a.parquet"
    )
    whole, rng = Path(name).read_bytes(), np.random.default_rng(2)
    Path(name).write_bytes(whole[:-30])
    assert "cut short or damaged" in run(f"solve {name}", 1)[1]
    for at in rng.integers(4, len(whole), 150):
        Path(name).write_bytes(whole[:at] + b"\xff" * 3 + whole[at + 3 :])
        done = subprocess.run(
            [binary, "solve", name, "--with", "id"], capture_output=True, timeout=60
        )
        assert done.returncode in (0, 1)
        assert b"panicked" not in done.stderr


def shard(name, **columns):
    Path("shards").mkdir(exist_ok=True)
    count = len(next(iter(columns.values())))
    pq.write_table(pa.table({"board": LINKS[:count], **columns}), f"shards/{name}.parquet")


def test_a_range_index_becomes_a_column(run):
    frame = pd.DataFrame({"id": range(100, 200), "board": LINKS[:100]})
    for index in [pd.RangeIndex(100, 200, name="id"), pd.RangeIndex(7, -293, -3)]:
        frame[["board"]].set_index(index).to_parquet("a.parquet")
        assert run("filter a.parquet --where case>50 -o b.parquet")[1] == ""
        pd.testing.assert_frame_equal(
            pd.read_parquet("b.parquet"), pd.read_parquet("a.parquet")[50:]
        )
    Path("parts").mkdir()
    frame[:60].to_parquet("parts/0.parquet")
    frame[60:].to_parquet("parts/1.parquet")
    run("filter parts --where case>50 -o b.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("b.parquet"), frame[50:])
    run("filter parts/0.parquet -o b.parquet")
    assert pq.read_schema("b.parquet").names == ["id", "board"]
    frame.set_index(frame["id"] ** 2).drop(columns="id").to_parquet("a.parquet")
    assert run("filter a.parquet --top 100 -o b.parquet")[1] == ""
    assert pd.read_parquet("b.parquet").sort_index().equals(pd.read_parquet("a.parquet"))


def test_categories_of_several_shards(run):
    names = [[f"{letter}{n}" for n in range(100)] for letter in "ab"]
    for folder in ["pandas", "polars"]:
        Path(folder).mkdir()
    for n, kinds in enumerate(names):
        columns = {"board": LINKS[:100], "kind": kinds}
        pd.DataFrame(columns).astype({"kind": "category"}).to_parquet(f"pandas/{n}.parquet")
        pl.DataFrame(columns).cast({"kind": pl.Enum(kinds)}).write_parquet(f"polars/{n}.parquet")
    for line in ["filter pandas", "filter polars", "solve pandas --with kind"]:
        run(f"{line} -o all.parquet")
        for kinds in [
            pd.read_parquet("all.parquet")["kind"],
            pl.read_parquet("all.parquet")["kind"],
        ]:
            assert list(kinds) == names[0] + names[1]
            assert "polars" in line or str(kinds.dtype).lower().startswith("categor")


@pytest.mark.parametrize(
    ("value", "first", "second"),
    [
        (1, pa.duration("s"), pa.duration("ns")),
        (1, pa.duration("s"), pa.int64()),
        (1, pa.timestamp("us", "Asia/Tokyo"), pa.timestamp("us", "UTC")),
        (None, pa.list_(pa.int8(), 2), pa.list_(pa.int8(), 3)),
    ],
)
def test_types_that_differ_are_refused_by_name(run, value, first, second):
    for name, kind in [("a", first), ("b", second)]:
        shard(name, extra=pa.array([value or [0] * kind.list_size], kind))
    for line in ["filter shards", "solve shards --with extra"]:
        assert "`extra` has another type" in run(f"{line} -o all.parquet", status=1)[1]


def test_shards_may_differ_in_what_can_be_null(run):
    strict = pa.struct([pa.field("a", pa.list_(pa.field("item", pa.int64(), False)), False)])
    schema = pa.schema([pa.field("board", pa.string(), False), pa.field("s", strict, False)])
    first = [{"board": LINKS[0], "s": {"a": [1, 2]}}, {"board": LINKS[1], "s": {"a": []}}]
    second = [{"board": LINKS[2], "s": s} for s in [None, {"a": None}, {"a": [None, 3]}]]
    Path("shards").mkdir()
    write("pyarrow", pa.Table.from_pylist(first, schema), "shards/a.parquet")
    write("duckdb", pa.Table.from_pylist(second), "shards/b.parquet")
    run("filter shards -o all.parquet")
    assert read_everywhere("all.parquet") == first + second


def test_arrow_types_are_carried(run):
    columns = {
        "wait": pa.array([5], pa.duration("ms")),
        "when": pa.array([5], pa.timestamp("us", "Asia/Tokyo")),
        "at": pa.array([datetime.time(1, 2, 3, 400000)]),
        "big": pa.array([decimal.Decimal("-" + "9" * 50 + ".25")], pa.decimal256(60, 2)),
        "odd": pa.array([float("nan")]),
    }
    shard("a", **columns)
    for command in ["solve", "convert"]:
        run(f"{command} shards --with {','.join(columns)} -o out.parquet")
        assert pq.read_schema("out.parquet").types[:5] == [array.type for array in columns.values()]
    line = run("solve shards --with at,big,odd -c case -f jsonl")[0]
    assert line == '{"at":"01:02:03.400","big":-' + "9" * 50 + '.25,"odd":null,"case":1}\n'
    query = f"select '{LINKS[0]}' as board, interval '1 month 2 days 3 seconds' as span"
    duckdb.sql(query).write_parquet("a.parquet")
    assert rows(run, "a.parquet --with span -c case")[0]["span"] == "P1M2DT3.000S"


def test_tensors_have_their_own_shape(run):
    boards = BOARDS[:50].astype(np.uint8)
    for array in [boards, np.ascontiguousarray(boards.transpose(0, 2, 1)).transpose(0, 2, 1)]:
        kind = pa.fixed_shape_tensor(
            pa.uint8(),
            (7, 11) if array is boards else (11, 7),
            permutation=(0, 1) if array is boards else (1, 0),
        )
        cells = pa.FixedSizeListArray.from_arrays(array.ravel("K"), 77)
        write("pyarrow", pa.table({"board": pa.ExtensionArray.from_storage(kind, cells)}))
        assert [row["board"] for row in rows(run, "a.parquet -c board")] == LINKS[:50]
        run("solve a.parquet --shape 11,7", status=1)


@pytest.mark.parametrize("dictionary", [True, False])
@pytest.mark.parametrize(
    ("kind", "safe", "mine"),
    [(pa.uint32(), 1, 2**32 - 1), (pa.uint64(), 1, 2**63), (pa.float64(), float("nan"), 1)],
)
def test_the_encoding_never_changes_a_cell(run, kind, safe, mine, dictionary):
    board = [[mine if cell else safe for cell in row] for row in BOARDS[0]]
    for values in [[board], [None, board]]:
        table = pa.table({"board": pa.array(values, pa.list_(pa.list_(kind)))})
        pq.write_table(table, "a.parquet", use_dictionary=dictionary)
        found = rows(run, f"a.parquet --mine {mine} --keep-going -c board", status=len(values) - 1)
        assert found == [{"board": LINKS[0]}]


def test_folders_name_fields(run):
    table = pa.table({"board": LINKS[:2], "split": ["a b/c", None]})
    pq.write_to_dataset(table, "hive", partition_cols=["split"])
    found = rows(run, "hive --with split -c board")
    assert sorted(found, key=lambda row: row["split"] is None) == table.to_pylist()
    assert run("filter hive -o a.parquet")[1] == ""
    assert read_everywhere("a.parquet") == found


def test_no_records_make_a_readable_file(run):
    Path("none").mkdir()
    run("filter none -o a.parquet")
    assert read_everywhere("a.parquet") == []


def test_large_boards_as_pairs(run):
    pairs = np.zeros((300, 1, 2), np.int32)
    np.savez("a.npz", m=pairs)
    write("pyarrow", pa.table({"m": pairs.tolist()}))
    for name in ["a.npz", "a.parquet"]:
        found = rows(run, f"{name} --pairs m --shape 1000,1000 -c index,mines")
        assert found == [{"index": n + 1, "mines": 1} for n in range(300)]


def test_odd_arrays_are_named(run):
    np.savez("a.npz", np.where(BOARDS[0], "*", "."))
    assert rows(run, "a.npz -c board") == [{"board": LINKS[0]}]
    for array, message in [
        (np.zeros((2, 3, 4, 5)), "2, 3, 4, 5"),
        (np.array([[], [1]], object), "stack"),
    ]:
        np.savez("a.npz", array)
        np.save("a.npy", array)
        for name in ["a.npz", "a.npy"]:
            assert message in run(f"solve {name}", status=1)[1]
