"""1- to 5-gram counts as Spark's own library makes them, in a session with our settings."""

import sys

from pyspark.ml.feature import NGram, RegexTokenizer
from pyspark.sql import functions as sql

from benchmarks.word_pattern import FOLD_FROM, FOLD_TO, IGNORED, word_pattern
from spark_jobs.launch import session

LENGTHS = range(1, 6)
PARTITIONS_PER_CORE = 8


def count(source: str, output: str) -> None:
    spark = session()
    partitions = PARTITIONS_PER_CORE * spark.sparkContext.defaultParallelism
    spark.conf.set("spark.sql.shuffle.partitions", partitions)
    text = sql.col("text")
    folded = sql.translate(sql.regexp_replace(text, IGNORED, ""), FOLD_FROM, FOLD_TO)
    is_ascii = sql.octet_length(text) == sql.length(text)
    rows = spark.read.parquet(source).select(
        sql.when(is_ascii, text).otherwise(folded).alias("text")
    )
    tokenizer = RegexTokenizer(
        inputCol="text", outputCol="n1", pattern=word_pattern("Is"), gaps=False
    )
    rows = tokenizer.transform(rows)
    for length in LENGTHS[1:]:
        rows = NGram(n=length, inputCol="n1", outputCol=f"n{length}").transform(rows)
    lists = sql.array(*(f"n{length}" for length in LENGTHS))
    ngrams = rows.select(sql.posexplode(lists)).select(
        (sql.col("pos") + 1).alias("n"), sql.explode("col").alias("ngram")
    )
    counts = ngrams.groupBy("n", "ngram").count()
    counts.write.option("parquet.enable.dictionary#ngram", "false").parquet(output)


if __name__ == "__main__":
    count(*sys.argv[1:])
