"""The encoded corpus: each document, or each segment of a large one, as packed word ids."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from spark_jobs.arrays import in_portions, pack, unpack
from spark_jobs.counting.dictionary import IN_THE_TAIL, Head, join_tail, load_head
from spark_jobs.counting.terms import STOP, find_terms, with_breaks
from spark_jobs.counting.vocabulary import VOCABULARY
from spark_jobs.pipeline.arrow import map_batches
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import Table, columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.documents import (
    DOCUMENT_KEY,
    DOCUMENTS,
    SEGMENTS,
    all_segments,
    largest_whole_document,
)
from spark_jobs.text.options import AnalysisOptions, BoundaryOptions, WordOptions

_COLUMNS = columns(
    doc_id="string", batch="string", segment="int32", split="bool", words="int32", ids="binary"
)
ENCODED = Table(
    "encoded", _COLUMNS, prune_by=("batch",), distinct=("doc_id", "ids"), row_group_bytes=8 * 2**20
)
"""`ids` packs little-endian int32 values: word ids, `STOP` and `BREAK`. `words` counts all but
the breaks. Facts: `text_bytes` and `split_documents`, as for the documents.
"""

_WITH_QUESTIONS = _COLUMNS.append(pa.field("asked", pa.list_(pa.string())))
_SEGMENT_KEY = [*DOCUMENT_KEY, "segment"]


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
    corpus = work.record(DOCUMENTS).facts
    work.facts.update({name: corpus[name] for name in ("text_bytes", "split_documents")})
    if options.tokenizer == "words" and _lacks_a_segmenter(head):
        work.facts["notes"] = [
            "Chinese or Japanese text was counted character by character. "
            "For whole words, add --language zh or --language ja."
        ]
    portion_bytes = largest_whole_document(work.task_memory)

    def encode_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
        for portion in in_portions(batches, "text", portion_bytes):
            yield _encode_portion(portion, head, options, analysis, boundaries)

    texts = all_segments(documents, segments).drop("start", "layout")
    if not head.has_tail:
        return map_batches(texts, encode_partition, _COLUMNS)
    with_gaps = work.keep(map_batches(texts, encode_partition, _WITH_QUESTIONS))
    answers = join_tail(with_gaps, _SEGMENT_KEY, vocabulary, by="word")
    answered = with_gaps.drop("asked").join(answers, _SEGMENT_KEY, "left")
    return map_batches(answered, lambda batches: map(_fill_gaps, batches), _COLUMNS)


def _encode_portion(
    portion: pa.Table,
    head: Head,
    options: WordOptions,
    analysis: AnalysisOptions,
    boundaries: BoundaryOptions,
) -> pa.Table:
    terms = find_terms(portion, options, analysis)
    # A stop word's code is -1, which picks the appended item.
    ids = np.append(head.ids_of(terms.spellings), np.int32(STOP))[terms.codes]
    gaps = np.flatnonzero(ids == IN_THE_TAIL)
    asked = pa.ListArray.from_arrays(
        np.searchsorted(gaps, terms.words.first), terms.spellings.take(terms.codes[gaps])
    )
    return (
        portion.append_column("words", [np.diff(terms.words.first)])
        .append_column("ids", pack(*with_breaks(ids, terms.words, portion, boundaries.boundary)))
        .append_column("asked", asked)
    )


def _fill_gaps(rows: pa.RecordBatch) -> pa.RecordBatch:
    with_gaps, offsets = unpack(rows["ids"], np.int32)
    ids = with_gaps.copy()
    ids[ids == IN_THE_TAIL] = rows["found"].flatten()
    return rows.drop_columns("ids").append_column("ids", pack(ids, offsets))


def _lacks_a_segmenter(head: Head) -> bool:
    """Whether many of the commonest words are lone Han or kana characters, and none is longer."""
    commonest = head.words[:200]
    unspaced = commonest.filter(
        pc.match_substring_regex(commonest, r"^[\p{Han}\p{Hiragana}\p{Katakana}]+$")
    )
    lengths = pc.utf8_length(unspaced).to_numpy()
    return 10 * len(unspaced) > len(commonest) and bool(lengths.max() == 1)
