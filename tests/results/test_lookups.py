import json
import os
import random
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from deltalake import DeltaTable
from Stemmer import Stemmer

import spark_jobs
from spark_jobs.results import ranking
from tests.corpora import rows_of, write_corpus
from tests.oracles import ngram_counts, plain_words


@pytest.fixture(scope="module")
def counts(texts):
    return ngram_counts([[plain_words(text)] for text in texts.values()], 1, 10)


@pytest.fixture(scope="module")
def stems(spark, tmp_path_factory):
    """2- and 3-grams of stems that occur twice or more, in two languages."""
    folder = tmp_path_factory.mktemp("stems")
    texts = {
        "a": "Running dogs chase the cats. Running dogs chase birds daily.",
        "b": "A running dog. Universities decide. Universities decide.",
        "c": "Kleine Häuser, kleines Haus.",
    }
    corpus = write_corpus(folder / "in", texts, tongue=["en", "en", "de"])
    options = {"language": "tongue", "normalize": "stem", "stop_words": "builtin", "min_count": 2}
    spark_jobs.run(str(corpus), output=str(folder / "out"), build=["ngrams"], n="2-3", **options)
    return folder / "out"


def answers(rows):
    return [(row["status"], row["count"], row["doc_count"]) for row in rows]


def test_count_finds_ngrams_in_every_block(command, output, counts):
    assert len(rows_of(output, "ngram_counts")) > 50
    asked = random.Random(6).sample(sorted(counts), 3000)
    asked += [ngram[::-1] for ngram in asked[:500]] + [("echo",) * length for length in (8, 9, 10)]
    rows = command("count", output, "--json", *map(" ".join, asked))
    assert answers(rows) == [
        ("counted", *counts[ngram]) if ngram in counts else ("never_occurs", 0, 0)
        for ngram in asked
    ]


def test_count_spells_a_phrase_as_the_corpus_was(command, output):
    rows = command(
        "count", output, "CAFE\u0301, Don’t!", "東京", "echo " * 11, "no " * 11, "--json"
    )
    assert [(row["ngram"], row["n"]) for row in rows[:2]] == [("café don't", 2), ("東 京", 2)]
    assert answers(rows) == [
        ("counted", 2, 2),
        ("counted", 1, 1),
        ("counted", 20, 1),
        ("never_occurs", 0, 0),
    ]


def test_count_is_exact_at_any_length_and_below_the_least_count(command, refusal, stems):
    expected = {
        "runs dog": ("counted", 3, 2),
        "birds": ("counted", 1, 1),
        "chased birds": ("counted", 1, 1),
        "chased fish": ("never_occurs", 0, 0),
        "running dogs chase birds": ("counted", 1, 1),
        "chase the cats": ("has_stop_word", None, None),
    }
    asking = "count", stems, "--language", "en", *expected
    assert answers(command(*asking, "--json")) == list(expected.values())
    for remark in ("never occurs", "stop word"):
        assert command(*asking).count(remark) == 1
    assert "--language: de, en" in refusal("count", stems, "kleine Häuser")
    assert command("count", stems, "kleine Häuser", "--language", "German", "--json")[0]["count"]
    stored = " ".join(Stemmer("english").stemWords(["universities", "decide"]))
    assert command("count", stems, stored, "--verbatim", "--json")[0]["count"] == 2


@pytest.mark.parametrize("by", ["count", "doc_count"])
@pytest.mark.parametrize("limit", [3, 500])
@pytest.mark.parametrize(
    ("lengths", "prefix", "contained"),
    [
        ((1, 10), "", ""),
        ((2, 2), "", ""),
        ((7, 9), "", ""),
        ((1, 10), "w1", ""),
        ((3, 3), "w1 w2", ""),
        ((1, 10), "echo " * 9, ""),
        ((4, 5), "", "w2"),
        ((1, 10), "", "unplug"),
        ((1, 10), "w3", "w1 w1"),
        ((1, 10), "", "nowhere"),
    ],
)
def test_top_equals_a_full_sort(command, output, counts, lengths, prefix, contained, limit, by):
    rows = [
        {"n": len(words), "ngram": " ".join(words), "count": count, "doc_count": docs}
        for words, (count, docs) in counts.items()
        if lengths[0] <= len(words) <= lengths[1]
        if list(words[: len(prefix.split())]) == prefix.split()
        if not contained or f" {contained} " in f" {' '.join(words)} "
    ]
    flags = ["--n", "{}-{}".format(*lengths), "--limit", limit, "--by", by, "--json"]
    flags += ["--prefix", prefix.upper()] * bool(prefix)
    flags += ["--contains", contained] * bool(contained)
    expected = sorted(rows, key=lambda row: (-row[by], row["ngram"]))[:limit]
    assert command("top", output, *flags) == expected


def test_top_holds_for_any_layout(command, output, tmp_path, monkeypatch):
    questions = [["--n", 6], ["--contains", "w4", "--n", 6, "--limit", 900], ["--prefix", "w9"]]
    before = [command("top", output, *each) for each in questions]
    shutil.copytree(output, tmp_path / "moved")
    for table in ("ngrams", "ngram_counts", "vocabulary"):
        DeltaTable(tmp_path / "moved" / table).optimize.z_order(
            ["block" if table == "ngram_counts" else "doc_count"]
        )
    monkeypatch.setattr(ranking, "_MOST_UNDECODED_ROWS", 5)
    assert [command("top", tmp_path / "moved", *each) for each in questions] == before


