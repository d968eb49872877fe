"""A carried or copied value reads back equal: every type, by every writer, in every reader."""

import datetime as dt
import json
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import minebatch

NOON = dt.datetime(2024, 2, 29, 12, 0, 1, 2000)
UTC = dt.timezone.utc
VALUES = {
    "bool": pa.array([True, None, False]),
    "int8": pa.array([-128, None, 127], pa.int8()),
    "int64": pa.array([2**62 + 1, None, 2**62]),
    "uint64": pa.array([2**64 - 1, 2**64 - 2, 0], pa.uint64()),
    "float32": pa.array([0.5, None, float("-inf")], pa.float32()),
    "float64": pa.array([0.1, None, 1e300]),
    "decimal": pa.array([Decimal("12345.67"), None, Decimal("-0.01")], pa.decimal128(9, 2)),
    "string": pa.array(["", None, "=ü\n"]),
    "bytes": pa.array([b"ff", None, b"\xff"]),
    "date": pa.array([NOON.date(), None, dt.date(1900, 1, 1)]),
    "time": pa.array([NOON.time(), None, dt.time()]),
    "timestamp": pa.array([NOON, None, dt.datetime(1969, 1, 1)]),
    "zoned": pa.array([NOON.replace(tzinfo=UTC), None, None], pa.timestamp("us", "UTC")),
    "duration": pa.array([dt.timedelta(seconds=1.5), None, dt.timedelta(days=1)]),
    "category": pa.array(["b", None, "a"]).dictionary_encode(),
    "list": pa.array([[0.5, None], None, []]),
    "struct": pa.array([{"a": 1, "b": NOON}, None, {"a": None, "b": None}]),
}
NULLABLE = {pa.int8(): pd.Int8Dtype(), pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
WRITERS = {
    "pyarrow": pq.write_table,
    "pandas": lambda table, path: table.to_pandas(types_mapper=NULLABLE.get).to_parquet(path),
    "polars": lambda table, path: pl.from_arrow(table).write_parquet(path),
    "duckdb": lambda table, path: duckdb.from_arrow(table).write_parquet(path),
}
READERS = {
    "pyarrow": lambda path: pq.read_table(path)["x"].to_pylist(),
    "pandas": lambda path: list(map(repr, pd.read_parquet(path)["x"].tolist())),
    "polars": lambda path: pl.read_parquet(path)["x"].to_list(),
    "duckdb": lambda path: pa.table(duckdb.read_parquet(path))["x"].to_pylist(),
}


def table(values):
    return pa.table({"x": values, "board": ["b=11&m=0"] * len(values)})


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("kind", VALUES)
def test_types_by_writers_by_readers(run, kind, writer):
    WRITERS[writer](table(VALUES[kind]), "a.parquet")
    for line in ["filter a.parquet", "solve a.parquet --with x -c clicks/mines"]:
        assert run(f"{line} -o b.parquet")[1] == ""
        for reader, read in READERS.items():
            if (kind, writer, reader) != ("duration", "duckdb", "polars"):  # It has no intervals.
                assert read("b.parquet") == read("a.parquet"), (line, reader)


@pytest.mark.parametrize("blank", [pa.null(), pa.float64(), pa.int32()])
@pytest.mark.parametrize("kind", VALUES)
def test_a_shard_of_nulls_takes_the_type_of_the_others(run, kind, blank):
    Path("shards").mkdir()
    for n, values in enumerate([pa.nulls(2, blank), VALUES[kind], pa.nulls(1, blank)]):
        pq.write_table(table(values), f"shards/{n}.parquet")
    for line in ["filter shards", "solve shards --with x"]:
        run(f"{line} -o b.parquet")
        assert READERS["pyarrow"]("b.parquet") == [None, None, *VALUES[kind].to_pylist(), None]


def test_a_shard_of_empty_lists_takes_the_type_of_the_others(run):
    pq.write_table(table(pa.array([[], None])), "a.parquet")
    pq.write_table(table(pa.array([["x"]])), "b.parquet")
    run("filter a.parquet b.parquet -o c.parquet")
    assert READERS["polars"]("c.parquet") == [[], None, ["x"]]


def test_decimals_of_two_precisions_are_refused(run):
    for name, precision in ("a", 3), ("b", 9):
        values = pa.array([Decimal("1.25")], pa.decimal128(precision, 2))
        pq.write_table(table(values), f"{name}.parquet", store_decimal_as_integer=True)
    assert "`x` has another type" in run("filter a.parquet b.parquet -o c.parquet", 1)[1]


@pytest.mark.parametrize("is_ordered", [False, True])
def test_a_category_over_several_row_groups(run, is_ordered):
    labels = ["low"] * 200_000 + ["high"] * 100_000
    kinds = pd.Categorical(labels, ["high", "mid", "low"], ordered=is_ordered)
    pd.DataFrame({"x": kinds, "board": "b=11&m=0"}).to_parquet("a.parquet", row_group_size=50_000)
    for line in ["filter a.parquet", "solve a.parquet --with x"]:
        assert ("not their order" in run(f"{line} -o b.parquet")[1]) == is_ordered
        assert pq.read_metadata("b.parquet").num_row_groups > 1
        for engine in ["pyarrow", "fastparquet"]:
            found = pd.read_parquet("b.parquet", engine=engine)["x"]
            assert found.tolist() == labels
            assert not getattr(found.dtype, "ordered", False)


def test_a_polars_enum_never_comes_back_in_another_order(run):
    kind = pl.Enum(["low", "mid", "high"])
    frame = pl.DataFrame({"x": pl.Series(["high", "low"], dtype=kind), "board": "b=11&m=0"})
    frame.write_parquet("a.parquet")
    assert "not their order" in run("filter a.parquet -o b.parquet")[1]
    found = pl.read_parquet("b.parquet")["x"]
    assert found.to_list() == ["high", "low"]
    assert not isinstance(found.dtype, pl.Enum)


def test_every_reader_opens_odds(run):
    run("odds - --total 1 -c risk -o a.parquet", stdin=b"?1?\n")
    assert pl.read_parquet("a.parquet")["odds"].to_list() == [[[0.5, 0, 0.5]]]
    assert duckdb.sql("select risk from 'a.parquet' where risk > 0.4").fetchall() == [(0.5,)]
    assert pq.read_table("a.parquet", filters=[("risk", ">", 0.4)]).num_rows == 1


@pytest.mark.parametrize("kind", VALUES)
def test_python_returns_the_values(run, kind):
    source, expected = table(VALUES[kind]), VALUES[kind].to_pylist()
    pq.write_table(source, "a.parquet")
    for found in [
        minebatch.solve_file("a.parquet", "case", with_fields="x")["x"],
        minebatch.solve(source, "case", with_fields="x")["x"],
    ]:
        assert (found.tolist() if isinstance(found, np.ndarray) else found) == expected


def test_python_keeps_nanoseconds(run):
    times = np.array(["2024-01-01T00:00:00.000000001", "2024-01-01", "NaT"], "M8[ns]")
    pq.write_table(table(times), "a.parquet")
    np.testing.assert_array_equal(minebatch.solve_file("a.parquet", with_fields="x")["x"], times)


def odds_with(run, name, values, status=0):
    lines = "".join(json.dumps({name: value, "board": "?\n?"}) + "\n" for value in values)
    return run(f"odds - --total 1 --with {name} -o a.npz", status, lines.encode())[1]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([True, False], np.array([True, False])),
        ([-1, 2**62], np.array([-1, 2**62])),
        ([2**64 - 1, 2**64 - 2], np.array([2**64 - 1, 2**64 - 2], np.uint64)),
        ([2**62 + 1, None], np.array([str(2**62 + 1), ""])),
        ([-1, 2**63], np.array(["-1", str(2**63)])),
        ([0.1, 3, None, float("inf")], np.array([0.1, 3, np.nan, np.inf])),
        ([0.5, 2**62 + 1], np.array(["0.5", str(2**62 + 1)])),
    ],
)
@pytest.mark.parametrize("name", ["a:id", "größe"])
def test_an_npz_holds_each_value(run, name, values, expected):
    odds_with(run, name, values)
    np.testing.assert_array_equal(np.load("a.npz")[name], expected, strict=True)


def test_an_npz_refuses_what_it_would_spoil(run):
    assert "write Parquet" in odds_with(run, "note", ["x" * 100_000] + ["y"] * 4000, 1)
    assert "ends in NUL" in odds_with(run, "note", ["a", "a\0"], 1)
