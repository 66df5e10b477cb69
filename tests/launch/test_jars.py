import hashlib
import os
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.metadata import version

import pytest

from spark_jobs.errors import RunError, UserError
from spark_jobs.folders import save_whole
from spark_jobs.launch import jars

CONTENT = b"the bytes of a JAR"
JAR = jars.Jar("delta-thing", "1.0", hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def published(tmp_path, monkeypatch):
    file = tmp_path / "mirror/io/delta/delta-thing/1.0/delta-thing-1.0.jar"
    save_whole(CONTENT, file)
    monkeypatch.setenv(jars.MIRROR_VARIABLE, (tmp_path / "mirror").as_uri() + "/")
    return file


def test_a_jar_is_fetched_once(published, tmp_path):
    first = jars.fetch(JAR, tmp_path / "cache")
    published.unlink()
    assert jars.fetch(JAR, tmp_path / "cache") == first
    assert [file.read_bytes() for file in first.parent.iterdir()] == [CONTENT]


def test_a_damaged_copy_is_fetched_again(published, tmp_path):
    jars.fetch(JAR, tmp_path / "cache").write_bytes(CONTENT[:5])
    assert jars.fetch(JAR, tmp_path / "cache").read_bytes() == CONTENT


def test_a_wrong_download_is_never_kept(published, tmp_path):
    published.write_bytes(b"<html>Please sign in</html>")
    with pytest.raises(UserError, match="wrong checksum"):
        jars.fetch(JAR, tmp_path / "cache")
    assert not (tmp_path / "cache" / JAR.name).exists()


def test_a_failed_download_names_both_fixes(published, tmp_path):
    published.unlink()
    with pytest.raises(UserError, match=rf"{jars.MIRROR_VARIABLE}.*cache/delta-thing-1\.0\.jar"):
        jars.fetch(JAR, tmp_path / "cache")


def test_the_connector_follows_the_spark_minor():
    assert jars.connector("4.0.1").coordinate == "io.delta:delta-spark_4.0_2.13:4.4.1"
    assert jars.connector("4.3.0").coordinate == "io.delta:delta-spark_4.3_2.13:4.5.0"
    with pytest.raises(UserError, match=r"Spark 3\.5\.1.*pip install"):
        jars.connector("3.5.1")


def test_the_jars_match_the_installed_python_package():
    assert jars.connector(version("pyspark")).version == version("delta-spark")


def test_a_read_only_home_gets_its_jars_in_the_temporary_folder(published, tmp_path, monkeypatch):
    monkeypatch.setenv("SPARK_NGRAMS_CACHE", os.devnull)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(jars, "connector", lambda _: JAR)
    monkeypatch.setattr(jars, "LIBRARIES", {JAR.version: []})
    [file] = jars.missing_from(tmp_path / "spark", "4.2.0")
    assert file.is_relative_to(tmp_path) and file.read_bytes() == CONTENT


@pytest.mark.parametrize(("status", "error"), [(503, RunError), (404, UserError)])
def test_a_busy_mirror_is_worth_a_retry(tmp_path, monkeypatch, status, error):
    class Mirror(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(status)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        monkeypatch.setenv(jars.MIRROR_VARIABLE, f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(error, match=str(status)):
            jars.fetch(JAR, tmp_path)
