"""The lattice in memory: a graph whose nodes are the places before atoms.

An atom is a word, or one character of Japanese. An edge's weight is its chance of being on the
path. From a node, the path takes each edge in proportion to its weight, however it got there.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from spark_jobs.kernels.arrays import Array, offsets_of
from spark_jobs.text.interning import intern
from spark_jobs.text.words import Words

LONGEST_SPAN = 1000
"""In code points. No n-gram or match is longer, so each is seen whole from where it starts."""


@dataclass(frozen=True)
class Lattice:
    atoms: Words
    readings: pa.RecordBatch
    """The `lemma`, `tag` and `weight` that the edges of all equal words share."""

    sources: Array
    targets: Array
    reading_of_edge: Array
    """Edges are sorted by source. One covers the atoms from its source up to its target."""

    @cached_property
    def weights(self) -> Array:
        return self.readings["weight"].to_numpy()[self.reading_of_edge]

    @cached_property
    def chances(self) -> Array:
        """Each edge's chance for a path that has reached its source."""
        return self.weights / np.bincount(self.sources, self.weights)[self.sources]

    @cached_property
    def character_spans(self) -> tuple[Array, Array]:
        return self.atoms.character_spans()

    def texts(self, sources: Array, targets: Array) -> pa.DictionaryArray:
        """What is written between each pair of nodes."""
        atoms = self.atoms
        distinct, codes = intern(atoms.text, atoms.starts[sources], atoms.ends[targets - 1])
        return pa.DictionaryArray.from_arrays(codes, distinct)


class Walk:
    """Steps along some of a lattice's edges, for many paths at once."""

    def __init__(self, lattice: Lattice, is_usable: Array, is_passable: Array) -> None:
        """`is_usable` has an item for each edge, and `is_passable` for each atom's node."""
        self._lattice = lattice
        self.edges = np.flatnonzero(is_usable)
        leaving = np.bincount(lattice.sources[self.edges], minlength=len(is_passable) + 1)
        self._first_leaving = offsets_of(leaving)
        self.ways_on = leaving * np.append(is_passable, False)
        self.ways_on[lattice.atoms.first] = 0

    def onward(self, origins: Array, nodes: Array) -> tuple[Array, Array]:
        """Every way to extend paths from `origins` to `nodes`: the path's index, and the edge."""
        paths, places = expand(self._first_leaving[nodes], self.ways_on[nodes])
        edges = self.edges[places]
        is_short = self.is_short(origins[paths], edges)
        return paths[is_short], edges[is_short]

    def is_short(self, origins: Array, edges: Array) -> Array:
        starts, ends = self._lattice.character_spans
        return ends[self._lattice.targets[edges] - 1] - starts[origins] <= LONGEST_SPAN


def expand(firsts: Array, lengths: Array) -> tuple[Array, Array]:
    """All items of these ranges: each one's range, and the item."""
    ranges = np.repeat(np.arange(len(lengths)), lengths)
    return ranges, np.arange(len(ranges)) + (firsts - offsets_of(lengths)[:-1])[ranges]
