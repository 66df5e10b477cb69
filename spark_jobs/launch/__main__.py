"""Set up this environment's spark-submit for the job: `python -m spark_jobs.launch`."""

import compileall
import filecmp
import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from importlib.metadata import version
from pathlib import Path

from spark_jobs.errors import RunError, UserError
from spark_jobs.folders import save_whole
from spark_jobs.launch import files, jars, java
from spark_jobs.launch.demo import save_python_reference
from spark_jobs.launch.machine import this_machine

MARK = "# Written by `python -m spark_jobs.launch`."


def add_delta(home: Path) -> None:
    # The connector comes first, and is copied last: it is the sign that Delta is complete.
    for jar in reversed(jars.missing_from(home, version("pyspark"))):
        if not (home / "jars" / jar.name).exists():
            save_whole(jar.read_bytes(), home / "jars" / jar.name)


def hook_into_spark_submit(home: Path) -> None:
    """Write a `spark-env.sh` that acts only when Spark is started for this job."""
    conf = home / "conf"
    conf.mkdir(exist_ok=True)
    for name in ("spark-defaults.conf", "log4j2.properties"):
        # Earlier releases linked these, which gave every job their settings.
        if _is_our_link(conf / name):
            (conf / name).unlink()
    script = conf / "spark-env.sh"
    if os.path.lexists(script) and not _is_marked(script):
        print(f"Keeping your {script}")
        return
    values = {
        "python": sys.executable,
        "heap": this_machine().heap,
        "wrapper": java.WRAPPER_HOME,
        "classes": java.class_archive(home),
        "log_settings": files.conf_file("log4j2.properties"),
        "java_options": files.settings("spark-defaults.conf")["spark.driver.defaultJavaOptions"],
    }
    template = (java.WRAPPER_HOME / "spark-env.sh.template").read_text(encoding="utf-8")
    quoted = {name: shlex.quote(str(value)) for name, value in values.items()}
    script.write_text(f"{MARK}\n{template % quoted}", encoding="utf-8")


def _is_our_link(link: Path) -> bool:
    """To the settings of any copy of this package, or to a `conf/` whose copy has been moved."""
    if not link.is_symlink() or (target := link.readlink()).parts[-2:] != ("conf", link.name):
        return False
    above = (link.parent / target).parents[1]
    is_packaged = above.parts[-2:] == ("spark_jobs", "launch")
    return is_packaged or (above / "spark_jobs" / "launch").is_dir() or not above.exists()


def _is_marked(script: Path) -> bool:
    return script.is_file() and script.read_bytes().startswith(MARK.encode())


def point_scripts_at(home: Path) -> None:
    """Spare spark-submit its search for Spark, which fails unless the environment is active."""
    finder = Path(sysconfig.get_path("scripts"), "find-spark-home")
    stock = home / "bin" / finder.name
    if finder.exists() and not (_is_marked(finder) or filecmp.cmp(finder, stock, shallow=False)):
        print(f"Keeping your {finder}")
        return
    save_whole(f"{MARK}\nexport SPARK_HOME={shlex.quote(str(home))}\n".encode(), finder)


def prefer_installed_pyspark(home: Path) -> None:
    """For this job, drop spark-submit's zipped copy, which is compiled anew at every start."""
    zipped = str(home / "python" / "lib")
    is_for_others = f"not at.startswith({zipped!r}) or {files.SET_UP_SIGN!r} not in os.environ"
    hook = f"import os, sys; sys.path[:] = [at for at in sys.path if {is_for_others}]\n"
    Path(sysconfig.get_path("purelib"), "spark_ngrams_unzipped.pth").write_text(hook)


def record_classes(home: Path) -> None:
    """Run a small job. It compiles the kernels, and later JVMs map its classes ready parsed."""
    archive = java.class_archive(home)
    archive.parent.mkdir(parents=True, exist_ok=True)
    print("Running a small job, so that later ones start faster (about a minute)", flush=True)
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        recorded = Path(scratch, archive.name)
        save_python_reference(Path(scratch, "text"))
        paths = ["--input", f"{scratch}/text", "--output", f"{scratch}/tables", "--engine", "spark"]
        # The JVM writes the archive as it exits, and holds the pipes until then.
        rehearsal = subprocess.run(
            [sys.executable, "-m", "spark_jobs.ngrams", *paths],
            env=os.environ | {"SPARK_NGRAMS_RECORD_CLASSES": str(recorded)},
            capture_output=True,
            text=True,
            check=False,
        )
        if rehearsal.returncode == 0 and recorded.exists():
            recorded.replace(archive)
        else:
            print(f"No archive was made, so Spark will start more slowly.\n{rehearsal.stderr}")


def main() -> int:
    try:
        home = files.pyspark_folder()
        java.require_java(version("pyspark"))
        if sys.prefix == sys.base_prefix and "CONDA_PREFIX" not in os.environ:
            raise UserError("Set-up changes PySpark's files. Run it in a virtual environment.")
        os.environ["SPARK_HOME"] = str(home)
        add_delta(home)
        hook_into_spark_submit(home)
        point_scripts_at(home)
        prefer_installed_pyspark(home)
        # pip compiles what it installs, but not the sources of an editable install.
        compileall.compile_dir(Path(__file__).parents[1], quiet=2)
        record_classes(home)
    except (UserError, RunError) as failure:
        print(failure, file=sys.stderr)
        return 2 if isinstance(failure, UserError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
