"""Words to ids and back, reading the vocabulary a row group at a time."""

from collections.abc import Callable, Iterable
from itertools import takewhile
from math import inf
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.kernels.arrays import Array, to_numpy
from spark_jobs.results.arrow_values import numbers, scalar, strings
from spark_jobs.results.output import OutputFolder
from spark_jobs.results.ranking import Ranking, best_rows
from spark_jobs.results.table_reader import Condition, RowGroup, between, in_parallel, one_of


class Entry(NamedTuple):
    word_id: int
    occurrences: int
    doc_count: int


class Vocabulary:
    def __init__(self, folder: OutputFolder) -> None:
        self._table = folder.table("vocabulary", build="ngrams")
        self.size = folder.manifests["vocabulary"].rows
        """Ids are dense from 0 up to this."""

    def entries(self, words: Iterable[str]) -> dict[str, Entry]:
        """The entries of the words that occur. Removing a batch leaves words with a count of 0."""
        wanted = strings(set(words))
        found: list[dict] = []
        if len(wanted):
            places = np.argsort(self._table.bounds("word_id")[0])
            frequent_first = [self._table.row_groups[place] for place in places]

            def read(group: RowGroup) -> pa.Table | None:
                return group.read_where([one_of("word", wanted)], "word_id", "count", "doc_count")

            def lacks_some(_: RowGroup) -> bool:
                return len(found) < len(wanted)

            # Most words are in the first row group, which is worth a try on its own.
            for groups in (frequent_first[:1], frequent_first[1:]):
                for rows in filter(None, in_parallel(read, takewhile(lacks_some, groups))):
                    found += rows.to_pylist()
        return {
            row["word"]: Entry(row["word_id"], row["count"], row["doc_count"])
            for row in found
            if row["count"]
        }

    def ids_where(self, holds: Callable[[pa.ChunkedArray], pa.ChunkedArray]) -> tuple[Array, int]:
        """The ids of the words that pass a test, and their occurrences together."""
        return self._ids(Condition("word", holds), self._table.row_groups, "word_id", "count")

    def ids_with_count(self, least: int) -> tuple[Array, int]:
        groups = self._table.groups_between("count", least, inf)
        return self._ids(between("count", least), groups, "word_id")

    def commonest(self, limit: int) -> list[tuple[str, int]]:
        rows = best_rows(self._table, Ranking("count", "word", limit), [between("count", 1)])
        return [(row["word"], row["count"]) for row in rows]

    def words(self) -> pa.StringArray:
        """All words, by id. One that left with its batch is null."""
        parts = in_parallel(lambda group: group.read("word_id", "word"), self._table.row_groups)
        rows = pa.concat_tables(list(parts) or [self._table.schema.empty_table()])
        places = np.zeros(self.size, np.int32)
        places[to_numpy(rows["word_id"])] = np.arange(len(rows), dtype=np.int32)
        return rows["word"].combine_chunks().take(numbers(places))

    def spellings(self, ids: pa.Array) -> pa.StringArray:
        known = pa.concat_tables(self._table.rows_with("word_id", ids.unique(), "word"))
        return known["word"].take(pc.index_in(ids, known["word_id"])).combine_chunks()

    def decode(self, ngrams: pa.ListArray) -> pa.StringArray:
        """Each list of ids as its words, joined by a space."""
        words = self.spellings(ngrams.values)
        return pc.binary_join(pa.ListArray.from_arrays(ngrams.offsets, words), scalar(" "))

    def _ids(self, wanted: Condition, groups: list[RowGroup], *columns: str) -> tuple[Array, int]:
        found = [*filter(None, in_parallel(lambda it: it.read_where([wanted], *columns), groups))]
        ids = np.concatenate([np.empty(0, np.int32), *(to_numpy(it["word_id"]) for it in found)])
        return ids, sum(int(to_numpy(rows["count"]).sum()) for rows in found)
