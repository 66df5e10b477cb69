"""The sizes past which input is refused."""

MIB = 2**20

LARGEST_RECORD = 256 * MIB
"""One record, line or paragraph, or a file of markup. A plain text file has no limit."""

LONGEST_WORD = 16 * MIB
"""A stretch of a large document that offers no place to cut it."""

LARGEST_EXPANSION = 2000
"""How many times its size a compressed file may unpack to, once that is past `LARGEST_RECORD`."""
