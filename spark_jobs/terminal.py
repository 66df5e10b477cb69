"""Users' text, made safe to print."""

_CONTROL_CHARACTERS = [*range(0x20), *range(0x7F, 0xA0)]
_ESCAPES = {code: f"\\x{code:02x}" for code in _CONTROL_CHARACTERS}


def printable(line: str) -> str:
    """One line in which no character can steer a terminal."""
    return line.translate(_ESCAPES)
