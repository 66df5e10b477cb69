"""Real drivers are killed, starved of disk and started twice. The next run has to make it good."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from spark_jobs.errors import UserError
from spark_jobs.results.output import OutputFolder
from tests.corpora import write_corpus
from tests.deployment import expected
from tests.deployment.expected import FIRST_DAY, OPTIONS, SECOND_DAY, assert_as_a_clean_run
from tests.deployment.running import SCRIPT, SPARK_SUBMIT, isolated

pytestmark = pytest.mark.slow


@pytest.fixture
def submit(start, tmp_path, request):
    is_embedded = request.config.option.engine == "embedded"
    program = [SPARK_SUBMIT.with_name("spark-ngrams")] if is_embedded else [SPARK_SUBMIT, SCRIPT]

    def submit(output, batch, texts):
        corpus = tmp_path / f"corpus-{batch}-{hash(tuple(texts.items())):x}"
        if not corpus.exists():
            write_corpus(corpus, texts, files=2)
        as_batch = [] if batch == "default" else ["--batch", batch]
        places = ["--input", corpus, "--output", output]
        # A killed JVM leaves its temporary files behind.
        local = {"SPARK_LOCAL_DIRS": tmp_path}
        return start(*program, *places, *as_batch, *OPTIONS, **local)

    return submit


def commits(output):
    return {(log.parents[1].name, log.name) for log in output.glob("*/_delta_log/[0-9]*.json")}


def assert_readers_see_one_run(output, *states):
    """Whatever they offer is of one state of the batches; the rest they refuse."""
    top = subprocess.run(
        [sys.executable, SCRIPT, "top", output, "--n", "1", "--limit", "9999", "--json"],
        capture_output=True,
        text=True,
        env=isolated(),
    )
    offered = {}
    with suppress(UserError):
        offered = expected.offered_tables(output)
    assert top.returncode == (0 if "ngrams" in offered else 2), top.stderr
    if "ngrams" in offered:
        shown = sorted((row["ngram"], row["count"]) for row in json.loads(top.stdout))
        assert shown == [(ngram, count) for ngram, n, count, _ in offered["ngrams"] if n == 1]
    if not offered:
        return
    matching = [each for each in states if offered.items() <= expected.clean_tables(each).items()]
    assert matching, list(offered)
    if OutputFolder(output).has("segments"):
        assert expected.stored_texts(output) in map(expected.texts_of, matching)


@pytest.mark.parametrize(
    ("before", "batch"),
    [({"monday": FIRST_DAY}, "tuesday"), ({}, "default")],
    ids=["adding a batch", "a first run"],
)
def test_the_driver_is_killed_after_every_commit(submit, tmp_path, before, batch):
    output, after = tmp_path / "out", before | {batch: SECOND_DAY}
    for name, texts in before.items():
        submit(output, name, texts).succeeds()

    # A stage that was cut short writes its tables again, so each driver gets one table further.
    earlier, killed_after = commits(output), []

    def newly_committed():
        return {table for table, _ in commits(output) - earlier} - set(killed_after)

    while not {"ngrams", "duplicates", "clean", "removals", "model"} <= set(killed_after):
        driver = submit(output, batch, SECOND_DAY)
        driver.wait_for(newly_committed, seconds_between=0.01)
        driver.kill()
        print("killed after", *newly_committed())
        killed_after += newly_committed()
        assert_readers_see_one_run(output, before, after)

    submit(output, batch, SECOND_DAY).succeeds()
    assert_as_a_clean_run(output, after)
    assert killed_after[:2] == ["segments", "documents"]
    assert not newly_committed()
    assert not (output / "_spark_ngrams_scratch").exists()


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk]
    if (refusal := subprocess.run(mount, capture_output=True, text=True)).returncode:
        pytest.skip(f"A small disk cannot be mounted here: {refusal.stderr.strip()}")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_the_disk_fills_up(small_disk, submit):
    output, ballast, batches = small_disk / "out", small_disk / "ballast", {"monday": FIRST_DAY}
    driver = submit(output, "monday", FIRST_DAY)
    driver.wait_for(lambda: "vocabulary" in dict(commits(output)), seconds_between=0.005)
    with pytest.raises(OSError, match="No space left"):
        ballast.write_bytes(bytes(17 * 2**20))

    assert driver.status() == 1
    assert "A disk is full" in driver.output and "Traceback" not in driver.output
    assert_readers_see_one_run(output, batches)

    ballast.unlink()
    submit(output, "monday", FIRST_DAY).succeeds()
    assert_as_a_clean_run(output, batches)


def test_ctrl_c_ends_the_run_with_one_message(submit, tmp_path):
    output = tmp_path / "out"
    driver = submit(output, "monday", FIRST_DAY)
    driver.wait_for(lambda: commits(output), seconds_between=0.01)
    os.killpg(driver.process.pid, signal.SIGINT)
    assert driver.process.wait(20) and "Traceback" not in driver.output
    assert_readers_see_one_run(output, {"monday": FIRST_DAY})
    submit(output, "monday", FIRST_DAY).succeeds()
    assert_as_a_clean_run(output, {"monday": FIRST_DAY})


def test_two_runs_start_on_one_output(submit, tmp_path):
    output, days = tmp_path / "out", {"monday": FIRST_DAY, "tuesday": SECOND_DAY}
    drivers = {day: submit(output, day, texts) for day, texts in days.items()}
    winner, loser = sorted(days, key=lambda day: drivers[day].status())

    assert (drivers[winner].status(), drivers[loser].status()) == (0, 1)
    assert "Another run is writing" in drivers[loser].output
    assert_as_a_clean_run(output, {winner: days[winner]})

    submit(output, loser, days[loser]).succeeds()
    assert_as_a_clean_run(output, {day: days[day] for day in (winner, loser)})
