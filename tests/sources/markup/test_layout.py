import random

import pyarrow as pa
import pytest

from spark_jobs.text.layout import LAYOUT_ARROW_TYPE, Mark, locate, slice_layout


def places(text, layout):
    columns = locate(text, layout, range(len(text)))
    return list(zip(*(column.to_pylist() for column in columns), strict=True))


def places_by_walking(text, layout):
    marks = {mark.start: mark[1:] for mark in layout}
    line, page, kind = 1, None, "prose"
    for offset, character in enumerate(text):
        line, page, kind = marks.get(offset, (line, page, kind))
        yield line, page, kind
        if character == "\n" and line:
            line += 1


@pytest.mark.parametrize("seed", range(50))
def test_locating_and_slicing_agree_with_a_walk(seed):
    rng = random.Random(seed)
    text = "".join(rng.choices("aé😀\n", k=30))
    layout = [
        Mark(start, rng.choice([None, 3, 70]), rng.choice([None, 2]), rng.choice(["code", "prose"]))
        for start in sorted(rng.sample(range(30), seed % 6))
    ]
    expected = list(places_by_walking(text, layout))
    assert places(text, layout or None) == expected
    assert places(text, pa.array([[], layout], LAYOUT_ARROW_TYPE)[1].values) == expected

    start, end = sorted(rng.sample(range(31), 2))
    sliced = slice_layout(text, layout, start, end)
    assert sliced[0].start == 0
    assert places(text[start:end], sliced) == expected[start:end]
