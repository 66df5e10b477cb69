"""The stages behind groups of near-duplicate sentences."""

from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import Stage
from spark_jobs.repeats.blocks import find_blocks
from spark_jobs.repeats.groups import describe_groups
from spark_jobs.repeats.members import find_repeats
from spark_jobs.repeats.sentences import find_sentences

RESULTS: dict[str, list[str]] = {"repeats": ["repeats", "repeat_groups", "repeat_blocks"]}


def stages(settings: Settings) -> list[Stage]:
    return [
        find_sentences,  # Prose becomes sentences, and each a set of trigrams.
        find_repeats,  # Pruning in parallel, then the paper's sequential grouping.
        describe_groups,  # Shared words, variable parts and rank.
        find_blocks,  # Groups that follow one another.
    ]
