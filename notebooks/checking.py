# Databricks notebook source
# MAGIC %md
# MAGIC # Checking new texts against a corpus
# MAGIC Indexes a corpus, then finds the passages that each new text borrows from it.

# COMMAND ----------

# MAGIC %pip install --quiet ..

# COMMAND ----------

# MAGIC %restart_python

# COMMAND ----------

import matplotlib.pyplot as plt
from pyspark.sql import functions as F

import spark_jobs

dbutils.widgets.text("source", "main.corpus.documents", "Table, or path in a Volume")
dbutils.widgets.text("output_schema", "main.ngrams", "Schema for the results")
dbutils.widgets.text("texts", "main.corpus.submissions", "Table or path of the new texts")
dbutils.widgets.text("checks_schema", "main.ngrams_checks", "Schema for the findings")
dbutils.widgets.text("borrowed_coverage", "0.2", "Least borrowed share")

# COMMAND ----------

results = spark_jobs.run(
    dbutils.widgets.get("source"),
    output_schema=dbutils.widgets.get("output_schema"),
    build=["index"],
)
print(results)

# COMMAND ----------

borrowed_coverage = float(dbutils.widgets.get("borrowed_coverage"))
checks = spark_jobs.run(
    dbutils.widgets.get("texts"),
    output_schema=dbutils.widgets.get("checks_schema"),
    build=["checks"],
    against_schema=dbutils.widgets.get("output_schema"),
    borrowed_coverage=borrowed_coverage,
)["checks"]

# COMMAND ----------

# MAGIC %md
# MAGIC ## The borrowed texts, each with its best source
# MAGIC A passage's `start` and `end` count code points in the new text, and `source_start` and
# MAGIC `source_end` in the source.

# COMMAND ----------

best = F.get("sources", 0)
borrowed = checks.where("borrowed").select(
    "doc_id", "coverage", best["doc_id"].alias("source_id"), best["passages"].alias("passages")
)
display(borrowed.orderBy(F.desc("coverage"), "doc_id").limit(100))

# COMMAND ----------

percent = (5 * F.floor(20 * F.col("coverage"))).alias("percent")
histogram = checks.groupBy(percent).agg(F.count("*").alias("texts")).toPandas()
_, axes = plt.subplots(figsize=(8, 4), layout="constrained")
axes.bar(histogram["percent"], histogram["texts"], width=5, align="edge")
axes.axvline(100 * borrowed_coverage, color="black", linestyle="--", label="Borrowed from here")
axes.set(title="Texts by their borrowed share", xlabel="Borrowed words (%)", ylabel="Texts")
axes.legend()
plt.show()
