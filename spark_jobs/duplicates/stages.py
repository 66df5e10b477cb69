"""The stages behind keep rules, and behind counting without duplicates."""

from spark_jobs.corpus.order import DOCUMENT_ORDER, number_documents
from spark_jobs.duplicates.finding import find_duplicates
from spark_jobs.duplicates.keep_options import CountedOptions
from spark_jobs.duplicates.keep_order import by_keep_rule, number_in_keep_order
from spark_jobs.duplicates.keep_rules import rank_documents
from spark_jobs.duplicates.kept import KEPT, keep_documents
from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import Stage

RESULTS: dict[str, list[str]] = {}

# Every counting result comes from the text by way of these tables.
_COUNTED = ("vocabulary", "batch_words", "encoded", "encoded_sentences")
# IDF takes the number of documents from the table that holds them.
_WEIGHED = ("vectors",)
# These take the number of documents from the table that numbers them.
_PHRASES = ("suffix_text", "phrases", "phrase_scores")
_KEPT_ORDER = {DOCUMENT_ORDER: DOCUMENT_ORDER.renamed("kept_document_order")}


def stages(settings: Settings) -> list[Stage]:
    number_kept = number_documents.rewired(KEPT | _KEPT_ORDER)
    return [rank_documents, number_in_keep_order, keep_documents, number_kept]


def adapted(pipeline: list[Stage], settings: Settings) -> list[Stage]:
    """The pipeline as the keep rule and counting without duplicates change it."""
    by_name = {stage.name: stage for stage in pipeline}
    by_name |= {
        each.name: by_keep_rule(each, settings) for each in (find_duplicates, number_in_keep_order)
    }
    if settings[CountedOptions].count_deduplicated:
        of_kept = [name for name in (*_COUNTED, *_WEIGHED) if name in by_name]
        by_name |= {name: by_name[name].rewired(KEPT) for name in of_kept}
        by_name |= {name: by_name[name].rewired(_KEPT_ORDER) for name in _PHRASES}
    return list(by_name.values())
