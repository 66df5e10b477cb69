"""Globs over paths relative to a folder: `*`, `?`, `[a-z]`, `{a,b}` and `**`."""

import fnmatch
import re
from collections.abc import Iterable

_ALTERNATIVES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_WILDCARD = re.compile(r"[*?\[{]")


def has_wildcard(path: str) -> bool:
    return _WILDCARD.search(path) is not None


class Glob:
    """Matches a path if it, or a folder that it lies in, fits one of the patterns."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = [each.split("/") for pattern in patterns for each in _expanded(pattern)]

    @classmethod
    def anywhere(cls, patterns: Iterable[str]) -> "Glob":
        """Patterns that may start at any depth, and in which a name also stands for itself."""
        trimmed = [pattern.removeprefix("./").strip("/") for pattern in patterns]
        literal = [pattern.replace("[", "[[]") for pattern in trimmed if "[" in pattern]
        return cls(f"**/{pattern}" for pattern in trimmed + literal)

    def matches(self, path: str) -> bool:
        return any(_fits(path.split("/"), pattern, False) for pattern in self._patterns)

    def may_match_inside(self, folder: str) -> bool:
        return any(_fits(folder.split("/"), pattern, True) for pattern in self._patterns)


def _fits(names: list[str], pattern: list[str], may_go_on: bool) -> bool:
    if not pattern or not names:
        return may_go_on or not pattern
    if pattern[0] == "**":
        return _fits(names, pattern[1:], may_go_on) or _fits(names[1:], pattern, may_go_on)
    return fnmatch.fnmatchcase(names[0], pattern[0]) and _fits(names[1:], pattern[1:], may_go_on)


def _expanded(pattern: str) -> list[str]:
    if not (group := _ALTERNATIVES.search(pattern)):
        return [pattern]
    start, end = pattern[: group.start()], pattern[group.end() :]
    return [each for choice in group[1].split(",") for each in _expanded(start + choice + end)]
