"""Kernels: shingles, digests, MinHash signatures and LSH bands. Stored tables depend on these."""

import numpy as np

from spark_jobs.kernels.arrays import GOLDEN, Array
from spark_jobs.kernels.compilation import kernel
from spark_jobs.kernels.hashing import mix

SIGNATURE_VALUES = 128
NO_MINIMUM = 0xFFFFFFFF

# A pair of similarity s shares a band of r values with chance s^r, and one of b bands with
# chance 1 - (1 - s^r)^b. The default threshold, 0.8, gets 21 bands of 6: 99.8% at the threshold.
_CHANCE_AT_THRESHOLD = 0.995

_SEEDS = mix.py_func(np.arange(1, 2 * SIGNATURE_VALUES + 1, dtype=np.uint64) * GOLDEN)  # type: ignore[attr-defined]
_MASKS, _MULTIPLIERS = (_SEEDS.astype(np.uint32) | np.uint32(1)).reshape(2, -1)


@kernel
def digests(words: Array, first: Array, own: Array, words_before: Array) -> Array:
    """128 bits for each text's word sequence. Those of a document's segments combine by XOR."""
    halves = np.zeros((2, len(own)), np.uint64)
    for text in range(len(own)):
        high = low = np.uint64(0)
        for index in range(own[text]):
            word, place = words[first[text] + index], np.uint64(words_before[text] + index + 1)
            placed = mix(word + place * GOLDEN)
            high, low = high ^ placed, low ^ mix(placed + word)
        halves[0, text], halves[1, text] = high, low
    return halves


@kernel
def minima(shingles: Array, starts: Array, ends: Array) -> Array:
    """For each text, its smallest uint32 shingle under each of the signature's permutations."""
    smallest = np.empty((len(starts), SIGNATURE_VALUES), np.uint32)
    of_text = np.empty(SIGNATURE_VALUES, np.uint32)
    for text in range(len(smallest)):
        of_text[:] = NO_MINIMUM
        for shingle in shingles[starts[text] : ends[text]]:
            for value in range(SIGNATURE_VALUES):
                permuted = np.uint32(np.uint32(shingle ^ _MASKS[value]) * _MULTIPLIERS[value])
                of_text[value] = min(of_text[value], permuted)
        for value in range(SIGNATURE_VALUES):
            smallest[text, value] = of_text[value]
    return smallest


def band_size(threshold: float) -> int:
    """The longest band, and so the fewest false candidates, that still finds the true ones."""
    return max(
        size
        for size in range(1, SIGNATURE_VALUES + 1)
        if chance_of_proposal(threshold, size) >= _CHANCE_AT_THRESHOLD
    )


def chance_of_proposal(similarity: float, band: int) -> float:
    return 1 - (1 - similarity**band) ** (SIGNATURE_VALUES // band)


@kernel
def band_keys(signatures: Array, band: int) -> Array:
    """For each signature, the bucket of each of its bands."""
    keys = np.empty((len(signatures), SIGNATURE_VALUES // band), np.uint64)
    for document in range(keys.shape[0]):
        for index in range(keys.shape[1]):
            key = np.uint64(index + 1)
            for value in range(index * band, (index + 1) * band):
                key = key * GOLDEN + np.uint64(signatures[document, np.uint64(value)])
            keys[document, index] = mix(key)
    return keys
