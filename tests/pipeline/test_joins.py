import pytest

from spark_jobs.pipeline.joins import join_by_shuffle
from spark_jobs.pipeline.shuffle import Shuffle


@pytest.mark.parametrize("how", ["inner", "left"])
def test_a_join_by_shuffle_pairs_the_rows_whose_keys_are_equal(spark, tmp_path, how):
    keys = [("a b", "c"), ("a", "b c"), *((f"{number}", "x") for number in range(40))]
    large = [(*key, f"{key} {copy}") for key in keys[:-5] for copy in range(2)]
    notes = {key: [number] for number, key in enumerate(keys) if number % 3 == 0}
    joined = join_by_shuffle(
        spark.createDataFrame(large, "one string, two string, text string"),
        spark.createDataFrame(
            [(*key, note) for key, note in notes.items()], "one string, two string, note array<int>"
        ),
        ["one", "two"],
        how,
        Shuffle(5, 2, str(tmp_path)),
    )
    expected = [(*row, notes.get(row[:2])) for row in large if how == "left" or row[:2] in notes]
    assert sorted(map(tuple, joined.collect())) == sorted(expected)


def test_the_rows_of_one_key_can_come_as_lists(spark, tmp_path):
    marks = [(key, mark) for key in range(30) for mark in range(key % 4)]
    joined = join_by_shuffle(
        spark.range(30),
        spark.createDataFrame(marks, "id long, marks long"),
        ["id"],
        "left",
        Shuffle(40, 2, str(tmp_path)),
        as_lists=True,
    )
    found = {key: own and sorted(own) for key, own in joined.collect()}
    assert found == {key: list(range(key % 4)) or None for key in range(30)}
