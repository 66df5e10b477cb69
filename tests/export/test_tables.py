"""`export --table`, from a run's output to files that other programs open."""

import csv
import gzip
import json
import math
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal
from operator import itemgetter
from pathlib import Path
from random import Random

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import spark_jobs
from spark_jobs.cli import main
from spark_jobs.results.files import shards, stored_rows, whole_documents
from spark_jobs.results.files.text_formats import JsonLines
from spark_jobs.text.layout import Mark, locate
from tests.corpora import rows_of, write_corpus, zipf_words

chance = Random(19)
RECORDS = [
    {
        "id": f"r{number:02}",
        "text": "=" * (number < 3) + "\n".join(zipf_words(chance, 900 if number % 20 == 5 else 30)),
        "Name": 'say "é"',
        "name": None,
        "chat log": [{"role": "user", "a=b": {"": number, "x y": [1.0, None]}}] * (number % 3),
        "by key": [("k", {"in, map": b"\xff\0"})],
        "score": math.nan if number == 7 else number / 3,
        "price": Decimal("12345678901234567890.12"),
        "seen": datetime(1500 + 30 * number, 1, 2, 3, 4, 5, 6, UTC),
    }
    for number in range(60)
]
MESSAGE = {"role": pa.string(), "a=b": pa.struct({"": pa.int64(), "x y": pa.list_(pa.float64())})}
TYPES = {
    "name": pa.string(),
    "chat log": pa.list_(pa.struct(MESSAGE)),
    "by key": pa.map_(pa.string(), pa.struct({"in, map": pa.binary()})),
}
INPUT = pa.table(
    {name: pa.array([row[name] for row in RECORDS], TYPES.get(name)) for name in RECORDS[0]}
)


@pytest.fixture(scope="module")
def output(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    pq.write_table(INPUT, folder / "in.parquet")
    spark_jobs.run(folder / "in.parquet", folder / "out", ["deduplicated"], task_memory="64k")
    return folder / "out"


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(stored_rows, "BATCH_BYTES", 2000)


def export(output, table, layout, to, *options):
    main(["export", str(output), "--table", table, "--format", layout, "--to", str(to), *options])
    return to


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit, match="2"):
        export(*arguments)
    return capsys.readouterr().err


def records_in(*files):
    texts = (gzip.decompress(file.read_bytes()) for file in files)
    return [json.loads(line) for text in texts for line in text.splitlines()]


def test_parquet_has_the_inputs_names_types_and_values(output, tmp_path, capsys):
    read = pq.read_table(export(output, "deduplicated", "parquet", tmp_path / "[1] 100%.parquet"))
    assert "only as jsonl: by key." in capsys.readouterr().out
    assert read.schema == INPUT.schema
    assert repr(read.sort_by("id").to_pylist()) == repr(INPUT.to_pylist())


def test_json_lines_have_the_inputs_names_and_values(output, tmp_path, capsys):
    file = export(output, "deduplicated", "jsonl", tmp_path / "a.jsonl.gz")
    summary, note = capsys.readouterr().out.splitlines()
    assert summary == f"Wrote 60 rows of deduplicated to {file}"
    assert "NaN or Infinity for 1 of" in note
    assert gzip.decompress(file.read_bytes()).count(b'"price":12345678901234567890.12,') == 60
    expected = [
        record
        | {"by key": {"k": {"in, map": "/wA="}}, "price": float(record["price"])}
        | {"seen": record["seen"].isoformat().replace("+00:00", "Z")}
        for record in RECORDS
    ]
    assert repr(sorted(records_in(file), key=itemgetter("id"))) == repr(expected)


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.csv", "a.csv.gz", "a.parquet"])
def test_pandas_and_duckdb_open_it(output, tmp_path, name):
    layout = name.split(".")[1]
    file = export(output, "documents", layout, tmp_path / name, "--raw")
    read = {"csv": pd.read_csv, "parquet": pd.read_parquet}.get(layout)
    frame = read(file) if read else pd.read_json(file, lines=True)
    expected = {record["id"]: record["text"] for record in RECORDS}
    assert dict(zip(frame["doc_id"], frame["text"], strict=True)) == expected
    assert dict(duckdb.sql(f"SELECT doc_id, text FROM '{file}'").fetchall()) == expected


def test_csv_counts_its_guards(output, tmp_path, capsys):
    with export(output, "deduplicated", "csv", tmp_path / "a.csv").open(newline="") as file:
        rows = sorted(csv.DictReader(file), key=itemgetter("id"))
    assert "Put ' before 3 that" in capsys.readouterr().out
    assert [row["text"] for row in rows] == [each["text"].replace("=", "'=") for each in RECORDS]
    assert [json.loads(row["chat log"]) for row in rows] == [each["chat log"] for each in RECORDS]


def test_split_documents_are_whole_or_refused(output, tmp_path, capsys, monkeypatch):
    page = "".join(f"<p>{each['text']}</p>\n<pre>a\nb</pre>\n\n" for each in RECORDS)
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "page.html").write_text(page)
    (tmp_path / "in" / "plain.txt").write_text(f"Žlutý {page}")
    exported = []
    for memory in ("64k", "64m"):
        spark_jobs.run(tmp_path / "in", tmp_path / memory, ["documents"], task_memory=memory)
        rows = records_in(
            export(tmp_path / memory, "documents", "jsonl", tmp_path / f"{memory}.gz")
        )
        for row in rows:
            marks = [Mark(**mark) for mark in row["layout"] or []]
            row["layout"] = marks and locate(row["text"], marks, range(len(row["text"])))
        exported.append(sorted(rows, key=itemgetter("doc_id")))
    assert rows_of(tmp_path / "64k", "documents", "text") == [(None,)] * 2
    assert exported[0] == exported[1]

    export(output, "segments", "csv", tmp_path / "segments.csv")
    assert "in order of segment" in capsys.readouterr().out
    monkeypatch.setattr(whole_documents, "MOST_CHARACTERS", 1000)
    assert "--table segments" in refusal(capsys, output, "documents", "jsonl", tmp_path / "b")
    assert not (tmp_path / "b").exists()


