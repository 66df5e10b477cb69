"""Clusters against the packages that the documents come from, and what the levels cost."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from deltalake import DeltaTable

from benchmarks.harness import Bench, Check, Cost, Row

PACKAGES = 10
LEAST_PURITY = 0.8


def suite(bench: Bench) -> Iterator[Row]:
    run = bench.job("--build", "clusters", "--clusters", str(PACKAGES))
    yield Cost("Clusters: counting", run, bench.counting())
    if not run.failure:
        found, baseline = purity(run.output)
        detail = f"{found:.3f}; a single cluster would have {baseline:.3f}"
        yield Check("Purity of the clusters by package", found >= LEAST_PURITY, detail)
    yield Cost("Levels: counting", bench.job("--build", "levels"), bench.counting())


def purity(output: Path) -> tuple[float, float]:
    """The share of documents that come from their cluster's commonest package, and the baseline."""
    rows = DeltaTable(output / "clusters").to_pyarrow_table().to_pylist()
    pairs = Counter((row["cluster_id"], row["doc_id"].partition("/")[0]) for row in rows)
    commonest: Counter[int] = Counter()
    packages: Counter[str] = Counter()
    for (cluster, package), documents in pairs.items():
        packages[package] += documents
        if cluster is not None:
            commonest[cluster] = max(commonest[cluster], documents)
    return commonest.total() / len(rows), max(packages.values()) / len(rows)
