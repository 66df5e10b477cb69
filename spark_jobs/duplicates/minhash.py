"""Kernels: shingles, digests, MinHash signatures and LSH bands. Stored tables depend on these."""

import numpy as np

from spark_jobs.arrays import Array, kernel, mix

SIGNATURE_VALUES = 128
NO_MINIMUM = 0xFFFFFFFF

# A pair of similarity s shares a band of r values with chance s^r, and one of b bands with
# chance 1 - (1 - s^r)^b. The default threshold, 0.8, gets 21 bands of 6: 99.8% at the threshold.
_CHANCE_AT_THRESHOLD = 0.995

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_SEEDS = mix.py_func(np.arange(1, 2 * SIGNATURE_VALUES + 1, dtype=np.uint64) * _GOLDEN)  # type: ignore[attr-defined]
_MASKS, _MULTIPLIERS = (_SEEDS.astype(np.uint32) | np.uint32(1)).reshape(2, -1)


@kernel
def shingle_hashes(
    words: Array, first: Array, own: Array, begins_document: Array, size: int
) -> tuple[Array, Array]:
    """The hash of each run of `size` word hashes, and each text's offset among them.

    Runs start at the first `own[i]` words of text i; the rest only complete them. A document
    that is shorter than `size` has one shingle, all its words.
    """
    shingles = np.empty(len(words), np.uint64)
    offsets = np.zeros(len(first), np.int64)
    leaving_factor = np.uint64(1)
    for _ in range(size):
        leaving_factor *= _GOLDEN
    found = 0
    for text in range(len(own)):
        start, end = first[text], min(first[text + 1], first[text] + own[text] + size - 1)
        rolling = np.uint64(0)
        for word in range(start, end):
            rolling = rolling * _GOLDEN + words[word]
            if word - start >= size:
                rolling -= words[word - size] * leaving_factor
            is_whole_document = word == end - 1 and begins_document[text]
            if word - start >= size - 1 or is_whole_document:
                shingles[found] = mix(rolling)
                found += 1
        offsets[text + 1] = found
    return shingles[:found], offsets


@kernel
def digests(words: Array, first: Array, own: Array, words_before: Array) -> Array:
    """128 bits for each text's word sequence. Those of a document's segments combine by XOR."""
    halves = np.zeros((2, len(own)), np.uint64)
    for text in range(len(own)):
        high = low = np.uint64(0)
        for index in range(own[text]):
            word, place = words[first[text] + index], np.uint64(words_before[text] + index + 1)
            placed = mix(word + place * _GOLDEN)
            high, low = high ^ placed, low ^ mix(placed + word)
        halves[0, text], halves[1, text] = high, low
    return halves


@kernel
def minima(shingles: Array, offsets: Array) -> Array:
    """For each text, its smallest shingle under each of the signature's permutations."""
    smallest = np.full((len(offsets) - 1, SIGNATURE_VALUES), NO_MINIMUM, np.uint32)
    for text in range(len(smallest)):
        of_text = np.full(SIGNATURE_VALUES, NO_MINIMUM, np.uint32)
        for shingle in shingles[offsets[text] : offsets[text + 1]]:
            short = np.uint32(shingle)
            for value in range(SIGNATURE_VALUES):
                permuted = np.uint32(np.uint32(short ^ _MASKS[value]) * _MULTIPLIERS[value])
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
            key = np.uint64(index + 1) * _GOLDEN
            for value in range(index * band, (index + 1) * band):
                key = mix(key ^ np.uint64(signatures[document, value]))
            keys[document, index] = key
    return keys
