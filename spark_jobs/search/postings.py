"""Kernels: the inverted index, from a shingle's hash to the pieces that hold it.

The first `range_bits` bits of a hash choose its range. A posting is a uint64: the next 32 bits of
the hash, then the piece's key. So a range is inverted by one vectorised sort. About one look-up
in a thousand meets another hash with the same bits, which reading the piece then shows.

A block holds sorted postings for the hashes from `first_hash` to `last_hash`. It `is_overflow` if
it only goes on with a hash that filled the block before: `check` has seen enough by then.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from spark_jobs.kernels.arrays import Array, pack, unpack
from spark_jobs.kernels.compilation import kernel
from spark_jobs.kernels.grouping import by_high_bits
from spark_jobs.kernels.messages import Message
from spark_jobs.search.pieces import HASH_BITS, KEY_BITS

BLOCK_POSTINGS = 2048
_FINGERPRINT_BITS = 64 - KEY_BITS
_KEY_MASK = np.uint64(2**KEY_BITS - 1)


def postings_by_range(
    batch: str, hashes: Array, first: Array, keys: Array, range_bits: int
) -> Iterator[Message]:
    """A message of the kind `batch` for each range. Piece i has the hashes from `first[i]` on."""
    whole = hashes.view(np.uint64) << np.uint64(64 - HASH_BITS)
    postings = whole << np.uint64(range_bits) & ~_KEY_MASK
    postings |= np.repeat(keys.view(np.uint64), np.diff(first))
    return by_high_bits(whole, 2**range_bits).messages(batch, {"postings": postings})


def sorted_blocks(unsorted: Array, hash_range: int, range_bits: int) -> dict[str, object]:
    """The columns of `shingles`, but for the batch, from all postings of a range."""
    postings = np.sort(unsorted)
    postings = postings[np.append(True, postings[1:] != postings[:-1])]
    bounds = np.append(np.arange(0, len(postings), BLOCK_POSTINGS), len(postings))
    dropped_bits = HASH_BITS - range_bits - _FINGERPRINT_BITS
    lowest, highest = (
        ((hash_range << _FINGERPRINT_BITS) | (ends >> np.uint64(KEY_BITS)).astype(np.int64))
        for ends in (postings[bounds[:-1]], postings[bounds[1:] - 1])
    )
    return {
        "first_hash": lowest << dropped_bits,
        "last_hash": (highest << dropped_bits) | ((1 << dropped_bits) - 1),
        "range_bits": np.full(len(lowest), range_bits),
        "is_overflow": np.append(False, highest[1:] == lowest[:-1]),
        "postings": pack(postings, bounds),
    }


def look_up(blocks: pa.Table, hashes: Array, most: int | None) -> tuple[Array, Array]:
    """Pairs of an index into `hashes` and a key, in order: the `most` smallest keys of each."""
    order = np.argsort(hashes)
    ascending = hashes[order]
    asked, keys = _matches(
        *unpack(blocks["postings"], np.uint64),
        blocks["range_bits"].to_numpy().astype(np.int64),
        ascending,
        np.searchsorted(ascending, blocks["first_hash"].to_numpy(), "left"),
        np.searchsorted(ascending, blocks["last_hash"].to_numpy(), "right"),
        most or BLOCK_POSTINGS,
    )
    pairs = np.sort((order[asked] << KEY_BITS) | keys)
    asked, keys = pairs >> KEY_BITS, pairs & (2**KEY_BITS - 1)
    is_wanted = np.arange(len(asked)) - np.searchsorted(asked, asked) < (most or len(asked))
    return asked[is_wanted], keys[is_wanted]


@kernel
def _posting(shingle: int, range_bits: int) -> np.uint64:
    """With the key 0."""
    return (np.uint64(shingle) << np.uint64(64 - HASH_BITS + range_bits)) & ~_KEY_MASK


@kernel
def _matches(
    postings: Array,
    first: Array,
    range_bits: Array,
    hashes: Array,
    first_asked: Array,
    end_asked: Array,
    most: int,
) -> tuple[Array, Array]:
    asked, keys = [], []
    for block in range(len(range_bits)):
        of_block = postings[first[block] : first[block + 1]]
        for index in range(first_asked[block], end_asked[block]):
            least = _posting(hashes[index], range_bits[block])
            start = np.searchsorted(of_block, least)
            for posting in of_block[start : start + most]:
                if posting > least | _KEY_MASK:
                    break
                asked.append(index)
                keys.append(np.int64(posting & _KEY_MASK))
    return np.array(asked, np.int64), np.array(keys, np.int64)
