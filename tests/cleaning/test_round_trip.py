"""Rows come out of `deduplicated` as they went in."""

import csv
import hashlib
import json
import shutil
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import spark_jobs
from spark_jobs import UserError
from spark_jobs.pipeline.storage.manifest import Manifest
from spark_jobs.pipeline.storage.places import open_store
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.sources.rows.input_rows import rows_for_query
from tests import row_oracles
from tests.corpora import rows_of
from tests.row_oracles import DELTA_TYPES, is_same, original_name

pytestmark = pytest.mark.usefixtures("spark")

plain_names = st.sampled_from(["a", "b", "doc_id", "_doc_id", "batch", "row"])
inputs = st.tuples(
    st.lists(row_oracles.records.filter(bool), min_size=3, max_size=3),
    st.lists(st.tuples(row_oracles.strings, row_oracles.strings), min_size=2, max_size=2),
    row_oracles.tables(least_columns=3),
    row_oracles.tables(DELTA_TYPES, plain_names, least_columns=3),
)


def write_json(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def write_parquet(path, columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)


def stored(output):
    """The rows by their text, and their type."""
    schema = pa.schema(DeltaTable(output / "deduplicated").schema().to_arrow())
    return {row["text"]: row for row in rows_of(output, "deduplicated")}, pa.struct(schema)


def assert_holds(output, expected):
    rows, kind = stored(output)
    assert len(rows) == len(expected)
    for row in expected:
        assert is_same(row, rows[row["text"]], kind), (row, rows[row["text"]])
    assert [*map(original_name, kind)] == list(dict.fromkeys(key for r in expected for key in r))


def write_inputs(folder, records, cells, parquet, delta):
    """Returns each input's path and rows."""

    def with_texts(name, rows):
        return [{"text": f"{name} {number}"} | row for number, row in enumerate(rows)]

    def with_text_column(table, rows):
        return table.add_column(0, "text", [[row["text"] for row in rows]])

    given = {
        "a.jsonl": with_texts("json", records),
        "b.csv": with_texts("csv", [{"b": b or None, "a b": a or None} for b, a in cells]),
        "c.parquet": with_texts("parquet", parquet[1]),
        "d": with_texts("delta", delta[1]),
    }
    write_json(folder / "a.jsonl", given["a.jsonl"])
    with (folder / "b.csv").open("w", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerows([["text", "b", "a b"], *(row.values() for row in given["b.csv"])])
    pq.write_table(with_text_column(parquet[0], given["c.parquet"]), folder / "c.parquet")
    write_deltalake(folder / "d", with_text_column(delta[0], given["d"]))
    return given


def examples(count):
    """Shrinking would take a run for each step."""
    checks = list(HealthCheck)
    return settings(max_examples=count, phases=[Phase.generate], suppress_health_check=checks)


@pytest.mark.slow
@examples(5)
@given(inputs)
def test_random_rows_of_every_format_in_one_folder(tmp_path_factory, drawn):
    folder, output = tmp_path_factory.mktemp("in"), tmp_path_factory.mktemp("out")
    given = write_inputs(folder, *drawn)
    spark_jobs.run(folder, output, ["deduplicated"])
    rows, kind = stored(output)
    for row in (row for each in given.values() for row in each):
        assert is_same(row, rows.pop(row["text"]), kind)
    assert not rows


@pytest.mark.slow
@examples(3)
@given(inputs, st.permutations(["a.jsonl", "b.csv", "c.parquet", "d"]))
def test_random_rows_of_every_format_in_batches(tmp_path_factory, drawn, order):
    folder = tmp_path_factory.mktemp("round_trip")
    given = write_inputs(folder, *drawn)
    for name in order:
        spark_jobs.run(folder / name, folder / "out", ["deduplicated"], batch=name)
    assert_holds(folder / "out", [row for name in order for row in given[name]])
    spark_jobs.run(None, folder / "out", ["deduplicated"], remove_batch=order[0])
    assert_holds(folder / "out", [row for name in order[1:] for row in given[name]])


def test_batches_that_disagree_and_the_removal_of_one(tmp_path):
    first = [
        {
            "text": "one",
            "z": 1,
            "meta": {"score": 1, "a b": [{"x y": 1}]},
            "Name": "N",
            "name": "n",
        },
        {"text": "two", "kind": {"k": 1}, "_doc_id": 5, "doc_id": 6, "batch": 7, "": {}},
        {"text": "three", "large": 9007199254740993, "huge": 2**64},
    ]
    second = [{"text": "four", "meta": {"score": 0.75, "secret": 1}, "kind": "k", "large": 0.5}]
    second[0]["classified"] = True
    output = tmp_path / "out"
    options = {"build": ["deduplicated"], "keep_highest": "z"}
    spark_jobs.run(write_json(tmp_path / "1.jsonl", first), output, batch="1", **options)
    before = stored(output)
    assert_holds(output, first)

    results = spark_jobs.run(write_json(tmp_path / "2.jsonl", second), output, batch="2", **options)
    assert_holds(output, first + second)
    rows, kind = stored(output)
    assert (rows["four"]["meta"]["score"], rows["two"]["kind"]) == (0.75, '{"k":1}')
    assert [*map(original_name, kind.field("meta").type)] == ["score", "a b", "secret"]
    assert 'JSON text in deduplicated: kind; ""; large' in repr(results)

    spark_jobs.run(None, output, remove_batch="2", **options)
    assert stored(output) == before
    schema = DeltaTable(output / "input_rows").schema().to_json()
    held = schema + repr(rows_of(output, "input_rows"))
    assert "secret" not in held and "classified" not in held


@pytest.mark.oracle
def test_a_dot_in_a_name_is_no_way_into_a_struct(tmp_path):
    records = [{"text": "one two", "user": {"name": "inner"}, "user.name": "flat", "a`b": 1}]
    corpus = write_json(tmp_path / "a.jsonl", records)
    spark_jobs.run(corpus, tmp_path / "out", ["deduplicated", "clean"], where="`a``b` > 0")
    assert rows_of(tmp_path / "out", "deduplicated") == records
    assert rows_of(tmp_path / "out", "clean") == records


def test_parquet_that_spark_alone_would_misread(tmp_path):
    corpus, day = tmp_path / "in", date(2026, 1, 2)
    write_parquet(corpus / "zip=00123/year=2026/a.parquet", {"text": ["a"], "_metadata": [1]})
    write_parquet(corpus / "zip=7/year=2026/b:c.parquet", {"text": ["b"], "day": [day]})
    write_parquet(corpus / "zip=7/year=2025/a.parquet", {"text": ["left out"], "_metadata": [1]})
    write_parquet(corpus / "year=1/a.parquet", {"text": ["c"], "year": [2026], "day": [day]})
    frame = {
        "text": ["d"],
        "year": [2026],
        "exact": pd.to_datetime(["2026-01-02 03:04:05.000000006"]),
        "round": pd.to_datetime(["2026-01-02 03:04:05"]),
        "clock": [time(1, 2, 3)],
        "took": [timedelta(seconds=-1.5)],
        "count": np.array([2**64 - 1], np.uint64),
        "half": np.array([0.5], np.float16),
        "label": pd.Categorical(["x"]),
        "nothing": [None],
    }
    pd.DataFrame(frame).to_parquet(corpus / "pandas.parquet")
    results = spark_jobs.run(corpus, tmp_path / "out", ["deduplicated"], where="year = 2026")
    rows = {
        text: {name: value for name, value in row.items() if value is not None and name != "text"}
        for text, row in stored(tmp_path / "out")[0].items()
    }
    assert rows == {
        "a": {"zip": "00123", "year": 2026, "_metadata": 1},
        "b": {"zip": "7", "year": 2026, "day": day},
        "c": {"year": 2026, "day": day},
        "d": {
            "year": 2026,
            "exact": "2026-01-02T03:04:05.000000006",
            "round": datetime(2026, 1, 2, 3, 4, 5),
            "clock": "01:02:03",
            "took": "-PT1.5S",
            "count": Decimal(2**64 - 1),
            "half": 0.5,
            "label": "x",
        },
    }
    assert "exact; clock; took" in repr(results)


@pytest.mark.slow
def test_records_that_each_have_a_key_of_their_own(tmp_path):
    records = [{"text": f"w{n}", "meta": {f"m{n}": n}, f"k{n}": "v"} for n in range(20_000)]
    corpus = write_json(tmp_path / "a.jsonl", records)
    spark_jobs.run(corpus, tmp_path / "out", ["deduplicated"], where="meta.m7 is null")
    assert stored(tmp_path / "out")[0] == {
        f"w{n}": {"text": f"w{n}", "meta": [(f"m{n}", n)], "other_columns": [(f"k{n}", "v")]}
        for n in range(20_000)
        if n != 7
    }


@pytest.mark.engine("spark")
def test_types_that_only_spark_has_and_renamed_fields_in_a_map(spark, tmp_path):
    frame = spark.sql(
        "SELECT 'a' AS text, parse_json('{\"k\":[1]}') AS variant, INTERVAL '1-2' YEAR TO MONTH AS "
        "months, INTERVAL '90' SECOND AS took, map(1, named_struct('a b', 'x' COLLATE UTF8_LCASE)) "
        "AS pairs"
    )
    results = spark_jobs.run(frame, tmp_path, ["deduplicated"])
    rows, kind = stored(tmp_path)
    assert rows["a"] == {
        "text": "a",
        "variant": '{"k":[1]}',
        "months": "INTERVAL '1-2' YEAR TO MONTH",
        "took": "PT90S",
        "pairs": [(1, {"a_b": "x"})],
    }
    assert [*map(original_name, kind.field("pairs").type.item_type)] == ["a b"]
    assert "variant, months" in repr(results)


def test_tagged_columns_are_still_read(spark, tmp_path):
    rows = spark.createDataFrame(
        [("a", "1", "x", 1, None, (1, None), None), ("b", "2", "y", None, 0.5, None, None)],
        "doc_id string, batch string, text__9e string, n__1 long, n__2 double, "
        "meta__3 struct<kept:int, gone:int>, gone__9e string",
    )
    record = Manifest("", {}, {}, {}, [], 0, batches={"1": "", "2": ""})
    store = open_store(str(tmp_path), None, lambda: spark, shares_files=True)
    found = rows_for_query(rows, "", Workspace(store, {"input_rows": record}, 2**29)).collect()
    assert {each.doc_id: each.row.asDict(recursive=True) for each in found} == {
        "a": {"text": "x", "n": 1.0, "meta": {"kept": 1}},
        "b": {"text": "y", "n": 0.5, "meta": None},
    }


def test_delta_tables_without_ids_get_them_from_their_text(tmp_path):
    for text in ("a", "a", "b"):
        write_deltalake(tmp_path / "in/one", pa.table({"text": [text]}), mode="append")
    shutil.copytree(tmp_path / "in/one", tmp_path / "in/two")
    DeltaTable(tmp_path / "in/two").optimize.compact()
    spark_jobs.run(tmp_path / "in", tmp_path / "out", ["documents"])
    assert sorted(rows_of(tmp_path / "out", "documents", "doc_id")) == sorted(
        (f"{table}/{hashlib.md5(text).hexdigest()}:{number:012}",)
        for table in ("one", "two")
        for text, number in ((b"a", 1), (b"a", 2), (b"b", 1))
    )


@pytest.mark.parametrize(
    ("file", "column", "message"),
    [
        ("a.parquet", "id", r"id (of caf\\xe9 )?in .*a.parquet, row 1 is not UTF-8"),
        ("a.parquet", "site", "(collection of x|site) in .*a.parquet, row 1 is not UTF-8"),
        ("_a.parquet", "id", "column id is not UTF-8"),
    ],
)
def test_a_string_that_is_not_utf8_is_named(tmp_path, file, column, message):
    garbled = pa.array([b"caf\xe9"]).view(pa.string())
    write_parquet(tmp_path / file, {"id": ["x"], "text": ["a"], "site": ["s"], column: garbled})
    with pytest.raises(UserError, match=message):
        spark_jobs.run(tmp_path / file, tmp_path / "out", ["documents"], collection="site")
