"""The stages behind phrases of any length and repeated passages."""

from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import Stage
from spark_jobs.suffixes.passages import find_passages
from spark_jobs.suffixes.phrases import list_phrases
from spark_jobs.suffixes.scores import score_phrases
from spark_jobs.suffixes.sorting import sort_suffixes
from spark_jobs.suffixes.suffix_array import list_suffixes
from spark_jobs.suffixes.text import lay_out_text

RESULTS: dict[str, list[str]] = {
    "phrases": ["suffix_array", "phrases"],
    "phrase_scores": ["phrase_scores"],
    "passages": ["passages"],
}


def stages(settings: Settings) -> list[Stage]:
    return [lay_out_text, sort_suffixes, list_suffixes, list_phrases, score_phrases, find_passages]
