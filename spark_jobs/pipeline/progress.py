"""Progress: one live line in a terminal, and a line now and then in a piped log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from spark_jobs.kernels.first_run import on_first_compilation
from spark_jobs.pipeline.engines import Engine
from spark_jobs.terminal import counted, discard

_SECONDS_BETWEEN_REDRAWS = 0.5
_SECONDS_BETWEEN_LOG_LINES = 10.0
_CLEAR_LINE = "\r\x1b[K"


class Progress:
    def __init__(self, stream: TextIO | None = None) -> None:
        self._stream = stream or sys.stderr
        self._is_terminal = self._stream.isatty()
        self._running: dict[str, float] = {}

    def started(self, stage: str) -> None:
        self._running[stage] = time.monotonic()

    def finished(self, stage: str, rows: int) -> None:
        seconds = time.monotonic() - self._running.pop(stage)
        self._show(f"{table_line(stage, rows)} {seconds:>7.1f} s", final=True)

    @contextmanager
    def watching(self, engine: Engine) -> Iterator[None]:
        over = threading.Event()
        pause = _SECONDS_BETWEEN_REDRAWS if self._is_terminal else _SECONDS_BETWEEN_LOG_LINES

        def report(work_done: Callable[[], str]) -> None:
            # If Spark is gone, the run says so itself.
            with suppress(Exception):
                while not over.wait(pause):
                    self._show_running(work_done())

        with engine.reporting() as work_done, on_first_compilation(self._compiling):
            reporter = threading.Thread(target=report, args=[work_done], daemon=True)
            reporter.start()
            try:
                yield
            finally:
                over.set()
                reporter.join()
                if self._is_terminal:
                    self._show("", final=False)

    def _compiling(self) -> None:
        self._show("compiling kernels, which only a first run has to do", final=True)

    def _show_running(self, work_done: str) -> None:
        now = time.monotonic()
        stages = [f"{name} ({now - since:.0f} s)" for name, since in self._running.copy().items()]
        if stages:
            line = f"building {', '.join(stages)}"
            self._show(f"{line}: {work_done}" if work_done else line, final=False)

    def _show(self, line: str, *, final: bool) -> None:
        ending = "\n" if final or not self._is_terminal else ""
        try:
            self._stream.write((_CLEAR_LINE if self._is_terminal else "") + line + ending)
            self._stream.flush()
        except BrokenPipeError:
            discard(self._stream)  # The tables are still wanted when nobody watches.


def table_line(name: str, rows: int) -> str:
    number, _, noun = counted(rows, "row").partition(" ")
    return f"{name:<20} {number:>15} {noun:<4}"
