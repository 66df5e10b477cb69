"""Tasks write the files, and only those of tasks that finished are committed."""

import time
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spark_jobs
from spark_jobs import Table, columns, map_batches, stage
from spark_jobs.pipeline.spill import read_spills, write_spill
from spark_jobs.pipeline.storage import parquet_files
from spark_jobs.pipeline.storage.local_store import LocalStore
from spark_jobs.pipeline.storage.manifest import Manifest
from tests.corpora import rows_of, write_corpus

NUMBERS = Table("numbers", columns(n="int64"), row_group_bytes=1024)


def test_a_failed_task_leaves_the_table_as_it_was_and_a_stray_file_is_never_read(spark, tmp_path):
    corpus, output = write_corpus(tmp_path / "in", {"1": "a"}), tmp_path / "out"

    def numbers(count, fails):
        def kernel(batches):
            for _ in batches:
                yield {"n": np.arange(count)}
                assert not fails, "half way"

        @stage(reads="documents", writes=NUMBERS, version=count)
        def count_up(documents):
            return map_batches(documents, kernel, NUMBERS.schema)

        return count_up

    spark_jobs.run(corpus, output, pipeline=numbers(3, fails=False))
    (first,) = output.glob("numbers/*.parquet")
    with pytest.raises(Exception, match="half way"):
        spark_jobs.run(corpus, output, pipeline=numbers(5000, fails=True))
    assert [*output.glob("numbers/*.parquet")] == [first]
    assert rows_of(output, "numbers", "n") == [(0,), (1,), (2,)]

    first.with_name("part-00000-of-a-killed-attempt.parquet").write_bytes(first.read_bytes())
    assert spark_jobs.run(corpus, output, pipeline=numbers(2, fails=False))["numbers"].count() == 2


_ROW = st.tuples(st.integers(0, 4), st.text("abé", max_size=2), st.sampled_from([0, 1, 40_000]))


@given(st.lists(st.lists(st.lists(_ROW, max_size=5), max_size=3), max_size=3), st.integers(1, 3))
def test_spills_give_each_task_its_partitions_in_order(tmp_path_factory, senders, tasks):
    folder, order = str(tmp_path_factory.mktemp("spill")), ["key", "word"]
    schema = columns(key="int32", word="string", load="binary")

    def batch(rows):
        values = [{"key": key, "word": word, "load": bytes(size)} for key, word, size in rows]
        return pa.RecordBatch.from_pylist(values, schema)

    paths = [write_spill(folder, schema, order, map(batch, each))["path"][0] for each in senders]
    sent = [row for batches in senders for rows in batches for row in rows]
    for task in range(tasks):
        batches = read_spills(paths, order, tasks, iter([pa.record_batch({"id": [task]})]))
        rows = [(*row.values(),) for each in batches for row in each.to_pylist()]
        arrived = [(key, word, len(load)) for key, word, load in rows]
        expected = sorted(row for row in sent if row[0] % tasks == task)
        assert sorted(arrived) == expected
        assert [row[:2] for row in arrived] == [row[:2] for row in expected]


def test_a_join_finds_its_few_rows_among_small_pages(spark, tmp_path):
    random, store = Random(5), LocalStore(tmp_path, lambda: spark)
    texts = {f"{random.random()}": "x" * random.randrange(4000) for _ in range(1500)}
    layouts = [[len(text)] * (len(text) % 3) or None for text in texts.values()]
    rows = pa.table({"doc_id": [*texts], "text": [*texts.values()], "layout": layouts})
    table = Table("paged", prune_by=("doc_id",), distinct=("text",), page_bytes=8000)
    manifest = Manifest("paged", {}, {}, {}, [], time.time())
    stored = store.read("paged", store.write(table, spark.createDataFrame(rows), manifest).version)
    for file in tmp_path.glob("paged/*.parquet"):
        assert pq.read_metadata(file).row_group(0).column(1).has_offset_index
    for count in (1, 30, 700):
        wanted = rows.take(random.sample(range(len(rows)), count)).sort_by("doc_id")
        found = spark.createDataFrame(wanted.select(["doc_id"])).join(stored, "doc_id", "inner")
        assert found.toArrow().sort_by("doc_id").to_pylist() == wanted.to_pylist()


def test_rows_that_a_kernel_keeps_stay_whole_when_their_pages_are_given_back(tmp_path):
    schema, numbers = columns(key="int32", n="int64"), np.arange(7_000_000)  # 84 MB
    sent = pa.record_batch([np.zeros(len(numbers), np.int32), numbers], schema=schema)
    paths = write_spill(str(tmp_path), schema, ["key"], iter([sent]))["path"]
    kept = [*read_spills(paths, ["key"], 1, iter([pa.record_batch({"id": [0]})]))]
    assert np.array_equal(pa.Table.from_batches(kept)["n"], numbers)


def test_a_task_goes_on_in_another_file_when_one_is_full(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet_files, "_LARGEST_FILE", 4000)
    rows = pa.record_batch({"n": np.arange(2000)})
    written = parquet_files.write_files(str(tmp_path), "test", NUMBERS, NUMBERS.schema, [rows])
    files = [pq.read_table(tmp_path / each[0][0].as_py()) for each in written]
    assert len(files) > 2
    assert pa.concat_tables(files)["n"].to_pylist() == [*range(2000)]
