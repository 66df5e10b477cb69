"""The one spelling under which the ways to type a word are counted."""

from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.text.options import WordOptions

_VARIATION_SELECTORS = [*range(0x180B, 0x180E), *range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)]
INVISIBLE_CHARACTERS = "\N{SOFT HYPHEN}\u200c\u200d" + "".join(map(chr, _VARIATION_SELECTORS))

_FULL_WIDTH_LATIN_AND_HALF_WIDTH_KANA = [*range(0xFF01, 0xFF5F), *range(0xFF61, 0xFFA0)]
_FOLDS = {
    **{code: normalize("NFKC", chr(code)) for code in _FULL_WIDTH_LATIN_AND_HALF_WIDTH_KANA},
    **dict.fromkeys(map(ord, INVISIBLE_CHARACTERS), ""),
    ord("\N{RIGHT SINGLE QUOTATION MARK}"): "'",
}


def spell(words: pa.StringArray, options: WordOptions) -> pa.StringArray:
    """NFC, usual widths, a straight apostrophe, no invisible characters, and lower case."""
    if options.tokenizer == "whitespace":
        return words
    is_foreign = pc.invert(pc.string_is_ascii(words))
    foreign = [word.translate(_FOLDS) for word in words.filter(is_foreign).to_pylist()]
    if not options.keep_case:
        words, foreign = pc.ascii_lower(words), [word.lower() for word in foreign]
    composed = pa.array([normalize("NFC", word) for word in foreign], pa.string())
    return pc.replace_with_mask(words, is_foreign, composed)
