"""Skip-grams and collocation scores, written the slow and plain way."""

import math
from collections import Counter
from itertools import combinations, groupby, product


def runs_of(text, stop_words=()):
    """The runs of words in a text whose sentences are separated by blank lines."""
    return [
        list(words)
        for sentence in (text or "").split("\n\n")
        for is_stop, words in groupby(sentence.split(), lambda word: word in stop_words)
        if not is_stop
    ]


def skipgram_counts(documents, shortest, longest, skip, min_count=1):
    counts, doc_counts = Counter(), Counter()
    for runs in documents:
        found = Counter(
            (run[start], *later)
            for run in runs
            for length in range(shortest, longest + 1)
            for start in range(len(run))
            for later in combinations(run[start + 1 : start + length + skip], length - 1)
        )
        counts.update(found)
        doc_counts.update(found.keys())
    return {key: (count, doc_counts[key]) for key, count in counts.items() if count >= min_count}


def collocation_scores(table, ngram):
    """`table` has the count of every n-gram of that length. Each cell is counted, not derived."""
    cells = Counter()
    for other, count in table.items():
        cells[tuple(mine == theirs for mine, theirs in zip(ngram, other, strict=True))] += count
    total, count, places = cells.total(), table[ngram], range(len(ngram))
    sides = [
        {
            agrees: sum(size for cell, size in cells.items() if cell[place] == agrees)
            for agrees in (False, True)
        }
        for place in places
    ]
    expected = {
        cell: total * math.prod(sides[place][cell[place]] / total for place in places)
        for cell in product((False, True), repeat=len(ngram))
    }
    by_chance = expected[(True,) * len(ngram)]
    return (
        math.log2(count / by_chance),
        (count - by_chance) / math.sqrt(count),
        2 * sum(size * math.log(size / expected[cell]) for cell, size in cells.items()),
        len(ngram) * count / sum(side[True] for side in sides),
    )
