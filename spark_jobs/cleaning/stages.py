"""The stages behind a clean corpus, and behind the corpus without its duplicates."""

from spark_jobs.cleaning.clean import write_clean
from spark_jobs.cleaning.contamination import find_contamination
from spark_jobs.cleaning.cuts import find_cuts
from spark_jobs.cleaning.deduplicated import DEDUPLICATED, drop_duplicates
from spark_jobs.cleaning.document_stats import measure_documents, measure_without_model
from spark_jobs.cleaning.filtering import filter_documents, filter_nothing
from spark_jobs.cleaning.item_runs import find_test_runs
from spark_jobs.cleaning.items import read_test_sets
from spark_jobs.cleaning.options import DecontaminateOptions, FilterOptions, LineOptions
from spark_jobs.cleaning.removals import list_removals
from spark_jobs.cleaning.removed import CLEAN_MINHASHES, keep_signatures
from spark_jobs.cleaning.tables import (
    CLEAN,
    CLEAN_DUPLICATES,
    CONTAMINATION,
    CUTS,
    DOCUMENT_STATS,
    REMOVALS,
    TEST_ITEMS,
)
from spark_jobs.duplicates.rule import find_duplicates_among
from spark_jobs.model.options import ModelOptions
from spark_jobs.pipeline.batches import BatchOptions
from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import Stage
from spark_jobs.sources.rows.input_rows import INPUT_ROWS, store_rows

RESULTS: dict[str, list[str]] = {
    DEDUPLICATED.name: [DEDUPLICATED.name],
    DOCUMENT_STATS.name: [DOCUMENT_STATS.name],
    CLEAN.name: [each.name for each in (CLEAN, REMOVALS, CUTS, CONTAMINATION, DOCUMENT_STATS)],
}


def stages(settings: Settings) -> list[Stage]:
    return [
        store_rows,
        drop_duplicates,
        measure_documents if settings[ModelOptions].is_given else measure_without_model,
        filter_documents if settings[FilterOptions].keep_if else filter_nothing,  # 1.
        read_test_sets,  # 2.
        find_test_runs,
        find_contamination,
        keep_signatures,  # 3.
        find_duplicates_among(CLEAN_MINHASHES, CLEAN_DUPLICATES, settings),
        find_cuts,  # 4. and 5.
        list_removals,
        write_clean,
    ]


def stored_in_advance(settings: Settings) -> list[str]:
    """What these options need from files, which a later `--build clean` may no longer find."""
    has_test_sets = bool(settings[DecontaminateOptions].decontaminate)
    is_batch = bool(settings[BatchOptions].batch)
    cleans = has_test_sets or settings[FilterOptions].keep_if or settings[LineOptions].cut_lines
    return [TEST_ITEMS.name] * has_test_sets + [INPUT_ROWS.name] * bool(cleans and is_batch)
