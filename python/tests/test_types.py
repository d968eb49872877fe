"""A carried or copied value reads back equal: every type, by every writer, in every reader."""

import csv
import datetime as dt
import io
import json
import uuid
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
ORDERED = pd.Categorical(["low", None, "high"], ["mid", "low", "high"], ordered=True)
NANOS = np.array(["2024-01-01T00:00:00.000000001", "2024-01-01", "NaT"], "M8[ns]")


def by_arrow(values, **options):
    return lambda path: pq.write_table(table(values), path, **options)


def by_pandas(values, engine="pyarrow"):
    return lambda path: pd.DataFrame({"x": values, "board": EMPTY}).to_parquet(path, engine=engine)


def by_polars(values, dtype):
    if dtype == pl.Int128 and pl.__version__ == "1.20.0":
        return lambda _: pytest.skip("this version of polars can't write Int128")
    series = pl.Series(values, dtype=dtype)
    return lambda path: pl.DataFrame({"x": series, "board": EMPTY}).write_parquet(path)


def by_duckdb(kind, *values):
    rows = ", ".join(f"(({value})::{kind}, '{EMPTY}')" for value in values)
    return lambda path: duckdb.sql(f"from (values {rows}) t(x, board)").write_parquet(path)


EMPTY = "b=11&m=0"
DAYS = pd.to_timedelta([2 * 86_400, -1.5, None], "s").as_unit("us")
# Each row has a writer of three values, the tool that reads them back, and their spelling in
# JSON, which is `None` if text refuses them.
OWN_TYPES = {
    "half": (by_arrow(pa.array(np.float16([0.5, 1, 2]))), "pyarrow", [0.5, 1, 2]),
    "uint32": (by_arrow(pa.array([2**32 - 1, 0, None], "uint32")), "pyarrow", [2**32 - 1, 0, None]),
    "decimal256": (
        by_arrow(pa.array([Decimal(10**50), 1, None], pa.decimal256(60, 0))),
        "pyarrow",
        [10**50, 1, None],
    ),
    "bytes": (
        by_arrow(pa.array([b"ff", b"\xff", b"\\xff"])),
        "pyarrow",
        ["ff", "\\xff", "\\\\xff"],
    ),
    "fixed bytes": (
        by_arrow(pa.array([b"ab", b"a\xfe", None], pa.binary(2))),
        "pyarrow",
        ["ab", "a\\xfe", None],
    ),
    "large string": (
        by_arrow(pa.array(["a", "", None], pa.large_string())),
        "pyarrow",
        ["a", "", None],
    ),
    "int96": (
        by_arrow(pa.array(NANOS), use_deprecated_int96_timestamps=True),
        "pyarrow",
        ["2024-01-01T00:00:00.000000001", "2024-01-01T00:00:00", None],
    ),
    "seconds": (
        by_arrow(pa.array([90, -1, None], pa.duration("s"))),
        "pyarrow",
        ["PT90S", "-PT1S", None],
    ),
    "durations": (
        by_arrow(pa.array([[1], [1000], None], pa.list_(pa.duration("ms")))),
        "pyarrow",
        [["PT0.001S"], ["PT1S"], None],
    ),
    "far": (
        by_arrow(pa.array([2**62, -(2**50), None], pa.timestamp("ms"))),
        "raw",
        ["+146140482-04-24T15:36:27.904", "-33709-08-27T01:52:37.376", None],
    ),
    "map": (
        by_arrow(pa.array([[("a", 1)], [], None], pa.map_(pa.string(), pa.int8()))),
        "pyarrow",
        [[{"key": "a", "value": 1}], [], None],
    ),
    "fixed list": (
        by_arrow(pa.array([[1, 2], [3, 4], [5, 6]], pa.list_(pa.int8(), 2))),
        "pyarrow",
        [[1, 2], [3, 4], [5, 6]],
    ),
    "nested category": (
        by_arrow(pa.ListArray.from_arrays([0, 2, 2, 3], pa.array(ORDERED))),
        "pyarrow",
        [["low", None], [], ["high"]],
    ),
    "required": (
        lambda path: pq.write_table(
            table([1, 2, 3]).cast(pa.schema([pa.field("x", "int64", False), ("board", "string")])),
            path,
        ),
        "pyarrow",
        [1, 2, 3],
    ),
    "ordered": (by_pandas(ORDERED), "pandas", ["low", None, "high"]),
    "unordered": (by_pandas(ORDERED.as_unordered()), "pandas", ["low", None, "high"]),
    "Int64": (by_pandas(pd.array([2**62 + 1, None, 1])), "pandas", [2**62 + 1, None, 1]),
    "period": (by_pandas(pd.period_range("2024-01", periods=3, freq="M")), "pandas", None),
    "interval": (
        by_pandas(pd.interval_range(0, 3)),
        "pandas",
        [{"left": n, "right": n + 1} for n in range(3)],
    ),
    "timedelta": (by_pandas(DAYS), "pandas", ["PT172800S", "-PT1.500S", None]),
    "fastparquet timedelta": (
        by_pandas(DAYS, "fastparquet"),
        "fastparquet",
        ["PT172800S", "-PT1.500S", None],
    ),
    "fastparquet ordered": (
        by_pandas(ORDERED, "fastparquet"),
        "fastparquet",
        ["low", None, "high"],
    ),
    "fastparquet numbers": (
        by_pandas(pd.Categorical([1, 3, 1], [3, 2, 1], True), "fastparquet"),
        "fastparquet",
        [1, 3, 1],
    ),
    "Enum": (by_polars(["c", None, "a"], pl.Enum(["c", "b", "a"])), "polars", ["c", None, "a"]),
    "Categorical": (by_polars(["c", None, "a"], pl.Categorical), "polars", ["c", None, "a"]),
    "Int128": (by_polars([-(2**100), 1, None], pl.Int128), "polars", [-(2**100), 1, None]),
    "Duration": (
        by_polars([1, 10**9, None], pl.Duration("ns")),
        "polars",
        ["PT0.000000001S", "PT1S", None],
    ),
    "Time": (by_polars([1, 0, None], pl.Time), "polars", ["00:00:00.000000001", "00:00:00", None]),
    "infinite timestamp": (
        by_duckdb("timestamp", "'infinity'", "'-infinity'", "'2024-02-29'"),
        "duckdb",
        ["infinity", "-infinity", "2024-02-29T00:00:00"],
    ),
    "infinite nanoseconds": (
        by_duckdb("timestamp_ns", "'infinity'", "'-infinity'", "null"),
        "duckdb",
        ["infinity", "-infinity", None],
    ),
    "infinite date": (
        by_duckdb("date", "'infinity'", "'0044-03-15 (BC)'", "null"),
        "duckdb",
        ["infinity", "-0043-03-15", None],
    ),
    "end of day": (
        by_duckdb("time", "'24:00:00'", "'00:00:00'", "null"),
        "duckdb",
        ["24:00:00", "00:00:00", None],
    ),
    "months": (
        by_duckdb("interval", "'3 months'", "'90 days'", "null"),
        "duckdb",
        ["P3M0DT0.000S", "P0M90DT0.000S", None],
    ),
    "uuid": (
        by_duckdb("uuid", f"'{uuid.UUID(int=1)}'", "null", "null"),
        "duckdb",
        [str(uuid.UUID(int=1)), None, None],
    ),
    "json": (by_duckdb("json", "'[1]'", "'2'", "null"), "duckdb", ["[1]", "2", None]),
}
# Each gives the type and the values, which compare equal only if both do.
OWN_READERS = {
    "pyarrow": lambda path, rows: pq.read_table(path)["x"].take(rows).combine_chunks(),
    "raw": lambda path, rows: pq.read_table(path)["x"].take(rows).cast("int64").to_pylist(),
    "pandas": lambda path, rows: repr(pd.read_parquet(path)["x"].array[rows]),
    "fastparquet": lambda path, rows: repr(pd.read_parquet(path, "fastparquet")["x"].array[rows]),
    "polars": lambda path, rows: (
        x := pl.read_parquet(path)["x"][rows],
        x.dtype,
        x.cast(pl.Int64).to_list() if x.dtype.is_temporal() else x.to_list(),
    )[1:],
    "duckdb": lambda path, rows: [
        duckdb.sql(f"select typeof(x), x::text from '{path}'").fetchall()[n] for n in rows
    ],
}
SELECTIONS = {"": [0, 1, 2], "--where case!=2": [0, 2], "--top 2 --by case": [2, 1]}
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
        for selection, rows in SELECTIONS.items():
            assert run(f"{line} {selection} -o b.parquet")[1] == ""
            for reader, read in READERS.items():
                if (kind, writer, reader) != (
                    "duration",
                    "duckdb",
                    "polars",
                ):  # It has no intervals.
                    expected = [read("a.parquet")[row] for row in rows]
                    # pandas reads integers as floats only beside a null.
                    is_comparable = reader != "pandas" or 1 in rows
                    assert read("b.parquet") == expected or not is_comparable, (
                        line,
                        selection,
                        reader,
                    )


