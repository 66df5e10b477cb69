from collections import Counter
from itertools import groupby
from random import Random

import numpy as np
import pyarrow as pa
import pytest
from nltk.metrics import BigramAssocMeasures, QuadgramAssocMeasures, TrigramAssocMeasures

from spark_jobs.counting.association.marginals import buckets_of, ngrams_of, patterns_of
from spark_jobs.counting.association.measures import scores
from spark_jobs.counting.association.window_kinds import (
    grouped_windows,
    pattern_count,
    skip_patterns,
    skipping_windows,
)
from spark_jobs.counting.options import Lengths
from spark_jobs.counting.trie import read_nodes
from spark_jobs.counting.windows import count_windows, sliding_windows
from spark_jobs.kernels.distinct import number_distinct, sums_by
from tests.association_oracles import collocation_scores, skipgram_counts


def windows_of(*rows, following=None):
    def packed(each):
        return pa.array([np.array(ids, np.int32).tobytes() for ids in each], pa.binary())

    following = following or [[]] * len(rows)
    return sliding_windows(pa.table({"ids": packed(rows), "following": packed(following)}))


def counted(windows, length):
    nodes = read_nodes(count_windows(windows, Lengths(length, length)))
    ngrams = ngrams_of(nodes, length)
    counts = zip(ngrams.counts, nodes.doc_counts[ngrams.nodes], strict=True)
    return dict(zip(zip(*ngrams.words, strict=True), counts, strict=True))


def marginals_of(ids, length):
    ngrams = ngrams_of(read_nodes(count_windows(windows_of(ids), Lengths(1, length))), length)
    marginals = []
    for pattern in patterns_of(length):
        codes = number_distinct(ngrams.keys(pattern))[1]
        marginals.append(sums_by(codes, ngrams.counts)[codes])
    return list(zip(*ngrams.words, strict=True)), np.array([*marginals, ngrams.counts])


@pytest.mark.parametrize(("words", "length", "expected"), [(5, 2, 9), (6, 3, 16)])
def test_the_number_of_skipgrams_in_a_sentence(words, length, expected):
    runs = skipping_windows(windows_of(range(words)), skip_patterns(length, 2))
    assert list(counted(runs, length).values()) == [(1, 1)] * expected


@pytest.mark.parametrize("seed", range(40))
def test_skipgrams_equal_the_definition(seed):
    random = Random(seed)
    length, skip = random.randint(1, 5), random.randint(0, 4)
    rows = [random.choices([-2, -1, *[0, 1, 2] * 4], k=random.randrange(30)) for _ in range(5)]
    documents = [
        [list(run) for is_word, run in groupby(ids, lambda each: each >= 0) if is_word]
        for ids in rows
    ]
    patterns = skip_patterns(length, skip)
    assert len(patterns) == pattern_count(length, skip)
    found = counted(skipping_windows(windows_of(*rows), patterns), length)
    assert found == skipgram_counts(documents, length, length, skip)


def test_a_grouped_window_runs_on_into_later_segments():
    windows = windows_of([1, 2], [1, 2, 3, -2, 4], following=[[3, 4], []])
    assert counted(grouped_windows(windows, np.array([7, 0]), 3), 4).keys() == {
        (7, 1, 2, 3),
        (7, 2, 3, 4),
        (0, 1, 2, 3),
    }


def test_the_log_likelihood_of_a_known_table():
    _, _, log_likelihood, dice = scores(np.array([[20], [4], [4], [2]]))
    assert log_likelihood == pytest.approx(2.4142743368, abs=1e-10)
    assert dice == 0.5


@pytest.mark.parametrize("ids", [[0] * 6 + [1], [0] * 7, [0, 1, 2]])
def test_scores_are_finite_where_cells_are_empty(ids):
    with np.errstate(all="raise"):
        assert np.isfinite(scores(marginals_of(ids, 3)[1])).all()


@pytest.mark.parametrize("length", [2, 3, 4])
def test_scores_equal_the_definition_and_nltk(length):
    ids = Random(length).choices(range(5), [9, 5, 3, 1, 1], k=400)
    table = Counter(zip(*(ids[place:] for place in range(length)), strict=False))
    ngrams, marginals = marginals_of(ids, length)
    measures = {2: BigramAssocMeasures, 3: TrigramAssocMeasures, 4: QuadgramAssocMeasures}[length]
    assert len(ngrams) == len(table)
    for ngram, ours in zip(ngrams, scores(marginals).T, strict=True):
        assert ours == pytest.approx(collocation_scores(table, ngram), abs=1e-9)
        cells = [0] * 2**length
        for other, count in table.items():
            cells[sum((other[at] != ngram[at]) << at for at in range(length))] += count
        given = measures._marginals(*cells)
        theirs = [each(*given) for each in (measures.pmi, measures.student_t)]
        assert ours[:2] == pytest.approx(theirs, abs=1e-9)
        if length == 2:
            assert ours[3] == pytest.approx(measures.dice(*given))
        if length < 4:
            assert ours[2] == pytest.approx(measures.likelihood_ratio(*given), abs=1e-9)


def test_sums_and_scores_hold_beyond_32_bits():
    sums = sums_by(np.array([0, 0]), np.array([3 * 10**9] * 2))
    assert sums.tolist() == [6 * 10**9]
    small = np.array([[20], [4], [4], [2]])
    assert scores(small * 10**12)[:, 0] == pytest.approx(scores(small)[:, 0] * [1, 1e6, 1e12, 1])


def test_the_keys_of_one_frequent_word_spread_over_all_buckets():
    keys = np.stack([np.zeros(8000, np.int32), np.arange(8000, dtype=np.int32)], axis=1)
    assert np.bincount(buckets_of(keys, 8)).max() < 1100
