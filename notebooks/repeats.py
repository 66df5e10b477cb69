# Databricks notebook source
# MAGIC %md
# MAGIC # Finding repeated sentences
# MAGIC Groups the sentences that were copied and then edited, so that they can be written once.
# MAGIC With a language, such as `en`, stop words and word endings are ignored.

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
dbutils.widgets.text("language", "", "Language (optional)")
dbutils.widgets.dropdown("repeat_rule", "common", ["common", "union"], "A group's trigrams")
dbutils.widgets.text("repeat_overlap", "0.5", "Least overlap")

# COMMAND ----------

results = spark_jobs.run(
    dbutils.widgets.get("source"),
    output_schema=dbutils.widgets.get("output_schema"),
    build=["repeats"],
    language=dbutils.widgets.get("language") or None,
    repeat_rule=dbutils.widgets.get("repeat_rule"),
    repeat_overlap=dbutils.widgets.get("repeat_overlap"),
)
print(results)

# COMMAND ----------

# MAGIC %md
# MAGIC ## The groups that save the most words
# MAGIC In a template, `…` stands where the members differ.

# COMMAND ----------

leaders = results["repeat_groups"].where(F.col("noise").isNull()).orderBy("rank").limit(20)
display(leaders.select("rank", "size", "words_saved", "template", "variable_parts"))

# COMMAND ----------

rows = leaders.collect()[::-1]
_, axes = plt.subplots(figsize=(10, 6), layout="constrained")
axes.barh(range(len(rows)), [row["words_saved"] for row in rows])
axes.set_yticks(range(len(rows)), [row["template"][:60] for row in rows], parse_math=False)
axes.set(title="Words saved by writing a group once", xlabel="Words")
plt.show()

# COMMAND ----------

# MAGIC %md
# MAGIC ## Where their members stand

# COMMAND ----------

members = results["repeats"].join(leaders.select("group_id", "rank"), "group_id", "inner")
display(members.orderBy("rank", "place").select("rank", "doc_id", "line", "sentence").limit(1000))
