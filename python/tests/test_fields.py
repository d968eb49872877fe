"""Adding columns to a data set, selecting by its fields, and tables in memory."""

import re
import subprocess
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import ROOT

import minebatch
import minebatch.dask

BOARDS = minebatch.generate("5x4/3", 6000, 1)
CLICKS = minebatch.solve(BOARDS, "clicks")["clicks"]
ROWS = [["".join(row) for row in board] for board in np.where(BOARDS, "*", ".")]
TABLE = pa.table(
    {
        "id": np.arange(6000),
        "split": ["train", "test", None] * 2000,
        "meta": [{"user": n % 20, "tags": ["a"] * (n % 3)} for n in range(6000)],
        "board": BOARDS.astype(np.int8).tolist(),
    }
)


def column_bytes(path, group, name):
    chunks = pq.read_metadata(path).row_group(group).to_dict()["columns"]
    [chunk] = [chunk for chunk in chunks if chunk["path_in_schema"].startswith(name)]
    start = chunk["dictionary_page_offset"] or chunk["data_page_offset"]
    return Path(path).read_bytes()[start : start + chunk["total_compressed_size"]]


@pytest.mark.parametrize("compression", ["snappy", "none", "gzip"])
def test_whole_row_groups_are_copied_and_others_encoded(run, compression):
    pq.write_table(TABLE, "a.parquet", row_group_size=2000, compression=compression)
    for line, added in ("solve a.parquet --with * -c clicks", ["clicks"]), ("filter a.parquet", []):
        run(f"{line} --where .id!=2500 -o b.parquet")
        found, rows = pq.read_table("b.parquet"), np.delete(np.arange(6000), 2500)
        assert found.drop_columns(added).equals(TABLE.take(rows))
        assert all(found[name].to_pylist() == CLICKS[rows].tolist() for name in added)
        same = [
            column_bytes("b.parquet", n, "board") == column_bytes("a.parquet", n, "board")
            for n in range(3)
        ]
        assert same == [True, False, True]
        assert pl.read_parquet("b.parquet")["meta"].to_list() == found["meta"].to_pylist()
        assert duckdb.sql("select sum(id) from 'b.parquet' where id > 5997").fetchall() == [
            (11997,)
        ]


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("clicks", [1, 4, 9])
def test_any_rows_of_large_records(run, version, clicks):
    notes = [[f"{n}" * 20] * (n % 9) if n % 7 else None for n in range(6000)]
    table = TABLE.append_column("notes", [notes])
    options = {"data_page_version": version, "data_page_size": 3000, "write_batch_size": 33}
    pq.write_table(table, "a.parquet", row_group_size=2500, **options)
    run(f"filter a.parquet --where clicks>{clicks} -j 3 -o b.parquet")
    assert pq.read_table("b.parquet").equals(table.filter(clicks < CLICKS))


def test_tiny_row_groups_are_merged_and_our_own_output_is_copied(run):
    pq.write_table(TABLE, "a.parquet", row_group_size=10)
    run("filter a.parquet -o b.parquet")
    assert pq.read_metadata("b.parquet").num_row_groups == 1
    assert pq.read_table("b.parquet").equals(TABLE)
    run("gen beginner -n 2000 --seed 1 -o c.parquet")
    run("solve c.parquet c.parquet --with * -c clicks -o d.parquet")
    assert column_bytes("d.parquet", 1, "board") == column_bytes("c.parquet", 0, "board")


def test_the_new_columns_of_a_huge_row_group(run):
    links = pa.array(["b=11&m=0"]).take(np.zeros(1_500_000, int))
    pq.write_table(
        pa.table({"id": np.arange(1_500_000), "board": links}), "a.parquet", row_group_size=10**7
    )
    for where, rows in (
        ("", np.arange(1_500_000)),
        ("--where case!=1400001", np.delete(np.arange(1_500_000), 1_400_000)),
    ):
        run(f"solve a.parquet --with id -c case,rows,cols,clicks,layout {where} -o b.parquet")
        for found in (
            pq.read_table("b.parquet"),
            pl.read_parquet("b.parquet"),
            pa.table(duckdb.read_parquet("b.parquet")),
        ):
            assert np.array_equal(found["id"], rows)
            assert np.array_equal(found["case"], rows + 1)
            assert np.all(np.asarray(found["clicks"]) == 1)


