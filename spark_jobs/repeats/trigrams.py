"""Kernel: whole sentences to their sets of trigram hashes."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.kernels.arrays import GOLDEN, Array, pack
from spark_jobs.kernels.compilation import kernel
from spark_jobs.kernels.hashing import mix
from spark_jobs.text.interning import hash_strings
from spark_jobs.text.options import AnalysisOptions, WordOptions
from spark_jobs.text.terms import find_terms

AnalysisFor = Callable[[str | None], AnalysisOptions]


def with_trigrams(fragments: pa.Table, options: WordOptions, analysis_for: AnalysisFor) -> pa.Table:
    """The sentences among whole `FRAGMENTS` that have a trigram or are too long, in order."""
    fragments = fragments.filter(pc.equal(fragments["kind"], "prose"))
    languages = pc.dictionary_encode(fragments["language"].combine_chunks(), "encode")
    language_codes = languages.indices.to_numpy()
    in_languages = [
        _in_one_language(fragments.filter(language_codes == index), options, analysis_for(language))
        for index, language in enumerate(languages.dictionary.to_pylist() or [None])
    ]
    return pa.concat_tables(in_languages)


def _in_one_language(
    fragments: pa.Table, options: WordOptions, analysis: AnalysisOptions
) -> pa.Table:
    terms = find_terms(fragments, options, analysis)
    first = terms.words.first
    trigrams, offsets, digests = _trigram_sets(terms.codes, first, hash_strings(terms.spellings))
    unindented = pc.utf8_ltrim_whitespace(fragments["text"])
    sentences = pc.utf8_rtrim_whitespace(unindented)
    indents = pc.subtract(pc.utf8_length(fragments["text"]), pc.utf8_length(unindented))
    starts = pc.add(fragments["start"], indents.fill_null(0))
    kept = "doc_id", "batch", "language", "segment", "line", "page"
    described = pa.table(
        {
            **{name: fragments[name] for name in kept},
            "start": starts,
            "end": pc.add(starts, pc.utf8_length(sentences)),
            "sentence": sentences,
            "words": np.diff(first),
            "size": np.diff(offsets),
            "digest": digests.view(np.int64),
            "trigrams": pack(trigrams, offsets),
        }
    )
    return described.filter(pc.or_(pc.greater(described["size"], 0), sentences.is_null()))


@kernel
def _trigram_sets(codes: Array, first: Array, term_hashes: Array) -> tuple[Array, Array, Array]:
    """Each sentence's distinct trigrams, their offsets, and a hash of the set."""
    trigrams = np.empty(len(codes), np.uint64)
    offsets = np.zeros(len(first), np.int64)
    digests = np.zeros(len(first) - 1, np.uint64)
    # The index of the last trigram in each slot. Those of earlier sentences count as free.
    slots = np.full(1 << 16, -1, np.int64)
    found = 0
    for sentence in range(len(first) - 1):
        slot_mask = np.uint64(255 if first[sentence + 1] - first[sentence] < 128 else 65535)
        last_one = last_two = np.uint64(0)
        terms = 0
        for code in codes[first[sentence] : first[sentence + 1]]:
            if code < 0:
                continue  # The terms on both sides of a stop word become neighbours.
            term = term_hashes[code]
            trigram = mix(last_two + term)
            last_one, last_two = mix(term ^ GOLDEN), mix(last_one + term)
            terms += 1
            if terms < 3:
                continue
            slot = trigram & slot_mask
            while slots[slot] >= offsets[sentence] and trigrams[slots[slot]] != trigram:
                slot = (slot + np.uint64(1)) & slot_mask
            if slots[slot] < offsets[sentence]:
                slots[slot], trigrams[found] = found, trigram
                digests[sentence] += mix(trigram)
                found += 1
        offsets[sentence + 1] = found
    return trigrams[:found], offsets, digests