@pytest.mark.parametrize("size", [1, 1500, 9000, 10**6])
def test_shards_are_full_and_hold_the_rows_of_one_file(output, tmp_path, size):
    whole = export(output, "deduplicated", "jsonl", tmp_path / "whole").read_bytes()
    expected = [b""]
    for line in whole.splitlines(keepends=True):
        if expected[-1] and len(expected[-1] + line) > size:
            expected.append(b"")
        expected[-1] += line
    folder = export(output, "deduplicated", "jsonl", tmp_path / "a.gz", "--shard-size", str(size))
    files = sorted(folder.iterdir())
    assert all(file.name.endswith(".jsonl.gz") for file in files)
    assert [gzip.decompress(file.read_bytes()) for file in files] == expected


@pytest.mark.parametrize(("layout", "read"), [("csv", pd.read_csv), ("parquet", pd.read_parquet)])
def test_each_shard_stands_alone_even_without_rows(output, tmp_path, layout, read):
    folder = export(output, "documents", layout, tmp_path / "a", "--shard-size", "6k")
    frames = [read(file) for file in folder.glob(f"*.{layout}")]
    assert len(frames) > 2
    assert sorted(pd.concat(frames)["doc_id"]) == INPUT["id"].to_pylist()
    [empty] = export(output, "duplicates", layout, tmp_path / "b", "--shard-size", "1m").iterdir()
    assert (len(read(empty)), "kept_id" in read(empty)) == (0, True)


def test_too_many_shards_are_refused(output, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(shards, "MOST_SHARDS", 10)
    arguments = output, "deduplicated", "jsonl", tmp_path / "a", "--shard-size", "1000"
    assert "bytes, not rows" in refusal(capsys, *arguments)
    assert not list(tmp_path.iterdir())


def test_only_unchanged_shards_are_ever_deleted(output, tmp_path, capsys):
    arguments = output, "deduplicated", "jsonl", tmp_path / "a", "--shard-size"
    folder = export(*arguments, "2k")
    assert "--overwrite" in refusal(capsys, *arguments, "1m")
    [shard] = export(*arguments, "1m", "--overwrite", "--compression", "gz").iterdir()
    assert len(records_in(shard)) == 60

    content = shard.read_bytes()
    for file, changed in ((folder / "part-00001.jsonl.gz", content), (shard, content[::-1])):
        file.write_bytes(changed)
        assert f"holds {file.name}" in refusal(capsys, *arguments, "1m", "--overwrite")
        assert file.read_bytes() == changed
        file.unlink()


@pytest.mark.parametrize("options", [(), ("--shard-size", "1k")])
def test_a_failure_half_way_leaves_nothing(output, tmp_path, monkeypatch, options):
    encode = JsonLines.encode

    def failing(self, rows):
        if "r30" in rows["id"].to_pylist():
            raise MemoryError
        return encode(self, rows)

    monkeypatch.setattr(JsonLines, "encode", failing)
    with pytest.raises(SystemExit, match="1"):
        export(output, "deduplicated", "jsonl", tmp_path / "new" / "a.gz", *options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("clean jsonl a", "This output has: deduplicated, documents"),
        ("../out jsonl a", "There is no table"),
        ("documents jsonl mine", "--overwrite"),
        ("documents parquet a.parquet.gz", "compressed inside"),
        ("documents jsonl a --compression gz", "does not fit the name"),
        ("documents jsonl a --shard-size lots", "such as 64m"),
        ("documents jsonl a --shard-size 0", "--shard-size 0"),
        ("documents jsonl a --sentence-markers", "only for --format tsv"),
        ("model arpa a", "There is no table model"),
        ("documents tsv a", "writes the table ngrams"),
    ],
)
def test_mistakes_are_explained(output, tmp_path, capsys, arguments, message):
    (tmp_path / "mine").write_text("mine")
    table, layout, to, *options = arguments.split()
    assert message in refusal(capsys, output, table, layout, tmp_path / to, *options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_stale_table_is_refused(output, tmp_path, capsys):
    copy = shutil.copytree(output, tmp_path / "out")
    spark_jobs.run(write_corpus(tmp_path / "in", {"a": "b"}), copy, ["documents"], batch="new")
    assert len(rows_of(copy, "deduplicated")) == 60
    assert "out of date" in refusal(capsys, copy, "deduplicated", "jsonl", tmp_path / "a")


def test_it_imports_neither_spark_nor_numba(output, tmp_path):
    program = "import sys; sys.modules |= {'pyspark': None, 'numba': None}\n"
    program += "from spark_jobs.cli import main; main()"
    arguments = ["export", output, "--table", "documents", "--format", "jsonl", "--to", "a.gz"]
    root = {"PYTHONPATH": str(Path(spark_jobs.__file__).parents[1])}
    subprocess.run(
        [sys.executable, "-c", program, *arguments], check=True, cwd=tmp_path, env=os.environ | root
    )
    assert len(records_in(tmp_path / "a.gz")) == 60
