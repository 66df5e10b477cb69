"""An ARPA file, cut into pieces that tasks can parse apart."""

import codecs
import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from spark_jobs.errors import UserError
from spark_jobs.kernels.arrays import Array, octets
from spark_jobs.model.arpa_lines import FAULTS, lines_before_heading, read_entries
from spark_jobs.model.options import LONGEST_ORDER
from spark_jobs.sources.filesystems import ArrowFiles, Entry
from spark_jobs.sources.formats.file_names import COMPRESSIONS
from spark_jobs.sources.streams import decompressed

_COUNT = re.compile(rb"ngram\s+(\d{1,18})\s*=\s*(\d{1,18})")
_PADDING = bytes(24)
_HEADER_BYTES = 2**20
_TAIL_BYTES = 2**10
_LONGEST_LINE = 256 * 2**20
_OTHER_FORMATS = {
    b"mmap lm ": "It is in KenLM's binary format; give the ARPA file that it was built from.",
    b"\x1f\x8b": "It is compressed; end its name in .gz.",
    codecs.BOM_UTF16_LE: "It is in UTF-16; save it as UTF-8.",
    codecs.BOM_UTF16_BE: "It is in UTF-16; save it as UTF-8.",
}


class Header(NamedTuple):
    counts: list[int]
    """The number of n-grams of each length, from 1."""

    end: int
    lines: int


class Piece(NamedTuple):
    """Whole lines of one section."""

    length: int
    first_line: int
    start: int
    end: int


@dataclass(frozen=True)
class ArpaFile:
    files: ArrowFiles
    entry: Entry

    @property
    def compression(self) -> str:
        suffix = PurePosixPath(self.entry.name).suffix.lower()
        return suffix if suffix in COMPRESSIONS else ""

    @cached_property
    def header(self) -> Header:
        """Any text may come before it."""
        head = next(self._blocks(_HEADER_BYTES), _PADDING)[: -len(_PADDING)]
        counts: list[int] | None = None
        end = 0
        for number, whole_line in enumerate(head.split(b"\n"), 1):
            line = whole_line.removeprefix(codecs.BOM_UTF8).strip()
            if counts is None:
                counts = [] if line == b"\\data\\" else None
            elif line.startswith(b"\\") and counts:
                return Header(counts, end, number - 1)
            elif line:
                count = _COUNT.fullmatch(line)
                if not count or int(count[1]) != len(counts) + 1:
                    raise self._broken(number, f"expected ngram {len(counts) + 1}=COUNT", line)
                if len(counts) == LONGEST_ORDER:
                    raise self._broken(number, f"the highest order read is {LONGEST_ORDER}", line)
                counts.append(int(count[2]))
            end += len(whole_line) + 1
        if counts is not None:
            raise self._broken(head.count(b"\n"), "the file ends in its header")
        hints = [hint for start, hint in _OTHER_FORMATS.items() if head.startswith(start)]
        raise UserError(
            f"--model {self.entry.address} is not an ARPA file: no line at its start says "
            f"\\data\\. {''.join(hints) or 'Give an ARPA file, or the output of --build model.'}"
        )

    def check_ends(self) -> None:
        """Refuses a file that is not ARPA, or is plain and cut off. A sound one is hardly read."""
        self.header  # noqa: B018  # Reading it checks it.
        if self.compression:
            return
        tail = Piece(0, 0, max(self.entry.size - _TAIL_BYTES, 0), self.entry.size)
        if not self.text_of(tail).rstrip().endswith(b"\\end\\"):
            deque(self.pieces(_HEADER_BYTES), 0)  # Finds the line.

    def pieces(self, size: int) -> Iterator[tuple[Piece, memoryview]]:
        """Reads the file once, and checks its headings and the number of lines under each."""
        counts, position, line = self.header
        headings = [b"\\%d-grams:" % length for length in range(1, len(counts) + 1)] + [b"\\end\\"]
        length = entries = offset = 0
        for block in self._blocks(size):
            text, end = _as_octets(block), len(block) - len(_PADDING)
            while position < end:
                stop, lines, its_entries = lines_before_heading(text, position, end)
                if length == len(headings) and (its_entries or stop < end):
                    rest = block[position:end]
                    blank = rest[: len(rest) - len(rest.lstrip())].count(b"\n")
                    raise self._broken(line + blank + 1, "text follows \\end\\")
                if its_entries:
                    piece = Piece(length, line + 1, offset + position, offset + stop)
                    yield piece, memoryview(block)[position:stop]
                position, line, entries = stop, line + lines, entries + its_entries
                if position < end:
                    position, line = block.index(b"\n", stop) + 1, line + 1
                    if (heading := block[stop:position].strip()) != headings[length]:
                        raise self._broken(line, f"expected {headings[length].decode()}", heading)
                    if length and entries != counts[length - 1]:
                        promised = f"the header gives {counts[length - 1]:,} {length}-grams"
                        raise self._broken(line, f"{promised}, but {entries:,} come before this")
                    length, entries = length + 1, 0
            position, offset = position - end, offset + end
        if length < len(headings):
            raise self._broken(line, f"the file is cut off before {headings[length].decode()}")

    def text_of(self, piece: Piece) -> bytes:
        """Of a file that is not compressed."""
        with self._named_in_errors(), self.files.open(self.entry.address) as content:
            content.seek(piece.start)
            return content.read(piece.end - piece.start)

    def entries(self, piece: Piece, lines: bytes | Array) -> tuple[Array, Array]:
        """The keys of a piece's n-grams, and their weights."""
        text = b"".join([lines, _PADDING])  # type: ignore[list-item]
        is_highest = piece.length == len(self.header.counts)
        keys, weights, fault, start = read_entries(
            _as_octets(text), len(lines), piece.length, is_highest, b" " in text
        )
        reason = FAULTS[fault]
        if piece.length == 1 and not fault:
            try:
                text.decode()
            except UnicodeDecodeError as error:
                reason = "it is not UTF-8, so convert the file"
                start = text.rfind(b"\n", 0, error.start) + 1
        if reason:
            line = piece.first_line + text.count(b"\n", 0, start)
            raise self._broken(line, reason, text[start : text.index(b"\n", start)])
        return keys, weights

    def _blocks(self, size: int) -> Iterator[bytes]:
        """Whole lines, about so many bytes at a time, each time followed by `_PADDING`."""
        held: list[bytes | memoryview] = []
        held_bytes = 0
        with self._named_in_errors(), self.files.open(self.entry.address) as content:
            for chunk in decompressed(content, self.compression, self.entry.size):
                start = 0
                while end := chunk.find(b"\n", start + max(size - held_bytes, 0)) + 1:
                    yield b"".join([*held, memoryview(chunk)[start:end], _PADDING])
                    held, held_bytes, start = [], 0, end
                held.append(memoryview(chunk)[start:])
                if (held_bytes := held_bytes + len(chunk) - start) > size + _LONGEST_LINE:
                    raise UserError("it is not made of lines, as an ARPA file is")
        if rest := b"".join(held):
            yield rest.removesuffix(b"\n") + b"\n" + _PADDING

    @contextmanager
    def _named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except (UserError, OSError) as error:
            raise UserError(f"Cannot read the model {self.entry.address}: {error}.") from None

    def _broken(self, line: int, reason: str, text: bytes = b"") -> UserError:
        shown = f" It reads {text.strip().decode(errors='replace')[:80]!r}." if text else ""
        return UserError(
            f"The ARPA file {self.entry.address} is broken at line {line}: {reason}.{shown}"
        )


def _as_octets(text: bytes) -> Array:
    return octets(np.frombuffer(text, np.uint8))
