"""Kernel: the expected counts of lemma n-grams, without listing the lattice's paths.

An n-gram's expected count is the sum, over its occurrences, of the chance that the path passes
through one: the first edge's weight times each later edge's chance. So only chains of n edges
are visited, never whole sentences, and each chain extends a shorter one.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.kernels.arrays import Array
from spark_jobs.kernels.distinct import number_distinct
from spark_jobs.lattice.graph import Lattice, Walk

UNITS_IN_ONE = 2**32
"""Chances are added as whole numbers of units, so the order of adding makes no difference."""


class Counts(NamedTuple):
    """Distinct n-grams of one length. Several `Counts` may hold the same n-gram."""

    length: int
    ngrams: pa.StringArray
    units: Array


class _Chains(NamedTuple):
    origins: Array
    nodes: Array
    ngrams: Array
    chances: Array


type _Spelt = tuple[_Chains, pa.StringArray]
"""Chains, and the n-grams that their `ngrams` number."""


def expected_counts(
    lattice: Lattice, walk: Walk, is_origin: Array, longest: int, most_chains: int
) -> Iterator[Counts]:
    """The n-grams of every length up to `longest` that start at an atom marked in `is_origin`."""
    encoded = lattice.readings["lemma"].dictionary_encode()
    lemmas, lemma_of_reading = encoded.dictionary, encoded.indices.to_numpy()

    def lemmas_of(edges: Array) -> Array:
        return lemma_of_reading[lattice.reading_of_edge[edges]].astype(np.int64)

    def longer(chains: _Chains, ngrams: pa.StringArray) -> Iterator[_Spelt]:
        chunks = np.cumsum(walk.ways_on[chains.nodes]) // most_chains
        cuts = np.flatnonzero(np.diff(chunks)) + 1
        for chunk in zip(*(np.split(column, cuts) for column in chains), strict=True):
            yield extended(_Chains(*chunk), ngrams)

    def extended(chains: _Chains, ngrams: pa.StringArray) -> _Spelt:
        parents, edges = walk.onward(chains.origins, chains.nodes)
        chances = chains.chances[parents] * lattice.chances[edges]
        # A chain whose chance rounds to zero is dropped, since its extensions' would too.
        counts = chances * UNITS_IN_ONE > 0.5
        parents, edges, chances = parents[counts], edges[counts], chances[counts]
        pairs, codes = number_distinct(chains.ngrams[parents] * len(lemmas) + lemmas_of(edges))
        heads, tails = ngrams.take(pairs // len(lemmas)), lemmas.take(pairs % len(lemmas))
        onward = _Chains(chains.origins[parents], lattice.targets[edges], codes, chances)
        return onward, pc.binary_join_element_wise(heads, tails, " ")

    sources = lattice.sources[walk.edges]
    edges = walk.edges[is_origin[sources] & walk.is_short(sources, walk.edges)]
    if len(edges):
        ends = lattice.sources[edges], lattice.targets[edges]
        words = _Chains(*ends, lemmas_of(edges), lattice.weights[edges])
        yield from _counts((words, lemmas), 1, longest, longer)


# Not nested: a closure that calls itself is a cycle, which would keep each chunk's lattice alive.
def _counts(
    spelt: _Spelt, length: int, longest: int, longer: Callable[..., Iterator[_Spelt]]
) -> Iterator[Counts]:
    chains, ngrams = spelt
    units = np.zeros(len(ngrams), np.int64)
    np.add.at(units, chains.ngrams, np.rint(chains.chances * UNITS_IN_ONE).astype(np.int64))
    yield Counts(length, ngrams.filter(units > 0), units[units > 0])
    if length < longest:
        for each in longer(chains, ngrams):
            yield from _counts(each, length + 1, longest, longer)
