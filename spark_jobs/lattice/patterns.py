"""The tables of lexico-syntactic patterns: their matches, and how often each term matched."""

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from spark_jobs.corpus.levels.numbering import numbered_segments
from spark_jobs.corpus.levels.units import sentence_of_word
from spark_jobs.corpus.tables import DOCUMENT_KEY, DOCUMENTS, SEGMENTS
from spark_jobs.kernels.arrays import Array, strings_from
from spark_jobs.lattice.automaton import Automaton
from spark_jobs.lattice.building import build_lattice
from spark_jobs.lattice.chunks import map_lattice_texts, overlapping, own_atoms
from spark_jobs.lattice.matching import find_matches
from spark_jobs.lattice.options import PatternOptions, parse_patterns
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import Table, columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.options import WordOptions
from spark_jobs.text.segmenters import unwrapped
from spark_jobs.text.spelling import spell
from spark_jobs.text.words import Words

_BYTES_PER_ORIGIN = 8192
_SPACES = r"[\t-\r\x85\pZ]"
_WEIGHT_DIGITS = 12

_MATCH_COLUMNS = columns(
    doc_id="string",
    batch="string",
    sentence_id="int64",
    start="int64",
    end="int64",
    pattern="string",
    phrase="string",
    lemmas="string",
    weight="float64",
)
PATTERN_MATCHES = Table(
    "pattern_matches", _MATCH_COLUMNS, prune_by=("batch",), distinct=("start", "end")
)
PATTERN_COUNTS = Table(
    "pattern_counts",
    columns(
        pattern="string",
        lemmas="string",
        phrase="string",
        count="int64",
        expected_count="float64",
        doc_count="int64",
    ),
    distinct=("lemmas", "phrase"),
)


@stage(reads=[DOCUMENTS, SEGMENTS], writes=[PATTERN_MATCHES], scope="batch")
def match_patterns(
    documents: DataFrame, segments: DataFrame | None, options: PatternOptions, work: Workspace
) -> DataFrame:
    """A row for each pattern and each span that may fit it, nested or overlapping."""
    automata = {name: Automaton(each) for name, each in parse_patterns(options.patterns).items()}
    least_weight, most_origins = options.match_weight, work.task_memory // _BYTES_PER_ORIGIN

    def match(chunk: pa.Table) -> Iterator[pa.Table]:
        return match_rows(chunk, automata, least_weight, most_origins)

    texts = overlapping(numbered_segments(documents, segments, work), segments, work)
    return map_lattice_texts(texts, match, _MATCH_COLUMNS, work)


@stage(reads=[PATTERN_MATCHES], writes=[PATTERN_COUNTS])
def count_matches(matches: DataFrame) -> DataFrame:
    """A row for each pattern and sequence of lemmas, with its most frequent wording."""
    term = ["pattern", "lemmas"]
    # Decimals add up alike in any order.
    weight = F.col("weight").cast(f"decimal({_WEIGHT_DIGITS + 1}, {_WEIGHT_DIGITS})")
    wordings = matches.groupBy(*term, "phrase").agg(
        F.count("*").alias("count"), F.sum(weight).alias("weight")
    )
    # No aggregate here takes several columns: Sail runs out of memory on 20,000 such groups.
    by_frequency = Window.partitionBy(*term).orderBy(F.desc("count"), "phrase")
    named = wordings.withColumn("phrase", F.first("phrase").over(by_frequency))
    totals = named.groupBy(*term, "phrase").agg(
        F.sum("count").alias("count"),
        F.sum("weight").cast("double").alias("expected_count"),
    )
    holders = matches.select(*term, *DOCUMENT_KEY).distinct()
    documents = holders.groupBy(*term).agg(F.count("*").alias("doc_count"))
    return totals.join(documents, term, "inner")


def match_rows(
    chunk: pa.Table, automata: Mapping[str, Automaton], least_weight: float, most_origins: int
) -> Iterator[pa.Table]:
    lattice = build_lattice(chunk)
    atoms, (starts, ends) = lattice.atoms, lattice.character_spans
    sentences, text_of_atom = sentence_of_word(chunk, atoms), atoms.text_of_word()
    is_passable = _follows_a_word(atoms) & (np.diff(sentences, prepend=-1) == 0)
    is_origin = own_atoms(chunk, atoms)
    for name, automaton in automata.items():
        for matches in find_matches(lattice, automaton, is_origin, is_passable, most_origins):
            weights = matches.weights.round(_WEIGHT_DIGITS)
            is_likely = weights >= least_weight
            origins, nodes = matches.origins[is_likely], matches.nodes[is_likely]
            rows = chunk.select([*DOCUMENT_KEY, "start"]).take(text_of_atom[origins])
            shifts, texts = rows["start"].to_numpy(), lattice.texts(origins, nodes)
            yield pa.table(
                {
                    **{column: rows[column] for column in DOCUMENT_KEY},
                    "sentence_id": sentences[origins],
                    "start": starts[origins] + shifts,
                    "end": ends[nodes - 1] + shifts,
                    "pattern": pa.repeat(name, len(origins)),
                    "phrase": _as_phrases(texts.dictionary).take(texts.indices),
                    "lemmas": matches.lemmas.filter(is_likely),
                    "weight": weights[is_likely],
                }
            )


def _as_phrases(written: pa.StringArray) -> pa.StringArray:
    may_wrap = pc.match_substring_regex(written, r"[^\x00-\x7f][\r\n]")
    joined = pa.array(map(unwrapped, written.filter(may_wrap).to_pylist()), pa.string())
    written = pc.replace_with_mask(written, may_wrap, joined)
    return spell(pc.replace_substring_regex(written, f"{_SPACES}+", " "), WordOptions())


def _follows_a_word(atoms: Words) -> Array:
    """Whether nothing but white space comes between each atom and the one before."""
    bounds = np.append(0, np.column_stack([atoms.starts, atoms.ends]))
    gaps = strings_from(atoms.text, bounds).take(np.arange(0, len(bounds) - 1, 2))
    encoded = gaps.dictionary_encode()
    is_blank = pc.match_substring_regex(encoded.dictionary, f"^{_SPACES}*$")
    return np.asarray(is_blank.take(encoded.indices))