def test_a_suffix_array_answers_for_any_phrase(command, with_everything, texts):
    documents = sorted((doc_id, plain_words(text)) for doc_id, text in texts.items())
    expected = {
        "w1 w2": "counted",
        "echo " * 20: "counted",
        "never unplug the power": "counted",
        "the power": "counted",
        "cable the": "never_occurs",
    }
    flags = "--contexts", 4, "--width", 2, "--next-words", 3
    for row in command("count", with_everything, *expected, *flags, "--json"):
        phrase = row["phrase"].split()
        found = [
            (doc_id, start, words[max(start - 2, 0) : start], words[start + len(phrase) :][:2])
            for doc_id, words in documents
            for start in range(len(words))
            if words[start : start + len(phrase)] == phrase
        ]
        doc_count = len({doc_id for doc_id, *_ in found})
        assert answers([row]) == [(expected[row["phrase"]], len(found), doc_count)]
        assert [
            (each["doc_id"], each["position"], each["before"].split(), each["after"].split())
            for each in row["contexts"]
        ] == found[:4]
        following = Counter(sorted(after[0] for *_, after in found if after)).most_common(3)
        assert [(each["word"], each["count"]) for each in row["next_words"]] == following
    lines = command("count", with_everything, "Cable", *flags).splitlines()
    assert lines[-2:] == [
        " the data  cable  while the  data",
        "the power  cable  while the  power",
    ]


def test_collocations_of_each_length_are_ranked_apart(command, with_everything):
    rows = [
        row
        for row in rows_of(with_everything, "collocations")
        if row["ngram"].startswith("w2 ") and "w1" in row["ngram"].split() and row["count"] >= 3
    ]
    flags = "--table", "collocations", "--by", "pmi", "--prefix", "w2", "--contains", "w1"
    found = command("top", with_everything, *flags, "--min-count", 3, "--json")
    rows.sort(key=lambda row: (-row["pmi"], row["ngram"]))
    pairs, triples = ([row for row in rows if row["n"] == length][:20] for length in (2, 3))
    assert pairs and triples and found == pairs + triples


def test_status(command, output, counts, texts):
    tables = {table["name"]: table for table in command("status", output, "--json")["tables"]}
    assert (tables["documents"]["rows"], tables["ngrams"]["rows"]) == (len(texts), len(counts))
    assert tables["ngram_counts"]["settings"]["n"] == [1, 10]
    assert all(table["is_current"] and table["seconds"] > 0 for table in tables.values())
    assert "--n 1-10 --min-count 1" in command("status", output)


def test_batches_and_stale_tables(spark, command, refusal, tmp_path):
    output = tmp_path / "out"
    for batch, text in (("old", "gone for good"), ("new\x1b", "here for good")):
        corpus = write_corpus(tmp_path / batch[:3], {"a": text})
        build = ["ngrams" if batch == "old" else "vocabulary"]
        spark_jobs.run(str(corpus), output=str(output), build=build, batch=batch)
    status = command("status", output)
    assert "old, new\\x1b" in status
    assert "out of date" in status
    for asking in (["top", output], ["count", output, "for good"]):
        assert "out of date. Run with --build ngrams" in refusal(*asking)
    command("report", output, "--to", tmp_path / "page.html")
    assert 'id="ngrams"' not in (tmp_path / "page.html").read_text()

    spark_jobs.run(None, output=str(output), build=["ngrams"], remove_batch="old")
    rows = command("count", output, "gone", "for good", "--json")
    assert answers(rows) == [("never_occurs", 0, 0), ("counted", 1, 1)]


def test_wrong_calls(refusal, output, stems, tmp_path):
    assert "holds no tables" in refusal("status", tmp_path)
    assert "--build phrases" in refusal("count", output, "w1", "--contexts", 5)
    assert "no words" in refusal("count", output, "?!")
    assert "not UTF-8" in refusal("count", output, "caf\udce9")
    assert "length 11 were not counted" in refusal("top", output, "--n", 11)
    assert "length 1 were not counted" in refusal("top", stems, "--n", 1)
    assert "rising range" in refusal("top", output, "--n", "3-2")
    assert "from 1 to" in refusal("top", output, "--limit", 0)
    assert "count, doc_count" in refusal("top", output, "--by", "pmi")
    assert "--build phrases" in refusal("top", output, "--table", "phrases")
    assert "stop word" in refusal("top", stems, "--contains", "the", "--language", "en")


def test_usual_look_ups_load_nothing_heavy(output):
    script = """
import sys
from spark_jobs.cli import main
for command in (["status"], ["top"], ["top", "--prefix", "never"], ["count", "Never unplug"]):
    main([command[0], sys.argv[1], *command[1:]])
sys.exit(", ".join({"pyspark", "numba", "pandas", "pydantic"} & sys.modules.keys()) or 0)
"""
    done = subprocess.run([sys.executable, "-c", script, output], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_tokenizer_may_import_pandas(spark, tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(
        "def cut(text):\n    import pandas\n    return pandas.Series([text]).str.split('-')[0]\n"
    )
    text = "-".join(f"c{number}++" for number in range(60))
    corpus, output = write_corpus(tmp_path / "in", {"a": text}), tmp_path / "out"
    options = {"build": ["ngrams", "index"], "n": "2", "tokenizer": f"{file}:cut"}
    spark_jobs.run(str(corpus), output=str(output), **options)
    (tmp_path / "new.txt").write_text(text)

    def answer(*arguments):
        call = [sys.executable, "-c", "from spark_jobs.cli import main; main()", *arguments]
        environment = os.environ | {"SPARK_NGRAMS_TOKENIZER": f"{file}:cut"}
        return json.loads(subprocess.check_output([*call, "--json"], env=environment))[0]

    assert answer("count", output, "c1++-c2++")["count"] == 1
    assert answer("check", output, tmp_path / "new.txt")["borrowed"]
