"""Runs the commands of the README and the guides: `python -m scripts.transcripts` saves the output.

A block with a title is saved as that file. In a `console` block, each `$` line is run, and the
lines below it are what it prints. A line `...` stands for any others, so the lines above and below
it fix how much is shown. A command may fail only if the next one is `echo $?`.
"""

import hashlib
import io
import json
import re
import shlex
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from pydoc_data.topics import topics
from tempfile import TemporaryDirectory

from spark_jobs.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs" / "guides").glob("*.md"))]
SHOWN_SAMPLE = Path(__file__).with_name("sample.sha256")
"""The digest of the sample from which the shown output came. Each Python has its own text."""

BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_ELISION = "...\n"


def sample_digest() -> str:
    return hashlib.sha256(json.dumps(topics, sort_keys=True).encode()).hexdigest()


def without_times(page: str) -> str:
    return re.sub(r"built in [\d.]+ s", "built in some seconds", page)


def followed(page: str, folder: Path) -> str:
    """The page with what its commands print now, when they run in an empty folder."""

    def follow(block: re.Match[str]) -> str:
        language, title, body = block.groups()
        if title:
            Path(title).write_text(body, encoding="utf-8")
        return f"```console\n{_transcript(body)}```" if language == "console" else block[0]

    with chdir(folder):
        return BLOCK.sub(follow, page)


def _transcript(block: str) -> str:
    steps = _COMMAND.findall(block)
    transcript, status = "", 0
    for (command, shown), (following, _) in zip(steps, [*steps[1:], ("", "")], strict=True):
        status, printed = (0, f"{status}\n") if command == "echo $?" else _run(command)
        if status and following != "echo $?":
            raise RuntimeError(f"{command} ended with status {status}: {printed}")
        printed = printed.replace(str(Path.cwd()), "/data")
        transcript += f"$ {command}\n{_elided(printed, like=shown)}"
    return transcript


def _run(command: str) -> tuple[int, str]:
    """The status and standard output, or after a failure the last line of standard error."""
    program, *arguments = shlex.split(command.replace("\\\n", ""))
    if program != "spark-ngrams":
        line = re.sub("^python", lambda _: shlex.quote(sys.executable), command)
        done = subprocess.run(line, shell=True, capture_output=True, encoding="utf-8", timeout=120)
        return done.returncode, done.stderr if done.returncode else done.stdout
    # One process starts the engine and loads the kernels once.
    output, errors = (io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2))
    try:
        with redirect_stdout(output), redirect_stderr(errors):
            main(arguments)
    except SystemExit as failure:
        errors.seek(0)
        return failure.code, errors.readlines()[-1]
    output.seek(0)
    return 0, output.read()


def _elided(printed: str, *, like: str) -> str:
    lines, shown = printed.splitlines(keepends=True), like.splitlines(keepends=True)
    if _ELISION not in shown or len(lines) < len(shown):
        return printed
    above = shown.index(_ELISION)
    below = len(shown) - above - 1
    return "".join([*lines[:above], _ELISION, *lines[len(lines) - below :]])


if __name__ == "__main__":
    for path in [*map(Path, sys.argv[1:])] or PAGES:
        before = path.read_text(encoding="utf-8")
        with TemporaryDirectory() as folder:
            after = followed(before, Path(folder))
        if without_times(after) != without_times(before):
            path.write_text(after, encoding="utf-8")
    SHOWN_SAMPLE.write_text(f"{sample_digest()}\n")
