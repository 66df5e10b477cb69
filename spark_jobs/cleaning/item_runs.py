"""From test items to the runs of words that contaminate a document, less the templates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.cleaning.options import OverlapOptions
from spark_jobs.cleaning.run_filter import RunFilter, add_hashes, empty_bits, run_hashes
from spark_jobs.cleaning.tables import TEST_ITEMS, TEST_RUNS
from spark_jobs.corpus.tables import segment_bytes
from spark_jobs.kernels.arrays import Array, offsets_of
from spark_jobs.kernels.distinct import begins_run, places_in_run, sums_by
from spark_jobs.kernels.messages import (
    MESSAGES,
    Arrays,
    Message,
    arrays_in,
    arrays_of,
    by_hash_of,
    sorted_by,
    taken,
)
from spark_jobs.pipeline.mapping import (
    Results,
    Rows,
    map_chunks,
    run_tasks,
)
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.options import WordOptions
from spark_jobs.text.rules import TEXT_RULES
from spark_jobs.text.words import Words, split_words

SHORTEST_WHOLE_FIELD = 8
MOST_SHARING_ITEMS = 10
"""A run that more items share is a template,"""

LONG_FIELD = 50
"""except in a field of this many words, such as a passage with many questions."""

MOST_NAMED_ITEMS = 100
"""A long field may stand in every item of a file, and a match names only so many of them."""

_ITEMS = columns(test_file="string", item="int64", runs="int64", may_be_header="bool")
_HASHES = columns(run="int64", anchor="int64", words="int64")
_JUDGED = pa.unify_schemas(
    [TEST_RUNS.schema, columns(field="int64", position="int64", template_of="int64")]
)
_BYTES_PER_RUN = 256
_TEMPLATE_RUNS_READ, _TEMPLATES_SHOWN, _TEMPLATE_WORDS_SHOWN = 5000, 20, 40


def plain_words(texts: pa.Array | pa.ChunkedArray) -> Words:
    """Both sides are read alike, whatever the run's options and the documents' languages."""
    return split_words(texts, WordOptions())


@dataclass(frozen=True)
class _Fields:
    """The fields of some items, with the hashes of their words."""

    items: pa.Table
    words: Array
    first: Array
    first_field: Array

    @classmethod
    def of(cls, items: pa.Table) -> Self:
        words = plain_words(pc.list_flatten(items["fields"]))
        first_field = offsets_of(pc.list_value_length(items["fields"]).to_numpy())
        return cls(items, words.hashes(), words.first, first_field)

    @property
    def sizes(self) -> Array:
        return np.diff(self.first)

    def by_item(self, values: Array) -> Array:
        return np.diff(offsets_of(values)[self.first_field])

    def item_hashes(self) -> Array:
        """Equal for items whose fields have the same words, in whichever order the fields stand."""
        return self.by_item(run_hashes(self.words, self.first[:-1], self.sizes))

    def counts_whole(self, size: int) -> Array:
        """A long field needs no run of its own, as none of those inside it is a template."""
        sizes = self.sizes
        return (sizes >= SHORTEST_WHOLE_FIELD) & (sizes < max(size, LONG_FIELD)) & (sizes != size)

    def own_runs(self, size: int) -> tuple[Array, Array]:
        """The start and the length of each."""
        words_left = np.repeat(self.first[1:], self.sizes) - np.arange(len(self.words))
        starts, is_whole = np.flatnonzero(words_left >= size), self.counts_whole(size)
        lengths = np.append(np.full(len(starts), size), self.sizes[is_whole])
        return np.append(starts, self.first[:-1][is_whole]), lengths

    def hashes(self, starts: Array, lengths: Array, size: int) -> Arrays:
        anchors = np.full(len(starts), _anchor_words(size))
        return {
            "run": run_hashes(self.words, starts, lengths),
            "anchor": run_hashes(self.words, starts, anchors),
            "words": lengths,
        }


@stage(reads=[TEST_ITEMS], writes=[TEST_RUNS], version=TEXT_RULES)
def find_test_runs(test_items: DataFrame, options: OverlapOptions, work: Workspace) -> DataFrame:
    """Items in; each run out, with the items that it is a sign of."""
    work.stats["items"], size = {}, options.decontaminate_words
    if not work.manifest(TEST_ITEMS).rows:
        return work.empty(TEST_RUNS.schema)

    def mapped(kernel: Callable[[_Fields], Results], schema: pa.Schema) -> DataFrame:
        size = segment_bytes(work.task_memory)
        return map_chunks(test_items, lambda items: kernel(_Fields.of(items)), schema, None, size)

    runs = _count_items(work.keep(mapped(partial(_described, size), _ITEMS)), size, work)
    own = mapped(lambda fields: fields.hashes(*fields.own_runs(size), size), _HASHES)
    known, shuffle = filter_of(own, runs, size, work), work.shuffle(runs * _BYTES_PER_RUN)
    occurrences = mapped(partial(_occurrences, known, size, shuffle.partitions), MESSAGES)
    judged = work.keep(shuffle.exchange([occurrences], _judge, _JUDGED))
    work.stats["notes"] += _notes_on_templates(judged, test_items)
    return judged.where(F.col("template_of") == 0)


def filter_of(runs: DataFrame, count: int, size: int, work: Workspace) -> RunFilter:
    """`runs` has about `count` rows, with their `run`, `anchor` and `words`."""
    most_bytes = work.task_memory // 16

    def fill(batches: Iterator[pa.RecordBatch]) -> Rows:
        bits, lengths = empty_bits(2 * count, most_bytes), set()
        for rows in batches:
            add_hashes(bits, np.append(rows["run"], rows["anchor"]))
            lengths.update(pc.unique(rows["words"]).to_pylist())
        return {"bits": [bits.tobytes()], "lengths": [sorted(lengths)]}

    shares = run_tasks(runs, fill, columns(bits="binary", lengths=pa.list_(pa.int64())))
    filled = (np.frombuffer(share.bits, np.uint64) for share in shares)
    bits = reduce(np.bitwise_or, filled, empty_bits(2 * count, most_bytes))
    lengths = sorted({length for share in shares for length in share.lengths})
    return RunFilter(bits, _anchor_words(size), np.array(lengths, np.int64))


def _anchor_words(size: int) -> int:
    return min(size, SHORTEST_WHOLE_FIELD)


def _described(size: int, fields: _Fields) -> Rows:
    runs = np.maximum(fields.sizes - size + 1, 0) + fields.counts_whole(size)
    own = {name: fields.items[name] for name in ("test_file", "may_be_header")}
    return own | {"item": fields.item_hashes(), "runs": fields.by_item(runs)}


def _count_items(items: DataFrame, size: int, work: Workspace) -> int:
    """Note the distinct items. Returns the number of runs."""
    items = items.where((F.col("runs") > 0) | ~F.col("may_be_header"))
    by_file = items.groupBy("test_file").agg(F.count_distinct("item")).collect()
    work.stats["items"] = dict(sorted(map(tuple, by_file)))
    short = F.count_distinct(F.when(F.col("runs") == 0, F.col("item")))
    [(distinct, too_short, runs)] = items.agg(
        F.count_distinct("item"), short, F.sum("runs")
    ).collect()
    work.stats["notes"] = [
        f"Test items: {distinct:,}. Too short to check, with no field of {_anchor_words(size)} "
        f"words or more: {too_short:,}."
    ]
    return int(runs or 0)


def _occurrences(known: RunFilter, size: int, partitions: int, fields: _Fields) -> Results:
    """An item also shares another's whole field if that lies inside one of its own."""
    starts, lengths, _ = known.find(fields.words, fields.first)
    field = np.searchsorted(fields.first, starts, "right") - 1
    item = np.searchsorted(fields.first_field, field, "right") - 1
    is_whole = fields.counts_whole(size)[field] & (lengths == fields.sizes[field])
    arrays = fields.hashes(starts, lengths, size) | {
        "item": fields.item_hashes()[item],
        **arrays_of(fields.items.select(["test_file", "test_row"]).take(item)),
        "field": field - fields.first_field[item],
        "position": starts - fields.first[field],
        "is_own": (lengths == size) | is_whole,
        "is_long": fields.sizes[field] >= LONG_FIELD,
    }
    return by_hash_of("occurrences", "run", arrays, partitions)


