"""Two days of text, and the tables that a clean run makes of them, worked out by brute force."""

from collections import Counter
from random import Random

from pytest import approx

from spark_jobs.results.output import OutputFolder
from tests import oracles
from tests.corpora import rows_of, zipf_words
from tests.model_oracles import kneser_ney

# At this size the long documents are split, so that the first stage writes two tables.
TASK_MEMORY = ["--task-memory", "256k"]
BUILD = ["--build", "ngrams", "duplicates", "clean", "model", "--discount-fallback"]
OPTIONS = [*BUILD, *TASK_MEMORY]
NOT_BY_DEFAULT = ("clean", "removals", "model")

_COLUMNS = {
    "documents": ("batch", "doc_id"),
    "vocabulary": ("word", "word_id", "count", "doc_count"),
    "ngrams": ("ngram", "n", "count", "doc_count"),
    "minhashes": ("batch", "doc_id"),
    "duplicates": ("batch", "doc_id", "kept_batch", "kept_id", "similarity", "kind"),
    "removals": ("batch", "doc_id", "reason"),
    "clean": ("text",),
    "model": ("ngram", "log_prob", "backoff"),
}


def _text(seed, words):
    return " ".join(zipf_words(Random(seed), words, vocabulary=600))


_PAGE = _text(1, 120)
FIRST_DAY = {"page": _PAGE, "edited": f"{_PAGE} café", "long": _text(2, 2_500), "short": "ёлка"}
SECOND_DAY = {"page": _text(3, 90), "copy": _PAGE, "long": _text(4, 2_500), "new": "a new day"}


def clean_tables(batches):
    """`batches` is {batch: {id: text}}, in order of arrival."""
    documents, word_ids = [], {}
    for batch, texts in batches.items():
        in_order = [((batch, doc_id), words) for doc_id, words in oracles.in_keep_order(texts)]
        documents += in_order
        frequency = Counter(word for _, words in in_order for word in words)
        for word in sorted(frequency, key=lambda word: (-frequency[word], word)):
            word_ids.setdefault(word, len(word_ids))
    counts = oracles.ngram_counts([[words] for _, words in documents], 1, 3)
    duplicates = oracles.duplicates(documents)
    model = kneser_ney([words for _, words in documents], 3, fallback=True) if documents else {}
    tables = {
        "documents": [key for key, _ in documents],
        "vocabulary": [(word, word_id, *counts[word,]) for word, word_id in word_ids.items()],
        "ngrams": [(" ".join(ngram), len(ngram), *both) for ngram, both in counts.items()],
        "minhashes": [key for key, _ in documents],
        "duplicates": [(*key, *kept, *how) for key, (kept, *how) in duplicates.items()],
        "removals": [(*key, kind) for key, (*_, kind) in duplicates.items()],
        "clean": [(text,) for key, text in texts_of(batches).items() if key not in duplicates],
        "model": [
            (" ".join(ngram), *(approx(weight, abs=2e-6) for weight in weights))
            for ngram, weights in model.items()
        ],
    }
    return {name: sorted(rows) for name, rows in tables.items()}


def offered_tables(output):
    """The tables that the product's readers take for current."""
    folder = OutputFolder(output)
    return {
        name: sorted(rows_of(output, name, *columns))
        for name, columns in _COLUMNS.items()
        if folder.has(name)
    }


def stored_texts(output):
    texts = {(row["batch"], row["doc_id"]): row["text"] for row in rows_of(output, "documents")}
    if OutputFolder(output).has("segments"):
        for batch, doc_id, _, text in sorted(
            rows_of(output, "segments", "batch", "doc_id", "segment", "text")
        ):
            texts[batch, doc_id] = (texts.get((batch, doc_id)) or "") + text
    return texts


def texts_of(batches):
    return {(batch, key): text for batch, texts in batches.items() for key, text in texts.items()}


def assert_as_a_clean_run(output, batches, without=()):
    expected = {name: rows for name, rows in clean_tables(batches).items() if name not in without}
    assert offered_tables(output) == expected
    assert stored_texts(output) == texts_of(batches)
    folder = OutputFolder(output)
    for name, record in folder.manifests.items():
        assert folder.has(name) and record.rows == len(rows_of(output, name)), name
