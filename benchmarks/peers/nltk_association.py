"""Skip-grams or collocations in NLTK, within lines, to Parquet."""

import argparse
import gc
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from nltk import ngrams, skipgrams
from nltk.metrics import BigramAssocMeasures, TrigramAssocMeasures

from spark_jobs.text.options import WordOptions
from spark_jobs.text.words import split_words

SKIP = 2

Document = list[list[str]]


def documents(source: str) -> Iterator[Document]:
    """Each document's lines, in the job's own words: one other word would move every score."""
    for text in pq.read_table(source)["text"].to_pylist():
        found = split_words(pa.array(text.splitlines(), pa.string()), WordOptions())
        words = found.spellings.take(found.codes).to_pylist()
        yield [words[first:end] for first, end in pairwise(found.first.tolist()) if first < end]


def count_skipgrams(corpus: list[Document], length: int) -> dict[str, list]:
    counts, doc_counts = Counter(), Counter()
    for lines in corpus:
        if length == 1:
            found = [(word,) for words in lines for word in words]
        else:
            found = [each for words in lines for each in skipgrams(words, length, SKIP)]
        counts.update(found)
        doc_counts.update(set(found))
    return {
        "ngram": list(map(" ".join, counts)),
        "count": list(counts.values()),
        "doc_count": list(map(doc_counts.get, counts)),
    }


def score_collocations(corpus: list[Document], length: int) -> dict[str, list]:
    """NLTK's finders take a word's frequency for its marginal, so these are added up here."""
    counts = Counter(each for lines in corpus for words in lines for each in ngrams(words, length))
    firsts, seconds, thirds, openings, frames, endings = (Counter() for _ in range(6))
    for ngram, count in counts.items():
        firsts[ngram[0]] += count
        seconds[ngram[1]] += count
        if length == 3:
            thirds[ngram[2]] += count
            openings[ngram[:2]] += count
            frames[ngram[::2]] += count
            endings[ngram[1:]] += count

    measures, total = BigramAssocMeasures if length == 2 else TrigramAssocMeasures, counts.total()
    scores: dict[str, list] = {"pmi": [], "t_score": [], "log_likelihood": [], "dice": []}
    for ngram, count in counts.items():
        of_words = firsts[ngram[0]], seconds[ngram[1]]
        marginals = count, of_words, total
        if length == 3:
            of_words += (thirds[ngram[2]],)
            of_pairs = openings[ngram[:2]], frames[ngram[::2]], endings[ngram[1:]]
            marginals = count, of_pairs, of_words, total
        scores["pmi"].append(measures.pmi(*marginals))
        scores["t_score"].append(measures.student_t(*marginals))
        scores["log_likelihood"].append(measures.likelihood_ratio(*marginals))
        scores["dice"].append(length * count / sum(of_words))
    return {"ngram": list(map(" ".join, counts)), "count": list(counts.values()), **scores}


RESULTS = {"skipgrams": (count_skipgrams, (1, 2, 3)), "collocations": (score_collocations, (2, 3))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("output", type=Path)
    parser.add_argument("result", choices=RESULTS)
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True)

    # Nothing here makes a cycle, and looking for them would only slow NLTK down.
    gc.disable()
    corpus = [
        [list(map(sys.intern, words)) for words in lines] for lines in documents(arguments.source)
    ]
    build, lengths = RESULTS[arguments.result]
    for length in lengths:
        pq.write_table(pa.table(build(corpus, length)), arguments.output / f"{length}.parquet")


if __name__ == "__main__":
    main()
