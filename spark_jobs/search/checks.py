"""`check` for a whole table of texts. The kernels are the same, and shuffles replace the seeks."""

from functools import partial
from itertools import pairwise
from operator import itemgetter

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.corpus.tables import DOCUMENT_KEY, DOCUMENTS, SEGMENTS
from spark_jobs.pipeline.mapping import Rows, map_each, union
from spark_jobs.pipeline.plugins.tokenizer import load_stored_tokenizer
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.storage.other_output import OtherOutput
from spark_jobs.pipeline.tables import Table, columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.search.alignment import Passage
from spark_jobs.search.options import AgainstOptions, CheckOptions, settings_of
from spark_jobs.search.pairs import passages_of
from spark_jobs.search.pieces import Pieces
from spark_jobs.search.proposals import Rules, propose_sources
from spark_jobs.search.readings import Readings
from spark_jobs.search.shingles import cut_into_pieces, map_pieces
from spark_jobs.search.sides import count_ignored_words
from spark_jobs.search.signatures import signatures_of
from spark_jobs.search.stored import open_index
from spark_jobs.search.tables import (
    PIECE_COLUMNS,
    PIECES,
    SIGNATURE_KINDS,
    SIGNATURES,
    TERMS,
)
from spark_jobs.search.templates import template_shingles
from spark_jobs.search.verdict import (
    OFFSETS,
    Tally,
    across_readings,
    conclude,
    matching_signatures,
)
from spark_jobs.search.weighing import Weigher
from spark_jobs.text.rules import as_read

_SOURCE = columns(
    doc_id="string",
    batch="string",
    source="string",
    coverage="double",
    signatures=pa.list_(pa.string()),
    passages=pa.list_(pa.struct(dict.fromkeys(OFFSETS, pa.int64()))),
)
_COLUMNS = columns(
    doc_id="string",
    batch="string",
    words="int64",
    ignored_words="int64",
    coverage="double",
    borrowed="bool",
    boilerplate="double",
    source_count="int64",
    source_count_is_exact="bool",
    sources=pa.list_(pa.struct(_SOURCE)),
)
CHECKS = Table("checks", _COLUMNS, prune_by=("batch",), distinct=("doc_id",))

_TALLIED = ("ignored_words", "boilerplate_words", "incomplete_pieces")
_QUERIES = pa.schema([*PIECE_COLUMNS, ("ignored_words", pa.int64())])


@stage(reads=[DOCUMENTS, SEGMENTS], writes=[CHECKS], scope="batch", version=2)
def check_documents(
    documents: DataFrame,
    segments: DataFrame | None,
    place: AgainstOptions,
    options: CheckOptions,
    work: Workspace,
) -> DataFrame:
    """The run's documents in; what each borrows from another output's index out."""
    index = open_index(place, work)
    manifest = index.manifests[PIECES.name]
    load_stored_tokenizer(manifest.settings)
    words, size = settings_of(as_read(manifest.settings, manifest.text_rules))
    readings = Readings(index.manifests[DOCUMENTS.name], lambda: _languages(index.read(DOCUMENTS)))
    template = template_shingles(options.ignore, readings.languages, words, size)
    rules = Rules(words, size, template, options)

    languages = _languages(documents)
    known = list(filter(readings.has, languages))
    is_known = F.coalesce(F.col("language").isin(known), F.lit(False)) if known else F.lit(False)

    def read_as(reading: int, language: str | None) -> DataFrame:
        """Only the first reading has the documents whose own language decides."""
        relabelled = F.when(is_known, F.col("language")).otherwise(F.lit(language).cast("string"))

        def chosen(rows: DataFrame) -> DataFrame:
            return rows.where(~is_known | F.lit(not reading)).withColumn("language", relabelled)

        split = None if segments is None else chosen(segments)
        return _checked(chosen(documents), split, index, rules, work)

    if len(known) == len(languages) or len(readings.languages) == 1:
        return read_as(0, readings.languages[0])
    findings = union(
        [
            read_as(reading, language).withColumn("reading", F.lit(reading))
            for reading, language in enumerate(readings.languages)
        ]
    )
    of_texts = findings.groupBy(*DOCUMENT_KEY).agg(
        F.collect_list(F.struct(*findings.columns)).alias("findings")
    )
    return map_each(of_texts.select("findings"), partial(_combined, options=options), _COLUMNS)


