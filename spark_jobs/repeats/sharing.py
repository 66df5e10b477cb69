"""Kernels: which trigrams sentences share, and which sentences could match another at all.

Copies of one trigram set count as one throughout, under their `digest`.
"""

import numpy as np
import pyarrow as pa

from spark_jobs.kernels.arrays import Array, offsets_of, pack, unpack
from spark_jobs.kernels.compilation import kernel
from spark_jobs.kernels.distinct import begins_run
from spark_jobs.repeats.grouping import needed

HOLDING = np.dtype([("trigram", "u8"), ("digest", "i8"), ("size", "u2")])
"""A set of this size holds this trigram."""

SHARE = np.dtype([*HOLDING.descr, ("other_size", "u2"), ("anchor", "i8")])
"""A holding of a shared trigram. The smallest other holder has `other_size` trigrams.

`anchor` is the least digest among the holders, which links them into one component.
"""


def holdings_of(sentences: pa.Table) -> Array:
    sets = sentences.take(np.unique(sentences["digest"].to_numpy(), return_index=True)[1])
    trigrams, sizes = unpack(sets["trigrams"], np.uint64)[0], sets["size"].to_numpy()
    holdings = np.empty(len(trigrams), HOLDING)
    holdings["trigram"] = trigrams
    holdings["digest"] = np.repeat(sets["digest"].to_numpy(), sizes)
    holdings["size"] = np.repeat(sizes, sizes)
    return holdings


def shares_among(holdings: Array) -> Array:
    """Given all holdings of some trigrams, those of the trigrams that several sets hold."""
    shares = np.empty(len(holdings), SHARE)
    return shares[: _find_shares(holdings, np.argsort(holdings["trigram"]), shares)]


def sets_that_may_match(shares: Array, overlap: float) -> pa.Table:
    """Given all shares of some sets, the sets that could join another's group or be joined.

    The copies of any other set form a group of their own under both rules, whatever surrounds
    them. Each row has the set's shared `trigrams` and their distinct `anchors`.
    """
    shares = shares.take(np.argsort(shares["digest"]))
    shares = shares.compress(_is_first_in_set(shares["digest"], shares["trigram"].view(np.int64)))
    is_first = begins_run(shares["digest"])
    offsets = np.append(np.flatnonzero(is_first), len(shares))
    sets = shares.compress(is_first)
    needs = np.append(0, needed(np.arange(1, shares["other_size"].max(initial=0) + 1), overlap))
    may_join = np.diff(offsets) >= needed(sets["size"], overlap)
    may_be_joined = _may_be_joined(needs[shares["other_size"]], offsets)

    is_new_anchor = _is_first_in_set(shares["digest"], shares["anchor"])
    anchors = pa.ListArray.from_arrays(
        offsets_of(is_new_anchor)[offsets], shares["anchor"][is_new_anchor]
    )
    described = {
        "digest": sets["digest"].copy(),
        "size": sets["size"].copy(),
        "trigrams": pack(shares["trigram"], offsets),
        "anchors": anchors,
    }
    return pa.table(described).filter(may_join | may_be_joined)


@kernel
def _find_shares(holdings: Array, order: Array, shares: Array) -> int:
    found = end = 0
    while end < len(order):
        start = end
        smallest = holdings[order[start]]
        anchor = smallest.digest
        while end < len(order) and holdings[order[end]].trigram == smallest.trigram:
            holding = holdings[order[end]]
            anchor = min(anchor, holding.digest)
            if holding["size"] < smallest["size"]:
                smallest = holding
            end += 1
        runner_up = 0
        for place in range(start, end):
            holding = holdings[order[place]]
            if holding.digest != smallest.digest and not 0 < runner_up <= holding["size"]:
                runner_up = holding["size"]
        for place in range(start, end if runner_up else start):
            holding, share = holdings[order[place]], shares[found]
            share.trigram, share.digest, share.anchor = holding.trigram, holding.digest, anchor
            share["size"] = holding["size"]
            share.other_size = runner_up if holding.digest == smallest.digest else smallest["size"]
            found += 1
    return found


@kernel
def _is_first_in_set(sets: Array, hashes: Array) -> Array:
    """Whether each hash is new in its run of equal sets. A run has under 2¹⁵ distinct ones."""
    is_first = np.zeros(len(hashes), np.bool_)
    slots = np.full(1 << 16, -1, np.int32)
    run_start = 0
    for place in range(len(hashes)):
        if sets[place] != sets[run_start]:
            run_start = place
        slot = (hashes[place] >> 32) & 0xFFFF
        while slots[slot] >= run_start and hashes[slots[slot]] != hashes[place]:
            slot = (slot + 1) & 0xFFFF
        if slots[slot] < run_start:
            slots[slot], is_first[place] = place, True
    return is_first


@kernel
def _may_be_joined(least_needs: Array, offsets: Array) -> Array:
    """Whether, for some n, a set shares n trigrams with sets that need at most n to join."""
    possible = np.zeros(len(offsets) - 1, np.bool_)
    for row in range(len(possible)):
        shared = offsets[row + 1] - offsets[row]
        with_need = np.zeros(shared + 2, np.int32)
        for need in least_needs[offsets[row] : offsets[row + 1]]:
            with_need[min(need, shared + 1)] += 1
        within_reach = 0
        for need in range(1, shared + 1):
            within_reach += with_need[need]
            possible[row] |= within_reach >= need
    return possible
