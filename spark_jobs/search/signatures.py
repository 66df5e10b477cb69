"""TF·IDF and signatures: the stored term counts, weighed by the corpus as it is now.

Nearly every document is one piece, and one kernel call sees all of it. The pieces of a longer one
are added up by Spark first.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from spark_jobs.corpus.tables import DOCUMENT_KEY
from spark_jobs.kernels.arrays import offsets_of
from spark_jobs.pipeline.mapping import Rows, map_each, union
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.search import signing
from spark_jobs.search.pieces import KEY_BITS, PIECE_WORDS, Pieces
from spark_jobs.search.shingles import key_range
from spark_jobs.search.tables import PIECES, SIGNATURE_COLUMNS, SIGNATURES, STATISTICS, TERMS, TFIDF
from spark_jobs.search.weighing import Weigher

_NAMES = columns(batch="string", doc_id="string")
_WEIGHED = pa.schema([*_NAMES, *columns(word="string", count="int64"), *STATISTICS])
_SENTENCES = pa.schema([*_NAMES, *columns(length="int64", weight="double", hash="int64")])
_FREQUENCIES = columns(
    batch="string",
    doc_id="string",
    word=pa.list_(pa.string()),
    tf=pa.list_(pa.float64()),
    idf=pa.list_(pa.float64()),
)
_BYTES_PER_DOCUMENT = 512
_COUNT_COLUMNS = [*DOCUMENT_KEY, "piece", "words", "terms", "counts"]
_PASSED_ON = [*DOCUMENT_KEY, "key", "words", "crc32", "md5"]


@stage(reads=[PIECES, TERMS], writes=[TFIDF])
def weigh_documents(pieces: DataFrame, terms: DataFrame, work: Workspace) -> DataFrame:
    """Term counts in; a row for each word of each document out, in no order."""
    weigher = Weigher.load(terms, work.manifest(TERMS).rows, work)
    # A row for each document crosses from Python, not its id again for every word.
    whole = weigher.map(
        pieces.where("is_whole").select(*_COUNT_COLUMNS), _frequencies, _FREQUENCIES
    )
    rows = whole.select(*DOCUMENT_KEY, F.inline(F.arrays_zip("word", "tf", "idf")))
    if work.manifest(TERMS).stats["has_long_documents"]:
        long = _long_term_counts(pieces, weigher).join(
            _long_documents(pieces), DOCUMENT_KEY, "inner"
        )
        frequency = (F.col("count") / F.col("words")).alias("tf")
        rows = rows.unionByName(long.select(*DOCUMENT_KEY, "word", frequency, "idf"))
    return rows.withColumn("tfidf", F.col("tf") * F.col("idf"))


@stage(reads=[PIECES, TERMS], writes=[SIGNATURES])
def sign_pieces(pieces: DataFrame, terms: DataFrame, work: Workspace) -> DataFrame:
    """Pieces in; one row a document out, by key."""
    manifest = work.manifest(TERMS)
    weigher = Weigher.load(terms, manifest.rows, work)
    signatures = signatures_of(pieces, weigher, manifest.stats["has_long_documents"])
    shuffle = work.shuffle(work.manifest(PIECES).rows * _BYTES_PER_DOCUMENT)
    partition = key_range(F.col("key"), shuffle.tasks)
    return shuffle.sort(signatures, partition, SIGNATURE_COLUMNS, ["key"])


def signatures_of(pieces: DataFrame, weigher: Weigher, has_long_documents: bool) -> DataFrame:
    pieces = pieces.drop("source", "spans")
    whole = weigher.map(pieces.where("is_whole"), _sign_whole, SIGNATURE_COLUMNS)
    if not has_long_documents:
        return whole
    count, is_stop_word = F.col("count"), F.col("is_stop_word")
    words = _shortlist(
        _long_term_counts(pieces, weigher).where(~is_stop_word),
        [count, count * F.col("idf"), count * F.col("ridf")],
        "word",
        signing.TOP_WORDS,
        F.coalesce("bit", F.lit(signing.NO_BIT)) != signing.NO_BIT,
    )
    sentences = _shortlist(
        weigher.map(pieces.where(~F.col("is_whole")), _sentences, _SENTENCES),
        [F.col("length"), F.col("weight")],
        "hash",
        signing.TOP_SENTENCES,
        F.lit(False),
    )
    long = (
        _long_documents(pieces)
        .join(words.withColumnRenamed("items", "known"), DOCUMENT_KEY, "left")
        .join(sentences.withColumnRenamed("items", "sentences"), DOCUMENT_KEY, "left")
    )
    signed = map_each(long, _sign_long, SIGNATURE_COLUMNS)
    return union([whole, signed])


def _long_documents(pieces: DataFrame) -> DataFrame:
    """`_PASSED_ON`, for the document as a whole."""
    last = pieces.where(~F.col("is_whole") & F.col("md5").isNotNull())
    piece = F.col("piece").cast("long")
    whole = {
        "words": piece * PIECE_WORDS + F.col("words"),
        "key": F.pmod(F.col("key") - piece, F.lit(2**KEY_BITS)),
    }
    return last.withColumns(whole).select(*_PASSED_ON)


def _long_term_counts(pieces: DataFrame, weigher: Weigher) -> DataFrame:
    of_long = pieces.where(~F.col("is_whole")).select(*_COUNT_COLUMNS)
    of_a_word = weigher.map(of_long, _term_counts, _WEIGHED).groupBy(
        *DOCUMENT_KEY, "word", *STATISTICS.names
    )
    return of_a_word.agg(F.sum("count").alias("count"))


def _shortlist(
    items: DataFrame, weights: Sequence[Column], tie: str, top: int, is_needed: Column
) -> DataFrame:
    """In `items`, the few of each document that can bear on its signatures."""
    for weight in weights:
        by_weight = Window.partitionBy(*DOCUMENT_KEY).orderBy(weight.desc(), tie)
        is_needed |= F.row_number().over(by_weight) <= top
    item = F.struct(*(name for name in items.columns if name not in DOCUMENT_KEY))
    needed = items.withColumn("is_needed", is_needed).where("is_needed")
    return needed.groupBy(*DOCUMENT_KEY).agg(F.collect_list(item).alias("items"))


def _frequencies(pieces: Pieces, known: pa.Table) -> Rows:
    values = {
        "word": pieces.spellings.take(pieces.terms),
        "tf": pieces.counts() / pieces.rows["words"].to_numpy()[pieces.piece_of_term()],
        "idf": known["idf"].to_numpy()[pieces.terms],
    }
    lists = {name: pa.ListArray.from_arrays(pieces.first_term, values[name]) for name in values}
    return _columns(pieces.rows, DOCUMENT_KEY) | lists


def _term_counts(pieces: Pieces, known: pa.Table) -> Rows:
    names = pieces.rows.select(DOCUMENT_KEY).take(pieces.piece_of_term())
    counted = known.take(pieces.terms).append_column("count", [pieces.counts()])
    return _columns(names, DOCUMENT_KEY) | _columns(counted, counted.column_names)


def _sentences(pieces: Pieces, known: pa.Table) -> Rows:
    found = signing.weigh_sentences(pieces, known)
    piece = np.repeat(np.arange(len(pieces.rows)), np.diff(found.first))
    names = _columns(pieces.rows.select(DOCUMENT_KEY).take(piece), DOCUMENT_KEY)
    return names | {"length": found.length, "weight": found.weight, "hash": found.hash}


def _sign_whole(pieces: Pieces, known: pa.Table) -> Rows:
    words = pieces.rows["words"].to_numpy()
    return (
        _columns(pieces.rows, _PASSED_ON)
        | signing.word_signatures(known, pieces.terms, pieces.counts(), pieces.first_term, words)
        | signing.sentence_signatures(signing.weigh_sentences(pieces, known))
    )


def _sign_long(documents: pa.RecordBatch) -> Rows:
    known, sentences = (
        pa.Table.from_struct_array(documents[name].flatten()) for name in ("known", "sentences")
    )
    first_term, first_sentence = (
        offsets_of(documents[name].value_lengths().fill_null(0).to_numpy())
        for name in ("known", "sentences")
    )
    counts, words = known["count"].to_numpy(), documents["words"].to_numpy()
    weighed = (sentences[name].to_numpy() for name in ("length", "weight", "hash"))
    return (
        _columns(documents, _PASSED_ON)
        | signing.word_signatures(known, np.arange(len(known)), counts, first_term, words)
        | signing.sentence_signatures(signing.Sentences._make([*weighed, first_sentence]))
    )


def _columns(rows: pa.Table | pa.RecordBatch, names: Sequence[str]) -> dict[str, object]:
    return {name: rows[name] for name in names}
