from deltalake import DeltaTable
from pyspark.sql import functions as F

import spark_jobs
from spark_jobs import stage, use
from spark_jobs.cli import main
from tests.corpora import rows_of, write_corpus


@stage(reads="documents", writes="without_headers", scope="batch")
def drop_headers(documents):
    return documents.withColumn("text", F.regexp_replace("text", "^Header ", ""))


def test_a_stage_of_ones_own_grows_by_batches_and_feeds_the_standard_ones(spark, tmp_path):
    output = tmp_path / "out"
    reading = ("batch_words", "encoded")
    pipeline = [drop_headers, *(use(name, reads="without_headers") for name in reading)]

    def add(batch, text):
        corpus = write_corpus(tmp_path / batch, {"1": f"Header {text}"})
        spark_jobs.run(corpus, output, ["ngrams"], pipeline=pipeline, batch=batch, n=1)
        return set(DeltaTable(output / "without_headers").file_uris())

    assert add("monday", "rain rain") < add("tuesday", "rain snow")
    assert sorted(rows_of(output, "without_headers", "batch", "text")) == [
        ("monday", "rain rain"),
        ("tuesday", "rain snow"),
    ]
    main(["export", str(output), "--format", "tsv", "--to", str(tmp_path / "counts.tsv")])
    assert (tmp_path / "counts.tsv").read_text() == "rain\t3\nsnow\t1\n"
