"""Delta Lake's JARs, fetched once from Maven Central."""

import hashlib
import os
import sys
import urllib.request
from dataclasses import dataclass
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.error import HTTPError

from spark_jobs.errors import RunError, UserError
from spark_jobs.folders import can_write_in, private_temporary_folder, save_whole
from spark_jobs.launch.files import cache_folder

DELTA_VERSION = "4.4.1"
MAVEN_CENTRAL = "https://repo1.maven.org/maven2"
MIRROR_VARIABLE = "SPARK_NGRAMS_MAVEN_URL"
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Jar:
    artifact: str
    sha256: str
    group: str = "io.delta"
    version: str = DELTA_VERSION

    @property
    def name(self) -> str:
        return f"{self.artifact}-{self.version}.jar"

    @property
    def coordinate(self) -> str:
        return f"{self.group}:{self.artifact}:{self.version}"

    def url(self, repository: str) -> str:
        folders = [*self.group.split("."), self.artifact, self.version]
        return "/".join([repository.rstrip("/"), *folders, self.name])


_CONNECTOR_SHA256 = {
    "4.0": "d0766b4b0ace348dca7a5851418767e1eea170c7303c4771cda2934f49627ce8",
    "4.1": "ef0e152d6f43a22a4fed7b65a1b7508cee1e20a70f7d301fb53c6a9225e1b979",
    "4.2": "2b1d2cd411bf0bbced64b96fe621f8ffce7bb6e394c8064ab783fc6edce449be",
}
# The connector's other dependencies are versions of what Spark already has.
_LIBRARIES = (
    Jar("delta-storage", "f585818d646cb3625b305270ec24f3e6f0b6ea63ed9bac1ae8f340f8faaeae8f"),
    Jar("delta-kernel-api", "19c93b5e6740bb3001d3deca0b8c3fa5470197c520ffa36ffa58df98e91ae459"),
    Jar(
        "delta-kernel-defaults", "329995bbc9b2e5d74a9a7c9e968574c1e438bbb183aaf1b2c629a87ce8558fe2"
    ),
    Jar(
        "delta-kernel-unitycatalog",
        "4d92b9248f8a5f9b3043fea2bb7666f0db26f5491e279c30868280be35450368",
    ),
    Jar(
        "unitycatalog-client",
        "48257499a86b801a3e2372cec55ac226ca1c1c7eabe5c118e7302f29a1fdbc19",
        "io.unitycatalog",
        "0.6.0",
    ),
    Jar(
        "unitycatalog-hadoop",
        "c47b63c961c87102b9e1d63809a0915ba4c86b7652f57c8d39ca3a05b441a150",
        "io.unitycatalog",
        "0.6.0",
    ),
)


def connector(spark_version: str) -> Jar:
    """Delta's main JAR for this version of Spark."""
    minor = ".".join(spark_version.split(".")[:2])
    if minor not in _CONNECTOR_SHA256:
        raise UserError(
            f"This is Spark {spark_version}, and spark-ngrams runs on Spark 4.0 to 4.2. "
            "Install one with: pip install 'pyspark>=4.0.1,<4.3'"
        )
    return Jar(f"delta-spark_{minor}_2.13", _CONNECTOR_SHA256[minor])


def missing_from(spark_home: Path, spark_version: str) -> list[Path]:
    """The JARs to add to this Spark, in the cache; none if it has a Delta of its own."""
    needed = (connector(spark_version), *_LIBRARIES)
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
