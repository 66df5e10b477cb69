"""Fuzzy repeats against Gorgulov's tables 4 and 5, and against the DocLine authors' labels.

`python -m benchmarks.repeats_evidence FOLDER`, where the folder holds `linux.txt`, `zend.txt`
and their `-labelled.pxml` from the test documents of spbu-se/pldoctoolkit.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.parsers import expat

import pyarrow as pa

from benchmarks.repeats_in_memory import groups_of, sentences_of

# Groups, mean sentences and mean words, by table and document.
PAPER = {
    4: {"linux": (189, 3.14, 124.97), "zend": (576, 2.58, 59.63)},
    5: {"linux": (166, 2.85, 111.2), "zend": (482, 2.38, 57.18)},
}
SETTINGS = {4: ("union", None), 5: ("common", "en")}
_OPENING = re.compile(r"\s*(\S+) <=< ACCEPT\s*")
_CLOSING = re.compile(r"\s*ACCEPT >=> (\S+)\s*")
_TOKEN = re.compile(r"[\w/-]+|[^\w\s]")

Fragment = tuple[str, int, int]
"""A labelled group's id, and the span of one of its fragments."""


def statistics(text: str, rule: str, language: str | None) -> str:
    sentences = sentences_of([text], language)
    groups = groups_of(sentences, rule)
    members = sentences.take([row for group in groups for row in group])
    words = sum(members["words"].to_pylist())
    tokens = sum(len(_TOKEN.findall(sentence)) for sentence in members["sentence"].to_pylist())
    means = (f"{total / len(groups):.2f}" for total in (len(members), words, tokens))
    return " | ".join([str(len(groups)), *means])


def paper_tables(folder: Path) -> Iterator[str]:
    yield "| Table | Document | By | Groups | Mean sentences | Mean words | With punctuation |"
    for table, documents in PAPER.items():
        for name, printed in documents.items():
            text = (folder / f"{name}.txt").read_text(encoding="utf-8")
            one_paragraph = " ".join(text.split())
            label = f"| {table} | {name} |"
            yield f"{label} The paper | {' | '.join(map(str, printed))} | |"
            yield f"{label} spark-ngrams | {statistics(text, *SETTINGS[table])} |"
            yield f"{label} No blank lines | {statistics(one_paragraph, *SETTINGS[table])} |"


def read_labelled(file: Path) -> tuple[str, list[Fragment]]:
    """The text, and its accepted fragments."""
    pieces: list[str] = []
    opened: dict[str, list[int]] = {}
    fragments = []

    def on_comment(comment: str) -> None:
        offset = sum(map(len, pieces))
        if found := _OPENING.fullmatch(comment):
            opened.setdefault(found[1], []).append(offset)
        elif found := _CLOSING.fullmatch(comment):
            fragments.append((found[1], opened[found[1]].pop(), offset))

    parser = expat.ParserCreate()
    parser.CharacterDataHandler, parser.CommentHandler = pieces.append, on_comment
    parser.Parse(file.read_bytes(), True)
    return "".join(pieces), fragments


def recalled(sentences: pa.Table, groups: list[list[int]], fragments: list[Fragment]) -> list[bool]:
    """Whether one of our groups has a sentence in the fragment and one in another of its label."""
    starts, ends = sentences["start"].to_pylist(), sentences["end"].to_pylist()
    found = set()
    for group in groups:
        touched = {
            (label, start, end)
            for label, start, end in fragments
            if any(starts[row] < end and start < ends[row] for row in group)
        }
        for label, start, end in touched:
            # One long sentence across two fragments relates nothing.
            rows = {
                row
                for other, other_start, other_end in touched
                for row in group
                if other == label and starts[row] < other_end and other_start < ends[row]
            }
            if len(rows) > 1 and sum(each[0] == label for each in touched) > 1:
                found.add((label, start, end))
    return [fragment in found for fragment in fragments]


def recall_table(folder: Path) -> Iterator[str]:
    yield "| Document | Rule | Language | Labelled groups found | Fragments found |"
    for name in PAPER[4]:
        text, fragments = read_labelled(folder / f"{name}-labelled.pxml")
        sizes = Counter(label for label, _, _ in fragments)
        fragments = [fragment for fragment in fragments if sizes[fragment[0]] > 1]
        labels = [label for label, _, _ in fragments]
        for language in None, "en":
            sentences = sentences_of([text], language)
            for rule in "common", "union":
                hits = recalled(sentences, groups_of(sentences, rule), fragments)
                found = {label for label, hit in zip(labels, hits, strict=True) if hit}
                yield (
                    f"| {name} | `{rule}` | {language or 'none'} | {len(found)} of "
                    f"{len(set(labels))} | {sum(hits)} of {len(hits)} |"
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    print(*paper_tables(folder), "", *recall_table(folder), sep="\n")


if __name__ == "__main__":
    main()