def test_rows_wait_for_more_files_than_may_be_open(run, binary):
    Path("in").mkdir()
    padded = TABLE.slice(0, 40).append_column("pad", [[np.random.bytes(7000) for _ in range(40)]])
    for n in range(200):
        pq.write_table(padded, f"in/{n}.parquet")
    line = f"ulimit -n 64; {binary} solve in --with id --where .id=3 -j 2 -o b.parquet"
    subprocess.run(line, shell=True, check=True)
    assert pq.read_table("b.parquet")["id"].to_pylist() == [3] * 200


def test_a_damaged_page_that_is_decoded_is_an_error(run):
    pq.write_table(TABLE, "a.parquet", write_page_checksum=True)
    damaged = bytearray(Path("a.parquet").read_bytes())
    damaged[pq.read_metadata("a.parquet").row_group(0).column(0).data_page_offset + 100] ^= 1
    Path("a.parquet").write_bytes(damaged)
    for line in ["solve a.parquet --with id", "filter a.parquet"]:
        error = run(f"{line} --where case!=2 -o b.parquet", 1)[1]
        assert "a.parquet: the Parquet file is cut short or damaged" in error
        assert not Path("b.parquet").exists()


def test_shards_with_columns_in_another_order_and_keys_in_folders(run):
    for year, names in (2023, TABLE.column_names), (2024, TABLE.column_names[::-1]):
        Path(f"in/year={year}/code=0{year}").mkdir(parents=True)
        pq.write_table(TABLE.select(names), f"in/year={year}/code=0{year}/0.parquet")
    for line in ["filter in", "solve in --with * -c clicks"]:
        run(f"{line} -o b.parquet")
        found = pq.read_table("b.parquet")
        assert found.select(TABLE.column_names).equals(pa.concat_tables([TABLE, TABLE]))
        assert found.select(["year", "code"]).slice(6000, 1).to_pylist() == [
            {"year": 2024, "code": "02024"}
        ]
    assert len(minebatch.solve_file("in", where=".year>2023")["case"]) == 6000
    pq.write_table(TABLE.append_column("note", TABLE["id"]), "in/year=2024/z.parquet")
    assert "has no `note`" in run("solve in --with * -c clicks -o b.parquet", 1)[1]
    assert (
        "`code`" in run("filter in/year=2023/code=02023 in/year=2024/z.parquet -o b.parquet", 1)[1]
    )


def test_metadata_is_kept_while_it_is_true(run):
    frame = pd.DataFrame({"board": ["b=11&m=0"] * 2}, index=pd.Index([5, 9], name="game"))
    for name in "ab":
        frame.attrs = {"source": name}
        frame.to_parquet(f"{name}.parquet")
    for line in ["filter", "solve -c clicks --with *"]:
        for inputs, attrs in ("a.parquet", {"source": "a"}), ("a.parquet b.parquet", {}):
            run(f"{line} {inputs} -o c.parquet")
            found = pd.read_parquet("c.parquet")
            assert (found.attrs, found.index.name, list(found.index[:2])) == (attrs, "game", [5, 9])


def test_a_tensor_with_a_new_axis_is_not_transposed(run):
    boards = BOARDS[:3].astype(np.int8)
    for grids in boards[:, None], boards[..., None], boards[:, None].copy():
        table = pa.table({"board": pa.FixedShapeTensorArray.from_numpy_ndarray(grids)})
        pq.write_table(table, "a.parquet")
        for source in "a.parquet", table, table["board"]:
            np.testing.assert_array_equal(minebatch.read(source).squeeze(), BOARDS[:3])


