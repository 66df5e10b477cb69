"""Kernels: from texts to their lattice. An analyser sees each distinct word, or run, once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.kernels.arrays import Array, utf8
from spark_jobs.kernels.distinct import number_distinct
from spark_jobs.lattice.analysers import language_for, readings_of
from spark_jobs.lattice.graph import Lattice, expand
from spark_jobs.lattice.japanese import in_context
from spark_jobs.lattice.readings import READING, merge_readings
from spark_jobs.text.characters import UNSPACED, roles_for
from spark_jobs.text.options import WordOptions
from spark_jobs.text.spelling import spell
from spark_jobs.text.word_spans import continues_unspaced_run
from spark_jobs.text.words import Words, split_words

LONGEST_RUN = 256
"""MeCab takes quadratic time on a long run of one kind of character."""

_LOOK_BACK = 8  # How much white space may separate a run from the word that is its context.


class _Analysed(NamedTuple):
    first_atoms: Array
    """Where each word, or run, that one analyser read begins."""

    codes: Array
    """For each, its index in `readings`."""

    readings: pa.ListArray


def build_lattice(
    segments: pa.Table, *, with_tags: bool = True, across_lines: bool = True
) -> Lattice:
    """`segments` has `text`, `language` and `before`. Without tags, a lemma's readings are one."""
    atoms = split_words(segments["text"], WordOptions(keep_case=True))
    code_of_atom = np.full(len(atoms.codes), -1)
    found = [pa.array([], pa.list_(READING))]
    for analysed in _analyse(segments, atoms, across_lines):
        code_of_atom[analysed.first_atoms] = analysed.codes + sum(map(len, found))
        found.append(analysed.readings)
    lists = pa.concat_arrays(found)
    readings = pa.RecordBatch.from_struct_array(lists.flatten())
    readings = readings.append_column("code", pc.list_parent_indices(lists))
    if not with_tags and len(readings):
        readings = merge_readings(pa.table(readings), ["code", "first", "atoms", "lemma"])

    first_reading = np.searchsorted(readings["code"].to_numpy(), np.arange(len(lists) + 1))
    first_atoms = np.flatnonzero(code_of_atom >= 0)
    codes = code_of_atom[first_atoms]
    word_of_edge, reading_of_edge = expand(first_reading[codes], np.diff(first_reading)[codes])
    sources = first_atoms[word_of_edge] + readings["first"].to_numpy()[reading_of_edge]
    targets = sources + readings["atoms"].to_numpy()[reading_of_edge]
    return Lattice(atoms, readings, sources, targets, reading_of_edge)


def atoms_by_language(segments: pa.Table, atoms: Words) -> Iterator[tuple[str | None, Array]]:
    """Each language that has a word, and which atoms are in it."""
    languages = pc.dictionary_encode(segments["language"], "encode").combine_chunks()
    language_of_atom = np.repeat(languages.indices.to_numpy(), np.diff(atoms.first))
    for index, code in enumerate(languages.dictionary.to_pylist()):
        if (is_in_language := language_of_atom == index).any():
            yield code, is_in_language


def _analyse(segments: pa.Table, atoms: Words, across_lines: bool) -> Iterator[_Analysed]:
    for code, is_word in atoms_by_language(segments, atoms):
        language = language_for(code)
        if language.read_runs:
            characters = _first_characters(atoms.spellings)[atoms.codes]
            roles = roles_for(utf8(atoms.spellings)[0], "words")
            is_in_run = is_word & (roles[characters] & UNSPACED > 0)
            is_word = is_word & ~is_in_run
            first_atoms, runs = _runs(segments, atoms, characters, is_in_run, across_lines)
            readings = readings_of(runs.dictionary, language.read_runs)
            yield _Analysed(first_atoms, runs.indices.to_numpy(), readings)
        used, codes = number_distinct(atoms.codes[is_word])
        words = atoms.spellings.take(used)
        words = words if language.minds_case else spell(words, WordOptions())
        yield _Analysed(np.flatnonzero(is_word), codes, readings_of(words, language.read_words))


def _first_characters(words: pa.StringArray) -> Array:
    initials = "".join(pc.utf8_slice_codeunits(words, 0, 1).to_pylist())
    return np.frombuffer(initials.encode("utf-32-le"), np.uint32)


def _runs(
    segments: pa.Table, atoms: Words, characters: Array, is_in_run: Array, across_lines: bool
) -> tuple[Array, pa.DictionaryArray]:
    """The first atom of each run of unspaced characters, and the run in its context."""
    text_of_atom = atoms.text_of_word()
    continues = np.zeros(len(is_in_run) + 1, np.bool_)
    roles = roles_for(atoms.text, "words")
    continues[:-1] = is_in_run & continues_unspaced_run(atoms.text, roles, atoms.starts, atoms.ends)
    if not across_lines:
        continues[1:-1] &= atoms.starts[1:] == atoms.ends[:-1]
    continues[atoms.first] = False
    firsts = np.flatnonzero(is_in_run & ~continues[:-1])
    limits = np.flatnonzero(is_in_run & ~continues[1:]) + 1
    splits = -((firsts - limits) // LONGEST_RUN)
    runs, numbers = expand(np.zeros_like(splits), splits)
    firsts = firsts[runs] + numbers * LONGEST_RUN
    limits = np.minimum(firsts + LONGEST_RUN, limits[runs])

    spelled = characters.tobytes().decode("utf-32-le")
    texts = [
        (row["before"] or "")[-_LOOK_BACK:].rjust(_LOOK_BACK) + (row["text"] or "")
        for row in segments.select(["before", "text"]).to_pylist()
    ]
    starts, ends = (places + _LOOK_BACK for places in atoms.character_spans())
    bounds = np.column_stack(
        [text_of_atom[firsts], firsts, limits, starts[firsts], ends[limits - 1]]
    )
    in_contexts = [
        in_context(
            texts[row][start - _LOOK_BACK : start], spelled[first:limit], texts[row][end : end + 1]
        )
        for row, first, limit, start, end in bounds.tolist()
    ]
    return firsts, pa.array(in_contexts, pa.string()).dictionary_encode()
