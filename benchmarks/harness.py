"""What a suite works with.

A suite is a module in `benchmarks/suites` with a function `suite(bench)` that yields rows:

    def suite(bench: Bench) -> Iterator[Row]:
        yield Cost("Phrases", bench.job("--build", "phrases"), bench.counting(), floor=1.5)
"""

import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import corpus
from benchmarks.measure import Run, measure

ROOT = Path(__file__).parents[1]
SCRIPTS = Path(sys.executable).parent
COUNTING = ("--build", "ngrams", "--n", "1-5")


@dataclass(frozen=True)
class Speedup:
    """How many times faster than `other` we are. The floor is a least value."""

    label: str
    ours: Run
    other: Run
    floor: float | None = None
    aim: float | None = None

    @property
    def ratio(self) -> float:
        return self.other.seconds / self.ours.seconds

    @property
    def passed(self) -> bool:
        ran = not (self.ours.failure or self.other.failure)
        return ran and (self.floor is None or self.reaches(self.floor))

    def reaches(self, bound: float) -> bool:
        return self.ratio >= bound


class Cost(Speedup):
    """How many times the time of `other` we take. The floor is a greatest value."""

    @property
    def ratio(self) -> float:
        return self.ours.seconds / self.other.seconds

    def reaches(self, bound: float) -> bool:
        return self.ratio <= bound


@dataclass(frozen=True)
class Check:
    """A fact about results or memory that must hold."""

    label: str
    passed: bool
    detail: str = ""


Row = Speedup | Check


@dataclass
class Bench:
    """Runs programs on the inputs, each only once however many suites ask for it."""

    data: Path
    outputs: Path
    corpus: str = "corpus"
    runs: dict[str, Run] = field(default_factory=dict)

    def input(self, form: str | None = None) -> Path:
        """The chosen corpus, or one of its `corpus.FORMS`."""
        return self.named_input(f"{self.corpus}:{form}" if form else self.corpus)

    def named_input(self, name: str) -> Path:
        return corpus.path(name, self.data)

    def job(
        self,
        *arguments: str,
        source: Path | None = None,
        after: Run | None = None,
        in_place: bool = False,
        submit: tuple[str, ...] | None = None,
    ) -> Run:
        """Our job, on the corpus unless `source` names another input.

        It starts from the output of `after`, if given: from a copy, unless `in_place`. The console
        script runs it, on the embedded engine, unless `submit` holds options for spark-submit.
        """
        source = source or self.input()
        if submit is None:
            program = [str(SCRIPTS / "spark-ngrams")]
        else:
            program = [str(SCRIPTS / "spark-submit"), *submit, str(ROOT / "spark_jobs/ngrams.py")]
        name = " ".join([Path(program[0]).name, *(submit or ()), source.name, *arguments])
        return self.run(
            name + (f" after ({after.name})" if after else ""),
            lambda output: [*program, "--input", str(source), "--output", str(output), *arguments],
            after,
            in_place=in_place,
        )

    def counting(self, *arguments: str, source: Path | None = None) -> Run:
        """All 1- to 5-grams: the yardstick of many suites."""
        return self.job(*COUNTING, *arguments, source=source)

    def peer(
        self,
        module: str,
        *arguments: str,
        source: Path | None = None,
        submit: tuple[str, ...] | None = None,
    ) -> Run:
        """A program of `benchmarks/peers`, called with the input, the output and `arguments`."""
        source = source or self.input()
        program = (
            [
                str(SCRIPTS / "spark-submit"),
                *submit,
                str(ROOT / "benchmarks/peers" / f"{module}.py"),
            ]
            if submit is not None
            else [sys.executable, "-m", f"benchmarks.peers.{module}"]
        )
        return self.run(
            " ".join([module, source.name, *arguments]),
            lambda output: [*program, str(source), str(output), *arguments],
        )

    def run(
        self,
        name: str,
        command: Callable[[Path], list[str]],
        after: Run | None = None,
        *,
        in_place: bool = False,
    ) -> Run:
        """Any command, given the folder for its output."""
        if name not in self.runs:
            output = after.output if after and in_place else self.outputs / str(len(self.runs))
            if after and after.output.exists() and not in_place:
                shutil.copytree(after.output, output)
            print(f"{name} ...", end=" ", file=sys.stderr, flush=True)
            run = self.runs[name] = measure(name, command(output), output)
            print(run.failure or run.summary, file=sys.stderr)
        return self.runs[name]
