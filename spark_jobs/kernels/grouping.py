"""Kernels: a counting sort whose permutation is kept, so that answers can find their way back."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spark_jobs.kernels.arrays import Array
from spark_jobs.kernels.compilation import kernel
from spark_jobs.kernels.messages import Arrays, Message, taken


class Grouping(NamedTuple):
    places: Array
    """Where each item goes. Those of one group keep their order."""

    offsets: Array
    """Where each group starts, and where the last one ends."""

    def slices(self) -> Iterator[tuple[int, slice]]:
        """The groups that are not empty."""
        for group in np.flatnonzero(np.diff(self.offsets)).tolist():
            yield group, slice(self.offsets[group], self.offsets[group + 1])

    def messages(self, kind: str, vectors: Arrays) -> Iterator[Message]:
        """As `partitioned`, in one pass over each vector."""
        moved = {name: scattered(values, self.places) for name, values in vectors.items()}
        return (Message(group, kind, taken(moved, its)) for group, its in self.slices())


def by_high_bits(hashes: Array, groups: int) -> Grouping:
    """Groups that are equal ranges of uint64 values."""
    return grouping(_scaled(hashes, groups), groups)


@kernel
def _scaled(hashes: Array, groups: int) -> Array:
    scaled, half = np.empty(len(hashes), np.int32), np.uint64(32)
    for item in range(len(hashes)):
        scaled[item] = (hashes[item] >> half) * np.uint64(groups) >> half
    return scaled


@kernel
def grouping(group_of_item: Array, groups: int) -> Grouping:
    places, offsets = np.empty(len(group_of_item), np.uint32), np.zeros(groups + 1, np.int64)
    for item in range(len(places)):
        after = np.uint64(group_of_item[item] + 1)
        places[item] = offsets[after]
        offsets[after] += 1
    for group in range(groups):
        offsets[group + 1] += offsets[group]
    for item in range(len(places)):
        places[item] += offsets[np.uint64(group_of_item[item])]
    return Grouping(places, offsets)


@kernel
def scattered(values: Array, places: Array) -> Array:
    moved = np.empty(len(values), values.dtype)
    for item in range(len(places)):
        moved[places[item]] = values[item]
    return moved


@kernel
def gathered(values: Array, places: Array) -> Array:
    """The inverse of `scattered`. numpy's `take` would first widen the places."""
    taken = np.empty(len(places), values.dtype)
    for item in range(len(places)):
        taken[item] = values[places[item]]
    return taken
