"""Versions and platforms that cannot work are named, and YARN gets the session that it expects."""

import os
import re
import subprocess
import sys
import tempfile

import pyspark
import pytest

from spark_jobs.errors import UserError
from spark_jobs.launch import embedded, files, on_demand
from spark_jobs.launch.sessions import with_matching_client


@pytest.mark.engine("embedded")
def test_a_connect_client_newer_than_its_server_is_named(spark, monkeypatch):
    server = spark.version
    monkeypatch.setattr(pyspark, "__version__", "4.0.1")
    assert with_matching_client(spark) is spark
    monkeypatch.setattr(pyspark, "__version__", "4.10.0.dev1")
    with pytest.raises(UserError, match=rf"4\.10\.0.*Spark {re.escape(server)}.*pip install"):
        with_matching_client(spark)


def test_a_driver_inside_yarn_starts_its_session_before_it_has_work(monkeypatch):
    started = []
    monkeypatch.setattr(on_demand, "session", lambda verbose: started.append(verbose))
    monkeypatch.setenv("PYSPARK_GATEWAY_PORT", "0")
    on_demand.OnDemand(None, is_command=True)
    assert not started
    monkeypatch.setenv("SPARK_YARN_STAGING_DIR", "/staging")
    on_demand.OnDemand(None, is_command=True)
    assert started


def test_a_read_only_home_gets_its_warehouse_in_the_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", os.devnull)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert files.data_folder().parent == tmp_path


def test_windows_is_sent_to_wsl():
    program = "import sys; sys.modules['fcntl'] = None; from spark_jobs.cli import main"
    command = [sys.executable, "-c", f"{program}; main(['compact', 'out'])"]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 2 and "On Windows, use WSL" in finished.stderr


def test_the_embedded_engine_names_a_pyspark_that_it_cannot_serve(monkeypatch):
    monkeypatch.setattr(pyspark, "__version__", "4.3.0")
    with pytest.raises(UserError, match=r"needs PySpark 4\.2, and this is 4\.3\.0.*--engine spark"):
        embedded.session()
