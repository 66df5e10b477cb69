"""What the table of groups says of a group."""

import random
from collections import Counter
from functools import cache

import pyarrow as pa
import pytest

from spark_jobs.repeats.groups import described
from spark_jobs.repeats.wordings import MOST_VARIANTS
from spark_jobs.text.options import WordOptions
from tests.oracles import plain_words
from tests.repeats.texts import edited_sentences


def describe(*groups):
    rows = [
        {"group_id": number, "sentence": sentence, "count": count}
        for number, group in enumerate(groups)
        for sentence, count in Counter(group).items()
    ]
    table = pa.Table.from_pylist(rows).append_column("language", pa.nulls(len(rows), pa.string()))
    return pa.table(described(table, WordOptions())).to_pylist()


def test_shared_words_variable_parts_and_savings():
    edited, copied = describe(
        [
            "Each function and\n  struct member has a short description.",
            "Each function has a short description.",
            "Each function has a short description.",
            "Each Macro has a short description, too.",
        ],
        ["File modification time is not updated."] * 3,
    )
    assert edited["shared_words"] == "each has a short description"
    assert edited["template"] == "each … has a short description …"
    assert edited["variable_parts"] == [
        ["function and struct member", "function", "Macro"],
        ["too", ""],
    ]
    assert (edited["size"], edited["words"], edited["words_saved"]) == (4, 28, 6 + 2 * 5)
    assert (copied["size"], copied["words_saved"], copied["variable_parts"]) == (3, 12, [])


def test_a_template_and_its_parts_give_two_wordings_back():
    @cache
    def longest(one, other):
        if not (one and other):
            return 0
        if one[0] == other[0]:
            return 1 + longest(one[1:], other[1:])
        return max(longest(one[1:], other), longest(one, other[1:]))

    pairs = [edited_sentences(random.Random(seed), 2, 6) for seed in range(300)]
    for pair, group in zip(pairs, describe(*pairs), strict=True):
        words = [tuple(plain_words(sentence)) for sentence in pair]
        assert len(group["shared_words"].split()) == longest(*words)
        pieces = group["template"].split("…")
        readings = [pieces[0]]
        for variants, piece in zip(group["variable_parts"], pieces[1:], strict=True):
            readings = [f"{start} {each} {piece}" for start in readings for each in variants]
        assert set(words) <= {tuple(plain_words(reading)) for reading in readings}


def test_a_variable_part_lists_its_first_variants():
    (group,) = describe([f"This call returns the value x{each} at once." for each in range(500)])
    assert group["variable_parts"] == [[f"x{each}" for each in range(MOST_VARIANTS)]]


@pytest.mark.parametrize(
    ("noise", "sentences"),
    [
        ("names", ["Edit src/net/core/main.c now.", "See src/net/core/main.c too."]),
        ("names", ["10 20 30 40 50 60 70", "10 20 30 40 50 60 80"]),
        ("code", ["static int start(void)\n{\n  return run(all, at, once);\n}"] * 2),
        ("heading", ["Installing the print server"] * 2),
        ("phrase", ["The last part of this book covers the print server.", "The print server"]),
        (None, ["This callback is optional.", "This callback is optional too."]),
        (
            None,
            ["Call net_core_init() before any other.", "Call net_core_exit() before any other."],
        ),
        (None, ["The print server"] + ["The last part of this book covers the print server."] * 2),
        (None, ["この関数は値を返します。", "この関数は名前を返します。"]),
    ],
)
def test_noise_is_named_and_saves_nothing(noise, sentences):
    (group,) = describe(sentences)
    assert group["noise"] == noise
    assert (group["words_saved"] > 0) == (noise is None)
