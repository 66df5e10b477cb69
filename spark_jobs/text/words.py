"""The tokenizer: a batch of texts to its words, with each word's offsets."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.kernels.arrays import Array, in_code_points, utf8
from spark_jobs.text.characters import roles_for
from spark_jobs.text.interning import hash_strings, intern
from spark_jobs.text.language_rules import (
    PERSIAN_LETTERS,
    SEGMENTED,
    TURKIC,
    WITH_WORD_RULES,
)
from spark_jobs.text.options import WordOptions
from spark_jobs.text.rules import FormerTokenizer
from spark_jobs.text.segmenters import word_starts
from spark_jobs.text.spelling import spell
from spark_jobs.text.user_tokenizer import Tokenizer
from spark_jobs.text.word_spans import continues_unspaced_run, find_spans

_RESPELLED = (*TURKIC, *PERSIAN_LETTERS)
_LANGUAGES_WITH_RULES = {
    "words": WITH_WORD_RULES,
    FormerTokenizer.WORDS_1: ("ja", "zh"),
}


@dataclass(frozen=True)
class Words:
    """The words of several texts, end to end."""

    spellings: pa.StringArray
    """The distinct words."""

    codes: Array
    """For each word, its index in `spellings`."""

    first: Array
    """Text i has the words from `first[i]` up to `first[i + 1]`."""

    starts: Array
    ends: Array
    """Each word's bytes in `text`."""

    text: Array
    text_offsets: Array

    def text_of_word(self) -> Array:
        return np.repeat(np.arange(len(self.first) - 1, dtype=np.int32), np.diff(self.first))

    def hashes(self) -> Array:
        """A uint64 for each word, for work that needs no dictionary."""
        return hash_strings(self.spellings)[self.codes]

    def character_spans(self) -> tuple[Array, Array]:
        """Each word's start and end in its own text, in code points."""
        offsets, starts, ends = in_code_points(self.text, self.text_offsets, self.starts, self.ends)
        origins = offsets[self.text_of_word()]
        return starts - origins, ends - origins


def split_words(
    texts: pa.Array | pa.ChunkedArray,
    options: WordOptions,
    languages: pa.Array | pa.ChunkedArray | None = None,
    *,
    across_lines: bool = True,
) -> Words:
    """The plain words of each text. `across_lines`: a wrapped line splits no dictionary word."""
    text, text_offsets = utf8(texts)
    if isinstance(options.tokenizer, Tokenizer):
        starts, ends = options.tokenizer.find_words(texts, text).T.copy()
        tokens = _spelled(text, text_offsets, starts, ends, options, {})
        return _only(tokens, options.tokenizer.are_words(tokens.spellings))

    in_language = _texts_with_rules(languages, options)
    roles = roles_for(text, options.tokenizer)
    starts, ends = find_spans(text, text_offsets, roles, in_language)
    if segmented := {code: in_language[code] for code in in_language.keys() & SEGMENTED}:
        unwraps = across_lines and options.tokenizer == "words"
        joins = _inside_a_segmented_word(texts, segmented, text_offsets, unwraps)[starts]
        joins &= continues_unspaced_run(text, roles, starts, ends)
        starts, ends = starts[~joins], ends[~np.roll(joins, -1)]
    return _spelled(text, text_offsets, starts, ends, options, in_language)


def _texts_with_rules(languages: pa.Array | None, options: WordOptions) -> dict[str, Array]:
    """For each language that has rules of its own, which texts are in it."""
    if languages is None:
        return {}
    with_rules = _LANGUAGES_WITH_RULES.get(str(options.tokenizer), ())
    present = [code for code in pc.unique(languages).to_pylist() if code in with_rules]
    return {code: np.asarray(pc.equal(languages, code).fill_null(False)) for code in present}


def _spelled(
    text: Array,
    text_offsets: Array,
    starts: Array,
    ends: Array,
    options: WordOptions,
    in_language: dict[str, Array],
) -> Words:
    # Spelling is the slow step, so it sees each distinct form once for each way to spell it.
    forms, codes = intern(text, starts, ends)
    first = np.searchsorted(starts, text_offsets)
    respelled = {code: in_language[code] for code in _RESPELLED if code in in_language}
    if not respelled:
        spellings = spell(forms, options)
    else:
        others = {None: ~np.any(list(respelled.values()), axis=0)}
        parts: list[pa.StringArray] = []
        for language, is_chosen in [*respelled.items(), *others.items()]:
            chosen = np.repeat(is_chosen, np.diff(first))
            used = pa.array(codes[chosen]).dictionary_encode()
            codes[chosen] = used.indices.to_numpy() + sum(map(len, parts))
            parts.append(spell(forms.take(used.dictionary), options, language))
        spellings = pa.concat_arrays(parts)
    distinct = spellings.dictionary_encode()
    codes = distinct.indices.to_numpy()[codes]
    return Words(distinct.dictionary, codes, first, starts, ends, text, text_offsets)


def _only(words: Words, keeps_spelling: Array) -> Words:
    kept = keeps_spelling[words.codes]
    codes = (np.cumsum(keeps_spelling, dtype=np.int32) - 1)[words.codes[kept]]
    starts, ends = words.starts[kept], words.ends[kept]
    first = np.searchsorted(starts, words.text_offsets)
    spellings = words.spellings.filter(keeps_spelling)
    return Words(spellings, codes, first, starts, ends, words.text, words.text_offsets)


def _inside_a_segmented_word(
    texts: pa.Array, in_language: dict[str, Array], text_offsets: Array, unwraps: bool
) -> Array:
    """For each byte, whether a segmenter read its text and began no word there."""
    inside = np.zeros(text_offsets[-1], np.bool_)
    for language, is_in_language in in_language.items():
        for row in np.flatnonzero(is_in_language & (np.diff(text_offsets) > 0)):
            of_text = inside[text_offsets[row] : text_offsets[row + 1]]
            of_text[1:] = True
            of_text[word_starts(texts[row].as_py(), language, unwraps=unwraps)] = False
    return inside
