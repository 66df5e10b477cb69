# Databricks notebook source
# MAGIC %md
# MAGIC # Counting n-grams
# MAGIC Counts every n-gram of a corpus exactly. The source is a table with a `text` column, or a
# MAGIC folder of files. A second run rebuilds only what a changed widget or source affects.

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
dbutils.widgets.text("n", "1-3", "Lengths")
dbutils.widgets.text("min_count", "1", "Smallest count")

# COMMAND ----------

results = spark_jobs.run(
    dbutils.widgets.get("source"),
    output_schema=dbutils.widgets.get("output_schema"),
    build=["ngrams"],
    n=dbutils.widgets.get("n"),
    min_count=dbutils.widgets.get("min_count"),
)
print(results)

# COMMAND ----------

# MAGIC %md
# MAGIC ## The most frequent of the longest n-grams

# COMMAND ----------

ngrams = results["ngrams"]
longest = ngrams.agg(F.max("n")).first()[0]
leaders = ngrams.where(F.col("n") == longest).orderBy(F.desc("count"), "ngram").limit(20)
display(leaders)

# COMMAND ----------

rows = leaders.collect()[::-1]
_, axes = plt.subplots(figsize=(8, 6), layout="constrained")
axes.barh(range(len(rows)), [row["count"] for row in rows])
axes.set_yticks(range(len(rows)), [row["ngram"] for row in rows], parse_math=False)
axes.set(title=f"The most frequent {longest}-grams", xlabel="Occurrences")
plt.show()

# COMMAND ----------

# MAGIC %md
# MAGIC ## Zipf's law
# MAGIC Natural text gives nearly straight lines. A step is a set of n-grams with one count, which
# MAGIC often comes from boilerplate.

# COMMAND ----------

# One row for each distinct count, so this stays small however large the corpus is.
spectrum = ngrams.groupBy("n", "count").agg(F.count("*").alias("ngrams")).toPandas()
_, axes = plt.subplots(figsize=(8, 5), layout="constrained")
for length, counts in spectrum.sort_values("count", ascending=False).groupby("n"):
    axes.loglog(counts["ngrams"].cumsum(), counts["count"], ".-", label=f"{length}-grams")
axes.set(title="Occurrences by rank", xlabel="Rank", ylabel="Occurrences")
axes.legend()
plt.show()
