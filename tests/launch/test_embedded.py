import os
import socket
import subprocess
import sys

import psutil
import pyarrow as pa
import pytest

from spark_jobs.errors import RunError, UserError
from spark_jobs.launch import embedded
from spark_jobs.launch.engine_choice import VARIABLE, Needs, choose_engine
from spark_jobs.pipeline.engines.worker_processes import in_worker_process

pytestmark = pytest.mark.engine("embedded")


def test_no_port_listens_once_the_session_has_started(spark):
    assert spark.range(3).count() == 3
    sockets = psutil.Process().net_connections("tcp")
    assert {each.status for each in sockets if each.laddr.port == spark.client._builder._port} == {
        psutil.CONN_ESTABLISHED
    }
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", spark.client._builder._port))


LEAVES_KERNELS_RUNNING = """
import sys, threading, time
from spark_jobs.interrupts import in_background
from spark_jobs.launch import embedded

def endless(batches):
    sys.modules["__main__"].all_started.wait()
    time.sleep(600)
    yield from batches

spark = embedded.session()
tasks = int(sys.argv[1])
all_started = threading.Barrier(tasks + 1)
in_background(spark.range(0, tasks, 1, tasks).mapInArrow(endless, "id long").collect)
all_started.wait()
"""


def test_the_process_ends_while_a_kernel_runs_on_every_core():
    program = [sys.executable, "-c", LEAVES_KERNELS_RUNNING, str(os.cpu_count())]
    assert subprocess.run(program, timeout=60, check=False).returncode == 0


def test_a_connection_that_is_not_our_own_stops_the_engine():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        caller = socket.create_connection(("127.0.0.1", port))
        with listener.accept()[0]:
            caller.close()  # Now no descriptor of this process is the other end.
            with pytest.raises(RunError, match="another program connected"):
                embedded.close_port(port)


@pytest.mark.parametrize(
    ("needs", "variables", "is_command", "engine", "reason"),
    [
        (Needs(), {}, True, "embedded", "fits this machine"),
        (Needs(), {}, False, "spark", "from Python"),
        (Needs("it is far away"), {}, True, "spark", "far away"),
        (Needs(has_users_stages=True), {}, True, "spark", "your own"),
        (Needs(text_bytes=2**50), {}, True, "spark", "large for this machine"),
        (Needs(), {"SPARK_REMOTE": "sc://server"}, True, "spark", "SPARK_REMOTE"),
        (Needs(), {"PYSPARK_GATEWAY_PORT": "1"}, True, "spark", "spark-submit"),
    ],
)
def test_what_auto_means(monkeypatch, needs, variables, is_command, engine, reason):
    monkeypatch.delenv(VARIABLE)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    choice = choose_engine("auto", needs, is_command=is_command)
    assert choice.engine == engine and reason in choice.reason


def test_the_embedded_engine_is_refused_what_it_cannot_do():
    with pytest.raises(UserError, match="Give --engine spark"):
        choose_engine("embedded", Needs("it is far away"), is_command=True)


def test_a_worker_process_streams_batches_and_its_death_is_an_error():
    def with_process(batches):
        for batch in batches:
            yield batch.append_column("process", [[os.getpid()]])

    given = [pa.record_batch({"n": [number]}) for number in range(3)]
    rows = pa.Table.from_batches(in_worker_process(with_process, lambda: None, iter(given)))
    assert rows["n"].to_pylist() == [0, 1, 2] and os.getpid() not in rows["process"].to_pylist()
    with pytest.raises(RunError, match="ended with status 9"):
        list(in_worker_process(lambda _: os._exit(9), lambda: None, iter(given)))
