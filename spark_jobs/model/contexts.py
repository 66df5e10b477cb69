"""Kernels: normalisation, which needs sums over all continuations of a context.

The continuations of a context lie in many blocks. Each block adds up its own and sends one share
for each context to that context's partition, which answers with the sums. So a context such as
`the` costs a partition one item for each block, however many words follow it.

A context travels as a 64-bit hash, and an independent hash chooses its partition.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spark_jobs.kernels.arrays import GOLDEN, Array, offsets_of
from spark_jobs.kernels.compilation import kernel
from spark_jobs.kernels.grouping import gathered, grouping, scattered
from spark_jobs.kernels.hash_tables import empty_table, look_up, number_keys
from spark_jobs.kernels.hashing import mix
from spark_jobs.kernels.messages import Arrays
from spark_jobs.model.blocks import ANCESTOR, CONTEXT, PRUNED, Block
from spark_jobs.model.discounts import UNITS_PER_COUNT

_SHARE = np.dtype("V16")
"""Two uint64 values: a total and a mass."""


class Questions(NamedTuple):
    by_partition: list[Arrays]
    """`keys` of contexts with this block's `shares`, and `own_keys` of its n-grams."""

    context_places: Array
    """For each node, where its context stands among the `keys` of all partitions."""

    own_places: Array
    """For each node whose role is `CONTEXT`, the same among the `own_keys`."""


def questions_of(block: Block, discounts: Array, seed: int, partitions: int) -> Questions:
    """A total adds up adjusted counts. A mass is what discounts and pruning take from them."""
    keys, routes, own_keys, own_routes = _hashes(
        block.depths, block.ids, block.roles, len(discounts), np.uint64(seed), partitions
    )
    contexts, own = grouping(routes, partitions), grouping(own_routes, partitions)
    keys, own_keys = scattered(keys, contexts.places), scattered(own_keys, own.places)
    numbers, distinct, found = np.empty(len(keys), np.uint32), [], 0
    for start, end in pairwise(contexts.offsets.tolist()):
        its_numbers, its_keys = number_keys(empty_table(end - start), keys[start:end])
        np.add(its_numbers, found, out=numbers[start:end])
        distinct.append(its_keys)
        found += len(its_keys)
    places, shares = _shares(
        block.depths, block.adjusted, block.roles, discounts, numbers, contexts.places, found
    )
    offsets = offsets_of(np.array([*map(len, distinct)]))
    by_partition = [
        {
            "keys": distinct[partition],
            "shares": shares[start:end].view(_SHARE).ravel(),
            "own_keys": own_keys[own.offsets[partition] : own.offsets[partition + 1]],
        }
        for partition, (start, end) in enumerate(pairwise(offsets))
    ]
    return Questions(by_partition, places, own.places)


class ContextSums:
    """The sums of one partition's contexts."""

    def __init__(self, questions: list[Arrays]) -> None:
        self._numbers, self._own_numbers, contexts = _numbered(questions)
        sums = np.zeros((contexts, 2), np.uint64)
        for question, numbers in zip(questions, self._numbers, strict=True):
            _add(sums, numbers, question["shares"].view(np.uint64).reshape(-1, 2))
        self._weights = _weights(sums)

    def __len__(self) -> int:
        return len(self._weights)

    def answers(self) -> Iterator[tuple[Array, Array]]:
        """For each question, the weights of its `keys` and of its `own_keys`.

        A context's weights are two float32 values in a uint64: its total and its backoff.
        """
        weights = self._weights.view(np.uint64).ravel()
        for numbers, own_numbers in zip(self._numbers, self._own_numbers, strict=True):
            yield gathered(weights, numbers), gathered(weights, own_numbers)


def _numbered(questions: list[Arrays]) -> tuple[list[Array], list[Array], int]:
    """The contexts that each question's `keys` and `own_keys` mean, and how many there are.

    The table is a partition's largest array, and is gone before the sums are made.
    """
    keys = np.concatenate([question["keys"] for question in questions])
    table = empty_table(len(keys))
    numbers, distinct = number_keys(table, keys)
    ends = np.cumsum([len(question["keys"]) for question in questions])
    own = [look_up(table, question["own_keys"]).astype(np.uint32) for question in questions]
    return np.split(numbers, ends[:-1]), own, len(distinct)


@kernel
def _hashes(
    depths: Array, ids: Array, roles: Array, levels: int, seed: np.uint64, partitions: int
) -> tuple[Array, Array, Array, Array]:
    """The key and the partition of each node's context, and of each `CONTEXT` itself.

    A context is the path to a node without its first word.
    """
    keys, routes = np.empty(len(ids), np.uint64), np.empty(len(ids), np.int32)
    own_keys, own_routes = np.empty(len(ids), np.uint64), np.empty(len(ids), np.int32)
    paths = np.full((levels, 4), np.uint64(seed))
    high, found = np.uint64(32), np.uint64(0)
    for node in range(len(ids)):
        depth, word = np.uint64(depths[node]), np.uint64(ids[node] + 1)
        above = depth - np.uint64(1)
        own_key, own_route = mix(paths[above, 0] + word), (paths[above, 1] + word) * GOLDEN
        key, route = mix(paths[above, 2] + word), (paths[above, 3] + word) * GOLDEN
        if depth == 1:
            key, route = paths[0, 0], paths[0, 1]
        paths[depth, 0], paths[depth, 1] = own_key, own_route
        paths[depth, 2], paths[depth, 3] = key, route
        keys[node], routes[node] = key, (route >> high) * np.uint64(partitions) >> high
        own_keys[found] = own_key
        own_routes[found] = (own_route >> high) * np.uint64(partitions) >> high
        found += np.uint64(roles[node] == CONTEXT)
    return keys, routes, own_keys[:found], own_routes[:found]


@kernel
def _shares(
    depths: Array,
    adjusted: Array,
    roles: Array,
    discounts: Array,
    numbers: Array,
    places: Array,
    contexts: int,
) -> tuple[Array, Array]:
    context_of_node = np.empty(len(depths), np.uint32)
    shares = np.zeros((contexts, 2), np.uint64)
    for node in range(len(depths)):
        context = context_of_node[node] = numbers[places[node]]
        count = adjusted[node] * (roles[node] != ANCESTOR)
        discount = discounts[np.uint64(depths[node]), np.uint64(min(count, 3))]
        mass = count * UNITS_PER_COUNT if roles[node] == PRUNED else discount
        shares[context, 0] += np.uint64(count)
        shares[context, 1] += np.uint64(mass)
    return context_of_node, shares


@kernel
def _add(sums: Array, numbers: Array, shares: Array) -> None:
    for item in range(len(numbers)):
        sums[numbers[item], 0] += shares[item, 0]
        sums[numbers[item], 1] += shares[item, 1]


@kernel
def _weights(sums: Array) -> Array:
    weights = np.empty((len(sums), 2), np.float32)
    for context in range(len(sums)):
        total = np.float64(sums[context, 0])
        weights[context, 0] = total
        weights[context, 1] = sums[context, 1] / (total * UNITS_PER_COUNT)
    return weights
