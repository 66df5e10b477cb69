"""Other versions of Spark, unchanged, with the code delivered as docs/deployment.md says."""

import json
import signal
import subprocess
from contextlib import suppress
from random import Random

import psutil
import pytest

from spark_jobs.launch import jars
from tests.corpora import rows_of, write_corpus, zipf_words
from tests.deployment import software
from tests.deployment.expected import BUILD, FIRST_DAY, OPTIONS, SECOND_DAY, assert_as_a_clean_run
from tests.deployment.running import SCRIPT, confs, free_port, is_listening

pytestmark = [pytest.mark.slow, pytest.mark.engine("spark")]

SMALL = {"spark.ui.enabled": "false", "spark.databricks.delta.snapshotPartitions": 1}


@pytest.fixture
def submit(start):
    def submit(version, *options, arguments, **variables):
        home, python = software.spark_home(version), software.job_environment() / "python"
        delta = software.packages(jars.connector(version).coordinate)
        return start(
            *(home / "bin" / "spark-submit", *delta, *confs(SMALL), *options, SCRIPT, *arguments),
            **{"SPARK_HOME": home, "PYSPARK_DRIVER_PYTHON": python, "PYSPARK_PYTHON": python}
            | variables,
            JAVA_HOME=software.older_java(),
        )

    return submit


@pytest.mark.parametrize("version", ["4.0.1", "4.1.1", "4.3.0"])
def test_batches_on_the_other_versions_of_spark(submit, tmp_path, version):
    output, batches = tmp_path / "out", {"monday": FIRST_DAY, "tuesday": SECOND_DAY}
    for batch, texts in batches.items():
        corpus = write_corpus(tmp_path / batch, texts)
        arguments = ["--input", corpus, "--output", output, "--batch", batch, *OPTIONS]
        submit(version, "--master", "local[2]", arguments=arguments).succeeds()
    assert_as_a_clean_run(output, batches)


@pytest.fixture
def cluster(start, tmp_path):
    """A standalone master's address, and its two workers."""
    home, port = software.spark_home("4.1.1"), free_port()
    address = f"spark://127.0.0.1:{port}"

    def daemon(name, *arguments):
        return start(
            *(home / "bin" / "spark-class", f"org.apache.spark.deploy.{name}"),
            *("--host", "127.0.0.1", "--webui-port", free_port(), *arguments),
            SPARK_HOME=home,
            JAVA_HOME=software.older_java(),
            SPARK_LOCAL_DIRS=tmp_path,
            SPARK_MASTER_OPTS="-Dspark.master.rest.enabled=false",
        )

    daemon("master.Master", "--port", port).wait_for(lambda: is_listening(port))
    workers = [
        daemon("worker.Worker", "--cores", 1, "--memory", "1g", "--work-dir", folder, address)
        for folder in (tmp_path / "first-worker", tmp_path / "second-worker")
    ]
    for worker in workers:
        worker.wait_for(lambda worker=worker: "Successfully registered" in worker.output)
    return address, workers


class EventLog:
    def __init__(self, folder):
        folder.mkdir()
        self.folder, self._bytes_read, self._read = folder, 0, []
        self.settings = {
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": folder,
            "spark.eventLog.compress": "false",
            "spark.eventLog.rolling.enabled": "false",
        }

    def _events(self):
        """Only new lines are parsed, since a kill that comes late misses the shuffle."""
        kinds = (b"TaskEnd", b"StageCompleted", b"JobStart")
        starts = tuple(b'{"Event":"SparkListener' + kind for kind in kinds)
        for path in self.folder.glob("app-*"):
            with path.open("rb") as file:
                file.seek(self._bytes_read)
                lines = [line for line in file.readlines() if line.endswith(b"\n")]
            self._bytes_read += sum(map(len, lines))
            self._read += [json.loads(line) for line in lines if line.startswith(starts)]
        return self._read

    def tasks(self):
        return [event for event in self._events() if "Task End Reason" in event]

    def sender_of_a_shuffle_being_read(self):
        """An executor with much of a finished stage's output, once the next job has begun."""
        senders, finished = {}, None
        for event in self._events():
            if "Task Metrics" in event:
                if event["Task Metrics"]["Shuffle Write Metrics"]["Shuffle Bytes Written"] > 10**5:
                    senders[event["Stage ID"]] = event["Task Info"]["Executor ID"]
            elif "Stage Info" in event:
                finished = finished or senders.get(event["Stage Info"]["Stage ID"])
            elif finished and len(event["Stage IDs"]) > 1:
                return finished
        return None


def executor_process(workers, executor_id):
    for worker in workers:
        for child in psutil.Process(worker.process.pid).children():
            with suppress(psutil.ZombieProcess):  # A child that has ended is no executor.
                if f" --executor-id {executor_id} " in " ".join(child.cmdline()):
                    return child
    raise LookupError(executor_id)


def test_a_cluster_that_loses_an_executor_gives_a_local_runs_tables(submit, cluster, tmp_path):
    random = Random(5)
    texts = FIRST_DAY | {f"{n}": " ".join(zipf_words(random, 5_000, 3_000)) for n in range(60)}
    corpus = write_corpus(tmp_path / "corpus", texts, files=4)
    local, output = tmp_path / "local", tmp_path / "out"
    job = ["--input", corpus, *BUILD, "--task-memory", "4m", "--output"]
    submit("4.0.1", "--master", "local[2]", arguments=[*job, local]).succeeds()

    archive, log = tmp_path / "job-env.tar.gz", EventLog(tmp_path / "events")
    environment = software.job_environment().parent
    tar = ["tar", "--format=pax", "--use-compress-program=gzip -1", "-cf", archive]
    subprocess.run([*tar, "-C", environment, "."], check=True)
    (address, workers), settings = cluster, {"spark.sql.shuffle.partitions": 2} | log.settings
    # On one host, Spark would read a dead executor's files from its disk.
    settings["spark.shuffle.readHostLocalDisk"] = "false"
    driver = submit(
        *("4.1.1", "--master", address, "--archives", f"{archive}#job-env", *confs(settings)),
        arguments=[*job, output],
        PYSPARK_PYTHON="./job-env/bin/python",
    )
    victim = driver.wait_for(log.sender_of_a_shuffle_being_read, seconds_between=0.02)
    executor_process(workers, victim).send_signal(signal.SIGKILL)
    driver.succeeds()

    reasons = {task["Task End Reason"]["Reason"] for task in log.tasks()}
    assert {"ExecutorLostFailure", "FetchFailed"} <= reasons
    assert {"0", "1"} <= {task["Task Info"]["Executor ID"] for task in log.tasks()}
    assert_as_a_clean_run(output, {"default": texts})
    for table in ("documents", "vocabulary", "ngrams", "minhashes", "duplicates", "model"):
        assert sorted(map(repr, rows_of(output, table))) == sorted(map(repr, rows_of(local, table)))
