"""Gorgulov's two listings as they are printed: every sentence meets every group.

As a program it groups INPUT's sentences, and saves the time of the loop and its result.
"""

import json
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks import repeats_in_memory


def listing_1(sentences: list[set], threshold: float = 0.5) -> list[list[int]]:
    """The rule `union`. Returns the indices of each group's sentences."""
    groups: list[tuple[list[int], set]] = []
    for index, trigrams in enumerate(sentences):
        best_overlap, best_group = 0.0, None
        for group in groups:
            overlap = len(trigrams & group[1]) / len(trigrams)
            if overlap > best_overlap:
                best_overlap, best_group = overlap, group
        if best_group is None or best_overlap < threshold:
            groups.append(([index], set(trigrams)))
        else:
            best_group[0].append(index)
            best_group[1].update(trigrams)
    return [members for members, _ in groups if len(members) > 1]


def listing_2(sentences: list[set], threshold: float = 0.5) -> list[list[int]]:
    """The rule `common`."""
    groups: list[list[int]] = []
    for index, trigrams in enumerate(sentences):
        best_overlap, best_group = 0.0, None
        for group in groups:
            common = trigrams
            for member in group:
                common = common & sentences[member]
            overlap = len(common) / len(trigrams)
            if overlap > best_overlap:
                best_overlap, best_group = overlap, group
        if best_group is None or best_overlap < threshold:
            groups.append([index])
        else:
            best_group.append(index)
    return [members for members in groups if len(members) > 1]


def main() -> None:
    source, output = map(Path, sys.argv[1:3])
    texts = pq.read_table(source).sort_by("id")["text"].to_pylist()
    sentences = repeats_in_memory.sentences_of(texts, "en")
    sets = [set(memoryview(packed).cast("Q")) for packed in sentences["trigrams"].to_pylist()]
    started = time.perf_counter()
    groups = listing_2(sets)
    output.mkdir()
    result = {"seconds": time.perf_counter() - started, "groups": groups}
    (output / "result.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main()
