"""The levels of a text as tables. Each row has its parent's id, and offsets into its document."""

from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from spark_jobs.corpus.levels.numbering import numbered_segments
from spark_jobs.corpus.levels.rows import LONGEST_TEXT, unit_pieces, word_rows
from spark_jobs.corpus.levels.units import UNITS, Unit
from spark_jobs.corpus.tables import DOCUMENT_KEY, DOCUMENTS, SEGMENTS, segment_bytes
from spark_jobs.pipeline.engines import field_of_each
from spark_jobs.pipeline.mapping import map_chunks
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import Level, Table, columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.options import WordOptions


def _level(level: Level, ids: list[str], content: str) -> Table:
    numbers = dict.fromkeys([*ids, "start", "end"], "int64")
    return Table(
        f"{level}s",
        columns(doc_id="string", batch="string", **numbers, **{content: "string"}),
        prune_by=("batch",),
        distinct=("text",),
        level=level,
    )


PARAGRAPHS = _level("paragraph", ["paragraph_id"], "text")
SENTENCES = _level("sentence", ["paragraph_id", "sentence_id"], "text")
WORDS = _level("word", ["sentence_id", "position"], "word")


@stage(reads=[DOCUMENTS, SEGMENTS], writes=[PARAGRAPHS], scope="batch")
def list_paragraphs(documents: DataFrame, segments: DataFrame | None, work: Workspace) -> DataFrame:
    return _list_units("paragraph", PARAGRAPHS, documents, segments, work)


@stage(reads=[DOCUMENTS, SEGMENTS], writes=[SENTENCES], scope="batch")
def list_sentences(documents: DataFrame, segments: DataFrame | None, work: Workspace) -> DataFrame:
    return _list_units("sentence", SENTENCES, documents, segments, work)


@stage(reads=[DOCUMENTS, SEGMENTS], writes=[WORDS], scope="batch")
def list_words(
    documents: DataFrame, segments: DataFrame | None, options: WordOptions, work: Workspace
) -> DataFrame:
    texts = numbered_segments(documents, segments, work, words=options).drop("layout")
    # A word's row is many times the size of the word.
    chunk_bytes = segment_bytes(work.task_memory) // 4
    return map_chunks(texts, partial(word_rows, options=options), WORDS.schema, "text", chunk_bytes)


def _list_units(
    unit: Unit, table: Table, documents: DataFrame, segments: DataFrame | None, work: Workspace
) -> DataFrame:
    texts = numbered_segments(documents, segments, work, UNITS).drop("layout")
    cut, chunk_bytes = partial(unit_pieces, unit=unit), segment_bytes(work.task_memory)
    whole = map_chunks(texts.where(~F.col("split")), cut, table.schema, "text", chunk_bytes)
    if segments is None:
        return whole
    assert table.schema is not None
    with_spaces = table.schema.remove(len(table.schema) - 1).append(pa.field("spaced", pa.string()))
    pieces = map_chunks(texts.where("split"), cut, with_spaces, "text", chunk_bytes)
    return whole.unionByName(_stitched(pieces))


def _stitched(pieces: DataFrame) -> DataFrame:
    ids = [name for name in ("paragraph_id", "sentence_id") if name in pieces.columns]
    unit = Window.partitionBy(*DOCUMENT_KEY, *ids)
    length = F.max("end").over(unit) - F.min("start").over(unit)
    is_needed = (length <= LONGEST_TEXT) & (F.col("start") < F.max("end").over(unit))
    units = (
        pieces.withColumn("piece", F.when(is_needed, F.struct("start", "spaced")))
        .groupBy(*DOCUMENT_KEY, *ids)
        .agg(
            F.min("start").alias("start"),
            F.max("end").alias("end"),
            F.sort_array(F.collect_list("piece")).alias("pieces"),
        )
    )
    joined = F.array_join(field_of_each("pieces", "spaced"), "")
    text = F.substr(joined, F.lit(1), F.col("end") - F.col("start"))
    return units.withColumn("text", F.when(F.size("pieces") > 0, text)).drop("pieces")
