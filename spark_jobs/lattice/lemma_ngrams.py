"""The table `lemma_ngrams`: how often each n-gram of lemmas is expected on the lattice's path."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from spark_jobs.corpus.chunks import all_segments, text_bytes
from spark_jobs.corpus.tables import DOCUMENTS, SEGMENTS
from spark_jobs.counting.options import CountOptions, LengthOptions, Lengths
from spark_jobs.errors import UserError
from spark_jobs.kernels.arrays import Array
from spark_jobs.kernels.distinct import sums_by
from spark_jobs.kernels.messages import (
    MESSAGES,
    Message,
    arrays_in,
    partition_of,
    partitioned,
)
from spark_jobs.lattice.building import atoms_by_language, build_lattice
from spark_jobs.lattice.chunks import map_lattice_texts, not_parted_at, overlapping, own_atoms
from spark_jobs.lattice.expected import UNITS_IN_ONE, expected_counts
from spark_jobs.lattice.graph import Lattice, Walk
from spark_jobs.pipeline.mapping import Rows
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import Table, columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.analysis import analyse
from spark_jobs.text.interning import hash_strings
from spark_jobs.text.options import AnalysisOptions, Boundary, BoundaryOptions, WordOptions
from spark_jobs.text.sentences import line_starts, sentence_starts
from spark_jobs.text.spelling import spell

LONGEST_LEMMA_NGRAM = 8
_BYTES_PER_CHAIN = 256
_LEMMAS_PER_WORD = 1.4

_COLUMNS = columns(n="int32", ngram="string", expected_count="float64")
LEMMA_NGRAMS = Table("lemma_ngrams", _COLUMNS, distinct=("ngram", "expected_count"))


@stage(reads=[DOCUMENTS, SEGMENTS], writes=[LEMMA_NGRAMS])
def count_lemma_ngrams(
    documents: DataFrame,
    segments: DataFrame | None,
    lengths: LengthOptions,
    counting: CountOptions,
    boundaries: BoundaryOptions,
    analysis: AnalysisOptions,
    work: Workspace,
) -> DataFrame:
    """Each chunk's counts are shuffled by the n-gram's hash, and added up."""
    all_lengths = range(lengths.n.shortest, lengths.n.longest + 1)
    growth = sum(3 * (length + 6) * _LEMMAS_PER_WORD**length for length in all_lengths)
    shuffle = work.shuffle(text_bytes(work) * growth)
    most_chains = work.task_memory // _BYTES_PER_CHAIN

    def count_chunk(chunk: pa.Table) -> Iterator[Message]:
        lattice = build_lattice(chunk, with_tags=False, across_lines=boundaries.boundary != "line")
        is_passable = not_parted_at(_breaks(chunk, boundaries.boundary), lattice.atoms)
        walk = Walk(lattice, ~_is_stop_word(chunk, lattice, analysis), is_passable)
        is_origin = own_atoms(chunk, lattice.atoms)
        for counts in expected_counts(lattice, walk, is_origin, all_lengths[-1], most_chains):
            if counts.length in all_lengths:
                keys = partition_of(hash_strings(counts.ngrams), shuffle.partitions)
                arrays = {"ngram": counts.ngrams, "units": counts.units}
                yield from partitioned("counts", keys, arrays)

    texts = overlapping(all_segments(documents, segments), segments, work)
    counted = map_lattice_texts(texts, count_chunk, MESSAGES, work)
    # By default every possible n-gram is written, even with an expected count below 1.
    add_up = partial(_add_up, least=counting.min_count if counting.min_count > 1 else 0)
    return shuffle.exchange([counted], add_up, _COLUMNS)


def check_lemma_ngrams(lengths: Lengths) -> None:
    if lengths.longest > LONGEST_LEMMA_NGRAM:
        raise UserError(
            f"--build lemma_ngrams takes an --n of at most {LONGEST_LEMMA_NGRAM}: each ambiguous "
            "word multiplies the n-grams that hold it. Give a smaller --n."
        )


def _breaks(chunk: pa.Table, boundary: Boundary | None) -> Array:
    texts, *context = (chunk[name].combine_chunks() for name in ("text", "language", "before"))
    if boundary == "document":
        return np.empty(0, np.int64)
    return line_starts(texts) if boundary == "line" else sentence_starts(texts, *context)


def _is_stop_word(chunk: pa.Table, lattice: Lattice, analysis: AnalysisOptions) -> Array:
    is_stop_word = np.zeros(len(lattice.sources), np.bool_)
    if analysis.stop_words:
        forms = lattice.texts(lattice.sources, lattice.targets)
        spellings = spell(forms.dictionary, WordOptions())
        only_stop_words = AnalysisOptions(stop_words=analysis.stop_words)
        for language, is_in_language in atoms_by_language(chunk, lattice.atoms):
            is_listed = analyse(spellings, language, WordOptions(), only_stop_words).is_null()
            is_stop_word |= (
                np.asarray(is_listed.take(forms.indices)) & is_in_language[lattice.sources]
            )
    return is_stop_word


def _add_up(_: int, messages: Iterator[Message], least: int) -> Rows:
    received = arrays_in(messages)
    ngrams = received["ngram"].dictionary_encode()
    # Added apart, so that a count may pass 2³¹.
    shares = np.divmod(received["units"], UNITS_IN_ONE)
    wholes, fractions = (sums_by(ngrams.indices.to_numpy(), share) for share in shares)
    counts = wholes + fractions // UNITS_IN_ONE + fractions % UNITS_IN_ONE / UNITS_IN_ONE
    # Rounding must not drop an n-gram that is expected exactly `least` times.
    is_frequent = counts >= least - 1e-6
    frequent = ngrams.dictionary.filter(is_frequent)
    lengths = pc.add(pc.count_substring(frequent, " "), 1)
    return {"n": lengths, "ngram": frequent, "expected_count": counts[is_frequent]}
