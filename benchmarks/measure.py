"""Running one whole process, and watching its time, memory and shuffle files."""

import os
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from spark_jobs.cli import allocators

SAMPLE_SECONDS = 0.5


@dataclass
class Run:
    """One finished process. Memory is peak resident bytes; `failure` is the end of its log."""

    name: str
    output: Path
    seconds: float = 0
    jvm_bytes: int = 0
    python_bytes: int = 0
    total_bytes: int = 0
    """Of all its processes together, without the files that they have mapped."""

    cpu_seconds: float = 0
    shuffle_bytes: int = 0
    failure: str | None = None
    command: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        sizes = (
            f"{self.total_bytes / 1e9:.2f} GB of memory, {self.shuffle_bytes / 1e9:.2f} GB spilt"
        )
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.0f} s of CPU, {sizes}"


def measure(name: str, command: list[str], output: Path) -> Run:
    run = Run(name, output, command=command)
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        # Peers get the allocator settings that the job gives itself.
        environment = allocators.SETTINGS | dict(os.environ) | {"SPARK_LOCAL_DIRS": scratch}
        process = psutil.Popen(command, stdout=log, stderr=log, env=environment)
        finished = threading.Event()
        watcher = threading.Thread(target=_watch, args=(run, process, Path(scratch), finished))
        watcher.start()
        try:
            status = process.wait()
            run.seconds = time.perf_counter() - started
        finally:
            finished.set()
            watcher.join()
        if status:
            log.seek(0)
            run.failure = f"exit {status}: {log.read()[-1500:].strip()}"
    return run


def _watch(run: Run, root: psutil.Process, scratch: Path, finished: threading.Event) -> None:
    shuffle_files: dict[str, int] = {}
    cpu_seconds: dict[int, float] = {}
    started = time.perf_counter()
    # CPU time after the last sample is lost, so a short run is sampled more often.
    while not finished.wait(min(SAMPLE_SECONDS, 0.05 + (time.perf_counter() - started) / 100)):
        # Processes and files vanish while they are being looked at.
        with suppress(psutil.Error, OSError):
            processes = [root, *root.children(recursive=True)]
            held = (each.rss - each.shared for each in map(psutil.Process.memory_info, processes))
            run.total_bytes = max(run.total_bytes, sum(held))
            for process in processes:
                cpu_seconds[process.pid] = sum(process.cpu_times()[:2])
                if process.name() == "java":
                    run.jvm_bytes = max(run.jvm_bytes, _peak_bytes(process))
                # A command that the JVM has just forked still shows the JVM's memory.
                elif Path(process.exe()).name.startswith("python"):
                    run.python_bytes = max(run.python_bytes, _peak_bytes(process))
        with suppress(OSError):
            spills = run.output.glob("_spark_ngrams_scratch/*/" + "[0-9a-f]" * 32)
            for file in (*scratch.glob("blockmgr-*/*/shuffle_*.data"), *spills):
                shuffle_files[file.name] = file.stat().st_size
    run.cpu_seconds = sum(cpu_seconds.values())
    run.shuffle_bytes = sum(shuffle_files.values())


def _peak_bytes(process: psutil.Process) -> int:
    """Linux keeps the high-water mark, so a peak between two samples is not missed."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    kibibytes = status.partition("VmHWM:")[2].split()[:1]
    return int(kibibytes[0]) * 1024 if kibibytes else 0
