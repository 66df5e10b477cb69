"""The exact top k rows of a table, in bounded memory."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from math import inf

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.kernels.arrays import to_numpy
from spark_jobs.results.arrow_values import scalar
from spark_jobs.results.table_reader import Condition, RowGroup, TableReader, in_parallel

_MOST_UNDECODED_ROWS = 500_000


@dataclass
class Ranking:
    """The first `limit` rows by `score` descending, then by `text`.

    Scores are cheap to read and text is not, so all scores are seen first. Only the rows that
    reach the cut-off then need their text.
    """

    score: str
    text: str
    limit: int

    def __post_init__(self) -> None:
        self.cutoff: float = -inf
        self._highest: list[np.ndarray] = []
        self._best: list[pa.Table] = []

    def see(self, scores: pa.ChunkedArray) -> None:
        if len(scores):
            seen = np.concatenate([*self._highest, to_numpy(scores)])
            if len(seen) >= self.limit:
                seen = np.partition(seen, -self.limit)[-self.limit :]
                self.cutoff = seen[0].item()
            self._highest = [seen]

    def contenders(self, rows: pa.Table) -> pa.Table:
        """The rows that may still be among the first, ties included."""
        scores = rows[self.score]
        is_open = self.cutoff == -inf
        return rows.filter(
            scores.is_valid() if is_open else pc.greater_equal(scores, scalar(self.cutoff))
        )

    def add(self, rows: pa.Table) -> None:
        if len(rows):
            rows = pa.concat_tables([*self._best, rows])
            order = [(self.score, "descending"), (self.text, "ascending")]
            order += [(name, "ascending") for name in rows.column_names]
            self._best = [rows.take(pc.select_k_unstable(rows, self.limit, order)).sort_by(order)]

    def rows(self) -> list[dict]:
        return self._best[0].to_pylist() if self._best else []


def best_rows(
    table: TableReader, ranking: Ranking, conditions: Sequence[Condition] = ()
) -> list[dict]:
    def eligible(rows: pa.Table) -> pa.Table:
        rows = ranking.contenders(rows)
        for column, holds in conditions:
            rows = rows.filter(holds(rows[column]))
        return rows

    def scores_in(group: RowGroup) -> tuple[RowGroup, pa.ChunkedArray]:
        needed = dict.fromkeys([ranking.score, *(condition.column for condition in conditions)])
        return group, eligible(group.read(*needed))[ranking.score]

    # `count` is an upper bound on `doc_count`.
    bounded_by = "count" if ranking.score == "doc_count" else ranking.score
    ceilings = dict(zip(table.row_groups, table.bounds(bounded_by)[1].tolist(), strict=True))
    likeliest_first = sorted(ceilings, key=ceilings.__getitem__, reverse=True)
    promising = takewhile(lambda group: ceilings[group] >= ranking.cutoff, likeliest_first)
    peaks = {}
    for group, scores in in_parallel(scores_in, promising):
        if len(scores):
            ranking.see(scores)
            peaks[group] = pc.max(scores).as_py()
    with_contenders = [group for group, peak in peaks.items() if peak >= ranking.cutoff]
    for rows in in_parallel(lambda group: eligible(group.read()), with_contenders):
        ranking.add(rows)
    return ranking.rows()


def best_decoded(
    parts: Iterable[pa.Table], ranking: Ranking, decode: Callable[[pa.Array], pa.Array]
) -> list[dict]:
    """For rows whose text is still word ids. Only those that reach the cut-off are decoded."""
    undecoded: list[pa.Table] = []

    def decode_contenders() -> None:
        if undecoded and len(rows := ranking.contenders(pa.concat_tables(undecoded))):
            texts = decode(rows[ranking.text].combine_chunks())
            ranking.add(rows.set_column(rows.column_names.index(ranking.text), ranking.text, texts))
        undecoded.clear()

    for rows in filter(len, parts):
        ranking.see(rows[ranking.score])
        undecoded.append(ranking.contenders(rows))
        if sum(map(len, undecoded)) > _MOST_UNDECODED_ROWS:
            decode_contenders()
    decode_contenders()
    return ranking.rows()
