from random import Random

import pytest

import spark_jobs
from tests import oracles
from tests.corpora import rows_of, write_corpus


def found_duplicates(output):
    rows = rows_of(output, "duplicates", "doc_id", "kept_id", "similarity", "kind")
    assert len({row[0] for row in rows}) == len(rows)
    return {doc_id: tuple(rest) for doc_id, *rest in rows}


def run_on(folder, texts, **options):
    spark_jobs.run(write_corpus(folder / "in", texts, 3), folder / "out", ["duplicates"], **options)
    return found_duplicates(folder / "out")


def words(name, start, end):
    return " ".join(f"{name}{index}" for index in range(start, end))


def edited(random, text, edits):
    changed = text.split()
    for _ in range(edits):
        changed[random.randrange(len(changed))] = f"x{random.getrandbits(40)}"
    return " ".join(changed)


@pytest.mark.oracle
def test_the_cases_that_trip_other_tools(spark, tmp_path):
    chinese = "".join(map(chr, range(0x4E00, 0x4E00 + 200)))
    texts = {
        "cat1": "cat",
        "dog": "dog",
        "cat2": "Cat!",
        "empty1": "",
        "empty2": "",
        "null": None,
        "dots1": "...",
        "dots2": "...",
        "A": words("c", 0, 100),
        "B": words("c", 8, 108),
        "C": words("c", 16, 116),
        "copy of B": words("c", 8, 108),
        "row1": "Total 12 34 56",
        "row2": "Total 12 34 57",
        "zh1": chinese,
        "zh2": chinese[:100] + "龍" + chinese[101:],
        "loop1": "p q " * 20,
        "loop2": "p q " * 10,
        "sum": "What is 12 + 4",
        "difference": "What is 12 - 4",
        "plus": "I use C++",
        "sharp": "I use C#",
    }
    found = run_on(tmp_path, texts)
    assert found == oracles.duplicates(oracles.in_keep_order(texts))
    assert {key: (kept, kind) for key, (kept, _, kind) in found.items()} == {
        "cat2": ("cat1", "exact"),
        "B": ("A", "near"),
        "copy of B": ("A", "near"),
        "zh2": ("zh1", "near"),
        "loop2": ("loop1", "near"),
    }

    spark_jobs.run(None, tmp_path / "out", ["duplicates"], threshold=1)
    assert found_duplicates(tmp_path / "out") == {
        "cat2": ("cat1", 1.0, "exact"),
        "copy of B": ("B", 1.0, "exact"),
        "loop2": ("loop1", 1.0, "near"),
    }


def test_pairs_just_below_the_threshold_give_an_empty_table(spark, tmp_path):
    texts = {}
    for pair in range(200):  # 110 shared shingles of 200: 0.55
        texts |= {f"a{pair}": words(f"p{pair}x", 0, 159), f"b{pair}": words(f"p{pair}x", 45, 204)}
    assert run_on(tmp_path, texts, threshold=0.6) == {}
    tables = spark_jobs.run(None, tmp_path / "out", ["duplicates"], threshold=0.6)
    assert {"doc_id", "kept_id", "kept_batch", "similarity", "kind"} < {
        *tables["duplicates"].columns
    }


@pytest.mark.oracle
def test_groups_and_documents_too_large_for_a_task(spark, tmp_path):
    random = Random(5)
    page, template, book = words("p", 0, 100), words("t", 0, 86), words("b", 0, 3_000)
    texts = {
        **{f"page{index}": edited(random, page, 1) for index in range(60)},
        **{f"form{index}": f"{template} {words(f'f{index}x', 0, 17)}" for index in range(60)},
        **{f"chain{index:02}": words("c", 6 * index, 6 * index + 100) for index in range(45)},
        "book": book,
        "reprint": book.replace(" ", "  "),
        "revised": edited(random, book, 9),
        "sparse": ("." * 900 + " ") * 4 + "cat",
        "cat": "cat",
    }
    expected = oracles.duplicates(oracles.in_keep_order(texts))
    assert expected["reprint"] == ("book", 1.0, "exact")
    assert run_on(tmp_path, texts, task_memory="128k") == expected


def test_signs_are_the_same_in_segments(spark, tmp_path):
    """Each pair differs only in white space, which moves the cuts, or in one sign."""
    rule, dots = "= " * 1500, "." * 140_000
    sums = "".join(f"{index} {'+-*/'[index % 4]} (x{index}),\n> " for index in range(250))
    texts = {
        "ruled": f"{rule}a b {rule}c {rule}",
        "ruled, tight": f"{rule}a b {rule}c {rule}".replace("= ", "="),
        "ruled, one more": f"{rule}a b {rule}c {rule}=",
        "sums": sums,
        "sums, spaced": sums.replace(" ", "   "),
        "sums, one changed": sums.replace("100 +", "100 %"),
        "dots": f"so{dots} on",
        "dots, as a sign": f"so{dots}on",
        "dots, none": "so on",
        "late": f"word{' ' * 3000}\n- {'> ' * 900}#",
        "late, whole": "word#",
    }
    expected = oracles.duplicates(oracles.in_keep_order(texts))
    assert {key: (kept, kind) for key, (kept, _, kind) in expected.items()} == {
        "ruled, tight": ("ruled", "exact"),
        "sums, spaced": ("sums", "exact"),
        "sums, one changed": ("sums", "near"),
        "dots, none": ("dots", "exact"),
        "late, whole": ("late", "exact"),
    }
    assert run_on(tmp_path, texts, task_memory="64k") == expected
    pieces = [text for (text,) in rows_of(tmp_path / "out", "segments", "text")]
    assert any(set(text) == {"."} for text in pieces)


@pytest.mark.slow
@pytest.mark.parametrize("shared_words", [300, 248], ids=["near copies", "a template"])
def test_a_hundred_thousand_pages_in_one_bucket(spark, tmp_path, shared_words):
    random, page = Random(6), words("p", 0, shared_words)
    if shared_words == 300:
        texts = {f"{index:06}": edited(random, page, 1) for index in range(100_000)}
        expected = dict.fromkeys(list(texts)[1:], "000000")
    else:
        texts = {f"{index}": f"{page} {words(f'u{index}x', 0, 52)}" for index in range(100_000)}
        expected = {}
    assert {key: row[0] for key, row in run_on(tmp_path, texts).items()} == expected


def test_short_documents_meet_longer_ones(spark, tmp_path):
    """Up to 63 shingles are stored in place of a signature, and the fewest enter one bucket."""
    lengths = [*range(1, 13), *range(65, 71)]
    texts = {f"{n}+{more}": words(f"n{n}x", 0, n + more) for n in lengths for more in (0, 1)}
    texts |= {"loop": "p q " * 50, "tiny loop": "p q " * 3}
    found = run_on(tmp_path, texts)
    assert found == oracles.duplicates(oracles.in_keep_order(texts))
    assert {"tiny loop", "8+0", "67+0"} <= set(found) and "7+0" not in found
