"""Where the launcher's files are: Spark itself, the shipped settings and the cache."""

import os
from importlib import resources
from importlib.resources.abc import Traversable
from importlib.util import find_spec
from pathlib import Path

from spark_jobs.errors import UserError
from spark_jobs.folders import can_write_in, private_temporary_folder

SET_UP_SIGN = "SPARK_NGRAMS_CLASSES"


def conf_file(name: str) -> Traversable:
    """A file of the repository's `conf/`, which a wheel carries inside this package."""
    packaged = resources.files("spark_jobs.launch") / "conf" / name
    return packaged if packaged.is_file() else Path(__file__).parents[2] / "conf" / name


def settings(name: str) -> dict[str, str]:
    """The settings in a Spark properties file of `conf/`."""
    file = conf_file(name)
    # A package zipped by hand for --py-files has no conf/, and runs on the cluster's settings.
    lines = file.read_text(encoding="utf-8").splitlines() if file.is_file() else []
    pairs = (line.split(maxsplit=1) for line in lines if line.strip() and not line.startswith("#"))
    return {key: setting.strip() for key, setting in pairs}


def cache_folder() -> Path:
    if chosen := os.environ.get("SPARK_NGRAMS_CACHE"):
        return Path(chosen).absolute()
    return _in_home("XDG_CACHE_HOME", ".cache")


def data_folder() -> Path:
    folder = _in_home("XDG_DATA_HOME", ".local/share")
    return folder if can_write_in(folder) else private_temporary_folder() or folder


def _in_home(variable: str, default: str) -> Path:
    # A container's user may have no home, for which `Path.home` raises.
    home = home if (home := os.path.expanduser("~")) != "~" else "/nonexistent"
    return Path(os.environ.get(variable) or Path(home, default), "spark-ngrams")


def is_set_up() -> bool:
    """Whether the spark-submit that started us is one that `python -m spark_jobs.launch` wired."""
    return SET_UP_SIGN in os.environ


def pyspark_folder() -> Path:
    package = find_spec("pyspark")
    if package is None or package.origin is None:
        raise UserError(
            "PySpark is not installed. Install it with: pip install delta-spark "
            "(or install spark-ngrams with its `spark` extra)."
        )
    return Path(package.origin).parent


def spark_home() -> Path:
    home = Path(os.environ.get("SPARK_HOME") or pyspark_folder())
    if not (home / "jars").is_dir():
        raise UserError(
            f"There is no Spark in {home}. Unset SPARK_HOME if it is set, and run: "
            "pip install --force-reinstall 'pyspark>=4.0.1,<4.4'"
        )
    return home
