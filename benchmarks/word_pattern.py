"""The product's definition of a word, restated as regular expressions for peers and checks."""

UNSPACED_SCRIPTS = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar")
IGNORED = "[\u00ad\u200c\u200d\u180b-\u180d\ufe00-\ufe0f\U000e0100-\U000e01ef]"
FULL_WIDTH = "".join(map(chr, range(0xFF01, 0xFF5F)))
FOLD_FROM = "’" + FULL_WIDTH
FOLD_TO = "'" + "".join(map(chr, range(0x21, 0x7F)))


def word_pattern(script_prefix: str = "") -> str:
    """For RE2 and the `regex` module; for Java with the prefix `Is`."""
    unspaced = "".join(rf"\p{{{script_prefix}{script}}}" for script in UNSPACED_SCRIPTS) + "ー"
    # RE2 cannot intersect classes, so they are written by what they leave out.
    separators = r"\p{Z}\p{P}\p{S}\p{C}"
    first, inner = rf"[^{separators}\p{{M}}{unspaced}]", f"[^{separators}{unspaced}]"
    if script_prefix:
        # Java tries a class's members in turn: the usual ones go first.
        first, inner = (f"[a-z0-9[[^\\x00-\\x7f]&&{others}]]" for others in (first, inner))
    return rf"{first}{inner}*(?:'{inner}+)*|[\p{{L}}\p{{N}}]\p{{M}}*"
