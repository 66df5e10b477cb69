"""What the slow checks install. It is kept in the product's cache folder from run to run."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from spark_jobs.launch import files, jars

REPOSITORY = Path(__file__).parents[2]
FOLDER = files.cache_folder() / "slow-checks"


def uv(*arguments):
    if shutil.which("uv") is None:
        pytest.fail("This check installs software with uv. Run it by `make test-slow`.")
    subprocess.run(["uv", "--quiet", *map(str, arguments)], check=True)


def environment(name, *requirements):
    """The `bin` folder of a virtual environment of its own."""
    if not (FOLDER / name).exists():
        uv("venv", "--python", sys.executable, FOLDER / name)
    uv("pip", "install", "--compile-bytecode", "--python", FOLDER / name, *requirements)
    return FOLDER / name / "bin"


@cache
def job_environment():
    """The package as a cluster gets it: built from this checkout, and without a Spark."""
    locked = ["--constraint", REPOSITORY / "requirements.lock"]
    return environment("job", *locked, "--reinstall-package", "spark-ngrams", REPOSITORY)


def spark_home(version):
    """A Spark as Apache ships it, which knows nothing of Delta or of this package."""
    target = FOLDER / f"spark-{version}"
    uv("pip", "install", "--python", sys.executable, "--no-deps", "--target", target,
       f"pyspark=={version}")  # fmt: skip
    return target / "pyspark"


def older_java():
    """Spark 4.0 and 4.1 do not start on Java 25."""
    installed = (home for each in (17, 21) for home in Path("/usr/lib/jvm").glob(f"*-{each}-*"))
    home = os.environ.get("OLDER_JAVA_HOME") or max(installed, default=None)
    return home or pytest.fail("Install Java 17 or 21, and name it in OLDER_JAVA_HOME.")


def packages(*coordinates):
    """`--packages`, from the product's Maven repository alone."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    settings = FOLDER / "ivysettings.xml"
    settings.write_text(
        '<ivysettings><settings defaultResolver="maven"/><resolvers>'
        f'<ibiblio name="maven" m2compatible="true" root="{jars.repository()}"/>'
        "</resolvers></ivysettings>"
    )
    return [
        *("--packages", ",".join(coordinates)),
        *("--conf", f"spark.jars.ivySettings={settings}"),
        *("--conf", f"spark.jars.ivy={FOLDER / 'ivy'}"),
    ]
