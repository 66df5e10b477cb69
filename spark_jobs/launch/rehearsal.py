"""A tiny job with the operators of a real one, run at set-up to learn which classes they load."""

import sys

from pyspark.sql import functions as sql

from spark_jobs.launch import session


def rehearse(folder: str) -> None:
    spark = session()
    rows = spark.range(100).select("id", sql.col("id").cast("string").alias("text"))
    rows.write.parquet(f"{folder}/input")
    rows = spark.read.parquet(f"{folder}/input").where("_metadata.file_size > 0")
    blocks = rows.select(
        "*", sql.array("id").alias("ids"), sql.encode("text", "utf-8").alias("raw")
    )
    mapped = blocks.mapInArrow(lambda batches: batches, blocks.schema)
    grouped = (
        mapped.repartition(2, "id").groupBy("id").applyInArrow(lambda group: group, blocks.schema)
    )
    counts = rows.groupBy("text").agg(
        sql.sum("id").alias("total"), sql.collect_list("id").alias("all")
    )
    joined = grouped.join(counts, "text", "left").join(
        rows.select("id").hint("merge"), "id", "semi"
    )
    for frame in (mapped, joined.orderBy("total", "text")):
        writer = frame.write.format("delta").mode("overwrite")
        writer.options(overwriteSchema="true", userMetadata="rehearsal").save(f"{folder}/table")
        table = spark.read.format("delta").load(f"{folder}/table")
        table.unionByName(table).select(sql.explode("ids")).orderBy("col").limit(5).collect()
    spark.createDataFrame(table.toArrow()).count()
    spark.sql(f"DESCRIBE HISTORY delta.`{folder}/table`").collect()
    spark.stop()


if __name__ == "__main__":
    rehearse(sys.argv[1])
