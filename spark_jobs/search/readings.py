"""The languages in which to read a checked text, to cut it as the index's documents were."""

from collections.abc import Callable, Iterable

from spark_jobs.pipeline.storage.manifest import Manifest
from spark_jobs.text.language_rules import (
    WITH_WORD_RULES,
)
from spark_jobs.text.languages import is_language_code, language_code

_UNKNOWN = "a column"


class Readings:
    def __init__(self, documents: Manifest, scan: Callable[[], Iterable[str | None]]) -> None:
        """`scan` gives the documents' languages. It is called unless the manifest has them."""
        # Format version 1 notes only how the last batch got its language.
        last = documents.settings.get("language") if len(documents.batches) <= 1 else _UNKNOWN
        ways = {stats.get("language", last) for stats in documents.batch_stats.values()} or {last}
        is_known = all(way is None or is_language_code(way) for way in ways)
        found = set(map(language_code, ways) if is_known else scan()) or {None}
        self._by_rules: dict[str | None, str | None] = {}
        for language in sorted(found, key=lambda each: (each in WITH_WORD_RULES, each or "")):
            self._by_rules.setdefault(_rules_of(language), language)

    @property
    def languages(self) -> list[str | None]:
        """One for each way in which the index's documents were cut into words."""
        return list(self._by_rules.values())

    def has(self, language: str | None) -> bool:
        """Whether a text that is known to be in this language need only be read in it."""
        return language is not None and _rules_of(language) in self._by_rules


def _rules_of(language: str | None) -> str | None:
    return language if language in WITH_WORD_RULES else None
