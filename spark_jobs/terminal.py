"""The wording that messages share, text that cannot steer a terminal, and closed pipes."""

import difflib
import os
import select
from collections.abc import Iterable, Sequence
from typing import TextIO

_CONTROL_CHARACTERS = [*range(0x20), *range(0x7F, 0xA0)]
_ESCAPES = {code: f"\\x{code:02x}" for code in _CONTROL_CHARACTERS}


def printable(line: str) -> str:
    """One line in which no character can steer a terminal."""
    return line.translate(_ESCAPES)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def abridged(names: Sequence[str], separator: str = ", ", most: int = 20) -> str:
    """The first few names, and how many more there are."""
    return separator.join(names[:most]) + and_more(len(names) - most)


def and_more(count: int) -> str:
    return f" and {count:,} more" if count > 0 else ""


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence that suggests the right spelling, or nothing."""
    matches = difflib.get_close_matches(name, list(known), n=1)
    return f" Did you mean {matches[0]}?" if matches else ""


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def is_closed_pipe(stream: TextIO) -> bool:
    poller = select.poll()
    try:
        poller.register(stream, select.POLLERR | select.POLLHUP)
    except (OSError, TypeError):  # It is no file.
        return False
    return bool(poller.poll(0))


def discard(stream: TextIO) -> None:
    """Send the rest nowhere, since Python flushes the stream again on its way out."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
