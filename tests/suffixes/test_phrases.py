import random
import shutil
import subprocess
import sys
from collections import Counter

import pytest

import spark_jobs
from spark_jobs.results.output import OutputFolder
from spark_jobs.results.phrase_finder import PhraseFinder
from tests.corpora import rows_of, write_corpus, zipf_words
from tests.suffixes import brute_force

STOP_WORD = "w7"


def dense_corpus():
    """{id: lines}: long repeats, periods, copies, a split document and awkward spellings."""
    chance = random.Random(5)
    book = [word for word in zipf_words(chance, 330, 40) if word != STOP_WORD]
    corpus = {
        "one word": [["a"] * 1000],
        "book": [book],
        "book again": [book[:200], book],
        "period": [["x", "y", "z"] * 60, ["x", "y"] * 50],
        "empty": [],
        "stop words": [[STOP_WORD] * 600],
        "é": [["é", "z", "𐐨", "﨎", "é", "z"], ["𐐨", "﨎"]],
        "split": [zipf_words(chance, chance.randrange(40), 12) for _ in range(90)],
    }
    for number in range(250):
        corpus[f"short {number}"] = [zipf_words(chance, chance.randrange(9), 9) for _ in range(2)]
    return corpus


LINES = dense_corpus()
CORPUS = {
    doc_id: [[None if word == STOP_WORD else word for word in line] for line in lines]
    for doc_id, lines in LINES.items()
}


def build(folder, results, source=None, **options):
    (folder / "stop.txt").write_text(STOP_WORD)
    shape = {"boundary": "line", "stop_words": str(folder / "stop.txt"), "task_memory": "64k"}
    spark_jobs.run(source, folder / "out", results, **shape, **options)
    return folder / "out"


@pytest.fixture(scope="module")
def output(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("phrases")
    texts = {doc_id: "\n".join(map(" ".join, lines)) for doc_id, lines in LINES.items()}
    source = write_corpus(folder / "in", texts, files=3)
    return build(folder, ["phrases", "phrase_scores", "ngrams"], source, n="1-4", min_count=2)


@pytest.fixture(scope="module")
def classes():
    return brute_force.classes(CORPUS)


def assert_same_classes(rows, expected, *columns):
    found = {(row["doc_id"], row["position"], row["max_n"]): row for row in rows}
    assert len(found) == len(rows)
    assert found.keys() == expected.keys()
    for name in "phrase", "min_n", "count", "doc_count", "ridf", *columns:
        values = [found[key][name] for key in expected]
        assert values == pytest.approx([row[name] for row in expected.values()], abs=1e-9), name


@pytest.mark.oracle
def test_the_suffix_array_is_exact(output):
    found = sorted(rows_of(output, "suffix_array", "rank", "doc_id", "position", "lcp"))
    assert found == brute_force.suffix_array(CORPUS)


@pytest.mark.oracle
def test_every_class_is_exact(output, classes):
    assert_same_classes(rows_of(output, "phrases"), classes)


def test_mutual_information_is_exact(output, classes):
    assert_same_classes(rows_of(output, "phrase_scores"), classes, "mi")


def test_one_word_a_thousand_times(output):
    rows = rows_of(output, "phrases", "doc_id", "min_n", "max_n", "count")
    found = sorted(row[1:] for row in rows if row[0] == "one word")
    assert found == [(length, length, 1001 - length) for length in range(1, 1000)]


def test_ranges_stay_even_however_frequent_a_word_is(output):
    sizes = OutputFolder(output).manifests["suffix_ranges"].stats["range_sizes"]
    assert len(sizes) > 10
    assert max(sizes) < 1.2 * sum(sizes) / len(sizes) < 1000


def test_phrases_and_ngrams_agree(output):
    members = [
        (" ".join(row["phrase"].split()[:length]), row["count"], row["doc_count"])
        for row in rows_of(output, "phrases")
        for length in range(row["min_n"], min(row["max_n"], 4) + 1)
    ]
    assert sorted(members) == sorted(rows_of(output, "ngrams", "ngram", "count", "doc_count"))


def test_look_ups_match_a_scan(output):
    finder, chance = PhraseFinder(OutputFolder(output)), random.Random(1)
    suffixes = brute_force.suffixes(CORPUS)
    phrases = [
        words[: chance.choice([1, 2, 3, 300])] for words, _, _ in chance.sample(suffixes, 25)
    ]
    for phrase in [*phrases, ("absent",), ("a",) * 1001, ("𐐨",), ("0",), ("z", "a")]:
        size = len(phrase)
        found = [each for each in suffixes if each[0][:size] == phrase]
        assert finder.count(list(phrase)) == (len(found), len({each[1] for each in found}))
        following = Counter(words[size] for words, _, _ in found if len(words) > size)
        assert finder.next_words(list(phrase), 3) == following.most_common(3)
        contexts = []
        for doc_id, position in sorted(each[1:] for each in found)[:4]:
            words = [word for run in CORPUS[doc_id] for word in run]
            sides = words[:position][-5:], words[position + size :][:5]
            contexts.append(
                (doc_id, "default", position, *([*filter(None, side)] for side in sides))
            )
        assert finder.contexts(list(phrase), 4, 5) == contexts


def test_look_ups_need_no_spark():
    script = "import sys, spark_jobs.suffixes.lookup; sys.exit('pyspark' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_options_keep_frequent_long_and_maximal_phrases(output, classes, tmp_path):
    shutil.copytree(output.parent, tmp_path, dirs_exist_ok=True)
    options = {"phrase_min_count": 3, "phrase_min_words": 2, "maximal_phrases": True}
    expected = {
        key: row
        for key, row in classes.items()
        if row["count"] >= 3 and key[2] >= 2 and row["is_maximal"]
    }
    assert_same_classes(rows_of(build(tmp_path, ["phrases"], **options), "phrases"), expected)


@pytest.mark.slow
@pytest.mark.parametrize("texts", [{}, {"blank": " "}, {"stop": STOP_WORD}, {"one": "word"}])
def test_a_corpus_without_repeats(spark, tmp_path, texts):
    write_corpus(tmp_path / "in", texts)
    output = build(tmp_path, ["phrases", "phrase_scores", "passages"], source=tmp_path / "in")
    suffixes = int("one" in texts)
    assert len(rows_of(output, "suffix_array")) == suffixes
    assert PhraseFinder(OutputFolder(output)).count(["word"]) == (suffixes, suffixes)
    assert [rows_of(output, name) for name in ("phrases", "phrase_scores", "passages")] == [[]] * 3


@pytest.mark.slow
def test_an_id_in_two_batches_is_two_documents(spark, tmp_path):
    for batch in "late", "early":
        source = write_corpus(tmp_path / batch, {"same": "to be or not"})
        spark_jobs.run(source, tmp_path / "out", ["documents"], batch=batch)
    spark_jobs.run(None, tmp_path / "out", ["phrases", "passages"], passage_words=4)
    rows = rows_of(tmp_path / "out", "phrases", "batch", "count", "doc_count")
    assert rows == [("early", 2, 2)] * 4
    assert rows_of(tmp_path / "out", "passages", "batch", "words") == [("early", 4)]
    assert PhraseFinder(OutputFolder(tmp_path / "out")).count(["be", "or"]) == (2, 2)
