"""Kernels: a document's signatures. docs/search.md gives each formula.

`known` is a table of distinct words with `word` and the columns of `STATISTICS`. Signatures leave
out stop words, and the words of a checked text that the index lacks.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.kernels.arrays import Array, pack
from spark_jobs.kernels.compilation import kernel
from spark_jobs.kernels.hashing import mix
from spark_jobs.kernels.varint_lists import unpack_varints
from spark_jobs.search.pieces import Pieces

NO_BIT = -1
TOP_WORDS = 6
TOP_SENTENCES = 2
DESCRIPTIVE_WORDS = 2048
FREQUENT_ONCE_IN = 200
"""A word is frequent in a document if it is at least one in so many of its words."""


class Sentences(NamedTuple):
    """Text i has those from `first[i]` up to `first[i + 1]`."""

    length: Array
    weight: Array
    hash: Array
    first: Array


def known_words(pieces: Pieces, statistics: pa.Table) -> pa.Table:
    """A row for each of the pieces' spellings, from any `statistics` that cover them."""
    places = pc.index_in(pa.array(pieces.hashes), statistics["hash"].combine_chunks())
    return statistics.take(places).append_column("word", pieces.spellings)


def word_signatures(
    known: pa.Table, terms: Array, counts: Array, first: Array, words: Array
) -> dict[str, pa.Array]:
    """Document i has `words[i]` words, and the `terms` and `counts` from `first[i]` on."""
    is_used = _is_used(known)[terms]
    first = np.append(0, np.cumsum(is_used))[first]
    terms, counts = terms[is_used], counts[is_used]
    by_code_point = pc.rank(known["word"]).to_numpy().astype(np.int64)[terms]
    hashes = _filled(known, "hash", 0)[terms]
    weights = {
        "top_tf": counts,
        "top_tfidf": counts * _filled(known, "idf", 0)[terms],
        "top_tfridf": counts * _filled(known, "ridf", 0)[terms],
    }
    signatures = {
        name: _of_heaviest(weight, by_code_point, hashes, first, TOP_WORDS)
        for name, weight in weights.items()
    }
    bits = _filled(known, "bit", NO_BIT)[terms]
    return signatures | {"long_signature": _long_signatures(bits, counts, first, words)}


def sentence_signatures(sentences: Sentences) -> dict[str, pa.Array]:
    weights = {"longest_sentences": sentences.length, "heaviest_sentences": sentences.weight}
    return {
        name: _of_heaviest(weight, sentences.hash, sentences.hash, sentences.first, TOP_SENTENCES)
        for name, weight in weights.items()
    }


def sign_one_document(pieces: Pieces, known: pa.Table) -> dict[str, Any]:
    """Every signature of the document that all of `pieces` belong to."""
    counts = np.bincount(pieces.terms, pieces.counts(), len(known)).astype(np.int64)
    words = pieces.rows["words"].to_numpy().sum(keepdims=True)
    of_words = word_signatures(
        known, np.arange(len(known)), counts, np.array([0, len(known)]), words
    )
    sentences = weigh_sentences(pieces, known)
    of_sentences = sentence_signatures(sentences._replace(first=sentences.first[[0, -1]]))
    checksums = {name: pieces.rows[name] for name in ("crc32", "md5")}
    return {name: each[-1].as_py() for name, each in (checksums | of_words | of_sentences).items()}


def weigh_sentences(pieces: Pieces, known: pa.Table) -> Sentences:
    """The sentences of each piece that have a word to go by."""
    sizes, first = unpack_varints(pieces.rows["sentences"], as_gaps=False)
    words = _is_used(known), _filled(known, "idf", 0), pieces.hashes
    return Sentences(*_weigh(*pieces.words(), sizes, first, *words))


def _filled(known: pa.Table, column: str, missing: object) -> Array:
    return np.array(known[column].fill_null(missing).to_numpy())


def _is_used(known: pa.Table) -> Array:
    return ~_filled(known, "is_stop_word", True)


def _of_heaviest(weights: Array, ties: Array, hashes: Array, first: Array, top: int) -> pa.Array:
    """Null for a document with nothing to choose from."""
    ties, hashes, first = (np.array(each, np.int64) for each in (ties, hashes, first))
    summed = _sum_heaviest(weights.astype(np.float64), ties, hashes, first, top)
    return pa.array(summed.view(np.int64), mask=np.diff(first) == 0)


def _long_signatures(bits: Array, counts: Array, first: Array, words: Array) -> pa.Array:
    document = np.repeat(np.arange(len(words)), np.diff(first))
    is_set = (bits >= 0) & (counts * FREQUENT_ONCE_IN >= words[document])
    document, bits = document[is_set], bits[is_set]
    width = DESCRIPTIVE_WORDS // 8
    packed = np.zeros(len(words) * width, np.uint8)
    np.add.at(packed, document * width + bits // 8, (1 << bits % 8).astype(np.uint8))
    has_bits = np.bincount(document, minlength=len(words)) > 0
    return pc.if_else(has_bits, pack(packed, np.arange(len(words) + 1) * width), None)


@kernel
def _sum_heaviest(weights: Array, ties: Array, hashes: Array, first: Array, top: int) -> Array:
    """A hash of each document's `top` items, in whatever order. The smaller tie wins."""
    summed = np.zeros(len(first) - 1, np.uint64)
    best = np.empty(top + 1, np.int64)
    for document in range(len(summed)):
        held = 0
        for item in range(first[document], first[document + 1]):
            place = held
            while place > 0:
                rival = best[place - 1]
                if (-weights[item], ties[item]) >= (-weights[rival], ties[rival]):
                    break
                best[place] = rival
                place -= 1
            best[place] = item
            held = min(held + 1, top)
        for item in best[:held]:
            summed[document] += mix(np.uint64(hashes[item]))
    return summed


@kernel
def _weigh(
    words: Array,
    first_word: Array,
    sizes: Array,
    first_size: Array,
    is_used: Array,
    idf: Array,
    word_hashes: Array,
) -> tuple[Array, Array, Array, Array]:
    lengths, hashes = np.empty(len(sizes), np.int64), np.empty(len(sizes), np.int64)
    weights = np.empty(len(sizes), np.float64)
    first = np.zeros(len(first_size), np.int64)
    found = 0
    for piece in range(len(first) - 1):
        start = first_word[piece]
        for size in sizes[first_size[piece] : first_size[piece + 1]]:
            length, weight, state = 0, 0.0, np.uint64(0)
            for word in words[start : start + size]:
                if is_used[word]:
                    length, weight = length + 1, weight + idf[word]
                    state = mix(state + np.uint64(word_hashes[word]))
            lengths[found], weights[found], hashes[found] = length, weight, np.int64(state)
            found += length > 0
            start += size
        first[piece + 1] = found
    return lengths[:found], weights[:found], hashes[:found], first
