"""The shipped DAG, run by a real Airflow 3 from an environment of its own."""

import json
import os
import re

import pytest

from spark_jobs.results.output import OutputFolder
from tests.corpora import write_corpus
from tests.deployment import software
from tests.deployment.expected import FIRST_DAY, NOT_BY_DEFAULT, SECOND_DAY, assert_as_a_clean_run
from tests.deployment.running import SCRIPT, SPARK_SUBMIT

pytestmark = [pytest.mark.slow, pytest.mark.engine("spark")]

DAG = "spark_ngrams_daily"
REQUIREMENTS = ["apache-airflow>=3.4,<4", "apache-airflow-providers-apache-spark>=6.4"]

# What spark-submit prints and returns when a driver inside YARN has failed.
YARN_CLIENT = """#!/bin/sh
echo "INFO Client: Application report for application_1_0001 (state: FINISHED)"
echo "ERROR Client: Application diagnostics message: User application exited with status $STATUS"
echo 'Exception in thread "main" org.apache.spark.SparkException: finished with failed status'
exit 1
"""
TASK = """
import os, runpy, sys
for status in "1", "2", "20":
    os.environ["STATUS"] = status
    dag = runpy.run_path(sys.argv[1])["dag"]
    try:
        dag.get_task("add_batch").execute({})
    except Exception as failure:
        print("Outcome:", status, type(failure).__name__)
"""


@pytest.fixture
def airflow(start, tmp_path):
    program = software.environment("airflow", *REQUIREMENTS) / "airflow"
    settings = {
        "PATH": os.pathsep.join([str(SPARK_SUBMIT.parent), os.environ["PATH"]]),
        "AIRFLOW_HOME": tmp_path / "airflow",
        "AIRFLOW__CORE__DAGS_FOLDER": software.REPOSITORY / "dags",
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW_CONN_SPARK_NGRAMS": json.dumps({"conn_type": "spark", "host": "local[2]"}),
        "AIRFLOW_VAR_SPARK_NGRAMS_SCRIPT": SCRIPT,
        "AIRFLOW_VAR_SPARK_NGRAMS_INPUT": tmp_path / "days",
        "AIRFLOW_VAR_SPARK_NGRAMS_OUTPUT": tmp_path / "out",
    }
    start(program, "db", "migrate", **settings).succeeds()
    return lambda *arguments: start(program, *arguments, **settings)


def test_two_days_a_repeated_day_and_a_day_without_input(airflow, tmp_path):
    output, days = tmp_path / "out", {"2026-05-01": FIRST_DAY, "2026-05-02": SECOND_DAY}
    for day, texts in days.items():
        write_corpus(tmp_path / "days" / day, texts)

    # `dags test` takes the interval that ends at the date given.
    airflow("dags", "test", DAG, "2026-05-02").succeeds()
    airflow("dags", "test", DAG, "2026-05-03").succeeds()
    assert_as_a_clean_run(output, days, without=NOT_BY_DEFAULT)

    records = OutputFolder(output).manifests
    assert "up to date" in airflow("dags", "test", DAG, "2026-05-02").succeeds()
    assert OutputFolder(output).manifests == records

    failed = airflow("dags", "test", DAG, "2026-05-09")
    assert failed.status() != 0
    assert "2026-05-08 does not exist" in failed.output and "no retry cures" in failed.output
    assert "up_for_retry" not in failed.output.lower()
    assert OutputFolder(output).manifests == records


def test_only_status_2_is_not_retried_in_yarns_cluster_mode(start, tmp_path):
    (client := tmp_path / "spark-submit").write_text(YARN_CLIENT)
    client.chmod(0o755)
    connection = {"conn_type": "spark", "host": "yarn", "extra": {"deploy-mode": "cluster"}}
    output = start(
        software.environment("airflow", *REQUIREMENTS) / "python",
        *("-c", TASK, software.REPOSITORY / "dags" / f"{DAG}.py"),
        PATH=os.pathsep.join([str(tmp_path), os.environ["PATH"]]),
        AIRFLOW_HOME=tmp_path / "airflow",
        AIRFLOW_CONN_SPARK_NGRAMS=json.dumps(connection),
    ).succeeds()
    assert dict(re.findall(r"Outcome: (\d+) (\w+)", output)) == {
        "1": "AirflowException",
        "2": "AirflowFailException",
        "20": "AirflowException",
    }, output
