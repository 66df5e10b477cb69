"""Where sentences and lines begin.

Whether a sentence begins at a character depends on the `_LOOK_BACK` bytes before it and on the
word that it opens, and on nothing else. So a huge document has the same sentences however it is
cut into segments.
"""

import unicodedata
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.arrays import Array, kernel, utf8
from spark_jobs.text.abbreviations import ABBREVIATIONS, COMMON, DOTTED_ORDINALS, Abbreviations
from spark_jobs.text.characters import character_at
from spark_jobs.text.stop_words import STOP_WORDS

_LOOK_BACK = 256
_LONGEST_ABBREVIATION = 4  # of those that are in no list
_LONGEST_ORDINAL = 3

# Kinds of character, as bits.
_LOWER, _UPPER, _CASELESS, _DIGIT, _SPACE, _LINE_BREAK = (1 << bit for bit in range(6))
_DOT, _ELLIPSIS, _EXCLAMATION, _FULL_STOP = (1 << bit for bit in range(6, 10))
_OPENER, _CLOSER, _COMMA, _DASH = (1 << bit for bit in range(10, 14))
_LETTER = _LOWER | _UPPER | _CASELESS
_TERMINATOR = _DOT | _ELLIPSIS | _EXCLAMATION | _FULL_STOP

_PUNCTUATION = {
    _LINE_BREAK: "\n\r\v\f\x85\u2028\u2029",
    _DOT: ".",
    _ELLIPSIS: "…",
    _EXCLAMATION: "!?‼‽⁇⁈⁉\u037e",
    _FULL_STOP: "。｡．！？।॥؟۔։።፧။។៕᙮᠃།",  # these need no space after them
    _OPENER: "([{„‚¿¡「『（［【〈《〔｢" + "\"'“‘«»‹›*_`",
    _CLOSER: ")]}”’」』）］】〉》〕｣" + "\"'“‘«»‹›*_`",
    _COMMA: ",;:、､，；：",
    _DASH: "—–",
}
_CHINESE_OPENERS = (ord("“"), ord("‘"))  # they close a quotation in German
_PARTICLES_AFTER_QUOTES = tuple(map(ord, "とっのをが"))  # 「はい。」と答えた
_WIDE_DOT = ord("．")  # also in ３．１４
_GUILLEMET = ord("»")
_CR, _LF, _FORM_FEED, _PARAGRAPH_SEPARATOR, _HASH = map(ord, "\r\n\f\u2029#")

# What the lexicon says of a word. The first four follow the fields of `Abbreviations`.
_LEADING, _EITHER, _TRAILING, _NUMBERING, _FUNCTION_WORD = (1 << bit for bit in range(5))

# A language's number is its place here; any other language, or none, has the last number.
_LANGUAGES = sorted({*ABBREVIATIONS, *DOTTED_ORDINALS})


def _character_tables() -> tuple[Array, Array, Array]:
    kinds = np.full(0x10000, _CASELESS, np.uint16)
    lower_case = np.arange(0x10000, dtype=np.uint16)
    by_category = {"Ll": _LOWER, "Lu": _UPPER, "Lt": _UPPER, "Nd": _DIGIT}
    for code in [*range(0x3040), *range(0xFF00, 0xFF66)]:
        character = chr(code)
        category = unicodedata.category(character)
        other = _CASELESS if category[0] in "LM" else _SPACE if character.isspace() else 0
        kinds[code] = by_category.get(category, other)
        lower_case[code] = ord(character.lower()[0])
    kinds[0x10D0:0x1100] = _CASELESS  # Georgian has capitals, but opens no sentence with them
    for kind, characters in _PUNCTUATION.items():
        kinds[[ord(character) for character in characters]] |= kind
    # By a character's last two bytes, so that the scan decodes hardly any in vain.
    may_end = np.zeros((256, 256), np.bool_)
    for ending in np.flatnonzero(kinds & (_TERMINATOR | _LINE_BREAK)):
        *earlier, last = chr(ending).encode()
        may_end[earlier[-1] if earlier else slice(None), last] = True
    return kinds, lower_case, may_end.ravel()


_KINDS, _LOWER_CASE, _MAY_END = _character_tables()


