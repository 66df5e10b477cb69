import itertools
from random import Random

import pytest
from pyspark.sql import functions as F

from spark_jobs.pipeline.components import connected_components
from spark_jobs.pipeline.numbering import zip_with_index_before_spark_4_2
from spark_jobs.pipeline.storage.local_store import LocalStore
from spark_jobs.pipeline.workspace import Workspace


@pytest.fixture
def work(spark, tmp_path):
    return Workspace(LocalStore(tmp_path, lambda: spark), {}, task_memory=2**16)


@pytest.mark.oracle
def test_components_of_a_graph_too_large_for_a_task(spark, work):
    nodes = Random(7).sample(range(-(2**61), 2**61), 600)
    paths = [nodes[:300], nodes[300:302], nodes[302:599], nodes[599:], list(range(300))]
    edges = [edge for path in paths for edge in [*itertools.pairwise(path), (path[0], path[0])]]
    rows = connected_components(spark.createDataFrame(edges, "left long, right long"), 900, work)
    found = rows.groupBy("component").agg(F.collect_list("node")).collect()
    assert all(component in members for component, members in found)
    assert sorted(sorted(members) for _, members in found) == sorted(map(sorted, paths))


@pytest.mark.engine("spark")
def test_numbering_without_zip_with_index(spark, work):
    in_order = (
        spark.range(500).repartitionByRange(7, F.desc("id")).sortWithinPartitions(F.desc("id"))
    )
    numbered = zip_with_index_before_spark_4_2(in_order, "index", work)
    assert sorted(numbered.collect()) == [(value, 499 - value) for value in range(500)]
