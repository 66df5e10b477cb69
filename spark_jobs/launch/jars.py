"""Delta Lake's JARs, fetched once from Maven Central."""

import hashlib
import os
import sys
import urllib.request
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.error import HTTPError

from spark_jobs.errors import RunError, UserError
from spark_jobs.folders import can_write_in, private_temporary_folder, save_whole
from spark_jobs.launch.delta_releases import CONNECTORS, LIBRARIES, Jar
from spark_jobs.launch.files import cache_folder

MAVEN_CENTRAL = "https://repo1.maven.org/maven2"
MIRROR_VARIABLE = "SPARK_NGRAMS_MAVEN_URL"
TIMEOUT_SECONDS = 30


def connector(spark_version: str) -> Jar:
    """Delta's main JAR for this version of Spark."""
    minor = ".".join(spark_version.split(".")[:2])
    if minor not in CONNECTORS:
        raise UserError(
            f"This is Spark {spark_version}, and spark-ngrams runs on Spark 4.0 to 4.3. "
            "Install one with: pip install 'pyspark>=4.0.1,<4.4'"
        )
    return CONNECTORS[minor]


def missing_from(spark_home: Path, spark_version: str) -> list[Path]:
    """The JARs to add to this Spark, in the cache; none if it has a Delta of its own."""
    main = connector(spark_version)
    needed = [main, *LIBRARIES[main.version]]
    if any((spark_home / "jars").glob("delta-spark_*.jar")):
        return []
    folder = cache_folder() / "jars"
    if not (all((folder / jar.name).exists() for jar in needed) or can_write_in(folder)):
        folder = (private_temporary_folder() or cache_folder()) / "jars"
    return [fetch(jar, folder) for jar in needed]


def repository() -> str:
    return os.environ.get(MIRROR_VARIABLE) or MAVEN_CENTRAL


def fetch(jar: Jar, folder: Path) -> Path:
    """The JAR in `folder`, downloaded unless an intact copy is there."""
    file = folder / jar.name
    if file.exists() and hashlib.sha256(file.read_bytes()).hexdigest() == jar.sha256:
        return file
    url = jar.url(repository())
    fix = f"Set {MIRROR_VARIABLE} to a Maven mirror, or save that file as {file} yourself."
    print(f"Fetching {jar.name} (once)", file=sys.stderr)
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            content = response.read()
    except (OSError, ValueError, HTTPException) as failure:
        raise (RunError if _may_pass(failure) else UserError)(
            f"Delta Lake's JAR could not be fetched from {url} ({failure}). {fix}"
        ) from failure
    if hashlib.sha256(content).hexdigest() != jar.sha256:
        raise UserError(f"The download from {url} has the wrong checksum. {fix}")
    try:
        save_whole(content, file)
    except OSError as failure:
        raise UserError(
            f"Delta Lake's JARs cannot be saved in {folder} ({failure.strerror}). "
            "Set SPARK_NGRAMS_CACHE to a folder that you can write to."
        ) from failure
    return file


def _may_pass(failure: Exception) -> bool:
    """Whether the server was busy or the connection broke, so that a retry may help."""
    if isinstance(failure, HTTPError):
        return failure.code == 429 or failure.code >= 500
    cause = getattr(failure, "reason", failure)
    return isinstance(cause, TimeoutError | ConnectionResetError | IncompleteRead)
