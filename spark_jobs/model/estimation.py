"""Interpolated modified Kneser-Ney, as Heafield et al. (2013) estimate it.

They sort the n-grams three times. Here the n-grams stay in suffix order, which suits adjusting and
interpolating. Only questions cross the shuffle: for the sums of contexts, and for spellings.
"""

import secrets
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.counting.options import LengthOptions
from spark_jobs.counting.public import MARKERS, Lexicon, escaped
from spark_jobs.counting.tables import VOCABULARY
from spark_jobs.errors import RunError, UserError
from spark_jobs.kernels.arrays import Array, unpack
from spark_jobs.kernels.hash_tables import empty_table, insert, look_up, number_keys
from spark_jobs.kernels.messages import MESSAGES, Arrays, Message, joined, partitioned, split_first
from spark_jobs.model.blocks import Block, counts_of_counts
from spark_jobs.model.contexts import ContextSums, questions_of
from spark_jobs.model.discounts import UNITS_PER_COUNT, estimate_discounts
from spark_jobs.model.interpolation import Answers, Smoothing, model_rows
from spark_jobs.model.memory import for_exchanges, opaque
from spark_jobs.model.options import EstimationOptions
from spark_jobs.model.tables import MODEL, MODEL_COUNTS
from spark_jobs.pipeline.mapping import Rows, map_chunks
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.options import AnalysisOptions, WordOptions

_BYTES_PER_NGRAM = 80
_BYTES_PER_WORD = 64


@stage(reads=[MODEL_COUNTS, VOCABULARY], writes=[MODEL])
def estimate_model(
    blocks: DataFrame,
    vocabulary: DataFrame,
    lengths: LengthOptions,
    options: EstimationOptions,
    _words: WordOptions,
    _analysis: AnalysisOptions,
    work: Workspace,
) -> DataFrame:
    """Blocks of counts in; a row of text for each n-gram out.

    `_words` and `_analysis` go into the manifest, where scoring compares them with its own.
    """
    order, work = lengths.n.longest, for_exchanges(work)
    totals = _Totals.of(blocks, order)
    discounts, fallen_back = estimate_discounts(
        totals.counts_of_counts, may_fall_back=options.discount_fallback
    )
    prune = options.prune or [0]
    thresholds = np.array([0, *prune, *prune[-1:] * (order - len(prune))], np.int64)
    words = vocabulary.where(F.col("count") > int(thresholds[1])).count() + len(MARKERS)
    work.stats["order"], work.stats["words"] = order, words
    work.stats["discounts"] = (discounts[1:, 1:] / UNITS_PER_COUNT).tolist()
    work.stats["notes"] = _notes(order, options, fallen_back)

    ids = work.manifest(VOCABULARY).rows + len(MARKERS)
    shuffle = work.shuffle(totals.ngrams * _BYTES_PER_NGRAM + ids * _BYTES_PER_WORD)
    smoothing = Smoothing(discounts, thresholds, words - 1)
    steps = _Estimation(totals, smoothing, ids, shuffle.partitions, secrets.randbits(64))

    words_by_id, buffer_bytes = vocabulary.select("word_id", "word"), work.task_memory // 16
    spellings = map_chunks(words_by_id, steps.spellings, MESSAGES, None, buffer_bytes)
    tries = blocks.select("range", "block", "trie")
    questions = map_chunks(tries, steps.ask, MESSAGES, "trie", size=0)
    answers = shuffle.exchange(
        [spellings, questions], steps.answer, first="spellings", passing={"block"}
    )
    return shuffle.exchange([answers], steps.interpolate, MODEL.schema)


@dataclass(frozen=True)
class _Totals:
    """The blocks' tallies, added up. The driver holds a few values for each block."""

    ngrams: int
    contexts: int
    counts_of_counts: Array
    numbers: dict[tuple[int, int], int]
    """A number for each `range` and `block`."""

    edge_counts: list[list[int]]
    """For each block, the whole adjusted counts of its edges."""

    @classmethod
    def of(cls, blocks: DataFrame, order: int) -> "_Totals":
        rows = sorted(blocks.drop("trie").collect(), key=lambda row: (row.range, row.block))
        if not rows:
            raise UserError(
                "The corpus has no words, so there is nothing to estimate a model from."
            )
        edges: Counter[tuple[int, ...]] = Counter()
        for edge in (edge for row in rows for edge in row.edges):
            edges[tuple(edge.ids)] += edge.adjusted
        lengths, adjusted = np.array([*map(len, edges)], np.uint8), np.array([*edges.values()])
        inner = np.sum([row.counts_of_counts for row in rows], axis=0).reshape(order + 1, -1)
        return cls(
            ngrams=sum(row.ngrams for row in rows),
            contexts=1 + sum(row.contexts for row in rows),  # The empty one is no n-gram.
            counts_of_counts=inner + counts_of_counts(lengths, adjusted, order),
            numbers={(row.range, row.block): number for number, row in enumerate(rows)},
            edge_counts=[[edges[tuple(edge.ids)] for edge in row.edges] for row in rows],
        )


