"""The counts that an export writes: the stored ones, or the corpus counted again as it was."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pyspark.sql import DataFrame

from spark_jobs.association.stages import encoded_by_sentence
from spark_jobs.counting.counts import NGRAM_COUNTS, count_ngrams
from spark_jobs.counting.encoding import ENCODED
from spark_jobs.counting.vocabulary import VOCABULARY
from spark_jobs.counting.words_again import NGRAMS, join_words
from spark_jobs.errors import UserError
from spark_jobs.export.markers import MARKED, MARKED_VOCABULARY, mark_corpus, mark_vocabulary
from spark_jobs.export.options import MarkerOptions
from spark_jobs.job import Job
from spark_jobs.pipeline.batches import Batches, BatchOptions
from spark_jobs.pipeline.plan import needed_stages, plan
from spark_jobs.pipeline.runner import execute
from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.store import Store
from spark_jobs.stages import standard_stages
from spark_jobs.text.documents import DOCUMENTS


def stored_settings(store: Store) -> dict[str, Any]:
    """The options that made `ngrams`. Refuses an output where it is missing or out of date."""
    place = store.place.removeprefix("file:")
    if store.record(NGRAMS.name) is None:
        raise UserError(
            f"There is no table ngrams in {place}. Give the --output of a run with --build ngrams."
        )
    values = _settings_of(NGRAMS.name, store, set())
    steps = Job([DOCUMENTS.name, NGRAMS.name], Settings(values), None, store).plan()
    if not all(step.is_current for step in steps):
        raise UserError(f"The table ngrams in {place} is out of date. Run with --build ngrams.")
    return values


def stored_counts(store: Store) -> DataFrame:
    record = store.record(NGRAMS.name)
    assert record is not None
    return store.read(NGRAMS.name, record.version)


@contextmanager
def counted_again(store: Store, settings: Settings) -> Iterator[DataFrame]:
    """Rows like those of `ngrams`, in scratch tables that last as long as the context."""
    label = uuid.uuid4().hex[:8]
    scratch = {
        table: table.renamed(store.scratch_name(f"{table.name}_{label}"))
        for table in (MARKED_VOCABULARY, MARKED, NGRAM_COUNTS, NGRAMS)
    }
    corpus = encoded_by_sentence(settings) if settings[MarkerOptions].sentence_markers else ENCODED
    own_stages = [
        mark_vocabulary.rewired(scratch),
        mark_corpus.rewired(scratch | {ENCODED: corpus}),
        count_ngrams.rewired(scratch | {ENCODED: scratch[MARKED]}),
        join_words.rewired(scratch | {VOCABULARY: scratch[MARKED_VOCABULARY]}),
    ]
    with store.opened_for_writing():
        batches = Batches.after_run(BatchOptions(), store.record(DOCUMENTS.name), has_input=False)
        stages = [*standard_stages(settings, is_batched=batches.is_batched), *own_stages]
        result = scratch[NGRAMS].name
        steps = plan(
            needed_stages(stages, [DOCUMENTS.name, result]), settings, None, batches, store
        )
        try:
            yield store.read(result, execute(steps, None, batches, store)[result].version)
        finally:
            for stage in own_stages:
                if store.record(stage.name):
                    store.drop(stage.name)


def _settings_of(name: str, store: Store, seen: set[str]) -> dict[str, Any]:
    if name in seen or (record := store.record(name)) is None:
        return {}
    seen.add(name)
    earlier = [_settings_of(source, store, seen) for source in record.inputs]
    return {key: value for each in (*earlier, record.settings) for key, value in each.items()}
