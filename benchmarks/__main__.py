"""Run benchmark suites side by side: `python -m benchmarks [SUITE...]`."""

import argparse
import os
import pkgutil
import sys
import tempfile
import time
import traceback
from importlib import import_module
from pathlib import Path

from benchmarks import corpus, report, suites
from benchmarks.harness import ROOT, Bench, Check, Row


def main() -> int:
    known = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(known)} (default: all)")
    parser.add_argument("--data", type=Path, default=corpus.DEFAULT_DATA, help="inputs and results")
    parser.add_argument("--corpus", choices=corpus.SOURCES, default="corpus")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(known):
        parser.error(f"no suite {', '.join(unknown)}; choose from {', '.join(known)}")

    data = arguments.data.absolute()
    data.mkdir(parents=True, exist_ok=True)
    results = data / time.strftime("results-%Y%m%d-%H%M%S.json")
    os.environ["PYTHONPATH"] = str(ROOT)
    rows: list[Row] = []
    with tempfile.TemporaryDirectory(dir=data, prefix="outputs-") as outputs:
        bench = Bench(data, Path(outputs), arguments.corpus)
        for name in arguments.suites or known:
            try:
                rows.extend(import_module(f"{suites.__name__}.{name}").suite(bench))
            except Exception as failure:
                # One broken suite must not lose the others' measurements.
                traceback.print_exc()
                rows.append(Check(f"The suite {name} completes", False, type(failure).__name__))
            report.save(rows, list(bench.runs.values()), results)
    print(f"\n{report.tables(rows, list(bench.runs.values()))}\n\nSaved as {results}")
    return 0 if all(row.passed for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
