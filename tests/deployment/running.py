"""Starting real programs, waiting for them and making sure that they end."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.deployment.software import REPOSITORY

SCRIPT = REPOSITORY / "spark_jobs" / "ngrams.py"
SPARK_SUBMIT = Path(sys.executable).with_name("spark-submit")
PATIENCE_SECONDS = 1200
# A tiny job is over before the optimising compiler has paid for itself.
_QUICK_JAVA = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"


def isolated(**variables):
    """An environment without the developer's own Spark, Airflow and cloud account."""
    theirs = ("SPARK_", "PYSPARK_", "AIRFLOW", "AWS_", "DATABRICKS_", "PYTHONPATH")
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(theirs) or name.startswith("SPARK_NGRAMS_")
    }
    ours = {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "JAVA_TOOL_OPTIONS": f"{os.environ.get('JAVA_TOOL_OPTIONS', '')} {_QUICK_JAVA}",
    }
    return kept | ours | {name: str(value) for name, value in variables.items()}


class Program:
    def __init__(self, command, log, environment):
        self._log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                cwd=log.parent,
                env=environment,
                process_group=0,
            )

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    def wait_for(self, condition, seconds_between=0.1):
        """The condition's first true value."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            has_ended = self.process.poll() is not None
            if value := condition():
                return value
            assert not has_ended and time.monotonic() < deadline, self.output[-6000:]
            time.sleep(seconds_between)

    def status(self):
        return self.process.wait(PATIENCE_SECONDS)

    def succeeds(self):
        assert self.status() == 0, self.output[-6000:]
        return self.output

    def kill(self):
        """SIGKILL, for it and for the processes of its group: a driver's JVM and its Python."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@contextmanager
def programs(folder):
    """Gives `start(*command, **variables)`, and kills whatever is left at the end."""
    started = []

    def start(*command, **variables):
        log = folder / f"{len(started):02}-{Path(command[0]).name}.log"
        started.append(Program(command, log, isolated(**variables)))
        return started[-1]

    try:
        yield start
    finally:
        for program in reversed(started):
            program.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def confs(settings):
    return [word for key, value in settings.items() for word in ("--conf", f"{key}={value}")]