def _judge(_: int, messages: Iterator[Message]) -> Iterator[Rows]:
    """A run has a row for each item that it names. A template has one, with its items' number."""
    rows = arrays_in(messages)
    rows["file"] = pc.rank(rows["test_file"], tiebreaker="dense").to_numpy()
    rows = sorted_by(rows, "run", "item", "file", "test_row", "field", "position")
    run = np.cumsum(begins_run(rows["run"])) - 1
    rows["sharing"] = sums_by(run, begins_run(rows["run"], rows["item"]))[run]
    counts = rows["is_own"] & ((rows["sharing"] <= MOST_SHARING_ITEMS) | rows["is_long"])
    is_template = rows["is_own"] & (sums_by(run, counts) == 0)[run]

    named = taken(rows, counts)
    named = taken(named, begins_run(named["run"], named["item"], named["file"]))
    named = sorted_by(named, "run", "file", "test_row")
    named = taken(named, places_in_run(begins_run(named["run"], named["file"])) < MOST_NAMED_ITEMS)
    yield named | {"template_of": np.zeros_like(named["run"])}

    templates = sorted_by(taken(rows, is_template), "run", "file", "test_row")
    templates = taken(templates, begins_run(templates["run"]))
    yield templates | {"template_of": templates["sharing"]}


def _notes_on_templates(judged: DataFrame, test_items: DataFrame) -> list[str]:
    """Runs that overlap, and that equally many items share, are shown as one template."""
    place = ["test_file", "test_row", "field", "position"]
    shared = judged.where(F.col("template_of") > 0).orderBy(F.desc("template_of"), *place)
    runs = shared.select("template_of", *place, "words").take(_TEMPLATE_RUNS_READ)
    templates: list[tuple[tuple, int, int]] = []
    for *field, start, words in runs:
        end = start + words
        if templates and templates[-1][0] == (*field,) and start < templates[-1][2]:
            _, start, earlier_end = templates.pop()
            end = max(end, earlier_end)
        templates.append(((*field,), start, end))
    if not (shown := templates[:_TEMPLATES_SHOWN]):
        return []
    is_shown = [
        (F.col("test_file") == file) & (F.col("test_row") == row) for (_, file, row, _), *_ in shown
    ]
    holders = test_items.where(reduce(lambda one, other: one | other, is_shown)).collect()
    fields = {(each.test_file, each.test_row): each.fields for each in holders}
    notes = [f"Templates, ignored as more than {MOST_SHARING_ITEMS} test items share them:"]
    for (items, file, row, field), start, end in shown:
        words = plain_words(pa.array([fields[file, row][field]]))
        spelled = words.spellings.take(words.codes[start:end][:_TEMPLATE_WORDS_SHOWN]).to_pylist()
        more = " …" * (end - start > _TEMPLATE_WORDS_SHOWN)
        notes.append(f"  {' '.join(spelled)}{more} ({items:,} items, first in {file})")
    if rest := len(templates) - len(shown):
        notes.append(f"  and {'at least ' * (len(runs) == _TEMPLATE_RUNS_READ)}{rest:,} more")
    return notes
