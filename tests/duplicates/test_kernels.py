import itertools
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spark_jobs.duplicates.jaccard import NO_MATCH, earliest_kept_matches, rarest_first
from spark_jobs.duplicates.minhash import band_keys, band_size, chance_of_proposal, minima
from spark_jobs.kernels.arrays import offsets_of
from spark_jobs.kernels.hashing import mix, shingle_hashes
from tests.oracles import shingle_set


def hashed(lists):
    values = np.array([value + 1 for values in lists for value in values], np.uint64)
    return mix.py_func(values), offsets_of(np.array([len(values) for values in lists], np.int64))


def matches_of(lists, threshold, weight=None):
    tokens, offsets = hashed(lists)
    set_of_token = np.repeat(np.arange(len(lists), dtype=np.int32), np.diff(offsets))
    weights = weight and np.array([weight(value) for values in lists for value in values])
    everyone = np.ones(len(lists), np.bool_)
    sets = rarest_first(tokens, set_of_token, weights, len(lists))
    return earliest_kept_matches(sets, threshold, everyone, ~everyone)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.lists(st.lists(st.integers(0, 11), min_size=1, max_size=14), min_size=1, max_size=25),
    st.sampled_from([0.05, 0.3, 0.5, 0.6, 2 / 3, 0.7, 0.8, 0.9, 1.0]),
    st.sampled_from([None, lambda value: value % 4 + 1]),
)
def test_prefix_filtering_misses_nothing(lists, threshold, weight):
    def size(values):
        return sum(map(weight, values)) if weight else len(values)

    kept, expected = [], []
    for index, values in enumerate(map(set, lists)):
        scores = [(other, size(values & held) / size(values | held)) for other, held in kept]
        expected.append(next((each for each in scores if each[1] >= threshold), (NO_MATCH, 0)))
        if expected[-1][0] == NO_MATCH:
            kept.append((index, values))
    assert list(zip(*matches_of(lists, threshold, weight), strict=True)) == expected


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(0, 2), max_size=12), max_size=6), st.integers(1, 6))
def test_shingles_are_equal_exactly_when_their_words_are(documents, size):
    words, first = hashed(documents)
    own = np.diff(first)
    hashes, offsets = shingle_hashes(words, first, own, own > 0, size)
    found = [set(hashes[start:end]) for start, end in itertools.pairwise(offsets)]
    expected = [shingle_set(words, size) if words else set() for words in documents]
    assert [len(one & other) for one in found for other in found] == [
        len(one & other) for one in expected for other in expected
    ]


@pytest.mark.parametrize("threshold", [0.05, 0.3, 0.5, 0.8, 0.95, 1.0])
def test_a_pair_at_the_threshold_is_proposed_99_times_in_100(threshold):
    band = band_size(threshold)
    assert chance_of_proposal(threshold, band) >= 0.99
    random, lists = Random(4), []
    for _ in range(3_000):
        union = [random.getrandbits(60) for _ in range(100)]
        own = (100 - round(100 * threshold)) // 2
        lists += [union[own:], union[: round(100 * threshold) + own]]
    shingles, offsets = hashed(lists)
    signatures = minima(shingles.astype(np.uint32), offsets[:-1], offsets[1:])
    keys = band_keys(signatures.astype(np.uint16), band)
    assert (keys[0::2] == keys[1::2]).any(axis=1).mean() >= 0.99