@pytest.mark.filterwarnings("ignore:.*(fastparquet|infer_string)")
@pytest.mark.parametrize("kind", OWN_TYPES)
def test_each_tool_reads_its_own_types_back(run, kind):
    write, tool, _ = OWN_TYPES[kind]
    write("a.parquet")
    read = OWN_READERS[tool]
    for line in ["filter a.parquet", "solve a.parquet --with *", "convert a.parquet --with *"]:
        for selection, rows in SELECTIONS.items():
            assert run(f"{line} {selection} -o b.parquet")[1] == ""
            assert read("b.parquet", list(range(len(rows)))) == read("a.parquet", rows), (
                line,
                selection,
            )


@pytest.mark.filterwarnings("ignore:.*(fastparquet|infer_string)")
@pytest.mark.parametrize("kind", OWN_TYPES)
def test_text_and_python_spell_each_value_or_refuse_it(run, kind):
    write, _, spelled = OWN_TYPES[kind]
    write("a.parquet")
    if spelled is None:
        assert "column `x`" in run("solve a.parquet --with x", 1)[1]
        with pytest.raises(ValueError, match="column `x`"):
            minebatch.solve_file("a.parquet", with_fields="x")
        return
    for selection, rows in SELECTIONS.items():
        lines = run(f"solve a.parquet --with x -f jsonl {selection}")[0].splitlines()
        assert [json.loads(line)["x"] for line in lines] == [spelled[row] for row in rows]
    distinct = len(set(map(repr, spelled)))
    in_csv = [row["x"] for row in csv.DictReader(io.StringIO(run("solve a.parquet --with x")[0]))]
    # CSV has one spelling for an empty string and for a null.
    assert len(set(in_csv)) == distinct - ("" in spelled)
    assert len(set(map(repr, minebatch.solve_file("a.parquet", with_fields="x")["x"]))) == distinct


