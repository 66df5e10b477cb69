"""Key words and n-grams: those whose frequencies in two sets of documents differ most."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.errors import UserError
from spark_jobs.kernels.arrays import Array, to_numpy
from spark_jobs.results.arrow_values import numbers, scalar, to_mask
from spark_jobs.results.output import OutputFolder
from spark_jobs.results.questions.matching import ANY_SLOT, Matcher
from spark_jobs.results.questions.scan import Chunk, Scan
from spark_jobs.results.questions.tally import Counts, Tally
from spark_jobs.results.ranking import Ranking, best_decoded
from spark_jobs.results.vocabulary import Vocabulary
from spark_jobs.terminal import flag
from spark_jobs.text.rules import as_read

_DEFINING_WORDS = ("tokenizer", "keep_case", "normalize", "stop_words")


class _Part(NamedTuple):
    scan: Scan
    is_b: Array | bool
    """For each row of `encoded`, or for all."""

    new_ids: Array | None = None


def keys_within(
    folder: OutputFolder, is_a: Array, is_b: Array, lengths: tuple[int, int], limit: int
) -> list[dict[str, Any]]:
    """The masks choose rows of `encoded`."""
    if (is_a & is_b).any():
        raise UserError("The two sides share documents. Give each value to one side only.")
    rows = _scored([_Part(Scan(folder, is_a | is_b), is_b)], lengths)
    return best_decoded(rows, Ranking("log_likelihood", "ngram", limit), Vocabulary(folder).decode)


def keys_between(a: Scan, b: Scan, lengths: tuple[int, int], limit: int) -> list[dict[str, Any]]:
    """Two outputs number their words differently, so the second takes the ids of the first."""
    _check_comparable(a.folder, b.folder, [*_DEFINING_WORDS, *["boundary"] * (lengths[1] > 1)])
    words_a, words_b = Vocabulary(a.folder).words(), Vocabulary(b.folder).words()
    shared = pc.index_in(words_b, words_a)
    new_ids = np.arange(len(words_a), len(words_a) + len(words_b), dtype=np.int32)
    new_ids[to_mask(shared.is_valid())] = to_numpy(shared.drop_null())
    words = pa.concat_arrays([words_a, words_b])

    def decode(ngrams: pa.ListArray) -> pa.StringArray:
        spelled = pa.ListArray.from_arrays(ngrams.offsets, words.take(ngrams.values))
        return pc.binary_join(spelled, scalar(" "))

    rows = _scored([_Part(a, False), _Part(b, True, new_ids)], lengths)
    return best_decoded(rows, Ranking("log_likelihood", "ngram", limit), decode)


def _check_comparable(a: OutputFolder, b: OutputFolder, options: list[str]) -> None:
    def value(folder: OutputFolder, option: str) -> Any:
        stored = as_read(folder.settings("encoded"), folder.manifests["encoded"].text_rules).get(
            option
        )
        return None if stored in ("none", "document") else stored or None

    if differing := [option for option in options if value(a, option) != value(b, option)]:
        flags = " and ".join(map(flag, differing))
        raise UserError(
            f"{a.path} and {b.path} were counted with different {flags}, so their counts do not "
            "compare. Run one of them again with the other's options."
        )


def _scored(parts: Sequence[_Part], lengths: tuple[int, int]) -> Iterator[pa.Table]:
    for length in range(lengths[0], lengths[1] + 1):
        with Tally(length) as tally:
            sizes = sum(_add(part, length, tally) for part in parts)
            if not np.all(sizes):
                if length > lengths[0]:
                    return
                side, what = "B" if np.asarray(sizes)[0] else "A", f"{length}-grams"
                raise UserError(f"Side {side} has no {what if length > 1 else 'words'} to compare.")
            yield from (_keyness(counts, np.asarray(sizes)) for counts in tally.totals())


def _add(part: _Part, length: int, tally: Tally) -> Array:
    """Returns how many n-grams each side got."""
    matcher = Matcher([ANY_SLOT] * length)

    def in_chunk(chunk: Chunk) -> Array:
        starts = matcher.starts(chunk)
        if isinstance(part.is_b, bool):
            is_b = np.full(len(starts), part.is_b)
        else:
            is_b = np.repeat(part.is_b[chunk.row_numbers], chunk.in_each_row(starts))
        if len(starts):
            ids = chunk.ids if part.new_ids is None else part.new_ids.take(chunk.ids, mode="clip")
            tally.add_by_side(ids, starts, is_b)
        return np.array([len(starts) - np.count_nonzero(is_b), np.count_nonzero(is_b)])

    return sum(part.scan.map(in_chunk, length - 1, length), np.zeros(2, np.int64))


def _keyness(counts: Counts, sizes: Array) -> pa.Table:
    """G² as in Rayson and Garside (2000), and Hardie's log ratio."""
    observed = counts.sums
    expected = observed.sum(axis=1, keepdims=True) * (sizes / sizes.sum())
    terms = observed * np.log(np.maximum(observed, 1) / expected)
    shares = np.maximum(observed, 0.5) / sizes
    columns = {
        "count_a": observed[:, 0],
        "count_b": observed[:, 1],
        "log_likelihood": np.maximum(2 * terms.sum(axis=1), 0),
        "log_ratio": np.log2(shares[:, 0] / shares[:, 1]),
    }
    return pa.table([counts.ngrams(), *map(numbers, columns.values())], ["ngram", *columns])
