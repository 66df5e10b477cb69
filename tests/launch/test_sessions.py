import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from spark_jobs.folders import save_whole
from spark_jobs.launch import files, java, session
from spark_jobs.launch.machine import this_machine

# Spark's launcher opens a package that Java has dropped.
ON_JAVA_25 = "WARNING: package sun.security.action not in java.base\n"

PROGRAM = """
import json
from spark_jobs.launch import session

spark = session()
spark.range(3).write.format("delta").save(TABLE)
try:
    spark.range(1).mapInArrow(lambda batches: 1 / 0, "id long").collect()
except Exception:
    print(json.dumps(dict(spark.sparkContext.getConf().getAll())))
"""

OTHER_JOB = """
import json, os
from pyspark import SparkContext

context = SparkContext()
java = context._jvm.java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments()
settings = dict(context.getConf().getAll())
print(json.dumps({"settings": settings, "java": str(java), "home": os.environ.get("JAVA_HOME")}))
"""


def settings_seen_by(command, tmp_path, program=PROGRAM, name="program.py"):
    """Runs PROGRAM in an empty folder, which it must leave empty, printing nothing else."""
    script, folder = tmp_path / name, tmp_path / "current"
    script.write_text(program.replace("TABLE", repr(str(tmp_path / "table"))))
    folder.mkdir()
    finished = subprocess.run([*command, script], cwd=folder, capture_output=True, text=True)
    assert (finished.returncode, finished.stderr.replace(ON_JAVA_25, "")) == (0, "")
    assert list(folder.iterdir()) == []
    return json.loads(finished.stdout)


@pytest.mark.engine("spark")
def test_the_running_session_is_reused(spark):
    assert session() is spark


@pytest.mark.engine("spark")
def test_a_local_session_is_sized_and_silent_even_with_a_stale_archive(tmp_path, monkeypatch):
    monkeypatch.setenv("SPARK_NGRAMS_CACHE", str(tmp_path / "cache"))
    save_whole(b"left by another Java", java.class_archive(files.spark_home()))
    seen = settings_seen_by([sys.executable], tmp_path)
    assert seen["spark.master"] == f"local[{this_machine().tasks}]"
    assert seen["spark.driver.memory"] == this_machine().heap
    shipped = files.settings("spark-defaults.conf") | files.settings("local.conf")
    assert shipped.items() <= seen.items()


@pytest.mark.skipif(
    not (files.spark_home() / "conf" / "spark-env.sh").exists(), reason="needs `make install`"
)
@pytest.mark.engine("spark")
def test_spark_submit_keeps_the_users_master_and_settings(tmp_path):
    submit = Path(sys.executable).with_name("spark-submit")
    options = ["--master", "local[3]", "--conf", "spark.shuffle.compress=true"]
    as_our_script = f"from spark_jobs.cli import main\n{PROGRAM}"
    seen = settings_seen_by([submit, *options], tmp_path, as_our_script, "ngrams.py")
    assert seen["spark.master"] == "local[3]"
    assert seen["spark.shuffle.compress"] == "true"
    assert seen["spark.sql.shuffle.partitions"] == "3"


@pytest.mark.engine("spark")
def test_other_jobs_of_the_environment_get_nothing_of_ours(tmp_path):
    (tmp_path / "other.py").write_text(OTHER_JOB)
    submit = Path(sys.executable).with_name("spark-submit")
    variables = os.environ | {"PYSPARK_PYTHON": sys.executable}
    finished = subprocess.run(
        [submit, "other.py"], cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    seen = json.loads(finished.stdout)
    assert "Running Spark version" in finished.stderr
    assert not seen["settings"].keys() & files.settings("spark-defaults.conf").keys()
    assert "-Xmx1g" in seen["java"] and "UseParallelGC" not in seen["java"]
    assert seen["home"] == os.environ.get("JAVA_HOME")


def test_the_settings_for_every_cluster_hold_none_for_one_machine():
    everywhere = files.settings("spark-defaults.conf").keys()
    assert "spark.sql.extensions" in everywhere
    assert not everywhere & {*files.settings("local.conf"), "spark.master"}