def _combined(texts: pa.RecordBatch, options: CheckOptions) -> pa.Table:
    in_order = (sorted(each, key=itemgetter("reading")) for each in texts["findings"].to_pylist())
    return pa.Table.from_pylist([across_readings(each, options) for each in in_order], _COLUMNS)


def _languages(documents: DataFrame) -> list[str | None]:
    return [row[0] for row in documents.select("language").distinct().collect()]


def _checked(
    documents: DataFrame,
    segments: DataFrame | None,
    index: OtherOutput,
    rules: Rules,
    work: Workspace,
) -> DataFrame:
    pieces = cut_into_pieces(documents, segments, rules.words, rules.size, work)
    pieces = map_pieces(pieces, partial(_with_ignored_words, rules=rules), _QUERIES, work)
    queries = work.keep(pieces.withColumn("query", F.xxhash64(*DOCUMENT_KEY, "piece")))
    proposals = work.keep(propose_sources(queries, index, rules, work))
    passages = passages_of(queries, proposals, index, rules, work)

    signature = F.struct(*SIGNATURE_KINDS.names).alias("signature")
    of_sources = index.read(SIGNATURES).select(
        F.col("doc_id").alias("source_id"), F.col("batch").alias("source_batch"), signature
    )
    is_its_source = (F.col("passage.doc_id") == F.col("source_id")) & (
        F.col("passage.batch") == F.col("source_batch")
    )
    found = (
        passages.join(of_sources, is_its_source, "inner")
        .groupBy(*DOCUMENT_KEY)
        .agg(F.collect_list(F.struct("passage", "signature")).alias("found"))
    )
    tallies = (
        queries.join(proposals, "query", "left")
        .groupBy(*DOCUMENT_KEY)
        .agg(*(F.sum(name).alias(name) for name in _TALLIED))
    )
    weigher = Weigher.load(index.read(TERMS), index.manifests[TERMS.name].rows, work)
    has_long_documents = not queries.where(~F.col("is_whole")).isEmpty()
    texts = (
        signatures_of(queries, weigher, has_long_documents)
        .select(*DOCUMENT_KEY, "words", signature)
        .join(found, DOCUMENT_KEY, "left")
        .join(tallies, DOCUMENT_KEY, "left")
    )
    findings = partial(_findings, options=rules.options)
    return map_each(texts, findings, _COLUMNS)


def _with_ignored_words(pieces: pa.Table, rules: Rules) -> Rows:
    shingles, first = Pieces.of(pieces).shingles(rules.size)
    counts = [
        count_ignored_words(shingles[start:end], rules.template, rules.size)
        for start, end in pairwise(first)
    ]
    return pieces.append_column("ignored_words", [counts])


def _findings(texts: pa.RecordBatch, options: CheckOptions) -> pa.Table:
    rows = []
    for text in texts.to_pylist():
        found = {Passage(**each["passage"]): each["signature"] for each in text["found"] or []}
        ignored, boilerplate, incomplete = (text[name] or 0 for name in _TALLIED)
        tally = Tally(text["words"], ignored, boilerplate, is_complete=not incomplete)
        finding = conclude(found, tally, options)
        signatures = {(passage.doc_id, passage.batch): found[passage] for passage in found}
        for source in finding["sources"]:
            of_source = signatures[source["doc_id"], source["batch"]]
            source["signatures"] = matching_signatures(text["signature"], of_source)
        rows.append(text | finding)
    return pa.Table.from_pylist(rows, _COLUMNS)