def test_python_gives_exact_values_for_rare_types(run):
    for kind, expected in [
        ("Int128", [-(2**100), 1, None]),
        ("bytes", [b"ff", b"\xff", b"\\xff"]),
        ("int96", NANOS),
        ("timedelta", DAYS.to_numpy()),
        ("Duration", np.array([1, 10**9, "NaT"], "m8[ns]")),
        ("far", np.array([2**62, -(2**50), "NaT"], "M8[ms]")),
        ("infinite timestamp", ["infinity", "-infinity", dt.datetime(2024, 2, 29)]),
        ("end of day", ["24:00:00", dt.time(), None]),
        ("uuid", [uuid.UUID(int=1), None, None]),
    ]:
        OWN_TYPES[kind][0]("a.parquet")
        np.testing.assert_equal(minebatch.solve_file("a.parquet", with_fields="x")["x"], expected)


@pytest.mark.parametrize("kind", VALUES)
def test_a_frame_gives_its_own_values_for_the_chosen_rows(kind):
    source = table(VALUES[kind])
    frames = [
        source,
        pl.from_arrow(source),
        source.to_pandas(types_mapper=pd.ArrowDtype),
        source.to_pylist(),
    ]
    for frame in frames:
        found = minebatch.solve(frame, "rows", with_fields="*,!board", top=2, by="case")
        assert list(found) == ["x", "rows"]
        assert list(found["x"]) == VALUES[kind].to_pylist()[:0:-1]


