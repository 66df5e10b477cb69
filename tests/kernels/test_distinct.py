from collections import Counter
from itertools import groupby

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spark_jobs.kernels import distinct

ROWS = st.lists(st.tuples(*[st.sampled_from([-(2**31), -1, 0, 1, 2**31 - 1])] * 3))


@given(ROWS, st.integers(1, 3), st.sampled_from([np.int32, np.int64]))
def test_keys_are_numbered_in_order_of_first_appearance(rows, width, dtype):
    keys = [row[:width] for row in rows]
    matrix = np.array(rows, dtype).reshape(-1, 3)[:, :width]
    found, codes = distinct.number_distinct(matrix)
    expected = list(dict.fromkeys(keys))
    assert [*map(tuple, found)] == expected
    assert codes.tolist() == [expected.index(key) for key in keys]
    assert [keys[place] for place in distinct.examples_of(codes)] == expected
    places = distinct.places_among(matrix, found[:2]).to_pylist()
    assert places == [code if code < 2 else None for code in codes]


def test_sums_are_exact_beyond_what_a_float_holds():
    sums = distinct.sums_by(np.array([1, 0, 1]), np.array([2**60, 5, 1]))
    assert sums.tolist() == [5, 2**60 + 1]


@given(ROWS.map(sorted))
def test_runs_of_sorted_rows(rows):
    begins = distinct.begins_run(*np.array(rows).reshape(-1, 3).T)
    assert begins.sum() == len(Counter(rows))
    expected = [place for _, run in groupby(rows) for place, _ in enumerate(run)]
    assert distinct.places_in_run(begins).tolist() == expected
