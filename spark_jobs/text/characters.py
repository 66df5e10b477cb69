"""What part each character plays in a word."""

import sys
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.arrays import Array, inlined, kernel
from spark_jobs.text.spelling import INVISIBLE_CHARACTERS

SEPARATOR, LETTER, MARK, APOSTROPHE, INVISIBLE, UNSPACED, _UNSEEN = range(7)

_SPACE = r"[\p{Z}\t-\r\x1c-\x1f\x85]"
_INVISIBLE = f"[{INVISIBLE_CHARACTERS}]"
_MARK = r"[\p{M}ﾞﾟ]"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰ〆]"

# For each tokenizer, the first pattern that matches a character gives its role.
_ROLES = {
    "words": [
        (_INVISIBLE, INVISIBLE),
        (_MARK, MARK),
        ("['’＇]", APOSTROPHE),
        (r"[^\p{L}\p{N}]", SEPARATOR),
        (_UNSPACED, UNSPACED),
        ("", LETTER),
    ],
    "whitespace": [(_SPACE, SEPARATOR), ("", LETTER)],
    "characters": [(_SPACE, SEPARATOR), (_INVISIBLE, INVISIBLE), (_MARK, MARK), ("", UNSPACED)],
}


def roles_for(text: Array, tokenizer: str) -> Array:
    """A table from code point to role that covers every character of this UTF-8 text."""
    roles = _known_roles(tokenizer)
    _learn(roles, np.flatnonzero(_unseen_characters(text, roles)), tokenizer)
    return roles


@inlined
def character_at(text: Array, position: Any) -> tuple[Any, Any]:
    """The code point that starts at a byte of UTF-8 text, and its width in bytes."""
    lead = np.int64(text[position])
    if lead < 0xC0:
        return lead, 1
    width = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    code_point = lead & (0x7F >> width)
    start: Any = np.int64(position)
    for following in range(start + 1, min(start + width, len(text))):
        code_point = (code_point << 6) | (text[following] & 0x3F)
    return min(code_point, 0x10FFFF), width


@cache
def _known_roles(tokenizer: str) -> Array:
    # Classifying all of Unicode would cost each worker a second, so the table fills on demand.
    roles = np.full(sys.maxunicode + 1, _UNSEEN, np.uint8)
    roles[0xD800:0xE000] = SEPARATOR
    _learn(roles, np.arange(0x100), tokenizer)
    return roles


def _learn(roles: Array, code_points: Array, tokenizer: str) -> None:
    if len(code_points):
        characters = pa.array(list(map(chr, code_points)))
        patterns, choices = zip(*_ROLES[tokenizer], strict=True)
        matches = [np.asarray(pc.match_substring_regex(characters, each)) for each in patterns]
        roles[code_points] = np.select(matches, choices)


@kernel
def _unseen_characters(text: Array, roles: Array) -> Array:
    unseen = np.zeros(len(roles), np.bool_)
    for position, byte in enumerate(text):
        if byte >= 0xC0:
            code_point, _ = character_at(text, position)
            unseen[code_point] = roles[code_point] == _UNSEEN
    return unseen