@dataclass(frozen=True)
class _Estimation:
    """The kernels on the sides of the two shuffles. A block's number is the key of its answers."""

    totals: _Totals
    smoothing: Smoothing
    ids: int
    partitions: int
    seed: int
    """Of the contexts' hashes. No result depends on it, and another run gets another."""

    def spellings(self, vocabulary: pa.Table) -> Iterator[Message]:
        ids = vocabulary["word_id"].to_numpy().astype(np.uint64) + np.uint64(len(MARKERS))
        words = escaped(vocabulary["word"].combine_chunks().cast(pa.string()))
        return partitioned("spellings", self._partition_of(ids), {"ids": ids, "words": words})

    def ask(self, row: pa.Table) -> Iterator[Message]:
        number = self.totals.numbers[row["range"][0].as_py(), row["block"][0].as_py()]
        trie = unpack(row["trie"], np.uint8)[0]
        block = self._read(number, trie)
        questions = questions_of(block, self.smoothing.discounts, self.seed, self.partitions)
        table = empty_table(min(len(block.ids), self.ids))
        ids = number_keys(table, block.ids.astype(np.uint64))[1]
        ids = ids[ids >= len(MARKERS)]
        ids = ids[np.argsort(self._partition_of(ids), kind="stable")]
        cuts = np.searchsorted(self._partition_of(ids), np.arange(1, self.partitions))
        for partition, its_ids in enumerate(np.split(ids, cuts)):
            question = questions.by_partition[partition] | {"ids": its_ids}
            if any(map(len, question.values())):
                yield Message(partition, "question", question | {"block": np.array([number])})
        places = {"contexts": questions.context_places, "own": questions.own_places, "trie": trie}
        yield Message(number, "block", {name: opaque(each) for name, each in places.items()})

    def answer(self, partition: int, messages: Iterator[Message]) -> Iterator[Message]:
        vocabulary, rest = split_first("spellings", messages)
        if not (questions := [message.arrays for message in rest]):
            return
        words = vocabulary.get("words", pa.array([], pa.string()))
        places = _places(vocabulary.get("ids", np.empty(0, np.uint64)))
        sums = ContextSums(questions)
        for question, (weights, own_weights) in zip(questions, sums.answers(), strict=True):
            answer = {
                "partition": np.array([partition]),
                "weights": weights,
                "own_weights": own_weights,
                "ids": question["ids"],
                "words": words.take(look_up(places, question["ids"])),
            }
            yield Message(int(question["block"][0]), "answer", answer)
        yield Message(0, "tally", {"contexts": np.array([len(sums)])})

    def interpolate(self, number: int, messages: Iterator[Message]) -> Iterator[Rows]:
        by_kind: dict[str, list[Arrays]] = {}
        for message in messages:
            by_kind.setdefault(message.kind, []).append(message.arrays)
        if number == 0 and joined(by_kind["tally"])["contexts"].sum() != self.totals.contexts:
            raise RunError(
                "Two contexts of the model got the same hash, by a rare chance. Run again; "
                "finished tables are kept."
            )
        (sent,) = by_kind["block"]
        block = self._read(number, sent["trie"].view(np.uint8))
        answered = joined(sorted(by_kind.pop("answer"), key=lambda each: each["partition"][0]))
        ids = np.concatenate([np.arange(len(MARKERS), dtype=np.uint64), answered["ids"]])
        answers = Answers(
            answered["weights"],
            sent["contexts"].view(np.uint32),
            answered["own_weights"],
            sent["own"].view(np.uint32),
            Lexicon.of(pa.concat_arrays([pa.array(MARKERS), answered["words"]])),
            look_up(_places(ids), block.ids.astype(np.uint64)),
        )
        return model_rows(block, answers, self.smoothing)

    def _read(self, number: int, trie: Array) -> Block:
        return Block.read(trie, self.smoothing.thresholds, self.totals.edge_counts[number])

    def _partition_of(self, ids: Array) -> Array:
        return ids.view(np.int64) % self.partitions


def _places(ids: Array) -> Array:
    """A table from each id to its index."""
    table = empty_table(len(ids))
    insert(table, ids, np.arange(len(ids), dtype=np.uint64))
    return table


def _notes(order: int, options: EstimationOptions, fallen_back: list[int]) -> list[str]:
    pruning = "only --prune has left n-grams out" if options.prune else "--prune makes it smaller"
    notes = [f"The model has order {order}. --min-count never applies to it; {pruning}."]
    if fallen_back:
        lengths = ", ".join(f"{length}-grams" for length in fallen_back)
        notes.append(f"The model's {lengths} have the fixed discounts 0.5, 1 and 1.5.")
    return notes
