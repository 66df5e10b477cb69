"""The least that a Spark job on Delta can do, with the same settings as ours."""

import sys

from spark_jobs.launch import session

if __name__ == "__main__":
    source, output, *flags = sys.argv[1:]
    spark = session()
    if "--start-only" not in flags:
        spark.read.parquet(source).write.format("delta").save(output)
        spark.read.format("delta").load(output).select("id").collect()
