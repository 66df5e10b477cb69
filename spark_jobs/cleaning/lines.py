"""Kernels: the lines that have words, each with a digest of its words and signs.

Lines are arrays: `digest` (128 bits), `text` (the row), `start` and `end` in code points, with the
line break, and the positions of its words from `first` up to `last`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from spark_jobs.duplicates.rule import digests
from spark_jobs.kernels.arrays import Array, in_code_points
from spark_jobs.kernels.compilation import kernel
from spark_jobs.kernels.messages import Arrays, taken
from spark_jobs.text.code_points import character_at
from spark_jobs.text.options import WordOptions
from spark_jobs.text.signed_words import Segment, inner_hashes, sign_across_cuts, signed_hashes
from spark_jobs.text.unicode import LINE_BREAKS
from spark_jobs.text.words import Words, split_words

_BREAKS = tuple(map(ord, LINE_BREAKS))
_FIRST_PRINTABLE, _FIRST_LEAD_BYTE = 0x20, 0xC0


def lines_in(words: Words, options: WordOptions) -> Arrays:
    """Those of whole documents, in order."""
    by_line, lines = _by_line(words)
    lines["digest"] = _digests(by_line, options)
    return taken(lines, np.flatnonzero(lines["last"] > lines["first"]))


def lines_in_split(segments: Iterable[pa.Table], options: WordOptions) -> Iterator[Arrays]:
    """Those of one document, from its segments in order. A line may be of any length."""
    for (_, is_whole), numbered in groupby(_pieces(segments, options), itemgetter(0)):
        pieces = (piece for _, piece in numbered)
        for lines in pieces if is_whole else [_joined_line(pieces, options)]:
            yield taken(lines, np.flatnonzero(lines["last"] > lines["first"]))


def count_lines(words: Words) -> tuple[Array, Array]:
    """Each text's line breaks, and whether any text follows the last of them."""
    ends, offsets = _line_ends(words.text, words.text_offsets), words.text_offsets
    breaks_before = np.searchsorted(ends, offsets, "right")
    last_end = np.maximum(np.append(0, ends)[breaks_before[1:]], offsets[:-1])
    return np.diff(breaks_before), last_end < offsets[1:]


def _by_line(words: Words, *, ends_open: bool = False) -> tuple[Words, Arrays]:
    """The same words with each line as a text. `ends_open` adds an empty one after a last break."""
    ends = _line_ends(words.text, words.text_offsets)
    # A word of an unspaced script may go on after a line break.
    ends = ends[np.append(0, words.ends)[np.searchsorted(words.starts, ends)] <= ends]
    offsets = np.sort(np.append(ends, words.text_offsets), kind="stable")
    offsets = offsets[np.diff(offsets, prepend=-1) > 0].astype(words.text_offsets.dtype)
    if ends_open and (len(offsets) == 1 or offsets[-1] in ends):
        offsets = np.append(offsets, offsets[-1:])
    first = np.searchsorted(words.starts, offsets)
    text = np.searchsorted(words.text_offsets[:-1], offsets[:-1], "right") - 1
    characters, origins = in_code_points(words.text, offsets, words.text_offsets[text])
    return replace(words, first=first, text_offsets=offsets), {
        "text": text,
        "start": characters[:-1] - origins,
        "end": characters[1:] - origins,
        "first": first[:-1] - words.first[text],
        "last": first[1:] - words.first[text],
    }


def _digests(by_line: Words, options: WordOptions) -> Array:
    hashes = signed_hashes(by_line) if options.has_signs else by_line.hashes()
    sizes = np.diff(by_line.first)
    return digests(hashes, by_line.first, sizes, np.zeros_like(sizes)).T


def _pieces(
    segments: Iterable[pa.Table], options: WordOptions
) -> Iterator[tuple[tuple[int, bool], Any]]:
    """Each segment's first and last line as fragments, and between them its whole lines.

    The fragments of one line share a number.
    """
    number = words_before = 0
    for segment in segments:
        words = split_words(segment["text"], options, segment["language"])
        by_line, lines = _by_line(words, ends_open=True)
        origin = segment["start"][0].as_py()
        shifts = {"start": origin, "end": origin, "first": words_before, "last": words_before}
        lines |= {name: lines[name] + shift for name, shift in shifts.items()}
        words_before += len(words.codes)

        hashes, edges = inner_hashes(by_line) if options.has_signs else (words.hashes(), None)
        last = len(lines["text"]) - 1
        for line in sorted({0, last}):
            if line:
                whole = lines | {"digest": _digests(by_line, options)}
                yield (number, True), taken(whole, np.arange(1, last))
                number += 1
            own = hashes[by_line.first[line] : by_line.first[line + 1]]
            fragment = {name: lines[name][line] for name in shifts}
            fragment |= {} if edges is None else edges.slice(line, 1).to_pylist()[0]
            yield (number, False), fragment | {"hashes": own, "outer": own[_outer(own)]}


def _outer(hashes: Array) -> list[int]:
    return sorted({0, len(hashes) - 1}) if len(hashes) else []


def _joined_line(fragments: Iterator[Segment], options: WordOptions) -> Arrays:
    line: dict[str, int] = {"text": 0}

    def noted(fragment: Segment) -> Segment:
        line.setdefault("start", fragment["start"])
        line.setdefault("first", fragment["first"])
        line.update(end=fragment["end"], last=fragment["last"])
        return fragment

    digest, seen = np.zeros((1, 2), np.uint64), map(noted, fragments)
    for fragment in sign_across_cuts(seen) if options.has_signs else seen:
        hashes = fragment["hashes"].copy()
        hashes[_outer(hashes)] = fragment["outer"]
        size, before = np.array([len(hashes)]), np.array([fragment["first"] - line["first"]])
        digest ^= digests(hashes, np.append(0, size), size, before).T
    return {name: np.array([value]) for name, value in line.items()} | {"digest": digest}


@kernel
def _line_ends(text: Array, text_offsets: Array) -> Array:
    """The byte after each line break. A carriage return with a line feed is one break."""
    ends = np.empty(len(text), np.int64)
    found = 0
    for row in range(len(text_offsets) - 1):
        limit = np.int64(text_offsets[row + 1])
        for position in range(text_offsets[row], limit):
            if _FIRST_PRINTABLE <= text[np.uint64(position)] < _FIRST_LEAD_BYTE:
                continue
            code_point, width = character_at(text, position)
            goes_on = code_point == ord("\r") and position + 1 < limit
            if code_point in _BREAKS and not (goes_on and text[position + 1] == ord("\n")):
                ends[found] = position + width
                found += 1
    return ends[:found]
