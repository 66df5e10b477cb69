import pytest

from spark_jobs.pipeline.engines import engine_of


@pytest.mark.oracle
def test_a_dot_reaches_into_a_map_on_both_engines(spark):
    rows = spark.createDataFrame(
        [({"k": "m.k", "it's \\": "odd"}, ({"k": (2,)},))],
        "m map<string, string>, s struct<m: map<string, struct<x: int>>>",
    )
    for condition in (
        "M.k = 'm.k' and upper(m.k) = 'M.K'",
        "m.K is null and m.absent is null",
        "m.`it's \\` = 'odd'",
        "s.m.k.x > 1.5 and s.m['k'].x = 2",
    ):
        assert rows.where(engine_of(spark).as_spark_reads(condition, rows.schema)).count() == 1
