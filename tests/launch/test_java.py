import subprocess

import pytest

from spark_jobs.errors import UserError
from spark_jobs.folders import save_whole
from spark_jobs.launch import files, java, sessions


@pytest.fixture
def java_of_version(tmp_path, monkeypatch):
    """Points JAVA_HOME at a script that states a version and prints its arguments."""

    def install(version):
        script = tmp_path / "bin" / "java"
        script.parent.mkdir()
        banner = f"echo 'openjdk version \"{version}\"' >&2"
        script.write_text(f'#!/bin/sh\n{banner}\nprintf "%s\\n" "$@"\n')
        script.chmod(0o755)

    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    monkeypatch.setenv("SPARK_NGRAMS_CACHE", str(tmp_path / "cache"))
    return install


def run_wrapper(tmp_path, *arguments, **variables):
    variables |= {
        "PATH": "/usr/bin:/bin",
        "SPARK_HOME": str(tmp_path),
        "SPARK_CONF_DIR": "/my conf",
    }
    return subprocess.run(
        [java.WRAPPER_HOME / "bin" / "java", *arguments],
        env=variables | java.wrapper_environment(tmp_path),
        capture_output=True,
        text=True,
    )


def test_missing_java_names_the_cause_and_the_fix(java_of_version, tmp_path, monkeypatch):
    with pytest.raises(UserError, match=r"JAVA_HOME is .*no bin/java.*apt install"):
        java.require_java("4.2.0")
    monkeypatch.delenv("JAVA_HOME")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match=r"not found.*apt install"):
        java.require_java("4.2.0")


@pytest.mark.parametrize(("version", "major"), [("1.8.0_402", 8), ("11.0.22", 11)])
def test_old_java_is_refused_by_both_ways_in(java_of_version, tmp_path, version, major):
    java_of_version(version)
    with pytest.raises(UserError, match=f"Java {major}, which is too old"):
        java.require_java("4.2.0")
    refusal = run_wrapper(tmp_path, "org.apache.spark.launcher.Main")
    assert refusal.returncode == 2
    assert "apt install" in refusal.stderr


def test_the_wrapper_edits_only_the_options_of_the_jvm(java_of_version, tmp_path):
    java_of_version("21")
    incubator = "--add-modules=jdk.incubator.vector"
    program = ["org.apache.spark.deploy.SparkSubmit", "--input", "a b", "-cp", incubator]
    command = ["-cp", "/my conf/:/jars/*", incubator, "-Xmx1g", *program]
    edited = run_wrapper(tmp_path, *command).stdout.splitlines()
    assert edited[edited.index("-cp") :] == ["-cp", "/jars/*:/my conf/", "-Xmx1g", *program]
    assert f"@{java.WRAPPER_HOME}/compiler.options" in edited

    archive = java.class_archive(tmp_path)
    archive.parent.mkdir(parents=True)
    archive.touch()
    assert f"-XX:SharedArchiveFile={archive}" in run_wrapper(tmp_path, *command).stdout


@pytest.mark.parametrize(
    ("spark_version", "is_refused"), [("4.0.1", 1), ("4.1.1", 1), ("4.2.0", 0)]
)
def test_java_25_needs_spark_4_2(java_of_version, tmp_path, spark_version, is_refused):
    java_of_version("25.0.3")
    (tmp_path / "jars").mkdir()
    (tmp_path / "jars" / f"spark-core_2.13-{spark_version}.jar").touch()
    launcher = run_wrapper(tmp_path, "org.apache.spark.launcher.Main")
    assert launcher.returncode == 2 * is_refused
    if is_refused:
        cause = f"Java 25, which is too new for Spark {spark_version}"
        assert cause in launcher.stderr
        with pytest.raises(UserError, match=cause):
            java.require_java(spark_version)
    else:
        java.require_java(spark_version)


@pytest.mark.engine("spark")
@pytest.mark.parametrize(
    ("arguments", "variables", "collector"),
    [
        (["-XX:+UseGCOverheadLimit"], {}, "Parallel"),
        (["-XX:+UseG1GC"], {}, "G1"),
        ([], {"JAVA_TOOL_OPTIONS": "-XX:+UseG1GC"}, "G1"),
        ([], {"JDK_JAVA_OPTIONS": "-XX:+UseSerialGC"}, "Serial"),
        ([], {"_JAVA_OPTIONS": "-XX:+UseG1GC"}, "G1"),
    ],
)
def test_the_users_collector_wins(tmp_path, arguments, variables, collector):
    started = run_wrapper(tmp_path, *arguments, "-Xlog:gc:stderr", "-version", **variables)
    assert f"Using {collector}" in started.stderr
    launcher = run_wrapper(tmp_path, "-version", "org.apache.spark.launcher.Main", **variables)
    assert launcher.returncode == 0


def test_a_local_session_names_no_collector_and_keeps_the_users_heap(
    java_of_version, tmp_path, monkeypatch
):
    def arguments():
        return sessions._local_launch(files.settings("spark-defaults.conf"), "4.2.0")[
            "PYSPARK_SUBMIT_ARGS"
        ]

    java_of_version("21")
    save_whole(b"", tmp_path / "jars" / "delta-spark_4.2_2.13-4.4.1.jar")
    monkeypatch.setenv("SPARK_HOME", str(tmp_path))
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    assert "spark.driver.memory" in arguments() and "GC" not in arguments()
    (tmp_path / "spark-defaults.conf").write_text("spark.driver.defaultJavaOptions -XX:+UseG1GC")
    monkeypatch.setenv("SPARK_DRIVER_MEMORY", "9g")
    assert "spark.driver" not in arguments()
