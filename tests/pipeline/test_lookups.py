from random import Random

import pytest

from spark_jobs.pipeline.lookups import look_up_lists
from spark_jobs.pipeline.shuffle import Shuffle


@pytest.mark.oracle
def test_each_row_gets_the_entries_that_it_asked_for_in_its_own_order(spark, tmp_path):
    random = Random(3)
    entries = {f"w{number}": (number, number / 4) for number in range(0, 60, 2)}
    asked = {
        (batch, number): [f"w{random.randrange(60)}" for _ in range(number % 7)]
        for batch in ("a", "b")
        for number in range(40)
    } | {("c", 0): None}
    asking = spark.createDataFrame(
        [(*key, words) for key, words in asked.items()],
        "batch string, number long, asked array<string>",
    )
    table = spark.createDataFrame(
        [(word, *values) for word, values in entries.items()], "word string, id int, weight double"
    )
    known = {key: [word for word in words or () if word in entries] for key, words in asked.items()}

    for columns, entry_of in (
        (["word", "id"], lambda word: entries[word][0]),
        (table.columns, lambda word: (word, *entries[word])),
    ):
        shuffle = Shuffle(5, 2, str(tmp_path))
        rows = look_up_lists(asking, ["batch", "number"], table.select(columns), "word", shuffle)
        expected = [(*key, [*map(entry_of, words)]) for key, words in known.items() if words]
        assert sorted(map(tuple, rows.collect())) == sorted(expected)
