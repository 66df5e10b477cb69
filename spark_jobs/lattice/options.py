"""The options of lexico-syntactic patterns."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from spark_jobs.lattice.syntax import Pattern, parse_pattern
from spark_jobs.options import Options, text_of

BUILTIN_PATTERNS = {
    "terms": [
        "ADJ+ NOUN <ADJ=NOUN>",
        "ADJ1* NOUN1 ADJ2* NOUN2[case=gen] <ADJ1=NOUN1, ADJ2=NOUN2>",
        "ADJ* NOUN[tag=NN0|NN1|名詞]+ NOUN",
    ],
    "names": ["PROPN[shape=capital]{2,4} <PROPN=PROPN>", "PROPN[tag=固有名詞]{2,4}"],
}
_NAMED = re.compile(r"([\w -]+?)\s*:\s*(.*)")


def _read_patterns(given: Any) -> list[str]:
    """Lines of `name: pattern`. A file is read at once, so that a fingerprint covers its text."""
    if isinstance(given, Mapping):
        given = [f"{name}: {each}" for name, listed in given.items() for each in _lines(listed)]
    lines = []
    for line in _lines(given):
        builtin = [f"{line}: {pattern}" for pattern in BUILTIN_PATTERNS.get(line, [])]
        lines += builtin or [line]
    if not parse_patterns(lines):
        raise ValueError("give at least one pattern, such as 'ADJ NOUN <ADJ=NOUN>'")
    return lines


def _lines(given: Any) -> list[str]:
    if isinstance(given, list | tuple):
        return [line for each in given for line in _lines(each)]
    is_file = isinstance(given, Path) or str(given).lower().endswith(".txt")
    text = text_of(Path(given), "give patterns, or a .txt file of them") if is_file else str(given)
    lines = re.split("[;\n]", re.sub("#.*", "", text))
    return [" ".join(line.split()) for line in lines if line.strip()]


def parse_patterns(lines: Iterable[str]) -> dict[str, list[Pattern]]:
    """Patterns of one name are alternatives. One without a name is called by its own text."""
    by_name: dict[str, list[Pattern]] = {}
    for line in lines:
        name, text = named.groups() if (named := _NAMED.fullmatch(line)) else (line, line)
        by_name.setdefault(name, []).append(parse_pattern(text))
    return by_name


class PatternOptions(Options):
    patterns: Annotated[tuple[str, ...], BeforeValidator(_read_patterns)] = Field(
        tuple(BUILTIN_PATTERNS),
        description="patterns such as 'ADJ+ NOUN <ADJ=NOUN>', or .txt files with one a line "
        "(default: the built-in terms and names)",
    )
    match_weight: float = Field(
        0.001, ge=0, le=1, description="the least chance at which a pattern's match is listed"
    )
