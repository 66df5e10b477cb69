"""Step 2: the spans that documents share with test items.

A Bloom filter passes the few runs of the corpus that may be a test set's. Those meet the test sets'
own in the shuffle, so neither side has to fit in a task.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.cleaning.item_runs import filter_of, plain_words
from spark_jobs.cleaning.matches import match_runs, merge_spans
from spark_jobs.cleaning.options import OverlapOptions
from spark_jobs.cleaning.tables import CONTAMINATION, FILTERED, TEST_RUNS
from spark_jobs.corpus.chunks import map_split_documents, map_texts, text_bytes
from spark_jobs.corpus.tables import DOCUMENT_KEY, DOCUMENTS, SEGMENTS
from spark_jobs.kernels.messages import (
    MESSAGES,
    Arrays,
    Message,
    arrays_of,
    by_hash_of,
    joined,
    partition_of,
    partitioned,
    taken,
)
from spark_jobs.pipeline.mapping import map_each
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.interning import hash_strings

_BYTES_PER_RUN = 128


@stage(reads=[DOCUMENTS, SEGMENTS, FILTERED, TEST_RUNS], writes=[CONTAMINATION], scope="batch")
def find_contamination(
    documents: DataFrame,
    segments: DataFrame | None,
    filtered: DataFrame,
    test_runs: DataFrame,
    options: OverlapOptions,
    work: Workspace,
) -> DataFrame:
    """Text in; a row out for each maximal span that a document shares with one item."""
    if not (count := work.manifest(TEST_RUNS).rows):
        return work.empty(CONTAMINATION.schema)
    hashes = test_runs.select("run", "anchor", "words")
    known = filter_of(hashes, count, options.decontaminate_words, work)
    by_run, by_document = work.shuffle(count * _BYTES_PER_RUN), work.shuffle(text_bytes(work))

    def sent(kind: str, arrays: Arrays) -> Iterator[Message]:
        return by_hash_of(kind, "run", arrays, by_run.partitions)

    def of_tests(rows: pa.RecordBatch) -> Iterator[Message]:
        return sent("tests", arrays_of(rows.select(["run", "test_row", "test_file"])))

    def of_whole(rows: pa.Table) -> Iterator[Message]:
        words = plain_words(rows["text"])
        starts, lengths, runs = known.find(words.hashes(), words.first)
        first = np.searchsorted(starts, words.first)
        ends = words.ends[starts + lengths - 1]
        found = replace(words, first=first, starts=words.starts[starts], ends=ends)
        text, (start, end) = found.text_of_word(), found.character_spans()
        places = {"start": start, "end": end, "position": starts - words.first[text]}
        return sent(
            "corpus",
            {
                "run": runs,
                "words": lengths,
                **places,
                **arrays_of(rows.select(DOCUMENT_KEY).take(text)),
            },
        )

    def of_split(document: Iterator[pa.Table]) -> Iterator[Message]:
        held: list[Arrays] = []
        words_before = 0
        for segment in document:
            words = plain_words(segment["text"])
            start, end = (each + segment["start"][0].as_py() for each in words.character_spans())
            positions = words_before + np.arange(len(start))
            own = {"hash": words.hashes(), "start": start, "end": end, "position": positions}
            both, words_before = joined([*held, own]), words_before + len(start)
            starts, lengths, runs = known.find(both["hash"], np.array([0, len(both["hash"])]))
            places = taken(both, starts) | {"end": both["end"][starts + lengths - 1]}
            places |= arrays_of(segment.select(DOCUMENT_KEY).take(np.zeros_like(starts)))
            yield from sent("corpus", {"run": runs, "words": lengths, **places})
            # The runs among these last words are found again, and merged with themselves.
            held = [taken(both, slice(-known.lengths[-1], None))]

    def match(_: int, messages: Iterator[Message]) -> Iterator[Message]:
        for spans in match_runs(messages):
            keys = partition_of(hash_strings(spans["doc_id"]), by_document.partitions)
            yield from partitioned("spans", keys, spans)

    whole = documents.where(F.col("segments") == 0).select(*DOCUMENT_KEY, "text")
    sources = [
        map_each(test_runs, of_tests, MESSAGES),
        map_texts(whole, of_whole, MESSAGES, work),
    ]
    if segments is not None:
        texts = segments.select(*DOCUMENT_KEY, "segment", "start", "text")
        sources.append(
            map_split_documents(texts, of_split, MESSAGES, work.shuffle(text_bytes(work)))
        )
    matched = by_run.exchange(sources, match, first="tests")
    spans = by_document.exchange([matched], merge_spans, CONTAMINATION.schema)
    return (
        spans.join(filtered, DOCUMENT_KEY, "left_anti") if work.manifest(FILTERED).rows else spans
    )
