"""Kernel: the spans of a lattice that fit a pattern, and how likely each is to.

An automaton runs from every atom along all edges at once. Runs from one origin that reach the
same node in the same state go on as one, so the work does not multiply with each ambiguous word.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.kernels.arrays import Array
from spark_jobs.kernels.distinct import number_distinct
from spark_jobs.lattice.automaton import DEAD, START, Automaton
from spark_jobs.lattice.fitting import kinds_of_readings
from spark_jobs.lattice.graph import LONGEST_SPAN, Lattice, Walk
from spark_jobs.lattice.syntax import LONGEST_MATCH

_NO_EDGE = -1


class Matches(NamedTuple):
    origins: Array
    nodes: Array
    weights: Array
    """The chance that the path fits the pattern from the origin to the node."""

    lemmas: pa.StringArray
    """Of the likeliest readings that fit."""


class _Runs(NamedTuple):
    origins: Array
    nodes: Array
    states: Array
    weights: Array
    best_weights: Array
    best_edges: Array
    """A row for each run: the likeliest of the paths that it stands for."""

    def take(self, index: Array) -> "_Runs":
        return _Runs(*(column[index] for column in self))


def find_matches(
    lattice: Lattice, automaton: Automaton, is_origin: Array, is_passable: Array, most_origins: int
) -> Iterator[Matches]:
    if not len(lattice.sources):
        return
    kinds, kind_of_reading = kinds_of_readings(lattice, automaton.elements)
    kind_of_edge = kind_of_reading[lattice.reading_of_edge]
    walk = Walk(lattice, np.array([any(fits) for fits, _ in kinds])[kind_of_edge], is_passable)

    def step(states: Array | int, edges: Array) -> Array:
        pairs, codes = number_distinct(states * len(kinds) + kind_of_edge[edges])
        steps = (divmod(pair, len(kinds)) for pair in pairs.tolist())
        following = [automaton.step(state, *kinds[kind]) for state, kind in steps]
        return np.array(following, np.int64)[codes]

    def begin(edges: Array) -> _Runs:
        ends, weights = (lattice.sources[edges], lattice.targets[edges]), lattice.weights[edges]
        runs = _Runs(*ends, step(START, edges), weights, weights, edges[:, np.newaxis])
        return runs.take(runs.states != DEAD)

    def advance(runs: _Runs) -> _Runs:
        parents, edges = walk.onward(runs.origins, runs.nodes)
        states = step(runs.states[parents], edges)
        is_alive = states != DEAD
        runs, edges = runs.take(parents[is_alive]), edges[is_alive]
        chances = lattice.chances[edges]
        longer = _Runs(
            runs.origins,
            lattice.targets[edges],
            states[is_alive],
            runs.weights * chances,
            runs.best_weights * chances,
            np.column_stack([runs.best_edges, edges]),
        )
        return _merged(longer, _spans(longer) * len(automaton.accepts) + longer.states)

    sources = lattice.sources[walk.edges]
    first_edges = walk.edges[is_origin[sources] & walk.is_short(sources, walk.edges)]
    cuts = np.flatnonzero(np.diff(lattice.sources[first_edges] // most_origins)) + 1
    for edges in np.split(first_edges, cuts):
        runs = begin(edges)
        accepted: list[_Runs] = []
        while len(runs.origins) and len(accepted) < LONGEST_MATCH:
            accepted.append(runs.take(np.array(automaton.accepts)[runs.states]))
            runs = advance(runs)
        if accepted:
            yield _matches(lattice, accepted)


def _matches(lattice: Lattice, by_length: list[_Runs]) -> Matches:
    """Japanese can fit one span with more words or fewer."""
    padded = [
        runs._replace(
            best_edges=np.pad(
                runs.best_edges, [(0, 0), (0, len(by_length) - length)], constant_values=_NO_EDGE
            )
        )
        for length, runs in enumerate(by_length, 1)
    ]
    runs = _Runs(*map(np.concatenate, zip(*padded, strict=True)))
    runs = _merged(runs, _spans(runs))
    is_edge = runs.best_edges != _NO_EDGE
    lemmas = lattice.readings["lemma"].take(lattice.reading_of_edge[runs.best_edges[is_edge]])
    offsets = pa.array(np.append(0, is_edge.sum(axis=1).cumsum()), pa.int32())
    joined = pc.binary_join(pa.ListArray.from_arrays(offsets, lemmas), " ")
    return Matches(runs.origins, runs.nodes, runs.weights, joined)


def _spans(runs: _Runs) -> Array:
    return runs.origins * (LONGEST_SPAN + 1) + (runs.nodes - runs.origins)


def _merged(runs: _Runs, keys: Array) -> _Runs:
    """One run for each key, with the weight of all and the first of the best paths."""
    distinct, groups = number_distinct(keys)
    best_weights = np.zeros(len(distinct))
    np.maximum.at(best_weights, groups, runs.best_weights)
    best = np.flatnonzero(runs.best_weights == best_weights[groups])
    first_best = np.full(len(distinct), len(groups))
    np.minimum.at(first_best, groups[best], best)
    weights = np.bincount(groups, runs.weights).astype(np.float64)
    return runs.take(first_best)._replace(weights=weights)
