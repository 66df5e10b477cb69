"""The two engines give equal tables, and either continues what the other began."""

import os
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

import spark_jobs
from spark_jobs.results.output import OutputFolder
from tests.corpora import rows_of, write_corpus, zipf_words
from tests.deployment.expected import (
    FIRST_DAY,
    NOT_BY_DEFAULT,
    SECOND_DAY,
    TASK_MEMORY,
    assert_as_a_clean_run,
)

pytestmark = [pytest.mark.engine("spark"), pytest.mark.usefixtures("spark")]

RESULTS = [
    *("vocabulary", "ngrams", "duplicates", "deduplicated", "skipgrams", "collocations"),
    *("phrases", "phrase_scores", "passages", "index", "repeats", "clusters"),
]
PUBLIC_TABLES = [*(name for name in RESULTS if name != "index"), "documents", "suffix_array"]


def embedded(*arguments):
    """The command, in a process that can find no Java."""
    script = Path(spark_jobs.__file__).with_name("ngrams.py")
    command = [sys.executable, "-P", script, *arguments, "--engine", "embedded"]
    variables = os.environ | {"PATH": "", "JAVA_HOME": "/nowhere"}
    finished = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def comparable(output, table):
    def rounded(value):
        return round(value, 9) + 0 if isinstance(value, float) else value

    return sorted(str([*map(rounded, row.values())]) for row in rows_of(output, table))


def test_every_result_is_the_same(tmp_path):
    random = Random(5)
    sentences = [" ".join(zipf_words(random, 12)).capitalize() + "." for _ in range(40)]
    texts = {f"d{number}": " ".join(random.choices(sentences, k=8)) for number in range(30)}
    corpus = write_corpus(tmp_path / "in", texts | {"copy": texts["d3"]}, files=2)
    embedded("--input", corpus, "--output", tmp_path / "embedded", "--build", *RESULTS)
    spark_jobs.run(corpus, tmp_path / "spark", RESULTS)
    for table in PUBLIC_TABLES:
        rows = comparable(tmp_path / "spark", table)
        assert rows and rows == comparable(tmp_path / "embedded", table), table
    assert spark_jobs.run(corpus, tmp_path / "embedded", RESULTS).built == []


def test_they_take_turns_with_batches_under_odd_paths(spark, tmp_path):
    odd, days = tmp_path / "a b%20[1]#é", {"1": FIRST_DAY, "2": SECOND_DAY, "3": {"x": "a day"}}
    output = odd / "out"
    for day, texts in days.items():
        corpus = write_corpus(odd / day, texts)
        if day == "2":
            spark_jobs.run(corpus, output, batch=day, task_memory=TASK_MEMORY[1])
        else:
            embedded("--input", corpus, "--output", output, "--batch", day, *TASK_MEMORY)
        engine = OutputFolder(output).manifests["ngrams"].engine
        assert engine == ("spark" if day == "2" else "embedded")
    assert_as_a_clean_run(output, days, without=NOT_BY_DEFAULT)

    plain = output.rename(tmp_path / "out")
    by_delta_spark = spark.read.format("delta").load(str(plain / "ngrams")).collect()
    assert sorted(by_delta_spark) == sorted(rows_of(plain, "ngrams", *by_delta_spark[0].asDict()))


def test_the_embedded_engine_reads_deletion_vectors_and_renamed_columns(spark, tmp_path):
    table = f"delta.`{tmp_path / 'table'}`"
    spark.sql(
        f"CREATE TABLE {table} USING delta TBLPROPERTIES "
        "(delta.enableDeletionVectors = true, delta.columnMapping.mode = 'name') "
        "AS SELECT id, concat('w', id) AS body FROM range(0, 4, 1, 1)"
    )
    spark.sql(f"DELETE FROM {table} WHERE id = 2")
    spark.sql(f"ALTER TABLE {table} RENAME COLUMN body TO text")
    embedded("--input", tmp_path / "table", "--output", tmp_path / "out", "--build", "documents")
    assert sorted(rows_of(tmp_path / "out", "documents", "text")) == [("w0",), ("w1",), ("w3",)]
