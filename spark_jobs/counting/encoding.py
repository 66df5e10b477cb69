"""The encoded corpus: each document, or each segment of a large one, as packed word ids."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.corpus.chunks import all_segments
from spark_jobs.corpus.tables import DOCUMENTS, SEGMENT_KEY, SEGMENTS, largest_whole_document
from spark_jobs.counting.dictionary import IN_THE_TAIL, Head, load_head, tail_of_vocabulary
from spark_jobs.counting.tables import ENCODED, ENCODED_COLUMNS, VOCABULARY
from spark_jobs.errors import UserError
from spark_jobs.kernels.arrays import pack, unpack
from spark_jobs.pipeline.joins import join_by_shuffle
from spark_jobs.pipeline.lookups import BYTES_PER_LOOKUP, look_up_lists
from spark_jobs.pipeline.mapping import map_chunks, map_each
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.markers import STOP
from spark_jobs.text.options import AnalysisOptions, BoundaryOptions, WordOptions
from spark_jobs.text.terms import find_terms, with_breaks

_WITH_TAIL_WORDS = ENCODED_COLUMNS.append(pa.field("asked", pa.list_(pa.string())))
_OTHER_WORDS = (
    "The stored text now gives words that the table vocabulary lacks, so a tokenizer, a segmenter, "
    "a stemmer or Unicode has changed since that was built. Run with the versions that built it, "
    "or choose a new --output."
)
_UNSPACED_SCRIPTS = [
    ("Chinese or Japanese", r"\p{Han}\p{Hiragana}\p{Katakana}", "zh or --language ja"),
    ("Thai", r"\p{Thai}", "th"),
    ("Lao", r"\p{Lao}", "lo"),
    ("Khmer", r"\p{Khmer}", "km"),
    ("Burmese", r"\p{Myanmar}", "my"),
]


@stage(reads=[DOCUMENTS, SEGMENTS, VOCABULARY], writes=[ENCODED], scope="batch")
def encode(
    documents: DataFrame,
    segments: DataFrame | None,
    vocabulary: DataFrame,
    options: WordOptions,
    analysis: AnalysisOptions,
    boundaries: BoundaryOptions,
    work: Workspace,
) -> DataFrame:
    """Text and the dictionary in; the same rows as word ids out, in no order."""
    head = load_head(vocabulary, work)
    corpus = work.manifest(DOCUMENTS).stats
    work.stats.update({name: corpus[name] for name in ("text_bytes", "split_documents")})
    if options.tokenizer == "words" and (notes := list(_notes_on_unspaced_scripts(head))):
        work.stats["notes"] = notes
    chunk_bytes = largest_whole_document(work.task_memory)
    # Words are cut as the dictionary's were, even if this stage is wired to another boundary.
    across_lines = not work.manifest(VOCABULARY).settings.get("lines_end_words")
    kernel = partial(_encode_chunk, head, options, analysis, boundaries, across_lines)
    texts = all_segments(documents, segments).drop("start", "layout")
    if not head.has_tail:
        return map_chunks(texts, kernel, ENCODED_COLUMNS, "text", chunk_bytes)
    with_gaps = work.keep(map_chunks(texts, kernel, _WITH_TAIL_WORDS, "text", chunk_bytes))
    asking = with_gaps.select(*SEGMENT_KEY, "asked")
    [(gaps,)] = asking.agg(F.sum(F.size("asked"))).collect()
    by_word = work.shuffle(max(gaps or 0, work.manifest(VOCABULARY).rows) * BYTES_PER_LOOKUP)
    answers = look_up_lists(
        asking, SEGMENT_KEY, tail_of_vocabulary(vocabulary, head), "word", by_word
    )
    shuffle = work.shuffle(corpus["text_bytes"])
    answered = join_by_shuffle(with_gaps.drop("asked"), answers, SEGMENT_KEY, "left", shuffle)
    return map_each(answered, _fill_gaps, ENCODED_COLUMNS)


def _encode_chunk(
    head: Head,
    options: WordOptions,
    analysis: AnalysisOptions,
    boundaries: BoundaryOptions,
    across_lines: bool,
    chunk: pa.Table,
) -> pa.Table:
    terms = find_terms(chunk, options, analysis, across_lines=across_lines)
    # A stop word's code is -1, which picks the appended item.
    ids = np.append(head.ids_of(terms.spellings), np.int32(STOP))[terms.codes]
    gaps = np.flatnonzero(ids == IN_THE_TAIL)
    if len(gaps) and not head.has_tail:
        raise UserError(_OTHER_WORDS)
    asked = pa.ListArray.from_arrays(
        np.searchsorted(gaps, terms.words.first), terms.spellings.take(terms.codes[gaps])
    )
    return (
        chunk.append_column("words", [np.diff(terms.words.first)])
        .append_column("ids", pack(*with_breaks(ids, terms.words, chunk, boundaries.boundary)))
        .append_column("asked", asked)
    )


def _fill_gaps(rows: pa.RecordBatch) -> pa.RecordBatch:
    with_gaps, offsets = unpack(rows["ids"], np.int32)
    ids = with_gaps.copy()
    gaps, found = np.flatnonzero(ids == IN_THE_TAIL), rows["found"].flatten()
    if len(gaps) != len(found):
        raise UserError(_OTHER_WORDS)
    ids[gaps] = found
    return rows.drop_columns("ids").append_column("ids", pack(ids, offsets))


def _notes_on_unspaced_scripts(head: Head) -> Iterator[str]:
    """One for each script whose commonest words are many, and all lone letters."""
    commonest = head.words[:200]
    for name, script, language in _UNSPACED_SCRIPTS:
        unspaced = commonest.filter(pc.match_substring_regex(commonest, f"^[{script}]+$"))
        letters = pc.count_substring_regex(unspaced, r"\pL").to_numpy()
        if 10 * len(unspaced) > len(commonest) and letters.max() == 1:
            yield (
                f"{name} text was counted character by character. "
                f"For whole words, add --language {language}."
            )
