"""Finding Java, and the environment that makes it start quickly and quietly."""

import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

from spark_jobs.errors import UserError
from spark_jobs.launch.files import cache_folder

OLDEST_JAVA = 17
# From this Java on, `Subject.getSubject` throws, and the Hadoop of Spark 4.0 and 4.1 calls it.
_NO_SECURITY_MANAGER = 23
WRAPPER_HOME = Path(__file__).with_name("jvm")
_FIX = (
    "Install Java 17 or 21 (Debian, Ubuntu: sudo apt install default-jre-headless; "
    "macOS: brew install --cask temurin@21), and put it on PATH or point JAVA_HOME at it."
)


def require_java(spark_version: str) -> None:
    """Refuse to go on unless this Spark runs on the Java that it will pick."""
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=Path(home, "bin") if home else None)
    if java is None:
        cause = f"JAVA_HOME is {home}, which has no bin/java" if home else "Java was not found"
        raise UserError(f"{cause}, and Spark needs it. {_FIX}")
    banner = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    version = re.search(r'version "(?:1\.)?(\d+)', banner)
    if version is None:
        raise UserError(f"{java} does not start: {banner.strip()} {_FIX}")
    check_version(int(version[1]), spark_version, java)


def check_version(major: int, spark_version: str, java: str) -> None:
    if major < OLDEST_JAVA:
        raise UserError(f"{java} is Java {major}, which is too old for Spark 4. {_FIX}")
    if major >= _NO_SECURITY_MANAGER and spark_version.startswith(("4.0.", "4.1.")):
        raise UserError(
            f"{java} is Java {major}, which is too new for Spark {spark_version}. {_FIX} "
            "Spark 4.2 and 4.3 also run on Java 25."
        )


def class_archive(spark_home: Path) -> Path:
    """Where this Spark's parsed classes are kept, once set-up has recorded them."""
    key = hashlib.sha256(os.fsencode(spark_home.resolve())).hexdigest()[:16]
    return cache_folder() / "classes" / f"{key}.jsa"


def wrapper_environment(spark_home: Path) -> dict[str, str]:
    """Variables that make Spark's scripts start Java through `jvm/bin/java`."""
    if os.name != "posix" or not os.access(WRAPPER_HOME / "bin" / "java", os.X_OK):
        return {}
    return {
        "SPARK_NGRAMS_JAVA_HOME": os.environ.get("JAVA_HOME", ""),
        "SPARK_NGRAMS_CLASSES": str(class_archive(spark_home)),
        "JAVA_HOME": str(WRAPPER_HOME),
    }
