"""The tables, from documents that tiny task memory cuts into segments."""

import random
from collections import Counter, defaultdict

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import spark_jobs
from spark_jobs.errors import UserError
from spark_jobs.lattice.patterns import count_matches
from tests.corpora import rows_of, write_corpus
from tests.lattice.listing import assert_close, edges_of, expected_ngrams
from tests.lattice.test_walking import counted, matched

BUILD = ["lattice", "lemma_ngrams", "patterns"]
SENTENCES = {
    "ru": ["Мама мыла новую раму большого окна", "Белые стены" + " " * 90 + "старого дома"],
    "en": ["She saw the old book leaves", "New York has tall buildings"],
    "ja": ["外国人参政権 は 東京都 API で まつ", "山田太郎が設定ファイルを読む"],
}
CHOSEN = {code: random.Random(4).choices(each, k=90) for code, each in SENTENCES.items()}
TEXTS = {code: ("。" if code == "ja" else ". ").join(each) for code, each in CHOSEN.items()}
TEXTS |= {"ru-short": "Новые рамы. Новые рамы", "en-empty": "", "en-null": None}


@pytest.fixture(scope="module")
def output(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lattice")
    write_corpus(folder / "in", TEXTS, 2, tongue=[name[:2] for name in TEXTS])
    spark_jobs.run(folder / "in", folder / "out", BUILD, language="tongue", task_memory="64k")
    assert {name for (name,) in rows_of(folder / "out", "segments", "doc_id")} == set(SENTENCES)
    return folder / "out"


@pytest.mark.oracle
def test_the_lattice_is_that_of_whole_documents(output):
    names = "sentence_id", "start", "end", "form", "lemma", "tag", "weight"
    wanted = [
        (doc_id, *(edge[name] for name in names))
        for doc_id, text in TEXTS.items()
        for edge in edges_of(text, doc_id[:2])
    ]
    assert sorted(rows_of(output, "lattice", "doc_id", *names)) == sorted(wanted)
    assert max(sentence for _, sentence, *_ in wanted) == 89


def test_ngrams_cross_segments_but_not_sentences(output):
    wanted = Counter()
    for doc_id, text in TEXTS.items():
        sentences = defaultdict(list)
        for edge in edges_of(text, doc_id[:2]):
            sentences[edge["sentence_id"]].append(edge)
        alike = Counter()
        example = {}
        for edges in sentences.values():
            key = tuple((edge["form"], edge["weight"]) for edge in edges)
            alike[key] += 1
            example[key] = edges
        for key, times in alike.items():
            counts = expected_ngrams(example[key], 3)
            wanted.update({ngram: times * count for ngram, count in counts.items()})
    rows = rows_of(output, "lemma_ngrams", "n", "ngram", "expected_count")
    assert all(length == len(ngram.split()) for length, ngram, _ in rows)
    assert_close({ngram: count for _, ngram, count in rows}, wanted, 1e-6)


def test_matches_cross_segments_and_are_counted(output):
    names = "pattern", "sentence_id", "start", "end", "phrase", "lemmas", "weight"
    wanted = [
        (doc_id, *(row[name] for name in names))
        for doc_id, text in TEXTS.items()
        for row in matched([text], doc_id[:2], "terms", "names", least_weight=0.001)
    ]
    assert sorted(rows_of(output, "pattern_matches", "doc_id", *names)) == sorted(wanted)

    counts = {(row["pattern"], row["lemmas"]): row for row in rows_of(output, "pattern_counts")}
    assert {term: row["count"] for term, row in counts.items()} == Counter(
        (row[1], row[6]) for row in wanted
    )
    frame = counts["terms", "новый рама"]
    assert (frame["phrase"], frame["doc_count"]) == ("новую раму", 2)
    weights = [row[7] for row in wanted if row[6] == "новый рама"]
    assert frame["expected_count"] == pytest.approx(sum(weights))


def test_boundary_stop_words_and_min_count(spark, tmp_path):
    source = write_corpus(tmp_path / "in", {"a": "Мама. Мыла и раму\nмама мыла. " * 3})
    options = {"n": 2, "boundary": "line", "stop_words": "builtin", "min_count": 2}
    spark_jobs.run(source, tmp_path / "out", ["lemma_ngrams"], language="ru", **options)
    unbroken = ["мама мыла", "мама мыла мама мыла", "мама мыла мама мыла", "мама мыла"]
    wanted = {ngram: count for ngram, count in counted(unbroken, "ru", 2).items() if " " in ngram}
    frequent = {ngram: count for ngram, count in wanted.items() if count >= 2}
    assert 0 < len(frequent) < len(wanted)
    assert dict(rows_of(tmp_path / "out", "lemma_ngrams", "ngram", "expected_count")) == frequent


@pytest.mark.slow
def test_an_empty_batch_then_batches_that_share_an_id(spark, tmp_path):
    output = tmp_path / "out"
    for batch, text in enumerate(["", "новая книга", "новую книгу"]):
        source = write_corpus(tmp_path / f"in-{batch}", {"a": text})
        spark_jobs.run(source, output, BUILD, language="ru", batch=f"b{batch}")
        assert set(rows_of(output, "lattice", "batch")) == {
            (f"b{each + 1}",) for each in range(batch)
        }
    assert rows_of(output, "pattern_counts", "lemmas", "count", "doc_count") == [
        ("новый книга", 2, 2)
    ]


@pytest.mark.parametrize(
    ("options", "cause"), [({"language": "fi"}, "no analyser"), ({"n": "1-9"}, "at most 8")]
)
def test_impossible_options_are_refused_before_any_work(spark, tmp_path, options, cause):
    source = write_corpus(tmp_path / "in", {"a": "sana"})
    with pytest.raises(UserError, match=cause):
        spark_jobs.run(source, tmp_path / "out", BUILD, **options)
    assert not (tmp_path / "out" / "documents").exists()


def test_a_large_vocabulary_of_terms_is_counted(spark, tmp_path):
    terms = 20_000
    matches = [
        {"pattern": "NP", "lemmas": f"term {row % terms}", "weight": 0.5, "batch": "default"}
        | {"phrase": "rare" if row < terms else "usual"}
        | {"doc_id": f"{'manuals/' * 12}chapter-{row % (2 * terms)}"}
        for row in range(3 * terms)
    ]
    pq.write_table(pa.Table.from_pylist(matches), file := tmp_path / "matches.parquet")
    counts = count_matches.function(spark.read.parquet(str(file))).toArrow().drop_columns("lemmas")
    each = {"pattern": "NP", "phrase": "usual", "count": 3, "expected_count": 1.5, "doc_count": 2}
    assert counts.to_pylist() == [each] * terms
