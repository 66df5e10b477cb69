"""The stages behind the lattice and its patterns."""

from spark_jobs.counting.options import LengthOptions
from spark_jobs.lattice.analysers import language_for
from spark_jobs.lattice.edges import LATTICE, list_edges
from spark_jobs.lattice.lemma_ngrams import LEMMA_NGRAMS, check_lemma_ngrams, count_lemma_ngrams
from spark_jobs.lattice.options import PatternOptions
from spark_jobs.lattice.patterns import (
    PATTERN_COUNTS,
    PATTERN_MATCHES,
    count_matches,
    match_patterns,
)
from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import Stage
from spark_jobs.sources.options import SourceOptions
from spark_jobs.text.languages import is_language_code, language_code

RESULTS: dict[str, list[str]] = {
    LATTICE.name: [LATTICE.name],
    LEMMA_NGRAMS.name: [LEMMA_NGRAMS.name],
    "patterns": [PATTERN_MATCHES.name, PATTERN_COUNTS.name],
}


def stages(settings: Settings) -> list[Stage]:
    return [list_edges, count_lemma_ngrams, match_patterns, count_matches]


def implied_tables(settings: Settings, wanted: list[str]) -> list[str]:
    """Patterns given with the lattice are matched. Refuses options that do not suit the tables."""
    if not any(table in wanted for tables in RESULTS.values() for table in tables):
        return []
    # The languages in a column, or in stored documents, are checked as the stages meet them.
    if is_language_code(language := settings[SourceOptions].language):
        language_for(language_code(language))
    if LEMMA_NGRAMS.name in wanted:
        check_lemma_ngrams(settings[LengthOptions].n)
    has_patterns = "patterns" in settings[PatternOptions].model_fields_set
    return [table for table in RESULTS["patterns"] if has_patterns and table not in wanted]
