# Databricks notebook source
# MAGIC %md
# MAGIC # Finding duplicate documents
# MAGIC Finds exact and near copies, and writes the corpus without them. MinHash only proposes
# MAGIC pairs: each similarity is the exact Jaccard index of the two documents' word 5-grams.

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
dbutils.widgets.text("threshold", "0.8", "Least similarity")

# COMMAND ----------

results = spark_jobs.run(
    dbutils.widgets.get("source"),
    output_schema=dbutils.widgets.get("output_schema"),
    build=["duplicates", "deduplicated"],
    threshold=dbutils.widgets.get("threshold"),
)
print(results)

# COMMAND ----------

# MAGIC %md
# MAGIC ## The most copied documents

# COMMAND ----------

duplicates = results["duplicates"]
copied = duplicates.groupBy("kept_id", "kept_batch").agg(
    F.count("*").alias("copies"), F.min("similarity").alias("least_similarity")
)
display(copied.orderBy(F.desc("copies"), "kept_id").limit(20))

# COMMAND ----------

# MAGIC %md
# MAGIC ## How alike the copies are
# MAGIC If the bars rise towards the threshold, a lower one will find many more.

# COMMAND ----------

percent = F.floor(100 * F.col("similarity")).alias("percent")
histogram = duplicates.groupBy(percent).agg(F.count("*").alias("documents")).toPandas()
_, axes = plt.subplots(figsize=(8, 4), layout="constrained")
axes.bar(histogram["percent"], histogram["documents"])
axes.set(title="Duplicates by similarity", xlabel="Similarity (%)", ylabel="Documents")
plt.show()

# COMMAND ----------

# MAGIC %md
# MAGIC ## The corpus without its duplicates

# COMMAND ----------

display(results["deduplicated"].limit(100))
