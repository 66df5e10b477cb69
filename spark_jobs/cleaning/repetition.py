"""Kernels: the repetition measures of Rae et al. (Gopher, 2021), for whole documents."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.cleaning.lines import count_lines, lines_in
from spark_jobs.cleaning.tables import DUPLICATE_LENGTHS, NGRAM_SHARES, TOP_LENGTHS
from spark_jobs.kernels.arrays import GOLDEN, Array, offsets_of
from spark_jobs.kernels.compilation import kernel
from spark_jobs.kernels.distinct import number_distinct
from spark_jobs.kernels.messages import Arrays
from spark_jobs.text.options import WordOptions
from spark_jobs.text.words import Words

SHORTEST, LONGEST_TOP, LONGEST = TOP_LENGTHS[0], TOP_LENGTHS[-1], DUPLICATE_LENGTHS[-1]


def measure_whole(rows: pa.Table, words: Words, options: WordOptions) -> Arrays:
    """Rows of `DOCUMENT_STATS`."""
    lengths = word_lengths(words)
    totals, ends_open = plain_totals(rows, words, lengths)
    lines = lines_in(words, options)
    lines["digest"][:, 0] += lines["text"].astype(np.uint64)
    codes = number_distinct(lines["digest"])[1]
    # Codes are given in order, so a repeat brings none that is higher than all before it.
    is_repeat = np.diff(np.maximum.accumulate(codes), prepend=-1) == 0
    covered = _covered_characters(words.codes, offsets_of(lengths), words.first)
    totals |= {
        "lines": totals["lines"] + ends_open,
        "lines_with_words": np.bincount(lines["text"], minlength=len(rows)),
        "duplicate_lines": np.bincount(lines["text"][is_repeat], minlength=len(rows)),
        **dict(zip(NGRAM_SHARES, covered, strict=True)),
    }
    return {"doc_id": rows["doc_id"], "batch": rows["batch"], **as_shares(totals)}


def word_lengths(words: Words) -> Array:
    return np.asarray(pc.utf8_length(words.spellings).to_numpy()[words.codes])


def plain_totals(rows: pa.Table, words: Words, lengths: Array) -> tuple[Arrays, Array]:
    """The numbers that add up over a document's segments, and whether each text ends in a line."""

    def by_text(values: Array) -> Array:
        return np.diff(offsets_of(values)[words.first])

    has_letter = np.asarray(pc.match_substring_regex(words.spellings, r"\pL"))
    breaks, ends_open = count_lines(words)
    totals = {
        "words": np.diff(words.first),
        "characters": pc.utf8_length(rows["text"]).fill_null(0).to_numpy(),
        "lines": breaks,
        "word_characters": by_text(lengths),
        "letter_words": by_text(has_letter[words.codes]),
    }
    return totals, ends_open


def as_shares(totals: Arrays) -> Arrays:
    """`totals` holds each n-gram share as a number of characters."""

    def share(part: str, whole: str) -> Array:
        return np.asarray(totals[part] / np.maximum(totals[whole], 1))

    return totals | {
        "mean_word_length": share("word_characters", "words"),
        "letter_word_share": share("letter_words", "words"),
        "duplicate_line_share": share("duplicate_lines", "lines_with_words"),
        **{name: share(name, "word_characters") for name in NGRAM_SHARES},
    }


@kernel
def _covered_characters(codes: Array, characters_before: Array, first: Array) -> Array:
    """For each length and text, the characters behind its share.

    An n-gram is named by its first position, found from the name of its first n - 1 words and its
    last word. It can repeat only where two repeated shorter ones overlap, so few positions stay.
    """
    covered = np.zeros((LONGEST - SHORTEST + 1, len(first) - 1), np.int64)
    most_words = np.diff(first).max() if len(first) > 1 else 0
    slots, keys = np.empty(4 * most_words + 2, np.int32), np.empty(most_words, np.int64)
    positions, names = np.empty(most_words, np.int32), np.empty(most_words, np.int32)
    counts, ends = np.empty(most_words, np.int32), np.empty(most_words, np.int32)
    sizes = np.empty(most_words, np.int64)
    for text in range(len(first) - 1):
        words = codes[first[text] : first[text + 1]]
        before = characters_before[first[text] : first[text + 1] + 1]
        live = max(len(words) - 1, 0)
        for position in range(live):
            positions[position], names[position] = position, words[position]
        for length in range(SHORTEST, LONGEST + 1):
            bits = 1
            while 1 << bits < 2 * live:
                bits += 1
            slots[: 1 << bits] = -1
            for at in positions[:live]:
                key = np.int64(names[at]) << 32 | words[at + length - 1]
                slot = np.int64(np.uint64(key) * GOLDEN >> np.uint64(64 - bits))
                while slots[slot] >= 0 and keys[slots[slot]] != key:
                    slot = (slot + 1) & ((1 << bits) - 1)
                if slots[slot] < 0:
                    slots[slot], keys[at], counts[at], sizes[at], ends[at] = at, key, 0, 0, 0
                name = names[at] = slots[slot]
                counts[name] += 1
                sizes[name] += before[at + length] - before[max(at, ends[name])]
                ends[name] = at + length

            top_count = top_size = in_any = end = staying = 0
            for at in positions[:live]:
                count, size = counts[names[at]], sizes[names[at]]
                if count < 2:
                    continue
                if count > top_count or (count == top_count and size > top_size):
                    top_count, top_size = count, size
                in_any += before[at + length] - before[max(at, end)]
                if end == at + length - 1:
                    positions[staying] = at - 1
                    staying += 1
                end = at + length
            covered[length - SHORTEST, text] = top_size if length <= LONGEST_TOP else in_any
            live = staying
    return covered
