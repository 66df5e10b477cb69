"""The table `clean`: the input's own rows, less the removals, with the cuts applied."""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.cleaning.own_rows import as_columns, rows_to_write
from spark_jobs.cleaning.tables import CLEAN, CLEAN_DUPLICATES, CUTS, REMOVALS
from spark_jobs.corpus.chunks import text_bytes
from spark_jobs.corpus.tables import DOCUMENT_KEY, DOCUMENTS
from spark_jobs.pipeline.joins import join_by_shuffle
from spark_jobs.pipeline.mapping import Rows, map_each, union
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.sources.columns import FIELD_GAP
from spark_jobs.sources.rows.input_rows import INPUT_ROWS
from spark_jobs.sources.rows.shapes import Shape
from spark_jobs.sources.rows.text_fields import rewrite_texts, rows_with_text_fields

Span = tuple[int, int]


@stage(reads=[INPUT_ROWS, DOCUMENTS, CLEAN_DUPLICATES, CUTS, REMOVALS], writes=[CLEAN])
def write_clean(
    input_rows: DataFrame,
    documents: DataFrame,
    _duplicates: DataFrame,
    cuts: DataFrame,
    removals: DataFrame,
    work: Workspace,
) -> DataFrame:
    """Without cuts, a new batch changes no verdict of steps 1 to 3, and only adds its rows."""
    verdicts = [work.manifest(CLEAN_DUPLICATES)]
    verdicts += [work.manifest(CUTS)] if work.manifest(CUTS).rows else []
    stored, shape = rows_to_write(input_rows, CLEAN, verdicts, work)

    spans = cuts.select(*DOCUMENT_KEY, F.col("start").alias("starts"), F.col("end").alias("ends"))
    # A removal stands as a cut without a start.
    fates = union([spans, removals.select(*DOCUMENT_KEY)])
    rows = rows_with_text_fields(stored, documents, shape, work)
    shuffle = work.shuffle(text_bytes(work))
    rows = join_by_shuffle(rows, fates, DOCUMENT_KEY, "left", shuffle, as_lists=True)

    def cleaned(batch: pa.RecordBatch) -> Rows:
        starts, is_kept = batch["starts"], np.ones(len(batch), np.bool_)
        is_kept[starts.value_parent_indices().filter(starts.flatten().is_null())] = False
        return {"row": _with_cuts_applied(batch.filter(is_kept), shape)}

    return as_columns(map_each(rows, cleaned, columns(row=shape.arrow_type)))


def _with_cuts_applied(rows: pa.RecordBatch, shape: Shape) -> pa.Array:
    changed = np.flatnonzero(rows["starts"].is_valid())
    if not len(changed):
        return rows["row"]
    with_cuts = rows.take(changed)
    starts, ends = with_cuts["starts"].to_pylist(), with_cuts["ends"].to_pylist()

    def rewrite(index: int, texts: list[str]) -> list[str]:
        # Cuts never overlap, so their starts and ends have the same order.
        return cut_fields(texts, [*zip(sorted(starts[index]), sorted(ends[index]), strict=True)])

    places = np.arange(len(rows))
    places[changed] = len(rows) + np.arange(len(changed))
    return pa.concat_arrays([rows["row"], rewrite_texts(with_cuts, shape, rewrite)]).take(places)


def cut_fields(texts: list[str], cuts: list[Span]) -> list[str]:
    """`cuts` ascend, and count in the text that these fields make together."""
    remaining, origin, upcoming = [], 0, 0
    for text in texts:
        end, own = origin + len(text), []
        while upcoming < len(cuts) and cuts[upcoming][0] < end:
            if cuts[upcoming][1] > origin:
                own.append((max(cuts[upcoming][0] - origin, 0), cuts[upcoming][1] - origin))
            if cuts[upcoming][1] > end:
                break
            upcoming += 1
        remaining.append(_cut(text, own) if own else text)
        origin = end + len(FIELD_GAP)
    return remaining


def _cut(text: str, cuts: list[Span]) -> str:
    """A cut that does not follow white space leaves a space, so that no two words join."""
    pieces, copied = [], 0
    for start, end in cuts:
        pieces += [text[copied:start], " " if start and not text[start - 1].isspace() else ""]
        copied = end
    remaining = "".join([*pieces, text[copied:]])
    return "" if remaining.isspace() else remaining
