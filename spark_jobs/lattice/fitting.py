"""Kernel: which of a pattern's elements each reading can stand for."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.kernels.arrays import Array
from spark_jobs.kernels.distinct import examples_of, number_distinct
from spark_jobs.lattice.graph import Lattice
from spark_jobs.lattice.syntax import ANY_WORD, SHAPES, Condition, Element
from spark_jobs.lattice.tags import marks_of, part_of_speech, values_of
from spark_jobs.text.options import WordOptions
from spark_jobs.text.spelling import spell

Kind = tuple[tuple[bool, ...], str]
"""All that an automaton asks of a reading: the elements that it fits, and its tag."""


def kinds_of_readings(lattice: Lattice, elements: Sequence[Element]) -> tuple[list[Kind], Array]:
    """The distinct kinds, and each reading's index in them."""
    readings = _Readings(lattice)
    fits = np.column_stack([readings.fit(element) for element in elements])
    codes = readings.tag_codes
    for column in fits.T:
        codes = number_distinct(2 * codes + column)[1]
    examples = examples_of(codes)
    tags = lattice.readings["tag"].take(examples).to_pylist()
    return list(zip(map(tuple, fits[examples].tolist()), tags, strict=True)), codes


class _Readings:
    def __init__(self, lattice: Lattice) -> None:
        self._lattice = lattice
        tags = lattice.readings["tag"].dictionary_encode()
        self._tags = tags.dictionary.to_pylist()
        self.tag_codes = tags.indices.to_numpy().astype(np.int64)

    def fit(self, element: Element) -> Array:
        parts = element.parts_of_speech
        fits = self._by_tag(lambda tag: ANY_WORD in parts or part_of_speech(tag) in parts)
        if element.words:
            for name in ("lemma", "form"):
                fits |= self._have(Condition(name, element.words))
        for condition in element.conditions:
            fits &= self._have(condition) != condition.is_negated
        return fits

    def _have(self, condition: Condition) -> Array:
        name, values = condition.name, condition.values
        if name == "shape":
            shapes = "|".join(SHAPES[value] for value in values)
            return np.asarray(pc.match_substring_regex(self._forms, shapes))
        if name in ("lemma", "form"):
            words = self._lattice.readings["lemma"] if name == "lemma" else self._lower_case_forms
            wanted = spell(pa.array(list(values)), WordOptions())
            return np.asarray(pc.is_in(_without_dots(words), value_set=_without_dots(wanted)))
        if name == "tag":
            return self._by_tag(lambda tag: bool(values & marks_of(tag)))
        return self._by_tag(lambda tag: bool(values & values_of(tag, name)))

    def _by_tag(self, holds: Callable[[str], bool]) -> Array:
        return np.array(list(map(holds, self._tags)), np.bool_)[self.tag_codes]

    @cached_property
    def _forms(self) -> pa.StringArray:
        lattice = self._lattice
        edges = np.zeros(len(lattice.readings), np.int64)
        edges[lattice.reading_of_edge] = np.arange(len(lattice.sources))
        return lattice.texts(lattice.sources[edges], lattice.targets[edges]).dictionary_decode()

    @cached_property
    def _lower_case_forms(self) -> pa.StringArray:
        return spell(self._forms, WordOptions())


def _without_dots(words: pa.StringArray) -> pa.StringArray:
    # Russian lemmas are spelled with ё, which few people type.
    return pc.replace_substring(words, "ё", "е")