@pytest.mark.parametrize("boards", [ROWS, ["\n".join(rows) for rows in ROWS], BOARDS.tolist()])
def test_every_kind_of_table_gives_the_same(run, boards):
    table = TABLE.set_column(3, "board", pa.array(boards))
    pq.write_table(table, "a.parquet")
    chunked = pa.concat_tables([table.slice(0, 7), table.slice(7, 0), table.slice(7)])
    frames = [
        chunked,
        pl.from_arrow(table),
        table.to_pandas(),
        table.to_pylist(),
        table.to_pydict(),
    ]
    options = {"where": [".split=test", ".meta.user<5"], "with_fields": "id,meta.tags,meta"}
    expected = minebatch.solve_file("a.parquet", "clicks", **options)
    rows = [n for n in range(1, 6000, 3) if n % 20 < 5]
    assert (expected["id"].tolist(), expected["clicks"].tolist()) == (rows, CLICKS[rows].tolist())
    for frame in frames:
        np.testing.assert_equal(minebatch.solve(frame, "clicks", **options), expected)
        np.testing.assert_equal(minebatch.solve(frame, "clicks")["clicks"], CLICKS)
        for wrong in (
            {"where": ".spilt=test"},
            {"with_fields": "meta.usr"},
            {"with_fields": "*,!bord"},
        ):
            with pytest.raises(ValueError, match=r"spilt|usr|bord"):
                minebatch.solve(frame, **wrong)


def test_columns_of_arrow_never_become_objects(monkeypatch):
    frame = pl.DataFrame(
        {"board": ["?1?\n"] * 3, "total": 1, "move": [[0, 0], None, [0, 2]], "id": [7, 8, 9]}
    )
    monkeypatch.setattr(pl.Series, "to_list", None)
    found = minebatch.solve(
        frame[[0, 2]], "move_legal", total="total", move="move", with_fields="id"
    )
    assert (found["id"].tolist(), found["move_legal"].tolist()) == ([7, 9], [1, 1])


def test_dask_has_the_same_fields(run):
    for n, ids in enumerate([[1, 2], [2**64 - 1, 3]]):
        Path(f"in/part={['7', 'x'][n]}").mkdir(parents=True)
        table = pa.table({"id": pa.array(ids, "uint64"), "board": ["b=11&m=0"] * 2})
        pq.write_table(table, f"in/part={['7', 'x'][n]}/0.parquet")
    frame = minebatch.dask.solve_file("in", "case", with_fields="*,!board", where=".id!=2")
    frame.to_parquet("out", write_index=False)
    assert pq.read_table("out").to_pydict() == {
        "id": [1, 2**64 - 1, 3],
        "part": ["7", "x", "x"],
        "case": [1, 3, 4],
    }
    with pytest.raises(ValueError, match="`di`"):
        minebatch.dask.solve_file("in", where=".di=2")


def test_the_recipes_of_the_manual(run, binary, monkeypatch):
    monkeypatch.setenv("PATH", str(binary.parent), prepend=":")
    Path("shards").mkdir()
    pq.write_table(TABLE, "shards/0.parquet")
    pq.write_table(TABLE.slice(0, 50), "test.parquet")
    section = (ROOT / "docs/records.md").read_text().split("## Recipes")[1]
    for language, code in re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL):
        if language == "sh":
            subprocess.run(code, shell=True, check=True)
        else:
            duckdb.sql(code) if language == "sql" else exec(code)
    keys = minebatch.solve(BOARDS, "canonical")["canonical"]
    assert sorted(pq.read_table("unique.parquet")["canonical"].to_pylist()) == sorted(set(keys))
    levels = pl.read_parquet("balanced.parquet")["logic"].value_counts()
    assert len(levels) > 1
    assert levels["count"].n_unique() == 1
    assert (
        sorted(pq.read_table("shared.parquet")["id"].to_pylist())
        == np.flatnonzero(np.isin(keys, keys[:50])).tolist()
    )
