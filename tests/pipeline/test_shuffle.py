import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spark_jobs.errors import RunError
from spark_jobs.kernels.messages import message_row, messages_in, partitioned
from spark_jobs.pipeline.shuffle import checked, sampling_rate


@given(st.lists(st.lists(st.tuples(st.integers(0, 2), st.sampled_from("aBé𝄞")), max_size=3)))
def test_exactly_the_streams_that_are_out_of_order_are_stopped(batches):
    rows = [row for batch in batches for row in batch]
    schema = pa.schema({"key": "int32", "word": "string"})
    stream = [
        pa.record_batch([[key for key, _ in batch], [word for _, word in batch]], schema)
        for batch in batches
    ]
    if rows == sorted(rows):
        assert sum(map(len, checked(stream, ["key", "word"]))) == len(rows)
    else:
        with pytest.raises(RunError, match="out of order"):
            list(checked(stream, ["key", "word"]))


@given(st.lists(st.tuples(st.integers(0, 300), st.integers(-(2**63), 2**63 - 1), st.text())))
def test_messages_bring_each_row_to_its_partition_unchanged(rows):
    numbers = np.array([number for _, number, _ in rows], np.int64)
    arrays = {
        "number": numbers,
        "weight": (numbers % 9 / 4).astype(np.float32),
        "hash": numbers.view(np.uint64),
        "pair": numbers.view([("low", "u4"), ("high", "i4")]),
        "text": pa.array([text for *_, text in rows], pa.string()),
    }
    sent = partitioned("rows", np.array([key for key, *_ in rows], np.int64), arrays)
    arrived = []
    for key, _, got, _ in messages_in(map(message_row, sent)):
        assert got["hash"].dtype == np.uint64 and got["pair"].dtype == arrays["pair"].dtype
        assert got["number"].tobytes() == got["hash"].tobytes() == got["pair"].tobytes()
        assert got["weight"].tolist() == (got["number"] % 9 / 4).tolist()
        pairs = zip(got["number"].tolist(), got["text"].to_pylist(), strict=True)
        arrived += [(key, *pair) for pair in pairs]
    assert arrived == sorted(rows, key=lambda row: row[0])


@pytest.mark.parametrize("ranges", [2, 100, 10_000])
def test_the_sample_keeps_any_number_of_ranges_even(ranges):
    items = ranges * 10**7
    sample = np.random.default_rng(1).random(round(items * sampling_rate(items, ranges)))
    bounds = np.quantile(sample, np.linspace(0, 1, ranges + 1))
    assert np.diff(bounds).max() < 1.6 / ranges
    assert len(sample) <= 200_000 + 100 * ranges
