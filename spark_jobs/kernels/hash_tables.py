"""Kernels: open-addressing tables from uint64 keys to uint64 values.

A table is a matrix with a row for each slot. It is far larger than the processor's cache, so each
loop asks for the slot of a later key before it needs it.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from spark_jobs.kernels.arrays import GOLDEN, Array
from spark_jobs.kernels.compilation import inlined, kernel

MISSING = np.uint64(2**64 - 1)
"""The value of an empty slot, and of a key that is not there."""

_KEYS_AHEAD = 24


def empty_table(most_keys: int) -> Array:
    return np.full((2 * most_keys + 1, 2), MISSING)


@intrinsic
def _prefetch(_typing: Any, table: Any, item: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        items = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(items, [arguments[1]]), cgutils.voidptr_t)
        for_reading_data = [cgutils.int32_t(flag) for flag in (0, 3, 1)]
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [address, *for_reading_data])

    return types.void(table, item), generate


@inlined
def _first_slot(table: Array, key: Any) -> Any:
    return (key * GOLDEN >> np.uint64(32)) * np.uint64(len(table)) >> np.uint64(32)


@inlined
def _slot(table: Array, keys: Array, index: int) -> Any:
    """The slot that holds a key, or else the empty one where it belongs."""
    later = keys[np.uint64(min(index + _KEYS_AHEAD, len(keys) - 1))]
    _prefetch(table, np.uint64(2) * _first_slot(table, later))  # type: ignore[call-arg]
    key = keys[np.uint64(index)]
    slot = _first_slot(table, key)
    while table[slot, 0] != key and table[slot, 1] != MISSING:
        slot = slot + np.uint64(1) if slot + np.uint64(1) < np.uint64(len(table)) else np.uint64(0)
    return slot


@kernel
def insert(table: Array, keys: Array, values: Array) -> None:
    """Of a key's values the least stays, so that their order does not matter."""
    for index in range(len(keys)):
        slot = _slot(table, keys, index)
        table[slot, 0], table[slot, 1] = keys[index], min(values[index], table[slot, 1])


@kernel
def look_up(table: Array, keys: Array) -> Array:
    values = np.empty(len(keys), np.uint64)
    for index in range(len(keys)):
        values[index] = table[_slot(table, keys, index), 1]
    return values


@kernel
def number_keys(table: Array, keys: Array) -> tuple[Array, Array]:
    """Fill an empty table with a number for each distinct key.

    Returns the number of each of `keys`, and the distinct keys in the order of their numbers.
    """
    numbers, distinct = np.empty(len(keys), np.uint32), np.empty(len(keys), np.uint64)
    found = np.uint64(0)
    for index in range(len(keys)):
        slot = _slot(table, keys, index)
        numbers[index] = number = min(table[slot, 1], found)
        table[slot, 0], table[slot, 1], distinct[found] = keys[index], number, keys[index]
        found += np.uint64(number == found)
    return numbers, distinct[:found]
