"""The language of patterns, such as `ADJ+ NOUN <ADJ=NOUN>`. It takes after LSPL."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from spark_jobs.lattice.tags import FEATURES, PARTS_OF_SPEECH

LONGEST_MATCH = 16
"""In words."""

ANY_WORD = "WORD"
SHAPES = {"lower": r"^[^\p{Lu}]*$", "capital": r"^\p{Lu}", "upper": r"^\p{Lu}[^\p{Ll}]*$"}
_OPEN_PROPERTIES = ["lemma", "form", "tag"]
_CLOSED_PROPERTIES: dict[str, Collection[str]] = {**FEATURES, "shape": SHAPES}
_REPEATS = {"": (1, 1), "?": (0, 1), "*": (0, LONGEST_MATCH), "+": (1, LONGEST_MATCH)}

_CHOICE = r'(?:[A-Za-z]+\d*|"[^"]*")'
_ELEMENT = re.compile(
    rf"\s*(?P<choices>{_CHOICE}(?:\s*\|\s*{_CHOICE})*)"
    r"(?:\[(?P<conditions>[^\]]*)\])?"
    r"(?P<repeat>[?*+]|\{\s*(?P<least>\d+)\s*(?:,\s*(?P<most>\d*)\s*)?\})?(?=[\s<]|$)"
)
_AGREEMENTS = re.compile(r"\s*(?:<([^<>]*)>)?\s*")
_CONDITION = re.compile(r"\s*(\w+)\s*(!?=)\s*(\S.*?)\s*")
_WORD = re.compile(r"[^\s!-&(-/:-@\[-`{-~]+")


@dataclass(frozen=True)
class Condition:
    name: str
    values: frozenset[str]
    is_negated: bool = False


@dataclass(frozen=True)
class Element:
    """One word of a pattern, or from `least` to `most` of them."""

    labels: frozenset[str]
    """Parts of speech as they were written, with any numbers."""

    words: frozenset[str]
    conditions: tuple[Condition, ...]
    least: int
    most: int

    @property
    def parts_of_speech(self) -> set[str]:
        return {label.rstrip("0123456789") for label in self.labels}


@dataclass(frozen=True)
class Agreement:
    """All the words of these elements have a value of the feature in common."""

    elements: frozenset[int]
    feature: str


@dataclass(frozen=True)
class Pattern:
    elements: tuple[Element, ...]
    agreements: tuple[Agreement, ...]


def parse_pattern(text: str) -> Pattern:
    """Raises `ValueError` with the cause and the fix."""
    elements, position = [], 0
    while found := _ELEMENT.match(text, position):
        elements.append(_element(found))
        position = found.end()
    if not (ending := _AGREEMENTS.fullmatch(text, position)):
        raise ValueError(
            f"cannot read {text[position:].strip()!r}; write words, then any agreements, "
            "as in ADJ+ NOUN[case=nom] <ADJ=NOUN>"
        )
    if not 1 <= sum(element.least for element in elements) <= LONGEST_MATCH:
        raise ValueError(f"{text!r} must ask for 1 to {LONGEST_MATCH} words that are not optional")
    listed = ending[1].split(",") if ending[1] else []
    agreements = [each for written in listed for each in _agreements(written, elements)]
    return Pattern(tuple(elements), tuple(agreements))


def _element(found: re.Match[str]) -> Element:
    choices = re.findall(_CHOICE, found["choices"])
    words = frozenset(_word(choice) for choice in choices if choice.startswith('"'))
    labels = frozenset(choice.upper() for choice in choices if not choice.startswith('"'))
    listed = found["conditions"].split(",") if found["conditions"] else []
    element = Element(labels, words, tuple(map(_condition, listed)), *_repeats(found))
    for part in sorted(element.parts_of_speech):
        _check_among(part, [*PARTS_OF_SPEECH, ANY_WORD, '"a word in quotes"'], "part of speech")
    return element


def _word(written: str) -> str:
    if not _WORD.fullmatch(word := written.strip('"')):
        raise ValueError(f"{written} is not one word; give each word its own quotes")
    return word


def _repeats(found: re.Match[str]) -> tuple[int, int]:
    if found["least"] is None:
        return _REPEATS[found["repeat"] or ""]
    least = int(found["least"])
    most = least if found["most"] is None else int(found["most"] or LONGEST_MATCH)
    if not max(least, 1) <= most <= LONGEST_MATCH:
        raise ValueError(f"{found['repeat']} must be a rising range within 0 to {LONGEST_MATCH}")
    return least, most


def _condition(written: str) -> Condition:
    if not (parts := _CONDITION.fullmatch(written)):
        raise ValueError(f"cannot read the condition {written!r}; write it as in [case=gen|dat]")
    name, values = parts[1].lower(), [value.strip() for value in parts[3].split("|")]
    _check_among(name, [*_CLOSED_PROPERTIES, *_OPEN_PROPERTIES], "property")
    if name in _CLOSED_PROPERTIES:
        values = [value.lower() for value in values]
        for value in values:
            _check_among(value, _CLOSED_PROPERTIES[name], name)
    elif name != "tag":
        values = list(map(_word, values))
    return Condition(name, frozenset(values), parts[2] == "!=")


def _agreements(written: str, elements: list[Element]) -> list[Agreement]:
    sides = [side.strip().partition(".") for side in written.split("=")]
    labels = {label.upper() for label, _, _ in sides}
    features = {feature.lower() for _, _, feature in sides}
    if len(sides) < 2 or len(features) > 1:
        raise ValueError(
            f"cannot read the agreement {written!r}; write ADJ=NOUN or ADJ.case=NOUN.case"
        )
    named = sorted({label for element in elements for label in element.labels})
    for label in sorted(labels):
        _check_among(label, named, "word of the pattern")
        if sum(label in element.labels for element in elements) > 1:
            raise ValueError(f"{label} stands twice; number them, as in {label}1 and {label}2")
    if feature := features.pop():
        _check_among(feature, FEATURES, "feature")
    members = frozenset(index for index, each in enumerate(elements) if each.labels & labels)
    return [Agreement(members, each) for each in ([feature] if feature else FEATURES)]


def _check_among(given: str, known: Collection[str], kind: str) -> None:
    if given not in known:
        raise ValueError(f"{given!r} is no {kind}; choose from {', '.join(known)}")
