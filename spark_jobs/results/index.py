"""An output's index, read without an engine."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from spark_jobs.kernels.arrays import Array
from spark_jobs.results.document_text import Name, Span
from spark_jobs.results.output import OutputFolder
from spark_jobs.search import signing
from spark_jobs.search.alignment import Passage, boilerplate_words, shared_passages
from spark_jobs.search.candidates import probes_of, propose
from spark_jobs.search.cutting import cut_text
from spark_jobs.search.options import CheckOptions, Template, settings_of
from spark_jobs.search.pieces import Pieces, piece_keys
from spark_jobs.search.postings import look_up
from spark_jobs.search.readings import Readings
from spark_jobs.search.sides import IGNORED, Side, sides_of
from spark_jobs.search.tables import PIECES, SHINGLES, SIGNATURES, STATISTICS, TERMS
from spark_jobs.search.templates import template_shingles
from spark_jobs.search.verdict import (
    Finding,
    Tally,
    across_readings,
    conclude,
    is_itself,
    matching_signatures,
)
from spark_jobs.text.languages import language_code

_PIECES_AT_ONCE = 64
_WORDS = ["terms", "codes"]


class Shingle(NamedTuple):
    hash: int
    doc_id: str
    batch: str
    position: int
    """Of its first word."""

    start: int
    end: int


class Index:
    """The index of one output, at the versions that it had when it was opened."""

    def __init__(self, path: str | Path | OutputFolder) -> None:
        self.folder = path if isinstance(path, OutputFolder) else OutputFolder(path)
        self._blocks, self._pieces, self._terms, self._signatures = (
            self.folder.table(table.name, build="index")
            for table in (SHINGLES, PIECES, TERMS, SIGNATURES)
        )
        self.settings = self.folder.tokenizing_settings(PIECES.name)
        self._word_options, self.shingle_size = settings_of(self.settings)
        self._templates: dict[tuple[Template, ...], Array] = {}

    def check(
        self,
        text: str,
        options: CheckOptions | None = None,
        *,
        doc_id: str = "",
        source: str = "",
        is_whole_file: bool = False,
        language: str | None = None,
    ) -> Finding:
        """What a text borrows. The names serve only to tell whether it is itself indexed.

        Without its `language`, it is read in each way that the index's documents were.
        """
        options, language = options or CheckOptions(), language_code(language)
        readings: list[pa.Table] = []
        for each in [language] if self._readings.has(language) else self._readings.languages:
            names = {"doc_id": doc_id, "source": source}
            pieces = cut_text(text, each, self._word_options, self.shingle_size, **names)
            if all(pieces.select(_WORDS) != earlier.select(_WORDS) for earlier in readings):
                readings.append(pieces)
        findings = (self._finding(pieces, options, is_whole_file) for pieces in readings)
        return across_readings(findings, options)

    def shingles_of(self, doc_id: str, batch: str = "default") -> Iterator[Shingle]:
        """A document's shingles, in its order."""
        for piece in count():
            wanted = {"doc_id": doc_id, "batch": batch, "piece": piece}
            sides = self._sides(_keys_of([(doc_id, batch)], piece))
            own = [side for side in sides if wanted.items() <= side.names.items()]
            if not own:
                return
            yield from self._shingles(own[0], range(len(own[0].shingles)))

    def occurrences(self, hashes: Sequence[int]) -> Iterator[Shingle]:
        """Every place of the shingles with these hashes."""
        wanted = np.array(hashes, np.int64)
        for side in self._sides(np.unique(self._look_up(wanted, None)[1])):
            yield from self._shingles(side, np.flatnonzero(np.isin(side.shingles, wanted)).tolist())

    def excerpts(self, spans: Sequence[Span]) -> list[str]:
        """The text of indexed documents, each from a start to an end."""
        return self.folder.excerpts(spans)

    @cached_property
    def _readings(self) -> Readings:
        def scan() -> Iterator[str | None]:
            for rows in self.folder.table("documents").scan("language"):
                yield from rows["language"].unique().to_pylist()

        return Readings(self.folder.manifests["documents"], scan)

    def _template(self, templates: tuple[Template, ...]) -> Array:
        if templates not in self._templates:
            self._templates[templates] = template_shingles(
                templates, self._readings.languages, self._word_options, self.shingle_size
            )
        return self._templates[templates]

    def _finding(self, pieces: pa.Table, options: CheckOptions, is_whole_file: bool) -> Finding:
        passages: list[Passage] = []
        size, ignored, boilerplate, is_complete = self.shingle_size, 0, 0, True
        for side in sides_of(pieces, size, self._template(options.ignore)):
            probes, shingles = probes_of(side.compared), len(side.shingles)
            asked = np.flatnonzero(probes != IGNORED)
            found, keys = self._look_up(probes[asked], options.boilerplate_documents + 1)
            proposal = propose(asked[found], keys, shingles, len(asked), size, options)
            ignored += side.ignored_words
            boilerplate += boilerplate_words(proposal.is_boilerplate, shingles, size)
            is_complete &= proposal.is_complete
            for other in self._sides(proposal.keys):
                if not (options.exclude_self and is_itself(side, other, is_whole_file)):
                    passages += shared_passages(side, other, proposal.is_boilerplate, size)
        words = int(pieces["words"].to_numpy().sum())
        finding = conclude(passages, Tally(words, ignored, boilerplate, is_complete), options)
        if finding["sources"]:
            self._compare_signatures(Pieces.of(pieces), finding["sources"])
        return finding

    def _look_up(self, hashes: Array, most: int | None) -> tuple[Array, Array]:
        unless = "is_overflow" if most else None
        blocks = self._blocks.look_up(hashes, "first_hash", "last_hash", unless=unless)
        return look_up(blocks, hashes, most)

    def _sides(self, keys: Array) -> Iterator[Side]:
        for start in range(0, len(keys), _PIECES_AT_ONCE):
            rows = self._pieces.look_up(keys[start : start + _PIECES_AT_ONCE], "key")
            yield from sides_of(rows, self.shingle_size)

    def _shingles(self, side: Side, places: Iterable[int]) -> Iterator[Shingle]:
        name = side.names["doc_id"], side.names["batch"]
        for place in places:
            spans = side.spans[place : place + self.shingle_size]
            offsets = int(spans[0, 0]), int(spans[-1, 1])
            yield Shingle(int(side.shingles[place]), *name, side.words_before + place, *offsets)

    def _compare_signatures(self, pieces: Pieces, sources: list[dict[str, Any]]) -> None:
        statistics = self._terms.look_up(pieces.hashes, "hash", columns=STATISTICS.names)
        own = signing.sign_one_document(pieces, signing.known_words(pieces, statistics))
        names = [(source["doc_id"], source["batch"]) for source in sources]
        stored = self._signatures.look_up(_keys_of(names), "key").to_pylist()
        by_name = {(row["doc_id"], row["batch"]): row for row in stored}
        for name, source in zip(names, sources, strict=True):
            source["signatures"] = matching_signatures(own, by_name[name])


def _keys_of(names: Sequence[Name], piece: int = 0) -> Array:
    doc_ids, batches = zip(*names, strict=True)
    return piece_keys(pa.table({"doc_id": doc_ids, "batch": batches}), piece)