def sentence_starts(
    texts: pa.StringArray,
    languages: pa.StringArray | None = None,
    before: pa.StringArray | None = None,
) -> Array:
    """Ascending offsets, into the bytes of `utf8(texts)`, of each sentence but a document's first.

    `languages` holds codes as `language_code` gives them. `before` holds the 256 code points that
    precede a text, or all there are, if it is a later segment of a document.
    """
    nothing = pa.nulls(len(texts), pa.string())
    numbers = pc.index_in(nothing if languages is None else languages, pa.array(_LANGUAGES))
    numbers = np.array(numbers.fill_null(len(_LANGUAGES)), np.int64)
    has_ordinals = np.isin([*_LANGUAGES, ""], DOTTED_ORDINALS)[numbers]
    before = (nothing if before is None else before).fill_null("")
    context_sizes = np.array(pc.binary_length(before), np.int64)
    if context_sizes.any():
        texts = pc.binary_join_element_wise(before, texts.fill_null(""), "")
    content, offsets = utf8(texts)
    starts = np.empty(len(content) // 2 + len(texts), np.int64)  # only the pages used are mapped
    found = _find_sentences(
        content, offsets, context_sizes, numbers, has_ordinals, _lexicon(), starts
    )
    return starts[:found].copy()


def line_starts(texts: pa.StringArray) -> Array:
    """Ascending offsets, into the bytes of `utf8(texts)`, after each line break.

    A break that ends a text gives the offset of the text's end: that is where the document's next
    segment begins.
    """
    content, offsets = utf8(texts)
    starts = np.empty(len(content), np.int64)
    return starts[: _find_lines(content, offsets, starts)].copy()


@cache
def _lexicon() -> Array:
    """The keys of every language's words, ascending, above a row of what each word is."""
    roles: dict[int, int] = {}
    for number, language in enumerate([*_LANGUAGES, ""]):

        def keys(words: str, number: int = number) -> list[int]:
            encoded = [np.frombuffer(word.encode(), np.uint8) for word in words.split()]
            return [_key(word, 0, len(word), number) for word in encoded]

        for source in _abbreviations_of(language):
            for field, words in enumerate(source):
                roles.update(dict.fromkeys(keys(words), 1 << field))
        for key in keys(STOP_WORDS.get(language or "en", "")):
            roles[key] = roles.get(key, 0) | _FUNCTION_WORD
    return np.array(sorted(roles.items()), np.int64).T.copy()


def _abbreviations_of(language: str) -> list[Abbreviations]:
    if language:
        return [COMMON, ABBREVIATIONS.get(language, Abbreviations())]
    # Their scripts keep English and Russian apart, and these others are words nowhere.
    unmistakable = Abbreviations(leading="napr např tzv tzn t.j z.b d.h bzw vgl ggf mme sra")
    return [COMMON, ABBREVIATIONS["en"], ABBREVIATIONS["ru"], unmistakable]


@kernel
def _find_lines(content: Array, offsets: Array, starts: Array) -> int:
    found = 0
    for row in range(len(offsets) - 1):
        text = content[offsets[row] : offsets[row + 1]]
        end = _after_next(text, 0, _LINE_BREAK)
        while end <= len(text):
            if not (end < len(text) and text[end - 1] == _CR and text[end] == _LF):
                starts[found] = offsets[row] + end
                found += 1
            end = _after_next(text, end, _LINE_BREAK)
    return found


@kernel
def _find_sentences(
    content: Array,
    offsets: Array,
    context_sizes: Array,
    languages: Array,
    has_ordinals: Array,
    lexicon: Array,
    starts: Array,
) -> int:
    found = all_context = 0
    for row in range(len(offsets) - 1):
        text = content[offsets[row] : offsets[row + 1]]
        all_context += context_sizes[row]
        position = _after_next(text, 0, _TERMINATOR | _LINE_BREAK)
        while position < len(text):
            kind = _kind_at(text, position)
            if not kind & _SPACE and position >= context_sizes[row]:
                floor = max(position - _LOOK_BACK, 0)
                while text[floor] & 0xC0 == 0x80:
                    floor += 1
                window, here = text[floor:], position - floor
                is_deep = position >= _LOOK_BACK
                if _begins(window, here, is_deep, languages[row], has_ordinals[row], lexicon):
                    starts[found] = offsets[row] + position - all_context
                    found += 1
            if kind & (_SPACE | _TERMINATOR | _CLOSER):
                position = _next(text, position)
            else:
                position = _after_next(text, position, _TERMINATOR | _LINE_BREAK)
    return found


@kernel
def _after_next(text: Array, position: int, kinds: int) -> int:
    """The position after the next terminator or line break of these kinds; else past the end."""
    last_two = np.uint16(0)
    for last in range(np.uint64(position), np.uint64(len(text))):
        last_two = np.uint16(last_two << 8 | text[last])
        if _MAY_END[last_two]:
            end = int(np.int64(last)) + 1
            is_whole = end == len(text) or text[end] & 0xC0 != 0x80
            if is_whole and _kind_before(text, end) & kinds:
                return end
    return len(text) + 1


@kernel
def _begins(
    text: Array,
    here: int,
    is_deep: bool,
    language: int,
    has_ordinals: bool,
    lexicon: Array,
) -> bool:
    """Whether a sentence begins `here`. `is_deep`: the document may go on before `text`."""
    gap = _skip_back(text, here, _SPACE)
    line_breaks = _count_line_breaks(text, gap, here)
    if line_breaks >= 2:
        return gap > 0 or is_deep
    ending = _skip_back(text, gap, _CLOSER)
    if ending < gap and _code_at(text, ending) == _GUILLEMET:  # French sets it off with a space
        ending = _skip_back(text, ending, _SPACE)
    terminator = _kind_before(text, ending)
    is_spaced, is_enclosed = gap < here, ending < gap
    if not terminator & (_TERMINATOR if is_spaced else _FULL_STOP):
        return False
    if _continues(text, here, is_spaced):
        return False
    stop = _previous(text, ending)
    if terminator & _FULL_STOP:
        return is_spaced or _full_stop_ends(text, stop, gap, is_enclosed)

    word = here
    while word < here + _LOOK_BACK and _kind_at(text, word) & (_OPENER | _DOT):
        word = _next(text, word)
    following = _kind_at(text, word)
    if terminator & _ELLIPSIS or (terminator & _DOT and _kind_before(text, stop) & _DOT):
        return bool(following & (_UPPER | _CASELESS))
    if following & _DASH and not line_breaks and (is_enclosed or terminator & _EXCLAMATION):
        return False  # "Стой! — сказал он."
    if (
        following & _LOWER
        and (is_enclosed or terminator & _EXCLAMATION)
        and _has_capital(text, here)
    ):
        return False  # '"Stop!" he said.'
    if terminator & _EXCLAMATION or (is_enclosed and following & _UPPER):
        return True
    return _dot_ends(text, stop, word, language, has_ordinals, lexicon)


@kernel
def _continues(text: Array, here: int, is_spaced: bool) -> bool:
    """Whether the character `here` is punctuation that belongs to the sentence before it."""
    kind, code = _kind_at(text, here), _code_at(text, here)
    if kind & _DOT:  # but not that of ".NET"
        return not _kind_at(text, here + 1) & _LETTER
    if kind & _OPENER and kind & _CLOSER:
        if is_spaced:
            return code == _GUILLEMET and not _kind_at(text, _next(text, here)) & _LETTER
        return code not in _CHINESE_OPENERS
    return bool(kind & (_TERMINATOR | _CLOSER | _COMMA))


@kernel
def _full_stop_ends(text: Array, stop: int, here: int, is_enclosed: bool) -> bool:
    if is_enclosed:
        has_begun = _code_at(text, _previous(text, here)) in _CHINESE_OPENERS
        return not has_begun and _code_at(text, here) not in _PARTICLES_AFTER_QUOTES
    on_both_sides = _kind_before(text, stop) & _kind_at(text, here)
    return not (_code_at(text, stop) == _WIDE_DOT and on_both_sides & (_DIGIT | _UPPER | _LOWER))


@kernel
def _dot_ends(
    text: Array, dot: int, word: int, language: int, has_ordinals: bool, lexicon: Array
) -> bool:
    """Whether the `dot` ends a sentence, given the `word` after it."""
    following = _kind_at(text, word)
    start, kinds, longest_part, part = dot, 0, 0, 0
    while _kind_before(text, start) & (_LETTER | _DIGIT | _DOT):
        kind = _kind_before(text, start)
        start = _previous(text, start)
        part = 0 if kind & _DOT else part + 1
        kinds, longest_part = kinds | kind, max(longest_part, part)
    if start == dot:
        return True

    role = 0
    if not kinds & _LETTER:
        if longest_part <= _LONGEST_ORDINAL and _opens_item(text, start):
            return False  # "2. Install"
        if longest_part <= _LONGEST_ORDINAL and has_ordinals and not kinds & _DOT:
            role = _EITHER
    elif not _is_suffix(text, start):
        role = _look_up(lexicon, _key(text, start, dot, language)) & ~_FUNCTION_WORD
        is_initials = longest_part <= (2 if kinds & _DOT else 1)
        if not role & ~_NUMBERING and is_initials and not kinds & (_CASELESS | _DIGIT):
            role |= _EITHER if kinds & (_UPPER | _DOT) else _TRAILING

    if role & _LEADING or (role & _NUMBERING and following & _DIGIT):
        return False
    if role & _EITHER:
        return bool(following & _UPPER) and _is_function_word(text, word, language, lexicon)
    if role & _TRAILING:
        return bool(following & (_UPPER | _CASELESS))
    if following & _LOWER and longest_part <= _LONGEST_ABBREVIATION:
        return not _has_capital(text, word)
    return True


@kernel
def _is_suffix(text: Array, start: int) -> bool:
    """Whether a sign joins these letters to others, as in "don't", "size_t" and "I/O"."""
    if start == 0 or _kind_before(text, start) & _SPACE:
        return False
    return bool(_kind_before(text, _previous(text, start)) & _LETTER)


@kernel
def _opens_item(text: Array, number: int) -> bool:
    """Whether a number comes first in its line or heading."""
    gap = _skip_back(text, number, _SPACE)
    return gap == 0 or text[gap - 1] == _HASH or _count_line_breaks(text, gap, number) > 0


@kernel
def _is_function_word(text: Array, start: int, language: int, lexicon: Array) -> bool:
    end = start
    while end < start + _LOOK_BACK and _kind_at(text, end) & _LETTER:
        end = _next(text, end)
    if _kind_at(text, end) & _DOT:  # another initial
        return False
    return bool(_look_up(lexicon, _key(text, start, end, language)) & _FUNCTION_WORD)


@kernel
def _has_capital(text: Array, end: int) -> bool:
    """Without one nearby, the corpus is lower-cased and a small letter tells nothing."""
    while end > 0 and not _kind_before(text, end) & _UPPER:
        end = _previous(text, end)
    return end > 0


@kernel
def _count_line_breaks(text: Array, position: int, end: int) -> int:
    count = 0
    while position < end:
        code = _code_at(text, position)
        # A form feed turns the page, which may happen in the middle of a sentence.
        if _KINDS[code] & _LINE_BREAK and code != _FORM_FEED:
            ends_crlf = code == _LF and position > 0 and text[position - 1] == _CR
            count += 2 if code == _PARAGRAPH_SEPARATOR else 0 if ends_crlf else 1
        position = _next(text, position)
    return count


@kernel
def _key(text: Array, position: int, end: int, language: int) -> int:
    """A 64-bit hash of a word, in any letter case, and its language."""
    key = language + 1
    while position < end:
        key = (key * 0x100000001B3) ^ _LOWER_CASE[_code_at(text, position)]
        position = _next(text, position)
    return key


@kernel
def _look_up(lexicon: Array, key: int) -> int:
    place = np.searchsorted(lexicon[0], key)
    return lexicon[1, place] if place < lexicon.shape[1] and lexicon[0, place] == key else 0


@kernel
def _skip_back(text: Array, position: int, kinds: int) -> int:
    while _kind_before(text, position) & kinds:
        position = _previous(text, position)
    return position


@kernel
def _kind_at(text: Array, position: int) -> int:
    return _KINDS[_code_at(text, position)] if position < len(text) else 0


@kernel
def _kind_before(text: Array, position: int) -> int:
    return _KINDS[_code_at(text, _previous(text, position))] if position > 0 else 0


@kernel
def _code_at(text: Array, position: int) -> int:
    """The code point here; beyond the Basic Multilingual Plane, U+FFFD stands for all."""
    return min(character_at(text, position)[0], 0xFFFD)


@kernel
def _next(text: Array, position: int) -> int:
    return position + character_at(text, position)[1]


@kernel
def _previous(text: Array, position: int) -> int:
    position -= 1
    while text[position] & 0xC0 == 0x80:
        position -= 1
    return position