def test_a_frame_keeps_nanoseconds_or_refuses_them():
    for frame in pl.from_arrow(table(NANOS)), table(NANOS), {"x": NANOS, "board": [EMPTY] * 3}:
        found = minebatch.solve(frame, with_fields="x")["x"]
        np.testing.assert_array_equal(pd.Series(found).to_numpy("M8[ns]"), NANOS)
    with pytest.raises(ValueError, match="`x` has nanoseconds"):
        minebatch.solve(
            pl.DataFrame({"x": pl.Series([1], dtype=pl.Time), "board": EMPTY}), with_fields="x"
        )


@pytest.mark.parametrize(
    ("values", "kind", "spelled"),
    [
        (np.array([b"a\xff", b"a\xfe"], "S16"), pa.binary(), ["a\\xff", "a\\xfe"]),
        (np.array(["2024-02-29", "NaT"], "M8[D]"), pa.date32(), ["2024-02-29", None]),
        (np.array([1, "NaT"], "M8[s]"), pa.timestamp("ms"), ["1970-01-01T00:00:01", None]),
        (
            np.array([[1], ["NaT"]], "M8[us]"),
            pa.list_(pa.timestamp("us")),
            [["1970-01-01T00:00:00.000001"], [None]],
        ),
        (np.array([2, "NaT"], "m8[h]"), pa.duration("s"), ["PT7200S", None]),
    ],
)
def test_the_types_of_an_npz(run, values, kind, spelled):
    np.savez("a.npz", board=np.zeros((2, 2, 2), bool), x=values)
    run("solve a.npz --with *,!board -o b.parquet")
    found = pq.read_table("b.parquet")["x"]
    assert (found.type, found.to_pylist()) == (kind, values.tolist())
    lines = run("solve a.npz --with x -f jsonl")[0].splitlines()
    assert [json.loads(line)["x"] for line in lines] == spelled
    found = minebatch.solve_file("a.npz", with_fields="x")["x"]
    assert (found.tolist() if isinstance(found, np.ndarray) else found) == values.tolist()


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([True, None], pa.bool_()),
        ([-(2**63), None, 7], pa.int64()),
        ([2**64 - 1, 0], pa.uint64()),
        ([1, 0.1, 10**20], pa.float64()),
        ([2**53 + 1, 0.5], pa.string()),
        ([1, True], pa.string()),
        ([None, None], pa.string()),
    ],
)
def test_json_gets_the_type_that_holds_all_its_values(run, values, kind):
    # The later values come after the first row groups have ended.
    values = values[:1] * 300_000 + values[1:]
    lines = "".join(f'{{"x":{json.dumps(value)},"board":"{EMPTY}"}}\n' for value in values).encode()
    as_text = [None if value is None else json.dumps(value) for value in values]
    run("solve - --with x -o a.parquet", stdin=lines)
    found = pq.read_table("a.parquet")
    assert (found["x"].type, found["x"].to_pylist()) == (
        kind,
        as_text if kind == pa.string() else values,
    )
    assert found["case"].to_pylist() == list(range(1, len(values) + 1))
    run("solve - --with x --as-is --limit 1 -o a.parquet", stdin=lines[: lines.index(b"\n")])
    assert pq.read_table("a.parquet")["x"].to_pylist() == as_text[:1]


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
        run(f"{line} --where case!=7 -o b.parquet")
        assert pq.read_metadata("b.parquet").num_row_groups > 1
        assert pd.read_parquet("b.parquet")["x"].dtype == kinds.dtype
        for engine in ["pyarrow", "fastparquet"]:
            assert pd.read_parquet("b.parquet", engine=engine)["x"].tolist() == labels[1:]


def test_shards_in_different_orders_have_none(run):
    for name, order in ("a", ["low", "high"]), ("b", ["high", "low"]):
        by_pandas(pd.Categorical(["low"], order, ordered=True))(f"{name}.parquet")
    run("filter a.parquet b.parquet -o c.parquet")
    found = pd.read_parquet("c.parquet")["x"]
    assert (found.tolist(), getattr(found.dtype, "ordered", False)) == (["low", "low"], False)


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
